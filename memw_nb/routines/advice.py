"""What a routine asks for on one screen. Working that out changes nothing."""

from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from math import copysign
from typing import NamedTuple

from memw_nb.memory.experience import FIRST, OVERRIDES, Experience
from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.locate import Obstacle
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import tick_at
from memw_nb.perception.text import figures, plain, same_label
from memw_nb.routines import handlers
from memw_nb.routines.acts import Act, Path, standing
from memw_nb.routines.branches import Fork, may_be_there
from memw_nb.routines.examples import Values
from memw_nb.routines.observation import Observation, Trail, Turn
from memw_nb.routines.paging import MOST_PAGES, offers_next, page_of
from memw_nb.routines.place import (
    AID,
    HANDLER,
    STEP,
    Move,
    Pending,
    Place,
    fields_of,
    steps_done_already,
    why_not_passed,
)
from memw_nb.routines.readback import held_by, is_completed, is_on
from memw_nb.routines.routine import Routine
from memw_nb.routines.scanning import Scan, Unreadable
from memw_nb.routines.scrolling import DOWN, MOST_SCROLLS, UP, survey_for
from memw_nb.routines.steppers import CannotStep, Stepper
from memw_nb.routines.targets import Found
from memw_nb.routines.vocabulary import FAILING, dialog_text, headline, says
from memw_nb.sessions.actions import Action, Click, Key, Pointed, Scroll, Type

MOST_PATHS = 5
UNTIL_ENABLED = 20.0
"""How many seconds a disabled control is waited for."""
_TO_GO_ON = "Show it what to do with run.correct(action), or leave the step out with run.skip()"


class Advice(NamedTuple):
    action: Action | None
    why: str
    move: Move | None = None
    """The step that is due, even where it cannot be done."""
    score: float = 0.0
    is_done: bool = False
    patience: float = 0.0
    """For how many seconds the obstacle may yet go by itself."""
    is_absent: bool = False
    """Whether the target has been looked for everywhere."""


@dataclass
class Adviser:
    experience: Experience
    routine: Routine
    values: Values
    place: Place
    seen: Observation
    start: Screen
    """The run's first screen."""
    select_all: str = "ctrl+a"
    surveys: bool = True
    """Whether a list may be scrolled through for a record's namesakes."""

    def advise(self) -> Advice:
        place, self.seen.trail = self.place, self.place.trail
        if interruption := self.interruption():
            return interruption
        if pending := place.pending:
            clearing = self._handler(pending.move, overdue=True) or self._look_back(pending) or self._retry(pending)
            return clearing or self._other_path() or self._dismissal() or self._unconfirmed(pending)
        if place.path is None:
            starts = [self._along(path, 0, lost=True) for path in self._likely_paths()]
            advice = max(starts, key=_merit, default=Advice(None, "no demonstration of this task has an action"))
        else:
            advice = self._along(place.path, place.at, place.lost)
            advice = advice if advice.action or advice.is_done or advice.patience else self._other_path() or advice
        return advice if advice.action or advice.is_done or advice.score else self._dismissal() or advice

    def candidates(self, advice: Advice) -> list[Advice]:
        """What a learned policy chooses among: the advice; or, where a target is lost, each control of its kind."""
        move = advice.move
        if advice.action or advice.is_done:
            return [advice]
        if not (advice.is_absent and move and isinstance(click := move.act.example.action, Click)):
            return []
        own = None if move.act.target.is_record else move.act.example.control  # no other record will do
        return [
            Advice(replace(click, x=token.point[0], y=token.point[1]), f"it may stand for {own.text!r}", move)
            for token in open_to_clicks(self.seen.screen)
            if own and token.kind == own.kind and "disabled" not in token.flags
        ]

    def is_plainly_there(self, act: Act) -> bool:
        """Whether an act's target is on the screen in its own surroundings, though the screen as a whole is another."""
        seen, before = self.seen, act.example.before
        if seen.has_other_dialog(before) or not (act.check.varies or seen.shares(before) >= 0.5):
            return False
        if not isinstance(act.example.action, Pointed):
            return act.check.varies or act.fits(seen)
        found = act.aim(seen, self.values)[1]
        may_be_hidden = act.target.is_record or act.pager or (act.target.parameter and act.check.varies)
        return found is None or found.obstacle is not Obstacle.ABSENT or bool(may_be_hidden)

    def _likely_paths(self) -> list[Path]:
        """Those of the best standing, and of equals the ones that memory recalls here; the preferred first."""
        newest = self.routine.paths[::-1]
        hits = self.experience.memory.recall(self.seen.screen, 5) if len(newest) > MOST_PATHS else ()
        recalled = {hit.session for hit in hits if hit.score >= 0.5}
        ranked = sorted(
            newest, key=lambda path: (standing(path), bool(path) and path[0].shown.session in recalled), reverse=True
        )
        return [path for path in newest if any(path is best for best in ranked[:MOST_PATHS])]

    def _other_path(self) -> Advice | None:
        """Another demonstration may have met this screen. Join it after the stretch that this run has done."""
        place, found = self.place, []
        sent = [*place.done, *([place.pending.move.act] if place.pending else [])]
        if any(act.is_edited for act in place.path or ()) or (place.pending and place.pending.verdict is None):
            return None
        forks = [fork for fork in self.routine.forks if fork.way_of(place.path or [])]
        for path in (path for path in self._likely_paths() if path is not place.path):
            if any(fork.way_of(path) not in (None, fork.way_of(place.path or [])) for fork in forks):
                continue
            ours, theirs = ([(plain(str(act)), *figures(str(act))) for act in acts] for acts in (sent, path))
            shared = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()[:-1]
            at = shared[-1].b + shared[-1].size if shared else 0
            # After a step that failed, only a screen that this path has seen, and that one has not, is a way on.
            if at < len(path) and not (place.pending and self.seen.fits(place.pending.move.act.example.before)):
                found.append(self._along(path, at, lost=True, strictly=place.pending is not None))
        return max((advice for advice in found if advice.action), key=_merit, default=None)

    def _along(self, path: Path, start: int, lost: bool, strictly: bool = False) -> Advice:
        """The step at `start`; or, if the run has lost its place, the first from there on that fits the screen."""
        if (fork := self.routine.fork_at(path, start)) and fork is not self.place.fork:
            return self._branch(fork, lost)
        if start == len(path):
            return Advice(None, "the last step's effect is on the screen", score=1.0, is_done=True)
        due, seen, at, doubt = Move(STEP, path[start], path, start), self.seen, start, None
        if handler := self._handler(due):
            return handler
        if not (lost or strictly) and self._is_in_step(due.act):
            return self._do(due)
        for at in range(start, start + 1 if due.act.check.varies else len(path)):
            if at > start and (handler := self._handler(Move(STEP, path[at], path, at))):
                return handler
            is_fork = at > start and self.routine.fork_at(path, at) is not None
            is_later = at > start and self.place.path is not None
            if any(way.fits(seen, strictly or is_later) for way in path[at].ways):
                passed = [act for act in self.place.not_done(path[:at]) if act in path[start:]]
                if not (doubt := why_not_passed(passed, path[at:], seen, self.values)):
                    return self._along(path, at, lost) if is_fork else self._do(Move(STEP, path[at], path, at), True)
                break
            if is_fork:
                break
        if not strictly and self.is_plainly_there(due.act):
            return self._do(due)
        if self.place.path is None and not doubt:
            return Advice(None, f"no step of this task fits {headline(seen.screen)}. Bring the program to its start")
        why = doubt or f"to {due.act}, {seen.contrast(due.act.example.before)}"
        return Advice(None, f"{why}. {_TO_GO_ON}", due, 0.1 * bool(doubt))

    def _branch(self, fork: Fork, lost: bool) -> Advice:
        """A record counts as absent only once it has been looked for everywhere."""
        seen, place, due = self.seen, replace(self.place, fork=fork), None
        if fork.if_there:
            advice = replace(self, place=place)._along(*fork.if_there.start, lost)
            if not (advice.is_absent and (due := advice.move)):
                return advice
            views = [
                seen.screen,
                *(view for view, _ in seen.trail.scrolls),
                *(turn.screen for turn in seen.trail.turns),
            ]
            if doubt := may_be_there(due.act, views, self.values):
                return advice._replace(why=f"{doubt!r} is in doubt, so it is not sure that {advice.why}")
            if not due.act.pager and any(map(offers_next, views)):
                return advice._replace(why=f'the list has a "next" that was not shown, and {advice.why}')
            place = replace(place, left_on=seen, aids=[], survey=None, trail=Trail())
        if (way := fork.choose(seen.screen, self.values)) is None:
            conditions = "; ".join(fork.condition(way) for way in fork.others)
            return Advice(
                None, f"the demonstrations part ways here ({conditions}), and this screen does not tell", due, 0.1
            )
        seen.trail = place.trail
        advice = replace(self, place=place)._along(*way.start, lost and not fork.if_there)
        return advice._replace(move=advice.move and advice.move._replace(fork=fork))

    def _is_in_step(self, act: Act) -> bool:
        """Whether nothing has come between the last step and this one."""
        seen, left_on = self.seen, self.place.left_on
        is_as_left = left_on is not None and (seen is left_on or seen.is_same(left_on.screen))
        return (is_as_left or bool(self.place.aids)) and not all(
            seen.has_other_dialog(w.example.before) for w in act.ways
        )

    def _do(self, move: Move, lost: bool = False) -> Advice:
        """The newest correction that fits comes first, then the step as shown."""
        act, seen, path = move.act, self.seen, move.path or []
        is_overridden = any(way.shown.role == OVERRIDES for way in act.ways)
        if not is_overridden and (done := steps_done_already(path[move.at :], seen, self.values)):
            return self._past(move, done)
        if act.stepper:
            return self._step_number(move, act.stepper)
        if act.reads_table and self.surveys:
            return self._scan(move)
        obstacle = None
        for way in (way for way in act.ways if way is act or way.fits(seen)):
            action, found = way.aim(seen, self.values)
            if isinstance(action, Type | Key) and lost and not way.fits(seen, strictly=True):
                return Advice(
                    None,
                    f"to {act}, {seen.contrast(way.example.before)}, so keys could go astray. {_TO_GO_ON}",
                    move,
                    0.1,
                )
            if action:
                return self._prepared(move._replace(act=way), action, found)
            obstacle = found if way is act or not obstacle else obstacle
            if way.shown.role == OVERRIDES:
                break
        assert obstacle is not None
        return self._clear_way(move, obstacle)

    def _past(self, move: Move, steps: int) -> Advice:
        place = replace(self.place, left_on=self.seen, aids=[], survey=None, trail=Trail())
        return replace(self, place=place, seen=self.seen.of(self.seen.screen, place.trail))._along(
            move.path or [], move.at + steps, False
        )

    def _step_number(self, move: Move, stepper: Stepper) -> Advice:
        try:
            press = stepper.next(self.seen, self.values) if self.surveys else None
        except CannotStep as why:
            return Advice(None, f"to {stepper}: {why}. {_TO_GO_ON}", move, 0.1)
        if press is None:
            return self._past(move, 1)
        aid = move._replace(kind=AID, turn=Turn(self.seen.screen, press[1]))
        return Advice(press[0], f"the number is {press[1].text}", aid, 0.5)

    def _prepared(self, move: Move, action: Action, found: Found | None) -> Advice:
        act, seen, shown = move.act, self.seen, move.act.shown
        score = seen.match(shown.before).score
        if found and found.keys and act.target.is_record and self.surveys and (search := self._scroll(move, found)):
            return search
        if isinstance(action, Type) and (fields := fields_of(act, seen)):
            (then, now), held = fields, held_by(seen.screen, fields[1])
            is_named = "focused" in then.flags and then.text and now.text and _keeps_its_label(act, then.text)
            if is_named and not same_label(then.text, now.text):
                return Advice(
                    None,
                    f"to {act}, the field {then.text!r} needs the focus, but {now.text!r} has it. {_TO_GO_ON}",
                    move,
                    0.1,
                )
            if held and not held_by(shown.before, then) and Key(self.select_all) not in self.place.aids:
                return Advice(Key(self.select_all), f"the field holds {held!r} already", move._replace(kind=AID), score)
        if action in (Key("tab"), Key("enter")) and (closing := self._without_suggestions(move)):
            return closing
        move = move._replace(value=found.text if found else None)
        source = "a person's correction" if shown.origin else f"step {shown.position} of {shown.task!r}"
        fit = f"the screen matches {source} ({score:.2f})" if score >= 0.5 else f"{source} is due"
        return Advice(action, f"{fit}; found {found}" if found else fit, move, max(score, 0.1))

    def _without_suggestions(self, move: Move) -> Advice | None:
        """A list of completions that the demonstration did not meet would take the key, and could change the text."""
        last, screen = self.place.last, self.seen.screen
        if (
            last is None
            or not isinstance(last.action, Type)
            or not isinstance(shown := last.move.act.example.action, Type)
        ):
            return None
        if Key("esc") in self.place.aids:
            why = f"{last.action.text!r} went when its suggestions were closed. {_TO_GO_ON}"
            return None if is_on(screen, last.action.text) else Advice(None, why, move, 0.1)
        if not is_completed(last.before.screen, screen, last.action.text):
            return None
        was_shown = is_completed(last.move.act.example.before, move.act.example.before, shown.text)
        return None if was_shown else Advice(Key("esc"), "suggestions have opened", move._replace(kind=AID), 0.5)

    def _scan(self, move: Move) -> Advice:
        try:
            step = Scan(move.act.example, self.seen).next()
            if isinstance(step, Scroll):
                return Advice(step, "more of the table may be out of view", move._replace(kind=AID), 0.2)
            if isinstance(step, Turn):
                return Advice(Click(*step.control.point), "the table goes on", move._replace(kind=AID, turn=step), 0.2)
            count = len(move.act.loop.keys(step) if move.act.loop else step[1:])
        except Unreadable as why:
            return Advice(None, f"the table cannot be read: {why}", move, 0.1)
        return Advice(move.act.aim(self.seen, self.values)[0], f"it has {count} rows", move._replace(value=step), 0.5)

    def _turn(self, move: Move, found: Found) -> Advice | None:
        """On to the next page, where the demonstrations turned pages to find a target. None after the last."""
        seen, pager, trail, survey = self.seen, move.act.pager, self.seen.trail, self.place.survey
        if pager is None:
            return None
        stayed = bool(trail.turns) and page_of(trail.turns[-1].screen) == page_of(seen.screen)
        if len(trail.turns) >= MOST_PAGES or (survey and survey.scrolls >= 2 * MOST_SCROLLS):
            return Advice(None, f"{found}, nor on the last {len(trail.turns)} pages. {_TO_GO_ON}", move, 0.1)
        if control := pager.find(seen):
            same = [turn for turn in trail.turns if turn.control.text == control.text]
            if not any(page_of(turn.screen) == page_of(seen.screen) for turn in same):
                turn = move._replace(kind=AID, turn=Turn(seen.screen, control))
                return Advice(Click(*control.point), f"{found}; it may be on another page", turn, 0.2)
            if stayed and not pager.looks_greyed(seen, control):
                return Advice(None, f"{found}, and {control.text!r} turns no page. {_TO_GO_ON}", move, 0.1)
        elif survey and (back := next((s for view, s in trail.scrolls[::-1] if pager.find(seen.of(view))), None)):
            scrolling = move._replace(kind=AID, survey=replace(survey, ended={UP, DOWN}))
            return Advice(replace(back, dy=-back.dy), "the way to the next page is out of view", scrolling, 0.2)
        return None

    def _scroll(self, move: Move, found: Found) -> Advice | None:
        """The next scroll of a search; or a stop, if that has shown the record twice."""
        survey = (
            replace(old, ended=set(old.ended), sightings=list(old.sightings))
            if (old := self.place.survey)
            else survey_for(move.act.target, move.act.scroll, found, self.seen)
        )
        if survey is None:
            return None
        survey.look(found, self.seen.screen)
        if len(survey.sightings) > 1 and move.act.target.is_record:
            return Advice(None, f"{replace(found, obstacle=Obstacle.SEVERAL)}. {_TO_GO_ON}", move, 0.1)
        is_seen = survey.sightings or not found.obstacle
        why = "the list may hold a second record of that name" if is_seen else f"{found}; it may be out of view"
        scroll = survey.next(move.act.scroll, found, self.seen.screen)
        return Advice(scroll, why, move._replace(kind=AID, survey=survey), 0.2) if scroll else None

    def _clear_way(self, move: Move, found: Found) -> Advice:
        screen, obstacle = self.seen.screen, found.obstacle
        covers = handlers.notifications(screen) if obstacle in (Obstacle.ABSENT, Obstacle.COVERED) else []
        may_scroll = obstacle is Obstacle.ABSENT or (obstacle is Obstacle.DISABLED and move.act.scroll)
        if may_scroll and (search := self._scroll(move, found)):
            return search
        for window in covers:
            if cleared := handlers.dismissal(self.experience, screen, window):
                return Advice(cleared[1], str(found), Move(HANDLER, cleared[0]), 0.5)
        is_absent = obstacle is Obstacle.ABSENT and not (found.keys or covers)
        if is_absent and (turn := self._turn(move, found)):
            return turn
        is_absent &= self.place.survey is None or self.place.survey.scrolls < MOST_SCROLLS
        why = f"{found}{'; a notification may cover it' * bool(covers and obstacle is Obstacle.ABSENT)}. {_TO_GO_ON}"
        is_dialog = obstacle is Obstacle.BEHIND or self.seen.has_other_dialog(move.act.example.before)
        patience = UNTIL_ENABLED * (obstacle is Obstacle.DISABLED)
        return Advice(None, why, move, 0.1 * (not is_dialog), patience=patience, is_absent=is_absent and not is_dialog)

    def _look_back(self, pending: Pending) -> Advice | None:
        """The message that follows a step may stand in the part that was scrolled away to reach it."""
        survey, check = self.place.survey, pending.move.act.check
        if (
            not (survey and survey.offset and survey.notch and check.messages)
            or check.changes_state
            or self.seen.screen.dialog
        ):
            return None
        notches = -round(survey.offset / survey.notch + copysign(0.5, survey.offset))
        return Advice(
            Scroll(*survey.spot, notches), "its message may be out of view", pending.move._replace(kind=AID), 0.5
        )

    def _retry(self, pending: Pending) -> Advice | None:
        """A step is sent again only if twice is the same as once, or if it was refused and a person has helped."""
        move = pending.move
        is_harmless = move.act.check.can_repeat and (pending.was_helped or pending.verdict is None)
        if not (is_harmless or (pending.was_refused and pending.was_helped)):
            return None
        advice = self._along(move.path or [], move.at, lost=True)
        return advice if advice.action and advice.move and (advice.move.at == move.at or is_harmless) else None

    def _unconfirmed(self, pending: Pending) -> Advice:
        act = pending.move.act
        if pending.verdict is None:
            why = f"it was interrupted at {str(act)!r}, and the screen does not show whether that took. If it did"
        else:
            why = f"after {act}, {pending.verdict.why}. If that is fine"
        return Advice(None, f"{why}, call run.accept(); else put it right with run.correct(action)", pending.move)

    def _handler(self, due: Move, overdue: bool = False) -> Advice | None:
        """What a person did here before the task could go on."""
        root = (due.path or [])[due.at]
        for fix in (
            fix for fix in root.corrections if fix.shown.role == FIRST and fix.shown.id not in self.place.handled
        ):
            if fix.fits(self.seen, strictly=True) and (action := fix.aim(self.seen, self.values)[0]):
                is_set = isinstance(action, Click) and fix.check.tick is not None
                if is_set and tick_at(self.seen.screen, (action.x, action.y)) is fix.check.tick:  # type: ignore[union-attr]
                    continue
                if handlers.closed_by(fix.shown) and not overdue and root.fits(self.seen, strictly=True):
                    continue  # it is closed only when it is in the way
                return Advice(action, "a person did this here before", due._replace(kind=HANDLER, act=fix), 1.0)
        return None

    def interruption(self) -> Advice | None:
        for handler in self.routine.handlers:
            if click := handlers.interrupts(handler, self.seen.screen, self.start):
                return Advice(click, "it was dismissed so in a demonstration", Move(HANDLER, handler), 1.0)
        return None

    def _dismissal(self) -> Advice | None:
        screen, pending = self.seen.screen, self.place.pending
        if self.seen.is_alert and pending and not says(dialog_text(screen), FAILING):
            return Advice(Key("enter"), "the page shows an alert", pending.move._replace(kind=AID), 0.5)
        if screen.dialog is None or (pending and self.seen.fits(pending.move.act.example.before)):
            return None  # the task's own dialog is no pop-up
        if not (found := handlers.dismissal(self.experience, screen, screen.dialog)):
            return None
        why = f"the dialog {screen.dialog.text!r} was dismissed so in {found[0].shown.task!r}"
        return Advice(found[1], why, Move(HANDLER, found[0]), 0.5)


def _keeps_its_label(act: Act, label: str) -> bool:
    """A field without a label of its own is called by whatever stands near it."""
    others = (t for peer in act.peers for t in peer.before.tokens if t.kind == "field" and "focused" in t.flags)
    return all(same_label(field.text, label) for field in others)


def _merit(advice: Advice) -> tuple[object, ...]:
    path = advice.move.path if advice.move else None
    return (
        advice.action is not None or advice.is_done,
        standing(path or []),
        advice.score >= 0.5,
        advice.move is not None,
    )
