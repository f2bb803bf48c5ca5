"""A token while it is being put together."""

from dataclasses import dataclass, field

from memw_nb.perception.boxes import Box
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


def finished(parts: list[Part], zoom: float = 1) -> tuple[Token, ...]:
    """Tokens in reading order, with their boxes multiplied by `zoom`."""

    def scaled(box: Box) -> Box:
        return round(box[0] * zoom), round(box[1] * zoom), round(box[2] * zoom), round(box[3] * zoom)

    parts = sorted(parts, key=lambda part: (part.kind != "window", (part.box[1] + part.box[3]) // 16, part.box))
    position = {part: i for i, part in enumerate(parts)}
    return tuple(
        Token(
            part.kind,
            part.text,
            scaled(part.box),
            frozenset(part.flags),
            part.ink and scaled(part.ink),
            part.shape,
            position.get(part.window) if part.window else None,
        )
        for part in parts
    )
