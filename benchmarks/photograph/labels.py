"""Turn accessibility trees into the rows of controls.jsonl. Boxes are [x, y, width, height]."""

import json
import random
from pathlib import Path

SCREEN = [0, 0, 1280, 800]
PRESENT, ABSENT = 320, 80  # the most cases of each kind a program
ROLES = {
    "push button": "button",
    "toggle button": "button",
    "check box": "check_box",
    "radio button": "radio_button",
    "combo box": "combo_box",
    "spin button": "spin_button",
    "text": "text_field",
    "password text": "text_field",
    "page tab": "tab",
    "menu": "menu_item",
    "menu item": "menu_item",
    "check menu item": "check_box",
    "radio menu item": "radio_button",
}


def inside(a, b, slack=2):
    return all(b[i] - slack <= a[i] and a[i] + a[i + 2] <= b[i] + b[i + 2] + slack for i in (0, 1))


def overlap(a, b):
    return all(a[i] < b[i] + b[i + 2] and b[i] < a[i] + a[i + 2] for i in (0, 1))


def in_menu(node):
    return bool(node["parents"]) and node["parents"][-1][0] in ("menu", "popup menu")


def top_layer(nodes):
    """The nodes of the open menu, or else of the active window."""
    active = {n["path"][0] for n in nodes if n["active"] and not n["parents"]}
    return [n for n in nodes if in_menu(n)] or [n for n in nodes if n["path"][0] in active]


def controls(nodes, toast=None):
    """The whole, uncovered controls of the top layer, by a key that is the same under every look."""
    found = {}
    for node in top_layer(nodes):
        role, box = ROLES.get(node["role"]), node["box"]
        if role is None or min(box[2:]) < 8 or (role == "text_field" and box[3] > 60):
            continue
        if role == "menu_item" and not node["name"]:  # a separator
            continue
        # Qt calls a control showing even when it is scrolled away. Menus and tab pages lie outside their parents.
        clips = [SCREEN]
        if not in_menu(node):
            clips += [b for r, b in node["parents"] if r not in ("page tab", "page tab list") and min(b[2:]) > 1]
        if all(inside(box, clip) for clip in clips) and not (toast and overlap(box, toast)):
            toolbar = any(r == "tool bar" for r, _ in node["parents"])
            key = (role, node["name"], *node["path"][1:])
            found[key] = {"name": node["name"], "role": role, "box": box, "toolbar": toolbar}
    return found


def plain(name):
    return "".join(c for c in name.casefold() if c.isalnum())


def names_shown(nodes):
    """Every name that may be visible, behind the top layer too."""
    top = top_layer(nodes)
    # The window itself, or the menu's items: a window's descendants may be scrolled beyond its edge.
    boxes = [n["box"] for n in top if (in_menu(n) or not n["parents"]) and min(n["box"][2:]) > 1]
    left, upper = (min(b[i] for b in boxes) for i in (0, 1))
    right, lower = (max(b[i] + b[i + 2] for b in boxes) for i in (0, 1))
    cover = [left, upper, right - left, lower - upper]
    return {plain(n["name"]) for n in nodes if n in top or not inside(n["box"], cover, slack=0)} - {""}


def case(control, state, image, look, box):
    return {
        "name": control["name"],
        "role": control["role"],
        "demo": f"{state}.base.png",
        "demo_box": control["box"],
        "image": f"{image}.{look}.png",
        "box": box,
        "variant": look,
        "peers": False,
    }


def cases(shots):
    """From {(state, look): {"nodes", "toast"}}, a seeded sample of cases in which toolbar controls come first."""
    found = {key: controls(shot["nodes"], shot["toast"]) for key, shot in shots.items()}
    shown = {key: names_shown(shot["nodes"]) for key, shot in shots.items()}
    toolbar, others, absent = [], [], []
    for state in (state for state, look in shots if look == "base"):
        for key, control in found[state, "base"].items():
            # A control named by its data, such as a document's tab, is never called absent.
            name = plain(control["name"]) if key in found.get((state, "content"), [key]) else ""
            for other, look in (shot for shot in shots if shot[1] != "base"):
                if other == state and key in found[other, look]:
                    row = case(control, state, other, look, found[other, look][key]["box"])
                    (toolbar if control["toolbar"] else others).append(row)
                # A namesake ("Save" in a menu, "Save the file" on the toolbar) makes absence a matter of opinion.
                elif other != state and name and not any(name in s or s in name for s in shown[other, look]):
                    absent.append(case(control, state, other, look, None))
    rng = random.Random(0)

    def some(rows, most):
        return [rows[i] for i in sorted(rng.sample(range(len(rows)), min(most, len(rows))))]

    toolbar = some(toolbar, PRESENT * 5 // 8)
    return toolbar + some(others, PRESENT - len(toolbar)) + some(absent, ABSENT)


def write_rows(path: Path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_frames(folder: Path, frames):
    write_rows(folder / "frames.jsonl", ({"image": f"{s}.{v}.png", "state": s, "variant": v} for s, v in frames))
