"""A comparison's second way to settle its paired rules: its pool, with the answers and labels that it has so far."""

import math
from functools import cached_property

import numpy as np

from evalgate.evidence.cases import read_cases
from evalgate.evidence.cohort import Cohort
from evalgate.evidence.sources import Sources
from evalgate.evidence.table_cache import TableCache
from evalgate.gate.evaluate import DecidedRule
from evalgate.model.config import Record, Terms
from evalgate.model.findings import invalid
from evalgate.model.metrics import Metric
from evalgate.model.pool import OffPool, PoolNeed
from evalgate.model.requirement import Requirement, Where
from evalgate.model.task import labels_path
from evalgate.pool.answers import last_usable, read_answers
from evalgate.pool.files import PoolSources
from evalgate.pool.labels import end_of_own_questions, own_labels, read_labels, unspent
from evalgate.pool.losses import LabelledLosses, LossTable, pool_loss_table
from evalgate.pool.order import read_pool
from evalgate.pool.rule import PoolRule, suits_pool, unit_weight
from evalgate.stats.arrays import Mask

_FIRST_BATCH = 300


class PoolRoute:
    """Raises if the pool, its labels or the answers on it are not sound."""

    def __init__(
        self, tables: TableCache, sources: Sources, pool: PoolSources, terms: Terms, record: Record, cohort: Cohort
    ) -> None:
        self.terms, self.record, self.cohort = terms, record, cohort
        self.path = terms.task.pool or ""
        self.fingerprint = record.comparison.candidate.fingerprint
        labelled = read_cases(tables, sources.cases, terms, [])
        self.pool = read_pool(tables, pool.tables, terms, labelled)
        self.labels = read_labels(pool.labels)
        self.unspent = unspent(self.pool, self.labels, self.fingerprint)
        # As far as this comparison could go.
        self.usable = range(self.unspent.start, last_usable(self.pool, self.unspent))
        self.answers = read_answers(tables, sources, terms, record, labelled, cohort, self.pool, self.unspent)
        self.answered = self.answers.stretch
        if self.answered.stop < min(end_of_own_questions(self.pool, self.labels, self.fingerprint), self.usable.stop):
            # Cutting the results short would drop the labels that count against the candidate.
            message = "The results end before pool cases that were labelled for this candidate."
            fix = "Put both judges' rows for the pool back into their results, and pin again."
            raise invalid("pool-gap", message, fix, record.origin.at("pool"))
        # By place among the answered cases.
        self.references, self.is_skipped = own_labels(
            self.pool, self.labels, self.fingerprint, self.answered, cohort.vocabulary, labels_path(self.path)
        )
        self.labelled_losses = LabelledLosses(cohort)
        self._losses: dict[str, LossTable] = {}
        self._slices: dict[Where, tuple[Mask, int]] = {}

    def in_slice(self, where: Where) -> tuple[Mask, int]:
        """Which positions are in the slice, and the most of them in one unit."""
        if where not in self._slices:
            inside = self.pool.in_slice(where)
            self._slices[where] = inside, int(np.bincount(self.pool.units[inside]).max(initial=1))
        return self._slices[where]

    def off_pool(self, requirement: Requirement, where: Where) -> OffPool | None:
        """Why a rule that suits a pool cannot use this one. No result or label has a say in it."""
        if self.fingerprint is None:  # nothing would tell its labels from those that another candidate has spent
            return "no_fingerprint"
        if not self.pool.has_columns(where):
            return "no_slice_column"
        # A unit is scaled down by its cases in the denominator, and only labels could count those.
        if requirement.metric.among and self.in_slice(where)[1] > unit_weight(self.terms.policy):
            return "weighted_units"
        return None

    def serves(self, requirement: Requirement, where: Where) -> bool:
        return suits_pool(requirement) and self.off_pool(requirement, where) is None

    def losses(self, metric: Metric) -> LossTable:
        if metric.name not in self._losses:
            references = self.labelled_losses.table(metric).references
            self._losses[metric.name] = pool_loss_table(metric, self.answers, references)
        return self._losses[metric.name]

    @cached_property
    def _anchors(self) -> Mask:
        return self.pool.anchors(np.arange(self.answered.start, self.answered.stop))

    def rule(self, decided: DecidedRule) -> PoolRule:
        metric = decided.requirement.metric
        inside, largest = self.in_slice(decided.where)
        cases = np.flatnonzero(inside[self.answered.start : self.answered.stop])
        units = self.pool.units[self.answered.start + cases]
        return PoolRule(
            requirement=decided.requirement,
            alpha=decided.alpha,
            failing_alpha=decided.alpha / decided.limits,
            cases=cases,
            units=np.cumsum(np.diff(units, prepend=-1) != 0) - 1,
            table=self.losses(metric).take(cases),
            is_anchor=self._anchors[cases] if metric.among else np.zeros(len(cases), bool),
            largest_unit=largest,
            unit_weight=unit_weight(self.terms.policy),
            counted_share=self.labelled_losses.counted_share(metric, decided.where),
        )

    def next_batch(self, need: PoolNeed) -> range:
        """The whole units to run next. A batch adds at most a third, since its answers sharpen the forecast."""
        per_trace = max(len(self.cohort.cases.criteria), 1)
        count = min(need.cases_to_run * per_trace, max(len(self.answered) // 3, _FIRST_BATCH * per_trace))
        count = min(count, self.usable.stop - self.answered.stop)
        return range(self.answered.stop, self.pool.unit_end(self.answered.stop + count - 1))

    def cases_for(self, count: float, where: Where, start: int) -> int:
        """How many positions from `start` on hold that many cases of the slice. It may be more than the pool has."""
        inside, _ = self.in_slice(where)
        ahead = np.flatnonzero(inside[start : self.usable.stop])
        if len(ahead) >= count:
            return int(ahead[max(math.ceil(count), 1) - 1]) + 1
        share = inside.mean() if inside.any() else self.labelled_losses.share(where)
        return self.usable.stop - start + math.ceil((count - len(ahead)) / share)
