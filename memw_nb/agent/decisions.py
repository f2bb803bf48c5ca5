"""What a policy can answer, besides an action."""

from dataclasses import dataclass

from memw_nb.sessions.actions import Action


@dataclass(frozen=True)
class Done:
    """The task is finished."""

    def __str__(self) -> str:
        return "done"


@dataclass(frozen=True)
class Ask:
    """Stop as "stuck", and tell the person why."""

    reason: str

    def __str__(self) -> str:
        return f"ask: {self.reason}"


Decision = Action | Done | Ask
