"""A report as a list of parts, which every readable format lays out in the same order."""

from collections.abc import Iterator
from enum import IntEnum

from msgspec import Struct

from evalgate.model.findings import Finding
from evalgate.model.report import ComparisonReport, Report
from evalgate.render.blocks import Block, Bullets, Details, Heading, first_few
from evalgate.render.details import changes_details, evidence_details, metrics_details
from evalgate.render.story import Story, alerts, asides, by_urgency, comparison_story, is_alert, report_story
from evalgate.render.tables import cohort_line, finding_line, overview_table, requirements_table, sorted_requirements

_OPEN_REQUIREMENTS = 15
_LISTED_FINDINGS = 15


class Weight(IntEnum):
    """Where space is short, the higher ones go first."""

    DECISION = 0
    OVERVIEW = 1
    REASON = 2
    NUMBERS = 3
    DETAIL = 4


class Part(Struct, frozen=True):
    weight: Weight
    content: list[Heading | Block | Details]
    comparison: ComparisonReport | None = None
    # What the content tells, for a medium that has its own form for findings.
    findings: tuple[Finding, ...] = ()


def page(report: Report) -> list[Part]:
    story = report_story(report)
    parts = [Part(Weight.DECISION, [Heading(2, story.title), *alerts(report), *_told(story), *asides(report)])]
    others = [item for item in report.findings if not is_alert(item)]
    problems = [item for item in others if item.severity == "error"]
    parts += _findings(problems, story, Weight.REASON)
    is_alone = len(report.comparisons) == 1 and comparison_story(report.comparisons[0], report) == story
    if len(report.comparisons) > 1:
        parts.append(Part(Weight.OVERVIEW, [overview_table(report)]))
    remarks = _findings([item for item in others if item.severity != "error"], story, Weight.NUMBERS)
    for item in by_urgency(report):
        own = comparison_story(item, report)
        if not is_alone:
            parts += remarks
            title = own.title if item.decides else f"{own.title} (advice: phase `{item.phase}` decides nothing)"
            parts.append(Part(Weight.REASON, [Heading(3, title), *([] if own == story else _told(own))], item))
            remarks = []
        parts += _comparison_parts(item, report, own, remarks)
        remarks = []
    return parts + remarks


def _told(story: Story) -> list[str]:
    return [story.reason, *([f"**Next:** {story.next}"] if story.next else [])]


def _findings(found: list[Finding], story: Story, weight: Weight, item: ComparisonReport | None = None) -> list[Part]:
    told = next((each for each in found if each.severity == "error" and each.message in story.reason), None)
    lines = [finding_line(each, told=each is told) for each in found]
    return [Part(weight, [Bullets(first_few(lines, _LISTED_FINDINGS))], item, tuple(found))] if lines else []


def _comparison_parts(item: ComparisonReport, report: Report, story: Story, remarks: list[Part]) -> Iterator[Part]:
    requirements = sorted_requirements(item)
    shown, folded = requirements[:_OPEN_REQUIREMENTS], requirements[_OPEN_REQUIREMENTS:]
    if shown:
        yield Part(Weight.NUMBERS, [cohort_line(item), requirements_table(item, shown)], item)
    yield from _findings(item.findings, story, Weight.NUMBERS, item)
    yield from remarks
    details = [Details(f"{len(folded):,} more requirements", [requirements_table(item, folded)])] if folded else []
    if item.changes:
        details += changes_details(item), metrics_details(item)
    yield from (Part(Weight.DETAIL, [section], item) for section in [*details, evidence_details(item, report)])
