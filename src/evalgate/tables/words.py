"""Columns of repeated text, held as codes."""

from collections import defaultdict
from collections.abc import Callable
from itertools import count

import numpy as np
from msgspec import Struct

from evalgate.stats.arrays import Floats, Indexes, Mask
from evalgate.tables.batch import Cells
from evalgate.tables.cells import BLANKS, EMPTY, as_text, unguard_formula


class Words(Struct, frozen=True):
    codes: Indexes
    # By code. The spellings of an empty cell come first.
    texts: list[str]

    @property
    def is_blank(self) -> Mask:
        return self.codes < len(BLANKS)

    @property
    def is_empty(self) -> Mask:
        """Blank, and not by way of `NA`."""
        return self.codes < len(EMPTY)

    def text(self, row: int) -> str:
        return self.texts[int(self.codes[row])]

    def take(self, rows: Indexes | Mask) -> "Words":
        return Words(self.codes[rows], self.texts)

    def distinct(self) -> list[str]:
        """The texts that occur, the blank ones included, in sorted order."""
        return sorted(self.texts[code] for code in np.flatnonzero(np.bincount(self.codes)).tolist())

    def mapped(self, meaning: Callable[[str], float]) -> Floats:
        """Each row's meaning, worked out once for each distinct text."""
        return np.fromiter(map(meaning, self.texts), np.float64)[self.codes]


def cell_texts(cells: Cells) -> Cells:
    try:
        "".join(cells)  # the quickest way to learn that every cell is text
    except TypeError:
        return list(map(as_text, cells))
    return cells


def trimmed_texts(cells: Cells, separator: str | None) -> list[str]:
    if separator and "'" in "".join(cells):
        cells = list(map(unguard_formula, cells))
    try:
        return list(map(str.strip, cells))
    except TypeError:
        return [as_text(cell).strip() for cell in cells]


class WordsBuilder:
    def __init__(self) -> None:
        self._codes: dict[str, int] = defaultdict(count(len(BLANKS)).__next__)
        self._codes.update(zip([*sorted(EMPTY), *sorted(BLANKS - EMPTY)], count()))
        self._parts: list[Indexes] = [np.empty(0, np.int32)]

    def add(self, cells: Cells, separator: str | None) -> None:
        codes = map(self._codes.__getitem__, trimmed_texts(cells, separator))
        self._parts.append(np.fromiter(codes, np.int32, len(cells)))

    def finish(self) -> Words:
        return Words(np.concatenate(self._parts), list(self._codes))
