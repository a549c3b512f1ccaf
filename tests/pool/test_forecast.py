"""A forecast says how many cases give an 80% chance. Here the bets are played, on seeded pools."""

import numpy as np
import pytest

from evalgate.pool.forecast import Outlook, supposed_rates
from evalgate.stats import betting


def is_met(random, cases, margin, differing, counted_share):
    """Equal judges. Half of their disagreements are in the denominator."""
    differs = random.random(cases) < differing
    counts = random.random(cases) < np.where(differs, 0.5, (counted_share - differing / 2) / (1 - differing))
    loss = differs * random.choice([-1.0, 1.0], cases)
    is_anchor = random.random(cases) < betting.ANCHOR_SHARE
    losses = betting.Losses(
        units=np.arange(cases),
        highest=loss,
        lowest=loss,
        may_count=counts,
        must_count=counts,
        weights=np.where(differs, 1.0, is_anchor / betting.ANCHOR_SHARE),
        anchor_share=betting.ANCHOR_SHARE,
        largest_unit=1,
    )
    stakes = betting.matched_stakes(losses, margin, differs * 1.0, counted_share)
    return betting.first_win(losses, margin, 0.025, stakes) is not None


@pytest.mark.parametrize(("margin", "counted_share"), [(0.25, 0.25), (0.15, 0.25), (0.06, 0.25), (0.06, 0.75)])
def test_the_forecast_for_a_rule_with_anchors_is_neither_short_nor_wasteful(margin, counted_share):
    rates = supposed_rates(0.03, 0, counted_share, has_anchors=True)
    cases = round(Outlook(rates=rates, margin=margin, has_anchors=True, largest_unit=1).cases_with_labels(40, 40))
    random = np.random.default_rng(0)
    assert 0.7 < np.mean([is_met(random, cases, margin, 0.03, counted_share) for _ in range(400)]) < 0.9
