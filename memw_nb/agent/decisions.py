"""What a policy can answer, besides an action."""

from dataclasses import dataclass

from memw_nb.sessions.actions import Action


@dataclass(frozen=True)
class Done:
    """A policy's answer: the task is finished.

    Examples
    --------
    >>> mw.Agent(memory, desk, policy=lambda situation: mw.Done()).run("rest").status
    'done'
    """

    def __str__(self) -> str:
        return "done"


@dataclass(frozen=True)
class Ask:
    """A policy's answer: stop as "stuck", and wait for a person.

    Parameters
    ----------
    reason
        What the person is told.

    Examples
    --------
    >>> mw.Agent(memory, desk, policy=lambda situation: mw.Ask("which day?")).run("export").status
    'stuck'
    """

    reason: str

    def __str__(self) -> str:
        return f"ask: {self.reason}"


Decision = Action | Done | Ask
