"""Whether two files hold one run, however each was sorted, saved or extended."""

import numpy as np

from evalgate.evidence.cohort import Cohort
from evalgate.evidence.runs import flat
from evalgate.evidence.table_cache import TableCache
from evalgate.stats.arrays import Floats, Mask
from evalgate.tables.table import Want


class Overlap:
    """The cases that two cohorts share, and what their candidates say of them."""

    def __init__(self, new: Cohort, old: Cohort) -> None:
        self._new, self._old = new.arms["candidate"], old.arms["candidate"]
        rows = old.cases.ids.rows_of(new.cases.ids)
        self._own, self._theirs = np.flatnonzero(rows >= 0), rows[rows >= 0]
        self.cases = len(self._own)
        self._is_whole = self.cases == len(old.cases)
        # Labels are numbered by the cases that have them.
        codes = {name: code for code, name in enumerate(new.vocabulary.names)}
        self._recoded = np.array([*(codes.get(name, -1) for name in old.vocabulary.names), np.nan])

    @property
    def changed(self) -> int:
        """The cases with another answer or amount. Filling in what the old run lacked changes nothing."""
        new, old = self._new, self._old
        pairs = [(new.amounts[name], amounts) for name, amounts in old.amounts.items() if name in new.amounts]
        if new.scores is not None and old.scores is not None:
            pairs.append((new.scores, old.scores))
        elif new.outcomes is not None and old.outcomes is not None:
            pairs.append((new.outcomes, self._recoded[np.nan_to_num(old.outcomes, nan=-1).astype(np.intp)]))
        else:
            return self.cases
        return int(np.any([self._differs(*pair) for pair in pairs], axis=0).sum())

    def _differs(self, new: Floats, old: Floats) -> Mask:
        if new.shape[1:] != old.shape[1:]:
            return np.ones(self.cases, bool)
        new, old = flat(new)[self._own], flat(old)[self._theirs]
        # Spreadsheets round a number's last digits.
        return np.asarray((~np.isclose(new, old, rtol=1e-9, atol=0) & ~np.isnan(old)).any(axis=1))

    def is_copy(self, tables: TableCache) -> bool:
        """Whether no cell of the new rows, such as a reason or a time, shows that the judge ran again."""
        if not self._is_whole or self.changed:
            return False
        names = tables.table(self._new.source, []).names
        wanted: list[Want] = [(name, "text_digests") for name in names]
        new, old = (tables.table(runs.source, wanted) for runs in (self._new, self._old))
        rows = self._new.table.file_rows(self._new.rows[self._own].ravel())
        for name in names:
            cells, earlier = new.digests(name, "text_digests"), old.digests(name, "text_digests")
            known = earlier.with_lf if earlier else np.empty(0, np.uint64)
            if cells and (cells.is_known & ~np.isin(cells.with_lf, known))[rows].any():
                return False
        return True
