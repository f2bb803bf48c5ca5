// The Graph and Frame tabs. Each function fills a node with what the kernel has answered.

import { button, counted, enlarger, fill, gap, h, quiet, svg } from "./base.js";
import { FULL, arrow, caption } from "./explore_data.js";

const CAPTION = 17; // the height of a node's name

export function drawGraph(root, data, { nodes, size, arrows }) {
  const cell = [root.clientWidth / size[0], (root.clientHeight - 22) / size[1]];
  const width = Math.min(200, 0.6 * cell[0], 1.6 * (0.7 * cell[1] - CAPTION));
  const centres = nodes.map((node) => node.cell.map((place, axis) => (place + 0.5) * cell[axis] + 4 * axis));
  const at = (i) => `left:${centres[i][0]}px;top:${centres[i][1]}px`;
  const drawn = arrows.map(({ start, end, actions, taken }) => {
    const cells = Math.max(...nodes[start].cell.map((place, axis) => Math.abs(place - nodes[end].cell[axis])));
    const d = arrow(centres[start], centres[end], 1 - 0.5 / cells); // its head lies in the gap before the last picture
    const line = svg("path", { d, "stroke-width": Math.min(3, 1 + Math.log10(taken)) });
    // At the state that it leads to: midway, the words of a busy state would cover each other.
    const words = h(".tag.line.solid.action", { hidden: true, style: at(end) }, actions[0], actions.length > 1 && ` +${actions.length - 1}`, ` (${taken})`);
    return { start, end, line, words };
  });
  const cards = nodes.map(({ label, frame }, i) => {
    const card = data.card(frame, (event) => data.selectState(label, event));
    card.style = `${at(i)};width:${width}px;border-color:${data.states[label].colour}`;
    card.ariaPressed = data.selection.some((chosen) => data.labels[chosen] === label);
    card.onpointerenter = card.onpointerleave = card.onfocus = card.onblur = ({ type }) => {
      const on = ["pointerenter", "focus"].includes(type);
      for (const { start, end, line, words } of drawn) {
        line.classList.toggle("memw-lit", on && (start === i || end === i));
        words.hidden = !(on && start === i);
      }
    };
    return card;
  });
  const part = nodes.length < data.states.length && `The ${nodes.length} largest of ${counted(data.states.length, "state")}`;
  const hint = arrows.length ? "Point at a state for the actions that leave it." : "No step joins these states.";
  fill(root, svg("svg", {}, drawn.map(({ line }) => line)), cards, drawn.map(({ words }) => words), quiet(part, hint));
}

export function drawFrame(root, data, frame, { size, tokens, neighbours }) {
  const [boxes, list] = [svg("svg", { viewBox: `0 0 ${size.join(" ")}` }), h(".tokens")];
  for (const { kind, text, box: [x, y, right, bottom], data: isData, full } of tokens) {
    const box = boxes.appendChild(svg("rect", { x, y, width: right - x, height: bottom - y }, svg("title", {}, full)));
    const chip = list.appendChild(h("span.token", { title: full }, h("small", {}, kind), text));
    for (const node of [box, chip]) {
      node.dataset.kind = isData ? "data" : kind;
      node.onpointerenter = node.onpointerleave = ({ type }) => {
        for (const twin of [box, chip]) twin.classList.toggle("memw-lit", type === "pointerenter");
        if (node === box) list.scrollTop = chip.offsetTop - list.clientHeight / 3;
      };
    }
  }
  // Previous and Next go through the selection or the path, if the frame is in one.
  const choices = [data.selection, data.path.map((stop) => stop.frame)];
  const order = [...new Set(choices.find((frames) => frames.length > 1 && frames.includes(frame)) ?? data.labels.keys())];
  const turn = (text, other) => button(text, () => data.set({ frame: other }), { style: "repeats", disabled: other === undefined });
  const main = h(".main");
  const heading = h(".row.heading", {}, caption(data.state(frame), `${data.nameOf(frame)}, ${counted(tokens.length, "token")}`), gap(),
    turn("Previous", order[order.indexOf(frame) - 1]), turn("Next", order[order.indexOf(frame) + 1]), enlarger(() => main));
  const neighbour = ({ frame, score, same, reasons }) => button([
    data.picture(frame),
    h("", {}, caption(data.state(frame), data.nameOf(frame)),
      h(same ? "b" : "b.quiet", {}, `${same ? "Matches" : "Differs"}: ${score.toFixed(2)}`), h("meter", { value: score, ariaLabel: "Match score" })),
    Object.entries(reasons).map(([which, texts]) => h(".reason", {}, h("span.quiet", {}, `${which}: `), texts.join(" · "))),
  ], () => data.set({ frame }), { style: "card.neighbour" });
  const side = h(".side", {}, h("b", {}, neighbours.length ? "Nearest frames, and why" : "There is no other frame."), neighbours.map(neighbour));
  fill(root, fill(main, heading, h(".screen", {}, data.picture(frame, FULL), boxes), list), side);
}
