"""What the candidate would lose against the baseline on each case, for every label that the case could get."""

from functools import cached_property

import numpy as np
from msgspec import Struct, structs

from evalgate.evidence.cohort import Cohort
from evalgate.gate.slices import matching
from evalgate.gate.values import case_values, denominator, difference
from evalgate.model.metrics import FAIL, PASS, VERDICTS, Metric
from evalgate.model.requirement import Where
from evalgate.pool.answers import PoolAnswers
from evalgate.stats.arrays import Floats, Indexes, Mask

# Means of equal runs can differ in their last digit.
_ROUNDING = 1e-12


class LossTable(Struct, frozen=True, dict=True):
    """A row for each reference in the metric's denominator, and a column for each case.

    A judge error leaves the loss open between `lowest` and `highest`.
    """

    references: Floats
    highest: Floats
    lowest: Floats

    def take(self, cases: Indexes) -> "LossTable":
        return LossTable(self.references, self.highest[:, cases], self.lowest[:, cases])

    @cached_property
    def worst(self) -> Floats:
        return np.asarray(self.highest.max(axis=0))

    @cached_property
    def best(self) -> Floats:
        return np.asarray(self.lowest.min(axis=0))

    @cached_property
    def stake(self) -> Floats:
        """The most that either judge could lose: 0 where they agree, and 1 for a plain disagreement."""
        return np.maximum(np.abs(self.worst), np.abs(self.best))

    @cached_property
    def differs(self) -> Mask:
        return self.stake > _ROUNDING

    @cached_property
    def depends_on_label(self) -> Mask:
        """Among the references in the denominator."""
        spread = np.maximum(np.ptp(self.highest, axis=0), np.ptp(self.lowest, axis=0))
        return np.asarray(spread > _ROUNDING)

    def at(self, labels: Floats) -> tuple[Floats, Floats, Mask]:
        """Each case's highest and lowest loss given its label, or NaN for none, and whether the label counts."""
        highest, lowest = self.worst.copy(), self.best.copy()
        counts = np.zeros(len(labels), bool)
        for row, reference in enumerate(self.references.tolist()):
            cases = np.flatnonzero(labels == reference)
            highest[cases], lowest[cases], counts[cases] = self.highest[row, cases], self.lowest[row, cases], True
        return highest, lowest, counts


def possible_references(cohort: Cohort) -> Floats:
    if cohort.kind == "label":
        return np.arange(len(VERDICTS), len(cohort.vocabulary.names), dtype=np.float64)
    return np.array([PASS, FAIL])


def loss_table(metric: Metric, cohort: Cohort) -> LossTable:
    """Through the gate's own values, so that repeats, votes, orders and thresholds count as they do there."""
    references = possible_references(cohort)
    references = references[denominator(metric, references)]
    highest, lowest = [], []
    for reference in references.tolist():
        supposed = structs.replace(cohort.cases, references=np.full(len(cohort.cases), reference))
        relabelled = structs.replace(cohort, cases=supposed)
        change = difference(case_values(metric, relabelled, "candidate"), case_values(metric, relabelled, "baseline"))
        highest.append(-change.lowest if metric.higher_is_better else change.highest)
        lowest.append(-change.highest if metric.higher_is_better else change.lowest)
    return LossTable(references, np.stack(highest), np.stack(lowest))


def pool_loss_table(metric: Metric, answers: PoolAnswers, references: Floats) -> LossTable:
    """In the pool's order. It has no columns while nothing is answered."""
    parts = [loss_table(metric, table.cohort).take(table.order) for table in answers.tables]
    nothing = np.empty((len(references), 0))
    highest = np.concatenate([nothing, *(part.highest for part in parts)], axis=1)
    lowest = np.concatenate([nothing, *(part.lowest for part in parts)], axis=1)
    return LossTable(references, highest, lowest)


class LabelledLosses:
    """The labelled cases' losses, which tell what to expect of a pool."""

    def __init__(self, cohort: Cohort) -> None:
        self._cohort = cohort
        self._tables: dict[str, LossTable] = {}
        self._rows: dict[Where, Indexes] = {}

    def table(self, metric: Metric) -> LossTable:
        if metric.name not in self._tables:
            self._tables[metric.name] = loss_table(metric, self._cohort)
        return self._tables[metric.name]

    def _slice(self, where: Where) -> Indexes:
        if where not in self._rows:
            inside = np.ones(len(self._cohort.cases), bool)
            for name, values in where:
                inside &= matching(self._cohort.cases.columns[name], values)
            self._rows[where] = np.flatnonzero(inside)
        return self._rows[where]

    def in_slice(self, metric: Metric, where: Where) -> tuple[LossTable, Floats]:
        """With the cases' labels."""
        rows = self._slice(where)
        return self.table(metric).take(rows), self._cohort.cases.references[rows]

    def share(self, where: Where) -> float:
        return len(self._slice(where)) / len(self._cohort.cases)

    def largest_unit(self, where: Where) -> int:
        return int(np.bincount(self._cohort.units[self._slice(where)]).max())

    def counted_share(self, metric: Metric, where: Where) -> float:
        """Of the slice's cases that have a label, those in the metric's denominator."""
        references = self._cohort.cases.references[self._slice(where)]
        return float(denominator(metric, references).sum() / (~np.isnan(references)).sum())
