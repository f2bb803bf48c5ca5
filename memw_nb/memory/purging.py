"""Making what a store's rows no longer hold disappear from its folder and from RAM."""

import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from memw_nb.errors import MemwError
from memw_nb.memory.index import FILE, FrameIndex
from memw_nb.memory.store import Store
from memw_nb.perception.perceive import forget_screens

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
        try:
            _remove_files(store)
            db.execute("VACUUM")
            if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another program is reading the database")
        except (sqlite3.OperationalError, OSError) as error:
            raise MemwError(
                f"The memory {store.folder} was changed, but its files may still hold the old content: {error}. "
                "Mend that, and repeat the call."
            ) from error
        finally:
            forget_screens()
        index.save()


def _remove_files(store: Store) -> None:
    with store.writing():  # no other kernel is then between writing an image and naming it
        keys = {key for (key,) in store.rows("SELECT key FROM frames")}
        store._images = {key: data for key, data in store._images.items() if key in keys}
        if store.folder is not None:
            images = [file for file in store.folder.glob("images/*/*.png") if file.stem not in keys]
            cut_off = [*store.folder.glob("images/*/.*.partial"), *store.folder.glob(".*.partial")]
            for file in [*images, *cut_off, store.folder / FILE]:
                file.unlink(missing_ok=True)
