"""Columns of free text. They wait in a temporary file, since a report quotes only a few cells."""

import marshal
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable
from typing import IO

import numpy as np

from evalgate.stats.arrays import Floats, Indexes
from evalgate.tables.batch import Cells
from evalgate.tables.cells import BLANKS, unguard_formula
from evalgate.tables.words import cell_texts

# Each part's first row and its place in the file, and whether formulas are guarded.
Contents = tuple[list[int], list[int], bool]


class Texts:
    def __init__(self, file: IO[bytes] | None = None) -> None:
        self._file = file or tempfile.SpooledTemporaryFile(4 << 20)  # noqa: SIM115 (it lives as long as the column)
        weakref.finalize(self, self._file.close)
        self._first_rows = [0]
        self._offsets = [0]
        self._is_guarded = False

    def add(self, cells: Cells, separator: str | None) -> None:
        self._is_guarded |= separator is not None
        self.store(list(cells if separator else cell_texts(cells)))

    def store(self, texts: list[str]) -> None:
        # Version 2 does not search for repeated objects, which is most of the cost.
        self._offsets.append(self._offsets[-1] + self._file.write(marshal.dumps(texts, 2)))
        self._first_rows.append(self._first_rows[-1] + len(texts))

    def finish(self) -> "Texts":
        return self

    def copy_to(self, file: IO[bytes]) -> Contents:
        """Appends the texts to a file, from which another process can take them with `copied`."""
        start = file.tell()
        self._file.seek(0)
        shutil.copyfileobj(self._file, file)
        return self._first_rows, [start + offset for offset in self._offsets], self._is_guarded

    @classmethod
    def copied(cls, file: IO[bytes], contents: Contents) -> "Texts":
        # Unbuffered, since the columns in one file share its position.
        texts = cls(os.fdopen(os.dup(file.fileno()), "rb", buffering=0))
        texts._first_rows, texts._offsets, texts._is_guarded = contents
        return texts

    def stored(self, rows: Indexes) -> list[str]:
        """Those rows' cells, as they were stored."""
        found = np.empty(len(rows), object)
        order = np.argsort(rows)
        ends = np.searchsorted(rows[order], self._first_rows)
        for part in np.flatnonzero(np.diff(ends)).tolist():
            self._file.seek(self._offsets[part])
            cells = marshal.loads(self._file.read(self._offsets[part + 1] - self._offsets[part]))
            wanted = order[ends[part] : ends[part + 1]]
            found[wanted] = [cells[index] for index in (rows[wanted] - self._first_rows[part]).tolist()]
        return list(found)

    def fetch(self, rows: Iterable[int]) -> dict[int, str]:
        """The text of those rows that have one."""
        rows = list(rows)
        clean = unguard_formula if self._is_guarded else str
        cells = zip(rows, self.stored(np.array(rows, np.intp)), strict=True)
        return {row: clean(text) for row, text in cells if text.strip() not in BLANKS}


class LengthsBuilder:
    """Keeps only each text's length, which is NaN for an empty cell."""

    def __init__(self) -> None:
        self._parts: list[Floats] = [np.empty(0)]

    def add(self, cells: Cells, separator: str | None) -> None:
        self._parts.append(np.array([np.nan if text in BLANKS else len(text) for text in cell_texts(cells)]))

    def finish(self) -> Floats:
        return np.concatenate(self._parts)
