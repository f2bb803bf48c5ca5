"""Every public name is documented, its example runs, and docs/api.md says what the docstrings say."""

import doctest
import inspect
import re
import runpy
import shutil
from pathlib import Path

import pytest

import memw_nb as mw

DOCS = Path(__file__).parents[1] / "docs"
MAKER = runpy.run_path(DOCS / "make_reference.py")
PUBLIC = dict(MAKER["public"]())
WITH_EXAMPLES = PUBLIC | {
    f"{name}.{inner}": member
    for name, thing in PUBLIC.items()
    for inner, member in MAKER["members"](thing).items()
    if ">>>" in (member.__doc__ or "")
}
NEEDS = {
    "mw.LocalDesktop": ["Xvfb"],
    "mw.VirtualDesktop": ["Xvfb", "mousepad"],
    "mw.BrowserDesktop": ["chromium"],
    "mw.GymDesktop": ["chromedriver"],
}


def test_the_page_is_current_and_no_entry_is_empty():
    page = MAKER["reference"]()
    assert re.findall(r"^\*\*`(\S+).*`\*\* $", page, re.MULTILINE) == []
    assert (DOCS / "api.md").read_text("utf-8") == page, "run docs/make_reference.py"


@pytest.mark.parametrize("name", PUBLIC)
def test_it_describes_each_parameter_and_what_it_returns(name):
    thing, text = PUBLIC[name], inspect.getdoc(PUBLIC[name])
    described = re.findall(r"^\w.*", text.partition("Parameters\n")[2], re.MULTILINE)
    taken = re.findall(r"(?:^\(|, )(\w+)", MAKER["arguments"](thing))
    assert {word for word in taken if not word.isdigit()} <= {word for line in described for word in line.split(", ")}
    assert inspect.isclass(thing) or "Returns\n" in text


@pytest.mark.parametrize("name", [pytest.param(n, marks=pytest.mark.needs(*NEEDS.get(n, []))) for n in WITH_EXAMPLES])
def test_its_example_runs(name, sandbox, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    if name == "mw.LocalDesktop":  # never the screen of whoever runs the tests
        request.addfinalizer((screen := mw.VirtualDesktop()).close)
        monkeypatch.setenv("DISPLAY", screen.launch("mousepad").display)
        for variable in ("WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
            monkeypatch.delenv(variable, raising=False)
    for variable, program in (("MINIWOB_CHROME_BINARY", "chromium"), ("MINIWOB_CHROMEDRIVER", "chromedriver")):
        monkeypatch.setenv(variable, shutil.which(program) or program)
    text, names = inspect.getdoc(WITH_EXAMPLES[name]), {"sandbox": sandbox}
    exec(MAKER["SETUP"].replace("mw.Sandbox()", "sandbox"), names)
    example = doctest.DocTestParser().get_doctest(text, names, name, None, None)
    report = []
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example, out=report.append)
    assert tried and not failed, "".join(report)
