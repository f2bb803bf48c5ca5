"""`review`: read and change what a memory holds. Every button is one public call."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import traitlets

from memw_nb.errors import MemwError
from memw_nb.lifecycle.consolidating import consolidate
from memw_nb.lifecycle.forgetting import forget
from memw_nb.memory.memory import Memory
from memw_nb.memory.selecting import step_ids
from memw_nb.sessions.actions import action_from_dict, action_to_dict
from memw_nb.widgets.base import ScriptedWidget, bundle
from memw_nb.widgets.review_pages import Pages, counted
from memw_nb.widgets.worker import Worker

STEP_CALLS: dict[str, Callable[[Memory, list[int]], object]] = {
    "Pinned": Memory.pin,
    "Unpinned": lambda memory, steps: memory.pin(steps, False),
    "Approved": Memory.approve,
    "Withdrew approval of": lambda memory, steps: memory.approve(steps, False),
    "Archived": Memory.archive,
    "Restored": Memory.restore,
}
RULE_CALLS: dict[str, Callable[[Any], object]] = {
    "Pinned": lambda rule: rule.pin(),
    "Unpinned": lambda rule: rule.pin(False),
    "Archived": lambda rule: rule.archive(),
    "Restored": lambda rule: rule.restore(),
    "Deleted": lambda rule: rule.delete(),
}


def review(memory: Memory) -> "Review":
    """A panel to browse, edit, archive and delete a memory's steps and rules, and to consolidate and forget."""
    if not isinstance(memory, Memory):
        raise TypeError(f"review takes a memory, not a {type(memory).__name__}. For a folder, pass mw.Memory(path).")
    return Review(memory)


class Review(ScriptedWidget):
    """`selection` holds the ids of the ticked steps; read it, set it or observe it."""

    _esm = bundle("review.js")
    _css = Path(__file__).with_suffix(".css")

    selection = traitlets.Any([]).tag(sync=True)
    _page: Any = traitlets.Dict().tag(sync=True)
    _notice: Any = traitlets.Dict().tag(sync=True)
    _busy = traitlets.Bool(False).tag(sync=True)

    def __init__(self, memory: Memory) -> None:
        self.memory, self._pages = memory, Pages(memory)
        self._archived: list[int] = []  # by the last consolidation or forgetting, for Undo
        self._worker = Worker(self._report, lambda: self.set_trait("_busy", False))
        super().__init__(selection=[], _page=self._pages.read())
        self.on_msg(lambda _widget, request, _buffers: self._ask(**request))

    def refresh(self) -> None:
        """Show what has changed in the memory meanwhile. It returns at once."""
        self._ask("go")

    def wait(self, timeout: float | None = None) -> bool:
        """Block until what was asked of the panel is done. False if the time ran out first."""
        return self._worker.wait(timeout)

    @traitlets.validate("selection")
    def _ids(self, proposal: Any) -> list[int]:
        return step_ids(self.memory._store, proposal["value"], deleted_too=True)

    def _ask(self, do: str, **arguments: Any) -> None:
        def job() -> None:
            self._busy = True
            self._notice = self._notice if do in ("go", "follow") and self._notice.get("undo") else {}
            try:
                said = getattr(self, f"_do_{do}")(**arguments)
            finally:
                self._page = self._pages.read()
            if said:
                self._notice = {"text": said, "undo": do in ("consolidate", "forget") and bool(self._archived)}

        self._worker.submit(job)

    def _report(self, error: Exception) -> None:
        plain = isinstance(error, MemwError | ValueError | TypeError)
        self._notice = {"text": str(error) if plain else f"{type(error).__name__}: {error}", "error": True}

    def _do_go(self, **place: Any) -> None:
        if place.keys() - {"page", "opened"}:
            self.selection = []  # a button must not act on steps that a filter hides
        self._pages.go(**place)

    def _do_follow(self, row: int) -> None:
        self.selection = []
        self._pages.follow(row)

    def _do_select_all(self) -> None:
        self.selection = self._pages.found.index.tolist()

    def _do_steps(self, verb: str, ids: list[int]) -> str:
        STEP_CALLS[verb](self.memory, ids)
        self.selection = []
        return f"{verb} {counted(len(ids), 'step')}."

    def _do_delete(self, ids: list[int]) -> str:
        gone = self.memory.delete(ids)
        self.selection = []
        more = len(set(gone) - set(ids))
        return f"Deleted {counted(len(gone), 'step')}" + (f", {more} of them repeats or corrections." if more else ".")

    def _do_edit(self, id: int, action: dict[str, Any] | None = None, **changes: Any) -> str:
        new = None
        if action:
            step_ids(self.memory._store, id)  # it may have been deleted meanwhile
            old = self.memory._episodes("steps.id = ?", id, archived=True)[0].action
            new = action_from_dict((action_to_dict(old) if old else {}) | action)
        self.memory.edit(id, action=new, **changes)
        return f"Saved step {id}."

    def _do_rule(self, verb: str, id: int) -> str:
        RULE_CALLS[verb](self._pages.rule(id))
        return f"{verb} rule {id}."

    def _do_consolidate(self) -> str:
        found = consolidate(self.memory)
        self._archived = found.redundant
        self._pages.go(tab="rules")
        archived = f" Archived {counted(len(self._archived), 'repeat')}."
        return f"The memory has {counted(len(found), 'rule')}." + (archived if self._archived else "")

    def _do_forget(self) -> str:
        self._archived = forget(self.memory, **self._pages.limits).index.tolist()
        self._pages.go(limits={})
        return f"Archived {counted(len(self._archived), 'step')}."

    def _do_undo(self) -> str:
        return self._do_steps("Restored", self._archived)

    def __repr__(self) -> str:
        return f"<Review of {self.memory!r}>"
