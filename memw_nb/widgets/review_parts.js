// What the review panel is built from. All text enters the document as text nodes.

function submitOnEnter(event) {
  if (event.key !== "Enter" || event.isComposing || event.target.tagName !== "INPUT") return;
  event.preventDefault();
  event.currentTarget.querySelector("button:not([type=button])")?.click();
}

/** h("div.a.b", { onclick }, ...children), where a class "a" is "memw-review-a". */
export function h(name, properties, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = Object.assign(document.createElement(tag || "div"), properties);
  element.classList.add(...classes.filter(Boolean).map((short) => `memw-review-${short}`));
  // Or JupyterLab would take a control's keys for its own commands. It cancels Enter's default even so.
  if (tag === "form") element.addEventListener("keydown", submitOnEnter);
  if (element.tabIndex >= 0) element.dataset.lmSuppressShortcuts = true;
  fill(element, children);
  return element;
}

export const fill = (element, ...children) => element.replaceChildren(...children.flat(3).filter(Boolean));
export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const faint = (...parts) => h(".faint", {}, parts.filter(Boolean).join(" · "));
export const chip = (text, tone = "") => h(`span.chip.${tone}`, {}, text);
export const gap = () => h(".gap");
export const stressed = (text) => text.split(/\*([^*]+)\*/).map((part, i) => (i % 2 ? h("b", {}, part) : part));
export const thumbnail = (url) => (url ? h("img.thumb", { src: url, alt: "" }) : h(".thumb", {}, "no image"));
export const labelled = (text, input, unit) => h("label.field", {}, h("span.faint", {}, text), input, unit && h("span.faint", {}, unit));

export const toggle = (text, ariaPressed, disabled, onclick) => h("button", { type: "button", ariaPressed, disabled, onclick }, text);
export const screenOf = ([width, height], image) => h(".screen", { style: `aspect-ratio:${width}/${height};width:min(100cqw,${(100 * width) / height}cqh)` }, image);

/** In the pixels of a screenshot of this size. */
export function pointOf({ clientX, clientY, target }, size) {
  const { left, top, width, height } = target.getBoundingClientRect();
  const shares = [(clientX - left) / width, (clientY - top) / height];
  return shares.map((share, axis) => Math.round(Math.min(1, Math.max(0, share)) * size[axis]));
}

export function meter(title, share) {
  const level = h(`.level.${share < 0.3 ? "low" : ""}`, { style: `width:${100 * share}%` });
  return h(".meter", { role: "meter", ariaLabel: title, ariaValueMax: 1, ariaValueNow: share }, faint(title.toLowerCase()), share.toFixed(2), h(".track", {}, level));
}

export function marks(row) {
  return [
    row.pinned && chip("pinned", "blue"),
    row.failed && chip("failed", "red"),
    row.model && chip(`model: ${row.model}`),
    row.trusted === false && chip("not approved", "amber"),
    row.archived && chip("archived"),
  ];
}
