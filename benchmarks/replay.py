"""The demo app and the agent's desktop without the waiting, so that thousands of steps take a minute."""

import sys
from collections import namedtuple
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import memw_nb as mw
from memw_nb.agent.desktop import LiveDesktop
from memw_nb.perception import cache, matching
from memw_nb.recorder.watcher import Watcher

Moment = namedtuple("Moment", "screen truth")


class Replay:
    """A desktop that asks the real Sandbox once what follows a look and a list of actions, and remembers it."""

    def __init__(self, sandbox, screens):
        """`screens` is a memory that keeps the encoded frames, also for a resumed run."""
        self._sandbox, self._screens, self._watcher = sandbox, screens, Watcher(sandbox)
        self._seen, self._sandbox_at = {}, ()

    def reset(self, **look):
        self._look, self._path = look, (repr(look),)

    def do(self, action):
        self._path += (action,)

    def screenshot(self):
        return self.now.screen.frame.image

    @property
    def now(self):
        if self._path not in self._seen:
            self._seen[self._path] = self._ask()
        return self._seen[self._path]

    def _ask(self):
        sandbox, done = self._sandbox, self._sandbox_at
        if not done or done != self._path[: len(done)]:
            for file in sandbox.folder.iterdir():
                file.unlink()
            sandbox.reset(**self._look)
            done = self._path[:1]
        for action in self._path[len(done) :]:
            sandbox.do(action)
        self._sandbox_at = self._path
        frame = self._watcher.frame(self._watcher.settle(self._watcher.grab(), 0.02, 0.05).pixels)
        return Moment(self._screens._store.screen(self._screens._store.keep(frame)), sandbox.truth())


class Unwaiting(LiveDesktop):
    """The replayed screen is settled at once, and has been read already."""

    def look(self):
        self.seen = self.watcher.desktop.now.screen
        return self.seen

    def settle(self, step, usual, quiet=0):
        return self.look()

    def wait_for(self, test, seconds):
        return bool(test())


@contextmanager
def hurried():
    """Agents get that desktop, and no two screens are compared twice. What they decide stays the same."""
    mw.Agent, mw.consolidate  # noqa: B018  (loads the modules that compare screens)
    match, matches = matching.match, {}

    def match_once(first, second, varying=frozenset()):
        key = first.frame.key, second.frame.key, frozenset(varying)
        return matches.get(key) or matches.setdefault(key, match(first, second, varying))

    with ExitStack() as stack:
        stack.enter_context(patch("memw_nb.agent.agent.LiveDesktop", Unwaiting))
        stack.enter_context(patch.object(cache, "_pixels", cache.Recent(100)))
        for name, module in list(sys.modules.items()):
            if name.startswith("memw_nb.") and getattr(module, "match", None) is match:
                stack.enter_context(patch.object(module, "match", match_once))
        yield
