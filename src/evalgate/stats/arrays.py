"""Array types, and sums by group."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indexes = NDArray[np.integer]
Mask = NDArray[np.bool_]


def unit_sums(units: Indexes, *values: Floats) -> list[Floats]:
    """Each unit's size, then its sum of each array. Units with no case are dropped."""
    sizes = np.bincount(units)
    present = np.flatnonzero(sizes)
    sums = (np.bincount(units, weights=value)[present] for value in values)
    return [column.astype(np.float64, copy=False) for column in (sizes[present], *sums)]


def mean_of_known(runs: Floats) -> Floats:
    """Each row's mean over the entries that are not NaN; NaN where there are none."""
    if runs.shape[1] == 1:
        return runs[:, 0]
    known = ~np.isnan(runs)
    with np.errstate(invalid="ignore"):
        means: Floats = np.where(known, runs, 0.0).sum(axis=1) / known.sum(axis=1)
    return means


def connected(count: int, left: Indexes, right: Indexes) -> Indexes:
    """For each of `count` items, the lowest item that the links between `left` and `right` join it to."""
    root = np.arange(count)
    while (apart := root[left] != root[right]).any():
        left, right = left[apart], right[apart]
        np.minimum.at(root, np.maximum(root[left], root[right]), np.minimum(root[left], root[right]))
        while (root != root[root]).any():
            root = root[root]
    return root
