"""Finds the header of a grid that may have a title above it."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from evalgate.model.source import Source
from evalgate.tables.cells import header_key
from evalgate.tables.stream import unreadable

SEARCHED_ROWS = 50
Grid = Sequence[Sequence[str]]


def _filled(row: Sequence[str]) -> int:
    return len(list(filter(str.strip, row)))


def _width(row: Sequence[str]) -> int:
    """The filled cells, and the first one, which pandas and R leave unnamed above their row numbers."""
    filled = _filled(row)
    if filled >= 2 and not row[0].strip():
        return filled + 1
    return filled


def _matching(row: Sequence[str], expected: Collection[str]) -> set[str]:
    return {cell for cell in row if len(cell) < 500 and header_key(cell) in expected}


def likeness(row: Sequence[str], expected: Collection[str]) -> tuple[int, int]:
    """How much a row looks like the header: the expected names in it or, failing those, its width."""
    if names := _matching(row, expected):
        return len(names), 0
    return 0, _width(row)


def _is_no_title(filled_above: int, filled: int) -> bool:
    """Takes the numbers of filled cells in two rows of one length."""
    return filled_above >= 2 and filled_above > filled / 2


def _possible_headers(rows: Grid) -> Iterator[int]:
    """A row is data if one like it stands above, with no empty row between them."""
    most_filled: dict[int, int] = {}  # among the rows above, by their length
    for index, row in enumerate(rows):
        filled, filled_above = _filled(row), most_filled.get(len(row), 0)
        if not _is_no_title(filled_above, filled):
            yield index
        if not filled:
            most_filled.clear()
        elif filled > filled_above:
            most_filled[len(row)] = filled


def header_index(rows: Grid, expected: Collection[str]) -> int:
    """It may be a header that stands among its rows, which `refuse_data_above` then reports."""
    header = max(_possible_headers(rows), key=lambda index: likeness(rows[index], expected))
    if _matching(rows[header], expected):
        return header
    # A word such as `score` can be a label too, and then it recurs.
    times = Counter(chain.from_iterable(rows))
    for index, row in enumerate(rows):
        names = [cell for cell in _matching(row, expected) if times[cell] == 1]
        if names and len(names) > _filled(row) / 2:
            return index
    return header


def refuse_data_above(source: Source, rows: Grid, header: int, line: int) -> None:
    """A header that was sorted in among its rows must not turn the rows above it into a title."""
    if not header:
        return
    above, row = rows[header - 1], rows[header]
    if len(above) == len(row) and _is_no_title(_filled(above), _filled(row)):
        message = "The row above the header looks like data."
        raise unreadable(source, line, message, "Move the header up, or leave an empty row above it.")
