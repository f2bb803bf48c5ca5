"""`LatentPolicy`: the trained networks as an ordinary policy."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from memw_nb.agent.decisions import Decision
from memw_nb.agent.situation import Situation
from memw_nb.latent import files, plotting, recalling
from memw_nb.latent.encoder import EncoderNetwork, LatentEncoder
from memw_nb.latent.moments import Moment
from memw_nb.latent.network import PolicyNetwork
from memw_nb.latent.stories import Story, encode
from memw_nb.latent.trajectories import Move
from memw_nb.latent.translating import decision_of, trajectory_of
from memw_nb.memory.episodes import Episode
from memw_nb.memory.memory import Memory
from memw_nb.perception.screen import Screen, perceive
from memw_nb.perception.targets import action_in_words
from memw_nb.sessions.actions import Action
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.session import Session

THRESHOLD = 0.5


class LatentPolicy:
    """A policy that reads its memories as latent tokens. `mw.latent.train` and `mw.latent.load` give one."""

    __name__ = "latent"
    _is_learned = True

    _threshold: float
    encoder: LatentEncoder
    losses: pd.DataFrame
    """A row for each update of its training, with each loss as it was weighted."""

    def __init__(self, encoder: EncoderNetwork, network: PolicyNetwork, losses: pd.DataFrame) -> None:
        self.encoder, self._network, self.losses, self.threshold = LatentEncoder(encoder), network, losses, THRESHOLD

    @property
    def threshold(self) -> float:
        """Below this confidence it passes to the next policy. With 0 it always guesses."""
        return self._threshold

    @threshold.setter
    def threshold(self, value: float) -> None:
        if not isinstance(value, Real) or not 0 <= float(value) <= 1:
            raise ValueError(f"A threshold is a number from 0 to 1, not {value!r}")
        self._threshold = float(value)

    def __call__(self, situation: Situation) -> Decision | None:
        moment, known = self._moment(situation)
        ((move, confidence, _),) = self._network.choose([moment])
        decision = decision_of(move, situation.screen, moment.story.wording)
        if decision is None or confidence < self.threshold:
            guess = action_in_words(decision, situation.screen) if isinstance(decision, Action) else decision
            situation._passed = f"the latent policy is not sure ({confidence:.2f}); its guess is: {guess or 'none'}"
            return None
        nearest = [f"; the nearest memory is of {s.story.trajectory.task!r}" for s in moment.recalled[:1]]
        situation._why = f"confidence {confidence:.2f}{''.join(nearest)}"
        situation._source = self._untrusted_behind(move, moment, known)
        return decision

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> Path:
        """Write one safetensors file, with the losses and the threshold."""
        return files.save(Path(path), self.encoder._network, self._network, self.losses, self.threshold, overwrite)

    def plot_losses(self, ax: Any = None) -> Figure:
        return plotting.losses(self.losses, ax)

    def plot_attention(self, session: Session, start: int = 0, ax: Any = None) -> Figure:
        """What each of the eight latent tokens attends to, in the stretch of a session that begins at a step."""
        story = self._story(*_played(session, lambda frame: perceive(frame, self.encoder)))
        story.trajectory.outcome = "failed" if session.success is False else "succeeded"
        return plotting.attention(self._network, story, start, ax)

    def _moment(self, situation: Situation) -> tuple[Moment, dict[Story, list[Episode]]]:
        memory, past = situation._adviser.experience.memory, situation.history
        known = recalling.stories(memory, situation.task, [hit.session for hit in situation.recalled], self.encoder)
        names = {name for story in known for name in story.trajectory.params}
        # The agent makes up names for the values in a wording. The policy reads those in the wording itself.
        params = {n: value for n, value in situation.params.items() if n in names or value not in situation.task}
        screens = [*(memory._screen(step.before) for step in past), situation.screen]
        story = self._story(situation.task, screens, [step.action for step in past], params)
        return Moment.of(story, len(past), list(known)), known

    def _moments(self, memory: Memory, session: Session) -> Iterator[tuple[Moment, Screen, Action | None]]:
        """Each decision of a recorded session, with its screen and with what was done."""
        task, screens, actions = _played(session, memory._screen)
        story, known = self._story(task, screens, actions), list(recalling.stories(memory, task, [], self.encoder))
        acted = [step for step in session.steps if step.action]
        for i, action in enumerate([*actions, *([None] if acted and acted[-1].after else [])]):
            yield Moment.of(story, i, known), screens[i], action

    def _story(
        self, task: str, screens: Sequence[Screen], actions: Sequence[Action], params: Mapping[str, str] | None = None
    ) -> Story:
        story = Story(trajectory_of(task, screens, actions, params))
        encode([story], self.encoder._network)
        return story

    def _untrusted_behind(self, move: Move, moment: Moment, known: dict[Story, list[Episode]]) -> Episode | None:
        """A step that is not trusted, unless the trusted sessions alone lead to the same move."""
        doubted = {story: step for story, steps in known.items() for step in steps if not step.trusted}
        read = [doubted[stretch.story] for stretch in moment.recalled if stretch.story in doubted]
        if not read:
            return None
        safe = Moment.of(moment.story, moment.position, [story for story in known if story not in doubted])
        ((other, confidence, _),) = self._network.choose([safe])
        return None if safe.recalled and other == move and confidence >= max(self.threshold, THRESHOLD) else read[0]

    def __repr__(self) -> str:
        weights = sum(p.numel() for network in (self.encoder._network, self._network) for p in network.parameters())
        return f"<LatentPolicy: {weights:,} weights, {len(self.losses)} updates, threshold {self.threshold:g}>"


def _played(session: Session, read: Callable[[Frame], Screen]) -> tuple[str, list[Screen], list[Action]]:
    if not isinstance(session, Session):
        raise TypeError(f"Expected a recorded or loaded session, not a {type(session).__name__}")
    steps = [step for step in session.steps if step.action]
    frames = [step.before for step in steps] + [step.after or step.before for step in steps[-1:]]
    return session.task, [read(frame) for frame in frames], [step.action for step in steps if step.action]


def load(path: str | os.PathLike[str]) -> LatentPolicy:
    """A policy that `save` wrote."""
    encoder, network, losses, threshold = files.load(Path(path))
    policy = LatentPolicy(encoder, network, losses)
    policy.threshold = threshold
    return policy
