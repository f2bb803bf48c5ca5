"""A made-up program's screen as tokens, under one look, with the slips that reading real pixels makes."""

import textwrap
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from random import Random

from memw_nb.latent.generated.programs import Control, Page, Program, datum, labels, phrase, word
from memw_nb.perception.boxes import Box, overlap
from memw_nb.perception.tokens import Token
from memw_nb.sessions.edits import PLACEHOLDER

ROWS_IN_VIEW, LETTER, LINE = 8, 7, 26
STRAY_FLAGS = ["highlighted", "label", "content", "heading", "data", "faint", "value"]

Key = Hashable
"""What a click on a token would reach: a control, a control with one of its options, or None."""
Placed = list[tuple[Token, Key]]


@dataclass
class State:
    stack: list[Page]
    values: dict[Control, str] = field(default_factory=dict)
    chosen: set[Key] = field(default_factory=set)
    open_list: Control | None = None
    scrolled: dict[Control, int] = field(default_factory=dict)
    current: Control | None = None
    """The page that is marked in the bar."""
    choosing: Control | None = None
    message: str = ""


class Look:
    """Scale, position, the order of the controls, and the data. `strength` scales the slips."""

    def __init__(self, program: Program, chance: Random, strength: float) -> None:
        self._program, self._chance, self._strength = program, chance, strength
        self._scale = chance.uniform(0.8, 1.3)
        self._origin = chance.randrange(80), chance.randrange(60)
        self._width = 300 if program.is_bare else chance.randint(560, 700)
        self._is_rearranged = program.is_scattered or chance.random() < 0.3
        self._bar_on_top = program.has_menus or (self._is_rearranged and chance.random() < 0.4)
        self._notice = phrase(chance, 2, 4) if chance.random() < 0.15 and not program.is_bare else ""
        self._seed, self._rolls, self._options = chance.random(), dict[Hashable, float](), dict[Control, list[str]]()
        self._tokens: dict[tuple[object, ...], Token | None] = {}
        self.renamed: dict[Control, str] = {}
        self.needed: set[Key] = set()
        """What is never overlooked."""

    def options(self, control: Control) -> list[str]:
        if control not in self._options:
            chance, count = self._chance, self._chance.randint(2, 6)
            fresh = [phrase(chance, 2, 4) for _ in range(count)] if control.role == "prose" else labels(chance, count)
            fresh = [datum(chance) for _ in range(count)] if control.role == "boxes" and count % 2 else fresh
            self._options[control] = list(dict.fromkeys(fresh)) if control.varies else control.options
        return self._options[control]

    def label(self, control: Control) -> str:
        if control.varies and not control.options and control not in self.renamed:
            self.renamed[control] = phrase(self._chance, 1, 4 if control.role == "text" else 1)
        return self.renamed.get(control, control.label)

    def screen(self, state: State, task: str) -> Placed:
        """Only what is in front: nothing behind a dialog can be clicked."""
        placed: Placed = []
        if not state.stack:
            self._put(placed, "text", self._program.status, (100, 100), None)
            return placed
        page = next(page for page in reversed(state.stack) if page.style != "menu")
        top = self._frame(placed, page, state, task)
        left = 20 if page.style == "dialog" or self._bar_on_top or self._program.is_bare else 130
        self._page(placed, page, state, left, top)
        if state.stack[-1].style == "menu":
            placed = self._over(placed, [(self.label(item), item) for item in state.stack[-1].controls], 40, 70)
        if (combo := state.open_list) and (spot := self._rolls.get((combo, "top"))):
            placed = self._over(placed, [(o, (combo, o)) for o in self.options(combo)], left + 100, int(spot) + LINE)
        if self._notice:
            self._put(placed, "text", self._notice, (self._width - 60, 520), None, "notification")
        return sorted(placed, key=lambda pair: (pair[0].kind != "window", pair[0].box[1], pair[0].box[0]))

    def _frame(self, placed: Placed, page: Page, state: State, task: str) -> int:
        program, top = self._program, 10
        if program.shows_the_task:
            flag = "highlighted" if len(program.title) % 2 else "content"
            for line in textwrap.wrap(task, 18 + 2 * len(program.title), break_long_words=False):
                for i, piece in enumerate(PLACEHOLDER.split(line)[::2]):  # a secret is painted out
                    self._put(placed, "text", piece.strip(' "'), (10 + 200 * i, top), None, flag)
                top += 18
        if page.style == "dialog":
            self._put(placed, "window", page.heading, (10, top), None, "modal", size=(self._width - 20, 500))
        elif not program.is_bare:
            self._put(placed, "window", program.title, (0, 0), None, size=(self._width, 560))
            self._put(placed, "text", program.title, (self._width // 2 - 40, 6), None, "title")
            self._put(placed, "text", state.message or program.status, (8, 540), None, "status")
            top = 100 if self._bar_on_top else 64
            for i, item in enumerate(self._arranged([item for item in program.bar if item.role == "nav"])):
                spot = (10 + 110 * i, 56) if self._bar_on_top else (10, 64 + 32 * i)
                self._put(placed, "text", self.label(item), spot, item, "highlighted" * (item is state.current))
            for i, item in enumerate(item for item in program.bar if item.role == "icon"):
                self._put(placed, "icon", "", (10 + 28 * i, 30), item, shape=item.shape)
        if page.heading:
            flag = "title" if page.style == "dialog" else "heading"
            self._put(placed, "text", page.heading, (140 if program.bar else 20, top + 4), None, flag)
        return top + LINE + 6

    def _page(self, placed: Placed, page: Page, state: State, left: int, top: int) -> None:
        exits = page.having("button", "icon")
        for control in self._arranged([control for control in page.controls if control not in exits]):
            shift = int(60 * self._roll(control, "x")) * self._program.is_scattered
            top = self._control(placed, control, state, left + shift, top)
        awaits_a_row = state.choosing in page.having("table") and len(page.heading) % 2
        for i, control in enumerate(self._arranged(exits)):
            x, y = left + 120 * i, top + 8
            if self._is_rearranged:
                x, y = x + int(80 * self._roll(page, "x")), y + int(60 * self._roll(control, "y"))
            marked = "highlighted" * (control is exits[0] and len(self._program.status) % 2)
            marked = "disabled" if awaits_a_row else marked
            self._put(placed, control.role, self.label(control), (x, y), control, marked, shape=control.shape)

    def _control(self, placed: Placed, control: Control, state: State, left: int, top: int) -> int:
        """Gives the top of the next one."""
        label, role = self.label(control), control.role
        if role in ("field", "list"):
            self._put(placed, "text", label, (left, top + 3), None, "label")
            self._put(placed, "field", label, (left + 100, top), control, size=(170, 20))
            self._put(placed, "text", state.values.get(control, ""), (left + 104, top + 3), control, "value")
            self._rolls[control, "top"] = top
            return top + LINE
        if role == "text":
            self._put(placed, "text", label, (left, top), None, "content" * (len(control.label) % 2))
            return top + LINE - 6
        first = state.scrolled.get(control, 0)
        for option in self.options(control)[first : first + ROWS_IN_VIEW]:
            key = (control, option)
            if role == "boxes":
                self._put(placed, "checkbox", option, (left, top), key, "ticked" * (key in state.chosen), size=(13, 13))
                self._put(placed, "text", option, (left + 20, top), key, "label")
            elif role == "table":
                self._put(placed, "text", option, (left, top), key, "data", "highlighted" * (key in state.chosen))
                for column in range(len(control.options) % 4):
                    cell = datum(Random(f"{self._seed}{option}{column}"))[:11]
                    self._put(placed, "text", cell, (left + 150 + 90 * column, top), (control, None), "data")
            elif control.shape and option == control.options[0]:
                self._put(placed, "icon", "", (left + 200, top), key, shape=control.shape)
            else:
                self._put(placed, "button" if role == "buttons" else "text", option, (left, top), key)
            top += LINE if role == "buttons" else LINE - 7
        return top + 6

    def _over(self, placed: Placed, items: Iterable[tuple[str, Key]], left: int, top: int) -> Placed:
        front: Placed = []
        for i, (text, key) in enumerate(items):
            self._put(front, "text", text, (left, top + 19 * i), key)
        return [
            p for p in placed if p[0].kind == "window" or not any(overlap(p[0].box, t.box) for t, _ in front)
        ] + front

    def _arranged(self, controls: list[Control]) -> list[Control]:
        """Controls that have nothing but their order to tell them apart keep it."""
        if not self._is_rearranged or any(not c.label and not c.shape for c in controls):
            return controls
        return sorted(controls, key=lambda control: self._roll(control, "order"))

    def _roll(self, *what: Hashable) -> float:
        """A random number that stays the same for as long as the look does."""
        if what not in self._rolls:
            self._rolls[what] = self._chance.random()
        return self._rolls[what]

    def _put(
        self,
        placed: Placed,
        kind: str,
        text: str,
        at: tuple[int, int],
        key: Key,
        *flags: str,
        size: tuple[int, int] | None = None,
        shape: bytes = b"",
    ) -> None:
        if not text and kind == "text":
            return
        if (known := (kind, text, at, key, flags)) not in self._tokens:
            size = size or (LETTER * len(text) + 16 * (kind != "text"), 20 if kind == "button" else 14)
            left, top = (round(start + self._scale * edge) for start, edge in zip(self._origin, at, strict=True))
            box = left, top, left + round(self._scale * size[0]), top + round(self._scale * size[1])
            self._tokens[known] = self._as_read(kind, text, box, {*flags} - {""}, shape, key in self.needed)
        if token := self._tokens[known]:
            placed.append((token, key))

    def _as_read(self, kind: str, text: str, box: Box, flags: set[str], shape: bytes, is_needed: bool) -> Token | None:
        chance, slip = self._chance, self._roll(kind, text or box) / self._strength
        if kind == "text" and any(char.isdigit() for char in text):
            flags.add("data")
        if shape:
            shape = bytes(min(255, byte + noise // 2) for byte, noise in zip(shape, chance.randbytes(128), strict=True))
        if slip < 0.05 and kind in ("text", "button"):
            kind = "text" if kind == "button" else "button"
        elif slip < 0.17 and kind != "window":
            flags ^= {STRAY_FLAGS[int(slip * 1e4) % len(STRAY_FLAGS)]}
        elif slip < 0.2 and len(text) > 4:
            spot = int(slip * 1e4) % len(text)
            text = text[:spot] + "ecn "[int(slip * 1e5) % 4] + text[spot + 1 :]
        elif slip < 0.22 and kind == "field":
            text = ""
        elif slip < 0.22 and kind == "text" and not is_needed:
            return chance.choice(
                [None, Token("icon", "", box, shape=chance.randbytes(128)), Token(kind, word(chance), box)]
            )
        return Token(kind, text, box, frozenset(flags), shape=shape)
