"""The browser: forms submitted while it is watched; reading from a tree against pixels; rows against a script."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from harness import Results, against, hardware, options, seconds
from playwright.sync_api import sync_playwright

import memw_nb as mw
from memw_nb.desktop.web.settings import find_browser
from memw_nb.perception.tokenise import forget_screens, tokens_of
from memw_nb.recorder.watcher import Watcher

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from sites import HEAD, Site, datasette, on


def submissions(count, busy):
    """The faults: errors, and forms that the server had twice or never."""

    def form(_request):
        time.sleep(len(site.posts) % 10 * 0.005)  # so that a look meets each phase of the navigation
        return f"{HEAD}<title>{len(site.posts)}</title><form method=post action=/save><button>Save</button></form>", {}

    with ExitStack() as stack:
        for _ in range(os.cpu_count() * busy):
            stack.callback(subprocess.Popen([sys.executable, "-c", "while True: pass"]).kill)
        site, desk = stack.enter_context(Site()), stack.enter_context(mw.BrowserDesktop(size=(600, 400)))
        site.pages["/save"] = lambda request: form(request) if len(site.posts) % 2 else ("", {"Location": "/"})
        save, faults = on(site.show(desk, form), "Save"), 0
        for _ in range(count):
            expected, deadline = len(site.posts) + 1, time.monotonic() + 60
            try:
                desk.do(save)
                while desk.screenshot() and desk.tree()[0].name != str(expected) and time.monotonic() < deadline:
                    pass
                faults += len(site.posts) != expected or time.monotonic() > deadline
            except mw.DesktopError:
                faults += 1
                desk.open(site.url)
        return faults


def reading(repeats):
    """Seconds from a screenshot to its tokens, with nothing cached: by the tree, its fetching included; by pixels."""
    rows = [(f"Customer {i * 7919 % 1000}", ("Rome", "Oslo", "Lima")[i % 3], f"{i * 3.7:.2f}") for i in range(60)]
    with tempfile.TemporaryDirectory() as folder, datasette(Path(folder), rows) as url, mw.BrowserDesktop() as desk:
        times = []
        for page in [url, url.rpartition("/")[0], f"{url}/7", f"{url}?city=Rome&_facet=city"] * repeats:
            image = desk.open(page).screenshot()
            tokens_of(mw.Frame(image))  # loads the model
            forget_screens()
            fetching, frame = seconds(desk.tree), mw.Frame(image, desk.tree())
            tree = fetching + seconds(tokens_of, frame)
            forget_screens()
            times.append((tree, seconds(tokens_of, mw.Frame(image))))
        return [statistics.mean(column) for column in zip(*times, strict=True)]


FORM = """<label>Name <input id=n></label><label>Price <input id=p></label><p id=out></p><button onclick="fetch('/save',
{method: 'POST', body: n.value})
.then(() => { out.textContent = `Saved ${n.value}`; n.value = p.value = '' })">Save</button>"""


def resident(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def rows(count):
    """Seconds a row of five steps, each waited for and read; a script's; and the MB that our child process gains."""
    with Site() as site:
        site.pages |= {"/": FORM, "/save": lambda _: time.sleep(0.15) or ("", {})}
        with sync_playwright() as playwright, playwright.chromium.launch(executable_path=find_browser()) as browser:
            (page := browser.new_page()).goto(site.url)
            began = time.perf_counter()
            for i in range(20):
                page.fill("#n", f"Elm rack {i}")
                page.fill("#p", "107.25")
                page.click("button")
                page.get_by_text(f"Saved Elm rack {i}", exact=True).wait_for()
            script = (time.perf_counter() - began) / 20
        with mw.BrowserDesktop(site.url) as desk:
            watcher, sizes, began = Watcher(desk), [], time.perf_counter()
            screen = mw.perceive(watcher.frame())
            for i in range(count):
                for step in ("Name", mw.Type(f"Elm rack {i}"), "Price", mw.Type("107.25"), "Save"):
                    desk.do(mw.Click(*screen.find(step).point) if isinstance(step, str) else step)
                    desk.wait_until_ready(10)
                    screen = mw.perceive(watcher.frame())
                assert screen.find(f"Saved Elm rack {i}") and desk.requests()[-1][0].status == 200
                sizes.append(resident(desk._child.pid))
            return (time.perf_counter() - began) / count, script, sizes[-1] - sizes[count // 10]


def main():
    given = options(__doc__).parse_args()
    results, count = Results("browser", given.quick, given.resume), 10 if given.quick else 500
    print(hardware())
    tree, pixels = results.once("reading", partial(reading, 1 if given.quick else 3))
    print(f"Reading a page: {tree:.3f} s from its tree, {pixels:.2f} s from pixels", flush=True)
    ours, script, growth = results.once("rows", partial(rows, 10 if given.quick else 1000))
    print(f"A row: {ours:.2f} s, against a script's {script:.2f} s; the child grew by {growth:.0f} MB", flush=True)
    idle, busy = (results.once(f"busy={busy}", partial(submissions, count, busy)) for busy in (False, True))
    print(f"Faults in {count} submissions: {idle} idle, {busy} busy; tree to pixels {against(tree / pixels, 0.1)}")


if __name__ == "__main__":
    main()
