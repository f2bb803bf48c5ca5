"""A session as the networks know it: tokens and moves, without pixels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from memw_nb.perception.tokens import Token

CLICKS = ("click", "double-click", "triple-click", "right-click")
POINTED = (*CLICKS, "scroll down", "scroll up")
TYPED = ("type", "type and enter")
KINDS = (*POINTED, *TYPED, "key", "wait", "other", "done")
"""An "other" move, such as a drag, can be remembered but not made."""
OUTCOMES = ("goes on", "succeeded", "failed", "correction")

Tokens = tuple[Token, ...]


class Move(NamedTuple):
    kind: str
    target: Token | None = None
    text: str = ""
    """What is typed, or the keys."""
    name: str | None = None
    """The parameter that gave the text or the target."""


@dataclass(eq=False)
class Trajectory:
    task: str
    params: Mapping[str, str]
    screens: list[Tokens]
    """One more than there are moves."""
    moves: list[Move] = field(default_factory=list)
    outcome: str = "goes on"
    failed: frozenset[int] = frozenset()
    """The positions of the moves that are known not to have worked."""
