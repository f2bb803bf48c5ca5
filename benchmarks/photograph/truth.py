"""Turn trees into a screenshot's tables, values, controls and menus. Boxes are [left, top, right, bottom]."""

import json
from pathlib import Path

import labels
from PIL import ImageFont

KINDS = {"button": "button", "check_box": "checkbox", "radio_button": "checkbox", "tab": "text", "menu_item": "text"}
"""For the roles in `labels.ROLES`. The others are fields."""
STATES = {"ticked": "checkbox", "radio": "checkbox", "focused": "field", "choice": "field", "disabled": None}
"""Each with the one kind of control that can be in it."""
ONLY_CONTROLS = {"tables": [], "values": []}
"""For a screen that is taken again in another state, so that its cells count once."""


def states_of(kind, is_on):
    return [state for state, own in STATES.items() if own in (kind, None) and is_on(state)]


def among(box, boxes):
    return any(all(abs(a - b) <= 2 for a, b in zip(box, other, strict=True)) for other in boxes)


def holds(outer, box):
    return all(outer[i] - 2 <= box[i] and box[i + 2] <= outer[i + 2] + 2 for i in (0, 1))


def table(box, cells):
    """Rows and columns are numbered afresh, since hidden ones leave gaps."""
    for axis in ("row", "column"):
        order = sorted({cell[axis] for cell in cells})
        cells = [cell | {axis: order.index(cell[axis])} for cell in cells]
    return {"box": box, "cells": cells}


def written(nodes):
    """The text of a cell's parts. Those that touch on a line are one word."""
    text, last = "", None
    for node in nodes:
        box = node.ink or node.box
        touches = last and abs(box[0] - last[2]) <= 1 and box[1] < last[3]
        text, last = text + ("" if touches else " ") + (node.value if node.role == "field" else node.name), box
    return " ".join(text.split())


def of_page(tree, drawn):
    """From a `BrowserDesktop`'s tree, and the boxes that drawn.js gives."""
    above, grids, values, controls = [], {}, [], []
    for node in tree:
        above.append([] if node.parent is None else [node.parent, *above[node.parent]])
    for i, node in enumerate(tree):
        if node.role == "cell" and among(node.box, drawn["cells"]):
            parts = [n for j, n in enumerate(tree) if i in above[j] and n.role in ("text", "button", "field")]
            text, header = written(parts), "header" in node.flags
            cell = {"row": node.cell[0], "column": node.cell[1], "header": header, "box": node.box, "text": text}
            grids.setdefault(next(j for j in above[i] if tree[j].role == "table"), []).append(cell)
            cut = any("cut" in n.flags for n in parts) or any(holds(node.box, box) for box in drawn["elided"])
            if text and not header and not cut:
                values.append({"box": node.box, "text": text, "source": "cell"})
        elif node.role == "field" and node.value.strip() and among(node.box, drawn["lines"]):
            values.append({"box": node.box, "text": " ".join(node.value.split()), "source": "field"})
        if node.role in ("button", "field", "checkbox", "icon", "text"):
            kind, box = node.role, node.box
            if kind == "button" and not among(box, drawn["buttons"]):  # a link, a tab or an option
                kind, box = (
                    "text",
                    node.ink if node.ink and node.ink[3] - node.ink[1] > (box[3] - box[1]) / 2.5 else box,
                )
            flags = states_of(kind, node.flags.__contains__) + ["behind"] * ("behind" in node.flags)
            controls.append({"kind": kind, "box": box, "name": node.name, "flags": flags})
            if kind in ("field", "checkbox") and node.ink and node.ink != box:
                controls.append({"kind": "text", "box": node.ink, "name": node.name, "flags": []})
    tables = [table(tree[i].box, cells) for i, cells in grids.items()]
    menus = [[round(side) for side in box] for box in drawn["menus"]]
    menus += [node.box for node in tree if node.role == "menu" and not any(holds(box, node.box) for box in menus)]
    return {"tables": tables, "values": values, "controls": controls, "menus": menus}


def corners(box):
    return [box[0], box[1], box[0] + box[2], box[1] + box[3]]


def kind_of(node):
    role, (_, _, width, height) = labels.ROLES.get(node["role"]), node["box"]
    if node["role"] in ("label", "icon") or labels.in_menu(node):
        return "icon" if node["role"] == "icon" else "text" if node["name"] else None
    kind = role and KINDS.get(role, "field")
    # The tree does not say whether a button shows its name. Qt calls a toolbar's toggles check boxes.
    if kind == "button" or (kind == "checkbox" and node["parents"][-1][0] == "tool bar"):
        return "icon" if width < 1.5 * height else "button"
    return kind


def of_window(nodes, scale):
    """From the nodes that tree.py gives. Only the active window and its menu are labelled: that is the `area`."""
    frames = [n for n in nodes if not n["parents"] and n["role"] != "window"]  # not a menu's own window
    active = {n["path"][0] for n in [n for n in frames if n["active"]] or frames}
    items = [n for n in nodes if labels.in_menu(n) and min(n["box"][2:]) > 1]
    window = [n for n in nodes if n["path"][0] in active and not labels.in_menu(n)]
    sides = list(zip(*(corners(n["box"]) for n in items), strict=True))
    menus = [[*map(min, sides[:2]), *map(max, sides[2:])]] if items else []
    font = ImageFont.truetype("DejaVuSans.ttf", 13 * scale)  # GTK's size; Qt's is less, but has margins

    def shows(box, parents):
        clips = [b for role, b in parents if role not in ("page tab", "page tab list") and min(b[2:]) > 1]
        covered = any(labels.overlap(box, [m[0], m[1], m[2] - m[0], m[3] - m[1]]) for m in menus)
        return min(box[2:]) >= 8 and not covered and all(labels.inside(box, b, 1) for b in [labels.SCREEN, *clips])

    def fits(text, box):
        """No tree says that a text is elided, so it is measured."""
        return font.getlength(text) <= box[2]

    tables, values, controls = [], [], []
    for node in [n for n in window if "cells" in n or shows(n["box"], n["parents"])] + items:
        box, text, kind = corners(node["box"]), " ".join(node.get("text", "").split()), kind_of(node)
        if kind:
            flags = states_of(kind, node.get)
            controls.append({"kind": kind, "box": box, "name": node["name"], "flags": flags})
        if text and not node["multiline"] and fits(text + "MM", node["box"]):
            values.append({"box": box, "text": text, "source": "field"})
        cells = [
            cell | {"header": cell["row"] < 0, "box": corners(cell["box"]), "text": " ".join(cell["text"].split())}
            for cell in node.get("cells", ())
            if shows(cell["box"], [*node["parents"], ("table", node["box"])])
            and fits(cell["text"].strip(), cell["box"])
        ]
        head = max((cell["box"][3] for cell in cells if cell["header"]), default=0)
        cells = [cell for cell in cells if cell["header"] or cell["box"][1] >= head - 1]  # not scrolled under it
        body = [cell for cell in cells if not cell["header"] and cell["text"]]
        controls += [{"kind": "text", "box": c["box"], "name": c["text"], "flags": []} for c in cells if c["text"]]
        if len({cell["column"] for cell in body}) > 1:
            tables.append(table(box, cells))
            values += [{"box": cell["box"], "text": cell["text"], "source": "cell"} for cell in body]
    area = corners(window[0]["box"])
    return {"tables": tables, "values": values, "controls": controls, "menus": menus, "area": area}


def write(folder: Path, held_out: bool, shots):
    """Write (what, picture, truth) as NN.png and NN.json. The folder appears only when it is whole."""
    partial = folder.with_name(f".{folder.name}.part")
    partial.mkdir(parents=True, exist_ok=True)
    for i, (what, picture, truth) in enumerate(shots, 1):
        picture.save(partial / f"{i:02}.png", compress_level=1)
        about = {"program": folder.name, "held_out": held_out, "what": what}
        (partial / f"{i:02}.json").write_text(json.dumps(about | truth), "utf-8")
        print(f"{folder.name}: {what}", flush=True)
    partial.replace(folder)
