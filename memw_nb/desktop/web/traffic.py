"""The requests that each action caused. activity.js says which input a request stems from."""

import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import BrowserContext, Page, Request, Response

KEPT_ACTIONS, KEPT_REQUESTS = 50, 2000
SOON = 1.0
"""Seconds after an action within which a request that no frame announces, such as a worker's, is that action's."""
SLOW_ANSWER, SLOW_BODY, SLOW_SAVE = 10.0, 1.0, 30.0
"""Seconds after which a request counts as a long poll, a body as a stream, and a save as lost."""
_DATA = ("document", "fetch", "xhr", "ping")
_CODE = ("script", "stylesheet")


@dataclass
class _Action:
    began: float
    is_listed: bool
    ended: float = float("inf")


@dataclass
class _Sent:
    request: Request
    action: _Action | None
    is_announced: bool = False
    began: float = field(default_factory=time.time)
    status: int | None = None
    answered: float = float("inf")


class Traffic:
    def __init__(self) -> None:
        self._actions: deque[_Action] = deque()
        self._sent: deque[_Sent] = deque(maxlen=KEPT_REQUESTS)
        self._open: dict[Request, _Sent] = {}
        self._announced: deque[tuple[str, _Action | None, float]] = deque(maxlen=200)

    async def watch(self, context: BrowserContext) -> None:
        await context.expose_function("memwRequest", self._hear)
        context.on("request", self._begin)
        context.on("response", self._answer)
        context.on("requestfinished", self._end)
        context.on("requestfailed", self._end)

    def begin_action(self, is_listed: bool = True) -> None:
        """Attribute requests to a new action from now on. One that is not listed, such as a load, is not reported."""
        self.end_action()
        self._actions.append(_Action(time.time() - 0.001, is_listed))  # a page's clock counts whole milliseconds
        while sum(action.is_listed for action in self._actions) > KEPT_ACTIONS or len(self._actions) > 4 * KEPT_ACTIONS:
            self._actions.popleft()
        while self._sent and self._sent[0].began < self._actions[0].began:
            self._open.pop(self._sent.popleft().request, None)

    def end_action(self) -> None:
        if self._actions:
            self._actions[-1].ended = min(self._actions[-1].ended, time.time())

    def report(self) -> list[list[tuple[str, int | None, float]]]:
        """For each action, the method, status and delay of its requests."""
        caused: dict[int, list[Any]] = {id(action): [] for action in self._actions if action.is_listed}
        for sent in self._sent:
            if sent.action and id(sent.action) in caused:
                delay = round(sent.began - sent.action.began, 3)
                caused[id(sent.action)].append((sent.request.method, sent.status, max(0.0, delay)))
        return list(caused.values())

    @property
    def is_loading(self) -> bool:
        now, waited = time.time(), (sent for sent in self._open.values() if sent.action)
        return any(now < min(sent.began + SLOW_ANSWER, sent.answered + SLOW_BODY) for sent in waited)

    def unanswered(self) -> list[str]:
        """The methods of the actions' requests that are in flight."""
        own = (sent for sent in self._sent if sent.request in self._open and sent.action and sent.action.is_listed)
        return [sent.request.method for sent in own if sent.status is None and time.time() < sent.began + SLOW_SAVE]

    def leave(self, page: Page) -> None:
        """Stop waiting for the requests of a document that has gone: Chromium may never report their end."""
        for request in list(self._open):
            if not (request.is_navigation_request() or request.service_worker) and request.frame.page is page:
                del self._open[request]

    def _hear(self, url: str, input_at: float | None) -> None:
        """activity.js announces a request, with the time of the input that caused it. It may come after `_begin`."""
        action = next((each for each in reversed(self._actions) if input_at and each.began <= input_at), None)
        recent = (sent for sent in self._sent if time.time() - sent.began < SOON and not sent.is_announced)
        if sent := next((sent for sent in recent if sent.request.url == url), None):
            sent.action, sent.is_announced = action, True
        else:
            self._announced.append((url, action, time.time()))

    def _begin(self, request: Request) -> None:
        kind, now = request.resource_type, time.time()
        if kind not in _DATA + _CODE or not request.url.startswith("http") or not self._actions:
            return
        sent = _Sent(request, last if now - (last := self._actions[-1]).ended < SOON or kind in _CODE else None)
        if hop := next((each for each in self._sent if each.request is request.redirected_from), None):
            sent.action, sent.is_announced = hop.action, True
        elif said := next((each for each in self._announced if each[0] == request.url and now - each[2] < SOON), None):
            self._announced.remove(said)
            sent.action, sent.is_announced = said[1], True
        if sent.action or not sent.is_announced:
            self._open[request] = sent
            self._sent.extend([sent] if kind in _DATA else [])

    def _answer(self, response: Response) -> None:
        if sent := next((each for each in reversed(self._sent) if each.request is response.request), None):
            sent.status, sent.answered = response.status, time.time()

    def _end(self, request: Request) -> None:
        if (sent := self._open.pop(request, None)) and sent.status is None and request.failure:
            sent.status = 0
