"""From per-case values to an estimate and its bounds."""

import math
from collections.abc import Callable

import numpy as np
from msgspec import Struct

from evalgate.gate.values import Values
from evalgate.model.report import Figure
from evalgate.stats.arrays import Floats, Indexes, unit_sums
from evalgate.stats.bound import Tail, capped_ratio_tail, ratio_tail


class Tails(Struct, frozen=True):
    """`lower` is the tail of the negated values. None stands for no bound at all."""

    lower: Tail | None
    upper: Tail | None

    def bounds(self, alpha: float) -> tuple[float, float]:
        return (
            -self.lower.bound(alpha) if self.lower else -math.inf,
            self.upper.bound(alpha) if self.upper else math.inf,
        )

    def means(self) -> tuple[float, float]:
        return -self.lower.mean if self.lower else -math.inf, self.upper.mean if self.upper else math.inf


class Measurement(Struct, frozen=True):
    estimate: float | None
    total: int
    units: int
    errors: int
    # With each error at its worst for that side, and at its best.
    tails: Tails
    if_rerun: Tails
    count: float | None = None
    runs: int = 1

    def figure(self, alpha: float) -> Figure:
        lower, upper = self.tails.bounds(alpha)
        count = tidy(self.count)
        has_runs = self.count is not None and self.runs > 1
        return Figure(
            estimate=tidy(self.estimate),
            lower=tidy(lower),
            upper=tidy(upper),
            count=int(count) if count is not None and count.is_integer() else count,
            total=self.total,
            units=self.units,
            errors=self.errors,
            run_count=round((self.count or 0) * self.runs) if has_runs else None,
            run_total=self.total * self.runs if has_runs else None,
        )


NOTHING = Measurement(None, 0, 0, 0, Tails(None, None), Tails(None, None))


def tidy(value: float | None) -> float | None:
    """Drops the last digits, which vary between processors, and turns infinity into None."""
    if value is None or not math.isfinite(value):
        return None
    return 0.0 if abs(value) < 1e-15 else float(f"{value:.12g}")


def _mean(values: Floats, units: Indexes, by_unit: bool) -> float | None:
    if (unknown := np.isnan(values)).any():
        values, units = values[~unknown], units[~unknown]
    if len(values) and by_unit:
        sizes, sums = unit_sums(units, values)
        values = sums / sizes
    return float(values.mean()) if len(values) else None


def _both_ways(
    low: Floats, high: Floats, lower: Callable[[Floats], Tail], upper: Callable[[Floats], Tail]
) -> tuple[Tails, Tails]:
    def tails(for_lower: Floats, for_upper: Floats) -> Tails:
        return Tails(
            lower(for_lower) if np.isfinite(for_lower).all() else None,
            upper(for_upper) if np.isfinite(for_upper).all() else None,
        )

    cautious = tails(low, high)
    return cautious, cautious if low is high else tails(high, low)


def _sums(values: Values, rows: Indexes, units: Indexes, cap: float, by_unit: bool) -> tuple[Floats, Floats, Floats]:
    """Each unit's size, and its sums of the lowest and of the highest values."""
    if values.lowest is values.highest:
        sizes, low = unit_sums(units, values.lowest[rows])
        high = low = low / sizes if by_unit else low
    else:
        sizes, low, high = unit_sums(units, values.lowest[rows], np.minimum(values.highest[rows], cap))
        low, high = (low / sizes, high / sizes) if by_unit else (low, high)
    return np.ones_like(sizes) if by_unit else sizes, low, high


def measure_mean(
    values: Values, rows: Indexes, units: Indexes, span: tuple[float, float], by_unit: bool, counts_events: bool = False
) -> Measurement:
    """A level or a difference over some rows. A span with no upper end takes the largest value seen."""
    rows = rows[values.included[rows]]
    if not len(rows):
        return NOTHING
    units, observed = units[rows], values.value[rows]
    sizes, low, high = _sums(values, rows, units, span[1], by_unit)
    top = span[1] if math.isfinite(span[1]) else float(np.fmax.reduce(observed, initial=0.0))
    tails = _both_ways(low, high, lambda y: Tail(-y, sizes, -span[0]), lambda y: Tail(y, sizes, top))
    errors = len(rows) - int(values.is_complete[rows].sum())
    count = float(observed.sum()) if counts_events else None
    return Measurement(_mean(observed, units, by_unit), len(rows), len(sizes), errors, *tails, count, values.runs)


def measure_ratio(
    candidate: Values, baseline: Values, rows: Indexes, units: Indexes, cap: float | None, by_unit: bool
) -> Measurement:
    """Candidate over baseline, on the cases whose baseline amount is known."""
    rows = rows[baseline.is_complete[rows]]
    units, base = units[rows], baseline.value[rows]
    if not base.sum():
        return NOTHING
    cases, low, high = _sums(candidate, rows, units, cap or math.inf, by_unit)
    sizes, spent = unit_sums(units, base)
    spent = spent / sizes if by_unit else spent
    tails = _both_ways(
        low,
        high,
        lambda y: ratio_tail(-y, spent, highest=0.0),
        lambda y: capped_ratio_tail(y, spent, cases, cap) if cap else ratio_tail(y, spent),
    )
    own = candidate.value[rows]
    new, old = _mean(own, units, by_unit), _mean(np.where(np.isnan(own), np.nan, base), units, by_unit)
    errors = len(rows) - int(candidate.is_complete[rows].sum())
    return Measurement(new / old if new is not None and old else None, len(rows), len(sizes), errors, *tails)
