import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from evalgate.gate.measure import measure_mean, measure_ratio, usual_unit_size
from evalgate.gate.values import Values
from evalgate.stats.bound import Sample, range_tail
from evalgate.stats.exponentials import chance_not_negative


def known(values):
    values, everywhere = np.array(values, float), np.ones(len(values), bool)
    return Values(values, values, values, everywhere, everywhere, everywhere)


def measured(sums, sizes=None, span=(0, 1), max_weight=None):
    """Each unit's sum is spread evenly over its cases."""
    sizes = np.ones(len(sums), int) if sizes is None else np.array(sizes)
    units = np.repeat(np.arange(len(sizes)), sizes)
    return measure_mean(known((np.array(sums) / sizes)[units]), np.arange(len(units)), units, span, max_weight)


def bounds(sums, sizes=None, span=(0, 1), max_weight=None, alpha=0.05):
    return measured(sums, sizes, span, max_weight).tails.bounds(alpha)


def ratio_bounds(candidate, baseline, cap, units=None, **options):
    rows = np.arange(len(baseline))
    units = rows if units is None else np.array(units)
    options = {"max_weight": None} | options
    return measure_ratio(known(candidate), known(baseline), rows, units, cap, **options).tails.bounds(0.05)


def simulated(excesses, draws=40_000):
    """The definition: how often the excesses, weighted by Exp(1) variables, do not sum to less than zero."""
    values, counts = np.unique(excesses, return_counts=True)
    return np.mean(np.random.default_rng(1).standard_gamma(counts, (draws, len(counts))) @ values >= 0)


UNEQUAL = [0, 0, 1, 0, 0, 0, 0, 0, 0, 2], range(1, 11)


@pytest.mark.parametrize(
    ("sums", "sizes", "span", "max_weight", "expected"),
    [
        ([0] * 59, None, (0, 1), None, (0, 0.049508)),
        ([1] * 3 + [0] * 97, None, (0, 1), None, (0.008226, 0.075711)),
        ([0] * 20, [5] * 20, (0, 1), None, (0, 0.139108)),
        ([5] + [0] * 19, [5] * 20, (0, 1), None, (0.002561, 0.216106)),
        ([1] * 5 + [0] * 15, [5] * 20, (0, 1), None, (0.020816, 0.185819)),
        (*UNEQUAL, (0, 1), None, (0.009011, 0.432013)),
        (*UNEQUAL, (0, 1), 5, (0.008920, 0.347106)),
        (*UNEQUAL, (0, 1), 1, (0.009526, 0.304020)),
        ([0] * 201, [1] * 200 + [10], (0, 1), None, (0, 0.125939)),
        ([0] * 60, None, (-1, 1), None, (-0.048703, 0.048703)),
        ([1] * 6 + [-1] * 16 + [0] * 139, None, (-1, 1), None, (-0.116646, -0.008524)),
    ],
)
def test_reference_values(sums, sizes, span, max_weight, expected):
    assert bounds(sums, sizes, span, max_weight) == pytest.approx(expected, abs=1e-6)


def test_the_estimate_is_weighted_as_its_bounds_are():
    assert measured(*UNEQUAL, max_weight=5).estimate == pytest.approx((1 + 2 * 5 / 10) / (1 + 2 + 3 + 4 + 6 * 5))


def test_a_weight_above_every_unit_allows_for_a_unit_that_large():
    assert bounds([0] * 200, max_weight=10)[1] == pytest.approx(10 * (20**0.005 - 1) / (1 + 10 * (20**0.005 - 1)))


@given(st.integers(1, 3000), st.floats(0, 1), st.sampled_from([0.2, 0.05, 0.01, 0.0001]))
def test_independent_cases_get_the_exact_binomial_interval(total, share, alpha):
    count = round(total * share)
    exact = stats.binomtest(count, total).proportion_ci(1 - 2 * alpha, "exact")
    assert bounds([1] * count + [0] * (total - count), alpha=alpha) == pytest.approx(tuple(exact), abs=1e-9)


@given(st.integers(0, 40), st.integers(0, 40), st.integers(1, 200))
def test_pairs_decide_as_the_exact_mcnemar_test_does(up, down, same):
    lower, _ = bounds([1] * up + [-1] * down + [0] * same, span=(-1, 1))
    assert (lower > 0) == (up + down > 0 and stats.binomtest(up, up + down, alternative="greater").pvalue < 0.05)


def test_a_chance_that_can_be_worked_by_hand():
    assert chance_not_negative([1, -1, -2], [1, 1, 1]) == pytest.approx(1 / 6)


@settings(max_examples=30)
@given(st.sets(st.integers(-3000, 3000).filter(bool), min_size=2, max_size=14))
def test_the_race_and_the_integral_match_partial_fractions(weights):
    weights = list(weights)
    exact = sum(math.prod(Fraction(w, w - other) for other in weights if other != w) for w in weights if w > 0)
    whole = chance_not_negative(weights, [1] * len(weights))
    in_halves = chance_not_negative(weights * 2, [0.5] * len(weights) * 2)
    assert [whole, in_halves] == pytest.approx([float(exact)] * 2, rel=1e-8, abs=0)


@pytest.mark.parametrize("alpha", [0.05, 0.01])
@pytest.mark.parametrize(
    ("count", "largest", "rate"), [(12, 6, 0.3), (150, 8, 0.1), (3000, 40, 0.001), (3000, 3, 0.999), (800, 60, 0.5)]
)
def test_at_the_bound_a_simulation_of_the_definition_gives_alpha(count, largest, rate, alpha):
    chance = np.random.default_rng(count)
    sizes = chance.integers(1, largest + 1, count)
    sums = chance.binomial(sizes, rate)
    upper = range_tail(Sample.of(sums * 1.0, sizes * 1.0), 1, sizes.max()).bound(alpha)
    draws = 6_000 if count == 800 else 40_000  # that one has so many kinds of unit that it takes the grid
    found = simulated([*(sums - upper * sizes), (1 - upper) * sizes.max()], draws)
    assert found == pytest.approx(alpha, abs=3.5 * math.sqrt(alpha / draws))


def test_the_grid_widens_a_bound_by_next_to_nothing():
    values = np.random.default_rng(3).random(2000)
    upper = bounds(values)[1]
    without_grid = chance_not_negative([*(values - upper), 1 - upper], [1] * 2001)
    assert 0.04999 < without_grid <= 0.05


UNITS = st.lists(st.tuples(st.integers(1, 30), st.floats(0, 1)), min_size=1, max_size=40)


@settings(max_examples=40)
@given(UNITS, st.sampled_from([0.3, 0.05, 1e-4, 1e-10]))
def test_one_more_failure_never_lowers_the_bound(units, alpha):
    sizes = [size for size, _ in units]
    sums = [round(size * share) for size, share in units]
    worse = [min(sums[0] + 1, sizes[0]), *sums[1:]]
    assert sum(sums) / sum(sizes) - 1e-12 <= bounds(sums, sizes, alpha=alpha)[1]
    assert bounds(sums, sizes, alpha=alpha)[1] <= bounds(worse, sizes, alpha=alpha)[1] + 1e-6


@settings(max_examples=30)
@given(UNITS, st.integers(2, 5), st.floats(0.01, 0.99))
def test_a_projection_is_the_test_on_so_many_copies(units, copies, limit):
    sizes = [size for size, _ in units]
    sums = [round(size * share) for size, share in units]
    projected = measured(sums, sizes).tails.upper.chance_above(limit, copies)
    assert projected == pytest.approx(measured(sums * copies, sizes * copies).tails.upper.chance_above(limit))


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
    assert measured(np.arange(total) < count).tails.upper.units_needed(ceiling, 0.05) == needed


def test_units_needed_allows_for_the_largest_unit():
    needed = measured([0] * 21, [1] * 20 + [10]).tails.upper.units_needed(0.05, 0.05)
    fewer, more = (bounds([0] * 21 * n, ([1] * 20 + [10]) * n)[1] for n in ((needed - 1) // 21, needed // 21 + 1))
    assert more < 0.05 <= fewer


@pytest.mark.parametrize("events", [3, 500_000])
def test_a_million_cases_still_give_the_clopper_pearson_bound(events):
    count = 1_000_000
    upper = bounds(np.arange(count) < events)[1]
    assert upper == pytest.approx(stats.beta.ppf(0.95, events + 1, count - events), rel=1e-7)


BASELINE = np.arange(1.0, 41)
CANDIDATE = BASELINE / 2 + np.arange(40) % 4


@pytest.mark.parametrize("currency", [1, 1e-9, 1e9])
def test_the_ratio_reference_value_in_any_currency(currency):
    upper = ratio_bounds(CANDIDATE * currency, BASELINE * currency, 50 * currency)[1]
    assert upper == pytest.approx(0.767431, abs=1e-6)


def test_without_a_cap_an_amount_has_only_a_lower_bound():
    lower, upper = ratio_bounds(CANDIDATE, BASELINE, None)
    assert upper == bounds(CANDIDATE, span=(0, math.inf))[1] == math.inf
    assert simulated([*(lower * BASELINE - CANDIDATE), lower * 40]) == pytest.approx(0.05, abs=0.004)


def test_a_lower_bound_that_can_accept_allows_for_a_dear_baseline():
    lower, _ = ratio_bounds(CANDIDATE, BASELINE, 500, proves_lower=True)
    assert simulated([*(lower * BASELINE - CANDIDATE), lower * 500]) == pytest.approx(0.05, abs=0.004)


@pytest.mark.parametrize(("max_weight", "share", "cases"), [(None, 1, 4), (2, 0.5, 2)])
def test_the_unseen_unit_takes_the_cap_in_as_many_cases_as_the_largest(max_weight, share, cases):
    _, upper = ratio_bounds([1] * 24, [2] * 24, 7, units=[*range(20), 20, 20, 20, 20], max_weight=max_weight)
    excesses = [1 - 2 * upper] * 20 + [(4 - 8 * upper) * share, 7 * cases]
    assert simulated(excesses) == pytest.approx(0.05, abs=0.004)


@pytest.mark.parametrize(
    ("sizes", "usual"),
    [([1] * 200 + [10], 1), ([5] * 50, None), (range(1, 11), None), ([2, 3] * 20 + [40], 3), ([9], None)],
)
def test_a_weight_is_named_only_where_a_few_units_are_far_larger(sizes, usual):
    assert usual_unit_size(np.array(sizes, float)) == usual
