"""`discover`: a program's abstract states, from its screens."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from memw_nb.perception.encoders import Encoder
from memw_nb.states.layout import cluster, reduce
from memw_nb.states.refining import as_clustered
from memw_nb.states.refining import refine as refine_clusters
from memw_nb.states.sources import gather
from memw_nb.states.states import States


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
    """Find the states in a memory, in sessions, or in a list of images or their paths.

    `names` gives a name for each frame, or None, and is taken as true. A `reducer` has `fit_transform` and a
    `clusterer` has `fit_predict`, as in scikit-learn. `refine=False` leaves the clusterer's labels as they are.
    """
    found = gather(source, names, encoder)
    embeddings = np.array([screen.embedding for screen in found.screens], np.float32)
    points = reduce(embeddings, seed, reducer)
    clusters = cluster(points, clusterer)
    groups = (refine_clusters if refine else as_clustered)(found.screens, clusters, found.names)
    return States(found, points[:, :2], groups)
