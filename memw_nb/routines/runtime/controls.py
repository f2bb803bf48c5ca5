"""`set`: for each kind of control, how it is brought to a value, and how that is read back."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal

from memw_nb.perception.boxes import height, holds, overlap, region
from memw_nb.perception.scene import Scene
from memw_nb.perception.targets import in_file_chooser
from memw_nb.perception.text import plain, same_value
from memw_nb.perception.tokens import Token
from memw_nb.recorder.watcher import differs
from memw_nb.routines.language.forms import moment_in, moments_in, number_in, state_in
from memw_nb.routines.language.syntax import Slot, Target, Value
from memw_nb.routines.language.vocabulary import dialog_text
from memw_nb.routines.queries.contents import inked_columns, is_legible, parts_shown, reading_of, shows
from memw_nb.routines.queries.pickers import calendar_on
from memw_nb.routines.queries.surroundings import completions, held_by, is_exact, is_multiline
from memw_nb.routines.runtime.driver import AID, Driver, Fault, Move, Moves, Stuck
from memw_nb.routines.runtime.entries import require_typable
from memw_nb.routines.runtime.search import locate, search
from memw_nb.sessions.actions import Click, Key, Type

MOST_PRESSES, MOST_MONTHS = 1_000, 24
"""Of a slider's keys; and of a calendar's arrows, where the date could be typed."""
OVERLAP = 2
"""How many letters two views of a long text must share, so that none can hide between them."""
_GOAL = "\0goal"


@dataclass
class Setting:
    """One `set`. It can be begun again at any point, as it goes by the control's state."""

    driver: Driver
    target: Target
    keys: Type
    """The value, as it would be typed."""
    next_verb: str = ""
    """Of the step that follows; "choose" if that takes one of the suggestions."""

    def __post_init__(self) -> None:
        self.wanted, self.has_typed = self.keys.text, False
        self.driver.env = replace(self.driver.env, values={**self.driver.env.values, _GOAL: self.wanted})

    def moves(self) -> Moves[Token]:
        """Bring the control to the value, and read it back. Gives the control."""
        driver, radio = self.driver, Target("checkbox", Value((Slot(_GOAL),)))
        is_group = self.target.label and driver.find(Target("text", self.target.label)).tokens
        if is_group and self.target.kind != "checkbox" and not self._is_a_control() and driver.find(radio).tokens:
            self.target, self.wanted = radio, "on"
        self.control = self._inner((yield from locate(driver, self.target, may_be_disabled=True)))
        if self._is_set():
            return self.control
        self.control = self._inner(
            (yield from locate(driver, self.target)) if "disabled" in self.control.flags else self.control
        )
        require_typable(before := driver.screen, self.control, self.wanted)
        yield from self._way()()
        if driver.desk.is_live and not self.keys.secret:
            yield from self._read_back(before)
        return self.control

    def _is_a_control(self) -> bool:
        return any(token.kind == "field" for token in self.driver.find(self.target).tokens)

    def _way(self) -> Callable[[], Moves[None]]:
        kind, flags = self.control.kind, self.control.flags
        if self.target.kind == "checkbox" or kind == "checkbox":
            return self._tick
        if "slider" in flags or self.target.kind == "slider":
            return self._slide
        return self._attach if "file" in flags else self._enter if kind == "field" else self._edit_cell

    def _inner(self, token: Token) -> Token:
        """The one control within a cell, or else the token itself."""
        inside = [t for t in self.driver.screen.tokens if t.kind in ("field", "checkbox") and overlap(t.box, token.box)]
        return inside[0] if token.kind == "cell" and len(inside) == 1 else token

    def _is_set(self) -> bool:
        """Whether the control surely holds the value already, so that nothing need be done."""
        screen, control = self.driver.screen, self.control
        if control.kind in ("checkbox", "icon"):
            if state_in(self.wanted) is None:
                raise Stuck(f"{self.wanted!r} is neither on nor off. Give a checkbox yes or no")
            return shows(screen, control, self.wanted) is True
        if self.keys.secret or self.next_verb in ("choose", "type", "press") or "password" in control.flags:
            return False
        first = held_by(screen, control) if control.kind == "field" else control.text
        if not same_value(first, self.wanted, any_case="choice" in control.flags):
            return False
        return not first or ((reading := reading_of(screen, control)).sure and same_value(reading.text, first))

    def _refound(self) -> Token:
        """The control on the present screen. Once filled or focused, a field may have lost its hint or its look."""
        found, old = self.driver.find(self.target), self.control
        is_sure = is_exact(self.driver.screen) and not (self.target.nth or self.target.compares)
        same = [t for t in self.driver.screen.tokens if t.kind == old.kind and holds(t.box, old.point)]
        own = [self._inner(token) for token in found.tokens if is_sure or overlap(token.box, old.box)]
        return own[0] if len(own) == 1 else same[0] if same else old

    def _read_back(self, before: Scene) -> Moves[None]:
        """Raises Fault unless the control holds the value."""
        driver, size = self.driver, len(plain(self.wanted))

        def verdict() -> bool | None:
            self.control, screen = self._refound(), driver.screen
            if (holds_it := shows(screen, self.control, self.wanted)) is not None or is_exact(screen):
                return holds_it or ("password" in self.control.flags) or holds_it
            place = region(self.control.box)
            return (not is_legible(self.wanted) and differs(before.pixels[place], screen.pixels[place])) or None

        def ending() -> range | None:
            return next((part for part in self._parts() if part.stop == size), None)

        if verdict() or (driver.wait(lambda: verdict() or ending()) and verdict()):
            return
        what = driver.words(self.target)
        if (end := ending()) is not None:
            if (yield from self._read_up_to(end.start + OVERLAP)):
                return
            raise Fault(f"{what} ends like {self.wanted!r}, but is too narrow to show that it holds just that", False)
        if self.control.kind in ("checkbox", "icon"):
            raise Fault(f"{what} should be {'on' if state_in(self.wanted) else 'off'}, but is not")
        held = reading_of(driver.screen, self.control).text
        raise Fault(f"{what} should hold {self.wanted!r}, but holds {held!r}", verdict() is False)

    def _parts(self) -> list[range]:
        """Which stretches of the value a field shows, if it takes keys and is read from pixels."""
        control, screen = self._refound(), self.driver.screen
        takes_keys = control.kind == "field" and not control.flags & {"choice", "readonly"}
        return parts_shown(screen, control, self.wanted) if takes_keys and not is_exact(screen) else []

    def _read_up_to(self, goal: int) -> Moves[bool]:
        """Move the caret through the field's text. Gives whether that showed the value's first `goal` letters."""
        select_all, why, seen = self.driver.desk.select_all, "the field shows only a part of its text", 0
        next_word = "alt+right" if select_all.startswith("command") else "ctrl+right"
        yield from (Move(Key(keys), why, AID) for keys in (select_all, "left"))
        for _ in re.findall(r"\w+|[^\w\s]+", self.wanted):
            seen = max([seen, *(part.stop for part in self._parts() if part.start <= max(seen - OVERLAP, 0))])
            if not 0 < seen < goal:
                break
            yield Move(Key(next_word), why, AID)
        if self.next_verb in ("type", "press"):  # those keys expect the caret at the end
            yield from (Move(Key(keys), why, AID) for keys in (select_all, "right"))
        return seen >= goal

    def _why(self) -> str:
        return f"{self.driver.words(self.target)} is to be {'a secret' if self.keys.secret else repr(self.wanted)}"

    def _tick(self) -> Moves[None]:
        if "radio" in self.control.flags and not state_in(self.wanted):
            raise Stuck(f"{self.driver.words(self.target)} goes off only when another is set")
        yield Move(Click(*self.control.point), self._why())
        if "mixed" in self.control.flags and not shows(self.driver.screen, self._refound(), self.wanted):
            yield Move(Click(*self.control.point), self._why())  # from half ticked, a click may go either way

    def _attach(self) -> Moves[None]:
        yield Move(Click(*self.control.point), self._why())
        if not self.driver.wait(lambda: in_file_chooser(self.driver.screen.tokens)):
            raise Fault("no file chooser opened")
        yield Move(self.keys, self._why())
        yield Move(Key("enter"), self._why())
        if not self.driver.wait(lambda: not in_file_chooser(self.driver.screen.tokens)) and self.driver.desk.is_live:
            raise Fault(f"the file chooser did not take {self.wanted!r}: {dialog_text(self.driver.screen)}")

    def _slide(self) -> Moves[None]:
        def number() -> Decimal | None:
            return number_in(held_by(self.driver.screen, self._refound()))

        if (goal := number_in(self.wanted)) is None:
            raise Stuck(f"{self.wanted!r} is not a number")
        yield Move(Click(*self.control.point), self._why())
        for _ in range(MOST_PRESSES):
            if (now := number()) is None or now == goal:
                return
            yield Move(Key("right" if now < goal else "left"), f"the slider is at {now}")
            if (then := number()) is None or abs(goal - then) >= abs(goal - now):
                return

    def _edit_cell(self) -> Moves[None]:
        cell, before = self.control, self.driver.screen

        def is_open() -> bool:
            screen = self.driver.screen
            has_field = any(t.kind == "field" and overlap(t.box, cell.box) for t in screen.tokens)
            return has_field or (
                not is_exact(screen) and differs(*(s.pixels[region(cell.box)] for s in (before, screen)))
            )

        yield Move(Click(*cell.point, count=2), self._why())
        if not self.driver.wait(is_open) and self.driver.desk.is_live:
            raise Fault(f"a double click on {self.driver.words(self.target)} opened no field")
        yield from self._replace(is_filled=True)
        yield Move(Key("enter"), self._why())

    def _enter(self) -> Moves[None]:
        """Click a field, and then pick from its calendar, choose from its list, or type."""
        driver, flags, before = self.driver, self.control.flags, self.driver.screen
        takes_keys = not flags & {"choice", "readonly"}
        has_focus = "focused" in flags and before.frame.tree  # from pixels that is a guess
        if not has_focus or not takes_keys or "date" in flags:
            yield Move(Click(*self.control.point), self._why(), AID if takes_keys else "step")
        if not takes_keys:
            driver.wait(lambda: self._opened(before))
        elif is_exact(before) and driver.desk.is_live and not driver.wait(self._has_focus):
            raise Stuck(f"{driver.words(self.target)} did not take the focus, so keys could go astray")
        date = self._date()
        if (
            date
            and (calendar := calendar_on(driver.screen))
            and (not takes_keys or abs(calendar.months_to(date)) <= MOST_MONTHS)
        ):
            yield from self._pick(date)
        elif not takes_keys:
            yield from self._choose(before)
        elif is_exact(before) or not self._opened(before) or not (yield from self._choose(before, may_type=True)):
            if "date" in flags and date:
                self.keys = replace(self.keys, text=_iso(date, self.wanted))
            is_filled = _may_hold_text(before, self.control) or self.keys.secret or not is_legible(self.wanted)
            yield from self._replace(is_filled and "date" not in flags)
            self.has_typed = "date" not in flags and not is_multiline(before, self.control)
            yield from self._settle_suggestions()

    def _has_focus(self) -> bool:
        """Whether keys may be typed. An editor may hand the focus to an inner field, but a secret needs its own."""
        flags = self._refound().flags
        return "focused" in flags or not (self.keys.secret or flags & {"disabled", "behind"})

    def _replace(self, is_filled: bool) -> Moves[None]:
        if is_filled:
            yield Move(Key(self.driver.desk.select_all), "what the field holds is to be replaced", AID)
        yield Move(self.keys if self.wanted else Key("backspace"), self._why())

    def _opened(self, before: Scene) -> list[Token]:
        """The texts of a list that has opened. From pixels, they are the new ones in line with the field."""
        screen, (left, _, right, _) = self.driver.screen, self.control.box
        if listed := [t for t in screen.tokens if t.flags & {"menu", "behind"} == {"menu"} and t.text]:
            return listed
        old = {(token.text, token.point[1] // 8) for token in before.tokens}
        texts = [t for t in screen.tokens if t.kind in ("text", "button") and left - 40 <= t.box[0] < right]
        new = [t for t in texts if (t.text, t.point[1] // 8) not in old and not t.flags & {"notification", "alert"}]
        new = [t for t in new if differs(*(each.pixels[region(t.box)] for each in (before, screen)))]
        least = 1 if "choice" in self.control.flags else 2  # by a field that takes keys, one text may be a hint
        return new if sum(not holds(self.control.box, token.point) for token in new) >= least else []

    def _choose(self, before: Scene, may_type: bool = False) -> Moves[bool]:
        """Click the value in an open list. With `may_type`, gives False where the list does not offer it."""
        option, driver = Target("option", Value((Slot(_GOAL),))), self.driver
        named = driver.find(replace(option, kind="text")).tokens
        options = [token for token in named if any(holds(own.box, token.point) for own in self._opened(before))]
        if not options:
            driver.wait(lambda: self._opened(before))
            options = (yield from search(driver, option, pages=False)).tokens
        options = [token for token in options if not holds(self.control.box, token.point)] or options
        if may_type and not options and not held_by(before, self.control):
            return False
        if len(options) != 1 or "disabled" in options[0].flags:
            how = "more than once" if options[1:] else "disabled" if options else "not"
            raise Stuck(f"{self.wanted!r} is {how} among the options of {driver.words(self.target)}")
        yield Move(Click(*options[0].point, name=self.keys.name), self._why())
        return True

    def _settle_suggestions(self) -> Moves[None]:
        """After typing, click the suggestion that is the value; or close a list that would take the next key."""
        driver, option = self.driver, Target("option", Value((Slot(_GOAL),)))
        if self.next_verb == "choose" or self.keys.secret or not self.wanted:
            return
        listed = [token for token in driver.find(option).tokens if "menu" in token.flags]
        if len(listed) == 1 and is_exact(driver.screen) and self.next_verb != "press":
            yield Move(Click(*listed[0].point), f"{self.wanted!r} is suggested")
        elif (
            self.next_verb == "press"
            and "suggests" not in self.control.flags
            and completions(driver.screen, self.wanted)
        ):
            yield Move(Key("esc"), "suggestions have opened", AID)
        elif not is_exact(driver.screen) and self.next_verb not in ("press", "type") and self._is_suggested():
            # A desktop's list swallows the next click. Esc would close the dialog, should there be no list.
            yield Move(Click(*self.control.point), "suggestions have opened", AID)

    def _is_suggested(self) -> bool:
        """Whether a text that begins with the typed one stands right under the field."""
        left, top, right, bottom = self.control.box
        under = (t for t in self.driver.screen.tokens if holds((left, bottom, right, 2 * bottom - top), t.point))
        return any(plain(t.text).startswith(plain(self.wanted)) for t in under if t.kind in ("text", "button"))

    def _date(self) -> datetime | None:
        moments = moments_in(self.wanted)
        return (
            moments.pop()
            if len(moments) == 1 and (moment_in(self.wanted) or "date" not in self.control.flags)
            else None
        )

    def _pick(self, date: datetime) -> Moves[None]:
        away = None
        while (calendar := calendar_on(self.driver.screen)) and (months := calendar.months_to(date)):
            arrow = calendar.forward if months > 0 else calendar.back
            if arrow is None or (away is not None and abs(months) >= away):
                raise Stuck(f"the calendar shows {calendar.month:%B %Y}, and comes no nearer to {date:%B %Y}")
            away, month = abs(months), calendar.month
            yield Move(Click(*arrow.point), f"the calendar shows {month:%B %Y}", AID)
            self.driver.wait(lambda month=month: (now := calendar_on(self.driver.screen)) and now.month != month)  # type: ignore[misc]
        if calendar is None or len(calendar.days) < date.day:
            raise Stuck(f"the calendar does not show {self.wanted!r}")
        yield Move(Click(*calendar.days[date.day - 1].point), self._why())


def _may_hold_text(scene: Scene, field: Token) -> bool:
    """Whether a field may have a text. From pixels, a pale one can pass for a hint, so any ink counts."""
    if is_exact(scene):
        return bool(held_by(scene, field))
    return (
        bool(held_by(scene, field)) or len(inked_columns(scene, field)) > height(field.box) / 8
    )  # a caret is narrower


def _iso(moment: datetime, written: str) -> str:
    """A date or a time as a browser's own field takes it, whatever its language."""
    if moment.year == 1900:
        return f"{moment:%H:%M}"
    return f"{moment:%Y-%m-%d %H:%M}" if ":" in written else f"{moment:%Y-%m-%d}"
