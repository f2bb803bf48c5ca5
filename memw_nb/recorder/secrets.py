"""Keeping a typed secret out of frames, where a program shows it in the clear, and out of earlier steps."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

from memw_nb.perception.redaction import hidden
from memw_nb.perception.text import plain
from memw_nb.perception.tokenise import tokens_of
from memw_nb.sessions.actions import Action, Type
from memw_nb.sessions.edits import SHORT, Secret
from memw_nb.sessions.frame import Frame

DISTINCT = 6
"""A secret of fewer characters may be part of another text by chance."""


class StepLike(Protocol):
    """A step of a recording or of a run."""

    @property
    def before(self) -> Frame: ...
    @property
    def action(self) -> Action | None: ...


class SecretMask:
    """Knows the secrets typed so far, in RAM only, and paints over any text that reads as one."""

    def __init__(self) -> None:
        self._secrets: dict[str, set[str]] = {}

    def add(self, secret: str, before: Frame) -> None:
        """Learn a secret. Texts of `before`, the screen before its typing, are not taken for pieces of it."""
        if secret:
            self._secrets.setdefault(secret, {plain(token.text) for token in tokens_of(before)})

    def add_after(self, secret: str, earlier: Sequence[StepLike], before: Frame) -> None:
        """As `add`, where the `earlier` steps may have left the secret, or the end of it, in another field."""
        first = next((i for i, step in enumerate(earlier) if types_secret(step.action, secret)), len(earlier))
        frames = [*(step.before for step in earlier[: first + 1]), before]
        labels = [token.text for frame in frames for token in tokens_of(frame) if "value" not in token.flags]
        typed = [step.action.text for step in earlier if isinstance(step.action, Type)]
        if secret:
            self._secrets[secret] = {plain(text) for text in [*labels, *typed] if secret not in text}

    def discard(self, secret: str) -> None:
        self._secrets.pop(secret, None)

    @property
    def is_empty(self) -> bool:
        return not self._secrets

    def hide(self, frame: Frame, only: str | None = None) -> Frame:
        for secret, innocent in self._secrets.items():
            frame = hidden(frame, secret, innocent) if only in (None, secret) else frame
        return frame

    def scrub(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "<secret>")
        return text

    def __repr__(self) -> str:
        return f"<SecretMask of {len(self._secrets)}>"


def holds_secret(text: str, secret: str) -> bool:
    """Whether a text holds a secret by more than chance."""
    return secret in text if len(secret) >= DISTINCT else len(secret) >= SHORT and text.strip() == secret


def types_secret(action: Action | None, secret: str) -> bool:
    """Whether an action types a secret as ordinary text."""
    return isinstance(action, Type) and not action.secret and holds_secret(action.text, secret)


def erased(action: Action | None, secret: Secret, steps: Sequence[StepLike]) -> Action | None:
    """The action of one of these steps, without the secret.

    A parameter whose one value is the secret, as a user name may be, stays a parameter of its own.
    """
    if not isinstance(action, Type):
        return secret.out_of_action(action) if len(secret.text) >= SHORT else action
    if not types_secret(action, secret.text):
        return action
    alike = [step.action for step in steps if isinstance(step.action, Type) and step.action.name == action.name]
    if action.name and {each.text.strip() for each in alike} == {secret.text}:
        with suppress(ValueError):  # the name holds the secret
            secret = Secret(secret.text, action.name)
    return secret.out_of_action(action)
