"""What a panel or a command needs of a run, beyond its public calls."""

from collections.abc import Callable

from memw_nb.agent.run import Run
from memw_nb.agent.working import Proposal, RunStep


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


def followed_by(choice: Proposal | RunStep) -> int | None:
    """The id of the remembered step that it follows."""
    return choice._source


def has_suggestion(proposal: Proposal | None) -> bool:
    """Whether it suggests a renamed control, for a person to approve."""
    return proposal is not None and proposal._guess is not None
