"""Searches for the thresholds that meet the requirements with the fewest referrals."""

import math
from itertools import pairwise

import numpy as np
from msgspec import Struct, structs

from evalgate.evidence.cohort import Cohort
from evalgate.evidence.runs import flat
from evalgate.gate.evaluate import Evaluation, evaluate
from evalgate.gate.figures import low_scores_fail
from evalgate.model.metrics import FAIL, PASS, REVIEW, VERDICTS, Metric
from evalgate.model.policy import Policy
from evalgate.model.requirement import Requirement
from evalgate.model.task import Thresholds
from evalgate.stats.arrays import Floats

MOST_CUTS = 120
_MOST_PAIRS = 400


class _Search(Struct, frozen=True):
    cohort: Cohort
    policy: Policy
    alpha: float
    low_fails: bool

    def thresholds(self, low: float, high: float) -> Thresholds:
        return (
            Thresholds(fail_below=low, pass_from=high) if self.low_fails else Thresholds(pass_below=low, fail_from=high)
        )

    def cohort_with(self, low: float, high: float) -> Cohort:
        runs = self.cohort.arms["candidate"].with_thresholds(self.thresholds(low, high))
        return structs.replace(self.cohort, arms=self.cohort.arms | {"candidate": runs})

    def evaluate(self, requirements: list[Requirement], low: float, high: float) -> Evaluation:
        return evaluate(requirements, self.cohort_with(low, high), self.policy, self.alpha, with_metrics=False)

    def unmet(self, requirements: list[Requirement], low: float, high: float) -> int:
        found = self.evaluate(requirements, low, high).requirements if requirements else []
        return sum(item.status in ("failed", "inconclusive") for item in found)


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
    search.evaluate(requirements, cuts[0], cuts[-1])  # raises if one cannot be measured at all

    # Most metrics depend on one threshold alone, which makes the search linear in the number of cuts.
    low_verdict, high_verdict = (FAIL, PASS) if low_fails else (PASS, FAIL)
    separable = [item for item in requirements if not item.skip_below]
    on_low = [item for item in separable if _ignores(item.metric, high_verdict)]
    on_high = [item for item in separable if item not in on_low and _ignores(item.metric, low_verdict)]
    unmet_low, unmet_high = (np.array([search.unmet(group, cut, cut) for cut in cuts]) for group in (on_low, on_high))

    def below(values: Floats) -> Floats:
        return np.searchsorted(np.sort(values, axis=None), cuts).astype(np.float64)

    low, high = np.triu_indices(len(cuts))
    unmet = unmet_low[low] + unmet_high[high]
    referred = below(scores)[high] - below(scores)[low]
    misjudged = below(scores[references == high_verdict])[low] - below(scores[references == low_verdict])[high]
    tried: list[tuple[int, int, tuple[float, float]]] = []
    for index in np.lexsort((misjudged, referred, unmet))[:_MOST_PAIRS]:
        pair = cuts[low[index]], cuts[high[index]]
        tried.append((search.unmet(requirements, *pair), len(tried), pair))
        if tried[-1][0] == unmet[index]:  # no later pair can miss fewer
            break
    best = min(tried)[2]
    return search.thresholds(*best), evaluate(requirements, search.cohort_with(*best), policy, alpha)
