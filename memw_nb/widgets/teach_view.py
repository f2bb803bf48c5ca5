"""The widgets of the `teach` panel, and what they show of a demonstration."""

from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any

import ipywidgets as ipw

from memw_nb.memory.memory import Memory
from memw_nb.perception.labelled import read_value, table_at, value_at
from memw_nb.perception.screen import Screen, perceive
from memw_nb.perception.targets import action_in_words
from memw_nb.routines.library import UnknownTask, routine
from memw_nb.sessions.actions import Action, Click, Pointed, Read, Type
from memw_nb.sessions.session import Session, Step
from memw_nb.widgets import run_html
from memw_nb.widgets.base import Worker
from memw_nb.widgets.live_screen import LiveScreen
from memw_nb.widgets.panel import button, column, html, line, note, pill, row, set_children, set_visible, styled

UNNAMED = "unnamed task"
ACT, READ, TABLE, KEY = "Act", "Read value", "Read table", "Row key"
HINTS = {
    ACT: "Click and type on the picture. Stop lets you edit.",
    READ: "Click the value that a run should read.",
    TABLE: "Click any cell of the table that a run should read.",
    KEY: "Click the text that names the row. A run is given another, and acts in that row.",
}


class TeachView:
    """Its widgets call the methods of a `TeachPanel`, which lays out `bar`, `main` and `side`."""

    def __init__(self, panel: Any, screen: LiveScreen, task: str) -> None:
        self._panel, self.screen, self._reader = panel, screen, Worker(panel._keep_error, panel._draw)
        self._aims: dict[object, str] = {}
        self._understood: object = None
        steps = self.steps = styled(ipw.Select(rows=2), "grow", "steps")
        made = [
            button("Record", "circle", panel.start, "Record anew, from the screen as it is"),
            button("Continue", "play", panel.resume, "Go on recording after the last step"),
            button("Stop", "stop", panel.stop, "End the recording, to edit it"),
            button("Undo", "undo", panel.undo, "Take back the last step or edit"),
            button("Add to memory", "plus", panel.add, "Keep this demonstration", "primary"),
            button("Start here", "step-backward", lambda: panel.trim(steps.index), "Drop the steps before this one"),
            button("End here", "step-forward", lambda: panel.trim(0, steps.index + 1), "Drop the steps after this one"),
            button("Drop", "trash", lambda: panel.drop(steps.index), "Drop this step"),
            button("Parameter", "tag", lambda: panel.name_param(steps.index, taken(self.name)), "Let a run choose it"),
            button("Secret", "lock", lambda: panel.mark_secret(steps.index, taken(self.name)), "Erase it everywhere"),
        ]
        self.buttons = {each.description: each for each in made}
        self.status, self.message, self.routine = html("task"), html(), html("grow", "understood")
        self.task = styled(ipw.Text(task, placeholder="Name the task, such as: export report"), "grow")
        self.name = styled(ipw.Text(placeholder="Its name"), "grow")
        self.value_name = styled(ipw.Text(placeholder="Name the value (optional)"), "grow")
        self.tool = ipw.ToggleButtons(options=list(HINTS), tooltips=list(HINTS.values()))
        self.edits, self.keys = column([row(made[5:8]), row([self.name, *made[8:]])]), row([], "wrap")
        self.tools = row([self.tool, self.value_name])
        self.name.on_msg(lambda _widget, said, _: said.get("event") == "submit" and self.buttons["Parameter"].click())
        for widget in (self.task, self.tool):
            widget.observe(lambda _: panel._draw(), "value")
        self.bar, self.main = [self.status, self.task, *made[:5], panel._edit_button], [screen, self.tools]
        self.side = [ipw.HTML(line("What you did", "head")), steps, self.edits, self.keys, self.routine, self.message]

    def draw(self) -> None:
        panel, session = self._panel, self._panel._session
        steps, added, recording = list(session.steps), session is panel._added, panel._recording is not None
        if (version := (panel.task, steps, session.values)) != self._understood:
            self._understood, copy = version, Session(panel.task or UNNAMED, steps, values=session.values)
            self._reader.submit(partial(self._understand, copy, version))
        idle = "added" if added else "stopped" if steps else "ready"
        self.status.value = pill("recording" if recording else "working" if panel._worker.busy else idle)
        labels = (*map(self.words, steps), *["typing…"][: len(panel._echo.text)])
        if (options := tuple(zip(labels, count()))) != self.steps.options:
            chosen = len(labels) - 1 if recording else self.steps.index  # which scrolls the newest into view
            self.steps.options, self.steps.index = options, chosen if chosen in range(len(labels)) else None
        action = steps[self.steps.index].action if self.steps.index in range(len(steps)) else None
        editing = bool(steps) and not (recording or added)
        enabled = {
            **dict.fromkeys(("Start here", "End here", "Drop"), action is not None),
            **{"Record": not recording, "Continue": editing, "Stop": recording, "Undo": panel._can_undo},
            "Parameter": isinstance(action, Click | Type),
            "Secret": isinstance(action, Type) and not action.secret,
            "Add to memory": labels and not added,
        }
        for name, made in self.buttons.items():
            made.disabled = not enabled[name] or (panel._worker.busy and not recording)
        self.task.disabled, self.screen.takes_input = added, (on_picture := recording and not panel._by_hand)
        for part, is_shown in ((self.edits, editing), (panel._edit_button, added), (self.tools, on_picture)):
            set_visible(part, is_shown)
        by_hand = "Work in the program, then come back and press Stop, or press the stop hotkey."
        at_rest = "Choose a step to see or edit it." if editing else "Press Record to demonstrate a task."
        self.screen.hint = HINTS[self.tool.value] if on_picture else by_hand if recording else at_rest
        keys = {f"{k} = {value!r}": partial(panel.unmark_key, k) for k, value in session.values.items() if not added}
        if [each.description for each in self.keys.children] != list(keys):
            set_children(self.keys, [button(k, "times", call, "Remove this row's key") for k, call in keys.items()])
        names = f" Parameters: {', '.join(session.params)}." if session.params else ""
        kept = f"The memory now knows {session.task!r}.{names}" if added else ""
        self.message.value = note(panel._error, "error") or note(kept, "added")

    def words(self, step: Step) -> str:
        action, key = step.action, (step.before.key, step.action)
        if isinstance(action, Type):
            return f"type the secret {{{action.name}}}" if action.secret else str(action)
        if isinstance(action, Pointed) and key not in self._aims:
            self._aims[key] = str(action)  # until its screen has been read, which must not hold up the next click
            self._reader.submit(lambda: self._aims.update({key: _aim_in_words(action, perceive(step.before))}))
        name = f" as {action.name}" if isinstance(action, Click) and action.name else ""
        return self._aims.get(key, str(action)) + name

    def _understand(self, shown: Session, version: object) -> None:
        """Show the routine that this demonstration alone would give."""
        if version == self._understood:  # else it has grown meanwhile
            said = ""
            with Memory(encoder=self._panel._memory.encoder) as scratch, suppress(UnknownTask):  # no step may count yet
                scratch.add(shown, trusted=True)
                learnt = routine(scratch, shown.task)
                given = [f"{name} = {value!r}" if value else name for name, value in learnt.defaults.items()]
                said = run_html.routine(learnt) + (line(f"Parameters: {', '.join(given)}", "quiet") if given else "")
                said += "".join(note(f"Unsure: {doubt}", "stuck") for doubt in learnt.doubts)
            with self._panel._drawing:
                self.routine.value = said if version == self._understood else self.routine.value


def taken(box: ipw.Text) -> str:
    """Empty a text box, and give what it held."""
    text, box.value = box.value.strip(), ""
    return text


def _aim_in_words(action: Action, screen: Screen) -> str:
    """With what a read took."""
    words = action_in_words(action, screen)
    if isinstance(action, Read) and action.table and (table := table_at(screen, (action.x, action.y))):
        return f"{words} = a table with {len(table.rows)} rows in view"
    if isinstance(action, Read) and (value := value_at(screen, (action.x, action.y))):
        return f"{words} = {read_value(screen, value).text!r}"
    return words
