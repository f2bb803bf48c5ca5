"""Where demonstrations part: which of them go together, and what on their screens or in their values tells why."""

from collections.abc import Iterator

from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.text import figures, split_words
from memw_nb.routines.language.syntax import IS, ROW_OF, THERE, Scope, Target, Test, Value, named, names_in
from memw_nb.routines.learner.events import Event
from memw_nb.routines.learner.expressions import template
from memw_nb.routines.learner.mentions import is_a_choice
from memw_nb.routines.learner.ranking import step_for, target_for
from memw_nb.routines.learner.repeats import number_changed, row_texts
from memw_nb.routines.learner.tracks import Track
from memw_nb.routines.queries import surroundings as near
from memw_nb.routines.queries.finder import is_record
from memw_nb.routines.queries.recognition import skeleton

BY_RECORD, BY_DIALOG, BY_VALUE, BY_TEXT = range(4)
"""What a test goes by, the surest first."""
LEAST_TO_DOUBT = 3
"""Of fewer demonstrations, any value tells one from the other."""


def differ_in_effect(tracks: list[Track]) -> bool:
    """Whether demonstrations entered other values or made other choices, and not only took other ways."""
    effects, ends, shapes, steps, saves = set(), set(), set(), set(), 0
    for track in tracks:
        events = [item for item in track.items if isinstance(item, Event)]
        texts = ([e.label, e.text or "", *(t.text for t in row_texts(e)[:1])] for e in events if _is_effect(e))
        effects.add(frozenset(tuple(template(text, track.atoms) for text in own) for own in texts))
        ends |= {template(event.label, track.atoms) for event in events if event.is_click and event.saves}
        saves = max(saves, sum(event.saves for event in events))
        shapes.add(tuple((event.verb, event.control and event.control.kind) for event in events))
        steps.add(frozenset((event.verb, event.label, event.detail) for event in events))
    are_rivals = len(shapes) == 1 or len(steps) == 1  # all else was done alike; or the same, but more often
    return len(effects) > 1 or len(ends) > saves or are_rivals


def _is_effect(event: Event) -> bool:
    is_in_row = len(row_texts(event)) > 1 and event.before.layout.records_at(event.point)
    is_choice = event.is_click and (is_in_row or is_a_choice(event) or figures(event.label) or number_changed(event))
    return event.verb in ("set", "type") or bool(is_choice)


def saw_other_data(tracks: list[Track]) -> bool:
    """Whether the demonstrations' screens so far have differed in more than the task's own values."""

    def seen(track: Track) -> Iterator[tuple[object, ...]]:
        for screen in (event.before for event in (*track.earlier, *track.leading(bool)[:1])):
            echo = near.wording_on(screen, track.env.task)
            own = (t for t in screen.tokens if t not in echo and not t.flags & {"notification", "status"})
            yield from (
                (template(t.text, track.atoms), t.box[0] // 20, t.box[1] // 20, t.shape, near.colour_of(screen, t))
                for t in own
            )

    return len({own for track in tracks if (own := frozenset(seen(track)))}) > 1


def had_other_inputs(tracks: list[Track]) -> bool:
    """Whether data, a value or a pixel differed that could explain the choices. Else a mind was changed."""
    clicks = [track.head for track in tracks if isinstance(track.head, Event) and track.head.is_click]
    values, frames = {tuple(track.atoms.items()) for track in tracks}, {event.before.frame.key for event in clicks}
    return len(values) > 1 or len(frames) > 1 or saw_other_data(tracks)


def branches_of(groups: list[list[Track]]) -> list[tuple[int, Test | None, list[Track]]] | None:
    """Each group with its test's rank and its test, the surest first; None if one has none. The last needs none."""
    ways: list[tuple[int, Test | None, list[Track]]] = []
    left, rank = sorted(groups, key=len), 0
    while left[1:]:
        found = [
            (own, group) for group in left if (own := _condition(group, [t for g in left if g is not group for t in g]))
        ]
        if not found:
            return None
        (rank, test), group = min(found, key=lambda pair: pair[0][0])
        ways.append((rank, test, group))
        left.remove(group)
    last = _condition(left[0], [track for *_, group in ways for track in group]) if rank >= BY_VALUE else None
    if last is None and any(own == BY_VALUE and not group[1:] for own, _, group in ways):
        return None  # to make one demonstration the exception is to follow the majority
    return [*ways, (rank, last[1] if last and last[0] >= BY_VALUE else None, left[0])]


def groups_of(tracks: list[Track]) -> list[list[Track]]:
    """The tracks in groups, such that one step with a label gives the next events of each group."""
    groups: list[list[Track]] = []
    for track in tracks:
        own = next((group for group in groups if _agree([*group, track])), None)
        groups.append([track]) if own is None else own.append(track)
    return groups


def _agree(tracks: list[Track]) -> bool:
    if all(isinstance(track.head, Event) for track in tracks):
        return step_for([track.example() for track in tracks], by_place=False) is not None
    return len({getattr(track.head, "source", track.head) for track in tracks}) == 1


def _condition(group: list[Track], others: list[Track]) -> tuple[int, Test] | None:
    """The first test that holds for a group and for none of the others, with its rank."""
    tests = _conditions(group, others)
    fitting = (pair for pair in tests if all(track.holds(pair[1]) for track in group))
    return next((pair for pair in fitting if not any(track.holds(pair[1]) for track in others)), None)


def _conditions(group: list[Track], others: list[Track]) -> Iterator[tuple[int, Test]]:
    if not all(isinstance(track.head, Event) for track in group):
        return
    examples = [track.example() for track in group]
    target = target_for(examples, by_place=False) if examples[0].event.is_aimed else None
    if target and is_record(target):
        is_there = Test(target.key or target, THERE)
        if not names_in(is_there) and not all(track.holds(is_there) for track in others):
            return  # a record that only these screens had was picked for a reason that is not known
        yield from [(BY_RECORD, is_there)] * bool(group[1:] or target.key or not target.label or target.label.slot)
        yield from [(BY_RECORD, Test(target, THERE))] * bool(target.label and target.label.slot)
    screen, values = examples[0].event.before, group[0].atoms
    is_extra = any(track.items[1:] for track in group) and screen.dialog is not None
    if target and target.label and is_extra:
        yield BY_DIALOG, Test(target, THERE)
    is_offered = target is None or group[1:] or all(track.holds(Test(target, THERE)) for track in others)
    is_repeated = is_offered and len(group) + len(others) >= LEAST_TO_DOUBT
    for name in (name for name in values if name not in group[0].typed and is_repeated and name in group[0].env.values):
        if not (target and name in names_in(target)):
            yield BY_VALUE, Test(named(name), IS, Value.of(values[name]))
    keys = [t for t in screen.tokens if t.text in values.values() and near.column_of(screen, t)]
    for token in (t for key in keys for t in near.row_of(screen, key) if t is not key and t.kind == "text"):
        if (column := near.column_of(screen, token)) and not split_words(token.text)[1]:
            row = Scope(ROW_OF, template(keys[0].text, values))
            yield BY_TEXT, Test(Target("", Value.of(column), scopes=(row,)), IS, Value.of(token.text))
    theirs = [_fixed_texts(track) for track in others if isinstance(track.head, Event)]
    signs = sorted(_fixed_texts(group[0]).difference(*theirs))
    # Where the others' screens differ among themselves too, a text of one screen alone may be any data.
    if len(signs) <= 3 and near.is_exact(screen) and (group[1:] or len(set(theirs)) <= 1):
        yield from ((BY_TEXT, Test(Value.of(text), THERE)) for text in signs)
    yield from (
        (BY_TEXT, Test(Target("checkbox", Value.of(t.text)), IS, Value.of("on")))
        for t in screen.tokens
        if "ticked" in t.flags and t.text and t != examples[0].event.control
    )


def _fixed_texts(track: Track) -> frozenset[str]:
    """The texts on a track's next screen that read as the program's own, and not as data."""
    screen = track.example().event.before
    texts = [t for t in open_to_clicks(skeleton(screen)) if t.kind == "text" and not split_words(t.text)[1]]
    echo = {token.text for token in near.wording_on(screen, track.env.task)}
    return frozenset(t.text for t in texts if not t.flags & {"value", "notification", "data"}) - echo
