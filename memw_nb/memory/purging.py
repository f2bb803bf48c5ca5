"""Making what a store's rows no longer hold disappear from its folder and from RAM."""

import sqlite3
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from memw_nb.errors import MemwError
from memw_nb.memory.index import FILE, FrameIndex
from memw_nb.memory.schema import empty_log
from memw_nb.memory.store import Store
from memw_nb.perception.tokenise import forget_screens

_DROP_UNUSED = (
    "DELETE FROM frames WHERE id NOT IN (SELECT before FROM steps "
    "UNION SELECT after FROM steps WHERE after IS NOT NULL UNION SELECT frame FROM approvals)"
)


@contextmanager
def purging(store: Store, index: FrameIndex) -> Iterator[sqlite3.Connection]:
    """One transaction. After it, frames that no step or approval uses are gone, with every trace of the old rows."""
    with store.lock:
        with store.writing() as db:
            yield db
            db.execute(_DROP_UNUSED)
            store.set("encoding", uuid.uuid4().hex)  # every kernel then rebuilds its indexes and rereads its screens
            store.set("purging", 1)
        _erase(store)
        index.save()


def finish_purge(store: Store) -> None:
    """Complete one that a crash or an error cut short."""
    if not store.read_only and store.setting("purging"):
        try:
            _erase(store)
        except MemwError as error:
            warnings.warn(str(error), stacklevel=4)


def _erase(store: Store) -> None:
    db, encoding = store.db, store.setting("encoding")
    try:
        _remove_files(store)
        db.execute("VACUUM")
        empty_log(db)
        with store.writing():
            if store.setting("encoding") == encoding:  # else the mark is that of another kernel's purge
                db.execute("DELETE FROM meta WHERE key = 'purging'")
    except (sqlite3.OperationalError, OSError, MemwError) as error:
        raise MemwError(
            f"The memory {store.folder} was changed, but its files may still hold the old content: "
            f"{error.__cause__ or error}. Mend that, and repeat the call or open the memory again."
        ) from error
    finally:
        forget_screens()


def _remove_files(store: Store) -> None:
    with store.writing():  # no other kernel is then between writing an image and naming it
        keys = {key for (key,) in store.rows("SELECT key FROM frames")}
        store._images = {key: data for key, data in store._images.items() if key in keys}
        if store.folder is not None:
            images = [file for file in store.folder.glob("images/*/*.png") if file.stem not in keys]
            cut_off = [*store.folder.glob("images/*/.*.partial"), *store.folder.glob(".*.partial")]
            for file in [*images, *cut_off, store.folder / FILE]:
                file.unlink(missing_ok=True)
