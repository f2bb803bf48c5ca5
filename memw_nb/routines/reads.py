"""What a `Read` takes: a value by what it belongs to, so that it is found when it and its place have changed."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from memw_nb.perception.boxes import distance, holds, union
from memw_nb.perception.finding import find_value, open_to_clicks, says
from memw_nb.perception.labelled import AFTER, FIELD, as_token, cell_at, labels_of, read_value, table_at, values_of
from memw_nb.perception.layout import Cell, Row
from memw_nb.perception.locate import Obstacle
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import values_in
from memw_nb.perception.text import figures, plain, same_value, same_wording, split_words
from memw_nb.perception.tokens import Token, in_lines
from memw_nb.routines.examples import Example, Values
from memw_nb.routines.observation import Observation
from memw_nb.routines.rows import row_of, twin_in_row
from memw_nb.routines.targets import MOST_PEERS, Found, Target
from memw_nb.sessions.editing import PLACEHOLDER

IN_ROW, NTH_ROW, IN_SENTENCE, IN_PLACE, LAST_WORD = "in the row of", "in row", "in", "in its place", "last in"


class Query(NamedTuple):
    """One description of where a value stands."""

    side: str
    label: str = ""
    """The label, or the text that names the row. Empty where a parameter names the row."""
    is_firm: bool = False
    """Whether one demonstration is enough to believe it, where no read was shown."""


class ValueTarget(Target):
    """It keeps to its best description: to fall back on a weaker one could give another value."""

    def __init__(self, example: Example, peers: Sequence[Example] = (), views: Sequence[Screen] = ()) -> None:
        """`views` are the screens that were scrolled through to reach it."""
        super().__init__(example, peers[:MOST_PEERS])
        self._views = [*views, example.before]

    @cached_property
    def query(self) -> Query:
        """The first description that gives the other demonstrations' values too."""
        queries = list(self.queries())
        return next((q for q in queries if all(self.explains(q, peer) for peer in self.peers)), queries[0])

    @cached_property
    def is_record(self) -> bool:
        return self.query.side == IN_ROW

    @cached_property
    def shown(self) -> str:
        """What the demonstration took. Of a sentence, that is the number which was pointed at."""
        example, word = self.example, self.example.word
        if example.taken is not None:
            return example.taken
        is_labelled = any(side in (FIELD, AFTER) for _, side in self._own_labels)
        number = word.text.strip(".,;!") if word and figures(word.text) and not is_labelled else None
        lead = self.whole.partition(number)[0] if number and number in self.whole else ""
        return number if number and split_words(lead)[0] else self.whole

    @cached_property
    def whole(self) -> str:
        return read_value(self.example.before, self.example.control).text if self.example.control else ""

    @cached_property
    def _own_labels(self) -> list[tuple[str, str]]:
        control = self.example.control
        return labels_of(self.example.before, control) if control else []

    @cached_property
    def _heading(self) -> str:
        """The name of its column, from the first view that had a header over it."""
        place = cell_at(self.example.before, self.example.point)
        tables = (t for view in self._views for t in view.layout.tables if place and t.header and t.rows)
        headers = (t.header for t in tables if len(self._views) > 1 or (place and t is place[0]))
        cell = next((_beneath(header, place[0].rows[place[1]][place[2]]) for header in headers if place), None)
        return cell.text if cell else ""

    def queries(self) -> Iterator[Query]:
        """The likeliest first."""
        example, control = self.example, self.example.control
        place = cell_at(example.before, example.point)
        if self.row_key:
            yield Query(IN_ROW, is_firm=True)
        labels = [Query(side, label, side == FIELD or label.endswith((":", "："))) for label, side in self._own_labels]
        is_pair = place is not None and len(place[0].rows[0]) == 2
        yield from (query for query in labels if query.is_firm)
        if self._heading and place and (key := _key_of(place[0].rows, place[1], place[2])):
            yield Query(IN_ROW, says(example.before, key))
        yield from (q._replace(is_firm=is_pair) for q in labels if q.side == AFTER and not (q.is_firm or self._heading))
        if place:
            yield from (Query(NTH_ROW, str(n)) for n in (place[1] + 1, place[1] - len(place[0].rows)))
        if control and control.kind == "field" and self.whole.rstrip(".!?").endswith(" " + self.shown):
            yield Query(LAST_WORD)
        if split_words(self.whole.replace(self.shown, " ") if self.shown != self.whole else "")[0]:
            yield Query(IN_SENTENCE, is_firm=True)
        yield from (query for query in labels if not query.is_firm and query.side != AFTER)
        yield Query(IN_PLACE)

    def explains(self, query: Query, peer: Example) -> bool:
        if not self.example.values.keys() <= peer.values.keys():
            return True  # it cannot be tried there
        text = self._take(query, Observation(peer.before, frozenset()), peer.values, even_in_doubt=True).text
        return text is not None and same_value(text, ValueTarget(peer).shown)

    def words(self, values: Values | None = None) -> str:
        example, (side, label, _) = self.example, self.query
        names = values or {name: f"{{{name}}}" for name in example.values}
        what = f"the {self._heading!r}" if self._heading and side in (IN_ROW, NTH_ROW) else "the value"
        if side == IN_ROW and self.row_key and not label:
            return f"{what} {side} {repr(values[self.row_key[1]]) if values else names[self.row_key[1]]}"
        if side == IN_SENTENCE:
            return f"{what} {side} {example.fill(self.whole.replace(self.shown, '…'), names)!r}"
        if side in (IN_PLACE, LAST_WORD):
            return "the last word of the field" if side == LAST_WORD else f"the value in the place of {self.shown!r}"
        return f"{what} {side} {label if side == NTH_ROW else repr(example.fill(label, names))}"

    def find(self, seen: Observation, values: Values) -> Found:
        return self._take(self.query, seen, values, self.words(values))

    def _take(
        self, query: Query, seen: Observation, values: Values, what: str = "", even_in_doubt: bool = False
    ) -> Found:
        found = Found(what)
        places = self._places(query, seen, values, found)
        if len(places) != 1 or len(found.keys) > 1:
            found.obstacle = Obstacle.SEVERAL if places[1:] or found.keys[1:] else Obstacle.ABSENT
            return found
        reading, found.point = read_value(seen.screen, places[0]), places[0].point
        text = self._part(query, reading.text, values)
        found.obstacle = seen.search(self.example.before).obstacle(self.example.point, found.point)
        if text is None or PLACEHOLDER.search(text) or not (reading.sure or even_in_doubt):
            found.what, found.obstacle = f"{what}, which reads as {reading.text!r},", Obstacle.UNSURE
        found.text = None if found.obstacle else text
        return found

    def _part(self, query: Query, text: str, values: Values) -> str | None:
        """What stands between the words that stood round the demonstrated value."""
        if self.shown == self.whole:
            return text
        if query.side == LAST_WORD:
            return text.split()[-1].rstrip(".!?") if text.split() else None
        lead, _, trail = (
            "".join(r"\S+" if figures(word) and word in own else re.escape(word) for word in re.split(r"(\s)", filled))
            for own in self.whole.partition(self.shown)
            for filled in [self.example.fill(own, values)]
        )
        found = re.fullmatch(f"{lead}(.+){trail}", text)
        return found[1] if found else None

    def _places(self, query: Query, seen: Observation, values: Values, found: Found) -> list[Token]:
        example, screen, control = self.example, seen.screen, self.example.control
        if control is None:
            return []
        if query.side == IN_ROW:
            found.keys = find_value(screen, query.label) if query.label else self._keys(screen, values)
            found.keys = [key for key in found.keys if screen.layout.records_at(key.point)] or found.keys
            return self._in_row(seen, found.keys[0]) if found.keys else []
        if query.side == NTH_ROW:
            tables = [t for t in screen.layout.tables if t.rows and bool(t.header) == bool(self._heading)]
            at = int(query.label) - (int(query.label) > 0)
            rows = [t.rows[at] for t in tables if -len(t.rows) <= at < len(t.rows)]
            return [value for row in rows for value in self._in_row(seen, as_token(row[0]))]
        if query.side == IN_SENTENCE:
            texts = [token for token in open_to_clicks(screen) if token.kind == "text"]
            return [token for token in texts if self._part(query, token.text, values)]
        if query.side not in (IN_PLACE, LAST_WORD):
            return values_of(screen, example.fill(query.label, values), query.side)
        if control.kind == "field":
            point = Target(example, self.peers).find(seen, values).point
            fields = [token for token in screen.tokens if token.kind == "field" and point and holds(token.box, point)]
            lines = in_lines(values_in(screen, fields[0])) if fields and query.side == LAST_WORD else []
            return [lines[-1][-1]] if lines else fields
        # With nothing else to go by, only a text of the same sort, on the same screen, in the very place.
        guess = tuple(seen.search(example.before).alignment.guesses((control.box[0], control.point[1]))[0, 0])
        near = [
            t for t in open_to_clicks(screen) if t.kind == "text" and distance(t.box, guess) <= screen.phrases.unit / 2
        ]
        is_home = len(self.peers) > 1 or seen.fits(example.before)
        return [token for token in near if is_home and bool(figures(token.text)) == bool(figures(control.text))]

    def _in_row(self, seen: Observation, key: Token) -> list[Token]:
        """By the column's name, which may have been scrolled out of view; on a card, by its label."""
        screen, example = seen.screen, self.example
        then, table = cell_at(example.before, example.point), table_at(screen, key.point)
        rows = (
            [r for r in (table.header, *table.rows) if r and holds(union(c.box for c in r), key.point)] if table else []
        )
        if then and rows and table and self._heading:
            earlier = [
                t
                for view, _ in seen.trail.scrolls
                for t in view.layout.tables
                if holds(t.box, (key.point[0], t.box[1]))
            ]
            named = (c for t in (table, *earlier) for c in t.header if same_wording(c.text, self._heading))
            cell = next((_beneath(rows[0], heading) for heading in named), None)
            return [as_token(cell)] if cell else []
        if then and rows:
            return [as_token(rows[0][then[2]])] if len(rows[0]) == len(then[0].rows[0]) else []
        record = union(token.box for token in row_of(screen, key))
        for label, side in self._labels_in_record:
            return [value for value in values_of(screen, label, side) if holds(record, value.point)]
        twin = twin_in_row(example, self.row_key[0], screen, key, "") if self.row_key and not then else None
        return [twin] if twin else []

    @cached_property
    def _labels_in_record(self) -> list[tuple[str, str]]:
        """The text before it, if every card has that."""
        before, control = self.example.before, self.example.control
        leads = [t.text.partition(":")[0] for t in row_of(before, control)] if control else []
        repeated = [lead for lead in leads if sum(plain(t.text).startswith(plain(lead)) for t in before.tokens) > 1]
        return [
            (lead, AFTER)
            for lead in repeated
            if lead and any(holds(value.box, self.example.point, 4) for value in values_of(before, lead, AFTER))
        ]


def _beneath(row: Row, other: Cell) -> Cell | None:
    """The cell of a row that is in the column of another cell."""

    def shared(cell: Cell) -> int:
        return min(cell.box[2], other.box[2]) - max(cell.box[0], other.box[0])

    best = max(row, key=shared)
    return best if shared(best) > min(cell.box[2] - cell.box[0] for cell in (best, other)) / 2 else None


def key_column(rows: Sequence[Row], but: int | None = None) -> int | None:
    """The first column in which no two rows agree; one in words, if there is one."""
    columns = [[row[i].text for row in rows] for i in range(len(rows[0]))]
    distinct = [i for i, own in enumerate(columns) if i != but and all(own) and len(set(own)) == len(own)]
    return next((i for i in distinct if any(map(str.isalpha, "".join(columns[i])))), next(iter(distinct), None))


def _key_of(rows: Sequence[Row], down: int, across: int) -> Token | None:
    column = key_column(rows, but=across)
    return None if column is None else next((t for t in rows[down][column].tokens if t.kind == "text"), None)
