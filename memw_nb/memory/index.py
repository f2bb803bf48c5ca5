"""The FAISS index of a store's frames. It lives in RAM; its file is only a cache."""

import sys
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import faiss
import numpy as np

from memw_nb.files import write_atomically
from memw_nb.memory.store import Store, vector

FILE = "index.faiss"
BATCH = 10_000

if sys.platform == "darwin":  # torch and faiss each bring an OpenMP there, and two pools can crash
    faiss.omp_set_num_threads(1)


class VectorIndex:
    """Cosine top-k over unit vectors with ids."""

    def __init__(self, index: Any = None) -> None:
        self.faiss = index

    def __len__(self) -> int:
        return self.faiss.ntotal if self.faiss else 0

    def add(self, ids: Sequence[int], vectors: np.ndarray) -> None:
        self.faiss = self.faiss or faiss.IndexIDMap(faiss.IndexFlatIP(vectors.shape[1]))
        self.faiss.add_with_ids(np.ascontiguousarray(vectors, np.float32), np.asarray(ids, np.int64))

    def search(self, query: np.ndarray, k: int, among: np.ndarray | None = None) -> list[tuple[int, float]]:
        if not len(self):
            return []
        options = None
        if among is not None:
            selector = faiss.IDSelectorBatch(among)
            options = faiss.SearchParameters(sel=selector)
        scores, ids = self.faiss.search(np.array(query[None], np.float32), min(k, len(self)), params=options)
        return [(int(i), float(score)) for i, score in zip(ids[0], scores[0], strict=True) if i >= 0]


class FrameIndex(VectorIndex):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store
        self._encoding = store.setting("encoding")
        self._last_id = self._saved_size = 0
        self._load()

    def catch_up(self) -> None:
        """Take in the frames added since, by this kernel or another."""
        if (encoding := self._store.setting("encoding")) != self._encoding:
            self.faiss, self._encoding, self._last_id, self._saved_size = None, encoding, 0, 0
        sql = "SELECT id, embedding FROM frames WHERE id > ? ORDER BY id LIMIT ?"
        while rows := self._store.rows(sql, self._last_id, BATCH):
            self.add([row[0] for row in rows], np.stack([vector(row[1]) for row in rows]))
            self._last_id = rows[-1][0]

    def save(self, closing: bool = False) -> None:
        """Saving costs the whole index, so while the store is open it waits until a quarter is new."""
        self.catch_up()
        if self._store.folder and len(self) > self._saved_size * (1 if closing else 1.25):
            data = faiss.serialize_index(self.faiss).tobytes()
            with suppress(OSError):  # only a cache
                write_atomically(self._store.folder / FILE, data + self._stamp(data))
                self._saved_size = len(self)

    def _stamp(self, data: bytes | memoryview) -> bytes:
        """Ties the file to this store's vectors, and shows damage."""
        return b"%08x" % zlib.crc32(data, zlib.crc32(str(self._encoding).encode()))

    def _load(self) -> None:
        if self._store.folder is None:
            return
        with suppress(OSError, RuntimeError):
            data = memoryview((self._store.folder / FILE).read_bytes())
            if len(data) > 8 and self._stamp(data[:-8]) == data[-8:]:
                index = faiss.deserialize_index(np.frombuffer(data[:-8], np.uint8))
                last = int(faiss.vector_to_array(index.id_map).max())
                if self._store.one("SELECT count(*) FROM frames WHERE id <= ?", last) == index.ntotal:
                    self.faiss, self._last_id, self._saved_size = index, last, index.ntotal


def nearest_neighbours(vectors: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each vector's k nearest, itself among them, and their cosines."""
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors := np.ascontiguousarray(vectors, np.float32))
    cosines, neighbours = index.search(vectors, min(k, len(vectors)))
    return neighbours, cosines
