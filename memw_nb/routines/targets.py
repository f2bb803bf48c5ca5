"""A target: the descriptions that pick a demonstrated control, and what they pick on another screen."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rapidfuzz import fuzz

from memw_nb.perception.boxes import height, holds, same_row, width
from memw_nb.perception.columns import ALIGNED, offset
from memw_nb.perception.finding import find_value, open_to_clicks
from memw_nb.perception.locate import Obstacle
from memw_nb.perception.records import in_record, row_keys
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import checkbox_at, control_at, describe, token_at
from memw_nb.perception.text import plain, same_label, same_value, same_wording, split_words
from memw_nb.perception.tokens import Token, face
from memw_nb.perception.words import looks_like_link, read_whole, words_in
from memw_nb.routines.examples import Example, Values, same_action
from memw_nb.routines.likeness import Seen, looks_like, vote
from memw_nb.routines.observation import Observation
from memw_nb.routines.readback import completions
from memw_nb.routines.rows import (
    CLEAR_LEAD,
    FAMILY,
    ORDINALS,
    column_of,
    is_nth,
    is_part_of_option,
    record_texts,
    row_of,
    siblings,
    twin_in_row,
)
from memw_nb.sessions.actions import Click
from memw_nb.sessions.tree import is_whole

NEAREST_REPEATS, LEAST_TO_VOTE, MOST_PEERS = 2, 3, 4
QUERIES = LABEL, NEAR, VOTE = "by its label", "by its look and its neighbours", "by what the demonstrations share"
FURTHEST_BOX = 5
"""From its label, in heights of text."""
QUOTED, LEAST_QUOTE = 85, 4
"""How alike, of 100, a line and a part of a wording must be; and in how many words."""


@dataclass
class Found:
    what: str
    point: tuple[int, int] | None = None
    obstacle: Obstacle | None = None
    keys: list[Token] = field(default_factory=list)
    """Where the value stands that names its record."""
    text: str | None = None
    """The value that is to be read there."""

    def __str__(self) -> str:
        return f"{self.what} is {self.obstacle.value}" if self.obstacle else self.what


class Target:
    """`peers` played the same part in other demonstrations; `repeats` are runs that did it under other looks."""

    def __init__(
        self, example: Example, peers: Sequence[Example] = (), repeats: Sequence[Example] = (), was_greyed: bool = False
    ) -> None:
        self.example, self.peers, self.repeats = example, peers, repeats
        # Pale text is mostly a matter of the look, unless the demonstration had this control pale before it was usable.
        self._greyed = {"disabled", "faint"} if was_greyed else {"disabled"}

    @property
    def parameter(self) -> str | None:
        """The parameter that is its label."""
        return self.example.action.name if isinstance(self.example.action, Click) else None

    @cached_property
    def ordinal(self) -> str | None:
        """The parameter that counts up to it."""
        return next((name for name, value in self.example.values.items() if is_nth(self.example, value)), None)

    @cached_property
    def row_values(self) -> list[tuple[Token, str]]:
        """The texts in its row or card that hold a parameter, each with that parameter; the rarest first."""
        example, control = self.example, self.example.control
        counts = Counter(token.text for token in example.before.tokens if token.kind in ("text", "button"))
        if control is None or not example.values or (self.parameter and counts[control.text] == 1):
            return []
        texts = sorted((token for token, _ in record_texts(example)), key=lambda token: counts[token.text])
        whole = [
            (t, n) for t in texts for n, value in example.values.items() if same_value(t.text, value, any_case=True)
        ]
        held = whole or [(token, name) for token in texts for name in example.mentioned(token.text)]
        return list({name: (token, name) for token, name in held[::-1] if name != self.parameter}.values())[::-1]

    @property
    def row_key(self) -> tuple[Token, str] | None:
        return next(iter(self.row_values), None)

    @cached_property
    def is_record(self) -> bool:
        """Whether a value picks it from among others of its kind, so that it must be there exactly once."""
        control = self.example.control
        if self.row_key or not (self.parameter and control) or "menu" in control.flags:
            return bool(self.row_key)
        before = self.example.before
        return bool(
            column_of(before, control) or (control.kind != "button" and before.layout.records_at(control.point))
        )

    @cached_property
    def _fixed_keys(self) -> list[Token]:
        """The texts of its row, if no parameter picks that row and it does not name the row itself."""
        example, control = self.example, self.example.control
        is_chosen = control and (self.parameter or example.mentioned(control.text)) and control.kind != "button"
        return row_keys(example.before, control) if control and not is_chosen else []

    def words(self, values: Values | None = None) -> str:
        """Without values, parameters stand by their names."""
        example = self.example
        values = values or {name: f"{{{name}}}" for name in [*example.values, self.parameter or ""]}
        quoted = {name: value if value == f"{{{name}}}" else repr(value) for name, value in values.items()}
        what = quoted[self.parameter] if self.parameter else describe(example.control)
        if self.ordinal and example.control:
            return f"the {values[self.ordinal]} {example.control.kind}"
        if self._parts:
            return f"the suggestion with {' and '.join(quoted[name] for name in self._parts)}"
        if self.row_key:
            bare = (
                f"the {example.control.kind}"
                if example.control and not self.parameter and example.mentioned(what)
                else what
            )
            return f"{bare} in the row of {quoted[self.row_key[1]]}"
        keys = self._fixed_keys
        return (what if self.parameter else example.fill(what, values)) + (
            f" in the row of {keys[-1].text!r}" if keys else ""
        )

    def find(self, seen: Observation, values: Values) -> Found:
        example, screen, found = self.example, seen.screen, Found(self.words(values))
        control, view = example.control, example
        label = values[self.parameter] if self.parameter else example.fill(control.text if control else "", values)
        if self.ordinal:
            token = self._nth(seen, values[self.ordinal])
        elif self._parts:
            found.keys = self._options(screen, values)
            found.keys, token = found.keys[: 1 if self._takes_first else None], next(iter(found.keys), None)
        elif self.row_key:
            found.keys = self._keys(screen, values)
            token = twin_in_row(example, self.row_key[0], screen, found.keys[0], label) if found.keys else None
        elif control and (self.parameter or (control.kind != "field" and example.mentioned(control.text))):
            belongs = in_record(screen, example.before, self._fixed_keys)
            found.keys = [token for token in self._saying(screen, control, label, values) if belongs(token.point)]
            token = next(iter(found.keys), None)
        else:
            refuted = self._refuted
            if len(refuted) == len(QUERIES):
                return Found("each demonstration chose another control here, so today's", obstacle=Obstacle.UNSURE)
            labelled = None if LABEL in refuted else self._labelled(screen)
            labelled = None if self._is_another_field(labelled) else labelled
            token = labelled if is_whole(screen.frame.tree) else None
            view, found.point = (example, None) if token or NEAR in refuted else self._near(seen)
            near = control_at(screen, found.point) if found.point else None
            if (labelled and self._was_passed_over(near)) or self._is_another_field(near):
                found.point = None
            is_guess = found.point is None or (control is not None and control_at(screen, found.point) is None)
            if (
                not token
                and is_guess
                and (token := labelled or (None if VOTE in refuted else self._by_vote(screen, values)))
            ):
                view, found.point = example, None
        found.point = found.point or (
            self._point_on(token, seen.search(example.before).alignment.scale) if token else None
        )
        found.point = found.point if found.point and holds((0, 0, *screen.frame.size), found.point) else None
        found.obstacle = self._obstacle(seen, view, found)
        return found

    @cached_property
    def _refuted(self) -> set[str]:
        """The queries that pick a wrong control on the other demonstrations' screens.

        One slip rules a query out if another has none, and two always do. Where the label changes every time, a query
        must also have found most of them.
        """
        own = self.example.control
        peers = [peer for peer in self.peers if own and peer.control and FAMILY[peer.control.kind] == FAMILY[own.kind]]
        if own is None or len(peers) + 1 < LEAST_TO_VOTE or row_keys(self.example.before, own):
            return set()
        picks: dict[str, list[bool]] = {query: [] for query in QUERIES}
        for peer in peers[:MOST_PEERS]:
            others = [Seen(e.before, e.control) for e in (self.example, *peers) if e.control and e is not peer]
            tokens = {
                LABEL: self._labelled(peer.before, peer),
                VOTE: vote(peer.before, open_to_clicks(peer.before), others),
            }
            points = {query: token and token.point for query, token in tokens.items()}
            points[NEAR] = Observation(peer.before, frozenset()).search(self.example.before).find(self.example.point)
            for query, point in points.items():
                picks[query] += [_is_choice_of(peer, point)] if point else []
        tried = peers[:MOST_PEERS]
        allowed = 0 if any(sum(each) == len(tried) for each in picks.values()) else 1
        is_renamed = sum(peer.label != own.text for peer in tried) > len(tried) / 2
        needed = len(tried) / 2 if is_renamed else 0
        return {query for query, each in picks.items() if each.count(False) > allowed or sum(each) < needed}

    @cached_property
    def _parts(self) -> dict[str, Callable[[str, str], bool]]:
        """For a suggestion: each parameter that is a part of it, and where in it that stands."""
        example = self.example
        names = [name for name, value in example.values.items() if is_part_of_option(value, example)]
        if self.parameter or self.row_key or (len(names) == 1 and same_value(example.values[names[0]], example.label)):
            return {}
        tests = (str.startswith, str.endswith, str.__contains__)
        label = example.label.casefold()
        return {n: next(test for test in tests if test(label, example.values[n].casefold())) for n in names}

    def _options(self, screen: Screen, values: Values) -> list[Token]:
        """The suggestions with today's parts, from the top. One that is the very value has no rival."""
        control = self.example.control
        assert control is not None
        pool = [t for t in open_to_clicks(screen) if t.kind in ("text", "button") and "value" not in t.flags]
        pool = [t for t in pool if "menu" in t.flags] or [t for t in pool if "menu" not in control.flags]
        pool = pool or list(dict.fromkeys(t for name in self._parts for t in completions(screen, values[name])))
        parts = [(test, values[name].casefold()) for name, test in self._parts.items()]
        found = [t for t in pool if all(test(t.text.casefold(), part) for test, part in parts)]
        exact = [t for t in found if any(t.text.casefold() == part for _, part in parts)]
        return exact or sorted(found, key=lambda token: token.box[1])

    @cached_property
    def _takes_first(self) -> bool:
        """Whether several demonstrations show that any suggestion will do."""
        return len(self.peers) > 1

    def _keys(self, screen: Screen, values: Values) -> list[Token]:
        first, *others = (
            self._saying(screen, key, self._wanted(key, name, values), values) for key, name in self.row_values
        )
        return [t for t in first if all(set(other) & set(row_of(screen, t)) for other in others)]

    def _wanted(self, key: Token, name: str, values: Values) -> str:
        return self.example.fill(key.text, values) if name in self.example.mentioned(key.text) else values[name]

    def _obstacle(self, seen: Observation, view: Example, found: Found) -> Obstacle | None:
        if len(found.keys) > 1 and (self._parts or not self._twins_are_equal):
            return Obstacle.SEVERAL
        if found.point is None:
            return Obstacle.ABSENT
        now, was = token_at(seen.screen, found.point), token_at(view.before, view.point)
        if (
            now
            and was
            and now.flags & self._greyed
            and not was.flags & self._greyed
            and FAMILY[now.kind] == FAMILY[was.kind]
        ):
            return Obstacle.DISABLED
        return seen.search(view.before).obstacle(view.point, found.point)

    @cached_property
    def _twins_are_equal(self) -> bool:
        """Whether a demonstration chose among several of one name. Records never are equal."""
        shown = [(each.before, each.control) for each in (self.example, *self.peers) if each.control]
        twice = any(sum((t.kind, t.text) == (own.kind, own.text) for t in s.tokens) > 1 for s, own in shown)
        return not self.is_record and (twice or all(own.kind == "button" for _, own in shown))

    def _near(self, seen: Observation) -> tuple[Example, tuple[int, int] | None]:
        """By its look and its neighbours: as it was shown, or as it was repeated on the screens most like this one."""

        def unlikeness(view: Example) -> tuple[bool, float]:
            return view.before.frame != seen.screen.frame, -float(view.before.embedding @ seen.screen.embedding)

        # A repeat on which the label was not made out would be found by its place alone.
        label = self.example.control.text if self.example.control else ""
        named = [view for view in self.repeats if not label or (view.control and same_label(view.control.text, label))]
        others = {view.step.before_id: view for view in named}.values()
        for view in sorted([self.example, *sorted(others, key=unlikeness)[:NEAREST_REPEATS]], key=unlikeness):
            if (view is self.example or seen.fits(view.before)) and (
                point := seen.search(view.before).find(view.point)
            ):
                return view, point
        return self.example, None

    def _labelled(self, screen: Screen, without: Example | None = None) -> Token | None:
        """The one field, box or named picture with its label, whatever it holds; or a column's one such cell.

        Where the demonstrations' fields had several labels, one of those will do, also with a word more or less.
        """
        control, before = self.example.control, self.example.before
        column = column_of(before, control) if control and control.kind == "text" else ""
        if control is None or not control.text or (FAMILY[control.kind] == "words" and not column):
            return None
        then, pool = (
            [t for t in open_to_clicks(s) if t.kind == control.kind and (not column or _is_cell(s, t, control, column))]
            for s in (before, screen)
        )
        if sum(same_wording(t.text, control.text) for t in then) != 1 or row_keys(before, control):
            return None
        now = [t for t in pool if same_wording(t.text, control.text)]
        chosen, passed = self._labels(without)
        if not now and len(set(map(plain, chosen))) > 1:
            own, others = ([set(split_words(text)[0]) for text in each] for each in (chosen, passed))
            now = [t for t in pool if _is_nested(t.text, own) and not _is_nested(t.text, others)]
        return now[0] if len(now) == 1 else None

    def _labels(self, without: Example | None = None) -> tuple[list[str], list[str]]:
        """Those of the fields that the demonstrations chose, and of the fields that they passed over."""
        shown = [(e.before, e.control) for e in (self.example, *self.peers) if e.control and e is not without]
        fields = [(t, t is own) for screen, own in shown for t in screen.tokens if t.kind == own.kind == "field"]
        return [t.text for t, is_own in fields if is_own], [t.text for t, is_own in fields if not is_own]

    def _was_passed_over(self, token: Token | None) -> bool:
        """Whether it is a field that the demonstrations had too, and never chose."""
        if token is None or token.kind != "field" or not token.text:
            return False
        chosen, passed = (any(same_wording(token.text, text) for text in each) for each in self._labels())
        return passed and not chosen

    def _by_vote(self, screen: Screen, values: Values) -> Token | None:
        """Where the demonstrations' screens differ every time, by what their controls have in common."""
        shown = [Seen(each.before, each.control) for each in (self.example, *self.peers) if each.control]
        if len(shown) < LEAST_TO_VOTE or self.example.control is None or row_keys(*shown[0]):
            return None
        typed = [] if self.example.control.kind == "field" else values.values()  # its field may pass for a button
        options = [t for t in open_to_clicks(screen) if not self._was_passed_over(t) and t.text not in typed]
        return vote(screen, [token for token in options if not self._is_another_field(token)], shown)

    def _is_another_field(self, token: Token | None) -> bool:
        """Where no label tells fields apart: a click that left the focused one does not go to the focused one."""
        own, fields = self.example.control, [t for t in self.example.before.tokens if t.kind == "field"]
        if not (own and token and own.kind == token.kind == "field" and "focused" in token.flags - own.flags):
            return False
        return any("focused" in field.flags and (own.text in ("", field.text) or not field.text) for field in fields)

    def _nth(self, seen: Observation, wanted: str) -> Token | None:
        place, control, before = ORDINALS.get(wanted.casefold()), self.example.control, self.example.before
        if control is None or place is None:
            return None
        place -= sum(len(siblings(turn.screen, control, before)) for turn in seen.trail.turns)
        return next(iter(siblings(seen.screen, control, before)[place:]), None) if place >= 0 else None

    def _saying(self, screen: Screen, shown: Token, wanted: str, values: Values) -> list[Token]:
        """The tokens that say exactly a value, in the part that `shown` played. Several if nothing tells them apart."""
        example = self.example
        found = find_value(screen, wanted)
        if shown is example.control and self._is_a_word:
            lines = [t for t in open_to_clicks(screen) if plain(wanted) in plain(t.text) and t not in found]
            words = [word for line in lines for word in words_in(screen.pixels, line)]
            found += [
                w
                for w in words
                if same_value(w.text.strip('.,;:"'), wanted.strip(".,;:"))
                and not any(holds(t.box, w.point) for t in found)
            ]
        if shown is example.control and self._is_a_link:
            found = [t for t in found if "link" in t.flags or looks_like_link(screen.pixels, t)]
        if example.pages and self.peers[1:] and all(each.label in each.step.task for each in (example, *self.peers)):
            # Every demonstration had the letter case right, so a later page may have this value in its own.
            found = [t for t in found if t.text == wanted or t.text not in (wanted.capitalize(), wanted.lower())]
        if not any(holds(line.box, shown.point) for line in _wording_on(example.before, example.step.task)):
            said = _wording_on(screen, example.fill(example.step.task, values))
            found = [t for t in found if not any(holds(line.box, t.point) for line in said)]
        if not found and len(wanted) <= 3:  # so short a label can pass for a picture
            small = [t for t in open_to_clicks(screen) if t.kind in ("icon", "button")]
            found = [t for t in small if same_value(read_whole(screen.pixels, t).text, wanted, any_case=True)]
        found = [t for t in found if not (t.flags - shown.flags) & {"title", "notification", "value"}]
        if shown.kind == "checkbox":
            found = list(dict.fromkeys(box for token in found if (box := _box_of(screen, token))))
        else:  # a field or a box that stands beside the value is only called so
            found = [token for token in found if token.kind not in ("field", "checkbox") or token.kind == shown.kind]
        if "menu" in shown.flags and (options := [token for token in found if "menu" in token.flags]):
            return options[:1]
        if "menu" in shown.flags:  # from pixels, the list may not have been made out
            return found if len(found) == 1 and not is_whole(screen.frame.tree) else []
        if column := column_of(example.before, shown):
            tables = [
                table for table in screen.layout.tables if any(same_wording(c.text, column) for c in table.header)
            ]
            found = [t for t in found if same_wording(column_of(screen, t), column)] if tables else found
        if len(found) < 2:
            return found
        looks = [Seen(e.before, e.word) for e in (example, *self.peers) if e.word and shown is example.control]
        scores = {token: looks_like(Seen(screen, token), looks or [Seen(example.before, shown)]) for token in found}
        best = max(found, key=scores.__getitem__)
        rivals = [
            t
            for t in found
            if scores[t] > scores[best] - CLEAR_LEAD or (self.is_record and offset(face(t), face(best)) <= ALIGNED)
        ]
        return sorted(rivals, key=lambda token: token is not best)

    @cached_property
    def _is_a_word(self) -> bool:
        """Whether a demonstration's value was one word within a longer line."""
        return any(
            each.control
            and each.word
            and each.word.text != each.control.text
            and each.control.text.casefold() not in each.step.task.casefold()
            and plain(each.word.text) in plain(each.step.task)
            for each in (self.example, *self.peers)
        )

    @cached_property
    def _is_a_link(self) -> bool:
        """Whether every demonstration chose a link in running text, so that the same word in plain ink is no rival."""
        shown = [each for each in (self.example, *self.peers) if each.word]
        return self._is_a_word and all(each.word and looks_like_link(each.before.pixels, each.word) for each in shown)

    def _point_on(self, token: Token, scale: float) -> tuple[int, int]:
        """As far along a field as the click was, for its end may be an arrow; or as far beside a text."""
        control, (x, _) = self.example.control, self.example.point
        if control and token.kind == control.kind == "field":
            share = min(max((x - control.box[0]) / width(control.box), 0.02), 0.98)
            return int(token.box[0] + share * width(token.box)), token.point[1]
        if control and token.kind == control.kind == "text" and not control.box[0] - 2 <= x < control.box[2] + 2:
            # What was clicked may show only under the pointer, as a row's checkbox can.
            beside = round(token.box[0] + scale * (x - control.box[0]))
            return (beside if x < control.box[0] or "menu" not in token.flags else token.point[0]), token.point[1]
        return token.point


def _is_cell(screen: Screen, token: Token, shown: Token, column: str) -> bool:
    return token.text == shown.text and same_wording(column_of(screen, token), column)


def _is_nested(text: str, labels: list[set[str]]) -> bool:
    said = set(split_words(text)[0])
    return any(said and words and (said <= words or words <= said) for words in labels)


def _wording_on(screen: Screen, task: str) -> list[Token]:
    """The lines that only repeat a task's wording, as a ticket or an instruction on the screen does."""
    lines = sorted((token for token in screen.tokens if token.kind == "text"), key=lambda token: token.box[1])
    found: list[Token] = []
    for line in (line for line in lines if fuzz.partial_ratio(plain(line.text), plain(task)) >= QUOTED):
        goes_on = any(
            abs(line.box[0] - t.box[0]) < height(t.box) and 0 < line.box[3] - t.box[3] < 1.7 * height(t.box)
            for t in found
        )
        found += [line] if len(line.text.split()) >= LEAST_QUOTE or goes_on else []
    return found


def _is_choice_of(example: Example, point: tuple[int, int]) -> bool:
    """Whether a point is on an example's control, or on one that says the same."""
    own, other = example.control, control_at(example.before, point)
    is_twin = own and other and own.text and (own.kind, own.text) == (other.kind, other.text)
    return bool(is_twin) or same_action(Click(*example.point), Click(*point), example.before)


def _box_of(screen: Screen, label: Token) -> Token | None:
    """A label's checkbox. Under another look, that may pass for an icon, or stand too far off to be called by it."""
    marks = [t for t in screen.tokens if FAMILY.get(t.kind) == "picture" and same_row(t.box, label.box)]
    before = [t for t in marks if 0 <= label.box[0] - t.box[2] <= FURTHEST_BOX * screen.phrases.unit]
    return checkbox_at(screen, label.point) or max(before, key=lambda token: token.box[0], default=None)
