"""One paired rule, tested along the answered cases of the pool."""

import math
from functools import cached_property
from typing import Literal

import numpy as np
from msgspec import Struct, structs

from evalgate.gate.measure import tidy
from evalgate.model.policy import Policy
from evalgate.model.pool import PoolRuling
from evalgate.model.requirement import Requirement
from evalgate.pool.losses import LossTable
from evalgate.stats import betting
from evalgate.stats.arrays import Floats, Indexes, Mask

# The other metrics need no label, have no bounded loss, or have a denominator that depends on the judge.
_SERVED = ("accuracy", "recall", "unsafe_auto_pass", "false_block")

# Cases that wait for their labels only lose bets, so there is little to learn from far beyond the last label.
LOOKAHEAD = 5000

PoolStatus = Literal["met", "failed", "inconclusive"]


def suits_pool(requirement: Requirement) -> bool:
    is_one_sided_pair = requirement.rule in ("max_regression", "min_improvement")
    return is_one_sided_pair and requirement.basis == "bound" and requirement.metric.name in _SERVED


def margin_of(requirement: Requirement) -> float:
    """The mean loss must be shown to be below this."""
    return requirement.limit if requirement.rule == "max_regression" else -requirement.limit


def unit_weight(policy: Policy) -> float:
    """The most cases that one unit may count for."""
    return policy.unit_weight_limit or math.inf


class PoolRule(Struct, frozen=True, kw_only=True, dict=True):
    """The arrays cover the answered cases of the rule's slice. Each method takes the labels of all answered cases."""

    requirement: Requirement
    # This route's share of alpha, for meeting the rule and for failing it.
    alpha: float
    failing_alpha: float
    # Each case's place among the answered cases.
    cases: Indexes
    units: Indexes
    table: LossTable
    is_anchor: Mask
    # The cases in the slice's largest unit, anywhere in the pool, and the most that the policy lets a unit weigh.
    largest_unit: float
    unit_weight: float
    # The labelled cases' share in the denominator.
    counted_share: float

    @property
    def margin(self) -> float:
        return margin_of(self.requirement)

    @property
    def has_anchors(self) -> bool:
        return self.requirement.metric.among is not None

    def before(self, place: int) -> "PoolRule":
        """The same rule on the whole units before that place among the answered cases."""
        count = int(np.searchsorted(self.cases, place))
        if count == len(self.cases):
            return self
        kept = np.arange(np.searchsorted(self.units, self.units[count]))
        return structs.replace(
            self,
            cases=self.cases[kept],
            units=self.units[kept],
            table=self.table.take(kept),
            is_anchor=self.is_anchor[kept],
        )

    @cached_property
    def _weights(self) -> Floats:
        weights = np.minimum(1.0, self.unit_weight / np.bincount(self.units)[self.units])
        if self.has_anchors:
            # Where the judges agree, only the size of the denominator is in question, and a few cases tell it.
            weights *= np.where(self.table.differs, 1.0, self.is_anchor / betting.ANCHOR_SHARE)
        return weights

    @cached_property
    def matters(self) -> Mask:
        """The cases whose label could move a bet."""
        if not self.has_anchors:
            return self.table.depends_on_label
        return self.table.differs | (self.is_anchor & (self.margin != 0))

    def losses(self, labels: Floats) -> betting.Losses:
        own = labels[self.cases]
        highest, lowest, counts = self.table.at(own)
        may_count = counts | np.isnan(own)
        return betting.Losses(
            units=self.units,
            highest=highest,
            lowest=lowest,
            may_count=may_count,
            must_count=counts if self.has_anchors else may_count,
            weights=self._weights,
            anchor_share=betting.ANCHOR_SHARE if self.has_anchors else 1.0,
            largest_unit=min(self.largest_unit, self.unit_weight),
        )

    def _matched(self, losses: betting.Losses) -> Floats | None:
        """Equal judges can meet only a rule that allows some loss."""
        if self.margin <= 0:
            return None
        return betting.matched_stakes(losses, self.margin, self.table.stake, self.counted_share)

    def wealth(self, labels: Floats) -> tuple[Floats, Floats]:
        """After each unit, the wealth of the bets for the rule and of those against it."""
        losses = self.losses(labels)
        return betting.wealth(losses, self.margin, self._matched(losses)), betting.wealth(
            losses.reversed(), -self.margin
        )

    def status(self, labels: Floats) -> tuple[PoolStatus, int]:
        """The outcome, and how many of the slice's cases it took. A failure at any time decides."""
        meeting, failing = self.wealth(labels)
        outcomes: list[tuple[PoolStatus, Mask]] = [
            ("failed", failing >= 1 / self.failing_alpha),
            ("met", meeting >= 1 / self.alpha),
        ]
        for status, is_shown in outcomes:
            if is_shown.any():
                return status, int(np.searchsorted(self.units, is_shown.argmax(), side="right"))
        return "inconclusive", len(self.cases)

    def ruling(self, labels: Floats) -> PoolRuling:
        status, read = self.status(labels)
        if not read:
            return PoolRuling(status=status, estimate=None, lower=None, upper=None, cases=0, labels=0)
        rule = self.before(int(self.cases[read - 1]) + 1)
        if status == "inconclusive":
            last_label = int(np.flatnonzero(~np.isnan(labels)).max(initial=0))
            rule = rule.before(last_label + LOOKAHEAD)
        losses = rule.losses(labels)
        most = betting.upper_bound(losses, self.margin, self.alpha, rule._matched(losses))
        least = -betting.upper_bound(losses.reversed(), -self.margin, self.failing_alpha)
        is_labelled = ~np.isnan(labels[rule.cases])
        estimate = None if (rule.matters & ~is_labelled).any() else rule._mean_loss(losses)
        if self.requirement.metric.higher_is_better:
            estimate, least, most = estimate and -estimate, -most, -least
        return PoolRuling(
            status=status,
            estimate=tidy(estimate),
            lower=tidy(least),
            upper=tidy(most),
            cases=read,
            labels=int((rule.matters & is_labelled).sum()),
        )

    def _mean_loss(self, losses: betting.Losses) -> float | None:
        """A judge error counts as half way between its ends."""
        weights = losses.weights * losses.must_count
        if not weights.sum() or (self.has_anchors and self.margin == 0):  # then no anchor is labelled
            return None
        return float(np.average((losses.highest + losses.lowest) / 2, weights=weights))
