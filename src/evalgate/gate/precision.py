"""Precision, the one rate whose denominator the judge chooses: the cases that it fails."""

import numpy as np

from evalgate.gate.measure import NOTHING, Measurement, Tails
from evalgate.gate.values import Values
from evalgate.stats.arrays import Floats, Indexes, Mask, unit_sums
from evalgate.stats.bound import Sample, Tail, range_tail


def measure_precision(
    flagged: Values, is_failure: Mask, rows: Indexes, units: Indexes, max_weight: int | None
) -> Measurement:
    """`flagged` holds the share of each case's runs that say fail."""
    rows = rows[flagged.included[rows]]
    if not len(rows):
        return NOTHING
    units, is_failure = units[rows], is_failure[rows]
    seen, most = flagged.lowest[rows], flagged.highest[rows]
    # The judge could fail every case of a unit that it has not met, so that unit is as large as the largest.
    unseen_cases = max_weight or float(np.bincount(units).max())

    def sample(flags: Floats) -> Sample | None:
        _, right, sizes = unit_sums(units, flags * is_failure, flags)
        right, sizes = right[sizes > 0], sizes[sizes > 0]
        weights = np.minimum(1, max_weight / sizes) if max_weight else 1.0
        return Sample.of(right * weights, sizes * weights) if len(sizes) else None

    def lower(of: Sample | None) -> Tail | None:
        return range_tail(of.negated(), 0.0, unseen_cases) if of else None

    def upper(of: Sample | None) -> Tail | None:
        return range_tail(of, 1.0, unseen_cases) if of else None

    observed = worst = best = sample(seen)
    errors = len(rows) - int(np.count_nonzero(flagged.is_complete[rows]))
    if errors:
        # At its worst, a run that broke would have failed a good case, and would have missed a bad one.
        worst, best = sample(np.where(is_failure, seen, most)), sample(np.where(is_failure, most, seen))
    sizes = unit_sums(units, seen)[1]
    tail = upper(observed)
    return Measurement(
        estimate=tail.mean if tail else None,
        total=round(float(seen.sum()) * flagged.runs),
        units=int(np.count_nonzero(sizes)),
        errors=errors,
        tails=Tails(lower(worst), upper(best)),
        if_rerun=Tails(lower(best), upper(worst)),
        unit_sizes=unit_sums(units)[0],
        count=round(float(seen[is_failure].sum()) * flagged.runs),
    )
