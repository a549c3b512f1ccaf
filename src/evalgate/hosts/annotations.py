"""A report's faults, each on the line that causes it."""

import posixpath
from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct

from evalgate.model.findings import NOWHERE, Finding, Place
from evalgate.model.report import ComparisonReport, Report, RequirementReport

AnnotationLevel = Literal["error", "warning", "notice"]


class Annotation(Struct, frozen=True):
    """The file is named from the top of the repository."""

    level: AnnotationLevel
    title: str
    lines: tuple[str, ...]
    place: Place = NOWHERE


class FaultWording(Struct, frozen=True):
    """The plain lines that tell of each sort of fault."""

    finding: Callable[[Finding], list[str]]
    requirement: Callable[[ComparisonReport, RequirementReport], list[str]]
    # Empty unless an approval is awaited.
    approval: list[str]


def annotate(report: Report, wording: FaultWording) -> list[Annotation]:
    """The faults that decide come first, and none comes twice."""
    found = []
    if wording.approval:
        found.append(Annotation("error", "evalgate: awaiting approval", tuple(wording.approval)))

    # What `blocks_on` lets through must not look like a failure.
    fault_level: AnnotationLevel = "warning" if report.gets_through else "error"
    for item in report.findings:
        found.append(_of_finding(item, fault_level, NOWHERE, wording))
    for comparison in sorted(report.comparisons, key=lambda each: not each.decides):
        can_block = comparison.decides and not comparison.waiver
        found += _of_comparison(comparison, fault_level if can_block else "warning", wording)
    return [_from_top(annotation, report.root) for annotation in dict.fromkeys(found)]


def _of_finding(item: Finding, fault_level: AnnotationLevel, fallback: Place, wording: FaultWording) -> Annotation:
    levels: dict[str, AnnotationLevel] = {"error": fault_level, "warning": "warning", "note": "notice"}
    place = item.place if item.file else fallback
    return Annotation(levels[item.severity], f"evalgate: {item.code}", tuple(wording.finding(item)), place)


def _of_comparison(comparison: ComparisonReport, level: AnnotationLevel, wording: FaultWording) -> Iterator[Annotation]:
    own_file = Place(comparison.file, 1)
    for item in comparison.findings:
        yield _of_finding(item, level, own_file, wording)
    for status, verb in (("failed", "failed"), ("inconclusive", "is not proven")):
        for rule in comparison.requirements:
            if rule.status != status:
                continue
            place = own_file
            # A line of the base's policy is not that line of the change's.
            if rule.file and rule.source != "base_policy":
                place = Place(rule.file, rule.line, rule.column)
            title = f"{comparison.name}: {rule.metric} {verb}"
            yield Annotation(level, title, tuple(wording.requirement(comparison, rule)), place)


def _from_top(annotation: Annotation, root: str) -> Annotation:
    place = annotation.place
    if place.file is None:
        return annotation
    file = posixpath.normpath(posixpath.join(root, place.file))
    return Annotation(annotation.level, annotation.title, annotation.lines, Place(file, place.line, place.column))
