"""Keeping a typed secret out of frames, where a program shows it in the clear."""

from memw_nb.perception.redaction import hidden
from memw_nb.perception.text import plain
from memw_nb.perception.tokenise import tokens_of
from memw_nb.sessions.frame import Frame


class SecretMask:
    """Knows the secrets typed so far, in RAM only, and paints over any text that reads as one."""

    def __init__(self) -> None:
        self._secrets: dict[str, set[str]] = {}

    def add(self, secret: str, before: Frame) -> None:
        """`before` is the screen before the typing: a label "Password" is not a piece of "my-password"."""
        if secret:
            self._secrets.setdefault(secret, {plain(token.text) for token in tokens_of(before)})

    def discard(self, secret: str) -> None:
        self._secrets.pop(secret, None)

    @property
    def is_empty(self) -> bool:
        return not self._secrets

    def hide(self, frame: Frame) -> Frame:
        for secret, innocent in self._secrets.items():
            frame = hidden(frame, secret, innocent)
        return frame

    def scrub(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "<secret>")
        return text

    def __repr__(self) -> str:
        return f"<SecretMask of {len(self._secrets)}>"
