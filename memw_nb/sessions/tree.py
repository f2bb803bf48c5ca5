"""An accessibility tree, as a flat list of what is on the screen."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Node:
    """One element. It holds no field's value, so a tree cannot leak what was typed."""

    role: str
    """"window", "menu", "button", "field", "checkbox", "icon" or "text". Radio buttons are checkboxes;
    tabs, menu items and drop-down boxes are buttons; labels, cells and rows are text."""
    name: str
    box: tuple[int, int, int, int]
    """Left, top, right, bottom, in the screenshot's pixels."""
    parent: int | None = None
    """The position of its parent in the list. Windows are listed from back to front."""
    flags: tuple[str, ...] = ()
    """Any of "ticked", "disabled", "modal", "focused", "password"."""


def tree_to_json(tree: Sequence[Node] | None) -> list[dict[str, Any]] | None:
    return [asdict(node) for node in tree] if tree else None


def tree_from_json(rows: Any) -> list[Node] | None:
    if not rows:
        return None
    nodes = []
    for row in rows:
        left, top, right, bottom = map(int, row["box"])
        parent = None if row.get("parent") is None else int(row["parent"])
        if parent is not None and not 0 <= parent < len(rows):
            raise ValueError(f"a tree of {len(rows)} elements has none at position {parent} to be a parent")
        flags = tuple(map(str, row.get("flags", ())))
        nodes.append(Node(str(row["role"]), str(row["name"]), (left, top, right, bottom), parent, flags))
    return nodes
