// Filters the results, follows links into folds, and gets the page ready for paper.
function buildOpenViewers() {
  for (const viewer of document.querySelectorAll(".viewer:not([data-built])")) {
    if (!viewer.closest("details:not([open]), tr[hidden]")) buildViewer(viewer);
  }
}

// Opens the folds around what a link leads to.
function reveal(hash) {
  const chosen = document.getElementById(hash.slice(1));
  for (let node = chosen; node; node = node.parentElement) {
    if (node instanceof HTMLDetailsElement) node.open = true;
  }
  chosen?.dispatchEvent(new Event("reveal", { bubbles: true }));
}

// After Back, the browser fills in the fields again, and sends no event for that.
function afterReturn(update) {
  addEventListener("pageshow", () => setTimeout(update));
}

for (const tree of document.querySelectorAll(".outline")) {
  for (const button of tree.querySelectorAll("[data-open]")) {
    button.onclick = () => tree.querySelectorAll("li > details:not(.top)").forEach((gate) => (gate.open = button.dataset.open === "true"));
  }
}

for (const section of document.querySelectorAll(".results")) {
  const filter = () => {
    const kinds = [...section.querySelectorAll(".filters :checked")].map((box) => box.value);
    const words = section.querySelector(".filters [type=search]").value.trim().toLowerCase();
    const results = [...section.querySelectorAll(".result")];
    for (const result of results) {
      const texts = [...result.querySelectorAll(":scope > summary, .formula")];
      const fits = texts.some((it) => it.textContent.toLowerCase().includes(words));
      result.hidden = !kinds.includes(result.dataset.kind) || !fits;
    }
    section.querySelector(".nothing").hidden = !results.length || results.some((it) => !it.hidden);
  };
  section.querySelector(".filters").addEventListener("input", filter);
  afterReturn(filter);
}

// Paper has no folds, so all that the filter lets through is opened for it.
let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = [...document.querySelectorAll("details:not([open]):not([hidden])")];
  openedForPrint.forEach((details) => (details.open = true));
  buildOpenViewers();
  for (const viewer of document.querySelectorAll(".viewer:not(:has(.paper))")) {
    if (!viewer.closest("[hidden]")) viewer.append(printedTrace(data.traces[viewer.dataset.trace]));
  }
});
addEventListener("afterprint", () => {
  openedForPrint.forEach((details) => (details.open = false));
  document.querySelectorAll(".paper").forEach((paper) => paper.remove());
});
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("DOMContentLoaded", () => reveal(location.hash));
document.addEventListener("click", (event) => reveal(event.target.closest("a")?.getAttribute("href") ?? ""));
document.addEventListener("toggle", buildOpenViewers, true);
buildOpenViewers();
