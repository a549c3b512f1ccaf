"""The pool's test: bets, unit by unit, that the candidate is within a margin of the baseline.

If it is not, no bet gains on average, and the wealth is a supermartingale that starts at 1. By Ville's inequality it
then reaches 1 / alpha with a chance of at most alpha, however often it is looked at.
"""

import numpy as np
from msgspec import Struct, structs

from evalgate.stats.arrays import Floats, Indexes, Mask

# The share of its wealth that each of five bettors would lose on the worst possible unit.
FIXED_STAKES = (0.8, 0.4, 0.2, 0.1, 0.05)
# The share of the cases that are labelled whatever the judges say, to tell the size of a denominator.
ANCHOR_SHARE = 0.05

# The matched bettor starts as if it had seen this many cases, on which the judges differed at this rate.
_PRIOR_CASES = 25
_PRIOR_DISAGREEMENT = 0.04
# Beyond any threshold, and still within a float.
_LARGEST_LOG = 600.0
_BISECTIONS = 14


class Losses(Struct, frozen=True, kw_only=True):
    """How much worse the candidate did than the baseline, case by case, in the pool's order.

    A case with no label, or with a judge error, has a range of possible losses, and each bet takes the end that is
    worst for it. So leaving a case unlabelled can never win a bet that its label would have lost.
    """

    # Each case's unit. They count up from 0, without gaps.
    units: Indexes
    # The loss, from -1 to 1, should the case be in the metric's denominator.
    highest: Floats
    lowest: Floats
    may_count: Mask
    must_count: Mask
    # 1, or 1 / `anchor_share` for an anchor and 0 for the cases that it stands for; less in a unit that is scaled down.
    weights: Floats
    # 1 where every case is in the denominator.
    anchor_share: float
    # The most that the cases of one unit weigh together, anywhere in the pool.
    largest_unit: float

    def reversed(self) -> "Losses":
        """The baseline's losses against the candidate."""
        return structs.replace(self, highest=-self.lowest, lowest=-self.highest)

    def worst_unit(self, margin: float) -> float:
        """The most by which any unit could exceed the margin."""
        return self.largest_unit * max(1 - margin, -margin / self.anchor_share, 1e-9)

    def excess(self, margin: float) -> Floats:
        """By how much each unit exceeds the margin, at the worst, as a share of the most that any unit could."""
        if_counted = np.where(self.may_count, self.highest - margin, -np.inf)
        if_not_counted = np.where(self.must_count, -np.inf, 0.0)
        by_case = self.weights * np.maximum(if_counted, if_not_counted)
        by_unit: Floats = np.bincount(self.units, weights=by_case) / self.worst_unit(margin)
        return by_unit


def matched_stakes(losses: Losses, margin: float, disagreement: Floats, counted_share: float) -> Floats:
    """For each unit, the stake that would win fastest if the two judges were equally good.

    `disagreement` says for each case how far apart the judges are, from 0 to 1, and `counted_share` guesses the share
    of the cases in the denominator. A stake uses only earlier units, and no label, which a labeller could steer.
    """
    # Equal judges lie below the margin by the margin itself, and vary where they disagree and where anchors fall.
    anchor_variance = margin**2 * (1 / losses.anchor_share - 1)
    cases_before = _before_each_unit(losses.units, np.ones(len(disagreement))) + _PRIOR_CASES
    disagreement_before = _before_each_unit(losses.units, disagreement**2) + _PRIOR_CASES * _PRIOR_DISAGREEMENT
    # Disagreements fall on both references about alike, however rare one of them is.
    counted_disagreement = 1.0 if losses.anchor_share == 1 else 0.5
    variance = counted_disagreement * disagreement_before / cases_before + counted_share * anchor_variance
    best = losses.worst_unit(margin) * margin * counted_share / variance
    stakes: Floats = np.minimum(best, max(FIXED_STAKES))
    return stakes


def _before_each_unit(units: Indexes, values: Floats) -> Floats:
    sums = np.bincount(units, weights=values).astype(np.float64)
    return np.cumsum(sums) - sums


def wealth(losses: Losses, margin: float, matched: Floats | None = None) -> Floats:
    """After each unit, the wealth of bets that the mean loss is below the margin.

    The five fixed bettors share it equally. A matched bettor, if there is one, starts with half of it.
    """
    excess = losses.excess(margin)
    fixed = np.zeros(len(excess))
    for stake in FIXED_STAKES:
        fixed += _bettor(stake * excess) / len(FIXED_STAKES)
    if matched is None:
        return fixed
    return (fixed + _bettor(matched * excess)) / 2


def _bettor(shares_lost: Floats) -> Floats:
    logs = np.cumsum(np.log1p(-shares_lost))
    held: Floats = np.exp(np.clip(logs, -_LARGEST_LOG, _LARGEST_LOG))
    return held


def first_win(losses: Losses, margin: float, alpha: float, matched: Floats | None = None) -> int | None:
    """After how many units the mean loss is shown to be below the margin. None if it never is."""
    winning = np.flatnonzero(wealth(losses, margin, matched) >= 1 / alpha)
    return int(winning[0]) + 1 if len(winning) else None


def upper_bound(losses: Losses, margin: float, alpha: float, matched: Floats | None = None) -> float:
    """The tightest margin that the same bets would prove. It is below `margin` only if that one is proved."""
    unproved, proved = margin, 1.0
    if first_win(losses, margin, alpha, matched):
        unproved, proved = -1.0, margin
    for _ in range(_BISECTIONS):
        middle = (unproved + proved) / 2
        if first_win(losses, middle, alpha, matched):
            proved = middle
        else:
            unproved = middle
    return proved
