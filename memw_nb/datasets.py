"""Example sessions from the demo app, encoded and mapped beforehand. datasets/README.md is their data card."""

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from memw_nb.bundled import bundled
from memw_nb.memory.memory import Memory
from memw_nb.perception.encoders import DEFAULT_ENCODER
from memw_nb.perception.screen import Screen, remember
from memw_nb.perception.tokenise import TOKENS_VERSION
from memw_nb.perception.tokens import tokens_from_json
from memw_nb.sessions.folder import read_session
from memw_nb.sessions.session import Session
from memw_nb.states.discovery import discover
from memw_nb.states.groups import Group
from memw_nb.states.sources import gather
from memw_nb.states.states import States

if TYPE_CHECKING:
    from memw_nb.latent.policy import LatentPolicy

__all__ = ["latent_policy", "memory", "sessions", "states", "truth"]


def sessions() -> list[Session]:
    """The example sessions, some of them failed. Perceiving their frames costs nothing.

    Returns
    -------
    list of Session
        Four tasks in the demo app, under several looks.

    Examples
    --------
    >>> len(mw.datasets.sessions())
    20
    """
    found = [read_session(folder, verify=False) for folder in sorted(bundled("datasets").glob("sessions/*/"))]
    stored = _encoded()
    if stored["tokens_version"] == TOKENS_VERSION:
        frames = {frame.key: frame for session in found for frame in session.frames}
        encoder = DEFAULT_ENCODER if stored["encoder"] == DEFAULT_ENCODER.name else None
        for key, tokens, embedding in zip(stored["keys"], stored["tokens"], stored["embeddings"], strict=True):
            remember(Screen(frames[key], tokens, embedding), encoder)
    return found


def memory() -> Memory:
    """A fresh memory in RAM that holds the example sessions, trusted.

    Returns
    -------
    Memory
        Yours to change.

    Examples
    --------
    >>> len(mw.datasets.memory())
    148
    """
    example = Memory()
    example.add(sessions(), trusted=True)
    return example


def states(memory: Memory | None = None) -> States:
    """What `discover` gave on the example memory, without the wait.

    Parameters
    ----------
    memory
        Renames are kept in it. One that holds other screens, or has another encoder, is discovered anew.

    Returns
    -------
    States
        As `discover` gives them.

    Examples
    --------
    >>> len(mw.datasets.states().frames)
    158
    """
    if not isinstance(memory, Memory | None):
        raise TypeError(f"states takes mw.datasets.memory(), not a {type(memory).__name__}. For that, use mw.discover.")
    memory = memory or _example_memory()
    source, stored = gather(memory, None, None), _encoded()
    row_of = {key: row for row, key in enumerate(stored["keys"])}
    rows = [row_of[screen.frame.key] for screen in source.screens if screen.frame.key in row_of]
    same_encoding = (stored["encoder"], stored["tokens_version"]) == (memory.encoder.name, TOKENS_VERSION)
    if not same_encoding or not rows or len(rows) < len(source.screens):
        return discover(memory)
    labels = stored["labels"][rows].tolist()
    members: dict[str | int, list[int]] = {}
    for i, (name, label) in enumerate(zip(source.names, labels, strict=True)):
        members.setdefault(name or label, []).append(i)
    if any(name and label in members for name, label in zip(source.names, labels, strict=True)):
        return discover(memory)  # a state is named in part, and only matching can tell where the rest belongs
    groups = [Group(own, source.screens, key if isinstance(key, str) else None) for key, own in members.items()]
    return States(source, stored["points"][rows], groups)


def truth() -> pd.DataFrame:
    """The demo app's own word on each example frame.

    Returns
    -------
    DataFrame
        Its state, theme, scale and release, by `frame.key`.

    Examples
    --------
    >>> mw.datasets.truth().state[session.steps[0].before.key]
    'login'
    """
    return pd.read_csv(bundled("datasets") / "truth.csv", index_col="key", dtype={"key": str})


def latent_policy() -> "LatentPolicy":
    """A latent policy that is trained already, on made-up programs alone.

    Returns
    -------
    LatentPolicy
        Ready for `mw.Agent(policy=...)`.

    Examples
    --------
    >>> mw.datasets.latent_policy().threshold
    0.5
    """
    from memw_nb.latent.files import BUNDLED
    from memw_nb.latent.policy import load

    return load(BUNDLED)


_example_memory = memory  # `states` has an argument of that name


@cache
def _encoded() -> dict[str, Any]:
    with np.load(bundled("datasets") / "encoded.npz") as file:
        stored = dict(file)
    stored["embeddings"].flags.writeable = False
    plain = {name: stored[name].tolist() for name in ("encoder", "tokens_version", "keys")}
    lines = stored["tokens"].tobytes().decode().split("\n") if plain["tokens_version"] == TOKENS_VERSION else []
    return stored | plain | {"tokens": [tokens_from_json(line) for line in lines]}
