"""An accessibility tree, as a flat list of what is on the screen."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

Box = tuple[int, int, int, int]
FILE_CHOOSER = "Path of the file to upload"
"""The label of the field that a `BrowserDesktop` draws for a file chooser."""


@dataclass(frozen=True)
class Node:
    """One element that a person could see. docs/formats.md lists the roles and the flags."""

    role: str
    name: str
    """What it says; for a field or a checkbox, its label."""
    box: Box
    """Left, top, right, bottom, in the screenshot's pixels."""
    parent: int | None = None
    """The position of its parent in the list. Windows are listed from back to front."""
    flags: tuple[str, ...] = ()
    value: str = field(default="", kw_only=True)
    """What a field holds; a password's is never read. For an icon, what the page's code calls it."""
    ink: Box | None = field(default=None, kw_only=True)
    """Where its name is written: within a button, or beside a field."""
    cell: tuple[int, int] | None = field(default=None, kw_only=True)
    """A cell's row and column in its table, counted from 0."""


def is_whole(tree: Sequence[Node] | None) -> bool:
    """Whether a tree holds all the text of its screen, so that the pixels need not be read."""
    return tree is not None and len(tree) > 0 and tree[0].role == "page"


def nearest(tree: Sequence[Node], *roles: str) -> list[int | None]:
    """For each node, the position of its nearest ancestor with one of these roles. Parents come before children."""
    found: list[int | None] = []
    for node in tree:
        parent = node.parent if node.parent is not None and node.parent < len(found) else None
        found.append(parent if parent is None or tree[parent].role in roles else found[parent])
    return found


def tree_to_json(tree: Sequence[Node] | None) -> list[dict[str, Any]] | None:
    rows = [{key: v for key, v in vars(node).items() if v or key in ("name", "parent")} for node in tree or ()]
    return rows or None


def tree_from_json(rows: Any) -> list[Node] | None:
    return [_node(row, len(rows)) for row in rows] if rows else None


def _node(row: Any, count: int) -> Node:
    parent = None if row.get("parent") is None else int(row["parent"])
    if parent is not None and not 0 <= parent < count:
        raise ValueError(f"a tree of {count} elements has none at position {parent} to be a parent")
    down, across = map(int, row.get("cell") or (0, 0))
    return Node(
        str(row["role"]),
        str(row["name"]),
        _box(row["box"]),
        parent,
        tuple(map(str, row.get("flags", ()))),
        value=str(row.get("value") or ""),
        ink=_box(row["ink"]) if row.get("ink") else None,
        cell=(down, across) if row.get("cell") else None,
    )


def _box(sides: Any) -> Box:
    left, top, right, bottom = map(int, sides)
    return left, top, right, bottom
