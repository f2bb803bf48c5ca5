"""Making sure that what a run has entered is still there, and nothing else, when it is saved."""

import re
from collections.abc import Iterable
from dataclasses import replace

from memw_nb.perception.boxes import centre, holds
from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.scene import Scene
from memw_nb.perception.tokens import Token
from memw_nb.routines.language import syntax
from memw_nb.routines.language.forms import fill, state_in
from memw_nb.routines.language.syntax import Do, Step, Target, Value, parts_of
from memw_nb.routines.queries.contents import other_text, shows
from memw_nb.routines.queries.finder import find, saying
from memw_nb.routines.queries.surroundings import held_by, is_multiline, selected_rows
from memw_nb.routines.runtime.driver import Driver, Fault, Stuck
from memw_nb.routines.runtime.place import Held, Todo


def require_selection(driver: Driver, box: Token, held: Iterable[Held]) -> None:
    """Raise Stuck if more rows are selected than this run has ticked, since the next step would take them along."""
    scene = (driver.screen.layout.scroll_areas and driver.desk.whole()) or driver.screen
    ticked = sum(each.box[0] <= box.point[0] < each.box[2] and bool(state_in(each.wanted)) for each in held)
    if len(selected_rows(scene, box)) > ticked:
        raise Stuck("a row is selected that this run has not ticked, and it would be taken along. Untick it")


def require_typable(scene: Scene, field: Token, text: str) -> None:
    """Raise Stuck if a value's tab would leave its field, or its line break would send the form."""
    if "\t" in text or (re.search("[\r\n]", text) and not is_multiline(scene, field)):
        raise Stuck(f"{text!r} has a tab or a line break, which this field would take for a key")


def _state_of(driver: Driver, held: Held) -> tuple[Scene, bool | None, str] | None:
    """The screen, whether a value's control still holds it, and what that holds. None if the control has gone."""
    assert isinstance(held.todo.line, Do) and held.todo.line.step.target
    target = held.todo.line.step.target
    scene: Scene = driver.screen
    env = replace(driver.env, values={**driver.env.values, **held.todo.values})
    found = find(target, scene, env)
    is_partial = (found.is_absent or target.nth or target.compares) and scene.layout.scroll_areas
    if is_partial and (whole := driver.desk.whole()):
        scene, found = whole, find(target, whole, env)
    if len(found.tokens) != 1 or (found.token.kind == "icon" and abs(found.token.box[0] - held.box[0]) > 3):
        return None  # a picture passes for the checkbox only in its place
    text = held_by(scene, found.token) if found.token.kind == "field" else ""
    return scene, shows(scene, found.token, held.wanted), text


def first_lost(driver: Driver, held: Iterable[Held]) -> Held | None:
    """The first value that was set and that its control no longer holds."""
    return next((each for each in held if (now := _state_of(driver, each)) and now[1] is False), None)


def still_to_hold(driver: Driver, held: Iterable[Held], line: Do) -> tuple[Held, ...]:
    """The values that must still hold after a step that does not save. One that it has used up is dropped."""

    def stays(each: Held) -> bool:
        if (now := _state_of(driver, each)) is None:
            return False
        assert isinstance(each.todo.line, Do)
        is_checked = each.todo.line.step.target in list(parts_of(line.check, Target))
        is_wiped = now[2] in ("", each.earlier) and not saying(Value.of(each.wanted), now[0], driver.env)
        return now[1] is not False or (is_wiped and line.step.is_click and not is_checked)

    return tuple(filter(stays, held))


def require_kept(driver: Driver, held: Iterable[Held], line: Do) -> None:
    """Raise Fault if a save has left another text in a field that was set, unless its check speaks of that field."""
    spoken = [token for target in parts_of(line.check, Target) for token in driver.find(target).tokens]
    for each in held:
        fields = (t for t in open_to_clicks(driver.screen) if t.kind == "field" and holds(t.box, centre(each.box)))
        field = next((t for t in fields if t.text == each.label and all(t.box != own.box for own in spoken)), None)
        if field and (text := other_text(driver.screen, field, each.wanted, each.earlier)):
            raise Fault(f"{each.name} was set to {each.wanted!r}, and now holds {text!r}", is_sure=False)


def typed_values(todo: Todo, line: Do, driver: Driver) -> tuple[Held, ...]:
    """The values that a `type` has put into fields, which must stay there as after a `set`."""
    found = []
    for test in line.check if line.step.verb == "type" else ():
        subject, value = test.subject, test.value
        if isinstance(subject, Target) and test.relation == syntax.IS and value and value == line.step.value:
            [setting] = todo.then((Do(Step("set", subject, value), number=line.number),))
            found.append(Held(setting, driver.words(subject), fill(value, driver.env.values), ""))
    return tuple(found)
