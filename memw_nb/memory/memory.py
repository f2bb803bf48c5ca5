"""`Memory`: the public face of a store."""

import json
import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from functools import singledispatch
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memw_nb.display import card, counted, progress, strip
from memw_nb.errors import MemwError
from memw_nb.memory import adding, arrays, compacting, deleting, edits, merging, redacting, tables, texts
from memw_nb.memory.encoding import adopt_encoder, require_current, screen_of
from memw_nb.memory.hits import Hits
from memw_nb.memory.meaning import by_meaning
from memw_nb.memory.purging import finish_purge, purging
from memw_nb.memory.recall import Recaller, Scope
from memw_nb.memory.selecting import Steps
from memw_nb.memory.steps import StoredStep, demonstrated_tasks, episodes
from memw_nb.memory.store import Store
from memw_nb.perception.encoders import Encoder
from memw_nb.perception.screen import Screen
from memw_nb.sessions.actions import Action
from memw_nb.sessions.edits import Secret
from memw_nb.sessions.frame import Frame, as_frame
from memw_nb.sessions.session import Session, Step, is_recorded_here

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from memw_nb.memory.dataset import StepDataset

MAX_QUERY_STEPS = 8
MAX_CARDS = 12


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
        self.path = None if path is None else Path(path).expanduser().absolute()
        self._open(Store(self.path, read_only), encoder)

    def _open(self, store: Store, encoder: Encoder | None) -> None:
        self._store = store
        try:
            finish_purge(store)
            self.encoder = adopt_encoder(store, encoder)
            self._recaller = Recaller(store, self.encoder)
        except BaseException:
            store.close()
            raise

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
        others, given = ([item for item in given if isinstance(item, Session) is own] for own in (False, True))
        if wrong := [type(item).__name__ for item in others if type(item) not in add_other.registry]:
            raise TypeError(
                f"A memory takes sessions and routines, not {wrong[0]}: pass recording.session, mw.load(path) or "
                "mw.Routine(text)"
            )
        self._store.require_writable()
        given = [adding.as_blanked(self._store, session) for session in given]
        # Each frame is kept as soon as it is encoded, so an interrupted add resumes where it stopped.
        frames = list(dict.fromkeys(frame for session in given for frame in adding.new_frames(self._store, session)))
        for frame in progress(frames, "Encoding screens"):
            self._keep(frame)
        for session in given:
            adding.add_session(self._store, session, trusted or is_recorded_here(session), self._keep)
        for item in others:
            add_other(item, self)
        with self._store.lock:
            self._recaller.index.save()

    def merge(self, other: "Memory | str | os.PathLike[str]") -> int:
        """Take in the steps of another memory that are new here, untrusted. Gives their number."""
        self._store.require_writable()
        if isinstance(other, Memory):
            return merging.merge(self._store, self.encoder, other._store)
        if not isinstance(other, str | os.PathLike):
            raise TypeError(f"merge takes a memory or its folder, not a {type(other).__name__}. For sessions, use add.")
        with closing(Store(Path(other).expanduser().absolute(), read_only=True)) as store:
            return merging.merge(self._store, self.encoder, store)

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
        scope = Scope(task, app, session.id if isinstance(session, Session) else session)
        if (query is None) == (text is None):
            raise TypeError('recall takes either a screen or steps, or text="a few words"')
        if text is not None:
            return by_meaning(self._store, text, k, scope)
        if isinstance(query, str) and not Path(query).exists():
            raise FileNotFoundError(f"There is no image {query!r}. To recall by meaning, write recall(text=...)")
        query = query.steps if isinstance(query, Session) else [query] if isinstance(query, Step) else query
        if not isinstance(query, list | tuple):
            screen = self._screen(query)
            with self._store.reading():
                return self._recaller.by_screen(screen, k, scope)
        if not query:
            raise ValueError("recall needs a screen, or at least one step")
        steps = query[-MAX_QUERY_STEPS:]
        screens = [self._screen(getattr(step, "before", step)) for step in steps]
        with self._store.reading():
            return self._recaller.by_sequence(screens, [getattr(step, "action", None) for step in steps], k, scope)

    @property
    def tasks(self) -> list[str]:
        """The tasks that have an active demonstration, or a routine that was added."""
        added = [task for task, chain in texts.versions(self._store).items() if not chain[0].base]
        return list(dict.fromkeys([*demonstrated_tasks(self._store), *added]))

    @property
    def sessions(self) -> list[Session]:
        """Demonstrations, runs and corrections, the oldest first, with their archived steps."""
        with self._store.reading():
            stored, rows = self._episodes(archived=True), self._store.rows("SELECT * FROM sessions ORDER BY rowid")
            steps = {key: [e.step for e in group] for key, group in groupby(stored, key=lambda e: e.session)}
        return [
            Session(
                row["task"],
                steps.get(row["id"], []),
                row["app"],
                success=_truth(row["success"]),
                id=row["id"],
                values=json.loads(row["params"] or "{}"),
            )
            for row in rows
        ]

    def table(self, *, archived: bool | None = False, **filters: Any) -> "pd.DataFrame":
        """A row for each active step; with `archived=True` the archived ones, and with None both.

        The filters are task, app, kind, session, state, failed, trusted, approved and pinned.
        """
        return tables.table(self._store, {"archived": archived, **filters})

    def steps(self, states: Any = None, **filters: Any) -> "pd.DataFrame":
        """`table(**filters)` for analysis: with a typed column for each field of an action, and the frames.

        `before` and `after` hold frames, and `frame` the key of the first. With `states=mw.discover(memory)`, `state`
        and `next_state` are the discovered states' names.
        """
        return arrays.steps(self._store, self.table(**filters), states)

    def embeddings(self, **filters: Any) -> "np.ndarray":
        """A float32 row for each row of `table(**filters)`: the stored vector of the screen before that step."""
        return arrays.embeddings(self._store, self.table(**filters))

    def tokens(self, **filters: Any) -> "pd.DataFrame":
        """A row for each token of each distinct frame of `table(**filters)`. `frame` is that frame's key."""
        return arrays.tokens(self._store, self.table(**filters))

    def dataset(self, transform: Callable[[dict[str, Any]], Any] | None = None, **filters: Any) -> "StepDataset":
        """The steps of `table(**filters)` as a torch Dataset, which works with a DataLoader's workers.

        An item is a dict of `id`, `task`, `verb`, `point`, `text`, `failed`, `embedding` and `image`, a uint8 tensor of
        3 x height x width; or what `transform` makes of that dict.
        """
        from memw_nb.memory.dataset import StepDataset

        return StepDataset(self.steps(**filters), self.embeddings(**filters), transform)

    def search(self, text: str, **filters: Any) -> "pd.DataFrame":
        """The steps, archived ones too, with this text. The column `found` says where.

        It looks at their screens, actions, tasks, notes, apps, checks, parameters and states' names.
        """
        return tables.search(self._store, text, filters)

    def log(self, steps: Steps | None = None) -> "pd.DataFrame":
        """Who or what changed each step, and when; the oldest first. The rows of one call share their `change`."""
        return tables.log_table(self._store, steps)

    def pin(self, steps: Steps, pinned: bool = True) -> None:
        """Keep steps from being forgotten. The agent prefers a demonstration with a pinned step."""
        edits.pin(self._store, steps, pinned)

    def approve(self, steps: Steps, approved: bool = True) -> None:
        """Let the agent follow steps without asking. It holds in this memory only."""
        edits.approve(self._store, steps, approved)

    def verdict(self, steps: Steps, good: bool) -> None:
        """Raise the value of steps, or lower it."""
        edits.verdict(self._store, steps, good)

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
        with purging(self._store, self._recaller.index):
            edits.replace_step(self._store, step, new, self._keep)

    def dismiss(self, findings: "pd.DataFrame", dismissed: bool = True) -> None:
        """Leave these rows of `mw.audit(memory)` out of later audits, until the step fails anew. False undoes it."""
        edits.dismiss(self._store, findings, dismissed)

    def archive(self, steps: Steps) -> None:
        """Put steps out of reach of recall and the agent, until `restore`."""
        edits.archive(self._store, steps)

    def restore(self, steps: Steps) -> None:
        """Bring archived steps back: `memory.restore(memory.table(archived=True))` for all."""
        edits.restore(self._store, steps)

    def delete(self, steps: Steps) -> list[int]:
        """Delete steps for good, with those of runs and corrections that stem from them. Gives all their ids."""
        return deleting.delete(self._store, self._recaller.index, steps)

    def compact(self, older_than: float = 30) -> int:
        """Free the space of a daily job, after `mw.consolidate`. It cannot be undone. Gives the number of steps.

        Archived repeats of runs that succeeded over `older_than` days ago lose their own pictures and points, and show
        those of the step that they repeated. They keep what they typed, and still count for their rules. The log
        loses the agent's "worked" lines of that age.
        """
        if isinstance(older_than, bool) or not isinstance(older_than, int | float) or not older_than >= 0:
            raise ValueError(f"older_than is a number of days from 0 up, not {older_than!r}")
        return compacting.compact(self._store, self._recaller.index, time.time() - older_than * 86_400)

    def mark_secret(self, text: str, name: str) -> None:
        """Take a secret out of every step, frame and file here. Steps that typed it now type the secret `name`."""
        redacting.mark_secret(self._store, self._recaller.index, self.encoder, Secret(text, name))

    def blank(self, box: Sequence[float], sessions: Session | str | Iterable[Session | str]) -> None:
        """Paint over (left, top, right, bottom) in every frame of one session or several, given as such or by id."""
        given = [sessions] if isinstance(sessions, str) or not isinstance(sessions, Iterable) else sessions
        ids = [session.id if isinstance(session, Session) else str(session) for session in given]
        if unknown := [i for i in ids if not self._store.one("SELECT 1 FROM sessions WHERE id = ?", i)]:
            raise MemwError(f"This memory has no session with the id {unknown[0]!r}. See memory.sessions.")
        redacting.blank(self._store, self._recaller.index, self.encoder, box, set(ids))

    def copy(self) -> "Memory":
        """A copy in RAM, to experiment on."""
        store = Store(None)
        with self._store.lock:
            self._store.db.backup(store.db)
        for (key,) in store.rows("SELECT key FROM frames"):
            with suppress(OSError):  # a lost image is named when it is looked at, in the copy as here
                store.put_image(key, self._store.image(key))
        twin = Memory.__new__(Memory)
        twin.path = None
        twin._open(store, self.encoder)
        return twin

    def close(self) -> None:
        """Save the index and let go of the folder. So does leaving `with`."""
        with self._store.lock:
            try:
                if not self._store.closed:
                    self._recaller.index.save(closing=True)
            finally:
                self._store.close()

    def _screen(self, picture: Any) -> Screen:
        return screen_of(self._store, self.encoder, picture.frame if isinstance(picture, Screen) else as_frame(picture))

    def _keep(self, frame: Frame) -> int:
        if known := self._store.frame_id(frame):
            return known
        screen = self._screen(frame)
        with self._store.writing():
            require_current(self._store, self.encoder)  # another kernel may have changed it meanwhile
            return self._store.add_screen(screen)

    def _episodes(self, where: str = "1", *values: Any, archived: bool = False) -> list[StoredStep]:
        """The active steps; with `archived`, the archived ones as well."""
        return episodes(self._store, where if archived else f"({where}) AND archived IS NULL", *values)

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
        tasks = self._store.rows(
            "SELECT task, min(steps.id), count(*), count(DISTINCT session) FROM steps "
            "JOIN sessions ON sessions.id = session WHERE archived IS NULL GROUP BY task ORDER BY 2"
        )
        cards = [
            card(self._episodes("steps.id = ?", first)[0].before.frame, task, f"steps: {steps}, sessions: {sessions}")
            for task, first, steps, sessions in tasks[:MAX_CARDS]
        ]
        place = f"at {self.path.name}" if self.path else "in RAM"
        return strip(f"Memory {place}: {counted(len(self), 'step')}", cards, more=len(tasks) - MAX_CARDS)


@singledispatch
def add_other(item: object, memory: Memory) -> None:
    """How a memory takes what is no session. Routines lie in a layer above this one, which registers them here."""
    raise TypeError(f"A memory takes no {type(item).__name__}")


def _truth(value: int | None) -> bool | None:
    return None if value is None else bool(value)
