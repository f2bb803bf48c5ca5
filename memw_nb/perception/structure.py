"""The last stage: a screen's layout, from a page's tree or else from its pixels."""

from collections import defaultdict
from collections.abc import Sequence

from memw_nb.perception.boxes import Box, area, grown, holds, overlap, union, width
from memw_nb.perception.cache import pixels_of
from memw_nb.perception.edges import find_edges
from memw_nb.perception.layout import Cell, Field, ItemList, Layer, Layout, Row, ScrollArea, Table
from memw_nb.perception.lists import find_cards, find_lists, table_of_cards
from memw_nb.perception.scrollbars import find_scroll_areas
from memw_nb.perception.shapes import find_panels
from memw_nb.perception.tables import find_tables
from memw_nb.perception.tokens import Token, TokenIndex, is_label_of, text_of
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.tree import Node, is_whole, nearest

LAYERS = ("window", "dialog", "popover", "menu", "notification")


def lay_out(frame: Frame, tokens: Sequence[Token]) -> Layout:
    """What is behind a dialog is left out. A table, a list or a field holds tokens of its own layer alone."""
    has_dialog = any("modal" in token.flags for token in tokens)
    shown = [token for token in tokens if token.kind != "window" and "behind" not in token.flags]
    shown = [t for t in shown if not (has_dialog and "message" in t.flags and t.window is None)]
    tree, index = frame.tree or (), TokenIndex(shown)
    if is_whole(tree):
        contents = _contents(tree, tokens, index)
        tables, lists = _tables(frame, contents), _lists(tree, contents)
        more = [(n.box, {f.removeprefix("more_") for f in n.flags if f.startswith("more_")}) for n in tree]
        scroll_areas = [ScrollArea(box, frozenset(sides)) for box, sides in more if sides]
    else:
        floating = {i for i, token in enumerate(tokens) if "popover" in token.flags}
        ground = [t for t in shown if not t.flags & {"menu", "notification"} and t.window not in floating]
        edges = find_edges(pixels_of(frame))
        panels = find_panels(edges)
        tables, lists = find_tables(frame, edges, ground), find_cards(panels, TokenIndex(ground))
        lists = [cards for cards in lists if not any(t.header and overlap(t.box, cards.box) for t in tables)]
        tables = [table for table in tables if not any(overlap(table.box, cards.box) for cards in lists)]
        taken = [cards.box for cards in lists] + [table.box for table in tables]
        rest = [t for t in shown if "menu" in t.flags or not any(holds(box, t.point) for box in taken)]
        lists += find_lists(rest, edges.unit)
        scroll_areas = find_scroll_areas(edges, panels)
    loose = [cards for cards in lists if not any(overlap(cards.box, table.box) for table in tables)]
    tables += filter(None, (table_of_cards(cards, frame) for cards in loose))
    return Layout(tuple(tables), tuple(lists), _fields(shown, index), tuple(scroll_areas), find_layers(frame, tokens))


def _fields(tokens: list[Token], index: TokenIndex) -> tuple[Field, ...]:
    def value(control: Token) -> str | bool:
        if control.kind == "checkbox":
            return "ticked" in control.flags
        layer = control.window, "menu" in control.flags
        held = (token for token in index.within(control.box) if (token.window, "menu" in token.flags) == layer)
        return text_of(token for token in held if not is_label_of(token, control))

    return tuple(Field(token.text, token, value(token)) for token in tokens if token.kind in ("field", "checkbox"))


def find_layers(frame: Frame, tokens: Sequence[Token]) -> tuple[Layer, ...]:
    """The windows and menus, from back to front."""
    in_menu = [token.box for token in tokens if "menu" in token.flags]
    menus = [node.box for node in frame.tree or () if node.role == "menu"]
    layers = [Layer("menu", box) for box in menus or ([grown(union(in_menu), 4)] if in_menu else [])]
    windows = [token for token in tokens if token.kind == "window"]
    for token in windows:
        kind = next((k for k in ("notification", "popover") if k in token.flags), "window")
        layers.append(Layer("dialog" if "modal" in token.flags else kind, token.box, token.text))
    dimmed = [token.box for token in windows if "behind" in token.flags]
    return tuple(sorted(layers, key=lambda one: (one.box not in dimmed, LAYERS.index(one.kind), -area(one.box))))


def _contents(tree: Sequence[Node], tokens: Sequence[Token], index: TokenIndex) -> dict[int, Cell]:
    """What each cell and item holds, by its position: the tokens of its own nodes, and none that only lie over it."""
    holders, layers = nearest(tree, "cell", "item"), nearest(tree, "window", "menu")
    held: dict[int, dict[Token, None]] = {i: {} for i, node in enumerate(tree) if node.role in ("cell", "item")}
    stated = {node.box for node in tree if node.role == "window"}
    windows: dict[int | None, Box] = {i: token.box for i, token in enumerate(tokens) if token.box in stated}
    for node, holder, layer in zip(tree, holders, layers, strict=True):
        if holder is None or node.role not in ("text", "button", "icon", "field", "checkbox", "picture"):
            continue
        window = tree[layer].box if layer is not None and tree[layer].role == "window" else None
        near = (*index.within(grown(node.box, 1)), *(index.within(node.ink) if node.ink else ()))
        in_menu = layer is not None and not window
        own = [t for t in near if ("menu" in t.flags) == in_menu and (in_menu or window == windows.get(t.window))]
        while holder is not None and layers[holder] == layer:
            held[holder] |= dict.fromkeys(own)
            holder = holders[holder]
    order = {token: i for i, token in enumerate(tokens)}
    return {i: Cell(tree[i].box, tuple(sorted(own, key=order.__getitem__))) for i, own in held.items()}


def _tables(frame: Frame, contents: dict[int, Cell]) -> list[Table]:
    tree = frame.tree or ()
    around = nearest(tree, "table")
    cells: dict[int | None, dict[tuple[int, int], tuple[Cell, bool]]] = defaultdict(dict)
    for i, node in enumerate(tree):
        if node.role == "cell" and node.cell and (contents[i].tokens or node.cell not in cells[around[i]]):
            cells[around[i]][node.cell] = contents[i], "header" in node.flags
    framing = {around[i] for i, node in enumerate(tree) if node.role == "table"}  # they only lay a page out
    tables = [_table(frame, found) for table, found in cells.items() if table not in framing]
    return [table for table in tables if any(cell.tokens for row in (table.header, *table.rows) for cell in row)]


def _table(frame: Frame, cells: dict[tuple[int, int], tuple[Cell, bool]]) -> Table:
    downs, acrosses = (sorted({place[side] for place in cells}) for side in (0, 1))
    header: Row = ()
    rows: list[Row] = []
    for down in downs:
        found = [cells.get((down, across)) for across in acrosses]
        left, top, _, bottom = union(each[0].box for each in found if each)
        # A cell that its neighbour spans has no room of its own.
        row = tuple(each[0] if each else Cell((left, top, left, bottom)) for each in found)
        if rows or not all(each[1] for each in found if each):
            rows.append(row)
        else:
            header = _names_under(header, row) if header else row
    return Table(union(cell.box for cell, _ in cells.values()), header, tuple(rows), frame)


def _names_under(upper: Row, lower: Row) -> Row:
    """One header of two rows. The lower names count, after their group's where they repeat; filters do not."""
    groups, names = list(upper), [cell.text for cell in lower]
    for i in range(1, len(groups)):
        groups[i] = groups[i] if width(groups[i].box) else groups[i - 1]  # a spanned cell has no width
    own = (
        Cell(c.box, (*g.tokens, *c.tokens)) if names.count(c.text) > 1 else c
        for g, c in zip(groups, lower, strict=True)
    )
    return tuple(cell if _is_name(low) else high for high, low, cell in zip(upper, lower, own, strict=True))


def _is_name(cell: Cell) -> bool:
    return bool(cell.text) and not any(token.kind == "field" for token in cell.tokens)


def _lists(tree: Sequence[Node], contents: dict[int, Cell]) -> list[ItemList]:
    items: dict[int | None, list[Cell]] = defaultdict(list)
    for i, node in enumerate(tree):
        if node.role == "item" and contents[i].tokens:
            items[node.parent].append(contents[i])
    return [ItemList(union(item.box for item in found), tuple(found)) for found in items.values()]
