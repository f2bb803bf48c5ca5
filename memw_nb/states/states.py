"""The states that were discovered, and what a person can do with them."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from memw_nb.display import strip
from memw_nb.errors import suggest
from memw_nb.perception.matching import Match, match
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.session import Session
from memw_nb.states.chrome import has_same_chrome
from memw_nb.states.graph import StateGraph
from memw_nb.states.groups import Group, as_clustered, refine
from memw_nb.states.hierarchy import parents_of
from memw_nb.states.layout import islands
from memw_nb.states.names import name_groups
from memw_nb.states.sources import Source, Walk, find_walk, require_name
from memw_nb.states.state import State

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

CANDIDATES = 5
MAX_CARDS = 24
MAX_UNDO = 50


def group(source: Source, clusters: np.ndarray, is_refined: bool) -> list[Group]:
    if is_refined:
        return refine(source.screens, clusters, source.names, source.stays)
    return as_clustered(source.screens, clusters, source.names)


class States:
    """`frames`, `labels` and `points` are aligned, in the order given. Iterate for the states, or index by name."""

    def __init__(self, source: Source, points: np.ndarray, groups: list[Group], is_refined: bool = True) -> None:
        self._source, self._points = source, points
        self.frames = [source.screens[i].frame for i in source.order]
        self.points = points[source.order]
        """Each frame's place on the map."""
        self._history: deque[tuple[list[State], dict[int, str | None]]] = deque(maxlen=MAX_UNDO)
        """The states before each edit, and the names that it replaced."""
        self._is_refined = is_refined
        self._set(groups, name_groups(groups))

    def _set(self, groups: list[Group], names: list[str]) -> None:
        parents = parents_of(groups, names, self._source)
        self._states = [State(names[i], i, own, self._source, *parents[i]) for i, own in enumerate(groups)]
        self._labels = np.full(len(self._source.screens), -1)
        for state in self._states:
            self._labels[state._group.members] = state.label
        self.labels: list[int] = self._labels[self._source.order].tolist()
        self.__dict__.pop("graph", None)

    def identify(self, image: Any) -> State | None:
        """The state that a screen shows, or None if it is none of these."""
        screen = self._source.screen(image)
        if (seen := self._position.get(screen.frame)) is not None and self._labels[seen] >= 0:
            return self._states[self._labels[seen]]
        nearest = sorted(self._states, key=lambda state: -float(state._group.centre @ screen.embedding))[:CANDIDATES]
        matches = {state: state._group.best_match(screen) for state in nearest}
        if matching := [state for state in nearest if matches[state].same]:
            return max(matching, key=lambda state: matches[state].score)
        alike = [s for s in nearest if any(has_same_chrome(match(own, screen)) for own in s._group.examples)]
        return alike[0] if len(alike) == 1 else None

    def place(self, image: Any) -> tuple[float, float]:
        """Where a screen falls on the map: among its nearest frames."""
        if not self.frames:
            raise ValueError("The map is empty, so nothing can be placed on it")
        cosines = self._embeddings @ self._source.screen(image).embedding
        nearest = np.argsort(-cosines)[:4]
        x, y = np.average(self._points[nearest], axis=0, weights=np.exp(80 * (cosines[nearest] - cosines.max())))
        return float(x), float(y)

    def search(self, text: str) -> list[int]:
        """The positions of the frames that show a text, whatever its case and spaces."""
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"search needs some text to look for, not {text!r}")
        wanted, texts = _folded(text), self._texts
        return [position for position, i in enumerate(self._source.order) if wanted in texts[i]]

    def neighbours(self, frame: int, k: int = 5) -> dict[int, Match]:
        """The positions of the frames with the nearest embeddings, each with its match to this one; the best first."""
        [position] = self._require_positions([frame])
        if not isinstance(k, int | np.integer) or k < 1:
            raise ValueError(f"k is a number of neighbours, from 1 up, not {k!r}")
        own, screens = self._source.order[position], self._source.screens
        nearest = np.argsort(-(self._embeddings @ screens[own].embedding), kind="stable")[: k + 1]
        matches = {int(self._first[i]): match(screens[own], screens[i]) for i in nearest[nearest != own][:k]}
        return dict(sorted(matches.items(), key=lambda pair: -pair[1].score))

    def path(self, session: Session | str) -> list[int]:
        """The positions of the frames that a session went through. Give it, its id, or its name in the legend."""
        return [int(self._first[screen]) for screen, _ in self._walk(session).stops]

    def _walk(self, session: Session | str) -> Walk:
        return find_walk(self._source.walks, session)

    def _require_positions(self, frames: Iterable[int]) -> list[int]:
        if isinstance(frames, str) or not isinstance(frames, Iterable):
            raise TypeError(f"Expected a list of positions in states.frames, not {type(frames).__name__}")
        positions, count = list(frames), len(self.frames)
        for i in positions:
            if isinstance(i, bool) or not isinstance(i, int | np.integer) or not 0 <= i < count:
                raise ValueError(f"{i!r} is not the position of one of the map's {count} frames, from 0 to {count - 1}")
        return list(map(int, positions))

    @cached_property
    def graph(self) -> StateGraph:
        """Which action leads from which state to which."""
        return StateGraph(self._source, [self._states[label].name if label >= 0 else None for label in self._labels])

    def rename(self, state: State | str | int, name: str) -> State:
        """Like `merge` and `split`, this is saved in the memory that the states came from, if any."""
        old = self[state]
        return self._regroup([old], {self._free(name, old): old._group.members})

    def merge(self, *states: State | str | int, name: str | None = None) -> State:
        """Make one state of several, under the first one's name unless another is given."""
        old = list(dict.fromkeys(self[state] for state in states))
        if len(old) < 2:
            raise ValueError("merge needs two or more different states")
        members = sorted(i for state in old for i in state._group.members)
        return self._regroup(old, {self._free(old[0].name if name is None else name, *old): members})

    def split(self, frames: Iterable[int], name: str) -> State:
        """Make a new state of some frames, given by their positions in `frames`."""
        if not (positions := self._require_positions(frames)):
            raise ValueError("split needs one or more positions of frames")
        moved = {self._source.order[i] for i in positions}
        old = [state for state in self._states if moved.intersection(state._group.members)]
        rest = {state.name: [i for i in state._group.members if i not in moved] for state in old}
        return self._regroup(
            old, {**{key: left for key, left in rest.items() if left}, self._free(name): sorted(moved)}
        )

    def recluster(self, min_size: int = 2, reach: float = 0.0, refine: bool = False) -> None:
        """Cluster the same map again. Frames that a person has named stay in their states.

        `min_size` is the fewest frames of a cluster. Clusters join that come within `reach`, a share of the map's
        longer side. `refine` then splits and joins them by their tokens, as `discover` does.
        """
        if not isinstance(min_size, int | np.integer) or min_size < 2:
            raise ValueError(f"min_size is a number of frames, from 2 up, not {min_size!r}")
        if not isinstance(reach, int | float | np.floating) or not 0 <= reach <= 1:
            raise ValueError(f"reach is a share of the map, from 0 to 1, not {reach!r}")
        groups = group(self._source, islands(self._points, min_size, reach), refine)
        names = name_groups(groups)
        self._history.append((self._states, {}))
        self._is_refined = refine
        self._set(groups, names)

    def undo(self) -> None:
        """Take back the last `rename`, `merge`, `split` or `recluster`, in the memory too."""
        if not self._history:
            raise ValueError("There is nothing to undo")
        states, names = self._history[-1]
        self._save(names)
        self._history.pop()
        self._set([state._group for state in states], [state.name for state in states])

    def _save(self, names: dict[int, str | None]) -> dict[int, str | None]:
        """Name some screens, all or none, and give the names that they had."""
        source, before = self._source, self._source.names
        source.names = [names.get(i, name) for i, name in enumerate(before)]
        try:
            if names:
                source.save_names(names)
        except BaseException:
            source.names = before
            raise
        return {i: before[i] for i in names}

    def _free(self, name: str, *leaving: State) -> str:
        if any(state.name == name and state not in leaving for state in self._states):
            raise ValueError(f"There is a state called {name!r} already. Choose another name, or merge the two.")
        return require_name(name)

    def _regroup(self, old: list[State], new: dict[str, list[int]]) -> State:
        replaced = self._save({i: name for name, members in new.items() for i in members})
        self._history.append((self._states, replaced))
        kept = {state.name: state._group for state in self._states if state not in old}
        kept |= {name: Group(members, self._source.screens, name) for name, members in new.items()}
        order = sorted(kept, key=lambda name: kept[name].members[0])
        self._set([kept[name] for name in order], order)
        return self[list(new)[-1]]

    def plot(
        self,
        ax: Any = None,
        *,
        colour: str = "state",
        session: Session | str | None = None,
        selection: Iterable[int] = (),
    ) -> "Figure":
        """The map: a dot for each frame, with arrows for the steps between states, or for one session's path.

        `colour` is "program", "screen" or "state", from coarse to fine; or "task", "app", "session", "outcome" or
        "value". A `selection` stands out from the rest.
        """
        from memw_nb.states.map_plot import draw_map

        path = [] if session is None else self.path(session)
        return draw_map(self, ax, colour, path, self._require_positions(selection))

    def plot_graph(self, ax: Any = None) -> "Figure":
        """The largest states as thumbnails, with arrows for the steps between them."""
        from memw_nb.states.sheets import draw_graph

        return draw_graph(self, ax)

    def plot_frames(self, frames: Iterable[int], ax: Any = None) -> "Figure":
        """A gallery of frames, given by their positions."""
        from memw_nb.states.sheets import draw_gallery

        return draw_gallery(self, self._require_positions(frames), ax)

    def plot_neighbours(self, frame: int, ax: Any = None) -> "Figure":
        """A frame with its tokens, beside its neighbours and why they match."""
        from memw_nb.states.sheets import draw_neighbours

        return draw_neighbours(self, frame, ax)

    def table(self) -> "pd.DataFrame":
        """A row for each state, by its label: its name, frames and fixed text, and its program and screen."""
        import pandas as pd

        rows = [(s.name, self.labels.count(s.label), ", ".join(s.fixed[:12]), s.program, s.screen) for s in self]
        return pd.DataFrame(rows, columns=["name", "frames", "fixed text", "program", "screen"])

    @cached_property
    def _position(self) -> dict[Frame, int]:
        return {screen.frame: i for i, screen in enumerate(self._source.screens)}

    @cached_property
    def _first(self) -> np.ndarray:
        """For each distinct screen, its first position in `frames`."""
        return np.unique(np.array(self._source.order, int), return_index=True)[1]

    @cached_property
    def _texts(self) -> list[str]:
        return [_folded("".join(token.text for token in screen.tokens)) for screen in self._source.screens]

    @cached_property
    def _embeddings(self) -> np.ndarray:
        return np.array([screen.embedding for screen in self._source.screens])

    def __getitem__(self, key: State | str | int) -> State:
        if isinstance(key, int | np.integer):
            if not 0 <= key < len(self):
                raise IndexError(f"There is no state with the label {key}: they run from 0 to {len(self) - 1}")
            return self._states[key]
        name = key.name if isinstance(key, State) else key
        if (found := next((state for state in self._states if state.name == name), None)) is None:
            raise ValueError(f"There is no state called {name!r}. {suggest(name, [state.name for state in self])}")
        return found

    def __iter__(self) -> Iterator[State]:
        return iter(self._states)

    def __len__(self) -> int:
        return len(self._states)

    def __repr__(self) -> str:
        return f"<{len(self)} states in {len(self.frames)} frames: {', '.join(s.name for s in self._states[:12])}>"

    def _repr_html_(self) -> str:
        cards = [state._card() for state in self._states[:MAX_CARDS]]
        return strip(f"{len(self)} states in {len(self.frames)} frames", cards, more=len(self) - MAX_CARDS)


def _folded(text: str) -> str:
    return "".join(text.casefold().split())
