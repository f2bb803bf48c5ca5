"""The step loop: look, recall, decide, act, wait, check, remember. `Run` turns it, under a person's control."""

import time
from dataclasses import dataclass, field

from memw_nb.agent.deciding import Decider
from memw_nb.agent.desktop import QUIET, LiveDesktop
from memw_nb.agent.journal import Journal
from memw_nb.agent.working import History, Proposal, RunStep
from memw_nb.routines.examples import words_of
from memw_nb.routines.interpreter import Interpreter
from memw_nb.routines.observation import Observation
from memw_nb.routines.place import STEP, Move
from memw_nb.sessions.actions import Action, Key, Read, Type

USUAL_SECONDS = 0.5
"""For an action that no demonstration has timed."""
UNCHECKED_QUIET = 0.4
"""No check says when a person's or a model's action is over, so the screen must hold still for longer."""


@dataclass
class Loop:
    desktop: LiveDesktop
    interpreter: Interpreter
    decider: Decider
    journal: Journal
    history: History = field(default_factory=History)

    def propose(self, seen: Observation) -> Proposal:
        """Find the place in the routine, and let the policies and the guard decide."""
        began = time.perf_counter()
        if self.interpreter.place.pending:  # its effect may show only now
            verdict = self.interpreter.review(seen)
            self.journal.revise(verdict)
        proposal = self.decider.decide(self.interpreter.adviser(seen), self.history)
        self.desktop.timings["decide"] += time.perf_counter() - began
        return proposal

    def read(self, move: Move | None, action: Action, seen: Observation) -> None:
        """What has been read is data on every later screen."""
        self.interpreter.read(move, action, seen)
        if isinstance(action, Read):
            self.desktop.varying = self.desktop.varying | words_of(self.interpreter.values.values())

    def perform(self, proposal: Proposal, action: Action, before: Observation) -> RunStep:
        """Act, wait for the change that the routine expects, check it, and keep how it went."""
        step, after = self.act(proposal, action, before)
        self.journal.close(step, self.interpreter.end(proposal._move, action, before, after), before, after)
        return step

    def act(self, proposal: Proposal, action: Action, before: Observation) -> tuple[RunStep, Observation]:
        interpreter, move, keys = self.interpreter, proposal._move, self.desktop.prepare(action)
        if isinstance(keys, Type) and not keys.text and move and move.act.fills_field:
            keys = Key("delete")  # an empty value takes the place of the selected text, as any other does
        self.read(move, action, before)
        # From here on the action counts as possibly sent, whatever interrupts it.
        self.history.append(step := RunStep.of(proposal, action))
        self.journal.open(step, move)
        interpreter.begin(move, action, before)
        self.desktop.send(keys)
        interpreter.sent(move)
        usual = move.act.usual_seconds if move and move.kind == STEP else USUAL_SECONDS
        quiet = UNCHECKED_QUIET if proposal._model else QUIET
        return step, self.desktop.wait(step, lambda seen: interpreter.is_settled(move, before, seen), usual, quiet)
