"""What the `control` and `teach` panels share: a live picture beside a column, one worker, and a routine's editor."""

import threading
from typing import Any
from weakref import WeakSet

import ipywidgets as ipw

from memw_nb.desktop.protocol import Desktop
from memw_nb.memory.memory import Memory
from memw_nb.widgets.base import Worker
from memw_nb.widgets.parts import button, column, row, set_children, set_visible, styled
from memw_nb.widgets.review import review

_open: WeakSet["Panel"] = WeakSet()


class Panel(ipw.VBox):
    """A subclass has the methods `edit_routine`, `stop`, `_keep_error(error)` and `_end`, which `close` calls."""

    def __init__(self, desktop: Desktop) -> None:
        super().__init__()
        self._desktop, self._editor = desktop, column([])
        self._error, self._drawing, self._worker = "", threading.RLock(), Worker(self._keep_error, self._draw)
        self._edit_button = button("Edit routine", "pencil", self.edit_routine, "Change the routine's text")

    def _lay_out(self, view: Any) -> None:
        """A view has a `draw` method, and the widgets of the `bar`, the `main` column and the `side`."""
        self._view, self._body = view, row([column(view.main, "main"), column(view.side, "side")], "body")
        styled(self, "panel").children = row(view.bar, "bar"), self._body, self._editor
        _open.add(self)

    def _take_desktop(self) -> None:
        """Stop the other panels of this kind on the same desktop: there is only one mouse."""
        for other in list(_open):
            if type(other) is type(self) and other is not self and other._desktop is self._desktop:
                other.stop()
                other.wait()

    def _toggle_editor(self, memory: Memory, task: str) -> bool:
        """Show a `review` of the task in the place of the body, or take it away. Gives whether it is now shown."""
        opens = not self._editor.children
        set_children(self._editor, [review(memory, task=task)] if opens else [])
        self._edit_button.description = "Close editor" if opens else "Edit routine"
        set_visible(self._body, not opens)
        return opens

    @property
    def _is_open(self) -> bool:
        return self in _open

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
                _open.discard(self)
            self._end()
            set_children(self, [])
        super().close()
