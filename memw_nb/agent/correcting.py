"""What a person's correction teaches: whether it stands in for the step that was due, or comes before it."""

from collections.abc import Mapping
from dataclasses import replace

from memw_nb.agent import popups
from memw_nb.agent.course import Course
from memw_nb.agent.plan import FIRST, INSTEAD, OVERRIDES
from memw_nb.agent.sight import Sight
from memw_nb.agent.working import STEP, Intent, Proposal, RunStep
from memw_nb.memory.episodes import CORRECTION
from memw_nb.perception.finding import says
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import checkbox_at, control_at
from memw_nb.perception.text import same_value
from memw_nb.sessions.actions import Action, Click, Scroll, Type, Wait


def as_parameter(action: Action, screen: Screen, params: Mapping[str, str]) -> Action:
    """A person who types or clicks a parameter's value means the parameter."""
    if not isinstance(action, Type | Click) or action.name:
        return action
    if isinstance(action, Type):
        return replace(action, name=next((name for name, value in params.items() if value == action.text), None))
    token = control_at(screen, (action.x, action.y))
    label = says(screen, token) if token and token.kind == "text" else ""
    return replace(
        action,
        name=next((name for name, value in params.items() if label and same_value(value, label, any_case=True)), None),
    )


def learn(course: Course, proposal: Proposal, step: RunStep, before: Sight, after: Sight) -> None:
    intent = proposal._intent
    due = replace(intent, kind=STEP) if intent and intent.route else course.due
    if due is None or due.route is None:
        course.journal.keep(step, None, FIRST, CORRECTION)
        return
    root = replace(due, cue=due.route[due.index])
    stands_in = not course.place.pending and _stands_in(course, root, proposal, step.action, before, after)
    overrides = stands_in and proposal.action is not None and intent is not None and intent.kind == STEP
    step.verified = True
    course.journal.keep(step, root.cue.shown, OVERRIDES if overrides else INSTEAD if stands_in else FIRST, CORRECTION)
    if stands_in or (intent and intent.cue is not root.cue and proposal.action):
        course.journal.credit(due.cue.shown, False, "person")
    if stands_in:
        course.place.advance(root)
    else:
        course.went_aside(step, before, taught=True)


def _stands_in(course: Course, due: Intent, proposal: Proposal, action: Action, before: Sight, after: Sight) -> bool:
    expected, shown = course.expect(due, action, before), due.cue.shown
    if expected is None or isinstance(action, Scroll | Wait) or popups.is_in_notification(before.screen, action):
        return False
    if expected.changes_state:
        if isinstance(action, Type) and not isinstance(shown.action, Type):
            return "\n" in action.text and expected.fault(after) is None
        return expected.fault(after) is None
    # Within one state the screen says little, so the kind of action and of control must agree.
    if type(action) is not type(shown.action) or not before.fits(shown.before) or not after.fits(shown.before):
        return False
    if isinstance(action, Click) and isinstance(shown.action, Click):
        clicks = (shown.before, (shown.action.x, shown.action.y)), (before.screen, (action.x, action.y))
        then, now = (checkbox_at(*click) or control_at(*click) for click in clicks)
        return (then and then.kind) == (now and now.kind) or (proposal.action is None and expected.fault(after) is None)
    return True
