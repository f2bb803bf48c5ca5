"""One try at a made-up task: a program that answers moves, and knows which one is right."""

from dataclasses import dataclass, replace
from random import Random

from memw_nb.latent.generated.looks import ROWS_IN_VIEW, Key, Look, State
from memw_nb.latent.generated.programs import Control, datum, phrase
from memw_nb.latent.generated.tasks import Argument, Goal, Task
from memw_nb.latent.trajectories import CLICKS, POINTED, TYPED, Move, Trajectory
from memw_nb.perception.tokens import Token
from memw_nb.routines.spellings import ORDINALS
from memw_nb.sessions.actions import placeholder

SCROLLED_ROWS = 6


@dataclass(frozen=True)
class Need:
    """One move of the task."""

    kind: str
    goal: Goal
    key: Key = None
    text: str = ""
    name: str | None = None


@dataclass(frozen=True)
class Answer:
    """What is right on a screen. Its kind is "other" where the control that is due has been renamed."""

    kind: str
    targets: tuple[Token, ...] = ()
    text: str = ""
    is_interruption: bool = False
    is_tricky: bool = False
    """Whether to repeat a demonstration's next step would go wrong here."""
    state: tuple[object, ...] = ()
    """Equal for the screens of one abstract state."""
    place: tuple[object, ...] = ()
    """Equal for the same point of the same task."""

    def accepts(self, move: Move) -> bool:
        if self.kind in TYPED:
            return move.kind in TYPED and _typed(move.kind, move.text) == _typed(self.kind, self.text)
        is_aimed = move.target in self.targets if self.kind in POINTED else move.text == self.text
        return move.kind == self.kind and is_aimed


class World:
    """A demonstration starts at the start, with nothing done. Any other try may not, and may meet a renamed button."""

    def __init__(self, task: Task, chance: Random, is_shown: bool = False, is_fair: bool = False) -> None:
        self._task, self._chance, program = task, chance, task.program
        self._look = Look(program, chance, chance.choice([0.3, 1, 1.5]))
        self._state, self._values = State([program.home]), dict[Argument, list[str]]()
        self._needs = [need for goal in task.goals for need in self._needs_of(goal)]
        self._look.needed = {need.key for need in self._needs} | {program.dismissal, *program.bar}
        self._at, self.has_erred = 0, False
        self._popup_at = chance.randrange(len(self._needs)) if chance.random() < program.popup_rate else None
        self._strange: Key = None
        if not is_shown:
            self._differ(is_fair)
        wording = " ".join(part if isinstance(part, str) else self._said(part) for part in task.template)
        params = {a.name: values[0] for a, values in self._values.items() if a.source in ("param", "secret")}
        self.trajectory, self.answers = Trajectory(wording, params, []), list[Answer]()
        self._show()

    @property
    def is_over(self) -> bool:
        return self.trajectory.outcome != "goes on"

    @property
    def was_interrupted(self) -> bool:
        return any(answer.is_interruption for answer in self.answers[:-1])

    def right_move(self) -> Move:
        answer, need = self.answers[-1], self._due
        name = need.name if need and answer.kind == need.kind and not answer.is_interruption else None
        target = self._chance.choice(answer.targets) if answer.targets else None
        controls = [token for token in answer.targets if token.kind in ("field", "checkbox")]
        return Move(answer.kind, controls[0] if controls else target, answer.text, name)

    def play(self, slips: float = 0) -> "World":
        """To the end, with this share of moves that are aimless."""
        while not self.is_over:
            tokens, is_aimless = self.trajectory.screens[-1], self._chance.random() < slips
            self.do(Move("click", self._chance.choice(tokens)) if is_aimless and tokens else self.right_move())
        return self

    def do(self, move: Move) -> None:
        """A click on something inert does no harm. Any other wrong move loses the task."""
        story, answer = self.trajectory, self.answers[-1]
        is_right = answer.accepts(move)
        if move.kind == "done" or answer.kind == "other":
            story.outcome = "succeeded" if is_right and move.kind == "done" else "failed"
            return
        if is_right:
            self._advance(answer)
        elif move.kind not in CLICKS or self._keys.get(move.target) or len(story.moves) > len(self._needs) + 4:
            story.outcome, self.has_erred = "failed", True
            count = len(story.moves)  # a store blames the last step, or every step
            story.failed = frozenset(self._chance.choice([[], [count], range(count + 1)]))
        story.moves.append(move)
        self._show()

    @property
    def _due(self) -> Need | None:
        return self._needs[self._at] if self._at < len(self._needs) else None

    def _differ(self, is_fair: bool) -> None:
        chance, goals = self._chance, self._task.goals
        for goal in goals:
            if goal.control.role == "boxes" and not goal.control.varies and chance.random() < 0.7:
                self._state.chosen |= {(goal.control, o) for o in goal.control.options if chance.random() < 0.35}
        arrivals = [i for i, need in enumerate(self._needs) if i and len(need.goal.stack) == 1]
        arrivals = [i for i in arrivals if all(n.goal.stack != self._needs[i].goal.stack for n in self._needs[:i])]
        self._at = chance.choice(arrivals) if arrivals and chance.random() < 0.35 else 0
        passed = [need.goal.control for need in self._needs[: self._at] if need.goal.control.role == "nav"]
        self._state.current = passed[-1] if passed else None
        pressed = [n.key for n in self._needs if isinstance(n.key, Control) and n.key.role in ("button", "nav")]
        if pressed and not is_fair and chance.random() < 0.25 and not (renamed := chance.choice(pressed)).varies:
            self._look.renamed[renamed], self._strange = phrase(chance), renamed

    def _value(self, goal: Goal) -> list[str]:
        argument, chance, options = goal.argument, self._chance, self._look.options(goal.control)
        assert argument is not None
        if argument not in self._values:
            if argument.source in ("fixed", "secret"):
                found = argument.fixed if argument.source == "fixed" else [placeholder(argument.name)]
            elif argument.source == "ordinal":
                found = [list(ORDINALS)[chance.randrange(len(goal.stack[-1].having("field")))]]
            elif argument.source == "several":
                found = [option for option in options if chance.random() < 0.45]
            elif goal.control.role == "prose":
                found = [chance.choice(chance.choice(options).split())]
            else:
                found = [chance.choice(options) if options else datum(chance)]
            self._values[argument] = found
        return self._values[argument]

    def _said(self, argument: Argument) -> str:
        said = ", ".join(self._values[argument]) or "nothing"
        return f'"{said}"' if argument.source in ("quoted", "secret") else said

    def _needs_of(self, goal: Goal) -> list[Need]:
        control, argument, how = goal.control, goal.argument, goal.how
        reach = [Need(how, goal, control) if how in CLICKS else Need("key", goal, text=how)] if how else []
        if argument is None:
            return reach
        values, name = self._value(goal), argument.name if argument.source in ("param", "secret") else None
        if goal.verb == "focus":
            return [Need("click", goal, goal.stack[-1].having("field")[ORDINALS[values[0]]])]
        if goal.verb == "fill":
            self._state.values[control] = datum(self._chance) if goal.clears or how == "triple-click" else ""
            typing = Need(TYPED[goal.enters and not name], goal, text=values[0], name=name)
            return [*reach, *[Need("key", goal, text="ctrl+a")] * goal.clears, typing]
        if control.role == "prose":
            values = [next(line for line in self._look.options(control) if values[0] in line.split())]
        if control.role == "list":
            self._state.values[control] = self._look.options(control)[0]
        picks = [Need(how, goal, (control, value), name=name) for value in values]
        return [*reach, *picks] if control.role == "list" else picks or [Need("skip", goal)]

    def _advance(self, answer: Answer) -> None:
        state, need, program = self._state, self._due, self._task.program
        if answer.is_interruption:
            self._popup_at = None
            self._at -= program.popup_takes_focus and self._at > 0 and self._is_focusing(self._needs[self._at - 1])
            return
        assert need is not None
        control = need.goal.control
        if answer.kind.startswith("scroll"):
            state.scrolled[control] = min(state.scrolled.get(control, 0) + SCROLLED_ROWS, len(control.options) - 4)
            return
        self._at += 1
        state.open_list = control if control.role == "list" and need.key is control else None
        if need.kind in TYPED:
            state.values[control] = "•••••" if need.text.startswith("<secret") else need.text
        elif isinstance(need.key, tuple):
            state.chosen.add(need.key)
            state.values[control] = need.key[1]
        elif need.goal.verb == "press":
            state.current = control if control.role == "nav" else state.current
            state.message = f"{control.label} {program.verbs[0]}" if control.leads_to in ("stay", "back") else ""

    @staticmethod
    def _is_focusing(need: Need) -> bool:
        return isinstance(need.key, Control) and need.key.role == "field"

    def _show(self) -> None:
        state, task, next_in_turn = self._state, self._task, self._at if self.answers else 0
        while (need := self._due) and (need.kind == "skip" or need.key in state.chosen):
            self._at += 1
        state.stack = need.goal.stack if need else [] if task.leaves_the_program else task.end
        state.choosing = need.goal.control if need else None
        is_interrupted = need is not None and self._at == self._popup_at
        shown = replace(state, stack=[task.program.popup], open_list=None) if is_interrupted else state
        placed = self._look.screen(shown, self.trajectory.task)
        self._keys: dict[Token | None, Key] = dict(placed)
        self.trajectory.screens.append(tuple(token for token, _ in placed))

        def reaching(key: Key) -> tuple[Token, ...]:
            return tuple(token for token, reached in placed if reached == key)

        if is_interrupted:
            answer = Answer("click", reaching(task.program.dismissal), is_interruption=True)
        elif need is None:
            answer = Answer("done")
        elif need.key is None:
            answer = Answer(need.kind, text=need.text)
        elif need.key is not self._strange and reaching(need.key):
            answer = Answer(need.kind, reaching(need.key))
        elif isinstance(need.key, tuple) and self._is_further_down(*need.key):
            answer = Answer(
                "scroll down", tuple(t for t, key in placed if isinstance(key, tuple) and key[0] is need.key[0])
            )
        else:
            answer = Answer("other", reaching(need.key))
        front = shown.stack[-1] if shown.stack else task.program
        where = (task, self._at, is_interrupted)
        is_listed = need is not None and need.goal.argument is not None and need.goal.argument.source == "several"
        is_tricky = is_listed or is_interrupted or self._at != next_in_turn or answer.kind in ("other", "scroll down")
        self.answers.append(replace(answer, is_tricky=is_tricky, state=(front, shown.open_list), place=where))

    def _is_further_down(self, control: Control, option: str) -> bool:
        return self._look.options(control).index(option) >= self._state.scrolled.get(control, 0) + ROWS_IN_VIEW


def _typed(kind: str, text: str) -> str:
    return text + "\n" * (kind == "type and enter")
