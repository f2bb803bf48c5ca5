"""A run's place in its routine; and what of the routine need not be done, by the look of the screen."""

from dataclasses import dataclass, field
from typing import NamedTuple

from memw_nb.perception.boxes import distance, holds
from memw_nb.perception.finding import find_value
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import tick_at, token_at
from memw_nb.perception.text import plain, same_label, same_value, same_wording
from memw_nb.perception.tokens import Token
from memw_nb.routines.acts import Act, Path
from memw_nb.routines.branches import Fork
from memw_nb.routines.checks import Verdict
from memw_nb.routines.examples import Values
from memw_nb.routines.observation import Observation, Trail, Turn
from memw_nb.routines.readback import held_by, is_on, pieces
from memw_nb.routines.rows import column_of
from memw_nb.routines.scanning import Rows
from memw_nb.routines.scrolling import Survey
from memw_nb.routines.vocabulary import COPYING, PASTING, says
from memw_nb.sessions.actions import Action, Click, Key, Pointed, Read, Type, Wait

STEP, HANDLER, AID = "step", "detour", "aid"


class Move(NamedTuple):
    """The act that an action follows."""

    kind: str
    """A STEP of the task, a HANDLER that clears its way, or an AID: a scroll, a page turn, selecting old text."""
    act: Act
    path: Path | None = None
    at: int = 0
    survey: Survey | None = None
    turn: Turn | None = None
    """The page that an AID leaves."""
    value: str | Rows | None = None
    """What a read takes."""
    fork: Fork | None = None
    """The one at which it takes a way."""


@dataclass
class Pending:
    """A step that may have been sent, and whose effect has not been seen."""

    move: Move
    action: Action
    before: Observation
    verdict: Verdict | None = None
    """None if the run was interrupted before it could look."""
    was_sent: bool = False
    """Whether the desktop is known to have taken the action."""
    was_refused: bool = False
    """An error followed it, so a return to the expected screen proves nothing."""
    was_helped: bool = False
    """Something else has been done since."""


@dataclass
class Place:
    path: Path | None = None
    at: int = 0
    """The position of the step that is due."""
    lost: bool = True
    """Whether anything but the task's own steps has led here, as at the start."""
    left_on: Observation | None = None
    """The screen that its last step led to."""
    last: Pending | None = None
    """That step, if it was sent."""
    pending: Pending | None = None
    done: list[Act] = field(default_factory=list)
    handled: list[int] = field(default_factory=list)
    aids: list[Action] = field(default_factory=list)
    """What has been tried to make the due step possible."""
    survey: Survey | None = None
    trail: Trail = field(default_factory=Trail)
    fork: Fork | None = None
    """The one before the due step, once its way is chosen."""

    def not_done(self, acts: Path) -> Path:
        """By their words, since they may be of another path. What was done once counts once."""
        done, left = [str(act) for act in self.done], []
        for act in acts:
            twin = next((words for words in done if same_wording(str(act), words)), None)
            if twin is None:
                left.append(act)
            else:
                done.remove(twin)
        return left

    def advance(self, move: Move, seen: Observation | None, steps: int = 1) -> None:
        path = move.path or []
        self.done += path[move.at : move.at + steps]
        self.path, self.at, self.left_on, self.lost = move.path, move.at + steps, seen, move.act is not path[move.at]
        self.last = self.pending
        self.pending, self.aids, self.survey, self.trail, self.fork = None, [], None, Trail(), None


def steps_done_already(rest: Path, seen: Observation, values: Values) -> int:
    """How many of the next steps would change nothing: a ticked box, a filled field, a chosen option."""
    act, shown = rest[0], rest[0].example
    if isinstance(shown.action, Read) or act.stepper:
        return 0

    def pointer_follows(steps: int) -> bool:  # the keyboard goes where the last click put it
        return len(rest) == steps or isinstance(rest[steps].example.action, Pointed)

    action = act.aim(seen, values)[0]
    if isinstance(action, Wait):
        return int(shown.after is not None and seen.is_same(shown.after) and not seen.is_same(shown.before))
    if isinstance(action, Type):
        return int(pointer_follows(1) and _is_typed_already(act, action, seen))
    if not isinstance(action, Click):
        return 0
    if act.check.tick is not None:
        return int(tick_at(seen.screen, (action.x, action.y)) is act.check.tick)
    field, option = token_at(seen.screen, (action.x, action.y)), rest[1].example.control if rest[1:] else None
    if not (field and option and field.kind == "field" and pointer_follows(2) and rest[1].check.echo):
        return 0
    was_open = shown.control is not None and not same_label(held_by(shown.before, shown.control), option.text)
    wanted = values.get(rest[1].target.parameter or "", option.text)
    return 2 * (was_open and same_value(held_by(seen.screen, field), wanted, any_case=True))


def fields_of(act: Act, seen: Observation) -> tuple[Token, Token] | None:
    """The field that a step typed into when it was shown, and the same field today."""
    before, echo = act.example.before, act.check.echo
    field = echo and token_at(before, echo.point)
    point = field and field.kind == "field" and seen.search(before).find(field.point)
    fields = [token for token in seen.screen.tokens if token.kind == "field"]
    focused = [token for token in fields if "focused" in token.flags]
    twin = next(iter(focused or [token for token in fields if point and holds(token.box, point)]), None)
    return (field, twin) if field and twin and field.kind == "field" else None


def _is_typed_already(act: Act, action: Type, seen: Observation) -> bool:
    before, echo = act.example.before, act.check.echo
    if action.secret or pieces(action.text) != [action.text] or echo is None:
        return False
    if fields := fields_of(act, seen):
        is_there = same_value(held_by(seen.screen, fields[1]), action.text) and seen.screen.read(fields[1]).sure
        return (
            is_there
            and same_value(seen.screen.read(fields[1]).text, action.text)
            and not same_value(held_by(before, fields[0]), action.text)
        )
    if act.example.needs or any(plain(token.text) == plain(action.text) for token in before.tokens):
        return False
    x, y = seen.search(act.example.after or before).alignment.guesses(echo.point)[0, 0]
    near = [t for t in seen.screen.tokens if distance(t.box, (x, y)) <= echo.box[2] - echo.box[0]]
    return any(same_value(token.text, action.text) and abs(token.point[1] - y) < 20 for token in near)


def why_not_passed(passed: Path, rest: Path, seen: Observation, values: Values) -> str | None:
    """Why steps that do not fit the screen cannot be taken as done. `rest` begins with the step that does."""
    landing = rest[0].example.before
    for act in passed:
        # What was read stands on the screen anyway, which is no sign that it was typed.
        if isinstance(act.example.action, Read) or act.stepper or act.example.needs:
            return f"it has yet to {act.in_full()}, which this screen does not show"
        if seen.same_state(act.example.before, landing):
            return f"to {act}, {seen.contrast(act.example.before)}"
        if act.check.commits:
            return f"the screen is one from after {act}, and nothing shows that this was done"
        if _uses_clipboard(act, "cx", COPYING) and any(_uses_clipboard(later, "v", PASTING) for later in rest):
            return f"a later step pastes what {act} copies, and nothing shows that this was done"
        if (name := act.target.row_key[1] if act.target.row_key else act.target.parameter) and act.target.is_record:
            if not any(not column_of(seen.screen, token) for token in find_value(seen.screen, values[name])):
                return f"the screen is one from after {act}, but does not show that it is about {values[name]!r}"
        elif (text := _trace(act, landing, values)) and not is_on(seen.screen, text):
            return f"the screen is one from after {act}, but does not show {text!r}"
    return None


def _uses_clipboard(act: Act, letters: str, words: tuple[str, ...]) -> bool:
    action, control = act.example.action, act.example.control
    if isinstance(action, Key):
        return action.parts[-1] in [*letters, "insert"] and len(action.parts) > 1
    return control is not None and says(control.text, words) is not None


def _trace(act: Act, later: Screen, values: Values) -> str | None:
    """The text that a step enters today, if what it entered in the demonstration still showed on a later screen."""
    action, control = act.example.action, act.example.control
    if isinstance(action, Type) and not action.secret and pieces(action.text) == [action.text]:
        shown = action.text
    elif isinstance(action, Click) and control and control.kind != "field" and (act.check.echo or action.name):
        shown = control.text
    else:
        return None
    wanted = values.get(action.name or "", act.example.fill(shown, values))
    return wanted if len(plain(shown)) >= 3 and pieces(wanted) and is_on(later, shown) else None
