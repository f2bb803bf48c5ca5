"""What a run writes into long-term memory."""

from memw_nb.agent.working import RunStep
from memw_nb.memory.episodes import CORRECTION, RUN, Episode, credit, insert_session, insert_step
from memw_nb.memory.memory import Memory
from memw_nb.memory.review import VERDICT_WEIGHT
from memw_nb.sessions.session import Session, Step


class Journal:
    """Each step is durable as soon as it is kept. Without a memory, it writes nothing."""

    def __init__(self, memory: Memory | None, task: str, app: str | None) -> None:
        self._memory = memory
        self._kept: dict[RunStep, tuple[Episode, Episode | None]] = {}
        self._sessions = {kind: Session(task, app=app) for kind in (RUN, CORRECTION)}

    def keep(
        self, step: RunStep, origin: Episode | None, role: str | None = None, kind: str = RUN, judged: bool = True
    ) -> None:
        if (memory := self._memory) is None:
            return
        session, store = self._sessions[kind], memory._store
        session.steps.append(Step(step.before, step.action, step.after, step.seconds, downloads=step.downloads))
        try:
            with store.writing():
                # A person may delete memories while a run goes on.
                source = store.one("SELECT id FROM steps WHERE id = ?", origin.id) if origin else None
                frames, outcome = (
                    (memory._keep(step.before), memory._keep(step.after)),
                    step.verified if judged else None,
                )
                insert_session(store, session, kind, trusted=True)
                row = insert_step(store, session, len(session) - 1, frames, outcome, source, role)
        except BaseException:
            session.steps.pop()
            raise
        self._kept[step] = memory._episodes("steps.id = ?", row)[0], origin

    def credit(self, step: Episode, success: bool, who: str = "agent") -> None:
        if self._memory is not None:
            credit(self._memory._store, step.id, success, who)

    def judge(self, steps: list[RunStep], good: bool, who: str) -> None:
        """A verdict from outside outweighs what the screens seemed to say."""
        if self._memory is None:
            return
        with self._memory._store.writing() as db:
            for kept, origin in (self._kept[step] for step in steps if step in self._kept):
                db.execute("UPDATE steps SET outcome = ? WHERE id = ?", (good, kept.id))
                for memory in [kept, *([origin] if origin and kept.kind == RUN else [])] * VERDICT_WEIGHT[good]:
                    self.credit(memory, good, who)

    def end(self, success: bool) -> None:
        session = self._sessions[RUN]
        if self._memory is not None and session.steps and session.success is not success:
            session.success = success
            with self._memory._store.writing() as db:
                db.execute("UPDATE sessions SET success = ? WHERE id = ?", (success, session.id))
