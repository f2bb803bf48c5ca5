"""The demonstrations that read like a task, and the part that each of their steps plays."""

from collections import defaultdict
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property

from memw_nb.memory.episodes import Episode
from memw_nb.memory.experience import Experience
from memw_nb.perception.text import plain
from memw_nb.routines.examples import Example, examples_of, same_action
from memw_nb.routines.handlers import clears_notification
from memw_nb.routines.links import with_sources
from memw_nb.routines.paging import is_search, with_pages
from memw_nb.routines.readback import is_on
from memw_nb.routines.rounds import EveryRow, every_row, uses
from memw_nb.routines.rows import is_nth
from memw_nb.routines.steppers import with_steppers
from memw_nb.routines.wording import Pattern, Slot, pattern_of, words
from memw_nb.sessions.actions import Click, Read, Scroll, Type

MOST_DEMONSTRATIONS = 8
"""Of other wordings. All of the task's own count."""


@dataclass(eq=False)
class Demonstration:
    task: str
    steps: list[Example]
    given: dict[str, str]
    """What `record` was told of its parameters."""
    interruptions: list[Example] = field(default_factory=list)

    @classmethod
    def of(cls, experience: Experience, steps: list[Episode]) -> "Demonstration":
        """An interruption is a click on something new, after which the step before it had to be done again."""
        shown = cls(steps[0].task, examples_of(steps), experience.values(steps[0].session))
        shown.steps = [step for step in shown.steps[:-1] if not clears_notification(step)] + shown.steps[-1:]
        for earlier, step, later in zip(shown.steps, shown.steps[1:], shown.steps[2:], strict=False):
            button = step.control if isinstance(step.action, Click) and not step.action.name else None
            is_new = (
                button
                and button.text
                and "menu" not in button.flags
                and plain(button.text) not in earlier.before.phrases.by_key
            )
            is_focus = isinstance(earlier.action, Click) and earlier.control and earlier.control.kind == "field"
            if is_new and is_focus and same_action(earlier.action, later.action, earlier.before):
                shown.interruptions.append(step)
                shown.steps = [own for own in shown.steps if own not in (earlier, step)]
        shown.steps = with_sources(
            shown.task, with_pages(with_steppers(shown.steps, [shown.task, *shown.given.values()]))
        )
        return shown

    @cached_property
    def pattern(self) -> Pattern:
        return pattern_of(self.task, self.steps, self.given)

    @cached_property
    def every_row(self) -> EveryRow | None:
        named = [each.member for slot in self.pattern.slots for each in slot.rounds] + list(self.values.values())
        return None if any(slot.is_list for slot in self.pattern.slots) else every_row(self.task, self.steps, named)

    @property
    def shape(self) -> list[str]:
        """Its wording without its values."""
        return [part if isinstance(part, str) else "" for part in self.pattern.parts]

    @property
    def values(self) -> dict[str, str]:
        """Those that count wherever they stand."""
        slots = (s for s in self.pattern.slots if not s.is_list and not s.shown.startswith("<secret:"))
        return self.given | {slot.name: slot.shown for slot in slots}

    @cached_property
    def keyed(self) -> list[bool]:
        return [self.picks_by_value(step) for step in self.steps if isinstance(step.action, Click | Read)]

    def picks_by_value(self, step: Example) -> bool:
        if any(step in slot.steps for slot in self.pattern.slots) or getattr(step.action, "name", None):
            return isinstance(step.action, Click) or (isinstance(step.action, Read) and self._is_keyed(step))
        return self._is_keyed(step)

    def _is_keyed(self, step: Example) -> bool:
        return any(is_nth(step, value) or uses(step, value) for value in self.values.values())

    def role(self, step: Example) -> tuple[object, ...]:
        """The part that a step plays, which is the same in every demonstration of the task."""
        slots = {
            own: (i, 0 if s.is_list else n) for i, s in enumerate(self.pattern.slots) for n, own in enumerate(s.steps)
        }
        if step in slots:
            return "slot", *slots[step]
        if step.presses:
            return "stepper", [own for own in self.steps if own.presses].index(step)
        rest = [own for own in self.steps[self.steps.index(step) + 1 :] if not isinstance(own.action, Scroll)]
        if rest and rest[0] in slots and not isinstance(rest[0].action, Click):
            return "field", *slots[rest[0]]
        return "from the end", type(step.action), sum(own not in slots and not own.presses for own in rest)

    def peers_of(self, step: Example, others: list["Demonstration"]) -> list[Example]:
        """Not those that passed over this very control for another: they did something else."""
        role, fellows = self.role(step), [other for other in others if other is not self and other.shape == self.shape]
        peers = [peer for other in fellows for peer in other.steps if other.role(peer) == role]
        if isinstance(step.action, Type) and role[0] == "from the end":
            # What was typed off the screen is no fixed text, though each wording asked for it in its own way.
            typed = [p for other in others if other is not self for p in other.steps if other.role(p) == role]
            peers = typed if sum(map(_stood_on_screen, [step, *typed])) > (len(typed) + 1) / 2 else peers
        label = step.control.text if step.control and role[0] == "from the end" else ""
        return [p for p in peers if not (label and p.control and p.control.text != label and p.before.find(label))]


def _stood_on_screen(step: Example) -> bool:
    return isinstance(step.action, Type) and is_on(step.before, step.action.text)


def similar_demonstrations(experience: Experience, task: str) -> list[Demonstration]:
    """The newest of the tasks that share the most words with this one, and are of one kind; the likest first."""
    given = [word.key for word in words(task)]

    def likeness(other: str) -> float:
        own = [word.key for word in words(other)]
        shared = sum(block.size for block in SequenceMatcher(None, own, given).get_matching_blocks())
        return shared / max(len(own), 1) + (other == task)

    near = sorted((other for other in experience.memory.tasks if likeness(other) >= 0.15), key=likeness, reverse=True)
    found = [
        shown
        for other in near[:MOST_DEMONSTRATIONS]
        for steps in experience.demonstrations(other)[::-1][: None if other == task else MOST_DEMONSTRATIONS // 2 + 1]
        if (shown := Demonstration.of(experience, steps)).steps
    ]
    lead = next((shown for shown in found if shown.task == task or shown.pattern.read(task)), None)
    others = [shown for shown in found if lead and shown.task != task and _are_of_one_kind(lead, shown)]
    found = [shown for shown in found if shown.task == task] + others[:MOST_DEMONSTRATIONS]
    _keep_real_slots(found)
    _share_slots(found)
    _fold_searches(found)
    return found


def _are_of_one_kind(a: Demonstration, b: Demonstration) -> bool:
    return a.steps[0].step.app == b.steps[0].step.app and SequenceMatcher(None, a.shape, b.shape).ratio() >= 0.7


def _keep_real_slots(demonstrations: list[Demonstration]) -> None:
    """The name of a button is a slot only if another demonstration's wording has another name there.

    "First" counts controls only if it did so in most demonstrations of its wording: in one, that may be chance.
    """
    tasks = {shown.task for shown in demonstrations}
    counted = {shown: {s.first for s in shown.pattern.slots if s.is_ordinal} for shown in demonstrations}
    names: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for shown in demonstrations:
        for slot in (slot for slot in shown.pattern.slots if not slot.steps):
            names[_lead(shown, slot)].add(slot.shown.casefold())
    for shown in demonstrations:
        same = [counted[other] for other in demonstrations if other.task == shown.task]
        chance = {at for at in counted[shown] if sum(at in each for each in same) <= len(same) / 2}
        readings = [found[1] for task in tasks if (found := shown.pattern.read(task)) and found[0] < 1]
        slots = [slot for slot in shown.pattern.slots if slot.first not in chance]
        varied = [
            s
            for s in slots
            if s.is_sure
            or any(values[s].casefold() != s.shown.casefold() for values in readings)
            or (not s.steps and len(names[_lead(shown, s)]) > 1)  # a row's name, whatever is then done with the row
        ]
        shown.pattern = Pattern(shown.task, varied)


def _lead(shown: Demonstration, slot: Slot) -> tuple[str, ...]:
    return tuple(word.key for word in words(shown.task)[: slot.first])


def _share_slots(demonstrations: list[Demonstration]) -> None:
    """What one demonstration shows to be a list, or a value at all, is so in those of the same wording too."""
    for shown in demonstrations:
        wording, slots = words(shown.task), shown.pattern.slots
        for other in (other for other in demonstrations if other is not shown):
            cost, given = other.pattern.read(shown.task) or (1, {})
            for theirs, value in given.items() if cost < 1 else ():
                own = next((slot for slot in slots if value in (slot.shown, f'"{slot.shown}"')), None)
                at = next((i for i, word in enumerate(wording) if word.quoted and word.text == value), None)
                if own and theirs.is_list and not own.is_list:
                    own.is_list = _is_one_click(own, theirs)
                elif (
                    not own
                    and at is not None
                    and not theirs.is_idle
                    and not any(s.first <= at <= s.last for s in slots)
                ):
                    slots.append(Slot(at, at, value, name=theirs.name, is_sure=True, is_idle=True))
                    slots.sort(key=lambda slot: slot.first)


def _is_one_click(own: Slot, theirs: Slot) -> bool:
    """Only a single click can be told from the steps round it."""
    return len(own.steps) == 1 and sum(not isinstance(s.action, Scroll) for s in theirs.rounds[0].body) == 1


def _fold_searches(demonstrations: list[Demonstration]) -> None:
    """Clicks that only turned pages until a value showed are no steps: another value takes more of them, or none."""
    searches: dict[object, list[tuple[Demonstration, Example]]] = defaultdict(list)
    for shown in demonstrations:
        chosen = {step for slot in shown.pattern.slots for step in slot.steps}
        is_first = True
        for step in (step for step in shown.steps if not (isinstance(step.action, Read) and step.action.table)):
            # A number in the row that the task names is that record's link, and no page's.
            step.pages = [click for click in step.pages if click not in chosen and not shown.picks_by_value(click)]
            may_search = isinstance(step.action, Click | Read) and (step.pages or (is_first and demonstrations[1:]))
            if may_search and shown.picks_by_value(step):
                searches[*shown.shape, is_first or step].append((shown, step))
                is_first = False
            else:
                step.pages = []
    for alike in searches.values():
        clicks = is_search([step for _, step in alike])
        for shown, step in alike:
            own = [click for click in step.pages if click in clicks]
            if own:
                start, end = shown.steps.index(own[0]), shown.steps.index(own[-1])
                while start and isinstance(shown.steps[start - 1].action, Scroll):
                    start -= 1
                del shown.steps[start : end + 1]
            step.pages = own + [click for click in clicks if click not in own]
