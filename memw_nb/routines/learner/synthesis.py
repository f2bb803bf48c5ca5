"""Lining demonstrations up: what they share becomes steps, repeats become loops, and ways that part become `if`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product, takewhile

from memw_nb.routines.language.forms import Unfit, members
from memw_nb.routines.language.syntax import (
    COUNT,
    IS,
    NEXT,
    THERE,
    Block,
    Do,
    ForEach,
    Line,
    Slot,
    Step,
    Test,
    Value,
    named,
    names_in,
    parts_of,
)
from memw_nb.routines.language.wording import unused_name
from memw_nb.routines.learner.branches import (
    BY_VALUE,
    branches_of,
    differ_in_effect,
    groups_of,
    had_other_inputs,
    saw_other_data,
)
from memw_nb.routines.learner.effects import asks, check_for, refreshing, subject_of_read, with_question
from memw_nb.routines.learner.events import Event, as_clicks
from memw_nb.routines.learner.expressions import ANY, Example, is_a_tick
from memw_nb.routines.learner.links import links_for, stood_on_screen
from memw_nb.routines.learner.ranking import step_for, target_for, value_for
from memw_nb.routines.learner.repeats import Loop, repetition
from memw_nb.routines.learner.tracks import Track
from memw_nb.routines.learner.until import until_for
from memw_nb.routines.queries import surroundings as near

MOST_LOOKED_BACK = 12

History = list[tuple[int, dict[Track, Example]]]
"""For each step so far, its place among the lines and its events."""


@dataclass
class Synthesis:
    """One search. The tracks are given the best first."""

    sources: dict[Step, list[Event]] = field(default_factory=dict)
    """For each time that a step stands in the text, the event that it was learnt from."""
    doubts: list[str] = field(default_factory=list)
    is_partial: bool = False
    """Whether a demonstration is left unexplained."""
    hangs_on_data: bool = False
    """Whether what they did differed with the data on their screens, by no rule that was found."""
    _has_guessed: bool = False

    def block(self, tracks: list[Track]) -> list[Line]:
        """The lines that give all that is left of the tracks."""
        lines: list[Line] = []
        history: History = []
        while any(track.items for track in tracks):
            if all(isinstance(track.head, Event) for track in tracks):
                history.append((len(lines), {track: track.example() for track in tracks}))
            if found := self._loop(tracks) or self._step(tracks, lines, history):
                lines += found
                continue
            rest = self._diverge(tracks)
            if self.hangs_on_data and any(isinstance(line, Do) and line.step.verb == "stop" for line in rest):
                # What they shared so far may be chance, so none of it is saved.
                lines = list(takewhile(lambda line: not any(each.saves for each in parts_of(line, Do)), lines))
            return lines + rest
        return lines

    def _loop(self, tracks: list[Track]) -> list[Line] | None:
        if loop := until_for(tracks, partial(self._do, is_checked=False)):
            return [loop]
        return self._for_each(tracks) or self._repeat(tracks)

    def _do(self, step: Step, examples: Sequence[Example], is_checked: bool = True) -> Do:
        events = [example.event for example in examples]
        self.sources.setdefault(step, []).append(events[0])
        saves = is_checked and sum(event.saves for event in events) > len(events) / 2
        steps = [act.step for act in events[0].acts if act.step]
        model = next((f"model: {s.model}{'' if s.trusted else ', not approved'}" for s in steps if s.model), "")
        line = Do(step, saves, check_for(examples, step) if is_checked else (), note=model)
        self.doubts += _doubts_about(line, examples)
        return line

    def _step(self, tracks: list[Track], lines: list[Line], history: History) -> list[Line] | None:
        """The lines for the tracks' next events, or None. A read that gives an entered text is put into `lines`."""
        if not all(isinstance(track.head, Event) for track in tracks):
            return None
        examples, first, before = [track.example() for track in tracks], tracks[0].example().event, list[Line]()
        is_entry = all(e.event.verb == first.verb in ("set", "type") and not is_a_tick(e.event) for e in examples)
        step = step_for(examples)
        is_rote = step is not None and is_entry and not names_in(step.value)
        if (step is None or (is_rote and not first.is_choice)) and self._link(tracks, lines, history):
            examples, is_rote = [track.example() for track in tracks], False
            step = step_for(examples)
        if step is None:
            return self._pick(tracks, lines, history) if all(e.event.is_choice for e in examples) else None
        if is_rote and all(map(stood_on_screen, examples)):
            self.doubts.append(
                f"The text of `{step}` stood on the screen, and may be another next time. Show another case."
            )
            before.append(Do(Step("wait"), check=(Test(Value.of(ANY, first.text or "", ANY), THERE),)))
        if step.verb == "read" and (check := subject_of_read(examples, step)):
            before.append(Do(Step("wait"), check=check))
        elif step.verb == "read" and lines and isinstance(last := lines[-1], Do):
            lines[-1] = replace(last, check=(*last.check, *refreshing(examples, step)))
        line = self._do(with_question(step, examples), examples)
        for track, example in zip(tracks, examples, strict=True):
            track.advance()
            if step.verb == "read" and example.event.text is not None:
                track.bind(names_in(step.value)[0], example.event.text)
        return [*before, line]

    def _pick(self, tracks: list[Track], lines: list[Line], history: History) -> list[Line] | None:
        """The lines for a choice from a list as two clicks, where its place, its rank or a part of it picked it."""
        clicks = {track: as_clicks(track.example().event) for track in tracks}
        if target_for([track.example(own[1]) for track, own in clicks.items()], by_place=False) is None:
            return None
        for track, own in clicks.items():
            track.items = [*own, *track.items[1:]]
        return self._step(tracks, lines, history)

    def _link(self, tracks: list[Track], lines: list[Line], history: History) -> bool:
        """Put into `lines` the reads that give the tracks' next entry. Gives whether any were found."""
        entries = [track.example() for track in tracks]
        for at, examples in history[::-1][:MOST_LOOKED_BACK] if len({e.event.verb for e in entries}) == 1 else ():
            if links := links_for([examples[track] for track in tracks], entries):
                lines[at:at] = [self._do(link.step, [link.source], is_checked=False) for link in links]
                for link, (i, track) in product(links, enumerate(tracks)):
                    track.bind(link.name, link.texts[i])
                return True
        return False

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
            for i, (member, events) in enumerate(own.rounds):
                rounds.append(track.round(events, name, member, [e for _, each in own.rounds[:i] for e in each]))
            track.advance()
        body = self.block(rounds)
        if name not in names_in(body):
            body = [self._give_up("no rule was found by which each value picks its control")]
        return [ForEach(name, loop.source, body=tuple(body))]

    def _repeat(self, tracks: list[Track]) -> list[Line] | None:
        """The lines of a loop that runs as often as a value says, or once for each of a set of controls."""
        if not all(isinstance(track.head, Event) for track in tracks):
            return None
        if (found := repetition([(track.example(), track.leading(bool)) for track in tracks])) is None:
            return None
        name, count = (unused_name(base, tracks[0].env.values) for base in ("n", "count"))
        rounds = [
            track.round(events, name, str(i + 1), [event for each in own[:i] for event in each])
            for track, own in zip(tracks, found.rounds, strict=True)
            for i, events in enumerate(own)
        ]
        firsts = [each.example() for each in rounds]
        target = replace(found.target, nth=Slot(name)) if found.target.nth == NEXT else found.target
        if (step := step_for(firsts, target)) is None:
            return None
        for each in rounds:
            each.advance()
        for track, own in zip(tracks, found.rounds, strict=True):
            track.advance(sum(map(len, own)))
        loop = ForEach(
            name, Slot(f"{found.times or count}: from 1"), body=(self._do(step, firsts), *self.block(rounds))
        )
        if found.times:
            return [loop]
        # Where each round takes its control away, one that stayed would have been done twice.
        counted = replace(target, nth=COUNT)
        none_left = [Do(Step("wait"), check=(Test(counted, IS, Value.of("0")),))] * (found.target.nth != NEXT)
        is_empty = Block("if", (Test(named(count), IS, Value.of("0")),), body=(_stop("there is none to do it for"),))
        return [Do(Step("read", counted, named(count))), *[is_empty] * all(found.rounds), loop, *none_left]

    def _give_up(self, why: str) -> Do:
        self.is_partial = True
        self.doubts.append(f"It stops, as {why}. Name the value in the task, or write the step.")
        return _stop(why)

    def _diverge(self, tracks: list[Track]) -> list[Line]:
        """The lines for tracks that no longer agree: branches, the best track's steps, or a `stop`."""
        groups = groups_of(tracks)
        is_entry = all(isinstance(t.head, Event) and t.head.text and not is_a_tick(t.head) for t in tracks)
        is_rote = is_entry and len({t.example().event.label for t in tracks}) == 1
        is_rote = is_rote and any(not own[1:] and not names_in(value_for([own[0].example()])) for own in groups)
        is_rote |= len({isinstance(track.head, Loop) for track in tracks if track.head}) > 1
        if len(groups) > 1 and not is_rote and (lines := self._branch(groups)) is not None:
            return lines
        head = tracks[0].head
        is_choice = len(groups) > 1 and not tracks[0].is_preferred and differ_in_effect(tracks)
        self.is_partial, self.hangs_on_data = True, self.hangs_on_data or (is_choice and saw_other_data(tracks))
        if len(groups) > 1 and not (is_choice and had_other_inputs(tracks)):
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
        if (ways := branches_of(groups)) is None:
            return None
        # Some text or value tells any one demonstration from the rest, so such a test is believed only once.
        weak = [test.subject for rank, test, group in ways if test and rank >= BY_VALUE and not group[1:]]
        if weak and (self._has_guessed or (ways[2:] and len(set(weak)) > 1)):
            return None
        self._has_guessed |= bool(weak)
        bodies = [self.block(group) for *_, group in ways]
        ends = takewhile(lambda own: len(set(own)) == 1, zip(*(body[::-1] for body in bodies), strict=False))
        shared = len(list(ends))
        lines: list[Line] = [_stop("the demonstrations part ways here, and this is none of their cases")]
        for (_, test, _), body in zip(ways[::-1], bodies[::-1], strict=True):
            own = body[: len(body) - shared]
            lines = (
                [Block("if", (test,), body=tuple(own or [Do(Step("wait"))]), otherwise=tuple(lines))] if test else own
            )
        return lines + bodies[0][len(bodies[0]) - shared :]


def _doubts_about(line: Do, examples: Sequence[Example]) -> Iterator[str]:
    event, target = examples[0].event, line.step.target
    if any(slot.readings[1:] for slot in parts_of(line.step, Slot)):
        yield f"In `{line}`, each reading gave the same. Show the task with values for which they differ."
    is_in_table = event.control and near.column_of(event.before, event.control)
    if target and target.key and not names_in(target.scopes) and not examples[1:] and is_in_table:
        yield f"`{line}` always takes that row. If it is a choice, quote it in the task and show that."
    if line.saves and line.step.verb != "set" and not line.check and not asks(event):
        yield f"Nothing showed that `{line}` took. Show the task on to a screen that confirms it."
    elif line.saves and line.check and all(t.relation == THERE and isinstance(t.subject, Value) for t in line.check):
        yield f"After `{line}` the last message stayed, so it proves little. Show a screen with the record."


def _stop(why: str) -> Do:
    return Do(Step("stop", value=Value.of(why)))


def _is_empty(loop: Loop, track: Track) -> bool:
    try:
        return isinstance(loop.source, Slot) and not members(loop.source, track.env.values)
    except Unfit:
        return False
