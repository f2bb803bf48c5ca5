"""Carrying a dialog's sub-task, such as Save As, over to a program that was never shown."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from memw_nb.agent.adapting import aim
from memw_nb.agent.decisions import Decision, Done
from memw_nb.agent.plan import LEAST_VALUE, Plan, shown_near
from memw_nb.agent.popups import only_window
from memw_nb.agent.sight import Sight
from memw_nb.agent.situation import Situation
from memw_nb.agent.working import AID, Place
from memw_nb.memory.episodes import SHOWN, Episode
from memw_nb.memory.memory import Memory
from memw_nb.perception.screen import Screen
from memw_nb.perception.text import split_words
from memw_nb.sessions.actions import Type

LEAST_SHARED = 0.4


class DialogSight(Sight):
    """Sees only the dialog in front, and takes for the same any dialog of like title and like words."""

    def __init__(self, sight: Sight) -> None:
        super().__init__(_dialog_of(sight.screen), sight.varying)
        self._title = _title_words(sight.screen)

    def view(self, remembered: Screen) -> Screen:
        return _dialog_of(remembered)

    def is_same(self, remembered: Screen) -> bool:
        here, there = self.screen.phrases.fixed, self.view(remembered).phrases.fixed
        return bool(self._title & _title_words(remembered)) and len(here & there) >= LEAST_SHARED * len(here | there)

    def fits(self, remembered: Screen) -> bool:
        return self.is_same(remembered)


def analogy(situation: Situation) -> Decision | None:
    """In an unknown dialog, do what was shown in one like it. Each such action needs approval, once."""
    follower = situation._follower
    if follower.sight.screen.dialog is None:
        return None
    sight = DialogSight(follower.sight)
    for steps in _sub_tasks(follower.memory, sight, follower.sight):
        plan = Plan(follower.memory, [steps])
        params = {name: value for name, value in plan.defaults.items() if value} | situation.params
        secrets = {name for name, value in plan.defaults.items() if value is None}
        ids = [step.id for step in steps]
        done = [step for step in situation.history[-1:] if step._source in ids]
        if secrets - params.keys() or not (done or all(aim(step, sight, params).action for step in steps)):
            continue
        place = Place(plan.routes[0], lost=False)
        if done:
            place.index = ids.index(done[0]._source or 0)
            is_aid = isinstance(steps[place.index].action, Type) and not isinstance(done[0].action, Type)
            place.index, place.aids = (place.index, done[:1]) if is_aid else (place.index + 1, [])
        advice = replace(follower, plan=plan, sight=sight, params=params, place=place).advise()
        if advice.intent and advice.intent.route and advice.decision and not isinstance(advice.decision, Done):
            first = steps[0]
            where = f"the dialog {first.before.dialog and first.before.dialog.text!r} of {first.app or first.task!r}"
            situation._source, situation._doubt = advice.intent.cue.shown, f"it is an analogy with {where}"
            situation._why = f"{advice.why}, by analogy" if advice.intent.kind == AID else f"by analogy with {where}"
            return advice.decision
    return None


def _sub_tasks(memory: Memory, dialog: DialogSight, whole: Sight) -> Iterator[list[Episode]]:
    """The steps that a person took in a like dialog of another program, until it closed."""
    near = [step for step in shown_near(memory, whole.screen) if step.kind == SHOWN and dialog.is_same(step.before)]
    for session, first in {step.session: step for step in sorted(near, key=lambda s: -s.position)}.items():
        steps = memory._episodes("session = ?", session)
        earlier = takewhile(lambda s: dialog.is_same(s.before), [s for s in steps if s.position < first.position][::-1])
        later = takewhile(lambda s: dialog.is_same(s.before), [s for s in steps if s.position >= first.position])
        stretch = [*list(earlier)[::-1], *later]
        closes = stretch[-1].after is not None and not dialog.is_same(stretch[-1].after)
        sound = all(step.action and not step.failed and step.value >= LEAST_VALUE for step in stretch)
        if closes and sound and not any(whole.fits(step.before) for step in stretch):
            yield stretch


def _dialog_of(screen: Screen) -> Screen:
    return only_window(screen, screen.dialog, screen) if screen.dialog else screen


def _title_words(screen: Screen) -> set[str]:
    return set(split_words(screen.dialog.text)[0]) if screen.dialog else set()
