// The view of a trace, on screen and on paper. Users' text only ever becomes a text node.
const data = JSON.parse(document.getElementById("data").textContent);
const files = new Map(data.files);
// A long trace has this many rows in the page at a time.
const ROWS = 400;
const CONTEXT = 60;
// Paper has this many rows of a trace, half from each end, and the list of inputs as many entries.
const MOST_ROWS = 10000;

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

function valueText({ scope, variable, value }) {
  return `${scope ? `${scope}: ` : ""}${variable} = ${value}`;
}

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

// The value of every variable that is known and still lives. This step's changes come first, and
// then the variables that the formula names.
function showValues(pane, { initial = [], steps }, index, formulaWords) {
  const scopes = new Map();
  for (const step of [{ changes: initial }, ...steps.slice(0, index + 1)]) {
    for (const scope of step.ended_scopes ?? []) scopes.delete(scope);
    for (const change of step.changes ?? []) {
      if (!scopes.has(change.scope)) scopes.set(change.scope, new Map());
      scopes.get(change.scope).set(change.variable, change);
    }
  }
  const changed = new Set(steps[index]?.changes);
  const living = [...scopes.values()].flatMap((variables) => [...variables.values()]);
  const isNamed = (it) => formulaWords.has(it.variable.split(/\W/)[0]);
  const fresh = [...changed].filter((it) => scopes.get(it.scope).get(it.variable) === it);
  const others = living.filter((it) => !changed.has(it));
  const ordered = [...fresh, ...others.filter(isNamed), ...others.filter((it) => !isNamed(it))];
  pane.replaceChildren(...ordered.map((it) => element(changed.has(it) ? "mark" : "span", isNamed(it) ? "named" : "", valueText(it))));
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

// A function from a row to the number of its step, or the range of its steps.
function numbering(steps) {
  const before = stepsBefore(steps);
  return (row) => (steps[row].repeats ? `${before[row] + 1}-${before[row + 1]}` : `${before[row] + 1}`);
}

function headOf(columns) {
  return element("thead", "", element("tr", "", element("th", "", "Step"), ...columns.map(([name]) => element("th", "", name))));
}

function rowOf(trace, row, columns, number) {
  const cells = [number(row), ...columns.map(([, cell]) => cell(trace.steps[row]) ?? "")];
  return element("tr", row >= trace.loop_start ? "loop" : "", ...cells.map((text) => element("td", "", text)));
}

// All inputs of the run at once, each a way to its step.
function inputList(steps, number, select) {
  const rows = [...steps.keys()].filter((row) => steps[row].inputs?.length);
  if (!rows.length) return [];
  const list = element("div", "inputs", element("b", "", "Inputs"));
  for (const row of rows.slice(0, MOST_ROWS)) {
    const button = element("button", "", element("span", "faint", `${number(row)}: `), inputsOf(steps[row]));
    button.onclick = () => select(row);
    list.append(button);
  }
  if (rows.length > MOST_ROWS) list.append(element("span", "faint", `and those of ${rows.length - MOST_ROWS} more steps`));
  return [list];
}

// The row that shows what goes wrong, and the words on the button that leads there.
function goalOf({ steps, breaking_step: breaking, loop_start: start }, isViolation) {
  if (breaking === undefined && start < steps.length) return [start, "Go to the loop"];
  return [breaking ?? steps.length - 1, isViolation ? "Go to the failure" : "Go to the end"];
}

// The whole trace with its values, since paper cannot step.
function printedTrace(trace) {
  const { steps, initial = [] } = trace;
  const changes = ["Changes", (step) => step.changes?.map(valueText).join(", ")];
  const columns = [...COLUMNS, changes].filter(([, cell]) => steps.some(cell));
  const [number, body] = [numbering(steps), element("tbody")];
  for (let row = 0; row < steps.length; row++) {
    if (row === MOST_ROWS / 2 && steps.length > MOST_ROWS) {
      const gap = element("td", "faint", `${steps.length - MOST_ROWS} rows are left out; the JSON report has them.`);
      gap.colSpan = columns.length + 1;
      body.append(element("tr", "", gap));
      row = steps.length - MOST_ROWS / 2;
    }
    body.append(rowOf(trace, row, columns, number));
  }
  const paper = element("div", "paper");
  if (initial.length) paper.append(element("p", "", `At the start: ${initial.map(valueText).join(", ")}.`));
  if (steps.length) paper.append(element("table", "", headOf(columns), body));
  paper.append(...endings(trace), ...printedChart(trace, number));
  return paper;
}

function buildViewer(viewer) {
  const trace = data.traces[viewer.dataset.trace];
  const { steps } = trace;
  viewer.dataset.built = true;
  const result = viewer.closest(".result");
  const formulaWords = new Set(result?.querySelector(".formula")?.textContent.match(/\w+/g));
  const [source, values, status] = [element("div", "source"), element("div", "values"), element("span", "faint")];
  if (!steps.length) {
    showValues(values, trace, -1, formulaWords);
    return viewer.replaceChildren(values, ...endings(trace));
  }
  const columns = COLUMNS.filter(([, cell]) => steps.some(cell));
  const body = element("tbody");
  const list = element("div", "steps", element("table", "", headOf(columns), body));
  const [goal, goalText] = goalOf(trace, result?.dataset.kind === "violated");
  const [back, forward, jump] = ["Previous", "Next", goalText].map((text) => element("button", "", text));
  const [before, number] = [stepsBefore(steps), numbering(steps)];
  const chart = sequenceChart(trace, number);
  let [current, firstRow] = [0, -1];

  const select = (index) => {
    current = Math.max(0, Math.min(steps.length - 1, index));
    if (firstRow !== current - (current % ROWS)) {
      firstRow = current - (current % ROWS);
      const rows = steps.slice(firstRow, firstRow + ROWS).map((_, offset) => rowOf(trace, firstRow + offset, columns, number));
      body.replaceChildren(...rows);
      const rest = steps.length - firstRow - ROWS;
      if (rest > 0) body.append(element("tr", "", element("td", "faint", `${rest} more`)));
    }
    body.querySelector(".current")?.classList.remove("current");
    body.children[current - firstRow].classList.add("current");
    centre(list, body.children[current - firstRow]);
    status.textContent = `Step ${number(current)} of ${before.at(-1)}${current >= trace.loop_start ? ", in the loop" : ""}${current === trace.breaking_step ? ", which breaks the formula" : ""}`;
    showSource(source, steps[current].location);
    showValues(values, trace, current, formulaWords);
    chart?.mark(current);
  };
  const next = () => (current === steps.length - 1 ? trace.loop_start ?? current : current + 1);

  back.onclick = () => select(current - 1);
  forward.onclick = () => select(next());
  jump.onclick = () => select(goal);
  body.onclick = (event) => select(firstRow + (event.target.closest("tr")?.sectionRowIndex ?? 0));
  list.tabIndex = 0;
  list.setAttribute("role", "group");
  list.setAttribute("aria-label", "Steps; the arrow keys move through them");
  status.setAttribute("aria-live", "polite");
  viewer.onkeydown = (event) => {
    // The other panes scroll with these keys, and Alt with an arrow is the browser's Back.
    if (!event.target.closest(".steps, button") || event.altKey || event.ctrlKey || event.metaKey) return;
    const moves = { ArrowUp: current - 1, ArrowLeft: current - 1, ArrowDown: next(), ArrowRight: next() };
    const to = { ...moves, PageUp: current - 20, PageDown: current + 20, Home: 0, End: steps.length }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    select(to);
  };
  const controls = element("div", "controls", back, forward, jump, status);
  viewer.replaceChildren(controls, ...inputList(steps, number, select), element("div", "panes", list, source), values, ...endings(trace));
  if (chart) viewer.append(element("h3", "", "Messages"), chart.pane);
  select(0);
}
