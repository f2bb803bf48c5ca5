"""The manual's code runs as it is written, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import pytest

import memw_nb as mw

ROOT = Path(__file__).parents[1]
PAGES = {
    page: page.read_text("utf-8")
    for page in [ROOT / "README.md", ROOT / "datasets/README.md", *sorted(ROOT.glob("docs/*.md"))]
}
CODE = {page: blocks for page, text in PAGES.items() if (blocks := re.findall(r"```python\n(.*?)```", text, re.DOTALL))}
[README_CODE] = CODE.pop(ROOT / "README.md")


@pytest.mark.needs("chromium")
def test_the_readmes_chore_is_done_in_the_shop_of_lesson_10(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shop, names = runpy.run_path(ROOT / "notebooks/shop.py")["Shop"](), {}
    Path("delivery.csv").write_text("name,price\nYew box,21.00\n")
    exec(README_CODE.replace("http://localhost:8001/shop/add", shop.add_page), names)
    names["desk"].close()
    assert shop.parts()[12:] == [("Elm bench", "75.00"), ("Yew box", "21.00")]
    assert capsys.readouterr().out.strip() in PAGES[ROOT / "README.md"]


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


def test_each_example_in_the_page_on_routines_is_of_the_language():
    text = PAGES[ROOT / "docs/routines.md"]
    [whole] = re.findall(r"```routine\n(.*?)```", text, re.DOTALL)
    assert str(mw.Routine(whole)).split() == whole.split()
    places = {"Step": "{}", "Target": "click {}", "Form": "type {}", "Check": "wait then {}"}
    for heading, place in places.items():
        table = re.search(rf"^\| {heading} \|.*?\n\n", text, re.MULTILINE | re.DOTALL)[0]
        examples = [code for cell in re.findall(r"^\| (`.*?`) \|", table, re.M) for code in cell.split("`")[1::2]]
        assert len(examples) > 5
        for line in map(place.format, examples):
            assert str(mw.Routine(f"Try\n{line}")).split() == ["Try", "1", *line.split()]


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
