"""Adds the pool's word to what the labelled cases say."""

import numpy as np
from msgspec import Struct

from evalgate.gate.evaluate import Evaluation
from evalgate.model.pool import PoolNeed, PoolReport, PoolRuling
from evalgate.model.report import RequirementReport
from evalgate.model.requirement import Where
from evalgate.pool.needs import OpenRules
from evalgate.pool.order import in_traces
from evalgate.pool.route import PoolRoute
from evalgate.pool.rule import PoolRule, suits_pool
from evalgate.pool.two_judges import refuse_one_judge_twice


class PoolOutcome(Struct, frozen=True):
    report: PoolReport
    # The rules that more answers or labels could still settle, and what they need.
    open_rules: OpenRules
    need: PoolNeed | None


def settle_on_pool(route: PoolRoute, evaluation: Evaluation) -> PoolOutcome:
    """Updates the evaluation's reports."""
    still_open: list[tuple[PoolRule, Where]] = []
    differs = np.zeros(len(route.answered), bool)
    # Reports beyond the rules are of failures on earlier versions of the cases.
    for decided, report in zip(evaluation.rules, evaluation.requirements, strict=False):
        if report.status == "skipped" or not suits_pool(decided.requirement):
            continue
        report.off_pool = route.off_pool(decided.requirement, decided.where)
        if report.off_pool:
            continue
        rule = route.rule(decided)
        differs[rule.cases] |= rule.table.differs
        ruling = rule.ruling(route.references)
        _combine(report, ruling)
        if report.status == ruling.status == "inconclusive":
            still_open.append((rule, decided.where))

    if any(report.pool for report in evaluation.requirements):
        refuse_one_judge_twice(route)

    judge, criteria = route.terms.task.judge, route.terms.task.criteria
    summary = PoolReport(
        path=route.path,
        cases=in_traces(len(route.pool), criteria),
        spent=in_traces(route.unspent.start, criteria),
        answered=in_traces(len(route.answered), criteria),
        disagreements=int(differs.sum()),
        labels=int((~np.isnan(route.references)).sum()),
        errors=route.answers.errors,
        skipped=int(route.is_skipped.sum()),
        has_runner=bool(judge and judge.run),
    )
    # No label can save a candidate that is rejected.
    open_rules = OpenRules(route, [] if evaluation.decision == "rejected" else still_open)
    return PoolOutcome(summary, open_rules, open_rules.need(route.references, route.is_skipped))


def _combine(report: RequirementReport, ruling: PoolRuling) -> None:
    """A failure on either route decides. Otherwise either may meet the rule."""
    report.pool = ruling
    # The policy's minimum support is a demand on the labelled cases, which the pool cannot stand in for.
    is_supported = report.units >= report.support
    if report.status == "failed" or (report.status == "met" and ruling.status != "failed"):
        report.settled_by = "cases"
    elif ruling.status == "failed" or (ruling.status == "met" and is_supported):
        report.status, report.settled_by = ruling.status, "pool"
        report.obstacle = report.more_units = report.more_cases = None
        report.rerun_could_settle = False
    elif ruling.status == "met":
        lacking = report.support - report.units
        if report.more_units and report.more_cases:
            report.more_cases = -(-report.more_cases * lacking // report.more_units)
        report.obstacle, report.more_units = "support", lacking
