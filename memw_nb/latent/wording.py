"""A task's words and parameters as rows, and which tokens of a screen they mention."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process

from memw_nb.latent.columns import AT, CUE_SIZE, MENTION, NOW_SIZE, TASK_SIZE, WHAT, bag, name_vector, unit
from memw_nb.latent.screens import Sheet
from memw_nb.perception.text import plain
from memw_nb.routines.language.forms import ORDINALS
from memw_nb.routines.language.wording import words

MOST_WORDS, LONGEST_VALUE = 80, 8
_MARKS = slice(AT[MENTION[0]], AT[MENTION[-1]] + 1)
_CUES = slice(WHAT["before"].start, WHAT["after"].stop)


class Source(NamedTuple):
    """Where a text comes from, as rows of the wording: its first word and its last, or a parameter's row twice."""

    first: int
    last: int
    text: str


def _keys(task: str) -> list[str]:
    return ["^", "^", *("<quoted>" if word.quoted else word.key for word in words(task)[:MOST_WORDS]), "$", "$"]


def task_vector(task: str) -> np.ndarray:
    keys = _keys(task)
    return bag([*keys[2:-2], *map(" ".join, pairwise(keys[1:-1]))], TASK_SIZE)


class Wording:
    def __init__(self, task: str, params: Mapping[str, str]) -> None:
        self.task, self.words, self.params = task, words(task)[:MOST_WORDS], list(params.items())
        keys, self.vector = _keys(task), task_vector(task)
        self.rows = np.zeros((len(self.words) + len(params), NOW_SIZE), np.float32)
        for i, (word, row) in enumerate(zip(self.words, self.rows, strict=False)):
            row[[AT["word"], AT["quoted"], AT["where said"]]] = 1, word.quoted, i / len(self.words)
            row[WHAT["name"]] = name_vector(word.text)
            row[WHAT["before"]] = bag([keys[i + 1], keys[i + 1], f"2 {keys[i]}"], CUE_SIZE)
            row[WHAT["after"]] = bag([keys[i + 3], keys[i + 3], f"2 {keys[i + 4]}"], CUE_SIZE)
        for (name, value), row in zip(self.params, self.rows[len(self.words) :], strict=True):
            row[[AT["parameter"], AT["by a parameter"]]] = 1
            row[WHAT["name"]] = name_vector(value)
            row[_CUES] = unit(bag([f"parameter {name}", name], 2 * CUE_SIZE).reshape(2, -1)).ravel()
        # Later entries win: a parameter over a quoted word, and that over bare ones.
        spans = [(i, j) for i in range(len(self.words)) for j in range(i, min(i + 5, len(self.words)))]
        bare = [self.span(i, j) for i, j in spans if "," not in (self.words[i].key, self.words[j].key)]
        self._sure = [self.span(i, i) for i, word in enumerate(self.words) if word.quoted]
        self._sure += [Source(i, i, value) for i, (_, value) in enumerate(self.params, len(self.words)) if value]
        self._sources = {plain(source.text): source for source in [*bare[::-1], *self._sure] if source.text}
        self._long, self._plain = [key for key in self._sources if len(key) > 3], plain(task)
        self._ranks = {ORDINALS[w.key]: self.span(i, i) for i, w in enumerate(self.words) if w.key in ORDINALS}
        self._mentions: dict[str, tuple[Source | None, np.ndarray | None]] = {}

    def span(self, first: int, last: int) -> Source:
        one, other = self.words[first], self.words[last]
        return Source(first, last, one.text if first == last else self.task[one.start : other.end])

    def source_of(self, text: str, name: str | None) -> Source | None:
        """Where in the wording a typed text comes from; None if it is not there."""
        for i, (known, value) in enumerate(self.params, len(self.words)):
            if known == name:
                return Source(i, i, value)
        spans = (self.span(i, j) for i, w in enumerate(self.words) if text.startswith(w.text) for j in self.ends(i))
        return next((source for source in [*self._sure, *spans] if source.text == text), None)

    def ends(self, first: int) -> range:
        return range(first, min(first + (1 if self.words[first].quoted else LONGEST_VALUE), len(self.words)))

    def mark(self, row: np.ndarray, source: Source) -> None:
        row[_MARKS], row[_CUES] = np.split(self._marks(source, True, False), [len(MENTION)])

    def marked(self, screen: Sheet) -> tuple[np.ndarray, set[int]]:
        """The screen's rows, with what is said of each token; and the rows of the wording that are in view."""
        rows, in_view = screen.rows.copy(), set[int]()
        rows[:, AT["on screen"]] = 1
        for token, row in zip(screen.tokens, rows, strict=True):
            source, marks = self.mention(token.text)
            if source is None and self._ranks and token.kind != "text":
                source = self._ranks.get(int(row[WHAT["rank"]].argmax()))
                marks = self._marks(source, False, False, by_rank=True) if source else marks
            if marks is not None:
                row[_MARKS], row[_CUES] = marks[: len(MENTION)], marks[len(MENTION) :]
            if source and not row[AT["echo"]]:
                in_view.update(range(source.first, source.last + 1))
        return rows, in_view

    def mention(self, text: str) -> tuple[Source | None, np.ndarray | None]:
        if text not in self._mentions:
            self._mentions[text] = self._find(text) if text else (None, None)
        return self._mentions[text]

    def _find(self, text: str) -> tuple[Source | None, np.ndarray | None]:
        key, parts = plain(text), text.split()
        if len(parts) > 2 and len(key) > 9 and fuzz.partial_ratio(key, self._plain, score_cutoff=90):
            source = self._sources.get(key)
            if source not in self._sure:  # the screen repeats the task
                return None, np.eye(1, len(MENTION) + 2 * CUE_SIZE, MENTION.index("echo"), np.float32)[0]
        near = key not in self._sources and process.extractOne(key, self._long, scorer=fuzz.ratio, score_cutoff=78)
        if source := self._sources.get(near[0] if near else key):
            marks = self._marks(source, source.text == text, False)
            marks[0] = (near[1] / 100) ** 3 if near else 1
            return source, marks
        held = {plain(part) for part in parts}
        sure = [source for source in self._sure if plain(source.text) in held]
        bare = (self._sources[part] for part in sorted(held) if len(part) > 3 and part in self._sources)
        if source := next(iter(sure), None) or next(bare, None):
            return source, self._marks(source, source.text in text, True)
        return None, None

    def _marks(self, source: Source, is_exact: bool, in_part: bool, by_rank: bool = False) -> np.ndarray:
        first, last = self.rows[source.first], self.rows[source.last]
        quoted, is_param, where = first[[AT["quoted"], AT["parameter"], AT["where said"]]]
        marks = [not in_part, is_exact, in_part, quoted, is_param, by_rank, where, 0]
        return np.concatenate([np.array(marks, np.float32), first[WHAT["before"]], last[WHAT["after"]]])
