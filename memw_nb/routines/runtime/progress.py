"""Finding the place in mid-task: which of the next lines a person, or an earlier run, has done already."""

from collections.abc import Callable, Container
from dataclasses import replace

from memw_nb.perception.scene import Scene
from memw_nb.routines.language.forms import Unfit, fill
from memw_nb.routines.language.syntax import Do, Line, Value, named, names_in
from memw_nb.routines.queries.checks import Observation, judge
from memw_nb.routines.queries.finder import Env, find, saying
from memw_nb.routines.queries.surroundings import column_of
from memw_nb.routines.runtime.driver import Stuck
from memw_nb.routines.runtime.place import Todo

Recognises = Callable[[Line, Scene], bool | None]
"""Whether a screen is the one on which a line was demonstrated; None if no demonstration is remembered."""


def lines_done(
    todo: tuple[Todo, ...],
    screen: Scene,
    env: Env,
    recognises: Recognises,
    secrets: Container[str],
    given: Container[str],
) -> int:
    """How many lines to pass over. Raises Stuck if the screen is a later one, and does not show that they were done."""
    lines: list[Do] = []
    for each in todo:
        if not isinstance(each.line, Do) or each.sent or each.values != todo[0].values:
            break
        lines.append(each.line)
    if (
        len(lines) < 2
        or recognises(lines[0], screen)
        or (recognises(lines[0], screen) is None and _can_do(lines[0], screen, env))
    ):
        return 0
    at = next((i for i in range(1, len(lines)) if _is_at(lines[i - 1], lines[i], screen, env, recognises)), 0)
    login = _login(lines, secrets)
    for i, line in enumerate(lines[:at]):
        if line.step.verb == "set" and _can_do(line, screen, env) and not line.saves:
            return i
        if why := _why_not_done(line, screen, env, given if i < login else None, secrets):
            if _can_do(lines[0], screen, env):
                return 0
            raise Stuck(f"the screen is one from after step {line.number} ({line}), but {why}")
    return at


def _can_do(line: Do, screen: Scene, env: Env) -> bool:
    try:
        return line.step.target is None or not find(line.step.target, screen, env).is_absent
    except Unfit:
        return False


def _is_at(last: Do, line: Do, screen: Scene, env: Env, recognises: Recognises) -> bool:
    """Whether the screen is that of `line`: its control is there, and the memory or the last check agrees."""
    if not _can_do(line, screen, env) or not set(names_in(last.check)) <= env.values.keys():
        return False
    known = recognises(line, screen)
    return (
        bool(judge(last.check, Observation(screen, env)).holds) and line.step.target is not None
        if known is None
        else known
    )


def _login(lines: list[Do], secrets: Container[str]) -> int:
    """How many of the first lines only log in: up to the one that sends a secret, if work follows."""
    typed = next((i for i, line in enumerate(lines) if any(name in secrets for name in names_in(line.step))), None)
    if typed is None or any(line.saves for line in lines[:typed]):
        return 0
    sends = next((i for i in range(typed, len(lines)) if lines[i].step.verb not in ("set", "type")), len(lines))
    return sends + 1 if sends + 1 < len(lines) else 0


def _why_not_done(
    line: Do, screen: Scene, env: Env, given: Container[str] | None, secrets: Container[str]
) -> str | None:
    """Why a line may not be passed over. Of a login, which has `given`, only those values must show."""
    step = line.step
    values = [named(name) for name in names_in(step) if name not in secrets and (given is None or name in given)]
    if given is None and step.verb in ("set", "type") and step.value:
        values = [step.value] if not (step.target and step.target.kind == "checkbox") else [Value.of("\0")]
    if given is None and (line.saves or step.verb in ("read", "press", "drag")):
        return "nothing shows that this was done"
    missing = next((value for value in values if not _shows(value, screen, env)), None)
    if missing is None:
        return None
    return (
        "nothing shows that this was done"
        if "\0" in missing.parts
        else f"it does not show {fill(missing, env.values)!r}"
    )


def _shows(value: Value, screen: Scene, env: Env) -> bool:
    """Whether a value is on the screen, behind a dialog too. A table lists every record, and does not count."""
    lit = replace(screen, tokens=tuple(replace(t, flags=t.flags - {"behind", "value", "modal"}) for t in screen.tokens))
    return any(not column_of(lit, token) for token in saying(value, lit, env))
