"""Whether each rule fits its metric and its task, and can be met at all."""

import math
from collections.abc import Iterator

from evalgate.model.config import Origin
from evalgate.model.findings import Finding, finding
from evalgate.model.metrics import METRICS, RULES, Metric
from evalgate.model.policy import Policy, Rules
from evalgate.model.requirement import Requirement, compile_policy
from evalgate.model.task import Task
from evalgate.model.text import listing, number, quote


def check_policy(policy: Policy, origin: Origin, is_whole: bool) -> Iterator[Finding]:
    """`is_whole` is false if parts were dropped for their errors, so that their absence is no news."""
    for requirement in compile_policy(policy, origin):
        yield from check_limit(requirement)
    if not is_whole:
        return
    yield from check_rule_sets(policy.requirements, origin)
    if policy.weight == "unit" and policy.max_unit_weight:
        message = "`weight: unit` already counts every unit as one case, so `max_unit_weight` would do nothing."
        yield finding("unfit-rule", message, "Remove one of the two.", origin.at("max_unit_weight"))
    if not policy.requirements and not policy.slices:
        fix = "Add one, such as `requirements: {recall: {floor: 0.9}}`."
        yield finding("empty-policy", "The policy has no requirement.", fix, origin.at("requirements"))
    for index, part in enumerate(policy.slices):
        within = origin.within("slices", index)
        yield from check_rule_sets(part.requirements, within)
        if not part.requirements:
            yield finding("empty-policy", "The slice has no requirement.", "Add one.", within.at("requirements"))
        if not part.where and not part.each:
            yield finding("missing-key", "The slice names no cases.", "Add `where` or `each`.", within.at())
        if part.skip_below and not part.each:
            fix = "Remove it. A slice that is named with `where` is never skipped."
            yield finding("unfit-rule", "`skip_below` needs `each`.", fix, within.at("skip_below"))


def check_rule_sets(requirements: dict[str, Rules], origin: Origin) -> Iterator[Finding]:
    for name, rules in requirements.items():
        within = origin.within("requirements", name)
        if all(getattr(rules, rule) is None for rule in RULES):
            fix = f"Add {listing(_fitting_rules(METRICS[name]), last='or')}."
            yield finding("empty-policy", f"{quote(name)} has no rule.", fix, within.at())
        if rules.cap is not None and METRICS[name].unit != "amount":
            yield finding("unfit-rule", "Only `cost` and `latency` take a `cap`.", "Remove it.", within.at("cap"))
        floor, ceiling = rules.floor, rules.ceiling
        if floor is not None and ceiling is not None and _leaves_no_room(floor, ceiling, rules.basis):
            message = "No value is above this floor and below this ceiling."
            yield finding("unfit-rule", message, "Widen them.", within.at("ceiling"))


def _leaves_no_room(low: float, high: float, basis: str) -> bool:
    return low > high or (low == high and basis == "bound")


def _fitting_rules(metric: Metric) -> list[str]:
    backwards = "ceiling" if metric.higher_is_better else "floor"
    return [rule for rule in metric.rules if metric.is_level or rule != backwards]


def check_limit(requirement: Requirement, scale: tuple[float, float] | None = None) -> Iterator[Finding]:
    metric, rule, limit = requirement.metric, requirement.rule, requirement.limit
    if rule not in _fitting_rules(metric):
        better = "higher" if metric.higher_is_better else "lower"
        message = f"`{rule}` does not fit `{metric.name}`, where {better} is better."
        yield finding("unfit-rule", message, f"Use {listing(_fitting_rules(metric), last='or')}.", requirement.place)
        return
    if metric.reads == "score" and scale is None:
        return
    lowest, highest = metric.span(scale)
    if requirement.form != "level":
        lowest, highest = (0, math.inf) if requirement.form == "ratio" else (lowest - highest, highest - lowest)
    above, below = requirement.region
    edges = [edge for edge in (above, below) if edge is not None]
    written = f"`{rule}: {number(limit, 7)}`"
    if any(not lowest <= edge <= highest for edge in edges) and not (
        requirement.form == "ratio" and rule == "max_shift"
    ):
        is_share = (metric.unit == "rate" or requirement.form == "ratio") and 1 < limit <= 100
        fix = f"Did you mean `{number(limit, 7)}%`?" if is_share else "Choose a limit that the metric can reach."
        yield finding("unfit-rule", f"{written} is outside the range of `{metric.name}`.", fix, requirement.place)
    elif _leaves_no_room(lowest if above is None else above, highest if below is None else below, requirement.basis):
        fix = "No number of cases can prove perfection. Leave some room, or add `basis: estimate`."
        if rule == "min_improvement" and limit == 1 and metric.unit in ("rate", "amount"):
            fix = "Did you mean `1%`?"
        yield finding("unfit-rule", f"{written} can never be met for `{metric.name}`.", fix, requirement.place)


def check_fit(requirement: Requirement, name: str, task: Task) -> Iterator[Finding]:
    metric = requirement.metric
    if task.kind not in metric.kinds:
        message = f"`{metric.name}` does not fit the task {quote(name)}, which is of kind `{task.kind}`."
        fix = f"Use {listing((m.name for m in METRICS.values() if task.kind in m.kinds), most=16, last='or')}."
        yield finding("unfit-rule", message, fix, requirement.place)
    elif metric.reads == "score" and task.scale is None and task.kind != "score":
        message = f"`{metric.name}` needs the range of the scores."
        fix = f"Add `scale: [LOWEST, HIGHEST]` to the task {quote(name)}."
        yield finding("unfit-rule", message, fix, requirement.place)
    elif metric.reads == "score" and task.scale:
        yield from check_limit(requirement, task.scale)
