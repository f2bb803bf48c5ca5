"""Actions from calls of pyautogui, by name or as source code. The code is parsed, and never run."""

import ast
import re
import textwrap
import warnings
from typing import Any

from memw_nb import limits
from memw_nb.importers.input_state import MAX_REPEATS, InputState
from memw_nb.importers.timeline import Timeline
from memw_nb.sessions.actions import Wait

WAIT_SECONDS = 2.0  # for a wait that does not say how long
_MODULES = ("pyautogui", "computer", "time", "pyperclip")
_IDLE = ("print", "screenshot", "size", "position", "terminate")
_POSITIONAL = {
    "click": "x y clicks interval button",
    **dict.fromkeys(("doubleclick", "tripleclick"), "x y interval button"),
    **dict.fromkeys(("leftclick", "rightclick", "middleclick", "moveto", "move", "moverel"), "x y"),
    **dict.fromkeys(("dragto", "drag", "dragrel"), "x y duration tween button"),
    **dict.fromkeys(("mousedown", "mouseup"), "x y button"),
    **dict.fromkeys(("scroll", "vscroll", "hscroll"), "clicks x y"),
    **dict.fromkeys(("write", "typewrite", "copy"), "text"),
    **dict.fromkeys(("press", "hotkey", "keydown", "keyup"), "keys presses"),
    **dict.fromkeys(("sleep", "wait"), "seconds"),
}
"""The functions that are followed, with the names of their parameters."""
_SYNONYMS = {"xOffset": "x", "yOffset": "y", "message": "text", "key": "keys", "num_clicks": "clicks"}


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
        if module not in ("", *_MODULES) or key not in (*_POSITIONAL, *_IDLE):
            raise ValueError(f"no action stands for {re.sub(r'[(].*', '', ast.unparse(call.func))[:60]}()")
        if key in _IDLE:
            return
        values: list[Any] = []
        for node in call.args:
            values += self.value(node.value) if isinstance(node, ast.Starred) else [self.value(node)]
        values = [values] if key == "hotkey" and values[1:] else values  # it takes its keys one by one
        given = dict(zip(_POSITIONAL[key].split(), values, strict=False))
        given |= {str(keyword.arg): self.value(keyword.value) for keyword in call.keywords}
        if isinstance(given.get("x"), tuple | list):
            given["x"], given["y"] = given["x"]
        apply_call(self.inputs, key, given)


def apply_call(inputs: InputState, name: str, given: dict[str, Any]) -> None:
    """Do what pyautogui's function would with these arguments. The name's case and underscores do not matter."""
    given, key = {_SYNONYMS.get(own, own): value for own, value in given.items()}, name.replace("_", "").lower()
    x, y, button = given.get("x"), given.get("y"), given.get("button")
    if key in ("move", "moverel", "drag", "dragrel"):
        x, y = inputs.here()[0] + (x or 0), inputs.here()[1] + (y or 0)
    match key:
        case "click" | "leftclick" | "rightclick" | "middleclick" | "doubleclick" | "tripleclick":
            side = {"rightclick": "right", "middleclick": "middle"}.get(key)
            inputs.click(x, y, button or side, given.get("clicks", {"doubleclick": 2, "tripleclick": 3}.get(key, 1)))
        case "moveto" | "move" | "moverel":
            inputs.move(x, y)
        case "dragto" | "drag" | "dragrel":
            inputs.drag_to(x, y, button)
        case "mousedown":
            inputs.button_down(x, y)
        case "mouseup":
            inputs.button_up(x, y, button)
        case "scroll" | "vscroll":
            inputs.scroll(-given["clicks"], 0, x, y)
        case "hscroll":
            inputs.scroll(0, given["clicks"], x, y)
        case "write" | "typewrite" if not isinstance(given["text"], list | tuple):
            inputs.write(str(given["text"]))
        case "write" | "typewrite" | "press":
            keys = given["keys" if key == "press" else "text"]
            for _ in range(min(given.get("presses", 1), MAX_REPEATS + 1)):
                for each in [keys] if isinstance(keys, str) else keys:
                    inputs.press(each)
        case "hotkey" | "keydown" | "keyup":
            {"hotkey": inputs.press, "keydown": inputs.key_down, "keyup": inputs.key_up}[key](given["keys"])
        case "copy":
            inputs.clipboard = str(given["text"])
        case "sleep" | "wait":
            if not (inputs.hovering or inputs.held or inputs.pressed_at):
                inputs.do(Wait(given.get("seconds", WAIT_SECONDS)))
        case _:
            raise ValueError(f"no action stands for {name[:60]!r}")
