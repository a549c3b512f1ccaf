"""One arm's results as arrays, and how scores and votes become outcomes."""

from functools import cached_property

import numpy as np
from msgspec import Struct, structs

from evalgate.evidence.mapped_table import MappedTable
from evalgate.model.metrics import FAIL, PASS, REVIEW
from evalgate.model.source import Source
from evalgate.model.task import Thresholds
from evalgate.stats.arrays import Floats, Indexes, Mask
from evalgate.tables.texts import Texts


class Runs(Struct, frozen=True, kw_only=True, dict=True):
    """Every array is indexed by case, order and repeat. NaN is a judge error, or an unknown amount."""

    outcomes: Floats | None
    scores: Floats | None
    # By column: cost, latency and workflow_latency, where the file has them.
    amounts: dict[str, Floats]
    source: Source
    # The row of each run's last attempt.
    rows: Indexes
    orders: tuple[str, ...]
    compose: str | None
    has_attempts: bool
    # Over every row of the file.
    spend: float | None
    models: list[str]
    reasons: Texts | None
    # The results file, which `rows` leads into.
    table: MappedTable
    # What made the outcomes, if they come from the scores.
    thresholds: Thresholds | None

    @cached_property
    def decided(self) -> Floats | None:
        """What production would do: each run's outcome or, where it votes, one outcome a case."""
        if self.outcomes is None or self.compose is None:
            return self.outcomes
        return vote(flat(self.outcomes), self.compose)[:, None, None]

    @property
    def broke(self) -> Mask:
        results = self.scores if self.decided is None else self.decided
        assert results is not None
        return np.isnan(results)

    def amount(self, column: str) -> Floats | None:
        """What one decision takes. Votes are all paid for, and are taken to run side by side."""
        amounts = self.amounts.get(column)
        if amounts is None or self.compose is None:
            return amounts
        combine = np.add if column == "cost" else np.maximum
        return np.asarray(combine.reduce(amounts, axis=(1, 2), keepdims=True))

    def take(self, cases: Mask) -> "Runs":
        return structs.replace(
            self,
            outcomes=None if self.outcomes is None else self.outcomes[cases],
            scores=None if self.scores is None else self.scores[cases],
            amounts={column: amounts[cases] for column, amounts in self.amounts.items()},
            rows=self.rows[cases],
        )

    def with_thresholds(self, thresholds: Thresholds) -> "Runs":
        assert self.scores is not None
        return structs.replace(self, outcomes=apply_thresholds(self.scores, thresholds), thresholds=thresholds)


def flat(runs: Floats) -> Floats:
    """One row a case."""
    return runs.reshape(len(runs), -1)


def apply_thresholds(scores: Floats, thresholds: Thresholds) -> Floats:
    low, high = thresholds.cuts
    below, above = (FAIL, PASS) if thresholds.fail_below is not None else (PASS, FAIL)
    return np.select([np.isnan(scores), scores < low, scores >= high], [np.nan, below, above], REVIEW)


def vote(outcomes: Floats, rule: str) -> Floats:
    """A split is review. It is an error only where the broken runs could have made a winner."""
    runs = outcomes.shape[1]
    needed = runs if rule == "unanimous" else runs // 2 + 1
    winner, votes = _plurality(outcomes)
    could_win = votes + np.isnan(outcomes).sum(axis=1) >= needed
    return np.select([votes >= needed, could_win], [winner, np.nan], REVIEW)


def _plurality(votes: Floats) -> tuple[Floats, Indexes]:
    """Each row's most common value, or NaN on a tie, and how many votes that is. NaN is no vote."""
    support = np.stack([(votes == votes[:, [index]]).sum(axis=1) for index in range(votes.shape[1])], axis=1)
    most = support.max(axis=1)
    winner = votes[np.arange(len(votes)), support.argmax(axis=1)]
    is_alone = (support == most[:, None]).sum(axis=1) == most
    return np.where(is_alone, winner, np.nan), most
