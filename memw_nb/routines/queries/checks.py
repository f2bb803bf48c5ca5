"""Judging a check: it holds, it fails, or the screen cannot tell. A step is proven if no part fails and one holds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from memw_nb.perception.finding import open_to_clicks
from memw_nb.perception.scene import Scene
from memw_nb.perception.text import same_label, split_words
from memw_nb.perception.tokens import Token
from memw_nb.routines.language import syntax
from memw_nb.routines.language.forms import fill, number_in, relates, with_values
from memw_nb.routines.language.syntax import Check, Target, Test, Value
from memw_nb.routines.language.vocabulary import FAILING, says
from memw_nb.routines.queries.contents import reading_of, shows
from memw_nb.routines.queries.finder import Env, Found, find, is_record, saying
from memw_nb.routines.queries.patterns import fits, matcher, sentences
from memw_nb.routines.queries.surroundings import column_of, is_exact, is_for_secrets, pager_on
from memw_nb.sessions.step import Request

READING_METHODS = ("GET", "HEAD", "OPTIONS")


class Verdict(NamedTuple):
    holds: bool | None
    """None if it cannot be told."""
    why: str = ""
    is_refusal: bool = False
    """The program said no, so the step did not take."""


@dataclass(frozen=True)
class Observation:
    """All that a check is judged by."""

    after: Scene
    env: Env
    befores: Sequence[Scene] = ()
    """The views of the screen before the step. What they show is no news."""
    requests: Sequence[Request] | None = None
    downloads: int = 0
    awaits_request: bool = False
    is_whole: bool = False
    """Whether `after` has all of the page."""
    appeared: dict[Test, Verdict] = field(default_factory=dict)
    """A message that has come counts, though it may go again before a late request is answered."""


def writes(requests: Iterable[Request] | None) -> list[Request]:
    return [request for request in requests or () if request.method not in READING_METHODS]


def has_failed(request: Request) -> bool:
    return request.status is not None and not 0 < request.status < 400


def judge(check: Check, moment: Observation) -> Verdict:
    """A check's verdict: false if any test fails, true if one holds and none fails, and else unknown."""
    verdicts = [moment.appeared.get(test) or judge_test(test, moment) for test in check]
    moment.appeared.update(
        {t: v for t, v in zip(check, verdicts, strict=True) if v.holds and t.relation == syntax.APPEARS}
    )
    failed = next((verdict for verdict in verdicts if verdict.holds is False), None)
    if failed or not any(verdict.holds for verdict in verdicts):
        return failed or Verdict(None, "; ".join(verdict.why for verdict in verdicts))
    return Verdict(True, " and ".join(verdict.why for verdict in verdicts if verdict.holds))


def prove(check: Check, moment: Observation) -> Verdict:
    """The verdict on a step that saves. A failed request counts first, then an error on the page, then the check."""
    if refusal := failed_request(check, moment):
        return refusal
    if any(test.relation == syntax.APPEARS for test in check):  # then the next record may well have the same value
        check = tuple(test for test in check if test.relation != syntax.CHANGES)
    texts = [test.subject for test in check if isinstance(test.subject, Value)]
    expected = [token for text in texts for token in _instances(text, moment.after, moment.env)]
    if error := next((t for t in errors(moment) if not any(t.text in own.text for own in expected)), None):
        return Verdict(False, f"the screen says {error.text!r}", is_refusal=True)
    verdict = judge(check, moment)
    is_by_absence = {test.relation for test in check} - {syntax.SUCCEEDS, syntax.FAILS} == {syntax.GONE}
    if verdict.holds and is_by_absence and _has_password(moment.after) and not any(map(_has_password, moment.befores)):
        return Verdict(None, "the program now asks for a password, so it may have turned the step away")
    said = news(moment) if verdict.holds is False else []
    messages = [test for test in check if test.relation == syntax.APPEARS and isinstance(test.subject, Value)]
    if said and any(test not in moment.appeared for test in messages):
        return Verdict(False, f"{verdict.why}; the screen says {max((t.text for t in said), key=len)[:200]!r}", True)
    return verdict


def _has_password(scene: Scene) -> bool:
    return any(map(is_for_secrets, scene.tokens))


def failed_request(check: Check, moment: Observation) -> Verdict | None:
    """A refusal, if a request that would change something has failed more often than the check allows."""
    for method in {request.method for request in writes(moment.requests)}:
        failed = [request for request in writes(moment.requests) if request.method == method and has_failed(request)]
        if len(failed) > sum(test.count for test in check if (test.subject, test.relation) == (method, syntax.FAILS)):
            answer = f"the server answered {failed[0].status}" if failed[0].status else "the server did not answer"
            return Verdict(False, f"its {method} failed: {answer}", is_refusal=True)
    return None


def news(moment: Observation) -> list[Token]:
    """The texts that the step brought, without what fields, tables and lists hold."""
    after, old = moment.after, {token.text for scene in moment.befores for token in scene.tokens}
    texts = [t for t in open_to_clicks(after) if t.kind == "text" and not t.flags & {"value", "menu", "outside", "cut"}]
    fresh = [token for token in texts if token.text not in old and not column_of(after, token)]
    return fresh if is_exact(after) else [t for t in fresh if not any(same_label(t.text, text) for text in old)]


def errors(moment: Observation) -> list[Token]:
    """The new sentences that are red or speak of a failure. The words of today's values do not count."""
    given = {word for value in moment.env.values.values() for word in split_words(value)[0]}
    own = {t: [w for w in t.text.split() if set(split_words(w)[0]) - given] for t in news(moment)}
    sentences = (t for t in own if not t.flags & {"data", "content", "link"} and (own[t][1:] or "message" in t.flags))
    return [token for token in sentences if "alert" in token.flags or says(" ".join(own[token]), FAILING)]


def judge_test(test: Test, moment: Observation) -> Verdict:
    subject, said = test.subject, with_values(test, moment.env.values)
    if isinstance(subject, str):
        return _sent(test, moment)
    if test.value is not None:
        return _compare(test, moment, said)
    if test.relation == syntax.CHANGES and isinstance(subject, Target):
        return _changed(subject, moment, said)
    now = _instances(subject, moment.after, moment.env)
    name = said.rpartition(f" {test.relation}")[0]
    if test.relation == syntax.GONE:
        return _gone(subject, moment, now, name)
    if test.relation == syntax.ENABLED:
        is_enabled = any("disabled" not in token.flags for token in now)
        return Verdict(is_enabled, said if is_enabled else f"{name} should have become enabled, but has not")
    if not now:
        may_be_elsewhere = isinstance(subject, Target) and _may_be_elsewhere(subject, moment)
        missing = "did not appear" if test.relation == syntax.APPEARS else "is not there"
        return Verdict(None if may_be_elsewhere else False, f"{name} {missing}")
    if len(now) < test.count:
        return Verdict(False, f"{now[0].text!r} should be there {test.count} times")
    then = max((len(_instances(subject, scene, moment.env, True)) for scene in moment.befores), default=0)
    if test.relation == syntax.APPEARS and len(now) <= then and not _has_changed(now, moment):
        return Verdict(None, f"{name} was there before, and nothing else shows that it took")
    return Verdict(True, f"{now[0].text!r} {test.relation}" if isinstance(subject, Value) else said)


def _changed(target: Target, moment: Observation, said: str) -> Verdict:
    """Whether a value is another than before. It may be the same by chance, unless another text came in its place."""
    views = (moment.after, *moment.befores[:1])
    now, *then = ([reading_of(view, token).text for token in find(target, view, moment.env).tokens] for view in views)
    if now and then != [now]:
        return Verdict(True, said)
    why, came = f"{said.rpartition(' ')[0]} has not changed", news(moment)
    return Verdict(False, f"{why}, and the screen says {came[0].text!r}") if came else Verdict(None, why)


def _has_changed(now: list[Token], moment: Observation) -> bool:
    """Whether a message with a wildcard says something else than the last one did."""
    old = {token.text for scene in moment.befores for token in (*scene.tokens, *sentences(scene.tokens))}
    return any(token.text and not any(same_label(token.text, text) for text in old) for token in now)


def _instances(subject: Value | Target, scene: Scene, env: Env, even_behind: bool = False) -> list[Token]:
    """The tokens of a text or a control. A message in which a `{#1}` stands for 0 does not count."""
    if even_behind and scene.dialog:
        lit = tuple(replace(t, flags=t.flags - {"behind", "modal"}) for t in scene.tokens)
        scene = replace(scene, tokens=lit) if isinstance(subject, Value) else scene
    if isinstance(subject, Target):
        found = find(subject, scene, env)
        return found.tokens or (found.keys if not found.is_absent else [])
    pattern = matcher(subject, env.values, not is_exact(scene))
    numbers = {
        t: said.groupdict().values() if (said := fits(pattern, t.text)) else () for t in saying(subject, scene, env)
    }
    return [token for token in numbers if not any(number_in(number) == 0 for number in numbers[token])]


def _may_be_elsewhere(target: Target, moment: Observation) -> bool:
    """Whether a record that is not in view could be further down, or on another page."""
    scene, pager = moment.after, pager_on(moment.after)
    is_all = moment.is_whole or (is_exact(scene) and not scene.layout.scroll_areas)
    return is_record(target) and not (is_all and not (pager and (pager.next or pager.previous)))


def _gone(subject: Value | Target, moment: Observation, now: list[Token], name: str) -> Verdict:
    dialog, earlier = moment.after.dialog, [scene.dialog.text for scene in moment.befores if scene.dialog]
    if now:
        return Verdict(False, f"{name} is still there")
    if dialog and moment.befores and not any(same_label(dialog.text, title) for title in earlier):
        return Verdict(False, f"the dialog {dialog.text!r} opened")
    if moment.befores and isinstance(subject, Target) and is_record(subject):
        was_here = any(not find(subject, scene, moment.env).is_absent for scene in moment.befores)
        if _may_be_elsewhere(subject, moment) and not was_here:
            return Verdict(None, f"{name} may be out of view")
    return Verdict(True, f"{name} is gone")


def _compare(test: Test, moment: Observation, said: str) -> Verdict:
    assert test.value is not None and not isinstance(test.subject, str)
    wanted, scene = fill(test.value, moment.env.values), moment.after
    if isinstance(test.subject, Value):
        return Verdict(relates(fill(test.subject, moment.env.values), test.relation, wanted), said)
    found = find(test.subject, scene, moment.env)
    name = said.rpartition(f" {test.relation} ")[0]
    if len(found.tokens) != 1:
        return _not_found(test.subject, found, moment, name)
    text = reading_of(scene, found.token).text if found.token.kind not in ("checkbox", "icon") else "the opposite"
    holds = shows(scene, found.token, wanted) if test.relation == syntax.IS else relates(text, test.relation, wanted)
    if holds and any(_held(test.subject, before, moment.env, wanted) for before in moment.befores):
        return Verdict(None, f"{said}, but was so before")
    return Verdict(holds, said if holds else f"{name} should hold {wanted!r}, but holds {text!r}")


def _held(target: Target, scene: Scene, env: Env, wanted: str) -> bool:
    tokens = find(target, scene, env).tokens
    return len(tokens) == 1 and shows(scene, tokens[0], wanted) is True


def _not_found(target: Target, found: Found, moment: Observation, name: str) -> Verdict:
    assert found.obstacle is not None
    is_open = not found.is_absent or bool(found.keys) or _may_be_elsewhere(target, moment)
    return Verdict(None if is_open else False, f"{name} is {found.obstacle.value}")


def _sent(test: Test, moment: Observation) -> Verdict:
    if test.subject == syntax.DOWNLOAD:
        has_come = moment.downloads >= test.count
        return Verdict(has_come, "a file was downloaded" if has_come else "no download has come")
    if moment.requests is None or test.relation == syntax.FAILS:
        return Verdict(None, "this desktop does not report requests" * (moment.requests is None))
    good = [r for r in moment.requests if r.method == test.subject and r.status is not None and not has_failed(r)]
    if len(good) >= test.count or (good and not moment.awaits_request):
        return Verdict(True, f"its {test.subject} succeeded ({good[0].status})")
    return Verdict(False, f"no {test.subject} {'has been answered' if moment.awaits_request else 'was sent'}")
