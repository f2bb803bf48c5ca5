"""The guard: which actions need a person's approval, and which have it."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from typing import NamedTuple

from memw_nb.agent.bins import is_bin
from memw_nb.agent.history import Proposal
from memw_nb.display import counted
from memw_nb.memory.experience import Experience
from memw_nb.memory.steps import RUN, StoredStep
from memw_nb.perception.boxes import holds
from memw_nb.perception.records import row_keys
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import checkbox_at, control_at, control_key
from memw_nb.perception.text import contains, figures, plain, same_label
from memw_nb.perception.tokens import Token, face, text_of
from memw_nb.routines.language.vocabulary import DECLINING, dialog_text, foretells, says
from memw_nb.routines.queries.recognition import is_same, resembles, shares
from memw_nb.routines.runtime.driver import AID
from memw_nb.routines.runtime.place import Lap
from memw_nb.sessions.actions import Action, Click, Drag, Hover, Key, Open, Pointed, Read, Scroll, Type, Wait
from memw_nb.sessions.tree import Node

DESTRUCTIVE_KEYS = ({"delete"}, {"del"}, {"shift", "delete"}, {"command", "backspace"}, {"ctrl", "enter"})
HARMLESS_KEYS = {"esc", "escape", "tab", "shift", "left", "right", "up", "down"}
ENTER = {"enter", "return", "space"}


class ApprovalKey(NamedTuple):
    """With a state, the key of an approval."""

    control: str
    action: str
    numbers: tuple[str, ...] = ()
    """Those in the control's label, as they are written: to approve "Pay 10.50" is not to approve "Pay 1050"."""


def approval_key(action: Action, screen: Screen, row: Iterable[Token] = ()) -> ApprovalKey:
    """The key of an action's approval. `row` has the texts of its record, if it is for that record alone."""
    if isinstance(action, Type):
        text = f"{{{action.name}}}" if action.name and not _enters(action) else repr(action.text)
        return ApprovalKey("", f"type {text}")
    if isinstance(action, Key):
        return ApprovalKey("", "press " + "+".join(action.parts))
    if isinstance(action, Open):
        return ApprovalKey("", str(action))
    if isinstance(action, Scroll | Wait):
        return ApprovalKey("", type(action).__name__.lower())
    ends = [(action.x, action.y), *([(action.to_x, action.to_y)] if isinstance(action, Drag) else [])]
    labels = [*(token.text for point in ends if (token := control_at(screen, point))), *(token.text for token in row)]
    names = [*(control_key(screen, point) for point in ends), *(plain(token.text) for token in row)]
    return ApprovalKey(" to ".join(names), str(action).split()[0], tuple(n for label in labels for n in figures(label)))


def step_behind(proposal: Proposal) -> str | None:
    """The text of the routine's step that a proposal carries out. Turning a page on the way to it is not that step."""
    advice = proposal._advice
    return str(advice.line) if advice and proposal._is_own and advice.role != AID else None


def _row_of(action: Action, screen: Screen) -> list[Token]:
    control = control_at(screen, (action.x, action.y)) if isinstance(action, Pointed) else None
    return row_keys(screen, control) if control else []


def _subject(screen: Screen) -> str:
    """What a destructive control outside a row is about: what a question names, else the rows that are selected."""
    if screen.dialog:
        aside = {"behind", "notification", "title"}
        return text_of(t for t in screen.tokens if t.kind == "text" and not t.flags & aside)
    tables = [table for table in screen.layout.tables if table.header]
    marked = filter(_is_selected, ([t for cell in row for t in cell.tokens] for table in tables for row in table.rows))
    return " ".join(next((t.text for t in row if t.kind == "text"), "") for row in marked)


def _is_selected(row: list[Token]) -> bool:
    return any("ticked" in t.flags for t in row[:1]) or all("highlighted" in t.flags for t in row if t.text)


def _has_numbers(screen: Screen, done: ApprovalKey) -> bool:
    """Whether the control on an approval's screen has a key's numbers, which the stored label lacks."""
    labels = [[t.text for t in screen.tokens if plain(t.text) == key] for key in done.control.split(" to ")]
    return all(len(set(map(str, map(figures, same)))) <= 1 for same in labels) and done.numbers == tuple(
        number for same in labels for label in same[:1] for number in figures(label)
    )


def _enters(action: Action) -> bool:
    if isinstance(action, Key):
        return bool(ENTER.intersection(action.parts))
    return isinstance(action, Type) and any(char in action.text for char in "\r\n")


def danger(
    action: Action, screen: Screen, words: Iterable[str], tree: Iterable[Node] | None = None, sets: bool = False
) -> str | None:
    """Why an action looks destructive. `tree` may name its control; a click that `sets` a field answers no dialog."""
    words = list(words)
    asked = foretells(dialog_text(screen), words)
    if isinstance(action, Click | Drag):
        point = (action.to_x, action.to_y) if isinstance(action, Drag) else (action.x, action.y)
        return _danger_at(point, screen, words, tree, None if sets else asked)
    if isinstance(action, Key) and set(action.parts) in DESTRUCTIVE_KEYS and words:
        return f"{action.keys} can delete or send"
    if not isinstance(action, Key | Type) or (isinstance(action, Key) and HARMLESS_KEYS.issuperset(action.parts)):
        return None
    has_field = any(token.kind == "field" and "behind" not in token.flags for token in screen.tokens)
    if asked and (_enters(action) or not has_field or (isinstance(action, Key) and "alt" in action.parts)):
        return f"keys can answer a dialog that says {asked!r}"
    chosen = [t for t in screen.tokens if t.kind == "button" or "highlighted" in t.flags]
    risky = next((t for t in chosen if not t.flags & {"behind", "disabled"} and says(t.text, words)), None)
    return f"it can press {risky.text!r}" if risky and _enters(action) else None


def _danger_at(
    point: tuple[int, int], screen: Screen, words: list[str], tree: Iterable[Node] | None, asked: str | None
) -> str | None:
    """Why a click at a point looks destructive. `asked` is the destructive word of the dialog in front."""
    token = control_at(screen, point)
    names = [node.name for node in tree or () if node.role in ("icon", "button") and holds(node.box, point)]
    if not (token and token.text) and names and (word := says(names[-1], words)):
        return f"{names[-1]!r} looks destructive ({word})"
    if token is None or token.kind == "field" or token.flags & {"title", "heading"}:
        return None
    if word := says(token.text, words):
        return f"{token.text!r} looks destructive ({word})"
    if words and (token.kind == "icon" or len(token.text) <= 2) and is_bin(screen.pixels, face(token)):
        return "its icon looks like a bin"  # OCR may read one as a character or two
    agrees = token.text and token.kind != "checkbox" and not says(token.text, DECLINING)
    return f"{token.text!r} answers a dialog that says {asked!r}" if asked and agrees else None


def same_action(a: Action, b: Action, screen: Screen) -> bool:
    """Whether two actions do the same on a screen."""

    def same_target(first: tuple[int, int], second: tuple[int, int]) -> bool:
        one, other = (checkbox_at(screen, point) or control_at(screen, point) for point in (first, second))
        return one is other and (one is not None or max(abs(first[0] - second[0]), abs(first[1] - second[1])) <= 30)

    match a, b:
        case Click(), Click():
            return (a.button, a.count, a.keys) == (b.button, b.count, b.keys) and same_target((a.x, a.y), (b.x, b.y))
        case Hover(), Hover():
            return same_target((a.x, a.y), (b.x, b.y))
        case Read(), Read():
            return (a.name, a.table) == (b.name, b.table) and same_target((a.x, a.y), (b.x, b.y))
        case Open(), Open():
            return a == b
        case Drag(), Drag():
            return same_target((a.x, a.y), (b.x, b.y)) and same_target((a.to_x, a.to_y), (b.to_x, b.to_y))
        case Scroll(), Scroll():
            return (a.dx > 0, a.dx < 0, a.dy > 0, a.dy < 0) == (b.dx > 0, b.dx < 0, b.dy > 0, b.dy < 0)
        case Type(), Type():
            return a.text == b.text
        case Key(), Key():
            return a.parts == b.parts
    return isinstance(a, Wait) and isinstance(b, Wait)


@dataclass
class Question:
    """An action, and all that the guard goes by."""

    action: Action
    screen: Screen
    varying: Set[str]
    tree: Iterable[Node] | None
    source: StoredStep | None
    """The remembered step that it follows."""
    doubt: str | None
    lap: Lap | None = None
    was_read: bool = False
    effect: str | None = None
    """What its line is known to destroy."""
    sets: bool = False
    """Whether its line only gives a field a value."""


class Guard:
    def __init__(
        self,
        experience: Experience,
        words: Iterable[str],
        unsaved: list[tuple[Screen, ApprovalKey]] | None = None,
        given: Iterable[str] = (),
    ) -> None:
        """`unsaved` holds the approvals of an agent that does not learn; `given`, the values that the caller gave."""
        self._experience, self.words, self._unsaved, self._given = experience, tuple(words), unsaved, list(given)
        self._asked: object = None
        self._allowed: set[object] = set()
        """The loops, and the addresses that were read, which are approved for this run."""

    def objection(self, question: Question) -> str | None:
        """Why an action needs approval; None if it needs none, or has it."""
        action, screen, doubt, lap = question.action, question.screen, question.doubt, question.lap
        risk = danger(action, screen, self.words, question.tree, question.sets) or (
            question.effect if self.words else None
        )
        self._asked = action if question.was_read else lap.number if lap and risk and not doubt else None
        if self._asked is not None:
            rounds = f"{risk}, and the loop does it for {counted(lap.rounds, 'row')}" if lap else None
            return None if self._asked in self._allowed else doubt or rounds
        reason = "; ".join(filter(None, [risk, doubt])) or None
        if isinstance(action, Open) and action.origin and action.origin not in self._experience.opened_origins():
            reason = f"{action.origin} was never opened in a demonstration"
        source = question.source or self._experience.untrusted_source(action)  # a policy may hand on a recalled action
        if reason is None and source is not None and not source.trusted and not isinstance(action, Wait):
            whose = f"the model {source.model}, in {source.task!r}, and nobody has approved it"
            reason = f"it comes from {whose if source.model else f'a session of {source.task!r} that is not trusted'}"
        if reason is None:
            return None
        views = source and (source.before, screen, question.varying)
        is_home = bool(views and (resembles(*views) or (not doubt and shares(*views) >= 0.5)))
        return None if self._is_approved(question, source, is_home, risk is not None) else reason

    def approve(self, action: Action, screen: Screen) -> None:
        if self._asked is not None:
            self._allowed.add(self._asked)
            return
        row = _row_of(action, screen)
        key = approval_key(action, screen, () if self._is_given(text_of(row)) else row)
        if self._unsaved is None:
            self._experience.approve(screen.frame, key.control, key.action)
        else:
            self._unsaved.append((screen, key))

    def _is_given(self, subject: str) -> bool:
        return any(len(value) > 1 and contains(subject, value) for value in self._given)

    def _is_approved(self, question: Question, source: StoredStep | None, is_home: bool, is_risky: bool) -> bool:
        """Whether a person showed or approved the action. To destroy another record, the caller must name it."""
        action, screen, row = question.action, question.screen, _row_of(question.action, question.screen)
        subject = text_of(row) or (_subject(screen) if is_risky else "")
        any_record = not is_risky or self._is_given(subject)
        general, own = approval_key(action, screen), approval_key(action, screen, row)

        def is_about_it(other: Screen) -> bool:
            return any_record or bool(row) or _subject(other) == subject or same_label(_subject(other), subject)

        def does_it(step: StoredStep) -> bool:
            its_row = _row_of(step.action, step.before) if step.action and not any_record else ()
            done = step.action and approval_key(step.action, step.before, its_row)
            return done == (general if any_record else own) and is_about_it(step.before)

        def shows(step: StoredStep) -> bool:
            return step.trusted and step.kind != RUN and does_it(step)

        if source is not None and is_home and shows(source):
            return True
        # An approval without a row stands for the row of the step that was followed.
        keys = {own, *([general] if any_record or (source and does_it(source)) else [])}
        screens = [s for key in keys for s in self._experience.approved_screens(*key[:2]) if _has_numbers(s, key)]
        screens += [other for other, key in self._unsaved or () if key in keys]
        return any(is_same(other, screen, question.varying) and is_about_it(other) for other in screens) or any(
            shows(step) and is_same(step.before, screen, question.varying)
            for step in self._experience.shown_near(screen)
        )
