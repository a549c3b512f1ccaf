"""The line above the numbers: what they were measured on, and what should temper them."""

from evalgate.model.metrics import METRICS
from evalgate.model.report import CohortReport, ComparisonReport
from evalgate.model.text import joined, percent, plural, quote
from evalgate.render.pool import pool_line

_LABELS = {
    "human": "human labels",
    "verifiable": "verifiable labels",
    "model": "model labels",
    None: "labels of unstated origin",
}
_MOST_CLASSES = 6
_USUAL_CONFIDENCE = 0.95


def cohort_line(item: ComparisonReport) -> str:
    cohort = item.cohort
    if cohort is None:
        return ""
    parts = [
        _size(cohort) + _classes(item, cohort),
        _weights(item, cohort),
        _labels(item),
        _gaps(item, cohort),
        _looks(item),
        _same_judge(item),
        _rerun(item),
        _confidence(item),
        _unnamed_units(item),
        pool_line(item.pool) if item.pool else "",
    ]
    return " · ".join(part for part in parts if part)


def _size(cohort: CohortReport) -> str:
    if cohort.criteria:
        criteria = plural(len(cohort.criteria), "criterion", "criteria")
        return f"{criteria}, with {plural(cohort.cases, 'answer')} in {plural(cohort.units, 'independent unit')}"
    if cohort.units < cohort.cases:
        return f"{plural(cohort.cases, 'case')} in {plural(cohort.units, 'independent group')}"
    return plural(cohort.cases, "independent case")


def _classes(item: ComparisonReport, cohort: CohortReport) -> str:
    if not 0 < len(cohort.references) <= _MOST_CLASSES:
        return ""
    counts = []
    for name, count in cohort.references.items():
        # A verdict is our own word, and a label is text from a file.
        counts.append(f"{count:,} {name if item.kind == 'verdict' else quote(name, 30)}")
    return f" ({', '.join(counts)})"


def _weights(item: ComparisonReport, cohort: CohortReport) -> str:
    if cohort.units < cohort.cases and item.weight == "unit":
        return "every group counts the same"
    if item.max_unit_weight:
        return f"no group counts as more than {plural(item.max_unit_weight, 'case')}"
    return ""


def _labels(item: ComparisonReport) -> str:
    uses_labels = any(METRICS[name].needs_reference for name in item.metrics)
    return _LABELS[item.labelled_by] if uses_labels else ""


def _gaps(item: ComparisonReport, cohort: CohortReport) -> str:
    gaps = []
    if cohort.excluded:
        gaps.append(f"{cohort.excluded:,} excluded")
    if cohort.unresolved_references:
        gaps.append(f"{cohort.unresolved_references:,} unlabelled")
    if item.candidate.figures and item.candidate.figures.errors:
        gaps.append(plural(item.candidate.figures.errors, "judge error"))
    return ", ".join(gaps) or "none missing or excluded"


def _looks(item: ComparisonReport) -> str:
    if item.looks is None:
        return ""
    if left := item.looks.allowed - item.looks.at_least:
        return f"sealed holdout, with at most {plural(left, 'look')} left"
    return "the last look at the sealed holdout"


def _same_judge(item: ComparisonReport) -> str:
    new, old = item.candidate, item.baseline
    if not (old and new.fingerprint and old.fingerprint == new.fingerprint):
        return ""
    if old.blob == new.blob:
        return "**compared with its own results**"
    if item.purpose == "evaluator_comparison":
        return "**compared with another run of the same judge**"
    return ""


def _rerun(item: ComparisonReport) -> str:
    if item.candidate.reran or (item.baseline and item.baseline.reran):
        return "**declared a rerun** that gave the same results"
    return ""


def _confidence(item: ComparisonReport) -> str:
    if any(requirement.basis == "estimate" for requirement in item.requirements):
        return "**no confidence is claimed** where only the observed value is compared"
    if item.confidence != _USUAL_CONFIDENCE:
        return f"{percent(item.confidence, 2)} confidence"
    return ""


def _unnamed_units(item: ComparisonReport) -> str:
    unnamed = [name for name, report in item.metrics.items() if METRICS[name].unit == "amount" and not report.unit]
    return f"{joined(unnamed)} in the results' own units" if unnamed else ""
