"""Cosine top-k in FAISS: exact while the index is small, and over the nearest cells once it is large."""

from typing import Any

import faiss
import numpy as np
from cachetools import LRUCache
from faiss.contrib.ivf_tools import add_preassigned

LARGE = 30_000
"""From this many vectors up, a search is approximate."""
SCANNED, SCANNED_SHARE = 12_000, 0.02
"""A large index scans this many vectors of a subset, or this share of them if that is more."""
MAX_SUBSETS = 64


def with_room(array: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """The array, padded with zeros if `ids` reach past it. It grows by a share, so appending takes constant time."""
    needed = int(ids.max(initial=0)) + 1
    return array if needed <= len(array) else np.pad(array, (0, needed + needed // 2 - len(array)))


def cells_for(size: int) -> int:
    return int(size**0.5) if size >= LARGE else 1


def inverted_file(sample: np.ndarray, cells: int) -> Any:
    """An empty FAISS index, with cells that fit the sample."""
    index = faiss.index_factory(sample.shape[1], f"IVF{cells},SQfp16", faiss.METRIC_INNER_PRODUCT)
    index.by_residual, index.cp.niter, index.cp.min_points_per_centroid = False, 6, 1
    index.train(sample)
    index.set_direct_map_type(faiss.DirectMap.Hashtable)
    return index


class VectorIndex:
    """Unit vectors with ids, which are small whole numbers."""

    def __init__(self) -> None:
        self.adopt(None)

    def __len__(self) -> int:
        return self.faiss.ntotal if self.faiss else 0

    def adopt(self, index: Any) -> None:
        """Start over with a FAISS index; or, given None, with an empty flat one."""
        self.faiss, self.cells = index, getattr(index, "nlist", 1)
        self.cell_of = np.zeros(1, np.int32)
        """By id, a vector's cell counted from 1, and 0 where there is no vector."""
        self.subsets: LRUCache[object, Subset] = LRUCache(MAX_SUBSETS)
        if self.cells > 1:
            for cell in range(self.cells):
                if size := index.invlists.list_size(cell):
                    self._place(faiss.rev_swig_ptr(index.invlists.get_ids(cell), size), cell)
        elif index:
            self._place(faiss.vector_to_array(index.id_map), 0)

    def add(self, ids: np.ndarray, vectors: np.ndarray) -> None:
        if self.cells > 1:
            cell = self.faiss.quantizer.assign(vectors, 1).ravel()
            add_preassigned(self.faiss, vectors, cell, ids)
            self._place(ids, cell)
        else:
            self.faiss = self.faiss or faiss.IndexIDMap2(faiss.IndexFlatIP(vectors.shape[1]))
            self.faiss.add_with_ids(vectors, ids)
            self._place(ids, 0)

    def _place(self, ids: np.ndarray, cell: np.ndarray | int) -> None:
        self.cell_of = with_room(self.cell_of, ids)
        self.cell_of[ids] = cell + 1


class Subset:
    """Some of an index's vectors, to search among. It knows how many of them each cell holds."""

    def __init__(self, index: VectorIndex) -> None:
        self._index, self._member, self._per_cell = index, np.zeros(1, bool), np.zeros(index.cells, np.int64)
        self.version: tuple[int, int] | None = None
        """The newest step and the newest change of its store that it has taken in."""

    def include(self, ids: np.ndarray, is_member: bool) -> None:
        """Put vectors of the index in, or take them out."""
        self._member = with_room(self._member, ids)
        ids = np.unique(ids[self._member[ids] != is_member])
        self._member[ids] = is_member
        counts = np.bincount(self._index.cell_of[ids], minlength=self._index.cells + 1)[1:]
        self._per_cell += counts if is_member else -counts

    def search(self, query: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The ids of the k nearest members and their cosines, the nearest first."""
        if not (size := int(self._per_cell.sum())):
            return np.zeros(0, np.int64), np.zeros(0, np.float32)
        index, queries = self._index.faiss, np.array(query[None], np.float32)
        bits = np.packbits(self._member, bitorder="little")
        selector = faiss.IDSelectorBitmap(bits)
        if self._index.cells > 1:
            # Only members count towards the scan, so a narrow subset is searched whole, wherever it lies.
            members = self._per_cell[index.quantizer.assign(queries, self._index.cells)[0]].cumsum()
            wanted = min(max(SCANNED, SCANNED_SHARE * size, k), size)
            options = faiss.SearchParametersIVF(sel=selector, nprobe=int(members.searchsorted(wanted)) + 1)
        else:
            options = faiss.SearchParameters(sel=selector)
        [cosines], [ids] = index.search(queries, min(k, size), params=options)
        return ids[ids >= 0], cosines[ids >= 0]
