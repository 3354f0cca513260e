"""Uses the pages that `outputs.rs` has written into the current directory, in Chromium."""

import shutil
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def show(page: Page, name: str) -> None:
    page.goto(Path(name).resolve().as_uri())


def trace(page: Page) -> None:
    show(page, "lift.html")
    first = page.locator(".result").first
    first.locator(".steps").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    expect(first.locator(".steps .current")).to_contain_text("OPEN_BUTTON")
    expect(first.locator(".source .current")).to_contain_text("event == OPEN_BUTTON")
    expect(first.locator(".values mark")).to_have_text(["door_open = true", "state = LOADING"])
    safety = page.locator(".result", has_text="ltl_0")
    safety.locator("summary").focus()
    page.keyboard.press("Enter")
    expect(safety.locator(".ending")).to_have_text("Step 3 breaks the formula.")
    page.get_by_label("2 violated").uncheck()
    expect(page.locator(".result:visible")).to_have_count(4)
    page.get_by_label("Find a property").fill("ticks")
    expect(page.locator(".result:visible")).to_have_count(1)


def lasso(page: Page) -> None:
    show(page, "lasso.html")
    expect(page.locator(".loop").first).to_be_visible()


def scopes(page: Page) -> None:
    show(page, "scopes.html")
    page.locator(".steps").first.focus()
    page.keyboard.press("End")
    values = page.locator(".values").first.locator("span, mark")
    expect(values).to_have_text(["main: n = 3", "main: r = 20"])


def causes(page: Page) -> None:
    show(page, "crash.html")
    expect(page.locator("#cause-2 .picture")).to_be_hidden()
    page.get_by_label("Show cause 2").click()
    expect(page.locator("#cause-2 .picture")).to_contain_text("no Tl between Tc and Cc")
    expect(page.locator("#cause-2 tbody tr")).to_have_count(5)
    expect(page.get_by_role("img", name="Probability over mission time")).to_be_visible()
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 24, 29)")
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(media="screen", color_scheme="light")


def messages(page: Page) -> None:
    show(page, "messages.html")
    expect(page.locator(".chart .actor, .chart .label")).to_have_text(
        ["Client", "Server", "line!7"]
    )
    expect(page.locator(".chart .received")).to_have_count(1)


def markup(page: Page) -> None:
    for name in ("markup.html", "markup-causes.html"):
        show(page, name)
        expect(page.locator(".steps").first).to_contain_text("</script><img src=x>")
        expect(page.locator("img")).to_have_count(0)


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page()
        page.on("pageerror", lambda error: print("error", error))
        page.on("request", lambda it: None if it.url.endswith(".html") else print("fetch", it.url))
        for use in (trace, lasso, scopes, causes, messages, markup):
            use(page)
        browser.close()
    print("done")


if __name__ == "__main__":
    main()
