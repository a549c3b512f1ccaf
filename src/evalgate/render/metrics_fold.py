"""The fold with every figure that was measured, under the question that it answers."""

from collections.abc import Iterator
from typing import NamedTuple

from evalgate.model.metrics import METRICS, Claim, Metric
from evalgate.model.report import ArmFigures, ArmReport, ComparisonReport, Figure, Percentiles
from evalgate.model.requirement import Form
from evalgate.model.text import number, quote
from evalgate.render.blocks import Block, Details, TextTable
from evalgate.render.figures import NOT_MEASURED, amount, in_unit, interval, level, likely_range, with_unit
from evalgate.render.tables import metric_title, sorted_requirements

# Each claim's name, and what follows it.
_QUESTIONS: dict[Claim, tuple[str, str]] = {
    "correctness": ("Correctness", "does it match the labels?"),
    "agreement": ("Agreement", "does it answer as the current one does? That does not make it right."),
    "repeatability": ("Repeatability", "does it agree with itself? That does not make it right."),
    "operation": ("Operation", "what does it take to run?"),
}
_BY_MODEL = ("Matches model labels", "the labels come from a model, so this shows only agreement with it.")
_NO_FIGURES = ArmFigures(repeats=0, orders=0, errors=0)


class _FigureRow(NamedTuple):
    title: str
    current: str
    new: str
    likely_range: str = ""
    change: str = ""
    is_required: bool = False


def metrics_details(item: ComparisonReport, with_confusion: bool = True) -> Details:
    blocks: list[Block] = []
    if item.cohort and item.cohort.criteria:
        blocks.append("These figures are over all the criteria together. Each requirement holds for each on its own.")
    for claim, (name, question) in _QUESTIONS.items():
        if claim == "correctness" and item.labelled_by == "model":
            name, question = _BY_MODEL
        if not any(report.claim == claim for report in item.metrics.values()):
            blocks.append(f"**{name}**: {NOT_MEASURED}.")
            continue
        rows = [*_metric_rows(item, claim), *_displayed_rows(item, claim)]
        blocks += [f"**{name}**: {question}", _figures_table(rows, has_baseline=item.baseline is not None)]
        if claim == "correctness" and with_confusion and (table := _confusion_table(item)):
            blocks.append(table)
    spend = NOT_MEASURED if item.spend is None else in_unit(number(item.spend, 4), _unit(item, "cost"))
    blocks.append(f"Total spend on this experiment: {spend}.")
    first_claim = "Model labels" if item.labelled_by == "model" else "Correctness"
    return Details(f"{first_claim}, agreement, repeatability and cost", blocks)


def _figures_table(rows: list[_FigureRow], has_baseline: bool) -> TextTable:
    header = ["", "Use", "New", "Likely range"]
    if has_baseline:
        header = ["", "Use", "Current", "New", "Likely range", "Change"]
    cells = []
    for row in rows:
        use = "**required**" if row.is_required else "shown only"
        if has_baseline:
            cells.append([row.title, use, row.current, row.new, row.likely_range, row.change])
        else:
            cells.append([row.title, use, row.new, row.likely_range])
    return TextTable(header, cells)


def _metric_rows(item: ComparisonReport, claim: Claim) -> Iterator[_FigureRow]:
    for name, metric in METRICS.items():
        if metric.claim != claim:
            continue
        title = f"{metric_title(name, item)} (`{name}`)"
        if name in item.metrics:
            yield _metric_row(item, title, with_unit(name, _unit(item, name)))
        elif metric.unit == "amount":  # a reviewer should not take a missing cost for no cost
            yield _FigureRow(title, NOT_MEASURED, NOT_MEASURED)


def _metric_row(item: ComparisonReport, title: str, metric: Metric) -> _FigureRow:
    report = item.metrics[metric.name]
    current = "–" if metric.against == "baseline" else level(metric, report.baseline)
    new_range = _range(item, metric, report.candidate, "level") if report.candidate else ""
    change = ""
    if figure := report.ratio or report.difference:
        form: Form = "ratio" if report.ratio else "difference"
        change = f"{amount(metric, figure.estimate, form)} ({_range(item, metric, figure, form)})"
    return _FigureRow(title, current, level(metric, report.candidate), new_range, change, report.required)


def _unit(item: ComparisonReport, metric: str) -> str | None:
    return item.metrics[metric].unit if metric in item.metrics else None


def _percentiles(item: ComparisonReport, span: Percentiles | None) -> str:
    if span is None:
        return NOT_MEASURED
    return in_unit(f"{number(span.p50)} / {number(span.p95)}", _unit(item, "latency"))


def _range(item: ComparisonReport, metric: Metric, figure: Figure, form: Form) -> str:
    """A number that a requirement holds keeps the range that decided it, so that no number has two."""
    for requirement in sorted_requirements(item):
        is_same_number = (requirement.metric, requirement.form) == (metric.name, form) and not requirement.slice
        if is_same_number and requirement.estimate == figure.estimate:
            return "no confidence claimed" if requirement.basis == "estimate" else likely_range(requirement)
    return interval(metric, figure, form)


def _displayed_rows(item: ComparisonReport, claim: Claim) -> list[_FigureRow]:
    """Figures that have no range, and that no rule can require."""
    new, old = _figures(item.candidate), _figures(item.baseline)
    if claim == "operation":
        times = {"Judge": (old.latency, new.latency), "Whole workflow": (old.workflow_latency, new.workflow_latency)}
        return [
            _FigureRow(f"{title} latency, p50 / p95", _percentiles(item, before), _percentiles(item, after))
            for title, (before, after) in times.items()
        ]

    coefficients: dict[str, tuple[float | None, float | None]] = {}
    if claim == "correctness":
        coefficients["F1"] = (old.f1, new.f1)
        coefficients["Cohen's kappa"] = (old.kappa, new.kappa)
        coefficients["Rank correlation"] = (old.rank_correlation, new.rank_correlation)
    elif claim == "agreement":
        coefficients["Cohen's kappa"] = (None, item.kappa_between_arms)
        coefficients["Rank correlation"] = (None, item.rank_correlation_between_arms)
    return [
        _FigureRow(title, _coefficient(before), _coefficient(after))
        for title, (before, after) in coefficients.items()
        if before is not None or after is not None
    ]


def _figures(arm: ArmReport | None) -> ArmFigures:
    return arm.figures if arm and arm.figures else _NO_FIGURES


def _coefficient(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}"


def _confusion_table(item: ComparisonReport) -> TextTable | None:
    new, old = _figures(item.candidate).confusion, _figures(item.baseline).confusion
    if not new:
        return None
    every_row = [*new.values(), *(old or {}).values()]
    outcomes = list(dict.fromkeys(outcome for row in every_row for outcome in row))

    def cell(label: str, outcome: str) -> str:
        before = f"{old[label].get(outcome, 0):,} → " if old else ""
        return f"{before}{new[label].get(outcome, 0):,}"

    corner = "Confusion, shown only (current → new)" if old else "Confusion, shown only"
    header = [corner, *(f"judged {quote(outcome, 30)}" for outcome in outcomes)]
    rows = [[f"labelled {quote(label, 30)}", *(cell(label, outcome) for outcome in outcomes)] for label in new]
    return TextTable(header, rows)
