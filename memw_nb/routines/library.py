"""A memory's routines: the one that a task means, learnt from its demonstrations and changed by its versions."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from statistics import median

from memw_nb import limits
from memw_nb.errors import MemwError, quoted, suggest
from memw_nb.memory.experience import FIRST, Experience, StoredVersion
from memw_nb.memory.memory import Memory, add_other
from memw_nb.memory.steps import CORRECTION, StoredStep
from memw_nb.perception.cache import Recent
from memw_nb.perception.meaning import nearest
from memw_nb.perception.scene import Scene
from memw_nb.routines.language.routine import Routine, assemble, lines_of, plain_lines, revised
from memw_nb.routines.language.syntax import Block, Do, ForEach, Line, Slot, Step, Value, names_in, parts_of
from memw_nb.routines.language.wording import FILLERS, fixed_words, read_task, words
from memw_nb.routines.learner.demonstrations import Demonstration, Learnt, groups_for, learn
from memw_nb.routines.learner.events import Act, Event, events_of
from memw_nb.routines.learner.handlers import handler_for, only_dismisses
from memw_nb.routines.learner.revisions import corrected, merged, steps_of, with_line
from memw_nb.routines.queries.finder import Env
from memw_nb.routines.queries.recognition import resembles, tab_left, words_of
from memw_nb.sessions.actions import Action, Type
from memw_nb.sessions.wording import without_values

__all__ = ["Routine", "routine"]

SLIP = 0.8
"""A task that is spelt so much like a known one is a slip of the keys. Any other is matched by its meaning."""
DOUBTFUL, MOST_TASKS, USUAL_SECONDS = 0.3, 12, 0.5

_demonstrations: Recent[object, Demonstration] = Recent(64)
_learnt: Recent[object, Learnt] = Recent(32)


class UnknownTask(ValueError):
    """No routine reads like the task. Its message takes a model, so it is worked out only when it is read."""

    def __init__(self, known: list[str], task: str) -> None:
        super().__init__(known, without_values(task))  # any of its values may be a password

    def __str__(self) -> str:
        known, task = self.args
        bare = {without_values(each): each for each in known}
        meant = nearest(task, list(bare)) if not get_close_matches(task, bare, cutoff=SLIP) else None
        return f"The memory has no task like {quoted(task)}. {suggest(task, known, meant and bare[meant])}"


@dataclass
class Known:
    """A routine with what one memory knows of it: its demonstrations and versions. It is the interpreter's guide."""

    experience: Experience
    routine: Routine
    key: str
    """What its versions are kept under."""
    values: dict[str, str] = field(default_factory=dict, repr=False)
    """What the task's wording gives. It may hold secrets."""
    sources: dict[Step, list[Event]] = field(default_factory=dict)
    demonstrations: list[Demonstration] = field(default_factory=list)
    versions: list[tuple[StoredVersion | None, Routine]] = field(default_factory=list)
    """Each with the routine as it left it. None stands for what the demonstrations give."""
    varying: frozenset[str] = frozenset()
    """The words of today's values, which say nothing about a screen's state."""
    unknown: UnknownTask | None = None
    """If no routine reads like the task: the error that says so."""

    def event_of(self, line: Line | None) -> Event | None:
        """The event that a step was learnt from, or the correction that gave it."""
        if not isinstance(line, Do):
            return None
        step = line.step
        firsts = (
            replace(step, target=replace(t, others=()))
            for t in ((step.target, *step.target.others) if step.target else ())
        )
        events = next((self.sources[own] for own in (step, *firsts) if own in self.sources), None)
        if events is None:
            return next((event for handler, event in self._shared if step in steps_of([handler])), None)
        earlier = sum(each.step == step and each.number < line.number for each in parts_of(self.routine._lines, Do))
        return events[min(earlier, len(events) - 1)]

    def step_of(self, line: Line | None, action: Action | None) -> StoredStep | None:
        """The remembered step that an action of this line follows."""
        acts = event.acts if (event := self.event_of(line)) else []
        alike = [act for act in acts if type(act.action) is type(action)]
        return next((act.step for act in (*alike, *acts[::-1])), None)

    def recognises(self, line: Line, screen: Scene) -> bool | None:
        """Whether a screen is like the one on which a line was demonstrated; None if it never was."""
        if (event := self.event_of(line)) is None:
            return None
        shown = words_of(
            value for each in self.demonstrations for value in (*each.named.values(), *(m.text for m in each.mentions))
        )
        return any(
            resembles(view, screen, shown | self.varying) for view in (event.before, *event.views[:1], *event.pages[:1])
        )

    def objection(self, line: Line, screen: Scene) -> str | None:
        """Why a run should not take up a line on this screen: its control was shown under another tab."""
        event = self.event_of(line)
        tab = event and event.control and tab_left(event.before, screen, event.control)
        return f"it was shown under the tab {tab.text!r}, which is not the open one" if tab else None

    def usual_seconds(self, line: Line) -> float:
        """How long a line's screen took to answer, in the demonstration and in the runs that were consolidated."""
        steps = [act.step for act in event.acts if act.step] if (event := self.event_of(line)) else []
        waits = (median([step.seconds, *self._waits.get(step.id, ())]) for step in steps)
        return max(waits, default=USUAL_SECONDS)

    @cached_property
    def _waits(self) -> dict[int, list[float]]:
        return self.experience.filed_waits(a.step.id for each in self.demonstrations for a in each.acts if a.step)

    @property
    def handlers(self) -> tuple[Block, ...]:
        return tuple(handler for handler, _ in self._shared)

    @cached_property
    def _shared(self) -> list[tuple[Block, Event]]:
        """The handlers of all tasks: from corrections that dismissed a pop-up, and from consolidation's rules."""
        steps = [
            *(fix for fix in self.experience.corrections()[::-1] if fix.role == FIRST),
            *self.experience.rule_steps(),
        ]
        acts = (act for act in acts_of(steps, in_sequence=False) if act.step and act.before.layout.layers)
        found = (handler_for(act) for act in acts if act.step and only_dismisses(act, act.step.kind == CORRECTION))
        return list(dict(filter(None, found)).items())

    def revise(self, routine: Routine, who: str, step: int | None = None) -> None:
        """Keep a new version. `step` is the correction that gave it."""
        base = "\n".join(plain_lines(self.routine)) if self.routine._lines else ""
        self.routine = routine
        self.experience.add_version(self.key, "\n".join(plain_lines(routine)), base, who, step)


def acts_of(steps: Sequence[StoredStep], edited: dict[int, bool] | None = None, in_sequence: bool = True) -> list[Act]:
    """The actions of stored steps, with their screens. That after an `edited` action is stale, and is left out."""
    acts = []
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        after = step.after or (following.before if following and in_sequence else None)
        if step.action and not step.failed:
            act = Act(step.action, step.before, after, step, step.requests, step.downloads)
            changes = step.before.changes_to(after) if after and edited and edited.get(step.id) else None
            acts.append(
                act
                if changes is None
                else replace(act, after=None, stale=[c.token.text for c in changes if c.kind == "ticked"])
            )
    return acts


def known(memory: Memory, task: str) -> Known:
    """The routine that a task means. Raises UnknownTask, or ValueError where its values cannot be told apart."""
    if not isinstance(memory, Memory):
        raise TypeError(f"routine takes a mw.Memory and then a task, not a {type(memory).__name__}")
    if not isinstance(task, str) or not task.strip():
        raise ValueError(f"A task is named by a string. {suggest(task, memory.tasks)}")
    if why := limits.too_long("The task", task, limits.TASK_CHARACTERS):
        raise MemwError(why)
    experience = Experience(memory)
    learnt, chains = _learn(experience, task), experience.versions()
    tasks = {each.task for each in learnt.demonstrations} if learnt else set()
    written = [
        (own, key) for key, chain in chains.items() if (own := _last(chain)) and (key in tasks or _fits(own, task))
    ]
    if written:
        own, key = max(written, key=lambda pair: (pair[1] in tasks, fixed_words(pair[0]._wording)))
        if key in tasks or not learnt or fixed_words(own._wording) >= fixed_words(learnt.routine._wording):
            return _resolved(experience, key, task, learnt if key in tasks else _learn(experience, key), chains[key])
    if learnt is None:
        raise UnknownTask(memory.tasks, task)
    return _resolved(experience, max(learnt.demonstrations, key=lambda each: each.age).task, task, learnt, [])


def _last(chain: list[StoredVersion]) -> Routine | None:
    with suppress(ValueError):  # a secret that was taken out of it may have been a word of the language
        return Routine(chain[-1].text)
    return None


def _values(routine: Routine, task: str) -> dict[str, str] | None:
    lists = {slot.names[0] for slot in _listed(routine)}
    return {} if task == routine.task else read_task(routine._wording, task, lists)


def _listed(routine: Routine) -> Iterator[Slot]:
    for loop in parts_of(routine._lines, ForEach):
        if isinstance(loop.source, Slot) and "split at" not in loop.source.text:
            yield loop.source


def _fits(routine: Routine, task: str) -> bool:
    with suppress(ValueError):
        return _values(routine, task) is not None
    return True


def _resolved(experience: Experience, key: str, task: str, learnt: Learnt | None, chain: list[StoredVersion]) -> Known:
    found = Known(experience, assemble(Value.of(key)), key)
    if learnt:
        found.routine, found.demonstrations = learnt.routine, learnt.demonstrations
        found.sources = {step: list(events) for step, events in learnt.sources.items()}
        _apply_unwritten_corrections(found)
        found.versions.append((None, found.routine))
    for version in chain:
        edited, earlier = Routine(version.text), found.routine
        found.routine = merged(earlier, version.base, edited) if earlier._lines else edited
        found.versions.append((version, found.routine))
        for act in acts_of(experience.steps([version.step] if version.step else [])):
            fresh = [line.step for line in parts_of(lines_of(edited), Do) if str(line.step) not in version.base]
            found.sources |= {step: [events_of([act])[0]] for step in fresh}
    if (values := _values(found.routine, task)) is None:
        raise UnknownTask(experience.memory.tasks, task)
    found.values = values
    return found


def _apply_unwritten_corrections(found: Known) -> None:
    """Apply the corrections that have no version of the text: an earlier release's, or another memory's."""
    ids = [act.step.id for each in found.demonstrations for act in each.acts if act.step]
    for act in acts_of(found.experience.corrections(ids, unwritten=True), in_sequence=False):
        assert act.step is not None
        lines = (line for line in parts_of(found.routine._lines, Do) if found.event_of(line))
        line = next((line for line in lines if act.step.origin in _ids(found.event_of(line))), None)
        if (
            line
            and isinstance(act.action, Type)
            and not act.action.name
            and names_in(line.step)
            and act.step.role != FIRST
        ):
            found.routine = revised(
                found.routine, doubts=[f"A correction of `{line}` typed one record's text, and is left out."]
            )
        elif (
            line
            and act.step.role
            and (change := corrected(line, act, act.step.role, Env(_shown_values(found)), _note(act.step)))
        ):
            found.sources |= {step: [change[1]] for step in steps_of(change[0]) if step != line.step}
            found.routine = revised(found.routine, with_line(lines_of(found.routine), line.number, change[0]))


def _ids(event: Event | None) -> list[int]:
    return [act.step.id for act in event.acts if act.step] if event else []


def _note(step: StoredStep) -> str:
    return f"model: {step.model}" if step.model else ""


def _shown_values(found: Known) -> dict[str, str]:
    shown = found.demonstrations[0]
    return {**{mention.name: mention.text for mention in shown.mentions}, **shown.named}


def _learn(experience: Experience, task: str) -> Learnt | None:
    shown = _similar(experience, task)
    for lead, mentions in groups_for(task, shown):
        key = id(lead), tuple(mentions), tuple((id(each), each.is_preferred) for each in shown)
        if (learnt := _learnt.get(key)) is None or not set(learnt.demonstrations) <= set(shown):
            learnt = _learnt[key] = learn(lead, mentions, shown)
        if _fits(learnt.routine, task):
            return learnt
    return None


def _similar(experience: Experience, task: str) -> list[Demonstration]:
    """The demonstrations whose wordings share the most words with the task; the best first."""
    given = Counter(word.key for word in words(task) if word.key not in FILLERS)

    def likeness(other: str) -> float:
        own = Counter(word.key for word in words(other) if word.key not in FILLERS and not word.quoted)
        return (own & given).total() / max(own.total(), 1) + (other == task)

    near = sorted(
        (other for other in experience.demonstrated_tasks()[::-1] if likeness(other)), key=likeness, reverse=True
    )
    found = [steps for other in near[:MOST_TASKS] for steps in experience.demonstrations(other)]
    found = [steps for steps in found if any(step.action and not step.failed for step in steps)]
    edited = experience.edited(step.id for steps in found for step in steps)
    fixed = {
        fix.origin for fix in experience.corrections(step.id for steps in found for step in steps) if fix.role != FIRST
    }
    sound = [steps for steps in found if not _is_refuted(steps, fixed)]
    found = [steps for steps in found if steps in sound or all(own[0].task != steps[0].task for own in sound)]
    found.sort(key=lambda steps: _rank(steps, edited, fixed), reverse=True)
    return [_demonstration(experience, steps, edited) for steps in found]


def _rank(steps: list[StoredStep], edited: dict[int, bool], fixed: set[int | None]) -> tuple[object, ...]:
    """A demonstration's sort key: pinned, edited, the value of its weakest step, trusted, and new."""
    weakest = min((step.value for step in steps if step.id not in fixed), default=0.5)
    is_trusted = all(step.trusted for step in steps)
    own = any(step.pinned for step in steps), any(step.id in edited for step in steps)
    return *own, round(min(weakest, 0.5), 1), is_trusted, 0 if is_trusted else weakest, steps[0].id


def _is_refuted(steps: list[StoredStep], fixed: set[int | None]) -> bool:
    """Whether a demonstration has failed lately, and more often than it has worked."""
    is_failing = any(s.value < DOUBTFUL and s.failures > s.successes and s.id not in fixed for s in steps)
    return is_failing and not any(step.pinned for step in steps)


def _demonstration(experience: Experience, steps: list[StoredStep], edited: dict[int, bool]) -> Demonstration:
    """The demonstration of stored steps. It is cached, so that a batch learns its routine once."""
    given = experience.values(steps[0].session)
    facts = [
        (s.id, s.task, s.action, s.before_id, s.after_id, s.expects, s.trusted, s.failed, edited.get(s.id))
        for s in steps
    ]
    key = steps[0].store, json.dumps(given), tuple(facts)
    if (shown := _demonstrations.get(key)) is None:
        shown = _demonstrations[key] = Demonstration(steps[0].task, acts_of(steps, edited), given, age=-steps[0].id)
    shown.is_preferred = any(step.pinned or step.id in edited for step in steps)
    return shown


def known_steps(memory: Memory, task: str, steps: list[StoredStep]) -> Known:
    """A routine of remembered steps, from any sessions."""
    shown = Demonstration(task, acts_of(steps, in_sequence=False))
    learnt = learn(shown, [], [shown])
    return Known(Experience(memory), learnt.routine, task, {}, learnt.sources, [shown])


@add_other.register
def _add_routine(routine: Routine, memory: Memory) -> None:
    try:
        found = known(memory, routine.task)
        is_same_task = fixed_words(found.routine._wording) == fixed_words(routine._wording)
    except UnknownTask:
        is_same_task = False
    found = found if is_same_task else Known(Experience(memory), assemble(routine._wording), routine.task)
    if plain_lines(found.routine) != plain_lines(routine):
        found.revise(routine, "person")


def routine(memory: Memory, task: str) -> Routine:
    """A task's routine: what its demonstrations give, with every edit and correction since.

    Parameters
    ----------
    memory
        It is only read.
    task
        A remembered task, or a wording like one with other values.

    Returns
    -------
    Routine
        Print it, or use `.params`, `.doubts` and `.table()`.

    Raises
    ------
    ValueError
        If there is no such task.

    Examples
    --------
    >>> "password" in mw.routine(memory, "export report").params
    True
    """
    found = known(memory, task)
    own, secrets = found.routine, [name for name, value in found.routine.defaults.items() if value is None]
    spoken = {name: value for name, value in found.values.items() if name not in secrets}
    return assemble(own._wording, lines_of(own), dict(own._declared), own.doubts, spoken)
