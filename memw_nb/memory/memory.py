"""`Memory`: the public face of a store."""

import json
import os
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import singledispatch
from itertools import groupby
from pathlib import Path
from typing import Any

from memw_nb.display import card, counted, strip
from memw_nb.memory import additions, erasure, recall
from memw_nb.memory.edits import Edits
from memw_nb.memory.hits import Hits
from memw_nb.memory.index import FrameIndex, SequenceIndex
from memw_nb.memory.steps import DEMONSTRATED_TASKS, JOINED, VERSIONS, select
from memw_nb.memory.store import Store
from memw_nb.memory.tables import Tables
from memw_nb.perception.encoders import Encoder
from memw_nb.sessions.session import Session, Step

MAX_QUERY_STEPS = 8
MAX_CARDS = 12
_OUTCOMES = {None: None, 0: False, 1: True}


class Memory(Tables, Edits, erasure.Erasure):
    """Long-term memory: recorded steps, and the means to recall them.

    Wherever a method takes `steps`, give an id, a session, several of either, or rows of `table()`. It changes all of
    them or, on an error, none.

    Parameters
    ----------
    path
        A folder, which is made if it is missing. Without one, the memory stays in RAM.
    encoder
        Another than the folder's encodes it all again. One of your own must be given each time.
    read_only
        It then needs no right to write, makes no file, and still sees what other kernels write.

    Examples
    --------
    >>> with mw.Memory("my-memory") as kept:
    ...     kept.add(session)
    ...     kept.tasks
    ['export report']
    """

    def __init__(
        self, path: str | os.PathLike[str] | None = None, *, encoder: Encoder | None = None, read_only: bool = False
    ) -> None:
        self._store = store = Store(None if path is None else Path(path).expanduser().absolute(), read_only)
        try:
            erasure.finish_purge(store)
            store.adopt_encoder(encoder)
            self._frames, self._sequences = FrameIndex(store), SequenceIndex(store)
        except BaseException:
            store.close()
            raise
        self.path, self.encoder = store.folder, store.encoder

    @property
    def read_only(self) -> bool:
        """Whether it was opened so."""
        return self._store.read_only

    def add(self, sessions: Any, trusted: bool = False) -> None:
        """Keep one session or several; they are durable when this returns. Adding a session twice changes nothing.

        A `Routine` is added likewise. It is its task's routine from then on, as a new version.
        `trusted=True` says of a loaded session what recording it yourself says: its steps need no approval.
        """
        given = list(sessions) if isinstance(sessions, Iterable) else [sessions]
        others = [item for item in given if not isinstance(item, Session)]
        if wrong := [type(item).__name__ for item in others if type(item) not in add_other.registry]:
            way = "pass recording.session, mw.load(path) or mw.Routine(text)"
            raise TypeError(f"A memory takes sessions and routines, not {wrong[0]}: {way}")
        self._store.require_writable()
        additions.add_sessions(self._store, [item for item in given if isinstance(item, Session)], trusted)
        for item in others:
            add_other(item, self)
        with self._store.lock:
            self._frames.save()

    def merge(self, other: "Memory | str | os.PathLike[str]") -> int:
        """Take in the steps of another memory that are new here, untrusted. Gives their number."""
        self._store.require_writable()
        if isinstance(other, Memory):
            return additions.merge(self._store, other._store)
        if not isinstance(other, str | os.PathLike):
            raise TypeError(f"merge takes a memory or its folder, not a {type(other).__name__}. For sessions, use add.")
        with closing(Store(Path(other).expanduser().absolute(), read_only=True)) as store:
            return additions.merge(self._store, store)

    def recall(
        self,
        query: Any = None,
        k: int = 5,
        *,
        text: str | None = None,
        task: str | None = None,
        app: str | None = None,
        session: Any = None,
    ) -> Hits:
        """Find the remembered steps that fit best. It gives the nearest even if none is near, so check the score.

        Parameters
        ----------
        query
            A screen; or a list of the last steps or screens, of which eight are aligned with stretches of stored
            sessions. A plain string is an image's path.
        k
            How many.
        text
            In place of `query`: words, to find tasks and actions by their meaning. That fetches an English model of 23
            MB on first use.
        task, app, session
            Look only there.

        Returns
        -------
        list of Hit
            The best first, with a `table()`.

        Examples
        --------
        >>> memory.recall(desk.screenshot(), k=1)[0].score > 0.5
        True
        """
        if not isinstance(k, int) or k < 1:
            raise ValueError(f"k must be a whole number from 1 up, not {k!r}")
        given = {"task": task, "app": app, "session": session.id if isinstance(session, Session) else session}
        scope = {name: value for name, value in given.items() if value is not None}
        if (query is None) == (text is None):
            raise TypeError('recall takes either a screen or steps, or text="a few words"')
        if text is not None:
            return recall.by_meaning(self._store, text, k, scope)
        if isinstance(query, str) and not Path(query).exists():
            raise FileNotFoundError(f"There is no image {query!r}. To recall by meaning, write recall(text=...)")
        query = query.steps if isinstance(query, Session) else [query] if isinstance(query, Step) else query
        is_sequence = isinstance(query, list | tuple)
        if not (steps := query[-MAX_QUERY_STEPS:] if is_sequence else [query]):
            raise ValueError("recall needs a screen, or at least one step")
        screens = [self._store.screen_of(getattr(step, "before", step)) for step in steps]
        actions = [getattr(step, "action", None) for step in steps]
        with self._store.reading():
            if is_sequence:
                return recall.by_sequence(self._sequences, screens, actions, k, scope)
            return recall.by_screen(self._frames, screens[0], k, scope)

    @property
    def tasks(self) -> list[str]:
        """The tasks that have an active demonstration, or a routine that was added."""
        firsts = self._store.rows(f"SELECT task, base, min(id) FROM ({VERSIONS}) GROUP BY task ORDER BY 3")
        added = [task for task, base, _ in firsts if not base]
        return list(dict.fromkeys(self._store.column(DEMONSTRATED_TASKS) + added))

    @property
    def sessions(self) -> list[Session]:
        """Demonstrations, runs and corrections, the oldest first, with their archived steps."""
        with self._store.reading():
            stored = groupby(select(self._store), key=lambda step: step.session)
            steps = {session: [each.step for each in own] for session, own in stored}
            rows = self._store.rows("SELECT id, task, app, success, params FROM sessions ORDER BY rowid")
        return [
            Session(task, steps.get(id, []), app, success=_OUTCOMES[success], id=id, values=json.loads(params or "{}"))
            for id, task, app, success, params in rows
        ]

    def copy(self) -> "Memory":
        """A copy in RAM, to experiment on."""
        twin = Memory(encoder=self.encoder)
        with self._store.lock:
            self._store.db.backup(twin._store.db)
        for key in twin._store.column("SELECT key FROM frames"):
            with suppress(OSError):  # a lost image is named when it is looked at, in the copy as here
                twin._store.put_image(key, self._store.image(key))
        twin._store.adopt_encoder(self.encoder)  # a read-only memory may have older tokens
        return twin

    def close(self) -> None:
        """Save the index and let go of the folder. So does leaving `with`."""
        with self._store.lock, closing(self._store):
            if not self._store.closed:
                self._frames.save(closing=True)

    def __len__(self) -> int:
        return self._store.one("SELECT count(*) FROM steps WHERE archived IS NULL")

    def __bool__(self) -> bool:
        return True

    def __enter__(self) -> "Memory":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        content = "closed" if self._store.closed else f"{len(self)} steps, tasks {self.tasks[:8]}"
        return f"<Memory {f'at {self.path.name}' if self.path else 'in RAM'}: {content}>"

    def _repr_html_(self) -> str:
        if self._store.closed:
            return strip(repr(self)[1:-1], [])
        columns = "task, before, count(*), count(DISTINCT session), min(steps.id) AS first"
        tasks = self._store.rows(f"SELECT {columns} FROM {JOINED} WHERE archived IS NULL GROUP BY task ORDER BY first")
        cards = [
            card(self._store.screen(frame_id).frame, task, f"steps: {steps}, sessions: {sessions}")
            for task, frame_id, steps, sessions, _ in tasks[:MAX_CARDS]
        ]
        place = f"at {self.path.name}" if self.path else "in RAM"
        return strip(f"Memory {place}: {counted(len(self), 'step')}", cards, more=len(tasks) - MAX_CARDS)


@singledispatch
def add_other(item: object, memory: Memory) -> None:
    """Add what is no session. `memw_nb.routines`, which this folder may not import, registers `Routine` here."""
    raise TypeError(f"A memory takes no {type(item).__name__}")
