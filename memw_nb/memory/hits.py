"""What a recall returns."""

from dataclasses import dataclass, field

import pandas as pd

from memw_nb.display import card, strip
from memw_nb.errors import FormatError
from memw_nb.memory.steps import StoredStep
from memw_nb.perception.matching import Match
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import action_in_words
from memw_nb.sessions.session import Step


@dataclass(frozen=True, eq=False)
class Hit:
    """A remembered step, and how well it fits what was asked."""

    id: int
    """The step's id in its memory."""
    step: Step = field(repr=False)
    score: float
    """From 0 to 1; from 0.5 up, the same state. For a text, its nearness in meaning."""
    value: float
    """From 0 to 1: how well following this step has worked."""
    task: str
    app: str | None
    session: str
    position: int
    failed: bool
    """A warning: this step did not work."""
    match: Match = field(repr=False)
    """Why its screen is, or is not, the one asked about."""
    stretch: tuple[Step, ...] = field(repr=False)
    """The steps of its session that align with the steps asked about, ending in `step`."""
    _screen: Screen = field(repr=False)

    @classmethod
    def _of(cls, stretch: list[StoredStep], score: float, match: Match) -> "Hit":
        last, steps = stretch[-1], tuple(each.step for each in stretch)
        where = (last.task, last.app, last.session, last.position)
        return cls(last.id, steps[-1], score, last.value, *where, last.failed, match, steps, last.before)

    def _repr_html_(self, width: int = 360) -> str:
        return card(self._screen.window_image, *captions_of(self), width=width)


def action_of(hit: Hit) -> str:
    """In words, such as "click Export"."""
    try:
        return action_in_words(hit.step.action, hit._screen) if hit.step.action else ""
    except FormatError:  # a click beside a label is named from the image, which may be damaged
        return str(hit.step.action)


def captions_of(hit: Hit) -> tuple[str, ...]:
    figures = f"score {hit.score:.2f}, value {hit.value:.2f}{', failed' if hit.failed else ''}"
    return figures, f"{hit.task}, position {hit.position}", action_of(hit)


def screen_of_hit(hit: Hit) -> Screen:
    return hit._screen


class Hits(list[Hit]):
    """The best first."""

    def table(self) -> pd.DataFrame:
        columns = ["score", "value", "task", "app", "session", "position", "failed"]
        rows = [[*(getattr(hit, name) for name in columns), action_of(hit)] for hit in self]
        return pd.DataFrame(rows, columns=[*columns, "action"])

    def _repr_html_(self) -> str:
        return strip(f"{len(self)} recalled", [hit._repr_html_(220) for hit in self[:20]], more=len(self) - 20)
