"""Columns of repeated text, held as codes."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np

from evalgate.stats.arrays import Floats, Indexes, Mask
from evalgate.tables.batch import Cells
from evalgate.tables.cells import BLANKS, as_text, unguard_formula


class Vocabulary:
    """Gives each distinct text a code. The spellings of an empty cell have the first codes."""

    def __init__(self) -> None:
        self._codes: dict[str, int] = defaultdict(count().__next__)
        self._texts: list[str] = []
        self.encode(sorted(BLANKS))

    def encode(self, texts: Iterable[str]) -> Indexes:
        return np.fromiter(map(self._codes.__getitem__, texts), np.int32)

    def __len__(self) -> int:
        return len(self._codes)

    @property
    def texts(self) -> list[str]:
        if len(self._texts) != len(self._codes):
            self._texts = list(self._codes)
        return self._texts


@dataclass(frozen=True)
class Words:
    codes: Indexes
    vocabulary: Vocabulary

    @property
    def is_blank(self) -> Mask:
        return self.codes < len(BLANKS)

    def text(self, row: int) -> str:
        return self.vocabulary.texts[int(self.codes[row])]

    def take(self, rows: Indexes | Mask) -> "Words":
        return Words(self.codes[rows], self.vocabulary)

    def rows_of(self, others: "Words") -> Indexes:
        """For each of the others, which share this vocabulary, a row here with the same text; or -1."""
        rows = np.full(len(self.vocabulary), -1, np.int32)
        rows[self.codes] = np.arange(len(self.codes), dtype=np.int32)
        rows[: len(BLANKS)] = -1
        return rows[others.codes]

    def distinct(self) -> list[str]:
        """The texts that occur, the blank ones included, in sorted order."""
        texts = self.vocabulary.texts
        return sorted(texts[code] for code in np.flatnonzero(np.bincount(self.codes)).tolist())

    def mapped(self, meaning: Callable[[str], float]) -> Floats:
        """Each row's meaning, worked out once for each distinct text."""
        return np.fromiter(map(meaning, self.vocabulary.texts), np.float64)[self.codes]


def cell_texts(cells: Cells) -> Cells:
    return cells if set(map(type, cells)) == {str} else list(map(as_text, cells))


class WordsBuilder:
    def __init__(self, vocabulary: Vocabulary | None = None) -> None:
        self._vocabulary = vocabulary or Vocabulary()
        self._parts: list[Indexes] = [np.empty(0, np.int32)]

    def add(self, cells: Cells, separator: str | None) -> None:
        texts = cells if separator else cell_texts(cells)
        if separator and "'" in "".join(texts):
            texts = list(map(unguard_formula, texts))
        self._parts.append(self._vocabulary.encode(map(str.strip, texts)))

    def finish(self) -> Words:
        return Words(np.concatenate(self._parts), self._vocabulary)
