"""Groups of screens, each of one state, made from the map's clusters.

Density alone swallows a state seen once, splits one seen thirty times, and cannot see that two screens differ by an
error line. So each cluster is split where its screens do not match, and the pieces are joined where they do, or where
they differ only in the document that they show.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property

import numpy as np

from memw_nb.memory.index import nearest_neighbours
from memw_nb.perception.matching import Match, match
from memw_nb.perception.screen import Screen
from memw_nb.perception.text import plain
from memw_nb.perception.tokens import hashed, normalised
from memw_nb.states.chrome import chrome_of, has_same_chrome, is_same_layer

EXAMPLES = 3
SAMPLE = 60
"""How many of a group's screens stand for it: in a match, and in its statistics."""
SURELY_SAME = 0.7
"""The score from which two screens are one state, whatever their chrome."""
CANDIDATES = 4
"""With how many other groups each is compared."""
Pair = tuple[Screen, Screen]


class Group:
    def __init__(self, members: list[int], screens: list[Screen], name: str | None = None) -> None:
        self.members, self._screens = members, screens
        self.name = name
        """The name that a person gave to some of its members."""

    @property
    def screens(self) -> list[Screen]:
        return [self._screens[i] for i in self.members]

    @cached_property
    def sample(self) -> list[Screen]:
        return self.screens[:: 1 + len(self.members) // SAMPLE]

    @cached_property
    def centre(self) -> np.ndarray:
        return normalised(np.mean([screen.embedding for screen in self.sample], axis=0))

    @cached_property
    def examples(self) -> list[Screen]:
        """The most typical screen, and a few that are less so."""
        ranked = sorted(self.sample, key=lambda screen: -float(screen.embedding @ self.centre))
        return [ranked[i] for i in dict.fromkeys(n * len(ranked) // EXAMPLES for n in range(EXAMPLES))]

    @cached_property
    def varying(self) -> frozenset[str]:
        """Words that come and go while the state stays: data, whatever they look like."""
        counts = Counter(word for screen in self.sample for word in screen.phrases.fixed)
        return frozenset(word for word, count in counts.items() if count <= len(self.sample) / 2)

    def best_match(self, screen: Screen) -> Match:
        nearest = sorted(self.sample, key=lambda member: -float(member.embedding @ screen.embedding))[:EXAMPLES]
        return max((match(member, screen, self.varying) for member in nearest), key=lambda found: found.score)

    def joined(self, *others: "Group") -> "Group":
        members = sorted(member for group in (self, *others) for member in group.members)
        return Group(members, self._screens, next((g.name for g in (self, *others) if g.name), None))


def refine(
    screens: list[Screen], clusters: np.ndarray, names: Sequence[str | None], stays: Iterable[tuple[int, int]] = ()
) -> list[Group]:
    """Groups in the order of their first screens. Screens with one name end in one group, and with two names never.

    `stays` has the positions of the screens before and after each step that scrolled or typed a paragraph.
    """
    groups, count = [], len(screens) + 1
    for group in as_clustered(screens, clusters + 1, names):  # noise is split like any cluster
        groups += [group] if group.name else _split(group.members, screens)
    is_sure = cache(lambda a, b: match(a, b).score >= SURELY_SAME)
    while 1 < len(groups) < count:  # matching is cheap, and leaves few groups whose chrome must be read
        examples = [screen for group in groups for screen in (group.sample if group.name else group.examples)]
        count, pairs = len(groups), _neighbours(examples, [screen.embedding for screen in examples])
        groups = _join(groups, pairs, is_sure)
    if len(groups) > 1:
        pairs = _chrome_candidates(groups)
        groups = _join(groups, [(screens[i], screens[j]) for i, j in stays], is_same_layer)
        groups = _join(groups, pairs, lambda a, b: (m := match(a, b)).score >= SURELY_SAME or has_same_chrome(m))
    return sorted(groups, key=lambda group: group.members[0])


def as_clustered(screens: list[Screen], clusters: np.ndarray, names: Sequence[str | None]) -> list[Group]:
    """The clusters as they are, but for the screens that have a name."""
    members: dict[str | int, list[int]] = {}
    for i, (name, label) in enumerate(zip(names, clusters.tolist(), strict=True)):
        if name or label >= 0:
            members.setdefault(name or label, []).append(i)
    return [Group(own, screens, key if isinstance(key, str) else None) for key, own in members.items()]


def _split(cluster: list[int], screens: list[Screen]) -> list[Group]:
    """Leader clustering: each screen joins a piece whose first screen it surely matches, or starts one."""
    worded: dict[object, list[int]] = defaultdict(list)
    for i in cluster:  # screens with the very same words of their own need no comparing
        worded[fixed if len(fixed := screens[i].phrases.fixed) >= 4 else i].append(i)
    pieces: list[list[int]] = []
    leaders = np.zeros((len(worded), len(screens[0].embedding)), np.float32)
    for members in sorted(worded.values(), key=len, reverse=True):
        screen = screens[members[0]]
        nearest = np.argsort(-(leaders[: len(pieces)] @ screen.embedding), kind="stable")[:2]
        home = next((i for i in nearest if match(screens[pieces[i][0]], screen).score >= SURELY_SAME), None)
        if home is None:
            leaders[len(pieces)] = screen.embedding
            pieces.append(members)
        else:
            pieces[home] += members
    return [Group(sorted(piece), screens) for piece in pieces]


def _neighbours(screens: list[Screen], vectors: list[np.ndarray]) -> list[Pair]:
    """Each screen with those whose vectors are nearest to its own, the nearest pairs first."""
    nearest, cosines = nearest_neighbours(np.stack(vectors), CANDIDATES + EXAMPLES)
    pairs = (sorted((at // nearest.shape[1], nearest.flat[at])) for at in np.argsort(-cosines, None, "stable"))
    return list(dict.fromkeys((screens[i], screens[j]) for i, j in pairs))


def _chrome_candidates(groups: list[Group]) -> list[Pair]:
    """Pairs of screens with much of their chrome in common; then the nearest screens of neighbouring groups."""
    examples = [screen for group in groups for screen in group.examples]
    texts = ([(plain(token.text), weight) for token, weight in chrome_of(s).weights.items()] for s in examples)
    pairs = _neighbours(examples, [normalised(hashed(own, 256)) for own in texts])
    nearest, _ = nearest_neighbours(np.stack([group.centre for group in groups]), CANDIDATES + 1)
    for a, b in ((groups[i].sample, groups[j].sample) for i, row in enumerate(nearest) for j in row if j != i):
        # The ends of a scrolled page share little chrome, but overlap.
        i, j = divmod(int(np.inner([s.embedding for s in a], [s.embedding for s in b]).argmax()), len(b))
        pairs.append((a[i], b[j]))
    return pairs


def _join(groups: list[Group], pairs: Iterable[Pair], is_same: Callable[[Screen, Screen], bool]) -> list[Group]:
    """Single linkage: join the groups of each pair that `is_same` accepts, in order, unless that mixes two names."""
    owner = {screen: group for group in groups for screen in group.screens}
    family = {group: [group] for group in groups}
    for a, b in pairs:
        first, second = family[owner[a]], family[owner[b]]
        if first is not second and sum(bool(group.name) for group in first + second) < 2 and is_same(a, b):
            family.update(dict.fromkeys(both := first + second, both))
    return [group.joined(*kin[1:]) if kin[1:] else group for group, kin in family.items() if kin[0] is group]
