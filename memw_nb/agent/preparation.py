"""What is checked before a run's first action: its routine, its parameters and its budget."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from memw_nb.agent import policies
from memw_nb.agent.decider import is_built_in, is_learned
from memw_nb.agent.params import Params
from memw_nb.agent.policies import Policy
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.routines.language.routine import assemble
from memw_nb.routines.language.syntax import Value
from memw_nb.routines.library import Known, UnknownTask, known
from memw_nb.sessions.actions import placeholder
from memw_nb.sessions.wording import named_secrets

OUR_OWN = (policies.memory, policies.naive, policies.analogy)


def prepare(memory: Memory, task: str, params: Any, chosen: list[Policy]) -> tuple[Known, str, Params]:
    """A run's routine, its task without secrets, and its parameters; or an error, before its first action."""
    remembering = _remembers(chosen)
    try:
        found = known(memory, task)
        shown = parameters_of(found)
    except UnknownTask as error:
        if needs_demonstration(chosen):
            raise
        unknown = error.with_traceback(None)
        found = Known(Experience(memory), assemble(Value(())), task, named_secrets(task), unknown=unknown)
        shown = dict.fromkeys(found.values)
    spoken = {name: value for name, value in found.values.items() if name in shown and value != placeholder(name)}
    is_closed = remembering and all(policy in OUR_OWN or is_learned(policy) for policy in chosen)
    if not remembering and task not in memory.tasks:  # the policy reads the wording itself, and needs only its secrets
        shown = {name: None for name in spoken if shown[name] is None}
        found, spoken = replace(found, routine=assemble(Value(()))), {name: spoken[name] for name in shown}
    given = {**spoken, **params} if isinstance(params, Mapping) else spoken if params is None else params
    checked = Params(given, shown, open_ended=not is_closed)
    if lacking := [name for name in found.routine.params if name not in (*found.routine.defaults, *checked.given)]:
        raise ValueError(f"The parameter {lacking[0]!r} has no value. Pass params={{{lacking[0]!r}: ...}}")
    checked.spoken = [value for name, value in spoken.items() if shown[name] is None]
    return found, task if task in memory.tasks else checked.scrub(task), checked


def parameters_of(found: Known) -> dict[str, str | None]:
    """Each with its default: None for a secret, and "" where it has none."""
    defaults = found.routine.defaults
    return {name: defaults.get(name, found.values.get(name, "")) for name in found.routine.params}


def _remembers(chosen: list[Policy]) -> bool:
    return any(policy in (policies.memory, policies.naive) or is_learned(policy) for policy in chosen)


def needs_demonstration(chosen: list[Policy]) -> bool:
    return _remembers(chosen) and all(is_built_in(policy) or is_learned(policy) for policy in chosen)
