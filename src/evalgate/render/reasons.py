"""One requirement, told to a reviewer who knows no statistics."""

import math

from evalgate.model.metrics import METRICS
from evalgate.model.report import ComparisonReport, RequirementReport
from evalgate.model.text import about_as_many, command, joined, plural, quote
from evalgate.render.figures import (
    amount,
    as_settled,
    beside_limit,
    best_case,
    demand,
    fraction,
    metric_of,
    slice_words,
    with_unit,
    worst_case,
    worst_side,
)
from evalgate.render.pool import new_pool_step, pool_evidence, pool_step, so_far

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
_CORRECTNESS = ("accuracy", "absolute_error")
_CLEAR_SAVING = 0.8
_PAIRED_FAULTS = {
    "max_shift": "has drifted from the current {}",
    "min_improvement": "does not beat the current {} by enough",
    "max_regression": "is worse than the current {}",
}


def noun(item: ComparisonReport) -> str:
    return "system" if item.purpose == "system_comparison" else "judge"


def deciding_requirement(item: ComparisonReport) -> RequirementReport | None:
    """The first failure; else the open question that is hardest to settle; else the first that is met."""

    def rank(requirement: RequirementReport) -> tuple[int, float]:
        is_open = requirement.status == "inconclusive" and not requirement.rerun_could_settle
        return STATUS_ORDER.index(requirement.status), -(requirement.more_units or math.inf) if is_open else 0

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


def _broke_on_everything(item: ComparisonReport) -> bool:
    broken = item.metrics["error_rate"].candidate if "error_rate" in item.metrics else None
    return broken is not None and broken.estimate == 1


def fault(item: ComparisonReport, requirement: RequirementReport) -> str:
    if _broke_on_everything(item):
        return "broke on every case"
    if requirement.status == "inconclusive":
        waits_for_labels = requirement.pool and item.pool_need and item.pool_need.step == "label"
        words = _OBSTACLES.get(requirement.obstacle or "", "needs labels" if waits_for_labels else "needs more cases")
        if requirement.obstacle not in _OBSTACLES and any(trend(item, name) == "worse" for name in _CORRECTNESS):
            words = f"is worse than the current {noun(item)}, and {words}"
    else:
        words = _PAIRED_FAULTS.get(requirement.rule, METRICS[requirement.metric].fault).format(noun(item))
    return words + slice_words(requirement)


def reason(item: ComparisonReport, requirement: RequirementReport) -> str:
    if _broke_on_everything(item) and requirement.status != "met" and item.cohort:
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
        bound, tally = (f"no better than **{best_case(requirement)}**", f" In all, {alike:,} requirements failed.")
    else:
        bound, tally = (
            f"no worse than **{worst_case(requirement)}**",
            f" {'Both' if alike == 2 else f'All {alike:,}'} requirements are met.",
        )
    if requirement.basis == "bound":
        told += f", {allowing} the true {_subject(requirement)} is {bound}"
    return f"{told}.{tally if alike > 1 else ''}"


def _observation(item: ComparisonReport, requirement: RequirementReport) -> str:
    metric, figure, is_level = metric_of(requirement), requirement.candidate, requirement.form == "level"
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
    worst, side = worst_case(requirement), "low" if worst_side(requirement) == "lower" else "high"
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


def advised(item: ComparisonReport, *words: str) -> str:
    """A command that must see the same base as the check did."""
    return command("evalgate", *words, *(["--base", item.base] if item.base else []))


def run_command(item: ComparisonReport) -> str:
    """The `run` that updates this comparison or, if it has merged, writes the next."""
    words = ["run", item.task]
    if not item.on_record and "/runs/" not in (item.candidate.path or ""):
        words += ["--name", item.name]
    if item.phase != "qualification":
        words += ["--phase", item.phase]
    return advised(item, *words)


def next_step(item: ComparisonReport, requirement: RequirementReport) -> str:
    """What the pool can do comes first, since it takes the fewest labels."""
    own_step = _step_without_pool(item, requirement)
    if item.pool and item.pool.errors and item.pool_need is None and requirement.status == "inconclusive":
        broken = plural(item.pool.errors, "pool case")
        return f"Run the judges again on the {broken} where one broke, since each counts at its worst. {own_step}"
    if item.pool_need is None or item.on_record or _broke_on_everything(item) or requirement.rerun_could_settle:
        return own_step
    is_paired = (
        requirement.rule in ("max_regression", "min_improvement") and METRICS[requirement.metric].needs_reference
    )
    if item.pool is None:
        if is_paired and requirement.obstacle in ("few_units", "wrong_side"):
            return f"{new_pool_step(item)} Without a pool: {own_step[0].lower()}{own_step[1:]}"
        return own_step
    go_on = advised(item, "run") if item.pool.has_runner else advised(item, "pin", item.name)
    step = pool_step(item.pool_need, item.pool, advised(item, "label", item.task), go_on)
    if requirement.pool and requirement.pool.status == "inconclusive":
        return step
    return f"{own_step} The pool can settle the paired rules. {step}"


def _step_without_pool(item: ComparisonReport, requirement: RequirementReport) -> str:
    metric, repin = METRICS[requirement.metric], advised(item, "pin", item.name)
    if item.on_record:
        repin = advised(item, "new", item.task, "--candidate", "RESULTS")
    if item.can_run:
        repin = run_command(item)
    # `run` makes the calls itself.
    rerun = "" if item.can_run else "run the judge again, "
    if _broke_on_everything(item):
        return (
            "Read the errors in its results: a missing key, a wrong model name or an answer that does not parse "
            f"breaks every call. Mend that, {rerun}then run {repin}."
        )
    if requirement.obstacle == "no_cap":
        most = "the token limit times the price" if metric.name == "cost" else "the timeout"
        return (
            f"Add `cap:` beside the rule in {quote(requirement.file, 100)}, with the most that one case can take: "
            f"{most}, times the attempts. Or add `basis: estimate`, which compares the observed values and needs none."
        )
    if requirement.obstacle == "largest_unit":
        weight = requirement.suggested_unit_weight or 1
        return (
            f"With `max_unit_weight: {weight}` in the policy, no group counts as more than {plural(weight, 'case')}, "
            "and this rule is met. That changes what is measured, so it needs approval as a loosening. "
            f"Or label {_more_cases(item, requirement)}."
        )
    if item.can_run and requirement.obstacle in ("baseline_errors", "errors") and metric.unit != "amount":
        settles = " That could settle it." if requirement.rerun_could_settle else ""
        return f"Run {repin}, which asks again where a judge broke.{settles}"
    if requirement.obstacle == "baseline_errors":
        return f"Run the baseline again where it broke, then run {repin}. If it cannot run any more, add a `waiver`."
    if requirement.obstacle == "errors":
        mend = (
            f"Fill in the missing `{metric.reads}` values"
            if metric.unit == "amount"
            else "Run the judge again where it broke"
        )
        return f"{mend}, then run {repin}." + (" That could settle it." if requirement.rerun_could_settle else "")
    if requirement.more_units is not None:
        judges = f"both {noun(item)}s" if item.baseline else f"the {noun(item)}"
        copy = " (for the baseline, to a copy that you name in the comparison)" if item.baseline else ""
        label = f"Label {_more_cases(item, requirement)}, and add them to the cases in a pull request of their own."
        if item.can_run:
            return f"{label} Once that has merged, run {repin}."
        return f"{label} Then merge that in, run {judges} on them, add the rows to the results{copy}, and run {repin}."
    if requirement.source == "comparison":
        return f"Lower the claim to what is shown, or improve the {noun(item)} and run {repin}."
    look = "" if item.sealed or metric.unit == "amount" else f"See the cases with {_cases_command(item, requirement)}. "
    last = (
        "If it must go in as it is, add a `waiver`."
        if requirement.status == "failed"
        else "More cases would probably confirm the shortfall."
    )
    return f"{look}Improve the {noun(item)}, {'' if item.can_run else 'run it again, '}then run {repin}. {last}"


def _cases_command(item: ComparisonReport, requirement: RequirementReport) -> str:
    words = ["evalgate", "cases", item.name]
    if isinstance(criterion := (requirement.slice or {}).get("criterion"), str):
        words += ["--where", f"criterion={criterion}"]
    return command(*words)


def _more_cases(item: ComparisonReport, requirement: RequirementReport) -> str:
    """Counted in cases drawn like today's, since nobody can pick them by a label that they do not have yet."""
    cases = requirement.more_cases or requirement.more_units or 0
    units = math.ceil(cases * item.cohort.units / item.cohort.cases) if item.cohort else cases
    wanted = f"about **{plural(about_as_many(cases), 'more case')}**"
    if units < cases:
        wanted += f" in {plural(about_as_many(units), 'new group')}"
    if requirement.obstacle != "support":
        wanted += f" (enough if {beside_limit(requirement, requirement.estimate)} holds)"
    if item.pool and cases <= item.pool.cases - item.pool.spent:
        wanted += f" with {command('evalgate', 'label', item.task, '--sample', str(about_as_many(units)))}"
    return wanted


def movement(item: ComparisonReport) -> str:
    """The claims in which the candidate clearly differs from the baseline. They can point opposite ways."""
    by_model = "closer to the model labels", "further from the model labels"
    words = {
        ("order_consistency", "repeatability"): ("more consistent", "less consistent"),
        _CORRECTNESS: by_model if item.labelled_by == "model" else ("more correct", "less correct"),
        ("cost",): ("cheaper", "dearer"),
        ("latency",): ("faster", "slower"),
    }
    moves = []
    for names, (better, worse) in words.items():
        moves += [move for name in names if (move := _move(item, name, better, worse))][:1]
    return f"Over all cases it is {joined(moves)} than the current {noun(item)}." if moves else ""


def trend(item: ComparisonReport, name: str) -> str | None:
    """`better` or `worse`, where the whole range of the change over all cases is on that side."""
    difference = item.metrics[name].difference if name in item.metrics else None
    if difference is None:
        return None
    rose, fell = (difference.lower or 0) > 0, (difference.upper or 0) < 0
    if difference.upper is None and (ratio := item.metrics[name].ratio) and not ratio.errors:
        # With no `cap` a saving has no bound, so the sentence tells what these cases took.
        fell = ratio.estimate is not None and ratio.estimate < _CLEAR_SAVING
    return None if not (rose or fell) else "better" if rose == METRICS[name].higher_is_better else "worse"


def _move(item: ComparisonReport, name: str, better: str, worse: str) -> str | None:
    if (direction := trend(item, name)) is None:
        return None
    return f"**{better if direction == 'better' else worse}** ({both_levels(item, name)})"


def both_levels(item: ComparisonReport, name: str) -> str:
    report = item.metrics[name]
    metric = with_unit(name, report.unit)
    assert report.baseline and report.candidate
    return f"`{name}` {amount(metric, report.baseline.estimate)} → {amount(metric, report.candidate.estimate)}"
