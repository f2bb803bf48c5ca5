"""An accessibility tree, as a flat list of what is on the screen."""

from dataclasses import dataclass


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
