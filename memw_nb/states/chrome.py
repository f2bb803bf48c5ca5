"""A program's chrome (its bars, menus, dialogs and controls), and whether two screens have the same."""

from collections import Counter
from dataclasses import replace
from math import inf
from typing import NamedTuple

from memw_nb.perception.boxes import area, holds, overlap
from memw_nb.perception.cache import Recent
from memw_nb.perception.matching import BASE_TOLERANCE, FOR_DATA, REWORDED, Difference, Match
from memw_nb.perception.phrases import ASIDE, DATA_WEIGHT, weight
from memw_nb.perception.scene import Scene
from memw_nb.perception.text import plain, split_words
from memw_nb.perception.tokens import Token, in_lines
from memw_nb.states.panes import Pane, Regions, is_prose
from memw_nb.states.titles import address_of, dialog_of, has_menu, program_of, title_of

BACKGROUND = 0.05
"""The weight of a faint text, or one behind a dialog or on wallpaper: it relates two screens, and never parts them."""
MINOR = 0.4
"""What is left of the weight of hints, tool bars and side panels, which follow the pointer and the selection."""
FEWEST_ITEMS, TEXTS_PER_CONTROL = 4, 8
"""A pane lists records if it has this many texts, and this many for each control."""
MOST_ALERTS = 2
"""With more red texts than this in a pane, red is its style."""
STATUS_BAR, TASK_BAR = 0.93, 0.955
"""From which share of the screen's height down these bars lie."""
FILE_MENUS = tuple(map(plain, ("File", "Datei", "Fichier", "Archivo", "Arquivo", "Файл", "文件", "ファイル")))
SHARES = {"absent from the other": 1.0, REWORDED: 0.4, FOR_DATA: 0.2}
"""How much of a plain text's weight counts, by what stands in its place. `match` excuses any other difference."""
TOLERANCE_PER_SHARED = 0.1
"""The more chrome two screens share, the more stray texts they may differ in. That never excuses a telling one."""
FEWEST_MOVED, SLACK = 3, 3
"""A scroll moves at least this many texts by one distance, to within this many pixels."""


class Chrome(NamedTuple):
    weights: dict[Token, float]
    """How much each text says about the state, in reading order. Content is left out."""
    boxes: list[set[Token]]
    """The texts of the open menus, and of each box that lies over a pane: a pop-over that perception has missed."""
    is_desktop: bool
    """Whether only wallpaper, its icons and the task bar show."""


_chromes: Recent[tuple[str, int], Chrome] = Recent(2000)


def chrome_of(screen: Scene) -> Chrome:
    """This reads the screen's pixels, so it is asked only of a few screens of each state."""
    if (chrome := _chromes.get(key := (screen.frame.key, hash(screen.tokens)))) is None:
        chrome = _chromes[key] = _read_chrome(screen)
    return chrome


def _read_chrome(screen: Scene) -> Chrome:
    phrases, title = screen.phrases, title_of(screen)
    texts = [token for token, words in zip(phrases.tokens, phrases.words, strict=True) if words or _is_tool(token)]
    menu_bar, away = _menu_bar(texts), ASIDE if dialog_of(screen) else {"outside"}
    texts = [token for token in texts if token is title or not _is_in_outer_bar(token, screen)]
    free = [token for token in texts if token not in (*menu_bar, title) and not token.flags & {"menu", "title", *away}]
    factors, boxes = _sort_by_pane(screen, free, is_editor=bool(menu_bar) and not dialog_of(screen))
    weights = {}
    for token in texts:
        own = 1.0 if _is_tool(token) else weight(replace(token, flags=token.flags - {"content", *ASIDE}))
        factor = factors.get(token, MINOR if is_prose(token) and not token.flags & {"menu", "alert", "title"} else 1)
        if factor == BACKGROUND or token.flags & away or (token is title and program_of(screen)):
            weights[token] = BACKGROUND
        elif token is title:
            weights[token] = weight(replace(token, flags=frozenset({"title"})))
        elif factor and own > DATA_WEIGHT:
            weights[token] = BACKGROUND if token.flags & {"faint", "menu", "alert"} == {"faint"} else own * factor
    is_bare = [*factors.values()].count(BACKGROUND) >= max(len(texts) - 1, 1)  # a selected icon's name has its own box
    menus = {token for token in texts if "menu" in token.flags}
    return Chrome(weights, [menus, *boxes], is_bare and not title and not address_of(screen))


def is_control(token: Token) -> bool:
    return (token.kind == "button" or "label" in token.flags) and not is_prose(token)


def _is_tool(token: Token) -> bool:
    """Whether it is a button such as "H1", which has no word and yet is no data."""
    is_short = token.kind == "button" and len(token.text) in (2, 3)
    return is_short and token.text[0].isalpha() and not split_words(token.text)[0]


def _is_in_outer_bar(token: Token, screen: Scene) -> bool:
    """A task bar, a status bar and a browser's tabs name whatever happens to be open."""
    if token.flags & {"menu", "alert"} or (dialog_of(screen) and "behind" not in token.flags):
        return False
    depth, address = token.point[1] / screen.frame.size[1], address_of(screen)
    is_status = token.kind == "text" and (depth > STATUS_BAR or "status" in token.flags)
    return is_status or depth > TASK_BAR or (address is not None and token.box[1] < address.box[3])


def _sort_by_pane(screen: Scene, texts: list[Token], is_editor: bool) -> tuple[dict[Token, float], list[set[Token]]]:
    """What is left of the weight of the texts on, in or beside a pane; and the texts of each box that lies over one."""
    regions, whole = Regions(screen.pixels, screen.phrases.unit, texts), (0, 0, *screen.frame.size)
    windows = [t.box for t in screen.tokens if t.kind == "window" and not t.flags & {"notification", "popover"}]
    room = area(dialog.box if (dialog := dialog_of(screen)) else whole)
    panes = [pane for pane in regions.panes(max(windows, key=area, default=whole)) if area(pane.box) <= room]
    on_panes = {token for pane in panes for token in pane.texts}
    boxes = [
        set(own)
        for box, own in regions.panels()
        if own[0] not in on_panes and (not panes or any(overlap(box, pane.box) for pane in panes))
        if not any(map(is_prose, own)) or any(map(_is_button, own))  # else it is a selected or a framed paragraph
    ]
    loose, factors = set(texts) - on_panes.union(*boxes), dict[Token, float]()
    for pane in panes:
        within = [t for t in texts if t in pane.texts or (t in loose and holds(pane.box, t.point))]
        if pane.kind == "picture":
            factors |= {token: BACKGROUND for token in pane.texts if token.kind == "text"}
        elif is_editor or pane.box != whole:  # with no chrome round it, a pane is the program's own page
            # A document has no buttons, so one that lies over it is a pop-over's.
            floating = [t for t in within if is_editor and pane.kind == "sheet" and t in loose and _is_button(t)]
            boxes += [{token} for token in floating]
            if (content := _content_of([t for t in within if t not in floating], pane, is_editor)) or is_editor:
                factors |= {t: MINOR for t in loose if t not in factors and _is_beside(t, pane, is_editor)}
                factors |= dict.fromkeys(content, 0)
    return factors, boxes


def _is_beside(token: Token, pane: Pane, is_editor: bool) -> bool:
    """Whether a text is in a side panel or, in an editor, in a tool bar. Above a page stands its name."""
    (x, y), (left, top, right, _) = token.point, pane.box
    return "alert" not in token.flags and (is_editor if y < top else token.kind == "text" and not left < x < right)


def _content_of(texts: list[Token], pane: Pane, is_editor: bool) -> list[Token]:
    """Those of a pane's texts that the user is working on. An editor is a program with a menu bar."""
    repeats, prose = Counter(plain(token.text) for token in texts), list(filter(is_prose, texts))
    controls = [t for t in texts if is_control(t) and repeats[plain(t.text)] < 3]  # else there is one for each record
    is_bare = len(controls) <= len(texts) / TEXTS_PER_CONTROL
    is_article = len(prose) > 1 and sum(len(t.text) for t in prose) > sum(len(t.text) for t in texts) / 2
    if is_editor and (is_bare or len(controls) < 2 or pane.kind == "grid"):
        return texts
    if not (is_article or (is_bare and len(texts) >= FEWEST_ITEMS)):
        return []
    alerts = [token for token in texts if "alert" in token.flags]
    # The first heading names a page, unless the page is an article.
    heading = [] if is_article and is_bare else [token for token in texts if "heading" in token.flags][:1]
    kept = {*controls, *heading, *(alerts if len(alerts) <= MOST_ALERTS else ())}
    return [token for token in texts if token not in kept]


def _is_button(token: Token) -> bool:
    """A flat button is read as text, but a command that asks for more ends in dots."""
    return (token.kind == "button" or token.text.endswith(("...", "…"))) and not is_prose(token)


def _menu_bar(texts: list[Token]) -> list[Token]:
    for line in in_lines(token for token in texts if not token.flags & {"label", "value"}):
        for i, token in enumerate(line[:-2]):
            if plain(token.text).startswith(FILE_MENUS) and " " not in token.text:
                return line[i:]
    return []


def has_same_chrome(found: Match) -> bool:
    """Whether two matched screens differ only in a few stray texts, and in no title, alert, button or box of texts."""
    chromes = chrome_of(a := found.first), chrome_of(b := found.second)
    shared = [(p, q) for p, q in found.shared if p in chromes[0].weights and q in chromes[1].weights]
    support = sum(min(chromes[0].weights[p], chromes[1].weights[q]) for p, q in shared)
    least = 2 * BACKGROUND if chromes[0].is_desktop or program_of(a) else BASE_TOLERANCE
    if support < least or not _is_same_program(a, b):
        return False
    paired = {token for pair in found.shared for token in pair}
    new = {token for own in chromes for box in own.boxes if 2 * len(box & paired) < len(box) for token in box}
    in_menus = sum("menu" in p.flags and "menu" in q.flags for p, q in shared) >= 3
    lone = [d for d in found.differences if d.why in SHARES or _is_tool(d.token)]
    lone = [d for d in lone if d.token in chromes[d.side].weights and ("menu" in d.token.flags or not in_menus)]
    lone = _not_scrolled_out(lone, found)
    # A heading names a page only against another: alone, it may be a document's, or have scrolled away.
    is_headed = len({d.side for d in lone if "heading" in d.token.flags}) == 2
    naming, stray = {"title", "alert", "heading"} if is_headed else {"title", "alert"}, 0.0
    for side, token, _, why in lone:
        weight = chromes[side].weights[token]
        is_relabelled = why == REWORDED and token.kind == "button"  # Save has become Delete
        is_name = token.flags & naming or token is title_of((a, b)[side]) or is_relabelled
        is_new = token in new and (why != REWORDED or "menu" in token.flags)
        if is_new or (is_name and weight >= BASE_TOLERANCE * (2 if why == FOR_DATA else 1)):
            return False
        stray += weight if is_control(token) else weight * SHARES[why]
    return stray < BASE_TOLERANCE + TOLERANCE_PER_SHARED * support


def is_same_layer(a: Scene, b: Scene) -> bool:
    """Whether no menu, dialog or other program has come to the front, or gone."""
    return has_menu(a) == has_menu(b) and bool(dialog_of(a)) == bool(dialog_of(b)) and _is_same_program(a, b)


def _is_same_program(a: Scene, b: Scene) -> bool:
    programs = {plain(program) for program in map(program_of, (a, b)) if program}
    return len(programs) < 2 and chrome_of(a).is_desktop == chrome_of(b).is_desktop


def _not_scrolled_out(lone: list[Difference], found: Match) -> list[Difference]:
    """If texts have moved up or down together, those beyond them have left the view, unless they make a whole form."""
    shifts = {(p, q): q.point[1] - p.point[1] for p, q in found.shared if abs(q.box[0] - p.box[0]) <= SLACK}
    far = [shift for shift in shifts.values() if abs(shift) > 3 * found.first.phrases.unit]
    usual = max(far, key=lambda shift: sum(abs(shift - other) <= SLACK for other in far), default=inf)
    moved, a, b = [pair for pair, shift in shifts.items() if abs(shift - usual) <= SLACK], found.first, found.second
    if len(moved) < FEWEST_MOVED or a.frame.size != b.frame.size or not is_same_layer(a, b):
        return lone

    def is_beyond(side: int, token: Token) -> bool:
        rows, went_up = [pair[side].point[1] for pair in moved], (usual < 0) == (side == 0)
        return token.point[1] < min(rows) if went_up else token.point[1] > max(rows)

    gone = {d.token for d in lone if is_beyond(*d[:2]) and "alert" not in d.token.flags}  # an error pushes a form down
    return lone if sum(map(is_control, gone)) > len(moved) else [d for d in lone if d.token not in gone]
