// What a person can see of one frame, as rows for tree.py. `frames` are its iframes; `view` is its part that shows.
// With `isWhole`, it gives the top layer alone, and what is scrolled out of view too.
([frames, view, most, isWhole]) => {
  const BUTTONS = "button, summary, input:is([type=button], [type=submit], [type=reset], [type=image]), option," +
    "[role=button], [role=tab], [role=menuitem], [role=option]";
  const TICKS = "input:is([type=checkbox], [type=radio]), [role=checkbox], [role=radio], [role=switch]," +
    "[role=menuitemcheckbox], [role=menuitemradio]";
  const FIELDS = "input, textarea, select, [contenteditable]:not([contenteditable=false]), [role=textbox]," +
    "[role=searchbox], [role=slider], [role=spinbutton]";
  const COMBOS = "[role=combobox], [aria-haspopup=listbox]", LISTS = "[role=menu], [role=listbox]";
  const INPUTS = "input:not([type=hidden], [aria-hidden=true])";
  const DIALOGS = "dialog, [role=dialog], [role=alertdialog]";
  const LIVE = "[role=alert], [role=status], [aria-live=polite], [aria-live=assertive]";
  const LINKS = "a[href], [role=link], [onclick]";
  const PICTURES = "img, canvas, video, svg, object, embed, progress, meter";
  const CELLS = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";
  const TABLES = "table:not([role=presentation], [role=none]), [role=table], [role=grid], [role=treegrid]";
  const ICON_SIZE = 64, NEAR = 24, LONGEST_MESSAGE = 400, EVERYWHERE = [-1e7, -1e7, 1e7, 1e7];
  const kept = window[Symbol.for("memw")] ?? {}; // from activity.js, and from the last look
  const rows = [], range = document.createRange(), grids = new Map(), items = new Set(), popups = new Map();
  let run = null, broken = null; // the text that the next word may go on, and the one that a <br> has ended
  let unfolds = false;

  const boxOf = (rect) => [rect.left, rect.top, rect.right, rect.bottom];
  const meet = (a, b) => [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
  const join = (a, b) => [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[2], b[2]), Math.max(a[3], b[3])];
  const wide = (box) => box[2] - box[0], tall = (box) => box[3] - box[1];
  const rectOf = (element) => boxOf(element.getBoundingClientRect()), area = (box) => wide(box) * tall(box);
  const gap = (a, b) => -Math.min(wide(meet(a, b)), tall(meet(a, b)));
  const hasSize = (box) => wide(box) > 1.5 && tall(box) > 1.5;
  const tidy = (text) => (text ?? "").replace(/[\ue000-\uf8ff\u200b\u00ad]/g, "").replace(/\s+/g, " ").trim();
  const above = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host;
  const within = (node, outer) => { while (node && node !== outer) node = above(node); return Boolean(node); };
  const alphaOf = (colour) => Number(colour.match(/(?:rgba\(.*,|\/)\s*([\d.]+)\)$/)?.[1] ?? 1);
  const says = (element, state) => element.getAttribute(`aria-${state}`) === "true";
  const named = (element, relation) => (element?.getAttribute(`aria-${relation}`)?.split(/\s+/) ?? [])
    .flatMap((id) => element.getRootNode().getElementById(id) ?? []);
  const isOpaque = (style) => alphaOf(style.backgroundColor) > 0.7 || style.backgroundImage.includes("gradient");

  // How much of the light from a point is stopped by what lies over the element: from 0 to 1.
  function cover(element, x, y, isText, root = document) {
    if (unfolds || root.elementFromPoint(x, y) === element) return 0;
    let worst = 0;
    for (const over of root.elementsFromPoint(x, y)) {
      if (over.getRootNode() !== root) continue;
      if (isText ? over === element : within(over, element)) break; // a control's own parts do not cover it
      if (over.shadowRoot && within(element, over)) return Math.max(worst, cover(element, x, y, isText, over.shadowRoot));
      if (within(element, over)) break;
      const box = over.getBoundingClientRect(), style = getComputedStyle(over);
      let alpha = over.matches("img, video, iframe") || style.backgroundImage.includes("gradient") ? 1
        : alphaOf(style.backgroundColor);
      const veil = box.width >= innerWidth - NEAR && getComputedStyle(over, "::before");
      if (veil && veil.content !== "none" && veil.inset === "0px") alpha = Math.max(alpha, alphaOf(veil.backgroundColor) * veil.opacity);
      if (style.backdropFilter !== "none") alpha = Math.max(alpha, 0.5);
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
    const row = { role, name: "", box, parent: at.parent, flags, element, at };
    if (role === "icon") row.value = codeName(element);
    if (["text", "button", "icon"].includes(role)) Object.assign(flags, { message: at.message, current: at.current });
    rows.push(row);
    return row;
  }

  function addWords(text, box, at, covered) {
    const last = run?.last, size = tall(box);
    const inLine = last && Math.abs(last[3] - box[3]) < size / 2;
    const apart = inLine ? Math.max(box[0] - last[2], last[0] - box[2]) > 0.8 * size : last && box[1] - last[3] > size;
    if (!run || apart) {
      run = add("text", at.element, box, at, { heading: at.heading, behind: covered > DIMMED, disabled: at.disabled });
      run.flags.continued = broken?.element === at.element && rows.at(-2) === broken;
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

  function ownName(element, looksInside = true) {
    const label = named(element, "labelledby").map((each) => each.textContent).join(" ");
    const own = ["aria-label", "alt", "title", "placeholder"].map((name) => element.getAttribute(name));
    const inner = element.querySelector("[aria-label], [alt], [title]");
    const name = tidy([label, ...own].find(tidy));
    return name || !looksInside ? name : inner ? ownName(inner) : tidy(element.querySelector("title")?.textContent);
  }

  // What the page's code calls an icon, such as "fa fa-trash". It may be all that tells the icon from a task's wording.
  function codeName(element) {
    const parts = [element, ...element.querySelectorAll("i, span, svg, use")].slice(0, 4);
    const names = parts.flatMap((part) => [part.getAttribute("class"), part.dataset?.icon, part.href?.baseVal?.split("#")[1]]);
    return tidy(names.join(" ")).slice(0, 100);
  }

  function statesOf(element, covered) {
    return {
      disabled: element.matches(":disabled") || says(element, "disabled") || getComputedStyle(element).cursor === "not-allowed",
      focused: element.getRootNode().activeElement === element,
      selected: says(element, "selected") || element.selected === true,
      expanded: says(element, "expanded"),
      invalid: says(element, "invalid"),
      mixed: element.matches("[type=checkbox]:indeterminate, [aria-checked=mixed]"),
      radio: element.matches("[type=radio], [role=radio], [role=menuitemradio]"),
      switch: element.matches("[role=switch]"),
      behind: covered > DIMMED,
    };
  }

  function fillField(row, element, style) {
    const { flags } = row, type = element.matches("input") ? element.type : "";
    flags.password = type === "password" || style.webkitTextSecurity !== "none";
    const combo = element.closest(COMBOS), takesText = element.matches(":read-write");
    flags.choice = element.matches("select") || (combo && !takesText);
    flags.suggests = takesText && (combo || element.matches("[list], [aria-autocomplete]:not([aria-autocomplete=none])"));
    flags.expanded ||= combo && says(combo, "expanded");
    flags.date = ["date", "time", "datetime-local", "month", "week"].includes(type);
    flags.multiline = element.matches("textarea") || says(element, "multiline") ||
      (element.isContentEditable && !element.matches("[aria-multiline=false]"));
    flags.slider = type === "range" || element.matches("[role=slider]");
    flags.file = type === "file";
    flags.readonly = element.readOnly === true && !flags.choice;
    if (flags.password) return;
    row.value = element.matches("select") ? element.selectedOptions[0]?.label
      : combo && !element.matches(FIELDS) ? ""
      : flags.file ? [...element.files].map((file) => file.name).join(", ")
      : element.value ?? element.getAttribute("aria-valuenow") ?? element.innerText.trim();
  }

  // A library draws a select as a frame round a bare input, or round none. The texts in that frame are its value.
  function frameOf(element) {
    for (let at = element, depth = 0; at && depth < 6; at = above(at), depth++) {
      const style = getComputedStyle(at), drawn = [style, getComputedStyle(at, "::before")];
      if (at.querySelectorAll(`${COMBOS}, ${INPUTS}`).length > 2 || tall(rectOf(at)) > 2 * ICON_SIZE) break;
      const isFramed = drawn.some((own) => parseFloat(own.borderBottomWidth) > 0 || own.boxShadow !== "none") || isOpaque(style);
      if (isFramed && style.opacity > 0.05) return at;
    }
    return getComputedStyle(element).opacity > 0.05 && hasSize(rectOf(element)) ? element : above(element);
  }

  function isPlaceholder(text, { element, frame }) {
    const said = ["placeholder", "aria-placeholder"].map((name) => tidy(element.getAttribute(name)));
    if (said.includes(tidy(text.name)) || text.element.closest("[data-placeholder], [data-placeholder-shown]")) return true;
    const lightness = (colour) => colour.match(/[\d.]+/g).slice(0, 3).reduce((sum, part) => sum + part / 765, 0);
    const { color, opacity } = text.at.style, paper = text.at.paper ?? getComputedStyle(frame).backgroundColor;
    if (element.matches(":disabled, [aria-disabled=true]") || !(color + paper).match(/^rgb.*rgb/)) return false;
    return Math.abs(lightness(color) - (alphaOf(paper) > 0.7 ? lightness(paper) : +(lightness(color) < 0.8))) * alphaOf(color) * opacity < 0.56;
  }

  function fillCombos() {
    for (const row of rows.filter((row) => row.frame?.nodeType)) {
      const inner = rows.filter((each) => each !== row && each.at?.layer === row.at.layer && within(each.element, row.frame));
      const parts = inner.filter((each) => each.role !== "field" && each !== row.label);
      const texts = parts.filter((each) => (each.role === "text" || each.role === "button") && tidy(each.name));
      const hints = texts.filter((text) => isPlaceholder(text, row));
      row.value ||= texts.filter((text) => !hints.includes(text)).map((text) => tidy(text.name)).join(", ");
      if (tidy(row.name) === row.value) row.name = "";
      row.name ||= hints[0]?.name ?? "";
      for (const part of parts) part.taken = true;
    }
  }

  function placeOf(cell, table) {
    if (!grids.has(table)) {
      const places = new Map(), takenUntil = [];
      [...table.rows].forEach((row, down) => {
        let across = 0;
        for (const each of row.cells) {
          while (takenUntil[across] > down) across++;
          places.set(each, [down, across]);
          for (let i = 0; i < each.colSpan; i++) takenUntil[across++] = down + each.rowSpan;
        }
      });
      grids.set(table, places);
    }
    return grids.get(table).get(cell);
  }

  // A grid's cells stand in any order in the document, so they are numbered by where they are drawn.
  function placeByEye(cells) {
    const lines = [], order = (cell) => cell.drawn[1] - (cell.flags.header ? 1e7 : 0);
    for (const cell of cells.toSorted((a, b) => order(a) - order(b))) {
      if (lines.length && order(cell) - order(lines.at(-1)[0]) < 4) lines.at(-1).push(cell);
      else lines.push([cell]);
    }
    const lefts = lines.reduce((a, b) => b.length >= a.length ? b : a, []).map((cell) => cell.drawn[0]).sort((a, b) => a - b);
    lines.forEach((line, down) => line.forEach((cell) => {
      const misses = lefts.map((left) => Math.abs(left - cell.drawn[0]));
      cell.cell = [down, misses.indexOf(Math.min(...misses))];
    }));
  }

  // One table may be drawn as several: its header over its body, and its fixed columns beside or over the rest.
  function joinTables() {
    const tables = Map.groupBy(rows.filter((row) => row.role === "cell"), (cell) => cell.at.table), mixed = new Set();
    const share = (a, b, side) => {
      const [some, others] = [a, b].map((cells) => [...new Set(cells.map((cell) => Math.round(cell.drawn[side])))]);
      return some.filter((x) => others.some((y) => Math.abs(x - y) <= 2)).length >= 0.7 * Math.min(some.length, others.length);
    };
    const merge = (belongs) => [...tables.keys()].reduce((last, table) => {
      if (!last || last.at.layer !== table.at.layer || table.at.cell !== last.at.cell || !belongs(last, table)) return table;
      for (const row of rows) if (row.parent === table) row.parent = last;
      for (const cell of tables.get(table)) cell.at.table = last;
      tables.get(last).push(...tables.get(table));
      tables.delete(table);
      [last.box, table.taken] = [join(last.box, table.box), true];
      mixed.add(last);
      return last;
    }, null);
    const isHeader = (cell) => cell.flags.header;
    merge((a, b) => tables.get(a).every(isHeader) && !tables.get(b).some(isHeader) && gap(a.box, b.box) < NEAR && share(tables.get(a), tables.get(b), 0));
    merge((a, b) => gap(a.box, b.box) <= 2 && tall(meet(a.box, b.box)) > NEAR && share(tables.get(a), tables.get(b), 1));
    for (const [table, cells] of tables) if (mixed.has(table) || cells.some((cell) => !cell.cell)) placeByEye(cells);
  }

  // A list's items; or cards: alike, and each of several parts. Three or more may have a header and a footer.
  function itemsOf(element) {
    // A form's fields hide its properties of the same name, such as "id" and "children".
    const children = [...element.childNodes].filter((node) => node.nodeType === Node.ELEMENT_NODE);
    const middle = children[children.length >> 1];
    if (children.length < 2 || element.matches("ul, ol, [role=list]")) return children;
    if (middle.matches(`tr, tbody, [role=row], [role=rowgroup], ${CELLS}`)) return [];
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

  // All that an element can be scrolled to, where it is now.
  function extentOf(element, [left, top]) {
    const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth } = element;
    const start = left - scrollLeft - (getComputedStyle(element).direction === "rtl" ? scrollWidth - clientWidth : 0);
    return [start, top - scrollTop, start + scrollWidth + element.clientLeft, top - scrollTop + scrollHeight + element.clientTop];
  }
  const isLeaf = (row) => ["text", "button", "icon", "field", "checkbox", "picture", "frame"].includes(row.role);
  const isDocked = (box) => wide(box) > 0.95 * innerWidth || (box[3] >= innerHeight - 1 && (box[0] <= 1 || box[2] >= innerWidth - NEAR));
  let focus = document.activeElement === document.body ? null : document.activeElement;
  while (focus?.shadowRoot?.activeElement) focus = focus.shadowRoot.activeElement;

  // Whether it came up beside what was pressed or typed in, unlike a banner. That is judged when it first shows.
  function isPopup(element, box, mayHoldFocus) {
    const openers = [kept.pressed, focus, [...document.querySelectorAll(":hover")].at(-1)].filter((each) => each?.isConnected);
    const isBeside = (opener) => within(opener, element) ? mayHoldFocus && kept.pressed && opener === focus
      : !within(element, opener) && gap(rectOf(opener.closest(`${BUTTONS}, ${COMBOS}`) ?? opener), box) <= NEAR;
    const [was, place] = kept.popups?.get(element) ?? [], here = `${element.offsetLeft} ${element.offsetTop} ${element.style.transform}`;
    popups.set(element, [was || (place !== here && openers.some(isBeside)), here]);
    return popups.get(element)[0];
  }

  // The role and the flags of the layer that an element begins, if it begins one.
  function layerOf(element, style, box, at) {
    const floats = at.float && !isDocked(at.float) && area(box) >= area(at.float) / 2 && at.layer?.at.float !== at.float;
    const claimsAll = element.matches(DIALOGS) && says(element, "modal") && !(style.position === "absolute" && floats && isPopup(element, box));
    if (element.matches(":modal") || claimsAll) return ["window", { modal: true }];
    if (floats) {
      const list = element.matches(LISTS) ? element : element.querySelector(LISTS);
      const isOwned = [...named(focus, "controls"), ...named(focus, "owns")].some((each) => within(each, element));
      const isList = list && list.textContent.trim().length >= 0.7 * element.textContent.trim().length;
      const drops = style.position === "absolute" && (list === element || (element.matches("ul") && isOpaque(style) && !isOneLine(element)));
      if (drops || (isList && (isOwned || element.matches(":popover-open") || isPopup(element, box, true)))) return ["menu", {}];
      if (list && isOwned && !within(focus, element)) return ["menu", {}];
    }
    if (element.matches(DIALOGS)) return ["window", { popover: floats && isPopup(element, box, true) }];
    const text = at.fixed && !at.layer && (isOpaque(style) || element.matches(LIVE)) && !isDocked(box) && tidy(at.fixed.textContent);
    if (text && text.length < LONGEST_MESSAGE && !at.fixed.querySelector(`${FIELDS}, ${TABLES}, ${DIALOGS}, ${LISTS}`) && !element.matches(BUTTONS)) {
      const isStack = at.fixed.matches("ol, section, [role=region]") || getComputedStyle(at.fixed).pointerEvents === "none";
      const isPlain = isStack || ![...element.querySelectorAll(`${BUTTONS}, ${LINKS}`)].some((each) => tidy(each.textContent).length > 1);
      if (at.message || element.querySelector(LIVE) || (at.isNew && isPlain && !element.matches("[role=tooltip]") && !isPopup(element, box))) {
        return ["window", { notification: at.message = true }];
      }
    }
    const isRaised = element.matches("[role=tooltip], :popover-open") || (isOpaque(style) && (style.boxShadow !== "none" || style.filter !== "none"));
    if (!floats || !isRaised || element.matches(`${BUTTONS}, ${TICKS}`) || element.querySelector(DIALOGS) || (at.layer && !at.layer.panel)) return null;
    if (!tidy(element.textContent) || !(element.matches(":popover-open") || isPopup(element, box))) return null;
    const offers = focus?.closest(COMBOS) || (focus?.matches("input") && element.querySelector("[tabindex], li, a"));
    return offers && !element.querySelector(`button, ${FIELDS}`) ? ["menu", {}] : ["window", { popover: true }];
  }

  // A dialog's element may span the screen, so its box is that of what is drawn. What offers nothing to do is a tooltip.
  function fitLayers() {
    const contents = Map.groupBy(rows.filter(isLeaf), (row) => row.at.layer);
    for (const layer of rows.filter((row) => row.role === "window" || row.role === "menu")) {
      const own = contents.get(layer) ?? [], { flags } = layer;
      layer.taken = !own.length && !rows.some((row) => row.parent === layer);
      if (own.length && layer.role === "window") layer.box = own.reduce((box, row) => join(box, row.box), layer.panel ?? own[0].box);
      if (flags.popover && own.every((row) => row.role === "text" && !row.flags.link)) layer.flags = { notification: true };
      layer.flags.behind = own.length > 0 && own.every((row) => row.flags.behind);
    }
  }

  // The containers that an element is, from the outermost in.
  function addContainers(element, style, box, at, outer) {
    const open = (role, flags) => (at.parent = add(role, element, box, { ...at }, flags));
    const [role, flags] = layerOf(element, style, box, at) ?? [];
    if (role) {
      at.layer = Object.assign(open(role, flags), { outer, name: element.matches(DIALOGS) ? ownName(element, false) : "" });
      at.table = at.cell = null;
    }
    if (at.layer && isOpaque(style) && area(box) < 0.95 * innerWidth * innerHeight) at.layer.panel = join(at.layer.panel ?? box, box);
    const scrolls = [style.overflowY, style.overflowX].map((overflow) => overflow === "auto" || overflow === "scroll");
    const more = scrolls.includes(true) && !at.isPage ? scrolling(element, ...scrolls) : {};
    if (Object.values(more).includes(true)) at.scroll = Object.assign(open("scroll", more), { extent: extentOf(element, box) });
    if (element.matches(TABLES)) {
      at.table = open("table");
    } else if (at.table && element.matches(CELLS) && at.cell?.at.table !== at.table) {
      const head = element.closest("thead") ?? element.parentElement;
      const isHeader = element.matches("[role=columnheader]") || (tidy(head.textContent) !== "" &&
        (head.matches("thead") || [...head.children].every((cell) => cell.matches("th") || !cell.textContent.trim())));
      at.cell = Object.assign(open("cell", { header: isHeader }), { drawn: rectOf(element) });
      if (at.table.element.matches("table")) at.cell.cell = placeOf(element, at.table.element);
    } else if (at.parent?.role === "list" && items.has(element)) {
      open("item");
    }
    const own = itemsOf(element);
    if (own.length > 1) {
      open("list");
      own.forEach((item) => items.add(item));
    }
  }

  // The input is hidden, and the page draws a box of its own: in its place, at the start of its label, or round it.
  function addDrawnTick(element, whole, clip, at) {
    const isSnug = hasSize(rectOf(above(element))) && wide(rectOf(above(element))) <= ICON_SIZE;
    const around = isSnug ? above(element) : element.closest("label") ?? element.labels[0] ?? above(element);
    const isInPlace = Math.min(wide(whole), tall(whole)) >= 10;
    const drawn = meet(isInPlace ? whole : rectOf(around), clip);
    const mark = isInPlace || isSnug ? drawn : [drawn[0], drawn[1], Math.min(drawn[2], drawn[0] + tall(drawn)), drawn[3]];
    if (!hasSize(mark) || tall(mark) > ICON_SIZE || !around.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return;
    const covered = coverAt(isInPlace ? above(element) : around, mark);
    if (covered < HIDDEN) add("checkbox", element, mark, at, { ...statesOf(element, covered), ticked: element.checked });
  }

  // `part` is the control itself, or what hides it within its frame.
  function addCombo(element, part, clip, at) {
    const frame = frameOf(part === element ? part : above(part)), box = meet(rectOf(frame), clip);
    if ((part !== element && tidy(part.textContent)) || (at.combo && says(element, "hidden"))) return;
    const covered = hasSize(box) ? coverAt(frame, box) : 1;
    if (covered >= HIDDEN) return;
    fillField(Object.assign(add("field", element, box, at, statesOf(element, covered)), { frame }), element, getComputedStyle(element));
  }

  function visit(element, outer) {
    if (element.localName === "br") return void ([broken, run] = [run, null]);
    const style = getComputedStyle(element);
    if (style.display === "none") return;
    const whole = rectOf(element), isTick = element.matches(TICKS);
    const isPage = element === document.documentElement ||
      (element === document.body && outer.style.overflow === "visible");
    const escapes = style.position === "fixed" || element.matches(":modal, :popover-open");
    const clip = escapes ? view : style.position === "absolute" ? outer.placedClip : outer.clip;
    const box = meet(whole, clip);
    if (hasSize(whole) && !hasSize(box) && element.matches("tr, li, p, option, [role=row]")) return void (run = null);
    const isUnseen = style.opacity < 0.05 || /^rect\((\dpx,? ?){4}\)$/.test(style.clip) || /^inset\((50|100)%/.test(style.clipPath);
    if (isTick && (isUnseen || !hasSize(whole)) && element.matches("input:not([aria-hidden=true])")) addDrawnTick(element, whole, clip, outer);
    const isCombo = element.matches("input") ? !isTick && element.closest(COMBOS) : element.matches(COMBOS) &&
      !element.matches("select, textarea") && !element.querySelector(INPUTS) && (element.role === "combobox" || tidy(element.textContent));
    const combo = isCombo ? element : isUnseen && tall(whole) < ICON_SIZE && element.querySelector(`input:is(${COMBOS})`);
    if (combo && style.visibility === "visible") addCombo(combo, element, clip, outer);
    if (isUnseen || (isCombo && element.matches("input"))) return;

    const at = { ...outer, element, style, clip, isPage, combo: outer.combo || isCombo };
    if (!isPage && style.display !== "inline" && style.display !== "contents") {
      const limit = (overflow, isAcross) => {
        if (overflow === "visible") return clip;
        if (!unfolds || !hasSize(box)) return box;
        if (overflow === "auto" || overflow === "scroll") return extentOf(element, whole);
        return isAcross && !outer.cell && element.querySelector("th, [role=columnheader]") ? EVERYWHERE : box; // it is moved with its body
      };
      const sides = [limit(style.overflowX, true), limit(style.overflowY, false)];
      at.clip = [sides[0][0], sides[1][1], sides[0][2], sides[1][3]];
    }
    if (escapes || style.position === "absolute") at.float = whole;
    if (escapes) at.scroll = null;
    if (escapes && (!outer.fixed || isDocked(rectOf(outer.fixed)))) at.fixed = element;
    at.isNew ||= kept.added?.has(element);
    at.current ||= element.matches("[aria-current]:not([aria-current=false], [aria-current=''])");
    at.disabled ||= says(element, "disabled");
    at.message ||= element.matches(LIVE) && element.textContent.length < LONGEST_MESSAGE && !element.querySelector(`${FIELDS}, ${TABLES}`);
    if (style.position !== "static" || style.transform !== "none") at.placedClip = at.clip;
    if (style.backgroundImage !== "none" || style.position === "absolute" || escapes) at.paper = null;
    if (alphaOf(style.backgroundColor) > 0 && style.backgroundImage === "none") at.paper = style.backgroundColor;
    at.heading ||= element.matches("h1, h2, h3, [role=heading]");

    const isListBox = element.matches("select") && (element.multiple || element.size > 1);
    const isField = !isListBox && !isCombo && element.matches(FIELDS) && !element.matches(BUTTONS) || (element === document.body && element.isContentEditable);
    const isButton = element.matches(BUTTONS), isFrame = frames.includes(element);
    const isLink = element.matches(LINKS) || (style.cursor === "pointer" && outer.style.cursor !== "pointer" && !element.matches("label"));
    const isPicture = (element.matches(PICTURES) && !element.querySelector("text")) ||
      (!isTick && !isButton && !isLink && isGlyph(element, style, whole));
    const isControl = isTick || isField || isPicture || ((isButton || isLink) && !isCombo);
    const breaks = isControl || element.matches("label") || (style.display !== "inline" && style.display !== "contents");
    const before = run;
    if (breaks) run = null;
    const inView = hasSize(box) && style.visibility === "visible";
    const covered = inView && isControl ? coverAt(element, box) : 0;
    const control = (role) => add(role, element, box, at, statesOf(element, covered));
    const isSeen = inView && covered < HIDDEN;

    if (isFrame) {
      const origin = [whole[0] + element.clientLeft + parseFloat(style.paddingLeft), whole[1] + element.clientTop + parseFloat(style.paddingTop)];
      const zoom = wide(whole) / element.offsetWidth;
      if (inView) Object.assign(add("frame", element, box, at), { child: frames.indexOf(element), origin, zoom });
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
      if (inView) addContainers(element, style, box, at, outer);
      const first = rows.length;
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
      if (isTick) control("checkbox").flags.ticked = says(element, "checked");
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
      toggle: element.hasAttribute("aria-pressed"),
      cut: text?.flags.cut,
      current: row.flags.current || text?.flags.current,
      disabled: row.flags.disabled || row.at.disabled,
      heading: text?.flags.heading,
    });
  }

  // The label that is tied to a control. Else, in an element round no other control: one that is tied to none, or the
  // one short text before it.
  function labelsOf({ element, frame, role, box }, controls, texts) {
    const tied = [...(element.labels ?? []), ...named(element, "labelledby")].filter((label) => !within(label, element));
    for (let at = above(frame ?? element), depth = 0; at && !tied.length && depth < 6; at = above(at), depth++) {
      if (at === document.body || controls.some((other) => other.element !== element && within(other.element, at))) break;
      tied.push(...[...at.querySelectorAll("label, legend")].filter((label) => !label.control || !label.control.checkVisibility()));
      if (tied.length || role !== "field" || at.textContent.length > LONGEST_MESSAGE || (element.ariaLabel && !frame)) continue;
      const before = texts.filter((text) => within(text.element, at) && (text.box[2] <= box[0] || text.box[3] <= box[1] + 2));
      const [text] = before, isLabel = before.length === 1 && text.role === "text" && !text.flags.heading && /^\p{L}[^/]{1,40}$/u.test(tidy(text.name));
      if (isLabel && !within(element, text.element)) tied.push(text.element);
    }
    return tied;
  }

  function labelControls() {
    const texts = rows.filter((row) => (row.role === "text" || row.flags.link) && tidy(row.name));
    const controls = rows.filter((row) => row.role === "field" || row.role === "checkbox");
    for (const row of controls.filter((row) => !row.name)) {
      const { element, frame, at } = row;
      const labels = at.cell && !element.labels?.length && !element.ariaLabelledByElements ? [] : labelsOf(row, controls, texts);
      const own = labels.length ? texts.filter((text) => labels.some((label) => within(text.element, label))) : [];
      const outside = own.filter((text) => !within(text.element, frame) || !labels.some((label) => within(element, label)));
      const text = outside.find((text) => /[\p{L}\p{N}]/u.test(text.name)) ?? own.find((text) => text.at.float !== at.float);
      row.name = text?.name ?? (ownName(element, !frame) || (labels.find((label) => !within(element, label))?.textContent ?? ""));
      if (text) [row.ink, row.label, text.taken] = [text.ink ?? text.box, text, true];
    }
  }

  // A cell's editor has no label but its column's name.
  function nameEditors() {
    const headers = rows.filter((row) => row.role === "cell" && row.flags.header);
    for (const row of rows.filter((row) => row.role === "field" && !row.name && row.at.cell?.cell)) {
      const own = headers.filter(({ at, cell }) => at.table === row.at.cell.at.table && cell?.[1] === row.at.cell.cell[1]);
      row.name = own.map((header) => tidy(header.element.innerText)).findLast(Boolean) ?? "";
    }
  }

  function read(starts) {
    rows.splice(0, Infinity, page);
    const clip = unfolds ? join(page.extent, view) : view;
    for (const [element, outer] of starts) visit(element, { style: {}, paper, ...outer, layer: null, parent: page, clip, placedClip: clip });
    labelControls();
    fillCombos();
    joinTables();
    nameEditors();
    fitLayers();
    kept.popups = popups;
  }

  // The open menus, else the front pop-over or dialog, else what alone is lit, else the page.
  function topLayer() {
    const lit = rows.filter((row) => row !== page && !row.taken && !row.flags.behind && !row.flags.message);
    const menus = lit.filter((row) => row.role === "menu" && row.at.layer?.role !== "menu");
    const front = lit.findLast((row) => row.flags.popover) ?? lit.findLast((row) => row.flags.modal);
    if (menus.length || front) return (menus.length ? menus : [front]).map((row) => [row.element, row.outer]);
    const [fixed, ...others] = new Set(lit.filter(isLeaf).map((row) => row.at.fixed));
    return [[fixed && !others.length ? fixed : root]];
  }

  // What sticks is read where it belongs, and what is fixed is moved to that end of the page which it is nearer to.
  function readWhole() {
    const starts = topLayer(), loose = { position: ["relative", "relative"], inset: ["auto", "auto"] };
    const stuck = [...document.querySelectorAll("*")].filter((element) => getComputedStyle(element).position === "sticky");
    const freed = stuck.map((element) => element.animate(loose, 1e6));
    unfolds = true;
    try {
      read(starts);
      kept.places = shown().map(({ element, box, ink, role }) => {
        const [own, [left, top]] = [role === "field" || role === "checkbox" ? box : ink ?? box, rectOf(element ?? root)];
        return [element ?? root, own[0] + wide(own) / 2 - left, own[1] + tall(own) / 2 - top];
      });
    } finally {
      for (const animation of freed) animation.cancel();
    }
    if (starts[0][0] !== root) return void (page.flags = {});
    for (const row of rows.filter((row) => row.at?.fixed)) {
      const shift = rectOf(row.at.fixed)[1] > innerHeight / 2 ? page.extent[3] - innerHeight : page.extent[1];
      for (const key of ["box", "ink"]) row[key] &&= row[key].map((side, i) => side + (i % 2) * shift);
    }
  }

  const root = document.documentElement, page = { role: "page", name: document.title, box: view, flags: {} };
  view = page.box = meet(view ?? [0, 0, innerWidth, innerHeight], [0, 0, innerWidth, innerHeight]);
  if (!root || document.contentType === "application/pdf") return "[]";
  page.flags = scrolling(document.scrollingElement ?? root, true, true);
  page.extent = extentOf(document.scrollingElement ?? root, [0, 0]);
  const paper = getComputedStyle(root).colorScheme.includes("dark") ? null : "rgb(255, 255, 255)";
  const shown = () => rows.filter((row) => !row.taken && (row.role !== "text" || tidy(row.name)));
  try {
    read([[root]]);
    if (isWhole) readWhole();
  } catch (error) {
    if (rows.length >= most) return "null";
    throw error;
  }
  const positions = new Map(shown().map((row, i) => [row, i]));
  const positionOf = (row) => row && (positions.get(row) ?? positionOf(row.parent));
  return JSON.stringify(shown().map(({ role, name, box, ink, cell, value, parent, flags, extent, child, origin, zoom, at }) => ({
    role, box, ink, cell, extent, child, origin, zoom,
    name: tidy(name).toWellFormed(),
    value: value?.toString().toWellFormed(),
    parent: positionOf(parent),
    area: isWhole && at ? positions.get(at.scroll) ?? 0 : undefined,
    flags: Object.keys(flags).filter((flag) => flags[flag]),
  })));
}
