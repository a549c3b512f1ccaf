"""`judged_by`: an application's verdict is only as good as the judge that another task qualified."""

from contextlib import suppress

from evalgate.config.workspace import Project
from evalgate.evidence.cohort import Cohort
from evalgate.evidence.table_cache import TableCache
from evalgate.gate.alpha import shared_alpha
from evalgate.gate.evaluate import evaluate
from evalgate.model.config import Record, Terms
from evalgate.model.findings import Finding, InvalidInputError, finding
from evalgate.model.metrics import METRICS
from evalgate.model.policy import Rules
from evalgate.model.report import MetricReport
from evalgate.model.requirement import compile_rules
from evalgate.model.text import command, number, percent, quote
from evalgate.records.active import active_fingerprint, latest, records_of_judge
from evalgate.records.resolve import load_arm


def judge_accuracy(tables: TableCache, project: Project, terms: Terms, record: Record) -> list[Finding]:
    """How the judge of this record's results did against the labels of the task that qualified it."""
    task = terms.task.judged_by
    qualifying = project.config.terms(task) if task else None
    if task is None or qualifying is None:
        return []
    at = terms.task_origin.at("judged_by")
    fingerprint = record.comparison.candidate.fingerprint or active_fingerprint(project, task)
    own = [item for item in records_of_judge(project, task, fingerprint) if item.comparison.is_qualification]
    measured = latest(project, own)
    cohort = load_arm(tables, project, measured, measured.comparison.candidate) if measured else None
    if measured and cohort and (words := _at_its_weakest(cohort, qualifying)):
        message = f"These results come from the judge of {quote(task)}, which in {quote(measured.name)} {words}."
        return [finding("judged-by", message, "", at, "note")]
    message = f"Nothing in {quote(task)} measures the judge of these results, so its miss rate is not known."
    fix = f"Qualify it there, with {command('evalgate', 'run', task)} or {command('evalgate', 'new', task)}."
    return [finding("judged-by", message, fix, at, "warning")]


def _at_its_weakest(cohort: Cohort, terms: Terms) -> str | None:
    """An average over the criteria would hide the one on which the judge misses most."""
    if cohort.cases.criteria:
        of_criteria = {name: _metrics(own, terms) for name, own in cohort.by_criterion().items()}
        bounds = {name: _least_recall(metrics) for name, metrics in of_criteria.items()}
        if known := {name: bound for name, bound in bounds.items() if bound is not None}:
            weakest = min(known, key=known.__getitem__)
            return f"{_how_it_did(of_criteria[weakest])}, on its weakest criterion, {quote(weakest)}"
    return _how_it_did(_metrics(cohort, terms))


def _least_recall(metrics: dict[str, MetricReport]) -> float | None:
    recall = metrics["recall"].candidate if "recall" in metrics else None
    return recall.lower if recall and recall.estimate is not None else None


def _metrics(cohort: Cohort, terms: Terms) -> dict[str, MetricReport]:
    # The gate measures nothing without a rule, and this one can be measured on any judge alone.
    any_rule = list(compile_rules({"error_rate": Rules(ceiling=1)}, terms.policy_origin, 1, "comparison"))
    with suppress(InvalidInputError):
        return evaluate(any_rule, cohort, terms.policy, shared_alpha(terms.policy)).metrics
    return {}


def _how_it_did(metrics: dict[str, MetricReport]) -> str | None:
    recall = metrics["recall"].candidate if "recall" in metrics else None
    if recall and recall.estimate is not None and recall.lower is not None:
        return (
            f"missed {percent(1 - recall.estimate)} of {recall.total:,} failures, "
            f"and could miss up to {percent(1 - recall.lower)}"
        )
    # Labels and scores have no failures to miss.
    for name, report in metrics.items():
        if report.claim == "correctness" and report.candidate and report.candidate.estimate is not None:
            shown = percent if METRICS[name].unit == "rate" else number
            return f"had {shown(report.candidate.estimate)} for `{name}`"
    return None
