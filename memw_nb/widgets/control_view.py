"""The widgets of the `control` panel, and their places."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Protocol

import ipywidgets as ipw

from memw_nb.agent.agent import Agent
from memw_nb.states.drawing import colour_of
from memw_nb.states.states import States
from memw_nb.widgets.editor_slot import EditorSlot
from memw_nb.widgets.live_screen import LiveScreen
from memw_nb.widgets.parts import button, close_tree, column, line, row, set_visible, styled
from memw_nb.widgets.policy_menu import PolicyMenu

SPEEDS = {"slow": 2.0, "normal": 0.5, "fast": 0.0}
"""Seconds for which a running panel shows each action before it is done."""
MOST_BOXES = 60


class Controls(Protocol):
    """What the view's buttons call."""

    agent: Agent
    breakpoints: Any
    _shown: int | None

    def step(self) -> object: ...
    def resume(self) -> object: ...
    def pause(self) -> object: ...
    def stop(self) -> object: ...
    def restart(self) -> object: ...
    def approve(self) -> object: ...
    def reject(self) -> object: ...
    def accept(self) -> object: ...
    def skip(self) -> object: ...
    def next_row(self) -> object: ...
    def retry_row(self, position: int, /) -> object: ...
    def edit_routine(self) -> object: ...
    def _settle(self, always: bool | None, /) -> object: ...
    def undo_correction(self) -> object: ...
    def verdict(self, good: bool, step: int | None, /) -> object: ...
    def set_policy(self, policy: Any, /) -> None: ...


class ControlView:
    def __init__(self, panel: Controls, screen: LiveScreen) -> None:
        made = [
            button("Step", "step-forward", panel.step, "Do the action that is shown"),
            button("Run", "play", panel.resume, "Go on to the end, or to a breakpoint", "primary"),
            button("Pause", "pause", panel.pause, "Wait after the action under way"),
            button("Stop", "stop", panel.stop, "End the run before its next action", "danger"),
            button("Again", "refresh", panel.restart, "Start the task again"),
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
            button("Good", "thumbs-up", lambda: panel.verdict(True, panel._shown), "Its memories gain value"),
            button("Bad", "thumbs-down", lambda: panel.verdict(False, panel._shown), "Its memories lose value"),
        ]
        self.failures = styled(ipw.Dropdown(description="Failed rows"), "grow")
        for_rows = [
            button("Redo row", "repeat", lambda: panel.retry_row(self.failures.value), "It was not saved: run it anew"),
            button("Give up row", "level-down", panel.next_row, "Leave this row undone, and go to the next"),
        ]
        self._panel, self.screen, self.buttons = panel, screen, {each.description: each for each in made + for_rows}
        self.heading, self.reason = styled(ipw.HTML(), "grow"), styled(ipw.HTML(), "reason")
        self.history, self.map, self.recalled = styled(ipw.HTML(), "grow"), styled(ipw.HTML(), "grow"), ipw.HTML()
        self.routine = styled(ipw.HTML(), "grow")
        self.timeline = styled(ipw.IntSlider(0, 0, 0, description="Timeline", readout=False), "grow")
        self.policies = PolicyMenu(panel.agent, panel.set_policy, screen.ask_if_seen)
        self.boxes = column([], "grow")
        speed = ipw.Dropdown(options=list(SPEEDS), description="Speed", layout={"width": "136px", "flex": "none"})
        ipw.link((panel, "speed"), (speed, "value"))
        breakpoints = column([ipw.HTML(line("Break on", "head"), layout={"flex": "none"}), self.boxes], "breaks")
        timeline, row_bar = row([self.timeline, speed, *made[-2:]]), row([self.failures, *for_rows], "row-bar")
        main = column([screen, timeline, row_bar, self.recalled], "main")
        self.atlas, self.expected = row([self.map, breakpoints], "atlas"), styled(ipw.HTML(), "expected")
        answers = styled(row(made[5:-2]), "wrap")
        aside = column([self.reason, answers, self.expected, self.routine, self.history, self.atlas], "aside")
        body = ipw.HBox([main, aside])
        self.editor = EditorSlot(body, panel.edit_routine)
        toolbar = row([self.heading, *made[:5], self.editor.button, self.policies], "toolbar")
        self.rows = [toolbar, body, self.editor]

    def offer_failures(self, positions: Iterable[int]) -> None:
        options = (("none chosen", None), *((f"row {position + 1}", position) for position in positions))
        if options != self.failures.options:
            self.failures.options = options
        set_visible(self.failures, len(options) > 1)

    def offer_breakpoints(self, states: States) -> None:
        old, boxes = self.boxes.children, []
        for state in list(states)[:MOST_BOXES]:
            name = state.name
            boxes.append(ipw.Checkbox(name in self._panel.breakpoints, description=name, tooltip=name, indent=False))
            boxes[-1].layout.border_left = f"3px solid {colour_of(state.label)}"
            boxes[-1].observe(partial(self._ticked, name), "value")
        self.boxes.children = boxes
        for box in old:
            close_tree(box)

    def tick_breakpoints(self) -> None:
        for box in self.boxes.children:
            box.value = box.description in self._panel.breakpoints

    def _ticked(self, name: str, change: Any) -> None:
        if change["new"] != (name in self._panel.breakpoints):
            self._panel.breakpoints ^= {name}
