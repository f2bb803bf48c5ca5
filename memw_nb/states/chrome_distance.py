"""Whether two screens differ only in their content, or in how far it is scrolled."""

from math import inf

from memw_nb.perception.matching import BASE_TOLERANCE, FOR_DATA, REWORDED, Match
from memw_nb.perception.scene import Scene
from memw_nb.perception.text import plain
from memw_nb.perception.tokens import Token
from memw_nb.states.chrome import BACKGROUND, chrome_of, is_control
from memw_nb.states.titles import dialog_of, has_menu, program_of, title_of

SHARES = {"absent from the other": 1.0, REWORDED: 0.4, FOR_DATA: 0.2}
"""How much of a text's weight counts, by what stands in its place. `match` has an excuse for any other difference."""
CONTROL_SHARE = 0.7
"""A button or a label counts at least this much."""
TOLERANCE_PER_SHARED = 0.08
"""The more chrome two screens share, the more stray texts they may differ in. That never excuses a telling one."""
FEWEST_MOVED, SLACK = 3, 3
"""A scroll moves at least this many texts by one distance, to within this many pixels."""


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
