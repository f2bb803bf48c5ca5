"""The step loop: look, decide, act, wait, check, remember. `Run` turns it, under a person's control."""

import time
from dataclasses import dataclass, field

from memw_nb.agent.decider import Decider
from memw_nb.agent.desktop import LiveDesktop
from memw_nb.agent.history import History, Proposal, RunStep
from memw_nb.agent.journal import Journal
from memw_nb.agent.transfer import Transfer
from memw_nb.perception.screen import Screen
from memw_nb.routines.library import USUAL_SECONDS, Known
from memw_nb.routines.queries.recognition import words_of
from memw_nb.routines.runtime.driver import AID, Fault
from memw_nb.routines.runtime.interpreter import Advice, Interpreter
from memw_nb.routines.runtime.readers import read_at
from memw_nb.sessions.actions import Read

UNCHECKED_QUIET = 0.4
"""No check says when a person's or a model's action is over, so the screen must hold still for longer."""


@dataclass
class Loop:
    desktop: LiveDesktop
    known: Known
    interpreter: Interpreter
    decider: Decider
    journal: Journal
    history: History = field(default_factory=History)

    def __post_init__(self) -> None:
        self.transfer, self.params = Transfer(self.known, self.interpreter), self.decider.params
        self.history._session = self.journal.session

    def propose(self) -> Proposal:
        """Let the policies and the guard decide on the screen that was last seen."""
        began, timings = time.perf_counter(), self.desktop.timings
        spent = timings["wait"] + timings["look"]
        self.known.varying = words_of(self.interpreter.place.values.values())
        self.transfer.first = self.transfer.first or self.desktop.screen
        proposal = self.decider.decide(self.transfer, self.history, self.desktop.tree)
        timings["decide"] += time.perf_counter() - began - (timings["wait"] + timings["look"] - spent)
        return proposal

    def follow(self, proposal: Proposal, advice: Advice) -> RunStep:
        """Send the routine's own action, and let the interpreter judge it."""
        assert proposal.action and advice.move and advice.todo
        interpreter, before, keys = self.interpreter, self.desktop.screen, self.desktop.prepare(proposal.action)
        if advice.role != AID and interpreter.saves(advice.todo):
            self.journal.flush()
        # From here on the action counts as possibly sent, whatever interrupts it.
        self.history.append(step := RunStep.of(proposal, proposal.action))
        self.journal.open(step, advice, self.known.event_of(advice.todo.line))
        interpreter.begin(advice)
        try:
            self.desktop.send(keys, advice.move.reveal)
            interpreter.took()
            self.desktop.settle(step, self.known.usual_seconds(advice.todo.line))
        except BaseException:
            interpreter.restart()
            raise
        if isinstance(fault := interpreter.advise().stuck, Fault):
            self.journal.blame_open(step, fault, is_hidden=bool(self.desktop.screen.dialog) != bool(before.dialog))
        self.desktop.note(step, before)
        return step

    def send_other(self, step: RunStep, is_logged: bool = True) -> Screen:
        """Send an action that is not the routine's, and give the screen after it."""
        keys, before = self.desktop.prepare(step.action), self.desktop.screen
        if isinstance(step.action, Read):
            self.interpreter.note_reading(step.action.name, read_at(step.action, before))
        self.history += [step] * is_logged
        self.desktop.send(keys)
        after = self.desktop.settle(step, USUAL_SECONDS + 0.3, UNCHECKED_QUIET)
        self.desktop.note(step, before)
        return after
