"""The one confidence bound behind every metric. docs/statistics.md derives it and gives its limits."""

import math

import numpy as np

from evalgate.stats.arrays import Floats
from evalgate.stats.quantiles import beta_quantile

# The normal quantile for an 80% chance that the added units settle the question.
_POWER_QUANTILE = 0.84
MOST_UNITS = 10**9


class Tail:
    """The upper bound on sum(y) / sum(m), where unit g has sum y[g] and size m[g].

    One imaginary worst-case unit stands for what the sample has not shown. A lower bound is the negated upper
    bound of the negated sums. The units are reduced to moments, so each further bound costs nothing.
    """

    def __init__(self, y: Floats, m: Floats, highest: float, imaginary: tuple[float, float] | None = None):
        self.units = len(y)
        self.highest = highest
        self._size = float(m.sum())
        self.mean = float(y.sum()) / self._size
        d = y - self.mean * m
        dd, mm = d * d, m * m
        self._second = float(dd.sum()), float((d * m).sum()), float(mm.sum())
        self._third = (float((dd * d).sum()), float((dd * m).sum()), float((d * mm).sum()), float((mm * m).sum()))
        typical_size = self._second[2] / self._size
        self._imaginary = imaginary or (highest * typical_size, typical_size)

    def bound(self, alpha: float, units: int | None = None) -> float:
        """With `units`, the bound that so many units like the observed ones would give."""
        units = units or self.units
        weight, count = units / self.units, units + 1
        y0, m0 = self._imaginary
        size = weight * self._size + m0
        mu = (weight * self._size * self.mean + y0) / size
        shift, r0 = mu - self.mean, y0 - mu * m0
        dd, dm, mm = self._second
        ddd, ddm, dmm, mmm = self._third
        squares = weight * (dd - 2 * shift * dm + shift**2 * mm) + r0**2
        cubes = weight * (ddd - 3 * shift * ddm + 3 * shift**2 * dmm - shift**3 * mmm) + r0**3
        spread = math.sqrt(max(squares, 0.0) / count)
        if spread <= 1e-12 * abs(mu) * size / count or spread**3 == 0:
            return min(self.highest, mu)
        skew = cubes / (count * spread**3)
        q = (1 - skew / math.sqrt(skew**2 + 4)) / 2
        quantile = beta_quantile(count * q, count * (1 - q), 1 - alpha)
        return min(self.highest, mu + spread * count / size * (quantile - q) / math.sqrt(q * (1 - q)))

    def units_needed(self, limit: float, alpha: float) -> int | None:
        """The fewest units that would probably put the bound below the limit, if the observed mean holds."""
        error = math.sqrt(self._second[0]) / self._size

        def is_enough(units: int) -> bool:
            return self.bound(alpha, units) + _POWER_QUANTILE * error * math.sqrt(self.units / units) < limit

        too_few, enough = 0, MOST_UNITS
        if self.mean >= limit or not is_enough(enough):
            return None
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            too_few, enough = (too_few, middle) if is_enough(middle) else (middle, enough)
        return enough


def ratio_tail(y: Floats, m: Floats, highest: float = math.inf) -> Tail:
    """For amounts with no natural upper end: the imaginary unit is a copy of the worst one seen."""
    excess = y - float(y.sum()) / float(m.sum()) * m
    tied = np.flatnonzero(excess >= excess.max() - 1e-12 * np.abs(y).max())
    worst = tied[m[tied].argmin()]
    return Tail(y, m, highest, (float(y[worst]), float(m[worst])))


def capped_ratio_tail(y: Floats, m: Floats, cases: Floats, cap: float) -> Tail:
    """The imaginary unit is one of typical size in which every case takes the cap."""
    typical_size = float((cases * cases).sum() / cases.sum())
    return Tail(y, m, math.inf, (cap * typical_size, float(m.sum() / cases.sum()) * typical_size))
