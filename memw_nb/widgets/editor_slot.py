"""The place in `teach` and `control` where a routine's editor opens."""

from collections.abc import Callable, Sequence

import ipywidgets as ipw

from memw_nb.desktop.protocol import Desktop
from memw_nb.memory.memory import Memory
from memw_nb.widgets.parts import button, close_tree, set_visible
from memw_nb.widgets.review import review


class EditorSlot(ipw.VBox):
    """While it holds a `review` panel, that takes the place of `body`."""

    children: Sequence[ipw.Widget]

    def __init__(self, body: ipw.Widget, toggle: Callable[[], object]) -> None:
        super().__init__()
        self._body, self.button = (
            body,
            button("Edit routine", "pencil", toggle, "Change the routine's text"),
        )

    def toggle(self, memory: Memory, desktop: Desktop | None, task: str) -> None:
        old = self.children
        self.children = [] if old else [review(memory, desktop, task=task)]
        self.button.description = "Edit routine" if old else "Close editor"
        set_visible(self._body, bool(old))
        for editor in old:
            close_tree(editor)
