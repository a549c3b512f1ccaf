"""From per-case values to an estimate and its bounds."""

import math
from collections.abc import Callable

import numpy as np
from msgspec import Struct

from evalgate.gate.values import Values
from evalgate.model.report import Figure
from evalgate.stats.arrays import Floats, Indexes, unit_sums
from evalgate.stats.bound import Sample, Tail, range_tail


class Tails(Struct, frozen=True):
    """`lower` is the tail of the negated values. None stands for a side on which not even the mean is known."""

    lower: Tail | None
    upper: Tail | None

    def lower_bound(self, alpha: float) -> float:
        return -self.lower.bound(alpha) if self.lower else -math.inf

    def upper_bound(self, alpha: float) -> float:
        return self.upper.bound(alpha) if self.upper else math.inf

    def bounds(self, alpha: float) -> tuple[float, float]:
        return self.lower_bound(alpha), self.upper_bound(alpha)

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
    # The cases of each unit, before any weight.
    unit_sizes: Floats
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


NOTHING = Measurement(None, 0, 0, 0, Tails(None, None), Tails(None, None), np.zeros(0))


def tidy(value: float | None) -> float | None:
    """Drops the last digits, which vary between processors, and turns infinity into None."""
    if value is None or not math.isfinite(value):
        return None
    return 0.0 if abs(value) < 1e-15 else float(f"{value:.12g}")


def _weighted(sums: Floats, sizes: Floats, max_weight: int | None) -> Floats:
    """A unit of more than `max_weight` cases counts as that many."""
    if max_weight is None:
        return sums
    return np.where(sizes > max_weight, sums * max_weight / sizes, sums)


def _mean(values: Floats, units: Indexes, max_weight: int | None) -> float | None:
    """Over the values that are known."""
    if (unknown := np.isnan(values)).any():
        values, units = values[~unknown], units[~unknown]
    if not len(values):
        return None
    if max_weight is None:
        return float(values.sum()) / len(values)
    sizes, sums = unit_sums(units, values)
    return float(_weighted(sums, sizes, max_weight).sum() / _weighted(sizes, sizes, max_weight).sum())


def _unit_ranges(
    values: Values, rows: Indexes, units: Indexes, cap: float, max_weight: int | None
) -> tuple[Floats, Floats, Floats]:
    """Each unit's cases, and the least and the most that its weighted sum could be. Without errors those are one."""
    if values.lowest is values.highest:
        cases, sums = unit_sums(units, values.lowest[rows])
        sums = _weighted(sums, cases, max_weight)
        return cases, sums, sums
    cases, least, most = unit_sums(units, values.lowest[rows], np.minimum(values.highest[rows], cap))
    return cases, _weighted(least, cases, max_weight), _weighted(most, cases, max_weight)


def _both_ways(
    least: Floats, most: Floats, sizes: Floats, lower: Callable[[Sample], Tail], upper: Callable[[Sample], Tail]
) -> tuple[Tails, Tails]:
    """The tails with each error at its worst for that side, and then at its best."""
    low = Sample.of(least, sizes)
    if least is most:
        tails = Tails(lower(low.negated()), upper(low))
        return tails, tails
    if not np.isfinite(most).all():  # an unknown amount, with no cap
        return Tails(lower(low.negated()), None), Tails(None, upper(low))
    high = Sample.of(most, sizes)
    return Tails(lower(low.negated()), upper(high)), Tails(lower(high.negated()), upper(low))


def measure_mean(
    values: Values,
    rows: Indexes,
    units: Indexes,
    span: tuple[float, float],
    max_weight: int | None,
    counts_events: bool = False,
) -> Measurement:
    """A level or a difference over some rows. A span with no upper end gives no upper bound."""
    rows = rows[values.included[rows]]
    if not len(rows):
        return NOTHING
    units, observed = units[rows], values.value[rows]
    lowest, highest = span
    cases, least, most = _unit_ranges(values, rows, units, highest, max_weight)
    unseen_cases = max_weight or float(cases.max())
    tails, if_rerun = _both_ways(
        least,
        most,
        _weighted(cases, cases, max_weight),
        lower=lambda negated: range_tail(negated, -lowest, unseen_cases),
        upper=lambda sample: range_tail(sample, highest, unseen_cases),
    )
    return Measurement(
        estimate=_mean(observed, units, max_weight),
        total=len(rows),
        units=len(cases),
        errors=len(rows) - int(np.count_nonzero(values.is_complete[rows])),
        tails=tails,
        if_rerun=if_rerun,
        unit_sizes=cases,
        count=float(observed.sum()) if counts_events else None,
        runs=values.runs,
    )


def measure_ratio(
    candidate: Values,
    baseline: Values,
    rows: Indexes,
    units: Indexes,
    cap: float | None,
    max_weight: int | None,
    proves_lower: bool = False,
) -> Measurement:
    """Candidate over baseline, on the cases whose baseline amount is known.

    `proves_lower` says that the lower bound can accept a judge, so it must allow for a dear path of the baseline's.
    """
    rows = rows[baseline.is_complete[rows]]
    units, base = units[rows], baseline.value[rows]
    if not base.sum():
        return NOTHING
    cases, least, most = _unit_ranges(candidate, rows, units, cap or math.inf, max_weight)
    spent = _weighted(unit_sums(units, base)[1], cases, max_weight)
    # In the unseen unit one arm takes the most that it can, and the other takes nothing.
    dearest = cap * (max_weight or float(cases.max())) if cap else None
    dearest_baseline = float(spent.max())
    if proves_lower and dearest:
        dearest_baseline = max(dearest_baseline, dearest)
    tails, if_rerun = _both_ways(
        least,
        most,
        spent,
        lower=lambda negated: Tail(negated, (0.0, dearest_baseline)),
        upper=lambda sample: Tail(sample, (dearest, 0.0) if dearest else None),
    )
    own = candidate.value[rows]
    new = _mean(own, units, max_weight)
    old = _mean(np.where(np.isnan(own), np.nan, base), units, max_weight)
    return Measurement(
        estimate=new / old if new is not None and old else None,
        total=len(rows),
        units=len(cases),
        errors=len(rows) - int(np.count_nonzero(candidate.is_complete[rows])),
        tails=tails,
        if_rerun=if_rerun,
        unit_sizes=cases,
    )


def usual_unit_size(sizes: Floats) -> int | None:
    """A value for `max_unit_weight`, where a few units are far larger than the rest: the size of nine in ten."""
    if not len(sizes):
        return None
    ordered = np.sort(sizes)
    usual = int(ordered[int(0.9 * (len(ordered) - 1))])
    return usual if ordered[-1] >= 2 * usual else None
