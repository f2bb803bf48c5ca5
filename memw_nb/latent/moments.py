"""One decision: all that the policy reads, and the moves that it can choose from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memw_nb.latent.columns import AT, NOW_SIZE, ROW_SIZE, WHAT, WHEN, name_vector
from memw_nb.latent.stories import Story, Stretch, recall
from memw_nb.latent.trajectories import KINDS, POINTED, TYPED, Move

RAW_STEPS, CHUNK = 3, 4
MOST_CHUNKS = 8
"""Older steps leave working memory, so that a decision costs no more in a long run."""
USUAL_KEYS = [Move("key", text=keys) for keys in ("enter", "tab", "ctrl+a")]
OFFERS = {
    "summary": ("wait", "other", "done"),
    "on screen": POINTED,
    "word": TYPED,
    "parameter": ("type",),
    "remembered text": TYPED,
    "keys": ("key",),
}
"""The kinds of move that can be made with each sort of item."""


@dataclass(eq=False)
class Moment:
    story: Story
    position: int
    recalled: Sequence[Stretch]
    past: tuple[Story, int] | None
    """Whose steps are its working memory, and how many: its own, unless an ablation says otherwise."""

    @classmethod
    def of(cls, story: Story, position: int, memory: Sequence[Story]) -> "Moment":
        return cls(story, position, recall(story.keys[position], story.wording.vector, memory), (story, position))

    @cached_property
    def chunks(self) -> list[Stretch]:
        story, count = self.past or (self.story, 0)
        starts = range(0, older := count - RAW_STEPS, CHUNK)[-MOST_CHUNKS:]
        return [story.stretch(start, min(start + CHUNK, older), False) for start in starts]

    @cached_property
    def recent(self) -> np.ndarray:
        story, count = self.past or (self.story, 0)
        return np.concatenate([np.zeros((0, ROW_SIZE), np.float32), *story.steps[max(count - RAW_STEPS, 0) : count]])

    @cached_property
    def literals(self) -> list[Move]:
        """The recalled texts and keys, in no order. A latent token cannot spell, so the policy chooses among these."""
        return sorted({*USUAL_KEYS, *(move for stretch in self.recalled for move in stretch.literals)})

    def present(self) -> np.ndarray:
        when, own = self.story.present(self.position), WHEN["deeds"].start - NOW_SIZE
        when[own:] = self.past[0].present(self.past[1])[own:] if self.past else 0
        return when

    def now(self) -> np.ndarray:
        """The policy's input rows: a summary, the screen's tokens, the task's words and values, and the literals."""
        screen, wording = self.story.screens[self.position].rows, self.story.wording.rows
        rows = np.zeros((1 + len(screen) + len(wording) + len(self.literals), NOW_SIZE), np.float32)
        rows[0, AT["summary"]] = 1
        rows[1 : self.first_word], rows[self.first_word : self.first_word + len(wording)] = screen, wording
        rows[[self.first_word + i for i in self.story.in_view[self.position]], AT["in view"]] = 1
        for row, move in zip(rows[-len(self.literals) :], self.literals, strict=True):
            row[AT["keys" if move.kind == "key" else "remembered text"]] = 1
            row[WHAT["name"]] = name_vector(move.text)
        if self.past != (self.story, self.position):
            rows[:, AT["new"]] = 0
        return rows

    @property
    def first_word(self) -> int:
        return 1 + len(self.story.screens[self.position].tokens)

    def move(self, choice: int, ends: np.ndarray) -> Move:
        """The move at an index of the policy's flat scores. `ends` scores each item as the last word to type."""
        item, kind, wording = choice // len(KINDS), KINDS[choice % len(KINDS)], self.story.wording
        said = item - self.first_word
        if item == 0:
            return Move(kind)
        if said < 0:
            token = self.story.screens[self.position].tokens[item - 1]
            source = wording.mention(token.text)[0]
            at = source.first - len(wording.words) if source and "click" in kind and token.kind != "field" else -1
            return Move(kind, token, name=wording.params[at][0] if at >= 0 else None)
        if said < len(wording.words):
            last = max(wording.ends(said), key=lambda i: ends[self.first_word + i])
            return Move(kind, text=wording.span(said, last).text)
        if said < len(wording.rows):
            name, value = wording.params[said - len(wording.words)]
            return Move(kind, text=value, name=name)
        return Move(kind, text=self.literals[said - len(wording.rows)].text)

    def choices(self, kind: str, targets: Sequence[object], text: str) -> list[int]:
        """The indices that make a move."""
        tokens, wording = self.story.screens[self.position].tokens, self.story.wording
        items = [1 + i for i, token in enumerate(tokens) if token in targets] if kind in POINTED else [0]
        if kind in (*TYPED, "key"):
            wanted = Move("key" if kind == "key" else "type", text=text)
            items = [self.first_word + len(wording.rows) + i for i, move in enumerate(self.literals) if move == wanted]
        if kind in TYPED and (source := wording.source_of(text, None)):
            items.append(self.first_word + source.first)
        return [item * len(KINDS) + KINDS.index(kind) for item in items]
