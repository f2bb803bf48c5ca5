"""From a routine's text to its parts. The text is data: nothing in it is evaluated."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput, v_args
from lark.exceptions import VisitError

from memw_nb import limits
from memw_nb.errors import suggest
from memw_nb.routines.language import syntax
from memw_nb.routines.language.forms import require_form
from memw_nb.routines.language.syntax import Block, Do, ForEach, Line, Rows, Scope, Slot, Step, Target, Test, Value
from memw_nb.sessions.actions import Key
from memw_nb.sessions.edits import PLACEHOLDER
from memw_nb.sessions.keys import require_known_keys

MOST_WILDCARDS = 3
"""Of `{*}` in one text. Each more would multiply the time that a match can take."""
NAME = r"[^\s{}'\"\\:#*](?:[^{}'\"\\:#]*[^\s{}'\"\\:#])?"
_PIECE = re.compile(r"\\(U[0-9a-fA-F]{8}|.)|\{((?:[^{}]|\{[^{}]+\})+)\}|([^\\{}]+)|(.)", re.DOTALL)
_LITERAL = r"""'(?:\\.|[^'\\])*+'?|"(?:\\.|[^"\\])*+"?|\{(?:[^{}]|\{[^{}]*+\})*+\}?"""
"""A text or a slot. One that is not closed takes the rest of its line, so that nothing is read twice."""
_CODE = re.compile(rf"(\s*(?:\d+[.)]?\s+)?)((?:{_LITERAL}|[^#])*+)(?:#(.*))?")
_TYPOGRAPHIC = "‘’‚“”„«»"
UNSURE = "# Unsure: "
_LOOK = re.compile(r"(look[\w-]+) *= *([A-Za-z0-9+/]{171}=)\s*")
_WOULD_FIT = {
    "SLOT": "a {name}",
    "STRING": "a 'text'",
    "CLICK": "click",
    "KEYS": "keys such as ctrl+s",
    "KIND": ", ".join(syntax.KINDS),
    "ORDINAL": "2nd, last, next, least, greatest, count of the",
    "RELATION": "in the row of, in the row with the least, in the dialog, in row, after, before, under",
    "ROW_WHOSE": "in the row whose",
    "STATE": "appears, is there, is gone, is enabled, changes",
    "COMPARISON": "is below, is above",
    "SENT": "POST, PUT, PATCH, DELETE, GET, download",
    "OUTCOME": "succeeds, fails",
    "WAY": "down, up, left, right",
    "LOOK": "the name of a look",
    "SAVES": "saves",
    "_SECONDS": "seconds",
    "$END": "the line's end",
    "<END-OF-FILE>": "the line's end",
} | dict.fromkeys(("COUNT", "AMOUNT", "SIGNED"), "a number")


class Declaration(NamedTuple):
    name: str
    default: str | None
    """None for a secret."""


@dataclass
class Parsed:
    wording: Value
    declared: dict[str, str | None] = field(default_factory=dict)
    lines: list[Line] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


class _Row(NamedTuple):
    place: int
    indent: int
    item: Line | Declaration | None
    """None for `otherwise`."""


def parse(text: str) -> Parsed:
    """The parts of a routine's text. Raises ValueError, with the line and what would fit there."""
    if why := limits.too_long("The routine", text, limits.ROUTINE_CHARACTERS):
        raise ValueError(why)
    texts = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    rows = [(i, row.rstrip()) for i, row in enumerate(texts, 1) if row.strip() and not row.startswith(UNSURE)]
    looks = {found[1].lower(): found[2] for _, row in rows if (found := _LOOK.fullmatch(row))}
    while rows and rows[0][1].lstrip().startswith("#"):
        del rows[0]
    if not rows:
        raise ValueError("line 1: a routine begins with its task's wording, such as: Archive {name}")
    try:
        parsed = Parsed(value_of(re.split(r"\s#(?:\s|$)", rows[0][1])[0].strip()))
        if any(isinstance(part, Slot) and part.readings != [[part.text]] for part in parsed.wording.parts):
            raise ValueError("in the task's wording, only a plain {name} fits between braces")
    except ValueError as error:
        raise ValueError(f"line {rows[0][0]}: {error}") from None
    items = list(_rows([pair for pair in rows[1:] if not _LOOK.fullmatch(pair[1])], looks))
    parsed.doubts = [row.removeprefix(UNSURE).strip() for row in texts if row.startswith(UNSURE)]
    parsed.lines = _block([row for row in items if not isinstance(row.item, Declaration)][::-1], -1, 0)
    used = syntax.names_in([parsed.wording, parsed.lines])
    for place, _, item in items:
        if isinstance(item, Declaration):
            if parsed.declared.setdefault(item.name, item.default) != item.default:
                raise ValueError(f"line {place}: an earlier line says otherwise of {{{item.name}}}")
            if item.default is None and item.name not in used:  # the one that was meant would be kept in clear
                raise ValueError(f"line {place}: no step uses {{{item.name}}}. {suggest(item.name, used)}")
    parsed.declared |= dict.fromkeys(PLACEHOLDER.findall(text))
    return parsed


def _rows(rows: list[tuple[int, str]], looks: dict[str, str]) -> Iterator[_Row]:
    """Parse each numbered line of text. A comment on a line of its own goes with the next line."""
    notes: list[str] = []
    for place, row in rows:
        found = _CODE.fullmatch(row)
        assert found is not None
        notes += [found[3].strip()] if found[3] else []
        if not found[2].strip():
            continue
        item = _parse_line(place, found[2].strip(), looks)
        if isinstance(item, Line):
            item, notes = replace(item, note=" ".join(notes)), []
        yield _Row(place, len(found[1].expandtabs(4)), item)


def _parse_line(place: int, code: str, looks: dict[str, str]) -> Any:
    """What one line says. Outside texts and slots, case and the kind of space make no difference."""
    code = re.sub(rf"({_LITERAL})|(\s)|.", lambda m: m[1] or (" " if m[2] else m[0].lower()), code)
    try:
        return _Builder(looks).transform(_parser().parse(code))
    except UnexpectedInput as error:
        rest = code[error.pos_in_stream or 0 :]
        if rest[0] in _TYPOGRAPHIC:
            raise ValueError(f"line {place}: {rest[0]} is a typographic quote. What would fit there: ' or \"") from None
        names = getattr(error, "allowed", None) or getattr(error, "accepts", None) or error.expected  # type: ignore[attr-defined]
        fits = sorted({_WOULD_FIT.get(name) or _parser().get_terminal(name).pattern.value for name in names})
        at_end = getattr(getattr(error, "token", None), "type", "") == "$END"
        what = "it ends too soon" if at_end else f"{rest[:30]!r} is not understood"
        what = "a quote is not closed" if rest[0] in "'\"" and rest[0] not in rest[1:] else what
        raise ValueError(f"line {place}: {what}. What would fit there: {', '.join(fits)}") from None
    except VisitError as error:
        raise ValueError(f"line {place}: {error.orig_exc}") from None


def _block(rows: list[_Row], outer: int, depth: int) -> list[Line]:
    """Take the lines of one block off the end of `rows`. At the top any indentation will do, as numbers shift it."""
    lines: list[Line] = []
    first = rows[-1] if rows else None
    while first and rows and rows[-1].indent > outer:
        place, indent, item = rows.pop()
        if depth and indent != first.indent:
            raise ValueError(f"line {place}: its indentation fits no block. Indent it like line {first.place}")
        if depth and isinstance(item, Block) and item.keyword == "whenever":
            raise ValueError(f"line {place}: `whenever` holds for the whole routine, so it stands in no block")
        body = () if isinstance(item, Do) else _body(rows, place, indent, depth)
        if isinstance(item, Line):
            lines.append(replace(item, body=body))
        elif lines and isinstance(lines[-1], Block) and lines[-1].keyword == "if" and not lines[-1].otherwise:
            lines[-1] = replace(lines[-1], otherwise=body)
        else:
            raise ValueError(f"line {place}: `otherwise` fits only after the block of an `if`")
    return lines


def _body(rows: list[_Row], place: int, indent: int, depth: int) -> tuple[Line, ...]:
    if depth >= limits.ROUTINE_DEPTH:
        raise ValueError(f"line {place}: blocks are nested too deeply. The limit is {limits.ROUTINE_DEPTH} levels")
    if not (body := _block(rows, indent, depth + 1)):
        raise ValueError(f"line {place}: an indented line must follow it")
    return tuple(body)


def value_of(written: str) -> Value:
    """Parse a text that has escapes and slots, and no quotes round it."""
    parts: list[str | Slot] = []
    for found in _PIECE.finditer(written):
        escape, slot, text, stray = found.groups()
        if stray:
            raise ValueError(f"{stray!r} stands alone. Write \\{stray} for the character, or {{name}} for a value")
        if escape and len(escape) > 1:
            text = chr(min(int(escape[1:], 16), 0x10FFFF))
        elif escape:
            text = {"n": "\n", "t": "\t", "r": "\r"}.get(escape, escape)
            if escape.isalnum() and escape not in "ntr":
                raise ValueError(f"\\{escape} means nothing. Write \\\\ for a backslash")
        parts.append(_slot(slot) if slot else text)
    if parts.count(Slot("*")) > MOST_WILDCARDS:
        raise ValueError(f"a text may hold {{*}} at most {MOST_WILDCARDS} times")
    return Value.of(*parts)


def _slot(text: str) -> Slot:
    slot = Slot(text)
    if slot.is_wildcard and not re.fullmatch(r"\*|#\d?", text):
        raise ValueError(f"{slot} is no wildcard. What would fit there: {{*}}, {{#}}, {{#1}}")
    if wrong := [name for name in slot.names if not (re.fullmatch(NAME, name) and name.isprintable())]:
        raise ValueError(f"{wrong[0]!r} is no name: a name has no quotes, colon, # or spaces at its ends")
    for _, *forms in slot.readings:
        for form in forms:
            require_form(form)
    return slot


def _plain(quoted: str, what: str) -> str:
    parts = value_of(quoted[1:-1]).parts
    if not all(isinstance(part, str) for part in parts):
        raise ValueError(f"{what} is a plain text, without {{names}}")
    return "".join(map(str, parts))


def _entered(value: Value) -> Value:
    """A value that is to be entered, with a slot for each secret's placeholder. It may have no wildcard."""
    if any(slot.is_wildcard for slot in syntax.parts_of(value, Slot)):
        raise ValueError("a wildcard fits only in what is looked for, not in what is entered")
    # Where `mark_secret` has taken a secret out of a text, its name is left.
    pieces = (PLACEHOLDER.split(part) if isinstance(part, str) else [part] for part in value.parts)
    return Value.of(*(_slot(str(piece)) if i % 2 else piece for own in pieces for i, piece in enumerate(own)))


@cache
def _parser() -> Lark:
    return Lark(Path(__file__).with_name("grammar.lark").read_text("utf-8"), parser="lalr")


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    """A method for each rule of grammar.lark."""

    def __init__(self, looks: dict[str, str]) -> None:
        super().__init__()
        self._looks = looks

    def do(self, step: Step, saves: Token | None, check: syntax.Check | None) -> Do:
        return Do(step, bool(saves), check or ())

    def block(self, keyword: Token, check: syntax.Check) -> Block:
        if any(isinstance(test.subject, str) or test.relation in (syntax.APPEARS, syntax.CHANGES) for test in check):
            raise ValueError(f"after `{keyword}` no step is judged, so write `is there`, `is gone` or `is`")
        return Block(str(keyword), check)

    def otherwise(self) -> None:
        return None

    def for_each(self, name: str, source: Slot | Rows) -> ForEach:
        return ForEach(name, source)

    def secret(self, name: str) -> Declaration:
        return Declaration(name, None)

    def default(self, name: str, text: Token) -> Declaration:
        return Declaration(name, None if PLACEHOLDER.search(text) else _plain(text, "a default"))

    def aim(self, verb: Token, target: Target) -> Step:
        return Step(str(verb), target)

    def set(self, target: Target, value: Value) -> Step:
        return Step("set", target, _entered(value))

    def say(self, verb: Token, value: Value) -> Step:
        return Step(str(verb), value=_entered(value))

    def press(self, keys: Token) -> Step:
        parts = Key(_plain(keys, "a key") if keys.type == "STRING" else str(keys)).parts
        require_known_keys(parts)
        return Step("press", detail="+".join(parts))

    def read(self, target: Target, name: str, pager: Target | None) -> Step:
        return Step("read", target, syntax.named(name), end=pager)

    def drag(self, target: Target, end: Target) -> Step:
        return Step("drag", target, end=end)

    def slide(self, target: Target, share: Token) -> Step:
        if float(share) > 100:
            raise ValueError("a track ends at 100%")
        return Step("drag", target, detail=str(share))

    def scroll(self, way: Token, notches: Token, target: Target) -> Step:
        return Step("scroll", target, detail=f"{way} {notches}")

    def wait(self, seconds: Token | None) -> Step:
        return Step("wait", detail=str(seconds or ""))

    def target(self, first: Target, *others: Target) -> Target:
        return replace(first, others=others)

    def one(self, head: Target, look: Token | None, *rest: Any) -> Target:
        if look and look not in self._looks:
            raise ValueError(f"no line of the routine says what {look} is")
        return replace(head, look=self._looks[look] if look else "", scopes=rest[:-1], offset=rest[-1])

    def kind(self, kind: Token, label: Value | None) -> Target:
        return Target("checkbox" if kind in ("switch", "radio") else str(kind), label)

    def nth_kind(self, nth: int | str | Slot, kind: Token, label: Value | None) -> Target:
        return replace(self.kind(kind, label), nth=nth)

    def labelled(self, label: Value) -> Target:
        return Target("", label)

    def row(self, key: Value) -> Target:
        return Target(syntax.ROW, key)

    def nth(self, word: Token) -> int | str | Slot:
        if word.type == "SLOT":
            return self.listed(word)
        return int(word[:-2]) if word[0].isdigit() else str(word)

    def scope(self, relation: Token, value: Value) -> Scope:
        return Scope(str(relation), value)

    def whose(self, relation: Token, column: Value, *rest: Any) -> Scope:
        return Scope(str(relation), rest[-1], column, str(rest[0]) if rest[1:] else syntax.IS)

    def offset(self, right: Token, down: Token) -> tuple[float, float]:
        return float(right), float(down)

    def check(self, *tests: Test) -> syntax.Check:
        return tests

    def state(self, subject: Value | Target, relation: Token, count: Token | None) -> Test:
        if count and relation != syntax.THERE:
            raise ValueError("`times` fits only after `is there`, `succeeds` and `fails`")
        if relation == syntax.CHANGES and isinstance(subject, Value):
            raise ValueError("`changes` fits only after a control or a value, such as the 'Total'")
        return Test(subject, str(relation), count=int(count or 1))

    def comparison(self, subject: Value | Target, *rest: Any) -> Test:
        return Test(subject, str(rest[0]) if rest[1:] else syntax.IS, rest[-1])

    def sent(self, method: Token, outcome: Token, count: Token | None) -> Test:
        return Test(str(method) if method == syntax.DOWNLOAD else method.upper(), str(outcome), count=int(count or 1))

    def listed(self, slot: Token) -> Slot:
        _entered(Value.of(listed := _slot(slot[1:-1])))
        return listed

    def rows(self, column: Value | None, whose: Value | None, value: Value | None) -> Rows:
        return Rows(column, (whose, value) if whose and value else None)

    def value(self, written: Token) -> Value:
        return value_of(written[1:-1] if written.type == "STRING" else written)

    def name(self, slot: Token) -> str:
        found = _slot(slot[1:-1])
        if found.readings != [[found.text]]:
            raise ValueError(f"only a plain {{name}} fits in the place of {slot}")
        return found.text
