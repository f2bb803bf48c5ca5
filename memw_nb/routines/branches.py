"""Branches: where demonstrations part ways, and what on the screen tells which way to take."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from rapidfuzz import fuzz

from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.locate import Obstacle
from memw_nb.perception.screen import Screen
from memw_nb.perception.text import plain, same_label, split_words
from memw_nb.routines.acts import Act, Path, standing
from memw_nb.routines.examples import Example, Values, parameters, words_of
from memw_nb.routines.observation import Observation
from memw_nb.routines.rows import row_of
from memw_nb.routines.vocabulary import says
from memw_nb.sessions.actions import Read, Type

NEAR_TWIN = 80
"""How alike, of 100, a doubtful text must be to a name for it to be perhaps that name."""
MANY_NAMES = 3
"""A button that had so many names, none of them beside another, is one button and no choice."""


@dataclass(eq=False)
class Way:
    """One side of a fork."""

    starts: list[tuple[Path, Act | None]]
    """The demonstrations that took it, each with its first act there; None if it ended."""
    signs: list[str] = field(default_factory=list)
    """What all of their screens had at the fork, and none of the others'."""

    @property
    def start(self) -> tuple[Path, int]:
        path, act = max(self.starts[::-1], key=lambda start: standing(start[0]))
        return path, len(path) if act is None else path.index(act)

    @cached_property
    def views(self) -> list[tuple[Screen, Values]]:
        """Each one's screen at the fork, with the values that it had."""
        return [
            (act.example.before if act else path[-1].example.after or path[-1].example.before, _values(path))
            for path, act in self.starts
        ]


@dataclass(eq=False)
class Fork:
    ways: list[Way]
    if_there: Way | None = None
    """The way whose first act is about a record which the others' screens lacked."""

    def way_of(self, path: Path) -> Way | None:
        return next((way for way in self.ways if any(own is path for own, _ in way.starts)), None)

    def is_at(self, path: Path, at: int) -> bool:
        due = path[at] if at < len(path) else None
        return any(own is path and act is due for way in self.ways for own, act in way.starts)

    @property
    def others(self) -> list[Way]:
        return [way for way in self.ways if way is not self.if_there]

    def choose(self, screen: Screen, values: Values) -> Way | None:
        """Of the other ways: the one with most of its signs on the screen, if no other has any."""
        if len(self.others) == 1:
            return self.others[0]
        here = _signs(screen, values)
        found = {way: sum(_has(here, sign) for sign in way.signs) for way in self.others}
        some = [way for way in found if found[way]] or [way for way in found if not way.signs]
        return some[0] if len(some) == 1 and (found[some[0]] > len(some[0].signs) / 2 or not some[0].signs) else None

    def condition(self, way: Way) -> str:
        if way is self.if_there and (act := way.starts[0][1]):
            return f"if {{{_key(act)}}} is there"
        if len(self.others) == 1 or not way.signs:
            return "else"
        return f"if the screen shows {', '.join(map(repr, way.signs[:3]))}"


def forks_of(task: str, paths: list[Path]) -> list[Fork]:
    """Only ways that differ in what they do count: a menu or a toolbar are two ways to the same."""
    return list(_forks(task, paths, 0))


def _forks(task: str, paths: list[Path], at: int) -> Iterator[Fork]:
    while len({_effect(path[at:]) for path in paths}) > 1:
        groups: dict[str, list[Path]] = defaultdict(list)
        for path in paths:
            groups[_step(*path[at : at + 2]) if at < len(path) else ""].append(path)
        if len(groups) > 1:
            ways = [Way([(path, next(iter(path[at:]), None)) for path in own]) for own in groups.values()]
            effects = [{_effect(path[at:]) for path in own} for own in groups.values()]
            if sum(map(len, effects)) == len(set().union(*effects)) and (fork := _told_apart(task, ways)):
                _excuse_each_other(paths, at)
                yield fork
            for own in groups.values():
                yield from _forks(task, own, at + 1)
            return
        at += 1


def _step(act: Act, following: Act | None = None) -> str:
    """A field is known by the parameter that goes into it, whatever its label."""
    control, then = act.example.control, following and following.example.action
    if control and control.kind == "field" and isinstance(then, Type) and then.name and not act.lap:
        return f"the field for {then.name}"
    return "loop" if act.lap else plain(act.in_full())


def _effect(acts: Path) -> tuple[object, ...]:
    """What acts enter, read and end with. The members of a list count once."""
    own = [act for act in acts if not act.lap]
    entered = {
        action.name if action.name and not act.example.needs else Type
        for act in own
        if isinstance(action := act.example.action, Type | Read) and act.example.taken is None
    }
    ticked = {
        str(act) for act in own if act.check.tick is not None and not act.target.parameter and not act.target.row_key
    }
    last = own[-1].example.control if own and not (own[-1].check.varies or own[-1].target.parameter) else None
    is_renamed = last and len({last.text, *(peer.label for peer in own[-1].peers)}) >= MANY_NAMES
    button = split_words(last.text)[0] if last and last.kind == "button" and not is_renamed else bool(own)
    return frozenset(entered), frozenset(ticked), button, any(act.target.is_record for act in own)


def _told_apart(task: str, ways: list[Way]) -> Fork | None:
    fork = Fork(ways, next((way for way in ways if _is_lacking_elsewhere(way, ways)), None))
    seen = {way: [_signs(*view) for view in way.views] for way in fork.others}
    for way in fork.others:
        rest = [signs for other in seen if other is not way for signs in seen[other]]
        way.signs = [
            s for s in seen[way][0] if all(_has(own, s) for own in seen[way]) and not any(_has(o, s) for o in rest)
        ]
    named = {way: [s for s in way.signs if says(task, [s.rpartition(": ")[2]])] for way in fork.others}
    for way in fork.others if any(named.values()) else ():
        way.signs = named[way]
    return fork if sum(not way.signs for way in fork.others) <= 1 else None


def _key(act: Act) -> str | None:
    return act.target.row_key[1] if act.target.row_key else act.target.parameter


def _is_lacking_elsewhere(way: Way, ways: list[Way]) -> bool:
    act = way.starts[-1][1]
    if act is None or not _key(act):
        return False
    views = [view for other in ways if other is not way for view in other.views]
    found = (act.aim(Observation(screen, frozenset()), {**way.views[-1][1], **values})[1] for screen, values in views)
    return all(each is not None and each.obstacle is Obstacle.ABSENT and not each.keys for each in found)


def may_be_there(act: Act, screens: list[Screen], values: Values) -> str | None:
    """A text that is in doubt, and could be the name of an act's record."""
    name = plain(values[_key(act) or ""])
    near = ((s, t) for s in screens for t in s.tokens if t.kind == "text" and "value" not in t.flags)
    return next((t.text for s, t in near if fuzz.ratio(plain(t.text), name) >= NEAR_TWIN and not s.read(t).sure), None)


def _values(path: Path) -> Values:
    examples: list[Example] = [act.example for act in path]
    return {name: v for e in examples for name, v in (*parameters(e.action, e.before), *e.values.items()) if v}


def _signs(screen: Screen, values: Values) -> list[str]:
    """A screen's texts and ticks, without numbers and parameters. Of a table, only the rows of the parameters."""
    keys = [token for token in screen.tokens if token.kind == "text" and token.text in values.values()]
    own = {token for key in keys for token in row_of(screen, key)}
    rows = {t for table in screen.layout.tables if table.header for row in table.rows for c in row for t in c.tokens}
    given, tokens = words_of(values.values()), [t for t in open_to_clicks(screen) if t in own or t not in rows]
    texts = [
        " ".join(word for word in token.text.split() if set(split_words(word)[0]) - given)
        for token in tokens
        if token.kind in ("text", "button") and not token.flags & {"notification", "cut", "outside"}
    ]
    ticks = [f"{token.text}: ticked" for token in tokens if "ticked" in token.flags]
    return list(dict.fromkeys(text for text in (*texts, *ticks) if len(text) > 1))


def _has(signs: list[str], sign: str) -> bool:
    return any(same_label(own, sign) for own in signs)


def _excuse_each_other(paths: list[Path], at: int) -> None:
    """The step before a fork may lead to any way's screen."""
    before = [path[at - 1] for path in paths] if at else []
    for act in before:
        act.accepted = [*act.accepted, *(other.example for other in before if other is not act)]
