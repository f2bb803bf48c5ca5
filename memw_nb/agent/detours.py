"""From a finished run to a demonstration: its steps, without those that led nowhere."""

from dataclasses import replace
from typing import NamedTuple

from memw_nb.agent.corrections import changed_nothing
from memw_nb.agent.loop import Loop
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import control_at
from memw_nb.perception.text import contains
from memw_nb.routines.language.vocabulary import BACKWARD, COMMITTING, COPYING, DECLINING, DESTRUCTIVE, says
from memw_nb.routines.queries.recognition import is_same
from memw_nb.routines.runtime.driver import AID, HANDLER
from memw_nb.sessions.actions import Click, Key, Read, Scroll, Type, Wait
from memw_nb.sessions.session import Step


class Taken(NamedTuple):
    step: Step
    before: Screen
    after: Screen
    model: str | None

    @property
    def label(self) -> str:
        action = self.step.action
        control = control_at(self.before, (action.x, action.y)) if isinstance(action, Click) else None
        return control.text if control else ""

    @property
    def may_last(self) -> bool:
        """Whether it may have an effect that the screen does not show."""
        is_shortcut = isinstance(self.step.action, Key) and not self.is_way_back
        is_said = says(self.label, COMMITTING + DESTRUCTIVE + COPYING)
        return bool(is_said or is_shortcut or self.step.downloads or isinstance(self.step.action, Read))

    @property
    def is_way_back(self) -> bool:
        action = self.step.action
        is_escape = isinstance(action, Key) and action.parts in (("esc",), ("escape",))
        return is_escape or says(self.label, DECLINING + BACKWARD) is not None


def as_demonstration(loop: Loop, ending: Screen) -> tuple[list[Step], list[str | None]]:
    """The steps, and for each the model that chose it."""
    kept: list[Taken] = []
    taken = _taken(loop, ending)
    given = [loop.interpreter.task, *loop.interpreter.place.values.values()]
    texts = [each.step.action.text.strip() for each in taken if isinstance(each.step.action, Type)]
    looked_up = [text for text in texts if not any(text in each for each in given)]
    for each in taken:
        kept.append(each)
        if (start := _detour(kept, looked_up)) is not None:
            del kept[start:]
    return [each.step for each in kept], [each.model for each in kept]


def _taken(loop: Loop, ending: Screen) -> list[Taken]:
    screens = [*(loop.known.experience.screen(step.before) for step in loop.history), ending]
    found: list[Taken] = []
    for own, before, after in zip(loop.history, screens, screens[1:], strict=False):
        entry, action = loop.journal.entries.get(own), own.action
        line, role = (entry.line, entry.role) if entry else (None, None)
        source = loop.known.step_of(line, action)
        model = own._model or (source.model if source and not source.trusted else None)
        if line and isinstance(action, Click | Type) and action.name not in loop.params.public:
            action = replace(action, name=None) if action.name not in loop.interpreter.place.readings else action
        each = Taken(replace(own._as_step(), action=action, after=after.frame), before, after, model)
        is_idle = changed_nothing(own, before, after) and not each.may_last
        reads_back = isinstance(action, Key) and any(isinstance(last.step.action, Type) for last in found[-1:])
        is_aside = role == HANDLER or (role == AID and (reads_back or str(line).startswith("read the table")))
        is_needed = line is not None or own is loop.history[-1] or isinstance(action, Scroll)
        if not (isinstance(action, Wait) or is_aside or (is_idle and not is_needed)):
            found.append(each)
    return found


def _detour(steps: list[Taken], looked_up: list[str]) -> int | None:
    """Where the last steps began, if they only went to other screens and came back."""
    last = steps[-1]
    for start in range(len(steps) - 1, -1, -1):
        own = steps[start:]
        if own[0].may_last or any(contains(t.text, text) for t in own[0].after.tokens for text in looked_up):
            return None
        # Cancel takes back what was entered. Otherwise only a tab or a link, which was there all along, is a way back.
        is_tour = all(isinstance(each.step.action, Click) and _leads_away(each) for each in own)
        is_tab = is_tour and not last.before.dialog and bool(last.label and own[0].before.find(last.label))
        is_cancel = last.is_way_back and (last.before.dialog is not None or is_tour or len(own) == 2)
        if own[1:] and (is_tab or is_cancel) and _leads_away(own[0]) and not own[0].before.changes_to(last.after):
            return start
    return None


def _leads_away(each: Taken) -> bool:
    return not is_same(each.before, each.after)
