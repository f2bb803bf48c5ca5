"""From a task in plain words to a plan: the demonstrations that read most alike, with today's values in them."""

from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby, permutations

from rapidfuzz.distance import OSA

from memw_nb.agent.adapting import aim
from memw_nb.agent.comparing import same_action
from memw_nb.agent.phrasing import Pattern, Slot, items, pattern_of, words
from memw_nb.agent.plan import Plan, parameters, words_of
from memw_nb.agent.sight import Sight
from memw_nb.agent.sketch import Lesson, Sketch, without_interruptions
from memw_nb.errors import suggest
from memw_nb.memory.episodes import SHOWN, Episode
from memw_nb.memory.memory import Memory
from memw_nb.sessions.actions import Click, Open, Type, placeholder
from memw_nb.sessions.addresses import with_values

MOST_DEMONSTRATIONS = 8
LEAST_TO_JUDGE, MOST_MISSES = 3, 0.2


@dataclass
class Reading:
    task: str
    """With a placeholder where it names a secret."""
    plan: Plan
    values: dict[str, str]


def interpret(memory: Memory, task: str) -> Reading:
    known = task in memory.tasks
    kin = _kin(memory, task)
    if known and len(kin) < LEAST_TO_JUDGE:
        return Reading(task, Plan.of_task(memory, task), {})
    _keep_real_slots(kin)
    read = [(found, lesson) for lesson in kin if (found := lesson.pattern.read(task))]
    read = [(found, lesson) for found, lesson in read if known or not _has_typo(found[1])]
    if not read and not known:
        raise ValueError(f"The memory has no task like {task!r}. {suggest(task, memory.tasks)}")
    # Of demonstrations that read equally well, one with today's very values is the better guide.
    read.sort(key=lambda pair: (round(pair[0][0]), pair[1].pattern.task != task))
    values: dict[str, str] = {}
    adapted = [_adapted(lesson, found[1], values) for found, lesson in read if round(found[0]) == round(read[0][0][0])]
    plan = Plan.of_task(memory, task) if known else Plan(memory, adapted[::-1])
    if read and _screens_vary(kin):
        plan.sketch = Sketch(read[0][1], adapted[0], kin)
        plan.defaults |= Plan(memory, adapted[:1]).defaults
    elif known:
        return Reading(task, plan, {})
    for name in (name for name in values if plan.defaults.get(name, "") is None):
        task = _without(task, values[name], name)
    return Reading(task, plan, {name: value for name, value in values.items() if name in plan.defaults})


def _kin(memory: Memory, task: str) -> list[Lesson]:
    """The newest demonstrations of the tasks that share the most words with this one."""
    given = [word.key for word in words(task)]

    def likeness(other: str) -> float:
        own = [word.key for word in words(other)]
        return sum(block.size for block in SequenceMatcher(None, own, given).get_matching_blocks()) / max(len(own), 1)

    near = sorted((other for other in memory.tasks if likeness(other) >= 0.15), key=likeness, reverse=True)
    lessons: list[Lesson] = []
    for other in near[:MOST_DEMONSTRATIONS]:
        steps = memory._episodes("task = ? AND kind = ? AND success IS NOT 0", other, SHOWN)
        sessions = [[s for s in group if s.action] for _, group in groupby(steps, key=lambda step: step.session)]
        lessons += [
            Lesson(pattern_of(other, own), own) for own in sessions[::-1][: MOST_DEMONSTRATIONS // 2 + 1] if own
        ]
    lead = next((lesson for lesson in lessons if lesson.pattern.read(task)), None)
    return (
        without_interruptions([lesson for lesson in lessons if lead and _are_kin(lead, lesson)][:MOST_DEMONSTRATIONS])
        if lead
        else []
    )


def _are_kin(a: Lesson, b: Lesson) -> bool:
    first, second = ([p if isinstance(p, str) else "" for p in lesson.pattern.parts] for lesson in (a, b))
    return a.steps[0].app == b.steps[0].app and SequenceMatcher(None, first, second).ratio() >= 0.7


def _keep_real_slots(kin: list[Lesson]) -> None:
    """The name of a button is a slot only if another demonstration's wording has another name there."""
    readings = {a: [r[1] for b in kin if (r := a.pattern.read(b.pattern.task)) and r[0] < 1] for a in kin}
    for lesson, others in readings.items():
        slots = lesson.pattern.slots
        varied = [s for s in slots if s.is_sure or any(values[s].casefold() != s.shown.casefold() for values in others)]
        lesson.pattern = Pattern(lesson.pattern.task, varied)


def _has_typo(values: dict[Slot, str]) -> bool:
    """ "reprot" is more likely a slip than another choice."""
    pairs = [(s.shown.casefold(), v.casefold()) for s, v in values.items() if isinstance(s.steps[0].action, Click)]
    return any(a != b and sorted(a) == sorted(b) and len(a) > 4 and OSA.distance(a, b) == 1 for a, b in pairs)


def _adapted(lesson: Lesson, given: dict[Slot, str], values: dict[str, str]) -> list[Episode]:
    """Its steps, with a parameter for each slot, and a click for each member of a list. `values` gains theirs."""
    steps: list[Episode] = []
    slots = {step.id: slot for slot in given for step in slot.steps}
    for step in lesson.steps:
        slot, action = slots.get(step.id), step.action
        if isinstance(action, Open):
            steps.append(replace(step, action=with_values(action, {s.shown: value for s, value in given.items()})))
        elif slot is None or not isinstance(action, Click | Type):
            steps.append(step)
        elif not slot.is_list or step.id == slot.steps[0].id:
            for value in items(given[slot]) if slot.is_list else [given[slot]]:
                value += action.text[len(action.text.rstrip("\n\t")) :] if isinstance(action, Type) else ""
                name = action.name if action.name and not slot.is_list else _name_for(value, values)
                if value != placeholder(name):
                    values[name] = value
                steps.append(replace(step, action=replace(action, name=name)))
    return steps


def _name_for(value: str, values: dict[str, str]) -> str:
    return next((n for n, v in values.items() if v == value and n.startswith("value_")), f"value_{len(values) + 1}")


def _without(task: str, secret: str, name: str) -> str:
    found = [word for word in words(task) if word.text == secret]
    word = max(found, key=lambda word: (word.quoted, word.start), default=None)
    if word is None:
        return task.replace(secret, placeholder(name))
    return task[: word.start + word.quoted] + placeholder(name) + task[word.end - word.quoted :]


def _screens_vary(kin: list[Lesson]) -> bool:
    """Whether, followed strictly, one demonstration often fails to tell what was done in another of its kind."""
    if len(kin) >= LEAST_TO_JUDGE and any(lesson.interruptions for lesson in kin):
        return True
    pairs = [(a, b) for a, b in permutations(kin[:5], 2) if a.outline == b.outline]
    allowed, misses = MOST_MISSES * len(pairs), 0
    for a, b in pairs if len(kin) >= LEAST_TO_JUDGE else ():
        misses += not _foretells(a, b)
        if misses > allowed:
            return True
    return False


def _foretells(a: Lesson, b: Lesson) -> bool:
    if not (found := a.pattern.read(b.pattern.task)):
        return False
    values = {name: value for s in b.steps for name, value in parameters(s.action, s.before) if value}
    steps = _adapted(a, found[1], values)
    shown = [value for step in steps for _, value in parameters(step.action, step.before)]
    for step, actual in zip(steps, b.steps, strict=False):
        sight = Sight(actual.before, words_of([*values.values(), *shown]))
        action = aim(step, sight, values).action if sight.fits(step.before) else None
        if not (
            action and actual.action and (isinstance(action, Type) or same_action(action, actual.action, sight.screen))
        ):
            return False
    return True
