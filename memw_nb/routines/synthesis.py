"""Lining demonstrations up: what they share becomes steps, repeats become loops, and ways that part become `if`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from memw_nb.perception.boxes import same_row
from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.targets import token_at
from memw_nb.perception.text import split_words
from memw_nb.perception.tokens import Token
from memw_nb.routines import surroundings as near
from memw_nb.routines.checks import Moment, judge_test
from memw_nb.routines.effects import asks, check_for, subject_of_read
from memw_nb.routines.events import Event
from memw_nb.routines.expressions import ANY, Example, is_a_tick, template, with_any_numbers
from memw_nb.routines.finder import Env, find, is_record, kind_of, look_of
from memw_nb.routines.generalising import step_for, target_for, value_for
from memw_nb.routines.links import link_for, stood_on_screen
from memw_nb.routines.recognition import skeleton
from memw_nb.routines.repeats import OPPOSITE, Loop, number_changed
from memw_nb.routines.spellings import Unfit, members
from memw_nb.routines.syntax import (
    BELOW,
    ENABLED,
    IS,
    NEXT,
    ROW_OF,
    ROW_WHOSE,
    THERE,
    Block,
    Do,
    ForEach,
    Line,
    Scope,
    Slot,
    Step,
    Target,
    Test,
    Value,
    named,
    names_in,
)
from memw_nb.routines.vocabulary import headline
from memw_nb.routines.wording import unused_name
from memw_nb.sessions.actions import Read

LEAST_TO_DOUBT = 3
"""Fewer demonstrations that differ may be a person's changes of mind, and then the best one counts."""
MOST_LOOKED_BACK = 12


@dataclass(eq=False)
class Track:
    """What is left of one demonstration, or of one round of its loop."""

    items: list[Event | Loop]
    env: Env
    atoms: Mapping[str, str]
    typed: frozenset[str]
    is_preferred: bool = False
    """Whether a person has pinned or edited it."""
    earlier: tuple[Event, ...] = ()

    @property
    def head(self) -> Event | Loop | None:
        return self.items[0] if self.items else None

    def example(self, event: Event | None = None) -> Example:
        event = event or self.items[0]  # type: ignore[assignment]
        assert isinstance(event, Event)
        return Example(event, self.env, self.atoms, self.typed, self.earlier)

    def advance(self, count: int = 1) -> None:
        own = [
            [e for _, each in item.rounds for e in each] if isinstance(item, Loop) else [item]
            for item in self.items[:count]
        ]
        self.earlier, self.items = (*self.earlier, *(event for each in own for event in each)), self.items[count:]

    def bind(self, name: str, value: str) -> None:
        self.env, self.atoms = replace(self.env, values={**self.env.values, name: value}), {**self.atoms, name: value}

    def leading(self, test: Callable[[Event], object]) -> list[Event]:
        return list(takewhile(lambda item: isinstance(item, Event) and test(item), self.items))  # type: ignore[arg-type]


@dataclass
class Synthesis:
    """One search. The tracks are given the best first."""

    sources: dict[Step, list[Event]] = field(default_factory=dict)
    """For each time that a step stands in the text, the event that it was learnt from."""
    doubts: list[str] = field(default_factory=list)

    def block(self, tracks: list[Track]) -> list[Line]:
        lines: list[Line] = []
        history: list[tuple[int, dict[Track, Example]]] = []
        while any(track.items for track in tracks):
            if all(isinstance(track.head, Event) for track in tracks):
                history.append((len(lines), {track: track.example() for track in tracks}))
            operators = (self._for_each, self._count, self._scroll_until, self._search)
            found = next((own for operator in operators if (own := operator(tracks))), None)
            if found := found or self._step(tracks, lines, history):
                lines += found
                continue
            return lines + self._part(tracks)
        return lines

    def _do(self, step: Step, examples: Sequence[Example], is_checked: bool = True) -> Do:
        events = [example.event for example in examples]
        self.sources.setdefault(step, []).append(events[0])
        saves = is_checked and sum(event.saves for event in events) > len(events) / 2
        steps = [act.step for act in events[0].acts if act.step]
        model = next((f"model: {s.model}{'' if s.trusted else ', not approved'}" for s in steps if s.model), "")
        line = Do(step, saves, check_for(examples, step) if is_checked else (), note=model)
        self._note_doubts(line, examples)
        return line

    def _note_doubts(self, line: Do, examples: Sequence[Example]) -> None:
        for slot in (
            s
            for s in (line.step.value and line.step.value.slot, line.step.target and line.step.target.nth)
            if isinstance(s, Slot)
        ):
            if slot.readings[1:]:
                self.doubts.append(
                    f"In `{line}`, each reading gave the same. Show the task with values for which they differ."
                )
        keys = [scope for scope in (line.step.target.scopes if line.step.target else ()) if scope.relation == ROW_OF]
        event = examples[0].event
        if (
            keys
            and not names_in(keys)
            and not examples[1:]
            and event.control
            and near.column_of(event.before, event.control)
        ):
            self.doubts.append(
                f"`{line}` always takes that row. If it is a choice, quote it in the task and show that."
            )
        if line.saves and line.step.verb != "set" and not line.check and not asks(event):
            self.doubts.append(f"Nothing showed that `{line}` took. Show the task on to a screen that confirms it.")
        elif (
            line.saves
            and line.check
            and all(test.relation == THERE and isinstance(test.subject, Value) for test in line.check)
        ):
            self.doubts.append(
                f"After `{line}` the last message stayed, so it proves little. Show a screen with the record."
            )

    def _step(
        self, tracks: list[Track], lines: list[Line], history: list[tuple[int, dict[Track, Example]]]
    ) -> list[Line] | None:
        """A text that is entered may have been read off an earlier screen; that read is put into `lines`."""
        if not all(isinstance(track.head, Event) for track in tracks):
            return None
        examples, first, before = [track.example() for track in tracks], tracks[0].example().event, list[Line]()
        is_entry = all(e.event.verb == first.verb in ("set", "type") and not is_a_tick(e.event) for e in examples)
        value = value_for(examples) if is_entry else None
        if is_entry and not names_in(value) and not first.is_choice:
            value = self._link(tracks, lines, history[::-1][:MOST_LOOKED_BACK]) or value
            examples = [track.example() for track in tracks]
        if (step := step_for(examples, value)) is None:
            return None
        if is_entry and not names_in(value) and all(map(stood_on_screen, examples)):
            self.doubts.append(
                f"The text of `{step}` stood on the screen, and may be another next time. Show another case."
            )
            before.append(Do(Step("wait"), check=(Test(Value.of(ANY, first.text or "", ANY), THERE),)))
        if step.verb == "read" and (check := subject_of_read(examples, step)):
            before.append(Do(Step("wait"), check=check))
        line = self._do(step, examples)
        for track, example in zip(tracks, examples, strict=True):
            track.advance()
            if step.verb == "read" and example.event.text is not None:
                track.bind(names_in(step.value)[0], example.event.text)
        return [*before, line]

    def _link(
        self, tracks: list[Track], lines: list[Line], history: list[tuple[int, dict[Track, Example]]]
    ) -> Value | None:
        entries = [track.example() for track in tracks]
        for at, examples in history:
            if found := link_for([examples[track] for track in tracks], entries):
                reads, step, value = found
                lines.insert(min(at, len(lines)), self._do(step, reads, is_checked=False))
                for track, read in zip(tracks, reads, strict=True):
                    track.bind(names_in(step.value)[0], read.event.text or "")
                return value
        return None

    def _for_each(self, tracks: list[Track]) -> list[Line] | None:
        loops = {track: track.head for track in tracks if isinstance(track.head, Loop)}
        if not loops:
            return None
        loop = next(iter(loops.values()))
        if not all(
            loops[track].source == loop.source if track in loops else _is_empty(loop, track) for track in tracks
        ):
            return None
        name, rounds = unused_name(loop.name, tracks[0].env.values), list[Track]()
        for track, own in loops.items():
            atoms, earlier = {n: v for n, v in track.atoms.items() if n in track.env.values}, track.earlier
            for member, events in own.rounds:
                rounds.append(replace(track, items=list(events), atoms=atoms, earlier=earlier))
                rounds[-1].bind(name, member)
                earlier = (*earlier, *events)
            track.advance()
        body = self.block(rounds)
        if name not in names_in(body):
            body = [self._give_up("no rule was found by which each value picks its control")]
        return [ForEach(name, loop.source, body=tuple(body))]

    def _give_up(self, why: str) -> Do:
        self.doubts.append(f"It stops, as {why}. Name the value in the task, or write the step.")
        return _stop(why)

    def _count(self, tracks: list[Track]) -> list[Line] | None:
        """Arrows that are pressed until a number is one of the values."""
        runs = {track: own for track in tracks if (own := track.leading(number_changed))}
        changes = {event: change for own in runs.values() for event in own if (change := number_changed(event))}
        ends = [t.example(replace(own[-1], verb="type", text=str(changes[own[-1]][2]))) for t, own in runs.items()]
        if not runs or not names_in(goal := value_for(ends)) or goal is None:
            return None
        reads = [t.example(_reading(own[i], changes[own[i]][0])) for t, own in runs.items() for i in {0, len(own) - 1}]
        number, ways = target_for(reads), dict[bool, Line]()
        for rises in (True, False):
            presses = [t.example(e) for t, own in runs.items() for e in own if (changes[e][2] > changes[e][1]) == rises]
            if presses and (step := step_for(presses[:: len(presses) // 4 + 1])):
                ways[rises] = self._do(step, presses, is_checked=False)
        if number is None or not ways:
            return None
        for rises in {True, False} - ways.keys():
            shown = ways[not rises].step  # type: ignore[attr-defined]
            why = Value.of(f"no arrow was shown that goes {'up' if rises else 'down'}")
            ways[rises] = Do(replace(shown, detail=OPPOSITE[shown.detail]) if shown.detail else Step("stop", value=why))
        for track, own in runs.items():
            track.advance(len(own))
        choice = Block("if", (Test(number, BELOW, goal),), body=(ways[True],), otherwise=(ways[False],))
        return [Block("until", (Test(number, IS, goal),), body=(choice,))]

    def _scroll_until(self, tracks: list[Track]) -> list[Line] | None:
        """A scroll is a step of its own only where it makes the next control usable."""
        runs = {track: track.leading(lambda event: event.verb == "scroll") for track in tracks}
        goals = [t.example(goal) for t, own in runs.items() if own and (goal := own[-1].following) and goal.is_click]
        if len(goals) < len(tracks) or not (target := target_for(goals)):
            return None
        scrolls = [track.example() for track in tracks]
        if (step := step_for(scrolls)) is None:
            return None
        for track, own in runs.items():
            track.advance(len(own))
        return [Block("until", (Test(target, ENABLED),), body=(self._do(step, scrolls, is_checked=False),))]

    def _search(self, tracks: list[Track]) -> list[Line] | None:
        """Clicks on one control, or on one after another of its like, until what a value names is there."""
        runs = {track: _until_named(track) for track in tracks}
        counts = {len(own) for own in runs.values() if own is not None}
        if None in runs.values() or not max(counts) or (len(counts) == 1 and max(counts) < 2):
            return None
        goal = target_for([track.example(track.items[len(own or ())]) for track, own in runs.items()], by_place=False)  # type: ignore[arg-type]
        clicks = [track.example(event) for track, own in runs.items() for event in own or ()]
        if not (goal and names_in(goal)) or not all(find(goal, e.event.before, e.env).is_absent for e in clicks):
            return None
        target = target_for(clicks, by_place=False) or next(_likes(clicks), None)
        if target is None or (len(counts) == 1 and not _is_one_list(clicks)):
            return None
        for track, own in runs.items():
            track.advance(len(own or ()))
        key = next((scope.value for scope in goal.scopes if scope.relation in (ROW_OF, ROW_WHOSE)), goal)
        return [Block("until", (Test(key, THERE),), body=(self._do(Step("click", target), clicks, is_checked=False),))]

    def _part(self, tracks: list[Track]) -> list[Line]:
        """Where the tracks no longer agree."""
        groups = _groups(tracks)
        is_entry = all(isinstance(t.head, Event) and t.head.text and not is_a_tick(t.head) for t in tracks)
        is_rote = is_entry and len({t.example().event.label for t in tracks}) == 1 and min(map(len, groups)) == 1
        is_rote |= len({isinstance(track.head, Loop) for track in tracks if track.head}) > 1
        if len(groups) > 1 and not is_rote and (lines := self._branch(groups)) is not None:
            return lines
        is_majority = len(max(groups, key=len)) > len(tracks) / 2 or tracks[0].is_preferred
        head = tracks[0].head
        is_one_sort = isinstance(head, Event) and all(
            getattr(track.head, "verb", None) == head.verb for track in tracks
        )
        is_whim = len(tracks) < LEAST_TO_DOUBT or not is_one_sort
        if len(groups) > 1 and (is_majority or (is_whim and not _end_apart(tracks))):
            self.doubts.append(
                "The demonstrations differ, and nothing on their screens tells why. It follows the best."
            )
            return self.block(groups[0] if tracks[0].is_preferred else max(groups, key=len))
        what = "typed another text" if getattr(head, "text", None) else "chose another control"
        why = (
            f"each demonstration {what} here, by no rule that was found"
            if groups[1:]
            else "its control cannot be described"
        )
        return [self._give_up(why)]

    def _branch(self, groups: list[list[Track]]) -> list[Line] | None:
        """`if` for each group that a test tells from the rest. What all ways end with follows the blocks."""
        if (ways := _ways(groups)) is None:
            return None
        bodies = [self.block(group) for _, group in ways]
        ends = takewhile(lambda own: len(set(own)) == 1, zip(*(body[::-1] for body in bodies), strict=False))
        shared = len(list(ends))
        lines: list[Line] = [_stop("the demonstrations part ways here, and this is none of their cases")]
        for (test, _), body in zip(ways[::-1], bodies[::-1], strict=True):
            own = body[: len(body) - shared]
            lines = (
                [Block("if", (test,), body=tuple(own or [Do(Step("wait"))]), otherwise=tuple(lines))] if test else own
            )
        return lines + bodies[0][len(bodies[0]) - shared :]


def _end_apart(tracks: list[Track]) -> bool:
    """Whether they began on screens that differ, and ended on other controls. Something there may have decided it."""
    own = [[item for item in track.items if isinstance(item, Event)] for track in tracks]
    ends = {events[-1].label for events in own if events and events[-1].is_click}
    ends -= {value for track in tracks for value in track.atoms.values()}
    return len(ends) > 1 and len({events[0].before.frame.key for events in own if events}) > 1


def _stop(why: str) -> Do:
    return Do(Step("stop", value=Value.of(why)))


def _ways(groups: list[list[Track]]) -> list[tuple[Test | None, list[Track]]] | None:
    """Each group with its test, the surest first. The last needs none if the others' controls or records decide."""
    ways: list[tuple[Test | None, list[Track]]] = []
    left, rank = sorted(groups, key=len), 0
    while left[1:]:
        found = [
            (own, group) for group in left if (own := _condition(group, [t for g in left if g is not group for t in g]))
        ]
        if not found:
            return None
        (rank, test), group = min(found, key=lambda pair: pair[0][0])
        ways.append((test, group))
        left.remove(group)
    last = _condition(left[0], [track for _, group in ways for track in group]) if rank > 1 else None
    return [*ways, (last[1] if last and last[0] > 1 else None, left[0])]


def _is_empty(loop: Loop, track: Track) -> bool:
    try:
        return isinstance(loop.source, Slot) and not members(loop.source, track.env.values)
    except Unfit:
        return False


def _reading(event: Event, number: Token) -> Event:
    """As if the number that an arrow changes were read."""
    token = token_at(event.before, number.point)
    act = replace(event.acts[0], action=Read(*number.point))
    return Event("read", [act], token, number.text, "number")


def _until_named(track: Track) -> list[Event] | None:
    """The plain clicks before the first event that a value names. None if anything else comes first."""

    def is_named(event: Event) -> bool:
        return event.is_aimed and bool(names_in(target_for([track.example(event)], by_place=False)))

    clicks = track.leading(lambda event: event.verb == "click" and not event.saves and not is_named(event))
    goal = track.items[len(clicks)] if len(clicks) < len(track.items) else None
    return clicks if isinstance(goal, Event) and is_named(goal) else None


def _likes(clicks: list[Example]) -> Iterator[Target]:
    """`the next` of the controls that are called alike but for a number, look alike, or follow a picture alike."""
    control, screen = clicks[0].event.control, clicks[0].event.before
    if control is None:
        return
    kind, picture = kind_of(control), near.neighbour(control, "before", (t for t in screen.tokens if t.shape))
    options = [Target(kind, with_any_numbers(Value.of(control.text)), NEXT)] * bool(control.text)
    options += [
        Target(kind, nth=NEXT, look=look_of(token)) for token in (control, picture) if token and len(token.shape) == 128
    ]
    for target in options:
        counted = (replace(target, nth=nth) for nth in range(1, 20))
        own = [replace(t, kind="icon") if t.look else t for t in counted]
        if all(any(_is_on_its_line(each, click) for each in own) for click in clicks):
            yield replace(own[0], nth=NEXT)


def _is_on_its_line(target: Target, click: Example) -> bool:
    tokens, control = find(target, click.event.before, click.env).tokens, click.event.control
    return any(token == control or (target.look and control and same_row(token.box, control.box)) for token in tokens)


def _is_one_list(clicks: list[Example]) -> bool:
    """Whether the clicks stayed on one screen. Those of a wizard lead from one to another."""
    headings = {headline(example.event.before) for example in clicks}
    return len({split_words(text)[0] for text in headings}) == 1


def _groups(tracks: list[Track]) -> list[list[Track]]:
    """Those whose next events one step can give, by a label."""
    groups: list[list[Track]] = []
    for track in tracks:
        own = next((group for group in groups if _agree([*group, track])), None)
        groups.append([track]) if own is None else own.append(track)
    return groups


def _agree(tracks: list[Track]) -> bool:
    if all(isinstance(track.head, Event) for track in tracks):
        return step_for([track.example() for track in tracks], by_place=False) is not None
    return len({getattr(track.head, "source", track.head) for track in tracks}) == 1


def _condition(group: list[Track], others: list[Track]) -> tuple[int, Test] | None:
    """What holds for a group and for none of the others, with its rank: its record, its control, a value, a text."""

    def holds(test: Test, track: Track) -> bool:
        event = track.head.rounds[0][1][0] if isinstance(track.head, Loop) else track.head
        screen = event.before if event else track.earlier[-1].after if track.earlier else None
        try:
            return screen is not None and bool(judge_test(test, Moment(screen, track.env, is_whole=True)).holds)
        except Unfit:
            return False

    tests = _conditions(group, others)
    return next(
        (
            pair
            for pair in tests
            if all(holds(pair[1], t) for t in group) and not any(holds(pair[1], t) for t in others)
        ),
        None,
    )


def _conditions(group: list[Track], others: list[Track]) -> Iterator[tuple[int, Test]]:
    if not all(isinstance(track.head, Event) for track in group):
        return
    examples = [track.example() for track in group]
    target = target_for(examples, by_place=False) if examples[0].event.is_aimed else None
    if target and is_record(target):
        yield 0, Test(next((s.value for s in target.scopes if s.relation in (ROW_OF, ROW_WHOSE)), target), THERE)
    screen, values = examples[0].event.before, group[0].atoms
    is_extra = any(track.items[1:] for track in group) and screen.dialog is not None
    if target and target.label and is_extra:
        yield 1, Test(target, THERE)
    is_repeated = len(group) + len(others) >= LEAST_TO_DOUBT
    for name in (name for name in values if name not in group[0].typed and is_repeated and name in group[0].env.values):
        if not (target and name in names_in(target)):
            yield 2, Test(named(name), IS, Value.of(values[name]))
    texts = [
        t for t in open_to_clicks(skeleton(screen)) if t.kind == "text" and not t.flags & {"value", "notification"}
    ]
    keys = [t for t in screen.tokens if t.text in values.values() and near.column_of(screen, t)]
    for token in (t for key in keys for t in near.row_of(screen, key) if t is not key and t.kind == "text"):
        if (column := near.column_of(screen, token)) and not split_words(token.text)[1]:
            row = Scope(ROW_OF, template(keys[0].text, values))
            yield 3, Test(Target("", Value.of(column), scopes=(row,)), IS, Value.of(token.text))
    known = {t.text for track in others if isinstance(track.head, Event) for t in track.head.before.tokens}
    signs = [t for t in texts if t.text not in known and "data" not in t.flags and not split_words(t.text)[1]]
    if (
        len(signs) <= 3
        and near.is_exact(screen)
        and not any(t in near.wording_on(screen, group[0].env.task) for t in signs)
    ):
        yield from ((3, Test(Value.of(token.text), THERE)) for token in signs)
    yield from (
        (3, Test(Target("checkbox", Value.of(t.text)), IS, Value.of("on")))
        for t in screen.tokens
        if "ticked" in t.flags and t.text and t != examples[0].event.control
    )
