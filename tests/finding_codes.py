"""Fails a run of the whole suite unless each finding code was shown by a command in some test that passed.

To cover a new code, run a command that reports it, through `support.evalgate`, as text or JSON.
"""

import re
import typing

import pytest

from evalgate.model.findings import Code

_SHOWN = re.compile(r'"code": ?"([a-z-]+)"|(?:error|warning|note)\[([a-z-]+)\]')
_in_this_test = set()


def note_output(text):
    _in_this_test.update(in_json or in_text for in_json, in_text in _SHOWN.findall(text))


class FindingCodes:
    def __init__(self):
        self.shown = set()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, call):
        report = yield
        if call.when == "call":
            # xdist sends a report's attributes from its worker to the process that ends the run.
            report.finding_codes = sorted(_in_this_test)
            _in_this_test.clear()
        return report

    def pytest_runtest_logreport(self, report):
        if report.passed:
            self.shown.update(getattr(report, "finding_codes", ()))

    def pytest_sessionfinish(self, session, exitstatus):
        missing = sorted(set(typing.get_args(Code)) - self.shown)
        if missing and exitstatus == pytest.ExitCode.OK and _judges_the_whole_suite(session.config):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
            terminal = session.config.pluginmanager.get_plugin("terminalreporter")
            terminal.write_line(f"\nFAILED: no test's command showed these findings: {', '.join(missing)}", red=True)


def _judges_the_whole_suite(config):
    narrowing = ("keyword", "markexpr", "deselect", "ignore", "ignore_glob", "lf", "stepwise", "collectonly")
    is_narrowed = config.args_source != pytest.Config.ArgsSource.TESTPATHS or any(
        config.getoption(name, None) for name in narrowing
    )
    return not is_narrowed and not hasattr(config, "workerinput")
