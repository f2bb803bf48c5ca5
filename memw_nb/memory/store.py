"""Rows, images and stored screens. SQLite is the one source of truth; an image is on disk before a row names it."""

import json
import sqlite3
import threading
import uuid
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from memw_nb.display import progress
from memw_nb.errors import FormatError, MemwError
from memw_nb.files import write_atomically
from memw_nb.memory.schema import DATABASE, connect, error_code, signs_of_writing
from memw_nb.perception.cache import Recent
from memw_nb.perception.encoders import Encoder, ResNetEncoder, TokenEncoder, require_encoder
from memw_nb.perception.finding import prominence
from memw_nb.perception.screen import Screen, perceive, remember
from memw_nb.perception.targets import control_key
from memw_nb.perception.tokenise import TOKENS_VERSION
from memw_nb.perception.tokens import normalised, tokens_from_json, tokens_to_json
from memw_nb.sessions.frame import Frame, Picture, as_frame, png_of, stored_frame
from memw_nb.sessions.tree import tree_from_json, tree_to_json

AMONG = "IN (SELECT value FROM json_each(?))"
"""SQL that tests for being in a list, which is given as one value."""
OWN_ENCODERS: dict[str, Callable[[], Encoder]] = {"tokens": TokenEncoder, "resnet18": ResNetEncoder}
_screens: Recent[tuple[object, int, str], Screen] = Recent(1000)


class Store:
    """A memory's database and images, in a folder or in RAM. Threads may share it."""

    def __init__(self, folder: Path | None, read_only: bool = False) -> None:
        if read_only and folder is None:
            raise ValueError("A read-only memory needs a folder: mw.Memory(path, read_only=True)")
        self.folder, self.read_only, self.closed = folder, read_only, False
        self._signs = signs_of_writing(folder) if folder and read_only else None
        self.lock = threading.RLock()
        self._db = connect(folder, read_only)
        self._images: dict[str, bytes] = {}
        self._identity = object()

    @property
    def db(self) -> sqlite3.Connection:
        if self.closed:
            raise MemwError("This memory is closed. Open it again with mw.Memory(...).")
        if self.folder and self._signs and not self._db.in_transaction:
            with self.lock:
                if (signs := signs_of_writing(self.folder)) != self._signs:
                    old, self._db, self._signs = self._db, connect(self.folder, read_only=True), signs
                    old.close()
        return self._db

    def require_writable(self) -> None:
        if self.read_only:
            raise MemwError(f"The memory {self.folder} is open read-only. Open it without that, or use memory.copy().")

    def close(self) -> None:
        with self.lock:
            self.closed = True
            self._db.close()

    def rows(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        """Run a statement. Lists and sets among the values go as JSON, for `AMONG`."""
        given = [json.dumps(list(value)) if isinstance(value, list | set) else value for value in values]
        with self.lock:
            try:
                return self.db.execute(sql, given).fetchall()
            except sqlite3.DatabaseError as error:
                self._report_damage(error)
                raise

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def one(self, sql: str, *values: Any) -> Any:
        """The first value of the first row, or None."""
        return next(iter(self.column(sql, *values)), None)

    def write(self, sql: str, *values: Any) -> list[Any]:
        """Run a statement that changes the store. Gives the column of its RETURNING clause, if it has one."""
        with self.writing():
            return self.column(sql, *values)

    def insert(self, table: str, **row: Any) -> int:
        """Add a row, and give its id."""
        sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))}) RETURNING rowid"
        return self.write(sql, *row.values())[0]

    def update(self, table: str, row_id: object, **row: Any) -> None:
        self.write(f"UPDATE {table} SET {', '.join(f'{name} = ?' for name in row)} WHERE id = ?", *row.values(), row_id)

    def _report_damage(self, error: BaseException) -> None:
        if error_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            way = f"Restore {DATABASE} from a backup."
            raise FormatError(f"The database of the memory {self.folder} is damaged: {error}. {way}") from error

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
        """One transaction: all of it is durable at the end, or none of it happened. It may be nested."""
        self.require_writable()
        with self.lock:
            if (db := self.db).in_transaction:
                yield db
                return
            try:
                with db:
                    db.execute("BEGIN IMMEDIATE")
                    yield db
            except BaseException as error:
                self._identity = object()  # ids handed out in the transaction will be handed out again
                self._report_damage(error)
                if isinstance(error, sqlite3.OperationalError | OSError):
                    busy = error_code(error) == sqlite3.SQLITE_BUSY
                    cause = "another program is writing to it, so try again later" if busy else error
                    raise MemwError(f"Cannot write to the memory {self.folder}: {cause}. It is as it was.") from error
                raise

    def setting(self, key: str) -> Any:
        return self.one("SELECT value FROM meta WHERE key = ?", key)

    def set(self, **settings: Any) -> None:
        with self.writing() as db:
            db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", settings.items())

    @property
    def revision(self) -> tuple[object, ...]:
        """Differs whenever this kernel or another has written."""
        with self.lock:
            return self.db.total_changes, self.one("PRAGMA data_version"), self._signs

    def state_names(self) -> dict[int, str]:
        """The names that a person gave to frames' states, by frame id."""
        return dict(map(tuple, self.rows("SELECT id, state FROM frames WHERE state IS NOT NULL")))

    def name_states(self, names: Iterable[tuple[str | None, str]]) -> None:
        """Save pairs of a state's name and a frame's key, and count that as an edit of the names."""
        with self.writing() as db:
            db.executemany("UPDATE frames SET state = ? WHERE key = ?", names)
            self.set(names=(self.setting("names") or 0) + 1)

    def frame_id(self, frame: Frame) -> int | None:
        """Of the stored frame with these pixels and this tree."""
        return self.one("SELECT id FROM frames WHERE key = ? AND tree IS ?", frame.key, _tree_column(frame))

    def with_same_image(self, frame_ids: Collection[int | None]) -> list[int]:
        """These frames' ids, and those of the frames that differ from them only in their trees."""
        keys = f"SELECT key FROM frames WHERE id {AMONG}"
        return self.column(f"SELECT id FROM frames WHERE key IN ({keys})", list(frame_ids))

    def screen_of(self, picture: Picture | Screen) -> Screen:
        """A picture's tokens and embedding. One that the store holds is not encoded again."""
        frame = picture.frame if isinstance(picture, Screen) else as_frame(picture)
        with self.reading():
            self._require_encoder()
            frame_id = self.frame_id(frame) if self.setting("tokens") == TOKENS_VERSION else None
            if known := frame_id and self.screen(frame_id):
                remember(screen := Screen(frame, known.tokens, known.embedding), self.encoder)
                return screen
        return perceive(frame, self.encoder)

    def keep(self, frame: Frame) -> int:
        """Store a frame unless it is here, and give its id."""
        return self.frame_id(frame) or self.add_screen(self.screen_of(frame))

    def add_screen(self, screen: Screen, with_image: bool = True) -> int:
        """As `keep`, for a frame that is encoded already."""
        frame = screen.frame
        with self.writing():
            self._require_encoder()
            if known := self.frame_id(frame):
                return known
            if with_image:
                self.put_image(frame.key, png_of(frame))
            state = self.one("SELECT max(state) FROM frames WHERE key = ?", frame.key)
            row = {"key": frame.key, "width": frame.size[0], "height": frame.size[1], "tree": _tree_column(frame)}
            return self.insert("frames", **row, state=state, **_encoding_columns(screen))

    def _require_encoder(self) -> None:
        if (current := self.setting("encoder")) != self.encoder.name:
            raise MemwError(f"The memory {self.folder} has since been encoded with {current!r}. Open it again.")

    def adopt_encoder(self, wanted: Encoder | None) -> None:
        """Use the encoder wanted, or else the store's own. If that or the tokeniser is new, encode it all again."""
        stored = self.setting("encoder")
        if wanted is None and stored is not None:
            if (kind := OWN_ENCODERS.get(stored.rpartition("-")[0])) is None:
                way = "Pass it as encoder=, or pass encoder=mw.TokenEncoder() to encode the memory again."
                raise MemwError(f"The memory {self.folder} was made with the encoder {stored!r}. {way}")
            wanted = kind()
        self.encoder = require_encoder(wanted)
        if self.read_only and stored != (name := self.encoder.name):  # older tokens alone still match
            way = "Open a copy of the folder, or merge it into a new memory."
            raise MemwError(f"The memory {self.folder} must be encoded again for {name!r}, and is read-only. {way}")
        if not self.read_only and not self.is_encoded_by(self.encoder):
            with self.writing():  # so that it never holds vectors of two encoders
                if not self.is_encoded_by(self.encoder):  # else another kernel was first
                    for frame_id in progress(self.column("SELECT id FROM frames"), "Encoding the memory again"):
                        self._encode_again(frame_id)
                    self.set(encoder=self.encoder.name, tokens=TOKENS_VERSION, encoding=uuid.uuid4().hex)

    def is_encoded_by(self, encoder: Encoder) -> bool:
        return (self.setting("encoder"), self.setting("tokens")) == (encoder.name, TOKENS_VERSION)

    def encoded_with(self, encoder: Encoder, old: Screen) -> Screen:
        """A stored screen by another encoder. Its picture is read again only if its tokens are an older release's."""
        if self.setting("tokens") == TOKENS_VERSION:
            remember(old, None)
        try:
            return perceive(old.frame, encoder)
        except FormatError as error:
            warnings.warn(f"{error}. That screen is encoded from its stored tokens alone.", stacklevel=2)
        blank = Frame(Image.new("RGB", old.frame.size, "white"))
        return Screen(old.frame, old.tokens, normalised(np.asarray(encoder.encode(blank, old.tokens), np.float32)))

    def _encode_again(self, frame_id: int) -> None:
        """Encode a frame anew, and rename the controls of its approvals after what now stands in their place."""
        new = self.encoded_with(self.encoder, old := self.screens([frame_id])[frame_id])
        self.update("frames", frame_id, **_encoding_columns(new))
        sql = "DELETE FROM approvals WHERE frame = ? AND control != '' RETURNING control, action"
        for control, action in self.rows(sql, frame_id):
            controls = sorted((token for token in old.tokens if token.kind != "window"), key=prominence)
            places = {control_key(old, token.point): token.point for token in controls}
            ends = [control_key(new, places[key]) if key in places else key for key in control.split(" to ")]
            self.write("INSERT OR IGNORE INTO approvals VALUES (?, ?, ?)", frame_id, " to ".join(ends), action)

    def put_image(self, key: str, data: bytes) -> None:
        if self.folder is None:
            self._images[key] = data
        else:
            self.image_path(key).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.image_path(key), data)

    def image_path(self, key: str) -> Path:
        if not key.isalnum():
            raise MemwError(f"The memory {self.folder} names an image {key!r}, which is no key of ours")
        return (self.folder or Path()) / "images" / key[:2] / f"{key}.png"

    def image(self, key: str) -> bytes:
        if self.folder is None and key not in self._images:
            raise FileNotFoundError("it was missing from the memory that this is a copy of")
        return self.image_path(key).read_bytes() if self.folder else self._images[key]

    def screen(self, frame_id: int) -> Screen:
        """A stored screen, through a cache."""
        key = (self._identity, frame_id, self.setting("encoding"))
        if (screen := _screens.get(key)) is None:
            if (screen := self.screens([frame_id]).get(frame_id)) is None:
                raise MemwError("That screen has been deleted from the memory, or edited, since it was fetched")
            _screens[key] = screen
        return screen

    def screens(self, frame_ids: Iterable[int]) -> dict[int, Screen]:
        return {
            row["id"]: Screen(self.frame(row), tokens_from_json(row["tokens"]), vector(row["embedding"]))
            for row in self.rows(f"SELECT * FROM frames WHERE id {AMONG}", list(frame_ids))
        }

    def frame(self, row: sqlite3.Row) -> Frame:
        key, tree = row["key"], tree_from_json(row["tree"] and json.loads(row["tree"]))
        name = f"{self.folder or 'memory'}/images/{key[:2]}/{key}.png"
        return stored_frame(partial(self.image, key), name, key, (row["width"], row["height"]), tree)


def _tree_column(frame: Frame) -> str | None:
    return json.dumps(tree_to_json(frame.tree)) if frame.tree else None


def _encoding_columns(screen: Screen) -> dict[str, Any]:
    return {"tokens": tokens_to_json(screen.tokens), "embedding": screen.embedding.astype("<f4").tobytes()}


def vector(data: bytes) -> np.ndarray:
    return np.frombuffer(data, "<f4")
