"""Print what the accessibility tree shows, as JSON. Run by Debian's Python, which has pyatspi."""

import json

import pyatspi

# Their children are data (cells) or parts of the one control.
LEAVES = {"table", "tree table", "tree", "list", "combo box", "spin button", "push button", "toggle button", "terminal"}


def label(node):
    """The text that names a control: its label's, its own, or its tooltip's."""
    for relation in node.getRelationSet():
        if relation.getRelationType() == pyatspi.RELATION_LABELLED_BY and relation.getNTargets():
            return node.name if node.getRoleName().endswith("button") and node.name else relation.getTarget(0).name
    return node.name or node.description


def walk(node, path, parents):
    """Yield a node and its showing descendants, each with the roles and boxes of its ancestors."""
    if node is None:
        return
    states = node.getState()
    if not states.contains(pyatspi.STATE_SHOWING):
        return
    role = node.getRoleName()
    try:
        box = list(node.queryComponent().getExtents(pyatspi.DESKTOP_COORDS))
    except NotImplementedError:
        return
    yield {
        "path": path,
        "role": role,
        "name": (label(node) or "").strip(),
        "box": box,
        "parents": parents,
        "active": states.contains(pyatspi.STATE_ACTIVE),
        "multiline": states.contains(pyatspi.STATE_MULTI_LINE),
    }
    if role not in LEAVES:
        for i, child in enumerate(node):
            yield from walk(child, [*path, i], [*parents, [role, box]])


if __name__ == "__main__":
    windows = [window for app in pyatspi.Registry.getDesktop(0) if app is not None for window in app]
    print(json.dumps([node for i, window in enumerate(windows) for node in walk(window, [i], [])]))
