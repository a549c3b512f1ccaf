import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evalgate.stats.arrays import connected, sorting_order
from evalgate.stats.association import cohen_kappa, rank_correlation
from evalgate.stats.bound import Tail, capped_ratio_tail, ratio_tail


def bounds(sums, sizes=None, span=(0, 1), alpha=0.05):
    y = np.array(sums, float)
    m = np.ones(len(y)) if sizes is None else np.array(sizes, float)
    return -Tail(-y, m, -span[0]).bound(alpha), Tail(y, m, span[1]).bound(alpha)


def by_definition(y, m, highest, alpha):
    """The formula of docs/statistics.md, unit by unit."""
    m0 = sum(size * size for size in m) / sum(m)
    y, m = [*y, highest * m0], [*m, m0]
    count, mu = len(y), sum(y) / sum(m)
    r = [a - mu * b for a, b in zip(y, m, strict=True)]
    s = math.sqrt(sum(x**2 for x in r) / count)
    if s < 1e-9:
        return mu
    g = sum(x**3 for x in r) / (count * s**3)
    q = (1 - g / math.sqrt(g * g + 4)) / 2
    quantile = stats.beta.ppf(1 - alpha, count * q, count * (1 - q))
    return min(highest, mu + s * count / sum(m) * (quantile - q) / math.sqrt(q * (1 - q)))


@pytest.mark.parametrize(
    ("sums", "sizes", "span", "expected"),
    [
        ([0] * 59, None, (0, 1), (0, 0.049508)),
        ([1] * 3 + [0] * 97, None, (0, 1), (0.008226, 0.075711)),
        ([0] * 20, [5] * 20, (0, 1), (0, 0.139108)),
        ([5] + [0] * 19, [5] * 20, (0, 1), (0.002561, 0.216106)),
        ([1] * 5 + [0] * 15, [5] * 20, (0, 1), (0.020816, 0.187250)),
        ([0, 0, 1, 0, 0, 0, 0, 0, 0, 2], range(1, 11), (0, 1), (0.009753, 0.359992)),
        ([0] * 60, None, (-1, 1), (-0.048703, 0.048703)),
        ([1] * 6 + [-1] * 16 + [0] * 139, None, (-1, 1), (-0.116666, -0.008352)),
        ([1] * 30 + [-1] * 20 + [0] * 150, None, (-4, 4), (-0.038880, 0.138027)),
    ],
)
def test_reference_values(sums, sizes, span, expected):
    assert bounds(sums, sizes, span) == pytest.approx(expected, abs=1e-6)


@given(st.integers(1, 3000), st.floats(0, 1), st.sampled_from([0.2, 0.05, 0.01, 0.0001]))
def test_independent_cases_get_the_exact_binomial_interval(total, share, alpha):
    count = round(total * share)
    exact = stats.binomtest(count, total).proportion_ci(1 - 2 * alpha, "exact")
    assert bounds([1] * count + [0] * (total - count), alpha=alpha) == pytest.approx(tuple(exact), abs=1e-9)


@given(st.integers(0, 40), st.integers(0, 40), st.integers(1, 200))
def test_pairs_decide_as_the_exact_mcnemar_test_does(up, down, same):
    lower, _ = bounds([1] * up + [-1] * down + [0] * same, span=(-1, 1))
    assert (lower > 0) == (up + down > 0 and stats.binomtest(up, up + down, alternative="greater").pvalue < 0.05)


@given(st.lists(st.tuples(st.integers(1, 30), st.floats(0, 1)), min_size=1, max_size=40))
def test_moments_give_what_the_definition_does(units):
    m = [size for size, _ in units]
    y = [round(size * share) for size, share in units]
    assert bounds(y, m)[1] == pytest.approx(by_definition(y, m, 1, 0.05), abs=1e-9)


@given(st.lists(st.tuples(st.integers(1, 9), st.floats(0, 1)), min_size=1, max_size=20), st.integers(2, 5))
def test_a_projection_is_the_bound_of_so_many_copies(units, copies):
    m = np.array([size for size, _ in units], float)
    y = np.array([round(size * share) for size, share in units], float)
    projected = Tail(y, m, 1).bound(0.05, len(y) * copies)
    assert projected == pytest.approx(by_definition(list(y) * copies, list(m) * copies, 1, 0.05), abs=1e-9)


def test_ratio_reference_values():
    baseline = np.arange(1.0, 41)
    candidate = baseline / 2 + np.arange(40) % 4
    assert -ratio_tail(-candidate, baseline, 0).bound(0.05) == pytest.approx(0.553420, abs=1e-6)
    assert ratio_tail(candidate, baseline).bound(0.05) == pytest.approx(0.594269, abs=1e-6)
    assert capped_ratio_tail(candidate, baseline, np.ones(40), 50).bound(0.05) == pytest.approx(0.710379, abs=1e-6)


def test_a_capped_unit_is_as_large_as_a_typical_one():
    y, m, cases = np.array([3.0, 2, 9]), np.array([4.0, 5, 11]), np.array([1.0, 2, 5])
    assert capped_ratio_tail(y, m, cases, 7).bound(0.05) == Tail(y, m, math.inf, (7 * 30 / 8, 20 / 8 * 30 / 8)).bound(
        0.05
    )


def test_of_two_worst_units_the_smaller_is_copied():
    y, m = np.array([11.0, 3, 2, 2]), np.array([10.0, 2, 3, 3])
    assert ratio_tail(y, m).bound(0.05) == Tail(y, m, math.inf, (3, 2)).bound(0.05)


@pytest.mark.parametrize(
    ("count", "total", "ceiling", "needed"),
    [
        (0, 40, 0.05, 59),
        (2, 100, 0.05, 238),
        (0, 5, 0.10, 29),
        (0, 5, 0.02, 149),
        (0, 5, 0.01, 299),
        (5, 100, 0.05, None),
    ],
)
def test_units_needed(count, total, ceiling, needed):
    values = (np.arange(total) < count).astype(float)
    assert Tail(values, np.ones(total), 1).units_needed(ceiling, 0.05) == needed


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=3, max_size=60))
def test_association_matches_scipy_and_the_definition(pairs):
    first, second = np.array(pairs, float).T
    if len(set(first)) > 1 and len(set(second)) > 1:
        assert rank_correlation(first, second) == pytest.approx(stats.spearmanr(first, second).statistic)
        chance = np.mean(first[:, None] == second[None, :])
        assert cohen_kappa(first, second) == pytest.approx((np.mean(first == second) - chance) / (1 - chance))


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), min_size=1, max_size=40))
def test_connected_matches_scipy(links):
    from scipy.sparse import coo_array, csgraph

    left, right = np.array(links).T
    _, labels = csgraph.connected_components(coo_array((np.ones(len(links)), (left, right)), (30, 30)), directed=False)
    assert connected(30, left, right).tolist() == [labels.tolist().index(label) for label in labels]


@pytest.mark.parametrize("events", [3, 500_000])
def test_a_million_cases_still_give_the_clopper_pearson_bound(events):
    count = 1_000_000
    upper = bounds(np.arange(count) < events)[1]
    assert upper == pytest.approx(stats.beta.ppf(0.95, events + 1, count - events), rel=1e-7)


def test_a_spread_of_exactly_one_is_no_special_case():
    assert bounds([-1, -1, 1], span=(-1, 1))[1] == pytest.approx(by_definition([-1, -1, 1], [1, 1, 1], 1, 0.05))
    assert bounds([-1, -1, 1], span=(-1, 1))[1] > 0.5


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_a_ratio_does_not_depend_on_the_currency(unit):
    baseline = np.arange(1.0, 41)
    candidate = baseline / 2 + np.arange(40) % 4
    assert ratio_tail(candidate * unit, baseline * unit).bound(0.05) == pytest.approx(0.594269, abs=1e-6)


def test_a_constant_ratio_is_its_own_bound():
    baseline = np.arange(1.0, 41) / 7
    assert ratio_tail(baseline * 0.3, baseline).bound(0.05) == pytest.approx(0.3, abs=1e-12)


@pytest.mark.parametrize("highest", [1, 50, 2**40, 2**57 - 1, 2**64 - 1])
@pytest.mark.parametrize("count", [0, 1, 2, 255, 256, 3000])
def test_sorting_order_is_a_stable_argsort(count, highest):
    chance = np.random.default_rng(count)
    keys = chance.integers(0, highest, count, np.uint64, endpoint=True)
    keys[::2] = keys[:1] ^ chance.integers(0, 4, len(keys[::2]), np.uint64)  # alike in all but the last bits
    assert sorting_order(keys).tolist() == np.argsort(keys, kind="stable").tolist()
