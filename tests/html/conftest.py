import runpy
from functools import cache

import pytest
from pages import SCENES, Page
from support import PROJECT, Repo

BROWSERS = runpy.run_path(str(PROJECT / "scripts/browsers.py"))


def _launched(browser):
    if not BROWSERS["find"](browser):
        pytest.skip(f"{browser} is not on the PATH")
    with BROWSERS["launch"](browser) as tab:
        yield tab


@pytest.fixture(scope="session")
def chromium():
    yield from _launched("chromium")


@pytest.fixture(scope="session")
def firefox():
    yield from _launched("firefox")


@pytest.fixture(params=["chromium", "firefox"])
def tab(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def page(tmp_path_factory):
    """Each scene is checked once, whichever tests and browsers look at it."""

    @cache
    def made(name):
        repo = Repo.create(tmp_path_factory.mktemp(name))
        arguments = SCENES[name](repo) or ["check"]
        result = repo.run(*arguments, "--format", "json", "--output", "report.html", "--output", "report.md")
        return Page(repo, result.json)

    return made
