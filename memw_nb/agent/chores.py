"""What a routine does to a record, apart from its program's words; and the steps by which a screen could go on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from memw_nb.agent.bins import is_bin
from memw_nb.perception.boxes import Box, area, holds
from memw_nb.perception.layers import top_layer
from memw_nb.perception.layout import Row
from memw_nb.perception.scene import Scene
from memw_nb.perception.tokens import Token, face
from memw_nb.routines.language import syntax
from memw_nb.routines.language.forms import fill, number_in
from memw_nb.routines.language.routine import Routine
from memw_nb.routines.language.syntax import Block, Do, Scope, Step, Target, Value, names_in
from memw_nb.routines.language.vocabulary import BACKWARD, DECLINING, DESTRUCTIVE, EVERY, NEXT, says
from memw_nb.routines.queries import surroundings as near
from memw_nb.routines.queries.finder import Env, find, is_record, kind_of, look_of
from memw_nb.sessions.actions import Action, Click, Read, Type
from memw_nb.sessions.wording import without_values

ADD, CHANGE, REMOVE, READ = KINDS = ("add", "change", "remove", "read")
FIND, ENTER, COMMIT, RETURN = STAGES = ("find", "enter", "commit", "return")
"""To search for the record; to open its form and fill that in; to save or remove it; to go back to its list."""
RECORD = "this record"
"""Stands for the record's name as a label, since the name itself means nothing."""
GUESSED = "guessed in another program"
"""The note on a branch that a transfer has added to a routine."""
MOST_NAMESAKES = 5
_CHOICE = "choice"
_ICONS = ("trash", "delete", "remove", "edit", "pencil", "plus", "add", "ellipsis", "more", "eye", "check", "close")
_INERT = {"value", "label", "title", "data", "status"}
_ON, _ENTER_KEY = Value.of("on"), Step("press", detail="enter")


@dataclass(frozen=True)
class Chore:
    kind: str
    key: Value
    """Names the record."""
    lines: tuple[Do, ...]
    entries: tuple[Do, ...]
    """The lines that set or read the record's values."""

    @property
    def row(self) -> Target:
        return Target(syntax.ROW, self.key)

    @property
    def values(self) -> list[Value | None]:
        return [line.step.value for line in self.entries]

    def in_row(self, kind: str, label: str = "") -> Target:
        return Target(kind, Value.of(label) if label else None, scopes=(Scope(syntax.ROW_OF, self.key),))


def label_of(step: Step) -> str:
    """The words by which a step is matched: its control's label, or the fixed option that it chooses."""
    target = step.target
    if target and target.kind == "field" and step.verb == "set" and step.value and not names_in(step.value):
        return f"{(target.label and target.label.written('')) or ''} {step.value.written('')}".strip()
    if target is None or target.label is None:
        return ""
    return RECORD if names_in(target.label) else target.label.written("").strip(" :*")


def chore_of(routine: Routine) -> Chore | None:
    """A routine as a chore; None unless it adds, changes, removes or reads one record, and does nothing else."""
    shown = routine._lines
    while len(shown) == 1 and shown[0].note == GUESSED:
        shown = shown[0].otherwise
    if any(not isinstance(line, Do) and not (isinstance(line, Block) and line.keyword == "until") for line in shown):
        return None
    lines = _with_choices_as_sets([line for line in shown if isinstance(line, Do)])
    keyed = [(i, key) for i, line in enumerate(lines) if (key := _key_of(line.step.target))]
    gone = [test.subject for line in lines for test in line.check if test.relation == syntax.GONE]
    removes = bool(keyed) and (
        Target(syntax.ROW, keyed[0][1]) in gone or any(says(label_of(line.step), DESTRUCTIVE[:2]) for line in lines)
    )
    own = lines[keyed[0][0] :] if keyed else lines
    entries = [line for line in own if _is_entry(line.step) and (names_in(line.step.value) or not removes)]
    checked = [key for line in lines for test in line.check if (key := _key_of(test.subject))]
    keys = [key for _, key in keyed] or checked[:1] or [e.step.value for e in entries[:1] if e.step.value]
    verbs = {line.step.verb for line in entries}
    if len(set(keys)) != 1 or len(verbs) != (not removes) or (verbs == {"read"} and not keyed):
        return None
    kind = REMOVE if removes else READ if verbs == {"read"} else CHANGE if keyed else ADD
    chore = Chore(kind, keys[0], tuple(lines), tuple(entries))
    return chore if _is_whole(chore) else None


def _is_whole(chore: Chore) -> bool:
    """Whether the key and the entries hold all that the lines tell the program."""
    steps = [line.step for line in chore.lines]
    places = [i for i, line in enumerate(chore.lines) if line in chore.entries]
    amid = [step for step in steps[places[0] : places[-1]] if step.is_click] if places else []
    return (
        bool(names_in(chore.key))
        and set(names_in(steps)) <= set(names_in([chore.key, chore.values]))
        and not any(step.verb in ("type", "drag", "stop") for step in steps)
        and all(step.target and (step.target.kind == "field" or _goes_on(label_of(step))) for step in amid)
        and (chore.kind == REMOVE or sum(line.saves for line in chore.lines[places[0] :]) <= (chore.kind != READ))
    )


def _with_choices_as_sets(lines: list[Do]) -> list[Do]:
    """The lines, with each click on an option {kind} or a radio button of that name as a `set`."""
    found: list[Do] = []
    for line in lines:
        target, entered = line.step.target, names_in([each.step.value for each in found])
        slot = target.label.slot if target and target.label and not target.scopes else None
        if target and slot and slot.text not in entered and (entered or target.kind == "option"):
            opener = found.pop().step if line.step.is_click and found and found[-1].step.is_click else None
            label = label_of(opener) if opener and opener.target and opener.target.kind == "field" else slot.text
            line = replace(line, step=Step("set", Target("field", Value.of(label)), target.label, detail=_CHOICE))
        found.append(line)
    return found


def _key_of(target: object) -> Value | None:
    if not isinstance(target, Target) or not is_record(target):
        return None
    values = [
        *(scope.value for scope in target.scopes if scope.relation in (syntax.ROW_OF, syntax.ROW_WHOSE)),
        target.label,
    ]
    return next((value for value in values if value and value.slot), None)


def _is_entry(step: Step) -> bool:
    """Whether a step sets or reads a value. A checkbox that only its row names selects that row instead."""
    selects = step.target is not None and step.target.kind == "checkbox" and is_record(step.target)
    return step.verb in ("set", "read") and step.target is not None and not selects and step.target.kind != "table"


def _goes_on(label: str) -> bool:
    return says(label.partition(" ")[0], (NEXT[0], "continue")) is not None


class Option(NamedTuple):
    """A step that could be taken on a screen."""

    step: Step
    token: Token
    label: str
    in_row: bool = False
    suits: int = 0
    """1 if its field holds a number and is to be given one, or neither; -1 if just one is; 0 if it is empty."""
    unlock: Step | None = None
    """What must be done first, where its field is disabled."""

    @property
    def only_picks(self) -> bool:
        """Whether it ticks the record, or clicks its name."""
        return self.in_row and (self.label == RECORD or self.token.kind == "checkbox")


def option_of(action: Action, options: Sequence[Option]) -> Option | None:
    """The option that an action takes, or begins to take."""
    if isinstance(action, Click | Read):
        alike = (each for each in options if (each.step.verb == "read") == isinstance(action, Read))
        hit = [each for each in alike if holds(each.token.box, (action.x, action.y))]
        return min(hit, key=lambda each: (not each.step.is_click, area(each.token.box)), default=None)
    focused = (each for each in options if each.token.kind == "field" and "focused" in each.token.flags)
    return next(focused, None) if isinstance(action, Type) and action.name else None


@dataclass
class Progress:
    """How far a chore has come in another program."""

    chore: Chore
    env: Env
    first: Scene
    """The screen on which it began."""
    steps: list[Step] = field(default_factory=list)
    tried: frozenset[tuple[str, Box]] = frozenset()
    is_picked: bool = False
    """Whether the record has been opened or selected."""
    is_sent: bool = False
    """Whether a step that may have saved the entries has been taken."""

    @property
    def pending(self) -> list[Do]:
        done, left = Counter(step.value for step in self.steps if _is_entry(step)), []
        for line in self.chore.entries:
            done[line.step.value] -= 1
            left += [line] * (done[line.step.value] < 0)
        return left

    @property
    def wording(self) -> str:
        return without_values(self.env.task)

    def take(self, option: Option, has_changed: bool = True) -> None:
        self.steps = [*self.steps, *filter(None, [option.unlock, option.step])]
        self.steps += [_ENTER_KEY] * (option.step.value == self.chore.key and self.chore.kind != ADD)
        self.tried |= {(option.label, option.token.box)}
        self.is_picked |= option.in_row and has_changed

    def stage(self, scene: Scene) -> str:
        if self.chore.kind != ADD and not self.is_picked and not self.row(scene):
            return FIND
        return ENTER if self.pending else RETURN if self.is_sent else COMMIT

    def aims(self, stage: str) -> list[Do]:
        """The remembered lines that did this stage's work."""
        lines, entries = list(self.chore.lines), self.chore.entries
        if stage == FIND:
            return lines[:1]
        if stage == ENTER:
            return [*(line for line in lines[: lines.index(entries[0])] if line.step.is_click), self.pending[0]]
        later = lines[lines.index(entries[-1]) + 1 :] if entries else lines
        return [line for line in later if line.step.target] or lines[-1:]

    def row(self, scene: Scene) -> list[Token]:
        """What stands in the record's row or card, if the screen lists it exactly once."""
        keys = find(self.chore.row, scene, self.env).keys
        found = scene.layout.records_at(keys[0].point) if len(keys) == 1 else None
        is_listed = found and (near.column_of(scene, keys[0]) or not (self.is_picked or "value" in keys[0].flags))
        return near.row_of(scene, keys[0]) if is_listed else []

    def is_new(self, token: Token) -> bool:
        """Whether the first screen lacked a token, or had it disabled."""
        old = ((t.kind, t.text, t.box[0]) for t in self.first.tokens if "disabled" not in t.flags)
        return (token.kind, token.text, token.box[0]) not in old

    def options(self, scene: Scene) -> list[Option]:
        """The safe steps that a screen offers for the present stage. None acts on another record."""
        stage, row = self.stage(scene), self.row(scene)
        free, top = _outside_records(scene, row), set(top_layer(scene))
        row = [token for token in row if token in top]
        if stage == FIND:
            fields = [t for t in free if t.kind == "field" and not t.flags & {"choice", "disabled", "readonly"}]
            found = [self._option("set", t, scene, self.chore.key) for t in fields if near.main_header(scene)]
        else:
            free = free if self.is_picked or self.chore.kind == ADD else []
            found = list(self._entries(scene, row, free))
            # A form with too few fields is for something else, unless it goes on.
            is_roomy = len(found) >= len(self.pending) or any(_goes_on(token.text) for token in free)
            found = found if is_roomy else []
            has_form = any(t.kind == "field" and "disabled" not in t.flags and self.is_new(t) for t in free)
            has_form |= any(option and option.unlock for option in found)
            clicks = filter(None, self._clicks(scene, row if stage != RETURN else [], free))
            found += [option for option in clicks if self._is_safe(option, stage, has_form)]
        return [each for each in found if each and (each.label, each.token.box) not in self.tried]

    def _entries(self, scene: Scene, row: list[Token], free: list[Token]) -> Iterator[Option | None]:
        for step in (line.step for line in self.pending[:1]):
            kind = "checkbox" if step.target and step.target.kind == "checkbox" else "field"
            used = {each.target for each in self.steps}
            for token in (t for t in free if t.kind == kind and t.text and step.detail in ("", *t.flags)):
                # A text in a new record's field means that the form is another record's.
                held = near.held_by(scene, token)
                is_taken = "choice" not in token.flags and any(map(str.isalpha, held))
                option = self._option(step.verb, token, scene, step.value)
                if option and option.step.target not in used and not (self.chore.kind == ADD and is_taken):
                    option = option._replace(suits=self._suits(held, step))
                    is_locked = "disabled" in token.flags and step.verb == "set"
                    yield self._unlocked(option, scene) if is_locked else option
            # A cell may not open at all, so to edit one is never the first try.
            has_cells = self.chore.kind == READ or (self.chore.kind == CHANGE and self.tried)
            for name in filter(None, map(near.heading, _header(scene, row) if has_cells else ())):
                for cell in find(target := self.chore.in_row("", name), scene, self.env).tokens[:1]:
                    yield Option(Step(step.verb, target, step.value), cell, name, True, self._suits(cell.text, step))

    def _suits(self, held: str, step: Step) -> int:
        if not (held and step.value and step.verb == "set"):
            return 0
        return 1 if (number_in(held) is None) == (number_in(fill(step.value, self.env.values)) is None) else -1

    def _unlocked(self, option: Option, scene: Scene) -> Option | None:
        box = Target("checkbox", scopes=(Scope(syntax.ROW_OF, Value.of(option.token.text)),))
        return None if find(box, scene, self.env).obstacle else option._replace(unlock=Step("set", box, _ON))

    def _clicks(self, scene: Scene, row: list[Token], free: list[Token]) -> Iterator[Option | None]:
        own, keys = row if self.chore.kind != ADD else [], find(self.chore.row, scene, self.env).keys
        for token in (token for token in dict.fromkeys([*own, *free]) if "disabled" not in token.flags):
            is_key = token in own and token in keys
            may_be_a_link = "menu" in token.flags or not (near.is_exact(scene) or token.flags & _INERT)
            if token.kind == "checkbox":
                if token in own and "ticked" not in token.flags and not self.is_picked:
                    yield self._option("set", token, scene, _ON, in_row=True)
            elif token.kind == "field":  # it may list what can be done to the selected rows
                if self.chore.kind == REMOVE and "choice" in token.flags and own and token not in own:
                    yield self._option("click", token, scene, None)
            elif is_key or kind_of(token) != "text" or may_be_a_link:
                yield self._option("click", token, scene, None, token in own, is_key)

    def _is_safe(self, option: Option, stage: str, has_form: bool) -> bool:
        """Whether a click can neither destroy what was not shown, nor save the record half entered, or twice."""
        chore, shown = self.chore, [label_of(line.step) for line in self.chore.lines]
        if says(option.label, DESTRUCTIVE):
            is_shown = any(says(label, DESTRUCTIVE) for label in shown) or (chore.kind == REMOVE and "" in shown)
            return is_shown and not says(option.label, EVERY)
        if says(option.label, DECLINING) or stage == RETURN:
            return stage == RETURN and bool(
                says(option.label, DECLINING + BACKWARD) or not self.is_new(option.token) or not has_form
            )
        if stage == ENTER and (has_form or self.pending != list(chore.entries)):
            return _goes_on(option.label)
        has_clicked = any(step.is_click and not _goes_on(label_of(step)) for step in self.steps[-1:])
        may_save = has_form and option.token.kind != "text" and self.is_new(option.token)
        return not (may_save and (option.label not in shown if chore.kind == REMOVE else has_clicked))

    def _option(
        self, verb: str, token: Token, scene: Scene, value: Value | None, in_row: bool = False, is_key: bool = False
    ) -> Option | None:
        """A token's option, with the simplest target that names just this token; None if no target does."""
        kind, text = kind_of(token), "" if in_row and token.kind == "checkbox" else token.text
        plain = self.chore.in_row(kind, text) if in_row else Target(kind, Value.of(text) if text else None)
        plain = Target(kind, self.chore.key) if is_key else plain
        alike = replace(plain, look=look_of(token)) if token.shape and not text and kind == "icon" else plain
        for target in (alike, *(replace(plain, nth=nth) for nth in range(1, MOST_NAMESAKES + 1))):
            if [t.box for t in find(target, scene, self.env).tokens] == [token.box]:
                label = RECORD if is_key else text.strip(" :*") or (_icon_name(token, scene) if kind == "icon" else "")
                return Option(Step(verb, target, value), token, label, in_row)
        return None


def _icon_name(icon: Token, scene: Scene) -> str:
    """A word for an icon without a label: what the page's code calls it, or what its outline shows."""
    coded = " ".join(node.value for node in scene.frame.tree or () if (node.role, node.box) == ("icon", icon.box))
    return says(coded, _ICONS) or ("delete" if icon.shape and is_bin(scene.pixels, face(icon)) else "")


def _header(scene: Scene, row: list[Token]) -> Row:
    table = near.table_of(scene, row[0]) if row else None
    return table.header if table else ()


def _outside_records(scene: Scene, row: list[Token]) -> list[Token]:
    """The tokens that take input, without the rows and headers of tables, and the cards beside the record's."""
    found = scene.layout.records_at(row[0].point) if row else None
    rows = [each for table in scene.layout.tables if table.header for each in (table.header, *table.rows)]
    listed = {token for each in (*rows, *(found[1] if found else ())) for cell in each for token in cell.tokens}
    return [t for t in top_layer(scene) if "menu" in t.flags or (t not in listed and "notification" not in t.flags)]
