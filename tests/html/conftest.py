import runpy

import pytest
from support import PROJECT

CHROMIUM = runpy.run_path(str(PROJECT / "scripts/chromium.py"))


@pytest.fixture(scope="session")
def tab():
    if not CHROMIUM["find"]():
        pytest.skip("Chromium is not on the PATH")
    with CHROMIUM["launch"]() as opened:
        yield opened
