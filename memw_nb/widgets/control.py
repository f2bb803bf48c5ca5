"""`control`: a run, a step at a time."""

import threading
from collections.abc import Callable, Mapping
from typing import Any
from weakref import WeakSet

import ipywidgets as ipw

from memw_nb.agent.agent import Agent
from memw_nb.agent.report import marked
from memw_nb.agent.run import ENDED
from memw_nb.agent.working import Proposal
from memw_nb.display import jpeg
from memw_nb.errors import MemwError
from memw_nb.widgets import run_html
from memw_nb.widgets.worker import Worker

PICTURE_WIDTH = 1280
_PROPOSING = ("paused", "needs_approval")
_panels: WeakSet["ControlPanel"] = WeakSet()


def control(agent: Agent, task: str, params: Mapping[str, Any] | None = None) -> "ControlPanel":
    """Start a paused run and show it. An earlier panel on the same desktop is stopped: there is only one mouse."""
    if not isinstance(agent, Agent):
        raise TypeError(f"control takes an agent, not {type(agent).__name__}: pass mw.Agent(memory, desk)")
    for earlier in [panel for panel in _panels if panel.agent.desktop is agent.desktop]:
        earlier.stop()
        earlier.wait()
    return ControlPanel(agent, task, params)


class ControlPanel(ipw.VBox):
    """Each button is a method, and returns at once; `wait()` blocks until the work is done. `run` is the run itself."""

    def __init__(self, agent: Agent, task: str, params: Mapping[str, Any] | None = None) -> None:
        self.agent, self.task, self.run = agent, task, agent.start(task, params=params)
        self._proposal: Proposal | None = None
        self._error = ""
        self._halt = threading.Event()
        self._drawing = threading.Lock()
        self._worker = Worker(self._keep_error, self._draw)
        self._lay_out()
        _panels.add(self)
        self._submit(lambda: None)

    def step(self) -> None:
        """Do the action that is shown."""
        self._submit(self.run.step)

    def resume(self) -> None:
        """Step until the run ends, needs a person, or is paused."""
        halt = self._halt

        def keep_stepping() -> None:
            # A step that needs approval asks the agent's `approve`, if it has one, and otherwise does nothing.
            while not halt.is_set() and self.run.step() and self.run.status in _PROPOSING:
                self._look()

        self._submit(keep_stepping)

    def pause(self) -> None:
        """Finish the action under way, and drop whatever else was asked for."""
        halt, self._halt = self._halt, threading.Event()
        halt.set()

    def stop(self) -> None:
        """End the run before its next action."""
        self.pause()
        self.run.stop()
        self._draw()

    def approve(self) -> None:
        """Allow the action that awaits approval. The next step does it."""
        self._submit(self.run.approve)

    def reject(self) -> None:
        """Refuse the action that is shown. The run is then stuck."""
        self._submit(self.run.reject)

    def wait(self, timeout: float | None = None) -> None:
        """Block until the panel has done all that it was asked."""
        if not self._worker.wait(timeout):
            raise TimeoutError(f"The run {self.task!r} is still at work after {timeout} s; stop() ends it")

    def close(self) -> None:
        """Stop the run, and free the widgets."""
        if self in _panels:
            _panels.discard(self)
            self.pause()
            self.run.stop()
            for child in self.children:
                _close_tree(child)
        super().close()

    def _submit(self, call: Callable[[], object]) -> None:
        halt = self._halt

        def job() -> None:
            try:
                if not halt.is_set():
                    self._error = ""
                    call()
            finally:
                self._look()

        self._worker.submit(job)
        self._draw()

    def _look(self) -> None:
        self._proposal = None
        proposal = self.run.propose() if self.run.status in _PROPOSING else None
        screen, action = (proposal.screen, proposal.action) if proposal else (self.run.screen, None)
        self._picture.value = jpeg(marked(screen.frame, action), PICTURE_WIDTH)
        self._picture.layout.visibility = "visible"
        self._proposal = proposal
        self._draw()

    def _keep_error(self, error: Exception) -> None:
        self.pause()
        words = str(error) if isinstance(error, MemwError) else f"{type(error).__name__}: {error}"
        if (words := self.run._loop.params.scrub(words)) not in self.run.reason:  # else the run says it already
            self._error = words

    def _draw(self) -> None:
        with self._drawing:
            run, busy, proposal = self.run, self._worker.busy, self._proposal
            live = run.status not in ENDED
            status = "running" if busy and live else run.status
            self._heading.value = run_html.heading(self.task, status)
            parts = [run_html.next_action(proposal)] if proposal and proposal.action and live else []
            parts += [run_html.notice(run.reason, status)] if run.reason and status not in ("paused", "running") else []
            parts += [run_html.notice(self._error, "error")] if self._error else []
            self._reason.value = "".join(parts)
            self._steps.value = run_html.step_list(run.steps)
            ready = status in ("paused", "stuck", "error")
            enabled = {"Step": ready, "Run": ready, "Pause": status == "running", "Stop": live}
            for name, button in self._buttons.items():
                button.disabled = not enabled[name]
            self._verdict.layout.display = "flex" if status == "needs_approval" else "none"

    def _lay_out(self) -> None:
        self._buttons = {
            "Step": _button("Step", "step-forward", self.step),
            "Run": _button("Run", "play", self.resume, "primary"),
            "Pause": _button("Pause", "pause", self.pause),
            "Stop": _button("Stop", "stop", self.stop, "danger"),
        }
        verdicts = [_button("Approve", "check", self.approve, "success"), _button("Reject", "times", self.reject)]
        self._verdict = ipw.HBox(verdicts, layout={"flex": "none"})
        self._heading = ipw.HTML(layout={"flex": "1"})
        self._reason = ipw.HTML(layout={"flex": "none", "min_height": "84px"})
        self._steps = ipw.HTML(layout={"flex": "none"})
        fit = {"width": "62%", "height": "100%", "object_fit": "contain", "object_position": "top", "margin": "0"}
        self._picture = ipw.Image(format="jpeg", layout={**fit, "flex": "none", "visibility": "hidden"})
        side = ipw.VBox([self._reason, self._verdict, self._steps], layout={"flex": "1", "padding": "0 0 0 10px"})
        bar = ipw.HBox([self._heading, *self._buttons.values()], layout={"margin": "0 0 6px"})
        body = ipw.HBox([self._picture, side], layout={"height": "380px"})
        super().__init__([bar, body], layout={"border": "1px solid var(--jp-border-color2,#ddd)", "padding": "8px"})

    def __repr__(self) -> str:
        return f"<Control of {self.task!r}: {self.run.status}, {len(self.run.steps)} steps>"


def _button(name: str, icon: str, call: Callable[[], None], style: str = "") -> ipw.Button:
    button = ipw.Button(description=name, icon=icon, button_style=style, layout={"width": "96px", "flex": "none"})
    button.on_click(lambda _: call())
    return button


def _close_tree(widget: ipw.Widget) -> None:
    for part in (*getattr(widget, "children", ()), getattr(widget, "layout", None), getattr(widget, "style", None)):
        if part is not None:
            _close_tree(part)
    widget.close()
