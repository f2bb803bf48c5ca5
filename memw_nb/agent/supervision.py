"""What a panel or a command needs of a run, beyond its public calls."""

from collections.abc import Callable

from memw_nb.agent.desktop import is_input
from memw_nb.agent.run import Run
from memw_nb.agent.working import Proposal, RunStep
from memw_nb.perception.screen import Screen
from memw_nb.routines.readback import held_by


class Supervision:
    def __init__(self, run: Run) -> None:
        self.interpreter, self.secrets = run._loop.interpreter, run._loop.desktop.watcher.secrets
        self.scrub: Callable[[str], str] = run._loop.decider.params.scrub
        self.accept_and_pause = run._accept
        self.would_finish, self.can_undo = run._would_finish, bool(run._corrector.made)
        self._run = run

    @property
    def can_accept(self) -> bool:
        return self._run._is_in_doubt

    @property
    def can_skip(self) -> bool:
        return self.interpreter.due is not None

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
        pending = self.interpreter.place.pending
        if pending is None or pending.was_refused or not any(is_input(step.action) for step in self._run.steps):
            return False
        is_last = pending.move.at + 1 == len(pending.move.path or ())
        return pending.move.act.check.commits or (is_last and is_input(pending.action))

    def doubt_about_start(self) -> str | None:
        """Why the screen may hold a half-entered record."""
        proposal = self._run.propose()
        move = proposal._move if proposal and proposal.action else None
        if not proposal or not move or not move.path or move.at:
            return "the screen is not where the task begins"
        held = _field_texts(proposal.screen) - _field_texts(move.path[0].example.before)
        return "a field holds text that it did not hold in the demonstration" if held else None


def _field_texts(screen: Screen) -> set[str]:
    return {held_by(screen, token) for token in screen.tokens if token.kind == "field"} - {""}


def followed_by(choice: Proposal | RunStep) -> int | None:
    """The id of the remembered step that it follows."""
    return choice._source


def has_suggestion(proposal: Proposal | None) -> bool:
    """Whether it suggests a renamed control, for a person to approve."""
    return proposal is not None and proposal._guess is not None
