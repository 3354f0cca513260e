// The message sequence chart of a trace whose outputs are sends (c!v) and receives (c?v).
"use strict";

function svgElement(tag, attributes, text) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== undefined) node.textContent = text;
  return node;
}

// Pairs each receive with the oldest send of its values, on a channel of its name if there is one.
function messagesOf(steps) {
  const messages = [];
  const waiting = [];
  let rows = 0;
  steps.forEach((step, index) => {
    for (const output of step.actor ? step.outputs ?? [] : []) {
      const [, channel, sign, values] = /^([\w.[\]]+)([!?])(.*)$/.exec(output) ?? [];
      const end = { actor: step.actor, step: index, row: rows };
      if (sign === "!") {
        messages.push({ label: output, channel, values, from: end });
        waiting.push(messages.at(-1));
      } else if (sign === "?") {
        const exact = waiting.findIndex((sent) => sent.channel === channel && sent.values === values);
        const oldest = exact >= 0 ? exact : waiting.findIndex((sent) => sent.values === values);
        if (oldest >= 0) waiting.splice(oldest, 1)[0].to = end;
        else messages.push({ label: output, to: end });
      }
      if (sign) rows++;
    }
  });
  return { messages, rows };
}

// Returns the picture and a function that marks a step, or null if there are no messages.
function sequenceChart(steps) {
  const { messages, rows } = messagesOf(steps);
  if (!messages.some((message) => message.from)) return null;
  const ends = messages.flatMap((message) => [message.from, message.to]).filter(Boolean);
  const actors = [...new Set(ends.map((end) => end.actor))];
  const [LANE, ROW, HEAD] = [190, 24, 44];
  const x = (end) => (actors.indexOf(end.actor) + 0.5) * LANE;
  const y = (end) => HEAD + end.row * ROW;
  const [width, height] = [actors.length * LANE + 40, HEAD + rows * ROW];
  const picture = svgElement("svg", { width, height, role: "img", "aria-label": "Message sequence chart" });
  const marker = picture.appendChild(svgElement("rect", { width, height: 0 }));
  for (const actor of actors) {
    picture.append(svgElement("text", { x: x({ actor }), y: 16, "font-weight": 700 }, actor));
    picture.append(svgElement("path", { class: "life", d: `M${x({ actor })} 24V${height}` }));
  }
  for (const { from, to, label } of messages) {
    const [x1, y1] = from ? [x(from), y(from)] : [x(to) - 70, y(to)];
    const [x2, y2] = to ? [x(to), y(to)] : [x1 + 70, y1];
    const bend = x1 === x2 ? `h30V${y2}` : "";
    const angle = bend ? Math.PI : Math.atan2(y2 - y1, x2 - x1);
    const barb = (turn) => `M${x2} ${y2}l${-9 * Math.cos(angle + turn)} ${-9 * Math.sin(angle + turn)}`;
    const d = `M${x1} ${y1}${bend}L${x2} ${y2}${barb(0.4)}${barb(-0.4)}`;
    picture.append(svgElement("path", { d, class: from && to ? "" : "unreceived" }));
    picture.append(svgElement("text", { x: x1 + (x2 < x1 ? -LANE : LANE) / 2, y: y1 - 4 }, label));
  }
  const mark = (index) => {
    const own = ends.filter((end) => end.step === index).map(y);
    marker.setAttribute("height", own.length ? Math.max(...own) - Math.min(...own) + ROW : 0);
    if (!own.length) return;
    marker.setAttribute("y", Math.min(...own) - ROW + 6);
    picture.parentNode.scrollTop = own[0] - picture.parentNode.clientHeight / 2;
  };
  return { picture, mark };
}
