"""A store's two FAISS indexes, of frames and of sequences of steps. They live in RAM, and follow the database."""

import io
import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import faiss
import numpy as np
from cachetools import LRUCache
from faiss.contrib.ivf_tools import add_preassigned

from memw_nb.files import write_atomically
from memw_nb.memory.steps import JOINED
from memw_nb.memory.store import AMONG, Store, vector
from memw_nb.perception.encoders import Run
from memw_nb.perception.tokens import hashed, normalised

FILE = "index.faiss"
"""A cache of the frames' index."""
LARGE = 30_000
"""From this many vectors up, a search is approximate."""
SCANNED, SCANNED_SHARE = 12_000, 0.02
"""A large index scans this many vectors of a subset, or this share of them if that is more."""
MAX_SUBSETS = 64
BATCH, SAMPLES_PER_CELL = 10_000, 40
STAMP_SIZE, CHUNK = 8, 1 << 22
SPAN = 4
"""How many steps make the embedding of a sequence."""

Scope = dict[str, str]
"""Where to look: a task, an app or a session, by the name of its column."""


def in_scope(scope: Scope) -> str:
    """SQL for the active steps of a scope. It takes the scope's values."""
    return " AND ".join(["archived IS NULL", *(f"{name} = ?" for name in scope)])


def with_room(array: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """The array, padded with zeros if `ids` reach past it. It grows by a share, so appending takes constant time."""
    needed = int(ids.max(initial=0)) + 1
    return array if needed <= len(array) else np.pad(array, (0, needed + needed // 2 - len(array)))


def cells_for(size: int) -> int:
    return int(size**0.5) if size >= LARGE else 1


class Subset:
    """Some of an index's vectors, to search among. It knows how many of them each cell holds."""

    def __init__(self, index: "StoreIndex") -> None:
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


class StoreIndex:
    """Unit vectors by id. A search by cosine is exact while they are few, and over the nearest cells after that."""

    column: str
    """The column of `steps` that holds the id of a step's vector."""

    def __init__(self, store: Store) -> None:
        self.store, self._encoding = store, store.setting("encoding")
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

    def subset(self, scope: Scope) -> Subset:
        """The vectors of a scope's active steps. After the first call, it costs only what any kernel has changed."""
        store, where = self.store, in_scope(scope)
        self.catch_up()
        subset = self.subsets.setdefault(tuple(scope.items()), Subset(self))
        if subset.version is None:
            members = self._ids(f"{JOINED} WHERE {where}" if scope else f"steps WHERE {where}", *scope.values())
        else:
            since = "SELECT id FROM steps WHERE id > ? UNION ALL SELECT step FROM changes WHERE id > ?"
            subset.include(changed := self._ids(f"steps WHERE id IN ({since})", *subset.version), False)
            members = self._ids(self.steps_on(scope), changed.tolist(), *scope.values())
        self._require(members)
        subset.include(members, True)
        subset.version = store.one("SELECT max(id) FROM steps") or 0, store.one("SELECT max(id) FROM changes") or 0
        return subset

    def steps_on(self, scope: Scope) -> str:
        """A FROM clause: the active steps with some vectors. It takes a list of their ids, then the scope's values."""
        # CROSS JOIN keeps SQLite from going through the whole scope.
        joined = f"json_each(?) AS listed CROSS JOIN steps ON {self.column} = listed.value CROSS JOIN sessions"
        return f"{joined} ON sessions.id = session WHERE {in_scope(scope)}"

    def _ids(self, source: str, *values: object) -> np.ndarray:
        listed = self.store.one(f"SELECT group_concat({self.column}) FROM {source}", *values)  # quicker than rows
        return np.unique(np.fromstring(listed or "", np.int64, sep=","))

    def catch_up(self) -> None:
        """Start over if the store has been purged or encoded again."""
        if (encoding := self.store.setting("encoding")) != self._encoding:
            self.adopt(None)
            self._encoding = encoding

    def _require(self, ids: np.ndarray) -> None:
        """Add those of these vectors that `catch_up` leaves out."""


class FrameIndex(StoreIndex):
    """The embeddings of all frames."""

    column = "before"

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._last_id = self._saved_size = 0
        if store.folder is not None:
            with suppress(OSError, RuntimeError), (store.folder / FILE).open("rb") as file:
                self._load(file)

    def catch_up(self) -> None:
        """Also take in the frames added since, by this kernel or another."""
        super().catch_up()
        if not len(self):
            self._last_id = self._saved_size = 0
            if (cells := cells_for(len(ids := self.store.column("SELECT id FROM frames")))) > 1:
                chosen = np.random.default_rng(0).permutation(ids)[: cells * SAMPLES_PER_CELL].tolist()
                rows = self.store.rows(f"SELECT embedding FROM frames WHERE id {AMONG}", chosen)
                sample = np.stack([vector(row[0]) for row in rows])
                index = faiss.index_factory(sample.shape[1], f"IVF{cells},SQfp16", faiss.METRIC_INNER_PRODUCT)
                index.by_residual, index.cp.niter, index.cp.min_points_per_centroid = False, 6, 1
                index.train(sample)
                index.set_direct_map_type(faiss.DirectMap.Hashtable)
                self.adopt(index)
        sql = "SELECT id, embedding FROM frames WHERE id > ? ORDER BY id LIMIT ?"
        while rows := self.store.rows(sql, self._last_id, BATCH):
            self.add(np.array([row[0] for row in rows]), np.stack([vector(row[1]) for row in rows]))
            self._last_id = rows[-1][0]
        if self.cells == 1 < cells_for(len(self)):
            self._rebuild()

    def _rebuild(self) -> None:
        self.adopt(None)
        self.catch_up()

    def save(self, closing: bool = False) -> None:
        """Write the cache if enough is new. That costs the whole index, so a large one waits for the closing."""
        store = self.store
        if store.db.in_transaction or store.read_only:  # an open transaction may yet be undone
            return
        self.catch_up()
        large = self.cells > 1
        if store.folder is None or (large and not closing):
            return
        if cells_for(len(self)) >= 2 * self.cells:  # it has outgrown its cells
            self._rebuild()
        if len(self) > self._saved_size * (1.02 if large else 1 if closing else 1.25):
            data = io.BytesIO()
            faiss.write_index(self.faiss, faiss.PyCallbackIOWriter(data.write))
            data.write(b"%08x" % zlib.crc32(data.getbuffer(), zlib.crc32(str(self._encoding).encode())))
            with suppress(OSError):  # only a cache
                write_atomically(store.folder / FILE, data.getvalue())
                self._saved_size = len(self)

    def _load(self, file: io.BufferedReader) -> None:
        """Its checksum begins with the store's `encoding`. It is read in pieces, so that RAM never holds it twice."""
        size, checksum = file.seek(0, io.SEEK_END) - STAMP_SIZE, zlib.crc32(str(self._encoding).encode())
        file.seek(0)
        for start in range(0, size, CHUNK):
            checksum = zlib.crc32(file.read(min(CHUNK, size - start)), checksum)
        if size <= 0 or file.read() != b"%08x" % checksum:
            return
        file.seek(0)
        index = faiss.read_index(faiss.PyCallbackIOReader(file.read))
        if isinstance(index, faiss.IndexIDMap2 | faiss.IndexIVF):
            self.adopt(index)
            self._last_id, self._saved_size = int(np.flatnonzero(self.cell_of)[-1]), len(self)
            sql = "SELECT (SELECT count(*) FROM frames) - (SELECT count(*) FROM frames WHERE id > ?)"
            if self.store.one(sql, self._last_id) != len(self):
                self.adopt(None)


class SequenceIndex(StoreIndex):
    """For each step, the embedding of the sequence that ends in it. It holds only the scopes that were asked about."""

    column = "steps.id"

    def embed(self, runs: Sequence[Run]) -> np.ndarray:
        """A row for each sequence. An encoder with `encode_steps` has its own way."""
        own = getattr(self.store.encoder, "encode_steps", None)
        return np.asarray(own(runs), np.float32) if own else np.stack([_sequence_embedding(*run) for run in runs])

    def _require(self, ids: np.ndarray) -> None:
        self.cell_of = with_room(self.cell_of, ids)
        missing = ids[self.cell_of[ids] == 0].tolist()
        sql = (
            "SELECT steps.id, session, json_extract(action, '$.kind'), embedding FROM steps JOIN frames ON frames.id = "
            f"before WHERE session IN (SELECT session FROM steps WHERE id {AMONG}) ORDER BY session, position"
        )
        for start in range(0, len(missing), BATCH):
            wanted, runs = set(missing[start : start + BATCH]), dict[int, Run]()
            for _, rows in groupby(self.store.rows(sql, wanted), key=lambda row: row["session"]):
                steps, _, kinds, embeddings = zip(*rows, strict=True)
                for i in (i for i, step in enumerate(steps) if step in wanted):
                    span = slice(max(0, i + 1 - SPAN), i + 1)
                    runs[steps[i]] = list(map(vector, embeddings[span])), list(kinds[span])
            self.add(np.array(list(runs)), self.embed(list(runs.values())))


def _sequence_embedding(embeddings: Sequence[np.ndarray], kinds: Sequence[str | None]) -> np.ndarray:
    """The last screen, plus the fading ones before it. Those are rotated, so that past and present do not mix."""
    size = len(embeddings[-1])
    steps = [e + hashed([(kind, 0.15)] if kind else [], size) for e, kind in zip(embeddings, kinds, strict=True)]
    past = sum((0.75**age * step for age, step in enumerate(steps[-SPAN:-1][::-1])), np.zeros(size))
    return normalised(steps[-1] + 0.7 * np.roll(normalised(past), size // 3))


def nearest_neighbours(vectors: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each vector's k nearest, itself among them, and their cosines."""
    vectors = np.ascontiguousarray(vectors, np.float32)
    cosines, neighbours = faiss.knn(vectors, vectors, min(k, len(vectors)), faiss.METRIC_INNER_PRODUCT)
    return neighbours, cosines
