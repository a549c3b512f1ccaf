"""A run of rows, whatever the format, and how a column is found in it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any

from msgspec import Struct

from evalgate.model.text import listing
from evalgate.tables.cells import header_key

Cells = Sequence[Any]


class AmbiguousColumnError(Exception):
    pass


class Batch(Struct, dict=True):
    lines: Sequence[int]
    names: list[str]
    # The cells under names[index].
    cells_at: Callable[[int], Cells]
    # Empty rows that were passed over. They count towards the row limit.
    skipped: int = 0
    # The separator, where every cell is text as a spreadsheet wrote it.
    separator: str | None = None

    @classmethod
    def of_objects(cls, lines: Sequence[int], rows: Sequence[dict[str, Any]], skipped: int = 0) -> "Batch":
        names = sorted(set().union(*rows))
        return cls(lines, names, lambda index: list(map(dict.get, rows, repeat(names[index]))), skipped)

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for index, name in enumerate(self.names):
            positions.setdefault(header_key(name), []).append(index)
        return positions

    def column(self, key: str) -> Cells | None:
        """The cells under a name or a dotted path; None if no row has it."""
        named = self._merged(self._positions[key]) if key in self._positions else None
        nested = None if self.separator else self._nested(key)
        if named is None or nested is None:
            return nested if named is None else named
        # Some rows may have been flattened, and others not.
        return [inner if cell is None else cell for cell, inner in zip(named, nested, strict=True)]

    def _nested(self, key: str) -> Cells | None:
        parts = key.split(".")
        for cut in range(1, len(parts)):
            if parents := self._positions.get(".".join(parts[:cut])):
                nested = Batch.of_objects(self.lines, [_as_object(cell) for cell in self._merged(parents)])
                if (cells := nested.column(".".join(parts[cut:]))) is not None:
                    return cells
        return None

    def _merged(self, positions: list[int]) -> Cells:
        if len(positions) == 1:
            return self.cells_at(positions[0])
        # Rows may spell a key differently, but no row may have it twice.
        merged = []
        for cells in zip(*map(self.cells_at, positions), strict=True):
            given = [cell for cell in cells if cell is not None]
            if len(given) > 1:
                raise AmbiguousColumnError(listing(self.names[index] for index in positions))
            merged.append(given[0] if given else None)
        return merged


def _as_object(cell: object) -> dict[str, Any]:
    if isinstance(cell, list):
        return {str(index): item for index, item in enumerate(cell[:100])}
    return cell if isinstance(cell, dict) else {}
