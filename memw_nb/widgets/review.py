"""`review`: read and change what a memory holds. Every button is one public call."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import traitlets

from memw_nb.desktop.protocol import Desktop, require_desktop
from memw_nb.display import counted
from memw_nb.lifecycle.consolidation import consolidate
from memw_nb.lifecycle.forgetting import forget
from memw_nb.memory.erasure import with_followers
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.memory.steps import SHOWN, step_ids
from memw_nb.perception.screen import perceive
from memw_nb.routines.library import known
from memw_nb.routines.routine import Routine, plain_lines
from memw_nb.routines.versions import versions
from memw_nb.sessions.frame import Frame
from memw_nb.widgets import routine_editor
from memw_nb.widgets.base import ScriptedWidget, bundle, require_front_end
from memw_nb.widgets.parts import in_words
from memw_nb.widgets.review_pages import Pages, picture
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
UNDONE = ("steps", "consolidate", "forget")
"""The calls whose archiving the notice offers to take back."""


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

    _esm = bundle("review_parts.js", "review_detail.js", "routine_editor.js", "review.js")
    _css = Path(__file__).with_suffix(".css")

    selection = traitlets.Any([]).tag(sync=True)
    _page: Any = traitlets.Dict().tag(sync=True)
    _notice: Any = traitlets.Dict().tag(sync=True)
    _busy = traitlets.Bool(False).tag(sync=True)

    def __init__(self, memory: Memory, desktop: Desktop | None = None, task: str | None = None) -> None:
        self.memory, self._desktop, self._pages = memory, desktop, Pages(memory, task)
        self._undo: dict[str, Any] | None = None
        """The request that takes the present call back."""
        self._worker = Worker(self._report, lambda: self.set_trait("_busy", False))
        super().__init__(selection=[], _page=self._read())
        self.on_msg(lambda _widget, request, _buffers: self._ask(**request))

    def refresh(self) -> None:
        """Show what has changed in the memory meanwhile. It returns at once."""
        self._ask("go")

    def wait(self, timeout: float | None = None) -> bool:
        """Block until what was asked of the panel is done. False if the time ran out first."""
        return self._worker.wait(timeout)

    @traitlets.validate("selection")
    def _ids(self, proposal: Any) -> list[int]:
        return step_ids(Experience(self.memory).store, proposal["value"], deleted_too=True)

    def _read(self) -> dict[str, Any]:
        return self._pages.read() | {"hasDesktop": self._desktop is not None}

    def _ask(self, do: str, **arguments: Any) -> None:
        def job() -> None:
            self._busy, self._undo = True, None
            self._notice = self._notice if do in ("go", "follow") and self._notice.get("undo") else {}
            try:
                last = self._pages.last_change()
                with warnings.catch_warnings(record=True) as caught:
                    warnings.simplefilter("always", UserWarning)
                    said = getattr(self, f"_do_{do}")(**arguments)
            finally:
                self._page = self._read()
            if said:
                text = " ".join([said, *(str(each.message) for each in caught if each.category is UserWarning)])
                change = self._pages.archiving_since(last) if do in UNDONE else None
                self._notice = {"text": text, "undo": {"do": "undo", "change": change} if change else self._undo}

        self._worker.submit(partial(self._check_draft, **arguments) if do == "draft" else job)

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

    def _do_edit(self, id: int, **changes: Any) -> str:
        self.memory.edit(id, **changes)
        return f"Saved step #{id}."

    def _do_rule(self, verb: str, id: int) -> str:
        RULE_CALLS[verb](self._pages.rule(id))
        return f"{verb} rule {id}."

    def _check_draft(
        self, asked: float, text: str, row: int, side: str, has: str | None = None, point: list[Any] | None = None
    ) -> None:
        """A draft and its screens travel as messages, so that a saved notebook holds neither."""
        found, rows = self._pages.known, text.split("\n")
        screen, action = routine_editor.screen_at(found, rows, row, side == "After") if found else (None, None)
        if side == "Now" and self._desktop:
            tree = getattr(self._desktop, "tree", lambda: None)()
            screen, action = perceive(Frame(self._desktop.screenshot(), tree)), None
        answer = {"asked": asked, "numbers": routine_editor.numbers_of(rows)}
        answer |= routine_editor.verdict_on(text, found.routine if found else None)
        if (key := f"{screen.frame.key} {action}" if screen else None) != has:
            answer["picture"] = screen and picture(screen.frame, action) | {"key": key}
        self.send(answer)
        if point and screen:
            self._notice = {}
            self.send({"asked": asked, "pointed": routine_editor.rows_for(found, screen, *point)})

    def _do_save(self, text: str) -> str:
        self.memory.add(routine := Routine(text))
        self.send({"saved": text})
        self._pages.go(task=(task := known(self.memory, routine.task).key))
        self._undo = {"do": "undo_version", "task": task}
        return f"Saved version {len(versions(self.memory, task))} of {routine.task!r}. New runs follow it."

    def _do_undo_version(self, task: str) -> str:
        undone = versions(self.memory, task).undo()
        self._undo = {"do": "save", "text": "\n".join(plain_lines(undone))}
        return "Took the newest version back."

    def _do_weigh_session(self, id: int) -> None:
        """Ask before it is deleted, and say what goes with it."""
        session = self._pages.step(id).session
        about, own = self._pages.sessions()[session], self.memory.table(session=session, archived=None)
        more = len(with_followers(Experience(self.memory).store, own)) - len(own)
        shown = self.memory.table(task=about["task"], kind=SHOWN, failed=False).session
        consequence = f"Its {counted(len(own), 'step')} and their pictures go for good"
        consequence += f", and so do {counted(more, 'step')} of runs and corrections that followed it." if more else "."
        consequence += " It is the task's only demonstration." * (set(shown) == {session})
        question = f"Delete {about['name']} of “{about['task']}”?"
        self.send({"question": question, "consequence": consequence, "request": {"do": "delete_session", "id": id}})

    def _do_delete_session(self, id: int) -> str:
        return self._do_delete(self.memory.table(session=self._pages.step(id).session, archived=None).index.tolist())

    def _do_blank(self, id: int, box: list[float]) -> str:
        last = self._pages.last_change()
        self.memory.blank(box, self._pages.step(id).session)
        return f"Blanked that region in the pictures of {counted(self._pages.changed_since(last), 'step')}."

    def _do_secret(self, text: str, name: str) -> str:
        last, routines = self._pages.last_change(), self._pages.routines_with(text)
        self.memory.mark_secret(text, name)
        steps = counted(self._pages.changed_since(last), "step")
        return f"Erased the secret {name!r} from {steps} and {counted(len(routines), 'edited routine')}."

    def _do_dismiss(self, kind: str, steps: list[int], dismissed: bool) -> str:
        self.memory.dismiss(pd.DataFrame({"kind": [kind], "steps": [steps]}), dismissed)
        self._undo = {"do": "dismiss", "kind": kind, "steps": steps, "dismissed": not dismissed}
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
        return self._do_steps("Restored", self._pages.archived_by().get(change, []))

    def __repr__(self) -> str:
        return f"<Review of {self.memory!r}>"
