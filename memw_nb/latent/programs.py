"""Made-up programs that keep records. Those of a family do the same chore, under other words and layouts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import NamedTuple

from PIL import Image

from memw_nb.agent.chores import ADD, CHANGE, KINDS, READ, REMOVE
from memw_nb.latent.lexicon import KEYS, LABELS, NOUNS, NUMBERS, WORDS, made_up_word
from memw_nb.latent.pages import LINE, SIZE, Command, Page, Style
from memw_nb.perception.boxes import holds
from memw_nb.sessions.actions import Action, Click, Key, Read, Type
from memw_nb.sessions.step import Request
from memw_nb.sessions.tree import Node

ROWS, LEFT, TOP, COLUMN, TOOLBARS = 4, 190, 104, 100, (4, 30, 45, 45)
_WAYS = {"row": [], "menu": ["more"], "toolbar": ["tick"], "page": ["open"], "list": ["tick", "actions"]}
"""Where a record's command may be, with what must be clicked before it shows."""
_WORDINGS = {ADD: 'Add "{}" with "{}" and "{}"', CHANGE: 'Set "{}" to "{}"', READ: 'Look up "{}"'}

Record = list[str]


class Family(NamedTuple):
    kind: str
    fields: list[list[str]]
    """Those that the chore is about, each as its possible labels. The key comes first."""
    removal: str
    """"delete" or "archive". A program may offer both."""

    @classmethod
    def of(cls, chance: Random) -> "Family":
        kind = chance.choice([*KINDS, ADD, CHANGE, REMOVE])
        fields = chance.sample(NUMBERS + WORDS, {ADD: 2, REMOVE: 0}.get(kind, 1))
        return cls(kind, [KEYS, *fields], chance.choice(["delete"] * 4 + ["archive"]))


@dataclass
class State:
    view: str = "list"
    record: Record = field(default_factory=list)
    """The one that is open, or ticked."""
    texts: dict[str, str] = field(default_factory=dict)
    """What the fields hold, by their roles."""
    focus: str = ""
    menu: tuple[list[Command], int, int] | None = None
    message: str = ""


class Program:
    """A desktop with a whole tree. `task` is its chore for one record, and `is_right` judges what it has stored."""

    patience = 0.0
    """It answers at once, so a run waits for nothing."""

    def __init__(self, family: Family, layout: float, data: float) -> None:
        """Programs with the same `layout` are one program; `data` gives the records and the task's values."""
        self.family, self._style, chance = family, Style(layout, family.removal), Random(layout)
        extra = chance.sample([own for own in NUMBERS + WORDS if own not in family.fields], chance.randint(1, 2))
        fields, count = [*family.fields, *extra], len(family.fields)
        self._labels = [chance.choice(own).format(Noun=self._style.noun.capitalize()) for own in fields]
        self._order = [0, *chance.sample(range(1, len(fields)), len(fields) - 1)]
        self._lists = [i for i, own in enumerate(fields) if own in WORDS and chance.random() < 0.4]
        self._edits = chance.choice(["row", "row", "row", "name", "name", "menu", "toolbar", "page", "cell"])
        self._removes, self._asks = chance.choice([*_WAYS, "row"]), chance.choice(["dialog", "dialog", "page", ""])
        self._opens, self._form = chance.choice(["link", "link", "text", "view"]), chance.choice(["dialog", "page"])

        chance, is_long = Random(data), family.kind != ADD and self._style.has("search", 0.25)
        fresh, *self.records = (
            [str(chance.randrange(11, 999)) if own in NUMBERS else made_up_word(chance) for own in fields]
            for _ in range(1 + ROWS + 2 * is_long)
        )
        own = fresh if family.kind == ADD else chance.choice(self.records)
        self.values, self.answer = [own[0], *fresh[1:count]], own[count - 1]
        after = {ADD: [self.values + [""] * len(extra)], CHANGE: [self.values + own[count:]], READ: [own], REMOVE: []}
        self._wanted = sorted([*(list(each) for each in self.records if each is not own), *after[family.kind]])
        self.task = _WORDINGS.get(family.kind, family.removal.capitalize() + ' "{}"').format(*self.values)
        self.state, self._query, self._requests = State(), "", list[list[Request]]()
        self._lay_out()

    def is_right(self, read: Iterable[object] = ()) -> bool:
        return sorted(self.records) == self._wanted and (self.family.kind != READ or [*read] == [self.answer])

    def solution(self, wanders: bool = False) -> Iterator[Action]:
        """The actions that do the task, each once the last is done. If it wanders, it first picks its row in vain."""
        kind, key = self.family.kind, self.values[0]

        def click(role: str, count: int = 1) -> Click:
            left, top, *_ = (self._page.controls.get(role + key) or self._page.controls[role])[0]
            return Click(left + 10, top + 10, count=count)

        if kind != ADD and all(record[0] != key for record in self.records[:ROWS]):
            yield from (click("search"), Type(key), Key("enter"))
        removal = [*_WAYS[self._removes], self.family.removal, *["apply"] * (self._removes == "list")]
        edit = (
            [*_WAYS[self._edits], "edit"] if self._edits in _WAYS else ["open" if self._edits == "name" else "cell 0"]
        )
        roles = {ADD: ["add"], CHANGE: edit, REMOVE: removal + ["yes"] * bool(self._asks), READ: []}[kind]
        detours = [role for role in ("tick", "cell 0") if role + key in self._page.controls and "tick" not in roles]
        yield from map(click, detours[:wanders] + roles)
        if kind == READ:
            yield Read(click("cell 1").x, click("cell 1").y, name="answer")
        elif kind == CHANGE and self._edits == "cell":
            yield from (click("cell 1", 2), Key("ctrl+a"), Type(self.values[1]), Key("enter"))
        elif kind != REMOVE:
            for i, value in list(enumerate(self.values))[kind != ADD :]:
                yield click(f"field {i}")
                keys: list[Action] = [Key("ctrl+a"), Type(value)]
                yield from [click(f"={value}")] if i in self._lists else keys[kind == ADD :]
            yield from (click(role) for role in ("save", "home") if self.state.view != "list")

    def tree(self) -> list[Node]:
        return self._page.nodes

    def screenshot(self) -> Image.Image:
        return self._page.drawing()

    def requests(self) -> list[list[Request]]:
        return list(self._requests)

    def wait_until_ready(self, seconds: float) -> bool:
        return True

    def do(self, action: Action) -> None:
        state = self.state
        self._requests.append([])
        if isinstance(action, Click):
            hit = [(role, act) for role, (box, act) in self._page.controls.items() if holds(box, (action.x, action.y))]
            state.menu, state.focus, state.message = None, "", ""
            for role, act in hit[-1:]:
                state.focus = role
                if act and (action.count == 2 or not role.startswith("cell")):
                    act()
        elif isinstance(action, Type):
            state.texts[state.focus] = state.texts.get(state.focus, "") + action.text
        elif action == Key("ctrl+a"):
            state.texts[state.focus] = ""
        elif action == Key("enter") and state.view == "cell":
            self._save()
        elif action == Key("esc"):
            state.menu = None
        elif action == Key("enter"):
            self._query = state.texts.get("search", "")
        self._lay_out()

    def _show(self, view: str, record: Record | None = None, focus: str = "") -> None:
        self.state = State(view, record or [], {f"field {i}": text for i, text in enumerate(record or [])}, focus)

    def _save(self) -> None:
        record, stays = self.state.record, self.state.view == "form" and self._form == "page"
        self.records += [record] * (not record)
        record[:] = [self.state.texts.get(f"field {i}", "") for i in range(len(self._labels))]
        self._commit(record if stays and self._style.has("stays", 0.3) else None)

    def _remove(self, role: str, record: Record) -> None:
        if self._asks and self.state.view != "question":
            self.state = State("question", record, {"actions": role})
        elif record and role in LABELS:
            self.records.remove(record)
            self.records += [["by the wrong command"] * len(record)] * (role != self.family.removal)
            self._commit(None)

    def _commit(self, shown: Record | None) -> None:
        self._requests[-1].append(Request("POST", 200, 0.0))
        self._show("form" if shown else "list", shown)
        self.state.message = self._style.pick("message", ["Done.", "Changes stored", "Success"])

    def _lay_out(self) -> None:
        page, state = Page(self._style), self.state
        self._page, page.is_dimmed = page, {"form": self._form, "question": self._asks}.get(state.view) == "dialog"
        self._navigation()
        if state.view in ("list", "cell") or page.is_dimmed:
            self._toolbar()
            self._table()
        if page.is_dimmed:
            page.is_dimmed, page.controls = False, {}
            page.parent = page.add("window", self._style.noun.capitalize(), (LEFT - 15, 35, 800, 300), "modal")
        if state.view not in ("list", "cell"):
            self._record(state.view, state.record)
        if state.message:
            page.text(state.message, LEFT, 385, "message")
        if state.menu:
            page.menu(*state.menu)

    def _navigation(self) -> None:
        page, style = self._page, self._style
        sites = [(f"site {i}", None) for i in range(style.pick("sites", [1, 3, 5]))]
        page.line(sites, 420, 390 if style.pick("top", TOOLBARS) < LINE else 4)
        if style.has("side", 0.3):
            self._field("side", style.label("side"), 4, 36)
        home = "home", partial(self._show, "list")
        page.line([home], 4, 70, *["current"] * style.has("marked", 0.6), kind=style.pick("nav", ["link", "button"]))
        shortcuts = [("=" + style.pick("shortcut", LABELS["add"][:3]), None)] * style.has("shortcuts", 0.3)
        for i, noun in enumerate([noun for noun in NOUNS if noun != style.noun][: style.pick("sections", [0, 2, 3])]):
            page.line([(f"={noun.capitalize()}s", None), *shortcuts], 4, TOP + LINE * i, kind="link")

    def _toolbar(self) -> None:
        page, style, ticked, x = self._page, self._style, self.state.record, LEFT
        page.text(f"{style.noun.capitalize()}s", LEFT, 6, *["heading"] * style.has("heading", 0.6))
        tools: list[Command] = [(f"tool {i}", None) for i in range(style.pick("tools", [0, 1, 2, 4]))]
        page.line([("add", partial(self._show, "form")), *tools], LEFT + 110, style.pick("top", TOOLBARS))
        if style.has("search", 0.25) or style.has("idle search", 0.5):
            self._field("search", style.label("search"), LEFT, 40)
        for i in range(style.pick("filters", [0, 0, 0, 1, 2])):
            self._field(f"filter {i}", style.pick("filter", ["", "Filter by "]) + self._labels[i], 740 + 105 * i, 72)
        if self._removes == "list":
            self._field("actions", style.label("actions"), x, 72, [role for role, _ in self._commands("list", ticked)])
            x = page.line([("apply", partial(self._remove, self.state.texts.get("actions", ""), ticked))], x + 105, 72)
        if ticked or style.has("lasting toolbar", 0.5):
            page.line(self._commands("toolbar", ticked), x, 72, *["disabled"] * (not ticked))

    def _table(self) -> None:
        page, rows = self._page, [self._labels, *[each for each in self.records if self._query in each[0]]]
        rows, edges = rows[: 1 + ROWS + (self.family.kind == ADD)], [LEFT, *range(LEFT + 30, SIZE[0], COLUMN)]
        table = page.add("table", "", (LEFT, TOP, SIZE[0], TOP + LINE * len(rows)))
        for down, record in enumerate(rows):
            for across, column in enumerate(["box", *self._order, "commands"]):
                x, y, page.parent = edges[across], TOP + LINE * down, table
                box = x, y, SIZE[0] if column == "commands" else edges[across + 1], y + LINE
                page.parent = page.add("cell", "", box, *["header"] * (not down), cell=(down, across))
                if down:
                    self._cell(record, column, x, y + 3)
                elif isinstance(column, int):
                    page.text(record[column], x, y + 3)
        page.parent = 0

    def _cell(self, record: Record, column: object, x: int, y: int) -> None:
        page, state, ways, key = self._page, self.state, {self._edits, self._removes}, record[0]
        opens = partial(self._show, "form" if self._edits == "name" else "page", record)
        opener = ("view" if "cell" in ways else self._opens) if ways & {"page", "name"} else ""
        if state.view == "cell" and state.record is record and state.focus == f"field {column}":
            self._field(state.focus, "", x, y)
        elif column == 0 and opener in ("link", "text"):
            box = page.text(key, x, y, *["link"] * (opener == "link"), role="text" if opener == "text" else "button")
            page.controls[f"open{key}"] = box, opens
        elif isinstance(column, int):
            edit = partial(self._show, "cell", record, f"field {column}") if self._edits == "cell" else None
            page.controls[f"cell {column}{key}"] = page.text(record[column], x, y), edit
        elif column == "commands":
            more = partial(setattr, state, "menu", (self._commands("menu", record), x - COLUMN, y + 26))
            commands = self._commands("row", record) + [("open", opens)] * (opener == "view")
            commands += [("more", more)] * ("menu" in ways)
            page.line(commands, x, y, kind=self._style.pick("rows", ["icon", "button", "link"]), key=key)
        elif ways & {"toolbar", "list"} or self._style.has("boxes", 0.3):
            page.add("checkbox", "", box := (x + 4, y + 3, x + 20, y + 19), *["ticked"] * (state.record is record))
            page.controls[f"tick{key}"] = box, partial(setattr, state, "record", record)

    def _commands(self, way: str, record: Record) -> list[Command]:
        """What can be done to a record in one place of the program."""
        removals = ["delete", "archive"] if self._style.has("both removals", 0.3) else [self.family.removal]
        found: list[Command] = [(r, partial(self._remove, r, record)) for r in removals if self._removes == way]
        found += [("edit", partial(self._show, "form", record))] * (self._edits == way)
        return found + [(f"row {way}", None)] * (bool(found) and self._style.has(f"more in {way}", 0.5))

    def _record(self, view: str, record: Record) -> None:
        """Its form, its page, or the question whether to remove it."""
        page, style, removal = self._page, self._style, self.state.texts.get("actions", "")
        page.text(f"{style.label(removal)}?" if view == "question" else style.noun.capitalize(), LEFT, 42, "heading")
        commands: list[Command] = [("no", partial(self._show, "list"))]
        for down, i in enumerate(self._order if view != "question" else []):
            page.text(self._labels[i], LEFT, y := 76 + LINE * down, "label")
            if view == "form":
                options = [f"={text}" for text in (*self.values[i : i + 1], "Other") if i in self._lists]
                self._field(f"field {i}", self._labels[i], LEFT + 120, y, options)
            else:
                page.text(record[i], LEFT + 120, y)
        if view == "question":
            commands.append(("yes", partial(self._remove, removal, record)))
        elif view == "page" or (record and self._edits == "name"):
            commands += self._commands("page", record)
        if view == "form":
            commands += [("save", self._save), *((f"form {i}", None) for i in range(style.pick("more", [0, 0, 1, 2])))]
        page.line(commands, LEFT, 250)

    def _field(self, role: str, label: str, x: int, y: int, options: list[str] | None = None) -> None:
        """With the roles of options, it is a drop-down."""
        state, text = self.state, self.state.texts.get(role, "")
        menu = [(each, partial(state.texts.update, {role: each.lstrip("=")})) for each in options or ()], x, y + 24
        command = role, partial(setattr, state, "menu", menu) if options else None
        text = self._style.label(text) if text and role == "actions" else text
        self._page.field(command, label, x, y, text, *(["choice"] if options else ["focused"] * (state.focus == role)))
