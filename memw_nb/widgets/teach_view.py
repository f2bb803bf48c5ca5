"""The widgets of the `teach` panel, and their places."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import ipywidgets as ipw

from memw_nb.widgets.live_screen import LiveScreen
from memw_nb.widgets.parts import button, column, html, line, row, set_children, styled
from memw_nb.widgets.pointing import ACT, HINTS


class TeachView:
    """Its widgets call the methods of a `TeachPanel`, which fills them in and lays out `bar`, `main` and `side`."""

    def __init__(self, panel: Any, screen: LiveScreen, task: str) -> None:
        self._panel, self.screen = panel, screen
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
        self.buttons = {each.description: each for each in made}
        self.status, self.message, self.routine = html("task"), html(), html("grow", "understood")
        self.task = styled(ipw.Text(task, placeholder="Name the task, such as: export report"), "grow")
        self._name = styled(ipw.Text(placeholder="Its name"), "grow")
        self._name.on_msg(lambda _widget, said, _: said.get("event") == "submit" and self.buttons["Parameter"].click())
        self.edits, self._keys = column([row(made[5:8]), row([self._name, *made[8:]])]), row([], "wrap")
        self.tool = ipw.ToggleButtons(options=[ACT, *HINTS], tooltips=["Click as usual", *HINTS.values()])
        self._value_name = styled(ipw.Text(placeholder="Name the value (optional)"), "grow")
        self.tools = row([self.tool, self._value_name])
        self.bar, self.main = [self.status, self.task, *made[:5], panel._edit_button], [screen, self.tools]
        self.side = [ipw.HTML(line("What you did", "head")), steps, self.edits, self._keys, self.routine, self.message]

    def offer_keys(self, keys: Mapping[str, str]) -> None:
        """Show a button for each row's key, which removes it."""
        removals = {f"{name} = {value!r}": partial(self._panel.unmark_key, name) for name, value in keys.items()}
        if [each.description for each in self._keys.children] != list(removals):
            set_children(
                self._keys, [button(k, "times", call, "Remove this row's key") for k, call in removals.items()]
            )

    def clear_names(self) -> None:
        self._name.value, self._value_name.value, self.tool.value = "", "", ACT

    def take_name(self) -> str:
        name, self._value_name.value = self._value_name.value.strip(), ""
        return name

    def _name_chosen(self, edit: Callable[[int, str], None]) -> None:
        name, self._name.value = self._name.value.strip(), ""
        edit(self.steps.index, name)
