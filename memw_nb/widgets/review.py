"""`review`: read and change what a memory holds. Every button is one public call."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import traitlets

from memw_nb.desktop.protocol import Desktop, require_desktop
from memw_nb.display import counted
from memw_nb.errors import MemwError
from memw_nb.lifecycle.consolidating import consolidate
from memw_nb.lifecycle.forgetting import forget
from memw_nb.memory.memory import Memory, store_of
from memw_nb.memory.selecting import step_ids
from memw_nb.sessions.actions import Action, Hover, action_from_dict, action_to_dict
from memw_nb.widgets.base import ScriptedWidget, bundle, require_front_end
from memw_nb.widgets.parts import in_words
from memw_nb.widgets.reshowing import Reshowing
from memw_nb.widgets.review_pages import Pages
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
UNDONE = ("steps", "drop", "consolidate", "forget")
"""The calls whose archiving the notice offers to take back."""


def review(memory: Memory, desktop: Desktop | None = None) -> "Review":
    """Show a panel to read and edit a memory's routines, steps and rules, and to consolidate, forget and audit.

    Parameters
    ----------
    memory
        On a read-only one, the buttons that would change it are off.
    desktop
        Where a step can be shown again.

    Returns
    -------
    Review
        A widget. Its `selection` holds the ids of the ticked steps.

    Examples
    --------
    >>> mw.review(memory).selection
    []
    """
    require_front_end()
    if not isinstance(memory, Memory):
        raise TypeError(f"review takes a memory, not a {type(memory).__name__}. For a folder, pass mw.Memory(path).")
    if desktop is not None:
        require_desktop(desktop)
    return Review(memory, desktop)


class Review(ScriptedWidget):
    """`selection` holds the ids of the ticked steps; read it, set it or observe it."""

    _esm = bundle("review_parts.js", "review_detail.js", "review.js")
    _css = Path(__file__).with_suffix(".css")

    selection = traitlets.Any([]).tag(sync=True)
    _page: Any = traitlets.Dict().tag(sync=True)
    _notice: Any = traitlets.Dict().tag(sync=True)
    _busy = traitlets.Bool(False).tag(sync=True)
    _reshown: Any = traitlets.Dict().tag(sync=True)

    def __init__(self, memory: Memory, desktop: Desktop | None = None) -> None:
        self.memory, self._desktop, self._pages = memory, desktop, Pages(memory)
        self._reshowing: Reshowing | None = None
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
        return step_ids(store_of(self.memory), proposal["value"], deleted_too=True)

    def _ask(self, do: str, **arguments: Any) -> None:
        def job() -> None:
            self._busy = True
            self._notice = self._notice if do in ("go", "follow") and self._notice.get("undo") else {}
            try:
                last = self._pages.last_change()
                with warnings.catch_warnings(record=True) as caught:
                    warnings.simplefilter("always", UserWarning)
                    said = getattr(self, f"_do_{do}")(**arguments)
            finally:
                self._page = self._pages.read()
            if said:
                text = " ".join([said, *(str(each.message) for each in caught if each.category is UserWarning)])
                self._notice = {"text": text, "undo": self._pages.archiving_since(last) if do in UNDONE else None}

        self._worker.submit(job)

    def _report(self, error: Exception) -> None:
        self._notice = {"text": str(error) if isinstance(error, TypeError) else in_words(error), "error": True}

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
            old = self._pages.step(id).action
            new = action_from_dict((action_to_dict(old) if old else {}) | action)
        self.memory.edit(id, action=new, **changes)
        return f"Saved step {id}."

    def _do_rule(self, verb: str, id: int) -> str:
        RULE_CALLS[verb](self._pages.rule(id))
        return f"{verb} rule {id}."

    def _do_drop(self, ids: list[int]) -> str:
        self.memory.archive(ids)
        return "Dropped the step from the routine."

    def _do_delete_session(self, id: int) -> str:
        return self._do_delete(self.memory.table(session=self._pages.step(id).session, archived=None).index.tolist())

    def _do_blank(self, id: int, box: list[float]) -> str:
        self.memory.blank(box, self._pages.step(id).session)
        return "Blanked that region in every picture of the session."

    def _do_secret(self, text: str, name: str) -> str:
        self.memory.mark_secret(text, name)
        return f"Marked the secret {name!r}."

    def _do_dismiss(self, row: int) -> str:
        self.memory.dismiss(self._pages.found.iloc[[row]])
        return "Dismissed the finding. It comes back if the step fails anew."

    def _do_reshow(self, id: int | None = None) -> None:
        """Without an id, it ends."""
        self._reshown = {}
        if self._reshowing:
            self._reshowing.close()
            self._reshowing = None
        if id is not None:
            if self._desktop is None:
                raise MemwError("To show a step again, give the panel a desktop: mw.review(memory, desk)")
            step = self._pages.step(id)
            self._reshowing = Reshowing(self.memory, self._desktop, step, self._hear)
            self._reshown = {"model": self._reshowing.screen.model_id}

    def _hear(self, action: Action) -> None:
        if not isinstance(action, Hover):
            self._ask("act", action=action)

    def _do_arm(self) -> None:
        if self._reshowing:
            self._reshowing.arm()

    def _do_act(self, action: Action) -> str | None:
        if (reshowing := self._reshowing) is None:
            return None
        is_over = True
        try:
            is_over = reshowing.do(action)
        finally:
            if is_over:
                self._do_reshow()
        return f"Replaced step {reshowing.step.id}." if is_over else None

    def _do_consolidate(self) -> str:
        found = consolidate(self.memory)
        self._pages.go(tab="rules")
        archived = f" Archived {counted(len(found.redundant), 'repeat')}."
        return f"The memory has {counted(len(found), 'rule')}." + (archived if found.redundant else "")

    def _do_forget(self) -> str:
        archived = forget(self.memory, **self._pages.limits)
        self._pages.go(limits={})
        return f"Archived {counted(len(archived), 'step')}."

    def _do_undo(self, change: int) -> str:
        return self._do_steps("Restored", self._pages.archived_by().get(change, []))

    def __repr__(self) -> str:
        return f"<Review of {self.memory!r}>"
