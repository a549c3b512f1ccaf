"""Columns of ids, held as 64-bit hashes. Sorting those joins tables several times faster than a dictionary."""

from collections.abc import Iterable
from functools import cached_property
from unicodedata import normalize

import numpy as np
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from evalgate.stats.arrays import Indexes, Mask, sorting_order
from evalgate.tables.batch import Cells
from evalgate.tables.cells import EMPTY
from evalgate.tables.texts import Texts
from evalgate.tables.words import trimmed_texts


class Ids(Struct, frozen=True, dict=True):
    # The same in every run and every table; 0 for an empty cell.
    keys: Indexes
    _texts: Texts
    _rows: Indexes

    @classmethod
    def of(cls, texts: list[str]) -> "Ids":
        builder = IdsBuilder()
        builder.add(texts, None)
        return builder.finish()

    @classmethod
    def joined(cls, parts: list["Ids"]) -> "Ids":
        """Ids of several columns, as `chat7/2`. Only a row with no part at all has none."""
        columns = []
        for part in parts:
            texts = part.texts(np.arange(len(part.keys)))
            for row in np.flatnonzero(part.is_blank).tolist():
                texts[row] = ""
            columns.append(texts)
        return cls.of(["/".join(cells) if any(cells) else "" for cells in zip(*columns, strict=True)])

    @property
    def is_blank(self) -> Mask:
        return np.equal(self.keys, 0)

    def without_na(self) -> "Ids":
        """For a column that may have empty cells, which R writes as `NA`."""
        keys = self.keys.copy()
        keys[keys == xxh3_64_intdigest(b"NA")] = 0
        return Ids(keys, self._texts, self._rows)

    @cached_property
    def by_key(self) -> Indexes:
        """The rows in the order of their keys, which owes nothing to the order of the file."""
        return sorting_order(self.keys).astype(np.int32)

    @property
    def is_repeat(self) -> Mask:
        """The rows whose id an earlier row has too."""
        ordered, is_repeat = self.keys[self.by_key], np.zeros(len(self.keys), bool)
        if (ordered[1:] == ordered[:-1]).any():
            is_repeat = ~self.is_blank
            is_repeat[np.unique(self.keys, return_index=True)[1]] = False
        return is_repeat

    def take(self, rows: Indexes | Mask) -> "Ids":
        return Ids(self.keys[rows], self._texts, self._rows[rows])

    def texts(self, rows: Indexes) -> list[str]:
        return self._texts.stored(self._rows[rows])

    def alphabetical(self, rows: Indexes) -> Indexes:
        texts = self.texts(rows)
        return rows.take(np.array(sorted(range(len(texts)), key=texts.__getitem__), np.intp))

    def rows_of(self, others: "Ids") -> Indexes:
        """For each of the others, a row here with the same id; or -1."""
        rows = np.full(len(others.keys), -1, np.int32)
        if len(self.keys):
            own, theirs = self.keys[self.by_key], others.keys[others.by_key]
            nearest = np.searchsorted(own, theirs).clip(max=len(own) - 1)
            rows[others.by_key] = np.where((own[nearest] == theirs) & (theirs != 0), self.by_key[nearest], -1)
        return rows


class IdsBuilder:
    def __init__(self) -> None:
        self._keys: list[Indexes] = [np.empty(0, np.uint64)]
        self._texts = Texts()

    def add(self, cells: Cells, separator: str | None) -> None:
        texts = trimmed_texts(cells, separator)
        encoded: Iterable[bytes] = map(str.encode, texts)
        if not "".join(texts).isascii():  # macOS stores an accent as a character of its own
            encoded = (normalize("NFC", text).encode(errors="surrogatepass") for text in texts)
        self._keys.append(np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64, len(texts)))
        self._texts.store(texts)

    def finish(self) -> Ids:
        keys = np.concatenate(self._keys)
        for blank in EMPTY:
            keys[keys == xxh3_64_intdigest(blank.encode())] = 0
        return Ids(keys, self._texts, np.arange(len(keys), dtype=np.int32))
