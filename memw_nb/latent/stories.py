"""A trajectory as rows: three tokens or fewer a step, in stretches that the compressor takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from memw_nb.latent.columns import AT, DEED_SIZE, NOW_SIZE, ROW_SIZE, WHAT, WHEN, bag, name_vector, unit
from memw_nb.latent.encoder import SPAN, EncoderNetwork
from memw_nb.latent.screens import Sheet, sheet
from memw_nb.latent.trajectories import POINTED, TYPED, Move, Trajectory, trajectory_of
from memw_nb.latent.wording import Wording
from memw_nb.perception.encoders import Run
from memw_nb.perception.scene import Scene
from memw_nb.perception.tokens import Token
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.session import Session

STRETCH, STRIDE = 7, 4
"""With its outcome, a stretch has as many things to keep as there are latent tokens."""
CHANGES, RECALLED, SUCCESS_BONUS = 2, 5, 0.1
_ACTIONS = {"key": "key", "wait": "wait", "other": "drag"} | dict.fromkeys(TYPED, "type")
_ACTIONS |= {kind: "scroll" if "scroll" in kind else "click" for kind in POINTED}


@dataclass(eq=False)
class Stretch:
    """The steps of a story from `start` up to `stop`, and what came of them."""

    story: "Story"
    start: int
    stop: int
    rows: np.ndarray

    @cached_property
    def literals(self) -> list[Move]:
        """The keys that it presses, and the texts that it types although the task does not give them."""
        moves, wording = self.story.trajectory.moves[self.start : self.stop], self.story.wording
        typed = [Move("type", text=m.text) for m in moves if m.kind in TYPED and not wording.source_of(m.text, m.name)]
        return [*typed, *(Move("key", text=move.text) for move in moves if move.kind == "key")]


class Story:
    """A trajectory as an encoder has read it."""

    @torch.no_grad()
    def __init__(self, trajectory: Trajectory, network: EncoderNetwork) -> None:
        self.trajectory, self.wording = trajectory, Wording(trajectory.task, trajectory.params)
        self.screens: list[Sheet] = []
        self.in_view: list[set[int]] = []
        self.embeddings: list[np.ndarray] = []
        self.steps: list[np.ndarray] = []
        self.changes: list[list[Token]] = []
        self._deeds = [bag(["start", str(age)], DEED_SIZE) for age in (3, 2, 1)]
        self._stretches: dict[tuple[int, int], Stretch] = {}
        sheets = [sheet(tokens) for tokens in trajectory.screens]
        for screen, embedding, weights in zip(sheets, *(each.numpy() for each in network.screens(sheets)), strict=True):
            screen.rows[:, AT["weight 0"] : AT["weight 1"] + 1] = weights[: len(screen.rows)]
            self._see(screen, embedding)
        self.keys = network.steps([steps_to(self.embeddings, trajectory.moves, i) for i in range(len(sheets))]).numpy()
        """For each screen, the embedding of the steps that end in it."""

    @classmethod
    def of(cls, session: Session, read: Callable[[Frame], Scene], network: EncoderNetwork) -> "Story":
        if not isinstance(session, Session):
            raise TypeError(f"Expected a recorded or loaded session, not a {type(session).__name__}")
        if not (steps := [step for step in session.steps if step.action]):
            raise ValueError(f"The session of {session.task!r} has no action to compress")
        screens = [read(frame) for frame in (*(step.before for step in steps), steps[-1].after or steps[-1].before)]
        actions, outcome = [s.action for s in steps if s.action], "failed" if session.success is False else "succeeded"
        return cls(trajectory_of(session.task, screens, actions, outcome), network)

    def present(self, position: int) -> np.ndarray:
        """The features that place the decision on a screen in time, with the three actions before it."""
        deeds = self._deeds[position : position + 3][::-1]
        return np.concatenate([self.embeddings[position], self.wording.vector, *deeds, [position]], dtype=np.float32)

    def stretch(self, start: int, stop: int, is_recalled: bool) -> Stretch:
        """The steps from `start` up to `stop`. Only a recalled stretch tells how its run ended."""
        key = (start, stop if is_recalled else -stop)
        if key not in self._stretches:
            outcome = self.trajectory.outcome if is_recalled else "goes on"
            ends = is_recalled and stop == len(self.steps)
            last = self._rows(1, stop, bag([outcome], DEED_SIZE))
            last[0, [AT["outcome"], AT[outcome], AT["ends"], AT["done"]]] = 1, 1, ends, ends and outcome == "succeeded"
            self._stretches[key] = Stretch(self, start, stop, np.concatenate([*self.steps[start:stop], last]))
        return self._stretches[key]

    @cached_property
    def stretches(self) -> list[Stretch]:
        """A finished story in stretches that overlap, so that each step is seen with those before and after it."""
        count = len(self.steps)
        starts = [*range(0, count - STRETCH, STRIDE), max(count - STRETCH, 0)] if count else []
        return [self.stretch(start, min(start + STRETCH, count), True) for start in starts]

    def _see(self, screen: Sheet, embedding: np.ndarray) -> None:
        rows, in_view = self.wording.marked(screen)
        if self.screens:
            known = {(t.kind, t.text, "ticked" in t.flags) for t in self.screens[-1].tokens}
            rows[:, AT["new"]] = [(t.kind, t.text, "ticked" in t.flags) not in known for t in screen.tokens]
        self.screens.append(screen._replace(rows=rows))
        self.in_view.append(in_view)
        self.embeddings.append(embedding)
        if len(self.screens) > 1:
            self._take_step(len(self.steps))

    def _take_step(self, position: int) -> None:
        move, (before, after) = self.trajectory.moves[position], self.screens[position : position + 2]
        action = np.zeros(NOW_SIZE, np.float32)
        if move.target in before.tokens:
            action[:] = before.rows[before.tokens.index(move.target)]
        elif move.text:
            action[WHAT["name"]] = name_vector(move.text)
        if (move.kind in TYPED or move.name) and (source := self.wording.source_of(move.text, move.name)):
            self.wording.mark(action, source)
        action[[AT["on screen"], AT["action"], AT[move.kind]]] = 0, 1, 1
        self._deeds.append(_deed(move, action))
        news = np.flatnonzero(after.rows[:, AT["new"]])
        news = news[np.argsort(-after.rows[news, AT["weight 0"]], kind="stable")[:CHANGES]]
        rows = self._rows(1 + len(news), position, self._deeds[-1])
        rows[0, :NOW_SIZE], rows[1:, :NOW_SIZE] = action, after.rows[news]
        rows[1:, AT["on screen"]], rows[1:, AT["change"]] = 0, 1
        self.steps.append(rows)
        self.changes.append([after.tokens[i] for i in news])

    def _rows(self, count: int, position: int, deed: np.ndarray) -> np.ndarray:
        rows = np.zeros((count, ROW_SIZE), np.float32)
        rows[:, NOW_SIZE:] = self.present(position)
        rows[:, WHEN["deeds"]] = np.concatenate([deed, *self._deeds[position + 1 : position + 3][::-1]])
        return rows


def _deed(move: Move, row: np.ndarray) -> np.ndarray:
    """An action in one vector, which stays the same when the task gives it another value."""
    manner = bag([move.kind], DEED_SIZE)
    if row[AT["mentioned"]] or (row[AT["in part"]] and row[AT["quoted"]]):
        return unit(0.5 * manner + unit(np.concatenate([row[WHAT["before"]][:24], row[WHAT["after"]][:24]])))
    name = row[WHAT["name"]][:DEED_SIZE]
    return unit(0.5 * manner + (unit(name) if name.any() else bag([f"rank {row[WHAT['rank']].argmax()}"], DEED_SIZE)))


def steps_to(embeddings: Sequence[np.ndarray], moves: Sequence[Move], position: int) -> Run:
    first = max(position + 1 - SPAN, 0)
    kinds: list[str | None] = [_ACTIONS[move.kind] for move in moves[first:position]]
    return embeddings[first : position + 1], [*kinds, None][: position + 1 - first]


def recall(key: np.ndarray, task: np.ndarray, stories: Sequence[Story]) -> list[Stretch]:
    """The five stretches whose task reads most like this one, and whose steps are most like the last ones."""
    scores: dict[Stretch, float] = {}
    for story in stories:
        likeness = story.keys @ key
        base = float(story.wording.vector @ task) + SUCCESS_BONUS * (story.trajectory.outcome == "succeeded")
        scores |= {s: base + 0.7 * float(likeness[s.start : s.stop + 1].max()) for s in story.stretches}
    return sorted(scores, key=lambda stretch: -scores[stretch])[:RECALLED]
