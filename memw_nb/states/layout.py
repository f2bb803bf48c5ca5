"""The map: embeddings reduced to two dimensions, and the clusters that show on it."""

import sys
import warnings
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from memw_nb.display import notice
from memw_nb.memory.index import nearest_neighbours

FEWEST_FOR_UMAP = 12
"""With fewer distinct frames UMAP has no neighbourhoods to learn from: the map is a PCA, and matching alone groups."""
MANY = 1000
"""From here up a fit is a wait, and gets the fewer epochs that UMAP itself gives to large sets."""
CELLS_IN_REACH = 6
AS_NEAR = 0.22
"""Within this share of the mean distance all frames are equally near. Else each look of a state is an island."""
SPACING = {"set_op_mix_ratio": 0.02, "min_dist": 0.8}
"""Mostly mutual neighbours attract, so a state seen once stands alone instead of inside the nearest island."""


def reduce(embeddings: np.ndarray, seed: int, reducer: Any = None) -> np.ndarray:
    if len(embeddings) < FEWEST_FOR_UMAP:
        return _principal_plane(embeddings)
    if reducer is not None:
        points = np.asarray(reducer.fit_transform(embeddings), float)
        if points.ndim != 2 or len(points) != len(embeddings) or points.shape[1] < 2:
            raise ValueError(f"The reducer must give each frame a row of two or more numbers, not shape {points.shape}")
        return points
    with _announced(len(embeddings)), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about threads once seeded, and `transform`, which we do not use
        from umap import UMAP

        k = int(np.clip(len(embeddings) // 4, 4, 15 if len(embeddings) >= MANY else 40))
        neighbours, cosines = nearest_neighbours(embeddings, k)
        near = AS_NEAR * (1 - float(np.square(embeddings.mean(0)).sum()))
        graph = (
            neighbours,
            np.maximum(1 - cosines, max(near, 0)) * (neighbours != np.arange(len(embeddings))[:, None]),
        )
        # Spectral starts are not repeatable where states form islands; PCA is, and keeps related states near.
        start = _principal_plane(embeddings) + np.random.default_rng(seed).normal(0, 1e-3, (len(embeddings), 2))
        effort = {"n_neighbors": k, "n_epochs": 200 if len(embeddings) >= MANY else 500}
        umap = UMAP(metric="cosine", init=start, random_state=seed, precomputed_knn=graph, **effort, **SPACING)
        return np.nan_to_num(umap.fit_transform(embeddings))


def cluster(points: np.ndarray, clusterer: Any = None) -> np.ndarray:
    """A label for each point, -1 for noise."""
    if len(points) < FEWEST_FOR_UMAP:
        return np.zeros(len(points), int)
    if clusterer is None:
        from sklearn.cluster import HDBSCAN

        clusterer = HDBSCAN(min_cluster_size=max(2, len(points) // 500), min_samples=1, copy=True)
    labels = np.asarray(clusterer.fit_predict(points), int)
    if labels.shape != (len(points),):
        raise ValueError(f"The clusterer must give each frame one label, not shape {labels.shape}")
    return labels


def islands(points: np.ndarray, min_size: int, reach: float) -> np.ndarray:
    """HDBSCAN's labels, with clusters joined that come within `reach`, a share of the map's longer side."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree
    from sklearn.cluster import HDBSCAN

    if len(points) < min_size:
        return np.full(len(points), -1)
    labels = HDBSCAN(min_cluster_size=min_size, min_samples=1, copy=True).fit_predict(points)
    clustered, cell = labels >= 0, reach * np.ptp(points, axis=0).max() / CELLS_IN_REACH
    if cell and clustered.any():
        # A cluster's dots count once in each cell of a grid, or a dense map would have millions of pairs.
        spots = np.unique(np.column_stack([np.round(points / cell), labels])[clustered], axis=0)
        a, b = spots[KDTree(spots[:, :2]).query_pairs(CELLS_IN_REACH, output_type="ndarray"), 2].astype(int).T
        touching = coo_array((np.ones(len(a)), (a, b)), shape=(labels.max() + 1,) * 2)
        labels[clustered] = connected_components(touching, directed=False)[1][labels[clustered]]
    return labels


def _announced(frames: int) -> AbstractContextManager[None]:
    if "umap" not in sys.modules:
        return notice("Loading UMAP. The first time on a computer it compiles, which takes about a minute")
    return notice(f"Laying out {frames:,} frames with UMAP") if frames >= MANY else nullcontext()


def _principal_plane(embeddings: np.ndarray) -> np.ndarray:
    points = np.zeros((len(embeddings), 2))
    if len(embeddings) > 1:
        centred = embeddings - embeddings.mean(0)
        directions = np.linalg.svd(centred[:: 1 + len(centred) // 1000], full_matrices=False)[2][:2]
        points[:, : len(directions)] = centred @ directions.T
    return points
