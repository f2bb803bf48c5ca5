"""The policies that come with the agent. A policy takes the situation, and gives an action, Done, Ask or None."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from memw_nb.agent.analogies import analogy
from memw_nb.agent.decisions import Ask, Decision, Done
from memw_nb.agent.prompting import language_model
from memw_nb.agent.situation import Situation
from memw_nb.perception.encoders import ResNetEncoder
from memw_nb.perception.screen import Screen, perceive, remember
from memw_nb.sessions.actions import Click, Type

__all__ = ["analogy", "language_model", "memory", "naive", "table"]

Policy = Callable[[Situation], Decision | None]


def memory(situation: Situation) -> Decision | None:
    """Do what was shown on this screen, at this point of the task. Passes where that cannot be done."""
    situation._consulted = True
    return situation._advice.decision


def table(defaults: Mapping[str, Decision | str]) -> Policy:
    """A default for each state's name: an action, or the label of a control to click."""
    if not isinstance(defaults, Mapping) or not all(isinstance(v, Decision | str) for v in defaults.values()):
        raise TypeError('A table maps names of states to actions or labels: {"update available": "Remind me later"}')
    defaults = dict(defaults)

    def table(situation: Situation) -> Decision | None:
        state = situation.state
        default = defaults.get(state.name) if state else None
        situation._why = f"the default in the state {state.name!r}" if state and default else None
        if not isinstance(default, str):
            return default
        token = situation.find(default)
        return Click(*token.point) if token else Ask(f"nothing on the screen is called {default!r}")

    return table


def naive(situation: Situation) -> Decision | None:
    """The baseline: of the steps not yet done, the one whose whole screen looks nearest, at its old coordinates."""
    routes = situation._follower.plan.routes
    if not routes:
        return None
    if len(situation.history) >= len(routes[-1]):
        return Done()
    seen = _whole_screen(situation.screen)
    ahead = [cue.shown for cue in routes[-1][len(situation.history) :]]
    cosines = np.array([_whole_screen(step.before) @ seen for step in ahead])
    step = situation._source = ahead[int(np.argmax(cosines >= cosines.max() - 0.01))]
    situation._why = f"step {step.position} has the nearest whole-screen vector ({cosines.max():.2f})"
    if isinstance(step.action, Type) and step.action.name and not step.action.secret:
        return replace(step.action, text=situation.params[step.action.name])
    return step.action


def _whole_screen(screen: Screen) -> np.ndarray:
    remember(screen, None)
    return perceive(screen, ResNetEncoder()).embedding
