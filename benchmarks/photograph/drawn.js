// What a page's tree leaves unsaid, as lists of boxes. `tables` selects the tables that hold data.
(tables) => {
  const all = (selector, test) => [...document.querySelectorAll(selector)].filter(test).map((element) => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    return [left, top, right, bottom].map((side) => side * devicePixelRatio);
  });
  const uncovered = (element) => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    const along = (from, to) => [from + 3, (from + to) / 2, to - 3];
    return along(left, right).every((x) => along(top, bottom).every((y) => element.contains(document.elementFromPoint(x, y))));
  };
  const elided = (element) => element.clientWidth > 2 && getComputedStyle(element).overflowX !== "visible" &&
    element.scrollWidth > element.clientWidth;
  const paper = (element) => {
    const colour = element ? getComputedStyle(element).backgroundColor : "rgb(255, 255, 255)";
    return colour.endsWith(", 0)") ? paper(element.parentElement) : colour;
  };
  const painted = (element) => {
    const style = getComputedStyle(element);
    const edged = ["Top", "Left", "Bottom"].every((side) => parseFloat(style[`border${side}Width`]) && !style[`border${side}Color`].endsWith(", 0)"));
    return edged || paper(element) !== paper(element.parentElement);
  };
  for (const element of document.querySelectorAll("body *")) { // the tree knows only upper and lower case
    if (getComputedStyle(element).textTransform !== "capitalize") continue;
    for (const text of element.childNodes) if (text.data) text.data = text.data.replace(/(?<!\S)\S/gu, (letter) => letter.toUpperCase());
  }
  return {
    cells: all(`:is(${tables}) :is(td, th)`, (cell) => cell.colSpan === 1 && uncovered(cell)),
    menus: all(".dropdown-menu, .tc-drop-down, [role=listbox]:not(select), .autocomplete > ul", (menu) => menu.offsetHeight > 9 && menu.checkVisibility()),
    elided: all("td, th, td *, th *", elided),
    lines: all("input:not([type=date], [type=file]), select, textarea",
      (field) => uncovered(field) && !elided(field) && !(field.matches("textarea") && /\n|.{40}/.test(field.value))),
    buttons: all("button, input, [role=button]:not(a), a:is([class*=btn], [class*=button], .addlink, .historylink, .deletelink)",
      (element) => element.matches("input") || painted(element)),
  };
}
