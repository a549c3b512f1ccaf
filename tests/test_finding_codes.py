"""The check that every finding code is shown by some test can itself fail, also when a worker runs the tests."""

import os
import subprocess
import sys

from support import PROJECT

CONFTEST = """
from finding_codes import FindingCodes

def pytest_configure(config):
    config.pluginmanager.register(FindingCodes())
"""
TESTS = """
import typing
import pytest
from evalgate.model.findings import Code
from finding_codes import note_output

@pytest.mark.parametrize("code", typing.get_args(Code))
def test_shows(code):
    note_output(f"The word {code}" if code == "usage" else f"error[{code}]")
    if code == "stale-pin":
        pytest.skip()
"""


def test_a_code_that_no_passing_test_shows_fails_the_run(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\ntestpaths = .\n")
    (tmp_path / "conftest.py").write_text(CONFTEST)
    (tmp_path / "test_codes.py").write_text(TESTS)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "xdist.plugin", "-n", "1", "--basetemp", tmp_path / "temp"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(PROJECT / "tests"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stdout + done.stderr
    assert "showed these findings: stale-pin, usage\n" in done.stdout
