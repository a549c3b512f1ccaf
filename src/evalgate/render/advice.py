"""What `plan` and `calibrate` say."""

import math

from evalgate.model.advice import Calibration, Plan, PlannedRequirement, PoolCost
from evalgate.model.metrics import METRICS
from evalgate.model.report import RequirementReport
from evalgate.model.text import about_as_many, command, percent, plural, quote
from evalgate.render.blocks import Block, Heading, TextTable
from evalgate.render.figures import amount, beside_limit, demand, size, slice_words, worst_case
from evalgate.render.tables import STATUS_BADGES


def plan_page(plan: Plan) -> list[Heading | Block]:
    header = ["Requirement", "Needs", "Units today", "Needed at best", "Tightest limit today", "Active judge"]
    return [
        Heading(2, f"Cases for {quote(plan.task)}"),
        (
            f"{plural(plan.cases, 'case')} in {plural(plan.units, 'independent unit')}, "
            f"at {percent(plan.confidence, 2)} confidence."
        ),
        TextTable(header, list(map(_plan_row, plan.requirements))),
        "At best means a flawless judge for a floor or a ceiling, an unchanged one for a regression or a shift, and "
        "a gain of twice the margin for an improvement. A real judge needs more.",
        "The tightest limit is one that the active judge would still meet in a rerun that changes 3% of its answers.",
        *_pool_plan(plan),
    ]


def _pool_plan(plan: Plan) -> list[Heading | Block]:
    if not plan.on_pool:
        return []
    shares = sorted({cost.disagreement for rule in plan.on_pool for cost in rule.costs})
    rows = []
    for rule in plan.on_pool:
        costs = {cost.disagreement: _pool_cost(cost) for cost in rule.costs}
        rows.append([f"`{rule.metric}`{slice_words(rule)}", demand(rule), *(costs.get(share, "–") for share in shares)])
    opening = "The task has no `pool`. With one, these rules would take about this much."
    if plan.pool_cases is not None:
        opening = f"The pool has {plural(plan.pool_cases, 'unspent case')}. These rules take about this much of it."
    return [
        Heading(2, "With a pool"),
        opening,
        TextTable(["Requirement", "Needs", *(f"Judges differ on {percent(share)}" for share in shares)], rows),
        "That gives an equal judge an 80% chance or, for an improvement, one that gains twice the margin. "
        "Each pool case takes two calls, one for each judge. Rules on the same cases share their labels. "
        "The labelled cases then have half of the error rate for these rules, and need about a quarter more units.",
    ]


def _pool_cost(cost: PoolCost) -> str:
    labels = plural(about_as_many(cost.labels), "label") if cost.labels else "no label"
    return f"{labels}, {about_as_many(cost.calls):,} calls"


def _plan_row(item: PlannedRequirement) -> list[str]:
    metric = METRICS[item.metric]
    lacking = (item.units_needed or 0) - item.units
    needed = f"{item.units_needed:,}" if item.units_needed else "depends on the results"
    return [
        f"`{item.metric}`{slice_words(item)}",
        demand(item),
        f"{item.units:,}" + (f" labelled `{metric.among}`" if metric.among else ""),
        needed + (f" (**{lacking:,} more**)" if lacking > 0 else ""),
        "–" if item.tightest_limit is None else _outward(item, item.tightest_limit),
        _standing(item.active) if item.active else "–",
    ]


def _outward(item: PlannedRequirement, limit: float) -> str:
    """Rounded to the lenient side, so that the limit holds as it is written."""
    metric = METRICS[item.metric]
    step = 0.001 if metric.unit == "rate" or not limit else 10.0 ** (math.floor(math.log10(abs(limit))) - 2)
    rounded = (math.floor if item.rule == "floor" else math.ceil)(limit / step) * step
    return amount(metric, rounded) if item.form == "level" else size(metric, rounded, item.form)


def _standing(item: RequirementReport) -> str:
    if item.skip_reason == "first_judge":
        return f"{STATUS_BADGES[item.status]}: no earlier judge"
    more = f", about {item.more_units:,} more" if item.more_units else ""
    return f"{STATUS_BADGES[item.status]} at {amount(METRICS[item.metric], item.estimate, item.form)}{more}"


def calibration_page(result: Calibration) -> list[Heading | Block]:
    values = ((key, getattr(result.thresholds, key)) for key in result.thresholds.__struct_fields__)
    setting = "`thresholds: {" + ", ".join(f"{key}: {value:.15g}" for key, value in values if value is not None) + "}`"
    rows = [
        [
            STATUS_BADGES[item.status],
            f"`{item.metric}`{slice_words(item)}",
            demand(item),
            beside_limit(item, item.estimate),
            worst_case(item),
        ]
        for item in result.requirements
    ]
    seen = f"sends **{percent(result.review_referral)}** of the {plural(result.cases, 'calibration case')} to a person"
    if result.meets_policy:
        title, reason = "These thresholds meet the policy", f"{setting} {seen}, the fewest of those that do."
        repin = command("evalgate", "pin", result.comparison)
        step = (
            "Put them under the task's `judge`. To qualify them, "
            f"remove any `phase` from {quote(result.comparison)}, and run {repin}."
        )
    else:
        title, reason = "No thresholds are shown to meet the policy", f"The nearest, {setting}, {seen}."
        step = "Add calibration cases where a requirement is not proven, or improve the judge."
    table = TextTable(["", "Requirement", "Needs", "Result", "Could be as bad as"], rows)
    return [Heading(2, title), reason, table, f"**Next:** {step}"]
