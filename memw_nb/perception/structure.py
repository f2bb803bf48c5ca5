"""The last stage: a screen's layout, from a page's tree or else from its pixels."""

from collections import defaultdict
from collections.abc import Sequence

from memw_nb.perception.boxes import Box, area, grown, holds, overlap, union
from memw_nb.perception.cache import pixels_of
from memw_nb.perception.edges import find_edges
from memw_nb.perception.layout import Cell, Field, ItemList, Layer, Layout, Row, ScrollArea, Table
from memw_nb.perception.lists import find_cards, find_lists
from memw_nb.perception.scrollbars import find_scroll_areas
from memw_nb.perception.shapes import find_panels
from memw_nb.perception.tables import find_tables
from memw_nb.perception.tokens import Token, TokenIndex, text_of
from memw_nb.sessions.frame import Frame
from memw_nb.sessions.tree import Node, ancestor, is_whole

LAYERS = ("window", "dialog", "menu", "notification")


def lay_out(frame: Frame, tokens: Sequence[Token]) -> Layout:
    """What is behind a dialog is left out."""
    shown = [token for token in tokens if token.kind != "window" and "behind" not in token.flags]
    ground = [token for token in shown if not token.flags & {"menu", "notification"}]
    tree, index = frame.tree or (), TokenIndex(shown)
    in_menu = [token.box for token in shown if "menu" in token.flags]
    menus = [node.box for node in tree if node.role == "menu"] or ([grown(union(in_menu), 4)] if in_menu else [])
    if is_whole(tree):
        tables, lists = _tables(frame, TokenIndex(ground)), _lists(tree, index)
        more = [(n.box, {f.removeprefix("more_") for f in n.flags if f.startswith("more_")}) for n in tree]
        scroll_areas = [ScrollArea(box, frozenset(sides)) for box, sides in more if sides]
    else:
        edges = find_edges(pixels_of(frame))
        panels = find_panels(edges)
        tables, lists = find_tables(frame, edges, ground), find_cards(panels, TokenIndex(ground))
        lists = [cards for cards in lists if not any(t.header and overlap(t.box, cards.box) for t in tables)]
        tables = [table for table in tables if not any(overlap(table.box, cards.box) for cards in lists)]
        taken = [cards.box for cards in lists] + [table.box for table in tables]
        lists += find_lists(_outside(shown, taken), edges.unit)
        scroll_areas = find_scroll_areas(edges, panels)
    return Layout(tuple(tables), tuple(lists), _fields(shown, index), tuple(scroll_areas), _layers(tokens, menus))


def _outside(tokens: list[Token], boxes: list[Box]) -> list[Token]:
    return [t for t in tokens if "menu" in t.flags or not any(holds(box, t.point) for box in boxes)]


def _fields(tokens: list[Token], index: TokenIndex) -> tuple[Field, ...]:
    def value(control: Token) -> str | bool:
        if control.kind == "checkbox":
            return "ticked" in control.flags
        return text_of(token for token in index.within(control.box) if "menu" not in token.flags)

    return tuple(Field(token.text, token, value(token)) for token in tokens if token.kind in ("field", "checkbox"))


def _layers(tokens: Sequence[Token], menus: list[Box]) -> tuple[Layer, ...]:
    layers = [Layer("menu", box) for box in menus]
    for token in (token for token in tokens if token.kind == "window"):
        kind = "notification" if "notification" in token.flags else "dialog" if "modal" in token.flags else "window"
        layers.append(Layer(kind, token.box, token.text))
    return tuple(sorted(layers, key=lambda layer: (LAYERS.index(layer.kind), -area(layer.box))))


def _tables(frame: Frame, index: TokenIndex) -> list[Table]:
    tree = frame.tree or ()
    cells: dict[int | None, dict[tuple[int, int], Node]] = defaultdict(dict)
    for node in tree:
        if node.role == "cell" and node.cell:
            cells[ancestor(tree, node, "table")][node.cell] = node
    framing = {ancestor(tree, node, "table") for node in tree if node.role == "table"}  # they only lay a page out
    tables = [_table(frame, found, index) for table, found in cells.items() if table not in framing]
    return [table for table in tables if any(cell.tokens for row in (table.header, *table.rows) for cell in row)]


def _table(frame: Frame, cells: dict[tuple[int, int], Node], index: TokenIndex) -> Table:
    downs, acrosses = (sorted({place[side] for place in cells}) for side in (0, 1))
    header: Row = ()
    rows: list[Row] = []
    for down in downs:
        nodes = [cells.get((down, across)) for across in acrosses]
        left, top, _, bottom = union(node.box for node in nodes if node)
        # A cell that its neighbour spans has no room of its own.
        row = tuple(Cell(n.box, index.within(n.box)) if n else Cell((left, top, left, bottom)) for n in nodes)
        if not rows and all("header" in node.flags for node in nodes if node):
            header = row
        else:
            rows.append(row)
    return Table(union(node.box for node in cells.values()), header, tuple(rows), frame)


def _lists(tree: Sequence[Node], index: TokenIndex) -> list[ItemList]:
    items: dict[int | None, list[Cell]] = defaultdict(list)
    for node in tree:
        if node.role == "item" and (held := index.within(node.box)):
            items[node.parent].append(Cell(node.box, held))
    return [ItemList(union(item.box for item in found), tuple(found)) for found in items.values()]
