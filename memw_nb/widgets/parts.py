"""What the `control` and `teach` panels are built from. ipywidgets sanitises nothing, so every text is escaped here."""

import math
import time
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import ipywidgets as ipw

from memw_nb.errors import MemwError

DOUBLE_CLICK = 0.35
"""In seconds."""
_TONES = {
    **dict.fromkeys(("running", "working"), "busy"),
    **dict.fromkeys(("done", "added"), "good"),
    **dict.fromkeys(("needs_approval", "stuck", "breakpoint"), "waiting"),
    **dict.fromkeys(("error", "recording"), "bad"),
}


def pill(status: str) -> str:
    words = escape(status.replace("_", " "))
    return f'<span role="status" class="memw-pill" data-tone="{_TONES.get(status, "")}">{words}</span>'


def note(text: str, status: str = "") -> str:
    role = "alert" if status == "error" else "note"
    opening = f'<div role="{role}" class="memw-note" data-tone="{_TONES.get(status, "")}">'
    return f"{opening}{escape(text)}</div>" if text else ""


def line(text: str, style: str) -> str:
    return f'<div class="memw-{style}">{escape(text)}</div>'


def in_words(error: Exception) -> str:
    return str(error) if isinstance(error, MemwError | ValueError) else f"{type(error).__name__}: {error}"


def styled(widget: Any, *styles: str) -> Any:
    for style in styles:
        widget.add_class(f"memw-{style}")
    return widget


def row(children: Sequence[ipw.Widget], style: str = "row") -> ipw.HBox:
    return styled(ipw.HBox(children), style)


def column(children: Sequence[ipw.Widget], style: str) -> ipw.VBox:
    return styled(ipw.VBox(children), style)


def button(name: str, icon: str, call: Callable[[], object], tooltip: str, style: str = "") -> ipw.Button:
    made = ipw.Button(description=name, icon=icon, button_style=style, tooltip=tooltip)
    last = -math.inf

    def press(_: object) -> None:
        """A second click would act on what the first has led to, which nobody has seen yet."""
        nonlocal last
        earlier, last = last, time.monotonic()
        if last - earlier > DOUBLE_CLICK and not made.disabled:
            call()

    made.on_click(press)
    return made


def set_visible(widget: ipw.Widget, visible: bool) -> None:
    widget.layout.display = None if visible else "none"


def close_tree(widget: ipw.Widget) -> None:
    for part in (*getattr(widget, "children", ()), getattr(widget, "layout", None), getattr(widget, "style", None)):
        if part is not None:
            close_tree(part)
    widget.close()
