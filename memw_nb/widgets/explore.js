// The state map. Names come from screens, so they enter the page through textContent only.

const MARGIN = 48; // pixels between the outermost dot and the edge
const REACH = 14; // how near the pointer must come to a dot
const SLIP = 4; // a press that moves less is a click
const MAX_NAMES = 60;
const MAX_CARDS = 12;
const MAX_THUMBNAILS = 300;
const MANY_POINTS = 5000; // from here on, dots are squares, which draw faster
const HOVER_DELAY = 60;
const INK = "#8a8f98"; // readable on light and dark, so the canvas need not know the theme

function element(tag, name, parent, text = "") {
  const node = document.createElement(tag);
  node.className = `memw-${name}`;
  node.textContent = text;
  parent?.append(node);
  return node;
}

function typed(Type, view) {
  return new Type(new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice().buffer);
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function inside(polygon, x, y) {
  let odd = false;
  for (let i = 0, j = polygon.length - 1; i < polygon.length; j = i++) {
    const [ax, ay] = polygon[i];
    const [bx, by] = polygon[j];
    if (ay > y !== by > y && x < ax + ((bx - ax) * (y - ay)) / (by - ay)) odd = !odd;
  }
  return odd;
}

/** Pictures of frames, asked of the kernel when they are first needed. */
class Thumbnails {
  constructor(model) {
    this.model = model;
    this.known = new Map();
  }

  get(frame) {
    if (!this.known.has(frame)) {
      if (this.known.size >= MAX_THUMBNAILS) this.forget(this.known.keys().next().value);
      const entry = {};
      entry.url = new Promise((resolve, reject) => Object.assign(entry, { resolve, reject }));
      this.known.set(frame, entry);
      this.model.send({ thumbnail: frame });
    }
    return this.known.get(frame).url;
  }

  receive({ thumbnail, error }, buffers) {
    const entry = this.known.get(thumbnail);
    if (!entry || entry.answered) return;
    entry.answered = true;
    if (error) entry.reject(error);
    else entry.resolve(URL.createObjectURL(new Blob([buffers[0]], { type: "image/jpeg" })));
  }

  forget(frame) {
    this.known.get(frame).url.then(URL.revokeObjectURL, () => {});
    this.known.delete(frame);
  }

  clear() {
    for (const frame of [...this.known.keys()]) this.forget(frame);
  }
}

/** Takes the unit square to the canvas's pixels. */
class Camera {
  width = 0;
  height = 0;
  zoom = 1;
  centre = [0.5, 0.5];

  get scale() {
    return [this.width, this.height].map((side) => Math.max(1, side - 2 * MARGIN) * this.zoom);
  }

  project(points, pixels) {
    const [scaleX, scaleY] = this.scale;
    for (let i = 0; i < points.length; i += 2) {
      pixels[i] = this.width / 2 + (points[i] - this.centre[0]) * scaleX;
      pixels[i + 1] = this.height / 2 + (points[i + 1] - this.centre[1]) * scaleY;
    }
  }

  pan(dx, dy) {
    const [scaleX, scaleY] = this.scale;
    this.centre = [this.centre[0] - dx / scaleX, this.centre[1] - dy / scaleY];
  }

  zoomAt([x, y], factor) {
    this.pan(this.width / 2 - x, this.height / 2 - y);
    this.zoom = Math.min(2000, Math.max(0.5, this.zoom * factor));
    this.pan(x - this.width / 2, y - this.height / 2);
  }

  reset() {
    this.zoom = 1;
    this.centre = [0.5, 0.5];
  }
}

/** Fit x, y pairs into the unit square, with y upwards as in states.plot(). */
function fitted(points) {
  for (const axis of [0, 1]) {
    let [low, high] = [Infinity, -Infinity];
    for (let i = axis; i < points.length; i += 2) [low, high] = [Math.min(low, points[i]), Math.max(high, points[i])];
    for (let i = axis; i < points.length; i += 2) {
      const share = high > low ? (points[i] - low) / (high - low) : 0.5;
      points[i] = axis ? 1 - share : share;
    }
  }
  return points;
}

class MapView {
  constructor(model, el) {
    this.model = model;
    this.camera = new Camera();
    this.thumbnails = new Thumbnails(model);
    this.hovered = -1;

    const root = element("div", "explore", el);
    const bar = element("div", "bar", root);
    this.title = element("b", "title", bar);
    element("span", "hint", bar, "Drag to pan. Shift-drag to lasso. Click the map, then scroll to zoom.");
    this.lassoButton = element("button", "tool", bar, "Lasso");
    this.lassoButton.ariaPressed = "false";
    this.lassoButton.onclick = () => (this.lassoButton.ariaPressed = String(this.lassoButton.ariaPressed !== "true"));
    element("button", "tool", bar, "Fit").onclick = () => {
      this.camera.reset();
      this.redraw();
    };
    const body = element("div", "body", root);
    this.stage = element("div", "stage", body);
    this.canvas = element("canvas", "canvas", this.stage);
    this.nameLayer = element("div", "names", this.stage);
    this.tip = element("div", "tip", this.stage);
    this.gallery = element("div", "gallery", body);
    this.listenToPointer();
  }

  load() {
    this.points = fitted(typed(Float32Array, this.model.get("_points")));
    this.pixels = new Float32Array(this.points.length);
    this.labels = typed(Int32Array, this.model.get("_labels"));
    this.legend = this.model.get("_legend");
    const { states } = this.legend;
    this.title.textContent = `${counted(states.length, "state")} in ${counted(this.labels.length, "frame")}`;
    this.nameLayer.replaceChildren();
    this.names = states
      .map((state, label) => ({ ...state, label }))
      .sort((a, b) => b.count - a.count)
      .slice(0, MAX_NAMES)
      .map(({ name, colour, anchor, label }) => {
        const node = element("button", "name", this.nameLayer, name);
        node.style.borderColor = colour;
        node.onclick = (event) => this.select(this.frames((i) => this.labels[i] === label), event);
        return { node, anchor };
      });
    this.showSelection();
  }

  frames(test) {
    return [...this.labels.keys()].filter(test);
  }

  pixel(frame) {
    return [this.pixels[2 * frame], this.pixels[2 * frame + 1]];
  }

  state(frame) {
    return this.legend.states[this.labels[frame]] ?? { name: "no state", colour: this.legend.noise };
  }

  nearest([x, y]) {
    let [best, least] = [-1, REACH ** 2];
    for (let i = 0; i < this.labels.length; i++) {
      const distance = (this.pixels[2 * i] - x) ** 2 + (this.pixels[2 * i + 1] - y) ** 2;
      if (distance < least) [best, least] = [i, distance];
    }
    return best;
  }

  select(frames, event) {
    const kept = event.ctrlKey || event.metaKey ? this.selected : [];
    this.model.set("selection", [...new Set([...kept, ...frames])]);
    this.model.save_changes();
  }

  showSelection() {
    this.selected = new Set(this.model.get("selection"));
    const { size } = this.selected;
    const shown = [...this.selected].slice(0, MAX_CARDS);
    this.gallery.replaceChildren();
    if (size) element("b", "note", this.gallery, `${counted(size, "frame")} selected`);
    else if (this.labels.length) element("div", "note", this.gallery, "Click a dot or a name to see its screens.");
    else element("div", "note", this.gallery, "There are no frames yet. Add a session, then explore again.");
    this.gallery.classList.toggle("memw-several", size > 2);
    this.gallery.append(...shown.map((frame) => this.card(frame)));
    if (size > shown.length) element("div", "note", this.gallery, `and ${counted(size - shown.length, "other")}`);
    this.redraw();
  }

  card(frame) {
    const { name, colour } = this.state(frame);
    const card = element("div", "card", null);
    const picture = element("div", "picture", card);
    const caption = element("div", "caption", card);
    element("span", "swatch", caption).style.background = colour;
    caption.append(name);
    element("span", "position", caption, ` frame ${frame}`);
    this.thumbnails.get(frame).then(
      (src) => Object.assign(element("img", "image", picture), { src, alt: name }),
      (error) => (picture.textContent = error),
    );
    return card;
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
      this.tip.append(this.card(frame));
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
      if (path.length === 1) this.select([this.nearest(path[0])].filter((frame) => frame >= 0), event);
      else if (lasso) this.select(this.frames((i) => inside(path, this.pixels[2 * i], this.pixels[2 * i + 1])), event);
      this.redraw();
    };
    canvas.onpointercancel = () => (this.drag = null);
    canvas.onpointerleave = () => this.hover(-1);
    // Until the map is clicked, the wheel scrolls the notebook past it.
    stage.onpointerdown = () => stage.classList.add("memw-active");
    stage.onpointerleave = () => stage.classList.remove("memw-active");
    const zoom = (event) => {
      if (!stage.classList.contains("memw-active") && !event.ctrlKey) return;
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
    if (!width) return;
    Object.assign(this.camera, { width, height }).project(this.points, this.pixels);
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.strokeStyle = INK;
    this.drawLinks(pen);
    this.drawDots(pen);
    if (this.drag?.lasso) this.drawLasso(pen);
    this.placeNames();
  }

  drawLinks(pen) {
    pen.globalAlpha = this.legend.links.length > MAX_NAMES ? 0.2 : 0.7;
    pen.beginPath();
    for (const link of this.legend.links) {
      const [[ax, ay], [bx, by]] = link.map((label) => this.pixel(this.legend.states[label].anchor));
      const [dx, dy] = [bx - ax, by - ay];
      if (Math.hypot(dx, dy) < 2 * REACH) continue;
      // Bent, so that the way there and the way back do not coincide.
      const [midX, midY] = [ax + dx / 2 - dy / 16, ay + dy / 2 + dx / 16];
      pen.moveTo(ax, ay);
      pen.quadraticCurveTo(midX - dy / 16, midY + dx / 16, bx, by);
      for (const turn of [-0.45, 0.45]) {
        const angle = Math.atan2(dy, dx) + turn;
        pen.moveTo(midX, midY);
        pen.lineTo(midX - 8 * Math.cos(angle), midY - 8 * Math.sin(angle));
      }
    }
    pen.stroke();
  }

  drawDots(pen) {
    const count = this.labels.length;
    const radius = Math.min(6, Math.max(1.2, 70 * Math.sqrt(this.camera.zoom / count)));
    let colour;
    const dot = (frame, size) => {
      const [x, y] = this.pixel(frame);
      if (colour !== this.state(frame).colour) pen.fillStyle = colour = this.state(frame).colour;
      if (count >= MANY_POINTS) return pen.fillRect(x - size, y - size, 2 * size, 2 * size);
      pen.beginPath();
      pen.arc(x, y, size, 0, 2 * Math.PI);
      pen.fill();
    };
    pen.globalAlpha = this.selected.size ? 0.35 : 0.9;
    for (let frame = 0; frame < count; frame++) dot(frame, radius);
    pen.globalAlpha = 1;
    for (const frame of this.selected) dot(frame, radius + 2);
  }

  drawLasso(pen) {
    pen.beginPath();
    for (const [x, y] of this.drag.path) pen.lineTo(x, y);
    pen.closePath();
    pen.setLineDash([4, 3]);
    pen.stroke();
    pen.fillStyle = `${INK}22`;
    pen.fill("evenodd");
  }

  /** Each name takes the first height at which it covers no other; with none free, it waits for a closer zoom. */
  placeNames() {
    const { width, height } = this.camera;
    const sizes = this.names.map(({ node }) => [node.offsetWidth, node.offsetHeight]);
    const anchors = this.names.map(({ anchor }) => this.pixel(anchor));
    const taken = anchors.map(([x, y]) => [x - 5, y - 5, x + 5, y + 5]);
    const free = (a) => !taken.some((b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3]);
    this.names.forEach(({ node }, i) => {
      const [x, y] = anchors[i];
      const [w, h] = sizes[i];
      const left = Math.max(2, Math.min(x - w / 2, width - w - 2));
      // With another state's dot just above, the name goes below, or it would seem to be that one's.
      const side = anchors.some(([ax, ay]) => Math.abs(ax - x) < w / 2 && ay < y && ay > y - 44) ? 1 : -1;
      const box = [22, -22, 44, -44, 66, -66]
        .map((lift) => side * lift)
        .map((lift) => [left, y + lift - h / 2, left + w, y + lift + h / 2])
        .find((box) => x >= 0 && x <= width && box[1] >= 0 && box[3] <= height && free(box));
      node.style.visibility = box ? "visible" : "hidden";
      if (!box) return;
      taken.push(box);
      node.style.transform = `translate(${Math.round(box[0])}px, ${Math.round(box[1])}px)`;
    });
  }
}

function render({ model, el }) {
  const view = new MapView(model, el);
  const listeners = Object.entries({
    "change:_labels": () => view.load(),
    "change:_legend": () => view.load(),
    "change:selection": () => view.showSelection(),
    "msg:custom": (message, buffers) => view.thumbnails.receive(message, buffers),
  });
  for (const [event, listener] of listeners) model.on(event, listener);
  const resizing = new ResizeObserver(() => view.redraw());
  view.load();
  resizing.observe(view.stage);
  return () => {
    for (const [event, listener] of listeners) model.off(event, listener);
    resizing.disconnect();
    view.hover(-1);
    view.thumbnails.clear();
  };
}

export default { render };
