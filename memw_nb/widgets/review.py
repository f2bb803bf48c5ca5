"""`review`: read and change what a memory holds. Every button is one public call."""

import warnings
from typing import Any

import pandas as pd
import traitlets

from memw_nb.desktop.protocol import Desktop, require_desktop
from memw_nb.display import counted
from memw_nb.lifecycle.forgetting import forget
from memw_nb.lifecycle.rules import consolidate, rules
from memw_nb.memory.erasure import with_followers
from memw_nb.memory.memory import Memory
from memw_nb.memory.steps import SHOWN, step_ids
from memw_nb.perception.screen import Screen, perceive
from memw_nb.routines.language.routine import Routine, plain_lines
from memw_nb.routines.library import known
from memw_nb.routines.versions import versions
from memw_nb.sessions.actions import Action
from memw_nb.sessions.frame import Frame
from memw_nb.widgets import routine_editor
from memw_nb.widgets.base import ScriptedWidget, bundle, require_front_end
from memw_nb.widgets.review_pages import Pages, picture

VERBS: dict[str, tuple[Any, ...]] = {
    "Pin": ("Pinned", "pin"),
    "Unpin": ("Unpinned", "pin", False),
    "Approve": ("Approved", "approve"),
    "Unapprove": ("Withdrew approval of", "approve", False),
    "Archive": ("Archived", "archive"),
    "Restore": ("Restored", "restore"),
    "Delete": ("Deleted", "delete"),
}
"""By a button's text: how the notice begins, the method of a memory or a rule, and its last arguments."""
QUESTIONS = ("draft", "point", "session_warning")
"""The calls that change nothing. Their answers are messages and no state, so that a saved notebook holds none."""


def review(memory: Memory, desktop: Desktop | None = None, *, task: str | None = None) -> "Review":
    """Show a panel to read and edit a memory's routines, steps and rules, and to consolidate, forget and audit.

    Parameters
    ----------
    memory
        On a read-only one, the buttons that would change it are off.
    desktop
        The routine's editor can then show its present screen too, to point at.
    task
        The one whose routine is shown first.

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
    return Review(memory, desktop, None if task is None else known(memory, task).key)


class Review(ScriptedWidget):
    """`selection` holds the ids of the ticked steps; read it, set it or observe it."""

    _esm = bundle("base.js", "review_detail.js", "routine_editor.js", "review_tabs.js", "review.js")
    _css = bundle("base.css", "review.css")

    selection = traitlets.Any([]).tag(sync=True)
    _page: Any = traitlets.Dict().tag(sync=True)

    def __init__(self, memory: Memory, desktop: Desktop | None = None, task: str | None = None) -> None:
        self.memory, self._desktop, self._pages = memory, desktop, Pages(memory, task, desktop is not None)
        super().__init__(selection=[], _page=self._pages.read())

    def refresh(self) -> None:
        """Show what has changed in the memory meanwhile. It returns at once."""
        self._worker.submit(lambda: self._call("go", {}))

    def wait(self, timeout: float | None = None) -> bool:
        """Block until what was asked of the panel is done. False if the time ran out first."""
        return self._worker.wait(timeout)

    @traitlets.validate("selection")
    def _ids(self, proposal: Any) -> list[int]:
        return step_ids(self._pages.store, proposal["value"], deleted_too=True)

    def _call(self, call: str, args: dict[str, Any]) -> Any:
        """After a change, send the page anew, and give the notice: its `text`, and the call that would `undo` it."""
        if call in QUESTIONS:
            return super()._call(call, args)
        self._since = self._pages.last_change()
        self._undo: tuple[str, dict[str, Any]] | None = None
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", UserWarning)
                said = super()._call(call, args)
        finally:
            self._page = self._pages.read()
        if call in ("steps", "consolidate", "forget"):
            self._undo = next((("undo", {"change": c}) for c in self._pages.archived_by() if c > self._since), None)
        warned = [str(each.message) for each in caught if each.category is UserWarning]
        return said and {"text": " ".join([said, *warned]), "undo": self._undo}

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
        done, method, *arguments = VERBS[verb]
        getattr(self.memory, method)(ids, *arguments)
        self.selection = []
        return f"{done} {counted(len(ids), 'step')}."

    def _do_rule(self, verb: str, id: int) -> str:
        done, method, *arguments = VERBS[verb]
        for rule in self._pages.found if self._pages.tab == "rules" else rules(self.memory, archived=True):
            if rule.id == id:
                getattr(rule, method)(*arguments)
                return f"{done} rule {id}."
        return f"Rule {id} is no longer in the memory."

    def _do_delete(self, ids: list[int]) -> str:
        gone = self.memory.delete(ids)
        self.selection = []
        more = len(set(gone) - set(ids))
        return f"Deleted {counted(len(gone), 'step')}" + (f", {more} of them repeats or corrections." if more else ".")

    def _do_edit(self, id: int, **changes: Any) -> str:
        self.memory.edit(id, **changes)
        return f"Saved step #{id}."

    def _screen_at(self, text: str, row: int, side: str) -> tuple[Screen | None, Action | None]:
        if side == "Now" and self._desktop:
            return perceive(Frame(self._desktop.screenshot(), getattr(self._desktop, "tree", lambda: None)())), None
        found = self._pages.known
        return routine_editor.screen_at(found, text.split("\n"), row, side == "After") if found else (None, None)

    def _do_draft(self, text: str, row: int, side: str, has: str | None = None) -> dict[str, Any]:
        """The draft's numbers, its diff or its fault, and the row's picture unless the page `has` it."""
        found, (screen, action) = self._pages.known, self._screen_at(text, row, side)
        answer = routine_editor.verdict_on(text, found.routine if found else None)
        answer["numbers"] = routine_editor.numbers_of(text.split("\n"))
        if (key := f"{screen.frame.key} {action}" if screen else None) != has:
            answer["picture"] = screen and picture(screen.frame, action) | {"key": key}
        return answer

    def _do_point(self, text: str, row: int, side: str, point: tuple[int, int], reads: bool) -> list[str]:
        screen, _ = self._screen_at(text, row, side)
        return routine_editor.rows_for(self._pages.known, screen, *point, reads) if screen else []

    def _do_save(self, text: str) -> str:
        self.memory.add(routine := Routine(text))
        self._pages.go(task=(task := known(self.memory, routine.task).key))
        self._undo = "undo_version", {"task": task}
        return f"Saved version {len(versions(self.memory, task))} of {routine.task!r}. New runs follow it."

    def _do_undo_version(self, task: str) -> str:
        self._undo = "save", {"text": "\n".join(plain_lines(versions(self.memory, task).undo()))}
        return "Took the newest version back."

    def _do_session_warning(self, id: int) -> tuple[str, str]:
        """The question before a step's session is deleted, and what would go with it."""
        session = self._pages.step(id).session
        about, own = self._pages.sessions()[session], self.memory.table(session=session, archived=None)
        more = len(with_followers(self._pages.store, own)) - len(own)
        shown = self.memory.table(task=about["task"], kind=SHOWN, failed=False).session
        consequence = f"Its {counted(len(own), 'step')} and their pictures go for good"
        consequence += f", and so do {counted(more, 'step')} of runs and corrections that followed it." if more else "."
        consequence += " It is the task's only demonstration." * (set(shown) == {session})
        return f"Delete {about['name']} of “{about['task']}”?", consequence

    def _do_delete_session(self, id: int) -> str:
        return self._do_delete(self.memory.table(session=self._pages.step(id).session, archived=None).index.tolist())

    def _do_blank(self, id: int, box: list[float]) -> str:
        self.memory.blank(box, self._pages.step(id).session)
        return f"Blanked that region in the pictures of {self._steps_changed()}."

    def _do_secret(self, text: str, name: str) -> str:
        routines = counted(len(self._pages.routines_with(text)), "edited routine")
        self.memory.mark_secret(text, name)
        return f"Erased the secret {name!r} from {self._steps_changed()} and {routines}."

    def _steps_changed(self) -> str:
        """By the call that is under way."""
        return counted(self._pages.store.one("SELECT count(DISTINCT step) FROM log WHERE id > ?", self._since), "step")

    def _do_dismiss(self, kind: str, steps: list[int], dismissed: bool) -> str:
        self.memory.dismiss(pd.DataFrame({"kind": [kind], "steps": [steps]}), dismissed)
        self._undo = "dismiss", {"kind": kind, "steps": steps, "dismissed": not dismissed}
        return "Dismissed the finding. It comes back if the step fails anew." if dismissed else "The finding is back."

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
        return self._do_steps("Restore", self._pages.archived_by().get(change, []))

    def __repr__(self) -> str:
        return f"<Review of {self.memory!r}>"
