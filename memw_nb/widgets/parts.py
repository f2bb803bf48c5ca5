"""What the `control` and `teach` panels are built from. ipywidgets sanitises nothing, so every text is escaped here."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import ipywidgets as ipw


def pill(status: str) -> str:
    return f'<span role="status" class="memw-pill" data-status="{status}">{status.replace("_", " ")}</span>'


def note(text: str | None, status: str = "") -> str:
    role = "alert" if status == "error" else "note"
    return f'<div role="{role}" class="memw-note" data-status="{status}">{escape(text)}</div>' if text else ""


def line(text: str, style: str) -> str:
    return f'<div class="memw-{style}">{escape(text)}</div>'


def styled(widget: Any, *styles: str) -> Any:
    for style in styles:
        widget.add_class(f"memw-{style}")
    return widget


def html(*styles: str) -> ipw.HTML:
    return styled(ipw.HTML(), *styles)


def row(children: Sequence[ipw.Widget], *styles: str) -> ipw.HBox:
    return styled(ipw.HBox(children), *styles or ["row"])


def column(children: Sequence[ipw.Widget], *styles: str) -> ipw.VBox:
    return styled(ipw.VBox(children), *styles)


def button(name: str, icon: str, call: Callable[[], object], tooltip: str, style: str = "") -> ipw.Button:
    made = ipw.Button(description=name, icon=icon, button_style=style, tooltip=tooltip)
    made.on_click(lambda _: made.disabled or call())
    return made


def on_input(widget: ipw.Widget, trait: str, call: Callable[[], object]) -> None:
    """Call it when a person changes the trait, and not when we do. ipywidgets locks what comes from the page."""
    widget.observe(lambda change: (trait, change["new"]) in widget._property_lock.items() and call(), trait)


def set_visible(widget: ipw.Widget, visible: object) -> None:
    widget.layout.display = None if visible else "none"


def set_children(box: ipw.Box, children: Sequence[ipw.Widget]) -> None:
    """Replace them, and free the old ones with all their parts: a widget lives until it is closed."""
    old, box.children = box.children, children
    for child in old:
        if isinstance(child, ipw.Box):
            set_children(child, [])
        for part in (child, child.layout, getattr(child, "style", None)):
            if part is not None:
                part.close()
