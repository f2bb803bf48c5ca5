"""Start each program with made-up documents. A web program is served on 127.0.0.1, and shown in Chromium."""

import json
import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path
from typing import Any

import memw_nb as mw
from memw_nb.desktop.display import wait_until

sys.path.append(str(Path(__file__).resolve().parents[1] / "photograph"))
from office import office_profile
from records import records


def office(name: str, home: Path, topic: dict[str, str]) -> list[str]:
    office_profile(home / ".profile")
    return ["soffice", f"--{name}", "--nologo", "--norestore", f"-env:UserInstallation={(home / '.profile').as_uri()}"]


def homebank(name: str, home: Path, topic: dict[str, str]) -> list[str]:
    lines = ['<homebank v="1.4" d="050600">', f'<properties title="{topic["word"]}" curr="1"/>']
    lines += ['<cur key="1" iso="EUR" name="Euro" symb="€" syprf="0" dchar="." gchar="," frac="2"/>']
    lines += [f'<account key="1" pos="1" type="1" curr="1" name="{topic["word"]} fund" initial="0"/>']
    for i, row in enumerate(records(topic["word"], 60), 1):
        lines += [
            f'<pay key="{i}" name="{row["name"]}"/>',
            f'<ope date="{date.today().toordinal() - i}" amount="{row["price"]}" account="1" payee="{i}" '
            f'wording="{row["item"]}"/>',
        ]
    (home / "books.xhb").write_text("\n".join([*lines, "</homebank>"]), "utf-8")
    (home / ".config/homebank").mkdir(parents=True)
    (home / ".config/homebank/preferences").write_text("[General]\nVersion=50600\nShowSplash=false\n")
    return ["homebank", str(home / "books.xhb")]


def tiddlywiki(home: Path, topic: dict[str, str], port: str) -> list[str]:
    rows = records(topic["word"], 14)
    notes = [f"!! {row['item']}\n\n{topic['two' if i % 2 else 'one']}\n\n* {row['name']}" for i, row in enumerate(rows)]
    tiddlers = [
        {"title": topic["word"], "text": "\n\n".join(notes[:4])},
        {"title": "Orders", "text": "".join(f"|{row['name']}|{row['item']}|{row['city']} |\n" for row in rows)},
    ]
    (home / "tiddlers").mkdir()
    (home / "tiddlers/notes.json").write_text(json.dumps(tiddlers))
    (home / "tiddlywiki.info").write_text(json.dumps({"themes": ["tiddlywiki/vanilla", "tiddlywiki/snowwhite"]}))
    return ["tiddlywiki", ".", "--listen", "host=127.0.0.1", f"port={port}"]


def node_red(home: Path, topic: dict[str, str], port: str) -> list[str]:
    nodes: list[dict] = [{"id": f"tab{i}", "type": "tab", "label": topic["word"] + " ab"[i]} for i in range(2)]
    for i, row in enumerate(records(topic["word"], 10)):
        place = {"z": f"tab{i % 2}", "x": 120 + 40 * i, "y": 60 + 30 * i}
        nodes.append({"id": f"node{i}", "type": "debug", "name": f"{row['item']} for {row['name']}", **place})
    (home / "flows.json").write_text(json.dumps(nodes))
    settings = {"uiHost": "127.0.0.1", "editorTheme": {"tours": False, "palette": {"catalogues": []}}}
    settings["telemetry"] = {"enabled": False, "updateNotification": False}
    (home / "settings.js").write_text(f"module.exports = {json.dumps(settings)}")
    return ["node-red", "--userDir", ".", "--port", port, "--settings", str(home / "settings.js"), "flows.json"]


def fava(home: Path, topic: dict[str, str], port: str) -> list[str]:
    rows = records(topic["word"], 60)
    accounts = [f"Expenses:{row['item'].split()[0].replace('é', 'e')}" for row in rows]
    lines = [f'option "title" "{topic["word"]}"', 'option "operating_currency" "EUR"']
    lines += [f"2019-01-01 open {account}" for account in ("Assets:Bank", *sorted(set(accounts)))]
    for row, account in zip(rows, accounts, strict=True):
        lines.append(f'{row["due"]} * "{row["name"]}" "{row["note"]}"\n  {account} {row["price"]} EUR\n  Assets:Bank')
    (home / "books.beancount").write_text("\n".join(lines) + "\n", "utf-8")
    return ["fava", "books.beancount", "-H", "127.0.0.1", "-p", port]


NATIVE = {"writer": office, "calc": office, "homebank": homebank}
SERVED = {"tiddlywiki": tiddlywiki, "node-red": node_red, "fava": fava}


@contextmanager
def started(name: str, desk: mw.VirtualDesktop, home: Path, topic: dict[str, str]) -> Iterator[Any]:
    """Run a program for the length of the block. Gives its Playwright page, or None for a native program."""
    if name in NATIVE:
        env = {"HOME": str(home), "SAL_USE_VCLPLUGIN": "gtk3"}
        desk.launch(NATIVE[name](name, home, topic), env=env, cwd=home, timeout=180)
        yield None
        return
    from playwright.sync_api import sync_playwright

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen(SERVED[name](home, topic, str(port)), cwd=home, stdout=subprocess.DEVNULL)
    try:
        wait_until(lambda: _answers(port), 120)
        env = {**os.environ, "DISPLAY": desk.display}
        options = {"executable_path": shutil.which("chromium"), "args": ["--start-maximized"], "env": env}
        with sync_playwright() as playwright, closing(playwright.chromium.launch(headless=False, **options)) as browser:
            page = browser.new_page(no_viewport=True, base_url=f"http://127.0.0.1:{port}/")
            page.goto("/", wait_until="networkidle", timeout=120_000)
            yield page
    finally:
        server.terminate()
        server.wait()


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
