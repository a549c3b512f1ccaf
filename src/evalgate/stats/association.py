"""How closely two columns track each other. Pairs with a NaN are left out."""

import math

import numpy as np

from evalgate.stats.arrays import Floats


def _known(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    first, second = np.broadcast_arrays(first, second)
    known = ~(np.isnan(first) | np.isnan(second))
    return first[known], second[known]


def with_error_class(outcomes: Floats, others: Floats) -> Floats:
    """Gives the judge's errors a code that no answer has, so that each stays in and agrees with nothing."""
    unused = max(np.fmax.reduce(codes, axis=None, initial=0.0) for codes in (outcomes, others)) + 1
    return np.where(np.isnan(outcomes), unused, outcomes)


def cohen_kappa(first: Floats, second: Floats) -> float | None:
    """Agreement beyond chance (Cohen 1960), on outcome codes. None where chance explains everything."""
    first, second = _known(first, second)
    if not len(first):
        return None
    classes = int(max(first.max(), second.max())) + 1
    shares = [np.bincount(codes.astype(np.intp), minlength=classes) / len(codes) for codes in (first, second)]
    chance = float((shares[0] * shares[1]).sum())
    return (float((first == second).mean()) - chance) / (1 - chance) if chance < 1 else None


def tied(values: Floats) -> Floats:
    """Means that are equal on paper differ in their last digits, which must not break their tie."""
    return values.clip(-1e300, 1e300).round(6)


def midranks(values: Floats) -> Floats:
    """Ranks from 1, where ties share their mean rank."""
    _, position, counts = np.unique(tied(values), return_inverse=True, return_counts=True)
    ranks: Floats = (np.cumsum(counts) - (counts - 1) / 2)[position]
    return ranks


def rank_correlation(first: Floats, second: Floats) -> float | None:
    """Spearman's rho. None where either column is constant."""
    first, second = (midranks(values) - (len(values) + 1) / 2 for values in _known(first, second))
    spread = math.sqrt(float((first * first).sum()) * float((second * second).sum()))
    return float((first * second).sum()) / spread if spread else None
