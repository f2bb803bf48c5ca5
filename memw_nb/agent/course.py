"""Keeping the run's place in its task, and telling long-term memory how each step went."""

from memw_nb.agent import popups
from memw_nb.agent.following import commits
from memw_nb.agent.journal import Journal
from memw_nb.agent.plan import FIRST, Plan
from memw_nb.agent.sight import Sight
from memw_nb.agent.verifying import Expectation
from memw_nb.agent.wording import FAILING, dialog_text, says
from memw_nb.agent.working import AID, DETOUR, STEP, Intent, Pending, Place, RunStep
from memw_nb.memory.episodes import CORRECTION
from memw_nb.memory.memory import Memory
from memw_nb.perception.text import plain
from memw_nb.sessions.actions import Action

USUAL_SECONDS = 0.5
"""For an action that no demonstration has timed."""


class Course:
    def __init__(self, memory: Memory, plan: Plan, journal: Journal) -> None:
        self.plan, self.journal, self.place = plan, journal, Place()
        self._memory = memory

    @property
    def due(self) -> Intent | None:
        """The step of the task that is next, or whose effect is awaited."""
        place = self.place
        if place.pending:
            return place.pending.intent
        route = place.route or next(reversed(self.plan.routes), [])
        return Intent(STEP, route[place.index], route, place.index) if place.index < len(route) else None

    def expect(self, intent: Intent | None, action: Action, before: Sight) -> Expectation | None:
        if intent is None or intent.kind != STEP:
            return None
        is_last = intent.index == len(intent.route or []) - 1
        return Expectation(intent.cue, action, before, is_last or commits(intent.cue))

    def can_go_on(self, intent: Intent | None, expected: Expectation | None, before: Sight, sight: Sight) -> bool:
        """Whether there is no need to wait for another screen than this."""
        if intent is None or intent.kind == AID:
            return True
        if expected is not None:
            return expected.fault(sight) is None or self._is_known_interruption(intent, before, sight)
        pending = self.place.pending
        if pending and pending.expectation.fault(sight) is None:
            return True
        if popups.closed_by(intent.cue.shown):
            return popups.open_windows(sight.screen) != popups.open_windows(before.screen)
        return intent.cue.after is None or sight.fits(intent.cue.after)

    def conclude(
        self, step: RunStep, intent: Intent | None, expected: Expectation | None, sights: tuple[Sight, Sight]
    ) -> None:
        before, after = sights
        if intent and expected:
            self._conclude_step(step, intent, expected, after)
        elif intent and intent.kind == DETOUR:
            step.verified = self.can_go_on(intent, None, before, after)
            step.fault = None if step.verified else "it did not clear the way"
            self.journal.keep(step, intent.cue.shown, DETOUR)
            self.journal.credit(intent.cue.shown, step.verified)
            self.place.detours.append(intent.cue.shown.id)
            self.went_aside(step, before, taught=intent.route is not None)
        elif intent:
            self.journal.keep(step, intent.cue.shown, AID)
            self.place.route, self.place.index = intent.route, intent.index
            self.place.aids.append(step)
        else:
            self._conclude_foreign(step, before, after)

    def review(self, sight: Sight) -> None:
        """A step's effect may show only once a pop-up has gone."""
        pending = self.place.pending
        if pending and not pending.refuted and pending.expectation.fault(sight) is None:
            pending.step.verified, pending.step.fault = True, None
            self.journal.credit(pending.intent.cue.shown, True)
            self.place.advance(pending.intent)

    def was_left_alone(self) -> None:
        """The screen has changed while the run waited for a person, who may have done anything."""
        self.place.lost, self.place.aids = True, []
        if pending := self.place.pending:
            pending.may_retry = True

    def went_aside(self, step: RunStep, before: Sight, taught: bool) -> None:
        """After an action that is no step of the task."""
        self.place.lost |= taught
        self.place.aids = []
        if pending := self.place.pending:
            failing = says(dialog_text(before.screen), FAILING) is not None
            pending.refuted = failing or (pending.refuted and step.words != pending.step.words)
            # What may have saved or paid once is not done again, unless a person has led back to it.
            pending.may_retry |= taught or not commits(pending.intent.cue)

    def _conclude_step(self, step: RunStep, intent: Intent, expected: Expectation, after: Sight) -> None:
        fault = expected.fault(after)
        unasked = fault is not None and self._confirmation_left_out(intent, expected, after)
        step.verified, step.fault = (True, None) if unasked else (fault is None, fault)
        interrupted = not step.verified and popups.is_new_dialog(expected.before.screen, after.screen)
        self.journal.keep(step, intent.cue.shown, "shortcut" if unasked else None, judged=not interrupted)
        if not interrupted:
            self.journal.credit(intent.cue.shown, step.verified)
        if step.verified:
            self.place.advance(intent, 1 + unasked)
        else:
            self.place.route, self.place.index = intent.route, intent.index
            self.place.pending = Pending(step, intent, expected, says(dialog_text(after.screen), FAILING) is not None)

    def _conclude_foreign(self, step: RunStep, before: Sight, after: Sight) -> None:
        """Another policy acted. It may have done the step that was due."""
        due = self.due
        expected = None if self.place.pending or self.plan.sketch else self.expect(due, step.action, before)
        is_due = due and expected and before.fits(due.cue.shown.before)
        if due and expected and is_due and (expected.changes_state or plain(step.words) == plain(str(due.cue))):
            step.verified = expected.fault(after) is None or None
        self.journal.keep(step, None)
        if due and step.verified:
            self.place.advance(due)
        else:
            self.went_aside(step, before, taught=True)

    def _is_known_interruption(self, intent: Intent, before: Sight, sight: Sight) -> bool:
        if sight.is_alert:
            return True
        if not popups.is_new_dialog(before.screen, sight.screen) or sight.screen.dialog is None:
            return False
        fixes = [
            fix.shown for fix in intent.cue.corrections if fix.shown.kind == CORRECTION and fix.shown.role == FIRST
        ]
        if any(sight.is_same(fix.before) for fix in fixes):
            return True
        expects_dialog = intent.cue.after is not None and intent.cue.after.dialog is not None
        return not expects_dialog and popups.dismissal(self._memory, sight, sight.screen.dialog) is not None

    def _confirmation_left_out(self, intent: Intent, expected: Expectation, sight: Sight) -> bool:
        """The demonstration met a question, such as "Replace it?", which the program has no cause to ask today."""
        following = (intent.route or [])[intent.index + 1 : intent.index + 2]
        if not following or not popups.closed_by(following[0].shown) or popups.is_form(following[0].shown.before):
            return False
        if sight.is_same(intent.cue.shown.before) or not popups.is_new_dialog(
            intent.cue.shown.before, following[0].shown.before
        ):
            return False
        return Expectation(following[0], expected.action, expected.before, needs_evidence=True).fault(sight) is None
