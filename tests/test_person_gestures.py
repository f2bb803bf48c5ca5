"""From raw events to actions."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memw_nb.desktop.protocol import InputEvent
from memw_nb.recorder.gestures import GestureReader
from memw_nb.sessions.actions import Click, Drag, Key, Scroll, Type

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


def gestures(events):
    reader = GestureReader()
    for event in sorted(events, key=lambda event: event.time):
        reader.feed(event)
    return [gesture for gesture in reader.gestures if gesture.action != Type("")]


def actions(events):
    return [gesture.action for gesture in gestures(events)]


def mouse(time, x, y, to=None, button="left"):
    return [InputEvent("press", time, x, y, button), InputEvent("release", time + 0.01, *(to or (x, y)), button)]


def keys(time, *names):
    """Each is a key, or keys joined by spaces that are held together; "key=text" gives what it types."""
    strokes = []
    for chord in (name.split() or [name] for name in names):
        pairs = [(key, key if len(key) == 1 else "") if "=" not in key[1:] else key.split("=") for key in chord]
        strokes += [("key_down", *pair) for pair in pairs] + [("key_up", *pair) for pair in reversed(pairs)]
    return [InputEvent(kind, time + i / 1000, key=key, char=char) for i, (kind, key, char) in enumerate(strokes)]


def performed(action, time):
    match action:
        case Click(x, y, button, count):
            return [event for i in range(count) for event in mouse(time + 0.12 * i, x, y, button=button)]
        case Drag(x, y, to_x, to_y):
            return [*mouse(time, x, y, (to_x, to_y)), InputEvent("move", time + 0.005, to_x, y)]
        case Scroll(x, y, dy):
            return [InputEvent("scroll", time + i / 50, x, y, dy=dy // abs(dy)) for i in range(abs(dy))]
        case Type(text):
            return keys(time, *text)
        case Key():
            return keys(time, " ".join(action.parts))


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (mouse(0, 9, 9) + mouse(0.12, 10, 9), [Click(9, 9, count=2)]),
        (mouse(0, 9, 9) + mouse(0.7, 9, 9), [Click(9, 9)] * 2),
        (mouse(0, 9, 9) + mouse(0.1, 40, 9), [Click(9, 9), Click(40, 9)]),
        (mouse(0, 9, 9) + mouse(0.1, 9, 9, button="right"), [Click(9, 9), Click(9, 9, "right")]),
        (mouse(0, 9, 9) + mouse(0.1, 9, 9, (89, 9)), [Click(9, 9), Drag(9, 9, 89, 9)]),
        (performed(Click(9, 9, count=3), 0) + mouse(0.36, 9, 9), [Click(9, 9, count=3), Click(9, 9)]),
        (mouse(0, 9, 9, (11, 9)), [Click(9, 9)]),
        (mouse(0, 9, 9)[1:] + keys(1, "shift enter")[2:] + keys(2, "ctrl shift"), []),
        (performed(Scroll(9, 9, 3), 0) + performed(Scroll(9, 9, -1), 0.1), [Scroll(9, 9, 3), Scroll(9, 9, -1)]),
        (keys(0, "shift a=A", "capslock", "x", "backspace", " "), [Type("A ")]),
        (keys(0, "a", "backspace", "backspace", "b"), [Key("backspace"), Type("b")]),
        (keys(0, "a", "tab", "b", "enter"), [Type("a"), Key("tab"), Type("b"), Key("enter")]),
        (keys(0, "ctrl c=\x03", "shift ctrl s=S", "ctrl +"), [Key("ctrl+c"), Key("ctrl+shift+s"), Key("ctrl++")]),
        (keys(0, "a", "ctrl alt -", "alt é", "alt f"), [Type("a"), Key("ctrl+alt+-"), Key("alt+é"), Key("alt+f")]),
        ([keys(0, "alt")[0], InputEvent("key_down", 1, char="@")], [Type("@")]),
    ],
)
def test_events_become_actions(events, expected):
    assert actions(events) == expected


def test_what_no_action_can_say_is_marked():
    down, up = keys(0, "ctrl")[0], keys(1, "ctrl")[1]
    done = gestures([down, *mouse(0.5, 9, 9), *performed(Drag(9, 9, 90, 9), 0.7), up, *mouse(2, 9, 9)])
    assert [(g.action, g.inexact) for g in done] == [
        (Click(9, 9, keys="ctrl"), False),
        (Drag(9, 9, 90, 9), True),
        (Click(9, 9), False),
    ]


def test_a_gesture_does_not_show_its_text():
    assert "hunter" not in repr(gestures(keys(0, *"hunter")))


place = st.integers(0, 500)
any_action = st.one_of(
    st.builds(Click, place, place, st.sampled_from(["left", "middle", "right"]), st.integers(1, 3)),
    st.builds(Drag, place, place, st.integers(510, 900), place),
    st.builds(Scroll, place, place, st.integers(-9, 9).filter(bool)),
    st.builds(Key, st.sampled_from(["enter", "ctrl+s", "ctrl+shift+z", "shift+tab", "f5"])),
    st.builds(Type, st.text("ab Z9<á报", min_size=1)),
)


@seeded
@given(st.lists(any_action, max_size=8))
def test_any_actions_are_recovered_from_their_events(planned):
    done = [a for i, a in enumerate(planned) if not (i and isinstance(a, Type) and isinstance(planned[i - 1], Type))]
    events = [event for time, action in enumerate(done) for event in performed(action, time)]
    assert actions(events) == done


@seeded
@given(st.lists(st.sampled_from(["a", "b", " ", "backspace"])))
def test_repeating_the_actions_leaves_the_text_that_the_keys_left(strokes):
    expected = replayed = "there already"
    for stroke in strokes:
        expected = expected[:-1] if stroke == "backspace" else expected + stroke
    for action in actions(keys(0, *strokes)):
        replayed = replayed + action.text if isinstance(action, Type) else replayed[:-1]
    assert replayed == expected


any_event = st.builds(
    InputEvent,
    st.sampled_from(["press", "release", "move", "scroll", "key_down", "key_up"]),
    st.floats(0, 3),
    *[st.integers(-9, 9)] * 2,
    st.sampled_from(["left", "right", "x1"]),
    *[st.integers(-1, 1)] * 2,
    st.sampled_from(["", " ", "+", "a", "alt", "ctrl", "shift", "tab", "backspace"]),
    st.sampled_from(["", "a", "\x03"]),
)


@seeded
@given(st.lists(any_event, max_size=25))
def test_events_that_make_no_sense_still_give_gestures_in_order(events):
    times = [time for gesture in gestures(events) for time in (gesture.start, gesture.end)]
    assert times == sorted(times)
