"""From fine to coarse: the screen that each state is a view of, and the program that each screen belongs to."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from memw_nb.perception.text import plain
from memw_nb.states.groups import Group
from memw_nb.states.naming import SAMPLE, tidy
from memw_nb.states.sources import Source
from memw_nb.states.titles import has_menu, is_phone, program_in, title_of

T = TypeVar("T")

NO_PROGRAM = "no title"
SAME_SCREEN = 0.5
"""The share of words that two views of one screen have in common, where no title says so."""


class Parents(NamedTuple):
    program: str
    screen: str
    """The name of the plainest state of its screen."""


def parents_of(groups: list[Group], names: list[str], source: Source) -> list[Parents]:
    covers = [group.examples[0].dialog is not None or has_menu(group.examples[0]) for group in groups]
    label = {member: i for i, group in enumerate(groups) for member in group.members}
    openers: dict[int, list[int]] = defaultdict(list)
    for move in source.moves:
        if move.before in label and move.after in label and label[move.before] != label[move.after]:
            openers[label[move.after]].append(label[move.before])
    programs, words = _programs(groups, source), [_words(group) for group in groups]
    bases: dict[int, int] = {}
    for i in sorted(range(len(groups)), key=lambda i: (covers[i], -len(groups[i].members))):
        known = [j for j in dict.fromkeys(bases.values()) if programs[j] == programs[i]]
        if covers[i]:
            opened_on = [bases[j] for j in openers[i] if j in bases and programs[i] in (programs[j], None)]
            likest = max(known, key=lambda j: len(words[i] & words[j]) / (len(words[j]) or 1), default=i)
            bases[i] = _commonest(opened_on, likest if words[i] & words[likest] else i)
        else:
            head, title = names[i].partition(": ")[0], _page(groups[i])
            alike = (j for j in known if title == _page(groups[j]) and not (groups[i].name and groups[j].name))
            bases[i] = next(
                (j for j in alike if _is_headed(names[j], head) or _is_untitled_twin(groups, words, i, j)), i
            )
        programs[i] = programs[i] or programs[bases[i]]
    return [Parents(programs[i] or NO_PROGRAM, names[bases[i]]) for i in range(len(groups))]


def _programs(groups: list[Group], source: Source) -> list[str | None]:
    """By the title bar; else by the `app` of the sessions that show the state."""
    apps = {stop.screen: walk.app for walk in source.walks for stop in walk.stops if walk.app}
    found = []
    for group in groups:
        titles = (title_of(screen) for screen in group.sample[:SAMPLE] if not is_phone(screen))
        titled = _commonest((tidy(program_in(title.text)) for title in titles if title), "")
        found.append((titled, _commonest((apps[i] for i in group.members if i in apps), "")))
    called = {app: _commonest((t for t, own in found if t and own == app), app) for _, app in found if app}
    spelt = {plain(titled): titled for titled, _ in found}  # a slip of OCR makes no other program
    return [spelt[plain(titled)] if titled else called.get(app) for titled, app in found]


def _page(group: Group) -> str:
    title = title_of(screen := group.examples[0])
    return plain(tidy(title.text)) if title and is_phone(screen) else ""


def _is_headed(name: str, head: str) -> bool:
    return name.partition(": ")[0].rstrip("0123456789 ") == head.rstrip("0123456789 ")


def _is_untitled_twin(groups: list[Group], words: list[frozenset[str]], i: int, j: int) -> bool:
    headings = [
        {plain(t.text) for t in groups[k].examples[0].tokens if "heading" in t.flags and "highlighted" not in t.flags}
        for k in (i, j)
    ]
    is_alike = len(words[i] & words[j]) >= SAME_SCREEN * max(len(words[i]), len(words[j]), 1)
    return bool(_page(groups[i])) or (is_alike and (not all(headings) or bool(headings[0] & headings[1])))


def _words(group: Group) -> frozenset[str]:
    return group.examples[0].phrases.fixed


def _commonest(items: Iterable[T], default: T) -> T:
    return next((item for item, _ in Counter(items).most_common(1)), default)
