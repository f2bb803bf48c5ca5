"""The store's database, and the versions of its format. docs/formats.md describes it."""

import sqlite3
from pathlib import Path

from memw_nb.errors import FormatError

VERSION = 1
APPLICATION_ID = 0x4D454D57  # "MEMW"
DATABASE = "memory.sqlite"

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


def connect(folder: Path | None) -> sqlite3.Connection:
    """Open a store's database, making it if the folder is new or empty."""
    if folder is not None:
        _check_folder(folder)
    file = folder / DATABASE if folder else ":memory:"
    db = sqlite3.connect(file, timeout=30, isolation_level=None, check_same_thread=False)
    try:
        _check_format(db, file)
        db.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON"
        )
        db.execute("BEGIN IMMEDIATE")
        if not db.execute("PRAGMA user_version").fetchone()[0]:
            for statement in [
                *TABLES.split(";"),
                f"PRAGMA user_version={VERSION}",
                f"PRAGMA application_id={APPLICATION_ID}",
            ]:
                db.execute(statement)
        db.execute("COMMIT")
    except sqlite3.DatabaseError as error:
        db.close()
        raise FormatError(f"{file} cannot be opened as a memory: {error}") from None
    except FormatError:
        db.close()
        raise
    db.row_factory = sqlite3.Row
    return db


def _check_folder(folder: Path) -> None:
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


def _check_format(db: sqlite3.Connection, file: object) -> None:
    version, owner, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and owner != APPLICATION_ID:
        raise FormatError(f"{file} is another program's database")
    if version > VERSION:
        raise FormatError(f"{file} is of format {version}, and this memw_nb reads up to {VERSION}. Upgrade it.")
