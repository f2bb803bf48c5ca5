"""Transition tokens: what an action changed."""

from dataclasses import dataclass

from memw_nb.perception.alignment import Alignment
from memw_nb.perception.boxes import distance
from memw_nb.perception.scene import Scene
from memw_nb.perception.text import figures, same_label
from memw_nb.perception.tokens import Token


@dataclass(frozen=True, repr=False)
class Change:
    kind: str
    """"opened", "closed" (a window), "appeared", "vanished" (a text), "ticked", "unticked", "enabled", "disabled"."""
    token: Token

    def __repr__(self) -> str:
        return f"[{self.kind.upper()} {self.token.text or self.token.kind}]"


def changes(before: Scene, after: Scene) -> tuple[Change, ...]:
    """The weightiest first. Notifications come and go by themselves, and are left out."""
    alignment = Alignment(before.phrases, after.phrases)
    a, b = alignment.a, alignment.b
    gone, new = alignment.unpaired()
    found = [Change("opened", window) for window in _windows_only_on(after, before)]
    found += [Change("closed", window) for window in _windows_only_on(before, after)]
    for box in (token for token in before.tokens if token.kind == "checkbox"):
        x, y = alignment.guesses(box.point)[0, 0]
        twins = [t for t in after.tokens if t.kind == "checkbox" and t.text == box.text and distance(t.box, (x, y)) < 6]
        if twins and ("ticked" in twins[0].flags) != ("ticked" in box.flags):
            found.append(Change("unticked" if "ticked" in box.flags else "ticked", twins[0]))
    for i, j in alignment.pairs.items():
        was, now = a.tokens[i], b.tokens[j]
        if was.kind == now.kind == "button" and ("disabled" in was.flags) != ("disabled" in now.flags):
            found.append(Change("disabled" if "disabled" in now.flags else "enabled", now))
        if figures(was.text) != figures(now.text):  # paired as a slip of OCR, which numbers never are
            gone, new = [*gone, i], [*new, j]
    found += [Change("appeared", b.tokens[j]) for j in sorted(new, key=lambda j: -b.weights[j])]
    found += [Change("vanished", a.tokens[i]) for i in sorted(gone, key=lambda i: -a.weights[i])]
    return tuple(found)


def _windows_only_on(screen: Scene, other: Scene) -> list[Token]:
    def windows(of: Scene) -> list[Token]:
        return [token for token in of.tokens if token.kind == "window" and "notification" not in token.flags]

    return [w for w in windows(screen) if not any(w.box == o.box or same_label(w.text, o.text) for o in windows(other))]
