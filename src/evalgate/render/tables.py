"""What stands in plain view under the headline: the requirements and the findings."""

from evalgate.model.findings import Finding
from evalgate.model.metrics import METRICS
from evalgate.model.report import ComparisonReport, Report, RequirementReport, Status
from evalgate.model.text import plural, quote
from evalgate.render.blocks import TextTable, Tone
from evalgate.render.diagnostics import describe_example, location
from evalgate.render.figures import (
    amount,
    as_settled,
    bar,
    beside_limit,
    demand,
    level,
    likely_range,
    metric_of,
    slice_words,
)
from evalgate.render.headline import BADGES, DECISION_TONES, by_urgency
from evalgate.render.pool import evidence_note
from evalgate.render.reasons import STATUS_ORDER

STATUS_BADGES: dict[Status, str] = {
    "met": "✅ Met",
    "failed": "❌ Failed",
    "inconclusive": "🟡 Not proven",
    "skipped": "➖ Skipped",
}
STATUS_TONES: dict[Status, Tone] = {"met": "good", "failed": "bad", "inconclusive": "unsure", "skipped": "muted"}
_SOURCES = {"policy": "", "base_policy": " (the base's policy)", "comparison": " (this change's claim)"}


def metric_title(name: str, item: ComparisonReport) -> str:
    title = METRICS[name].title
    if item.labelled_by == "model" and METRICS[name].needs_reference:
        return title.replace("the labels", "model labels") if "the labels" in title else f"{title}, by model labels"
    return title


def sorted_requirements(item: ComparisonReport) -> list[RequirementReport]:
    return sorted(item.requirements, key=lambda requirement: STATUS_ORDER.index(requirement.status))


def requirements_table(
    item: ComparisonReport, requirements: list[RequirementReport], with_bars: bool = True
) -> TextTable:
    header = ["", "Requirement", "Needs", "Current", "New", "Likely range"]
    if item.baseline is None:
        header.remove("Current")
    rows = [_row(item, as_settled(requirement), with_bars) for requirement in requirements]
    return TextTable(header, rows, [STATUS_TONES[requirement.status] for requirement in requirements])


def _row(item: ComparisonReport, requirement: RequirementReport, with_bar: bool) -> list[str]:
    metric = metric_of(requirement)
    stress = "**{}**" if requirement.status in ("failed", "inconclusive") else "{}"
    name = f"{stress.format(metric_title(metric.name, item))} (`{metric.name}`){slice_words(requirement)}"
    row = [STATUS_BADGES[requirement.status], name, demand(requirement) + _SOURCES[requirement.source]]
    if item.baseline:
        row.append(amount(metric, requirement.baseline.estimate) if requirement.baseline else "–")
    return [*row, _result(requirement, stress), _range(requirement, stress, with_bar)]


def _result(requirement: RequirementReport, stress: str) -> str:
    """The new judge's level and, for a paired rule, the change."""
    metric, figure = metric_of(requirement), requirement.candidate
    if requirement.estimate is None:
        return level(metric, figure)
    measured = stress.format(beside_limit(requirement, requirement.estimate))
    if requirement.form == "level":
        return level(metric, figure, measured)
    if requirement.settled_by == "pool":
        measured += " on the pool"
    return f"{level(metric, figure)}, {measured}"


def _range(requirement: RequirementReport, stress: str, with_bar: bool) -> str:
    if requirement.skip_reason == "first_judge":
        return "no earlier judge to compare with"
    if requirement.status == "skipped":
        return f"only {plural(requirement.units, 'unit')}"
    if requirement.basis == "estimate":
        told = ["no confidence claimed"]
    else:
        told = [likely_range(requirement, stress), bar(requirement) if with_bar else ""]
    told.append(evidence_note(requirement))
    if requirement.obstacle == "support":
        told.append(f"({requirement.units:,} of {requirement.support:,} units)")
    if requirement.unanswered:
        told.append(f"(without {requirement.unanswered:,} where the baseline broke)")
    return " ".join(filter(None, told))


def overview_table(report: Report) -> TextTable:
    rows = [
        [
            " ".join(BADGES[item.decision]) + ("" if item.decides else " (advice)"),
            quote(item.name, 60),
            quote(item.task, 30),
        ]
        for item in by_urgency(report)
    ]
    return TextTable(
        ["Decision", "Comparison", "Task"], rows, [DECISION_TONES[item.decision] for item in by_urgency(report)]
    )


def finding_line(item: Finding, told: bool = False) -> str:
    """`told` leaves out the words that the headline already has."""
    examples = f" See {'; '.join(map(describe_example, item.examples))}." if item.examples else ""
    if told:
        return f"The finding is `{item.code}`.{examples}"
    where = f" {quote(location(item))}" if item.file else ""
    icon = {"error": "⛔", "warning": "⚠️", "note": "ℹ️"}[item.severity]
    return f"{icon} `{item.code}`{where}: {item.message}{examples} {item.fix}"
