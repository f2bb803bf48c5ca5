"""The policies that come with the agent. A policy takes the situation, and gives an action, Done, Ask or None."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from memw_nb.agent.decisions import Ask, Decision, Done
from memw_nb.agent.prompting import language_model, vision_model
from memw_nb.agent.situation import Situation
from memw_nb.perception.encoders import ResNetEncoder
from memw_nb.perception.screen import Screen, perceive, remember
from memw_nb.routines.handlers import DialogObservation, like_dialogs
from memw_nb.routines.learning import routine_of_steps
from memw_nb.routines.place import AID, Place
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
    situation._consulted = True
    return situation._decision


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
    adviser = situation._adviser
    dialog = DialogObservation(adviser.seen)
    for steps in like_dialogs(adviser.experience, dialog, adviser.seen) if situation.screen.dialog else ():
        routine, ids = routine_of_steps(adviser.experience.memory, situation.task, steps), [step.id for step in steps]
        values = {name: value for name, value in routine.defaults.items() if value} | situation.params
        [path], last = routine.paths, next((step for step in situation.history[-1:] if step._source in ids), None)
        if routine.defaults.keys() - values.keys() or not (last or all(act.aim(dialog, values)[0] for act in path)):
            continue
        place = Place(path, lost=False, left_on=dialog)
        if last:
            place.at = next(i for i, act in enumerate(path) if act.shown.id == last._source)
            is_aid = type(path[place.at].example.action) is not type(last.action)
            place.at, place.aids = (place.at, [last.action]) if is_aid else (place.at + 1, [])
        advice = replace(adviser, routine=routine, values=values, place=place, seen=dialog).advise()
        if advice.action and advice.move and advice.move.path:
            first = steps[0]
            where = f"the dialog {first.before.dialog and first.before.dialog.text!r} of {first.app or first.task!r}"
            situation._source, situation._doubt = advice.move.act.shown, f"it is an analogy with {where}"
            situation._why = f"{advice.why}, by analogy" if advice.move.kind == AID else f"by analogy with {where}"
            return advice.action
    return None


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
    routine = situation._adviser.routine
    if not routine.paths:
        return None
    ahead = [act.example for act in routine.paths[-1][len(situation.history) :]]
    if not ahead:
        return Done()
    seen = _whole_screen(situation.screen)
    cosines = np.array([_whole_screen(step.before) @ seen for step in ahead])
    step = ahead[int(np.argmax(cosines >= cosines.max() - 0.01))]
    situation._source = step.step
    situation._why = f"step {step.step.position} has the nearest whole-screen vector ({cosines.max():.2f})"
    if isinstance(step.action, Type) and step.action.name and not step.action.secret:
        return replace(step.action, text=situation.params[step.action.name])
    return step.action


def _whole_screen(screen: Screen) -> np.ndarray:
    remember(screen, None)
    return perceive(screen, ResNetEncoder()).embedding
