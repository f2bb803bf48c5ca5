"""Short demonstrations, shared by the agent's tests."""

import pytest

import memw_nb as mw

ENTRY = ["Reference", mw.Type("Order teal", "reference"), "Amount", mw.Type("18.25", "amount"), "Add entry"]
SCRIPTS = {
    "enter": ("ledger", ENTRY),
    'Enter "Order teal" at "18.25"': ("ledger", ENTRY),
    "export": ("reports", ["Export", "Excel", "Path", mw.Type("sales.xlsx", name="path"), "Save"]),
    "settings": ("dashboard", ["Settings", "Include tax in totals", "Apply"]),
    "move": ("customers", [("Cedar Hotels", "who"), "Edit", "City", mw.Key("ctrl+a"), mw.Type("Oslo", "city"), "Save"]),
    "delete": ("customers", [("Cedar Hotels", "who"), "Delete", "Delete"]),
    "reports": ("dashboard", ["Reports"]),
    "log in": ("login", [mw.Type("ada", "user"), "Password", mw.Type("demo-password", "password", True), "Log in"]),
}


@pytest.fixture(scope="session")
def shown(tmp_path_factory):
    """A task's demonstration, recorded when it is first asked for."""
    sessions = {}

    def shown(task):
        if task not in sessions:
            start, script = SCRIPTS[task]
            desk.reset(start=start, folder=tmp_path_factory.mktemp("shown"))
            with mw.record(desk, task) as recording:
                for line in script:
                    if isinstance(line, str):
                        recording.click(line)
                    else:
                        recording.click(line[0], name=line[1]) if isinstance(line, tuple) else recording.do(line)
            sessions[task] = recording.session
        return sessions[task]

    with mw.Sandbox() as desk:
        yield shown


@pytest.fixture
def knowing(shown):
    def knowing(*tasks, path=None):
        memory = mw.Memory(path)
        memory.add([shown(task) for task in tasks])
        return memory

    return knowing


@pytest.fixture
def on(sandbox):
    """A click on a control, by its true label."""

    def on(label):
        left, top, right, bottom = sandbox.truth()["controls"][label]
        return mw.Click((left + right) // 2, (top + bottom) // 2)

    return on
