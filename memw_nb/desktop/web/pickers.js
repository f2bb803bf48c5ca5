// The pickers of dates, times and colours open in windows of their own, which no screenshot of the page shows.
(() => {
  const DATES = "input:is([type=date], [type=time], [type=datetime-local], [type=month], [type=week]):enabled";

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
    if (!/^#[0-9a-f]{6}$/i.test(colour ?? "")) return;
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(target, colour);
    for (const kind of ["input", "change"]) target.dispatchEvent(new Event(kind, { bubbles: true }));
  }, true);
})();
