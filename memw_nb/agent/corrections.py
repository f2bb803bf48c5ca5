"""An action that is not the routine's: a person's correction, a model's rescue, or another policy's choice."""

from copy import copy
from dataclasses import dataclass, field, replace

from memw_nb.agent.history import Proposal, RunStep
from memw_nb.agent.journal import Entry
from memw_nb.agent.loop import Loop
from memw_nb.errors import MemwError
from memw_nb.memory.experience import FIRST, INSTEAD, OVERRIDES
from memw_nb.memory.hits import Hits
from memw_nb.memory.steps import CORRECTION, RUN
from memw_nb.perception.boxes import holds
from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import action_in_words
from memw_nb.recorder.passwords import is_secret, secret_name
from memw_nb.recorder.secrets import erased, types_secret
from memw_nb.routines.language.forms import Unfit
from memw_nb.routines.language.routine import lines_of, revised
from memw_nb.routines.language.syntax import Do, Line, Step, names_in
from memw_nb.routines.learner.events import Act
from memw_nb.routines.learner.handlers import closed_by, only_dismisses
from memw_nb.routines.learner.revisions import corrected, is_about_the_record, with_line
from memw_nb.routines.queries.checks import Observation, judge
from memw_nb.routines.queries.finder import Env, find
from memw_nb.routines.runtime.place import Place, Sent
from memw_nb.sessions.actions import Action, Click, Drag, Hover, Key, Open, Read, Type
from memw_nb.sessions.edits import Secret

_NO_STEP = Step("wait")


@dataclass(eq=False)
class Correction:
    step: RunStep
    act: Act
    line: Do | None
    """The one that was due."""
    role: str
    env: Env
    place: Place
    is_lasting: bool
    """Whether it may change the routine. One that is about a record holds for this run alone."""


@dataclass
class Corrector:
    """Sends a run's actions, and learns from those that are not the routine's own."""

    loop: Loop
    made: list[Correction] = field(default_factory=list)
    _waiting: list[Correction] = field(default_factory=list)
    """Those that are learnt once the task gets on."""

    def __post_init__(self) -> None:
        self._lines: list[Line] = lines_of(self.loop.known.routine)
        """The routine with this run's lasting corrections, under the numbers that the run knows."""
        self.loop.journal.on_progress = self.learn_waiting

    def correct(self, proposal: Proposal, action: Action, always: bool) -> RunStep:
        loop, before, due = self.loop, self.loop.desktop.screen, self.loop.interpreter.due
        action = loop.params.concealed(action)
        if isinstance(action, Read) and action.name == Read.name and due and due.step.verb == "read":
            action = replace(action, name=names_in(due.step.value)[0])
        step, sent, typed = RunStep.of(proposal, action), loop.interpreter.mark(), loop.desktop.prepare(action)
        step.policy, step.why, step._model, step.source = "person", f"a correction of: {proposal}", None, None
        # It joins the history only once it is known not to be a password.
        loop.send_other(step, is_logged=False)
        if isinstance(action, Type) and not action.secret and is_secret(action.text, step.before, step.after):
            self._conceal(step, action, before)
        loop.history.append(step)
        if isinstance(typed, Type) and isinstance(step.action, Type) and step.action.secret:
            self._erase_earlier(Secret(typed.text, str(step.action.name)))
            loop.desktop.hide(typed.text, before)
        return self._note(proposal, step, before, sent, always)

    def perform(self, proposal: Proposal, action: Action) -> RunStep:
        """Send a proposal's action. A later policy's rescue of the routine is learnt as a correction is."""
        if proposal._is_own and proposal._advice:
            return self.loop.follow(proposal, proposal._advice)
        before, sent = self.loop.desktop.screen, self.loop.interpreter.mark()
        self.loop.send_other(step := RunStep.of(proposal, action))
        if proposal._is_rescue or self.loop.transfer.progress:
            return self._note(proposal, step, before, sent, always=False)
        act = Act(action, before, self.loop.desktop.screen)
        is_own = self._go_on(act, sent, INSTEAD) != FIRST
        step.verified = is_own or None
        self.loop.journal.keep(step, Entry(RUN, step.source, None, step.verified))
        return step

    def undo(self) -> None:
        if not self.made:
            raise MemwError("There is no correction to undo in this run")
        made, journal = self.made.pop(), self.loop.journal
        self._waiting = [each for each in self._waiting if each is not made]
        made.step.verified = False
        journal.set_outcome(made.step, False)
        journal.flush()
        if self.loop.history[-1] is made.step:  # else the run has gone on, and what it did since must not be done again
            self.loop.interpreter.go_back(made.place)

    def _conceal(self, step: RunStep, typed: Type, before: Screen) -> None:
        """Make a secret of a text that a person has typed into a password field without saying so."""
        due, secrets = self.loop.interpreter.due, self.loop.known.routine.defaults
        own = [name for name in names_in(due and due.step.value) if secrets.get(name, "") is None]
        name = own[0] if own else secret_name(step.before, step.after)
        step.action = self.loop.params.concealed(Type(typed.text, name, secret=True))
        after = self.loop.desktop.hide(typed.text, before)
        step.words, step.after = action_in_words(step.action, before), after.frame
        step.changes = before.changes_to(after)

    def _erase_earlier(self, secret: Secret) -> None:
        """If a step typed the secret as ordinary text, take it out of the steps, and of the memory that has them."""
        loop, steps, mask, text = self.loop, self.loop.history, self.loop.desktop.watcher.secrets, secret.text
        loop.journal.flush()
        if not any(types_secret(step.action, text) for step in steps) or text.casefold() in secret.name.casefold():
            return
        mask.add_after(text, steps, steps[-1].after)
        for step in steps:
            shown = step.before, step.after
            step.before, step.after = (mask.hide(frame, only=text) for frame in shown)
            step.action = erased(step.action, secret, ()) or step.action
            step.words, step.why = secret.out_of(step.words), secret.out_of(step.why)
            step.fault = step.fault and secret.out_of(step.fault)
            if (step.before, step.after) != shown:
                step.changes, step._recall = (), Hits
        if loop.journal.writes:
            loop.known.experience.memory.mark_secret(text, secret.name)

    def _note(self, proposal: Proposal, step: RunStep, before: Screen, sent: Sent, always: bool) -> RunStep:
        """Tell the interpreter and the journal of a correction that has been sent."""
        loop, interpreter = self.loop, self.loop.interpreter
        if loop.transfer.progress:  # it is about another program than the routine's own lines are
            loop.transfer.correct(step.action, before, sent.since)
            loop.journal.keep(step, Entry(CORRECTION, None, None))
            return step
        act, line, place = Act(step.action, before, loop.desktop.screen), interpreter.due, copy(interpreter.place)
        env = interpreter.env(place.head) if place.todo else Env(place.values)
        was_possible = proposal.action is not None and not proposal._is_rescue
        role = self._go_on(act, sent, OVERRIDES if was_possible else INSTEAD)
        is_retry = bool(line and place.head.sent and not closed_by(act))
        is_general = always or closed_by(act) is not None or not is_about_the_record(line, act.action)
        is_lasting = is_general and not is_retry and bool(line or closed_by(act))
        made, origin = Correction(step, act, line, role, env, place, is_lasting), loop.known.step_of(line, step.action)
        loop.journal.keep(step, Entry(CORRECTION, origin.id if origin else None, role if is_lasting else None))
        self.made.append(made)
        if origin and role != FIRST and is_lasting and was_possible:
            loop.journal.blame(origin)
        elif origin and role != FIRST and is_lasting:
            loop.journal.credit(origin.id, False, "agent" if step._model else "person")
        self._keep_what_helps(made)
        return step

    def _keep_what_helps(self, made: Correction) -> None:
        """Queue a correction to be learnt. Drop any that changed nothing, was taken back, or was not needed."""
        act, after = made.act, self.loop.desktop.screen
        is_idle = made.role == FIRST and changed_nothing(made.step, act.before, after)
        undone = next((i for i, each in enumerate(self._waiting) if not each.act.before.changes_to(after)), None)
        if not is_idle and made.step.changes:
            self._waiting = [each for each in self._waiting[:undone] if _was_needed(each.act, act)]
        if made.role != FIRST or not (is_idle or (undone is not None and made.step.changes)):
            self._waiting.append(made)

    def learn_waiting(self) -> None:
        """Mark the queued corrections as helpful, as the task has got on. Each lasting one gives a new version."""
        loop, waiting, self._waiting = self.loop, self._waiting, []
        for made in waiting:
            if made.role == FIRST and made.step.changes and not made.act.before.changes_to(loop.desktop.screen):
                continue  # the routine only had to take it back
            made.step.verified = True
            loop.journal.set_outcome(made.step, True)
            note = f"model: {made.step._model}" if made.step._model else ""
            line = made.line or Do(_NO_STEP)
            change = corrected(line, made.act, made.role, made.env, note) if made.is_lasting and self._lines else None
            if change and loop.journal.writes:
                loop.journal.flush()
                self._lines = with_line(self._lines, line.number, change[0])
                routine = revised(loop.known.routine, self._lines)
                loop.known.revise(routine, made.step._model or "correction", loop.journal.entries[made.step].id)

    def _go_on(self, act: Act, sent: Sent, role: str) -> str:
        """Tell the interpreter what an action did for the line that was due. Gives FIRST if it was not that line's."""
        interpreter, line = self.loop.interpreter, self.loop.interpreter.due
        try:
            env = interpreter.env(interpreter.place.head) if line else None
            is_its = line is not None and env is not None and self._stands_in(line, act, env, sent)
        except Unfit:
            is_its = False
        if not (line and env and is_its):
            interpreter.went_aside()
            return FIRST
        if line.step.verb in ("set", "type", "read"):
            slot, typed = line.step.value and line.step.value.slot, act.action
            if slot and slot.text in interpreter.place.values and isinstance(typed, Type) and not typed.secret:
                interpreter.note_value(slot.text, typed.text)  # later checks are about what was really entered
            change = corrected(line, act, OVERRIDES, env)
            is_aim = isinstance(act.action, Click) and act.control is not None and act.control.kind == "field"
            rest = replace(line, step=_NO_STEP, check=line.check if line.saves else ())
            own = change[0] if change and is_aim else [rest]
            interpreter.revise(*own, sent=None if is_aim else sent)
        else:
            interpreter.revise(line, sent=sent)
        return role

    def _stands_in(self, line: Do, act: Act, env: Env, sent: Sent) -> bool:
        """Whether an action did what the line should have done."""
        verb, action, target, after = line.step.verb, act.action, line.step.target, self.loop.desktop.screen
        was_hidden = target and find(target, act.before, env).obstacle and not find(target, after, env).obstacle
        if (only_dismisses(act) and not (target and _is_aimed_at(act, line, env))) or (was_hidden and verb != "set"):
            return False
        if verb in ("set", "type", "read"):
            return _enters(line, act, env)
        if not isinstance(action, Click | Key | Hover | Drag | Open) or (act.control and act.control.kind == "field"):
            return False
        if _is_aimed_at(act, line, env):
            return True
        if self.loop.interpreter.place.head.sent or act.tick is not None:
            return False
        return self._had_its_effect(line, act, env, sent)

    def _had_its_effect(self, line: Do, act: Act, env: Env, sent: Sent) -> bool:
        desktop, todo = self.loop.desktop, self.loop.interpreter.place.todo

        def holds_now() -> bool | None:
            requests, downloads = desktop.requests(sent.since), desktop.count_downloads() - sent.downloads
            return judge(line.check, Observation(desktop.screen, env, sent.befores, requests, downloads)).holds

        if line.check:
            return desktop.wait_for(holds_now, 1)
        following = next((each.line.step.target for each in todo[1:2] if isinstance(each.line, Do)), None)
        has_changed = bool(act.before.changes_to(desktop.screen))
        if following is None:
            return has_changed
        was_there = not find(following, act.before, env).is_absent
        return has_changed and not find(following, desktop.screen, env).is_absent and not (was_there and closed_by(act))


def _is_aimed_at(act: Act, line: Do, env: Env) -> bool:
    tokens = find(line.step.target, act.before, env).tokens if line.step.target else []
    is_key = isinstance(act.action, Key) and "+".join(act.action.parts) == line.step.detail
    return is_key or (len(tokens) == 1 and act.control is not None and holds(act.control.box, tokens[0].point))


def _enters(line: Do, act: Act, env: Env) -> bool:
    """Whether an action can stand in for a `set`, a `type` or a `read`."""
    step, control = line.step, act.control
    if step.verb == "read" or not isinstance(act.action, Click):
        return isinstance(act.action, Read if step.verb == "read" else Type) and not (
            step.target and step.target.kind == "checkbox"
        )
    if step.target is None or control is None:
        return False
    if step.target.kind == "checkbox":
        return act.tick is not None
    return "menu" in control.flags or (control.kind == "field" and not _is_aimed_at(act, line, env))


def _was_needed(earlier: Act, later: Act) -> bool:
    """Whether an earlier correction entered something, or brought the control of the later one."""
    own, control = earlier.control, later.control
    if not (own and control and isinstance(later.action, Click)) or own.kind in ("field", "checkbox"):
        return True
    return not any(
        (t.kind, t.text, t.flags & {"disabled"}) == (control.kind, control.text, set())
        for t in open_to_clicks(earlier.before)
    )


def changed_nothing(step: RunStep, before: Screen, after: Screen) -> bool:
    """Whether a step surely had no effect. A key, or a click into a field, may have an unseen one."""
    control = Act(step.action, before, after).control
    is_silent = not isinstance(step.action, Click | Hover | Drag) or (control is not None and control.kind == "field")
    covers = len(before.phrases.covers) != len(after.phrases.covers)
    return not (step.changes or step.downloads or is_silent or covers or _marks(before) != _marks(after))


def _marks(screen: Screen) -> set[tuple[str, bool, bool]]:
    return {(t.text, "ticked" in t.flags, "highlighted" in t.flags) for t in screen.tokens if t.text}
