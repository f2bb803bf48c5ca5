"""Records a person. One thread takes screenshots and events; two others compress and keep steps, so it never waits."""

import queue
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from PIL import Image

from memw_nb.desktop.protocol import Listener
from memw_nb.errors import DesktopError
from memw_nb.recorder.timeline import LONGEST_WAIT, QUIET, Draft, Shot, Timeline
from memw_nb.recorder.transcript import Transcript
from memw_nb.recorder.watcher import Watcher
from memw_nb.sessions.actions import Type
from memw_nb.sessions.frame import Frame, packed

INTERVAL, IDLE_INTERVAL = 0.03, 0.06
"""Seconds between screenshots, during input and without."""


class Capture:
    def __init__(self, watcher: Watcher, listener: Listener, transcript: Transcript, notebook: Hashable) -> None:
        self._watcher, self._listener, self._transcript, self._notebook = watcher, listener, transcript, notebook
        self._timeline, self._looking = Timeline(self._shoot()), threading.Lock()
        self._last_input, self._ending = time.time(), threading.Event()
        self._to_pack: queue.SimpleQueue[Draft | Callable[[], None] | None] = queue.SimpleQueue()
        self._to_keep: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._packed: dict[Shot, Frame] = {}
        self._last_inexact: object = None
        self.inexact = 0
        """How many steps lack a held key or button."""
        self.missed_keys = False
        self.error: Exception | None = None
        self.ended = threading.Event()
        for work in (self._watch, self._pack, self._keep, *[self._read_trees] * hasattr(watcher.desktop, "tree")):
            threading.Thread(target=work, name=f"memw-record{work.__name__}", daemon=True).start()

    def in_notebook(self) -> bool:
        desktop: Any = self._watcher.desktop
        return self._notebook is not None and desktop.front_window() == self._notebook

    def end(self) -> None:
        """Returns at once; `ended` is set when every step is kept."""
        self._ending.set()

    @contextmanager
    def interlude(self) -> Iterator[None]:
        """Lend the transcript to the caller, after what the person has done so far and before what they do next."""
        entered, left = threading.Event(), threading.Event()

        def stand_by() -> None:
            entered.set()
            left.wait()

        try:
            self._let_settle(at_least=2 * INTERVAL)
            with self._looking:
                self._look(flush=True)
                self._to_pack.put(stand_by)
            while not entered.wait(0.1) and not self.ended.is_set():
                pass
            yield
        finally:
            left.set()

    def _shoot(self) -> Shot:
        pixels, now = self._watcher.grab(), time.time()
        return Shot(now, pixels, self.in_notebook(), pointer=getattr(self._listener, "pointer", lambda: None)())

    def _look(self, flush: bool = False) -> None:
        shot = self._shoot()
        if events := self._listener.poll():
            self._last_input = shot.time
            self.missed_keys |= not shot.in_notebook and any(event.kind == "keys_hidden" for event in events)
        for draft in self._timeline.advance(shot, events, flush):
            self._to_pack.put(draft)

    def _watch(self) -> None:
        try:
            while not self._ending.wait(INTERVAL if time.time() - self._last_input < 2 else IDLE_INTERVAL):
                with self._looking:
                    self._look()
            self._let_settle(at_least=QUIET)
        except Exception as error:  # the hotkey, or a desktop that is gone: what was done until then is kept
            self.error = self.error or error
        with self._looking:
            self._ending.set()
            latest, events = self._timeline.latest, []
            with suppress(Exception):
                events = self._listener.poll()
            for draft in self._timeline.advance(Shot(time.time(), latest.pixels, latest.in_notebook), events, True):
                self._to_pack.put(draft)
            with suppress(Exception):
                self._listener.close()
            self._to_pack.put(None)

    def _let_settle(self, at_least: float) -> None:
        """Keep looking until the last gesture has arrived and the screen has settled after it."""
        began = time.time()
        while True:
            waited = time.time() - began
            with self._looking:
                self._look()
                if waited >= (at_least if self._timeline.is_settled else LONGEST_WAIT):
                    return
            time.sleep(INTERVAL)

    def _read_trees(self) -> None:
        """Read the tree of each still screen. That takes up to a second, so it is kept only if nothing changed."""
        desktop: Any = self._watcher.desktop
        asked = None
        while not self._ending.wait(INTERVAL):
            shot = self._timeline.latest
            still, lately = shot.time - shot.view.since >= QUIET / 2, shot.view.since - self._last_input < 10
            if shot.view is not asked and still and lately and not shot.in_notebook:
                asked = shot.view
                with suppress(DesktopError):
                    tree = desktop.tree()
                    self._ending.wait(2 * INTERVAL)
                    if self._timeline.latest.view is asked:
                        asked.tree = tree

    def _pack(self) -> None:
        """Compress the frames of drafts, so that a long queue of them takes little RAM."""
        try:
            for job in iter(self._to_pack.get, None):
                self._to_keep.put(self._job_of(job) if isinstance(job, Draft) else job)
        except Exception as error:
            self._fail(error)
        self._to_keep.put(None)

    def _job_of(self, draft: Draft) -> Callable[[], None]:
        action, gesture = draft.action, draft.gesture
        after = draft.after if action else draft.before
        later = draft.later if isinstance(action, Type) else after
        frames = self._packed = {shot: self._frame_of(shot) for shot in {draft.before, after, later}}
        if action and gesture.inexact and gesture is not self._last_inexact:
            self.inexact, self._last_inexact = self.inexact + 1, gesture
        put = self._transcript.put
        return partial(put, action, frames[draft.before], frames[after], draft.seconds, gesture, frames[later])

    def _frame_of(self, shot: Shot) -> Frame:
        for other, frame in self._packed.items():
            if other.pixels is shot.pixels and frame.tree == (tuple(shot.view.tree or ()) or None):
                return frame
        return packed(Frame(Image.fromarray(shot.pixels), shot.view.tree))

    def _keep(self) -> None:
        try:
            for job in iter(self._to_keep.get, None):
                job()
        except Exception as error:  # no going on: later frames could show a secret that this step was to mask
            self._fail(error)
        self.ended.set()

    def _fail(self, error: Exception) -> None:
        self.error = error
        self._ending.set()
