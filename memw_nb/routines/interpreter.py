"""The interpreter: it keeps a run's place in its routine, as actions are sent and their effects are seen."""

from typing import Any

from memw_nb.memory.experience import Experience
from memw_nb.perception.screen import Screen
from memw_nb.routines import handlers
from memw_nb.routines.advice import Adviser
from memw_nb.routines.checks import HOLDS, Verdict
from memw_nb.routines.examples import Values, same_action
from memw_nb.routines.loops import ROW, numbered
from memw_nb.routines.observation import Observation, Trail
from memw_nb.routines.paging import page_of
from memw_nb.routines.place import AID, STEP, Move, Pending, Place
from memw_nb.routines.routine import Routine
from memw_nb.routines.scanning import as_dataframe, read_at
from memw_nb.sessions.actions import Action, Click, Pointed, Read, Scroll

UNJUDGED = Verdict(None)


class Interpreter:
    def __init__(self, experience: Experience, routine: Routine, values: Values, select_all: str = "ctrl+a") -> None:
        self.experience, self.routine, self.values, self.select_all = experience, routine, dict(values), select_all
        self.place, self.surveys = Place(), True
        self._start: Screen | None = None
        self.readings: dict[str, Any] = {}
        """What reads have given. The texts are among `values` too."""
        self.steps_taken = 0
        """The actions that the routine itself asked for. It bounds them, so they need no budget."""

    def adviser(self, seen: Observation) -> Adviser:
        self._start = self._start or seen.screen
        return Adviser(
            self.experience, self.routine, self.values, self.place, seen, self._start, self.select_all, self.surveys
        )

    @property
    def due(self) -> Move | None:
        """The step that is next, or whose effect is awaited."""
        if self.place.pending:
            return self.place.pending.move
        path, at = self.routine.best_path if self.place.path is None else self.place.path, self.place.at
        return Move(STEP, path[at], path, at) if at < len(path) else None

    def following(self, action: Action, seen: Observation) -> Move | None:
        """If an action is the step after the one in doubt, take that one as done, and give the action's move."""
        move = self.place.pending.move if self.place.pending else None
        if move is None or move.path is None or move.at + 1 == len(move.path):
            return None
        own = move.path[move.at + 1].aim(seen, self.values)[0]
        if own is None or not same_action(own, action, seen.screen):
            return None
        self.place.advance(move, seen)
        return self.due

    def read(self, move: Move | None, action: Action, seen: Observation) -> None:
        """If the action is a read, keep its value. It raises MemwError where that is in doubt."""
        if not isinstance(action, Read):
            return
        value = move.value if move and move.value is not None else read_at(action, seen.screen)
        if isinstance(value, str):
            self.readings[action.name] = self.values[action.name] = value
        elif move and move.path and (loop := move.act.loop):
            keys, move.act.loop = loop.keys(value), None
            self.values |= {numbered(ROW, i): key for i, key in enumerate(keys)}
            move.path[move.at + 1 : move.at + 1] = loop.acts(len(keys))
        else:
            self.readings[action.name] = as_dataframe(value)

    def begin(self, move: Move | None, action: Action, before: Observation) -> None:
        """Call it before the action is sent: from then on, a step counts as possibly done."""
        self.steps_taken += move is not None and move.kind in (STEP, AID)
        if move and move.path is self.place.path and move.at > self.place.at and not self.place.pending:
            self.place.trail, self.place.aids = Trail(), []  # they were for a step that has been passed
        if move and move.fork:
            self.place.fork, self.place.trail, self.place.survey = move.fork, Trail(), None
        if move and move.turn:
            self.place.trail, self.place.survey = Trail([*self.place.trail.turns, move.turn]), None
        if move and move.kind == STEP:
            self.place.path, self.place.at, self.place.pending = move.path, move.at, Pending(move, action, before)

    def sent(self, move: Move | None) -> None:
        if move and move.kind == STEP and self.place.pending:
            self.place.pending.was_sent = True

    def is_settled(self, move: Move | None, before: Observation, seen: Observation) -> bool:
        """Whether there is no need to wait for another screen than this."""
        pending = self.place.pending
        if move and move.turn:
            return page_of(seen.screen) != page_of(before.screen)
        if move is None or move.kind == AID or (pending and self._steps_made(pending, seen)):
            return True
        if move.kind == STEP:
            is_popup = seen.is_alert or handlers.is_new_dialog(before.screen, seen.screen) or self.routine.handlers
            advice = self.adviser(seen).advise() if is_popup else None
            return advice is not None and advice.move is not None and advice.move.kind != STEP
        if handlers.closed_by(move.act.shown):
            return handlers.open_windows(seen.screen) != handlers.open_windows(before.screen)
        after = move.act.example.after
        return after is None or seen.fits(after) or move.act in self.routine.handlers

    def end(self, move: Move | None, action: Action, before: Observation, after: Observation) -> Verdict:
        """Move on, as far as the screen after an action allows."""
        place = self.place
        if move is None:
            return self._end_foreign(action, before, after)
        if move.kind == STEP:
            return self.review(after)
        if move.kind == AID:
            place.path, place.at, place.aids = move.path, move.at, [*place.aids, action]
            place.survey = None if place.pending else place.survey
            place.lost &= not (isinstance(action, Scroll) or move.turn)
            if isinstance(action, Scroll):
                place.trail.scrolls.append((before.screen, action))
            if move.survey and isinstance(action, Scroll):
                place.survey = move.survey
                move.survey.note(action, before.screen, after.screen)
            return UNJUDGED
        is_clear = self.is_settled(move, before, after)
        place.handled.append(move.act.shown.id)
        self.went_aside(action, after, by_hand=False)
        return HOLDS if is_clear else Verdict(False, "it did not clear the way")

    def review(self, seen: Observation) -> Verdict:
        """Judge the awaited step, whose effect may show only once a pop-up has gone."""
        if (pending := self.place.pending) is None:
            return UNJUDGED
        if steps := self._steps_made(pending, seen):
            self.place.advance(pending.move, seen, steps)
            return HOLDS
        verdict = self._judge(pending, seen)
        if verdict.holds is None and pending.was_sent and self._next_is_there(pending, seen):
            self.place.advance(pending.move, seen)
            return UNJUDGED
        if pending.was_sent and not verdict.holds and not pending.was_refused:
            pending.verdict = verdict
        pending.was_refused |= verdict.is_refusal
        return Verdict(False, verdict.why or "it is not known whether it took")

    def went_aside(
        self, action: Action | None, seen: Observation | None, by_hand: bool = True, is_idle: bool = False
    ) -> None:
        """After an action that is no step of the task; or, without one, after a person had the screen."""
        place = self.place
        place.lost |= by_hand
        place.aids, place.survey, place.left_on, place.trail = [], None, seen, Trail(place.trail.turns)
        if pending := place.pending:
            pending.was_helped |= not is_idle
            is_again = (
                action is not None and seen is not None and same_action(action, pending.action, pending.before.screen)
            )
            pending.was_refused &= not is_again
        elif action and place.path and 0 < place.at < len(place.path):
            last, following = place.path[place.at - 1], place.path[place.at]
            took_focus = isinstance(action, Click) and not isinstance(following.example.action, Pointed)
            if took_focus and last.example.control and last.example.control.kind == "field" and not by_hand:
                place.at -= 1

    def _judge(self, pending: Pending, seen: Observation, ahead: int = 0) -> Verdict:
        move = pending.move
        path = move.path or []
        act, is_last = path[move.at + ahead] if ahead else move.act, bool(ahead) or move.at == len(path) - 1
        return act.judge(pending.action, pending.before, seen, self.values, is_last)

    def _steps_made(self, pending: Pending, seen: Observation) -> int:
        """1 if the step's check holds. 2 if the program had no cause to ask what it asked next then: "Replace it?"."""
        move, act = pending.move, pending.move.act
        lost_focus = pending.was_helped and act.example.control is not None and act.example.control.kind == "field"
        if pending.was_refused or (lost_focus and not act.check.appears) or self.adviser(seen).interruption():
            return 0
        if self._judge(pending, seen).holds:
            # An action that was broken off needs a visible effect to show that it was sent at all.
            has_shown = act.check.is_visible and bool(pending.before.screen.changes_to(seen.screen))
            return int(pending.was_sent or has_shown or isinstance(pending.action, Read))
        following = (move.path or [])[move.at + 1 : move.at + 2]
        if not following or not handlers.closed_by(following[0].shown) or handlers.is_form(following[0].example.before):
            return 0
        is_question = handlers.is_new_dialog(act.example.before, following[0].example.before)
        return 2 * bool(is_question and not seen.is_same(act.example.before) and self._judge(pending, seen, 1).holds)

    def _next_is_there(self, pending: Pending, seen: Observation) -> bool:
        """A check that cannot be told lets the run go on, unless the step saves, or has left the screen as it was."""
        act, following = pending.move.act, (pending.move.path or [])[pending.move.at + 1 :]
        stayed = act.check.changes_state and seen.is_same(pending.before.screen) and not act.check.varies
        if not following or act.check.commits or pending.was_refused or stayed:
            return False
        return self.adviser(seen).is_plainly_there(following[0])

    def _end_foreign(self, action: Action, before: Observation, after: Observation) -> Verdict:
        """Another policy acted. It may have done the step that was due."""
        due = self.due
        if due and not self.place.pending and (due.act.fits(before) or not self.place.lost):
            own = due.act.aim(before, self.values)[0]
            is_alike = due.act.check.changes_state or (own is not None and same_action(own, action, before.screen))
            if is_alike and self._judge(Pending(due, action, before), after).holds:
                self.place.advance(due, after)
                return HOLDS
        self.went_aside(action, after)
        return UNJUDGED
