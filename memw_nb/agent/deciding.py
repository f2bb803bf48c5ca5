"""Asking the policies what to do, and the guard whether it may be done."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from memw_nb.agent.decisions import Ask, Decision, Done
from memw_nb.agent.guard import Guard
from memw_nb.agent.params import Params
from memw_nb.agent.policies import Policy, memory
from memw_nb.agent.situation import Situation
from memw_nb.agent.working import History, Proposal, RunStep
from memw_nb.errors import MemwError
from memw_nb.perception.boxes import holds
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import in_file_chooser
from memw_nb.routines.advice import Adviser
from memw_nb.routines.examples import same_action
from memw_nb.routines.place import HANDLER, STEP, Pending
from memw_nb.routines.renaming import renamed
from memw_nb.sessions.actions import Action, Click, Open, Type, Wait, require_action
from memw_nb.sessions.wording import sounds_secret
from memw_nb.states.states import States

RECALLED, MOST_TRIES = 5, 2


class BadDecision(MemwError, TypeError):
    """The fault is in what a policy returned, so no traceback would show it."""


@dataclass
class Decider:
    policies: Callable[[], list[Policy]]
    """They may change between two steps."""
    states: Callable[[], States]
    params: Params
    guard: Guard
    can_ask: bool = False
    """Whether there is an `approve` function."""
    _excused: set[RunStep] = field(default_factory=set)

    def decide(self, adviser: Adviser, history: History) -> Proposal:
        """The answer of the first policy that does not pass."""
        recalled = adviser.experience.memory.recall(adviser.seen.screen, RECALLED)
        situation, policies = Situation(adviser, recalled, history, self.params, self.states), self.policies()
        for policy in policies:
            situation._why = situation._source = situation._doubt = None
            situation._from_model = is_learned(policy)
            if (decision := policy(situation)) is None:
                continue
            proposal = self._proposal(decision, name_of(policy), situation)
            if self._is_left_to_its_author(proposal, policies[policies.index(policy) + 1 :]):
                situation._consulted = False
                continue
            if not is_built_in(policy) and proposal._move is None:
                is_rescue = situation._consulted and situation._decision is None and bool(adviser.routine.paths)
                proposal = replace(proposal, _model=name_of(policy), _is_rescue=is_rescue)
            return self._unless_repeated(proposal, history, adviser.place.pending)
        advice = situation._advice if situation._consulted else None
        guess = renamed(advice.move, adviser.seen, self.guard.words) if advice and advice.is_absent else None
        hint = f"if it is now called {guess.text!r}, run.approve() clicks that" if guess else None
        why = self.params.scrub(
            "; ".join(filter(None, [advice and str(adviser.routine.unknown or advice.why), hint, situation._passed]))
        )
        why, move, patience = why or "every policy passed", advice and advice.move, advice.patience if advice else 0
        stuck = Proposal(Ask(why), why, situation.screen, recalled, "", _move=move, _patience=patience)
        return replace(stuck, _guess=Click(*guess.point)) if guess else stuck

    def _is_left_to_its_author(self, proposal: Proposal, later: list[Policy]) -> bool:
        """A policy that closes a pop-up goes on doing so until its answer is approved: that needs no person."""
        move = proposal._move
        if not (proposal.approval and move and move.kind == HANDLER) or self.can_ask:
            return False
        return move.act.shown.model in [name_of(policy) for policy in later]

    def excuse(self, step: RunStep) -> None:
        """A person has looked at what became of an interrupted step."""
        self._excused.add(step)

    def _proposal(self, decision: object, name: str, situation: Situation) -> Proposal:
        if not isinstance(decision, Decision):
            hint = " To click it, return mw.Click(*token.point)." if hasattr(decision, "point") else ""
            hint = " Call it: mw.Done()." if decision is Done else hint
            raise BadDecision(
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
        if situation._from_model and params.fill(action)[1] and not _is_for_secrets(action, situation):
            doubt = "a model would put a secret into what is no password field"
        was_read = move is not None and bool(move.act.example.needs) and (isinstance(action, Open) or is_path)
        if was_read:
            doubt = f"this {'file' if is_path else 'address'} was read from a screen"
        lap = move.act.lap if move and move.kind == STEP else None
        objection = self.guard.objection(action, situation._adviser.seen, source, doubt, lap, was_read)
        return replace(proposal, decision=action, approval=objection, _move=move, _source=source.id if source else None)

    def _unless_repeated(self, proposal: Proposal, history: History, pending: Pending | None) -> Proposal:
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
        elif proposal._is_rescue and pending and _would_send_again(pending, action, proposal.screen):
            why = f"{proposal.policy}() would {proposal} again, which may have taken. If it did, call run.accept()"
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


def _would_send_again(pending: Pending, action: Action, screen: Screen) -> bool:
    is_harmless = pending.was_refused or pending.move.act.check.can_repeat
    return not is_harmless and same_action(pending.action, action, screen)


def _is_for_secrets(action: Action, situation: Situation) -> bool:
    """By the field with the focus; from pixels, by the one that was clicked last."""
    fields = [token for token in situation.tokens if token.kind == "field"]
    clicks = [(step.action.x, step.action.y) for step in situation.history[-1:] if isinstance(step.action, Click)]
    chosen = [t for t in fields if "focused" in t.flags] or [t for t in fields if clicks and holds(t.box, clicks[0])]
    return isinstance(action, Type) and any("password" in t.flags or sounds_secret(t.text) for t in chosen)


def is_built_in(policy: object) -> bool:
    """Whether it only follows the memory, or a table of the user's."""
    return getattr(policy, "__module__", None) == memory.__module__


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
