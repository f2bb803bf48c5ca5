// The map: a dot for each frame, to pan, zoom and select from.

import { Camera, Dots, fitted, inside } from "./explore_dots.js";
import { LARGE, LEVELS, button, element, typed } from "./explore_parts.js";

const REACH = 14; // how near the pointer must come to a dot
const SLIP = 4; // a press that moves less is a click
const MAX_NAMES = 40;
const FEW_DOTS = 600; // up to here, names keep off the dots
const GAPS = [10, 18, 28, 42]; // between a name and its dot
const SIDES = [[0, -1], [0, 1], [1, 0], [-1, 0]];
const HOVER_DELAY = 60;
const [INK, ACCENT] = ["#959ba5", "#2f7bf5"]; // readable on light and dark, so the canvas need not know the theme

export class MapView {
  camera = new Camera();
  dots = new Dots();
  hovered = -1;

  constructor(data, parent) {
    this.data = data;
    this.points = fitted(typed(Float32Array, data.model.get("_points")));
    this.pixels = new Float32Array(this.points.length);
    this.everyFrame = Int32Array.from(data.labels.keys());
    this.stage = element("div", "stage", parent);
    this.canvas = element("canvas", "canvas", this.stage);
    this.nameLayer = element("div", "names", this.stage);
    const tools = element("div", "tools", this.stage);
    const toggle = () => (this.lassoButton.ariaPressed = String(this.lassoButton.ariaPressed !== "true"));
    this.lassoButton = button(tools, "Lasso", toggle, "Drag to select. Shift-drag does the same.");
    this.lassoButton.ariaPressed = "false";
    button(tools, "Fit", () => this.fit(), "See the whole map");
    this.tip = element("div", "tip", this.stage);
    this.listenToPointer();
  }

  fit() {
    this.camera.reset();
    this.redraw();
  }

  load() {
    const { data } = this;
    const isLevel = LEVELS.includes(data.by);
    this.nameLayer.replaceChildren();
    this.sizes = null;
    this.names = (isLevel ? data.shades : data.states)
      .map((entry, label) => ({ ...entry, label }))
      .filter(({ anchor }) => data.labels[anchor] >= 0)
      .sort((a, b) => b.count - a.count)
      .slice(0, MAX_NAMES)
      .map(({ name, colour, anchor, label }) => {
        const node = element("button", "name", this.nameLayer, name);
        if (isLevel) node.style.borderColor = colour;
        node.onclick = (event) => (isLevel ? data.selectShade(label, event) : data.selectState(label, event));
        return { node, anchor, colour: isLevel ? colour : INK };
      });
    this.redraw();
  }

  /** Let some frames stand out for a moment, in the place of the selection; null ends that. */
  spotlight(frames) {
    this.lit = frames;
    this.redraw();
  }

  pixel(frame) {
    return [this.pixels[2 * frame], this.pixels[2 * frame + 1]];
  }

  nearest([x, y]) {
    let [best, least] = [-1, REACH ** 2];
    for (let i = 0; i < this.everyFrame.length; i++) {
      const distance = (this.pixels[2 * i] - x) ** 2 + (this.pixels[2 * i + 1] - y) ** 2;
      if (distance < least) [best, least] = [i, distance];
    }
    return best;
  }

  hover(frame) {
    if (frame === this.hovered) return;
    this.hovered = frame;
    this.canvas.style.cursor = frame < 0 ? "" : "pointer";
    this.tip.replaceChildren();
    clearTimeout(this.hoverTimer);
    if (frame < 0) return;
    // Sweeping over a dense map must not flood the kernel with requests.
    this.hoverTimer = setTimeout(() => {
      this.data.card(this.tip, frame, { width: LARGE });
      const { by, shades, codes } = this.data;
      if (by !== "state") element("div", "note", this.tip, `${by}: ${shades[codes[frame]].name}`);
      const [x, y] = this.pixel(frame);
      const { offsetWidth: width, offsetHeight: height } = this.tip;
      this.tip.style.left = `${Math.max(0, x > this.camera.width / 2 ? x - width - REACH : x + REACH)}px`;
      this.tip.style.top = `${Math.max(0, Math.min(y - height / 2, this.camera.height - height))}px`;
    }, HOVER_DELAY);
  }

  listenToPointer() {
    const { canvas, stage } = this;
    const place = (event) => {
      const { left, top } = canvas.getBoundingClientRect();
      return [event.clientX - left, event.clientY - top];
    };
    // JupyterLab would take a Shift-press as selecting cells.
    stage.onmousedown = (event) => {
      event.preventDefault();
      event.stopPropagation();
    };
    canvas.onpointerdown = (event) => {
      if (event.button) return;
      canvas.setPointerCapture(event.pointerId);
      this.drag = { path: [place(event)], lasso: event.shiftKey || this.lassoButton.ariaPressed === "true" };
    };
    canvas.onpointermove = (event) => {
      const [x, y] = place(event);
      if (!this.drag) return this.hover(this.nearest([x, y]));
      const { path, lasso } = this.drag;
      const [lastX, lastY] = path.at(-1);
      if (Math.hypot(x - lastX, y - lastY) < SLIP) return;
      path.push([x, y]);
      if (!lasso) this.camera.pan(x - lastX, y - lastY);
      this.hover(-1);
      this.redraw();
    };
    canvas.onpointerup = (event) => {
      if (!this.drag) return;
      const { path, lasso } = this.drag;
      this.drag = null;
      if (path.length === 1) this.data.select([this.nearest(path[0])].filter((frame) => frame >= 0), event);
      else if (lasso) this.data.select(this.data.frames((i) => inside(path, ...this.pixel(i))), event);
      this.redraw();
    };
    canvas.onpointercancel = () => (this.drag = null);
    canvas.onpointerleave = () => this.hover(-1);
    // Until the map is clicked, the wheel scrolls the notebook past it.
    stage.onpointerdown = () => stage.classList.add("explore-active");
    stage.onpointerleave = () => stage.classList.remove("explore-active");
    const zoom = (event) => {
      if (!stage.classList.contains("explore-active") && !event.ctrlKey) return;
      event.preventDefault();
      this.camera.zoomAt(place(event), Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)));
      this.hover(-1);
      this.redraw();
    };
    stage.addEventListener("wheel", zoom, { passive: false });
  }

  redraw() {
    cancelAnimationFrame(this.nextDraw);
    this.nextDraw = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.stage;
    if (!width || !height) return;
    const visible = Object.assign(this.camera, { width, height }).project(this.points, this.pixels);
    const ratio = Math.min(devicePixelRatio, 2);
    const size = { width: Math.round(width * ratio), height: Math.round(height * ratio) };
    if (this.canvas.width !== size.width || this.canvas.height !== size.height) Object.assign(this.canvas, size);
    const pen = this.canvas.getContext("2d");
    pen.setTransform(ratio, 0, 0, ratio, 0, 0);

    const chosen = this.lit ?? this.data.selection;
    const radius = Math.min(5.5, Math.max(1, 70 * Math.sqrt(this.camera.zoom / this.everyFrame.length)));
    const layers = [
      { frames: this.everyFrame, radius, alpha: chosen.length ? 0.22 : this.data.path.length ? 0.45 : 0.85 },
      { frames: chosen, radius: radius * 1.2 + (chosen.length < 20 ? 2 : 0), alpha: 1 },
    ];
    this.dots.draw(pen, this.pixels, this.data, layers, visible);
    if (this.data.path.length) this.drawPath(pen);
    else this.drawLinks(pen);
    if (this.drag?.lasso) this.drawLasso(pen);
    this.placeNames(pen);
  }

  drawLinks(pen) {
    const { links, states } = this.data;
    Object.assign(pen, { strokeStyle: INK, lineWidth: 1.2, globalAlpha: links.length > 12 ? 0.7 : 1 });
    for (const link of links) this.drawArrow(pen, ...link.map((label) => states[label].anchor));
  }

  drawPath(pen) {
    const frames = this.data.path.map(({ frame }) => frame);
    Object.assign(pen, { strokeStyle: ACCENT, lineWidth: 2, globalAlpha: 1 });
    frames.slice(1).forEach((frame, i) => this.drawArrow(pen, frames[i], frame));
    Object.assign(pen, { font: "bold 10px sans-serif", textAlign: "center", textBaseline: "middle" });
    // A number that would cover an earlier one waits for a closer zoom.
    const numbered = [];
    frames.forEach((frame, i) => {
      const [x, y] = this.pixel(frame);
      if (numbered.some(([nx, ny]) => Math.hypot(x - nx, y - ny) < 15)) return;
      numbered.push([x, y]);
      pen.fillStyle = ACCENT;
      pen.beginPath();
      pen.arc(x, y, 8.5, 0, 2 * Math.PI);
      pen.fill();
      pen.fillStyle = "#fff";
      pen.fillText(i + 1, x, y + 0.5);
    });
  }

  drawArrow(pen, from, to) {
    const [[ax, ay], [bx, by]] = [this.pixel(from), this.pixel(to)];
    const [dx, dy] = [bx - ax, by - ay];
    // Bent, so that the way there and the way back do not coincide.
    const [midX, midY] = [ax + dx / 2 - dy / 16, ay + dy / 2 + dx / 16];
    pen.beginPath();
    pen.moveTo(ax, ay);
    pen.quadraticCurveTo(midX - dy / 16, midY + dx / 16, bx, by);
    for (const turn of Math.hypot(dx, dy) < 2 * REACH ? [] : [-0.45, 0.45]) {
      const angle = Math.atan2(dy, dx) + turn;
      pen.moveTo(midX, midY);
      pen.lineTo(midX - 8 * Math.cos(angle), midY - 8 * Math.sin(angle));
    }
    pen.stroke();
  }

  drawLasso(pen) {
    pen.save();
    Object.assign(pen, { strokeStyle: ACCENT, globalAlpha: 1, lineWidth: 1.5 });
    pen.beginPath();
    for (const [x, y] of this.drag.path) pen.lineTo(x, y);
    pen.closePath();
    pen.setLineDash([4, 3]);
    pen.stroke();
    pen.fillStyle = `${ACCENT}22`;
    pen.fill("evenodd");
    pen.restore();
  }

  /** A name takes the nearest place that covers no other name and the fewest dots, or waits for a closer zoom. */
  placeNames(pen) {
    const { width, height } = this.camera;
    // Measured once: asking on every move would lay the page out again.
    this.sizes ??= this.names.map(({ node }) => [node.offsetWidth, node.offsetHeight]);
    const anchors = this.names.map(({ anchor }) => this.pixel(anchor));
    const marks = [...anchors, ...this.data.path.map(({ frame }) => this.pixel(frame))];
    const taken = [[width - 120, 0, width, 36], ...marks.map(([x, y]) => [x - 7, y - 7, x + 7, y + 7])]; // first, the buttons
    const free = (a) => !taken.some((b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3]);
    const fits = (box) => box[0] >= 0 && box[1] >= 0 && box[2] <= width && box[3] <= height && free(box);
    const dots = this.everyFrame.length > FEW_DOTS ? [] : Array.from(this.everyFrame, (frame) => this.pixel(frame));
    const covered = (b) => dots.filter((d) => d[0] > b[0] - 5 && d[0] < b[2] + 5 && d[1] > b[1] - 5 && d[1] < b[3] + 5);
    Object.assign(pen, { lineWidth: 1, globalAlpha: 0.9 });
    this.names.forEach(({ node, colour }, i) => {
      const [[x, y], [w, h]] = [anchors[i], this.sizes[i]];
      let best = { cost: Infinity };
      for (const gap of x >= 0 && x <= width && y >= 0 && y <= height ? GAPS : []) {
        for (const [dx, dy] of SIDES) {
          const left = dx ? x - w / 2 + dx * (w / 2 + gap) : Math.max(2, Math.min(x - w / 2, width - w - 2));
          const top = y - h / 2 + dy * (h / 2 + gap);
          const box = [left, top, left + w, top + h];
          const cost = gap < best.cost && fits(box) ? gap + 25 * covered(box).length : Infinity;
          if (cost < best.cost) best = { cost, box, end: [x + dx * gap, y + dy * gap] };
        }
      }
      node.style.visibility = best.box ? "visible" : "hidden";
      if (!best.box) return;
      taken.push(best.box);
      node.style.transform = `translate(${Math.round(best.box[0])}px, ${Math.round(best.box[1])}px)`;
      pen.strokeStyle = colour;
      pen.beginPath();
      pen.moveTo(x, y);
      pen.lineTo(...best.end);
      pen.stroke();
    });
  }
}
