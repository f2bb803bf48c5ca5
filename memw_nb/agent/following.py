"""The memory policy: find the place in a demonstration that fits the screen, and do what was done there."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from memw_nb.agent import popups
from memw_nb.agent.adapting import Aim, aim
from memw_nb.agent.decisions import Decision, Done
from memw_nb.agent.effects import field_texts, is_chosen_already, is_on, is_typed_already, tick_at, trace, wanted_tick
from memw_nb.agent.plan import FIRST, OVERRIDES, Cue, Plan, Route, parameters, standing
from memw_nb.agent.scrolling import scroll_towards
from memw_nb.agent.sight import Sight
from memw_nb.agent.wording import COMMITTING, DESTRUCTIVE, FAILING, dialog_text, headline, says
from memw_nb.agent.working import AID, DETOUR, STEP, History, Intent, Pending, Place
from memw_nb.memory.episodes import Episode
from memw_nb.memory.hits import Hits
from memw_nb.memory.memory import Memory
from memw_nb.perception.text import plain
from memw_nb.sessions.actions import Click, Key, Open, Pointed, Scroll, Type, Wait
from memw_nb.sessions.addresses import with_values

MOST_ROUTES = 5


class Advice(NamedTuple):
    decision: Decision | None
    why: str
    intent: Intent | None = None
    """The step that is due, even where it cannot be done."""
    score: float = 0.0


@dataclass
class Follower:
    """Advises on one screen, and changes nothing."""

    memory: Memory
    plan: Plan
    sight: Sight
    recalled: Hits
    params: Mapping[str, str]
    place: Place
    history: History
    select_all: str

    def advise(self) -> Advice:
        place = self.place
        if pending := place.pending:
            stop = Advice(None, f"after {pending.step.words}, {pending.step.fault}", pending.intent)
            return (
                self._detour(pending.intent, overdue=True)
                or self._retry(pending)
                or self._other_route()
                or self._dismissal()
                or stop
            )
        if place.route is None:
            starts = [self._along(route, 0, lost=True) for route in self._likely_routes(self.recalled)]
            advice = max(starts, key=_merit, default=Advice(None, "no demonstration of this task has an action"))
        else:
            advice = self._along(place.route, place.index, place.lost)
            advice = advice if advice.decision else self._other_route() or advice
        return advice if advice.decision or advice.score else self._dismissal() or advice

    def _retry(self, pending: Pending) -> Advice | None:
        advice = pending.may_retry and self._along(pending.intent.route or [], pending.intent.index, lost=True)
        return advice if advice and advice.decision else None

    def _likely_routes(self, hits: Hits) -> list[Route]:
        """Those of the best standing, and of equals the recalled ones; the newest first."""
        recalled, newest = {hit.session for hit in hits if hit.score >= 0.5}, self.plan.routes[::-1]
        ranked = sorted(newest, key=lambda route: (standing(route), route[0].shown.session in recalled), reverse=True)
        return [route for route in newest if any(route is best for best in ranked[:MOST_ROUTES])]

    def _other_route(self) -> Advice | None:
        """Another demonstration may have met this screen. Join it after the stretch that this run has done."""
        if len(self.plan.routes) < 2:
            return None
        stretches = self.memory.recall([*self.history[-3:], self.sight.screen], task=self.plan.routes[0][0].shown.task)
        others = [route for route in self._likely_routes(stretches) if route is not self.place.route]
        found = [self._along(route, self._stretch_done(route), lost=True) for route in others]
        return max((a for a in found if a.decision and not isinstance(a.decision, Done)), key=_merit, default=None)

    def _stretch_done(self, route: Route) -> int:
        words, index = [plain(str(cue)) for cue in route], 0
        for step in self.history:
            index = words.index(plain(step.words), index) + 1 if plain(step.words) in words[index:] else index
        return index

    def _along(self, route: Route, start: int, lost: bool) -> Advice:
        """The first step from `start` on that fits the screen and is still to be done."""
        index, passed = start, list[Cue]()
        while index < len(route):
            intent = Intent(STEP, route[index], route, index)
            if detour := self._detour(intent):
                return detour
            if not self._fits(route[index], strictly=bool(passed)):
                if not lost:
                    break
                passed.append(route[index])
                index += 1
            elif passed and (doubt := self._doubt(passed, route[index])):
                return Advice(None, doubt, Intent(STEP, route[start], route, start), 0.1)
            elif done := self._done_already(route, index):
                index, start, passed = index + done, index + done, []
            else:
                return self._do(intent, lost)
        if start == len(route):
            return Advice(Done(), "the last step's effect is on the screen", None, 1.0)
        if self.place.route is None:
            return Advice(None, f"no step of this task fits {headline(self.sight.screen)}")
        contrast = self.sight.contrast(route[start].shown.before)
        return Advice(None, f"to {route[start]}: {contrast}", Intent(STEP, route[start], route, start))

    def _fits(self, cue: Cue, strictly: bool) -> bool:
        test = self.sight.is_same if strictly and self.place.route else self.sight.fits
        ways = [cue, *(fix for fix in cue.corrections if fix.shown.role != FIRST)]
        return any(test(view.before) for way in ways for view in way.views(self.sight.screen))

    def _doubt(self, passed: list[Cue], landing: Cue) -> str | None:
        """Why steps that do not fit the screen cannot be taken as done."""
        did = {plain(step.words) for step in self.history if step.verified is not False}
        for cue in (cue for cue in passed if plain(str(cue)) not in did):
            if self.sight.same_state(cue.shown.before, landing.shown.before):
                return f"to {cue}: {self.sight.contrast(cue.shown.before)}"
            if commits(cue):
                return f"the screen is one from after {cue}, and nothing shows that this was done"
            if (text := trace(cue, landing.shown.before, self.params)) and not is_on(self.sight.screen, text):
                return f"the screen is one from after {cue}, but does not show {text!r}"
        return None

    def _done_already(self, route: Route, index: int) -> int:
        """How many steps from here on need not be done, by the look of the screen."""
        cue, rest = route[index], route[index + 1 :]
        if any(fix.shown.role == OVERRIDES for fix in cue.corrections):
            return 0
        action, sight = aim(cue.shown, self.sight, self.params).action, self.sight
        # The keyboard goes where the last click put it, so only a click can take up after a skipped step.
        pointer_next = not rest or isinstance(rest[0].shown.action, Pointed)
        if isinstance(cue.shown.action, Scroll):
            ahead = next((c.shown for c in rest if not isinstance(c.shown.action, Scroll)), None)
            if ahead and isinstance(ahead.action, Click) and sight.fits(ahead.before):
                return int(aim(ahead, sight, self.params).action is not None)
        if isinstance(action, Wait):
            return int(cue.after is not None and sight.is_same(cue.after) and not sight.is_same(cue.shown.before))
        if isinstance(action, Type):
            return int(pointer_next and is_typed_already(cue, action, sight))
        if (wanted := wanted_tick(cue)) is not None:
            return int(tick_at(sight.screen, action) is wanted)
        then_pointer = len(rest) == 1 or (len(rest) > 1 and isinstance(rest[1].shown.action, Pointed))
        return 2 if then_pointer and is_chosen_already(cue, rest[0], sight, self.params) else 0

    def _do(self, intent: Intent, lost: bool) -> Advice:
        """The newest correction that fits comes first, then the step as shown."""
        cue, sight, obstacle = intent.cue, self.sight, None
        for way in [*(fix for fix in cue.corrections[::-1] if fix.shown.role != FIRST), cue]:
            views = [view for view in way.views(sight.screen) if sight.fits(view.before)]
            for view in views:
                aimed = aim(view, sight, self.params)
                if isinstance(aimed.action, Type | Key) and lost and not sight.is_same(view.before):
                    aimed = Aim(None, f"{sight.contrast(view.before)}, so keys could go astray")
                if isinstance(aimed.action, Open):
                    shown = [pair for c in intent.route or () for pair in parameters(c.shown.action, c.shown.before)]
                    aimed = Aim(with_values(aimed.action, {v: self.params[n] for n, v in shown if v}), "")
                if aimed.action:
                    return self._prepared(replace(intent, cue=way), view, aimed)
                obstacle = aimed.why if way is cue or not obstacle else obstacle
            if views and way.shown.role == OVERRIDES:
                break
        return self._clear_way(intent, obstacle or sight.contrast(cue.shown.before))

    def _prepared(self, intent: Intent, view: Episode, aimed: Aim) -> Advice:
        score, cue = self.sight.match(view.before).score, intent.cue
        if isinstance(aimed.action, Type) and not self.place.aids and (texts := field_texts(cue, self.sight)):
            was, now = texts
            if now and not was:
                return Advice(
                    Key(self.select_all), f"the field holds {now!r} already", replace(intent, kind=AID), score
                )
        source = "a person's correction" if cue.shown.origin else f"step {cue.shown.position} of {cue.shown.task!r}"
        found = f"; found {aimed.why}" if aimed.why else ""
        fit = f"matches {source} ({score:.2f})" if score >= 0.5 else f"is that of {source}, but for a few labels"
        return Advice(aimed.action, f"the screen {fit}{found}", intent, max(score, 0.1))

    def _clear_way(self, intent: Intent, obstacle: str) -> Advice:
        cue, route = intent.cue, intent.route or []
        covers = popups.notifications(self.sight.screen)
        scrolled = intent.index > 0 and isinstance(route[intent.index - 1].shown.action, Scroll)
        if obstacle.endswith("not on the screen") and (
            scroll := scroll_towards(cue.shown, self.sight, self.place.aids, scrolled)
        ):
            return Advice(scroll, f"{obstacle}; it may be out of view", replace(intent, kind=AID), 0.2)
        if covers and obstacle.endswith("not on the screen"):
            obstacle += "; a notification may cover it"
        for window in covers if "notification" in obstacle else ():
            if found := popups.dismissal(self.memory, self.sight, window):
                return Advice(found[1], obstacle, Intent(DETOUR, Cue(found[0], found[0].after)), 0.5)
        return Advice(None, obstacle, intent, 0.1)

    def _detour(self, due: Intent, overdue: bool = False) -> Advice | None:
        """What a person did here before the task could go on."""
        for fix in due.cue.corrections:
            if fix.shown.role != FIRST or fix.shown.id in self.place.detours:
                continue
            for view in fix.views(self.sight.screen):
                if self.sight.is_same(view.before) and (action := aim(view, self.sight, self.params).action):
                    if (wanted := wanted_tick(fix)) is not None and tick_at(self.sight.screen, action) is wanted:
                        break
                    if popups.closed_by(fix.shown) and not overdue and self._fits(due.cue, strictly=True):
                        break  # it is closed only when it is in the way
                    return Advice(action, "a person did this here before", replace(due, kind=DETOUR, cue=fix), 1.0)
        return None

    def _dismissal(self) -> Advice | None:
        dialog = self.sight.screen.dialog
        pending = self.place.pending
        if self.sight.is_alert and pending and not says(dialog_text(self.sight.screen), FAILING):
            return Advice(Key("enter"), "the page shows an alert", replace(pending.intent, kind=AID), 0.5)
        if dialog is None or (pending and self.sight.fits(pending.intent.cue.shown.before)):
            return None  # the task's own dialog is no pop-up
        if not (found := popups.dismissal(self.memory, self.sight, dialog)):
            return None
        step, action = found
        why = f"the dialog {dialog.text!r} was dismissed so in {step.task!r}"
        return Advice(action, why, Intent(DETOUR, Cue(step, step.after)), 0.5)


def commits(cue: Cue) -> bool:
    """Whether a step looks as if it changed something for good. "Save As..." only opens a dialog."""
    opens_dialog = cue.after is not None and cue.after.dialog is not None and cue.shown.before.dialog is None
    return not opens_dialog and isinstance(cue.shown.action, Click) and bool(says(str(cue), DESTRUCTIVE + COMMITTING))


def _merit(advice: Advice) -> tuple[object, ...]:
    route = advice.intent.route if advice.intent else None
    is_step = advice.intent is None or advice.intent.kind != AID
    return advice.decision is not None, is_step, advice.score >= 0.5, standing(route or [])
