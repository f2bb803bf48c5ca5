"""From the map's clusters to states.

Density alone swallows a state seen once, splits one seen thirty times, and cannot see that two screens differ by an
error line. So each cluster is split where its screens do not match, and the pieces are joined where they do. Last,
groups are joined that differ only in the document that they show.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from memw_nb.memory.index import nearest_neighbours
from memw_nb.perception.matching import match
from memw_nb.perception.screen import Screen
from memw_nb.perception.text import plain
from memw_nb.perception.tokens import hashed, normalised
from memw_nb.states.chrome import chrome_of
from memw_nb.states.chrome_distance import chrome_distance, is_same_layer
from memw_nb.states.groups import EXAMPLES, Group

SURELY_SAME, DOUBTFUL, SAME_ON_AVERAGE = 0.7, 0.6, 0.42
CANDIDATES = 4
"""With how many of its nearest groups each is compared."""
Pair = tuple[Group, Group]


def refine(
    screens: list[Screen], clusters: np.ndarray, names: Sequence[str | None], scrolls: Iterable[tuple[int, int]] = ()
) -> list[Group]:
    """Groups in the order of their first screens. Screens with one name end in one group, and with two names never.

    `scrolls` has the positions of the screens before and after each step that scrolled.
    """
    named: dict[str, list[int]] = defaultdict(list)
    worded: dict[object, list[int]] = defaultdict(list)
    for i, (screen, name) in enumerate(zip(screens, names, strict=True)):
        fixed = screen.phrases.fixed
        # Screens with the very same words of their own need no comparing.
        (named[name] if name else worded[fixed if len(fixed) >= 4 else i]).append(i)
    by_cluster: dict[int, list[list[int]]] = defaultdict(list)
    for members in worded.values():
        by_cluster[int(clusters[members[0]])].append(members)
    groups = [Group(members, screens, name) for name, members in named.items()]
    groups += [Group(sorted(piece), screens) for alike in by_cluster.values() for piece in _split(alike, screens)]
    groups = _join(_join_records(_join(_absorb(_adopt(groups)))))
    return sorted(_join_by_chrome(groups, screens, scrolls), key=lambda group: group.members[0])


def as_clustered(screens: list[Screen], clusters: np.ndarray, names: Sequence[str | None]) -> list[Group]:
    """The clusters as they are, but for the screens that have a name."""
    members: dict[str | int, list[int]] = {}
    for i, (name, label) in enumerate(zip(names, clusters.tolist(), strict=True)):
        if name or label >= 0:
            members.setdefault(name or label, []).append(i)
    return [Group(own, screens, key if isinstance(key, str) else None) for key, own in members.items()]


def _adopt(groups: list[Group]) -> list[Group]:
    """Give a group to the named one that holds its very like. A person's merge of unlike screens fits no average."""
    owners = [(screen, group) for group in groups if group.name for screen in group.sample]
    if not owners:
        return groups
    embeddings = np.stack([screen.embedding for screen, _ in owners])
    adopted: dict[Group, list[Group]] = {group: [] for group in groups}
    for group in groups:
        if not group.name:
            nearest, owner = owners[int((embeddings @ group.examples[0].embedding).argmax())]
            if match(nearest, group.examples[0]).score >= SURELY_SAME:
                adopted[owner] += [group, *adopted.pop(group)]
    return [group.joined(*kin) if kin else group for group, kin in adopted.items()]


def _absorb(groups: list[Group]) -> list[Group]:
    """Give each piece to a larger, established group that surely matches: far cheaper than joining pair by pair."""
    kin: dict[Group, list[Group]] = {}
    hosts: list[Group] = []
    for group in sorted(groups, key=lambda group: -len(group.members)):
        host = None if group.name else max(hosts, key=lambda host: float(host.centre @ group.centre), default=None)
        if host and match(host.examples[0], group.examples[0]).score >= SURELY_SAME:
            kin[host].append(group)
        else:
            kin[group] = []
            hosts += [group] if group.established else []
    return [group.joined(*kin[group]) if kin[group] else group for group in groups if group in kin]


def _split(alike: list[list[int]], screens: list[Screen]) -> list[list[int]]:
    pieces: list[list[int]] = []
    leaders = np.zeros((len(alike), len(screens[0].embedding)), np.float32)
    for members in sorted(alike, key=len, reverse=True):
        screen = screens[members[0]]
        nearest = np.argsort(-(leaders[: len(pieces)] @ screen.embedding), kind="stable")[:2]
        home = next((i for i in nearest if match(screens[pieces[i][0]], screen).score >= SURELY_SAME), None)
        if home is None:
            leaders[len(pieces)] = screen.embedding
            pieces.append(list(members))
        else:
            pieces[home] += members
    return pieces


def _neighbours(groups: list[Group]) -> list[Pair]:
    if len(groups) < 2:
        return []
    nearest, _ = nearest_neighbours(np.stack([group.centre for group in groups]), CANDIDATES + 1)
    pairs = sorted({(min(i, j), max(i, j)) for i, row in enumerate(nearest.tolist()) for j in row if j != i})
    return [(groups[i], groups[j]) for i, j in pairs if not (groups[i].name and groups[j].name)]


def _join(groups: list[Group]) -> list[Group]:
    """Join the likest pairs, learn again what varies in each group, and repeat."""
    scores: dict[frozenset[Group], float] = {}
    while True:
        pairs = _neighbours(groups)
        for a, b in pairs:
            if frozenset((a, b)) not in scores:
                scores[frozenset((a, b))] = _likeness(a, b)
        taken: dict[Group, Group | None] = {}
        asked: set[Group] = set()
        for a, b in sorted(pairs, key=lambda pair: -scores[frozenset(pair)]):
            score = scores[frozenset((a, b))]
            # A group whose best partner is taken waits a round for it, unless this match is as good as sure.
            if score >= SAME_ON_AVERAGE and not {a, b} & (taken.keys() if score > 0.9 else asked):
                taken[a], taken[b] = a.joined(b), None
            asked |= {a, b}
        if not taken:
            return groups
        groups = [kept for group in groups if (kept := taken.get(group, group))]


def _likeness(a: Group, b: Group) -> float:
    """Another theme or scale explains a doubtful match. Where most texts have not even moved, the chrome decides."""
    score, first, second = a.likeness(b), a.examples[0], b.examples[0]
    if SAME_ON_AVERAGE <= score < DOUBTFUL:
        unmoved = [p.box == q.box for p, q in match(first, second).shared]
        return 0 if sum(unmoved) > len(unmoved) / 2 and chrome_distance(first, second) >= 1 else score
    return score


def _join_records(groups: list[Group]) -> list[Group]:
    """Three or more screens, each seen once, that differ only in what stands at the same places: one form."""
    lone = [group for group in groups if len(group.members) == 1 and not group.name]
    pairs = [(a, b) for a, b in _neighbours(lone) if match(a.examples[0], b.examples[0]).same_form]
    return _connected(groups, pairs, fewest=3)


def _join_by_chrome(groups: list[Group], screens: list[Screen], scrolls: Iterable[tuple[int, int]]) -> list[Group]:
    """Join the groups between which a step only scrolled, and those that have a screen each with the same chrome."""
    if len(groups) < 2:
        return groups
    position, owner = {screen: i for i, screen in enumerate(screens)}, {i: g for g in groups for i in g.members}
    examples = [position[screen] for group in groups for screen in group.examples]
    texts = ([(plain(t.text), weight) for t, weight in chrome_of(screens[i]).weights.items()] for i in examples)
    nearest, _ = nearest_neighbours(np.stack([normalised(hashed(own, 256)) for own in texts]), CANDIDATES + EXAMPLES)
    candidates = {(examples[min(i, j)], examples[max(i, j)]) for i, row in enumerate(nearest.tolist()) for j in row}
    for a, b in _neighbours(groups):  # the ends of a scrolled page share little chrome, but overlap
        cosines = np.inner([screen.embedding for screen in a.sample], [screen.embedding for screen in b.sample])
        i, j = divmod(int(cosines.argmax()), len(b.sample))
        candidates.add((position[a.sample[i]], position[b.sample[j]]))
    apart = [(i, j) for i, j in candidates if owner[i] is not owner[j] and not (owner[i].name and owner[j].name)]
    links = [(i, j) for i, j in scrolls if owner[i] is not owner[j] and is_same_layer(screens[i], screens[j])]
    links += [
        (i, j) for gap, i, j in sorted((chrome_distance(screens[i], screens[j]), i, j) for i, j in apart) if gap < 1
    ]
    return _connected(groups, [(owner[i], owner[j]) for i, j in links])


def _connected(groups: list[Group], pairs: list[Pair], fewest: int = 2) -> list[Group]:
    """Join each set of at least `fewest` groups that the pairs connect. A pair that would mix two names is skipped."""
    family = {group: [group] for group in groups}
    for a, b in pairs:
        both = family[a] + family[b]
        if family[a] is not family[b] and sum(bool(group.name) for group in both) < 2:
            family.update(dict.fromkeys(both, both))
    rest = [group for group, kin in family.items() if len(kin) < fewest]
    return rest + [group.joined(*kin[1:]) for group, kin in family.items() if len(kin) >= fewest and kin[0] is group]
