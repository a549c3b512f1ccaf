"""Finds the header of a grid that may have a title above it."""

from collections.abc import Collection, Sequence

from evalgate.model.source import Source
from evalgate.tables.cells import header_key
from evalgate.tables.stream import unreadable

SEARCHED_ROWS = 50
Grid = Sequence[Sequence[str]]


def _filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def likeness(row: Sequence[str], expected: Collection[str]) -> tuple[int, int]:
    """How much a row looks like the header: the expected names in it or, failing those, its width."""
    matches = len({header_key(cell) for cell in row if len(cell) < 500}.intersection(expected))
    return matches, 0 if matches else _filled(row)


def header_index(rows: Grid, expected: Collection[str]) -> int:
    return max(range(len(rows)), key=lambda index: likeness(rows[index], expected))


def refuse_data_above(source: Source, rows: Grid, header: int) -> None:
    """A header that was sorted in among its rows must not turn the rows above it into a title."""
    above, width = rows[header - 1] if header else [], len(rows[header])
    if len(above) == width and _filled(above) >= 2 and _filled(above) > _filled(rows[header]) / 2:
        message = "The row above the header looks like data."
        raise unreadable(source, header, message, "Move the header up, or leave an empty row above it.")
