"""When a page is ready, and which requests an action caused."""

import base64
import hashlib
import json
import threading
import time

import pytest
from sites import on

import memw_nb as mw
from memw_nb.recorder.watcher import Watcher
from memw_nb.sessions.frame import packed
from memw_nb.sessions.step import Request

pytestmark = pytest.mark.needs("chromium")
SAVE = "fetch('/save?key=canary', {method: 'POST', body: 'canary'})"
SPINNER = "<style>@keyframes turn { to { rotate: 1turn } } i { display: block; width: 20px; height: 20px; border: solid; animation: turn 1s infinite }</style>"


def button(script, name="Go"):
    return f'<button onclick="{script}">{name}</button><p id=out></p>'


def slow(seconds, body="answer", **headers):
    return lambda _: time.sleep(seconds) or (body, headers)


def sent(desk, back=1):
    return [(request.method, request.status) for request in desk.requests()[-back]]


@pytest.mark.parametrize(
    "script",
    [
        "fetch('/slow').then(r => r.text()).then(() => fetch('/slow')).then(() => out.textContent = 'Here')",
        "setTimeout(async () => { await (await fetch('/slow')).text(); out.textContent = 'Here' }, 900)",
        "x = new XMLHttpRequest; x.open('GET', '/slow'); x.onload = () => out.textContent = 'Here'; x.send()",
        "out.ariaBusy = true; out.textContent = '.'; setTimeout(() => { out.ariaBusy = false; out.textContent = 'Here' }, 1800)",
        "out.innerHTML = '<i></i>'; setTimeout(() => out.textContent = 'Here', 1800)",
        "out.animate({opacity: [0, 1]}, 700).onfinish = () => out.textContent = 'Here'",
        "soon = f => setTimeout(() => f(), 0); soon(() => soon(() => setTimeout(() => out.textContent = 'Here', 500)))",
        "with (new MessageChannel) { port1.onmessage = () => fetch('/slow').then(() => out.textContent = 'Here'); port2.postMessage(0) }",
        "location = '/next'",
        "window.open('/next')",
    ],
)
def test_ready_once_what_a_click_set_off_is_done(site, show, script):
    site.pages |= {"/slow": slow(0.4), "/next": slow(0.4, "<p>Here")}
    desk = show(SPINNER + button(script))
    desk.do(on(desk, "Go"))
    assert desk.wait_until_ready(20)
    assert "Here" in [node.name for node in desk.tree()]
    desk.do(mw.Key("ctrl+w"))


def test_not_ready_while_an_answer_is_held_back(site, show):
    release = threading.Event()
    site.pages["/save"] = lambda _: (release.wait(30) and "", {"Status": "500"})
    desk = show(button(f"out.textContent = 'Saved'; {SAVE}"))
    desk.do(on(desk, "Go"))
    assert not desk.wait_until_ready(0.5) and desk.expects_request()
    assert sent(desk) == [("POST", None)]
    release.set()
    assert desk.wait_until_ready(20) and not desk.expects_request()
    assert sent(desk) == [("POST", 500)]


def test_the_answer_to_a_message_on_a_socket_is_expected(site, show, wait_until):
    def socket(request):
        key = request.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest())
        request.wfile.write(b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n")
        request.wfile.write(b"Sec-WebSocket-Accept: %s\r\n\r\n" % accept)
        release.wait(30)
        request.wfile.write(b"\x81\x02no")
        request.rfile.read()  # until the browser hangs up

    release, site.pages["/socket"] = threading.Event(), socket
    script = "ws = new WebSocket(`ws://${location.host}/socket`); ws.onmessage = (e) => out.textContent = e.data"
    desk = show(button("ws.send('save')") + f"<script>{script}</script>")
    wait_until(lambda: desk.evaluate("ws.readyState") == 1)
    desk.do(on(desk, "Go"))
    assert desk.wait_until_ready(20) and desk.expects_request()
    release.set()
    wait_until(lambda: desk.evaluate("out.textContent") == "no")
    assert not desk.expects_request()


def test_a_page_that_never_rests_is_ready_and_its_polls_belong_to_no_action(site, show):
    def stream(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
        while True:  # until the browser hangs up
            request.wfile.write(b"data: tick\n\n")
            time.sleep(0.01)

    site.pages |= {"/poll": slow(0.1), "/stream": stream}
    desk = show(f"""{SPINNER}<i></i>{button("out.textContent = 'Saved'; setTimeout(() => out.remove(), 12000)")}
    <p id=clock><script>setInterval(() => fetch('/poll', {{method: 'POST', body: 'x'}}), 50)
    ;(async () => {{ for (;;) clock.textContent = await (await fetch('/poll?again')).text() + Date.now() }})()
    new EventSource('/stream').onmessage = () => {{ clock.title = Date.now(); setTimeout(() => 0, 900 * Math.random()) }}
    ;(function tick() {{ setTimeout(tick, 500 * Math.random()) }})()
    ;(function draw() {{ clock.style.margin = Math.random() + 'px'; requestAnimationFrame(draw) }})()</script>""")
    assert desk.wait_until_ready(20)
    desk.do(on(desk, "Go"))
    assert desk.wait_until_ready(10)
    assert "Saved" in [node.name for node in desk.tree()]  # the toast's timer was not waited for
    assert sent(desk) == []


def test_forms_redirects_beacons_and_failures(site, show):
    site.pages["/form"] = lambda _: ("", {"Location": "/next"})
    site.pages["/broken"] = lambda request: request.connection.close()
    site.pages["/next"] = "<img src=/picture>" + button("navigator.sendBeacon('/save', 'x'); fetch('/broken')")
    desk = show("<form method=post action=/form><button>Send</button></form>")
    for name in ("Send", "Go"):
        desk.do(on(desk, name))
        assert desk.wait_until_ready(20)
    desk.do(mw.Wait(0.01))
    assert sent(desk, 3) == [("POST", 303), ("GET", 200)]
    assert sorted(sent(desk, 2)) == [("GET", 0), ("POST", 200)] and sent(desk) == []


def test_several_requests_to_one_address_are_no_poll(show):
    desk = show(button(f"{SAVE}.then(() => {SAVE}).then(() => {SAVE})"))
    desk.do(on(desk, "Go"))
    assert desk.wait_until_ready(20) and sent(desk) == [("POST", 200)] * 3


def test_a_timer_that_waits_for_an_animation_runs_once(show):
    desk = show(button("out.animate({opacity: [0, 1]}, 900); setTimeout(() => out.textContent += 'Here', 901)"))
    desk.do(on(desk, "Go"))
    assert desk.wait_until_ready(20) and desk.evaluate("out.textContent") == "Here"
    assert desk.evaluate("new Promise(go => setTimeout(() => go(out.textContent), 1000))") == "Here"


def test_a_look_in_one_exchange_is_the_screenshot_and_the_tree(show):
    desk = show(button(""))
    frame = Watcher(desk).frame()
    assert frame == mw.Frame(desk.screenshot()) == mw.Frame(packed(frame).image) and list(frame.tree) == desk.tree()


def test_what_follows_a_confirmation_belongs_to_its_answer(show):
    desk = show(button(f"confirm('Sure?') && {SAVE}"))
    for action in (on(desk, "Go"), mw.Key("enter")):
        desk.do(action)
        assert desk.wait_until_ready(20)
    assert (sent(desk, 2), sent(desk)) == ([], [("POST", 200)])


@pytest.mark.parametrize(
    "late",
    [
        f"setTimeout(() => {SAVE}, 2500)",
        f"(async () => {{ for (let i = 0; i < 2; i++) await new Promise(go => setTimeout(go, 1250)); {SAVE} }})()",
        f"n = 5; t = setInterval(() => {{ if (!--n) {{ {SAVE}; clearInterval(t) }} }}, 500)",
    ],
)
def test_a_late_request_stays_with_its_step_in_a_folder_and_a_memory(show, tmp_path, late):
    desk = show(button(late) + button("out.textContent = 'Other'", "Next"))
    with mw.record(desk, "save", path=tmp_path / "session") as recording:
        recording.click("Go")
        desk.do(mw.Hover(300, 300))  # no step
        recording.click("Next")
    [(request,), none] = [step.requests for step in recording.session.steps]
    assert (request.method, request.status, none) == ("POST", 200, ()) and request.delay >= 2.4
    [loaded] = mw.load(tmp_path / "session")
    with mw.Memory(tmp_path / "memory") as memory:
        memory.add(loaded)
        assert memory.sessions[0].steps == loaded.steps == recording.session.steps
    merged = mw.Memory()
    merged.merge(tmp_path / "memory")
    assert merged.sessions[0].steps[0].requests == (request,)
    assert not any(b"canary" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


@pytest.mark.parametrize("leave", [lambda desk: desk.close(), lambda desk: desk.open("about:blank")])
def test_leaving_loses_no_save(site, leave):
    site.pages["/save"] = slow(0.7)
    with mw.BrowserDesktop(size=(300, 200)) as desk:
        site.show(desk, button(f"{SAVE}.then(() => fetch('/save', {{method: 'POST', body: 'second'}}))"))
        desk.do(on(desk, "Go"))
        leave(desk)
        assert site.posts == ["canary", "second"]


def test_only_the_last_actions_are_kept(show):
    desk = show("")
    for _ in range(60):
        desk.do(mw.Wait(0))
    assert desk.requests() == [[]] * 50


def test_a_session_with_a_bad_request_is_refused(show, tmp_path):
    step = mw.Step(mw.Frame(show("").screenshot()), mw.Key("enter"), requests=[Request("POST", None)])
    file = mw.Session("save", [step]).save(tmp_path / "session") / "steps.jsonl"
    assert mw.load(file.parent)[0].steps[0].requests == (Request("POST", None),)
    file.write_text(json.dumps(json.loads(file.read_text()) | {"requests": [{"method": "POST", "status": "ok"}]}))
    with pytest.raises(mw.FormatError, match="line 1: A request has"):
        mw.load(file.parent)
