"""The steps of a recording. Secrets are taken out here, before a step is kept or written."""

import re
from collections.abc import Container
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from memw_nb.errors import MemwError
from memw_nb.perception.targets import in_file_chooser
from memw_nb.perception.tokenise import tokens_of
from memw_nb.recorder.passwords import is_secret, secret_name
from memw_nb.recorder.secrets import SecretMask, erased, holds_secret
from memw_nb.sessions.actions import Action, Open, Type
from memw_nb.sessions.edits import SHORT, Secret, without_secret
from memw_nb.sessions.frame import Frame, packed
from memw_nb.sessions.session import Session, Step
from memw_nb.sessions.writer import SessionWriter


class Transcript:
    """Edits a session's steps, and writes them to `path` if there is one. For one thread at a time."""

    def __init__(self, session: Session, path: Path | None, mask: SecretMask) -> None:
        self.session, self._mask, self._path = session, mask, path
        self._writer = SessionWriter(session, path) if path else None
        self._names: dict[str, str] = {}
        self._source: object = None
        """The gesture that the last step came from; None if code did it; any other object once it is final."""
        self._new_secret = ""
        """What the last step typed, if that is a secret which is still to be erased from the earlier steps."""
        self._taken: list[str] = []
        self.error: MemwError | None = None

    def go_on_from(self, earlier: Session) -> None:
        """Begin with the steps of an earlier session. Its parameters' names are not given out again."""
        self.session.steps[:], self.session.values = earlier.steps, dict(earlier.values)
        self._source, self._taken = object(), earlier.params

    def put(
        self,
        action: Action | None,
        before: Frame,
        after: Frame,
        seconds: float,
        source: object = None,
        later: Frame | None = None,
        judged: bool = False,
    ) -> None:
        """Add a step, or replace the last one if it has the same `source`. Without an action, that one is removed."""
        again = source is not None and source is self._source
        if again:  # the beginning of a text was judged alone
            self._mask.discard(self._new_secret)
            self._names.pop(self._new_secret, None)
        else:
            self._erase_new_secret()
            self.end_with(before)
        self._new_secret = ""
        if action is None:
            if again:
                self._keep(None, again)
            self._source = object()
            return
        if isinstance(action, Open):
            for text, name in self._names.items():
                action = Open(without_secret(action.url, text, name))
        elif isinstance(action, Type) and not action.secret and in_file_chooser(tokens_of(before)):
            action = replace(action, name=action.name or _unused("file", self.session.params))
        elif isinstance(action, Type) and not judged:
            action = self._concealed(action, before, after, later)
        self._keep(Step(self._mask.hide(before), action, self._mask.hide(after), seconds), again)
        self._source = source
        if source is None:  # a person's text may yet grow, and be judged otherwise
            self._erase_new_secret()

    def end_with(self, frame: Frame) -> None:
        """Make this the last step's `after`, if code did that step: a dialog can open after the screen has settled."""
        steps = self.session.steps
        if self._source is None and steps and steps[-1].after != (frame := self._mask.hide(frame)):
            self._keep(replace(steps[-1], after=frame), again=True)

    def is_secret(self, text: str, before: Frame, after: Frame, later: Frame | None = None) -> bool:
        return any(holds_secret(text, secret) for secret in self._names) or is_secret(text, before, after, later)

    def close(self) -> None:
        self._erase_new_secret()
        self.save(self.session.steps, is_final=True)
        self._writer, self._names = None, {}

    def _erase_new_secret(self) -> None:
        """Erase the newest secret from the task and the earlier steps, which were kept before it was known."""
        session, text, self._new_secret = self.session, self._new_secret, ""
        try:
            secret = Secret(text, self._names.get(text, ""))
        except ValueError:  # there is none, or its name gives it away, as with the password "password"
            return
        if re.search(rf"(?<!\w){re.escape(text)}(?!\w)", session.task) or holds_secret(session.task, text):
            session.task = secret.out_of(session.task)
        elif len(text) < SHORT:
            return
        session.values = {name: value for name, value in session.values.items() if not holds_secret(value, text)}
        hide = partial(self._mask.hide, only=text)

        def clean(step: Step) -> Step:
            action = erased(step.action, secret, session.steps)
            return replace(step, before=hide(step.before), action=action, after=step.after and hide(step.after))

        self.save(list(map(clean, session.steps)))

    def _concealed(self, action: Type, before: Frame, after: Frame, later: Frame | None) -> Type:
        """The action as a named secret if it types one; else unchanged."""
        text = action.text
        if not action.secret and not self.is_secret(text, before, after, later):
            return action
        taken = [*self._taken, *self._names.values()]
        name = action.name or self._names.get(text) or _unused(secret_name(before, after), taken)
        if text not in self._names:
            self._names[text], self._new_secret = name, text
        self._mask.add_after(text, self.session.steps, before)
        return Type(text, name, secret=True)

    def _keep(self, step: Step | None, again: bool) -> None:
        """Append a step. With `again` it replaces the last one, which None removes."""
        for frame in filter(None, (step.before, step.after) if step else ()):
            packed(frame)
        steps = self.session.steps
        self.save(steps[: len(steps) - again] + ([step] if step else []))

    def save(self, steps: list[Step], is_final: bool = False) -> None:
        """Make these the session's steps. If writing fails, they stay in RAM and `error` says so."""
        try:
            if self._writer:
                steps = self._writer.write(steps, is_final)
        except OSError as error:
            self._writer = None
            self.error = MemwError(
                f"Could not go on writing to {self._path}: {error.strerror or error}. Every step is in "
                "recording.session: save that to another path before you remove this one."
            )
        self.session.steps[:] = steps


def _unused(name: str, taken: Container[str]) -> str:
    names = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(name for name in names if name not in taken)
