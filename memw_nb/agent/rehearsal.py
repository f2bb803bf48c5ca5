"""The dry run: from the present screen on through remembered ones, touching nothing."""

from memw_nb.agent.desktop import ReplayedDesktop
from memw_nb.agent.run import Run
from memw_nb.agent.working import RunStep
from memw_nb.routines.place import AID, STEP


def rehearse(run: Run) -> Run:
    loop, interpreter, approvals = run._loop, run._loop.interpreter, 0
    desktop = loop.desktop = ReplayedDesktop(loop.desktop)
    interpreter.surveys = False
    with run._working():
        while (proposal := run._next()[0]).action and run.status in ("paused", "needs_approval"):
            move, due, before = proposal._move, interpreter.due, desktop.look()
            # What a dismissed pop-up covered is the screen that was due, not the one of the task that dismissed it.
            covered = due.act.example.before if due else None
            desktop.next = None if move is None else move.act.shown.after if move.kind == STEP else covered
            loop.read(move, proposal.action, before)
            run.steps.append(step := RunStep.of(proposal, proposal.action))
            after = desktop.wait(step, lambda _: True, 0)
            if proposal.approval:
                step.why, approvals = f"{step.why}. It would need approval: {proposal.approval}", approvals + 1
            if move is None or desktop.next is None:
                run.reason = "no memory tells what would follow"
                break
            if move.kind == STEP:
                interpreter.place.advance(move, after)
            else:
                interpreter.end(
                    move, proposal.action, before, desktop.see(move.act.example.before) if move.kind == AID else after
                )
        run._would_finish = run.status == "done" and not approvals
        ending = "the task would be done" if run.status == "done" else run.reason
        # It ends for good: its place is imagined, so it must not go on for real.
        run._set(
            "stopped", f"a dry run of {len(run.steps)} steps, of which {approvals} would need approval; then {ending}"
        )
    return run
