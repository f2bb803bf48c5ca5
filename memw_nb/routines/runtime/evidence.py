"""Waiting for the evidence that a step took."""

from dataclasses import replace

from memw_nb.perception.scene import Scene
from memw_nb.routines.language.syntax import CHANGES, GONE, Check, Target, Test
from memw_nb.routines.queries.checks import Observation, Verdict, failed_request, judge, prove, writes
from memw_nb.routines.queries.finder import is_record
from memw_nb.routines.queries.surroundings import held_by, is_exact
from memw_nb.routines.runtime.driver import Driver, Fault, Moves
from memw_nb.routines.runtime.place import Sent
from memw_nb.routines.runtime.scroller import UP, Scroller
from memw_nb.routines.runtime.search import search


def await_evidence(driver: Driver, check: Check, sent: Sent, saves: bool) -> Moves[Verdict]:
    """Wait for a step's requests and its check, and give the verdict. If need be, look beyond the view."""
    desk, appeared = driver.desk, dict[Test, Verdict]()

    def moment() -> Observation:
        downloads = desk.count_downloads() - sent.downloads if any(t.subject == "download" for t in check) else 0
        awaits = (saves or any(isinstance(test.subject, str) for test in check)) and desk.expects_request()
        requests = desk.requests(sent.since)  # asked last, so that none ends unseen in between
        return Observation(desk.screen, driver.env, sent.befores, requests, downloads, awaits, appeared=appeared)

    def verdict(now: Observation | None = None) -> Verdict:
        now, weigh = now or moment(), prove if saves else judge
        found = failed_request(check, now) or weigh(check, now)
        is_open = check and not found.holds and not found.is_refusal and now.after.layout.scroll_areas
        found = weigh(check, replace(now, after=whole, is_whole=True)) if is_open and (whole := desk.whole()) else found
        return sent.fault if sent.fault and found.holds is not False and not appeared else found

    def is_final() -> bool:
        now = moment()
        last[:] = [verdict(now)]
        if failed_request(check, now):
            return True
        own = writes(now.requests)
        is_waiting = any(request.status is None for request in own) or (saves and not own and now.awaits_request)
        may_come = saves or (not now.requests and any(test.relation == CHANGES for test in check))
        return not is_waiting and (not check or bool(last[0].holds) or (not may_come and last[0].holds is None))

    last: list[Verdict] = []
    if not desk.is_live:
        return Verdict(True, "a remembered screen")
    if driver.wait(is_final):
        return last[0]
    found = verdict()
    if not found.holds and not found.is_refusal and driver.has_scrolled and not is_exact(desk.screen):
        yield from Scroller(driver, None).move(UP, "its message may be out of view", far=True)
        found = verdict()
    records = [
        t.subject for t in check if isinstance(t.subject, Target) and is_record(t.subject) and t.relation != GONE
    ]
    if found.holds is None and records:
        yield from search(driver, records[0], pages=True)
        found = verdict()
    if found.holds and any(request.status is None for request in writes(desk.requests(sent.since))):
        return Verdict(None, "the server has not answered its request")
    return found


def require_choice(driver: Driver, option: Target, before: Scene) -> None:
    """Raise Fault if a click on an option put another into the field, as when the list moved under it."""
    chosen, screen = driver.find(option, before).tokens, driver.screen
    others = {t.text for t in before.tokens if "value" not in t.flags and t.kind != "field"} - {t.text for t in chosen}
    fields = [token for token in before.tokens if token.kind == "field"]
    stayed = [t for t in screen.tokens if t.kind == "field" and any(t.text == field.text for field in fields)]
    earlier, held = {held_by(before, field) for field in fields}, {held_by(screen, field) for field in stayed}
    if chosen and chosen[0].text not in held and (wrong := sorted(held & others - earlier - {""})):
        raise Fault(f"{wrong[0]!r} was taken in place of {chosen[0].text!r}")
