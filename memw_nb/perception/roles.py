"""A first guess, from one picture, at which texts are the program's own and which are data."""

from collections import defaultdict
from statistics import median

from memw_nb.perception.boxes import aligned_runs, area, grown, height, same_row, width
from memw_nb.perception.edges import Edges
from memw_nb.perception.parts import Part
from memw_nb.perception.text import is_shortcut, split_words


def mark_roles(parts: list[Part], unit: float) -> None:
    texts = [part for part in parts if part.kind == "text" and "notification" not in part.flags]
    usual = median([_type_size(part) for part in texts] or [unit])
    for part in texts:
        own, data = split_words(part.text)
        if part.text.endswith((":", "：")) and own:
            part.flags.add("label")
            part.flags.discard("value")
        if own and _type_size(part) >= 1.3 * usual and "value" not in part.flags and not is_shortcut(part.text):
            part.flags.add("heading")
        if not own or (data and len(own) <= len(data) and not part.flags & {"title", "heading", "label"}):
            part.flags.add("data")
        window = part.window
        if window and not window.flags & {"modal", "popover"} and window.box[3] - part.box[3] < 1.6 * unit:
            part.flags |= set() if "alert" in part.flags else {"status"}
    cells = [part for part in texts if not part.flags & {"title", "heading", "alert"} and not is_shortcut(part.text)]
    for gap in (3, 6):  # rows may be parted by the names of their groups
        runs = aligned_runs([part.box for part in cells], [part.window for part in cells], gap * unit)
        _mark_tables([[cells[i] for i in run] for run in runs], spreads=gap == 3)


def mark_documents(edges: Edges, parts: list[Part]) -> None:
    """Text on a large, bare pane of a window, with no control beside it, is what the user is working on."""
    panes: dict[int, list[Part]] = defaultdict(list)
    for part in parts:
        if part.kind != "window":
            panes[edges.region_under(grown(part.box, 0 if part.kind in ("text", "icon") else 3))].append(part)
    for pane, on_it in panes.items():
        window = on_it[0].window
        if not pane or not window or window.flags or edges.regions[1][pane, 4] < 0.12 * area(window.box):
            continue
        is_side_bar = edges.regions[1][pane, 2] < 0.25 * width(window.box)
        is_tool_bar = edges.regions[1][pane, 3] < 0.3 * height(window.box)
        if not (is_side_bar or is_tool_bar) and all(
            part.kind in ("text", "icon") and not is_shortcut(part.text) for part in on_it
        ):
            sizes = sorted(height(part.box) for part in on_it if part.text)
            stands_out = len(sizes) == 1 or (sizes and sizes[-1] >= 1.2 * sizes[-2])
            headings = [p for p in on_it if "heading" in p.flags and stands_out and height(p.box) == sizes[-1]]
            for part in on_it:
                if [part] != headings:  # a page's one heading names the page
                    part.flags.add("content")


def _type_size(part: Part) -> float:
    """The height of a capital, whatever the text's letters reach."""
    descends = any(char in "gjpqyQ,()[]/@_" for char in part.text)
    return height(part.box) * (0.8 if descends else 1)


def _mark_tables(columns: list[list[Part]], spreads: bool) -> None:
    """Names and plain words are data too where they stand in a list or a table with data."""
    data_columns = [c for c in columns if len(c) >= 2 and sum("data" in part.flags for part in c) >= 0.5 * len(c)]
    cells: dict[tuple[int, int], list[tuple[Part, list[Part]]]] = defaultdict(list)  # by their top, and their bottom
    for column in data_columns:
        for part in (part for part in column if "data" in part.flags):
            for side in (1, 3):
                cells[side, part.box[side]].append((part, column))

    def has_data_beside(part: Part, column: list[Part]) -> bool:
        level = (cell for side in (1, 3) for shift in (-1, 0, 1) for cell in cells[side, part.box[side] + shift])
        return any(own is not column and c.window is part.window and same_row(c.box, part.box) for c, own in level)

    for column in columns:
        if len(column) < 2 or sum(part.text.endswith((":", "：")) for part in column) >= 0.5 * len(column):
            continue
        beside = [part for part in column if has_data_beside(part, column)]
        whole = spreads and column in data_columns
        if whole or (len(beside) >= (2 if spreads else 3) and _in_step(beside, column)):
            for part in column if whole else beside:
                if "label" not in part.flags:
                    part.flags.add("data")


def _in_step(beside: list[Part], column: list[Part]) -> bool:
    """All rows but a header have data beside them: a table, not a side bar next to one."""
    return len(beside) >= 0.75 * (len(column) - 1)
