"""From a task in plain words to its routine: the demonstrations that read most alike, with what was learnt since."""

from dataclasses import replace

from rapidfuzz.distance import OSA

from memw_nb.errors import MemwError, suggest
from memw_nb.memory.episodes import Episode
from memw_nb.memory.experience import ACCEPTED, Experience
from memw_nb.memory.memory import Memory
from memw_nb.routines.acts import Act, Path
from memw_nb.routines.demonstrations import MOST_DEMONSTRATIONS, Demonstration, similar_demonstrations
from memw_nb.routines.examples import Example, examples_of, parameters
from memw_nb.routines.routine import Routine, is_refuted
from memw_nb.routines.wording import Slot, items, words
from memw_nb.sessions.actions import Click, Hover, Scroll, Type, placeholder
from memw_nb.sessions.wording import named_secrets, without_values

RECENT_REPEATS = 400
LONGEST_TASK = 20_000


class UnknownTask(ValueError):
    """No demonstration reads like the task."""


def routine(memory: Memory, task: str) -> Routine:
    """What the agent has understood of a task: print it, or use `.params` and `.table()`.

    `task` is a remembered task, or a wording like one with other values. It raises ValueError if there is none such.
    """
    if not isinstance(memory, Memory):
        raise TypeError(f"routine takes a mw.Memory and then a task, not a {type(memory).__name__}")
    if not isinstance(task, str) or not task.strip():
        raise ValueError(f"A task is named by a string. {suggest(task, memory.tasks)}")
    if len(task) > LONGEST_TASK:
        raise MemwError(f"The task has {len(task):,} characters, and the limit is {LONGEST_TASK:,}")
    experience = Experience(memory)
    similar = similar_demonstrations(experience, task)
    if not (guides := _guides(similar, task)) and task not in memory.tasks:
        # Any of its values may be a password.
        raise UnknownTask(f"The memory has no task like {without_values(task)!r}. {suggest(task, memory.tasks)}")
    learnt = Routine(task, handlers=[Act(step) for shown in similar for step in shown.interruptions])
    for shown, given in guides:
        _name_slots(shown, guides[0][0])
        learnt.paths.insert(0, _path(shown, given, similar[:MOST_DEMONSTRATIONS], learnt.values))
    _add_experience(experience, learnt.paths)
    learnt.paths = [path for path in learnt.paths if not is_refuted(path)] or learnt.paths
    for name, value in learnt.defaults.items():
        if value is None and name in learnt.values:
            learnt.task = _without(learnt.task, learnt.values[name], name)
    learnt.wording = guides[0][0].pattern.template() if guides else task
    return learnt


def routine_of_steps(memory: Memory, task: str, steps: list[Episode]) -> Routine:
    """A routine of remembered steps, from any sessions."""
    paths = [path] if (path := _acts([(example, []) for example in examples_of(steps)])) else []
    _add_experience(Experience(memory), paths)
    return Routine(task, paths)


def bare_routine(task: str) -> Routine:
    """For a task that was never shown. What follows a word such as "password" in it is a secret."""
    bare = Routine(task, values=named_secrets(task))
    for name, secret in bare.values.items():
        bare.task = _without(bare.task, secret, name)
    return bare


def _guides(similar: list[Demonstration], task: str) -> list[tuple[Demonstration, dict[Slot, str]]]:
    """The task's own demonstrations, else those that read most like it; each with today's value for its slots."""
    if own := [shown for shown in similar if shown.task == task]:
        return [(shown, {slot: slot.shown for slot in shown.pattern.slots}) for shown in own]
    read = [(*found, shown) for shown in similar if (found := shown.pattern.read(task)) and not _has_typo(found[1])]
    # A demonstration that pressed the very buttons which are named is the better guide.
    ranks = [
        (round(cost), sum(not s.is_sure and v.casefold() != s.shown.casefold() for s, v in given.items()))
        for cost, given, _ in read
    ]
    return [(shown, given) for (_, given, shown), rank in zip(read, ranks, strict=True) if rank == min(ranks)]


def _has_typo(values: dict[Slot, str]) -> bool:
    """ "reprot" is more likely a slip than another choice."""
    chosen = [
        (s.shown.casefold(), v.casefold())
        for s, v in values.items()
        if s.steps and isinstance(s.steps[0].action, Click)
    ]
    return any(
        a != b and a.isalpha() and sorted(a) == sorted(b) and len(a) > 4 and OSA.distance(a, b) == 1 for a, b in chosen
    )


def _name_slots(shown: Demonstration, lead: Demonstration) -> None:
    """Each slot gets a name of its own, and the same one in every demonstration."""
    taken = {name for step in shown.steps for name, _ in parameters(step.action, step.before)} | shown.given.keys()
    for i, slot in enumerate(shown.pattern.slots):
        if any(getattr(step.action, "name", None) for step in slot.steps) or slot.name in shown.given:
            continue
        base = lead.pattern.slots[i].name if shown.shape == lead.shape else slot.name
        slot.name = next(
            name for n in range(1, len(taken) + 2) if (name := base if n == 1 else f"{base}_{n}") not in taken
        )
        taken.add(slot.name)


def _path(shown: Demonstration, given: dict[Slot, str], similar: list[Demonstration], values: dict[str, str]) -> Path:
    """Its steps, with a parameter for each slot, and a click for each member of a list. `values` gains theirs."""
    slots = {step: slot for slot in given for step in slot.steps}
    everywhere = {slot.name: slot.shown for slot in given if not slot.is_list and not slot.shown.startswith("<secret:")}
    everywhere = shown.given | everywhere
    values |= {slot.name: value for slot, value in given.items() if value != slot.shown and not slot.is_list}
    steps, earlier = [], dict[str, str]()
    for step in shown.steps:
        slot, action, peers = slots.get(step), step.action, shown.peers_of(step, similar)
        own = replace(step, values=earlier | everywhere)
        if not isinstance(action, Click | Type) or (slot is None and (action.name or not shown.given)):
            steps.append((own, peers))
        elif slot is None:
            text = action.text if isinstance(action, Type) else step.control.text if step.control else None
            name = next((name for name, value in shown.given.items() if value == text), None)
            steps.append((replace(own, action=replace(action, name=name)), peers))
        elif not slot.is_list or step is slot.steps[0]:
            is_one = not slot.is_list or (given[slot] == slot.shown and len(slot.steps) == 1)
            members = [given[slot]] if is_one else items(given[slot])
            for i, value in enumerate(members):
                name = f"{slot.name}_{i + 1}" if i else action.name or slot.name
                if slot.is_list or value != slot.shown:
                    values[name] = value
                steps.append((replace(own, action=replace(action, name=name)), peers))
        # A name that was searched for also picks its row afterwards.
        earlier = earlier | {
            name: value for name, value in parameters(action, step.before) if value and isinstance(action, Type)
        }
    return _acts(steps)


def _acts(steps: list[tuple[Example, list[Example]]]) -> Path:
    """A scroll before a click only brings its target into view, which takes another scroll each time."""
    path: Path = []
    for i, (step, peers) in enumerate(steps):
        following = next((later for later, _ in steps[i:] if not isinstance(later.action, Scroll)), None)
        is_aimed = (
            following is not None and isinstance(following.action, Click | Hover) and following.control is not None
        )
        if not (isinstance(step.action, Scroll) and is_aimed and not (step.control and step.control.kind == "field")):
            before = steps[i - 1][0] if i else None
            is_folded = (
                before is not None and isinstance(before.action, Scroll) and not (path and path[-1].example is before)
            )
            path.append(Act(step, peers, [each for each, _ in steps[: i + 1]], scroll=before if is_folded else None))
    return path


def _add_experience(experience: Experience, paths: list[Path]) -> None:
    """Corrections, repeats, accepted alarms and edits. A list's members share one stored step."""
    acts = [act for path in paths for act in path]
    for fix in experience.corrections(act.shown.id for act in acts):
        for act in [act for act in acts if act.shown.id == fix.origin]:
            act.corrections += [Act(e, earlier=act.earlier) for e in examples_of([fix], act.example.values)]
    acts += [fix for act in acts for fix in act.corrections]
    edited = experience.edited(act.shown.id for act in acts)
    repeats = experience.repeats(act.shown.id for act in acts)
    for act in acts:
        for repeat in [repeat for repeat in repeats if repeat.origin == act.shown.id][-RECENT_REPEATS:]:
            (act.accepted if repeat.role == ACCEPTED else act.repeats).extend(examples_of([repeat], act.example.values))
        if act.shown.id in edited:
            _follow_edit(act, next((path[path.index(act) :] for path in paths if act in path), [act]))


def _follow_edit(act: Act, rest: Path) -> None:
    """The screens after an edited step show what the old action did, so the words of that are only data now."""
    old = [
        change.token.text
        for change in act.example.before.changes_to(act.example.after or act.example.before)
        if change.kind == "ticked"
    ]
    act.is_edited, act.peers, act.corrections = True, [], []
    act.example = replace(act.example, after=None)
    for later in rest[1:]:
        later.example.stale = [*later.example.stale, *old]


def _without(task: str, secret: str, name: str) -> str:
    found = [word for word in words(task) if word.text == secret]
    word = max(found, key=lambda word: (word.quoted, word.start), default=None)
    if word is None:
        return task.replace(secret, placeholder(name))
    return task[: word.start + word.quoted] + placeholder(name) + task[word.end - word.quoted :]
