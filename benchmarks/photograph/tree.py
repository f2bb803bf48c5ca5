"""Print what the accessibility tree shows, as JSON. Run by Debian's Python, which has pyatspi.

With --cells, it adds what tables and fields hold.
"""

import json
import sys
from contextlib import suppress

import pyatspi

# Their children are data (cells) or parts of the one control.
LEAVES = {"table", "tree table", "tree", "list", "combo box", "spin button", "push button", "toggle button", "terminal"}


def label(node):
    """The text that names a control: its label's, its own, or its tooltip's."""
    for relation in node.getRelationSet():
        if relation.getRelationType() == pyatspi.RELATION_LABELLED_BY and relation.getNTargets():
            return node.name if node.getRoleName().endswith("button") and node.name else relation.getTarget(0).name
    return node.name or node.description


def text_of(node):
    """What a field or a cell holds. A GTK cell may be made of several."""
    with suppress(NotImplementedError):
        return node.queryText().getText(0, -1)
    return " ".join(map(text_of, node)) if node.childCount and "cell" in node.getRoleName() else node.name


def cells_of(node):
    """A table's showing cells, with its headers as row -1 and column -1. A spreadsheet has thousands of columns."""
    table = node.queryTable()
    rows, columns = range(min(table.nRows, 50)), range(min(table.nColumns, 20))
    cells = [(row, column, table.getAccessibleAt(row, column)) for row in rows for column in columns]
    cells = [each for each in cells if each[2] is not None and each[2].getState().contains(pyatspi.STATE_SHOWING)]
    cells += [(-1, column, table.getColumnHeader(column)) for column in columns]
    cells += [(row, -1, table.getRowHeader(row)) for row in rows]
    for row, column, cell in cells:
        with suppress(NotImplementedError, AttributeError):  # a header that is hidden, or absent
            box = list(cell.queryComponent().getExtents(pyatspi.DESKTOP_COORDS))
            yield {"row": row, "column": column, "box": box, "text": text_of(cell)}


def role_of(node):
    """GTK calls an expander a toggle button. So does LibreOffice a drop-down, which stands in for a hidden one."""
    if (role := node.getRoleName()) != "toggle button":
        return role
    if node.getState().contains(pyatspi.STATE_EXPANDABLE):
        return "expander"
    shown = [
        (each.getRoleName(), each.getState().contains(pyatspi.STATE_SHOWING))
        for each in node.parent
        if each is not None
    ]
    return "combo box" if shown == [("text", False), ("combo box", False), (role, True)] else role


def walk(node, path, parents):
    """Yield a node and its showing descendants, each with the roles and boxes of its ancestors."""
    if node is None:
        return
    states = node.getState()
    if not states.contains(pyatspi.STATE_SHOWING):
        return
    role = role_of(node)
    try:
        box = list(node.queryComponent().getExtents(pyatspi.DESKTOP_COORDS))
    except NotImplementedError:
        return
    more, own = {}, [node, *(filter(None, node) if role == "combo box" else ())]
    if "--cells" in sys.argv:
        more = {"text": text_of(node)} if role in ("text", "spin button") else {}
        if role in ("table", "tree table"):
            with suppress(NotImplementedError):
                more["cells"] = list(cells_of(node))
    yield more | {
        "path": path,
        "role": role,
        "name": (label(node) or "").strip(),
        "box": box,
        "parents": parents,
        "active": states.contains(pyatspi.STATE_ACTIVE),
        "multiline": states.contains(pyatspi.STATE_MULTI_LINE),
        "ticked": states.contains(pyatspi.STATE_CHECKED),
        "focused": any(each.getState().contains(pyatspi.STATE_FOCUSED) for each in own),
        "choice": role == "combo box" and not any(each.getState().contains(pyatspi.STATE_EDITABLE) for each in own),
        "radio": role == "radio button",
        "disabled": not states.contains(pyatspi.STATE_SENSITIVE),
    }
    if role not in LEAVES:
        for i, child in enumerate(node):
            yield from walk(child, [*path, i], [*parents, [role, box]])


if __name__ == "__main__":
    windows = [window for app in pyatspi.Registry.getDesktop(0) if app is not None for window in app]
    print(json.dumps([node for i, window in enumerate(windows) for node in walk(window, [i], [])]))
