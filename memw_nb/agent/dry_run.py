"""The dry run: from the present screen on through remembered ones, touching nothing."""

from memw_nb.agent.desktop import ReplayedDesktop
from memw_nb.agent.run import Run
from memw_nb.perception.screen import Screen
from memw_nb.routines.language.syntax import Do
from memw_nb.routines.learner.events import Act
from memw_nb.routines.runtime.driver import HANDLER


def rehearse(run: Run) -> Run:
    """Take a run on a `ReplayedDesktop` as far as memories go, and stop it with a summary as its reason."""
    loop, approvals, shown = run.loop, 0, list[Act]()
    assert isinstance(loop.desktop, ReplayedDesktop)
    with run._working():
        while (proposal := run._next()).action and run.status in ("paused", "needs_approval"):
            advice = proposal._advice if proposal._is_own else None
            event = loop.known.event_of(advice.todo.line) if advice and advice.todo else None
            acts = [act for act in (event.acts if event else ()) if type(act.action) is type(proposal.action)]
            act = next((act for act in acts if act not in shown), next(iter(acts), None))
            shown += [act] if act else []
            loop.desktop.next = _covered(run) if advice and advice.role == HANDLER else act.after if act else None
            step = run._corrector.perform(proposal, proposal.action)
            if proposal.approval:
                step.why, approvals = f"{step.why}. It would need approval: {proposal.approval}", approvals + 1
            if event is None:
                run.reason = "no memory tells what would follow"
                break
        run.would_finish = run.status == "done" and not approvals
        ending = "the task would be done" if run.status == "done" else run.reason
        summary = f"a dry run of {len(run.steps)} steps, of which {approvals} would need approval; then {ending}"
        run._set("stopped", summary)  # for good: its place is imagined, so it must not go on for real
    return run


def _covered(run: Run) -> Screen | None:
    """The remembered screen of the step that is due, which a dismissed pop-up would uncover."""
    due = (todo for todo in run.loop.interpreter.place.todo if todo.role != HANDLER and isinstance(todo.line, Do))
    event = next((run.loop.known.event_of(todo.line) for todo in due), None)
    return event.before if event else None
