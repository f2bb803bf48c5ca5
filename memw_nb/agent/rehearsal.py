"""The dry run: from the present screen on through remembered ones, touching nothing."""

from memw_nb.agent.body import Imagination
from memw_nb.agent.run import Run
from memw_nb.agent.working import AID, STEP


def rehearse(run: Run) -> Run:
    loop, approvals = run._loop, 0
    body = loop.body = Imagination(loop.body)
    with run._working():
        while (proposal := run._next()[0]).action and run.status in ("paused", "needs_approval"):
            intent, sight = proposal._intent, body.look()
            due = loop.course.due
            # What a dismissed pop-up covered is the screen that was due, not the one of the task that dismissed it.
            covered = due.cue.shown.before if due else None
            body.next = None if intent is None else intent.cue.after if intent.kind == STEP else covered
            step, _ = loop.act(proposal, proposal.action, sight, lambda _: True, 0)
            if proposal.approval:
                step.why, approvals = f"{step.why}. It would need approval: {proposal.approval}", approvals + 1
            if intent is None or body.next is None:
                run.reason = "no memory tells what would follow"
                break
            if intent.kind == STEP:
                loop.course.place.advance(intent)
            elif intent.kind == AID:
                loop.course.place.aids.append(step)
                body.see(intent.cue.shown.before)
            else:
                loop.course.place.detours.append(intent.cue.shown.id)
        run._would_finish = run.status == "done" and not approvals
        ending = "the task would be done" if run.status == "done" else run.reason
        # It ends for good: its place is imagined, so it must not go on for real.
        run._set(
            "stopped", f"a dry run of {len(run.steps)} steps, of which {approvals} would need approval; then {ending}"
        )
    return run
