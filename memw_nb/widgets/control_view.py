"""The widgets of the `control` panel, and their places."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import ipywidgets as ipw

from memw_nb.states.colours import colour_of
from memw_nb.states.states import States
from memw_nb.widgets.live_screen import LiveScreen
from memw_nb.widgets.parts import button, column, html, line, on_input, row, set_children, set_visible, styled
from memw_nb.widgets.policy_menu import PolicyMenu

SPEEDS = {"slow": 2.0, "normal": 0.5, "fast": 0.0}
"""Seconds for which a running panel shows each action before it is done."""
MOST_BOXES = 60


class ControlView:
    """Its widgets call the methods of a `ControlPanel`, which fills them in and lays out `bar`, `main` and `side`."""

    def __init__(self, panel: Any, screen: LiveScreen) -> None:
        running = [
            button("Step", "step-forward", panel.step, "Do the action that is shown"),
            button("Run", "play", panel.resume, "Go on to the end, or to a breakpoint", "primary"),
            button("Pause", "pause", panel.pause, "Wait after the action under way"),
            button("Stop", "stop", panel.stop, "End the run before its next action", "danger"),
            button("Again", "refresh", panel.restart, "Start the task again"),
        ]
        answers = [
            button("Approve", "check", panel.approve, "Allow this action, now and in later runs", "success"),
            button("Reject", "times", panel.reject, "Refuse this action"),
            button("Accept", "check", panel.accept, "The last step was fine, this once"),
            button("Skip step", "forward", panel.skip, "Leave out the step that is due, this once"),
            button("Retry", "repeat", panel.resume, "Look at the screen again, and go on if it fits now"),
            button("Start over", "refresh", panel.restart, "Start the task again"),
            button("Only this time", "check", lambda: panel._settle(False), "The routine stays as it is", "primary"),
            button("Always", "save", lambda: panel._settle(True), "Change the routine, for every later run and row"),
            button("Cancel", "times", lambda: panel._settle(None), "Do not make this correction"),
            button("Undo correction", "undo", panel.undo_correction, "Forget your last correction"),
        ]
        verdicts = [
            button("Good", "thumbs-up", lambda: panel.verdict(True, panel._shown), "Its memories gain value"),
            button("Bad", "thumbs-down", lambda: panel.verdict(False, panel._shown), "Its memories lose value"),
        ]
        for_rows = [
            button("Redo row", "repeat", lambda: panel.retry_row(self.failures.value), "It was not saved: run it anew"),
            button("Give up row", "level-down", panel.next_row, "Leave this row undone, and go to the next"),
        ]
        self._panel, self.screen = panel, screen
        self.buttons = {each.description: each for each in running + answers + verdicts + for_rows}
        self.routine, self.history, self.map, self.recalled = html("grow"), html("grow"), html("grow"), html()
        self.heading, self.reason, self.expected = html("grow", "task"), html("reason"), html("expected")
        self.failures = styled(ipw.Dropdown(description="Failed rows"), "grow")
        self.timeline = timeline = styled(ipw.IntSlider(0, 0, 0, description="Timeline", readout=False), "grow")
        on_input(self.failures, "index", lambda: panel.show_row(self.failures.value))
        on_input(
            timeline, "value", lambda: panel.seek(timeline.value if timeline.value < len(panel.run.steps) else None)
        )
        self.policies = PolicyMenu(panel.agent, panel.set_policy, screen.ask_if_seen)
        speed = ipw.Dropdown(options=list(SPEEDS), description="Speed", layout={"width": "136px", "flex": "none"})
        ipw.link((panel, "speed"), (speed, "value"))
        self._boxes = column([], "grow")
        self.atlas = row([self.map, column([ipw.HTML(line("Break on", "head")), self._boxes], "breaks")], "atlas")
        self.bar = [self.heading, *running, panel._edit_button, self.policies]
        self.main = [screen, row([timeline, speed, *verdicts]), row([self.failures, *for_rows], "end"), self.recalled]
        self.side = [self.reason, row(answers, "wrap"), self.expected, self.routine, self.history, self.atlas]

    def offer_failures(self, positions: Iterable[int], chosen: int | None) -> None:
        self.failures.options = (("none chosen", None), *((f"row {position + 1}", position) for position in positions))
        self.failures.value = chosen
        set_visible(self.failures, len(self.failures.options) > 1)

    def offer_breakpoints(self, states: States) -> None:
        boxes = []
        for state in list(states)[:MOST_BOXES]:
            name, layout = state.name, {"border_left": f"3px solid {colour_of(state.label)}"}
            is_set = name in self._panel.breakpoints
            boxes.append(ipw.Checkbox(is_set, description=name, tooltip=name, indent=False, layout=layout))
            on_input(boxes[-1], "value", partial(self._toggle_breakpoint, name))
        set_children(self._boxes, boxes)

    def _toggle_breakpoint(self, name: str) -> None:
        self._panel._breakpoints ^= {name}
