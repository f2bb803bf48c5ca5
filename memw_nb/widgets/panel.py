"""What the `control` and `teach` panels are built from. ipywidgets sanitises nothing, so every text is escaped here."""

import threading
from collections.abc import Callable, Sequence
from html import escape
from typing import Any
from weakref import WeakSet

import ipywidgets as ipw

from memw_nb.desktop.protocol import Desktop
from memw_nb.memory.memory import Memory
from memw_nb.widgets.base import Worker
from memw_nb.widgets.review import review

_panels: WeakSet["Panel"] = WeakSet()


class Panel(ipw.VBox):
    """A subclass has the methods `edit_routine`, `stop`, `_keep_error(error)` and `_end`, which `close` calls."""

    _is_open = False

    def __init__(self, desktop: Desktop) -> None:
        super().__init__()
        self._desktop, self._editor = desktop, column([])
        self._error, self._drawing, self._worker = "", threading.RLock(), Worker(self._keep_error, self._draw)
        self._edit_button = button("Edit routine", "pencil", self.edit_routine, "Change the routine's text")

    def _lay_out(self, view: Any) -> None:
        """A view has a `draw` method, and the widgets of the `bar`, the `main` column and the `side`."""
        self._view, self._body = view, row([column(view.main, "main"), column(view.side, "side")], "body")
        styled(self, "panel").children = row(view.bar, "bar"), self._body, self._editor
        self._is_open = True
        _panels.add(self)

    def _take_desktop(self) -> None:
        """Stop the other panels of this kind on the same desktop: there is only one mouse."""
        for other in list(_panels):
            if type(other) is type(self) and other is not self and other._is_open and other._desktop is self._desktop:
                other.stop()
                other.wait()

    def _toggle_editor(self, memory: Memory, task: str) -> bool:
        """Show a `review` of the task in the place of the body, or take it away. Gives whether it is now shown."""
        opens = not self._editor.children
        set_children(self._editor, [review(memory, task=task)] if opens else [])
        self._edit_button.description = "Close editor" if opens else "Edit routine"
        set_visible(self._body, not opens)
        return opens

    def _draw(self) -> None:
        with self._drawing:
            if self._is_open:
                self._view.draw()

    def wait(self, timeout: float | None = None) -> None:
        """Block until the panel has done all that it was asked."""
        if not self._worker.wait(timeout):
            raise TimeoutError(f"The panel is still at work after {timeout} s; stop() ends that")

    def close(self) -> None:
        """End its run or its recording, and free the widgets. What it has made stays at hand."""
        if self._is_open:
            with self._drawing:
                self._is_open = False
            self._end()
            set_children(self, [])
        super().close()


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
