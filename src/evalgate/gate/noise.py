"""The tightest limits that a judge can hold when it is run again unchanged, and answers a little differently."""

import numpy as np
import scipy
from msgspec import Struct

from evalgate.evidence.cohort import Cohort
from evalgate.gate.measure import measure_mean
from evalgate.gate.values import Values, case_values
from evalgate.model.metrics import METRICS, Metric
from evalgate.stats.arrays import Floats, Indexes, Mask

# The share of its answers that an unchanged judge is taken to change.
FLIPS = 0.03
# A changed score moves by this share of the scale: one step on a scale of 1 to 5.
_SCORE_STEP = 0.25
# How often such a rerun may miss any one of the rules.
_UNLUCKY = 0.05
_DRAWS = 4000


class HeldLimits(Struct, frozen=True):
    """What a rerun can show on one side: that it moved by less than `margin`, and that it is short of `level`."""

    margin: float
    level: float


class _Disturbance(Struct, frozen=True):
    """Befalls each eligible case with that chance, and moves its value by its `change`."""

    eligible: Mask
    chance: float
    change: Floats


class Rerun:
    """Another run of a cohort's candidate, for one metric that is a rate or a score.

    `rules` counts the rules that a rerun must meet together. Each gets its share of the bad luck.
    """

    def __init__(self, metric: Metric, cohort: Cohort, max_weight: int | None, alpha: float, rules: int) -> None:
        self._metric = metric
        self._units = cohort.units
        self._max_weight = max_weight
        self._alpha = alpha
        self._bad_luck = _UNLUCKY / rules
        self._span = metric.span(cohort.scale)
        self._today = case_values(metric, cohort, "candidate")
        self._wavering = _wavering(metric, cohort)

    def held_limits(self, rows: Indexes, rises: bool) -> HeldLimits | None:
        """On these cases, against a rise or else against a fall. None if the judge answered none of them."""
        today = self._today
        rows = rows[today.included[rows]]
        is_answered = today.is_answered[rows]
        if not is_answered.any():
            return None
        # A fall is a rise of the negated values.
        low, high = self._span if rises else (-self._span[1], -self._span[0])
        worst = today.highest[rows] if rises else -today.lowest[rows]
        units = self._units[rows]
        error_rate = 1 - float(today.is_complete[rows].mean())
        disturbances = self._disturbances(worst[is_answered], low, high, error_rate)
        changes = _unlucky_changes(disturbances, high - low, self._alpha, self._bad_luck)
        margin = self._upper_bound(changes, units[is_answered], (low - high, high - low))
        worst[is_answered] += changes
        level = self._upper_bound(worst, units, (low, high))
        return HeldLimits(max(margin, 0.0), level if rises else -level)

    def _disturbances(self, values: Floats, low: float, high: float, error_rate: float) -> list[_Disturbance]:
        everywhere = np.ones(len(values), bool)
        step = high - low if self._metric.unit == "rate" else (high - low) * _SCORE_STEP
        up, down = np.minimum(high - values, step), np.maximum(low - values, -step)
        found = [
            # A rerun breaks on other cases than today's, and an error takes its worst value.
            _Disturbance(everywhere, error_rate, high - values),
            _Disturbance(up > 0, FLIPS, up),
        ]
        if self._metric.unit == "rate":
            found.append(_Disturbance(down < 0, FLIPS, down))
        # The judge's own wavering has no direction: as many cases move each way.
        for change in (up, down):
            can_move = change != 0
            chance = self._wavering / 2 * len(values) / max(int(can_move.sum()), 1)
            found.append(_Disturbance(can_move, min(chance, 0.5), change))
        return found

    def _upper_bound(self, values: Floats, units: Indexes, span: tuple[float, float]) -> float:
        measured = measure_mean(Values.known(values), np.arange(len(values)), units, span, self._max_weight)
        return measured.tails.upper_bound(self._alpha)


def _wavering(metric: Metric, cohort: Cohort) -> float:
    """Where the results have repeats, the share of cases that the judge is seen to answer differently."""
    repeats = cohort.arms["candidate"].rows.shape[2]
    if repeats < 2 or metric.reads == "error":
        return 0.0
    differing = 1 - float(case_values(METRICS["repeatability"], cohort, "candidate").highest.mean())
    # Most metrics average the repeats, which steadies them.
    return differing if metric.against == "other_repeat" else differing / repeats


def _unlucky_changes(disturbances: list[_Disturbance], width: float, alpha: float, bad_luck: float) -> Floats:
    """Each case's change in a rerun so unlucky that only the share `bad_luck` of reruns are worse.

    Reruns are drawn as counts of each disturbance and ranked by a normal bound, so only one has to be measured.
    """
    random = np.random.default_rng(0)
    cases = len(disturbances[0].change)
    disturbances = [item for item in disturbances if item.chance and item.eligible.any()]
    counts, total, squares = [], np.zeros(_DRAWS), np.full(_DRAWS, width**2)
    for item in disturbances:
        possible = item.change[item.eligible]
        counts.append(random.binomial(len(possible), item.chance, _DRAWS))
        total += counts[-1] * possible.mean()
        squares += counts[-1] * (possible**2).mean()
    ranked = np.argsort(total - scipy.special.ndtri(alpha) * np.sqrt(squares), kind="stable")
    chosen = ranked[int((1 - bad_luck) * _DRAWS)]

    changes = np.zeros(cases)
    for item, count in zip(disturbances, counts, strict=True):
        untouched = np.flatnonzero(item.eligible & (changes == 0))
        # Evenly through the sizes of change, so that the result does not hang on a few draws.
        untouched = untouched[np.argsort(item.change[untouched], kind="stable")]
        wanted = min(count[chosen], len(untouched))
        befallen = untouched[((np.arange(wanted) + 0.5) * len(untouched) / max(wanted, 1)).astype(np.intp)]
        changes[befallen] = item.change[befallen]
    return changes
