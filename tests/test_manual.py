"""The manual's examples run as they are written."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize(
    ("page", "claim"),
    [("chores", "len(invoices) > 8"), ("rows", "list(results.status) == ['done', 'done']")],
)
def test_a_pages_code_runs(page, claim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    try:
        for code in re.findall(r"```python\n(.*?)```", (DOCS / f"{page}.md").read_text(encoding="utf-8"), re.DOTALL):
            exec(code, names)
        assert eval(claim, names)
    finally:
        names["desk"].close()
