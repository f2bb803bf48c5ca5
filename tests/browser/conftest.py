from functools import partial

import pytest
from sites import Site

import memw_nb as mw


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with mw.BrowserDesktop(size=(700, 500), downloads=tmp_path_factory.mktemp("files") / "downloads") as desk:
        yield desk


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def show(site, desk):
    return partial(site.show, desk)
