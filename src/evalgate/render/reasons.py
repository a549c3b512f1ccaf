"""One requirement, told to a reviewer who knows no statistics."""

import math

from evalgate.model.metrics import METRICS
from evalgate.model.report import ComparisonReport, RequirementReport
from evalgate.model.text import plural
from evalgate.render.figures import (
    amount,
    as_settled,
    beside_limit,
    best_case,
    demand,
    fraction,
    metric_of,
    noun,
    slice_words,
    worst_case,
    worst_side,
)
from evalgate.render.movement import CORRECTNESS, trend
from evalgate.render.pool import pool_evidence, so_far

STATUS_ORDER = ("failed", "inconclusive", "met", "skipped")
_OWNERS = {
    "policy": "The policy needs",
    "base_policy": "The base's policy needs",
    "comparison": "The comparison claims",
}
_OBSTACLES = {
    "errors": "has gaps in its results",
    "baseline_errors": "has too few baseline results",
    "wrong_side": "seems to fall short",
    "largest_unit": "is held back by its largest group of cases",
    "no_cap": "cannot be proven without a `cap`",
}
_PAIRED_FAULTS = {
    "max_shift": "has drifted from the current {}",
    "min_improvement": "does not beat the current {} by enough",
    "max_regression": "is worse than the current {}",
}


def deciding_requirement(item: ComparisonReport) -> RequirementReport | None:
    """The first failure; else the open question that is hardest to settle; else the first that is met."""

    def rank(requirement: RequirementReport) -> tuple[int, float]:
        is_open = requirement.status == "inconclusive" and not requirement.rerun_could_settle
        units_needed = (requirement.more_units or math.inf) if is_open else 0
        return STATUS_ORDER.index(requirement.status), -units_needed

    first = min(item.requirements, key=rank, default=None)
    if first is None or first.status == "inconclusive" or not (item.cohort and item.cohort.criteria):
        return first
    # Every criterion has this rule, and the one that does worst on it decides.
    alike = [
        other
        for other in item.requirements
        if (other.metric, other.rule, other.status) == (first.metric, first.rule, first.status)
    ]
    return min(alike, key=_room_to_limit)


def _room_to_limit(requirement: RequirementReport) -> float:
    """From the worst end of its range. It is negative past the limit."""
    settled = as_settled(requirement)
    rooms = [math.inf]
    if settled.above is not None and settled.lower is not None:
        rooms.append(settled.lower - settled.above)
    if settled.below is not None and settled.upper is not None:
        rooms.append(settled.below - settled.upper)
    return min(rooms)


def broke_on_everything(item: ComparisonReport) -> bool:
    broken = item.metrics["error_rate"].candidate if "error_rate" in item.metrics else None
    return broken is not None and broken.estimate == 1


def fault(item: ComparisonReport, requirement: RequirementReport) -> str:
    if broke_on_everything(item):
        return "broke on every case"
    if requirement.status == "inconclusive":
        waits_for_labels = requirement.pool and item.pool_need and item.pool_need.step == "label"
        words = "needs labels" if waits_for_labels else "needs more cases"
        if requirement.obstacle in _OBSTACLES:
            words = _OBSTACLES[requirement.obstacle]
        elif any(trend(item, name) == "worse" for name in CORRECTNESS):
            words = f"is worse than the current {noun(item)}, and {words}"
    else:
        words = _PAIRED_FAULTS.get(requirement.rule, METRICS[requirement.metric].fault).format(noun(item))
    return words + slice_words(requirement)


def reason(item: ComparisonReport, requirement: RequirementReport) -> str:
    if broke_on_everything(item) and requirement.status != "met" and item.cohort:
        cases = plural(item.cohort.cases, "case")
        return f"The new {noun(item)} gave no usable answer on **any of the {cases}**, so its quality is unknown."
    told = f"{_observation(item, requirement)} {_OWNERS[requirement.source]} **{demand(requirement)}**"
    alike = sum(other.status == requirement.status for other in item.requirements)
    if requirement.status == "inconclusive":
        others = f"; {alike:,} requirements are not proven" if alike > 1 else ""
        return f"{told}, {_doubt(requirement)}.{so_far(requirement)} Nothing failed{others}."
    allowing = "and even allowing for chance"
    if requirement.settled_by == "pool":
        allowing = f"and {pool_evidence(requirement)} show that, even allowing for chance,"
        requirement = as_settled(requirement)
    if requirement.status == "failed":
        bound = f"no better than **{best_case(requirement)}**"
        tally = f" In all, {alike:,} requirements failed."
    else:
        bound = f"no worse than **{worst_case(requirement)}**"
        tally = " Both requirements are met." if alike == 2 else f" All {alike:,} requirements are met."
    if requirement.basis == "bound":
        told += f", {allowing} the true {_subject(requirement)} is {bound}"
    return f"{told}.{tally if alike > 1 else ''}"


def _observation(item: ComparisonReport, requirement: RequirementReport) -> str:
    metric = metric_of(requirement)
    figure = requirement.candidate
    is_level = requirement.form == "level"
    shown = beside_limit(requirement, figure.estimate) if is_level else amount(metric, figure.estimate)
    if figure.estimate is None:
        told = f"gave no usable `{metric.reads}`"
    elif figure.run_total is None and (counted := fraction(figure)):
        told = metric.telling.format(f"**{counted[0]} of {counted[1]}**") + f" ({shown})"
    else:
        told = metric.telling.format(f"**{shown}**" + (" of the" if metric.unit == "rate" else ""))
    told = f"The new {noun(item)} {told}{slice_words(requirement)}"
    if not is_level and requirement.baseline and requirement.estimate is not None:
        change = beside_limit(requirement, requirement.estimate)
        told += f", against {amount(metric, requirement.baseline.estimate)} for the current one: **{change}**"
    return told + "."


def _subject(requirement: RequirementReport) -> str:
    if requirement.form != "level":
        return "change"
    return "rate" if METRICS[requirement.metric].unit == "rate" else "mean"


def _doubt(requirement: RequirementReport) -> str:
    could_be = f"the true {_subject(requirement)} could be"
    worst = worst_case(requirement)
    side = "low" if worst_side(requirement) == "lower" else "high"
    extent = "anything" if worst == "unbounded" else f"as {side} as **{worst}**"
    match requirement.obstacle:
        case "support":
            return (
                f"on at least {plural(requirement.support, 'independent unit')}, "
                f"and there are only **{requirement.units:,}**"
            )
        case "baseline_errors":
            return (
                f"but the baseline has no result for **{plural(requirement.unanswered, 'case')}**, too many to compare"
            )
        case "errors":
            broken = max(figure.errors for figure in (requirement.candidate, requirement.baseline) if figure)
            return (
                f"and with no result for **{plural(requirement.candidate.errors or broken, 'case')}** "
                f"{could_be} {extent}"
            )
        case "largest_unit":
            return (
                f"but one group holds **{requirement.largest_unit:,}** of these cases, "
                f"and allowing for another as large that goes wrong, {could_be} {extent}"
            )
        case "no_cap":
            return "but no `cap` says how much one case can take, so a rare dear case, not seen here, could undo it"
        case "wrong_side":
            return f"but with so few cases that may be bad luck: {could_be} as good as **{best_case(requirement)}**"
    return f"and with so few cases {could_be} {extent}"
