"""The widgets of the `teach` panel, and their places."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Protocol

import ipywidgets as ipw

from memw_nb.widgets.editor_slot import EditorSlot
from memw_nb.widgets.live_screen import LiveScreen
from memw_nb.widgets.parts import button, close_tree, column, line, row, styled
from memw_nb.widgets.pointing import ACT, HINTS


class Edits(Protocol):
    """What the view's buttons call."""

    def start(self) -> object: ...
    def resume(self) -> object: ...
    def stop(self) -> object: ...
    def undo(self) -> object: ...
    def add(self) -> object: ...
    def edit_routine(self) -> object: ...
    def unmark_key(self, name: str, /) -> object: ...
    def trim(self, start: int, stop: int = ..., /) -> object: ...
    def drop(self, position: int, /) -> object: ...
    def name_param(self, position: int, name: str, /) -> None: ...
    def mark_secret(self, position: int, name: str, /) -> None: ...


class TeachView:
    def __init__(self, panel: Edits, screen: LiveScreen, task: str) -> None:
        self._panel = panel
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
            button("Parameter", "tag", lambda: self._name_chosen(panel.name_param), "Let a run choose this value"),
            button("Secret", "lock", lambda: self._name_chosen(panel.mark_secret), "Erase this text everywhere"),
        ]
        self.screen, self.buttons = screen, {each.description: each for each in made}
        self.status, self.message = styled(ipw.HTML(), "task"), ipw.HTML(layout={"flex": "none"})
        self.task = styled(ipw.Text(task, placeholder="Name the task, such as: export report"), "grow")
        self._name = styled(ipw.Text(placeholder="Its name"), "grow")
        self._name.on_msg(self._submitted)
        self.editor = column([row(made[5:8]), row([self._name, *made[8:]])], "editor")
        self.tool = styled(
            ipw.ToggleButtons(options=[ACT, *HINTS], tooltips=["Click as usual", *HINTS.values()]), "tool"
        )
        self._value_name = styled(ipw.Text(placeholder="Name the value (optional)"), "grow")
        self.tools, self.routine = row([self.tool, self._value_name]), styled(ipw.HTML(), "grow", "understood")
        self._keys = styled(row([]), "wrap")
        listed = [ipw.HTML(line("What you did", "head")), steps, self.editor, self._keys]
        aside, main = column([*listed, self.routine, self.message], "aside"), column([screen, self.tools], "main")
        body = ipw.HBox([main, aside])
        self.slot = EditorSlot(body, panel.edit_routine)
        self.rows = [row([self.status, self.task, *made[:5], self.slot.button], "toolbar"), body, self.slot]

    def offer_keys(self, keys: Mapping[str, str]) -> None:
        """A button for each row's key, which removes it."""
        old, labels = self._keys.children, {f"{name} = {value!r}": name for name, value in keys.items()}
        if [each.description for each in old] != list(labels):
            self._keys.children = [
                button(label, "times", partial(self._panel.unmark_key, name), "Remove this row's key")
                for label, name in labels.items()
            ]
            for each in old:
                close_tree(each)

    def clear_names(self) -> None:
        self._name.value, self._value_name.value, self.tool.value = "", "", ACT

    def take_name(self) -> str:
        name, self._value_name.value = self._value_name.value.strip(), ""
        return name

    def _submitted(self, _widget: object, message: dict[str, str], _buffers: object) -> None:
        if message.get("event") == "submit":  # Enter
            self.buttons["Parameter"].click()

    def _name_chosen(self, edit: Callable[[int, str], None]) -> None:
        name, self._name.value = self._name.value.strip(), ""
        edit(self.steps.index, name)
