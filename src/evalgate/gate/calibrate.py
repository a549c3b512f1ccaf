"""Searches for the thresholds that meet the requirements with the fewest referrals."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from msgspec import Struct, structs

from evalgate.evidence.cohort import Cohort
from evalgate.evidence.runs import flat
from evalgate.gate.admission import SlicedRequirement
from evalgate.gate.evaluate import Evaluation, evaluate
from evalgate.gate.figures import low_scores_fail
from evalgate.gate.measurer import Measurer
from evalgate.gate.rules import is_met
from evalgate.gate.slices import CaseSlice
from evalgate.model.metrics import FAIL, METRICS, PASS, REVIEW, VERDICTS, Metric
from evalgate.model.policy import Policy
from evalgate.model.requirement import Requirement
from evalgate.model.task import Thresholds
from evalgate.stats.arrays import Floats, Indexes

MOST_CUTS = 120
_MOST_PAIRS = 400
_MOST_MEASUREMENTS = 4000


class _Search(Struct, frozen=True):
    cohort: Cohort
    policy: Policy
    alpha: float
    low_fails: bool

    def thresholds(self, low: float, high: float) -> Thresholds:
        if self.low_fails:
            return Thresholds(fail_below=low, pass_from=high)
        return Thresholds(pass_below=low, fail_from=high)

    def cohort_with(self, low: float, high: float) -> Cohort:
        runs = self.cohort.arms["candidate"].with_thresholds(self.thresholds(low, high))
        return structs.replace(self.cohort, arms=self.cohort.arms | {"candidate": runs})

    def each_is_unmet(self, items: list[SlicedRequirement], low: float, high: float) -> Iterator[bool]:
        """One at a time, so that a caller may stop at the first."""
        cohort = self.cohort_with(low, high)
        measurers = {name: Measurer(metric, cohort, self.policy.unit_weight_limit) for name, metric in METRICS.items()}
        for item in items:
            measured, unanswered = measurers[item.requirement.metric.name].measure(item.requirement, item.cases)
            yield not is_met(item.requirement, measured, self.alpha, unanswered)

    def unmet_by_cut(self, items: list[SlicedRequirement], cuts: list[float]) -> Indexes:
        """How many are unmet at each cut. Each turns at most once as the cut rises, so bisection finds where."""
        unmet = np.zeros((len(cuts), len(items)), bool)

        def measure(cut: int, chosen: Indexes) -> None:
            unmet[cut, chosen] = list(self.each_is_unmet([items[index] for index in chosen], cuts[cut], cuts[cut]))

        def fill_between(first: int, last: int) -> None:
            unmet[first + 1 : last] = unmet[first]
            turning = np.flatnonzero(unmet[first] != unmet[last])
            if last - first > 1 and len(turning):
                middle = (first + last) // 2
                measure(middle, turning)
                fill_between(first, middle)
                fill_between(middle, last)

        for end in (0, len(cuts) - 1):
            measure(end, np.arange(len(items)))
        fill_between(0, len(cuts) - 1)
        # Precision is the exception: it is unproven where few cases fail, and too low where many do.
        turning_twice = np.flatnonzero([item.requirement.metric.among_flagged for item in items])
        for cut in range(len(cuts)) if len(turning_twice) else ():
            measure(cut, turning_twice)
        return np.asarray(unmet.sum(axis=1))

    def first_that_meets(self, items: list[SlicedRequirement], pairs: list[tuple[float, float]]) -> int | None:
        items = list(items)
        for position, pair in enumerate(pairs):
            missed = next((index for index, is_unmet in enumerate(self.each_is_unmet(items, *pair)) if is_unmet), None)
            if missed is None:
                return position
            items.insert(0, items.pop(missed))  # it will probably stop the next pair too
        return None


def _ignores(metric: Metric, verdict: float) -> bool:
    """Whether the metric counts a referral as it does this verdict, so that their border does not matter."""
    if metric.reads not in ("verdict", "outcome"):
        return True
    return all(metric.value(verdict, other) == metric.value(REVIEW, other) for other in VERDICTS.values())


def _cuts(scores: Floats, scale: tuple[float, float] | None) -> list[float]:
    """A round value in each gap between scores, and one below them all."""
    seen = np.unique(scores)
    gaps = list(pairwise(seen.tolist()))
    if len(gaps) > MOST_CUTS:
        chosen = np.searchsorted(seen, np.quantile(scores, np.linspace(0, 1, MOST_CUTS), method="lower"))
        gaps = [gaps[index] for index in np.unique(chosen.clip(max=len(gaps) - 1))]
    cuts = [scale[0] if scale else math.floor(seen[0])]
    for low, high in gaps:
        rounded = (round((low + high) / 2, digits) for digits in range(16))
        cuts.append(next((value for value in rounded if low < value < high), high))
    return [float(cut) for cut in cuts]


def calibrate(
    requirements: list[Requirement], cohort: Cohort, policy: Policy, alpha: float, current: Thresholds | None
) -> tuple[Thresholds, Evaluation]:
    """Among equals, the pair that misjudges the fewest cases. If none meets them, the one that misses fewest."""
    runs, references = cohort.arms["candidate"], cohort.cases.references
    assert runs.scores is not None
    scores = flat(runs.scores)
    low_fails = current.fail_below is not None if current else low_scores_fail(scores, references)
    search = _Search(cohort, policy, alpha, low_fails)
    cuts = _cuts(scores[~np.isnan(scores)], cohort.scale)
    # This raises if a rule cannot be measured at all. Which slices are skipped does not depend on the thresholds.
    first = evaluate(requirements, search.cohort_with(cuts[0], cuts[-1]), policy, alpha, with_metrics=False)
    items = [
        SlicedRequirement(rule.requirement, CaseSlice(rule.where, rule.rows))
        for rule, report in zip(first.rules, first.requirements, strict=True)
        if report.status != "skipped"
    ]

    # Most rules depend on one threshold alone, which makes the search linear in the number of cuts.
    low_verdict, high_verdict = (FAIL, PASS) if low_fails else (PASS, FAIL)
    on_low, on_high, on_both = [], [], []
    for item in items:
        is_one_sided = item.requirement.sides == 1
        if is_one_sided and _ignores(item.requirement.metric, high_verdict):
            on_low.append(item)
        elif is_one_sided and _ignores(item.requirement.metric, low_verdict):
            on_high.append(item)
        else:
            on_both.append(item)

    def below(values: Floats) -> Floats:
        return np.searchsorted(np.sort(values, axis=None), cuts).astype(np.float64)

    low, high = np.triu_indices(len(cuts))
    unmet = search.unmet_by_cut(on_low, cuts)[low] + search.unmet_by_cut(on_high, cuts)[high]
    referred = below(scores)[high] - below(scores)[low]
    misjudged = below(scores[references == high_verdict])[low] - below(scores[references == low_verdict])[high]
    best_first = np.lexsort((misjudged, referred, unmet))[:_MOST_PAIRS]
    pairs = [(cuts[low[index]], cuts[high[index]]) for index in best_first]
    best = _fewest_unmet(search, on_both, pairs, unmet[best_first].tolist())
    return search.thresholds(*best), evaluate(requirements, search.cohort_with(*best), policy, alpha)


def _fewest_unmet(
    search: _Search, on_both: list[SlicedRequirement], pairs: list[tuple[float, float]], unmet: list[int]
) -> tuple[float, float]:
    """`unmet` counts what each pair misses besides the rules on both thresholds, and never falls along the list."""
    meeting = search.first_that_meets(on_both, pairs)
    if meeting is not None and unmet[meeting] == unmet[0]:
        return pairs[meeting]
    # No pair meets everything, so this only chooses which near miss to show.
    totals = {} if meeting is None else {meeting: unmet[meeting]}
    affordable = max(_MOST_MEASUREMENTS // len(on_both), 1)
    for position, pair in enumerate(pairs[:meeting][:affordable]):
        totals[position] = unmet[position] + sum(search.each_is_unmet(on_both, *pair))
    return pairs[min(sorted(totals), key=lambda position: totals[position])]
