"""Planning a way over the state graph."""

import math
from collections.abc import Iterable
from itertools import pairwise

from memw_nb.agent import policies
from memw_nb.agent.decisions import Ask, Done
from memw_nb.agent.guard import danger
from memw_nb.agent.policies import Policy
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.memory.steps import LEAST_VALUE, RUN, StoredStep
from memw_nb.perception.boxes import holds
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import control_at
from memw_nb.routines.language.vocabulary import COMMITTING, DESTRUCTIVE, headline, says
from memw_nb.routines.library import Known, known_steps
from memw_nb.sessions.actions import Click
from memw_nb.states.graph import Edge, steps_that_worked
from memw_nb.states.states import State, States

COMMITTING_COST = 20
"""A way that saves or applies something is taken only where there is no other."""


def plan_route(memory: Memory, states: States, here: Screen, goal: State, words: Iterable[str]) -> tuple[Known, Policy]:
    """A routine of remembered steps that lead to a state, and the policy that follows it or says why none do."""
    start, task = states.identify(here), f"go to {goal.name}"
    if start is None:
        return known_steps(memory, task, []), lambda _: Ask(f"{headline(here)} is in none of the known states")
    if start is goal:
        return known_steps(memory, task, []), lambda _: Done()
    steps = _cheapest(memory, states, start.name, goal.name, tuple(words))
    if steps is None:
        why = f"no remembered way leads from {start.name!r} to {goal.name!r} without a destructive step"
        return known_steps(memory, task, []), lambda _: Ask(why)
    return known_steps(memory, task, steps), policies.memory


def _cheapest(memory: Memory, states: States, start: str, goal: str, words: tuple[str, ...]) -> list[StoredStep] | None:
    import networkx as nx  # slow to import, and only `go_to` needs it

    graph = nx.DiGraph()
    for edge in (e for e in states.graph.edges if e.start != e.end and e.success_rate > 0):
        steps = _steps_of(memory, states, edge)
        if steps and not any(step.action and danger(step.action, step.before, words) for step in steps):
            price = len(steps) / edge.success_rate + COMMITTING_COST * _commits(steps[-1])
            if price < graph.get_edge_data(edge.start, edge.end, {"weight": math.inf})["weight"]:
                graph.add_edge(edge.start, edge.end, weight=price, steps=steps)
    try:
        way = nx.shortest_path(graph, start, goal, weight="weight")
    except (nx.NodeNotFound, nx.NetworkXNoPath):
        return None
    return [step for pair in pairwise(way) for step in graph.edges[pair]["steps"]]


def _steps_of(memory: Memory, states: States, edge: Edge) -> list[StoredStep]:
    """An edge's best step, after those that prepared it in the same state: "Log in" needs the fields filled."""
    tries = Experience(memory).steps(steps_that_worked(edge))
    usable = [step for step in tries if step.value >= LEAST_VALUE]
    if not usable:
        return []
    steps = [max(usable, key=lambda step: (step.kind != RUN, step.trusted, step.value))]
    if _is_navigation(steps[0]):
        return steps
    for earlier in [s for s in Experience(memory).session(steps[0].session) if s.position < steps[0].position][::-1]:
        state = states.identify(earlier.before)
        if state is None or state.name != edge.start or _commits(earlier):
            break
        steps.insert(0, earlier)
    return steps


def _commits(step: StoredStep) -> bool:
    """Whether a step looks as if it changed something for good. "Save As..." only opens a dialog."""
    control = control_at(step.before, (step.action.x, step.action.y)) if isinstance(step.action, Click) else None
    opens_dialog = step.after is not None and step.after.dialog is not None and step.before.dialog is None
    return bool(
        control and control.kind != "field" and not opens_dialog and says(control.text, DESTRUCTIVE + COMMITTING)
    )


def _is_navigation(step: StoredStep) -> bool:
    """Whether a step clicked what stays, as a tab or a side bar's entry does. It needs no preparing."""
    control = control_at(step.before, (step.action.x, step.action.y)) if isinstance(step.action, Click) else None
    if control is None or step.after is None or step.after.dialog or control.kind == "field":
        return False
    return any(token.text == control.text and holds(control.box, token.point) for token in step.after.tokens)
