"""The store's database, and the versions of its format. docs/formats.md describes it."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from memw_nb.errors import FormatError

VERSION = 6
APPLICATION_ID = 0x4D454D57  # "MEMW"
DATABASE = "memory.sqlite"
PATIENCE = 30
"""How many seconds a writer waits for another."""

TABLES = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value NOT NULL);
CREATE TABLE frames (
    id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, width INTEGER NOT NULL, height INTEGER NOT NULL,
    state TEXT, embedding BLOB NOT NULL, tokens TEXT NOT NULL, tree TEXT
);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, task TEXT NOT NULL, app TEXT, kind TEXT NOT NULL, success INTEGER,
    trusted INTEGER NOT NULL, created REAL NOT NULL
);
CREATE TABLE steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL REFERENCES sessions, position INTEGER NOT NULL,
    before INTEGER NOT NULL REFERENCES frames, action TEXT, after INTEGER REFERENCES frames, seconds REAL NOT NULL,
    outcome INTEGER, origin INTEGER REFERENCES steps ON DELETE SET NULL, role TEXT,
    value REAL NOT NULL, successes INTEGER NOT NULL DEFAULT 0, failures INTEGER NOT NULL DEFAULT 0, used REAL,
    pinned INTEGER NOT NULL DEFAULT 0, approved INTEGER NOT NULL DEFAULT 0, archived REAL, note TEXT,
    UNIQUE (session, position)
);
CREATE TABLE deleted (session TEXT NOT NULL, position INTEGER NOT NULL, PRIMARY KEY (session, position));
CREATE TABLE log (id INTEGER PRIMARY KEY, time REAL NOT NULL, step INTEGER, who TEXT NOT NULL, what TEXT NOT NULL);
CREATE TABLE rules (
    id INTEGER PRIMARY KEY AUTOINCREMENT, pinned INTEGER NOT NULL DEFAULT 0, archived REAL, note TEXT
);
CREATE TABLE evidence (
    rule INTEGER NOT NULL REFERENCES rules ON DELETE CASCADE, step INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE,
    supports INTEGER NOT NULL, PRIMARY KEY (rule, step)
);
CREATE TABLE approvals (
    frame INTEGER NOT NULL REFERENCES frames, control TEXT NOT NULL, action TEXT NOT NULL,
    PRIMARY KEY (control, action, frame)
);
CREATE INDEX steps_by_before ON steps (before);
CREATE INDEX evidence_by_step ON evidence (step);
CREATE INDEX log_by_step ON log (step);
CREATE INDEX steps_by_origin ON steps (origin);
CREATE INDEX sessions_by_task ON sessions (task);
CREATE INDEX sessions_by_app ON sessions (app);
"""

MIGRATIONS = {
    1: f"{TABLES} PRAGMA application_id={APPLICATION_ID}",
    2: "ALTER TABLE steps ADD downloads INTEGER NOT NULL DEFAULT 0; ALTER TABLE sessions ADD params TEXT",
    3: "ALTER TABLE steps ADD model TEXT",
    4: """ALTER TABLE steps ADD expects TEXT; ALTER TABLE steps ADD compacted INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE sessions ADD blanked TEXT""",
    5: """ALTER TABLE steps ADD requests TEXT;
        CREATE TABLE routines (id INTEGER PRIMARY KEY AUTOINCREMENT, task TEXT NOT NULL, text TEXT NOT NULL,
        base TEXT NOT NULL, who TEXT NOT NULL, step INTEGER REFERENCES steps ON DELETE CASCADE,
        created REAL NOT NULL)""",
    # A key is no longer unique: screens with equal pixels may have different trees.
    6: """CREATE TABLE new (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, width INTEGER NOT NULL,
        height INTEGER NOT NULL, state TEXT, embedding BLOB NOT NULL, tokens TEXT NOT NULL, tree TEXT);
        INSERT INTO new SELECT * FROM frames; DROP TABLE frames; ALTER TABLE new RENAME TO frames;
        CREATE INDEX frames_by_key ON frames (key)""",
}
"""For each format, the statements that make it of the one before."""

# Triggers name the steps that changed, so that every kernel's recall can catch up without reading them all.
_CHANGED = "BEGIN DELETE FROM changes WHERE step IN ({0}); INSERT INTO changes (step) {0}; END"
_CHANGES = [
    "CREATE TABLE IF NOT EXISTS changes (id INTEGER PRIMARY KEY AUTOINCREMENT, step INTEGER NOT NULL UNIQUE)",
    "CREATE TRIGGER IF NOT EXISTS step_updated AFTER UPDATE OF session, before, action, outcome, value, archived "
    f"ON steps {_CHANGED.format('SELECT old.id')}",
    f"CREATE TRIGGER IF NOT EXISTS step_deleted AFTER DELETE ON steps {_CHANGED.format('SELECT old.id')}",
    "CREATE TRIGGER IF NOT EXISTS session_updated AFTER UPDATE ON sessions "
    "WHEN (old.task, old.app, old.success) IS NOT (new.task, new.app, new.success) "
    + _CHANGED.format("SELECT id FROM steps WHERE session = old.id"),
]


def connect(folder: Path | None, read_only: bool = False) -> sqlite3.Connection:
    """Open a store's database in today's format. A new or empty folder gets one, and None gives one in RAM.

    A read-only connection is good until `signs_of_writing` change. If its format is older, it is to an upgraded copy.
    """
    file = folder / DATABASE if folder else None
    name = str(file or ":memory:")
    if folder:
        _check_folder(folder, read_only)
    if file and read_only:
        # Unless it is told that a database is immutable, SQLite makes files beside it even to read it.
        name = f"{file.as_uri()}?mode=ro&immutable={int(not signs_of_writing(file.parent)[0])}"
    try:
        with ExitStack() as cleanup:
            db = sqlite3.connect(name, uri=read_only, timeout=PATIENCE, isolation_level=None, check_same_thread=False)
            cleanup.callback(db.close)
            version = _format_of(db, file)
            if read_only and not version:
                raise FormatError(f"{file} is empty")
            if read_only and version < VERSION:
                db.backup(copy := connect(None))
                _upgrade(copy)
                return copy
            if not read_only:
                _retry(lambda: db.execute("PRAGMA journal_mode=WAL"))
                db.executescript("PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON")
            if version < VERSION:
                _upgrade(db)
            cleanup.pop_all()
    except sqlite3.DatabaseError as error:
        locked = not read_only and error_code(error) in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)
        hint = ". If the folder may not be written to, pass read_only=True." if locked else ""
        raise FormatError(f"{file} cannot be opened as a memory: {error}{hint}") from None
    db.row_factory = sqlite3.Row
    return db


def _upgrade(db: sqlite3.Connection) -> None:
    """Bring a new or an older database to today's format, in one transaction."""
    db.executescript("PRAGMA foreign_keys=OFF; BEGIN IMMEDIATE")  # so that a table can be made anew
    if (version := db.execute("PRAGMA user_version").fetchone()[0]) < VERSION:  # else another kernel was first
        statements = ";".join(script for newer, script in MIGRATIONS.items() if newer > version).split(";")
        for statement in [*statements, *_CHANGES, f"PRAGMA user_version={VERSION}"]:
            db.execute(statement)
    db.commit()
    db.execute("PRAGMA foreign_keys=ON")


def signs_of_writing(folder: Path) -> tuple[bool, int, int]:
    """Whether SQLite's log is there, and the database's time and size."""
    logged = (folder / f"{DATABASE}-wal").exists()
    with suppress(OSError):
        return logged, (status := (folder / DATABASE).stat()).st_mtime_ns, status.st_size
    return logged, 0, 0


def error_code(error: BaseException) -> int:
    """SQLite's primary code of an error, or 0."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def empty_log(db: sqlite3.Connection) -> None:
    """Move SQLite's log into the database, and cut it to nothing."""
    _retry(lambda: not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])


def _retry(attempt: Callable[[], object]) -> None:
    """Call it until it gives true. SQLite does not wait for another kernel that is starting or emptying the log."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            if attempt():
                return
        except sqlite3.OperationalError as error:
            if error_code(error) != sqlite3.SQLITE_BUSY:
                raise
        if time.monotonic() > deadline:
            raise sqlite3.OperationalError("another program is reading the database")
        time.sleep(0.01)


def _check_folder(folder: Path, read_only: bool) -> None:
    if read_only and not (folder / DATABASE).is_file():
        raise FormatError(f"{folder} is not a memory: it has no {DATABASE}")
    if folder.is_file():
        raise FormatError(f"{folder} is a file; a memory is a folder")
    folder.mkdir(parents=True, exist_ok=True)
    names = {entry.name for entry in folder.iterdir() if not entry.name.startswith(".")}
    if names and DATABASE not in names:
        hint = "It looks like a session: use mw.load." if "session.json" in names else "Choose a new or empty folder."
        raise FormatError(f"{folder} is not a memory: it has other files, and no {DATABASE}. {hint}")
    # SQLite takes an empty file for a new database, which would pass off a failed copy as an empty memory.
    if DATABASE in names and not (folder / DATABASE).stat().st_size and any(folder.glob("images/*/*.png")):
        raise FormatError(f"{folder / DATABASE} is empty, though the memory has images. Restore it from a backup.")


def _format_of(db: sqlite3.Connection, file: object) -> int:
    version, owner, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and owner != APPLICATION_ID:
        raise FormatError(f"{file} is another program's database")
    if version > VERSION:
        raise FormatError(f"{file} is of format {version}, and this memw_nb reads up to {VERSION}. Upgrade it.")
    return version
