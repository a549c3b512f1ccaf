"""Columns of numbers, with decimal points or decimal commas."""

import math
import re
from contextlib import suppress

import numpy as np
from msgspec import Struct

from evalgate.stats.arrays import Floats, Mask
from evalgate.tables.batch import Cells
from evalgate.tables.cells import BLANKS, as_text

_DECIMAL_COMMA = re.compile(r"[+-]?(?:\d*|[1-9]\d{0,2}(?:[. \xa0\u202f]\d{3})+),\d+(?:[eE][+-]?\d+)?")
_THOUSANDS_COMMAS = re.compile(r"[+-]?[1-9]\d{0,2}(?:(?:,\d{3})+\.\d+|(?:,\d{3}){2,})")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_KEPT_SAMPLES = 1000


class Numbers(Struct, frozen=True):
    """An empty or unreadable cell is NaN. `samples` has the text of the first unreadable ones, by row."""

    values: Floats
    unreadable: Mask
    samples: dict[int, str]


class NumbersBuilder:
    def __init__(self) -> None:
        self._parts: list[Floats] = [np.empty(0)]
        self._rows = 0
        self._unreadable: list[int] = []
        self._with_comma: list[int] = []
        self._comma_is_decimal = False
        self._has_point = False
        self._samples: dict[int, str] = {}

    def add(self, cells: Cells, separator: str | None) -> None:
        values = None
        if separator or bool not in set(map(type, cells)):
            with suppress(ValueError, TypeError, OverflowError):
                values = np.fromiter(map(float, cells), np.float64, len(cells))
                self._has_point = self._has_point or any("." in str(cell) for cell in cells)
        if values is None:
            numbered = enumerate(cells, self._rows)
            values = np.array([self._parse(row, as_text(cell).strip(), separator) for row, cell in numbered])
        self._parts.append(values)
        self._rows += len(cells)

    def _parse(self, row: int, text: str, separator: str | None) -> float:
        if text in BLANKS or text == "none":
            return math.nan
        if "," not in text or _THOUSANDS_COMMAS.fullmatch(text):
            with suppress(ValueError):
                value = float(text.replace(",", ""))
                self._has_point |= "." in text
                return value
        if len(self._samples) < _KEPT_SAMPLES:
            self._samples[row] = text[:200]
        if _DECIMAL_COMMA.fullmatch(text):
            self._with_comma.append(row)
            self._comma_is_decimal |= separator == ";" or not _EITHER.fullmatch(text)
            return float(re.sub(r"[.\s]", "", text).replace(",", "."))
        self._unreadable.append(row)
        return math.nan

    def finish(self) -> Numbers:
        values = np.concatenate(self._parts)
        unreadable = np.zeros(len(values), bool)
        unreadable[self._unreadable] = True
        if self._has_point or not self._comma_is_decimal:  # 0,5 beside 1.234, or 1,234 alone, could be read two ways
            unreadable[self._with_comma] = True
        values[unreadable] = math.nan
        return Numbers(values, unreadable, self._samples)
