// What a person can see of one frame, as rows for tree.py. `frames` are its iframes; `view` is its part that shows.
([frames, view, most]) => {
  const BUTTONS = "button, summary, input:is([type=button], [type=submit], [type=reset], [type=image]), option," +
    "[role=button], [role=tab], [role=menuitem], [role=option]";
  const TICKS = "input:is([type=checkbox], [type=radio]), [role=checkbox], [role=radio], [role=switch]," +
    "[role=menuitemcheckbox], [role=menuitemradio]";
  const FIELDS = "input, textarea, select, [contenteditable]:not([contenteditable=false]), [role=textbox]," +
    "[role=searchbox], [role=slider]";
  const LINKS = "a[href], [role=link], [onclick]";
  const PICTURES = "img, canvas, video, svg, object, embed, progress, meter";
  const CELLS = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";
  const TABLES = "table, [role=table], [role=grid], [role=treegrid]";
  const ICON_SIZE = 64;
  const rows = [], range = document.createRange(), grids = new Map(), items = new Set();
  let run = null; // the text that the next word may go on

  const boxOf = (rect) => [rect.left, rect.top, rect.right, rect.bottom];
  const meet = (a, b) => [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
  const join = (a, b) => [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[2], b[2]), Math.max(a[3], b[3])];
  const wide = (box) => box[2] - box[0], tall = (box) => box[3] - box[1];
  const hasSize = (box) => wide(box) > 1.5 && tall(box) > 1.5;
  const tidy = (text) => (text ?? "").replace(/[\ue000-\uf8ff\u200b\u00ad]/g, "").replace(/\s+/g, " ").trim();
  const above = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host;
  const within = (node, outer) => { while (node && node !== outer) node = above(node); return Boolean(node); };
  const alphaOf = (colour) => Number(colour.match(/(?:rgba\(.*,|\/)\s*([\d.]+)\)$/)?.[1] ?? 1);
  const says = (element, state) => element.getAttribute(`aria-${state}`) === "true";

  // How much of the light from a point is stopped by what lies over the element: from 0 to 1.
  function cover(element, x, y, isText, root = document) {
    if (root.elementFromPoint(x, y) === element) return 0;
    let worst = 0;
    for (const over of root.elementsFromPoint(x, y)) {
      if (over.getRootNode() !== root) continue;
      if (isText ? over === element : within(over, element)) break; // a control's own parts do not cover it
      if (over.shadowRoot && within(element, over)) return Math.max(worst, cover(element, x, y, isText, over.shadowRoot));
      if (within(element, over)) break;
      const box = over.getBoundingClientRect(), style = getComputedStyle(over);
      let alpha = over.matches("img, video, iframe") || style.backgroundImage.includes("gradient") ? 1
        : alphaOf(style.backgroundColor);
      if (over.shadowRoot) alpha = Math.max(alpha, cover(element, x, y, isText, over.shadowRoot));
      for (let at = over; at && !within(element, at); at = above(at)) alpha *= getComputedStyle(at).opacity;
      const isBackdrop = over.matches(":modal") && (x < box.left || x > box.right || y < box.top || y > box.bottom);
      worst = Math.max(worst, isBackdrop ? 0.5 : alpha);
    }
    return worst;
  }
  const coverAt = (element, box) => cover(element, box[0] + wide(box) / 2, box[1] + tall(box) / 2);
  const HIDDEN = 0.9, DIMMED = 0.2;

  function add(role, element, box, at, flags = {}) {
    if (rows.length >= most) throw new RangeError("too many");
    const row = { role, name: "", box, parent: at.parent, flags, element };
    rows.push(row);
    return row;
  }

  function addWords(text, box, at, covered) {
    const last = run?.last, size = tall(box);
    const inLine = last && Math.abs(last[3] - box[3]) < size / 2;
    const apart = inLine ? Math.max(box[0] - last[2], last[0] - box[2]) > 0.8 * size : last && box[1] - last[3] > size;
    if (!run || apart) {
      run = add("text", at.element, box, at, { heading: at.heading, behind: covered > DIMMED });
    } else if (!inLine) {
      run.ink ??= run.box; // the first line
    }
    Object.assign(run, { name: run.name + text, box: join(run.box, box), last: box });
  }

  function shows(box, clip) {
    const part = meet(box, clip);
    return wide(part) >= wide(box) - 1 && tall(part) >= 0.6 * tall(box) && tall(box) >= 4;
  }

  function readText(node, at) {
    const { style, element } = at, data = node.data;
    if (!data.trim()) return void (run && (run.name += " "));
    const ink = style.webkitTextFillColor, clear = alphaOf(ink) < 0.05 && style.backgroundClip !== "text";
    if (style.visibility !== "visible" || clear || ink === at.paper || style.webkitTextSecurity !== "none") return;
    const cased = (text) => style.textTransform === "uppercase" ? text.toUpperCase()
      : style.textTransform === "lowercase" ? text.toLowerCase() : text;
    range.selectNodeContents(node);
    if (!hasSize(meet(boxOf(range.getBoundingClientRect()), at.clip))) return void (run && (run.flags.cut = true));
    // All of it if it is one line in full view; else word by word, and at an edge letter by letter.
    const read = (start, text, finer) => {
      range.setStart(node, start);
      range.setEnd(node, start + text.length);
      const boxes = [...range.getClientRects()].map(boxOf).filter((box) => wide(box) > 0);
      if (!boxes.some((box) => hasSize(meet(box, at.clip)))) return void (run && boxes.length && (run.flags.cut = true));
      if (boxes.length === 1 && shows(boxes[0], at.clip)) {
        const [box] = boxes, places = (finer.length ? [0.05, 0.5, 0.95] : [0.5]).map((share) => box[0] + share * wide(box));
        const covers = places.map((x) => cover(element, x, box[1] + tall(box) / 2, true));
        if (covers.every((alpha) => alpha < HIDDEN)) return addWords(cased(text), box, at, Math.min(...covers));
      }
      if (!finer.length) return void (run && (run.flags.cut = true));
      for (const piece of text.matchAll(finer[0])) {
        if (piece[0].trim()) read(start + piece.index, piece[0], finer.slice(1));
        else if (piece[0].includes("\n") && style.whiteSpace.startsWith("pre")) run = null;
        else if (run) run.name += " ";
      }
    };
    read(0, data, [/\S+|\s+/g, /./gu]);
  }

  function ownName(element) {
    const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
    const named = ids.map((id) => element.getRootNode().getElementById(id)?.textContent ?? "").join(" ");
    const own = ["aria-label", "alt", "title", "placeholder"].map((name) => element.getAttribute(name));
    const inner = element.querySelector("[aria-label], [alt], [title]");
    return tidy([named, ...own].find(tidy)) || (inner ? ownName(inner) : tidy(element.querySelector("title")?.textContent));
  }

  function statesOf(element, covered) {
    return {
      disabled: element.matches(":disabled") || says(element, "disabled"),
      focused: element.getRootNode().activeElement === element,
      selected: says(element, "selected") || element.selected === true,
      expanded: says(element, "expanded"),
      behind: covered > DIMMED,
    };
  }

  function fillField(row, element, style) {
    const { flags } = row, type = element.matches("input") ? element.type : "";
    flags.password = type === "password" || style.webkitTextSecurity !== "none";
    flags.choice = element.matches("select");
    flags.slider = type === "range" || element.matches("[role=slider]");
    flags.file = type === "file";
    flags.readonly = element.readOnly === true;
    if (flags.password) return;
    row.value = flags.choice ? element.selectedOptions[0]?.label
      : flags.file ? [...element.files].map((file) => file.name).join(", ")
      : element.value ?? element.getAttribute("aria-valuenow") ?? element.innerText.trim();
  }

  function placeOf(cell) {
    const table = cell.closest(TABLES);
    if (!grids.has(table)) {
      const places = new Map(), takenUntil = [];
      [...(table.rows ?? table.querySelectorAll("tr, [role=row]"))].forEach((row, down) => {
        let across = 0;
        for (const each of row.cells ?? row.querySelectorAll(CELLS)) {
          while (takenUntil[across] > down) across++;
          places.set(each, [down, across]);
          for (let i = 0; i < (each.colSpan ?? 1); i++) takenUntil[across++] = down + (each.rowSpan ?? 1);
        }
      });
      grids.set(table, places);
    }
    return grids.get(table).get(cell);
  }

  // A list's items; or cards: alike, and each of several parts. Three or more may have a header and a footer.
  function itemsOf(element) {
    // A form's fields hide its properties of the same name, such as "id" and "children".
    const children = [...element.childNodes].filter((node) => node.nodeType === Node.ELEMENT_NODE);
    const middle = children[children.length >> 1];
    if (children.length < 2 || element.matches("ul, ol, [role=list]")) return children;
    if (middle.matches("tr, td, th, tbody, [role=row]")) return [];
    const sort = (card) => `${card.localName} ${card.classList[0] ?? card.getAttribute("id")?.replace(/\d+/g, "")}`;
    const isCard = (card) => sort(card) === sort(middle) && card.childElementCount > 1;
    const cards = children.filter(isCard), isFramed = cards.length > 2 && children.slice(1, -1).every(isCard);
    return isFramed || cards.length === children.length ? cards : [];
  }

  const isOneLine = ({ firstElementChild: first, lastElementChild: last }) =>
    first !== last && first.getBoundingClientRect().top === last.getBoundingClientRect().top;

  // A picture from a style sheet, or a knob: small, empty, and drawn or able to take the focus.
  function isGlyph(element, style, box) {
    if (element.firstChild || !hasSize(box) || Math.max(wide(box), tall(box)) > ICON_SIZE) return false;
    return element.matches("div, span, i") && (element.tabIndex >= 0 || /url\(/.test(style.content + style.backgroundImage) ||
      /^(url|"[^"])/.test(getComputedStyle(element, "::before").content));
  }

  function scrolling(element, down, across) {
    const { scrollTop: top, scrollLeft: left } = element;
    return {
      more_above: down && top > 1,
      more_below: down && top + element.clientHeight < element.scrollHeight - 2,
      more_left: across && left > 1,
      more_right: across && left + element.clientWidth < element.scrollWidth - 2,
    };
  }

  // The containers that an element is, from the outermost in.
  function addContainers(element, style, box, at) {
    const open = (role, flags) => (at.parent = add(role, element, box, at, flags));
    const floats = style.position === "fixed" || style.position === "absolute";
    if (element.matches("dialog, [role=dialog], [role=alertdialog]")) {
      open("window", { modal: element.matches(":modal") || says(element, "modal") }).name = ownName(element);
    } else if (element.matches(":popover-open") || (floats && element.matches("[role=menu], [role=listbox]")) ||
      (floats && element.matches("ul") && !isOneLine(element))) {
      open("menu");
    }
    const scrolls = [style.overflowY, style.overflowX].map((overflow) => overflow === "auto" || overflow === "scroll");
    const more = scrolls.includes(true) && !at.isPage ? scrolling(element, ...scrolls) : {};
    if (Object.values(more).includes(true)) open("scroll", more);
    if (element.matches(TABLES) && !element.matches("[role=presentation]")) {
      at.table = open("table");
    } else if (at.table && element.matches(CELLS) && element.closest(TABLES) === at.table.element) {
      const isHeader = element.matches("thead *, [role=columnheader]") ||
        [...element.parentElement.children].every((cell) => cell.matches("th") || !cell.textContent.trim());
      open("cell", { header: isHeader && tidy(element.parentElement.textContent) !== "" }).cell = placeOf(element);
    } else if (at.parent?.role === "list" && items.has(element)) {
      open("item");
    }
    const own = itemsOf(element);
    if (own.length > 1) {
      open("list");
      own.forEach((item) => items.add(item));
    }
  }

  function visit(element, outer) {
    if (element.localName === "br") return void (run = null);
    const style = getComputedStyle(element);
    if (style.display === "none") return;
    const whole = boxOf(element.getBoundingClientRect()), isTick = element.matches(TICKS);
    const isPage = element === document.documentElement ||
      (element === document.body && outer.style.overflow === "visible");
    const escapes = style.position === "fixed" || element.matches(":modal, :popover-open");
    const clip = escapes ? view : style.position === "absolute" ? outer.placedClip : outer.clip;
    const box = meet(whole, clip);
    if (hasSize(whole) && !hasSize(box) && element.matches("tr, li, p, option, [role=row]")) return void (run = null);
    const isUnseen = style.opacity < 0.05 || /^rect\((\dpx,? ?){4}\)$/.test(style.clip) || /^inset\((50|100)%/.test(style.clipPath);
    if (isTick && (isUnseen || !hasSize(whole)) && element.labels?.length) { // the page draws a box of its own
      const drawn = meet(boxOf(element.labels[0].getBoundingClientRect()), clip);
      const mark = [drawn[0], drawn[1], Math.min(drawn[2], drawn[0] + tall(drawn)), drawn[3]];
      const covered = hasSize(mark) && element.labels[0].checkVisibility({ visibilityProperty: true, opacityProperty: true })
        ? coverAt(element.labels[0], mark) : 1;
      if (covered < HIDDEN) add("checkbox", element, mark, outer, { ...statesOf(element, covered), ticked: element.checked });
    }
    if (isUnseen) return;

    const at = { ...outer, element, style, clip, isPage };
    if (!isPage && style.display !== "inline" && style.display !== "contents") {
      const [x, y] = [style.overflowX, style.overflowY].map((overflow) => overflow !== "visible");
      at.clip = [x ? box[0] : clip[0], y ? box[1] : clip[1], x ? box[2] : clip[2], y ? box[3] : clip[3]];
    }
    if (style.position !== "static" || style.transform !== "none") at.placedClip = at.clip;
    if (style.backgroundImage !== "none" || style.position === "absolute" || escapes) at.paper = null;
    if (alphaOf(style.backgroundColor) > 0 && style.backgroundImage === "none") at.paper = style.backgroundColor;
    at.heading ||= element.matches("h1, h2, h3, [role=heading]");

    const isListBox = element.matches("select") && (element.multiple || element.size > 1);
    const isField = !isListBox && element.matches(FIELDS) && !element.matches(BUTTONS) || (element === document.body && element.isContentEditable);
    const isButton = element.matches(BUTTONS), isFrame = frames.includes(element);
    const isLink = element.matches(LINKS) || (style.cursor === "pointer" && outer.style.cursor !== "pointer" && !element.matches("label"));
    const isPicture = (element.matches(PICTURES) && !element.querySelector("text")) ||
      (!isTick && !isButton && !isLink && isGlyph(element, style, whole));
    const isControl = isTick || isField || isButton || isLink || isPicture;
    const breaks = isControl || element.matches("label") || (style.display !== "inline" && style.display !== "contents");
    const before = run, first = rows.length;
    if (breaks) run = null;
    const inView = hasSize(box) && style.visibility === "visible";
    const covered = inView && isControl ? coverAt(element, box) : 0;
    const control = (role) => add(role, element, box, at, statesOf(element, covered));
    const isSeen = inView && covered < HIDDEN;

    if (isFrame) {
      const origin = [whole[0] + element.clientLeft + parseFloat(style.paddingLeft), whole[1] + element.clientTop + parseFloat(style.paddingTop)];
      const zoom = wide(whole) / element.offsetWidth;
      if (inView) Object.assign(add("frame", element, box, at), { frame: frames.indexOf(element), origin, zoom });
    } else if (isField && !isTick) {
      if (isSeen) fillField(control("field"), element, style);
    } else if (isPicture) {
      if (isSeen) control(Math.max(wide(whole), tall(whole)) > ICON_SIZE ? "picture" : "icon").name = ownName(element);
    } else if (element.matches("input, option")) {
      if (isSeen && isTick) control("checkbox").flags.ticked = element.checked;
      else if (isSeen && shows(whole, clip)) {
        const name = tidy(element.label ?? element.value) || ownName(element) || (element.type === "reset" ? "Reset" : "Submit");
        control(element.type === "image" ? "icon" : "button").name = name;
      }
    } else {
      if (inView) addContainers(element, style, box, at);
      const shut = element.matches("details:not([open])") || style.contentVisibility === "hidden";
      const assigned = element.assignedNodes?.() ?? [];
      for (const child of assigned.length ? assigned : (element.shadowRoot ?? element).childNodes) {
        if (shut && child.localName !== "summary") continue;
        if (child.nodeType === Node.TEXT_NODE) readText(child, at);
        else if (child.nodeType === Node.ELEMENT_NODE) visit(child, at);
      }
      const isCutOff = rows.length === first && !shows(whole, clip) && tidy(element.textContent);
      if (isSeen && isControl && !isCutOff) gather(element, rows.slice(first), control, { isTick, isButton, before });
    }
    if (breaks) run = null;
  }

  // A control with one text or one picture in it is one row. One with more, such as a card, leaves them as they are.
  function gather(element, inner, control, { isTick, isButton, before }) {
    const texts = inner.filter((row) => row.role === "text" && tidy(row.name));
    if (texts.length > 1 || inner.some((row) => row.role !== "text" && row.role !== "icon")) {
      for (const text of texts) text.flags.link = true;
      return;
    }
    rows.length -= inner.length;
    const row = control(isTick ? "checkbox" : texts.length ? "button" : "icon"), [text] = texts;
    row.name = text?.name ?? (ownName(element) || tidy(element.textContent));
    row.ink = text?.ink ?? text?.box ?? inner[0]?.box;
    Object.assign(row.flags, {
      link: !isButton && !isTick,
      inline: Boolean(text && !isButton && /\p{L}{2}/u.test(before?.name ?? "")),
      ticked: says(element, "checked") || says(element, "pressed"),
      cut: text?.flags.cut,
      heading: text?.flags.heading,
    });
  }

  function labelControls() {
    const texts = rows.filter((row) => row.role === "text" && tidy(row.name));
    for (const row of rows.filter((row) => (row.role === "field" || row.role === "checkbox") && !row.name)) {
      const { element } = row, ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
      const labels = [...(element.labels ?? []), ...ids.map((id) => element.getRootNode().getElementById(id))];
      const text = texts.find((text) => labels.some((label) => label && within(text.element, label)));
      row.name = text?.name ?? ownName(element);
      if (text) [row.ink, text.taken] = [text.box, true];
    }
  }

  const root = document.documentElement, page = { role: "page", name: document.title, box: view, flags: {} };
  view = page.box = meet(view ?? [0, 0, innerWidth, innerHeight], [0, 0, innerWidth, innerHeight]);
  if (!root || document.contentType === "application/pdf") return "[]";
  page.flags = scrolling(document.scrollingElement ?? root, true, true);
  rows.push(page);
  const paper = getComputedStyle(root).colorScheme.includes("dark") ? null : "rgb(255, 255, 255)";
  try {
    visit(root, { parent: page, clip: view, placedClip: view, paper, style: {} });
  } catch (error) {
    if (rows.length >= most) return "null";
    throw error;
  }
  labelControls();
  const kept = rows.filter((row) => !row.taken && (row.role !== "text" || tidy(row.name)));
  const positions = new Map(kept.map((row, i) => [row, i]));
  return JSON.stringify(kept.map(({ element, last, ...row }) => ({
    ...row,
    name: tidy(row.name).toWellFormed(),
    value: row.value?.toString().toWellFormed(),
    parent: positions.get(row.parent),
    flags: Object.keys(row.flags).filter((flag) => row.flags[flag]),
  })));
}
