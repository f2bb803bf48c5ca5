"""A task whose screens differ every time, known by what its demonstrations have in common."""

from dataclasses import dataclass, field
from functools import cached_property

from memw_nb.agent.comparing import same_action
from memw_nb.agent.phrasing import Pattern, clicked
from memw_nb.memory.episodes import Episode
from memw_nb.perception.text import plain, split_words
from memw_nb.sessions.actions import Click


@dataclass(eq=False)
class Lesson:
    """A demonstration, with the pattern of its wording."""

    pattern: Pattern
    steps: list[Episode]
    interruptions: list[Episode] = field(default_factory=list)

    def role(self, step: Episode) -> object:
        """The part that a step plays, which is the same in every demonstration of the task."""
        slots = {
            own.id: (i, 0 if s.is_list else n)
            for i, s in enumerate(self.pattern.slots)
            for n, own in enumerate(s.steps)
        }
        if step.id in slots:
            return "slot", *slots[step.id]
        rest = [own for own in self.steps if own.position > step.position]
        if rest and rest[0].id in slots and not isinstance(rest[0].action, Click):
            return "field", *slots[rest[0].id]
        return "from the end", sum(own.id not in slots for own in rest)

    @cached_property
    def wording(self) -> list[object]:
        return [part if isinstance(part, str) else None for part in self.pattern.parts]

    @cached_property
    def outline(self) -> object:
        """Equal for demonstrations that did the same, but for their values."""
        named = {step.id for slot in self.pattern.slots for step in slot.steps}
        kinds = [(type(step.action), None if step.id in named else _label(step)) for step in self.steps]
        return self.wording, [
            kind for i, kind in enumerate(kinds) if kind[1] is not None or kind not in kinds[i - 1 : i]
        ]


def _label(step: Episode) -> tuple[str, ...] | None:
    tokens = clicked(step.before, step.action) if isinstance(step.action, Click) and not step.action.name else []
    return split_words(tokens[0].text)[0] if tokens and tokens[0].kind != "field" else None


def without_interruptions(kin: list[Lesson]) -> list[Lesson]:
    """An interruption is a click on something new, after which the step before it was done again."""
    for lesson in kin:
        steps = lesson.steps
        for earlier, step, later in zip(steps, steps[1:], steps[2:], strict=False):
            again = earlier.action and later.action and same_action(earlier.action, later.action, earlier.before)
            target = clicked(step.before, step.action)[:1] if isinstance(step.action, Click) and again else []
            is_bare = step.before.dialog is None  # a dialog is dismissed as any pop-up is
            if is_bare and target and target[0].text and plain(target[0].text) not in earlier.before.phrases.by_key:
                lesson.interruptions.append(step)
                lesson.steps = [own for own in lesson.steps if own.id not in (step.id, later.id)]
    return kin


class Sketch:
    """The steps of the best guide, each with the steps that played its part in the other demonstrations."""

    def __init__(self, guide: Lesson, steps: list[Episode], kin: list[Lesson]) -> None:
        self.steps = steps
        fellows = [guide, *(lesson for lesson in kin if lesson is not guide and lesson.wording == guide.wording)]
        self.examples = [[s for f in fellows for s in f.steps if f.role(s) == guide.role(step)] for step in steps]
        self.interruptions = [step for lesson in kin for step in lesson.interruptions]
