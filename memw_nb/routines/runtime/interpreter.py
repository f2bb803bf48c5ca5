"""The one interpreter. It decides from the routine and the present screen, and yields each action to be sent."""

from collections.abc import Callable, Container, Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Protocol

from memw_nb import limits
from memw_nb.perception.layers import top_layer
from memw_nb.perception.locate import Obstacle
from memw_nb.perception.scene import Scene
from memw_nb.perception.targets import control_at
from memw_nb.perception.text import is_unfinished
from memw_nb.perception.tokens import Token
from memw_nb.routines.language import syntax
from memw_nb.routines.language.forms import Unfit, Values, fill, state_in
from memw_nb.routines.language.routine import Routine
from memw_nb.routines.language.syntax import Block, Do, ForEach, Line, Step, Test, Value, names_in
from memw_nb.routines.language.vocabulary import FAILING, dialog_text, headline, says
from memw_nb.routines.queries.checks import Observation, Verdict, judge, judge_test
from memw_nb.routines.queries.contents import taken_from
from memw_nb.routines.queries.finder import Env, is_record
from memw_nb.routines.queries.surroundings import held_by, is_exact
from memw_nb.routines.runtime import entries, evidence
from memw_nb.routines.runtime.blocks import condition_holds, loop_values
from memw_nb.routines.runtime.controls import Setting
from memw_nb.routines.runtime.driver import (
    AID,
    HANDLER,
    PATIENCE,
    Desk,
    Driver,
    Fault,
    Interruption,
    Move,
    Moves,
    NotFound,
    Stuck,
)
from memw_nb.routines.runtime.place import Held, Lap, Place, Sent, Todo
from memw_nb.routines.runtime.progress import lines_done
from memw_nb.routines.runtime.readers import Cells, as_dataframe, read_table, sure_text
from memw_nb.routines.runtime.search import locate
from memw_nb.routines.runtime.steps import keys_for, move_for
from memw_nb.sessions.actions import Action, Click, Key, Read, Wait, placeholder

MOST_HANDLERS = 5
"""In a row, with no step of the task between them."""
_ACKNOWLEDGE = Block("whenever", (), body=(Do(Step("press", detail="enter")),))
_PASSIVE = ("read", "wait", "hover", "scroll", "stop")


class Guide(Protocol):
    """What a memory adds to a routine's text. It can make a run stop or wait, but never go against the text."""

    @property
    def handlers(self) -> tuple[Block, ...]:
        """Those that other tasks have taught."""

    def recognises(self, line: Line, screen: Scene) -> bool | None: ...

    def objection(self, line: Line, screen: Scene) -> str | None: ...

    def usual_seconds(self, line: Line) -> float: ...


@dataclass(frozen=True)
class Advice:
    """The next action; or that the task is done; or why it is stuck."""

    why: str
    todo: Todo | None = None
    move: Move | None = None
    stuck: Stuck | None = None

    @property
    def action(self) -> Action | None:
        return self.move.action if self.move else None

    @property
    def line(self) -> Line | None:
        return self.todo.line if self.todo else None

    @property
    def is_done(self) -> bool:
        return self.move is None and self.stuck is None

    def alternatives(self, screen: Scene) -> list[Token]:
        """The controls that could be a missing click's target under another name. A record has none."""
        stuck, line = self.stuck, self.line
        if not (isinstance(stuck, NotFound) and stuck.found.is_absent and isinstance(line, Do) and line.step.is_click):
            return []
        tokens = top_layer(screen) if not (is_record(stuck.target) or names_in(stuck.target)) else ()
        return [t for t in tokens if t.text and not t.flags & {"data", "value", "disabled", "heading", "label"}]

    @property
    def role(self) -> str:
        return AID if self.move and self.move.role == AID else self.todo.role if self.todo else AID


class Interpreter:
    """Call `advise`; then `begin` before its action is sent, and `took` after. After any other action, `went_aside`."""

    def __init__(
        self, routine: Routine, task: str, values: Values, desk: Desk, guide: Guide, given: Container[str] = ()
    ) -> None:
        """`given` has the names whose values the caller gave."""
        self.routine, self.task, self.desk, self.guide, self._given = routine, task, desk, guide, given
        self.handlers = list(routine._handlers)
        self.place = Place(tuple(map(Todo, routine._lines)), dict(values))
        self._kept = copy(self.place)
        """The place after the last thing that happened for good. A choice that was only proposed is made anew."""
        self._moves: Iterator[Move] | None = None
        self._advice: tuple[Advice, Scene] | None = None
        self._first_view: Scene | None = None
        self.on_finished: Callable[[Todo, bool | None], None] = lambda *_: None
        """Told of each step that ends, and whether it was proven."""

    @property
    def due(self) -> Do | None:
        """The step that is next, or whose effect is awaited."""
        todo = self.place.todo
        return todo[0].line if todo and isinstance(todo[0].line, Do) else None

    @property
    def may_have_saved(self) -> bool:
        """Whether a step that saves has been sent, and the program neither confirmed nor refused it."""
        stuck, due = self._advice[0].stuck if self._advice else None, self.due
        is_refused = isinstance(stuck, Fault) and stuck.is_refusal
        is_open = due is not None and self.place.head.sent is not None and self.saves(self.place.head)
        return not is_refused and (is_open or self.place.unproven is not None)

    def advise(self) -> Advice:
        """The next advice. It may wait and look, but does nothing to the program."""
        if self._advice and self._advice[1].tokens != self.desk.screen.tokens:
            self.restart(is_lost=self._advice[0].stuck is not None)
        if self._advice is None:
            self._moves = self._moves or self._program()
            try:
                move = next(self._moves)
                head = self.place.head
                advice = Advice(f"{_called(head)}: {move.why}", head, move)
            except StopIteration:
                advice = Advice(f"the evidence: {self.place.evidence}")
            except (Stuck, Unfit) as why:
                advice = self._stuck(why if isinstance(why, Stuck) else Stuck(str(why)))
            except BaseException:
                self.restart()
                raise
            self._advice = advice, self.desk.screen
        return self._advice[0]

    def _stuck(self, stuck: Stuck) -> Advice:
        head = next(iter(self.place.todo), None)
        if isinstance(stuck, Fault) and not stuck.is_refusal:
            way_on = "If that is fine, call run.accept(); else put it right with run.correct(action)"
        elif isinstance(stuck, Fault):
            way_on = "Put it right with run.correct(action)"
        else:
            way_on = "Show it what to do with run.correct(action), or leave the step out with run.skip()" * bool(head)
        where = f"{'after' if isinstance(stuck, Fault) else 'at'} {_called(head)}, " if head else ""
        return Advice(f"{where}{stuck}. {way_on}".strip(" ."), head, stuck=stuck)

    def restart(self, is_lost: bool = False) -> None:
        """Drop what was only proposed, and go on from the last action that was sent or step that ended."""
        self._kept.is_lost |= is_lost
        self.place, self._moves, self._advice = copy(self._kept), None, None

    def mark(self) -> Sent:
        """How things stand before an action."""
        desk, head = self.desk, next(iter(self.place.todo), None)
        is_long = head is not None and self.saves(head) and bool(desk.screen.layout.scroll_areas)
        views = [desk.screen, self._first_view, desk.whole() if is_long else None]
        return Sent(tuple(dict.fromkeys(view for view in views if view)), desk.sent, desk.count_downloads())

    def begin(self, advice: Advice) -> None:
        """Note that an action is about to be sent. From now on it counts as possibly sent, whatever interrupts it."""
        place = self.place
        if advice.role != AID and place.head.sent is None:
            place.replace_head(replace(place.head, sent=(advice.role != HANDLER and place.left) or self.mark()))
        if isinstance(click := advice.action, Click) and (control := control_at(self.desk.screen, (click.x, click.y))):
            place.tried |= {control}
        place.is_lost, self._advice = False, None
        self._keep()

    def took(self) -> None:
        """Note that the desktop has taken the action."""
        if self.place.todo and (sent := self.place.head.sent):
            self.place.replace_head(replace(self.place.head, sent=sent._replace(is_sure=True)))
            self._keep()

    def went_aside(self) -> None:
        """Note an action that was no step of the routine, so that the place is looked for again."""
        self.restart(is_lost=True)

    def go_back(self, place: Place) -> None:
        self._kept = copy(place)
        self.went_aside()

    def revise(self, *lines: Line, sent: Sent | None = None) -> None:
        """Put other lines in the place of the one that is due, for this run. With `sent`, the first has been sent."""
        head = self.place.head
        todo = list(head.then(tuple(replace(line, number=head.line.number) for line in lines)))
        todo[:1] = [replace(each, sent=sent._replace(is_sure=True)) for each in todo[:1]] if sent else todo[:1]
        self.place.replace_head(*todo)
        self.place.is_lost = False
        self._keep()
        self.restart()

    def skip(self) -> None:
        """Leave out the line that is due. If it saves, the run can no longer end as done."""
        head = self.place.head
        if head.role != HANDLER and isinstance(head.line, Do) and self.saves(head):
            self.place.failure = f"step {head.line.number} saves, and was skipped, so the task is not done"
        self.revise()

    def accept(self) -> bool:
        """Take a person's word for the step in doubt, this once. Gives False where the program itself said no."""
        told, now = self._advice and self._advice[0], self.advise()
        # Any change of the screen makes a `set` begin again, but the person's word still holds for it.
        stuck = told.stuck if told and now.move and now.line is told.line else now.stuck
        if not isinstance(stuck, Fault) or stuck.is_refusal:
            return False
        self.place.unproven, self.place.evidence = None, "a person accepted the last step"
        if self.place.todo:
            self._finish(Verdict(True, self.place.evidence))
        self._keep()
        self.restart()
        return True

    def note_reading(self, name: str, value: str | Cells) -> None:
        for place in (self.place, self._kept):
            place.readings = {**place.readings, name: value if isinstance(value, str) else as_dataframe(value)}
        if isinstance(value, str):
            self.note_value(name, value)

    def note_value(self, name: str, value: str) -> None:
        for place in (self.place, self._kept):
            place.values = {**place.values, name: value}

    def env(self, todo: Todo) -> Env:
        return Env({**self.place.values, **todo.values}, self.task, tried=self.place.tried)

    def saves(self, todo: Todo) -> bool:
        """Whether a line saves: it says so, or it is the last that acts, which a written routine need not mark."""
        if not isinstance(line := todo.line, Do) or todo.role == HANDLER:
            return False
        later = (each.line for each in self.place.todo[1:])
        is_last = all(isinstance(each, Do) and each.step.verb in _PASSIVE for each in later)
        return line.saves or (is_last and line.step.verb not in _PASSIVE)

    def _keep(self) -> None:
        self._kept = copy(self.place)

    def _program(self) -> Moves[None]:
        while self.place.todo:
            head = self.place.head
            patience = max(PATIENCE, 3 * self.guide.usual_seconds(head.line))
            driver = Driver(self.desk, self.env(head), patience, lambda: self._due_handler(is_held_up=True))
            driver.may_leave_page = self.desk.is_live and not (self.place.held or head.lap or head.sent)
            try:
                if head.sent is None and self._due_handler():
                    raise Interruption
                if self.place.is_lost and head.sent is None and head.role != HANDLER and self._find_place(driver):
                    continue
                yield from self._line(head, driver)
            except Interruption:
                self._interrupt()
        if self.place.failure or not self.routine._lines:
            raise Stuck(self.place.failure or "the task has no routine")
        if line := self.place.unproven:
            raise Fault(f"nothing shows that step {line.number} ({line}) took: no check follows it", is_sure=False)

    def _due_handler(self, is_held_up: bool = False) -> Block | None:
        """The handler whose check holds. Other tasks' ones, and a page's notice, count only once it `is_held_up`."""
        if not self.place.todo or self.place.head.role == HANDLER:
            return None
        moment = Observation(self.desk.screen, Env(self.place.values))
        handlers = [*self.handlers, *(self.guide.handlers if is_held_up else ())]
        handler = next((each for each in handlers if _holds(each.check, moment)), None)
        is_notice = is_held_up and self.desk.shows_alert() and not says(dialog_text(self.desk.screen), FAILING)
        return handler or (_ACKNOWLEDGE if is_notice else None)

    def _interrupt(self) -> None:
        if (handler := self._due_handler(is_held_up=True)) is None:
            return
        if self.place.handled >= MOST_HANDLERS:
            raise Stuck(f"what is in the way keeps coming back, after {MOST_HANDLERS} tries of: {handler}")
        self.place.handled += 1
        self.place.todo = (*(Todo(line, role=HANDLER) for line in handler.body), *self.place.todo)

    def _find_place(self, driver: Driver) -> bool:
        """Pass over what is done already. Gives whether there was any."""
        place, screen = self.place, self.desk.screen
        secrets = {name for name, value in place.values.items() if value == placeholder(name)}
        done = lines_done(place.todo, screen, driver.env, self.guide.recognises, secrets, self._given)
        place.todo, place.is_lost, due = place.todo[done:], False, self.due
        if due and (why := self.guide.objection(due, screen)):
            raise Stuck(why)
        if done or due is None or self.guide.recognises(due, screen) is not False:
            return done > 0
        target = due.step.target

        def can_begin() -> bool:
            known = self.guide.recognises(due, self.desk.screen)
            return bool(known or (target and not (is_record(target) or driver.find(target).is_absent)))

        # On a screen that it does not know, keys could go astray, and a search would be in vain.
        is_needed = due.step.verb not in ("open", "wait") and not (target and is_record(target))
        if is_needed and not self.desk.screen.layout.scroll_areas and not driver.wait(can_begin):
            why = f"no step of this task fits {headline(self.desk.screen)}"
            if target is None:
                raise Stuck(f"{why}, so keys could go astray")
            raise NotFound(f"{why}: {driver.words(target)} is {Obstacle.ABSENT.value}", target, driver.find(target))
        return False

    def _line(self, todo: Todo, driver: Driver) -> Moves[None]:
        line = todo.line
        if isinstance(line, Do):
            yield from self._do(todo, line, driver)
        elif isinstance(line, ForEach):
            listed = yield from loop_values(line, driver)
            lap = Lap(line.number, len(listed))
            rounds = (todo.then(line.body, values={**todo.values, line.name: each}, lap=lap) for each in listed)
            self.place.replace_head(*(each for own in rounds for each in own))
        elif isinstance(line, Block):
            holds = yield from condition_holds(line, driver)
            if line.keyword == "until":
                self._until(todo, holds, driver)
            else:
                self.place.replace_head(*todo.then(line.body if holds else line.otherwise))

    def _until(self, todo: Todo, holds: bool, driver: Driver) -> None:
        assert isinstance(todo.line, Block)
        if holds:
            self.place.replace_head()
            self.place.tried = frozenset()
            if todo.seen and not (self.place.unproven and self.place.unproven.saves):
                self.place.unproven, self.place.evidence = None, driver.words(todo.line.check[0])
            return
        state = hash((self.desk.screen.tokens, self.place.tried if todo.seen else frozenset()))
        if len(todo.seen) >= limits.ROUNDS or state in todo.seen:
            how = (
                "the screen is as it was in an earlier round"
                if state in todo.seen
                else f"{limits.ROUNDS} rounds are spent"
            )
            raise Stuck(f"{how}, so it comes no nearer to its goal: {driver.words(todo.line.check[0])}")
        self.place.tried = self.place.tried if todo.seen else frozenset()
        self.place.replace_head(*todo.then(todo.line.body), replace(todo, seen=(*todo.seen, state)))

    def _do(self, todo: Todo, line: Do, driver: Driver) -> Moves[None]:
        step, self._first_view = line.step, self.desk.screen
        if step.verb == "stop":
            raise Stuck(fill(step.value or Value(()), driver.env.values))
        if step.verb in ("set", "read", "wait"):
            operator: Any = {"set": self._set, "read": self._read, "wait": self._wait}[step.verb]
            yield from operator(line, driver)
        elif todo.sent is None:
            yield from self._leave_field(line)
            if self._ends_without_question(line, driver) or self._set_again(line, driver):
                return
            move = yield from move_for(driver, step)
            if not (isinstance(move.action, Action) and getattr(move.action, "text", None) == ""):
                yield move
        yield from self._verify(line, driver)

    def _set(self, line: Do, driver: Driver) -> Moves[None]:
        assert line.step.target and line.step.value
        target, keys = line.step.target, keys_for(line.step.value, driver.env.values)
        following = next((each.line.step for each in self.place.todo[1:2] if isinstance(each.line, Do)), Step(""))
        verb = "choose" if following.target and following.target.kind == "option" else following.verb
        before = driver.find(target).tokens
        earlier = held_by(self.desk.screen, before[0]) if before else ""
        setting = Setting(driver, target, keys, verb)
        control = yield from setting.moves()
        name = driver.words(target)
        others = [h for h in self.place.held if h.name != name and not ("radio" in control.flags and h.wanted == "on")]
        own = Held(replace(self.place.head, sent=None), name, keys.text, earlier, control.box, control.text)
        self.place.held = (*others, *([] if keys.secret or verb == "choose" or "toggle" in control.flags else [own]))
        if control.kind == "checkbox" and is_record(target) and state_in(keys.text) and self.desk.is_live:
            entries.require_selection(driver, control, self.place.held)
        if self.place.head.sent:
            is_figure = any(map(str.isdigit, keys.text)) and not any(map(str.isalpha, keys.text))
            # In a desktop's file chooser, Tab completes a name.
            self.place.is_editing = setting.has_typed and (is_figure or is_exact(self.desk.screen))
        self.place.evidence = f"{name} is {'set' if keys.secret else repr(keys.text)}"

    def _read(self, line: Do, driver: Driver) -> Moves[None]:
        assert line.step.target and line.step.value and line.step.value.slot
        target, name = line.step.target, line.step.value.slot.text
        value: str | Cells
        if target.kind == "table":
            value = yield from read_table(driver, target, line.step.end)
            x, y = (side // 2 for side in self.desk.screen.frame.size)
            x, y = next((token.point for token in driver.find(target).tokens), (x, y))
            why = f"the table has {len(value) - 1} rows"
        else:
            driver.env = replace(driver.env, capture=name)
            token = yield from locate(driver, target, may_be_disabled=True)
            if is_unfinished(token.text):
                driver.wait(lambda: any(not is_unfinished(each.text) for each in driver.find(target).tokens))
                token = yield from locate(driver, target, may_be_disabled=True)
            (x, y), what = token.point, str(target) if target.kind else driver.words(target)
            value = sure_text(taken_from(self.desk.screen, token, target, driver.env), what)
            why = f"{what} reads {value!r}"
        if target.nth != syntax.COUNT:  # a count is nowhere on the screen
            yield Move(Read(x, y, name, target.kind == "table"), why)
        self.note_reading(name, value)
        self.place.evidence, driver.env = why, self.env(self.place.head)

    def _wait(self, line: Do, driver: Driver) -> Moves[None]:
        if line.step.detail and self.place.head.sent is None:
            yield Move(Wait(float(line.step.detail)), "it is due")

    def _ends_without_question(self, line: Do, driver: Driver) -> bool:
        """End a step that answers a question, if none came and its effect shows. Gives whether it did."""
        last, target = self.place.last, line.step.target
        has_message = any(test.relation == syntax.APPEARS for test in line.check)
        if not (last and target and has_message and line.step.is_click and self.place.unproven) or is_record(target):
            return False

        def proof() -> Verdict:
            moment = Observation(self.desk.screen, driver.env, last.befores, self.desk.requests(last.since))
            verdicts = [judge_test(test, moment) for test in line.check if test.relation == syntax.APPEARS]
            return judge(line.check, moment) if all(each.holds for each in verdicts) else Verdict(False)

        if not driver.find(target).is_absent or self.desk.screen.dialog or not (verdict := proof()).holds:
            return False
        self._finish(verdict)
        return True

    def _leave_field(self, line: Do) -> Moves[None]:
        """Before a button, press Tab after a typed value: a field may change it only as it is left."""
        place, target = self.place, line.step.target
        if place.head.role == HANDLER or line.step.verb in _PASSIVE:
            return
        is_button = target is not None and target.kind != "option" and (target.kind == "button" or line.saves)
        was_editing, place.is_editing = place.is_editing, False
        if was_editing and is_button and line.step.is_click and self.desk.is_live:
            place.left, layers = self.mark(), len(self.desk.screen.layout.layers)
            yield Move(Key("tab"), "a field may change its value as it is left", AID)
            if len(self.desk.screen.layout.layers) > layers:
                yield Move(Key("shift+tab"), "the next field has opened its list", AID)

    def _set_again(self, line: Do, driver: Driver) -> bool:
        """Before a click or a key, queue the `set` of a value that has been lost. Gives whether there was one."""
        if line.step.verb in _PASSIVE or self.place.head.role == HANDLER or not self.desk.is_live:
            return False
        if (lost := entries.first_lost(driver, self.place.held)) is None:
            return False
        if lost.name in self.place.set_again:
            raise Stuck(f"{lost.name} has lost its value {lost.wanted!r} twice")
        self.place.set_again |= {lost.name}
        self.place.todo = (lost.todo, *self.place.todo)
        return True

    def _verify(self, line: Do, driver: Driver) -> Moves[None]:
        """Wait for a step's evidence, and end the step. Raises Fault if it failed, or saves and is not proven."""
        place, verb = self.place, line.step.verb
        sent = place.head.sent or (place.last if verb == "wait" else None)
        saves = self.saves(place.head) or (verb == "wait" and place.unproven is not None and bool(line.check))
        if sent is None and verb == "set":  # it held the value already
            return self._finish(Verdict(True, place.evidence))
        sent = sent or Sent((), self.desk.sent, self.desk.count_downloads(), True)
        if line.step.target and line.step.target.kind == "option" and sent.befores:
            evidence.require_choice(driver, line.step.target, sent.befores[0])
        verdict = yield from evidence.await_evidence(driver, line.check, sent, saves)
        only_looks = not line.saves and {test.relation for test in line.check} == {syntax.CHANGES}
        needs_proof = saves and (line.check or verdict.why) and not only_looks
        if verdict.holds is False or (verdict.holds is None and needs_proof):
            if saves and verdict.holds is False:
                place.replace_head(replace(place.head, sent=sent._replace(fault=sent.fault or verdict)))
                self._keep()
            raise Fault(verdict.why, verdict.holds is False, verdict.is_refusal)
        has_shown = verdict.holds or (sent.befores and sent.befores[0].tokens != self.desk.screen.tokens)
        if not (sent.is_sure or has_shown or verb in ("set", "read")):
            raise Fault("which was interrupted, the screen does not show whether that took", is_sure=False)
        is_own_proof = verb == "read" or (verb == "set" and not (place.unproven and place.unproven.saves))
        if verb not in (*_PASSIVE, "set") and place.head.role != HANDLER:
            entries.require_kept(driver, place.held if saves and self.desk.is_live else (), line)
            place.held = () if saves else entries.still_to_hold(driver, place.held, line)
            place.held += entries.typed_values(place.head, line, driver)
        self._finish(Verdict(True, place.evidence) if is_own_proof and not verdict.holds else verdict)

    def _finish(self, verdict: Verdict) -> None:
        place, head = self.place, self.place.head
        assert isinstance(head.line, Do)
        if head.role != HANDLER:
            place.handled, place.last, place.left = 0, head.sent or place.last, None
            if verdict.holds:
                only_left = place.saved and head.line.check == (Test(head.line.step.target or "", syntax.GONE),)
                place.unproven, place.evidence = (
                    None,
                    f"{place.saved}; then {verdict.why}" if only_left else verdict.why,
                )
                place.saved = verdict.why if head.line.saves and not only_left else place.saved
            elif head.line.step.verb not in (*_PASSIVE, "set") and not (place.unproven and place.unproven.saves):
                place.unproven = head.line
            place.set_again = frozenset() if head.line.saves else place.set_again
        place.replace_head()
        self._keep()
        self.on_finished(head, verdict.holds)


def _called(todo: Todo) -> str:
    return f"{'a handler' if todo.role == HANDLER else f'step {todo.line.number}'} ({str(todo.line).rstrip(':')})"


def _holds(check: tuple[Test, ...], moment: Observation) -> bool:
    try:
        return all(judge_test(test, moment).holds for test in check)
    except Unfit:  # it names a value that has not been read yet
        return False
