// The map: a dot for each frame, to pan, zoom and select from.

import { button, fill, h, quiet } from "./base.js";
import { LARGE, LEVELS, arrow, typed } from "./explore_data.js";

const MARGIN = 40; // pixels between the outermost dot and the edge
const REACH = 14; // how near the pointer must come to a dot
const SLIP = 4; // a press that moves less is a click
const MAX_NAMES = 40;
const FEW_DOTS = 600; // up to here, dots are drawn finely, and names keep off them
const PLACES = [10, 18, 28, 42].flatMap((gap) => [[gap, 0, -1], [gap, 0, 1], [gap, 1, 0], [gap, -1, 0]]); // of a name, from its dot
const HOVER_DELAY = 60;
const [INK, ACCENT] = ["#959ba5", "#2f7bf5"]; // readable on light and dark, so the canvas need not know the theme

const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
const square = ([x, y], reach) => [x - reach, y - reach, x + reach, y + reach];
const polygon = (points) => new Path2D(`M${points.join(" L")} Z`);

export class MapView {
  constructor(data) {
    this.data = data;
    this.points = typed(Float32Array, data.model.get("_points"));
    this.pixels = new Float32Array(this.points.length);
    this.everyFrame = Int32Array.from(data.labels.keys());
    [this.canvas, this.nameLayer, this.tip] = [h("canvas"), h(".names"), h(".tip")];
    this.pen = this.canvas.getContext("2d");
    const toggle = () => (this.lasso.ariaPressed = this.lasso.ariaPressed !== "true");
    this.lasso = button("Lasso", toggle, { ariaPressed: false, title: "Drag to select. Shift-drag does the same." });
    const tools = h(".row.map-tools", {}, this.lasso, button("Fit", () => this.view(1, [0, 0]), { title: "See the whole map" }));
    this.root = h(".map", {}, this.canvas, this.nameLayer, tools, this.tip);
    this.listenToPointer();
    this.view(1, [0, 0]);
  }

  /** The whole map is enlarged `zoom` times from its top left corner, and then shifted by some pixels. */
  view(zoom, shift) {
    Object.assign(this, { zoom, shift }).hover(-1);
    this.redraw();
  }

  load() {
    const { data } = this;
    const isLevel = LEVELS.includes(data.by);
    const entries = (isLevel ? data.shades : data.states).map((entry, code) => ({ ...entry, code }));
    const largest = entries.filter(({ anchor }) => data.labels[anchor] >= 0).sort((a, b) => b.count - a.count);
    this.names = largest.slice(0, MAX_NAMES).map(({ name, colour, anchor, code }) => {
      const node = button(name, (event) => (isLevel ? data.selectShade(code, event) : data.selectState(code, event)), { style: "tag.line" });
      return { node, anchor, colour: (node.style.borderColor = isLevel ? colour : INK) };
    });
    fill(this.nameLayer, this.names.map(({ node }) => node));
    this.redraw();
  }

  /** Let some frames stand out for a moment, in the place of the selection; null ends that. */
  spotlight(frames) {
    this.lit = frames;
    this.redraw();
  }

  pixel(frame) { return [this.pixels[2 * frame], this.pixels[2 * frame + 1]]; }

  nearest([x, y]) {
    let [best, least] = [-1, REACH ** 2];
    for (let i = 0; i < this.everyFrame.length; i++) {
      const distance = (this.pixels[2 * i] - x) ** 2 + (this.pixels[2 * i + 1] - y) ** 2;
      if (distance < least) [best, least] = [i, distance];
    }
    return best;
  }

  hover(frame) {
    const { data, tip, root } = this;
    if (frame === this.hovered) return;
    this.hovered = frame;
    this.canvas.style.cursor = frame < 0 ? "" : "pointer";
    fill(tip);
    clearTimeout(this.hoverTimer);
    if (frame < 0) return;
    // Sweeping over a dense map must not flood the kernel with requests.
    this.hoverTimer = setTimeout(() => {
      const shade = data.by !== "state" && quiet(`${data.by}: ${data.shades[data.codes[frame]].name}`);
      fill(tip, data.card(frame, null, { width: LARGE, note: data.nameOf(frame) }), shade);
      const [x, y] = this.pixel(frame);
      tip.style.left = `${Math.max(0, x > root.clientWidth / 2 ? x - tip.offsetWidth - REACH : x + REACH)}px`;
      tip.style.top = `${Math.max(0, Math.min(y - tip.offsetHeight / 2, root.clientHeight - tip.offsetHeight))}px`;
    }, HOVER_DELAY);
  }

  listenToPointer() {
    const { canvas, root, data } = this;
    const place = ({ clientX, clientY }) => [clientX - canvas.getBoundingClientRect().left, clientY - canvas.getBoundingClientRect().top];
    // JupyterLab would take a Shift-press as selecting cells.
    root.onmousedown = (event) => {
      event.preventDefault();
      event.stopPropagation();
    };
    canvas.onpointerdown = (event) => {
      if (event.button) return;
      canvas.setPointerCapture(event.pointerId);
      this.drag = { path: [place(event)], lasso: event.shiftKey || this.lasso.ariaPressed === "true" };
    };
    canvas.onpointermove = (event) => {
      const now = place(event);
      if (!this.drag) return this.hover(this.nearest(now));
      const moved = this.drag.path.at(-1).map((last, axis) => now[axis] - last);
      if (Math.hypot(...moved) < SLIP) return;
      this.drag.path.push(now);
      this.view(this.zoom, this.drag.lasso ? this.shift : this.shift.map((shift, axis) => shift + moved[axis]));
    };
    canvas.onpointerup = (event) => {
      const { path, lasso } = this.drag ?? {};
      const area = lasso && polygon(path);
      const isInside = (frame) => this.pen.isPointInPath(area, ...this.pixel(frame).map((at) => at * this.ratio), "evenodd");
      if (path?.length === 1) data.select([this.nearest(path[0])].filter((frame) => frame >= 0), event);
      else if (lasso) data.select(data.frames(isInside), event);
      this.drag = null;
      this.redraw();
    };
    canvas.onpointercancel = () => (this.drag = null);
    canvas.onpointerleave = () => this.hover(-1);
    // Until the map is clicked, the wheel scrolls the notebook past it.
    root.onpointerdown = root.onpointerleave = ({ type }) => root.classList.toggle("memw-active", type === "pointerdown");
    root.onwheel = (event) => {
      if (!root.matches(".memw-active") && !event.ctrlKey) return;
      event.preventDefault();
      const zoom = Math.min(2000, Math.max(0.5, this.zoom * Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002))));
      this.view(zoom, place(event).map((at, axis) => at - ((at - this.shift[axis]) * zoom) / this.zoom));
    };
  }

  redraw() {
    cancelAnimationFrame(this.nextDraw);
    this.nextDraw = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { data, pen, points, pixels, zoom, shift } = this;
    const size = [this.root.clientWidth, this.root.clientHeight];
    if (!size[0] || !size[1]) return;
    for (let i = 0; i < points.length; i++) pixels[i] = shift[i % 2] + zoom * (MARGIN + points[i] * (size[i % 2] - 2 * MARGIN));
    this.ratio = this.everyFrame.length <= FEW_DOTS ? 2 : Math.min(devicePixelRatio, 2);
    const [width, height] = size.map((side) => Math.round(side * this.ratio));
    if (this.image?.width !== width || this.image.height !== height) {
      this.image = new ImageData(width, height);
      Object.assign(this.canvas, { width, height });
    }
    const chosen = this.lit ?? data.selection;
    const radius = Math.min(5.5, Math.max(1, 70 * Math.sqrt(zoom / this.everyFrame.length)));
    this.image.data.fill(0);
    this.drawDots(this.everyFrame, radius, chosen.length ? 0.22 : data.path.length ? 0.45 : 0.85);
    this.drawDots(chosen, radius * 1.2 + (chosen.length < 20 ? 2 : 0), 1);
    pen.putImageData(this.image, 0, 0);
    pen.setTransform(this.ratio, 0, 0, this.ratio, 0, 0);
    const anchors = (link) => link.map((label) => this.pixel(data.states[label].anchor));
    if (data.path.length) this.drawPath(data.path.map(({ frame }) => this.pixel(frame)));
    else this.stroke(data.links.map((link) => arrow(...anchors(link))).join(" "), `${INK}bb`, 1.2);
    if (this.drag?.lasso) this.stroke(polygon(this.drag.path), ACCENT, 1.5);
    this.placeNames(...size);
  }

  stroke(path, strokeStyle, lineWidth) { Object.assign(this.pen, { strokeStyle, lineWidth }).stroke(new Path2D(path)); }

  /** Straight into the image: the canvas's own circles are too slow for thousands of dots. */
  drawDots(frames, radius, alpha) {
    const { pixels, ratio, image: { width, height, data }, data: { codes, shades } } = this;
    const bytes = ({ colour }) => [...colour.match(/\w\w/g).map((hex) => parseInt(hex, 16)), 255 * alpha];
    const [cells, inks] = [new Uint32Array(data.buffer), new Uint32Array(Uint8Array.from(shades.flatMap(bytes)).buffer)];
    const edge = Math.floor(radius * ratio);
    const span = Array.from({ length: 2 * edge + 1 }, (_, i) => i - edge);
    const disc = Int32Array.from(span.flatMap((y) => span.filter((x) => Math.hypot(x, y) <= radius * ratio).map((x) => y * width + x)));
    for (let i = 0; i < frames.length; i++) {
      const x = Math.floor(pixels[2 * frames[i]] * ratio);
      const y = Math.floor(pixels[2 * frames[i] + 1] * ratio);
      if (x < edge || y < edge || x >= width - edge || y >= height - edge) continue;
      const ink = inks[codes[frames[i]]];
      for (let j = 0; j < disc.length; j++) cells[y * width + x + disc[j]] = ink;
    }
  }

  /** A session's way, with its stops numbered. A number that would cover an earlier one waits for a closer zoom. */
  drawPath(stops) {
    this.stroke(stops.slice(1).map((stop, i) => arrow(stops[i], stop)).join(" "), ACCENT, 2);
    Object.assign(this.pen, { font: "bold 10px sans-serif", textAlign: "center", textBaseline: "middle", fillStyle: "#fff", lineCap: "round" });
    const numbered = [];
    stops.forEach(([x, y], i) => {
      if (numbered.some(([nx, ny]) => Math.hypot(x - nx, y - ny) < 15)) return;
      numbered.push([x, y]);
      this.stroke(`M${x},${y} h0.01`, ACCENT, 17);
      this.pen.fillText(i + 1, x, y + 0.5);
    });
  }

  /** A name takes the nearest place that covers no other name and the fewest dots, or waits for a closer zoom. */
  placeNames(width, height) {
    const marked = [...this.names.map(({ anchor }) => anchor), ...this.data.path.map(({ frame }) => frame)];
    const taken = [[width - 120, 0, width, 36], ...marked.map((frame) => square(this.pixel(frame), 7))]; // first, the buttons
    const dots = this.everyFrame.length > FEW_DOTS ? [] : Array.from(this.everyFrame, (frame) => square(this.pixel(frame), 5));
    const fits = (box) => box[0] >= 0 && box[1] >= 0 && box[2] <= width && box[3] <= height && !taken.some((other) => overlap(box, other));
    for (const name of this.names) name.size ??= [name.node.offsetWidth, name.node.offsetHeight]; // once: it lays the page out
    for (const { node, colour, anchor, size: [w, high] } of this.names) {
      const [x, y] = this.pixel(anchor);
      let best = { cost: Infinity };
      for (const [gap, dx, dy] of overlap([x, y, x, y], [0, 0, width, height]) ? PLACES : []) {
        const left = dx ? x - w / 2 + dx * (w / 2 + gap) : Math.max(2, Math.min(x - w / 2, width - w - 2));
        const top = y - high / 2 + dy * (high / 2 + gap);
        const box = [left, top, left + w, top + high];
        const cost = gap < best.cost && fits(box) ? gap + 25 * dots.filter((dot) => overlap(box, dot)).length : Infinity;
        if (cost < best.cost) best = { cost, box, leader: `M${x},${y} l${dx * gap},${dy * gap}` };
      }
      node.style.visibility = best.box ? "visible" : "hidden";
      if (!best.box) continue;
      taken.push(best.box);
      node.style.translate = `${Math.round(best.box[0])}px ${Math.round(best.box[1])}px`;
      this.stroke(best.leader, colour, 1);
    }
  }
}
