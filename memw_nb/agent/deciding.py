"""Asking the policies what to do, and the guard whether it may be done."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from memw_nb.agent.decisions import Ask, Decision, Done
from memw_nb.agent.guard import Guard
from memw_nb.agent.params import Params
from memw_nb.agent.policies import Policy
from memw_nb.agent.situation import Situation
from memw_nb.agent.working import History, Proposal, RunStep
from memw_nb.perception.targets import in_file_chooser
from memw_nb.routines.advice import Adviser
from memw_nb.routines.examples import same_action
from memw_nb.routines.place import STEP
from memw_nb.sessions.actions import Open, Type, Wait, require_action
from memw_nb.states.states import States

RECALLED, MOST_TRIES = 5, 2


@dataclass
class Decider:
    policies: Callable[[], list[Policy]]
    """They may change between two steps."""
    states: Callable[[], States]
    params: Params
    guard: Guard
    _excused: set[RunStep] = field(default_factory=set)

    def decide(self, adviser: Adviser, history: History) -> Proposal:
        """The answer of the first policy that does not pass."""
        recalled = adviser.experience.memory.recall(adviser.seen.screen, RECALLED)
        situation = Situation(adviser, recalled, history, self.params.public, self.states)
        for policy in self.policies():
            situation._why = situation._source = situation._doubt = None
            situation._from_model = is_learned(policy)
            if (decision := policy(situation)) is not None:
                return self._unless_repeated(self._proposal(decision, name_of(policy), situation), history)
        advice = situation._advice if situation._consulted else None
        why = (
            self.params.scrub("; ".join(filter(None, [advice and advice.why, situation._passed])))
            or "every policy passed"
        )
        patience = advice.patience if advice else 0
        return Proposal(Ask(why), why, situation.screen, recalled, "", _move=advice and advice.move, _patience=patience)

    def excuse(self, step: RunStep) -> None:
        """A person has looked at what became of an interrupted step."""
        self._excused.add(step)

    def _proposal(self, decision: object, name: str, situation: Situation) -> Proposal:
        if not isinstance(decision, Decision):
            hint = " To click it, return mw.Click(*token.point)." if hasattr(decision, "point") else ""
            hint = " Call it: mw.Done()." if decision is Done else hint
            raise TypeError(
                f"The policy {name} returned a {type(decision).__name__}, not an action, Done, Ask or None.{hint}"
            )
        params, advice = (
            self.params,
            situation._advice if situation._consulted and situation._decision == decision else None,
        )
        why = advice.why if advice else situation._why or f"{name}() chose it"
        if isinstance(decision, Ask):
            decision = Ask(why := params.scrub(str(decision.reason)))
        proposal = Proposal(decision, params.scrub(why), situation.screen, situation.recalled, name)
        if isinstance(decision, Done | Ask):
            return proposal
        require_action(decision, situation.screen.frame.size)
        action, move, doubt = params.concealed(decision), advice and advice.move, situation._doubt
        source = move.act.shown if move else situation._source
        is_path = isinstance(action, Type) and in_file_chooser(situation.tokens)
        is_given = isinstance(decision, Type) and decision.text.strip() in params.given.values()
        if situation._from_model and (isinstance(action, Open) or (is_path and not is_given)):
            doubt = f"a model chose this {'file' if is_path else 'address'}"
        was_read = move is not None and bool(move.act.example.needs) and (isinstance(action, Open) or is_path)
        if was_read:
            doubt = f"this {'file' if is_path else 'address'} was read from a screen"
        lap = move.act.lap if move and move.kind == STEP else None
        objection = self.guard.objection(action, situation._adviser.seen, source, doubt, lap, was_read)
        return replace(proposal, decision=action, approval=objection, _move=move, _source=source.id if source else None)

    def _unless_repeated(self, proposal: Proposal, history: History) -> Proposal:
        """No policy goes round in a circle, or sends again what may have been sent."""
        action, move = proposal.action, proposal._move
        if action is None or isinstance(action, Wait):
            return proposal
        last = history[-1] if history else None
        if (
            move is None
            and last
            and not last.timings
            and last not in self._excused
            and same_action(last.action, action, proposal.screen)
        ):
            why = f"it was interrupted while it did {last.words!r}, which may have taken. To go on, call run.accept()"
        elif Counter(step._attempt for step in history)[proposal._attempt] >= MOST_TRIES:
            why = f"this is a loop: it would {proposal} here for the third time"
        else:
            return proposal
        return Proposal(
            Ask(why),
            why,
            proposal.screen,
            proposal.recalled,
            proposal.policy,
            _move=move if move and move.kind == STEP else None,
        )


def name_of(policy: Policy) -> str:
    return getattr(policy, "__name__", type(policy).__name__)


def is_learned(policy: object) -> bool:
    """Whether it is a latent policy. That layer lies above this one, so its class is not known here."""
    return getattr(type(policy), "_is_learned", False) is True


def as_policies(policy: Any) -> list[Policy]:
    policies = list(policy) if isinstance(policy, list | tuple) else [policy]
    if not policies or not all(map(callable, policies)):
        raise TypeError("A policy is a function of one argument, or a list of such functions, which are tried in order")
    return policies
