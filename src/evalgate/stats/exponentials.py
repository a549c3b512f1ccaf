"""The chance that a weighted sum of independent Exp(1) variables is not negative."""

import cmath
import math

import numpy as np
import scipy

from evalgate.stats.arrays import Floats

# Up to this many pairs of a positive and a negative term, the race is quicker than the integral.
_MOST_PAIRS = 1500
GRID = 256
_NEGLIGIBLE = 1e-11
# Gauss and Legendre's rule on [0, 1].
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(16)
_NODES, _NODE_WEIGHTS = (_NODES + 1) / 2, _NODE_WEIGHTS / 2


def chance_not_negative(weights: list[float], counts: list[float]) -> float:
    """P(sum(weight * E) >= 0), where each weight has `count` variables of its own. Counts may be fractions."""
    gains: list[tuple[float, float]] = []
    losses: list[tuple[float, float]] = []
    gain_count = loss_count = 0.0
    is_whole = True
    for weight, count in zip(weights, counts, strict=True):
        if weight > 0:
            gains.append((weight, count))
            gain_count += count
        elif weight < 0:
            losses.append((-weight, count))
            loss_count += count
        if count % 1:
            is_whole = False
    if not losses:
        return 1.0
    if not gains:
        return 0.0
    if len(gains) == len(losses) == 1:
        gain, loss = gains[0][0], losses[0][0]
        return float(scipy.special.betainc(loss_count, gain_count, gain / (gain + loss)))
    if is_whole and gain_count * loss_count <= _MOST_PAIRS:
        return _race(_one_by_one(gains), _one_by_one(losses))
    return _integral(np.array(weights), np.array(counts))


def _one_by_one(terms: list[tuple[float, float]]) -> list[float]:
    weights = []
    for weight, count in terms:
        weights += [weight] * int(count)
    return weights


def _race(gains: list[float], losses: list[float]) -> float:
    """The gains and the losses are two chains of waiting times, and the sum is positive if the gains outlast.

    Waiting times have no memory, so each meeting of a gain and a loss is a fresh contest, which the gain survives
    with chance gain / (gain + loss). That fills a table of the chances that the first i gains outlast the first j
    losses. It is filled in rows along the longer chain, which is quicker.
    """
    # With no loss left the gains have won, and with no gain left they have lost.
    if len(gains) < len(losses):
        shorter, longer, first_row, row_start = gains, losses, 0.0, 1.0
    else:
        shorter, longer, first_row, row_start = losses, gains, 1.0, 0.0
    row = [first_row] * len(longer)
    for weight in shorter:
        chance = row_start
        for index, other in enumerate(longer):
            chance = (other * row[index] + weight * chance) / (other + weight)
            row[index] = chance
    return row[-1]


def _integral(weights: Floats, counts: Floats) -> float:
    """Inverts the moment generating function M: the chance is Im(integral of M(s) / s) / pi, from the real line up.

    On the imaginary axis this is Imhof's formula, whose integrand oscillates. Every singularity is real, so any
    path through the upper half-plane gives the same. This one starts at the saddle point and walks downhill.
    """
    weights = weights / weights.max()
    saddle = _saddle_point(weights, counts)
    at_saddle = math.exp(-float(counts @ np.log1p(-saddle * weights))) / saddle
    # Relative to the saddle point, M(s) / s is the product of (1 - x * rate) ** -count, with a spread of 1 in x.
    rates = np.append(weights / (1 - saddle * weights), -1 / saddle)
    counts = np.append(counts, 1.0)
    spread = math.sqrt(float(counts @ rates**2))
    rates /= spread

    position, stride, total = 0j, 2j, 0j
    while True:
        factors = 1 - np.outer(position + stride * _NODES, rates)
        logarithms = np.log(np.abs(factors)) @ counts + 1j * (np.angle(factors) @ counts)
        heights = np.exp(-logarithms)
        total += stride * complex(heights @ _NODE_WEIGHTS)
        position += stride
        if not abs(heights[-1] * position) > _NEGLIGIBLE:
            return at_saddle / spread * total.imag / math.pi
        slope = complex((rates / (1 - position * rates)) @ counts)
        # Keep climbing away from the singularities, in strides that the rule can follow.
        downhill = cmath.phase(-slope.conjugate())
        direction = min(max(downhill, math.pi / 4), 3 * math.pi / 4)
        stride = cmath.rect(min(2.5 * position.imag, 16 / abs(slope)), direction)


def _saddle_point(weights: Floats, counts: Floats) -> float:
    """Roughly where M(s) / s is least, between 0 and 1. The largest weight is 1."""
    mean, variance = float(counts @ weights), float(counts @ weights**2)
    low, high = 0.0, 1.0
    point = min(2 / (math.sqrt(mean**2 + 4 * variance) + mean), 0.75)  # exact for a normal sum
    for _ in range(60):
        rates = weights / (1 - point * weights)
        slope = float(counts @ rates) - 1 / point
        curvature = float(counts @ rates**2) + 1 / point**2
        if slope**2 < curvature / 4:
            break
        if slope > 0:
            high = point
        else:
            low = point
        point -= slope / curvature
        if not low < point < high:
            point = (low + high) / 2
    return point


def on_a_grid(weights: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Shares each of many weights between its two neighbours on a grid. The mean stays; the spread grows a little."""
    lowest, highest = float(weights.min()), float(weights.max())
    if lowest == highest:
        return weights[:1], counts.sum(keepdims=True)
    positions = (weights - lowest) / (highest - lowest) * (GRID - 1)
    below = np.minimum(positions.astype(np.intp), GRID - 2)
    moved_up = counts * (positions - below)
    shared = np.bincount(below, counts - moved_up, GRID) + np.bincount(below + 1, moved_up, GRID)
    is_used = shared > 0
    return np.linspace(lowest, highest, GRID)[is_used], shared[is_used].astype(np.float64)
