"""The parts of a routine, as frozen data. `str` of each gives its text; docs/routines.md describes the language."""

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, TypeVar

KINDS = (
    *("button", "link", "text", "field", "checkbox", "option", "icon"),
    *("slider", "word", "number", "table", "pane", "dialog", "control"),
)
ROW = "row"
ROW_OF, ROW_WHOSE, NTH_ROW, IN_DIALOG = "in the row of", "in the row whose", "in row", "in the dialog"
ROWS_OF, ROWS_WHOSE = "in the rows of", "in the rows whose"
AFTER, BEFORE, UNDER = "after", "before", "under"
LAST, NEXT, LEAST, GREATEST, COUNT = "last", "next", "least", "greatest", "count of the"
ROW_WITH = {"in the row with the least": LEAST, "in the row with the greatest": GREATEST}
APPEARS, THERE, GONE, ENABLED, CHANGES = "appears", "is there", "is gone", "is enabled", "changes"
IS, BELOW, ABOVE = "is", "is below", "is above"
SUCCEEDS, FAILS, DOWNLOAD = "succeeds", "fails", "download"
_ESCAPES = {"\n": "\\n", "\t": "\\t", "\r": "\\r"}

Part = TypeVar("Part")
TO_THE_END = 50
"""In notches."""


def escaped(text: str, special: str) -> str:
    """The text with a backslash before braces and `special` characters, and codes for those that do not print."""

    def escape(char: str) -> str:
        if char in "\\{}" + special:
            return "\\" + char
        return char if char.isprintable() else _ESCAPES.get(char) or f"\\U{ord(char):08x}"

    return "".join(map(escape, text))


def ordinal(number: int) -> str:
    return f"{number}{'th' if 10 < number % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


@dataclass(frozen=True)
class Slot:
    """What stands between braces: `name`, `name: form: form`, rival readings joined by `or`, or a wildcard."""

    text: str

    @property
    def is_wildcard(self) -> bool:
        """`{*}` stands for any text, and `{#}` for any number."""
        return self.text[0] in "*#"

    @property
    def readings(self) -> list[list[str]]:
        """The rival readings, each as a name followed by its forms."""
        return [] if self.is_wildcard else [reading.split(": ") for reading in self.text.split(" or ")]

    @property
    def names(self) -> list[str]:
        return [reading[0] for reading in self.readings] + re.findall(r"\{(.+?)\}", self.text)

    def __str__(self) -> str:
        return f"{{{self.text}}}"


@dataclass(frozen=True)
class Value:
    """A text, in which slots may stand."""

    parts: tuple[str | Slot, ...]

    @classmethod
    def of(cls, *parts: str | Slot) -> "Value":
        joined: list[str | Slot] = []
        for part in (part for part in parts if part != ""):
            if isinstance(part, str) and joined and isinstance(joined[-1], str):
                joined[-1] += part
            else:
                joined.append(part)
        return cls(tuple(joined))

    @property
    def slot(self) -> Slot | None:
        """The slot that is the whole value, if one is."""
        return self.parts[0] if len(self.parts) == 1 and isinstance(self.parts[0], Slot) else None

    def written(self, special: str) -> str:
        return "".join(escaped(part, special) if isinstance(part, str) else str(part) for part in self.parts)

    def __str__(self) -> str:
        return str(self.slot) if self.slot else "'" + self.written("'") + "'"


def named(name: str) -> Value:
    return Value((Slot(name),))


@dataclass(frozen=True)
class Scope:
    """Where a target is looked for."""

    relation: str
    value: Value
    column: Value | None = None
    comparison: str = IS
    """Of the column's cell with the value."""

    @property
    def picks_rows(self) -> bool:
        return self.relation not in (IN_DIALOG, AFTER, BEFORE, UNDER)

    def __str__(self) -> str:
        return f"{self.relation} {f'{self.column} {self.comparison} ' if self.column else ''}{self.value}"


@dataclass(frozen=True)
class Target:
    kind: str
    """One of `KINDS`, `ROW`, or "" for the cell or value that the label names."""
    label: Value | None = None
    nth: int | str | Slot | None = None
    """Counted from 1, or `LAST`. `NEXT` is the first that this loop has not clicked yet; `LEAST` and `GREATEST` go by
    the number that each says; and `COUNT` makes the target a text that says how many there are."""
    look: str = ""
    """The strokes of a picture, in base 64."""
    scopes: tuple[Scope, ...] = ()
    offset: tuple[float, float] | None = None
    """To the right and down, in heights of text."""
    others: tuple["Target", ...] = ()
    """Tried in order where this one is absent."""

    @property
    def compares(self) -> bool:
        """Whether it counts or ranks controls, so that all of them must be seen at once."""
        return self.nth in (LEAST, GREATEST, COUNT) or any(scope.relation in ROW_WITH for scope in self.scopes)

    @property
    def key(self) -> Value | None:
        """The text that names its row."""
        return next((s.value for s in self.scopes if s.relation in (ROW_OF, ROW_WHOSE) and s.comparison == IS), None)

    def __str__(self) -> str:
        nth = ordinal(self.nth) if isinstance(self.nth, int) else self.nth
        words: list[object] = ["the", nth, "row of" if self.kind == ROW else self.kind, self.label]
        words += [self.look and f"like {look_name(self.look)}", *self.scopes]
        words += [self.offset and "moved by {:z.1f} {:z.1f}".format(*self.offset), *(f"or {t}" for t in self.others)]
        return " ".join(str(word) for word in words if word)


def look_name(look: str) -> str:
    return f"look-{zlib.crc32(look.encode()):08x}"


@dataclass(frozen=True)
class Test:
    """One part of a check. Its subject is a text, a control, a request's method, or `DOWNLOAD`."""

    __test__ = False

    subject: Value | Target | str
    relation: str
    value: Value | None = None
    count: int = 1

    def __str__(self) -> str:
        subject = f"a {self.subject}" if isinstance(self.subject, str) else self.subject
        words = [subject, self.relation, self.value, self.count != 1 and f"{self.count} times"]
        return " ".join(str(word) for word in words if word)


Check = tuple[Test, ...]


def in_words(check: Iterable[Test]) -> str:
    return " and ".join(map(str, check))


@dataclass(frozen=True)
class Step:
    verb: str
    """"click", perhaps as "ctrl+double-click"; "hover", "drag", "scroll", "set", "type", "press", "read", "open",
    "wait" or "stop"."""
    target: Target | None = None
    value: Value | None = None
    """What is set, typed, opened or said; for a read, its name."""
    detail: str = ""
    """The keys of a press, the way and notches of a scroll, the share of a drag, or the seconds of a wait."""
    end: Target | None = None
    """Where a drag ends; or what turns the pages of a table that is read."""

    @property
    def is_click(self) -> bool:
        return self.verb.endswith("click")

    def __str__(self) -> str:
        form = {
            "set": "set {target} to {value}",
            "read": "read {target} as {value}" + " paged by {end}" * bool(self.end),
            "drag": "drag {target} to {end}" if self.end else "drag {target} to {detail}% of its track",
            "scroll": "scroll {detail} over {target}",
            "press": "press {detail}" if re.fullmatch(r"[^\s#'\"{}\\‘’“”]+", self.detail) else "press {keys}",
            "wait": "wait {detail} seconds" if self.detail else "wait",
        }
        usual = "{verb} {target}" if self.target else "{verb} {value}"
        return form.get(self.verb, usual).format(**vars(self), keys=Value.of(self.detail))


@dataclass(frozen=True)
class Rows:
    """The keys of a table's rows, as the list of a loop."""

    column: Value | None = None
    """Without one, each row's first text."""
    whose: tuple[Value, Value] | None = None

    def __str__(self) -> str:
        whose = " whose {} is {}".format(*self.whose) if self.whose else ""
        return f"{f'the {self.column} of ' if self.column else ''}every row{whose}"


@dataclass(frozen=True, kw_only=True)
class Line:
    number: int = field(default=0, compare=False)
    """As it is printed. A handler's lines have none."""
    note: str = field(default="", compare=False)
    """Its comment."""
    body: tuple["Line", ...] = ()
    otherwise: tuple["Line", ...] = ()


@dataclass(frozen=True)
class Do(Line):
    step: Step
    saves: bool = False
    check: Check = ()

    @property
    def effect(self) -> str:
        return ", ".join(filter(None, ["saves" * self.saves, f"then {in_words(self.check)}" if self.check else ""]))

    def __str__(self) -> str:
        return str(self.step)


@dataclass(frozen=True)
class Block(Line):
    keyword: str
    """"if", "until" or "whenever"."""
    check: Check

    def __str__(self) -> str:
        return f"{self.keyword} {in_words(self.check)}:"


@dataclass(frozen=True)
class ForEach(Line):
    name: str
    source: Slot | Rows

    def __str__(self) -> str:
        return f"for each {{{self.name}}} in {self.source}:"


def parts_of(whole: Any, kind: type[Part]) -> Iterator[Part]:
    """Every part of the type `kind` within a part of a routine, or a sequence of parts, in the text's order."""
    if isinstance(whole, kind):
        yield whole
    inner = [getattr(whole, each.name) for each in fields(whole)] if is_dataclass(whole) else ()
    inner = [*inner[4:], *inner[:4]] if isinstance(whole, Line) else inner  # its blocks come last
    for part in whole if isinstance(whole, tuple | list) else inner:
        yield from parts_of(part, kind)


def names_in(whole: Any) -> list[str]:
    """The names that the slots within a part of a routine use, each once."""
    return list(dict.fromkeys(name for slot in parts_of(whole, Slot) for name in slot.names))
