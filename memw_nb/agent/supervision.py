"""What a panel or a command needs of a run, beyond its public calls."""

from collections.abc import Callable

from memw_nb.agent.run import Run
from memw_nb.agent.working import Proposal, RunStep
from memw_nb.perception.screen import Screen
from memw_nb.routines.surroundings import held_by
from memw_nb.routines.syntax import names_in
from memw_nb.sessions.actions import Action, Type


class Supervision:
    def __init__(self, run: Run) -> None:
        self.interpreter, self.secrets = run._loop.interpreter, run._loop.desktop.watcher.secrets
        self.known = run._loop.known
        self.scrub: Callable[[str], str] = run._loop.decider.params.scrub
        self.accept_and_pause = run._accept
        self.would_finish, self.can_undo = run._would_finish, bool(run._corrector.made)
        self._run = run

    @property
    def can_accept(self) -> bool:
        return self._run._is_in_doubt and not (self._run._fault and self._run._fault.is_refusal)

    @property
    def can_skip(self) -> bool:
        return bool(self.interpreter.place.todo)

    def may_be_about_the_record(self, correction: Action) -> bool:
        """Whether a correction would hold for this run alone, unless the person says "always"."""
        due = self.interpreter.due
        return due is not None and (isinstance(correction, Type) or bool(names_in(due.step)))

    @property
    def session(self) -> str | None:
        """The id under which the memory keeps the run's steps; None if its agent does not learn."""
        return self._run._loop.journal.session

    def when_done(self, callback: Callable[[], None]) -> None:
        """Call it once, as the run becomes done."""
        self._run._when_done = callback

    @property
    def may_have_saved(self) -> bool:
        """Whether its last step, or one that saves, was sent, and the program neither confirmed nor refused it."""
        return self.interpreter.may_have_saved

    def doubt_about_start(self) -> str | None:
        """Why the screen may hold a half-entered record."""
        proposal = self._run.propose()
        todo = proposal._advice.todo if proposal and proposal.action and proposal._advice else None
        first = next((line for line in self.known.routine._lines if not str(line).startswith("wait")), None)
        if not proposal or not todo or not first or todo.line.number > first.number:
            return "the screen is not where the task begins"
        event = self.known.event_of(first)
        held = _field_texts(proposal.screen) - (_field_texts(event.before) if event else set())
        return "a field holds text that it did not hold in the demonstration" if held else None


def _field_texts(screen: Screen) -> set[str]:
    return {held_by(screen, token) for token in screen.tokens if token.kind == "field"} - {""}


def followed_by(choice: Proposal | RunStep) -> int | None:
    """The id of the remembered step that it follows."""
    return choice.source


def has_suggestion(proposal: Proposal | None) -> bool:
    """Whether it suggests a renamed control, for a person to approve."""
    return proposal is not None and proposal._guess is not None
