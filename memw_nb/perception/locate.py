"""Finding a control again on a screen that looks different, or refusing to."""

from collections.abc import Callable, Sequence, Set
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np

from memw_nb.perception.alignment import Alignment
from memw_nb.perception.boxes import Point, centre, distance, grown, holds, region, same_row, width
from memw_nb.perception.finding import prominence, reads_otherwise, says
from memw_nb.perception.icons import find_icon
from memw_nb.perception.matching import match
from memw_nb.perception.records import in_record, row_keys
from memw_nb.perception.screen import Screen, perceive
from memw_nb.perception.targets import clear_run, control_at, token_at, values_in
from memw_nb.perception.text import plain, same_label, same_wording
from memw_nb.perception.tokens import Token, face
from memw_nb.perception.words import joined, words_in

WITNESSES = 6
"""How many of its nearest texts vouch for a control."""
MARK = 100
"""The least contrast, of 255, of a mark that is too small to be a token. A grid's lines have less."""


class Obstacle(Enum):
    """Why a control cannot be clicked."""

    ABSENT = "not on the screen"
    COVERED = "under a notification"
    BEHIND = "behind a dialog"
    DISABLED = "disabled"
    SEVERAL = "there more than once"
    UNSURE = "in doubt"


def locate(demo_image: Any, point: Sequence[float], image: Any) -> tuple[int, int] | None:
    """Find a control again. One in a table's row, or on a card, is looked for in the same record only.

    Parameters
    ----------
    demo_image, point
        A picture, and the (x, y) of a control in it.
    image
        The picture in which to look.

    Returns
    -------
    tuple or None
        Its (x, y) there. None if it is absent, relabelled, behind a dialog, under a notification, or one of several
        that look the same.

    Examples
    --------
    >>> shown = desk.screenshot()
    >>> desk.reset(theme="dark", position=(20, 20))
    >>> mw.locate(shown, mw.perceive(shown).find("Log in").point, desk.screenshot()) is not None
    True
    """
    demo = perceive(demo_image)
    if len(point) != 2 or not holds((0, 0, *demo.frame.size), (point[0], point[1])):
        raise ValueError(f"The point {tuple(point)} is not within the demonstration's image, of size {demo.frame.size}")
    search, shown = Search(demo, perceive(image)), (point[0], point[1])
    place = search.find(shown)
    return place if place and not search.obstacle(shown, place) else None


class Search:
    """Looks on `screen` for what was clicked on `demo`."""

    def __init__(self, demo: Screen, screen: Screen, varying: Set[str] = frozenset()) -> None:
        self.demo, self.screen, self._varying = demo, screen, varying
        self.alignment = Alignment(demo.phrases, screen.phrases)
        self.unit = screen.phrases.unit

    @cached_property
    def likeness(self) -> float:
        return match(self.demo, self.screen, self._varying).score

    def find(self, point: Point) -> tuple[int, int] | None:
        """Where the control at a point of `demo` stands now, whatever lies over it."""
        place: Point | None = point
        if self.demo.frame != self.screen.frame:
            target = control_at(self.demo, point)
            belongs = in_record(self.screen, self.demo, row_keys(self.demo, target) if target else [])
            place = self._place(target, point, belongs)
            place = place if place and belongs(place) else None
        return (int(place[0]), int(place[1])) if place and holds((0, 0, *self.screen.frame.size), place) else None

    def _place(self, target: Token | None, point: Point, belongs: Callable[[Point], bool]) -> Point | None:
        if target is None:
            return self._blank(point)
        if target.kind == "field":
            return self._field(target, point)
        if target.kind == "checkbox" and target.text:
            return self._checkbox(target, belongs)
        if target.kind in ("icon", "checkbox") or (target.shape and len(target.text) == 1):
            by_text = self.text(target, belongs) if target.text else None
            return by_text.point if by_text else find_icon(self.alignment, self.demo, target, self.screen, belongs)
        twin = self.text(target, belongs)
        if twin is None:
            far = not holds(target.box, point, 3 * self.unit) and target.flags & {"data", "content"}
            return self._blank(point) if far else None
        return self._beside(target, point, twin)

    def obstacle(self, point: Point, place: Point) -> Obstacle | None:
        """What lies over a place of `screen`, and did not lie over the point of `demo`."""

        def in_notification(screen: Screen, at: Point) -> bool:
            return any(holds(cover, at, 1) for cover in screen.phrases.covers)

        def behind(screen: Screen, at: Point) -> bool:
            return screen.dialog is not None and not holds(screen.dialog.box, at) and not in_notification(screen, at)

        if in_notification(self.screen, place) and not in_notification(self.demo, point):
            return Obstacle.COVERED
        if behind(self.screen, place) and not behind(self.demo, point) and self.likeness < 0.5:
            return Obstacle.BEHIND
        return None

    def text(self, target: Token, belongs: Callable[[Point], bool] = lambda _: True) -> Token | None:
        """The text that reads the same, and whose neighbours vouch for it."""
        pool = [token for token in self.screen.tokens if token.kind in ("text", "button", "icon") and token.text]
        twins = [token for token in pool if same_wording(token.text, target.text)]
        twins = twins or [token for token in pool if self._is_misread(token, target)]
        twins = twins or [part for token in pool for part in self._parted(token, target)]
        twins = [t for t in twins if ("title" in t.flags) <= ("title" in target.flags) and belongs(t.point)]
        if not twins:
            return None
        namesakes = [t for t in self.demo.tokens if t.kind == target.kind and same_wording(t.text, target.text)]
        ranked = sorted(((self._support(target, twin), i) for i, twin in enumerate(twins)), reverse=True)
        if not ranked or (len(ranked) > 1 and ranked[0][0] - ranked[1][0] < 0.02):
            return None
        support, best = ranked[0][0], twins[ranked[0][1]]
        rivals = [t for t in twins if t is not best and prominence(t) >= prominence(best)]
        if self.demo.dialog and self.screen.dialog and "behind" not in target.flags | best.flags:
            rivals, namesakes = ([t for t in each if "behind" not in t.flags] for each in (rivals, namesakes))
        # A button that a new release has moved has new neighbours; it is still the only one on the same screen.
        alone = not rivals and sum(prominence(t) >= prominence(target) for t in namesakes) == 1
        return best if support >= 0.3 or (alone and self.likeness >= 0.3) else None

    def _is_misread(self, token: Token, target: Token) -> bool:
        """Whether two texts differ only by a slip of OCR, as far as a closer look can tell."""
        if not same_label(token.text, target.text):
            return False
        return target.kind != "text" or not reads_otherwise(self.screen, token, says(self.demo, target))

    def _parted(self, line: Token, target: Token) -> list[Token]:
        """The target's words within a line, if the line has run them together with what stood beside the target."""
        wanted, whole = plain(target.text), plain(line.text)
        if line.kind != "text" or len(wanted) < 3 or wanted not in whole:
            return []
        row = [t for t in self.demo.tokens if t is not target and t.kind != "window" and same_row(t.box, target.box)]
        before = max((t for t in row if t.box[2] <= target.box[0]), key=lambda t: t.box[2], default=None)
        after = min((t for t in row if t.box[0] >= target.box[2]), key=lambda t: t.box[0], default=None)
        head, _, tail = whole.partition(wanted)
        is_icon = before and before.kind == "icon" and len(head) == 1  # which OCR has read as a letter
        if (head and not (is_icon or (before and plain(before.text) == head))) or (
            tail and not (after and plain(after.text) == tail)
        ):
            return []
        words, count = words_in(self.screen.pixels, line), len(target.text.split())
        runs = (joined(words[i : i + count]) for i in range(len(words)))
        return [run for run in runs if same_wording(run.text, target.text)]

    def _support(self, target: Token, twin: Token) -> float:
        """The share of the target's nearest texts that stand the same way to the twin."""
        a, b, scale = self.alignment.a, self.alignment.b, self.alignment.scale
        offsets = a.centres - centre(face(target))
        order = np.argsort((offsets**2 * (0.4, 1)).sum(1), kind="stable")
        near = [i for i in order if a.tokens[i] is not target and a.tokens[i].window == target.window]
        near = [i for i in near if i in self.alignment.pairs or not a.tokens[i].flags & {"data", "value", "content"}]
        votes = []
        for i in near[:WITNESSES]:
            others = {*b.by_key.get(a.keys[i], []), *([self.alignment.pairs[i]] if i in self.alignment.pairs else [])}
            seen = b.centres[sorted(others)] - centre(face(twin))
            miss = np.linalg.norm(seen - scale * offsets[i], axis=1).min(initial=np.inf)
            votes.append(np.exp(-miss / (2 * self.unit + 0.6 * np.linalg.norm(offsets[i]))))
        return float(np.mean(votes)) if votes else 0.0

    def _beside(self, target: Token, point: Point, twin: Token) -> Point:
        """As far beside the twin as the click was beside the target, but no further than its row reaches."""
        box, (_, y) = face(twin), twin.point
        before, after = face(target)[0] - point[0], point[0] - face(target)[2]
        if target.kind != "text" or twin.kind != "text":
            return twin.point
        if max(before, after) <= 4:  # at the same word: a line may be several controls that stand close
            share = min(max(-before / width(face(target)), 0.08), 0.92) if " " in target.text else 0.5
            return box[0] + share * width(box), y
        start, way = (box[2] + 2, 1) if after > 0 else (box[0] - 3, -1)
        wanted = start + way * max(before, after) * min(self.alignment.scale, 1)
        end = clear_run(self.screen.pixels, (start, y), wanted + way * 6)
        return start + way * max(0, min(abs(wanted - start), abs(end - start) - 6)), y

    def _label_of(self, control: Token) -> tuple[Token, Token] | None:
        labels = [t for t in self.demo.tokens if t.kind == "text" and t.text == control.text and t.text]
        label = min(labels, key=lambda t: distance(control.box, t.point), default=None)
        twin = label and self.text(label)
        return (label, twin) if label and twin else None

    def _shifted(self, point: Point, anchor: Token, twin: Token) -> Point:
        scale = self.alignment.scale
        (_, y), (_, twin_y) = centre(anchor.box), centre(twin.box)
        return twin.box[0] + (point[0] - anchor.box[0]) * scale, twin_y + (point[1] - y) * scale

    def _checkbox(self, target: Token, belongs: Callable[[Point], bool]) -> Point | None:
        if not (pair := self._label_of(target)):
            named = [t for t in self.screen.tokens if t.kind == "checkbox" and same_label(t.text, target.text)]
            named = [token for token in named if belongs(token.point)]
            return named[0].point if len(named) == 1 and self.likeness >= 0.3 else None
        guess = self._shifted(target.point, *pair)
        marks = [t for t in self.screen.tokens if t.shape and distance(t.box, guess) <= 0.6 * self.unit]
        return min(marks, key=lambda t: distance(t.box, guess)).point if marks else guess

    def _field(self, target: Token, point: Point) -> Point | None:
        fields = [token for token in self.screen.tokens if token.kind == "field"]
        start = (target.box[0] + min(2 * self.unit, width(target.box) / 2), centre(target.box)[1])
        values = [value for value in values_in(self.demo, target) if len(value.text) > 2]
        if pair := self._label_of(target):
            guesses = [self._shifted(start, *pair)]
            named = [t for t in fields if t.text == pair[1].text and distance(t.box, guesses[0]) <= 10 * self.unit]
        elif values and (twin := self.text(values[0])):  # a row between two rules looks like a field
            return self._beside(values[0], point, twin)
        elif self.likeness >= 0.3 or self._neighbours_agree(start):
            guesses, named = [(x, y) for x, y in self.alignment.guesses(start)[0]], []
            fields = [t for t in fields if not (t.text and target.text) or same_label(t.text, target.text)]
            fields = [] if target.text and self.likeness < 0.5 else fields
        else:
            return None
        near = named or [t for t in fields if any(distance(t.box, guess) <= 0.7 * self.unit for guess in guesses[:3])]
        if not near:
            under = token_at(self.screen, guesses[0])
            if pair and under and under.kind == "text" and "data" in under.flags:  # a value whose border was missed
                return guesses[0]
            return self._if_blank(guesses[0]) if pair or self.likeness >= 0.5 else None
        box = min(near, key=lambda t: min(distance(t.box, guess) for guess in guesses)).box
        share = min(max((point[0] - target.box[0]) / width(target.box), 0.05), 0.95)
        places = [(box[0] + part * width(box), centre(box)[1]) for part in (share, 0.5, 0.1, 0.9)]
        return next((p for p in places if not any(holds(c, p, 2) for c in self.screen.phrases.covers)), places[0])

    def _neighbours_agree(self, point: Point) -> bool:
        a, pairs = self.alignment.a, self.alignment.pairs
        fixed = [i for i in np.argsort(np.linalg.norm(a.centres - point, axis=1)) if a.weights[i] >= 0.4][:4]
        return len(fixed) >= 2 and all(i in pairs for i in fixed)

    def _blank(self, point: Point) -> Point | None:
        """A point with nothing on it goes where its neighbours put it, if that is blank too."""
        if self.likeness < 0.5:
            return None
        windows = [t for t in self.demo.tokens if t.kind == "window" and holds(t.box, point)]
        for x, y in self.alignment.guesses(point)[0]:
            within = not windows or any(t.kind == "window" and holds(t.box, (x, y)) for t in self.screen.tokens)
            if within and self._if_blank((x, y)) and _has_mark(self.demo, point) <= _has_mark(self.screen, (x, y)):
                return x, y
        return None

    def _if_blank(self, place: Point) -> Point | None:
        under = token_at(self.screen, place)
        return place if under is None or under.kind == "field" or under.flags & {"content", "value"} else None


def _has_mark(screen: Screen, point: Point) -> bool:
    patch = screen.pixels[region(grown((round(point[0]), round(point[1])) * 2, 3))]
    return bool(patch.size and np.ptp(patch, axis=(0, 1)).max() > MARK)
