"""What the rules that are still open need next: more answers, labels, or a larger pool."""

import math

import numpy as np
from msgspec import Struct

from evalgate.evidence.cohort import Cohort
from evalgate.gate.evaluate import Evaluation
from evalgate.model import limits
from evalgate.model.policy import Policy
from evalgate.model.pool import PoolNeed, PoolStep
from evalgate.model.requirement import Where
from evalgate.pool.forecast import Outlook, observed_rates, spares_labels
from evalgate.pool.losses import LabelledLosses
from evalgate.pool.order import in_traces
from evalgate.pool.route import PoolRoute
from evalgate.pool.rule import PoolRule, margin_of, suits_pool, unit_weight
from evalgate.stats.arrays import Floats, Indexes, Mask

# With this many cases waiting, labels tell more than further answers would.
_FULL_SITTING = 100
_SMALLEST_BATCH = 50


class _RuleNeed(Struct, frozen=True):
    # The place, counted from the first answered case, by which the rule is probably settled.
    end: int
    labels: int


class OpenRules:
    """Each method takes the labels so far, and the cases that were skipped, by place among the answered cases."""

    def __init__(self, route: PoolRoute, rules: list[tuple[PoolRule, Where]]) -> None:
        self.route, self.rules = route, rules

    def without_settled(self, labels: Floats, horizon: int) -> "OpenRules":
        """Looks only at the places before the horizon, to be quick. One failure settles everything."""
        statuses = [rule.before(horizon).status(labels)[0] for rule, _ in self.rules]
        if "failed" in statuses:
            return OpenRules(self.route, [])
        return OpenRules(
            self.route, [rule for rule, status in zip(self.rules, statuses, strict=True) if status != "met"]
        )

    def unlabelled(self, labels: Floats) -> Indexes:
        """The places of the cases whose label could move one of the rules, in order."""
        matters = np.zeros(len(labels), bool)
        for rule, _ in self.rules:
            matters[rule.cases[rule.matters]] = True
        return np.flatnonzero(matters & np.isnan(labels))

    def need(self, labels: Floats, is_skipped: Mask) -> PoolNeed | None:
        """None if the pool has nothing more to offer."""
        route = self.route
        end = 0
        labels_by_slice: dict[Where, int] = {}
        for rule, where in self.rules:
            if need := self._rule_need(rule, where, labels, is_skipped):
                end = max(end, need.end)
                # Rules on one slice share their labels.
                labels_by_slice[where] = max(labels_by_slice.get(where, 0), need.labels)
        if not labels_by_slice:
            return None
        wanted = sum(labels_by_slice.values())
        waiting = int((~is_skipped[self.unlabelled(labels)]).sum())
        lacking = max(end - len(route.answered), _SMALLEST_BATCH) if end > len(route.answered) else 0
        to_run = min(lacking, len(route.usable) - len(route.answered))
        # More cases would not help a comparison that has already read as many as it may.
        to_add = lacking - to_run if route.usable.stop == route.unspent.stop else 0

        step: PoolStep
        if wanted and waiting and (not to_run or waiting >= min(0.75 * wanted, _FULL_SITTING)):
            step = "label"
        elif to_run:
            step = "run"
        elif to_add:
            step = "add"
        else:
            return None
        to_run, to_add = (in_traces(count, route.cohort.cases.criteria) for count in (to_run, to_add))
        return PoolNeed(step=step, labels=wanted, waiting=waiting, cases_to_run=to_run, cases_to_add=to_add)

    def _rule_need(self, rule: PoolRule, where: Where, labels: Floats, is_skipped: Mask) -> _RuleNeed | None:
        route, answered = self.route, len(self.route.answered)
        seen = [route.labelled_losses.in_slice(rule.requirement.metric, where), (rule.table, labels[rule.cases])]
        outlook = Outlook(
            rates=observed_rates(seen, rule.counted_share, rule.has_anchors),
            margin=rule.margin,
            has_anchors=rule.has_anchors,
            largest_unit=min(rule.largest_unit, rule.unit_weight),
        )
        # Bets are known up to the first case that waits for its label.
        waiting = rule.cases[rule.matters & np.isnan(labels[rule.cases]) & ~is_skipped[rule.cases]]
        front = int(waiting[0]) if len(waiting) else answered
        cases = outlook.cases_with_labels(*_still_to_grow(rule.before(front), labels))
        if cases is None:
            return None
        end = front + route.cases_for(cases, where, route.answered.start + front)
        # Beyond the answered cases, the labels to come can only be guessed.
        unanswered = max(cases - int((rule.cases >= front).sum()), 0)
        wanted = max(int((waiting < end).sum()) + math.ceil(unanswered * outlook.labels_per_case), 1)

        if outlook.cases_without_labels(1.0) is not None:
            to_meet, _ = _still_to_grow(rule, labels)
            later = answered + route.cases_for(outlook.cases_without_labels(to_meet) or 0, where, route.answered.stop)
            if spares_labels(later - end, wanted) and later <= len(route.usable):
                return _RuleNeed(later, 0)
        return _RuleNeed(end, wanted)


def _still_to_grow(rule: PoolRule, labels: Floats) -> tuple[float, float]:
    """By what factor the wealth would have to grow for the rule to be met, and for it to fail."""
    meeting, failing = (wealth[-1] if len(wealth) else 1.0 for wealth in rule.wealth(labels))
    return 1 / (rule.alpha * meeting), 1 / (rule.failing_alpha * failing)


def new_pool_need(evaluation: Evaluation, cohort: Cohort, policy: Policy) -> PoolNeed | None:
    """For a task with no pool: the one that would settle its open paired rules. None if it would save no labels."""
    if evaluation.decision != "inconclusive":
        return None
    labelled = LabelledLosses(cohort)
    cases = 0
    labels_by_slice: dict[Where, int] = {}
    for decided, report in zip(evaluation.rules, evaluation.requirements, strict=False):
        requirement, where = decided.requirement, decided.where
        if report.obstacle not in ("few_units", "wrong_side", "largest_unit") or not suits_pool(requirement):
            continue
        has_anchors = requirement.metric.among is not None
        largest = labelled.largest_unit(where)
        if has_anchors and largest > unit_weight(policy):
            continue
        seen = [labelled.in_slice(requirement.metric, where)]
        outlook = Outlook(
            rates=observed_rates(seen, labelled.counted_share(requirement.metric, where), has_anchors),
            margin=margin_of(requirement),
            has_anchors=has_anchors,
            largest_unit=min(largest, unit_weight(policy)),
        )
        needed = outlook.cases_with_labels(2 / decided.alpha, 2 * decided.limits / decided.alpha)
        if needed is None or needed / labelled.share(where) > limits.POOL_CASES_READ:
            continue
        wanted = math.ceil(needed * outlook.labels_per_case)
        if report.more_cases is None or wanted < report.more_cases:
            cases = max(cases, math.ceil(needed / labelled.share(where)))
            labels_by_slice[where] = max(labels_by_slice.get(where, 0), wanted)
    cases = in_traces(cases, cohort.cases.criteria)
    return PoolNeed(step="add", labels=sum(labels_by_slice.values()), cases_to_add=cases) if cases else None
