"""The widgets of the `control` panel, and what they show of a run."""

from html import escape
from typing import Any

import ipywidgets as ipw

from memw_nb.agent.batch import UNKNOWN
from memw_nb.agent.run import ENDED
from memw_nb.perception.targets import action_in_words
from memw_nb.sessions.actions import Type
from memw_nb.widgets import run_html
from memw_nb.widgets.live_screen import LiveScreen
from memw_nb.widgets.panel import button, html, line, note, on_input, pill, row, set_visible, styled
from memw_nb.widgets.policy_menu import PolicyMenu

SPEEDS = {"slow": 2.0, "normal": 0.5, "fast": 0.0}
"""Seconds for which a running panel shows each action before it is done."""
PROPOSING = ("paused", "needs_approval")


class ControlView:
    """Its widgets call the methods of a `ControlPanel`, which lays out `bar`, `main` and `side`."""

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
            button("Redo row", "repeat", lambda: panel.retry_row(failures.value), "It was not saved: run it anew"),
            button("Give up row", "level-down", panel.next_row, "Leave this row undone, and go to the next"),
        ]
        self._panel, self.screen, self.policies = panel, screen, PolicyMenu(panel.agent, panel.set_policy)
        self.buttons = {each.description: each for each in running + answers + verdicts + for_rows}
        self.routine, self.history, self.recalled = html("grow", "place"), html("grow"), html()
        self.heading, self.reason, self.expected = html("grow", "task"), html("reason"), html("expected")
        self.failures = failures = styled(ipw.Dropdown(description="Failed rows"), "grow")
        self.timeline = slider = styled(ipw.IntSlider(0, 0, 0, description="Timeline", readout=False), "grow")
        on_input(failures, "index", lambda: panel.show_row(failures.value))
        on_input(slider, "value", lambda: panel.seek(slider.value if slider.value < len(panel.run.steps) else None))
        speed = ipw.Dropdown(options=list(SPEEDS), description="Speed", layout={"width": "136px", "flex": "none"})
        ipw.link((panel, "speed"), (speed, "value"))
        self.bar = [self.heading, *running, panel._edit_button, self.policies]
        self.main = [screen, row([slider, speed, *verdicts]), row([failures, *for_rows], "end"), self.recalled]
        self.side = [self.reason, row(answers, "wrap"), self.expected, self.routine, self.history, panel._map.widget]

    def draw(self) -> None:
        panel = self._panel
        run, shown, shown_row, busy = panel.run, panel._shown, panel._shown_row, panel._worker.busy
        live, is_present = run.status not in ENDED, shown is None and shown_row is None
        status = "running" if busy and live else run.status
        self.heading.value = f'<div class="memw-line">{pill(status)}<b>{escape(panel.task)}</b></div>'
        self.reason.value, self.history.value = self._reason(status), run_html.history(run.steps, shown)
        set_visible(self.expected, expects := status == "stuck" and is_present and self.expected.value)
        for part, has_some in ((self.routine, self.routine.value), (self.history, 1), (panel._map.widget, not expects)):
            set_visible(part, has_some and shown_row is None)
        self.timeline.max, self.timeline.value = len(run.steps), len(run.steps) if shown is None else shown
        self.failures.options = (("none chosen", None), *((f"row {at + 1}", at) for at in panel._failures))
        self.failures.value = shown_row
        set_visible(self.failures, panel._failures)
        self._draw_buttons(status, is_present, busy)
        self.screen.takes_input = live and is_present and (panel._correcting or not busy)
        hint = "To correct it, click on the screen or type." * self.screen.takes_input
        hint = hint if shown_row is None else 'This row has failed. Choose "none chosen" to go on.'
        self.screen.hint = hint if shown is None else "The screen before this action. Good and Bad now judge it alone."

    def _draw_buttons(self, status: str, is_present: bool, busy: bool) -> None:
        panel, run, buttons = self._panel, self._panel.run, self.buttons
        has_row = panel._queue and panel._queue.batch.current
        is_stuck, suggests = status in ("stuck", "error"), panel._proposal and panel._proposal.suggestion
        offered = {
            "Approve": status == "needs_approval" or (status == "stuck" and suggests),
            "Reject": status in (*PROPOSING, "running"),
            "Accept": status == "stuck" and run.can_accept,
            "Skip step": status in (*PROPOSING, "stuck") and run.loop.interpreter.place.todo,
            "Retry": is_stuck,
            "Start over": (is_stuck or status in ("stopped", "out_of_steps")) and not has_row,
            "Give up row": is_stuck and has_row,
            "Undo correction": not busy and run.can_undo,
        }
        for name, is_offered in offered.items():
            set_visible(buttons[name], is_offered and is_present and not panel._held)
        for name in ("Only this time", "Always", "Cancel"):
            set_visible(buttons[name], panel._held)
        set_visible(buttons["Redo row"], panel._shown_row is not None)
        set_visible(panel._edit_button, not run.loop.known.unknown)
        buttons["Step"].disabled = buttons["Run"].disabled = not (is_present and (is_stuck or status == "paused"))
        buttons["Pause"].disabled, buttons["Stop"].disabled = status != "running", status in ENDED
        buttons["Reject"].disabled = busy
        for name, good, style in (("Good", True, "success"), ("Bad", False, "danger")):
            buttons[name].button_style = style * (is_given := panel._verdicts.get(panel._shown) is good)
            buttons[name].disabled = busy or is_given or not run.steps

    def _reason(self, status: str) -> str:
        """The HTML that says what comes next, or why nothing does."""
        panel, run, proposal = self._panel, self._panel.run, self._panel._proposal
        if panel._held:  # what a person types may be a password
            words = ("type a text" if isinstance(a, Type) else action_in_words(a, run.screen) for a in panel._held)
            return line(f"Your correction: {', '.join(words)}", "next") + note("Is it for this run alone, or for all?")
        if panel._shown_row in panel._failures:
            outcome, reason = panel._failures[panel._shown_row]
            risk = "It may have been saved. Look in the program before you redo it." * (outcome == UNKNOWN)
            return line(f"Row {panel._shown_row + 1}", "next") + note(reason, "stuck") + note(risk, "error")
        said = note(run_html.with_buttons(panel._error), "error")
        if panel._shown is not None:
            step = run.steps[panel._shown]
            return said + run_html.decision(f"Step {step.line}" if step.line else "Earlier", step) + note(step.fault)
        if proposal and proposal.action and status in (*PROPOSING, "running"):
            said += run_html.decision("Next", proposal)
        elif status == "running":
            said += line("Looking at the screen…", "quiet")
        if status == "needs_approval" and proposal and proposal.approval:
            said += note(f"It needs approval: {run.loop.params.scrub(proposal.approval)}", status)
        elif status not in ("paused", "running"):
            said += note(run_html.with_buttons(run.reason), status)
        return said + note(panel._broke_at and f"Breakpoint: {panel._broke_at}", "breakpoint")
