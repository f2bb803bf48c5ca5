"""A session as a plain pyautogui script. Every text of the session enters it through `repr`."""

import re

from memw_nb.sessions import screen_reader
from memw_nb.sessions.actions import Action, Click, Drag, Hover, Key, Open, Read, Scroll, Type, Wait
from memw_nb.sessions.edits import PLACEHOLDER, secret_names
from memw_nb.sessions.step import Recorded, Step

HEAD = '''"""Repeats a recorded task blindly: the program must look as it did then, and stand in the same place.

Needs pyautogui and a US keyboard layout. To stop it, push the mouse into a corner of the screen.
"""

import getpass
import os
import sys
import time
import urllib.parse
import webbrowser

'''

HELPERS = """
ORIGIN = (0, 0)  # where the top left of the recorded screen is
SCALE = 1.0  # pointer units to a recorded pixel; it is halved by itself for a recording in Retina pixels
COUNTDOWN = 3  # seconds in which to bring the program to the front
PAUSE = 0.5  # seconds after each step, on top of what the screen took in the recording

sys.modules.setdefault("mouseinfo", None)  # it would end the script where tkinter is missing
import pyautogui


def at(x, y):
    return round(ORIGIN[0] + x * SCALE), round(ORIGIN[1] + y * SCALE)


def click(x, y, button, count):
    if sys.platform != "darwin":
        return pyautogui.click(*at(x, y), button=button, clicks=count)
    import Quartz  # pyautogui would send single clicks, as it does not count them

    pyautogui.moveTo(*at(x, y))
    name, number = {"left": ("Left", 0), "right": ("Right", 1), "middle": ("Other", 2)}[button]
    for nth in range(1, count + 1):
        for way in ("Down", "Up"):
            event = Quartz.CGEventCreateMouseEvent(None, getattr(Quartz, f"kCGEvent{name}Mouse{way}"), at(x, y), number)
            Quartz.CGEventSetIntegerValueField(event, Quartz.kCGMouseEventClickState, nth)
            Quartz.CGEventPost(Quartz.kCGHIDEventTap, event)


def write(text):
    for char in text.replace("\\r\\n", "\\n"):
        if char == "<" and sys.platform == "linux":  # there pyautogui would type ">"
            pyautogui.hotkey("shift", ",")
        else:
            pyautogui.write(char, _pause=False)


def scroll(x, y, down, right):
    pyautogui.moveTo(*at(x, y))
    if sys.platform == "win32":  # a notch is 120 there, and sideways takes Shift
        pyautogui.scroll(-120 * down)
        with pyautogui.hold("shift"):
            pyautogui.scroll(-120 * right)
    else:
        pyautogui.scroll(-down)
        pyautogui.hscroll(right)


def require_typable(what, text):
    if not all(" " <= char <= "~" or char in "\\t\\r\\n" for char in text):
        sys.exit(f"Nothing was done: pyautogui types only ASCII, and would drop a part of {what}.")


def require_keys(what, keys):
    if not all(key in pyautogui.KEYBOARD_KEYS for key in keys):
        sys.exit(f"Nothing was done: pyautogui does not know the keys {keys!r} of {what}.")


secrets = {name: os.environ.get(variable) or getpass.getpass(f"{name!r}: ") for name, variable in SECRETS.items()}
for name, text in [*PARAMS.items(), *secrets.items()]:
    require_typable(repr(name), text)
"""

START = """if sys.platform == "darwin" and SIZE == tuple(2 * side for side in pyautogui.size()):
    SCALE = 0.5
if SIZE and tuple(pyautogui.size()) != tuple(round(side * SCALE) for side in SIZE):
    print(f"The recorded screen was {SIZE}, and this one is not: check ORIGIN and SCALE.", file=sys.stderr)
print(f"Starting {TASK!a} in {COUNTDOWN} seconds")
time.sleep(COUNTDOWN)
"""


def script_of(session: Recorded) -> str:
    typed = [step.action for step in session.steps if isinstance(step.action, Type)]
    params: dict[str, str] = {}
    for action in filter(_is_parameter, typed):
        params.setdefault(str(action.name), action.text)
    names = [*(str(a.name) for a in typed if a.secret), *secret_names(step.action for step in session.steps)]
    secrets = {name: "MEMW_SECRET_" + re.sub(r"\W", "_", name).upper() for name in names}
    settings = [
        f"TASK = {session.task!r}",
        f"PARAMS = {params!r}",
        f"SECRETS = {secrets!r}  # read from these environment variables, or asked for",
        f"SIZE = {session.steps[0].before.size if session.steps else None!r}",
    ]
    checks = [line for position, step in enumerate(session.steps) for line in _checks(position, step.action)]
    steps = [f"\n# {position}. {_lines(step)}\n" for position, step in enumerate(session.steps)]
    return "".join([HEAD, "\n".join(settings), HELPERS, *checks, START, *steps])


def _is_parameter(action: Type) -> bool:
    return bool(action.name) and not action.secret and not PLACEHOLDER.search(action.text)


def _checks(position: int, action: Action | None) -> list[str]:
    """Lines that stop the script before its first step, if pyautogui would silently drop a key of this action."""
    if isinstance(action, Type) and not action.secret and not _is_parameter(action):
        text = PLACEHOLDER.sub("", action.text)
        return [] if text.isascii() and text.isprintable() else [f"require_typable('step {position}', {text!r})\n"]
    return [f"require_keys('step {position}', {action.parts!r})\n"] if isinstance(action, Key) else []


def _lines(step: Step) -> str:
    """The rest of a step's comment, and its code."""
    if (action := step.action) is None:
        return "no action was recorded"
    about = type(action).__name__.lower()
    if isinstance(action, Click):
        about += f" {label!r}" if (label := screen_reader.get().label_at(step.before, (action.x, action.y))) else ""
        about += f": the choice {action.name!r} is fixed here, as a script cannot read" if action.name else ""
    if isinstance(action, Read):
        return f"read {action.name!r}: left out, as a script cannot read. A step that types it types what was shown"
    if isinstance(action, Wait):
        return f"{about}\ntime.sleep({action.seconds!r})"
    return f"{about}\n{_call(action)}\ntime.sleep(PAUSE + {step.seconds:.1f})"


def _call(action: Click | Hover | Drag | Scroll | Type | Key | Open) -> str:
    match action:
        case Click(x, y, button, count):
            option = f", button={button!r}" if button != "left" else ""
            click = f"click({x}, {y}, {button!r}, {count})" if count > 1 else f"pyautogui.click(*at({x}, {y}){option})"
            return f"with pyautogui.hold({action.keys.split('+')!r}):\n    {click}" if action.keys else click
        case Hover(x, y):
            return f"pyautogui.moveTo(*at({x}, {y}))"
        case Open(url):
            quoted = "urllib.parse.quote(secrets[{!r}], safe='')"
            return f"webbrowser.open({_with_secrets(url, quoted)})"
        case Drag(x, y, to_x, to_y):
            return f"pyautogui.moveTo(*at({x}, {y}))\npyautogui.dragTo(*at({to_x}, {to_y}), 0.3, button='left')"
        case Scroll(x, y, dy, dx):
            return f"scroll({x}, {y}, down={dy}, right={dx})"
        case Key():
            return f"pyautogui.hotkey({', '.join(map(repr, action.parts))})"
    if action.secret or _is_parameter(action):
        return f"write({'secrets' if action.secret else 'PARAMS'}[{action.name!r}])"
    return f"write({_with_secrets(action.text, 'secrets[{!r}]')})"


def _with_secrets(text: str, lookup: str) -> str:
    """An expression for a text, in which `lookup` stands for each placeholder."""
    parts = [lookup.format(p) if i % 2 else repr(p) for i, p in enumerate(PLACEHOLDER.split(text)) if p]
    return " + ".join(parts) or repr("")
