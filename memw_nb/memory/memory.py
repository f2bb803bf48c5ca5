"""`Memory`: the public face of a store."""

import json
import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from functools import singledispatch
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from memw_nb.display import card, counted, strip
from memw_nb.errors import MemwError
from memw_nb.memory import additions, edits, erasure, recall, redaction, tables
from memw_nb.memory.encoding import adopt_encoder
from memw_nb.memory.hits import Hits
from memw_nb.memory.index import FrameIndex, SequenceIndex
from memw_nb.memory.steps import DEMONSTRATED_TASKS, JOINED, VERSIONS, Steps, select
from memw_nb.memory.store import Store
from memw_nb.perception.encoders import Encoder
from memw_nb.perception.screen import Screen
from memw_nb.sessions.actions import Action
from memw_nb.sessions.edits import Secret
from memw_nb.sessions.frame import as_frame
from memw_nb.sessions.session import Session, Step

MAX_QUERY_STEPS = 8
MAX_CARDS = 12
_OUTCOMES = {None: None, 0: False, 1: True}


class Memory:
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
        self._open(Store(None if path is None else Path(path).expanduser().absolute(), read_only), encoder)

    def _open(self, store: Store, encoder: Encoder | None) -> None:
        try:
            erasure.finish_purge(store)
            adopt_encoder(store, encoder)
            self._frames, self._sequences = FrameIndex(store), SequenceIndex(store)
        except BaseException:
            store.close()
            raise
        self._store, self.path, self.encoder = store, store.folder, store.encoder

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
            raise TypeError(
                f"A memory takes sessions and routines, not {wrong[0]}: pass recording.session, mw.load(path) or "
                "mw.Routine(text)"
            )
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
        pictures = [getattr(step, "before", step) for step in steps]
        screens = [self._store.screen_of(p.frame if isinstance(p, Screen) else as_frame(p)) for p in pictures]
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

    def table(self, *, archived: bool | None = False, **filters: Any) -> pd.DataFrame:
        """A row for each active step; with `archived=True` the archived ones, and with None both.

        The filters are task, app, kind, session, state, failed, trusted, approved and pinned.
        """
        return tables.table(self._store, {"archived": archived, **filters})

    def steps(self, states: Any = None, **filters: Any) -> pd.DataFrame:
        """`table(**filters)` for analysis: with a typed column for each field of an action, and the frames.

        `before` and `after` hold frames, and `frame` the key of the first. With `states=mw.discover(memory)`, `state`
        and `next_state` are the discovered states' names.
        """
        return tables.wide_table(self._store, filters, states)

    def embeddings(self, **filters: Any) -> np.ndarray:
        """A float32 row for each row of `table(**filters)`: the stored vector of the screen before that step."""
        return tables.embeddings(self._store, filters)

    def tokens(self, **filters: Any) -> pd.DataFrame:
        """A row for each token of each distinct frame of `table(**filters)`. `frame` is that frame's key."""
        return tables.tokens(self._store, filters)

    def dataset(self, transform: Callable[[dict[str, Any]], Any] | None = None, **filters: Any) -> Any:
        """The steps of `table(**filters)` as a torch Dataset, which works with a DataLoader's workers.

        An item is a dict of `id`, `task`, `verb`, `point`, `text`, `failed`, `embedding` and `image`, a uint8 tensor of
        3 x height x width; or what `transform` makes of that dict.
        """
        from memw_nb.memory.dataset import StepDataset  # torch takes seconds to import

        return StepDataset(self.steps(**filters), self.embeddings(**filters), transform)

    def search(self, text: str, **filters: Any) -> pd.DataFrame:
        """The steps, archived ones too, with this text. The column `found` says where.

        It looks at their screens, actions, tasks, notes, apps, checks, parameters and states' names.
        """
        return tables.search(self._store, text, filters)

    def log(self, steps: Steps | None = None) -> pd.DataFrame:
        """Who or what changed each step, and when; the oldest first. The rows of one call share their `change`."""
        return tables.log_table(self._store, steps)

    def pin(self, steps: Steps, pinned: bool = True) -> None:
        """Keep steps from being forgotten. The agent prefers a demonstration with a pinned step."""
        edits.set_column(self._store, steps, "pinned", _truth(pinned), "pinned" if pinned else "unpinned")

    def approve(self, steps: Steps, approved: bool = True) -> None:
        """Let the agent follow steps without asking. It holds in this memory only."""
        edits.approve(self._store, steps, _truth(approved))

    def verdict(self, steps: Steps, good: bool) -> None:
        """Raise the value of steps, or lower it."""
        edits.verdict(self._store, steps, _truth(good))

    def edit(
        self,
        steps: Steps,
        *,
        action: Action | None = None,
        value: float | None = None,
        note: str | None = None,
        task: str | None = None,
        check: str | None = None,
    ) -> None:
        """Change what is given. `note=""` removes a note, and `task` renames the steps' whole sessions.

        `check` is a text that must appear after the step, in which `{name}` stands for a parameter's value.
        `check=""` goes back to the check that was learnt.
        """
        edits.edit(self._store, steps, action, value, note, task, check)

    def replace(self, step: int, new: Step) -> None:
        """Put a newly recorded step in the place of a stored one. Show it with the values of its demonstration."""
        with erasure.purging(self._store):
            edits.replace_step(self._store, step, new)

    def dismiss(self, findings: pd.DataFrame, dismissed: bool = True) -> None:
        """Leave these rows of `mw.audit(memory)` out of later audits, until the step fails anew. False undoes it."""
        edits.dismiss(self._store, findings, dismissed)

    def archive(self, steps: Steps) -> None:
        """Put steps out of reach of recall and the agent, until `restore`."""
        edits.archive(self._store, steps)

    def restore(self, steps: Steps) -> None:
        """Bring archived steps back: `memory.restore(memory.table(archived=True))` for all."""
        edits.set_column(self._store, steps, "archived", None, "restored")

    def delete(self, steps: Steps) -> list[int]:
        """Delete steps for good, with those of runs and corrections that stem from them. Gives all their ids."""
        return erasure.delete(self._store, steps)

    def compact(self, older_than: float = 30) -> int:
        """Free the space of a daily job, after `mw.consolidate`. It cannot be undone. Gives the number of steps.

        Archived repeats of runs that succeeded over `older_than` days ago lose their own pictures and points, and show
        those of the step that they repeated. They keep what they typed, and still count for their rules. The log
        loses the agent's "worked" lines of that age.
        """
        if isinstance(older_than, bool) or not isinstance(older_than, int | float) or not older_than >= 0:
            raise ValueError(f"older_than is a number of days from 0 up, not {older_than!r}")
        return erasure.compact(self._store, time.time() - older_than * 86_400)

    def mark_secret(self, text: str, name: str) -> None:
        """Take a secret out of every step, frame and file here. Steps that typed it now type the secret `name`."""
        redaction.mark_secret(self._store, Secret(text, name))

    def blank(self, box: Sequence[float], sessions: Session | str | Iterable[Session | str]) -> None:
        """Paint over (left, top, right, bottom) in every frame of one session or several, given as such or by id."""
        given = [sessions] if isinstance(sessions, str) or not isinstance(sessions, Iterable) else sessions
        ids = [session.id if isinstance(session, Session) else str(session) for session in given]
        if unknown := [i for i in ids if not self._store.one("SELECT 1 FROM sessions WHERE id = ?", i)]:
            raise MemwError(f"This memory has no session with the id {unknown[0]!r}. See memory.sessions.")
        redaction.blank(self._store, box, set(ids))

    def copy(self) -> "Memory":
        """A copy in RAM, to experiment on."""
        store = Store(None)
        with self._store.lock:
            self._store.db.backup(store.db)
        for key in store.column("SELECT key FROM frames"):
            with suppress(OSError):  # a lost image is named when it is looked at, in the copy as here
                store.put_image(key, self._store.image(key))
        twin = Memory.__new__(Memory)
        twin._open(store, self.encoder)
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


def _truth(answer: Any) -> bool:
    if answer not in (True, False):
        raise TypeError(f"Expected True or False, not {answer!r}. Several steps go in one list.")
    return bool(answer)
