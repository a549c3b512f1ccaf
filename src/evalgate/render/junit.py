"""The report as JUnit XML. It holds a failure or an error exactly when the exit status is not 0."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal
from xml.etree import ElementTree

from msgspec import Struct, structs

from evalgate.model.findings import Finding
from evalgate.model.report import ComparisonReport, Report, RequirementReport
from evalgate.model.text import inert
from evalgate.render.figures import demand, slice_words
from evalgate.render.headline import alerts, approval_step, asides, comparison_headline, report_headline
from evalgate.render.inline import plain
from evalgate.render.next_step import next_step
from evalgate.render.reasons import reason
from evalgate.render.terminal import Diagnostics, terminal_text

Result = Literal["passed", "failure", "error", "skipped"]
_TIME = "0"  # a report holds no durations, and some readers show NaN for an absent one


class _Case(Struct, frozen=True):
    name: str
    result: Result
    kind: str
    message: str
    details: str = ""


def render_junit(report: Report) -> str:
    suites = [("evalgate", list(_overall(report)))]
    suites += ((f"evalgate.{item.name}", list(_comparison(item, report))) for item in report.comparisons)
    everything = [case for _, cases in suites for case in cases]
    top = ElementTree.Element("testsuites", {"name": "evalgate", **_counts(everything)})
    del top.attrib["skipped"]  # Jenkins's schema allows it only on a suite
    for name, cases in suites:
        suite = ElementTree.SubElement(top, "testsuite", {"name": inert(name), **_counts(cases)})
        suite.extend(_element(case, inert(name)) for case in _named_apart(cases))
    ElementTree.indent(top)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(top, "unicode")}\n'


def _counts(cases: list[_Case]) -> dict[str, str]:
    results = Counter(case.result for case in cases)
    counts = {"failures": results["failure"], "errors": results["error"], "skipped": results["skipped"]}
    return {name: str(count) for name, count in {"tests": len(cases), **counts}.items()} | {"time": _TIME}


def _named_apart(cases: list[_Case]) -> Iterator[_Case]:
    """GitLab keeps only one of the cases that share a name."""
    seen: Counter[str] = Counter()
    for case in cases:
        seen[case.name] += 1
        yield case if seen[case.name] == 1 else structs.replace(case, name=f"{case.name} ({seen[case.name]})")


def _element(case: _Case, suite: str) -> ElementTree.Element:
    element = ElementTree.Element("testcase", classname=suite, name=plain(case.name), time=_TIME)
    message = plain(case.message)
    if case.result == "passed":
        inner = ElementTree.SubElement(element, "system-out")
    else:
        inner = ElementTree.SubElement(element, case.result, message=message)
    if case.result in ("failure", "error"):
        inner.set("type", case.kind)
    inner.text = f"{message}\n{case.details}".rstrip()
    return element


def _lines(*sentences: str) -> str:
    return "\n".join(inert(plain(sentence)) for sentence in sentences if sentence)


def _blocks(report: Report) -> bool:
    """False when `blocks_on` lets every fault through."""
    return not report.gets_through


def _overall(report: Report) -> Iterator[_Case]:
    story = report_headline(report)
    result: Result = "error" if report.decision == "invalid_input" else "failure" if report.exit_code else "passed"
    warnings = (line for alert in alerts(report) for line in (alert.lead, *alert.items))
    details = _lines(*warnings, story.reason, story.next, *asides(report))
    yield _Case("decision", result, report.decision, story.title, details)
    yield from _findings(report.findings, _blocks(report))
    results: dict[str, Result] = {"given": "passed", "awaited": "failure", "not_rechecked": "skipped"}
    for approval in report.approvals:
        message = approval_step(report) if approval.status == "awaited" else " ".join(asides(report))
        yield _Case(f"approval by {approval.stage}", results[approval.status], "awaiting_approval", message)


def _findings(findings: list[Finding], binds: bool) -> Iterator[_Case]:
    for item in findings:
        fault: Result = "failure" if item.code == "unqualified-change" else "error"
        result: Result = "passed"
        if item.severity == "error":
            result = fault if binds else "skipped"
        yield _Case(item.code, result, item.code, item.message, terminal_text([Diagnostics([item])]))


def _comparison(item: ComparisonReport, report: Report) -> Iterator[_Case]:
    binds = _blocks(report) and item.decides and not item.waiver
    if item.waiver:
        story = comparison_headline(item, report)
        yield _Case("waiver", "skipped", "waived", story.title, _lines(story.reason, story.next))
    yield from _findings(item.findings, binds)
    for requirement in item.requirements:
        yield _requirement(item, requirement, binds)


def _requirement(item: ComparisonReport, requirement: RequirementReport, binds: bool) -> _Case:
    source = "" if requirement.source == "policy" else f" [{requirement.source}]"
    name = f"{requirement.metric} {demand(requirement)}{slice_words(requirement)}{source}"
    if requirement.skip_reason == "first_judge":
        return _Case(name, "skipped", "skipped", "There is no earlier judge to compare with.")
    if requirement.status == "skipped":
        return _Case(name, "skipped", "skipped", f"The slice has only {requirement.units:,} units.")
    if requirement.status == "met":
        return _Case(name, "passed", "met", reason(item, requirement))
    step = _lines(next_step(item, requirement))
    return _Case(name, "failure" if binds else "skipped", requirement.status, reason(item, requirement), step)
