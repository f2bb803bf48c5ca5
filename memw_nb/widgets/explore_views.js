// The Graph and Frame tabs. Both ask the kernel for their content when they are shown.

import { enlarges } from "./base.js";
import { FULL, button, counted, element, shape } from "./explore_parts.js";

const BEND = 0.12;
const CAPTION = 17; // the height of a node's name

export class GraphView {
  constructor(data, parent) {
    this.data = data;
    this.root = element("div", "graph", parent);
  }

  async load() {
    const asked = (this.asked = this.data.kernel.ask("graph"));
    this.chart = null;
    const chart = await asked;
    if (asked !== this.asked) return;
    this.chart = chart;
    this.draw();
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.root;
    if (!this.chart || !width) return;
    const { nodes, size, arrows } = this.chart;
    const cell = [width / size[0], (height - 22) / size[1]];
    const w = Math.min(200, 0.7 * cell[0], 1.6 * (0.78 * cell[1] - CAPTION));
    const half = [w / 2 + 3, (w / 1.6 + CAPTION) / 2 + 3];
    const centres = nodes.map((node) => node.cell.map((place, axis) => (place + 0.5) * cell[axis] + 4 * axis));
    this.root.replaceChildren();
    this.root.classList.remove("explore-tracing");
    const lines = shape("svg", "arrows", this.root);
    const drawn = arrows.map((arrow) => ({ ...arrow, ...this.drawArrow(lines, arrow, centres, half) }));
    const chosen = new Set(this.data.selection.map((frame) => this.data.labels[frame]));
    nodes.forEach(({ label, frame }, i) => {
      const onclick = (event) => this.data.selectState(label, event);
      const node = this.data.card(this.root, frame, { note: "", onclick });
      node.classList.add("explore-node");
      node.ariaPressed = String(chosen.has(label));
      const [left, top] = centres[i].map((place) => `${place}px`);
      Object.assign(node.style, { left, top, width: `${w}px`, borderColor: this.data.states[label].colour });
      const light = (on) => {
        this.root.classList.toggle("explore-tracing", on);
        for (const { start, end, line, words } of drawn) {
          line.classList.toggle("explore-lit", on && (start === i || end === i));
          words.hidden = !(on && start === i);
        }
      };
      node.onpointerenter = node.onfocus = () => light(true);
      node.onpointerleave = node.onblur = () => light(false);
    });
    const all = this.data.states.length;
    const part = nodes.length < all ? `The ${nodes.length} largest of ${counted(all, "state")}. ` : "";
    const hint = arrows.length ? "Point at a state for the actions that leave it." : "No step joins these states.";
    element("div", "footnote", this.root, part + hint);
  }

  drawArrow(lines, { start, end, actions, taken }, centres, half) {
    const [a, b] = [centres[start], centres[end]];
    const bend = [(a[0] + b[0]) / 2 - BEND * (b[1] - a[1]), (a[1] + b[1]) / 2 + BEND * (b[0] - a[0])];
    const rim = (centre) => {
      const share = Math.min(1, ...[0, 1].map((axis) => half[axis] / Math.abs(bend[axis] - centre[axis])));
      return centre.map((place, axis) => place + share * (bend[axis] - place));
    };
    const [tail, head] = [rim(a), rim(b)];
    const angle = Math.atan2(b[1] - bend[1], b[0] - bend[0]);
    const barb = (turn) => [head[0] - 7 * Math.cos(angle + turn), head[1] - 7 * Math.sin(angle + turn)];
    const d = `M${tail} Q${bend} ${head} M${barb(-0.5)} L${head} L${barb(0.5)}`;
    const line = shape("path", "arrow", lines, { d, "stroke-width": Math.min(3, 1 + Math.log10(taken)) });
    const more = actions.length > 1 ? ` +${actions.length - 1}` : "";
    const words = element("div", "action", this.root, `${actions[0]}${more} (${taken})`);
    // At the state that it leads to: midway, the words of a busy state would cover each other.
    Object.assign(words.style, { left: `${b[0]}px`, top: `${b[1] - CAPTION / 2}px` });
    words.hidden = true;
    return { line, words };
  }
}

export class FrameView {
  constructor(data, parent) {
    this.data = data;
    this.root = element("div", "frame", parent);
  }

  async load() {
    const { data } = this;
    if (!data.labels.length) return this.root.replaceChildren(element("div", "note", null, "There are no frames yet."));
    const frame = data.model.get("frame");
    const asked = (this.asked = data.kernel.ask("frame", [frame]));
    const { size, tokens, neighbours } = await asked;
    if (asked !== this.asked) return;
    this.root.replaceChildren();
    const main = element("div", "main", this.root);
    const heading = element("div", "heading", main);
    this.drawHeading(heading, frame, tokens.length);
    enlarges(button(heading, ""), () => main);
    const screen = element("div", "screen", main);
    data.picture(screen, frame, FULL);
    const boxes = shape("svg", "boxes", screen, { viewBox: `0 0 ${size[0]} ${size[1]}` });
    const list = element("div", "tokens", main);
    for (const token of tokens) this.drawToken(token, boxes, list);
    const side = element("div", "side", this.root);
    element("b", "note", side, neighbours.length ? "Nearest frames, and why" : "There is no other frame.");
    for (const neighbour of neighbours) this.drawNeighbour(neighbour, side);
  }

  drawHeading(heading, frame, tokens) {
    const { data } = this;
    data.caption(heading, frame, `${data.files[frame] ?? `frame ${frame}`}, ${counted(tokens, "token")}`);
    const choices = [data.selection, data.path.map((stop) => stop.frame)];
    const row = [...new Set(choices.find((frames) => frames.length > 1 && frames.includes(frame)) ?? data.labels.keys())];
    for (const [text, step] of [["Previous", -1], ["Next", 1]]) {
      const other = row[row.indexOf(frame) + step];
      const turn = button(heading, text, () => data.set({ frame: other }));
      Object.assign(turn, { disabled: other === undefined }).dataset.repeats = true;
    }
  }

  drawToken({ kind, text, box: [x, y, right, bottom], data, full }, boxes, list) {
    const box = shape("rect", "box", boxes, { x, y, width: right - x, height: bottom - y });
    shape("title", "title", box).textContent = full;
    const chip = Object.assign(element("span", "token", list), { title: full });
    element("span", "kind", chip, kind);
    chip.append(text);
    for (const node of [box, chip]) {
      node.dataset.kind = data ? "data" : kind;
      node.onpointerenter = node.onpointerleave = ({ type }) => {
        for (const twin of [box, chip]) twin.classList.toggle("explore-lit", type === "pointerenter");
        if (node === box) list.scrollTop = chip.offsetTop - list.clientHeight / 3;
      };
    }
  }

  drawNeighbour({ frame, score, same, reasons }, side) {
    const row = element("button", "neighbour", side);
    row.onclick = () => this.data.set({ frame });
    this.data.picture(row, frame);
    const summary = element("div", "summary", row);
    this.data.caption(summary, frame);
    element("div", same ? "same" : "different", summary, `${same ? "Matches" : "Differs"}: ${score.toFixed(2)}`);
    Object.assign(element("meter", "score", summary), { value: score, ariaLabel: "Match score", title: "Match score, from 0 to 1" });
    for (const [which, texts] of Object.entries(reasons)) {
      const reason = element("div", "reason", row);
      element("span", "position", reason, `${which}: `);
      reason.append(texts.join(" · "));
    }
  }
}
