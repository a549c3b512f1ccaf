"""A first look at a table whose columns are not known yet."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import Any

import numpy as np

from evalgate.evidence.failures import flagged_rows
from evalgate.evidence.layout import spelt_out
from evalgate.evidence.names import is_failure_flag, plain_name
from evalgate.evidence.table_cache import TableCache
from evalgate.model.findings import Place, invalid
from evalgate.model.source import Source
from evalgate.model.text import quote, suggestion
from evalgate.stats.arrays import Floats, distinct
from evalgate.tables.cells import BLANKS, as_text, header_key, word_key
from evalgate.tables.ids import Ids
from evalgate.tables.rows import whole_batches
from evalgate.tables.table import ColumnType, Table, Want
from evalgate.tables.words import Words

_SAMPLED_ROWS = 200
_DEEPEST = 4
_MOST_COLUMNS = 1000
_MOST_ITEMS = 2
_LONGEST_LABEL = 60
_MOST_LABELS = 200
_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+(e[+-]?\d+)?", re.IGNORECASE)


def _leaves(name: str, cells: list[Any], depth: int = 1) -> Iterator[tuple[str, list[str]]]:
    """A column's sample or, where it holds JSON objects or lists of them, those of their keys."""
    objects = [cell for cell in cells if isinstance(cell, dict)]
    for cell in cells:
        if isinstance(cell, list) and cell and isinstance(cell[0], dict):
            objects.append({str(index): item for index, item in enumerate(cell[:_MOST_ITEMS])})
    if not objects or depth == _DEEPEST:
        yield name, [text for cell in cells if (text := as_text(cell).strip()) not in BLANKS]
        return
    for key in dict.fromkeys(key for each in objects for key in each):
        yield from _leaves(f"{name}.{key}", [each.get(key) for each in objects], depth + 1)


class Survey:
    """Names and samples come from the top of the table. All else comes from the whole of it."""

    def __init__(self, source: Source, tables: TableCache, expected: Iterable[str]) -> None:
        """`expected` holds names that tell the header from a title above it."""
        self.source, self._tables = source, tables
        # Once they are known, a name with `{criterion}` stands for a column for each.
        self.criteria: tuple[str, ...] = ()
        top: dict[str, list[Any]] = {}
        rows = 0
        with closing(whole_batches(source, list(expected))) as parts:
            for batch in parts:
                for index, name in enumerate(batch.names[:_MOST_COLUMNS]):
                    top.setdefault(name.strip(), []).extend(batch.cells_at(index)[: _SAMPLED_ROWS - rows])
                if (rows := rows + len(batch.lines)) >= _SAMPLED_ROWS:
                    break
        if not rows:
            raise invalid("unreadable-table", "The table has no rows.", "Export it again.", Place(source.name))
        leaves = (leaf for name, cells in top.items() if name for leaf in _leaves(name, cells))
        self.samples = dict(islice(leaves, _MOST_COLUMNS))

    @property
    def names(self) -> list[str]:
        return list(self.samples)

    def matching(self, pattern: str, without: Iterable[str | None] = ()) -> list[str]:
        """A nested key matches by its whole path or by its last part. Plain columns go before nested ones."""
        taken = {header_key(name) for name in without if name}
        found = [
            name
            for name in self.names
            if header_key(name) not in taken
            and any(re.fullmatch(pattern, plain_name(part)) for part in (name, name.rpartition(".")[2]))
        ]
        return [name for name in found if "." not in name] or found

    def find(self, name: str) -> str | None:
        """The file's own spelling of a name."""
        return next((own for own in self.names if header_key(own) == header_key(name)), None)

    def named(self, name: str, flag: str) -> str:
        """A column that the user named. It may first appear far down a JSON file, or have been hashed."""
        if own := self.find(name) or self.find(f"{name}_sha256"):
            return own
        wanted: list[Want] = [(each, "words") for each in spelt_out(name, self.criteria)]
        if all(self._tables.table(self.source, wanted).has(*want) for want in wanted):
            return name
        message = f"{quote(self.source.name)} has no column {quote(name)}, given as `{flag}`."
        raise invalid("missing-column", message, suggestion(name, self.names))

    def is_short(self, name: str) -> bool:
        """`reference` and `expected` often hold a model answer, and `result` a whole reply."""
        sample = self.samples[name]
        return sum(map(len, sample)) <= _LONGEST_LABEL * len(sample)

    def is_numeric(self, name: str) -> bool:
        sample = self.samples[name]
        return sum(bool(_NUMBER.fullmatch(text)) for text in sample) > len(sample) / 2

    def is_boolean(self, name: str) -> bool:
        return set(self.words(name)) <= {"true", "false"}

    def could_be_labels(self, name: str) -> bool:
        """Numbers, or words that recur."""
        sample = self.samples[name]
        recurs = len(set(sample)) <= min(max(len(sample) / 2, 3), _MOST_LABELS)
        return self.is_short(name) and (recurs or self.is_numeric(name))

    def expect(self, names: Iterable[str], column_type: ColumnType) -> None:
        """Announces columns, so that one pass over the file reads them all."""
        self._tables.expect(self.source, ((name, column_type) for name in names))

    def _read(self, name: str, column_type: ColumnType) -> Table:
        table = self._tables.table(self.source, [(name, column_type)])
        if not table.has(name, column_type):
            message = f"{quote(self.source.name)} has no column {quote(name)}."
            raise invalid("missing-column", message, suggestion(name, self.names))
        return table

    def cells(self, name: str) -> Words:
        found = self._read(name, "words").words(name)
        assert found is not None
        return found

    def ids(self, name: str) -> Ids:
        found = self._read(name, "ids").ids(name)
        assert found is not None
        return found

    def words(self, name: str) -> list[str]:
        """The distinct words of a column, as the gate will read them."""
        texts = (text for each in spelt_out(name, self.criteria) for text in self.cells(each).distinct())
        return sorted({word_key(text) for text in texts if text not in BLANKS} - {"none"})

    def values(self, name: str) -> Floats:
        """Each row's number, or NaN."""
        found = self._read(name, "numbers").numbers(name)
        assert found is not None
        return found.values

    def numbers(self, name: str) -> Floats | None:
        """None for a column of words. A stray word among numbers is left for the gate to point out."""
        columns = spelt_out(name, self.criteria)
        if all(self.samples.get(each) and not any(map(str.isdigit, "".join(self.samples[each]))) for each in columns):
            return None  # which spares reading the file again
        self.expect(columns, "numbers")
        values = np.concatenate([self.values(each) for each in columns])
        filled = sum(np.count_nonzero(~self.cells(each).is_blank) for each in columns)
        known = values[np.isfinite(values)]
        return known if len(known) > filled / 2 else None

    def scores(self, name: str) -> Floats | None:
        """A judge's numbers, without the stand-ins in rows that are flagged as failures."""
        numbers = self.numbers(name)
        flags = [flagged_rows(flag, self.cells(flag)) for flag in self.names if is_failure_flag(flag)]
        if numbers is None or not flags:
            return numbers
        is_sound = ~np.any(flags, axis=0)
        values = np.concatenate([self.values(each)[is_sound] for each in spelt_out(name, self.criteria)])
        return values[np.isfinite(values)] if np.isfinite(values).any() else numbers

    def variety(self, name: str) -> tuple[int, int]:
        """How many distinct texts a column has, in how many filled cells."""
        ids = self.ids(name).without_na()
        filled = ids.keys[~ids.is_blank]
        return len(distinct(filled)), len(filled)
