"""Keeping a typed secret out of frames, where a program shows it in the clear."""

from dataclasses import replace

import numpy as np
from PIL import ImageDraw
from rapidfuzz import fuzz

from memw_nb.perception.boxes import Box, grown, region
from memw_nb.perception.edges import usual_colour
from memw_nb.perception.perceive import tokens_of
from memw_nb.perception.text import plain, shows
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

    def hide(self, frame: Frame) -> Frame:
        if not self._secrets:
            return frame
        boxes = [t.ink or t.box for t in tokens_of(frame) if t.kind in ("text", "button") and self._reveals(t.text)]
        nodes = [replace(node, name="") if self._reveals(node.name) else node for node in frame.tree or ()]
        return painted_over(frame, boxes, nodes) if boxes or tuple(nodes) != (frame.tree or ()) else frame

    def scrub(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "<secret>")
        return text

    def _reveals(self, text: str) -> bool:
        seen = plain(text)
        for secret, innocent in self._secrets.items():
            whole = shows(text, secret) if len(plain(secret)) >= 4 else seen == plain(secret)
            # A narrow field shows only the end of what was typed.
            piece = seen not in innocent and len(seen) >= 5 and fuzz.partial_ratio(seen, plain(secret)) >= 85
            if whole or (piece and len(seen) <= len(plain(secret))):
                return True
        return False

    def __repr__(self) -> str:
        return f"<SecretMask of {len(self._secrets)}>"


def painted_over(frame: Frame, boxes: list[Box], tree: list | None) -> Frame:
    image = frame.image
    pixels, pen = np.asarray(image), ImageDraw.Draw(image)
    for box in boxes:
        paper = usual_colour(pixels[region(grown(box, 2))])
        pen.rectangle(grown(box, 1), fill=tuple(int(channel) for channel in paper))
    return Frame(image, tree)
