"""Makes one column out of the cells of several, as a wide table's criteria need."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from evalgate.stats.arrays import Indexes
from evalgate.tables.digests import Digests
from evalgate.tables.ids import Ids
from evalgate.tables.numbers import Numbers
from evalgate.tables.texts import Texts
from evalgate.tables.words import Words


class CellChoice(Struct, frozen=True):
    """Cell i of the new column is row `rows[i]` of column `columns[i]`."""

    columns: Indexes
    rows: Indexes

    def of(self, arrays: list[NDArray[Any] | None], empty: float) -> NDArray[Any]:
        present = next(array for array in arrays if array is not None)
        whole = [np.full_like(present, empty) if array is None else array for array in arrays]
        if len(whole) == 1:
            return np.asarray(whole[0][self.rows])
        return np.asarray(np.stack(whole)[self.columns, self.rows])


def gather(columns: list[Any], choice: CellChoice) -> object:
    """The columns are of one type. One that the file lacks is None, and gives empty cells."""
    first = next((column for column in columns if column is not None), None)
    if first is None:
        return None
    if isinstance(first, Ids):  # all the criteria of a trace share its ids
        return first.take(choice.rows)
    if isinstance(first, Texts):
        return _GatheredTexts(columns, choice)
    if isinstance(first, Words):
        return _words(columns, choice)
    if isinstance(first, Numbers):
        return _numbers(columns, choice)
    if isinstance(first, Digests):
        exact = choice.of([column and column.exact for column in columns], 0)
        with_lf = choice.of([column and column.with_lf for column in columns], 0)
        return Digests(exact, with_lf)
    return choice.of(columns, np.nan)


def _words(columns: list[Words | None], choice: CellChoice) -> Words:
    """Each column numbers its own words, and all start with the same spellings of an empty cell."""
    texts = list(dict.fromkeys(text for column in columns if column for text in column.texts))
    code_of = {text: code for code, text in enumerate(texts)}
    codes: list[Indexes | None] = []
    for column in columns:
        if column is None:
            codes.append(None)
        else:
            codes.append(np.array([code_of[text] for text in column.texts], np.int32)[column.codes])
    return Words(choice.of(codes, 0), texts)


def _numbers(columns: list[Numbers | None], choice: CellChoice) -> Numbers:
    values = choice.of([column.values if column else None for column in columns], np.nan)
    unreadable = choice.of([column.unreadable if column else None for column in columns], False)
    samples, booleans = {}, {}
    for row in np.flatnonzero(unreadable).tolist():
        column, file_row = columns[choice.columns[row]], int(choice.rows[row])
        if column and file_row in column.samples:
            samples[row] = column.samples[file_row]
        if column and file_row in column.booleans:
            booleans[row] = column.booleans[file_row]
    return Numbers(values, unreadable, samples, booleans)


class _GatheredTexts(Texts):
    """Leaves the texts in their own columns until a report quotes some."""

    def __init__(self, columns: list[Texts | None], choice: CellChoice) -> None:
        self._columns, self._choice = columns, choice

    def fetch(self, rows: Iterable[int]) -> dict[int, str]:
        wanted = np.array(list(rows), np.intp)
        found = {}
        for index, column in enumerate(self._columns):
            own = wanted[self._choice.columns[wanted] == index].tolist()
            file_rows = self._choice.rows[own].tolist()
            texts = column.fetch(file_rows) if column else {}
            for row, file_row in zip(own, file_rows, strict=True):
                if file_row in texts:
                    found[row] = texts[file_row]
        return found
