"""Guesses by analogy: for a whole chore, for a renamed control, and for a dialog like one of another program."""

from collections.abc import Iterator
from itertools import takewhile
from weakref import WeakKeyDictionary

from memw_nb.agent.decisions import Decision
from memw_nb.agent.situation import Situation
from memw_nb.agent.transfer import Guesser
from memw_nb.memory.steps import LEAST_VALUE, SHOWN, StoredStep
from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.meaning import nearest
from memw_nb.perception.screen import Screen
from memw_nb.perception.text import same_label, split_words
from memw_nb.perception.tokens import Token
from memw_nb.routines.language.syntax import Do, parts_of
from memw_nb.routines.language.vocabulary import DESTRUCTIVE, says
from memw_nb.routines.library import Known, known_steps
from memw_nb.routines.queries.finder import Env, find
from memw_nb.routines.queries.recognition import resembles, shares
from memw_nb.routines.runtime.interpreter import Advice, Interpreter
from memw_nb.sessions.actions import Action, Click

LEAST_SHARED = 0.4
"""Of the words of two programs' dialogs, for them to be alike."""

_under_way: WeakKeyDictionary[Interpreter, tuple[Known, Interpreter, Advice | None, int]] = WeakKeyDictionary()
"""By a run's own interpreter: the dialog's, its last advice, and how many steps the run had taken by then."""


def in_any_program(situation: Situation, guesser: Guesser) -> Decision | None:
    """What the routine asks for. Where it is stuck, the guesser's step, or a click on a control that may be renamed."""
    if (decision := situation._consult(guesser)) or not (control := renamed_control(situation)):
        return decision
    assert situation._advice and situation._advice.line
    if not situation._known.recognises(situation._advice.line, situation.screen):
        return None
    situation._why = situation._doubt = f"a guess that {control.text!r} is the new name in: {situation._advice.line}"
    return Click(*control.point)


def renamed_control(situation: Situation) -> Token | None:
    """Of the controls that are new on a step's own screen, the one that is nearest in meaning to its missing target."""
    advice, known, screen = situation._advice, situation._known, situation.screen
    event = known.event_of(advice.line) if advice and not situation._transfer.progress else None
    if not (advice and event and event.control and event.label):
        return None
    new = {
        token.text: token
        for token in advice.alternatives(screen)
        if token.kind == event.control.kind and not any(same_label(token.text, old.text) for old in event.before.tokens)
        if not says(token.text, DESTRUCTIVE) or says(event.label, DESTRUCTIVE)
    }
    is_home = new and shares(event.before, screen, known.varying) >= 0.5
    return new[found] if is_home and (found := nearest(event.label, list(new))) else None


def in_a_like_dialog(situation: Situation) -> Action | None:
    """The next action that a person took in a like dialog of another program, if there is one."""
    if (state := _under_way.get(situation._interpreter) or _begin(situation)) is None:
        return None
    known, interpreter, advice, count = state
    if advice and advice.action and [step.action for step in situation.history[count:]] == [advice.action]:
        interpreter.begin(advice)
        interpreter.took()
    elif situation.history[count:]:
        interpreter.went_aside()
    advice = interpreter.advise()
    if advice.action is None or advice.todo is None:
        _under_way.pop(situation._interpreter, None)
        return None
    _under_way[situation._interpreter] = known, interpreter, advice, len(situation.history)
    first = known.demonstrations[0].acts[0]
    assert first.step and first.before.dialog
    where = f"the dialog {first.before.dialog.text!r} of {first.step.app or first.step.task!r}"
    situation._source = known.step_of(advice.todo.line, advice.action)
    situation._why, situation._doubt = f"by analogy with {where}", f"it is an analogy with {where}"
    return advice.action


def _begin(situation: Situation) -> tuple[Known, Interpreter, None, int] | None:
    """Start an interpreter on a like dialog's steps, if every control that they need is here."""
    for steps in _like_dialogs(situation):
        known = known_steps(situation._known.experience.memory, situation.task, steps)
        values = {name: value for name, value in known.routine.defaults.items() if value} | situation.params
        targets = [line.step.target for line in parts_of(known.routine._lines, Do) if line.step.target]
        if set(known.routine.params) <= values.keys() and not any(
            find(t, situation.screen, Env(values)).is_absent for t in targets
        ):
            interpreter = Interpreter(known.routine, situation.task, values, situation._interpreter.desk, known)
            interpreter.place.is_lost = False
            return known, interpreter, None, len(situation.history)
    return None


def _is_alike(a: Screen, b: Screen) -> bool:
    """Whether two dialogs have like titles and like words."""
    if not (a.dialog and b.dialog and set(split_words(a.dialog.text)[0]) & set(split_words(b.dialog.text)[0])):
        return False
    here, there = (
        {w for t in open_to_clicks(s) if not t.flags & {"data", "value"} for w in split_words(t.text)[0]}
        for s in (a, b)
    )
    return len(here & there) >= LEAST_SHARED * len(here | there)


def _like_dialogs(situation: Situation) -> Iterator[list[StoredStep]]:
    """The steps that a person took in a like dialog of another program, until it closed."""
    experience, screen = situation._known.experience, situation.screen
    near = [step for step in experience.shown_near(screen) if step.kind == SHOWN and _is_alike(step.before, screen)]
    own = {act.step.session for each in situation._known.demonstrations for act in each.acts if act.step}
    near = [step for step in near if step.session not in own]
    for session, first in {step.session: step for step in sorted(near, key=lambda s: -s.position)}.items():
        steps = experience.session(session)
        earlier = takewhile(
            lambda s: _is_alike(s.before, screen), [s for s in steps if s.position < first.position][::-1]
        )
        later = takewhile(lambda s: _is_alike(s.before, screen), [s for s in steps if s.position >= first.position])
        stretch = [*list(earlier)[::-1], *later]
        closes = stretch[-1].after is not None and not _is_alike(stretch[-1].after, screen)
        is_sound = all(step.action and not step.failed and step.value >= LEAST_VALUE for step in stretch)
        if closes and is_sound and not any(resembles(step.before, screen) for step in stretch):
            yield stretch
