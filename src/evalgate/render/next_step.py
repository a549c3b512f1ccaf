"""What the author can do about a requirement that is not met."""

import math

from evalgate.model.metrics import METRICS
from evalgate.model.report import ComparisonReport, RequirementReport
from evalgate.model.text import about_as_many, command, plural, quote
from evalgate.render.figures import beside_limit, noun
from evalgate.render.pool import new_pool_step, pool_step
from evalgate.render.reasons import broke_on_everything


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


def _updating_command(item: ComparisonReport) -> str:
    if item.can_run:
        return run_command(item)
    if item.on_record:
        return advised(item, "new", item.task, "--candidate", "RESULTS")
    return advised(item, "pin", item.name)


def next_step(item: ComparisonReport, requirement: RequirementReport) -> str:
    """What the pool can do comes first, since it takes the fewest labels."""
    own_step = _step_without_pool(item, requirement)
    if item.pool and item.pool.errors and item.pool_need is None and requirement.status == "inconclusive":
        broken = plural(item.pool.errors, "pool case")
        return f"Run the judges again on the {broken} where one broke, since each counts at its worst. {own_step}"
    if item.pool_need is None or item.on_record or broke_on_everything(item) or requirement.rerun_could_settle:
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
    metric = METRICS[requirement.metric]
    repin = _updating_command(item)
    # `run` makes the calls itself.
    rerun = "" if item.can_run else "run the judge again, "
    if broke_on_everything(item):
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
