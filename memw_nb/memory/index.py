"""A store's two FAISS indexes, of frames and of sequences of steps. They live in RAM, and follow the database."""

import io
import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

import faiss
import numpy as np

from memw_nb.files import write_atomically
from memw_nb.memory.steps import JOINED
from memw_nb.memory.store import AMONG, Store, vector
from memw_nb.memory.vectors import Subset, VectorIndex, cells_for, inverted_file, with_room
from memw_nb.perception.encoders import Run
from memw_nb.perception.tokens import hashed, normalised

FILE = "index.faiss"
"""A cache of the frames' index."""
BATCH, SAMPLES_PER_CELL = 10_000, 40
STAMP_SIZE, CHUNK = 8, 1 << 22
SPAN = 4
"""How many steps make the embedding of a sequence."""

Scope = dict[str, str]
"""Where to look: a task, an app or a session, by the name of its column."""


def in_scope(scope: Scope) -> str:
    """SQL for the active steps of a scope. It takes the scope's values."""
    return " AND ".join(["archived IS NULL", *(f"{name} = ?" for name in scope)])


class StoreIndex(VectorIndex):
    column: str
    """The column of `steps` that holds the id of a step's vector."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store
        self._encoding = store.setting("encoding")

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
                sample = self.store.column(f"SELECT embedding FROM frames WHERE id {AMONG}", chosen)
                self.adopt(inverted_file(np.stack(list(map(vector, sample))), cells))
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
            data.write(b"%08x" % zlib.crc32(data.getbuffer(), self._seed()))
            with suppress(OSError):  # only a cache
                write_atomically(store.folder / FILE, data.getvalue())
                self._saved_size = len(self)

    def _seed(self) -> int:
        """Ties the file's checksum to this store's vectors."""
        return zlib.crc32(str(self._encoding).encode())

    def _load(self, file: io.BufferedReader) -> None:
        """Read it in pieces, once to check it and once for FAISS, so that RAM never holds it twice."""
        size, checksum = file.seek(0, io.SEEK_END) - STAMP_SIZE, self._seed()
        file.seek(0)
        for start in range(0, size, CHUNK):
            checksum = zlib.crc32(file.read(min(CHUNK, size - start)), checksum)
        if size <= 0 or file.read() != b"%08x" % checksum:
            return
        file.seek(0)
        if isinstance(
            index := faiss.read_index(faiss.PyCallbackIOReader(file.read)), faiss.IndexIDMap2 | faiss.IndexIVF
        ):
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
