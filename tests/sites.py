"""Web servers for tests: a few pages of our own, and a real Datasette."""

import socket
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import memw_nb as mw

HEAD = "<!doctype html><meta charset=utf-8><body style='font: 16px DejaVu Sans; margin: 24px'>"


class Site(ThreadingHTTPServer):
    """`pages` maps a path to a body, or to a function of the request that gives a body and headers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.posts, self.url = {}, [], f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def show(self, desk, body, path="/"):
        self.pages[path] = body
        return desk.open(self.url + path)

    def handle_error(self, request, address):
        """A browser may hang up at any time."""

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(self.path.partition("?")[0], "Not found")
        body, headers = page(self) if callable(page) else (HEAD + page, {})
        self.send_response(int(headers.get("Status", 303 if "Location" in headers else 200)))
        for name, value in {"Content-Type": "text/html; charset=utf-8", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_POST(self):
        self.server.posts.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.do_GET()

    def log_message(self, *_):
        pass


def on(desk, name, /, kind=mw.Click, **options):
    """An action on the last thing of this name in the tree."""
    node = [node for node in desk.tree() if node.name == name][-1]
    left, top, right, bottom = node.ink if node.ink and node.role == "button" else node.box
    return kind((left + right) // 2, (top + bottom) // 2, **options)


def seen(desk):
    desk.wait_until_ready(20)
    return mw.perceive(mw.Frame(desk.screenshot(), desk.tree()))


def memory_of(*recordings):
    memory = mw.Memory()
    memory.add([recording.session for recording in recordings])
    return memory


@contextmanager
def datasette(folder, rows):
    with closing(sqlite3.connect(folder / "shop.db")) as db, db:
        db.execute("create table orders (id integer primary key, customer text, city text, total text)")
        db.executemany("insert into orders (customer, city, total) values (?, ?, ?)", rows)
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = spare.getsockname()[1]
    command = [sys.executable, "-m", "datasette", "shop.db", "-p", str(port), "--setting", "suggest_facets", "off"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/shop/orders"
        finally:
            server.kill()


MENUS = """<style>ul { display: none; margin: 0; padding: 0; list-style: none; position: absolute; background: #eee }
:hover > ul { display: block } li { padding: 10px; width: 140px } li ul { left: 160px; top: 0 }
button:hover { background: gold }</style>
<div style="position: absolute; left: 40px; top: 40px; width: 160px; line-height: 30px">Account
<ul><li>Settings<ul><li onclick="done.push('privacy')">Privacy</ul></ul></div>
<button style="position: absolute; left: 400px; top: 200px; width: 100px; height: 40px"
onclick="done.push(event.ctrlKey ? 'ctrl' : 'plain')">Plain</button><script>done = []</script>"""
"""Account is at (70, 55), Settings at (80, 95), Privacy at (240, 95), and Plain at (450, 220)."""
