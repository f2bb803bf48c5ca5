"""The finder: what a target names on one screen. It gives one control, none or several, and looks at nothing else."""

import base64
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from memw_nb.perception.boxes import area, grown, height, holds, same_row, union, width
from memw_nb.perception.finding import find_label, find_value, open_to_clicks, says
from memw_nb.perception.labelled import as_token, values_of
from memw_nb.perception.layers import layer_of, top_layer
from memw_nb.perception.layout import Row, Table
from memw_nb.perception.locate import Obstacle
from memw_nb.perception.pagers import pager_of
from memw_nb.perception.scene import Scene
from memw_nb.perception.targets import checkbox_at, values_in
from memw_nb.perception.text import contains, same_label, same_value, same_wording, shows, split_words
from memw_nb.perception.tokens import Token
from memw_nb.perception.words import read_whole, words_in
from memw_nb.routines.language import syntax
from memw_nb.routines.language.forms import Unfit, Values, fill, magnitudes, number_in, place_in, relates
from memw_nb.routines.language.syntax import Scope, Slot, Target, Value, names_in
from memw_nb.routines.queries import surroundings as near
from memw_nb.routines.queries.patterns import fits, has_wildcard, matcher, sentences

SAME_PICTURE, ALIKE_PICTURE, CLEAR_LEAD = 0.8, 0.6, 0.04
"""Cosines of two pictures' strokes: on a whole screen, and where a row or a neighbour has narrowed the choice."""
FURTHEST_LABEL = 12
"""From its control, in heights of text."""
_ASIDE = frozenset({"message", "notification", "title", "heading", "label", "outside", "status", "content"})
_WORDS = ("text", "button", "icon")


@dataclass(frozen=True)
class Env:
    """All that the finder knows besides the screen."""

    values: Values
    task: str = ""
    capture: str | None = None
    """The name that is being read. In a label it stands for any text."""
    tried: frozenset[Token] = frozenset()
    """What this loop has clicked."""
    passed: int = 0
    """How many of the target's kind the earlier pages had."""
    header: Row = ()
    """Of the table, if it has been scrolled out of view."""


@dataclass
class Found:
    """The tokens that a target names, and why they cannot be used, if they cannot."""

    tokens: list[Token] = field(default_factory=list)
    keys: list[Token] = field(default_factory=list)
    """Where a record is named: one for each row that has the target's key."""
    counted: list[Token] = field(default_factory=list)
    """All that an ordinal counts."""
    obstacle: Obstacle | None = Obstacle.ABSENT

    @property
    def token(self) -> Token:
        return self.tokens[0]

    @property
    def is_absent(self) -> bool:
        return self.obstacle is Obstacle.ABSENT


def find(target: Target, scene: Scene, env: Env) -> Found:
    """What a target names on a screen. Only the top layer counts; and, under an open list, what is not covered."""
    found = Found()
    for each in (target, *target.others):
        for pool in _layers(scene):
            own = _Finder(scene, pool, env).find(each)
            if not own.is_absent:
                return own
            found = found if found.keys or found.counted else own
    return found


def saying(value: Value, scene: Scene, env: Env) -> list[Token]:
    """The texts that say a value, whole. A message counts even over a dialog; what a field holds does not."""
    finder = _Finder(scene, open_to_clicks(scene), env)
    found = [token for token in finder.saying(value, in_sentences=True) if "value" not in token.flags]
    titles = [t for t in scene.tokens if t.kind == "window" and "behind" not in t.flags]
    return found or _Finder(scene, titles, env).matching(value, titles)


def is_record(target: Target) -> bool:
    """Whether a target picks one record by a value, so that this must be there exactly once."""
    in_row = any(scope.picks_rows for scope in target.scopes) or target.kind == syntax.ROW
    is_named = bool(names_in(target.label)) and target.kind in ("text", "link", "checkbox", "word")
    return in_row or is_named or isinstance(target.nth, Slot)


def kinds_of(token: Token) -> set[str]:
    """The words for a control's sort, for `the control {sort}`."""
    if token.kind == "field":
        return {"textarea"} if "multiline" in token.flags else {"list"} if "choice" in token.flags else {"text"}
    return {"radio"} if "radio" in token.flags else {kind_of(token)} - {"text", "window"}


def _is_same(a: Token, b: Token, unit: float) -> bool:
    """Whether a token is one from an earlier screen. As things open above a text, only its left edge stays."""
    return a.text == b.text and abs(a.box[0] - b.box[0]) < unit / 2 and bool(a.text or same_row(a.box, b.box))


def look_of(token: Token) -> str:
    return base64.b64encode(token.shape).decode()


def _layers(scene: Scene) -> Iterator[list[Token]]:
    """The tokens to search, in turn: the top layer; then notifications, and what an open list leaves uncovered."""
    top = list(top_layer(scene))
    layer = next((own for token in top[:1] if (own := layer_of(scene, token))), None)
    yield top
    is_passing = layer is not None and layer.kind in ("menu", "popover")
    on_top = set(top)
    rest = [t for t in open_to_clicks(scene) if t not in on_top and (is_passing or "notification" in t.flags)]
    if rest:
        yield [t for t in rest if not (layer and is_passing and holds(layer.box, t.point))]


@dataclass
class _Finder:
    scene: Scene
    pool: list[Token]
    env: Env

    @cached_property
    def exact(self) -> bool:
        return near.is_exact(self.scene)

    @cached_property
    def _echo(self) -> list[Token]:
        return near.wording_on(self.scene, self.env.task)

    def find(self, target: Target) -> Found:
        found = Found()
        rows = [scope for scope in target.scopes if scope.picks_rows]
        rows += [Scope(syntax.ROW_OF, target.label)] if target.kind == syntax.ROW and target.label else []
        keys = self._keys(rows)
        if not any(scope.relation in (syntax.ROWS_OF, syntax.ROWS_WHOSE) for scope in rows):
            found.keys = keys
            if rows and len(keys) != 1:
                return replace(found, obstacle=Obstacle.SEVERAL if keys else Obstacle.ABSENT)
        places: Sequence[Token | None] = keys if rows else [None]
        tokens = (
            keys if target.kind == syntax.ROW else [token for key in places for token in self._of_kind(target, key)]
        )
        for scope in (scope for scope in target.scopes if scope not in rows):
            tokens = self._within(scope, tokens, target.label is not None)
        tokens = self._alike(target, tokens) if target.look else tokens
        if target.nth is None:
            found.tokens = self._likeliest(target, tokens)
            found.keys = found.keys or (found.tokens if is_record(target) else [])
        else:
            found.counted = self._counted(tokens)
            found.tokens = self._nth(target.nth, found.counted)
        found.tokens = [self._moved(token, target.offset) for token in found.tokens]
        return replace(found, obstacle=self._obstacle(found.tokens))

    def _obstacle(self, tokens: list[Token]) -> Obstacle | None:
        if len(tokens) != 1:
            return Obstacle.SEVERAL if tokens else Obstacle.ABSENT
        token = tokens[0]
        if "notification" not in token.flags and any(holds(box, token.point, 1) for box in self.scene.phrases.covers):
            return Obstacle.COVERED
        is_guess = token.kind == "field" and not self.scene.frame.tree  # it may only be pale, and is read back anyway
        return Obstacle.DISABLED if "disabled" in token.flags and not is_guess else None

    def saying(self, value: Value, exactly: bool = False, in_sentences: bool = False) -> list[Token]:
        """The tokens that say a value. A label matches loosely; a text with a slot, and a row's key, exactly."""
        texts = [token for token in self.pool if token.text]
        is_value = exactly or bool(names_in(value))
        if has_wildcard(value, self.env.capture) or (in_sentences and not value.slot):
            found = self.matching(value, texts) or self.matching(value, sentences(texts))
            found = found or ([] if has_wildcard(value, self.env.capture) else self._called(value, texts, is_value))
        else:
            found = self._called(value, texts, is_value)
        return [t for t in found if not any(holds(line.box, t.point) for line in self._echo)] if is_value else found

    def matching(self, value: Value, tokens: list[Token]) -> list[Token]:
        """The tokens that fit a value's pattern. From pixels, a near miss gets a closer look."""
        pattern = matcher(value, self.env.values, not self.exact, self.env.capture)
        if (found := [token for token in tokens if fits(pattern, token.text)]) or self.exact:
            return found
        own = max((part for part in value.parts if isinstance(part, str)), key=len, default="")
        closer = (replace(t, text=says(self.scene, t)) for t in tokens if len(own) > 3 and shows(t.text, own))
        return [token for token in closer if fits(pattern, token.text)]

    def _called(self, value: Value, texts: list[Token], is_value: bool) -> list[Token]:
        """The tokens that have a value's text, which holds no wildcard."""
        text = fill(value, self.env.values)
        if self.exact and is_value:
            found = [token for token in texts if same_value(token.text.rstrip(":"), text.rstrip(":"), any_case=True)]
            return [token for token in found if same_value(token.text, text)] or found
        if self.exact:
            return [token for token in texts if same_wording(token.text, text)]
        found = (find_value if is_value else find_label)(self.scene, text)
        found = [t for t in found if any(holds(own.box, t.point) and own.flags >= t.flags for own in texts)]
        if not found and len(text) <= 3:  # so short a label can pass for a picture
            small = (token for token in self.pool if token.kind in ("icon", "button"))
            return [t for t in small if same_value(read_whole(self.scene.pixels, t).text, text, any_case=True)]
        return found

    def _keys(self, scopes: list[Scope]) -> list[Token]:
        """One token for each row that meets all the scopes."""
        if not scopes:
            return []
        first, *others = map(self._keys_of, scopes)
        keys: list[Token] = []
        for key in first:
            box = union(token.box for token in [key, *near.row_of(self.scene, key)])
            if all(any(holds(box, t.point) for t in own) for own in others) and not any(
                holds(box, t.point) for t in keys
            ):
                keys.append(key)
        return keys

    def _keys_of(self, scope: Scope) -> list[Token]:
        """The tokens that name the rows which one scope picks."""
        if scope.relation == syntax.NTH_ROW:
            table = max(near.tables_of(self.scene), key=lambda t: (bool(t.header), area(t.box)), default=None)
            firsts = [own[0] for row in (table.rows if table else ()) if (own := [t for c in row for t in c.tokens])]
            at = place_in(fill(scope.value, self.env.values))
            return firsts[at:][:1] if at >= -len(firsts) else []
        if scope.relation in syntax.ROW_WITH:
            cells = self._cells(scope.value, None) or self.saying(scope.value)
            return _extremes(
                [t for t in cells if self.scene.layout.records_at(t.point)], syntax.ROW_WITH[scope.relation]
            )
        if scope.column and scope.comparison != syntax.IS:
            wanted = fill(scope.value, self.env.values)
            cells = self._cells(scope.column, None) or []
            verdicts = {cell: relates(cell.text, scope.comparison, wanted) for cell in cells if cell.text}
            if doubt := next((token for token, verdict in verdicts.items() if verdict is None), None):
                raise Unfit(f"{doubt.text!r} and {wanted!r} cannot be compared as numbers or as dates")
            return [token for token, verdict in verdicts.items() if verdict]
        keys = [t for t in self.saying(scope.value, exactly=True) if not t.flags & {"message", "notification", "title"}]
        keys = [t for t in keys if self.exact or not near.is_fragment(self.scene, t)]
        keys = [t for t in keys if self.scene.layout.records_at(t.point)] or [t for t in keys if "value" not in t.flags]
        keys = [key for key in keys if near.column_of(self.scene, key, self.env.header)] or keys
        if (column := scope.column) is None:
            return keys
        header = [*self.env.header, *(cell for table in self.scene.layout.tables for cell in table.header)]
        if not self.exact and not any(self._is(column, near.heading(cell)) for cell in header):
            return keys  # its header was misread

        def is_in_column(key: Token) -> bool:
            name = near.column_of(self.scene, key, self.env.header)
            return self._is(column, name) if name else not self.exact or bool(self.scene.layout.records_at(key.point))

        return [key for key in keys if is_in_column(key) and not near.is_subtitle(self.scene, key)]

    def _is(self, label: Value, text: str) -> bool:
        if has_wildcard(label):
            return bool(fits(matcher(label, self.env.values, not self.exact), text))
        return (same_wording if self.exact else same_label)(text, fill(label, self.env.values))

    def _of_kind(self, target: Target, key: Token | None) -> list[Token]:
        """The tokens of a target's kind and label; with `key`, those in its row."""
        if target.kind == "" and target.label:
            return self._values(target.label, key)
        if target.kind in ("table", "pane", "dialog"):
            return self._areas(target)
        own = _Finder(self.scene, near.row_of(self.scene, key), self.env) if key else self
        if target.kind == "control":
            sort = target.label and fill(target.label, self.env.values).casefold()
            return [token for token in own.pool if (sort in kinds_of(token) if sort else kinds_of(token))]
        tokens = own.saying(target.label) if target.label else own.pool
        if target.kind in ("icon", "button") and target.label and not tokens:
            name = fill(target.label, self.env.values).casefold()
            return [
                token
                for token in own.pool
                if name in (*near.code_names(self.scene, token), near.colour_of(self.scene, token))
            ]
        if target.kind == "word" and target.label:
            return own._words(fill(target.label, self.env.values))
        if target.kind in ("field", "slider", "checkbox"):
            return own._controls(target, tokens)
        if target.kind == "option":
            return own._options(target, tokens)
        loosely = target.label is not None or bool(target.look)
        found = [t for t in tokens if self._passes_for(t, target.kind, loosely) and t not in self._echo]
        if not (found or self.exact) and target.label and not names_in(target.label):
            return [t for t in tokens if t.kind == "text" and "value" in t.flags]  # a menu's rules pass for a field
        return found or [t for t in tokens if target.kind == "button" and not loosely and kind_of(t) == "link"]

    def _passes_for(self, token: Token, kind: str, loosely: bool) -> bool:
        """Whether a token can be of a kind. A button may be drawn as a link, and pixels can mistake any kind."""
        if token.kind not in _WORDS or "value" in token.flags:
            return False
        if kind == "number":
            return number_in(token.text) is not None
        if kind_of(token) == kind or not loosely:
            return kind_of(token) == kind or (kind == "link" and not self.exact and token.kind == "text")
        return kind == "text" or (kind_of(token) != "text" if self.exact else "title" not in token.flags)

    def _controls(self, target: Target, tokens: list[Token]) -> list[Token]:
        """The fields, sliders or checkboxes among the tokens, or else those that the tokens are labels of."""
        kind = "checkbox" if target.kind == "checkbox" else "field"
        own = [t for t in tokens if t.kind == kind and (target.kind != "slider" or "slider" in t.flags)]
        own += [replace(t, kind=kind) for t in tokens if kind == "checkbox" and "toggle" in t.flags and target.label]
        labels = [token for token in self.pool if token.kind == "text" and own[1:] and token.text == own[0].text]
        if len(labels) == 1 and not self.exact:  # one label has one field: that beside it, before that under it
            own = [token for token in own if same_row(token.box, labels[0].box)] or own
        if own or target.label is None:
            return own or [t for t in tokens if kind == "checkbox" and t.kind == "icon" and not self.exact]
        labels = [token for token in tokens if token.kind in ("text", "button") and "title" not in token.flags]
        found = (self._box_of(label) if kind == "checkbox" else self._field_of(label) for label in labels)
        return list(dict.fromkeys(token for token in found if token))

    def _box_of(self, label: Token) -> Token | None:
        """A label's checkbox. From pixels, that may pass for an icon, or stand too far off to have the label's text."""
        marks = [t for t in self.pool if t.kind == "checkbox" or (t.kind == "icon" and not self.exact)]
        box = checkbox_at(self.scene, label.point) or near.neighbour(label, "before", marks)
        is_near = box and label.box[0] - box.box[2] <= FURTHEST_LABEL / 2 * self.scene.phrases.unit
        return box if box and is_near and not (self.exact and box.text not in ("", label.text)) else None

    def _field_of(self, label: Token) -> Token | None:
        """The field that a hint stands in, or that stands by a label. From pixels its border may not be made out."""
        fields, unit = [token for token in self.pool if token.kind == "field"], self.scene.phrases.unit
        if inside := next((each for each in fields if label in values_in(self.scene, each)), None):
            return inside if "faint" in label.flags else None
        if label.kind != "text" or near.column_of(self.scene, label) or label.flags & {"heading", "menu"}:
            return None
        after, under = near.neighbour(label, syntax.AFTER, self.pool), near.neighbour(label, syntax.UNDER, self.pool)
        after = after if after and after.box[0] - label.box[2] < FURTHEST_LABEL * unit else None
        around = [each for each in fields if after and holds(each.box, after.point)]
        around += [
            each for each in fields if under and holds(each.box, under.point) and each.box[1] - label.box[3] < 2 * unit
        ]
        if around or self.exact:
            return next((each for each in around if not (self.exact and each.text)), None)
        if after is None or after.kind == "icon":
            return None
        box = after.box if after.kind == "button" else grown(after.box, int(unit / 3))
        return Token("field", label.text, box, after.flags & {"disabled"}, window=label.window)

    def _options(self, target: Target, tokens: list[Token]) -> list[Token]:
        """The tokens that are options of an open list, or suggestions for a typed value."""
        tokens = [token for token in tokens if token.kind in ("text", "button")]
        listed = [token for token in tokens if "menu" in token.flags]
        if listed or self.exact or any("menu" in token.flags for token in self.pool) or target.label is None:
            return listed or [t for t in tokens if self.exact and kind_of(t) != "text" and target.label]
        typed = [self.env.values[name] for name in names_in(target.label)]
        offered = [token for text in typed for token in near.completions(self.scene, text)]
        return [t for t in tokens if t in offered] or [
            t for t in tokens if "value" not in t.flags and t.text not in typed
        ]

    def _words(self, wanted: str) -> list[Token]:
        lines = [t for t in self.pool if wanted.casefold() in t.text.casefold() and t not in self._echo]
        words = [word for line in lines for word in words_in(self.scene.pixels, line)]
        return [word for word in words if same_value(word.text.strip('.,;:"'), wanted.strip(".,;:"))]

    def _cells(self, column: Value, key: Token | None) -> list[Token] | None:
        """The cells of a column in every table that has it, or its one cell in the row of `key`. None if none has."""
        tables = [table for table in self.scene.layout.tables if key is None or holds(table.box, key.point)]
        found: list[Token] | None = None
        for table in tables:
            if head := next((c for c in table.header or self.env.header if self._is(column, near.heading(c))), None):
                rows = [row for row in table.rows if key is None or holds(union(c.box for c in row), key.point)]
                found = [*(found or ()), *(as_token(cell) for row in rows if (cell := near.beneath(row, head)))]
        return found

    def _values(self, label: Value, key: Token | None) -> list[Token]:
        """The cells of a column, or the values of a label."""
        if (cells := self._cells(label, key)) is not None:
            return cells
        box = union(token.box for token in near.row_of(self.scene, key)) if key else None
        values = values_of(self.scene, text := fill(label, self.env.values))
        beside = values_of(self.scene, text, syntax.AFTER) if self.env.capture else []
        if len(beside) == len(values) == 1 and not same_row(beside[0].box, values[0].box):
            values = beside  # a label that has a value beside it is not that of the field below
        return [
            t
            for t in values
            if (box is None or holds(box, t.point)) and not any(holds(e.box, t.point) for e in self._echo)
        ]

    def _areas(self, target: Target) -> list[Token]:
        label, layout = target.label, self.scene.layout
        if target.kind == "dialog":
            return [t for t in [self.scene.dialog] if t and (label is None or self._dialog_says(label))]
        if target.kind == "pane":
            boxes = [each.box for each in layout.scroll_areas]
            return [
                Token("pane", "", box) for box in [b for b in boxes if b != (0, 0, *self.scene.frame.size)] or boxes
            ]
        tables: list[Table] = near.tables_of(self.scene) if label is None else list(layout.tables)
        tables = [t for t in tables if label is None or any(self._is(label, near.heading(c)) for c in t.header)]
        return [Token("table", "", table.box) for table in [t for t in tables if t.header] or tables]

    def _dialog_says(self, value: Value) -> bool:
        """Whether the dialog in front has this title or text. A sentence may be broken into lines anywhere."""
        if (dialog := self.scene.dialog) is None:
            return False
        pieces = [fill(Value((p,)), self.env.values) for p in value.parts if isinstance(p, str) or not p.is_wildcard]
        text = " ".join(token.text for token in near.in_order(self.pool) if token.kind == "text")
        is_sentence = len(split_words(" ".join(pieces))[0]) > 1
        is_within = is_sentence and all(contains(text, p) for p in pieces if any(map(str.isalnum, p)))
        return is_within or self._is(value, dialog.text) or bool(self.saying(value))

    def _within(self, scope: Scope, tokens: list[Token], have_label: bool) -> list[Token]:
        """The tokens in a dialog, or next to a text. One that has a label may be indented under its section's title."""
        if scope.relation == syntax.IN_DIALOG:
            return tokens if self._dialog_says(scope.value) else []
        anchors = [t for t in self.saying(scope.value) if t.kind in _WORDS]
        indent = FURTHEST_LABEL * self.scene.phrases.unit * have_label
        found = ((anchor, near.neighbour(anchor, scope.relation, tokens, indent)) for anchor in anchors)
        return list(dict.fromkeys(t for anchor, t in found if t and not near.is_past_section(anchor, t, self.pool)))

    def _alike(self, target: Target, tokens: list[Token]) -> list[Token]:
        wanted = Token("icon", "", (0, 0, 0, 0), shape=base64.b64decode(target.look)).vector
        likeness = {token: float(token.vector @ wanted) for token in tokens if token.shape}
        least = max(ALIKE_PICTURE if target.scopes else SAME_PICTURE, max(likeness.values(), default=0) - CLEAR_LEAD)
        return [token for token in likeness if likeness[token] >= least]

    def _likeliest(self, target: Target, tokens: list[Token]) -> list[Token]:
        """The tokens that fit a label best. Records of one name all stay, so that the run stops for them."""
        label, records = target.label, self.scene.layout.records_at
        if len(tokens) < 2 or label is None:
            return tokens
        bare = Value.of(*(part for part in label.parts if part != Slot("*")))
        preferred: list[Callable[[Token], object]] = [lambda t: not has_wildcard(label) or self.matching(bare, [t])]
        if names_in(label):
            preferred += [lambda t: near.column_of(self.scene, t, self.env.header), lambda t: not t.flags & _ASIDE]
            preferred += [lambda t: kind_of(t) == target.kind or not self.exact]
        else:
            preferred += [lambda t: not t.flags & _ASIDE, lambda t: kind_of(t) == target.kind]
            preferred += [lambda t: "disabled" not in t.flags, lambda t: t.text == fill(label, {})]
        for is_preferred in preferred:
            tokens = [token for token in tokens if is_preferred(token)] or tokens
        are_one = target.kind == "button" and label.slot and not any(records(token.point) for token in tokens)
        return tokens[:1] if are_one or _are_one_control(tokens) else tokens

    def _counted(self, tokens: list[Token]) -> list[Token]:
        """The tokens that an ordinal counts, in reading order, without a pager's own links."""
        pager = pager_of(self.scene)
        arrows = [token for token in (pager.next, pager.previous) if token] if pager else []
        return near.in_order(t for t in tokens if not any(same_row(t.box, arrow.box) for arrow in arrows))

    def _nth(self, nth: int | str | Slot, tokens: list[Token]) -> list[Token]:
        if nth == syntax.COUNT:
            return [Token("count", str(len(tokens)), (0, 0, 1, 1))]
        if nth in (syntax.LEAST, syntax.GREATEST):
            return _extremes(tokens, str(nth))
        if nth == syntax.NEXT:
            unit = self.scene.phrases.unit
            return [token for token in tokens if not any(_is_same(token, own, unit) for own in self.env.tried)][:1]
        at = place_in(fill(Value((nth,)), self.env.values) if isinstance(nth, Slot) else str(nth))
        return tokens[-1:] if nth == syntax.LAST or at < 0 else tokens[at - self.env.passed :][: at >= self.env.passed]

    def _moved(self, token: Token, offset: tuple[float, float] | None) -> Token:
        if offset is None:
            return _uncovered(token, self.scene) if token.kind == "field" else token
        x, y = (round(start + by * self.scene.phrases.unit) for start, by in zip(anchor_of(token), offset, strict=True))
        return Token("spot", token.text, (x - 1, y - 1, x + 1, y + 1), token.flags - {"disabled"})


def _extremes(tokens: list[Token], which: str) -> list[Token]:
    """The tokens that say the least or the greatest amount; none where the amounts cannot be compared."""
    sizes = magnitudes([token.text for token in tokens]) or []
    best = (min if which == syntax.LEAST else max)(sizes, default=None)
    return [token for token, size in zip(tokens, sizes, strict=False) if size == best]


def kind_of(token: Token) -> str:
    """The word by which a routine calls a token's kind."""
    return "link" if token.kind == "text" and "link" in token.flags else token.kind


def anchor_of(token: Token) -> tuple[int, int]:
    """The point that an offset starts from: a token's left side, which stays where it is as its text grows."""
    return token.box[0], token.box[1] if token.kind == "field" else token.point[1]


def _are_one_control(tokens: list[Token]) -> bool:
    """Whether tokens overlap as a control and its label do, or a picture and its text."""
    return all(holds(tokens[0].box, token.point) or holds(token.box, tokens[0].point) for token in tokens)


def _uncovered(field: Token, scene: Scene) -> Token:
    """The field, aimed at where no notification lies over it. A date is typed from its first part on."""
    left, y = field.box[0], field.point[1]
    shares = (height(field.box) / 2 / width(field.box),) if "date" in field.flags else (0.5, 0.1, 0.9)
    places = [round(left + share * width(field.box)) for share in shares]
    x = next((x for x in places if not any(holds(box, (x, y), 2) for box in scene.phrases.covers)), places[0])
    return replace(field, ink=(x - 1, y - 1, x + 1, y + 1))
