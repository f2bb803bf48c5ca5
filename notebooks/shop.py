"""A small shop's stock in Datasette, a real web application, for lesson 10. Keep this file beside the notebooks."""

import json
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

WOODS, THINGS = ("Oak", "Pine", "Ash"), ("shelf", "stool", "frame", "door")
ADD = {
    "title": "Add a part",
    "sql": "insert into parts (name, price) values (:name, :price)",
    "write": True,
    "on_success_message": "The part was added",
}
SERVE = """
import os, sys, threading
from datasette.cli import cli
threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
cli()
"""
"""It ends when its input closes, which happens however the kernel ends."""


class Shop:
    """It serves this computer alone, from a temporary folder, until the kernel ends."""

    def __init__(self) -> None:
        self._temporary = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.folder = Path(self._temporary.name)
        self.log = self.folder / "delivery.log"
        self.restock()
        (self.folder / "metadata.json").write_text(json.dumps({"databases": {"shop": {"queries": {"add": ADD}}}}))
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.list_page, self.add_page = (f"http://127.0.0.1:{port}/shop/{page}" for page in ("parts", "add"))
        command = [sys.executable, "-c", SERVE, "shop.db", "-m", "metadata.json", "-p", str(port)]
        command += ["--setting", "default_page_size", "8", "--setting", "suggest_facets", "off"]
        with (self.folder / "log").open("w") as log:
            # In a group of its own, or to interrupt a cell would end it too.
            apart = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
            server = self._server = subprocess.Popen(
                command,
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=apart,
            )
        while "running on" not in (said := (self.folder / "log").read_text()):
            if server.poll() is not None:
                raise RuntimeError(f"Datasette did not start. Is it installed (pip install datasette)?\n{said}")
            time.sleep(0.1)

    def restock(self) -> None:
        """Put the first twelve parts back, and no others. The log of what was entered goes too."""
        self.log.unlink(missing_ok=True)
        names = [f"{wood} {thing}" for wood in WOODS for thing in THINGS]
        with closing(sqlite3.connect(self.folder / "shop.db")) as db, db:
            db.execute("create table if not exists parts (id integer primary key, name text, price text)")
            db.execute("delete from parts")
            rows = [(name, f"{4 + 37 * number % 120}.50") for number, name in enumerate(names)]
            db.executemany("insert into parts (name, price) values (?, ?)", rows)

    def parts(self) -> list[tuple[str, str]]:
        """The name and price of each part, from the database itself."""
        with closing(sqlite3.connect(self.folder / "shop.db")) as db:
            return db.execute("select name, price from parts order by id").fetchall()
