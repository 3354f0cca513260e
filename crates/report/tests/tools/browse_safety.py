"""Uses the pages that `page.rs` has written into the current directory, in Chromium."""

import shutil
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# What the margins leave of A4, in pixels.
PAPER_WIDTH, PAPER_HEIGHT = 680, 1009

SMALLEST_POINTS = """() => {
  const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  let least = Infinity;
  while (texts.nextNode()) {
    const holder = texts.currentNode.parentElement;
    if (!holder.checkVisibility()) continue;
    const scale = holder.getScreenCTM?.().a ?? 1;
    least = Math.min(least, parseFloat(getComputedStyle(holder).fontSize) * scale * 0.75);
  }
  return least;
}"""

# Texts and shapes that leave their sheet, and boxes that cover each other.
FLAWS = """() => [...document.querySelectorAll(".sheets svg")].flatMap((sheet) => {
  const frame = sheet.getBoundingClientRect();
  const boxes = (kind) => [...sheet.querySelectorAll(kind)].map((it) => it.getBoundingClientRect());
  const isOut = (it) => it.width && (it.left < frame.left || it.right > frame.right
    || it.top < frame.top || it.bottom > frame.bottom);
  const meet = (a, b) => a.left < b.right && b.left < a.right
    && a.top < b.bottom && b.top < a.bottom;
  const solid = boxes("rect, path.solid, path.condition");
  const covered = solid.filter((a, index) => solid.slice(0, index).some((b) => meet(a, b)));
  return [...boxes("text, rect, path").filter(isOut), ...covered].map(() => sheet.ariaLabel);
})"""

# Each transfer as its number and the sheet on which it is said to be, or is.
TRANSFERS = """(kind) => [...document.querySelectorAll(kind)].map((it) =>
  `${it.querySelector("text").textContent} ${it.getAttribute("href")?.slice(1)
    ?? it.closest("figure").id}`)"""


def show(page: Page, name: str) -> None:
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(Path(name).resolve().as_uri())


def first_screen(page: Page) -> None:
    for part in (".figures", ".weak", ".top-sets", ".top-faults"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


def sorting(page: Page) -> None:
    table = page.locator("table[aria-label='Importance of the faults']")
    rates = table.locator("td:nth-child(6)")
    table.locator("th button", has_text="Rate").click()
    values = [float(text) for text in rates.all_text_contents()]
    assert len(values) == 296 and values == sorted(values, reverse=True), values
    page.keyboard.press("Enter")
    assert [float(text) for text in rates.all_text_contents()] == sorted(values)
    expect(table.locator("th[aria-sort=ascending]")).to_have_text("Rate")
    expect(table.locator("tbody:visible")).to_have_count(15)
    page.locator("[aria-label='Find in: Importance of the faults']").fill("VALVE")
    expect(table.locator("tbody:visible")).to_have_count(50)


def causes(page: Page) -> None:
    page.locator("[aria-label='Minimal cut sets'] th", has_text="Share").dblclick()
    expect(page.locator("#set-1")).to_be_hidden()
    page.locator(".top-sets a").first.click()
    cause = page.locator("#set-1 + tr")
    expect(cause.locator(".picture")).to_contain_text("_repair between")
    expect(cause.locator(".steps tbody tr")).to_have_count(2)
    expect(page.locator(".viewer[data-built]")).to_have_count(1)
    page.locator("#set-1 button").press("Enter")
    expect(cause).to_be_hidden()


def folding(page: Page) -> None:
    events = page.locator(".outline div.row")
    valve = events.filter(has_text="line_valve49")
    expect(valve).to_be_hidden()
    page.locator(".outline summary", has_text="all of bypass_fails").press("Enter")
    page.locator(".outline summary", has_text="and 47 more").click()
    expect(valve).to_be_visible()
    page.locator("button[data-open=false]").click()
    expect(valve).to_be_hidden()
    page.locator(".outline summary", has_text="all of feeder0").click()
    page.locator(".outline a:visible").click()
    expect(events.filter(has_text="diesel_part1").last).to_be_visible()


def narrow(page: Page) -> None:
    page.locator("#set-1 button").dispatch_event("click")
    page.evaluate("document.querySelectorAll('details').forEach((it) => (it.open = true))")
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def printed(page: Page) -> None:
    page.emulate_media(media="print")
    page.set_viewport_size({"width": PAPER_WIDTH, "height": PAPER_HEIGHT})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert 7 <= page.evaluate(SMALLEST_POINTS) < 8, page.evaluate(SMALLEST_POINTS)
    assert page.evaluate("document.documentElement.scrollWidth") <= PAPER_WIDTH
    assert not page.evaluate(FLAWS), page.evaluate(FLAWS)
    heights = page.locator("figure").evaluate_all("(all) => all.map((it) => it.offsetHeight)")
    assert min(heights) > 0 and max(heights) <= PAPER_HEIGHT, heights
    parts = page.evaluate(TRANSFERS, ".transfer-out")
    assert parts and sorted(parts) == sorted(set(page.evaluate(TRANSFERS, ".transfer-in")))
    expect(page.locator(".steps:visible, img")).to_have_count(0)


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page()
        page.on("pageerror", lambda error: print("error", error))
        page.on("request", lambda it: None if it.url.endswith(".html") else print("fetch", it.url))
        show(page, "plant.html")
        for use in (first_screen, sorting, causes, folding, printed):
            use(page)
        expect(page.locator(".sheets text", has_text="diesel_part1")).to_have_count(1)
        for name in ("hostile.html", "several.html"):
            show(page, name)
            narrow(page)
            printed(page)
        browser.close()
    print("done")


if __name__ == "__main__":
    main()
