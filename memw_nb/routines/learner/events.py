"""The first stage of learning: a demonstration's actions, joined into events. Each event becomes one step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise, takewhile

from memw_nb.memory.steps import StoredStep
from memw_nb.perception.boxes import distance, holds, overlap, same_row
from memw_nb.perception.labelled import read_value, table_at, value_at
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import checkbox_at, control_at, in_file_chooser, tick_at, token_at
from memw_nb.perception.text import figures, same_label, same_value, same_wording, split_words
from memw_nb.perception.tokens import Token
from memw_nb.perception.words import words_in
from memw_nb.routines.language.forms import moments_in
from memw_nb.routines.language.syntax import TO_THE_END
from memw_nb.routines.language.vocabulary import SCROLLING, says
from memw_nb.routines.queries.contents import shows
from memw_nb.routines.queries.pickers import calendar_on, track_at
from memw_nb.routines.queries.surroundings import completions, held_by, is_exact, pager_on, tables_of, texts_of
from memw_nb.sessions.actions import Action, Click, Drag, Hover, Key, Open, Pointed, Read, Scroll, Type, Wait
from memw_nb.sessions.step import Request

_SELECTING = (["ctrl", "a"], ["command", "a"])
_EDITING = {"backspace", "delete", "del", "home", "end", "left", "right", "shift"}
MOST_CHOOSING = 60
"""How many actions in a list or a calendar may lead to one value."""


@dataclass(eq=False)
class Act:
    """One action, with the screens round it."""

    action: Action
    before: Screen
    after: Screen | None
    """None if it is not known, or belongs to an action that a person has since edited."""
    step: StoredStep | None = None
    requests: Sequence[Request] | None = None
    downloads: int = 0
    stale: Sequence[str] = ()
    """What its action ticked before a person edited it. Later screens still show that."""

    @property
    def point(self) -> tuple[int, int]:
        return (self.action.x, self.action.y) if isinstance(self.action, Pointed) else (-1, -1)

    @cached_property
    def control(self) -> Token | None:
        """The control that it was aimed at. A label stands for its field, and for a checkbox that the click turned."""
        if not isinstance(self.action, Pointed):
            return None
        control, box = control_at(self.before, self.point), checkbox_at(self.before, self.point)
        if box and (self.after is None or self.tick is not None):
            return box
        if control and self.tick is not None:
            return replace(control, kind="checkbox")
        is_label = control is not None and "label" in control.flags and is_exact(self.before)
        fields = [
            t for t in self.before.tokens if control and is_label and t.kind == "field" and t.text == control.text
        ]
        return fields[0] if len(fields) == 1 else control

    @cached_property
    def tick(self) -> bool | None:
        """Whether it leaves a checkbox ticked; None if it turns none. Once ticked, a box may pass for an icon."""
        if not self.is_plain_click:
            return None
        if not (box := checkbox_at(self.before, self.point)):
            return self._toggled()
        if self.after is None:  # an edited step: to choose a box is to tick it
            return True
        stays = any(t.kind in ("checkbox", "icon") and distance(t.box, box.point) == 0 for t in self.after.tokens)
        now, was = tick_at(self.after, box.point) if stays else None, "ticked" in box.flags
        return now if now is (not was) or (now and "radio" in box.flags) else None

    def _toggled(self) -> bool | None:
        """Whether it leaves a toggle button pressed; None if it turns none, or one whose label tells its state."""
        was, now = (screen and control_at(screen, self.point) for screen in (self.before, self.after))
        is_same = was and now and "toggle" in was.flags & now.flags and was.text == now.text != ""
        return "ticked" in now.flags if is_same and was and now and "ticked" in was.flags ^ now.flags else None

    @property
    def is_plain_click(self) -> bool:
        action = self.action
        return isinstance(action, Click) and (action.button, action.count, action.keys) == ("left", 1, None)

    def is_key(self, *names: str) -> bool:
        return isinstance(self.action, Key) and "+".join(self.action.parts) in names


@dataclass(eq=False)
class Event:
    """One or more actions that become one step, such as the click and the keys that fill a field."""

    verb: str
    acts: list[Act]
    control: Token | None = None
    text: str | None = None
    """What was entered, read or opened."""
    name: str | None = None
    """What the recording calls that, or the text that was clicked."""
    detail: str = ""
    is_choice: bool = False
    """Whether the text was picked from a list, and not typed."""
    views: list[Screen] = field(default_factory=list)
    """Those that were scrolled through to reach its control."""
    pages: list[Screen] = field(default_factory=list)
    """Those that were turned to reach it."""
    end: "Event | None" = None
    """Where a drag ended, or the click that turned a table's page."""
    following: "Event | None" = None
    saves: bool = False

    @property
    def before(self) -> Screen:
        return self.acts[0].before

    @property
    def after(self) -> Screen | None:
        return self.acts[-1].after

    @property
    def point(self) -> tuple[int, int]:
        is_own = isinstance(self.acts[0].action, Pointed) or self.control is None
        return self.acts[0].point if is_own or not self.control else self.control.point

    @property
    def label(self) -> str:
        return self.control.text if self.control else ""

    @property
    def is_aimed(self) -> bool:
        return self.verb not in ("type", "press", "open", "wait")

    @property
    def is_click(self) -> bool:
        return self.verb.endswith("click")

    @property
    def stale(self) -> list[str]:
        return [text for act in self.acts for text in act.stale]

    @property
    def requests(self) -> list[Request]:
        return [request for act in self.acts for request in act.requests or ()]


def events_of(acts: list[Act], task: str = "") -> list[Event]:
    """Join a demonstration's actions into events, without those that only led to the next control."""
    acts, events, at = _with_waits_joined(acts), list[Event](), 0
    while at < len(acts):
        rest = acts[at:]
        event = next((found for join in _JOINS if (found := join(rest, events))), None) or _single(rest[0])
        events.append(event)
        at += len(event.acts)
    events = _without_clipboard(events)
    events = _without_approaches(_with_scrolls_joined(events) if says(task, SCROLLING) else events)
    for event, following in pairwise(events):
        event.following = following
    return events


def as_clicks(choice: Event) -> list[Event]:
    """A choice from a list, as the click that opened the list and the click on an option."""
    opening, option = _single(choice.acts[0]), _single(choice.acts[-1])
    opening.following, option.following, option.saves = option, choice.following, choice.saves
    return [opening, option]


def _with_waits_joined(acts: list[Act]) -> list[Act]:
    """The actions without waits for a control, as the finder waits. What came is the last action's effect."""
    kept: list[Act] = []
    for act, following in zip(acts, [*acts[1:], None], strict=False):
        if isinstance(act.action, Wait) and kept and (following is None or isinstance(following.action, Pointed)):
            kept[-1] = replace(kept[-1], after=kept[-1].after and act.after)
        else:
            kept.append(act)
    return kept


def _single(act: Act) -> Event:
    """The event of one action by itself."""
    action = act.action
    match action:
        case Click() if act.tick is not None:
            return Event("set", [act], act.control, "on" if act.tick else "off", action.name)
        case Click() | Hover():
            return Event(
                str(action).split()[0], [act], _lone_option(act) or act.control, name=getattr(action, "name", None)
            )
        case Read():
            return _read(act, action)
        case Drag():
            return _drag(act, action)
        case Scroll():
            way = ("down" if action.dy > 0 else "up") if action.dy else "right" if action.dx > 0 else "left"
            return Event("scroll", [act], _pane_at(act), detail=f"{way} {min(abs(action.dy or action.dx) or 1, 9999)}")
        case Type():
            return Event("type", [act], text=action.text, name=action.name)
        case Key():
            return Event("press", [act], detail="+".join(action.parts).replace("#", "shift+3").replace(" ", "space"))
        case Open():
            return Event("open", [act], text=action.url)
    return Event("wait", [act], detail=f"{min(action.seconds, 9999):.3f}".rstrip("0").rstrip("."))


def _pane_at(act: Act) -> Token | None:
    panes = [each.box for each in act.before.layout.scroll_areas if holds(each.box, act.point)]
    return Token("pane", "", min(panes, key=lambda box: box[3] - box[1])) if panes else act.control


def _lone_option(act: Act) -> Token | None:
    """The suggestion that a click took, where pixels made a field of a list of one. Unlike a field, it closed."""
    control, before = act.control, act.before
    if not (control and act.after and control.kind in ("field", "text")) or is_exact(before):
        return None
    typed = (t.text for t in before.tokens if t.kind in ("text", "button") and not holds(control.box, t.point))
    offered = (t for text in typed if len(text) > 1 for t in completions(before, text) if holds(control.box, t.point))
    option = next(offered, None)
    is_gone = option and not any(
        same_label(t.text, option.text) and holds(control.box, t.point) for t in act.after.tokens
    )
    return replace(option, flags=frozenset({"menu"})) if option and is_gone else None


def _read(act: Act, read: Read) -> Event:
    """The event of a read. Of a sentence, it takes the number that was pointed at."""
    screen = act.before
    if read.table:
        table = table_at(screen, act.point) or next((t for t in tables_of(screen) if holds(t.box, act.point)), None)
        return Event("read", [act], Token("table", "", table.box) if table else None, name=read.name)
    if (value := value_at(screen, act.point)) is None:
        return Event("read", [act], name=read.name)
    text = read_value(screen, value).text
    if value.kind == "text" and value in screen.tokens and figures(text) and " " in text:
        word = min(words_in(screen.pixels, value), key=lambda each: distance(each.box, act.point)).text.strip(".,;!")
        text = word if figures(word) and word in text and split_words(text.partition(word)[0])[0] else text
    return Event("read", [act], value, text, read.name)


def _drag(act: Act, drag: Drag) -> Event:
    is_level = abs(drag.to_y - drag.y) < abs(drag.to_x - drag.x) / 3
    if is_level and (track := track_at(act.before, act.point)):
        share = min(max((drag.to_x - track[0]) / (track[1] - track[0]), 0), 1)
        return Event("drag", [act], act.control, detail=f"{100 * share:.0f}")
    end = Act(Click(drag.to_x, drag.to_y), act.before, None)
    onto = token_at(act.before, end.point)
    return Event("drag", [act], act.control, end=Event("click", [end], None if onto is act.control else onto))


def _same_field(screen: Screen | None, field: Token) -> Token | None:
    """A field on a later screen. From pixels it may no longer be made out, and then its place stands for it."""
    fields = [t for t in (screen.tokens if screen else ()) if t.kind == "field" and "behind" not in t.flags]
    named = [t for t in fields if t.text == field.text != ""]
    same = [t for t in fields if holds(t.box, field.point)] or named[: len(named) == 1]
    if screen is None or not same:
        return None if screen is None or is_exact(screen) else field
    return same[0]


def _is_editing(act: Act) -> bool:
    action = act.action
    is_key = isinstance(action, Key) and (action.parts in _SELECTING or _EDITING.issuperset(action.parts))
    return is_key or (isinstance(action, Type) and "\t" not in action.text)


def _typing(acts: list[Act], earlier: list[Event]) -> Event | None:
    """A `set` of a click into a field and the keys that fill it; or of the keys alone, if their field is known."""
    first = acts[0]
    is_click = isinstance(first.action, Click) and not first.action.keys and first.action.button == "left"
    field = first.control if is_click else _focused(acts, earlier)
    if field is None or field.kind != "field" or "slider" in field.flags:
        return None
    end = next((i for i, act in enumerate(acts) if i >= is_click and not _is_editing(act)), len(acts))
    for own in (acts[:count] for count in range(end, is_click, -1)):
        if (text := _entered(own, field)) is not None:
            names = [act.action.name for act in own if isinstance(act.action, Type)]
            return Event("set", own, field, text, names[-1] if names else None)
    return None


def _focused(acts: list[Act], earlier: list[Event]) -> Token | None:
    """The field that the next keys go to. From pixels, it is the one that changes, at the start or after Tab."""
    before, typed = acts[0].before, next((act for act in acts if isinstance(act.action, Type)), None)
    fields = [token for token in before.tokens if token.kind == "field" and "behind" not in token.flags]
    if not _is_editing(acts[0]):
        return None
    if is_exact(before) or (before.frame.tree and any("focused" in token.flags for token in fields)):
        return next((token for token in fields if "focused" in token.flags), None)
    if not (typed and typed.after) or (earlier and not earlier[-1].acts[-1].is_key("tab")):
        return None
    changed = [t for t in fields if t.text and held_by(before, t) != held_by(typed.after, t)]
    return changed[0] if len(changed) == 1 else None


def _entered(acts: list[Act], field: Token) -> str | None:
    """The text that these keys left as a field's whole value. None if they only added to it, or did something else."""
    typed = [act.action for act in acts if isinstance(act.action, Type)]
    after, now = acts[-1].after, _same_field(acts[-1].after, field)
    text = typed[-1].text if typed else ""
    if not (typed or acts[-1].is_key("backspace", "delete", "del")) or (
        text.endswith("\n") and "multiline" not in field.flags
    ):
        return None
    if after is None or any(each.secret for each in typed):
        return text if len(typed) == 1 else None
    if now is None:
        return None
    was_cleared = not held_by(acts[0].before, field) or any(
        getattr(a.action, "parts", None) in _SELECTING for a in acts
    )
    is_simple = len(typed) == 1 and isinstance(acts[-1].action, Type)
    if shows(after, now, text) or (is_simple and was_cleared and not is_exact(after)):
        return text
    is_edited = is_exact(after) and was_cleared and not is_simple and not any(each.name for each in typed[:-1])
    return held_by(after, now) if is_edited else None


def _choosing(acts: list[Act], _: list[Event]) -> Event | None:
    """A `set` of a click that opens a list or a calendar, and all that follows until the control has its value."""
    first, opener = acts[0], acts[0].control
    if not (first.is_plain_click and opener and opener.kind in ("field", "button") and acts[1:]):
        return None
    for count, act in enumerate(acts[1:MOST_CHOOSING], 2):
        if isinstance(act.action, Scroll | Hover):
            continue
        if not (act.is_plain_click and act.control) or _was_there(act.control, first.before):
            return None
        if text := _chosen(act, opener):
            own = opener if opener.kind == "field" else replace(opener, kind="field", text="")
            return Event("set", acts[:count], own, text, getattr(act.action, "name", None), is_choice=True)
        if not calendar_on(act.before):
            return None
    return None


def _was_there(token: Token, screen: Screen) -> bool:
    is_listed = "menu" in token.flags
    return not is_listed and any(
        (t.kind, t.text) == (token.kind, token.text) and holds(t.box, token.point) for t in screen.tokens
    )


def _chosen(act: Act, opener: Token) -> str | None:
    """The option or the date that a click has put into the control which offered it."""
    assert act.control is not None
    option = held_by(act.before, act.control) if act.control.kind == "field" else act.control.text
    if act.after is None:
        return option if "menu" in act.control.flags else None
    if opener.kind == "button" and (is_exact(act.before) or same_label(opener.text, option)):
        return None  # the tree tells a list from a button; and Delete, then a dialog's Delete, chose nothing
    held = held_by(act.after, _same_field(act.after, opener) or opener)
    if (calendar := calendar_on(act.before)) and act.control in calendar.days:
        date = calendar.month.replace(day=calendar.days.index(act.control) + 1)
        return f"{date:%Y-%m-%d}" if date in moments_in(held) else None
    is_held = same_value(held, option) or (not is_exact(act.after) and same_label(held, option))
    return option if option and is_held else None


def _attaching(acts: list[Act], _: list[Event]) -> Event | None:
    """A `set` of a click on a file's field, the path that is typed into its chooser, and what closes that."""
    field = acts[0].control
    if not (acts[0].is_plain_click and field and "file" in field.flags):
        return None
    inside = list(takewhile(lambda act: in_file_chooser(act.before.tokens), acts[1:]))
    typed = [act.action for act in inside if isinstance(act.action, Type)]
    if len(typed) != 1:
        return None
    return Event("set", [acts[0], *inside], field, typed[0].text.rstrip("\n"), typed[0].name)


def _editing_cell(acts: list[Act], _: list[Event]) -> Event | None:
    """A `set` of a double click that makes a field of a cell, the keys that fill it, and Enter."""
    first = acts[0]
    cell = value_at(first.before, first.point) if getattr(first.action, "count", 0) == 2 else None
    end = next((i for i, act in enumerate(acts) if i and not _is_editing(act)), None)
    if cell is None or cell.kind != "cell" or end is None or not acts[end].is_key("enter", "return", "tab"):
        return None
    typed, after = [act.action for act in acts[1:end] if isinstance(act.action, Type)], acts[end].after
    now = after and value_at(after, first.point)
    if len(typed) != 1 or not (after and now and shows(after, now, typed[0].text)):
        return None
    return Event("set", acts[: end + 1], cell, typed[0].text, typed[0].name)


def _sliding(acts: list[Act], _: list[Event]) -> Event | None:
    """A `set` of the clicks, drags and arrow keys that move a slider whose value the tree gives."""
    slider = acts[0].control
    if not (
        slider and "slider" in slider.flags and isinstance(acts[0].action, Click | Drag) and is_exact(acts[0].before)
    ):
        return None
    arrows = ("left", "right", "up", "down", "home", "end", "pageup", "pagedown")
    own = acts[: next((i for i, act in enumerate(acts) if i and not act.is_key(*arrows)), len(acts))]
    after = own[-1].after
    now = [t for t in (after.tokens if after else ()) if "slider" in t.flags and same_row(t.box, slider.box)]
    return Event("set", own, slider, held_by(after, now[0])) if after and now and held_by(after, now[0]) else None


def _suggestion_by_keys(acts: list[Act], earlier: list[Event]) -> Event | None:
    """A click on the suggestion that arrow keys and Enter took, since on other data they take another."""
    end = next((i for i, act in enumerate(acts) if not act.is_key("down", "up")), len(acts))
    if not (earlier and earlier[-1].verb == "set" and earlier[-1].control and acts[end:]):
        return None
    before, after, field = acts[end].before, acts[end].after, earlier[-1].control
    if not (acts[end].is_key("enter", "return", "tab") and after and (now := _same_field(after, field))):
        return None
    held, typed = held_by(after, now), earlier[-1].text or ""
    listed = [t for t in before.tokens if "menu" in t.flags] or completions(before, typed)
    taken = [t for t in listed if held and same_wording(t.text, held) and not overlap(t.box, field.box)]
    if not taken or not (end or held != typed):
        return None
    first = replace(acts[0], before=before)
    return Event("click", [first, *acts[1 : end + 1]], replace(taken[0], flags=taken[0].flags | {"menu"}))


_JOINS: tuple[Callable[[list[Act], list[Event]], Event | None], ...] = (
    _suggestion_by_keys,
    _attaching,
    _editing_cell,
    _sliding,
    _typing,
    _choosing,
)


def _without_clipboard(events: list[Event]) -> list[Event]:
    """The events with each select, copy and paste of a text turned into a `read` and a `type`."""
    for i, (select, copy) in enumerate(pairwise(events)):
        is_selecting = select.verb in ("drag", "double-click", "triple-click") and select.control
        value = (
            value_at(select.before, select.point) if is_selecting and copy.detail in ("ctrl+c", "command+c") else None
        )
        later = events[i + 2 :]
        later = later[: next((n for n, e in enumerate(later) if e.detail[-2:] in ("+c", "+x")), len(later))]
        pastes = [event for event in later if event.detail in ("ctrl+v", "command+v")]
        texts = {_pasted(paste) for paste in pastes}
        if value and value.kind != "field" and len(texts) == 1 and (text := texts.pop()) and text in value.text:
            name = f"copied_{i}"
            new = {select: Event("read", [replace(select.acts[0], after=select.before), *copy.acts], value, text, name)}
            new |= {paste: Event("type", paste.acts, text=text, name=name) for paste in pastes}
            return _without_clipboard([new.get(event, event) for event in events if event is not copy])
    return events


def _pasted(paste: Event) -> str:
    fields = [t for t in paste.before.tokens if t.kind == "field"]
    texts = [held_by(paste.after, t) for t in fields if paste.after and not held_by(paste.before, t)]
    return next(filter(None, texts), "")


def _with_scrolls_joined(events: list[Event]) -> list[Event]:
    """The events with each run of scrolls as one to the end, unless it brought the next control."""
    kept: list[Event] = []
    for way, run in groupby(events, lambda event: event.verb == "scroll" and event.detail.split()[0]):
        own = list(run)
        goal = next(iter(events[events.index(own[-1]) + 1 :]), None)
        is_asked = way and not (goal and goal.control and not _was_there(goal.control, own[0].before))
        whole = replace(own[0], acts=[act for event in own for act in event.acts], detail=f"{way} {TO_THE_END}")
        kept += [whole] if is_asked else own
    return kept


def _without_approaches(events: list[Event]) -> list[Event]:
    """The events without each scroll, page turn or Tab that only led to the next control."""
    kept: list[Event] = []
    for event in events:
        table = kept[-1] if kept and kept[-1].control and kept[-1].control.kind == "table" else None
        is_again = table and event.verb == "read" and event.name == table.name
        if table and (is_again or event.verb == "scroll" or _continues_table(event)):
            table.end = table.end or (event if event.is_click and not _turns_page(event) else None)
            continue
        while kept and event.control and _only_leads_to(kept[-1], event):
            means = kept.pop()
            (event.pages if means.is_click else event.views if not event.pages else []).insert(0, means.before)
        kept.append(event)
    return kept


def _only_leads_to(event: Event, goal: Event) -> bool:
    assert goal.control is not None
    if event.verb == "scroll":
        was_disabled = any(t.text == goal.label and t.flags & {"disabled", "faint"} for t in event.before.tokens)
        return (
            goal.verb != "scroll"
            and not event.detail.endswith(f" {TO_THE_END}")
            and not (was_disabled and goal.is_click and not goal.control.flags & {"faint"})
        )
    if goal.verb == "set" and not isinstance(goal.acts[0].action, Pointed):
        is_focus = event.verb == "click" and event.control is not None and event.control.kind == "field"
        return event.detail in ("tab", "shift+tab") or (is_focus and event.label == goal.label)
    is_listed = goal.before.layout.records_at(goal.point) or "link" in goal.control.flags
    return bool(is_listed) and goal.control.kind != "table" and _turns_page(event) and not _turns_page(goal)


def _turns_page(event: Event) -> bool:
    pager = pager_on(event.before) if event.verb == "click" and event.control and not event.name else None
    arrows = [token for token in (pager.next, pager.previous) if token] if pager else []
    is_number = not any(map(str.isalpha, event.label or "a")) and any(
        event.control and same_row(a.box, event.control.box) for a in arrows
    )
    is_new = (
        event.after is None or len(texts_of(event.after) ^ texts_of(event.before)) > 2
    )  # a stepper changes one text
    return is_new and (is_number or any(holds(arrow.box, event.point, 3) for arrow in arrows))


def _continues_table(click: Event) -> bool:
    """Whether a click after a table's read gave more of that table, and did not sort it or leave its screen."""
    before, after = click.before, click.after
    if click.verb != "click" or after is None or any(holds(table.box, click.point) for table in before.layout.tables):
        return False
    widths = [{len(table.rows[0]) for table in screen.layout.tables if table.rows} for screen in (before, after)]
    is_arrow = click.control is not None and (click.control.kind == "icon" or len(click.label) < 3)
    return _turns_page(click) or (is_arrow and bool(widths[0] & widths[1]) and texts_of(before) != texts_of(after))
