"""Following a sketch: the place in the task comes from working memory, and each control from its likeness."""

from dataclasses import replace

from memw_nb.agent.decisions import Done
from memw_nb.agent.effects import is_on, pieces
from memw_nb.agent.following import Advice, Follower
from memw_nb.agent.phrasing import clicked
from memw_nb.agent.picking import pick
from memw_nb.agent.sketch import Sketch
from memw_nb.agent.wording import headline
from memw_nb.agent.working import RunStep
from memw_nb.memory.episodes import Episode
from memw_nb.perception.screen import Screen
from memw_nb.perception.targets import action_in_words, describe
from memw_nb.perception.text import plain
from memw_nb.sessions.actions import Click, Drag, Scroll, Type


def improvise(sketch: Sketch, follower: Follower, task: str) -> tuple[Advice, Episode | None]:
    """The advice, and the demonstrated step that it follows."""
    screen, history = follower.sight.screen, follower.history
    if history and (found := _interruption(sketch, screen, follower.memory._screen(history[0].before))):
        return Advice(found[1], "it was dismissed so in a demonstration"), found[0]
    interruptions = {step.id for step in sketch.interruptions}
    # After an interruption, the step that it broke into is done again.
    done = sum(
        -1 if step._source in interruptions else 1 for step in history if step._source or step.policy == "person"
    )
    if (
        fault := done
        and history[-1]._source not in interruptions
        and _fault(sketch.steps[min(done, len(sketch.steps)) - 1], history[-1], screen)
    ):
        return Advice(None, f"after {history[-1].words}, {fault}"), None
    if done >= len(sketch.steps):
        return Advice(Done(), "every step was taken, and the last one had its effect"), None
    step = sketch.steps[done]
    action = step.action
    if isinstance(action, Type) and action.name and not action.secret:
        action = replace(action, text=follower.params[action.name])
    if isinstance(action, Click):
        called = follower.params.get(action.name or "")
        if not (token := pick(screen, sketch.examples[done], called, task)):
            what = repr(called) if called else describe(next(iter(clicked(step.before, action)), None))
            return Advice(None, f"nothing on {headline(screen)} is like {what}"), None
        if token.kind == "checkbox" and "ticked" in token.flags and not _unticks(step, action):
            return Advice(None, f"{describe(token)} is ticked already"), None
        action = replace(action, x=token.point[0], y=token.point[1])
    if isinstance(action, Drag) or (isinstance(action, Scroll) and screen.frame.size != step.before.frame.size):
        return Advice(
            None, f"it cannot {action_in_words(action, step.before)} on a screen that differs every time"
        ), None
    return Advice(action, f"it is most like what was done in {len(sketch.examples[done])} demonstrations"), step


def _unticks(step: Episode, click: Click) -> bool:
    return any("ticked" in token.flags for token in clicked(step.before, click))


def _interruption(sketch: Sketch, screen: Screen, first: Screen) -> tuple[Episode, Click] | None:
    """Its button is here, with some of its words, and was not here at the start."""
    for step in sketch.interruptions:
        if isinstance(step.action, Click):
            label = clicked(step.before, step.action)[0].text
            shared = (step.before.phrases.fixed & screen.phrases.fixed) - first.phrases.fixed
            if plain(label) not in first.phrases.by_key and len(shared) > 2 and (button := screen.find(label)):
                return step, Click(*button.point)
    return None


def _fault(shown: Episode, step: RunStep, screen: Screen) -> str | None:
    if step.policy == "person" or shown.after is None:
        return None
    if isinstance(step.action, Type) and isinstance(shown.action, Type) and not step.action.secret:
        could_be_read = pieces(shown.action.text) and is_on(shown.after, shown.action.text)
        return "nothing was typed" if could_be_read and step.before == screen.frame else None
    alerts = [t for t in screen.tokens if "alert" in t.flags and len(t.text.split()) > 2]
    if alerts and not any("alert" in token.flags for token in shown.after.tokens):
        return f"the screen says {alerts[0].text!r}"
    had_effect = shown.before.changes_to(shown.after)[1:]
    return "nothing happened" if had_effect and step.before == screen.frame else None
