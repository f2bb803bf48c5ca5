"""`discover`: a program's abstract states, from its screens."""

import os
from collections.abc import Sequence, Sized
from typing import TYPE_CHECKING, Any

import numpy as np

from memw_nb.memory.index import nearest_neighbours
from memw_nb.perception.encoders import Encoder, ResNetEncoder, TokenEncoder, require_encoder
from memw_nb.states.layout import cluster, reduce
from memw_nb.states.sources import gather
from memw_nb.states.states import States, group

if TYPE_CHECKING:
    import pandas as pd


def discover(
    source: Any,
    names: Sequence[str | None] | None = None,
    *,
    seed: int = 0,
    encoder: Encoder | None = None,
    reducer: Any = None,
    clusterer: Any = None,
    refine: bool = True,
) -> States:
    """Find a program's states, without being told how many there are.

    Parameters
    ----------
    source
        A memory, sessions, a folder of either, or a list of images or their paths.
    names
        A name or None for each frame, taken as true. Unnamed frames join the named ones that they match.
    seed
        The same seed gives the same map and states.
    encoder
        Another than the memory's own, for this call.
    reducer, clusterer
        As in scikit-learn, with `fit_transform` and `fit_predict`. Neither is used with fewer than 12 distinct frames.
    refine
        False leaves the clusterer's labels as they are, with -1 for noise.

    Returns
    -------
    States
        With `.frames`, `.labels`, `.points` and `.graph`.

    Examples
    --------
    >>> states = mw.discover(session)
    >>> states.identify(desk.screenshot()).name
    'welcome back'
    """
    found = gather(source, names, encoder)
    points = reduce(np.array([screen.embedding for screen in found.screens], np.float32), seed, reducer)
    return States(found, points[:, :2], group(found, cluster(points, clusterer), refine), refine)


def compare_encoders(
    source: Any, encoders: Sequence[Encoder] | None = None, truth: Any = None, *, seed: int = 0
) -> "pd.DataFrame":
    """Cluster the same frames with each encoder, without the refinement that would hide their differences.

    Parameters
    ----------
    source
        Whatever `discover` takes.
    encoders
        By default, `TokenEncoder` and `ResNetEncoder`.
    truth
        Each frame's true state: in the frames' order, or by their keys as a dict or a Series. By default, the states
        that `discover` finds, which favours `TokenEncoder`.
    seed
        The same seed gives the same maps.

    Returns
    -------
    DataFrame
        A row for each encoder: `clusters`; `noise`, the frames in none; `ari`, the adjusted Rand index against the
        truth, 1 at best; `neighbour`, the share of frames whose nearest other frame is of their state, of those
        that have such a frame; and `states`, whose `plot()` draws that encoder's map.

    Examples
    --------
    >>> scores = mw.compare_encoders(mw.datasets.sessions()[0])
    >>> list(scores.index)
    ['tokens-1', 'resnet18-1']
    """
    import pandas as pd
    from sklearn.metrics import adjusted_rand_score

    source = source if isinstance(source, Sized | os.PathLike) else list(source)
    truth = discover(source, seed=seed).labels if truth is None else truth
    rows = {}
    for encoder in map(require_encoder, [TokenEncoder(), ResNetEncoder()] if encoders is None else encoders):
        found = gather(source, None, encoder)
        true = pd.factorize(pd.Series(_in_order(truth, [found.screens[i].frame.key for i in found.order])))[0]
        if len(true) != len(found.order) or len(found.screens) < 2:
            raise ValueError(f"It takes two different frames or more, and a truth for each of the {len(found.order)}")
        embeddings, found.names = np.array([s.embedding for s in found.screens], np.float32), [None] * len(found.names)
        points = reduce(embeddings, seed)
        states = States(found, points, group(found, cluster(points), is_refined=False))
        labels, own = np.array(states.labels), true[states._first]
        nearest = [next(j for j in row if j != i) for i, row in enumerate(nearest_neighbours(embeddings, 2)[0])]
        has_twin = np.bincount(own)[own] > 1
        apart = np.where(labels < 0, -1 - np.array(found.order), labels)  # noise is not one cluster
        agreement = (own[nearest] == own)[has_twin].mean() if has_twin.any() else np.nan
        rows[encoder.name] = len(states), (labels < 0).sum(), adjusted_rand_score(true, apart), agreement, states
    return pd.DataFrame.from_dict(rows, "index", columns=["clusters", "noise", "ari", "neighbour", "states"])


def _in_order(truth: Any, keys: list[str]) -> list[object]:
    """A label for each frame. Labels that are given by key are matched by key."""
    if not (hasattr(truth, "keys") and any(isinstance(key, str) for key in truth.keys())):  # noqa: SIM118
        return list(truth)
    labels = dict(truth.items())
    if missing := [key for key in keys if key not in labels]:
        raise ValueError(f"The truth has no state for {len(missing)} of the frames, such as {missing[0]}")
    return [labels[key] for key in keys]
