// The map's geometry, and its dots.

const MARGIN = 40; // pixels between the outermost dot and the edge
const MANY_DOTS = 1500; // from here on, the canvas's own circles are too slow to pan

/** Takes the unit square to the canvas's pixels. */
export class Camera {
  width = 0;
  height = 0;
  zoom = 1;
  centre = [0.5, 0.5];

  get scale() {
    return [this.width, this.height].map((side) => Math.max(1, side - 2 * MARGIN) * this.zoom);
  }

  /** Gives how many of the points are in view. */
  project(points, pixels) {
    const { width, height, scale, centre } = this;
    let visible = 0;
    for (let i = 0; i < points.length; i += 2) {
      const x = (pixels[i] = width / 2 + (points[i] - centre[0]) * scale[0]);
      const y = (pixels[i + 1] = height / 2 + (points[i + 1] - centre[1]) * scale[1]);
      if (x >= 0 && x < width && y >= 0 && y < height) visible++;
    }
    return visible;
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
export function fitted(points) {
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

export function inside(polygon, x, y) {
  let odd = false;
  for (let i = 0, j = polygon.length - 1; i < polygon.length; j = i++) {
    const a = polygon[i];
    const b = polygon[j];
    if (a[1] > y !== b[1] > y && x < a[0] + ((b[0] - a[0]) * (y - a[1])) / (b[1] - a[1])) odd = !odd;
  }
  return odd;
}

/** Few dots are circles. Many are written straight into one image, which needs no graphics card. */
export class Dots {
  /** Each layer has frames, a radius and an alpha. This replaces all that the canvas holds. */
  draw(pen, pixels, { codes, shades }, layers, visible) {
    const { width, height } = pen.canvas;
    const ratio = pen.getTransform().a;
    if (visible < MANY_DOTS) {
      pen.clearRect(0, 0, width / ratio, height / ratio);
      for (const { frames, radius, alpha } of layers) {
        pen.globalAlpha = alpha;
        for (const frame of frames) {
          const [x, y] = [pixels[2 * frame], pixels[2 * frame + 1]];
          if (x < -radius || y < -radius || x > width / ratio + radius || y > height / ratio + radius) continue;
          pen.fillStyle = shades[codes[frame]].colour;
          pen.beginPath();
          pen.arc(x, y, radius, 0, 2 * Math.PI);
          pen.fill();
        }
      }
      return;
    }
    if (this.image?.width !== width || this.image.height !== height) this.image = new ImageData(width, height);
    const cells = new Uint32Array(this.image.data.buffer).fill(0);
    for (const { frames, radius, alpha } of layers) {
      const inks = Uint32Array.from(shades, ({ colour }) => packed(colour, alpha));
      const edge = Math.floor(radius * ratio);
      const disc = offsets(radius * ratio, width);
      for (let i = 0; i < frames.length; i++) {
        const frame = frames[i];
        const x = Math.floor(pixels[2 * frame] * ratio);
        const y = Math.floor(pixels[2 * frame + 1] * ratio);
        if (x < edge || y < edge || x >= width - edge || y >= height - edge) continue;
        const middle = y * width + x;
        const ink = inks[codes[frame]];
        for (let j = 0; j < disc.length; j++) cells[middle + disc[j]] = ink;
      }
    }
    pen.putImageData(this.image, 0, 0);
  }
}

function packed(colour, alpha) {
  const rgb = parseInt(colour.slice(1), 16);
  return (Math.round(255 * alpha) << 24) | ((rgb & 255) << 16) | (rgb & 0xff00) | (rgb >> 16);
}

function offsets(radius, width) {
  const [edge, found] = [Math.floor(radius), []];
  for (let y = -edge; y <= edge; y++) {
    for (let x = -edge; x <= edge; x++) if (Math.hypot(x, y) <= radius) found.push(y * width + x);
  }
  return Int32Array.from(found);
}
