"""From fine to coarse: the screen that each state is a view of, and the program that each screen belongs to."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from memw_nb.perception.text import plain
from memw_nb.states.chrome import chrome_of
from memw_nb.states.groups import Group
from memw_nb.states.names import DESKTOP, tidy
from memw_nb.states.sources import Source
from memw_nb.states.titles import has_menu, is_dialog, is_phone, program_in, site_of, title_of

T = TypeVar("T")

NO_PROGRAM = "no title"
SAME_SCREEN = 0.5
"""The share of their chrome's texts that two views of one screen have in common, where no title says so."""


class Parents(NamedTuple):
    program: str
    screen: str
    """The name of the plainest state of its screen."""


def parents_of(groups: list[Group], names: list[str], source: Source) -> list[Parents]:
    """A menu or a dialog belongs to the screen that it was opened on; else to the one that shows round it."""
    screens = [group.examples[0] for group in groups]
    covers = [is_dialog(screen) or has_menu(screen) for screen in screens]
    texts = [{plain(token.text) for token in chrome_of(screen).weights} for screen in screens]
    headings = [{plain(t.text) for t in chrome_of(screen).weights if "heading" in t.flags} for screen in screens]
    programs, label = _programs(groups, source), {m: i for i, group in enumerate(groups) for m in group.members}
    steps = [(label.get(m.before, -1), label.get(m.after, -1)) for m in source.moves if m.after is not None]

    def is_view_of(i: int, j: int) -> bool:
        if programs[i] != programs[j] or _page(groups[i]) != _page(groups[j]) or (groups[i].name and groups[j].name):
            return False
        is_alike = len(texts[i] & texts[j]) >= SAME_SCREEN * max(len(texts[i]), len(texts[j]), 1)
        is_headed_alike = not (headings[i] and headings[j]) or bool(headings[i] & headings[j])
        return bool(_page(groups[i])) or names[i].startswith(f"{names[j]}: ") or (is_alike and is_headed_alike)

    bases: dict[int, int] = {}
    for i in sorted(range(len(groups)), key=lambda i: (covers[i], -len(groups[i].members))):
        known = [j for j in dict.fromkeys(bases.values()) if programs[i] in (programs[j], None) and not covers[j]]
        if covers[i]:
            showing = (j for j in known if len(texts[i] & texts[j]) >= (1 if programs[i] else 3))
            only = known[0] if len({programs[j] for j in known}) == 1 else i  # there is no other program
            likest = max(showing, key=lambda j: len(texts[i] & texts[j]) / len(texts[j]), default=only)
            bases[i] = _commonest((bases[j] for j, end in steps if end == i and bases.get(j) in known), likest)
        else:
            bases[i] = next((j for j in known if is_view_of(i, j)), i)
        programs[i] = programs[i] or programs[bases[i]]
    return [Parents(programs[i] or NO_PROGRAM, names[bases[i]]) for i in range(len(groups))]


def _programs(groups: list[Group], source: Source) -> list[str | None]:
    """By the title bar; else by the `app` of the sessions that show the state; else by a browser's address."""
    apps = {screen: walk.app for walk in source.walks for screen, _ in walk.stops if walk.app}
    found = []
    for group in groups:
        titles = (title_of(screen) for screen in group.examples if not is_phone(screen))
        titled = _commonest((tidy(program_in(title.text)) for title in titles if title), "")
        found.append((titled, _commonest((apps[i] for i in group.members if i in apps), "")))
    called = {app: _commonest((t for t, own in found if t and own == app), app) for _, app in found if app}
    programs = [
        titled or called.get(app) or (DESKTOP if chrome_of(screen := group.examples[0]).is_desktop else site_of(screen))
        for group, (titled, app) in zip(groups, found, strict=True)
    ]
    spelt = {plain(program): program for program in programs}  # a slip of OCR makes no other program
    return [spelt[plain(program)] or None for program in programs]


def _page(group: Group) -> str:
    """On a phone, the title of the page."""
    title = title_of(screen := group.examples[0])
    return plain(tidy(title.text)) if title and is_phone(screen) else ""


def _commonest(items: Iterable[T], default: T) -> T:
    return next((item for item, _ in Counter(items).most_common(1)), default)
