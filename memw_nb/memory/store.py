"""Rows and images. SQLite is the one source of truth; an image is on disk before a row names it."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from memw_nb.errors import FormatError, MemwError
from memw_nb.files import write_atomically
from memw_nb.memory.schema import DATABASE, connect, connect_read_only, signs_of_writing
from memw_nb.perception.cache import Recent
from memw_nb.perception.screen import Screen
from memw_nb.perception.tokens import tokens_from_json, tokens_to_json
from memw_nb.sessions.frame import Frame, png_of, stored_frame
from memw_nb.sessions.tree import tree_from_json, tree_to_json

_screens: Recent[tuple[object, int, str], Screen] = Recent(1000)


class Store:
    def __init__(self, folder: Path | None, read_only: bool = False) -> None:
        if read_only and folder is None:
            raise ValueError("A read-only memory needs a folder: mw.Memory(path, read_only=True)")
        self.folder, self.read_only = folder, read_only
        self._signs = signs_of_writing(folder) if folder and read_only else None
        self.lock = threading.RLock()
        self._db: sqlite3.Connection | None = connect_read_only(folder) if folder and read_only else connect(folder)
        self._images: dict[str, bytes] = {}
        self._identity = object()
        if folder and not read_only:
            (folder / "images").mkdir(exist_ok=True)

    @property
    def db(self) -> sqlite3.Connection:
        if self._db is None:
            raise MemwError("This memory is closed. Open it again with mw.Memory(...).")
        if self.folder and self._signs and not self._db.in_transaction:
            with self.lock:
                if (signs := signs_of_writing(self.folder)) != self._signs:
                    old, self._db, self._signs = self._db, connect_read_only(self.folder), signs
                    old.close()
        return self._db

    def require_writable(self) -> None:
        if self.read_only:
            raise MemwError(f"The memory {self.folder} is open read-only. Open it without that, or use memory.copy().")

    def close(self) -> None:
        with self.lock:
            if self._db is not None:
                self._db.close()
                self._db = None

    @property
    def closed(self) -> bool:
        return self._db is None

    def rows(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        with self.lock:
            try:
                return self.db.execute(sql, values).fetchall()
            except sqlite3.DatabaseError as error:
                self._report_damage(error)
                raise

    def _report_damage(self, error: BaseException) -> None:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise FormatError(
                f"The database of the memory {self.folder} is damaged: {error}. Restore {DATABASE} from a backup."
            ) from error

    def one(self, sql: str, *values: Any) -> Any:
        found = self.rows(sql, *values)
        return found[0][0] if found else None

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Queries that see one state of the store, whatever other kernels write meanwhile."""
        with self.lock:
            db = self.db
            db.execute("SAVEPOINT reading")
            try:
                yield
            finally:
                if db.in_transaction:  # some errors end it
                    db.execute("RELEASE reading")

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction: all of it is durable at the end, or none of it happened."""
        self.require_writable()
        with self.lock:
            db = self.db
            if db.in_transaction:
                yield db
                return
            try:
                db.execute("BEGIN IMMEDIATE")
                yield db
                db.execute("COMMIT")
            except BaseException as error:
                if db.in_transaction:
                    db.execute("ROLLBACK")
                self._identity = object()  # ids handed out in the transaction will be handed out again
                self._report_damage(error)
                if isinstance(error, sqlite3.OperationalError | OSError):
                    busy = getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
                    cause = "another program is writing to it, so try again later" if busy else error
                    raise MemwError(f"Cannot write to the memory {self.folder}: {cause}. It is as it was.") from error
                raise

    def setting(self, key: str) -> Any:
        return self.one("SELECT value FROM meta WHERE key = ?", key)

    def set(self, key: str, value: Any) -> None:
        with self.writing() as db:
            db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    @property
    def revision(self) -> tuple[object, ...]:
        """Differs whenever this kernel or another has written."""
        with self.lock:
            return self.db.total_changes, self.one("PRAGMA data_version"), self._signs

    def state_names(self) -> dict[int, str]:
        """The names that a person gave to frames' states, by frame id."""
        return dict(map(tuple, self.rows("SELECT id, state FROM frames WHERE state IS NOT NULL")))

    def name_states(self, names: Iterable[tuple[str | None, str]]) -> None:
        """Save pairs of a state's name and a frame's key."""
        with self.writing() as db:
            db.executemany("UPDATE frames SET state = ? WHERE key = ?", names)
            self.set("names", (self.setting("names") or 0) + 1)

    def frame_id(self, frame: Frame) -> int | None:
        return self.one("SELECT id FROM frames WHERE key = ?", frame.key)

    def add_screen(self, screen: Screen, with_image: bool = True) -> int:
        frame = screen.frame
        with self.writing() as db:
            if (known := self.frame_id(frame)) is not None:
                return known
            if with_image:
                self.put_image(frame.key, png_of(frame))
            tree = frame.tree and json.dumps(tree_to_json(frame.tree))
            row = (frame.key, *frame.size, vector_bytes(screen.embedding), tokens_to_json(screen.tokens), tree)
            sql = "INSERT INTO frames (key, width, height, embedding, tokens, tree) VALUES (?, ?, ?, ?, ?, ?)"
            return db.execute(sql, row).lastrowid or 0

    def put_image(self, key: str, data: bytes) -> None:
        if self.folder is None:
            self._images[key] = data
        else:
            self.image_path(key).parent.mkdir(exist_ok=True)
            write_atomically(self.image_path(key), data)

    def image_path(self, key: str) -> Path:
        if not key.isalnum():
            raise MemwError(f"The memory {self.folder} names an image {key!r}, which is no key of ours")
        return (self.folder or Path()) / "images" / key[:2] / f"{key}.png"

    def image(self, key: str) -> bytes:
        if self.folder is not None:
            return self.image_path(key).read_bytes()
        if key not in self._images:
            raise FileNotFoundError("it was missing from the memory that this is a copy of")
        return self._images[key]

    def screen(self, frame_id: int) -> Screen:
        key = (self._identity, frame_id, self.setting("encoding"))
        if (screen := _screens.get(key)) is None:
            if (screen := self.screens([frame_id]).get(frame_id)) is None:
                raise MemwError("That screen has been deleted from the memory, or edited, since it was fetched")
            _screens[key] = screen
        return screen

    def screens(self, frame_ids: Iterable[int]) -> dict[int, Screen]:
        rows = self.rows(
            "SELECT * FROM frames WHERE id IN (SELECT value FROM json_each(?))", json.dumps(list(frame_ids))
        )
        return {
            row["id"]: Screen(self.frame(row), tokens_from_json(row["tokens"]), vector(row["embedding"]))
            for row in rows
        }

    def frame(self, row: sqlite3.Row) -> Frame:
        key, tree = row["key"], tree_from_json(row["tree"] and json.loads(row["tree"]))
        name = f"{self.folder or 'memory'}/images/{key[:2]}/{key}.png"
        return stored_frame(partial(self.image, key), name, key, (row["width"], row["height"]), tree)


def vector_bytes(embedding: np.ndarray) -> bytes:
    return embedding.astype("<f4").tobytes()


def vector(data: bytes) -> np.ndarray:
    return np.frombuffer(data, "<f4")
