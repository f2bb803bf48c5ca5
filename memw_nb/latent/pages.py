"""A made-up program's style, and its page: a tree of nodes, a drawing of it, and what a click on each control does."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random
from typing import Any, TypeVar

from PIL import Image, ImageDraw, ImageFont

from memw_nb.latent.lexicon import LABELS, NOUNS, made_up_word
from memw_nb.perception.boxes import Box, grown, overlap
from memw_nb.sessions.tree import Node

SIZE, LINE, FONT = (960, 420), 30, ImageFont.load_default(12)
Item = TypeVar("Item")
Command = tuple[str, Callable[[], object] | None]
"""A role, such as "save" or "tool 2", and what a click does."""


class Style:
    """Choices that are made by name, so that each is the same whenever it is needed."""

    def __init__(self, seed: float, removal: str) -> None:
        self._seed, self._removal = seed, removal
        self.noun = self.pick("noun", NOUNS)

    def pick(self, what: str, among: Sequence[Item]) -> Item:
        return Random(f"{self._seed} {what}").choice(among)

    def has(self, what: str, share: float) -> bool:
        return self.pick(what, range(100)) < 100 * share

    def label(self, role: str) -> str:
        """A role that begins with "=" is its own label. A question may be answered by the word that led to it."""
        if role.startswith("="):
            return role[1:]
        pool = LABELS[self._removal if role == "yes" and self.has("echo", 0.3) else role.split()[0]]
        if role.startswith(("site", "tool")) and self.has(f"odd {role}", 0.15):
            return made_up_word(Random(f"{self._seed} {role}"))
        usual = pool[:3] * (len(pool) // 8) * (" " not in role)
        return self.pick(role, pool + usual).format(noun=self.noun, Noun=self.noun.capitalize())


class Page:
    def __init__(self, style: Style) -> None:
        self.style, self.nodes, self.parent, self.is_dimmed = style, [Node("page", "", (0, 0, *SIZE))], 0, False
        self.controls: dict[str, tuple[Box, Callable[[], object] | None]] = {}

    def add(self, role: str, name: str, box: Box, *flags: str, **more: Any) -> int:
        self.nodes.append(Node(role, name, box, self.parent, (*flags, *["behind"] * self.is_dimmed), **more))
        return len(self.nodes) - 1

    def text(self, text: str, x: int, y: int, *flags: str, role: str = "text") -> Box:
        self.add(role, text, box := (x, y, x + int(FONT.getlength(text)) + 12, y + 22), *flags)
        return box

    def field(self, command: Command, label: str, x: int, y: int, value: str, *flags: str) -> None:
        self.add("field", label, box := (x, y, x + 96, y + 24), *flags, value=value)
        self.controls[command[0]] = box, command[1]

    def line(self, commands: Sequence[Command], x: int, y: int, *flags: str, kind: str = "", key: str = "") -> int:
        """Controls side by side, in the style's order. Gives where they end. `key` names the row that they are in."""
        for role, act in sorted(commands, key=lambda each: self.style.pick(f"place {each[0]}", range(100))):
            is_main = role in ("save", "yes", "add")
            own = kind or self.style.pick(f"kind {role}", ["button"] * (8 if is_main else 2) + ["link", "icon"])
            marks = [*flags, *["highlighted"] * self.style.has(f"lit {role}", 0.7 if is_main else 0.2)]
            if own == "icon":
                is_nameless = role.startswith(("edit", "more", "site", "row")) and self.style.has("nameless", 0.3)
                self.add("icon", "" if is_nameless else self.style.label(role), box := (x, y, x + 22, y + 22), *marks)
            else:
                box = self.text(self.style.label(role), x, y, *marks, *["link"] * (own == "link"), role="button")
            self.controls[role + key], x = (box, None if "disabled" in flags else act), box[2] + 8
        return x

    def menu(self, commands: Sequence[Command], x: int, y: int) -> None:
        box = x, y, x + 190, y + LINE * len(commands)
        self.nodes = [replace(n, role="covered") if n.name and overlap(n.box, box) else n for n in self.nodes]
        self.parent = self.add("menu", "", box)
        for i, command in enumerate(commands):
            self.line([command], x, y + LINE * i, kind="button")

    def drawing(self) -> Image.Image:
        pen = ImageDraw.Draw(image := Image.new("RGB", SIZE, "white"))
        for node in self.nodes:
            ink = "gray" if {"behind", "disabled"} & {*node.flags} else "navy" if "link" in node.flags else "black"
            if node.role in ("window", "menu", "button", "icon", "field", "checkbox") and "link" not in node.flags:
                pen.rectangle(node.box, "white", "blue" if {"ticked", "focused"} & {*node.flags} else "gray")
            text = {"text": node.name, "button": node.name, "field": node.value, "icon": node.name[:1] or "/"}
            pen.text(grown(node.box, -5)[:2], text.get(node.role, ""), ink, FONT)
        return image
