"""The one confidence bound behind every metric: Gaffke's. docs/statistics.md defines it and gives its limits."""

import math
from collections.abc import Callable
from functools import cached_property, lru_cache
from statistics import NormalDist

import numpy as np
import scipy
from msgspec import Struct

from evalgate.stats.arrays import Floats, distinct
from evalgate.stats.exponentials import GRID, chance_not_negative, on_a_grid

# The normal quantile for an 80% chance that the added units settle the question.
_POWER_QUANTILE = 0.84
MOST_UNITS = 10**9
_NORMAL = NormalDist()
# In standard errors. One more secant step follows, which leaves about a millionth of one.
_CLOSE = 1e-3
# Samples with more kinds of unit are hardly ever equal.
_FEW_KINDS = 6


class Sample(Struct, frozen=True):
    """Independent units, each with a sum and a size. Equal units stand once, with their count."""

    sums: Floats
    sizes: Floats
    counts: Floats

    @classmethod
    def of(cls, sums: Floats, sizes: Floats) -> "Sample":
        distinct_sums, distinct_sizes = distinct(sums), distinct(sizes)
        width = len(distinct_sizes)
        if len(distinct_sums) * width > 4 * len(sums) + 100:  # hardly any are equal
            return cls(sums, sizes, np.ones(len(sums)))
        counts = np.bincount(distinct_sums.searchsorted(sums) * width + distinct_sizes.searchsorted(sizes))
        (seen,) = counts.nonzero()
        return cls(distinct_sums[seen // width], distinct_sizes[seen % width], counts[seen].astype(np.float64))

    def negated(self) -> "Sample":
        return Sample(-self.sums, self.sizes, self.counts)


class Tail:
    """The upper bound on a sample's total sum over its total size. A lower bound is that of the negated sample.

    `unseen` is the sum and size of one imaginary worst-case unit, which stands for what the sample has not shown.
    Without one, nothing bounds the mean.
    """

    def __init__(self, sample: Sample, unseen: tuple[float, float] | None) -> None:
        self._sample = sample
        self._unseen = unseen
        self._size = float(sample.counts @ sample.sizes)
        self.mean = float(sample.counts @ sample.sums) / self._size
        self._bounds: dict[float, float] = {}
        self._units_needed: dict[tuple[float, float], int | None] = {}

    def chance_above(self, limit: float, growth: float = 1.0) -> float:
        """The test's p-value for a true mean at the limit or above it, had the sample `growth` times its units."""
        if self._unseen is None:
            return 1.0
        sample, (unseen_sum, unseen_size) = self._sample, self._unseen
        if len(sample.counts) > GRID:
            shared, shares = on_a_grid(sample.sums - limit * sample.sizes, sample.counts * growth)
            excesses, counts = shared.tolist(), shares.tolist()
        else:  # on so few, plain Python is quicker
            excesses = [total - limit * size for total, size, _ in self._kinds]
            counts = [count * growth for _, _, count in self._kinds]
        return chance_not_negative([*excesses, unseen_sum - limit * unseen_size], [*counts, 1.0])

    @cached_property
    def _kinds(self) -> list[tuple[float, float, float]]:
        """The sum, size and count of each kind of unit."""
        sample = self._sample
        return list(zip(sample.sums.tolist(), sample.sizes.tolist(), sample.counts.tolist(), strict=True))

    def is_below(self, limit: float, alpha: float) -> bool:
        """Whether the bound is below the limit, without finding it."""
        return self.mean < limit and self.chance_above(limit) < alpha * (1 - 1e-9)

    def bound(self, alpha: float) -> float:
        """The limit whose p-value is alpha."""
        if alpha not in self._bounds:
            self._bounds[alpha] = self._solve(alpha)
        return self._bounds[alpha]

    def _solve(self, alpha: float) -> float:
        if self._unseen is None:
            return math.inf
        unseen_sum, unseen_size = self._unseen
        highest = unseen_sum / unseen_size if unseen_size else math.inf
        if highest - self.mean <= 1e-14 * abs(self.mean):
            return highest
        if (closed_form := self._two_kinds_of_unit(alpha)) is not None:
            return max(closed_form, self.mean)
        # The search starts from a normal approximation.
        size = self._size + unseen_size
        centre = (self.mean * self._size + unseen_sum) / size
        error = math.sqrt(self._squares_about(centre) + (unseen_sum - centre * unseen_size) ** 2) / size
        target = _probit(alpha)
        room = highest - self.mean

        def limit_at(reach: float) -> float:
            """Slows down towards the highest value, as the p-value speeds up, which saves a third of the steps."""
            return self.mean + (reach if math.isinf(room) else -room * math.expm1(-reach / room))

        def excess(reach: float) -> float:
            return _probit(self.chance_above(limit_at(reach))) - target

        stretch = size / self._size
        start = (centre - self.mean - target * error) * stretch
        return limit_at(_root(excess, 0.0, math.inf, start, -1 / (error * stretch)))

    def _two_kinds_of_unit(self, alpha: float) -> float | None:
        """With one kind of unit besides the unseen one's, a Beta quantile. For yes or no it is Clopper-Pearson."""
        if len(self._sample.counts) > 2 or self._unseen is None:
            return None
        others, worst_count = [], 1.0
        for total, size, count in self._kinds:
            if (total, size) == self._unseen:
                worst_count += count
            else:
                others.append((total, size, count))
        if len(others) != 1:
            return None
        other_sum, other_size, other_count = others[0]
        unseen_sum, unseen_size = self._unseen
        share = float(scipy.special.betainccinv(worst_count, other_count, alpha))
        return (share * unseen_sum + (1 - share) * other_sum) / (share * unseen_size + (1 - share) * other_size)

    def _squares_about(self, mean: float) -> float:
        return float(self._sample.counts @ (self._sample.sums - mean * self._sample.sizes) ** 2)

    def units_needed(self, limit: float, alpha: float) -> int | None:
        """The fewest units like these that would probably put the bound below the limit, if their mean holds."""
        if (limit, alpha) not in self._units_needed:
            self._units_needed[limit, alpha] = self._solve_for_units(limit, alpha)
        return self._units_needed[limit, alpha]

    def _solve_for_units(self, limit: float, alpha: float) -> int | None:
        if self._unseen is None or self.mean >= limit:
            return None
        units = float(self._sample.counts.sum())
        error = math.sqrt(self._squares_about(self.mean)) / self._size
        target = _probit(alpha)

        def shortfall(root_of_units: float) -> float:
            """In the root of the number of units it falls almost along a straight line."""
            growth = root_of_units**2 / units
            return _probit(self.chance_above(limit - _POWER_QUANTILE * error / math.sqrt(growth), growth)) - target

        # The search starts from a normal approximation, with room for the unseen unit.
        gap, most = limit - self.mean, math.sqrt(MOST_UNITS)
        unseen_excess = max(self._unseen[0] - limit * self._unseen[1], 0.0)
        for_spread = ((_POWER_QUANTILE - target) * error / gap) ** 2
        for_unseen = -math.log(alpha) * unseen_excess / (gap * self._size)
        start = min(math.sqrt(max(units * (for_spread + for_unseen), 2.0)), most / 2)
        found = _root(shortfall, 0.9, most, start, (target - _POWER_QUANTILE) / start)
        return math.floor(found**2) + 1 if found < most else None


def range_tail(sample: Sample, highest: float, unit_size: float) -> Tail:
    """For values of at most `highest` a case: the unseen unit has that many cases, each at the highest value."""
    unseen = (highest * unit_size, unit_size) if math.isfinite(highest) else None
    if len(sample.counts) > _FEW_KINDS:
        return Tail(sample, unseen)
    return _shared_tail(
        tuple(sample.sums.tolist()), tuple(sample.sizes.tolist()), tuple(sample.counts.tolist()), unseen
    )


@lru_cache(4096)
def _shared_tail(
    sums: tuple[float, ...], sizes: tuple[float, ...], counts: tuple[float, ...], unseen: tuple[float, float] | None
) -> Tail:
    """Small slices often have equal samples, whose bounds are then found once."""
    return Tail(Sample(np.array(sums), np.array(sizes), np.array(counts)), unseen)


def _probit(chance: float) -> float:
    """On this scale a p-value is almost a straight line in the limit."""
    return _NORMAL.inv_cdf(min(max(chance, 1e-300), 1 - 1e-15))


def _root(falling: Callable[[float], float], low: float, high: float, start: float, slope: float) -> float:
    """Where a falling function crosses zero: secant steps from a guessed point and slope, kept inside a bracket.

    SciPy's solvers take either a guess or a bracket, and so need three times the evaluations or can run away.
    """
    point, value = start, falling(start)
    for _ in range(200):
        if value > 0:
            low = point
        else:
            high = point
        following = point - value / slope if slope < 0 else math.nan
        if abs(value) < _CLOSE and low <= following <= high:
            return following
        if not low < following < high:
            following = (low + high) / 2 if math.isfinite(high) else 2 * low
        if not low < following < high:
            break
        following_value = falling(following)
        slope = (following_value - value) / (following - point)
        point, value = following, following_value
    return high
