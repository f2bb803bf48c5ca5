// A native drop-down list opens in a window of its own, which no screenshot of the page shows. Draw it in the page.
(() => {
  let open = null;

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

  function choose(select, option) {
    if (option.selected) return;
    select.selectedIndex = option.index;
    for (const kind of ["input", "change"]) select.dispatchEvent(new Event(kind, { bubbles: true }));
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
      if (option) choose(select, option);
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
})();
