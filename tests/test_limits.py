"""Input past a limit is refused with that limit, in a short message."""

import re
from pathlib import Path

import pytest
import tiny
from tiny import tiny_screens  # noqa: F401

import memw_nb as mw
from memw_nb import limits
from memw_nb.rows.reader import FileOptions, read_rows


class Desktop:
    def screenshot(self):
        return tiny.frame(0).image

    def do(self, action):
        pytest.fail("it was sent")


def test_a_long_text_is_not_typed():
    with pytest.raises(mw.DesktopError, match="has 10,001 characters, and the limit is 10,000"):
        mw.record(Desktop(), "a task").do(mw.Type("x" * 10_001))


@pytest.mark.parametrize("words", [3_000, 40_000])
def test_a_long_task_gives_a_short_error(words):
    memory = tiny.memory()
    memory.add(tiny.session(0, task="other " * 3_000))
    with pytest.raises((ValueError, mw.MemwError), match=r"no task like|the limit is 20,000") as error:
        mw.routine(memory, "word " * words)
    assert len(str(error.value)) < 1000


def test_a_long_cell_is_named(tmp_path):
    (tmp_path / "rows.csv").write_text(f"name\nAda\n{'x' * (limits.CELL_CHARACTERS + 1)}\n")
    with pytest.raises(mw.FormatError, match=r"line 3.*the limit is 131,072 characters"):
        read_rows(tmp_path / "rows.csv", ["name"], [], FileOptions())


@pytest.mark.parametrize("depth", [102, 100_000])
def test_deep_json_is_named(tmp_path, depth):
    assert limits.parse_json("[" * 100 + "1" + "]" * 100)
    (tiny.session(0).save(tmp_path / "shown") / "steps.jsonl").write_text("[" * depth + "]" * depth + "\n")
    with pytest.raises(mw.FormatError, match="line 1: its JSON is nested too deeply: the limit is 100 levels"):
        mw.load(tmp_path / "shown")


def test_the_manual_states_each_limit():
    page = (Path(__file__).parents[1] / "docs" / "formats.md").read_text("utf-8").partition("## Limits")[2]
    stated = {int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", page)}
    values = {name: value for name, value in vars(limits).items() if name.isupper() and name != "MB"}
    assert [name for name, value in values.items() if not {value, value / limits.MB} & stated] == []
