"""The manual's code runs as it is written, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = {
    page: page.read_text("utf-8") for page in [ROOT / "README.md", ROOT / "datasets/README.md", *sorted(ROOT.glob("docs/*.md"))]
}
CODE = {page: blocks for page, text in PAGES.items() if (blocks := re.findall(r"```python\n(.*?)```", text, re.DOTALL))}


@pytest.mark.needs("Xvfb", "mousepad")
@pytest.mark.parametrize("page", CODE, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_code_runs(page, tmp_path, monkeypatch):
    """The pages assert their own results."""
    monkeypatch.chdir(tmp_path)
    names = {}
    try:
        for code in CODE[page]:
            exec(code, names)
    finally:
        if "desk" in names:
            names["desk"].close()


def anchors(text):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"^#+ (.*)", text, re.M)}


def test_every_link_and_every_page_named_in_the_source_exists():
    for page, text in PAGES.items():
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / path).resolve() if path else page
            assert target.exists() and (not anchor or anchor in anchors(PAGES[target])), (page.name, path, anchor)
    sources = [*ROOT.glob("memw_nb/**/*.py"), *ROOT.glob("benchmarks/**/*.py")]
    named = {name for file in sources for name in re.findall(r"docs/\w+\.md", file.read_text("utf-8"))}
    assert [name for name in named if not (ROOT / name).exists()] == []
