"""A `Part` is a token that can still be changed: the stages of `tokenise` hand parts on."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from memw_nb.perception.boxes import Box, inside, scaled
from memw_nb.perception.tokens import Token


@dataclass(eq=False)
class Part:
    kind: str
    text: str
    box: Box
    flags: set[str] = field(default_factory=set)
    ink: Box | None = None
    shape: bytes = b""
    window: "Part | None" = None

    @property
    def face(self) -> Box:
        """The box of its text or picture."""
        return self.ink or self.box

    def make_text(self) -> None:
        """Drop the frame of what was taken for a button."""
        self.kind, self.box, self.ink = "text", self.face, None


def within(parts: Iterable[Part], box: Box) -> list[Part]:
    """The parts that lie wholly in a box, give or take its border."""
    return [part for part in parts if inside(part.box, box, 2)]


def texts_in(parts: Iterable[Part]) -> list[Part]:
    return [part for part in parts if part.kind == "text"]


def finished(parts: list[Part], zoom: float = 1) -> tuple[Token, ...]:
    """Tokens in reading order, with their boxes multiplied by `zoom`."""
    parts = sorted(parts, key=lambda part: (part.kind != "window", (part.box[1] + part.box[3]) // 16, part.box))
    position: dict[Part | None, int] = {part: i for i, part in enumerate(parts)}

    def token(part: Part) -> Token:
        box, ink = scaled(part.box, zoom), part.ink and scaled(part.ink, zoom)
        return Token(part.kind, part.text, box, frozenset(part.flags), ink, part.shape, position.get(part.window))

    return tuple(map(token, parts))
