"""Asking the policies what to do, and the guard whether it may be done."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from memw_nb.agent.decisions import Ask, Decision, Done
from memw_nb.agent.guard import Guard
from memw_nb.agent.params import Params
from memw_nb.agent.policies import Policy
from memw_nb.agent.situation import Situation
from memw_nb.agent.working import Proposal
from memw_nb.perception.targets import in_file_chooser
from memw_nb.sessions.actions import Open, Type, require_action


def decide(policies: Sequence[Policy], situation: Situation, params: Params, guard: Guard) -> Proposal:
    """The answer of the first policy that does not pass."""
    for policy in policies:
        situation._why = situation._source = situation._doubt = None
        situation._from_model = is_learned(policy)
        if (decision := policy(situation)) is not None:
            return _proposal(decision, name_of(policy), situation, params, guard)
    reasons = [situation._advice.why if situation._consulted else None, situation._passed]
    why = params.scrub("; ".join(filter(None, reasons))) or "every policy passed"
    due = situation._advice.intent if situation._consulted else None
    return Proposal(Ask(why), why, situation.screen, situation.recalled, "", _intent=due)


def _proposal(decision: object, name: str, situation: Situation, params: Params, guard: Guard) -> Proposal:
    if not isinstance(decision, Decision):
        hint = " To click it, return mw.Click(*token.point)." if hasattr(decision, "point") else ""
        hint = " Call it: mw.Done()." if decision is Done else hint
        raise TypeError(
            f"The policy {name} returned a {type(decision).__name__}, not an action, Done, Ask or None.{hint}"
        )
    advice = situation._advice if situation._consulted and situation._advice.decision == decision else None
    why = advice.why if advice else situation._why or f"{name}() chose it"
    if isinstance(decision, Ask):
        why = params.scrub(str(decision.reason))
        decision = Ask(why)
    proposal = Proposal(decision, params.scrub(why), situation.screen, situation.recalled, name)
    if isinstance(decision, Done | Ask):
        return proposal
    require_action(decision, situation.screen.frame.size)
    action, intent = params.concealed(decision), advice and advice.intent
    source = intent.cue.shown if intent else situation._followed if advice else situation._source
    doubt = situation._doubt
    is_path = isinstance(action, Type) and in_file_chooser(situation.tokens)
    if situation._from_model and (isinstance(action, Open) or (is_path and str(decision) not in _typed(params))):
        doubt = f"a model chose this {'file' if is_path else 'address'}"
    objection = guard.objection(action, situation._follower.sight, source, doubt)
    return replace(proposal, decision=action, approval=objection, _intent=intent, _source=source.id if source else None)


def _typed(params: Params) -> list[str]:
    return [str(Type(value)) for value in params.given.values()]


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
