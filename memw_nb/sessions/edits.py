"""Edits of one action, text or frame, which sessions and memories share."""

import math
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any
from urllib.parse import quote, quote_plus

from memw_nb.sessions.actions import Action, Click, Open, Type, placeholder
from memw_nb.sessions.frame import Frame, packed
from memw_nb.sessions.tree import Box, Node

PLACEHOLDER = re.compile(r"<secret:([^<>]+)>")
SHORT = 4
"""A secret of fewer characters counts only as a word of its own."""
TITLE_BAR = 48


@dataclass(frozen=True)
class Secret:
    """A secret's text and its name. Its methods replace the text by the placeholder <secret:NAME>."""

    text: str = field(repr=False)
    name: str

    def __post_init__(self) -> None:
        if not isinstance(self.text, str) or not self.text.strip():
            raise ValueError("A secret's text must be a string with more than spaces in it")
        if not isinstance(self.name, str) or not PLACEHOLDER.fullmatch(placeholder(self.name)):
            raise ValueError('A secret needs a name without < or >, such as "password"')
        if self.out_of(self.name) != self.name:
            raise ValueError("A secret's name is kept, so it must not hold the secret. Choose another name.")

    def out_of(self, text: str, any_case: bool = True) -> str:
        pattern = re.escape(self.text) if len(self.text) >= SHORT else rf"(?<!\w){re.escape(self.text)}(?!\w)"
        # Placeholders match too, and stay: the secret "secret" must not break them.
        either = f"(?P<secret>{pattern})|{PLACEHOLDER.pattern}"
        flags = re.IGNORECASE if any_case else 0
        return re.sub(either, lambda found: placeholder(self.name) if found["secret"] else found[0], text, flags=flags)

    def out_of_action(self, action: Action | None) -> Action | None:
        if isinstance(action, Open):
            return Open(without_secret(action.url, self.text, self.name))
        if not isinstance(action, Type) or action.secret:
            return action
        if action.text == self.text:
            return Type(placeholder(self.name), self.name, secret=True)
        text = self.out_of(action.text, any_case=False)  # in another case, typing it would give another text
        if text == action.text:
            return action
        return replace(action, text=text, name=None if action.name == self.name else action.name)

    def is_typed_by(self, action: Action | None) -> bool:
        return self.name in secret_names([self.out_of_action(action)])

    def may_be_typed_by(self, action: Action | None) -> bool:
        """Whether the action types this secret, or one that the recorder has already hidden under another name."""
        return self.is_typed_by(action) or (isinstance(action, Type) and bool(action.secret))

    def require_free_name(self, actions: Iterable[Action | None]) -> None:
        if any(isinstance(a, Click | Type) and a.name == self.name and not self.is_typed_by(a) for a in actions):
            raise ValueError(f"{self.name!r} is the name of another parameter. Choose another name.")

    def warn_not_found(self) -> None:
        # A warning quotes the line that it blames, and the caller's may hold the secret.
        warnings.warn(f"The text of the secret {self.name!r} was found nowhere, so nothing changed", stacklevel=1)


def secret_names(actions: Iterable[Action | None]) -> list[str]:
    """The names in the placeholders that these actions type or open."""
    texts = (a.url if isinstance(a, Open) else a.text if isinstance(a, Type) else "" for a in actions)
    return [name for text in texts for name in PLACEHOLDER.findall(text)]


def without_secret(url: str, text: str, name: str) -> str:
    """The address with the secret `text`, plain or percent-encoded, replaced by the placeholder of `name`."""
    spellings = "|".join(map(re.escape, (text, quote(text, safe=""), quote_plus(text))))
    pattern = spellings if len(text) >= SHORT else rf"(?<=[/=#])(?:{spellings})(?=$|[/?&#])"
    either = f"{PLACEHOLDER.pattern}|(?P<secret>{pattern})"
    return re.sub(either, lambda found: placeholder(name) if found["secret"] else found[0], url) if text else url


def require_region(box: Any, frames: Iterable[Frame]) -> Box:
    edges = list(box) if isinstance(box, Iterable) else []
    if len(edges) != 4 or not all(isinstance(edge, Real) and math.isfinite(edge) for edge in edges):
        raise ValueError(f"A region is (left, top, right, bottom) in pixels, not {box!r}")
    if edges[0] >= edges[2] or edges[1] >= edges[3]:
        raise ValueError(f"The region {box!r} is empty: it is (left, top, right, bottom), not a width and a height")
    region = math.floor(edges[0]), math.floor(edges[1]), math.ceil(edges[2]), math.ceil(edges[3])
    sizes = sorted({frame.size for frame in frames})
    if sizes and not any(_shared(region, (0, 0, *size)) for size in sizes):
        raise ValueError(f"The region {box!r} lies outside the screen, which is {sizes[-1][0]}x{sizes[-1][1]}")
    return region


def blanked(frame: Frame, region: Box) -> Frame:
    def shown_there(node: Node) -> bool:
        left, top, right, bottom = node.box
        own = (left, top, right, top + TITLE_BAR if node.role == "window" else bottom)
        return any(box and _shared(region, box) for box in (own, node.ink))

    return painted(frame, [region], [replace(n, name="", value="") if shown_there(n) else n for n in frame.tree or ()])


def painted(frame: Frame, boxes: Iterable[Box], tree: Sequence[Node]) -> Frame:
    """A frame with this tree, and each box filled with its commonest colour so that it looks like no control."""
    image = frame.image
    for box in boxes:
        if part := _shared(box, (0, 0, *frame.size)):
            patch = image.crop(part)
            counted: Any = patch.getcolors(patch.width * patch.height)
            image.paste(max(counted)[1], part)
    return packed(Frame(image, tree))


def _shared(a: Box, b: Box) -> Box | None:
    left, top, right, bottom = max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])
    return (left, top, right, bottom) if left < right and top < bottom else None
