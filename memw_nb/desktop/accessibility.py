"""A child process that reads what is visible of one program's accessibility tree."""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from memw_nb.desktop.area import Area
from memw_nb.perception.boxes import centre, holds, union
from memw_nb.sessions.tree import Box, Node, tree_to_json

_Layer = list[Node]
"""A window or an open menu, and then its controls."""

_ROLES = {
    name: role
    for role, names in {
        "button": "button tab menu_item combo_box link",
        "field": "text_field text_area spin_button",
        "checkbox": "check_box radio_button switch",
        "icon": "image",
        "text": "static_text heading table_cell list_item tree_item",
    }.items()
    for name in names.split()
}
# Qt on Linux gives a password field the role of any other, so its name and its dots count too.
_PASSWORD = re.compile(r"pass(word|wort|phrase|code)|securetext|\bpin\b|mot de passe|contraseña|密码", re.IGNORECASE)
_DOTS = set("●•*∗·⬤")


class Reader:
    def __init__(self) -> None:
        self._asked: set[int] = set()

    def tree(self, pid: int, titles: list[str], area: dict[str, Any]) -> list[dict[str, Any]] | None:
        """The program's visible nodes as JSON, or None. `titles` are its windows', from back to front."""
        import xa11y

        self._area = Area(**area)
        self._screen: Box = (0, 0, area["pixels"][0], area["pixels"][1])
        patience = 0 if pid in self._asked else 3  # a program may offer its tree only once somebody asks
        self._asked.add(pid)
        try:
            app = xa11y.App.by_pid(pid, timeout=patience) if pid else xa11y.App.foreground(timeout=0)
            windows = [window for window in app.as_element().children() if window.visible and not window.minimized]
            # Bounds are in logical pixels. Only on macOS are those the pointer's too.
            self._scale = 1 if sys.platform == "darwin" else xa11y.screenshot(region=(0, 0, 1, 1)).scale
            # What the window manager does not list is a pop-up, and lies on top.
            windows.sort(key=lambda w: titles.index(w.name) if w.name in titles else len(titles) - bool(w.active) / 2)
            return tree_to_json(_uncovered([layer for window in windows for layer in self._layers(window)]))
        except xa11y.XA11yError:  # it offers no tree, or changed under the walk
            return None

    def _layers(self, window: Any) -> Iterator[_Layer]:
        if box := self._box(window, self._screen):
            role = "menu" if window.role == "menu" else "window"
            yield (layer := [Node(role, window.name or "", box, None, ("modal",) * window.modal)])
            yield from self._walk(window, box, layer)

    def _walk(self, parent: Any, clip: Box, layer: _Layer) -> Iterator[_Layer]:
        """Adds the controls to `layer`, and yields the menus that are open over it."""
        for element in parent.children():
            if not (box := self._box(element, clip)):
                continue
            role = _ROLES.get(element.role)
            if role and (node := _node(element, role, box)):
                layer.append(node)
            if element.role in ("menu_item", "combo_box"):
                yield from self._open_menu(element)
            elif role != "field":  # a field's children are its text
                yield from self._walk(element, box if element.role != "unknown" else clip, layer)

    def _open_menu(self, opener: Any) -> Iterator[_Layer]:
        if opener.role == "menu_item" and not (opener.selected or opener.expanded or opener.focused):
            return  # closed, though its items may claim to be visible
        holders = [child for child in opener.children() if child.role in ("menu", "list")]
        for holder in holders or [opener] * (opener.role == "menu_item"):
            boxes = [box for item in holder.children() if (box := self._box(item, self._screen))]
            if boxes and holder.visible:
                yield (menu := [Node("menu", "", union(boxes))])
                yield from self._walk(holder, menu[0].box, menu)

    def _box(self, element: Any, clip: Box) -> Box | None:
        if not element.visible or not (bounds := element.bounds):
            return None
        corners = (bounds.x, bounds.y), (bounds.x + bounds.width, bounds.y + bounds.height)
        # A corner is not a point's centre.
        (left, top), (right, bottom) = (self._area.to_image(*(self._scale * n - 0.5 for n in at)) for at in corners)
        box = max(left, clip[0]), max(top, clip[1]), min(right, clip[2]), min(bottom, clip[3])
        return box if box[2] - box[0] > 1 and box[3] - box[1] > 1 else None


def _node(element: Any, role: str, box: Box) -> Node | None:
    name, value = (element.name or "").strip(), (element.value or "").strip()
    typed_into = role == "field" or (element.role == "combo_box" and _editable(element))
    if typed_into and (name == value or role != "field"):  # some toolkits name a field after what it holds
        name = ""
    if role == "text" and not name:
        return None
    kinds = " ".join(str(element.raw.get(key)) for key in ("atspi_role", "ax_subrole", "class_name"))
    flags = {
        "ticked": element.checked == "on",
        "disabled": not element.enabled,
        "focused": element.focused,
        "password": typed_into and (_PASSWORD.search(f"{kinds} {name}") or (value and set(value) <= _DOTS)),
    }
    return Node("field" if typed_into else role, name, box, flags=tuple(flag for flag, on in flags.items() if on))


def _editable(combo_box: Any) -> bool:
    return combo_box.editable or any(child.editable and child.visible for child in combo_box.children())


def _uncovered(layers: list[_Layer]) -> list[Node]:
    """The layers as one tree, without the controls whose middle a later layer covers."""
    nodes: list[Node] = []
    for index, (layer, *controls) in enumerate(layers):
        parent = len(nodes)
        nodes.append(layer)
        for control in controls:
            if not any(holds(other[0].box, centre(control.box)) for other in layers[index + 1 :]):
                nodes.append(replace(control, parent=parent))
    return nodes


def main(serve: Callable[..., None]) -> None:
    serve(Reader())
