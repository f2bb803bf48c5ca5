"""Showing one step of a stored demonstration again, on a desktop's live picture."""

import re
from collections.abc import Callable
from dataclasses import replace

from memw_nb.desktop.protocol import Desktop
from memw_nb.errors import MemwError
from memw_nb.memory.episodes import Episode
from memw_nb.memory.memory import Memory
from memw_nb.recorder.recording import record
from memw_nb.routines.learning import routine
from memw_nb.sessions.actions import Action, Click, Read, Type
from memw_nb.sessions.frame import Frame
from memw_nb.widgets.live_screen import LiveScreen
from memw_nb.widgets.parts import close_tree


class Reshowing:
    """Until it is armed, what a person does only brings the program to the right screen."""

    def __init__(self, memory: Memory, desktop: Desktop, step: Episode, hear: Callable[[Action], None]) -> None:
        self._memory, self._desktop, self.step, self.is_armed = memory, desktop, step, False
        self.screen = LiveScreen(desktop, hear, gathers_text=True, takes_input=True)
        self.screen.hint = "Bring the program to where this step begins. Nothing is recorded yet."
        self._look()

    def arm(self) -> None:
        self.is_armed, self.screen.hint = True, "Now do the one step."

    def do(self, action: Action) -> bool:
        """Whether it has replaced the step."""
        if not self.is_armed:
            self._desktop.do(action)
            self._look()
            return False
        old = self.step.action
        if isinstance(old, Type) and isinstance(action, Type):
            action = replace(old, text=action.text)
        elif isinstance(old, Read) and isinstance(action, Click):
            action = replace(old, x=action.x, y=action.y)
        with record(self._desktop, self.step.task) as recording:
            recording.do(action)
        self._look()
        with self._memory.copy() as trial:
            trial.replace(self.step.id, recording.session.steps[0])
            if lost := self._parameters(self._memory) - self._parameters(trial):
                raise MemwError(
                    f"The step would no longer depend on {{{min(lost)}}}. Show it with the same value as then."
                )
        self._memory.replace(self.step.id, recording.session.steps[0])
        return True

    def close(self) -> None:
        close_tree(self.screen)

    def _look(self) -> None:
        self.screen.show(Frame(self._desktop.screenshot()), live=True)

    def _parameters(self, memory: Memory) -> set[str]:
        learnt = routine(memory, self.step.task)
        lines = [line.action for path in learnt.paths for line in learnt.lines(path) if line.step == self.step.id]
        return set(re.findall(r"\{([^{}]+)\}", " ".join(lines))) & set(learnt.params)
