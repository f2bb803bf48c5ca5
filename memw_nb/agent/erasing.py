"""Taking a secret out of the steps that a run took before the text was known to be one."""

from collections.abc import Sequence

from memw_nb.agent.working import RunStep
from memw_nb.memory.hits import Hits
from memw_nb.memory.memory import Memory
from memw_nb.recorder.secrets import SecretMask, erased, types_secret
from memw_nb.sessions.edits import Secret


def erase_earlier(text: str, name: str, steps: Sequence[RunStep], mask: SecretMask, memory: Memory | None) -> None:
    """If a step typed the secret as ordinary text, take it out of the steps, and of the memory that they went to."""
    if not any(types_secret(step.action, text) for step in steps) or text.casefold() in name.casefold():
        return
    secret = Secret(text, name)
    mask.add_after(text, steps, steps[-1].after)
    for step in steps:
        shown = step.before, step.after
        step.before, step.after = (mask.hide(frame, only=text) for frame in shown)
        step.action = erased(step.action, secret, ()) or step.action
        step.words, step.why = secret.out_of(step.words), secret.out_of(step.why)
        step.fault = step.fault and secret.out_of(step.fault)
        if (step.before, step.after) != shown:
            step.changes, step._recall = (), Hits
    if memory is not None:
        memory.mark_secret(text, name)
