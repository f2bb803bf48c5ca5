// Drop-down lists and the pickers of dates and colours open in windows of their own, which no screenshot shows.
// A list is drawn in the page instead, a date is typed, and a colour is asked for in a prompt.
(() => {
  const DATES = "input:is([type=date], [type=time], [type=datetime-local], [type=month], [type=week]):enabled";
  const page = window[Symbol.for("memw")];
  let open = null;

  // Through the prototype's setter, since React replaces the element's own to hide a script's changes.
  function change(element, property, value) {
    Reflect.set(Object.getPrototypeOf(element), property, value, element);
    for (const kind of ["input", "change"]) element.dispatchEvent(new Event(kind, { bubbles: true }));
  }

  function close() {
    open?.list.remove();
    open = null;
  }

  function show(select, path) {
    const box = select.getBoundingClientRect();
    const list = document.createElement("div");
    list.role = "listbox";
    list.popover = "manual"; // in the top layer, so that it shows over a modal dialog too
    list.style.cssText = `all: initial; position: fixed; display: block; box-sizing: border-box; overflow-y: auto;
      min-width: ${box.width}px; max-height: 100vh; border: 1px solid #767676; color-scheme: inherit;
      background: Canvas; color: CanvasText; font: ${getComputedStyle(select).font}`;
    const rows = new Map();
    const shows = (part) => part === select || (getComputedStyle(part).display !== "none" && !part.hidden && shows(part.parentElement));
    for (const option of [...select.options].filter((option) => shows(option) && getComputedStyle(option).visibility === "visible")) {
      const isOff = option.matches(":disabled");
      const row = document.createElement("div");
      Object.assign(row, { role: "option", ariaSelected: option.selected, ariaDisabled: isOff });
      row.textContent = option.label || "\u00a0";
      row.style.cssText = `all: unset; display: block; padding: 1px 6px; white-space: pre;
        ${option.selected ? "background: #1967d2; color: white;" : ""} ${isOff ? "opacity: 0.45" : ""}`;
      rows.set(row, option);
      list.append(row);
    }
    (path.find((node) => node.localName === "dialog") ?? document.documentElement).append(list); // all else is inert
    list.showPopover();
    list.style.left = `${Math.max(0, Math.min(box.left, innerWidth - list.offsetWidth))}px`;
    list.style.top = `${Math.max(0, Math.min(box.bottom, innerHeight - list.offsetHeight))}px`;
    open = { select, list, rows };
  }

  let swallow = false;
  addEventListener("pointerdown", (event) => open && event.stopImmediatePropagation(), true);
  addEventListener("mousedown", (event) => {
    const target = event.composedPath()[0];
    swallow = open !== null;
    if (open) {
      const { select, list, rows } = open;
      const option = rows.get(target);
      if (target === list) return; // its scroll bar
      event.preventDefault();
      event.stopImmediatePropagation();
      if (option?.matches(":disabled")) return;
      close();
      if (option && !option.selected) change(select, "selectedIndex", option.index);
    } else if (target instanceof HTMLSelectElement && !target.multiple && target.size <= 1 && !target.disabled) {
      event.preventDefault();
      target.focus();
      show(target, event.composedPath());
      swallow = true;
    }
  }, true);
  for (const kind of ["pointerup", "mouseup", "click"]) {
    addEventListener(kind, (event) => {
      if (!swallow) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      swallow = kind !== "click";
    }, true);
  }
  addEventListener("keydown", () => { swallow = false; close(); }, true);

  // Wherever a date is clicked, typing begins at its first part.
  for (const kind of ["mousedown", "click"]) {
    addEventListener(kind, (event) => {
      const [target] = event.composedPath();
      if (!target.matches?.(DATES)) return;
      event.preventDefault();
      if (kind === "click") return;
      if (target.getRootNode().activeElement === target) target.blur();
      target.focus();
    }, true);
  }
  addEventListener("click", (event) => {
    const [target] = event.composedPath();
    if (!target.matches?.("input[type=color]:enabled")) return;
    event.preventDefault();
    const colour = prompt("Colour, as #rrggbb", target.value)?.trim();
    if (/^#[0-9a-f]{6}$/i.test(colour ?? "")) change(target, "value", colour);
  }, true);

  // Whether the focused date field takes this ISO text; null if no such field has the focus.
  page.fillDate = (text) => {
    let field = document.hasFocus() && document.activeElement;
    while (field?.shadowRoot?.activeElement) field = field.shadowRoot.activeElement;
    if (!field?.matches?.(DATES) || field.readOnly) return null;
    if (!Object.assign(document.createElement("input"), { type: field.type, value: text }).value) return false;
    page.input();
    change(field, "value", text);
    return true;
  };

  // An icon whose style gives it another picture on hover has no size until that has loaded, and a click misses it.
  let pictures = [];
  addEventListener("pointerover", (event) => {
    const elements = event.composedPath().filter((node) => node instanceof Element).slice(0, 3);
    const contents = elements.flatMap((each) => [null, "::before", "::after"].map((part) => getComputedStyle(each, part).content));
    const sources = contents.flatMap((content) => content.match(/url\("(.+?)"\)/)?.[1] ?? []);
    pictures.push(...sources.map((src) => Object.assign(new Image(), { src })).filter((image) => !image.complete));
  }, true);
  page.hoverLoaded = () => Promise.allSettled(pictures.splice(0).map((image) => image.decode())).then(() => true);
})();
