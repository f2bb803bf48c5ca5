"""From a task in plain words to its routine: the demonstrations that read most alike, with what was learnt since."""

from dataclasses import replace
from difflib import get_close_matches

from rapidfuzz.distance import OSA

from memw_nb import limits
from memw_nb.errors import MemwError, quoted, suggest
from memw_nb.memory.episodes import ACCEPTED, Episode
from memw_nb.memory.experience import FIRST, Experience
from memw_nb.memory.memory import Memory
from memw_nb.perception.meaning import nearest
from memw_nb.routines.acts import Act, Path
from memw_nb.routines.branches import Fork, forks_of
from memw_nb.routines.demonstrations import MOST_DEMONSTRATIONS, Demonstration, similar_demonstrations
from memw_nb.routines.examples import examples_of, parameters
from memw_nb.routines.paths import acts_from, path_of, with_loops
from memw_nb.routines.routine import Routine, is_refuted
from memw_nb.routines.wording import Slot, items, words
from memw_nb.sessions.actions import Click, Read, placeholder
from memw_nb.sessions.wording import named_secrets, without_values

RECENT_REPEATS = 400
SLIP = 0.8
"""A task that is spelt so much like a known one is a slip of the keys. Any other is matched by its meaning."""


class UnknownTask(ValueError):
    """No demonstration reads like the task. Its message takes a model, so it is worked out only when it is read."""

    def __init__(self, known: list[str], task: str) -> None:
        super().__init__(known, without_values(task))  # any of its values may be a password

    def __str__(self) -> str:
        known, task = self.args
        bare = {without_values(each): each for each in known}
        meant = nearest(task, list(bare)) if not get_close_matches(task, bare, cutoff=SLIP) else None
        return f"The memory has no task like {quoted(task)}. {suggest(task, known, meant and bare[meant])}"


def routine(memory: Memory, task: str) -> Routine:
    """What the agent has understood of a task. It is derived anew each time, so it follows edits of the memory.

    Parameters
    ----------
    memory
        It is only read.
    task
        A remembered task, or a wording like one with other values.

    Returns
    -------
    Routine
        Print it, or use `.params` and `.table()`.

    Raises
    ------
    ValueError
        If there is no such task.

    Examples
    --------
    >>> "password" in mw.routine(memory, "export report").params
    True
    """
    if not isinstance(memory, Memory):
        raise TypeError(f"routine takes a mw.Memory and then a task, not a {type(memory).__name__}")
    if not isinstance(task, str) or not task.strip():
        raise ValueError(f"A task is named by a string. {suggest(task, memory.tasks)}")
    if why := limits.too_long("The task", task, limits.TASK_CHARACTERS):
        raise MemwError(why)
    experience = Experience(memory)
    similar = similar_demonstrations(experience, task)
    if not (guides := _guides(similar, task)) and task not in memory.tasks:
        raise UnknownTask(memory.tasks, task)
    learnt = Routine(task, handlers=[Act(step) for shown in similar for step in shown.interruptions])
    for shown in dict.fromkeys([guides[0][0], *similar]) if guides else ():
        _name_slots(shown, guides[0][0])
    paths = {
        shown: path_of(shown, given, similar[:MOST_DEMONSTRATIONS], learnt.values) for shown, given in guides[::-1]
    }
    _add_experience(experience, list(paths.values()))
    paths = {shown: path for shown, path in paths.items() if not is_refuted(path)} or paths
    paths = {shown: with_loops(shown, dict(guides)[shown], path, learnt.values) for shown, path in paths.items()}
    learnt.forks = forks_of(task, list(paths.values()))
    # A demonstration in other words counts only as another branch.
    leads = [path for shown, path in paths.items() if _is_direct(shown, dict(guides)[shown], task, similar)]
    learnt.paths = [path for path in paths.values() if not leads or _joins(path, leads, learnt.forks)]
    learnt.forks = [
        f for f in learnt.forks if all(any(p is own for p in learnt.paths) for w in f.ways for own, _ in w.starts)
    ]
    for name, value in learnt.defaults.items():
        if value is None and name in learnt.values:
            learnt.task = _without(learnt.task, learnt.values[name], name)
    learnt.wording = guides[0][0].pattern.template() if guides else task
    return learnt


def routine_of_steps(memory: Memory, task: str, steps: list[Episode]) -> Routine:
    """A routine of remembered steps, from any sessions."""
    paths = [path] if (path := acts_from([(example, []) for example in examples_of(steps)])) else []
    _add_experience(Experience(memory), paths)
    return Routine(task, paths)


def bare_routine(task: str) -> Routine:
    """For a task that was never shown. What follows a word such as "password" in it is a secret."""
    bare = Routine(task, values=named_secrets(task))
    for name, secret in bare.values.items():
        bare.task = _without(bare.task, secret, name)
    return bare


def _guides(similar: list[Demonstration], task: str) -> list[tuple[Demonstration, dict[Slot, str]]]:
    """The task's own demonstrations, and those that read most like it; each with today's value for its slots."""
    own = [(shown, {slot: slot.shown for slot in shown.pattern.slots}) for shown in similar if shown.task == task]
    others = [shown for shown in similar if shown.task != task and (not own or _does_otherwise(shown, own[0][0]))]
    read = [(*found, shown) for shown in others if (found := shown.pattern.read(task)) and not _has_typo(found[1])]
    ranks = [
        (
            round(cost),
            # One that pressed the very buttons which are named is the better guide; then one that shows a repeat.
            sum(bool(s.steps) and not s.is_sure and v.casefold() != s.shown.casefold() for s, v in given.items()),
            -sum(len(s.rounds) > 1 and len(items(v)) > 1 for s, v in given.items()),
        )
        for cost, given, _ in read
    ]
    best = [(shown, given) for (_, given, shown), rank in zip(read, ranks, strict=True) if rank == min(ranks)]
    return own + sorted(best, key=lambda guide: any(slot.is_idle for slot in guide[1]))


def _does_otherwise(shown: Demonstration, own: Demonstration) -> bool:
    steps = [[each.role(step) for step in each.steps] + [each.steps[-1].label] for each in (shown, own)]
    return shown.shape == own.shape and (steps[0] != steps[1] or shown.keyed != own.keyed)


def _is_direct(shown: Demonstration, given: dict[Slot, str], task: str, similar: list[Demonstration]) -> bool:
    """Whether it shows this very task; or, if none does, uses every value that the task names."""
    if any(each.task == task for each in similar):
        return shown.task == task
    return not any(slot.is_idle and value != slot.shown for slot, value in given.items())


def _joins(path: Path, leads: list[Path], forks: list[Fork]) -> bool:
    return any(lead is path or any(fork.way_of(lead) and fork.way_of(path) for fork in forks) for lead in leads)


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


def _add_experience(experience: Experience, paths: list[Path]) -> None:
    """Corrections, repeats, accepted alarms and edits."""
    acts = [act for path in paths for act in path]
    for fix in experience.corrections(act.shown.id for act in acts):
        for act in [act for act in acts if _is_of(fix, act)]:
            own = replace(fix, expects=act.shown.expects) if fix.role != FIRST and act.shown.expects else fix
            act.corrections += [Act(e, earlier=act.earlier) for e in examples_of([own], act.example.values)]
    acts += [fix for act in acts for fix in act.corrections]
    edited = experience.edited(act.shown.id for act in acts)
    repeats = experience.repeats(act.shown.id for act in acts)
    for act in acts:
        for repeat in [repeat for repeat in repeats if _is_of(repeat, act)][-RECENT_REPEATS:]:
            (act.accepted if repeat.role == ACCEPTED else act.repeats).extend(examples_of([repeat], act.example.values))
        if act.shown.id in edited and act.example.taken is None:
            act.is_edited, act.peers = True, []
        if edited.get(act.shown.id) and act.example.taken is None:
            _follow_edit(act, next((path[path.index(act) :] for path in paths if act in path), [act]))


def _is_of(later: Episode, act: Act) -> bool:
    """A read that was learnt shares its stored step with the act after it."""
    is_read = isinstance(act.example.action, Read)
    return later.origin == act.shown.id and (
        isinstance(later.action, Read) is is_read or (is_read and act.example.taken is None)
    )


def _follow_edit(act: Act, rest: Path) -> None:
    """The screens after an edited step show what the old action did, so the words of that are only data now."""
    old = [
        change.token.text
        for change in act.example.before.changes_to(act.example.after or act.example.before)
        if change.kind == "ticked"
    ]
    act.example, act.corrections = replace(act.example, after=None), []
    for later in rest[1:]:
        later.example.stale = [*later.example.stale, *old]


def _without(task: str, secret: str, name: str) -> str:
    found = [word for word in words(task) if word.text == secret]
    word = max(found, key=lambda word: (word.quoted, word.start), default=None)
    if word is None:
        return task.replace(secret, placeholder(name))
    return task[: word.start + word.quoted] + placeholder(name) + task[word.end - word.quoted :]
