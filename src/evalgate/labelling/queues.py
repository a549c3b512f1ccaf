"""Which case comes next: one that could settle a comparison, or one of a sample."""

from abc import ABC, abstractmethod

import numpy as np

from evalgate.model.pool import PoolNeed
from evalgate.pool.labels import SAMPLE, SKIPPED, LabelRequest, Labels, Reply, questions_at, unspent
from evalgate.pool.needs import OpenRules
from evalgate.pool.order import Pool
from evalgate.pool.rule import LOOKAHEAD
from evalgate.stats.arrays import Indexes


class Queue(ABC):
    pool: Pool
    # Stands beside each label in the file.
    fingerprint: str

    @abstractmethod
    def waiting(self) -> Indexes:
        """The positions that could be labelled now, the next one first."""

    @abstractmethod
    def record(self, position: int, reply: Reply) -> None: ...

    @abstractmethod
    def probably_left(self) -> int: ...

    def question(self, position: int) -> LabelRequest:
        return questions_at(self.pool, np.array([position]), self.fingerprint)[0]


class ComparisonQueue(Queue):
    def __init__(self, rules: OpenRules) -> None:
        self._route, self._all_rules, self._open = rules.route, rules, rules
        self.pool, self.fingerprint = self._route.pool, self._route.fingerprint or ""
        self._references, self._is_skipped = self._route.references.copy(), self._route.is_skipped.copy()

    @property
    def is_settled(self) -> bool:
        return not self._open.rules

    def waiting(self) -> Indexes:
        """Cases that were skipped come up again last."""
        places = self._open.unlabelled(self._references)
        places = places[np.argsort(self._is_skipped[places], kind="stable")]
        return places + self._route.answered.start

    def record(self, position: int, reply: Reply) -> None:
        place = position - self._route.answered.start
        self._references[place] = self._route.cohort.vocabulary.reference(reply.reference)
        self._is_skipped[place] = reply.note == SKIPPED
        # Taking a label back may open a rule again.
        rules = self._open if reply.reference else self._all_rules
        last_label = int(np.flatnonzero(~np.isnan(self._references)).max(initial=place))
        self._open = rules.without_settled(self._references, last_label + LOOKAHEAD)

    def need(self) -> PoolNeed | None:
        return self._open.need(self._references, self._is_skipped)

    def probably_left(self) -> int:
        need = self.need()
        return need.labels if need else 0


class SampleQueue(Queue):
    """The last units of the order. No judge chose them, and taking them leaves every comparison's stretch whole."""

    def __init__(self, pool: Pool, labels: Labels, units: int) -> None:
        self.pool, self.fingerprint = pool, SAMPLE
        start = unspent(pool, labels, None).start
        if start < len(pool):
            start = max(start, int(np.searchsorted(pool.units, pool.units[-1] - units, side="right")))
        self.positions = positions = np.arange(start, len(pool))
        self.units = len(np.unique(pool.units[positions]))
        replies = [labels.get(asked, Reply()) for asked in questions_at(pool, positions, SAMPLE)]
        self._is_done = {
            position: reply != Reply() for position, reply in zip(positions.tolist(), replies, strict=True)
        }
        # From the last unit backwards, so that whatever is finished is an unbroken end of the order.
        self._order = positions[np.argsort(-pool.units[positions], kind="stable")]

    def waiting(self) -> Indexes:
        return np.array([position for position in self._order.tolist() if not self._is_done[position]], np.intp)

    def record(self, position: int, reply: Reply) -> None:
        self._is_done[position] = reply != Reply()

    def probably_left(self) -> int:
        return len(self.waiting())
