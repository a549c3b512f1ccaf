"""Array types, sorting, and sums by group."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indexes = NDArray[np.integer]
Mask = NDArray[np.bool_]
Scalar = TypeVar("Scalar", bound=np.generic)


def unit_sums(units: Indexes, *values: Floats) -> list[Floats]:
    """Each unit's size, then its sum of each array. Units with no case are dropped."""
    if len(units) and units.max() > 16 * len(units):
        # A small slice of a large cohort: number its units afresh, so as not to sum over all the others.
        units = np.sort(units).searchsorted(units)
    sizes = np.bincount(units)
    present = np.flatnonzero(sizes)
    sums = (np.bincount(units, weights=value)[present] for value in values)
    return [column.astype(np.float64, copy=False) for column in (sizes[present], *sums)]


def sorting_order(keys: Indexes) -> Indexes:
    """`argsort` for integers from 0 up. Sorting values is several times faster, so each carries its position."""
    spare = len(keys).bit_length()
    dropped = max(int(keys.max(initial=0)).bit_length() + spare - 64, 0)
    packed = keys.astype(np.uint64) >> dropped << spare
    packed |= np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    packed &= (1 << spare) - 1
    order = packed.view(np.int64)
    # Only keys that differ in their dropped bits alone are still out of order, which a merge sort mends quickly.
    return order[np.argsort(keys[order], kind="stable")] if dropped else order


def distinct(values: NDArray[Scalar]) -> NDArray[Scalar]:
    """As `np.unique` on values without NaN. That is many times slower, on hashes and on a thousand small slices."""
    ordered = np.sort(values)
    is_new = np.ones(len(ordered), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_new]


def is_among(keys: Indexes, others: Indexes) -> Mask:
    """As `np.isin`, which is many times slower on hashes."""
    if not len(others):
        return np.zeros(len(keys), bool)
    ordered = np.sort(others)
    return np.equal(ordered.take(ordered.searchsorted(keys), mode="clip"), keys)


def numbered(units: Indexes) -> Indexes:
    """The same units in the same order, without gaps, so that their sums fit the processor's cache."""
    is_used = np.zeros(int(units.max(initial=0)) + 1, bool)
    is_used[units] = True
    return (np.cumsum(is_used, dtype=np.int32) - 1)[units]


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
