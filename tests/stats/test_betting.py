"""The pool's test, against its definition and against values that were worked out apart from it."""

import itertools
import math

import numpy as np
import pytest

from evalgate.stats import betting


def losses(highest, lowest=None, may_count=True, must_count=True, weights=1.0, units=None, anchor_share=1.0):
    highest = np.asarray(highest, float)
    units = np.arange(len(highest)) if units is None else np.asarray(units)
    return betting.Losses(
        units=units,
        highest=highest,
        lowest=highest if lowest is None else np.asarray(lowest, float),
        may_count=np.broadcast_to(may_count, highest.shape),
        must_count=np.broadcast_to(must_count, highest.shape),
        weights=np.broadcast_to(weights, highest.shape),
        anchor_share=anchor_share,
        largest_unit=np.bincount(units).max(),
    )


def test_275_agreeing_cases_prove_two_points_and_274_do_not():
    wealth = betting.wealth(losses(np.zeros(275)), 0.02)
    assert wealth[273:] == pytest.approx([19.990340, 20.285045], abs=1e-6)
    assert betting.first_win(losses(np.zeros(400)), 0.02, 0.05) == 275


def test_what_is_unknown_counts_against_whichever_judge_is_on_trial():
    unknown = losses([1, 0.5], lowest=[-1, 0])
    assert unknown.excess(0).tolist() == [1, 0.5]
    assert unknown.reversed().excess(0).tolist() == [1, 0]
    assert unknown.reversed().reversed().excess(0).tolist() == [1, 0.5]


def test_the_fast_form_is_the_definition():
    random = np.random.default_rng(0)
    units = np.repeat(np.arange(30), random.integers(1, 5, 30))
    values = random.choice([-1, -0.5, 0, 0, 0, 1], len(units))
    worst = np.bincount(units).max() * (1 - 0.1)
    sums = [sum(values[units == unit] - 0.1) for unit in range(30)]
    expected = [
        np.mean([math.prod(1 - stake * z / worst for z in sums[:count]) for stake in (0.8, 0.4, 0.2, 0.1, 0.05)])
        for count in range(1, 31)
    ]
    assert betting.wealth(losses(values, units=units), 0.1) == pytest.approx(expected)


@pytest.mark.parametrize("margin", [0.2, 0.05, 0.0, -0.1])
def test_on_the_limit_the_wealth_is_1_on_average(margin):
    """Every sequence of five cases, with its exact chance."""
    chances = {1: 0.25 + margin / 2, -1: 0.25 - margin / 2, 0: 0.5}
    mean = 0
    for values in itertools.product(chances, repeat=5):
        sequence = losses(values)
        matched = betting.matched_stakes(sequence, abs(margin), np.abs(sequence.highest), 1.0)
        mean += math.prod(map(chances.get, values)) * betting.wealth(sequence, margin, matched)
    assert mean == pytest.approx(np.ones(5))


@pytest.mark.parametrize("margin", [0.3, 0.02, -0.02, -0.3])
def test_no_unit_can_take_more_than_a_stake(margin):
    anchors_and_disagreements = losses([0, 1, -1], weights=np.array([20.0, 1, 1]), anchor_share=0.05)
    assert anchors_and_disagreements.excess(margin).max() == pytest.approx(1)
    assert anchors_and_disagreements.reversed().excess(-margin).max() == pytest.approx(1)


def test_a_missing_label_never_adds_wealth():
    random = np.random.default_rng(1)
    values = random.choice([-1.0, 0, 1], 300, p=[0.1, 0.8, 0.1])
    counts = random.random(300) < 0.5
    is_missing = random.random(300) < 0.2
    full = losses(values, may_count=counts, must_count=counts)
    partial = losses(
        np.where(is_missing, np.abs(values), values),
        np.where(is_missing, -np.abs(values), values),
        may_count=counts | is_missing,
        must_count=counts & ~is_missing,
    )
    for margin in (0.05, -0.05):
        assert (betting.wealth(partial, margin) <= betting.wealth(full, margin)).all()
        assert (betting.wealth(partial.reversed(), margin) <= betting.wealth(full.reversed(), margin)).all()


@pytest.mark.parametrize("margin", [0.01, 0.02, 0.2])
def test_the_upper_bound_is_the_tightest_margin_that_is_proved(margin):
    agreeing = losses(np.zeros(275))
    bound = betting.upper_bound(agreeing, margin, 0.05)
    assert 0.0198 < bound <= 0.0201
    assert (bound <= margin) == bool(betting.first_win(agreeing, margin, 0.05))
