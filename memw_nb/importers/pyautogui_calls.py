"""Actions from calls of pyautogui, by name or as source code. The code is parsed, and never run."""

import ast
import re
import textwrap
import warnings
from collections.abc import Callable
from typing import Any

from memw_nb import limits
from memw_nb.importers.input_state import MAX_REPEATS, InputState
from memw_nb.importers.timeline import Timeline
from memw_nb.sessions.actions import Wait

WAIT_SECONDS = 2.0  # for a wait that does not say how long
_MODULES = ("pyautogui", "computer", "time", "pyperclip")
_IDLE = ("print", "screenshot", "size", "position", "terminate")


def read_script(code: str, timeline: Timeline, where: str) -> None:
    """Apply the code's calls to `timeline.inputs`. Each statement that cannot be followed is noted as a problem."""
    if len(code) > limits.SCRIPT_CHARACTERS:
        raise ValueError(f"the action is longer than {limits.SCRIPT_CHARACTERS:,} characters")
    with warnings.catch_warnings(action="ignore"):  # of invalid escapes, as in 'C:\Users'
        try:
            tree = ast.parse(textwrap.dedent(re.sub(r"\A\s*```\w*|```\s*\Z", "", code)).strip())
        except MemoryError:
            raise ValueError("the action is nested too deeply") from None
    script = _Script(timeline.inputs)
    for statement in tree.body:
        with timeline.attempt(where):
            script.follow(statement)
    # Pauses around an action are only the screen settling.
    done = timeline.inputs.done
    done[:] = [action for action in done if not isinstance(action, Wait)] or done


class _Script:
    def __init__(self, inputs: InputState) -> None:
        self.inputs, self.names, self.budget = inputs, dict[str, Any](), 10 * MAX_REPEATS

    def follow(self, *statements: ast.stmt) -> None:
        for statement in statements:
            self.budget -= 1
            if self.budget < 0:
                raise ValueError("the action repeats too often")
            match statement:
                case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(ast.Constant()):
                    pass
                case ast.Assign([ast.Attribute(ast.Name("pyautogui"))]):
                    pass  # a setting, such as PAUSE
                case ast.Assign([target], value):
                    self.bind(target, value)
                case ast.Expr(ast.Call() as call):
                    self.call(call)
                case ast.For(ast.Name(name), items, body, []):
                    for item in self.items(items):
                        self.names[name] = item
                        self.follow(*body)
                case ast.With([ast.withitem(ast.Call(ast.Attribute(_, "hold"), [keys]))], body):
                    self.inputs.key_down(self.value(keys))
                    try:
                        self.follow(*body)
                    finally:
                        self.inputs.key_up(self.value(keys))
                case _:
                    raise ValueError(f"a statement that is no pyautogui call ({type(statement).__name__})")

    def bind(self, target: ast.expr, value: ast.expr) -> None:
        names = [ast.unparse(name) for name in getattr(target, "elts", [target])]
        try:
            values = self.value(value) if isinstance(target, ast.Tuple) else [self.value(value)]
        except ValueError:
            self.names = {name: old for name, old in self.names.items() if name not in names}
            raise
        self.names.update(zip(names, values, strict=True))

    def value(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Name) and node.id in self.names:
            return self.names[node.id]
        try:
            return ast.literal_eval(node)
        except ValueError:
            raise ValueError("a value would have to be computed, and code is not run") from None

    def items(self, node: ast.expr) -> Any:
        match node:
            case ast.Call(ast.Name("range"), limits):
                return range(*map(self.value, limits))
        return self.value(node)

    def call(self, call: ast.Call) -> None:
        module, _, name = ast.unparse(call.func).rpartition(".")
        key = name.replace("_", "").lower()
        if module not in ("", *_MODULES) or key not in (*_CALLS, *_IDLE):
            raise ValueError(f"no action stands for {re.sub(r'[(].*', '', ast.unparse(call.func))[:60]}()")
        if key in _IDLE:
            return
        values = [
            value
            for node in call.args
            for value in (self.value(node.value) if isinstance(node, ast.Starred) else [self.value(node)])
        ]
        given = dict(zip(_CALLS[key][0].split(), values, strict=False)) | {"all": values}
        given |= {str(keyword.arg): self.value(keyword.value) for keyword in call.keywords}
        if isinstance(given.get("x"), tuple | list):
            given["x"], given["y"] = given["x"]
        apply_call(self.inputs, key, given)


def apply_call(inputs: InputState, name: str, given: dict[str, Any]) -> None:
    """Do what pyautogui's function would with these arguments. The name's case and underscores do not matter."""
    if (key := name.replace("_", "").lower()) not in _CALLS:
        raise ValueError(f"no action stands for {name[:60]!r}")
    _CALLS[key][1](inputs, given)


def _point(given: dict[str, Any]) -> tuple[Any, Any]:
    return given.get("x"), given.get("y")


def _shifted(inputs: InputState, given: dict[str, Any]) -> tuple[float, float]:
    x, y = inputs.here()
    return x + (given.get("x", given.get("xOffset")) or 0), y + (given.get("y", given.get("yOffset")) or 0)


def _click(button: str, count: int) -> Callable[[InputState, dict[str, Any]], None]:
    return lambda inputs, given: inputs.click(*_point(given), given.get("button") or button, given.get("clicks", count))


def _press(inputs: InputState, given: dict[str, Any]) -> None:
    keys = given["key"] if "key" in given else given["keys"]
    for _ in range(min(given.get("presses", 1), MAX_REPEATS + 1)):
        for key in [keys] if isinstance(keys, str) else keys:
            inputs.press(key)


def _write(inputs: InputState, given: dict[str, Any]) -> None:
    text = given["text"] if "text" in given else given["message"]
    if isinstance(text, list | tuple):
        _press(inputs, {"keys": text})
    else:
        inputs.write(str(text))


def _hotkey(inputs: InputState, given: dict[str, Any]) -> None:
    inputs.press(given["all"] if len(given.get("all", ())) > 1 else given["keys"])


def _sleep(inputs: InputState, given: dict[str, Any]) -> None:
    if not (inputs.hovering or inputs.held or inputs.pressed_at):
        inputs.do(Wait(given.get("seconds", WAIT_SECONDS)))


_MOVE_BY = ("x y", lambda inputs, given: inputs.move(*_shifted(inputs, given)))
_DRAG_BY = ("x y duration tween button", lambda h, given: h.drag_to(*_shifted(h, given), given.get("button")))
_SCROLL = ("clicks x y", lambda inputs, given: inputs.scroll(-given["clicks"], 0, *_point(given)))
# A function's positional parameters, and what it does.
_CALLS: dict[str, tuple[str, Callable[[InputState, dict[str, Any]], None]]] = {
    "click": ("x y clicks interval button", _click("left", 1)),
    "leftclick": ("x y", _click("left", 1)),
    "rightclick": ("x y", _click("right", 1)),
    "middleclick": ("x y", _click("middle", 1)),
    "doubleclick": ("x y interval button", _click("left", 2)),
    "tripleclick": ("x y interval button", _click("left", 3)),
    "moveto": ("x y", lambda inputs, given: inputs.move(*_point(given))),
    "move": _MOVE_BY,
    "moverel": _MOVE_BY,
    "dragto": ("x y duration tween button", lambda inputs, given: inputs.drag_to(*_point(given), given.get("button"))),
    "drag": _DRAG_BY,
    "dragrel": _DRAG_BY,
    "mousedown": ("x y button", lambda inputs, given: inputs.button_down(*_point(given))),
    "mouseup": ("x y button", lambda inputs, given: inputs.button_up(*_point(given), given.get("button"))),
    "scroll": _SCROLL,
    "vscroll": _SCROLL,
    "hscroll": ("clicks x y", lambda inputs, given: inputs.scroll(0, given["clicks"], *_point(given))),
    "write": ("message", _write),
    "typewrite": ("message", _write),
    "press": ("keys presses", _press),
    "hotkey": ("keys", _hotkey),
    "keydown": ("key", lambda inputs, given: inputs.key_down(given["key"])),
    "keyup": ("key", lambda inputs, given: inputs.key_up(given["key"])),
    "copy": ("text", lambda inputs, given: setattr(inputs, "clipboard", str(given["text"]))),
    "sleep": ("seconds", _sleep),
    "wait": ("seconds", _sleep),
}
