"""Kappa and rank correlation, with one-sided bounds that count independent units and not rows."""

import math

import numpy as np
import scipy

from evalgate.stats.arrays import Floats, Indexes, unit_sums
from evalgate.stats.association import tied
from evalgate.stats.bound import Sample, range_tail

# With fewer, the spread between units says too little about itself.
_FEWEST_UNITS = 10


def bounded_kappa(runs: Floats, references: Floats, units: Indexes, alpha: float) -> tuple[float, float, float]:
    """Cohen's kappa is 1 - disagreement / chance disagreement, so a bound on the first rate bounds it.

    `runs` has a row of outcome codes for each case, with at least one that is not NaN. The references vary.
    """
    known = ~np.isnan(runs)
    weights = known / known.sum(axis=1, keepdims=True)
    classes = int(max(np.nanmax(runs), references.max())) + 1
    judged = np.bincount(runs[known].astype(np.intp), weights[known], classes)
    labelled = np.bincount(references.astype(np.intp), minlength=classes)
    chance = 1 - float((judged * labelled).sum()) / len(references) ** 2
    sizes, wrong = unit_sums(units, (weights * (runs != references[:, None])).sum(axis=1))
    sample, largest = Sample.of(wrong, sizes), float(sizes.max())
    most, least = range_tail(sample, 1.0, largest), range_tail(sample.negated(), 0.0, largest)
    return 1 - most.mean / chance, max(1 - most.bound(alpha) / chance, -1.0), 1 + least.bound(alpha) / chance


class _Ranks:
    """Midranks as centred shares of the cases. Equal means tie, whatever the last digits of their thirds."""

    def __init__(self, values: Floats) -> None:
        self._level = np.unique(tied(values), return_inverse=True)[1]
        self.shares = 0.5 - self._mean_above(np.ones(len(values)))
        self.variance = float((self.shares**2).mean())

    def _mean_above(self, weights: Floats) -> Floats:
        """For each case, the weights of the cases above it and half of those tied with it, per case."""
        sums = np.bincount(self._level, weights)
        above: Floats = (sums.sum() - np.cumsum(sums) + sums / 2)[self._level] / len(weights)
        return above

    def influence(self, other: "_Ranks") -> Floats:
        """What each case adds to the covariance: its own product, and its push on the others' ranks."""
        return self.shares * other.shares + self._mean_above(other.shares) + other._mean_above(self.shares)


def bounded_rank_correlation(first: Floats, second: Floats, units: Indexes, alpha: float) -> tuple[float, float, float]:
    """Spearman's rho over the cases, or 0 where a column is constant. There are no NaNs.

    The bounds are on Fisher's z. Its error comes from the units' summed influence, and is never taken to be
    less than that of independent cases.
    """
    x, y = _Ranks(first), _Ranks(second)
    rho, influence = 0.0, np.zeros(len(first))
    if scale := math.sqrt(x.variance * y.variance):
        rho = float((x.shares * y.shares).mean()) / scale
        influence = x.influence(y) / scale - rho / 2 * (x.influence(x) / x.variance + y.influence(y) / y.variance)
    sums = unit_sums(units, influence - influence.mean())[1]
    count = len(sums)
    if count < _FEWEST_UNITS:
        return rho, -1.0, 1.0
    # A perfect correlation has no spread, and must not pass for certainty.
    centre = max(min(rho, 1 - 1 / count), 1 / count - 1)
    error = math.sqrt(float((sums**2).sum()) * count / (count - 1)) / len(first) / (1 - centre**2)
    reach = float(scipy.special.stdtrit(count - 1, 1 - alpha)) * max(error, 1 / math.sqrt(len(first) - 3))
    z = math.atanh(centre)
    return rho, min(math.tanh(z - reach), rho), max(math.tanh(z + reach), rho)
