"""Turning pages: a click on "next", on the next number, or on the next of some tabs or folders, until it is enough."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile

import cv2
import numpy as np

from memw_nb.perception.boxes import holds, region, same_row
from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import action_in_words, token_at
from memw_nb.perception.text import figures, plain, same_wording, split_words
from memw_nb.perception.tokens import Token
from memw_nb.perception.words import colours, words_in
from memw_nb.routines.examples import Example
from memw_nb.routines.likeness import SAME_LOOK, Seen, looks_like
from memw_nb.routines.observation import Observation
from memw_nb.routines.vocabulary import COMMITTING, DESTRUCTIVE, NEXT, headline, says
from memw_nb.sessions.actions import Click, Read, Scroll

MOST_PAGES = 200
ARROWS = {">", ">>", "›", "»", "→", "❯", "▶"}
PALER = 0.8
"""The share of its usual contrast under which a control counts as greyed."""
SAME_MARK, FAINTEST_MARK = 0.8, 25
"""A correlation of two pictures; and the spread of a picture's colours, of 255."""
ONWARD, NUMBER = "next", "#"


def family(click: Example) -> str | None:
    """What the clicks of one pager have in common: ONWARD, a label with NUMBER for its number, or "" for neither."""
    control = click.control
    if not isinstance(click.action, Click) or click.action.name or control is None or "menu" in control.flags:
        return None
    if click.presses or control.kind in ("field", "checkbox") or says(control.text, COMMITTING + DESTRUCTIVE):
        return None
    label = _label(click)
    return ONWARD if _is_onward(label) else _numbered(label) if len(figures(label)) == 1 else ""


def _label(click: Example) -> str:
    """From pixels, all the links of a pager may be one line."""
    control, word = click.control, click.word
    is_line = control and word and (len(figures(control.text)) > 1 or says(control.text, ("previous", "prev")))
    return word.text if word and is_line else control.text if control else ""


def _is_onward(label: str) -> bool:
    return label.strip() in ARROWS or (len(label.split()) <= 3 and says(label, NEXT) is not None)


def _numbered(label: str) -> str:
    return NUMBER.join(plain(part) if part.strip(" #") else "" for part in re.split(r"\d+", label))


def _controls(screen: Screen, in_rows: bool = False) -> list[Token]:
    """What may turn a page, with the single words of a line that holds several such."""
    rows = [] if in_rows else [t.box for t in screen.layout.tables if t.header and len(t.rows) > 1]
    own = [
        t for t in open_to_clicks(screen) if t.kind in ("text", "button", "icon") and not t.flags & {"value", "title"}
    ]
    own = [t for t in own if _is_onward(t.text) or not any(holds(box, t.point) for box in rows)]
    lines = [t for t in own if len(figures(t.text)) > 1 or says(t.text, ("previous", "prev"))]
    return [t for t in own if t not in lines] + [word for line in lines for word in words_in(screen.pixels, line)]


def offers_next(screen: Screen) -> bool:
    return any(_is_onward(t.text) and not t.flags & {"disabled", "faint"} for t in _controls(screen))


def page_of(screen: Screen) -> frozenset[str]:
    """What tells one page from another."""
    return frozenset(t.text for t in screen.tokens if t.text and "notification" not in t.flags)


def with_pages(steps: list[Example]) -> list[Example]:
    """Each step with the run of like clicks before it. Those after the read of a table go into that read."""
    kept: list[Example] = []
    for step in steps:
        acts = [each for each in kept if not isinstance(each.action, Scroll)]
        table = acts[-1] if acts and isinstance(acts[-1].action, Read) and acts[-1].action.table else None
        is_again = table and table.pages and isinstance(step.action, Read) and step.action.name == table.action.name  # type: ignore[union-attr]
        if table and (is_again or _leads_on(step)):
            del kept[kept.index(table) + 1 :]
            table.pages += [] if is_again else [step]
            continue
        if not (isinstance(step.action, Read) and step.action.table) and acts and family(acts[-1]) is not None:
            step.pages = list(next(groupby(acts[::-1], _sort))[1])[::-1]
        kept.append(step)
    return kept


def _sort(click: Example) -> tuple[str | None, bool]:
    """A picture and a word are one pager only where both say so."""
    return family(click), family(click) == "" and _are_all([click], "icon")


def _leads_on(click: Example) -> bool:
    """Whether a click after a table's read gave more of that table: not one that sorted it, or left its screen."""
    kind, control, before, after = family(click), click.control, click.before, click.after
    if control is None or after is None or not (kind in (ONWARD, NUMBER) or (kind == "" and control.kind == "icon")):
        return False
    widths = [{len(table.rows[0]) for table in screen.layout.tables if table.rows} for screen in (before, after)]
    is_outside = kind == ONWARD or not any(holds(table.box, click.point) for table in before.layout.tables)
    return is_outside and bool(widths[0] & widths[1]) and page_of(before) != page_of(after)


def is_search(steps: list[Example]) -> list[Example]:
    """Of the clicks before steps that play one part, those that looked for their targets."""
    runs = [step.pages for step in steps]
    longest = max(runs, key=lambda run: (len(run), _are_all(run, "icon")))
    kind = family(longest[0]) if longest else None
    runs = [run if run and _sort(run[0]) == _sort(longest[0]) else [] for run in runs]
    clicks, differ = [click for run in runs for click in run], len({len(run) for run in runs}) > 1
    is_one_picture = (
        len({action_in_words(c.action, c.before) for c in clicks if c.control and c.control.kind == "icon"}) == 1
    )
    if kind in (ONWARD, NUMBER) or (
        is_one_picture and (differ or len(clicks) > len(runs)) and _are_all(clicks, "icon")
    ):
        return clicks if any(_had_its_like(step) for step in steps if step.pages) else []
    if kind:
        return clicks if differ or len(runs[0]) > 1 else []
    fixed = len(list(takewhile(lambda alike: len({_label(click) for click in alike}) == 1, zip(*runs, strict=False))))
    clicks = [click for run in runs for click in run[fixed:]]
    return clicks if differ and len(runs) > 2 and len(clicks) > 1 and _are_all(clicks, "text") else []


def _are_all(clicks: list[Example], kind: str) -> bool:
    return all(click.control and click.control.kind == kind for click in clicks)


def _had_its_like(step: Example) -> bool:
    """Whether the page before had the same heading, and such controls as the target. That of a wizard has not."""
    control, earlier = step.control, step.pages[-1].before
    titles = [split_words(headline(screen))[0] for screen in (earlier, step.before)]
    is_list = control is not None and any(
        t.kind == control.kind.replace("cell", "text") and t.box[0] < control.box[2] and control.box[0] < t.box[2]
        for t in earlier.tokens
    )
    return is_list and (titles[0] == titles[1] or bool(earlier.layout.tables and step.before.layout.tables))


@dataclass
class Pager:
    clicks: list[Example]

    @cached_property
    def _family(self) -> str:
        is_one_picture = all(click.control and click.control.kind == "icon" for click in self.clicks)
        return ONWARD if is_one_picture and not family(self.clicks[0]) else family(self.clicks[0]) or ""

    def __str__(self) -> str:
        label = _label(self.clicks[0])
        return f"click {repr(label) if label else 'the arrow'}" + " and the like" * (self._family != ONWARD)

    def find(self, seen: Observation) -> Token | None:
        """What to click next. None if it is missing or disabled."""
        screen, first, tried = seen.screen, self.clicks[0], [turn.control.text for turn in seen.trail.turns]
        if self._family == ONWARD:
            pool = _controls(screen)
            found = [t for t in pool if t.text and (t.text == _label(first) or same_wording(t.text, _label(first)))]
            point = None if found else seen.search(first.before).find(first.point)
            twin = token_at(screen, point) if point and not says(_label(first), NEXT) else None
            found = found or ([twin] if twin else [t for t in pool if says(t.text, NEXT) and _is_onward(t.text)])
        elif self._family == NUMBER:
            wanted = int(re.sub(r"\D", "", tried[-1])) + 1 if tried else min(self._numbers)
            found = self._best([t for t in _controls(screen) if t.text == str(wanted)], screen)
        elif self._family:
            found = [t for t in _controls(screen) if _numbered(t.text) == self._family and t.text not in tried]
            found.sort(key=lambda token: int(re.sub(r"\D", "", token.text)) < min(self._numbers))
        else:
            found = [t for t in _controls(screen, True) if t.text and t.text not in tried and self._is_like(screen, t)]
            found.sort(key=lambda token: token.point[::-1])
        return next(
            (t for t in found if "disabled" not in t.flags and not says(t.text, COMMITTING + DESTRUCTIVE)), None
        )

    @cached_property
    def _numbers(self) -> list[int]:
        return [int(digits) for click in self.clicks if (digits := re.sub(r"\D", "", _label(click)))]

    def _best(self, tokens: list[Token], screen: Screen) -> list[Token]:
        """A page's number stands beside the number before it."""
        others = _controls(screen)
        return [t for t in tokens if any(o.text == str(int(t.text) - 1) and same_row(o.box, t.box) for o in others)]

    def _is_like(self, screen: Screen, token: Token) -> bool:
        """By the mark before it, as a closed folder has; else by its look, on the line of those that were clicked."""
        shown = [Seen(click.before, click.control) for click in self.clicks if click.control]
        if any(_has_mark_of(Seen(screen, token), seen) for seen in shown):
            return True
        is_named = any(same_wording(token.text, seen.token.text) for seen in shown)
        return is_named and looks_like(Seen(screen, token), shown) > SAME_LOOK / 2

    def looks_greyed(self, seen: Observation, control: Token) -> bool:
        """Than when it last turned a page. That is believed only once a click on it has done nothing."""
        first, worked = self.clicks[0], seen.trail.turns[-2:-1]
        screen, usual = (worked[0].screen, worked[0].control) if worked else (first.before, first.word)
        if (
            usual is None
            or ("link" in usual.flags and "link" not in control.flags)
            or "faint" in control.flags - usual.flags
        ):
            return True
        then, now = (
            np.diff(colours(*pair), axis=0)[0] for pair in ((screen.pixels, usual), (seen.screen.pixels, control))
        )
        return bool(np.abs(now).sum() < PALER * np.abs(then).sum() or np.ptp(now) < np.ptp(then) / 2 - 10)


def _has_mark_of(seen: Seen, shown: Seen) -> bool:
    """Whether the same picture stands before two labels."""
    unit = int(shown.screen.phrases.unit)
    (x, y), (left, middle) = ((each.token.box[0], each.token.point[1]) for each in (shown, seen))
    mark = shown.screen.pixels[region((x - 3 * unit, y - unit // 2, x - unit // 4, y + unit // 2))]
    near = seen.screen.pixels[region((left - 4 * unit, middle - unit, left + unit // 2, middle + unit))]
    is_text = any(t.kind == "text" and len(t.text) > 1 and holds(t.box, (x - unit, y)) for t in shown.screen.tokens)
    if is_text or mark.size == 0 or mark.std() < FAINTEST_MARK or min(np.subtract(near.shape, mark.shape)) < 0:
        return False
    return float(cv2.matchTemplate(near, mark, cv2.TM_CCOEFF_NORMED).max()) > SAME_MARK
