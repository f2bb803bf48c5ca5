"""`LatentPolicy`: the trained networks as an ordinary policy."""

import os
from collections.abc import Callable, Iterator, Sequence
from numbers import Real
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure

from memw_nb.agent.decisions import Decision, Done
from memw_nb.agent.situation import Consultation, Situation
from memw_nb.agent.supervision import followed_by
from memw_nb.agent.working import RunStep
from memw_nb.latent import files, plotting, recalling
from memw_nb.latent.encoder import EncoderNetwork, LatentEncoder
from memw_nb.latent.moments import Moment
from memw_nb.latent.network import PolicyNetwork
from memw_nb.latent.stories import Story, encode
from memw_nb.latent.trajectories import Trajectory
from memw_nb.latent.translating import codes_of, is_known, move_of, trajectory_of
from memw_nb.memory.experience import Experience
from memw_nb.memory.memory import Memory
from memw_nb.memory.steps import CORRECTION, StoredStep
from memw_nb.perception.screen import Screen, perceive
from memw_nb.perception.targets import action_in_words, control_at
from memw_nb.perception.tokens import Token
from memw_nb.routines.driver import HANDLER
from memw_nb.sessions.actions import Action, Click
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
        self._runs: WeakKeyDictionary[RunStep, Story] = WeakKeyDictionary()
        """By a run's first step: what has been read of it, so that no screen is read twice."""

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
        """The likeliest of the routine's candidates. It is the less sure, the more it prefers something else."""
        consultation = Consultation(situation)
        advice, own, source = consultation.advice, consultation.decision, consultation.source
        is_aside = advice.role == HANDLER or (advice.move is not None and advice.move.reveal is not None)
        if advice.action and (
            is_aside or not is_known(advice.action) or not source or not _is_like(source.action, own)
        ):
            return own  # a scroll in search of the target, a pop-up, a read or a drag
        if advice.action and source and source.kind == CORRECTION:
            return own  # it was not trained to let a correction overrule a demonstration
        kind = (control := source and _control_of(source)) and control.kind
        guesses = [Click(*token.point) for token in advice.alternatives(situation.screen) if token.kind == kind]
        if not (candidates := [own] if own else list[Decision](guesses)):
            return None
        moment, actions = self._moment(situation, consultation.memory), [None if c == Done() else c for c in candidates]
        odds, sureness = self._network.odds(moment)
        shares = [odds[codes_of(each, situation.screen, moment)].max(initial=0) for each in actions]  # type: ignore[arg-type]
        best, confidence = candidates[int(np.argmax(shares))], sureness * max(shares) / odds.max()
        if confidence < self.threshold:
            guess = action_in_words(best, situation.screen) if isinstance(best, Action) else "done"
            consultation.decline(f"the latent policy is not sure ({confidence:.2f}); its guess is: {guess}")
            return None
        doubt = f"the latent policy guesses that it may stand for {control.text!r}" if control and not own else None
        return consultation.choose(best, f"confidence {confidence:.2f}", doubt)

    def tokens(self, session: Session) -> np.ndarray:
        """A session's latent tokens, as float32 of the shape (stretches, 8, numbers).

        A stretch is seven steps, and the next begins four steps later. A token is 48 learned numbers, followed by the
        mean of the names, places and screens that it attends to.
        """
        if not (stretches := self._finished(session).stretches):
            raise ValueError(f"The session of {session.task!r} has no action to compress")
        with torch.no_grad():
            latents = self._network.compressor(stretches, self._network.embed)
        return torch.cat(latents[:2], dim=-1).cpu().numpy()

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> Path:
        """Write one safetensors file, with the losses and the threshold."""
        return files.save(Path(path), self.encoder._network, self._network, self.losses, self.threshold, overwrite)

    def plot_losses(self, ax: Any = None) -> Figure:
        """The curve of each loss over the updates."""
        return plotting.losses(self.losses, ax)

    def plot_attention(self, session: Session, start: int = 0, ax: Any = None) -> Figure:
        """What each of the eight latent tokens attends to, in the stretch of a session that begins at a step."""
        return plotting.attention(self._network, self._finished(session), start, ax)

    def _finished(self, session: Session) -> Story:
        story = self._story(*_played(session, lambda frame: perceive(frame, self.encoder)))
        story.trajectory.outcome = "failed" if session.success is False else "succeeded"
        return story

    def _moment(self, situation: Situation, memory: Memory) -> Moment:
        past = [step for step in situation.history if not _only_prepared(step, memory)]
        known = recalling.stories(memory, situation.task, [hit.session for hit in situation.recalled], self.encoder)
        if not past or (story := self._runs.get(past[0])) is None:
            names = {name for story in known for name in story.trajectory.params}
            # It was trained to find the values that a wording holds among that wording's words.
            params = {n: value for n, value in situation.params.items() if n in names or value not in situation.task}
            story = Story(Trajectory(situation.task, params, []))
        for step in past[len(story.screens) :]:
            screen, self._runs[past[0]] = Experience(memory).screen(step.before), story
            story.trajectory.screens.append(screen.tokens)
            story.trajectory.moves.append(move_of(step.action, screen))
        encode([story], self.encoder._network)
        encode([present := story.before(situation.tokens)], self.encoder._network)
        return Moment.of(present, len(past), known)

    def _moments(self, memory: Memory, session: Session) -> Iterator[tuple[Moment, Screen, Action | None]]:
        """Each decision of a recorded session, with its screen and with what was done."""
        task, screens, actions = _played(session, Experience(memory).screen)
        story, known = self._story(task, screens, actions), recalling.stories(memory, task, [], self.encoder)
        acted = [step for step in session.steps if step.action]
        for i, action in enumerate([*actions, *([None] if acted and acted[-1].after else [])]):
            yield Moment.of(story, i, known), screens[i], action

    def _story(self, task: str, screens: Sequence[Screen], actions: Sequence[Action]) -> Story:
        story = Story(trajectory_of(task, screens, actions))
        encode([story], self.encoder._network)
        return story

    def __repr__(self) -> str:
        weights = sum(p.numel() for network in (self.encoder._network, self._network) for p in network.parameters())
        return f"<LatentPolicy: {weights:,} weights, {len(self.losses)} updates, threshold {self.threshold:g}>"


def _is_like(shown: Action | None, own: object) -> bool:
    """An action that only prepares a step may have no like in the demonstration."""
    return type(shown) is type(own)


def _only_prepared(step: RunStep, memory: Memory) -> bool:
    sources = Experience(memory).steps([source] if (source := followed_by(step)) else [])
    return any(not _is_like(source.action, step.action) for source in sources)


def _control_of(step: StoredStep) -> Token | None:
    return control_at(step.before, (step.action.x, step.action.y)) if isinstance(step.action, Click) else None


def _played(session: Session, read: Callable[[Frame], Screen]) -> tuple[str, list[Screen], list[Action]]:
    if not isinstance(session, Session):
        raise TypeError(f"Expected a recorded or loaded session, not a {type(session).__name__}")
    steps = [step for step in session.steps if step.action]
    frames = [step.before for step in steps] + [step.after or step.before for step in steps[-1:]]
    return session.task, [read(frame) for frame in frames], [step.action for step in steps if step.action]


def load(path: str | os.PathLike[str]) -> LatentPolicy:
    """Open a saved policy.

    Parameters
    ----------
    path
        A file that `policy.save` wrote.

    Returns
    -------
    LatentPolicy
        With its losses and its threshold.

    Examples
    --------
    >>> mw.latent.load(mw.datasets.latent_policy().save("mine.safetensors")).threshold
    0.5
    """
    encoder, network, losses, threshold = files.load(Path(path))
    policy = LatentPolicy(encoder, network, losses)
    policy.threshold = threshold
    return policy
