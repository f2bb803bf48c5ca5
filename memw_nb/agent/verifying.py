"""Judging whether an action had its effect."""

from dataclasses import dataclass
from functools import cached_property

from memw_nb.agent.effects import echo, is_on, pieces, reads_as, tick_at, wanted_tick
from memw_nb.agent.plan import Cue
from memw_nb.agent.sight import TELLING, Sight
from memw_nb.perception.finding import says
from memw_nb.perception.matching import HIDDEN
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import control_at
from memw_nb.perception.text import plain
from memw_nb.recorder.watching import differs
from memw_nb.sessions.actions import Action, Click, Scroll, Type

NOISE = 0.05


@dataclass
class Expectation:
    """What the demonstration leads one to expect of an action."""

    cue: Cue
    action: Action
    before: Sight
    needs_evidence: bool
    """For a step that saves or ends the task: the messages that followed it then must follow it now."""

    @cached_property
    def changes_state(self) -> bool:
        after = self.cue.after
        return after is not None and not self.before.same_state(self.cue.shown.before, after)

    def fault(self, sight: Sight) -> str | None:
        """None if the screen is as expected."""
        cue = self.cue
        if cue.after is None or isinstance(self.action, Scroll):
            return None
        afters = [view.after or cue.after for view in cue.views(self.before.screen)]
        after = next((screen for screen in afters if sight.is_same(screen)), cue.after)
        if self.changes_state and not differs(self.before.screen.pixels, sight.screen.pixels):
            return "nothing happened"
        if not sight.fits(after):
            return sight.contrast(after)
        if self.changes_state and sight.match(cue.shown.before).score > sight.match(after).score + NOISE:
            return sight.contrast(after)
        if isinstance(self.action, Type):
            return self._misread(self.action, sight)
        wanted = wanted_tick(cue)
        if wanted is not None and tick_at(sight.screen, self.action) is (not wanted):
            return f"the box is {'not' if wanted else 'still'} ticked"
        return self._no_message(sight, cue.after) if self.needs_evidence else None

    def _misread(self, action: Type, sight: Sight) -> str | None:
        shown, typed = echo(self.cue), pieces(action.text)
        if shown is None or not typed or not isinstance(then := self.cue.shown.action, Type):
            showed = self.cue.after and differs(self.cue.shown.before.pixels, self.cue.after.pixels)
            blank = showed and action.text.strip() and not differs(self.before.screen.pixels, sight.screen.pixels)
            return "nothing was typed" if blank else None
        if not any(is_on(sight.screen, piece) for piece in typed):
            return f"{typed[0]!r} cannot be read on the screen"
        fills_its_field = "value" in shown.flags and plain(shown.text) == plain(then.text) and len(typed) == 1
        values = [
            says(sight.screen, t)
            for t in sight.screen.tokens
            if "value" in t.flags and plain(typed[0]) in plain(t.text)
        ]
        if fills_its_field and values and not any(reads_as(value, typed[0]) for value in values):
            return f"the field holds {values[0]!r}, not {typed[0]!r}"
        return None

    def _no_message(self, sight: Sight, after: Screen) -> str | None:
        """The state may be right and the work not done: "Settings saved" is all that tells."""
        phrases = after.phrases
        known = {word for words in self.cue.shown.before.phrases.words for word in words} | set(sight.varying)
        rows = zip(phrases.tokens, phrases.words, phrases.weights, strict=True)
        news = {token: (set(words) - known, weight) for token, words, weight in rows if not known.issuperset(words)}
        messages = [token for token in news if "status" in token.flags]
        messages = messages or [token for token, (_, weight) in news.items() if weight >= TELLING]
        hidden = [d.token for d in sight.match(after).differences if d.side == 0 and d.why in HIDDEN]
        if messages and not any(t in hidden or any(is_on(sight.screen, w) for w in news[t][0]) for t in messages):
            return f"{messages[0].text!r} did not appear"
        if not self.changes_state and isinstance(self.action, Click) and self._showed_change:
            target = control_at(sight.screen, (self.action.x, self.action.y))
            if target and target.kind == "button" and not differs(self.before.screen.pixels, sight.screen.pixels):
                return None if messages else "nothing happened"
        return None

    @property
    def _showed_change(self) -> bool:
        texts = [
            {token.text for token in screen.tokens} for screen in (self.cue.shown.before, self.cue.after) if screen
        ]
        return texts[0] != texts[-1]
