"""A program's chrome (its bars, menus, dialogs and controls), and how far two screens differ in it."""

from collections import Counter, defaultdict
from dataclasses import replace
from math import inf
from typing import NamedTuple

from memw_nb.perception.boxes import area, holds
from memw_nb.perception.cache import Recent
from memw_nb.perception.matching import BASE_TOLERANCE, FOR_DATA, REWORDED, Match
from memw_nb.perception.phrases import ASIDE, DATA_WEIGHT, weight
from memw_nb.perception.scene import Scene
from memw_nb.perception.text import is_cjk, plain, split_words
from memw_nb.perception.tokens import Token, in_lines
from memw_nb.states.panes import Pane, Regions
from memw_nb.states.titles import address_of, dialog_of, has_menu, program_of, title_of

BACKGROUND = 0.05
"""The weight of a text behind a dialog or on wallpaper: it shows that two screens are related, and never parts them."""
MINOR = 0.4
"""What is left of the weight of hints and of tool bars' texts, which come and go with the pointer and the caret."""
PROSE_WORDS = 7
"""A line of this many words is no label."""
FEWEST_ITEMS, TEXTS_PER_CONTROL = 4, 8
"""A pane lists records if it has this many texts, and this many for each control."""
MOST_ALERTS = 2
"""With more red texts than this in a pane, red is its style."""
STATUS_BAR, TASK_BAR = 0.93, 0.955
"""From which share of the screen's height down these bars lie."""
TOOL_BARS = 10
"""How far tool bars reach below the menu bar, in heights of text."""
FILE_MENUS = tuple(map(plain, ("File", "Datei", "Fichier", "Archivo", "Arquivo", "Файл", "文件", "ファイル")))
SHARES = {"absent from the other": 1.0, REWORDED: 0.4, FOR_DATA: 0.2}
"""How much of a text's weight counts, by what stands in its place. `match` has an excuse for any other difference."""
CONTROL_SHARE = 0.7
"""A button or a label counts at least this much."""
TOLERANCE_PER_SHARED = 0.08
"""The more chrome two screens share, the more stray texts they may differ in. That never excuses a telling one."""
FEWEST_MOVED, SLACK = 3, 3
"""A scroll moves at least this many texts by one distance, to within this many pixels."""


class Chrome(NamedTuple):
    weights: dict[Token, float]
    """How much each text says about the state, in reading order. Content is left out."""
    boxes: list[set[Token]]
    """The texts of each bordered box, which may be a menu or a pop-over that perception has missed."""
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
    texts = [token for token, words in zip(phrases.tokens, phrases.words, strict=True) if words]
    menu_bar = _menu_bar(texts)
    texts = [token for token in texts if token is title or not _is_in_outer_bar(token, screen)]
    free = [token for token in texts if token not in (*menu_bar, title) and not token.flags & {"menu", "title"}]
    content, boxes, on_wallpaper = _sort_by_pane(screen, free, bool(menu_bar))
    weights, tools_top = {}, menu_bar[0].box[3] if menu_bar and not dialog_of(screen) else screen.frame.size[1]
    for token in texts:
        kind = "button" if {token} in boxes else token.kind
        own = weight(replace(token, kind=kind, flags=token.flags - {"content", *ASIDE}))
        is_tool = 0 < token.box[1] - tools_top < TOOL_BARS * phrases.unit
        if token in on_wallpaper or "outside" in token.flags or (token is title and program_of(screen)):
            weights[token] = BACKGROUND
        elif token is title:
            weights[token] = weight(replace(token, flags=frozenset({"title"})))
        elif token in content or own <= DATA_WEIGHT:
            continue
        elif token.flags & {"menu", "alert", "title"}:
            weights[token] = own
        else:
            weights[token] = own * MINOR if is_tool or "faint" in token.flags or _is_prose(token) else own
    is_bare = len(on_wallpaper) >= max(len(texts) - 1, 1)  # a selected icon's name has a box of its own
    return Chrome(weights, boxes, is_bare and not title and not address_of(screen))


def is_control(token: Token) -> bool:
    return (token.kind == "button" or "label" in token.flags) and not _is_prose(token)


def _is_in_outer_bar(token: Token, screen: Scene) -> bool:
    """A task bar, a status bar and a browser's tabs name whatever happens to be open."""
    if token.flags & {"menu", "alert"} or (dialog_of(screen) and "behind" not in token.flags):
        return False
    depth, address = token.point[1] / screen.frame.size[1], address_of(screen)
    is_status = token.kind == "text" and (depth > STATUS_BAR or "status" in token.flags)
    return is_status or depth > TASK_BAR or (address is not None and token.box[1] < address.box[3])


def _sort_by_pane(
    screen: Scene, texts: list[Token], has_menu_bar: bool
) -> tuple[set[Token], list[set[Token]], set[Token]]:
    """The texts that are content, those of each bordered box, and those on wallpaper."""
    regions, dialog, whole = Regions(screen.pixels, screen.phrases.unit), dialog_of(screen), (0, 0, *screen.frame.size)
    on_region = defaultdict(list)
    for token in texts:
        on_region[regions.under(token.box)].append(token)
    windows = [t.box for t in screen.tokens if t.kind == "window" and not t.flags & {"notification", "popover"}]
    panes = regions.panes(max(windows, key=area, default=whole))
    on_panes = {token for pane in panes for label in pane.regions for token in on_region.get(label, ())}
    boxes = [
        set(own) for i, own in on_region.items() if own[0] not in on_panes and _is_panel(own) and regions.is_box(i)
    ]
    placed = on_panes.union(*boxes)
    content, on_wallpaper = set[Token](), set[Token]()
    for pane in panes:
        on_it = {token for label in pane.regions for token in on_region.get(label, ())}
        if pane.kind == "picture":
            on_wallpaper |= {token for token in on_it if token.kind == "text"}
            continue
        within = [t for t in texts if t in on_it or (t not in placed and holds(pane.box, t.point))]
        is_under_dialog = dialog is not None and area(dialog.box) < area(pane.box)
        within = [t for t in within if not (is_under_dialog and "behind" not in t.flags)]
        is_editor = has_menu_bar and (dialog is None or is_under_dialog)
        if is_editor and pane.kind == "sheet":  # a document has no buttons, so this one is a pop-over's
            floating = [t for t in within if _is_button(t) and t not in on_it]
            boxes += [{token} for token in floating]
            within = [token for token in within if token not in floating]
        if is_editor or pane.box != whole:  # with no chrome round it, a pane is the program's own page
            content.update(_content_of(within, pane, is_editor))
    return content, boxes, on_wallpaper


def _content_of(texts: list[Token], pane: Pane, is_editor: bool) -> list[Token]:
    """Those of a pane's texts that the user is working on. An editor is a program with a menu bar."""
    repeats, prose = Counter(plain(token.text) for token in texts), list(filter(_is_prose, texts))
    controls = [t for t in texts if is_control(t) and repeats[plain(t.text)] < 3]  # else there is one for each record
    is_bare = len(controls) <= len(texts) / TEXTS_PER_CONTROL
    is_prose = len(prose) > 1 and sum(len(t.text) for t in prose) > sum(len(t.text) for t in texts) / 2
    if is_editor and (is_bare or len(controls) < 2 or pane.kind == "grid"):
        return texts
    if not (is_prose or (is_bare and len(texts) >= FEWEST_ITEMS)):
        return []
    alerts = [token for token in texts if "alert" in token.flags]
    # The first heading names a page, unless the page is an article.
    heading = [] if is_prose and is_bare else [token for token in texts if "heading" in token.flags][:1]
    kept = {*controls, *heading, *(alerts if len(alerts) <= MOST_ALERTS else ())}
    return [token for token in texts if token not in kept]


def _is_panel(texts: list[Token]) -> bool:
    """Several lines that are not a selected or a framed paragraph."""
    return len(in_lines(texts)) > 1 and (not any(map(_is_prose, texts)) or any(map(_is_button, texts)))


def _is_button(token: Token) -> bool:
    """A flat button is read as text, but a command that asks for more ends in dots."""
    return (token.kind == "button" or token.text.endswith(("...", "…"))) and not _is_prose(token)


def _is_prose(token: Token) -> bool:
    return len(split_words(token.text)[0]) >= PROSE_WORDS * (2 if is_cjk(token.text) else 1)


def _menu_bar(texts: list[Token]) -> list[Token]:
    for line in in_lines(token for token in texts if not token.flags & {"label", "value"}):
        for i, token in enumerate(line[:-2]):
            if plain(token.text).startswith(FILE_MENUS) and " " not in token.text:
                return line[i:]
    return []


def chrome_distance(found: Match) -> float:
    """Below 1, two matched screens show one state. Another title, heading, alert, button or box of texts reaches 1."""
    if not _is_same_program(a := found.first, b := found.second):
        return inf
    chromes = chrome_of(a), chrome_of(b)
    shared = [(p, q) for p, q in found.shared if p in chromes[0].weights and q in chromes[1].weights]
    support = sum(min(chromes[0].weights[p], chromes[1].weights[q]) for p, q in shared)
    if support < (2 * BACKGROUND if chromes[0].is_desktop or program_of(a) else BASE_TOLERANCE):
        return inf
    in_menus = sum("menu" in p.flags and "menu" in q.flags for p, q in shared) >= 3
    in_dialogs = bool(dialog_of(a) and dialog_of(b))
    paired = {token for pair in found.shared for token in pair}
    gone = _scrolled_out(found) if is_same_layer(a, b) else set()
    telling, stray = 0.0, 0.0
    for side, token, _, why in found.differences:
        weight = chromes[side].weights.get(token, 0)
        if why not in SHARES or token in gone or not weight:
            continue
        if (in_menus and "menu" not in token.flags) or (in_dialogs and "behind" in token.flags):
            weight = BACKGROUND
        is_new_box = why != REWORDED and any(token in box and not box & paired for box in chromes[side].boxes)
        is_name = token.flags & {"title", "heading", "alert"} or token is title_of((a, b)[side])
        is_relabelled = why == REWORDED and token.kind == "button" and weight > 1  # Save has become Delete
        if is_new_box or is_relabelled or ("menu" in token.flags and not in_menus):
            telling += weight
        elif is_name and weight > BACKGROUND and len(plain(token.text)) > 3:  # a shorter one is a misread icon
            telling += weight / 2 if why == FOR_DATA else weight
        else:
            stray += weight * (max(SHARES[why], CONTROL_SHARE) if is_control(token) else SHARES[why])
    return telling / BASE_TOLERANCE + stray / (BASE_TOLERANCE + TOLERANCE_PER_SHARED * support)


def is_same_layer(a: Scene, b: Scene) -> bool:
    """Whether no menu, dialog or other program has come to the front, or gone."""
    return has_menu(a) == has_menu(b) and bool(dialog_of(a)) == bool(dialog_of(b)) and _is_same_program(a, b)


def _is_same_program(a: Scene, b: Scene) -> bool:
    programs = {plain(program) for program in map(program_of, (a, b)) if program}
    return len(programs) < 2 and chrome_of(a).is_desktop == chrome_of(b).is_desktop


def _scrolled_out(found: Match) -> set[Token]:
    """If texts have moved up or down together: the others that lie beyond them, where they left or came into view."""
    shifts = {(p, q): q.point[1] - p.point[1] for p, q in found.shared if abs(q.box[0] - p.box[0]) <= SLACK}
    far = [shift for shift in shifts.values() if abs(shift) > 3 * found.first.phrases.unit]
    usual = max(far, key=lambda shift: sum(abs(shift - other) <= SLACK for other in far), default=inf)
    moved = [pair for pair, shift in shifts.items() if abs(shift - usual) <= SLACK]
    if len(moved) < FEWEST_MOVED or found.first.frame.size != found.second.frame.size:
        return set()
    gone = set()
    for side, token, _, _ in found.differences:
        rows, went_up = [pair[side].point[1] for pair in moved], (usual < 0) == (side == 0)
        is_beyond = token.point[1] < min(rows) if went_up else token.point[1] > max(rows)
        if is_beyond and "alert" not in token.flags:  # an error line pushes a form down, too
            gone.add(token)
    return gone
