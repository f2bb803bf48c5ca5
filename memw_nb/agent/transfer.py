"""Doing a routine's chore in a program where it was never shown: each line is guessed, and the interpreter runs it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from memw_nb.agent.chores import ADD, COMMIT, FIND, GUESSED, READ, REMOVE, RETURN, Option, Progress, chore_of, option_of
from memw_nb.perception.layers import top_layer
from memw_nb.perception.scene import Scene
from memw_nb.perception.text import same_wording
from memw_nb.routines.language import syntax
from memw_nb.routines.language.forms import fill
from memw_nb.routines.language.routine import lines_of, revised
from memw_nb.routines.language.syntax import Block, Check, Do, Line, Step, Test, Value, names_in
from memw_nb.routines.library import Known
from memw_nb.routines.queries import surroundings as near
from memw_nb.routines.queries.checks import Observation, has_failed, judge_test, writes
from memw_nb.routines.queries.finder import Env, find, saying
from memw_nb.routines.queries.recognition import shares
from memw_nb.routines.runtime.driver import PATIENCE, STEP, Fault, NotFound
from memw_nb.routines.runtime.interpreter import Advice, Interpreter
from memw_nb.routines.runtime.place import Todo
from memw_nb.sessions.actions import Action

MOST_CLICKS, MOST_ESCAPES = 8, 2
ALIKE = 0.7
"""The share of the first screen's text by which a list without a header is known again."""
_STOP = Do(Step("stop", value=Value.of("there is no further guess")))
_PAUSE = Block("if", (), body=(_STOP,))
"""It follows each guess. As a block, it keeps the interpreter from taking the guess for the task's last step."""


class Guess(NamedTuple):
    option: Option
    like: Do
    """The remembered line that it stands for."""
    confidence: float

    def may_save(self, step: Step) -> bool:
        """Whether a step could save. In a strange program, only reading and filling in a field are known not to."""
        return step.verb != "read" and not (
            step == self.option.step and step.verb == "set" and self.option.token.kind == "field"
        )

    def __str__(self) -> str:
        return f"a guess ({self.confidence:.2f}) by analogy with step {self.like.number} ({self.like})"


Guesser = Callable[[Progress, str, Sequence[Option]], Guess | None]
"""It is given the stage and the options, and answers None if it is not sure of any."""


class Transfer:
    """One run's guesses. Once they have begun, they alone give the interpreter its lines."""

    def __init__(self, known: Known, interpreter: Interpreter) -> None:
        self.known, self.interpreter, self._desk = known, interpreter, interpreter.desk
        self.progress: Progress | None = None
        self.guess: Guess | None = None
        """The one that is under way."""
        self.first: Scene | None = None
        """The run's first screen."""
        self._began: dict[int, int] = {}
        """By a step's place in the progress: how many actions had been sent before it."""
        self._seen: Scene | None = None
        self._has_searched, self._escapes = False, 0
        self._proof: Check | None = None
        self._is_repeatable = True

    def advise(self, guesser: Guesser) -> Advice:
        """The interpreter's advice, after giving it a guessed line wherever it has none that fits."""
        advice = self.interpreter.advise()
        if self.progress is None and not self._begin(advice, guesser):
            return advice
        while self._is_paused(advice := self.interpreter.advise()):
            if not self._go_on(guesser):
                self._put()
                why = f"{self._why_not()}. Show it what to do with run.correct(action)"
                return replace(self.interpreter.advise(), why=why)
        return advice

    def _why_not(self) -> str:
        assert self.progress is not None
        progress, stage = self.progress, self.progress.stage(self._desk.screen)
        if stage == FIND:
            return f"this program does not list {fill(progress.chore.key, progress.env.values)!r} exactly once"
        if stage == RETURN or self._writes(0):
            return "the guessed steps may have saved, but no list shows that the task is done"
        line = progress.aims(stage)[-1]
        return f"nothing here is a sure guess for step {line.number} ({line}) of the other program"

    def _is_paused(self, advice: Advice) -> bool:
        guess, progress = self.guess, self.progress
        if guess and progress and guess.option.token.kind == "cell" and isinstance(advice.stuck, Fault):
            is_shut = self._desk.sent <= max(self._began.values()) + 1  # only its double click was sent
            progress.tried |= {(guess.option.label, guess.option.token.box)}
            self.guess = None if is_shut else guess
            return is_shut
        return self._proof is None and (advice.todo is None or advice.line == _STOP)

    def _begin(self, advice: Advice, guesser: Guesser) -> bool:
        """Begin guessing if a control is missing, or a click had another effect than shown. Gives whether it did."""
        routine, stuck, todo, due = self.known.routine, advice.stuck, advice.todo, self.interpreter.due
        is_missing = isinstance(stuck, NotFound) and not stuck.found.keys[1:]
        sent = todo.sent if todo and due and isinstance(stuck, Fault) and due.step.verb != "set" else None
        chore = chore_of(routine)
        if not (chore and due and todo and todo.role == STEP and (is_missing or sent) and self._desk.is_live):
            return False
        if any(routine.defaults.get(name, "") is None for name in names_in(chore.lines)):
            return False  # a secret is typed only where it was shown
        done = [line.step for line in _lines_before(routine._lines, due)] + [due.step] * bool(sent)
        progress = Progress(
            chore, Env(self.interpreter.place.values, self.interpreter.task), self.first or self._desk.screen, done
        )
        progress.is_picked = any({*names_in(chore.key)} & {*names_in(step.target)} for step in done)
        if sent:
            self.progress, self._began = progress, {len(done) - 1: sent.since}
            self.interpreter.place.todo = (todo,)
            self.interpreter.revise(replace(due, check=()), _PAUSE, sent=sent._replace(fault=None))
        elif (done or not self._desk.screen.dialog) and (self._must_search(progress) or self._best(progress, guesser)):
            self.progress = progress
            self._put()
        return self.progress is not None

    def _go_on(self, guesser: Guesser) -> bool:
        """Give the interpreter what comes next: a search for the record, its proof, or a guess. False if nothing."""
        progress, screen = self.progress, self._desk.screen
        assert progress is not None
        if self.guess:
            progress.take(self.guess.option, self._seen is None or self._seen.tokens != screen.tokens)
        self.guess, chore = None, progress.chore
        if chore.kind == READ and not progress.pending:
            self._proof, self.interpreter.place.unproven = (), None
            self._put(then=())
            return True
        may_be_over = self._may_be_over(progress)
        if self._must_search(progress) or (may_be_over and not self._has_searched and not progress.row(screen)):
            self._has_searched = True
            self._put(Block("if", (Test(chore.row, syntax.THERE),)))
        elif may_be_over and (proof := self._record_check(progress)):
            self._proof = proof
            self._put(Do(Step("wait"), saves=True, check=proof), then=())
        elif may_be_over and chore.kind != REMOVE:
            return False  # it was saved, and the list does not show it
        elif len(progress.tried) < len(chore.entries) + MOST_CLICKS and (guess := self._best(progress, guesser)):
            self._follow(guess)
        elif self._is_astray(progress):
            progress.steps, self._escapes = progress.steps[:-1], self._escapes + 1
            self._put(Do(Step("press", detail="esc")))
        else:
            return False
        return True

    def _is_astray(self, progress: Progress) -> bool:
        """Whether the last guess only opened a menu or a dialog, in which nothing has been entered."""
        is_open = any(token.flags & {"menu", "popover", "modal"} for token in self._desk.screen.tokens)
        is_untouched = (
            bool(progress.steps) and progress.steps[-1].is_click and progress.pending == [*progress.chore.entries]
        )
        return is_open and is_untouched and self._escapes < MOST_ESCAPES and not self._writes(len(progress.steps) - 1)

    def _must_search(self, progress: Progress) -> bool:
        screen = self._desk.screen
        return not self._has_searched and progress.stage(screen) == FIND and bool(near.tables_of(screen))

    def _best(self, progress: Progress, guesser: Guesser) -> Guess | None:
        screen, options = self._desk.screen, self._options(progress)
        return guesser(progress, progress.stage(screen), options) if options else None

    def _options(self, progress: Progress) -> list[Option]:
        """The options of the screen, and those that are scrolled out of view."""
        screen = self._desk.screen
        options = progress.options(screen)
        whole = self._desk.whole() if screen.layout.scroll_areas else None
        in_view = {(option.label, option.token.kind) for option in options}
        return options + [
            o for o in (progress.options(whole) if whole else ()) if (o.label, o.token.kind) not in in_view
        ]

    def _follow(self, guess: Guess) -> None:
        progress, option, screen = self.progress, guess.option, self._desk.screen
        assert progress is not None
        stage = progress.stage(screen)
        saves, then = stage == COMMIT and progress.chore.kind != REMOVE, replace(progress)
        then.take(option)
        self.guess, self._seen, self._has_searched = guess, screen, False
        self._began[len(then.steps) - 1] = self._desk.sent
        self._put(*(Do(step, saves=saves) for step in then.steps[len(progress.steps) :]))

    def _put(self, *lines: Line, then: tuple[Line, ...] = (_PAUSE,)) -> None:
        """Make these the interpreter's lines, under the number of the line that they stand for."""
        self.interpreter.place.todo = (Todo(self.guess.like if self.guess else _STOP),)
        self.interpreter.revise(*lines, *then)

    def _writes(self, at: int) -> list[str] | None:
        """The methods of the requests that have changed something, from a step on. None if they are not reported."""
        sent = self._desk.requests(min((n for i, n in self._began.items() if i >= at), default=self._desk.sent))
        return None if sent is None else [r.method for r in writes(sent) if r.status and not has_failed(r)]

    def _may_be_over(self, progress: Progress) -> bool:
        """Whether the record may have been saved, and its list is back. A request that is on its way is waited for."""
        chore, steps = progress.chore, progress.steps
        if progress.pending or not (progress.is_picked or chore.kind == ADD):
            return False
        values = chore.values
        last_entry = max((i for i, step in enumerate(steps) if step.value in values), default=0)
        is_cell = bool(values) and (target := steps[last_entry].target) is not None and not target.kind
        # A page may send requests of its own accord, so a removal counts only that of its last step.
        since = last_entry + (not is_cell) if values else max(len(steps) - 1, 0)
        if since >= len(steps):
            return False
        if self._desk.expects_request() and self._shows_the_list(progress):
            self._desk.wait_for(lambda: self._writes(since) != [], PATIENCE)
        methods = self._writes(since)
        has_written = bool(methods) or (methods is None and not self._desk.screen.dialog)
        progress.is_sent = has_written and chore.kind != REMOVE
        if methods and self._desk.screen.dialog:
            self._desk.wait_for(lambda: not self._desk.screen.dialog, PATIENCE / 3)
        return has_written and self._shows_the_list(progress)

    def _shows_the_list(self, progress: Progress) -> bool:
        """Whether the list is in view with all its columns, and nothing lies over it."""
        screen, first = self._desk.screen, progress.first
        names = {near.heading(cell) for cell in near.main_header(first)} - {""}
        if screen.dialog or any(token.flags & {"menu", "popover"} for token in screen.tokens):
            return False
        if not names:
            return shares(first, screen) >= ALIKE
        own = {near.heading(cell) for cell in near.main_header(screen)}
        is_emptied = progress.chore.kind == REMOVE and not saying(progress.chore.key, screen, progress.env)
        return names <= (own or {t.text for t in top_layer(screen) if is_emptied})

    def _record_check(self, progress: Progress) -> Check | None:
        """The check that the row has gone, or shows what was entered; None if the screen does not bear that out."""
        chore, screen = progress.chore, self._desk.screen
        if chore.kind == REMOVE:
            return (Test(chore.row, syntax.GONE),) if find(chore.row, screen, progress.env).is_absent else None
        names, tests = [name for cell in near.main_header(screen) if (name := near.heading(cell))], []
        values = {*chore.values} - {chore.key}
        for step in (step for step in progress.steps if step.value in values and step.target and step.target.label):
            label = step.target.label.written("").strip(" :*")  # type: ignore[union-attr]
            cells = {name: Test(chore.in_row("", name), syntax.IS, step.value) for name in names}
            named = [test for name, test in cells.items() if same_wording(name, label)]
            tests += (named or [t for t in cells.values() if judge_test(t, Observation(screen, progress.env)).holds])[
                :1
            ]
        is_shown = progress.row(screen) and (tests or chore.kind == ADD)
        return (Test(chore.row, syntax.THERE), *tests) if is_shown else None

    def correct(self, action: Action, before: Scene, since: int) -> None:
        """Note a person's action in place of the guess. If it took one of the options, it counts as that."""
        progress, self.guess = self.progress, None
        assert progress is not None
        chosen = option_of(action, progress.options(before))
        self._began[len(progress.steps)], self._has_searched, self._proof = since, False, None
        self._put()
        if chosen and not chosen.step.is_click:
            self._follow(Guess(chosen, progress.aims(progress.stage(before))[-1], 1))
        elif chosen:
            progress.take(chosen)
        else:
            self._is_repeatable = False
            progress.steps.append(Step("wait"))

    def learn(self, who: str) -> None:
        """Add the lines that were proven to the routine, as a branch for this program."""
        progress, known = self.progress, self.known
        if progress is None or self._proof is None or not self._is_repeatable or not (sign := self._sign(progress)):
            return
        lines, proof = [], self._proof[len(self._proof) > 1 :]
        for i, step in enumerate(progress.steps):
            since, later = self._writes(i) or [], self._writes(i + 1) or []
            sent = tuple(Test(method, syntax.SUCCEEDS) for method in dict.fromkeys(since[: len(since) - len(later)]))
            is_last = i == len(progress.steps) - 1 and progress.chore.kind != READ
            lines.append(Do(step, saves=bool(sent) or is_last, check=(*sent, *(proof if is_last else ()))))
        branch = Block(
            "if", (Test(sign, syntax.THERE),), body=tuple(lines), otherwise=known.routine._lines, note=GUESSED
        )
        known.revise(revised(known.routine, [branch, *lines_of(known.routine)[len(known.routine._lines) :]]), who)

    def _sign(self, progress: Progress) -> Value | None:
        """A fixed text of this program's first screen, which the demonstrations' first screens lack."""
        others = [each.acts[0].before for each in self.known.demonstrations if each.acts]
        texts = [
            t for t in top_layer(progress.first) if t.kind in ("text", "button") and not any(map(str.isdigit, t.text))
        ]
        texts = [t for t in texts if not t.flags & {"data", "value", "message", "notification", "status", "outside"}]
        texts.sort(key=lambda token: ("heading" in token.flags, len(token.text)), reverse=True)
        signs = (Value.of(token.text) for token in texts)
        return next((sign for sign in signs if not any(saying(sign, other, progress.env) for other in others)), None)


def _lines_before(lines: Sequence[Line], due: Do) -> list[Do]:
    """The steps before one in its own block."""
    if any(line.number == due.number for line in lines):
        return [line for line in lines if isinstance(line, Do) and line.number < due.number]
    return [each for line in lines for block in (line.body, line.otherwise) for each in _lines_before(block, due)]
