"""One requirement, told to a reviewer who knows no statistics."""

from evalgate.model.metrics import METRICS
from evalgate.model.report import ComparisonReport, RequirementReport
from evalgate.model.text import command, joined, number, plural
from evalgate.render.figures import (
    amount,
    beside_limit,
    best_case,
    demand,
    fraction,
    slice_words,
    worst_case,
    worst_side,
)

STATUS_ORDER = ("failed", "inconclusive", "met", "skipped")
_OWNERS = {
    "policy": "The policy",
    "base_policy": "The base's policy",
    "comparison": "The comparison's own claim",
}


def noun(item: ComparisonReport) -> str:
    return "system" if item.purpose == "system_comparison" else "judge"


def deciding_requirement(item: ComparisonReport) -> RequirementReport | None:
    """The first failure; else the open question that is hardest to settle; else the first that is met."""

    def rank(requirement: RequirementReport) -> tuple[int, float]:
        effort = (requirement.more_units or float("inf")) if requirement.status == "inconclusive" else 0
        return STATUS_ORDER.index(requirement.status), 0 if requirement.rerun_could_settle else -effort

    return min(item.requirements, key=rank, default=None)


def fault(item: ComparisonReport, requirement: RequirementReport) -> str:
    if requirement.status == "inconclusive":
        return {
            "errors": "has gaps in its results",
            "baseline_errors": "has too few baseline results",
            "wrong_side": "seems to fall short",
        }.get(requirement.obstacle or "", "needs more cases")
    if requirement.rule == "max_shift":
        return f"has drifted from the current {noun(item)}"
    if requirement.rule == "min_improvement":
        return "is not the improvement that it must be"
    return (
        f"is worse than the current {noun(item)}"
        if requirement.rule == "max_regression"
        else METRICS[requirement.metric].fault
    )


def _observation(item: ComparisonReport, requirement: RequirementReport) -> str:
    metric, figure = METRICS[requirement.metric], requirement.candidate
    shown = (
        beside_limit(requirement, figure.estimate)
        if requirement.form == "level"
        else amount(metric, figure.estimate)
    )
    counted = fraction(figure) if figure.run_total is None else None
    if figure.estimate is None:
        told = f"gave no usable `{metric.reads}`"
    elif counted:
        told = metric.telling.format(f"**{counted[0]} of {counted[1]}**") + f" ({shown})"
    else:
        told = metric.telling.format(f"**{shown}**" + (" of the" if metric.unit == "rate" else ""))
    told = f"The new {noun(item)} {told}{slice_words(requirement)}"
    if requirement.form != "level" and requirement.baseline and requirement.estimate is not None:
        change = beside_limit(requirement, requirement.estimate)
        told += f", against {amount(metric, requirement.baseline.estimate)} for the current one: **{change}**"
    return told + "."


def reason(item: ComparisonReport, requirement: RequirementReport) -> str:
    rule = f"{_OWNERS[requirement.source]} needs **{demand(requirement)}**"
    statuses = [other.status for other in item.requirements if other is not requirement]
    if requirement.status == "failed":
        others = (
            f" {plural(statuses.count('failed'), 'more requirement')} failed." if "failed" in statuses else ""
        )
        sure = (
            ""
            if requirement.basis == "estimate"
            else f", and even allowing for chance the truth is no better than **{best_case(requirement)}**"
        )
        return f"{_observation(item, requirement)} {rule}{sure}.{others}"
    if requirement.status == "inconclusive":
        others = (
            (
                f", and {statuses.count('inconclusive')} more "
                f"{'is' if statuses.count('inconclusive') == 1 else 'are'} not proven"
            )
            if "inconclusive" in statuses
            else ""
        )
        return f"{_observation(item, requirement)} {rule}, {_doubt(requirement)}. Nothing failed{others}."
    sure = (
        ""
        if requirement.basis == "estimate"
        else f", and even allowing for chance the truth is no worse than **{worst_case(requirement)}**"
    )
    count = statuses.count("met")
    others = (
        ""
        if not count
        else " The other requirement is met too."
        if count == 1
        else f" The other {count:,} requirements are met too."
    )
    return f"{_observation(item, requirement)} {rule}{sure}.{others}"


def _doubt(requirement: RequirementReport) -> str:
    subject = (
        "change"
        if requirement.form != "level"
        else "rate"
        if METRICS[requirement.metric].unit == "rate"
        else "mean"
    )
    worst = worst_case(requirement)
    extent = (
        f"as {'low' if worst_side(requirement) == 'lower' else 'high'} as **{worst}**"
        if worst != "unbounded"
        else "anything"
    )
    match requirement.obstacle:
        case "support":
            return (
                f"on at least {plural(requirement.support, 'independent unit')}, "
                f"and there are only **{requirement.units:,}**"
            )
        case "baseline_errors":
            return (
                f"but the baseline has no result for **{plural(requirement.unanswered, 'case')}**, "
                "too many to compare"
            )
        case "errors":
            unknown = plural(
                requirement.candidate.errors or (requirement.baseline.errors if requirement.baseline else 0),
                "case",
            )
            return f"and with no result for **{unknown}** the true {subject} could be {extent}"
        case "wrong_side":
            return (
                "but with so few cases that may be bad luck: "
                f"the true {subject} could be as good as **{best_case(requirement)}**"
            )
    return f"and with so few cases the true {subject} could be {extent}"


def next_step(item: ComparisonReport, requirement: RequirementReport) -> str:
    metric, repin = METRICS[requirement.metric], command("evalgate", "pin", item.name)
    cases = (
        ""
        if item.sealed or metric.unit == "amount"
        else f"See the cases with {command('evalgate', 'cases', item.name)}. "
    )
    if requirement.status == "failed":
        return (
            f"{cases}Improve the {noun(item)}, run it again, then run {repin}. "
            "If it must go in as it is, add a `waiver`."
        )
    if requirement.obstacle == "baseline_errors":
        return f"Run the baseline again where it broke, then run {repin}. If it cannot run any more, add a `waiver`."
    if requirement.obstacle == "errors":
        settles = " That could settle it." if requirement.rerun_could_settle else ""
        if metric.unit == "amount":
            return f"Fill in the missing `{metric.reads}` values, then run {repin}.{settles}"
        return f"Run the judge again where it broke, then run {repin}.{settles}"
    if requirement.more_units is None:
        return f"{cases}Improve the {noun(item)}: more cases would most likely confirm the shortfall."
    is_grouped = item.cohort is not None and item.cohort.units < item.cohort.cases
    unit = "independent group" if is_grouped else "case"
    sort = (
        f"{' with a case' if is_grouped else ''} labelled `{metric.among}`" if metric.among else ""
    ) + slice_words(requirement)
    wanted = (
        f"**{number(requirement.more_units)} more {unit}{'' if requirement.more_units == 1 else 's'}**{sort}"
    )
    is_exact = requirement.obstacle == "support"
    holds = "" if is_exact else f" (enough if {beside_limit(requirement, requirement.estimate)} holds)"
    return (
        f"Add {'' if is_exact else 'about '}{wanted}{holds}, in their own pull request. "
        f"Then run the judge on them, and {repin}."
    )


def movement(item: ComparisonReport) -> str:
    """The claims in which the candidate clearly differs from the baseline. They can point opposite ways."""
    correct = (
        ("closer to the model labels", "further from the model labels")
        if item.labelled_by == "model"
        else ("more correct", "less correct")
    )
    words = {
        ("order_consistency", "repeatability"): ("more consistent", "less consistent"),
        ("accuracy", "absolute_error"): correct,
        ("cost",): ("cheaper", "dearer"),
        ("latency",): ("faster", "slower"),
    }
    moves = [
        move
        for names, pair in words.items()
        if (move := next(filter(None, (_move(item, name, *pair) for name in names)), None))
    ]
    return f"Against the current {noun(item)} it is {joined(moves)}." if moves else ""


def _move(item: ComparisonReport, name: str, better: str, worse: str) -> str | None:
    metric, report = METRICS[name], item.metrics.get(name)
    if not (report and report.difference and report.candidate and report.baseline):
        return None
    rose, fell = (report.difference.lower or 0) > 0, (report.difference.upper or 0) < 0
    if not (rose or fell):
        return None
    levels = f"{amount(metric, report.baseline.estimate)} → {amount(metric, report.candidate.estimate)}"
    return f"**{better if rose == metric.higher_is_better else worse}** (`{name}` {levels})"
