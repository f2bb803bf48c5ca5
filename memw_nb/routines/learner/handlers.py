"""Handlers: what cleared a pop-up away, as a `whenever` block."""

from dataclasses import replace

from memw_nb.perception.boxes import holds
from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.screen import Screen
from memw_nb.perception.text import plain, split_words
from memw_nb.perception.tokens import Token
from memw_nb.routines.language.syntax import AFTER, THERE, Block, Do, Scope, Test, Value
from memw_nb.routines.language.vocabulary import ACKNOWLEDGING, COMMITTING, DECLINING, DESTRUCTIVE, dialog_text, says
from memw_nb.routines.learner.effects import without_data
from memw_nb.routines.learner.events import Act, Event, events_of
from memw_nb.routines.learner.expressions import Example, hits
from memw_nb.routines.learner.ranking import step_for
from memw_nb.routines.queries.finder import Env
from memw_nb.routines.queries.recognition import is_same
from memw_nb.sessions.actions import Click, Key


def closed_by(act: Act) -> Token | None:
    """The dialog or notification that an action closed."""
    action, before, after = act.action, act.before, act.after
    if after is None or not isinstance(action, Click | Key):
        return None
    popups = [
        *(t for t in before.tokens if t.kind == "window" and "notification" in t.flags),
        *filter(None, [before.dialog]),
    ]
    aimed = [p for p in popups if (holds(p.box, act.point) if isinstance(action, Click) else "modal" in p.flags)]
    return aimed[0] if aimed and aimed[0].text not in [t.text for t in after.tokens if t.kind == "window"] else None


def only_dismisses(act: Act, is_vouched_for: bool = False) -> bool:
    """Whether an action closed a pop-up and did nothing more. Save closes a dialog too, but does more."""
    popup, control = closed_by(act), act.control
    label = control.text if control else ""
    if popup is None or says(label, DESTRUCTIVE + COMMITTING):
        return False
    is_cross = (
        control is not None
        and control.kind == "icon"
        and control.box[1] - popup.box[1] < 0.3 * (popup.box[3] - popup.box[1])
    )
    if "notification" in popup.flags or says(label, DECLINING) or act.is_key("esc", "escape") or is_cross:
        return True
    is_form = any(token.kind == "field" and token.text for token in open_to_clicks(act.before))
    return (
        bool(is_vouched_for or says(label, ACKNOWLEDGING))
        and not is_form
        and not says(dialog_text(act.before), DESTRUCTIVE)
    )


def without_interruptions(acts: list[Act]) -> tuple[list[Act], list[tuple[Act, Screen | None]]]:
    """A demonstration's own actions; and those that cleared its way, each with the screen before the pop-up came.

    One closes a notification. Another is a click on something new, after which a field had to be clicked again.
    """
    cleared: list[tuple[Act, Screen | None]] = [(act, None) for act in acts[:-1] if _clears_notification(act)]
    own = [act for act in acts if all(act is not each for each, _ in cleared)]
    for earlier, act, later in zip(own, own[1:], own[2:], strict=False):
        button, field = act.control if act.is_plain_click else None, earlier.control if earlier.is_plain_click else None
        is_new = (
            button
            and button.text
            and "menu" not in button.flags
            and plain(button.text) not in earlier.before.phrases.by_key
        )
        if is_new and field and field.kind == "field" and later.is_plain_click and holds(field.box, later.point):
            cleared.append((act, earlier.before))
            own = [each for each in own if each not in (earlier, act)]
    return own, cleared


def _clears_notification(act: Act) -> bool:
    popup, control = closed_by(act), act.control
    if not (popup and control and act.after and "notification" in popup.flags):
        return False
    is_closer = says(control.text, DECLINING) if control.text else control.kind == "icon"
    return bool(is_closer) and is_same(act.before, act.after)


def handler_for(
    act: Act, calm: Screen | None = None, values: dict[str, str] | None = None
) -> tuple[Block, Event] | None:
    """The handler that repeats an action on its pop-up, and its event. `calm` is the screen without the pop-up."""
    event, popup, screen = events_of([act])[0], closed_by(act), act.before
    example = Example(event, Env(values or {}), values or {})
    known = {token.text for token in calm.tokens} if calm else set()
    texts = [t for t in open_to_clicks(screen) if t.kind == "text" and t is not event.control and t.text not in known]
    texts = [t for t in texts if split_words(t.text)[0] and (popup is None or holds(popup.box, t.point))]
    title = popup.text if popup and split_words(popup.text)[0] else ""
    signs = (
        [title] if len(title.split()) > 1 else [*filter(None, [title]), *sorted((t.text for t in texts), key=len)[-1:]]
    )
    if not signs or (step := step_for([example])) is None:
        return None
    check = [Test(without_data(text, example), THERE) for text in dict.fromkeys(signs)]
    if step.target and not (step.target.label or step.target.scopes) and isinstance(sign := check[0].subject, Value):
        own = replace(step.target, scopes=(Scope(AFTER, sign),))  # a window's own cross looks the same
        step = replace(step, target=own) if hits(own, example) else step
    model = act.step.model if act.step else None
    return Block("whenever", tuple(check), body=(Do(step, note=f"model: {model}" if model else ""),)), event


def joined(handlers: list[tuple[Block, Event]]) -> list[tuple[Block, Event]]:
    """The handlers, with those joined that close their pop-ups alike and have a text in common."""
    found = {}
    for handler, event in handlers:
        alike = [(own, each) for own, each in handlers if own.body == handler.body]
        gone = [{t.text for t in e.before.tokens} - {t.text for t in (e.after or e.before).tokens} for _, e in alike]
        common = max(sorted(text for text in set.intersection(*gone) if " " in text), key=len, default="")
        is_one = common and len({own.check for own, _ in alike}) > 1
        found[replace(handler, check=(Test(Value.of(common), THERE),)) if is_one else handler] = event
    return list(found.items())
