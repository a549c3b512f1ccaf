"""A report's faults, each on the line that causes it."""

import posixpath
from collections.abc import Callable, Iterator
from typing import get_args

from msgspec import Struct

from evalgate.github.approvals import rerun_advice
from evalgate.github.runner import Annotation, Level
from evalgate.model.findings import NOWHERE, Finding, Place
from evalgate.model.report import ComparisonReport, Report, RequirementReport

# The runner shows no more of one level for a step.
_MOST_OF_A_LEVEL = 10


class Words(Struct, frozen=True):
    """The plain lines that tell of each sort of fault."""

    finding: Callable[[Finding], list[str]]
    requirement: Callable[[ComparisonReport, RequirementReport], list[str]]
    approval: str


def annotations(report: Report, words: Words) -> list[Annotation]:
    found = list(dict.fromkeys(_all(report, words)))
    return [
        annotation
        for level in get_args(Level)
        for annotation in [each for each in found if each.level == level][:_MOST_OF_A_LEVEL]
    ]


def _all(report: Report, words: Words) -> Iterator[Annotation]:
    # What `blocks_on` lets through must not look like a failure.
    fault: Level = "warning" if report.gets_through else "error"

    def of_finding(item: Finding, fault: Level, otherwise: Place) -> Annotation:
        levels: dict[str, Level] = {"error": fault, "warning": "warning", "note": "notice"}
        place = _from_top(report, item.place if item.file else otherwise)
        return Annotation(levels[item.severity], f"evalgate: {item.code}", tuple(words.finding(item)), place)

    if words.approval:
        yield Annotation("error", "evalgate: awaiting approval", (words.approval, rerun_advice(report)))
    yield from (of_finding(item, fault, NOWHERE) for item in report.findings)
    for comparison in sorted(report.comparisons, key=lambda each: not each.decides):
        level: Level = fault if comparison.decides and not comparison.waiver else "warning"
        own = Place(comparison.file, 1)
        yield from (of_finding(item, level, own) for item in comparison.findings)
        for status, verb in (("failed", "failed"), ("inconclusive", "is not proven")):
            for rule in (each for each in comparison.requirements if each.status == status):
                # A line of the base's policy is not that line of the change's.
                is_here = rule.file and rule.source != "base_policy"
                place = _from_top(report, Place(rule.file, rule.line, rule.column) if is_here else own)
                title = f"{comparison.name}: {rule.metric} {verb}"
                yield Annotation(level, title, tuple(words.requirement(comparison, rule)), place)


def _from_top(report: Report, place: Place) -> Place:
    if place.file is None:
        return place
    return Place(posixpath.normpath(posixpath.join(report.root, place.file)), place.line, place.column)
