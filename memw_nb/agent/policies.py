"""The policies that come with the agent. A policy takes the situation, and gives an action, Done, Ask or None."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from memw_nb.agent.analogy import in_a_like_dialog
from memw_nb.agent.decisions import Ask, Decision, Done
from memw_nb.agent.models import language_model, vision_model
from memw_nb.agent.situation import Situation
from memw_nb.perception.encoders import ResNetEncoder
from memw_nb.perception.screen import Screen, perceive, remember
from memw_nb.sessions.actions import Click, Type

__all__ = ["analogy", "language_model", "memory", "naive", "table", "vision_model"]

Policy = Callable[[Situation], Decision | None]


def memory(situation: Situation) -> Decision | None:
    """Do what the task's routine asks for. Passes where that cannot be done.

    Parameters
    ----------
    situation
        What the agent gives every policy.

    Returns
    -------
    action, Done, Ask or None
        None passes to the next policy.

    Examples
    --------
    >>> desk.reset(start="dashboard")
    >>> print(mw.Agent(memory, desk, policy=mw.policies.memory).start("change settings").propose())
    click Settings
    """
    return situation._consult()


def analogy(situation: Situation) -> Decision | None:
    """In an unknown dialog, such as Save As, do what was shown in one like it. Each action needs approval, once.

    Parameters
    ----------
    situation
        What the agent gives every policy.

    Returns
    -------
    action, Done, Ask or None
        None passes to the next policy.

    Examples
    --------
    >>> agent = mw.Agent(memory, desk, policy=[mw.policies.memory, mw.policies.analogy])
    """
    return in_a_like_dialog(situation) if situation.screen.dialog else None


def table(defaults: Mapping[str, Decision | str]) -> Policy:
    """Make a policy of a default for each state.

    Parameters
    ----------
    defaults
        By a state's name: an action, or the label of a control to click.

    Returns
    -------
    policy
        It passes in any other state.

    Examples
    --------
    >>> policy = [mw.policies.memory, mw.policies.table({"software update": "Remind me later"})]
    """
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
    """The baseline: of the steps not yet done, the one whose whole screen looks nearest, at its old coordinates.

    Parameters
    ----------
    situation
        What the agent gives every policy.

    Returns
    -------
    action, Done, Ask or None
        None passes to the next policy.

    Examples
    --------
    >>> agent = mw.Agent(memory, desk, policy=mw.policies.naive)
    """
    if not (shown := situation._known.demonstrations):
        return None
    ahead = shown[0].acts[len(situation.history) :]
    if not ahead:
        return Done()
    seen = _whole_screen(situation.screen)
    cosines = np.array([_whole_screen(step.before) @ seen for step in ahead])
    step = ahead[int(np.argmax(cosines >= cosines.max() - 0.01))]
    situation._source = step.step
    situation._why = f"action {shown[0].acts.index(step) + 1} has the nearest whole-screen vector ({cosines.max():.2f})"
    if isinstance(step.action, Type) and step.action.name and not step.action.secret:
        return replace(step.action, text=situation.params.get(step.action.name, step.action.text))
    return step.action


def _whole_screen(screen: Screen) -> np.ndarray:
    remember(screen, None)
    return perceive(screen, ResNetEncoder()).embedding
