"""What a run writes into long-term memory."""

from memw_nb.agent.working import RunStep
from memw_nb.memory.episodes import CORRECTION, RUN, Episode, credit, insert_session, insert_step
from memw_nb.memory.memory import Memory
from memw_nb.sessions.session import Session, Step


class Journal:
    """Each step is durable as soon as it is kept. Without a memory, it writes nothing."""

    def __init__(self, memory: Memory | None, task: str, app: str | None) -> None:
        self._memory = memory
        self._sessions = {kind: Session(task, app=app) for kind in (RUN, CORRECTION)}

    def keep(
        self, step: RunStep, origin: Episode | None, role: str | None = None, kind: str = RUN, judged: bool = True
    ) -> Episode | None:
        if (memory := self._memory) is None:
            return None
        session, store = self._sessions[kind], memory._store
        frames = memory._keep(step.before), memory._keep(step.after)
        session.steps.append(Step(step.before, step.action, step.after, step.seconds))
        try:
            with store.writing():
                insert_session(store, session, kind, trusted=True)
                row = insert_step(
                    store,
                    session,
                    len(session) - 1,
                    frames,
                    step.verified if judged else None,
                    origin.id if origin else None,
                    role,
                )
        except BaseException:
            session.steps.pop()
            raise
        return memory._episodes("steps.id = ?", row)[0]

    def credit(self, step: Episode, success: bool) -> None:
        if self._memory is not None:
            credit(self._memory._store, step.id, success)

    def end(self, success: bool) -> None:
        session = self._sessions[RUN]
        if self._memory is not None and session.steps and session.success is not success:
            session.success = success
            insert_session(self._memory._store, session, RUN, trusted=True)
