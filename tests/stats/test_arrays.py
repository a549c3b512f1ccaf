import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evalgate.stats.arrays import connected, distinct, is_among, mean_of_known, sorting_order, unit_sums
from evalgate.stats.association import cohen_kappa, rank_correlation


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


@pytest.mark.parametrize("highest", [1, 50, 2**40, 2**57 - 1, 2**64 - 1])
@pytest.mark.parametrize("count", [0, 1, 2, 255, 256, 3000])
def test_sorting_order_is_a_stable_argsort(count, highest):
    chance = np.random.default_rng(count)
    keys = chance.integers(0, highest, count, np.uint64, endpoint=True)
    keys[::2] = keys[:1] ^ chance.integers(0, 4, len(keys[::2]), np.uint64)  # alike in all but the last bits
    assert sorting_order(keys).tolist() == np.argsort(keys, kind="stable").tolist()


@pytest.mark.parametrize("far", [7, 70_000])
def test_unit_sums_are_in_the_order_of_the_units_however_they_are_numbered(far):
    sizes, sums = unit_sums(np.array([far, 2, far, 5]), np.array([1.0, 2, 4, 8]))
    assert (sizes.tolist(), sums.tolist()) == ([1, 1, 2], [2, 8, 5])


@given(*[st.lists(st.sampled_from([0, 1, 5, 2**63, 2**64 - 2, 2**64 - 1]), max_size=8)] * 2)
def test_distinct_and_is_among_match_python(keys, others):
    assert distinct(np.array(keys, np.uint64)).tolist() == sorted(set(keys))
    found = is_among(np.array(keys, np.uint64), np.array(others, np.uint64))
    assert found.tolist() == [key in others for key in keys]


def test_a_run_that_broke_adds_nothing_to_its_cases_mean():
    means = mean_of_known(np.array([[2.0, np.nan, 4.0], [np.nan] * 3]))
    assert means == pytest.approx([3, np.nan], nan_ok=True)
