"""Serve web programs on 127.0.0.1, and photograph the states of Roundup, whose pages differ mostly in their data."""

import os
import random
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import labels
from desktop import HERE, running, wait_for
from playwright.sync_api import Page, sync_playwright

PYTHON = Path(os.environ.get("SITES_PYTHON", sys.executable)).absolute()
# Twins: new_issue and new_issue_error by an error line, keyword and keyword_error too, user and new_user by the title.
COUNTS = {
    "issue_list": 15,
    "issue": 12,
    "user": 9,
    "new_issue": 7,
    "keyword": 5,
    "new_issue_error": 4,
    "new_user": 3,
    "keyword_error": 2,
    "search": 2,
    "password_reset": 1,
}
PEOPLE = ["Ada Okafor", "Bo Lind", "Chloé Marchand", "Dev Raman", "Eun-ji Park", "Farid Haddad", "Greta Voss",
          "Hugo Almeida", "Ines Kowalczyk"]  # fmt: skip
THINGS = ["Printer", "Payroll export", "Badge reader", "Nightly backup", "VPN", "Room calendar", "Invoice scanner"]
FAULTS = ["is slow", "stops after ten minutes", "shows the wrong date", "needs a new licence", "fails on Mondays"]
KEYWORDS = ["hardware", "billing", "network", "onboarding", "security"]
PASSWORD = "photograph"  # of a tracker that lasts as long as the run


def title(rng):
    return f"{rng.choice(THINGS)} {rng.choice(FAULTS)}"


def seed_commands():
    rng = random.Random(0)
    for i, person in enumerate(PEOPLE):
        login = f"{person[:2].lower()}{i}"
        yield (
            f'create user username={login} realname="{person}" address={login}@example.org roles=User '
            f"phone=555-01{rng.randrange(10, 99)} organisation={rng.choice(['Sales', 'Workshop', 'Accounts'])}"
        )
    yield from (f"create keyword name={name}" for name in KEYWORDS)
    for i in range(45):
        yield (
            f'create issue title="{title(rng)}" priority={rng.randint(1, 5)} status={rng.randint(1, 7)} '
            f"assignedto={3 + i % len(PEOPLE)} keyword={rng.choice(KEYWORDS)}"
        )
    yield from ("commit", "exit")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, port, **options):
    with running(command, stdout=subprocess.DEVNULL, **options) as server:

        def listening():
            if server.poll() is not None:
                raise RuntimeError(f"This ended; is its program installed for SITES_PYTHON? {server.args}")
            with socket.socket() as client:
                return client.connect_ex(("127.0.0.1", port)) == 0

        wait_for(listening, "the server", seconds=400)  # Wagtail has some 200 migrations
        yield


@contextmanager
def served(program):
    """Serve one of the programs in servers.py. Yields its address."""
    port = free_port()
    command = [PYTHON, HERE / "servers.py", program, str(port)]
    with tempfile.TemporaryDirectory() as scratch, serving(command, port, cwd=scratch):
        yield f"http://127.0.0.1:{port}/"


@contextmanager
def tracker(commands):
    """Serve a new tracker, filled by these commands to roundup-admin. Yields its address."""
    port = free_port()
    url = f"http://127.0.0.1:{port}/desk/"
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "desk")

        def admin(*args, stdin=""):
            command = [PYTHON.with_name("roundup-admin"), "-i", home, *args]
            subprocess.run(command, input=stdin, text=True, check=True, stdout=subprocess.DEVNULL)

        mail = f"mail_domain=example.org,mail_host=127.0.0.1,mail_debug={scratch}/mail.log"  # logged, never sent
        admin("install", "classic", "sqlite", f"tracker_web={url},{mail}")
        admin("initialise", PASSWORD)
        admin(stdin="\n".join(commands) + "\n")
        serve = [PYTHON.with_name("roundup-server"), "-n", "127.0.0.1", "-p", str(port)]
        if os.getuid() == 0:  # it will not serve as root, and drops to the user it is given
            subprocess.run(["chown", "-R", "nobody", scratch], check=True)
            serve += ["-u", "nobody"]
        with serving([*serve, f"desk={home}"], port):
            yield url


def visit(page: Page, url: str, state: str, i: int):
    """Bring the page to a state, with its i-th set of data."""
    rng = random.Random(f"{state}{i}")
    match state:
        case "issue_list":
            chosen = f"assignedto={3 + i}&@filter=assignedto" if i < 9 else f"status={i - 8}&@filter=status"
            page.goto(f"{url}issue?@columns=id,activity,title,creator,assignedto,status&@group=priority&{chosen}")
        case "issue":
            page.goto(f"{url}issue{1 + 3 * i}")
        case "user":
            page.goto(f"{url}user{3 + i}")
        case "new_issue" | "new_issue_error":
            page.goto(f"{url}issue?@template=item")
            if i or state == "new_issue_error":
                page.fill("[name=title]", title(rng))
                page.fill("[name='@note']", f"Reported by {rng.choice(PEOPLE)}.")
        case "new_user":
            page.goto(f"{url}user?@template=item")
            if i:
                page.fill("[name=realname]", rng.choice(PEOPLE))
                page.fill("[name=phone]", f"555-01{rng.randrange(10, 99)}")
        case "keyword" | "keyword_error":
            page.goto(f"{url}keyword{1 + i}")
            if state == "keyword_error":
                page.fill("[name=name]", KEYWORDS[-1 - i])  # taken
        case "search":
            page.goto(f"{url}issue?@template=search" + (f"&@search_text={rng.choice(THINGS)}" if i else ""))
        case "password_reset":
            page.goto(f"{url}user?@template=forgotten")
    if state.endswith("_error"):
        with page.expect_navigation():
            page.click("[name=submit_button]")
    if bool(page.locator(".error-message").count()) != state.endswith("_error"):
        raise RuntimeError(f"{page.url} is not the state {state}")


def photograph(folder: Path, quick: bool):
    folder.mkdir(parents=True, exist_ok=True)
    frames = {
        (state, f"data{i + 1}" if i else "base"): i
        for state, count in COUNTS.items()
        for i in range(min(count, 2) if quick else count)
    }
    paths = {(state, variant): folder / f"{state}.{variant}.png" for state, variant in frames}
    if missing := [frame for frame in frames if not paths[frame].exists()]:
        with tracker(seed_commands()) as url, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path="/usr/bin/chromium")
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.goto(url)
            page.fill("[name=__login_name]", "admin")
            page.fill("[name=__login_password]", PASSWORD)
            with page.expect_navigation():
                page.click("[type=submit][value=Login]")
            for frame in missing:
                visit(page, url, frame[0], frames[frame])
                paths[frame].write_bytes(page.screenshot())
    labels.write_frames(folder, (path.stem.split(".") for path in sorted(folder.glob("*.png"))))
