"""A judge's rows under the standard column names. With criteria, those are `verdict_CRITERION` and so on."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from evalgate.evidence.failures import flagged_rows
from evalgate.evidence.layout import ANSWER_KEYS, Column, spelt_out
from evalgate.evidence.unnamed import failure_flags
from evalgate.model.task import EACH_CRITERION
from evalgate.model.text import quote
from evalgate.tables.batch import Batch, Cells
from evalgate.tables.cells import as_text, header_key, unguard_formula
from evalgate.tables.nesting import inner_paths
from evalgate.tables.numbers import NumbersBuilder
from evalgate.tables.words import WordsBuilder

Row = dict[str, Any]
AMOUNTS = ("cost", "latency", "workflow_latency")
# What may differ from one criterion to the next.
PER_CRITERION = (*ANSWER_KEYS, "final", "reason", *AMOUNTS, "error")
ANSWER_COLUMNS = (*PER_CRITERION, "model", "order", "repeat", "attempt", "criterion")
_NUMBERS = ("score", "repeat", "attempt", *AMOUNTS)


def suffixed(key: str, criterion: str) -> str:
    return f"{key}_{criterion}"


class RowReader:
    """Columns that evalgate has no use for are dropped. A failure flag among them becomes the row's `error`."""

    def __init__(self, names: Mapping[str, Sequence[str]], criteria: Sequence[str]) -> None:
        """`names` has the names that each column may go by, in order."""
        self._criteria = tuple(criteria)
        # The standard name, the file's name, and what the column holds. A later one goes before an earlier one.
        self._columns: list[tuple[str, str, str]] = []
        for key, options in names.items():
            for name in reversed(options):
                self._columns += [(standard, header_key(own), key) for standard, own in self._spelt_out(key, name)]
        self._layout = {key: Column(tuple(names.get(key, ())), "words") for key in ANSWER_KEYS}
        self._layout["criterion"] = Column((), "words", criteria=self._criteria)

    def _spelt_out(self, key: str, name: str) -> list[tuple[str, str]]:
        if EACH_CRITERION not in name:
            return [(key, name)]
        keys = [suffixed(key, criterion) for criterion in self._criteria]
        return list(zip(keys, spelt_out(name, self._criteria), strict=False))

    def read(self, batch: Batch) -> list[Row]:
        rows: list[Row] = [{} for _ in batch.lines]
        for standard, name, key in self._columns:
            cells = batch.column(name)
            if cells is None:
                continue
            for row, cell in zip(rows, _plain_cells(key, cells, batch.separator), strict=True):
                if cell is not None and cell != "":
                    row[standard] = cell
        self._read_flags(batch, rows)
        return rows

    def _read_flags(self, batch: Batch, rows: list[Row]) -> None:
        used = {name for _, name, _ in self._columns}
        names = list(batch.names)
        for index, parent in enumerate(batch.names):
            names += [f"{parent}.{path}" for path in sorted(inner_paths(batch.cells_at(index)))]
        others = [name for name in names if header_key(name) not in used]
        for flag in failure_flags(others, self._layout).values():
            for standard, name in self._spelt_out("error", flag.names[0]):
                words = WordsBuilder()
                words.add(batch.column(header_key(name)) or [None] * len(rows), batch.separator)
                for position in flagged_rows(name, words.finish()).nonzero()[0].tolist():
                    rows[position][standard] = f"{quote(name)} says that the judge broke"


def _plain_cells(key: str, cells: Cells, separator: str | None) -> Cells:
    if key not in _NUMBERS:
        return list(map(unguard_formula, cells)) if separator else cells
    if set(map(type, cells)) <= {int, float, type(None)}:
        return cells
    builder = NumbersBuilder()
    builder.add(cells, separator)
    numbers = builder.finish()
    if key == "score":
        numbers = numbers.with_booleans()
    values: list[object] = [None if math.isnan(value) else value for value in numbers.values.tolist()]
    for row in numbers.unreadable.nonzero()[0].tolist():
        values[row] = as_text(cells[row])
    return values
