"""A report as sections. Each has a kind, by which a format places it, draws it or leaves it out."""

from typing import Literal

from msgspec import Struct

from evalgate.model.findings import Finding
from evalgate.model.report import ComparisonReport, Report, RequirementReport
from evalgate.model.text import plural, quote
from evalgate.render.blocks import Block, Bullets, Details, Heading, first_few
from evalgate.render.changes_fold import changes_details
from evalgate.render.cohort_line import cohort_line
from evalgate.render.criteria import criteria_table, has_criteria
from evalgate.render.evidence_fold import evidence_details
from evalgate.render.headline import (
    Headline,
    alerts,
    asides,
    by_urgency,
    comparison_headline,
    is_alert,
    report_headline,
)
from evalgate.render.metrics_fold import metrics_details
from evalgate.render.reviewing import change_line, reviewer_step
from evalgate.render.tables import finding_line, overview_table, requirements_table, sorted_requirements

_OPEN_REQUIREMENTS = 15
_LISTED_FINDINGS = 15
# Beside a table of criteria. Further remarks are folded.
_OPEN_REMARKS = 2

SectionKind = Literal[
    # Of the whole report
    "headline",
    "problems",
    "overview",
    "remarks",
    # Of one comparison
    "title",
    "requirements",
    "criteria",
    "findings",
    "notes",
    "more_requirements",
    "changes",
    "metrics",
    "evidence",
]
FOLDED: tuple[SectionKind, ...] = ("notes", "more_requirements", "changes", "metrics", "evidence")


class Section(Struct, frozen=True):
    kind: SectionKind
    blocks: list[Heading | Block | Details]
    comparison: ComparisonReport | None = None
    # What the blocks tell, for a format that has its own form for them.
    findings: tuple[Finding, ...] = ()
    requirements: tuple[RequirementReport, ...] = ()


def sections(report: Report) -> list[Section]:
    """In reading order. A section with nothing to say is left out."""
    headline = report_headline(report)
    findings = [item for item in report.findings if not is_alert(item)]
    problems = [item for item in findings if item.severity == "error"]
    remarks = [item for item in findings if item.severity != "error"]

    found = [_headline_section(report, headline), _findings_section("problems", problems, headline)]
    if len(report.comparisons) == 1 and headline.comparison is report.comparisons[0]:
        # The headline is this comparison's title, and its numbers come before any remark.
        found += _comparison_sections(report.comparisons[0], report, headline, remarks)
    else:
        if len(report.comparisons) > 1:
            found.append(Section("overview", [overview_table(report)]))
        found.append(_findings_section("remarks", remarks, headline))
        for item in by_urgency(report):
            own_headline = comparison_headline(item, report)
            found.append(_title_section(report, item, own_headline, is_told=headline.comparison is item))
            found += _comparison_sections(item, report, own_headline, [])
    return [section for section in found if section.blocks]


def _headline_section(report: Report, headline: Headline) -> Section:
    blocks: list[Heading | Block | Details] = [Heading(2, headline.title, headline.tone)]
    blocks += change_line(report, headline.comparison)
    blocks += [*alerts(report), *_paragraphs(headline), *asides(report)]
    blocks.append(f"**Reviewer:** {reviewer_step(report)}")
    return Section("headline", blocks)


def _paragraphs(headline: Headline) -> list[str]:
    if not headline.next:
        return [headline.reason]
    return [headline.reason, f"**Next:** {headline.next}"]


def _title_section(report: Report, item: ComparisonReport, headline: Headline, is_told: bool) -> Section:
    if item.is_outdated and item.decision == "accepted":  # its tick would contradict the verdict on the change
        title = f"{quote(item.name, 60)} is about another version of the judge, and does not qualify this one"
        return Section("title", [Heading(3, title, "unsure")], item)
    title = headline.title
    if not item.decides:
        title += f" (advice: phase `{item.phase}` decides nothing)"
    paragraphs = [] if is_told else [*change_line(report, item), *_paragraphs(headline)]
    return Section("title", [Heading(3, title, headline.tone), *paragraphs], item)


def _findings_section(
    kind: SectionKind, findings: list[Finding], headline: Headline, item: ComparisonReport | None = None
) -> Section:
    if not findings:
        return Section(kind, [], item)
    lines = [finding_line(finding, told=finding is headline.finding) for finding in findings]
    return Section(kind, [Bullets(first_few(lines, _LISTED_FINDINGS))], item, tuple(findings))


def _comparison_sections(
    item: ComparisonReport, report: Report, headline: Headline, remarks: list[Finding]
) -> list[Section]:
    if has_criteria(item):
        found = _criteria_sections(item, headline, remarks)
    else:
        found = _requirement_sections(item, headline, remarks)
    if item.changes:
        found.append(Section("changes", [changes_details(item)], item))
        found.append(Section("metrics", [metrics_details(item)], item))
    found.append(Section("evidence", [evidence_details(item, report)], item))
    return found


def _requirement_sections(item: ComparisonReport, headline: Headline, remarks: list[Finding]) -> list[Section]:
    requirements = sorted_requirements(item)
    shown, folded = requirements[:_OPEN_REQUIREMENTS], requirements[_OPEN_REQUIREMENTS:]
    found = []
    if shown:
        table = requirements_table(item, shown)
        found.append(Section("requirements", [cohort_line(item), table], item, requirements=tuple(shown)))
    found.append(_findings_section("findings", item.findings, headline, item))
    found.append(_findings_section("remarks", remarks, headline, item))
    if folded:
        found.append(_folded_requirements(item, folded))
    return found


def _criteria_sections(item: ComparisonReport, headline: Headline, remarks: list[Finding]) -> list[Section]:
    """The table of criteria takes most of a screen, so all else that can wait is folded."""
    findings = sorted([*item.findings, *remarks], key=lambda finding: finding.severity == "note")
    shown, folded = findings[:_OPEN_REMARKS], findings[_OPEN_REMARKS:]
    found = [
        Section("criteria", [cohort_line(item), criteria_table(item)], item),
        _findings_section("findings", shown, headline, item),
    ]
    if folded:
        lines = Bullets([finding_line(finding) for finding in folded])
        found.append(Section("notes", [Details(plural(len(folded), "more remark"), [lines])], item, tuple(folded)))
    return [*found, _folded_requirements(item, sorted_requirements(item))]


def _folded_requirements(item: ComparisonReport, requirements: list[RequirementReport]) -> Section:
    fold = Details(folded_requirements_summary(item, len(requirements)), [requirements_table(item, requirements)])
    return Section("more_requirements", [fold], item, requirements=tuple(requirements))


def folded_requirements_summary(item: ComparisonReport, count: int) -> str:
    if count == len(item.requirements):
        return "Every requirement, with its likely range"
    return plural(count, "more requirement")
