"""A page's accessibility tree, with its boxes."""

from typing import Any

ROLES = {
    **dict.fromkeys(["button", "link", "tab", "menuitem", "option"], "button"),
    **dict.fromkeys(["textbox", "searchbox", "spinbutton", "combobox"], "field"),
    **dict.fromkeys(["checkbox", "radio", "switch"], "checkbox"),
    **dict.fromkeys(["dialog", "alertdialog"], "window"),
    "image": "icon",
}
FLAGS = {"checked": "ticked", "disabled": "disabled", "focused": "focused", "modal": "modal"}


def read_tree(session: Any, scale: float) -> list[dict[str, Any]]:
    """The main frame's controls that are in view, as rows for `tree_from_json`."""
    view = session.send("Page.getLayoutMetrics")["cssLayoutViewport"]
    rows: list[dict[str, Any]] = []
    nodes = session.send("Accessibility.getFullAXTree")["nodes"]
    by_id = {node["nodeId"]: node for node in nodes}
    waiting: list[tuple[Any, int | None]] = [(nodes[0], None)]
    boxes, passwords = _layout(session, view)
    while waiting:
        node, parent = waiting.pop()
        role, element = ROLES.get(node.get("role", {}).get("value")), node.get("backendDOMNodeId")
        if role and not node["ignored"] and (box := boxes.get(element)):
            states = {p["name"] for p in node.get("properties", []) if p["value"].get("value") in (True, "true")}
            flags = [flag for state, flag in FLAGS.items() if state in states] + ["password"] * (element in passwords)
            name, scaled = node.get("name", {}).get("value", "").strip(), [round(side * scale) for side in box]
            rows.append({"role": role, "name": name, "box": scaled, "parent": parent, "flags": flags})
            parent = len(rows) - 1 if role == "window" else parent
        if role != "field":  # what is in it is its value
            waiting += [(by_id[child], parent) for child in node.get("childIds", [])[::-1] if child in by_id]
    return rows


def _layout(session: Any, view: dict[str, float]) -> tuple[dict[int, list[float]], set[int]]:
    snapshot = session.send("DOMSnapshot.captureSnapshot", {"computedStyles": []})
    page, strings = snapshot["documents"][0], snapshot["strings"]
    ids, boxes = page["nodes"]["backendNodeId"], dict[int, list[float]]()
    for index, (x, y, wide, tall) in zip(page["layout"]["nodeIndex"], page["layout"]["bounds"], strict=True):
        x, y = x - view["pageX"], y - view["pageY"]
        if wide and tall and 0 <= x + wide / 2 < view["clientWidth"] and 0 <= y + tall / 2 < view["clientHeight"]:
            boxes.setdefault(ids[index], [x, y, x + wide, y + tall])
    attributes = ([strings[i].lower() if i >= 0 else "" for i in row] for row in page["nodes"]["attributes"])
    typed = (dict(zip(row[::2], row[1::2], strict=True)).get("type") for row in attributes)
    return boxes, {element for element, kind in zip(ids, typed, strict=True) if kind == "password"}
