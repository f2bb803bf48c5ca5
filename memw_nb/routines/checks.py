"""A check: what a demonstrated step changed, without its data; and whether today's step changed the same."""

import re
from collections.abc import Sequence, Set
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from memw_nb.perception.boxes import distance, grown, holds, region
from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.finding import says as closer_reading
from memw_nb.perception.matching import HIDDEN
from memw_nb.perception.phrases import weight
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import control_at, tick_at, token_at
from memw_nb.perception.text import plain, same_label, same_value, same_wording, shows, split_words
from memw_nb.perception.tokens import Token, face, in_lines, text_of
from memw_nb.recorder.watching import differs
from memw_nb.routines.examples import Example, Values, words_of
from memw_nb.routines.observation import TELLING, Observation, compare, skeleton
from memw_nb.routines.readback import changed_line, changed_texts, held_by, holds_text, is_completed, is_on, pieces
from memw_nb.routines.vocabulary import COMMITTING, DENYING, DESTRUCTIVE, FAILING, dialog_text, says
from memw_nb.sessions.actions import Action, Click, Drag, Read, Scroll, Type
from memw_nb.sessions.tree import is_whole

NOISE, MOST = 0.05, 0.6
_GREYED = {"disabled", "faint"}


class Verdict(NamedTuple):
    holds: bool | None
    """None if it cannot be told."""
    why: str = ""
    is_refusal: bool = False
    """The program said no, so the step did not take."""


HOLDS = Verdict(True)


class Check:
    """`earlier` are the demonstration's screens before this step: what they show is no news."""

    def __init__(self, example: Example, peers: Sequence[Example] = (), earlier: Sequence[Example] = ()) -> None:
        self.example, self.peers, self.earlier = example, peers, earlier
        self.varying = words_of([*example.values.values(), *example.stale])
        stated = (each.step.expects for each in (example, *peers) if each.taken is None)
        self.stated = next(filter(None, stated), None)
        """The text that a person says must appear. It takes the place of the learnt signs."""

    @cached_property
    def commits(self) -> bool:
        """Whether the step looks as if it changed something for good. "Save As..." only opens a dialog."""
        example, control = self.example, self.example.control
        opens_dialog = example.after is not None and example.after.dialog is not None and example.before.dialog is None
        is_button = isinstance(example.action, Click) and control is not None and control.kind != "field"
        return is_button and not opens_dialog and bool(control and says(control.text, DESTRUCTIVE + COMMITTING))

    @cached_property
    def changes_state(self) -> bool:
        before, after = self.example.before, self.example.after
        return after is not None and before.frame != after.frame and not compare(before, after, self.varying).same

    @cached_property
    def varies(self) -> bool:
        """Whether the step's screen was another one in most demonstrations."""
        return self._differs(self.example.before, [peer.before for peer in self.peers])

    @cached_property
    def _end_varies(self) -> bool:
        """Whether its screen was, or the one that it led to."""
        own = self.example.after
        return self.varies or bool(own and self._differs(own, [peer.after for peer in self.peers if peer.after]))

    def _differs(self, own: Screen, others: list[Screen]) -> bool:
        seen = Observation(own, self.varying)
        return len(others) > 1 and sum(not seen.fits(other) for other in others) >= len(others) / 2

    @cached_property
    def appears(self) -> list[Token]:
        """The program's own texts that came, the weightiest first. Suggestions for a typed text are data."""
        news = _news(self.example.before, self.example.after, self.varying) if self.example.after else []
        return [token for token in news if not (isinstance(self.example.action, Type) and "menu" in token.flags)]

    @cached_property
    def gone(self) -> list[Token]:
        return _news(self.example.after, self.example.before, self.varying) if self.example.after else []

    @cached_property
    def messages(self) -> list[Token]:
        """What says that the work is done: a status line, else a sentence that no earlier screen had, else any news."""
        known = {word for step in self.earlier for words in step.before.phrases.words for word in words}
        sentences = [
            t
            for t in self.appears
            if t.kind == "text" and len(own := set(_words(t)) - self.varying) > 1 and own - known
        ]
        news = [t for t in self.appears if "status" in t.flags] or sentences or self.appears
        return list(filter(self._is_common, news)) if self._end_varies else news

    def _is_common(self, token: Token) -> bool:
        return all(_shows(peer.after, token, self.varying) for peer in self.peers if peer.after)

    @cached_property
    def tick(self) -> bool | None:
        """Whether the step leaves its checkbox ticked; None if it turns none."""
        box, after = self.example.control, self.example.after
        if not isinstance(self.example.action, Click) or box is None or box.kind != "checkbox":
            return None
        was = "ticked" in box.flags
        if after is None:  # an edited step: to choose a box is to tick it
            return True
        # Once ticked, a box may pass for an icon; what stands in its place is still the box.
        stays = any(t.kind in ("checkbox", "icon") and distance(t.box, box.point) == 0 for t in after.tokens)
        return not was if stays and tick_at(after, box.point) is (not was) else None

    @cached_property
    def echo(self) -> Token | None:
        """Where the demonstration showed what was typed, or the option that was chosen."""
        example, action, control = self.example, self.example.action, self.example.control
        if example.after is None:
            return None
        new = changed_texts(example.before, example.after)
        if isinstance(action, Type) and not action.secret:
            found = [token for token in new if any(shows(token.text, piece) for piece in pieces(action.text))]
            return max(found, key=lambda token: ("value" in token.flags, "title" not in token.flags), default=None)
        if isinstance(action, Click) and control and control.kind in ("text", "button"):
            # A focus ring may hide that a drop-down is a field.
            fields = [t.box for t in example.before.tokens if t.kind == "field" and "menu" in control.flags]
            held = (t for t in new if "value" in t.flags or any(holds(box, t.point) for box in fields))
            chosen = (t for t in held if same_label(t.text, control.text))
            return next(chosen, None) if "menu" in control.flags or not holds_text(example.after, control) else None
        return None

    @cached_property
    def switched(self) -> list[tuple[str, bool]]:
        """The labels that the step made usable (True), or greyed out."""
        after = self.example.after.tokens if self.example.after else ()
        now = {(t.text, t.point): t for t in after if t.kind in ("text", "button") and not t.flags & {"behind", "data"}}
        pairs = [(t, now[t.text, t.point]) for t in self.example.before.tokens if (t.text, t.point) in now]
        turned = [(a, b) for a, b in pairs if bool(a.flags & _GREYED) != bool(b.flags & _GREYED)]
        usable = [(a, b) for a, b in turned if not (a.flags | b.flags) & {"behind", "value", "highlighted", "menu"}]
        return [] if self.changes_state else [(b.text, not b.flags & _GREYED) for _, b in usable if _words(b)]

    @cached_property
    def is_visible(self) -> bool:
        """Whether the step changed any text, so that its effect can be told from none."""
        after = self.example.after
        texts = [{token.text for token in each.tokens} for each in (self.example.before, after) if each]
        return texts[0] != texts[-1] or self.tick is not None or bool(self.switched)

    @property
    def can_repeat(self) -> bool:
        """Whether doing the step twice is the same as doing it once: it sets a focus or a tick, or follows a link."""
        control, is_click = self.example.control, isinstance(self.example.action, Click)
        leads_on = self.changes_state and not self.commits and control is not None and control.kind == "text"
        return is_click and control is not None and (control.kind == "field" or self.tick is not None or leads_on)

    def __str__(self) -> str:
        example, names = self.example, {name: f"{{{name}}}" for name in self.example.values}
        if self.stated:
            return f"{self.stated!r} appears"
        if self.tick is not None:
            return f"it is {'ticked' if self.tick else 'unticked'}"
        if self.echo:
            name = getattr(example.action, "name", None)
            return f"it holds {f'{{{name}}}' if name else repr(example.fill(self.echo.text, names))}"
        if self.messages:
            return f"{example.fill(self.messages[0].text, names)!r} appears"
        if self.switched:
            return f"{self.switched[0][0]!r} is {'enabled' if self.switched[0][1] else 'disabled'}"
        return f"{self.gone[0].text!r} is gone" if self.gone else ""

    def judge(self, action: Action, before: Observation, after: Observation, values: Values, is_last: bool) -> Verdict:
        """`is_last`, like a step that saves, asks for evidence: the message that followed it must follow it now."""
        shown = self.example.after
        if self.stated:
            return self._judge_stated(self.stated, action, before, after, values)
        if isinstance(action, Scroll | Read):
            return HOLDS
        is_same = shown is not None and after.is_same(shown)
        dialog, expected = after.screen.dialog, shown or before.screen
        is_new = dialog and not is_same and after.has_other_dialog(expected) and after.has_other_dialog(before.screen)
        if dialog and is_new and (shown or is_last) and not (self.varies and expected.dialog):
            is_error = says(dialog_text(after.screen), FAILING) is not None
            return Verdict(False, f"the dialog {dialog.text!r} opened", is_error)
        if error := self._error(before, after):
            return Verdict(False, f"the screen says {error.text!r}", is_refusal=True)
        unchanged = not differs(before.screen.pixels, after.screen.pixels)
        if fault := self._own_fault(action, before, after, values, unchanged):
            return Verdict(False, fault)
        if shown is None:
            return (
                Verdict(None, "nothing happened")
                if unchanged and self.example.step.after and self.tick is None
                else HOLDS
            )
        needs_message = bool(self.messages) and (is_last or self.commits)
        old = self._old_message(before, after) if needs_message else None
        if unchanged and self.is_visible and (self.changes_state or ((is_last or self.commits) and not old)):
            return Verdict(False, "nothing happened")
        if old and not self._has_other_evidence(before, after):
            return _old_news(self.example.fill(old.text, values))
        typed = action.text if isinstance(action, Type) and not self.changes_state and not is_last else ""
        if not self._arrived(before, after) and not is_completed(before.screen, after.screen, typed):
            return Verdict(None, after.contrast(shown))
        if needs_message and not self._has_message(after):
            return Verdict(False, f"{self.example.fill(self.messages[0].text, values)!r} did not appear")
        return HOLDS

    def _judge_stated(
        self, text: str, action: Action, before: Observation, after: Observation, values: Values
    ) -> Verdict:
        text = re.sub(r"\{([^{}]+)\}", lambda name: values.get(name[1], name[0]), text)
        unchanged = not isinstance(action, Read) and not differs(before.screen.pixels, after.screen.pixels)
        error = self._error(before, after)
        if error and not has_words(error.text, text):
            return Verdict(False, f"the screen says {error.text!r}", is_refusal=True)
        if not _states(after.screen, text):
            return Verdict(False, f"{text!r} did not appear")
        if fault := "nothing happened" if unchanged else self._own_fault(action, before, after, values, unchanged):
            return Verdict(False, fault)
        is_old = self.commits and _states(before.screen, text) and not self._has_other_evidence(before, after)
        return _old_news(text) if is_old else HOLDS

    def _old_message(self, before: Observation, after: Observation) -> Token | None:
        """A message that is on the screen, if every one that is stood there before the step too."""
        there = [token for token in self.messages if _shows(after.screen, token, after.varying)]
        return there[0] if there and all(_shows(before.screen, token, after.varying) for token in there) else None

    def _has_other_evidence(self, before: Observation, after: Observation) -> bool:
        """A focus ring is none. A download is: the run counts those before it says "done"."""
        return bool(self.example.step.downloads or before.screen.changes_to(after.screen))

    def _arrived(self, before: Observation, after: Observation) -> bool:
        """Whether the screen is the one that followed the step: as a whole, or by what came and went."""
        shown = self.example.after
        assert shown is not None
        if not self.changes_state:
            is_alike = after.fits(shown) or after.fits(before.screen) or self._end_varies
            return is_alike or any(_shows(after.screen, token, after.varying) for token in self.messages)
        if after.fits(shown) and after.match(self.example.before).score <= after.match(shown).score + NOISE:
            return True
        came = [token for token in self.appears if self._end_varies or not _shows(before.screen, token, after.varying)]
        # What a menu covers depends on the look.
        went = [] if any("menu" in token.flags for token in came) else self.gone
        if self._end_varies:  # only what every demonstration had
            came = list(filter(self._is_common, came))
            went = []
        went = [token for token in went if _shows(before.screen, token, after.varying)]
        kept = [(weight(t), _shows(after.screen, t, after.varying) is (t in came)) for t in (*came, *went)]
        # What came must be there. What went counts too, but a little of it may have been only covered.
        parts = [part for part in (kept[: len(came)], kept) if part]
        shares = [sum(size for size, is_so in part if is_so) / sum(size for size, _ in part) for part in parts]
        return min(shares) >= MOST if shares else self._end_varies or self.echo is not None

    def _has_message(self, after: Observation) -> bool:
        assert self.example.after is not None
        hidden = [d.token.box for d in after.match(self.example.after).differences if d.side == 0 and d.why in HIDDEN]
        # "Changes not saved" has every word of "Changes saved".
        screen, known = after.screen, {token.text for token in self.example.after.tokens}
        plain_ones = tuple(t for t in screen.tokens if t.text in known or not says(t.text, DENYING))
        rest = Screen(screen.frame, plain_ones, screen.embedding)
        return any(
            token.box in hidden or _shows(screen if says(token.text, DENYING) else rest, token, after.varying)
            for token in self.messages
        )

    def _error(self, before: Observation, after: Observation) -> Token | None:
        """A new sentence, in red or about a failure, that the demonstration did not meet."""
        known = [screen for screen in (self.example.after, *(peer.after for peer in self.peers)) if screen]
        suspects = [
            token
            for token in after.screen.tokens
            if token.kind == "text"
            and len(set(_words(token)) - after.varying) > 1
            and not token.flags & {"data", "value", "content", "behind", "outside", "menu", "link"}
            and ("alert" in token.flags or says(token.text, FAILING))
            and not any(_shows(screen, token, after.varying) for screen in (before.screen, *known))
        ]
        return next((token for token in suspects if token in skeleton(after.screen).tokens), None)

    def _own_fault(
        self, action: Action, before: Observation, after: Observation, values: Values, unchanged: bool
    ) -> str | None:
        """What is wrong with the very control that was acted on, or with those that it should have switched."""
        example = self.example
        if isinstance(action, Click) and self.tick is not None:
            if tick_at(after.screen, (action.x, action.y)) is (not self.tick):
                return f"the box is {'not' if self.tick else 'still'} ticked"
        elif isinstance(action, Type) and not action.secret:
            blank = unchanged and action.text.strip() and example.after and self.is_visible
            if fault := self._misread(action.text, before, after) if self.echo else blank and "nothing was typed":
                return fault
        elif isinstance(action, Click) and self.echo and (option := control_at(before.screen, (action.x, action.y))):
            label = held_by(before.screen, option) if option.kind == "field" else option.text  # a list of one line
            if not any(same_label(token.text, label) for token in after.screen.tokens):
                return f"the screen should show {label!r}, but does not"
        elif isinstance(action, Click | Drag) and (fault := self._slider_fault(action, after.screen)):
            return fault
        if fault := self._other_record(after, values):
            return fault
        for label, usable in self.switched:
            twins = [t for t in before.screen.tokens if t.kind != "window" and same_wording(t.text, label)]
            if (
                len(twins) == 1
                and bool(twins[0].flags & _GREYED) is usable
                and _looks_the_same(before, after, twins[0])
            ):
                return f"{label!r} should have become {'enabled' if usable else 'disabled'}, but has not"
        return None

    def _other_record(self, after: Observation, values: Values) -> str | None:
        """Where a step opened a form that held a parameter's value, the same field must hold today's."""
        shown = self.example.after
        for field in shown.layout.fields if shown and self.example.values and self.changes_state else ():
            name = next((name for name, value in self.example.values.items() if field.value == value), None)
            twins = [
                f for f in after.screen.layout.fields if name and field.label and same_wording(f.label, field.label)
            ]
            if name and len(twins) == 1 and not any(f.value == field.value for f in self.example.before.layout.fields):
                held = after.screen.read(twins[0].control)
                if held.sure and held.text and not same_value(held.text, values[name], any_case=True):
                    return f"the field {field.label!r} should hold {values[name]!r}, but holds {held.text!r}"
        return None

    def _misread(self, typed: str, before: Observation, after: Observation) -> str | None:
        echo, shown, parts = self.echo, self.example.action, pieces(typed)
        assert echo and self.example.after
        if not parts or not isinstance(shown, Type):
            return None
        if (fresh := changed_line(before.screen, after.screen)) and same_value(after.screen.read(fresh).text, typed):
            return None  # all that changed is this text, however the first reading parted it
        is_whole_value = "value" in echo.flags and len(parts) == 1
        if is_whole_value and same_value(closer_reading(self.example.after, echo), shown.text):
            new = [t for t in changed_texts(before.screen, after.screen) if "value" in t.flags]
            readings = [after.screen.read(token_at(after.screen, token.point) or token) for token in new]
            carets = ("",) if is_whole(after.screen.frame.tree) else ("", "l", "I", "|")  # it may touch the last letter
            if any(same_value(reading.text, typed + caret) for reading in readings for caret in carets):
                return None
            if wrong := [
                reading.text for reading in readings if reading.sure and (len(new) == 1 or shows(reading.text, typed))
            ]:
                return f"the field should hold {typed.strip()!r}, but holds {wrong[0]!r}"
        return (
            None if any(is_on(after.screen, part) for part in parts) else f"{parts[0]!r} cannot be read on the screen"
        )

    def _slider_fault(self, action: Click | Drag, after: Screen) -> str | None:
        control, now = self.example.control, token_at(after, (action.x, action.y))
        if not (control and now and self.example.after and "slider" in control.flags & now.flags):
            return None
        wanted, held = (slider_value(*pair) for pair in ((self.example.after, control), (after, now)))
        return None if wanted == held else f"the slider should be at {wanted}, but is at {held}"


def _old_news(message: str) -> Verdict:
    return Verdict(None, f"{message!r} was there before, and nothing else shows that it took")


def _states(screen: Screen, text: str) -> bool:
    tokens = open_to_clicks(screen)
    closer = (closer_reading(screen, t) for t in tokens if t.kind == "text" and shows(t.text, text))
    return any(has_words(line, text) for line in chain(map(text_of, in_lines(tokens)), closer))


def has_words(line: str, text: str) -> bool:
    """Whether a text stands in a line as whole words, with exactly its numbers."""
    words = line.split()
    runs = (words[start : start + count] for start in range(len(words)) for count in range(1, len(text.split()) + 3))
    return any(same_wording(" ".join(run), text) for run in runs)


def slider_value(screen: Screen, slider: Token) -> str:
    return next((n.value for n in screen.frame.tree or () if "slider" in n.flags and holds(n.box, slider.point)), "")


def _words(token: Token) -> tuple[str, ...]:
    return split_words(token.text)[0]


def _news(before: Screen, after: Screen, varying: Set[str]) -> list[Token]:
    """A notification counts only where nothing else came: most come and go by themselves."""
    known = {word for words in before.phrases.words for word in words} | varying
    fresh = [
        t
        for t in after.tokens
        if t.kind in ("text", "button") and "cut" not in t.flags and not known.issuperset(_words(t))
    ]
    own = set(skeleton(after).tokens) if fresh else set()
    fresh = [t for t in fresh if t in own and (weight(t) >= TELLING or ("status" in t.flags and "data" not in t.flags))]
    steady = [token for token in fresh if "notification" not in token.flags]
    return sorted(steady or fresh, key=weight, reverse=True)


def _shows(screen: Screen | None, token: Token, varying: Set[str]) -> bool:
    """Whether most of a text's own words are on a screen, however they are parted into lines."""
    words = [word for word in _words(token) if word not in varying]
    if screen is None or not words:
        return screen is not None
    text = "".join(plain(t.text) for t in screen.tokens if t.kind in ("text", "button") and "behind" not in t.flags)
    return sum(word in text or (len(word) > 5 and shows(text, word)) for word in words) > 0.75 * len(words)


def _looks_the_same(before: Observation, after: Observation, token: Token) -> bool:
    place = region(grown(face(token), 1))
    return not differs(before.screen.pixels[place], after.screen.pixels[place])
