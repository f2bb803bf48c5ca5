"""A person's correction, or a model's rescue: doing it, and learning from it if it helped."""

from copy import copy
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from memw_nb.agent.decisions import Ask
from memw_nb.agent.erasing import erase_earlier
from memw_nb.agent.loop import UNCHECKED_QUIET, USUAL_SECONDS, Loop
from memw_nb.agent.working import Proposal, RunStep
from memw_nb.errors import MemwError
from memw_nb.memory.episodes import CORRECTION
from memw_nb.memory.experience import FIRST, INSTEAD, OVERRIDES
from memw_nb.perception.boxes import holds
from memw_nb.perception.finding import says
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import action_in_words, checkbox_at, control_at, token_at
from memw_nb.perception.text import same_value
from memw_nb.recorder.passwords import is_secret, secret_name
from memw_nb.routines.examples import Values
from memw_nb.routines.handlers import notifications
from memw_nb.routines.observation import Observation
from memw_nb.routines.place import STEP, Move, Place
from memw_nb.sessions.actions import Action, Click, Pointed, Read, Scroll, Type, Wait


class Correction(NamedTuple):
    step: RunStep
    before: Observation
    place: Place


@dataclass
class Corrector:
    loop: Loop
    made: list[Correction] = field(default_factory=list)

    def correct(self, proposal: Proposal, action: Action, before: Observation) -> RunStep:
        loop, params = self.loop, self.loop.decider.params
        action = _as_parameter(params.concealed(action), before.screen, loop.interpreter.values)
        if (
            isinstance(action, Read)
            and (due := loop.interpreter.due)
            and isinstance(shown := due.act.example.action, Read)
        ):
            action = replace(action, name=shown.name) if action.name == Read.name else action
        loop.read(None, action, before)
        keys, step = loop.desktop.prepare(action), RunStep.of(proposal, action)
        step.policy, step.why = "person", f"a correction of: {proposal}"
        step._model = None
        # It joins the history only once it is known not to be a password.
        loop.desktop.send(keys)
        after = loop.desktop.wait(step, lambda _: True, USUAL_SECONDS + 0.3, UNCHECKED_QUIET)
        if isinstance(action, Type) and not action.secret and is_secret(action.text, step.before, step.after):
            after = self._conceal(step, action, before)
        loop.history.append(step)
        if isinstance(keys, Type) and isinstance(step.action, Type) and step.action.secret:
            memory = loop.interpreter.experience.memory if loop.journal.writes else None
            erase_earlier(keys.text, str(step.action.name), loop.history, loop.desktop.watcher.secrets, memory)
            after = loop.desktop.hide(keys.text, before.screen)
        return self._note(proposal, step, before, after)

    def rescue(self, proposal: Proposal, action: Action, before: Observation) -> RunStep:
        """What a later policy does where the routine is stuck is learnt as a correction is, under its name."""
        step, after = self.loop.act(
            proposal, _as_parameter(action, before.screen, self.loop.interpreter.values), before
        )
        step._model, step._attempt = proposal._model, proposal._attempt
        return self._note(replace(proposal, decision=Ask("the routine is stuck")), step, before, after)

    def _note(self, proposal: Proposal, step: RunStep, before: Observation, after: Observation) -> RunStep:
        place = copy(self.loop.interpreter.place)
        place.done, place.pending = list(place.done), copy(place.pending)
        self._learn(proposal, step, before, after)
        self.made.append(Correction(step, before, place))
        return step

    def undo(self) -> None:
        if not self.made:
            raise MemwError("There is no correction to undo in this run")
        step, _, place = self.made.pop()
        self.loop.journal.unlearn(step)
        if self.loop.history[-1] is step:  # else the run has gone on, and what it did since must not be done again
            self.loop.interpreter.place = replace(place, lost=True)

    def _conceal(self, step: RunStep, typed: Type, before: Observation) -> Observation:
        """A person has typed into a password field without saying so."""
        shown = due.act.example.action if (due := self.loop.interpreter.due) else None
        name = shown.name if isinstance(shown, Type) and shown.secret else secret_name(step.before, step.after)
        step.action = self.loop.decider.params.concealed(Type(typed.text, name, secret=True))
        after = self.loop.desktop.hide(typed.text, before.screen)
        step.words, step.after = action_in_words(step.action, before.screen), after.screen.frame
        step.changes = before.screen.changes_to(after.screen)
        return after

    def _learn(self, proposal: Proposal, step: RunStep, before: Observation, after: Observation) -> None:
        interpreter, journal, move = self.loop.interpreter, self.loop.journal, proposal._move
        due = move if move and move.path else interpreter.due
        root = due and due.path and Move(STEP, due.path[due.at], due.path, due.at)
        stands_in = bool(
            root and not interpreter.place.pending and self._stands_in(root, proposal, step, before, after)
        )
        is_idle = not stands_in and changed_nothing(step, before, after)
        waiting = [made for made in self.made if made.step in journal.unproven]
        undone = next((i for i, made in enumerate(waiting) if not made.before.screen.changes_to(after.screen)), None)
        if not is_idle and step.changes:
            journal.unproven = [made.step for made in waiting[:undone] if _was_needed(made, step.action, before)]
        if move and proposal.action and not is_idle and (stands_in or move.act.shown.kind == CORRECTION):
            journal.blame(move.act.shown)
        if root and stands_in:
            role = OVERRIDES if proposal.action and move and move.kind == STEP else INSTEAD
            step.verified = True
            journal.keep(step, CORRECTION, True, root.act.shown, role)
            journal.prove()
            if not proposal.action:
                journal.credit(root.act.shown, False, "agent" if step._model else "person")
            interpreter.place.advance(root, after)
            return
        journal.keep(step, CORRECTION, None, root.act.shown if root else None, FIRST)
        if not is_idle and (undone is None or not step.changes):
            journal.unproven.append(step)
        was_in_step = interpreter.place.left_on is before and is_idle
        interpreter.went_aside(step.action, after, by_hand=not was_in_step, is_idle=is_idle)

    def _stands_in(self, due: Move, proposal: Proposal, step: RunStep, before: Observation, after: Observation) -> bool:
        """Whether a correction did what the step that was due should have done."""
        act, action, shown = due.act, step.action, due.act.example
        is_aside = isinstance(action, Click) and any(
            holds(n.box, (action.x, action.y)) for n in notifications(before.screen)
        )
        if isinstance(action, Scroll | Wait) or is_aside or before.has_other_dialog(shown.before):
            return False
        is_last = due.at == len(due.path or []) - 1
        worked = bool(act.judge(action, before, after, self.loop.interpreter.values, is_last).holds)
        if act.check.changes_state:
            return worked and (isinstance(shown.action, Type) or not isinstance(action, Type) or "\n" in action.text)
        # Within one state the screen says little, so the kind of action and of control must agree.
        if type(action) is not type(shown.action) or not after.fits(before.screen):
            return False
        if not isinstance(action, Click):
            return True
        now = checkbox_at(before.screen, (action.x, action.y)) or control_at(before.screen, (action.x, action.y))
        is_alike = now is not None and shown.control is not None and now.kind == shown.control.kind
        has_effect = not changed_nothing(step, before, after) or (is_alike and not act.check.is_visible)
        return has_effect and (is_alike or (proposal.action is None and worked))


def _was_needed(earlier: Correction, action: Action, before: Observation) -> bool:
    """A click is not, if it entered nothing, and the click that followed could have been made without it."""
    then, own = earlier.before, earlier.step.action
    entered = token_at(then.screen, (own.x, own.y)) if isinstance(own, Pointed) else None
    if not (isinstance(own, Pointed) and isinstance(action, Click)) or (entered and entered.kind == "field"):
        return True
    search, point = then.search(before.screen), (action.x, action.y)
    place = search.find(point)
    control = place and not search.obstacle(point, place) and token_at(then.screen, place)
    return not (control and "disabled" not in control.flags and then.is_same(before.screen))


def changed_nothing(step: RunStep, before: Observation, after: Observation) -> bool:
    """A click into a field, and a key, may change only where the next keys go."""
    action = step.action
    under = token_at(before.screen, (action.x, action.y)) if isinstance(action, Pointed) else None
    covers = [len(notifications(each.screen)) for each in (before, after)]
    is_silent = (
        not isinstance(action, Pointed) or isinstance(action, Read) or (under is not None and under.kind == "field")
    )
    return not (
        step.changes or step.downloads or is_silent or covers[0] != covers[1] or _marks(before) != _marks(after)
    )


def _marks(seen: Observation) -> set[tuple[str, bool, bool]]:
    return {(t.text, "ticked" in t.flags, "highlighted" in t.flags) for t in seen.screen.tokens if t.text}


def _as_parameter(action: Action, screen: Screen, values: Values) -> Action:
    """A person who types or clicks a parameter's value means the parameter."""
    if not isinstance(action, Type | Click) or action.name:
        return action
    if isinstance(action, Type):
        return replace(action, name=next((name for name, value in values.items() if value == action.text), None))
    token = control_at(screen, (action.x, action.y))
    label = says(screen, token) if token and token.kind == "text" else ""
    return replace(
        action, name=next((n for n, v in values.items() if label and same_value(v, label, any_case=True)), None)
    )
