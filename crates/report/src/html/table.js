// Sorts and filters tables, and opens the row that an entry keeps folded.
const collator = new Intl.Collator("en", { numeric: true });

function sortBy(heading) {
  const table = heading.closest("table");
  const turned = { ascending: "descending", descending: "ascending" }[heading.getAttribute("aria-sort")];
  const order = turned ?? heading.dataset.first;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);
  const isNumber = heading.classList.contains("number");
  const entries = [...table.tBodies].map((body) => {
    const cell = body.rows[0].cells[heading.cellIndex];
    return { body, key: isNumber ? cell.dataset.value : cell.textContent || undefined };
  });
  const compare = isNumber ? (a, b) => Math.sign(a - b) : collator.compare;
  const known = entries.filter((entry) => entry.key !== undefined);
  known.sort((a, b) => compare(a.key, b.key) * (order === "ascending" ? 1 : -1));
  table.append(...[...known, ...entries.filter((entry) => entry.key === undefined)].map((entry) => entry.body));
}

function unfold(button, isOpen) {
  button.setAttribute("aria-expanded", isOpen);
  button.closest("tr").nextElementSibling.hidden = !isOpen;
  buildOpenViewers();
}

for (const frame of document.querySelectorAll(".sortable")) {
  const table = frame.querySelector("table");
  const [search, all] = [frame.querySelector("[type=search]"), frame.querySelector(".all")];
  const showAll = () => frame.classList.remove("short");
  const filter = () => {
    const words = search.value.trim().toLowerCase();
    for (const body of table.tBodies) {
      const names = [...body.querySelectorAll(".name, [data-name]")].map((it) => it.dataset.name ?? it.textContent);
      body.hidden = !names.some((name) => name.toLowerCase().includes(words));
    }
    frame.querySelector(".nothing").hidden = [...table.tBodies].some((body) => !body.hidden);
    showAll();
  };
  for (const heading of table.tHead.rows[0].cells) heading.onclick = () => sortBy(heading);
  for (const button of table.querySelectorAll("[aria-expanded]")) {
    button.onclick = () => unfold(button, button.getAttribute("aria-expanded") === "false");
  }
  if (search) {
    [search.oninput, all.onclick] = [filter, showAll];
    afterReturn(() => search.value && filter());
  }
  frame.addEventListener("reveal", ({ target }) => {
    const body = target.closest("tbody");
    body.hidden = false;
    if (!body.offsetParent) showAll();
    const button = target.querySelector("[aria-expanded]");
    if (button) unfold(button, true);
  });
}
