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
    # The unreadable rows that hold `true` or `false`, with 1 or 0.
    booleans: dict[int, float] = {}

    def with_booleans(self) -> "Numbers":
        """For a judge's score, which LangSmith and Braintrust let be `true` or `false`."""
        if not self.booleans:
            return self
        values, unreadable, rows = self.values.copy(), self.unreadable.copy(), list(self.booleans)
        values[rows] = list(self.booleans.values())
        unreadable[rows] = False
        return Numbers(values, unreadable, self.samples)


class NumbersBuilder:
    def __init__(self) -> None:
        self._parts: list[Floats] = [np.empty(0)]
        self._rows = 0
        self._unreadable: list[int] = []
        self._with_comma: list[int] = []
        self._comma_is_decimal = False
        self._has_point = False
        self._samples: dict[int, str] = {}
        self._booleans: dict[int, float] = {}

    def add(self, cells: Cells, separator: str | None) -> None:
        values = self._all_at_once(cells, separator)
        if values is None:
            numbered = enumerate(cells, self._rows)
            values = np.array([self._parse(row, as_text(cell).strip(), separator) for row, cell in numbered])
        self._parts.append(values)
        self._rows += len(cells)

    def _all_at_once(self, cells: Cells, separator: str | None) -> Floats | None:
        """None unless every cell is a plain number. Python's `float` would also take `True` and `1_0`."""
        types = {str} if separator else set(map(type, cells))
        try:
            values = np.fromiter(map(float, cells), np.float64, len(cells))
        except (ValueError, TypeError, OverflowError):
            return None
        if types <= {int, float}:
            self._has_point = self._has_point or (float in types and any("." in str(cell) for cell in cells))
            return values
        text = "".join(cells if types == {str} else map(str, cells))
        if bool in types or "_" in text:
            return None
        self._has_point |= "." in text
        return values

    def _parse(self, row: int, text: str, separator: str | None) -> float:
        if text in BLANKS or text == "none":
            return math.nan
        if ("," not in text and "_" not in text) or _THOUSANDS_COMMAS.fullmatch(text):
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
        if text.lower() in ("true", "false"):
            self._booleans[row] = float(text.lower() == "true")
        self._unreadable.append(row)
        return math.nan

    def finish(self) -> Numbers:
        values = np.concatenate(self._parts)
        unreadable = np.zeros(len(values), bool)
        unreadable[self._unreadable] = True
        if self._has_point or not self._comma_is_decimal:  # 0,5 beside 1.234, or 1,234 alone, could be read two ways
            unreadable[self._with_comma] = True
        values[unreadable] = math.nan
        return Numbers(values, unreadable, self._samples, self._booleans)
