"""Asking the policies what to do, and the guard whether it may be done."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from memw_nb.agent.analogy import renamed_control
from memw_nb.agent.decisions import Ask, Decision, Done
from memw_nb.agent.guard import Guard, Question, same_action
from memw_nb.agent.history import History, Proposal, RunStep
from memw_nb.agent.params import Params
from memw_nb.agent.policies import Policy, memory
from memw_nb.agent.situation import Situation
from memw_nb.agent.transfer import Transfer
from memw_nb.errors import MemwError
from memw_nb.perception.boxes import holds
from memw_nb.perception.targets import in_file_chooser
from memw_nb.routines.language.syntax import GONE, ROW, Do, Target, names_in
from memw_nb.routines.library import Known
from memw_nb.routines.queries.surroundings import is_for_secrets
from memw_nb.routines.runtime.driver import AID, HANDLER, STEP, Fault
from memw_nb.routines.runtime.interpreter import Advice
from memw_nb.sessions.actions import Action, Click, Open, Scroll, Type, Wait, require_action
from memw_nb.sessions.tree import Node
from memw_nb.states.states import States

MOST_TRIES = 2


class BadDecision(MemwError, TypeError):
    """The fault is in what a policy returned, so no traceback would show it."""


@dataclass
class Decider:
    """Turns the policies' answer into a proposal, with the guard's objection if it has one."""

    policies: Callable[[], list[Policy]]
    """They may change between two steps."""
    states: Callable[[], States]
    params: Params
    guard: Guard
    can_ask: bool = False
    """Whether there is an `approve` function."""
    excused: set[RunStep] = field(default_factory=set)
    """The interrupted steps whose outcome a person has looked at."""

    def decide(self, transfer: Transfer, history: History, tree: Iterable[Node] | None) -> Proposal:
        """The answer of the first policy that does not pass."""
        situation, policies = Situation(transfer, history, self.params, self.states), self.policies()
        known = transfer.known
        for policy in policies:
            situation._why = situation._source = situation._doubt = None
            situation._from_model = is_learned(policy)
            if (decision := policy(situation)) is None:
                continue
            proposal = self._proposal(decision, name_of(policy), situation, tree)
            if self._is_left_to_its_author(proposal, known, policies[policies.index(policy) + 1 :]):
                situation._advice = None
                continue
            if not is_built_in(policy) and not proposal._is_own:
                is_rescue = bool(situation._advice and situation._advice.stuck and known.routine._lines)
                proposal = replace(proposal, _model=name_of(policy), _is_rescue=is_rescue)
            return self._unless_repeated(proposal, history)
        advice = situation._advice
        guess = renamed_control(situation)
        hint = f"if it is now called {guess.text!r}, run.approve() clicks that" if guess else None
        reasons = [str(known.unknown or advice.why) if advice else None, hint]
        why = self.params.scrub("; ".join(filter(None, reasons))) or "every policy passed"
        stuck = Proposal(Ask(why), why, situation.screen, situation._recollection(), "", _advice=advice)
        return replace(stuck, suggestion=Click(*guess.point)) if guess else stuck

    def _is_left_to_its_author(self, proposal: Proposal, known: Known, later: list[Policy]) -> bool:
        """Whether a handler awaits approval that a later policy taught. That policy then acts itself."""
        advice = proposal._advice
        if not (proposal.approval and advice and advice.todo and advice.role == HANDLER) or self.can_ask:
            return False
        source = known.step_of(advice.todo.line, advice.action)
        return source is not None and source.model in [name_of(policy) for policy in later]

    def _proposal(self, decision: object, name: str, situation: Situation, tree: Iterable[Node] | None) -> Proposal:
        if not isinstance(decision, Decision):
            hint = " To click it, return mw.Click(*token.point)." if hasattr(decision, "point") else ""
            hint = " Call it: mw.Done()." if decision is Done else hint
            raise BadDecision(
                f"The policy {name} returned a {type(decision).__name__}, not an action, Done, Ask or None.{hint}"
            )
        advice, scrub = situation._advice, self.params.scrub
        is_own = advice is not None and decision == (Done() if advice.is_done else advice.action)
        reasons = [situation._why, *([situation._transfer.guess, advice.why] if advice and is_own else [])]
        why = "; ".join(str(reason) for reason in reasons if reason) or f"{name}() chose it"
        if isinstance(decision, Ask):
            decision = Ask(why := scrub(str(decision.reason)))
        proposal = Proposal(
            decision, scrub(why), situation.screen, situation._recollection(), name, None, advice, is_own
        )
        if isinstance(decision, Done | Ask):
            return proposal
        require_action(decision, situation.screen.frame.size)
        question = self._question(decision, situation, advice if is_own else None, tree)
        source = question.source.id if question.source else None
        return replace(proposal, decision=question.action, approval=self.guard.objection(question), source=source)

    def _question(
        self, decision: Action, situation: Situation, advice: Advice | None, tree: Iterable[Node] | None
    ) -> Question:
        params, known, todo = self.params, situation._known, advice and advice.todo
        guess = situation._transfer.guess
        action, line = params.concealed(decision), todo.line if todo and isinstance(todo.line, Do) else None
        source = known.step_of(guess.like if guess else line, action) if line else situation._source
        source = None if advice and advice.role == AID and isinstance(action, Scroll) else source
        question = Question(action, situation.screen, known.varying, tree, source, situation._doubt)
        if guess and line and advice and advice.role == STEP and guess.may_save(line.step):
            question.doubt = f"it is {guess}, and may save"
        is_path = isinstance(action, Type) and in_file_chooser(situation.tokens)
        what = "file" if is_path else "address" if isinstance(action, Open) else None
        is_given = isinstance(decision, Type) and decision.text.strip() in params.given.values()
        if situation._from_model and what and not is_given and not line:
            question.doubt = f"a model chose this {what}"
        if situation._from_model and params.fill(action)[1] and not line and not _is_for_secrets(action, situation):
            question.doubt = "a model would put a secret into what is no password field"
        if line and what and not set(names_in(line.step)) <= params.public.keys():
            question.doubt, question.was_read = f"this {what} was read from a screen", True
        if line and todo and advice and advice.role == STEP:
            question.lap, question.effect = todo.lap, _destroys(line)
            question.sets = line.step.verb == "set" and not line.saves
        return question

    def _unless_repeated(self, proposal: Proposal, history: History) -> Proposal:
        """The proposal; or an Ask, where a policy would go in a circle or send a step twice."""
        action, stuck = proposal.action, proposal._advice and proposal._advice.stuck
        if action is None or isinstance(action, Wait) or proposal._is_own or not history:
            return proposal
        last = history[-1]
        is_again = same_action(last.action, action, proposal.screen)
        if is_again and not last.timings and last not in self.excused:
            why = f"it was interrupted while it did {last.words!r}, which may have taken. To go on, call run.accept()"
        elif is_again and isinstance(stuck, Fault) and not stuck.is_refusal and last._model is None:
            why = f"{proposal.policy}() would {proposal} again, which may have taken. If it did, call run.accept()"
        elif Counter(step._attempt for step in history)[proposal._attempt] >= MOST_TRIES:
            why = f"this is a loop: it would {proposal} here for the third time"
        else:
            return proposal
        return Proposal(Ask(why), why, proposal.screen, proposal._recall, proposal.policy, _advice=proposal._advice)


def _destroys(line: Do) -> str | None:
    """Why a line is destructive by its check, in any language; None if it is not."""
    for test in line.check:
        if test.subject == "DELETE":
            return "it sends a DELETE request"
        if test.relation == GONE and isinstance(test.subject, Target) and test.subject.kind == ROW:
            return "a row goes with it"
    return None


def _is_for_secrets(action: Action, situation: Situation) -> bool:
    """Whether keys go to a password field: that with the focus, or from pixels the one clicked last."""
    fields = [token for token in situation.tokens if token.kind == "field"]
    clicks = [(step.action.x, step.action.y) for step in situation.history[-1:] if isinstance(step.action, Click)]
    chosen = [t for t in fields if "focused" in t.flags] or [t for t in fields if clicks and holds(t.box, clicks[0])]
    return isinstance(action, Type) and any(map(is_for_secrets, chosen))


def is_built_in(policy: object) -> bool:
    """Whether a policy only follows the memory, or a table of the user's."""
    return getattr(policy, "__module__", None) == memory.__module__


def name_of(policy: Policy) -> str:
    return getattr(policy, "__name__", type(policy).__name__)


def is_learned(policy: object) -> bool:
    """Whether a policy is a latent one. This layer may not import its class."""
    return getattr(type(policy), "_is_learned", False) is True


def as_policies(policy: Any) -> list[Policy]:
    policies = list(policy) if isinstance(policy, list | tuple) else [policy]
    if not policies or not all(map(callable, policies)):
        raise TypeError("A policy is a function of one argument, or a list of such functions, which are tried in order")
    return policies
