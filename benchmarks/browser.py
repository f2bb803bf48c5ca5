"""The browser: forms submitted in a row while it is watched, idle and busy; and reading from a tree against pixels."""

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

import memw_nb as mw
from memw_nb.perception.tokenise import forget_screens, tokens_of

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


def main():
    given = options(__doc__).parse_args()
    results, count = Results("browser", given.quick, given.resume), 10 if given.quick else 500
    print(hardware())
    tree, pixels = results.once("reading", partial(reading, 1 if given.quick else 3))
    print(f"Reading a page: {tree:.3f} s from its tree, {pixels:.2f} s from pixels", flush=True)
    idle, busy = (results.once(f"busy={busy}", partial(submissions, count, busy)) for busy in (False, True))
    print(f"Faults in {count} submissions: {idle} idle, {busy} busy; tree to pixels {against(tree / pixels, 0.1)}")


if __name__ == "__main__":
    main()
