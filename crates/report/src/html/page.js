// Filters the results, and builds the view of a trace when it is first shown. Users' text only
// ever becomes a text node.
const data = JSON.parse(document.getElementById("data").textContent);
const files = new Map(data.files);
// A long trace has this many rows in the page at a time.
const ROWS = 400;
const CONTEXT = 60;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// Of many inputs, those that are 0 are only counted.
function inputsOf({ inputs = [] }) {
  const shown = inputs.map((input) => input.name).filter((name) => inputs.length <= 4 || !/=(0|false)$/.test(name));
  const rest = inputs.length - shown.length;
  return [...shown, ...(rest ? [`${rest} ${shown.length ? "others" : "inputs"} 0 or false`] : [])].join(", ");
}

const COLUMNS = [
  ["Who", (step) => step.actor],
  ["Input", inputsOf],
  ["Statement", (step) => (step.repeats ? `hold for ${step.repeats.toLocaleString("en")} scans` : step.text)],
  ["Output", (step) => step.outputs?.join(", ")],
  ["Line", (step) => step.location?.line],
];

function centre(pane, child) {
  if (child) pane.scrollTop = child.offsetTop - pane.clientHeight / 2;
}

function showSource(pane, location) {
  const lines = location && files.get(location.file);
  pane.replaceChildren(element("div", "faint", element("span", ""), location?.file ?? "This step has no line."));
  if (!lines) return;
  for (let number = location.line - CONTEXT; number <= location.line + CONTEXT; number++) {
    if (!(number in lines)) continue;
    pane.append(element("div", number === location.line ? "current" : "", element("span", "", number), lines[number]));
  }
  centre(pane, pane.querySelector(".current"));
}

// The last value of every variable that has changed so far and still lives; this step's changes come first.
function showValues(pane, steps, index) {
  const scopes = new Map();
  for (const step of steps.slice(0, index + 1)) {
    for (const scope of step.ended_scopes ?? []) scopes.delete(scope);
    for (const change of step.changes ?? []) {
      if (!scopes.has(change.scope)) scopes.set(change.scope, new Map());
      scopes.get(change.scope).set(change.variable, change);
    }
  }
  const changed = new Set(steps[index].changes);
  const living = [...scopes.values()].flatMap((variables) => [...variables.values()]);
  const ordered = [...[...changed].filter((it) => scopes.get(it.scope).get(it.variable) === it), ...living.filter((it) => !changed.has(it))];
  const text = ({ scope, variable, value }) => `${scope ? `${scope}: ` : ""}${variable} = ${value}`;
  pane.replaceChildren(...ordered.map((it) => element(changed.has(it) ? "mark" : "span", "", text(it))));
}

// For each row, the number of the steps before it. A row may stand for many.
function stepsBefore(steps) {
  const before = [0];
  for (const step of steps) before.push(before.at(-1) + (step.repeats ?? 1));
  return before;
}

function endings(trace) {
  const { steps, loop_start: start } = trace;
  const before = stepsBefore(steps);
  const texts = [];
  if (trace.breaking_step !== undefined) texts.push(`Step ${before[trace.breaking_step + 1]} breaks the formula.`);
  if (start >= steps.length) texts.push("The run stays in this state for ever.");
  else if (before[start] === before.at(-1) - 1) texts.push(`Step ${before.at(-1)} repeats for ever.`);
  else if (start !== undefined) texts.push(`Steps ${before[start] + 1} to ${before.at(-1)} repeat for ever.`);
  for (const range of trace.recurrent_set ?? []) texts.push(`${range.variable} stays from ${range.min} to ${range.max}.`);
  if (trace.end) texts.push(`At the end: ${trace.end}.`);
  return texts.map((text) => element("p", "ending", text));
}

function buildViewer(viewer) {
  const trace = data.traces[viewer.dataset.trace];
  const { steps } = trace;
  viewer.dataset.built = true;
  if (!steps.length) return viewer.replaceChildren(...endings(trace));
  const columns = COLUMNS.filter(([, cell]) => steps.some(cell));
  const body = element("tbody");
  const head = element("tr", "", element("th", "", "Step"), ...columns.map(([name]) => element("th", "", name)));
  const list = element("div", "steps", element("table", "", element("thead", "", head), body));
  const [source, values, status] = [element("div", "source"), element("div", "values"), element("span", "faint")];
  const [back, forward] = [element("button", "", "Previous"), element("button", "", "Next")];
  const chart = sequenceChart(steps);
  const before = stepsBefore(steps);
  const number = (row) => (steps[row].repeats ? `${before[row] + 1}-${before[row + 1]}` : before[row] + 1);
  let [current, firstRow] = [0, -1];

  const select = (index) => {
    current = Math.max(0, Math.min(steps.length - 1, index));
    if (firstRow !== current - (current % ROWS)) {
      firstRow = current - (current % ROWS);
      const rows = steps.slice(firstRow, firstRow + ROWS).map((step, offset) => {
        const cells = [number(firstRow + offset), ...columns.map(([, cell]) => cell(step) ?? "")];
        return element("tr", firstRow + offset >= trace.loop_start ? "loop" : "", ...cells.map((text) => element("td", "", text)));
      });
      body.replaceChildren(...rows);
      const rest = steps.length - firstRow - ROWS;
      if (rest > 0) body.append(element("tr", "", element("td", "faint", `${rest} more`)));
    }
    body.querySelector(".current")?.classList.remove("current");
    body.children[current - firstRow].classList.add("current");
    centre(list, body.children[current - firstRow]);
    status.textContent = `Step ${number(current)} of ${before.at(-1)}${current >= trace.loop_start ? ", in the loop" : ""}${current === trace.breaking_step ? ", which breaks the formula" : ""}`;
    showSource(source, steps[current].location);
    showValues(values, steps, current);
    chart?.mark(current);
  };
  const next = () => (current === steps.length - 1 ? trace.loop_start ?? current : current + 1);

  back.onclick = () => select(current - 1);
  forward.onclick = () => select(next());
  body.onclick = (event) => select(firstRow + (event.target.closest("tr")?.sectionRowIndex ?? 0));
  list.tabIndex = 0;
  list.setAttribute("role", "group");
  list.setAttribute("aria-label", "Steps; the arrow keys move through them");
  status.setAttribute("aria-live", "polite");
  list.onkeydown = (event) => {
    const moves = { ArrowUp: current - 1, ArrowLeft: current - 1, ArrowDown: next(), ArrowRight: next() };
    const to = { ...moves, PageUp: current - 20, PageDown: current + 20, Home: 0, End: steps.length }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    select(to);
  };
  viewer.replaceChildren(element("div", "controls", back, forward, status), element("div", "panes", list, source), values, ...endings(trace));
  if (chart) viewer.append(element("h3", "", "Messages"), element("div", "chart", chart.picture));
  select(0);
}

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

for (const tree of document.querySelectorAll(".outline")) {
  for (const button of tree.querySelectorAll("[data-open]")) {
    button.onclick = () => tree.querySelectorAll("li > details:not(.top)").forEach((gate) => (gate.open = button.dataset.open === "true"));
  }
}

for (const section of document.querySelectorAll(".results")) {
  section.querySelector(".filters").addEventListener("input", () => {
    const kinds = [...section.querySelectorAll(".filters :checked")].map((box) => box.value);
    const words = section.querySelector("[type=search]").value.toLowerCase();
    for (const result of section.querySelectorAll(".result")) {
      const fits = result.firstElementChild.textContent.toLowerCase().includes(words);
      result.hidden = !kinds.includes(result.dataset.kind) || !fits;
    }
  });
}

// Paper has no folds, so all that the filter lets through is opened for it.
let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = [...document.querySelectorAll("details:not([open]):not([hidden])")];
  openedForPrint.forEach((details) => (details.open = true));
  buildOpenViewers();
});
addEventListener("afterprint", () => openedForPrint.forEach((details) => (details.open = false)));
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("DOMContentLoaded", () => reveal(location.hash));
document.addEventListener("click", (event) => reveal(event.target.closest("a")?.getAttribute("href") ?? ""));
document.addEventListener("toggle", buildOpenViewers, true);
buildOpenViewers();
