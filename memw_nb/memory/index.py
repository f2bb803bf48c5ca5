"""The FAISS index of a store's frames. It lives in RAM; its file is only a cache."""

import io
import json
import zlib
from contextlib import suppress

import faiss
import numpy as np

from memw_nb.files import write_atomically
from memw_nb.memory.store import Store, vector
from memw_nb.memory.vectors import SAMPLES_PER_CELL, VectorIndex, cells_for

FILE = "index.faiss"
BATCH = 10_000
STAMP_SIZE, CHUNK = 8, 1 << 22


class FrameIndex(VectorIndex):
    _last_id: int
    _saved_size: int
    _seed: int

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store
        self._start_over()
        self._load()

    def catch_up(self) -> None:
        """Take in the frames added since, by this kernel or another."""
        if self._store.setting("encoding") != self._encoding:
            self._start_over()
        if not len(self):
            self._fit_cells()
        sql = "SELECT id, embedding FROM frames WHERE id > ? ORDER BY id LIMIT ?"
        while rows := self._store.rows(sql, self._last_id, BATCH):
            self.add(np.array([row[0] for row in rows]), np.stack([vector(row[1]) for row in rows]))
            self._last_id = rows[-1][0]

    def save(self, closing: bool = False) -> None:
        """Saving costs the whole index, so a small one waits for a quarter to be new, a large one for the close."""
        store = self._store
        if store.db.in_transaction or store.read_only:  # an open transaction may yet be undone
            return
        self.catch_up()
        large = self.cells > 1
        if store.folder is None or (large and not closing):
            return
        if cells_for(len(self)) >= 2 * self.cells:  # it has outgrown its cells
            self._start_over()
            self.catch_up()
        if len(self) > self._saved_size * (1.02 if large else 1 if closing else 1.25):
            data = io.BytesIO()
            faiss.write_index(self.faiss, faiss.PyCallbackIOWriter(data.write))
            data.write(b"%08x" % zlib.crc32(data.getbuffer(), self._seed))
            with suppress(OSError):  # only a cache
                write_atomically(store.folder / FILE, data.getvalue())
                self._saved_size = len(self)

    def _start_over(self) -> None:
        self.adopt(None)
        self._encoding = self._store.setting("encoding")
        self._last_id = 0
        self._saved_size = 0
        self._seed = zlib.crc32(str(self._encoding).encode())  # ties the file to this store's vectors

    def _fit_cells(self) -> None:
        """A large store's cells are fitted to a sample of all its frames, and not merely to the first."""
        if (cells := cells_for(self._store.one("SELECT count(*) FROM frames"))) > 1:
            ids = json.loads(self._store.one("SELECT json_group_array(id) FROM frames"))
            chosen = np.random.default_rng(0).permutation(ids)[: cells * SAMPLES_PER_CELL].tolist()
            sql = "SELECT embedding FROM frames WHERE id IN (SELECT value FROM json_each(?))"
            self.divide(np.stack([vector(row[0]) for row in self._store.rows(sql, json.dumps(chosen))]), cells)

    def _load(self) -> None:
        if self._store.folder is None:
            return
        # Read in pieces, once to check it and once for FAISS, so that RAM never holds it twice.
        with suppress(OSError, RuntimeError), (self._store.folder / FILE).open("rb") as file:
            size, checksum = file.seek(0, 2) - STAMP_SIZE, self._seed
            file.seek(0)
            for start in range(0, size, CHUNK):
                checksum = zlib.crc32(file.read(min(CHUNK, size - start)), checksum)
            if size <= 0 or file.read() != b"%08x" % checksum:
                return
            file.seek(0)
            index = faiss.read_index(faiss.PyCallbackIOReader(file.read))
            if isinstance(index, faiss.IndexIDMap2 | faiss.IndexIVF):
                self.adopt(index)
                last = int(np.flatnonzero(self.cell_of)[-1])
                sql = "SELECT (SELECT count(*) FROM frames) - (SELECT count(*) FROM frames WHERE id > ?)"
                if self._store.one(sql, last) == len(self):
                    self._last_id, self._saved_size = last, len(self)
                else:
                    self.adopt(None)


def nearest_neighbours(vectors: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each vector's k nearest, itself among them, and their cosines."""
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors := np.ascontiguousarray(vectors, np.float32))
    cosines, neighbours = index.search(vectors, min(k, len(vectors)))
    return neighbours, cosines
