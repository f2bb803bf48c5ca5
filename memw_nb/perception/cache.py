"""A bounded cache that threads can share, and one that a forked process does not inherit."""

import os
import threading
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from cachetools import LRUCache

from memw_nb.sessions.frame import Frame

K = TypeVar("K")
V = TypeVar("V")


class Recent(Generic[K, V]):
    """Keeps the entries used last. Unlike `functools.lru_cache`, it can be filled in batches and keeps no arguments."""

    _all: ClassVar[list["Recent[Any, Any]"]] = []

    def __init__(self, size: int) -> None:
        self._entries: LRUCache[K, V] = LRUCache(size)
        self._lock = threading.Lock()
        Recent._all.append(self)

    def get(self, key: K) -> V | None:
        with self._lock:
            return self._entries.get(key)

    def __setitem__(self, key: K, value: V) -> None:
        with self._lock:
            self._entries[key] = value

    @classmethod
    def clear_all(cls) -> None:
        for each in cls._all:
            with each._lock:
                each._entries.clear()


def per_process(make: Callable[[], V]) -> Callable[[], V]:
    """For what owns threads. A fork copies none of them, so a child would wait for ever to use it, or to free it."""
    made = cache(lambda _: make())
    return wraps(make)(lambda: made(os.getpid()))


_pixels: Recent[str, np.ndarray] = Recent(6)


def pixels_of(frame: Frame) -> np.ndarray:
    if (pixels := _pixels.get(frame.key)) is None:
        pixels = _pixels[frame.key] = np.asarray(frame.image)
    return pixels
