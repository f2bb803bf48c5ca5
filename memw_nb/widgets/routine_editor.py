"""The kernel's side of a routine's editor: what a draft's rows are, where its fault is, and what each row showed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memw_nb.desktop.protocol import Desktop
from memw_nb.display import jpeg_url
from memw_nb.errors import FormatError, MemwError
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.perception.screen import Screen, perceive
from memw_nb.recorder.watcher import Watcher
from memw_nb.routines.language.routine import Routine, assemble, lines_of, outline, plain_lines
from memw_nb.routines.language.syntax import Do, Step, Value, escaped
from memw_nb.routines.learner.events import Act, Event, events_of
from memw_nb.routines.learner.expressions import Example
from memw_nb.routines.learner.ranking import step_for
from memw_nb.routines.library import Known, known
from memw_nb.routines.queries.finder import Env
from memw_nb.routines.versions import versions
from memw_nb.sessions.actions import Action, Click, Read
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.markers import marked

_NUMBER = re.compile(r"\s*(\d+[.)]?\s+)?")
_STEP_END = r"(\s+(saves|then|#)|\s*$)"
_NO_LINE = re.compile(r"$|#|\{|otherwise\b|look[\w-]+ *=")
"""An empty row, a comment, a declaration, and the data of a look."""


class Editor:
    """Its methods answer the questions of routine_editor.js. A `side` is "Before" or "After" a row, or "Now"."""

    def __init__(self, memory: Memory, desktop: Desktop | None) -> None:
        self._memory, self._desktop = memory, desktop

    def open(self, task: str | None) -> None:
        """Choose this task, or else the first."""
        self._task, self._known = task if task in self._memory.tasks else next(iter(self._memory.tasks), None), None
        with suppress(ValueError):  # its steps may be mere screenshots
            self._known = known(self._memory, self._task) if self._task else None

    def page(self, sessions: dict[str, dict[str, str]]) -> dict[str, Any]:
        page = {"task": self._task, "tasks": self._memory.tasks, "hasDesktop": bool(self._desktop), "rows": []}
        if (found := self._known) is None:
            return page | {"text": "", "params": [], "doubts": [], "uses": [], "versions": []}
        shown = (act.step.session for each in found.demonstrations for act in each.acts[:1] if act.step)
        return page | {
            "text": "\n".join(plain_lines(found.routine)),
            "params": found.routine.params,
            "doubts": found.routine.doubts,
            "uses": [[key, sessions[key]["name"]] for key in shown],
            "versions": [
                {"who": each.who, "time": f"{each.time:%Y-%m-%d %H:%M}" if each.time else "", "diff": each.diff}
                for each in versions(self._memory, found.key)
            ],
        }

    def tasks_with(self, text: str) -> list[str]:
        """The tasks with this text in any stored version of their routines."""
        chains, wanted = Experience(self._memory).versions().items(), escaped(text, "'").casefold()
        return [task for task, chain in chains if any(wanted in (v.text + v.base).casefold() for v in chain)]

    def draft(self, text: str, row: int, side: str, has: str | None = None) -> dict[str, Any]:
        """The draft's numbers, its diff or its fault, and the row's picture unless the page `has` it."""
        answer: dict[str, Any] = {"numbers": numbers_of(text.split("\n"))}
        screen, action = self._screen_at(text, row, side)
        if (key := screen and f"{screen.frame.key} {action}") != has:
            answer["picture"] = screen and picture(screen.frame, action) | {"key": key}
        try:
            draft = Routine(text)
        except ValueError as error:
            found = re.fullmatch(r"line (\d+): (.*)", str(error), re.DOTALL)
            row, words = (int(found[1]) - 1, found[2]) if found else (0, str(error))
            return answer | {"fault": words, "faultRow": min(row, text.count("\n"))}
        all_new = "\n".join(f"+{line}" for line in plain_lines(draft))
        return answer | {"diff": self._known.routine.diff(draft) if self._known else all_new}

    def point(self, text: str, row: int, side: str, point: tuple[int, int], reads: bool) -> list[str]:
        """The step for the control at a point, followed by the data of its look if it has no name."""
        values: dict[str, str] = {}
        if (found := self._known) and (shown := next(iter(found.demonstrations), None)):
            given = {mention.name: mention.text for mention in shown.mentions} | shown.named
            values = {name: given[name] for name in found.routine.params if name in given}
        screen = self._screen_at(text, row, side)[0]
        event = screen and events_of([Act(Read(*point) if reads else Click(*point), screen, None)])[0]
        if not event or (step := step_for([Example(event, Env(values), values)])) is None:
            raise MemwError("Nothing there can be named. Point at a control, or type the step.")
        if step.is_click and step.target and step.target.kind == "field":
            step = Step("set", step.target, Value.of(""))
        return plain_lines(assemble(Value.of("task"), [Do(step)]))[1:]

    def _screen_at(self, text: str, row: int, side: str) -> tuple[Screen | None, Action | None]:
        """With the action that was done on it. A row that nothing demonstrated borrows from its neighbours."""
        if side == "Now" and self._desktop:
            return perceive(Watcher(self._desktop).bare_frame()), None
        if (found := self._known) is None:
            return None, None
        if own := (events := list(_events(found, text.split("\n"))))[row]:
            return (own.after, None) if side == "After" else (own.before, own.acts[0].action)
        earlier = next((event.after for event in events[row::-1] if event), None)
        later = next((event.before for event in events[row:] if event), None)
        first = next((act.before for shown in found.demonstrations for act in shown.acts), None)
        return ((later or earlier) if side == "After" else (earlier or later)) or first, None


def picture(frame: Frame, action: Action | None = None) -> dict[str, Any]:
    """With the action drawn on it; or the error, if the image is lost."""
    try:
        return {"url": jpeg_url(marked(frame, action), 1280), "size": frame.size}
    except FormatError as error:
        return {"error": str(error)}


def numbers_of(rows: list[str]) -> list[int | None]:
    """For each row of a text, the number that its line is printed with. It needs no text that is free of faults."""
    numbers: list[int | None] = []
    count, has_wording, handler = 0, False, None
    for row in rows:
        code = _code(row)
        indent = len(row) - len(code)
        is_line = has_wording and not _NO_LINE.match(code)
        has_wording |= bool(code) and not code.startswith("#")
        if is_line and (handler is None or indent <= handler):
            handler = indent if code.startswith("whenever") else None
            count += handler is None
        numbers.append(count if is_line and handler is None else None)
    return numbers


def _events(found: Known, rows: list[str]) -> Iterator[Event | None]:
    """The event behind each row, from any version: an edit may have taken a step out and put it back."""
    routines = [found.routine, *(routine for _, routine in found.versions)]
    lines = [line for routine in routines for _, line in outline(lines_of(routine)) if found.event_of(line)]
    for row in rows:
        code = _code(row)
        line = next((line for line in lines if re.match(re.escape(str(line)) + _STEP_END, code)), None)
        if line:
            lines.remove(line)  # a step that comes twice has two screens
        yield found.event_of(line)


def _code(row: str) -> str:
    return _NUMBER.sub("", row, count=1)
