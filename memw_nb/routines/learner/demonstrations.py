"""From demonstrations to a routine: which of them show one task, what its values are, and the search over them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from memw_nb.routines.language.forms import Unfit, forms_that_give, members
from memw_nb.routines.language.routine import Routine, assemble
from memw_nb.routines.language.syntax import THERE, Block, Do, Line, Slot, Step, Test, Value, names_in, parts_of
from memw_nb.routines.language.wording import fixed_words, items, words
from memw_nb.routines.learner.branches import LEAST_TO_DOUBT
from memw_nb.routines.learner.effects import mark_saving
from memw_nb.routines.learner.events import Act, Event, events_of
from memw_nb.routines.learner.expressions import is_a_tick, safe_name
from memw_nb.routines.learner.handlers import handler_for, joined, without_interruptions
from memw_nb.routines.learner.mentions import LONGEST_GUESS, Mention, mentions_in, read_with, with_guesses, wording_with
from memw_nb.routines.learner.repeats import ALL, Loop, Shape, every_row, folded, shape_of
from memw_nb.routines.learner.synthesis import Synthesis
from memw_nb.routines.learner.tracks import Track
from memw_nb.routines.queries.finder import Env
from memw_nb.sessions.actions import placeholder
from memw_nb.sessions.edits import PLACEHOLDER

MOST_DEMONSTRATIONS = 8
"""Of one task. The best ones count."""


@dataclass(eq=False)
class Demonstration:
    task: str
    acts: list[Act]
    given: Mapping[str, str] = field(default_factory=dict)
    """What `record` was told of its parameters."""
    is_preferred: bool = False
    age: int = 0
    """Higher for an older one."""

    @cached_property
    def _parted(self) -> tuple[list[Event], list[tuple[Block, Event]]]:
        own, cleared = without_interruptions(self.acts)
        mark_saving(events := events_of(own, self.task))
        return events, [found for act, calm in cleared if (found := handler_for(act, calm))]

    @property
    def events(self) -> list[Event]:
        return self._parted[0]

    @cached_property
    def named(self) -> dict[str, str]:
        """The values that the recording gives a name; a secret's is its placeholder."""
        read, found = {event.name for event in self.events if event.verb == "read"}, dict(self.given)
        for event in (event for event in self.events if event.verb != "read"):
            found |= {name: placeholder(name) for name in PLACEHOLDER.findall(event.text or "")}
            if event.name and event.name not in read:
                found[event.name] = (
                    event.label if event.is_click or (is_a_tick(event) and event.label) else event.text or ""
                )
        return {safe_name(name): value for name, value in found.items()}

    @property
    def names(self) -> set[str]:
        """The names of values and reads that the recording itself uses."""
        return {*self.named, *(event.name for event in self.events if event.name)}

    @cached_property
    def mentions(self) -> list[Mention]:
        return mentions_in(self.task, self.events, self.given, self.names)


@dataclass
class Learnt:
    routine: Routine
    sources: dict[Step, list[Event]] = field(default_factory=dict)
    demonstrations: list[Demonstration] = field(default_factory=list)


Group = dict[Demonstration, dict[str, str]]
"""Each demonstration of one wording, with its values."""


def groups_for(task: str, shown: Sequence[Demonstration]) -> Iterator[tuple[Demonstration, list[Mention]]]:
    """The wordings that the task fits, each as a demonstration and its values; the one that is meant first."""
    found = []
    for lead in sorted(shown, key=lambda each: -each.age):
        guessed = with_guesses(lead.task, lead.mentions, [each.task for each in shown], lead.names)
        mentions, group = group_of(lead, guessed, shown)
        if read_with(mentions, lead.task, task) is not None:
            found.append((lead, mentions, set(group)))

    def rank(each: tuple[Demonstration, list[Mention], set[Demonstration]]) -> tuple[object, ...]:
        lead, mentions, group = each
        is_widest = not any(group < other for _, _, other in found)
        lists = sum(mention.listing is not None for mention in mentions)
        return any(own.task == task for own in group), is_widest, lists, fixed_words(wording_with(lead.task, mentions))

    yield from ((lead, mentions) for lead, mentions, _ in sorted(found, key=rank, reverse=True))


def group_of(
    lead: Demonstration, mentions: list[Mention], shown: Sequence[Demonstration]
) -> tuple[list[Mention], Group]:
    """The mentions that are values, and the demonstrations that share the lead's wording, with theirs."""
    own = {mention.name: mention.text for mention in mentions}
    read = {each: own if each is lead else read_with(mentions, lead.task, each.task) for each in shown}
    group = {
        each: values for each, values in read.items() if values is not None and _is_member(each, values, mentions, lead)
    }
    if lead in group and (values := read_with(mentions, lead.task, lead.task)):
        group[lead] = values

    def varies(mention: Mention) -> bool:
        start = lead.task[: mention.start]
        alike = (m.text for each in shown for m in each.mentions if each.task[: m.start] == start)
        texts = [*(values[mention.name] for values in group.values()), *(alike if len(words(start)) > 2 else ())]
        return len({text.casefold() for text in texts}) > 1

    varied = [mention for mention in mentions if mention.is_sure or varies(mention)]
    return (mentions, group) if varied == mentions else group_of(lead, varied, shown)


def _is_member(shown: Demonstration, values: dict[str, str], mentions: list[Mention], lead: Demonstration) -> bool:
    """Whether a demonstration shows the lead's task: each of its values is one, not any words that stand there."""
    said = {text.casefold() for mention in shown.mentions for text in (mention.text, *items(mention.text))}
    apps = {act.step.app for each in (shown, lead) for act in each.acts[:1] if act.step}

    def is_value(value: str, mention: Mention) -> bool:
        is_listed = all(each.casefold() in said or len(words(each)) == 1 for each in items(value))
        is_short = mention.is_guess and len(words(value)) <= LONGEST_GUESS
        return is_listed or is_short or value.casefold() in (mention.text.casefold(), *said)

    return len(apps) < 2 and all(each.name in values and is_value(values[each.name], each) for each in mentions)


def learn(lead: Demonstration, mentions: list[Mention], shown: Sequence[Demonstration]) -> Learnt:
    """Learn the lead's task from `shown`, which has the best first. A value that no step uses becomes a fixed word."""
    mentions, group = group_of(lead, mentions, shown)
    group = dict(list(group.items())[:MOST_DEMONSTRATIONS])
    named = {name: value for each in list(group)[::-1] for name, value in each.named.items()}
    search, shapes = Synthesis(), _shapes(group, mentions)
    tracks = [_track(each, named | each.named | values, mentions, shapes) for each, values in group.items()]
    varied = frozenset(name for name in tracks[0].atoms if len({track.atoms.get(name) for track in tracks}) > 1)
    lines = search.block([replace(track, varied=varied) for track in tracks])
    if (own := _mentions_in_use(mentions, lines, search, group)) != mentions:
        return learn(lead, own, shown)
    for handler, event in joined([pair for each in group for pair in each._parted[1]]):
        lines.append(handler)
        search.sources.setdefault(handler.body[0].step, [event])  # type: ignore[attr-defined]
    spoken = {mention.name for mention in mentions}
    declared = {
        name: None if value == placeholder(name) else value
        for name, value in named.items()
        if name in names_in(lines) and (name not in spoken or value == placeholder(name))
    }
    idle = [
        f"No step uses {{{name}}}, so a run cannot be given it."
        for name in named
        if name not in (*names_in(lines), *spoken)
    ]
    routine = assemble(
        wording_with(lead.task, mentions),
        [*_screen_check(lines, list(group)), *lines],
        declared,
        [*search.doubts, *idle],
    )
    return Learnt(routine, search.sources, list(group))


def _mentions_in_use(mentions: list[Mention], lines: list[Line], search: Synthesis, group: Group) -> list[Mention]:
    """The mentions that the lines use, less a guess that has joined two tasks and left one unexplained."""
    guesses = [mention for mention in mentions if mention.is_guess]
    if guesses and search.hangs_on_data and len(group) >= LEAST_TO_DOUBT:
        return mentions  # taken apart, each task would pass for understood
    if guesses and search.is_partial:
        least = min(guesses, key=lambda mention: len({values[mention.name] for values in group.values()}))
        return [mention for mention in mentions if mention is not least]
    used, is_stopped = names_in(lines), any(step.verb == "stop" for step in _steps(lines[-1:]))
    compared = [test for test in parts_of(lines, Test) if isinstance(test.subject, Value) and test.value]
    idle = Counter(names_in(test.subject)[0] for test in compared if names_in(test.subject))
    times = Counter(name for slot in parts_of(lines, Slot) for name in slot.names)
    return [
        m
        for m in mentions
        if (times[m.name] > idle[m.name] if m.is_guess else m.name in used or is_stopped or "<secret:" in m.text)
    ]


def _steps(lines: list[Line]) -> list[Step]:
    return [line.step for line in lines if isinstance(line, Do)]


def _screen_check(lines: list[Line], shown: list[Demonstration]) -> list[Line]:
    """A `wait` for a fixed text, for a routine that begins with keys: they go wherever the focus is."""
    if not any(step.verb in ("type", "press") for step in _steps(lines[:1])):
        return []
    screens = [each.events[0].before for each in shown if each.events]
    texts = [
        t
        for t in screens[0].tokens
        if t.kind in ("text", "button")
        and not t.flags & {"data", "value", "outside", "behind", "notification", "content", "title"}
    ]
    common = [
        t
        for t in texts
        if len(t.text) > 3 and t.text.replace(" ", "").isalpha() and all(s.find(t.text) for s in screens)
    ]
    best = max(common, key=lambda token: ("heading" in token.flags, len(token.text)), default=None)
    return [Do(Step("wait"), check=(Test(Value.of(best.text), THERE),))] if best else []


def _members(mention: Mention, values: Mapping[str, str]) -> list[str]:
    try:
        return members(mention.slot, values)
    except Unfit:
        return []


def _shapes(group: Group, mentions: Sequence[Mention]) -> dict[Mention, Shape]:
    """How each list's rounds lie, by the demonstration with the most members."""
    shapes = {}
    for mention in (mention for mention in mentions if mention.listing is not None):
        ranked = sorted(group, key=lambda each: -len(_members(mention, group[each])))
        found = (shape_of(each.events, _members(mention, group[each])) for each in ranked)
        shapes[mention] = next(filter(None, found), Shape())
    return shapes


def _track(
    shown: Demonstration, values: dict[str, str], mentions: Sequence[Mention], shapes: Mapping[Mention, Shape]
) -> Track:
    events, atoms = shown.events, {name: value for name, value in values.items() if all(m.name != name for m in shapes)}
    own: list[Event | Loop] = list(events)
    for mention, shape in shapes.items():
        listed = _members(mention, values)
        own = folded(own, listed, shape, mention.slot, "part" if mention.listing else f"each_{mention.name}")
        ends = (
            {"last" if "last" in shape.mode else "first": listed[-1 if "last" in shape.mode else 0]} if listed else {}
        )
        atoms |= {f"{mention.slot.text}: {end}": member for end, member in ends.items() if shape.mode != ALL}
    if not shapes and (rows := every_row(shown.task, events, list(values.values()))):
        own = folded(own, rows[1], rows[2], rows[0], "row")
    texts = [event.text for event in events if event.verb in ("set", "type") and event.text and not is_a_tick(event)]
    typed = {name for name, value in values.items() if any(any(forms_that_give(text.strip(), value)) for text in texts)}
    return Track(own, Env(values, shown.task), atoms, frozenset(typed), shown.is_preferred)
