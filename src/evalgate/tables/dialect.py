"""How a file of delimited text is laid out: its separator, the line of its header, and whether quotes are text."""

import csv
import re
from collections.abc import Collection, Generator
from contextlib import closing, suppress

from msgspec import Struct

from evalgate.model.source import Source
from evalgate.tables.header import header_index, likeness, refuse_data_above
from evalgate.tables.stream import Stream

_SEPARATORS = ",;\t|"
# A quote that opens a cell between tabs, and is not closed at the end of that cell.
_UNCLOSED = re.compile(rb'"(?<![^\t\r\n]")(?![^"\t\r\n]*(?:""[^"\t\r\n]*)*"(?:[\t\r\n]|\Z))')


class Dialect(Struct, frozen=True):
    separator: str
    lines_above: int
    # A space follows each separator, and is no part of the text.
    is_spaced: bool
    quotes_are_text: bool


def find_dialect(source: Source, top: list[str], expected: Collection[str]) -> Dialect:
    """`top` holds the first lines of the file."""
    parsed = {separator: _rows_by_line(top, separator) for separator in _worth_trying(top)}
    # Only the right separator shows that a line lies inside a quoted cell, where no other may find a header.
    starts = [line for line in range(len(top)) if all(line in rows for rows in parsed.values())]
    grids = {separator: [rows[line] for line in starts] for separator, rows in parsed.items()}
    separator = max(grids, key=lambda each: _fit(grids[each], expected))
    header = header_index(grids[separator], expected)
    above = starts[header]
    refuse_data_above(source, grids[separator], header, above)
    if separator == "\t":
        return Dialect(separator, above, False, _is_plain_tsv(source, above, top[above].count("\t")))
    return Dialect(separator, above, separator + " " in top[above], False)


def _worth_trying(top: list[str]) -> list[str]:
    """Separators that do not occur all give the same single column, so the first stands for them all."""
    text = "".join(top)
    absent = [separator for separator in _SEPARATORS if separator not in text]
    return [separator for separator in _SEPARATORS if separator not in absent[1:]]


def _rows_by_line(top: list[str], separator: str) -> dict[int, list[str]]:
    reader = csv.reader(top, delimiter=separator, skipinitialspace=True)
    rows: dict[int, list[str]] = {0: []}
    line = 0
    with suppress(csv.Error):  # a cell past the limit, which the reading proper reports
        for row in reader:
            rows[line] = row
            line = reader.line_num
    return rows


def _fit(grid: list[list[str]], expected: Collection[str]) -> tuple[bool, int, int, int]:
    """The right separator gives most rows the header's width, and the header the expected names."""
    header = header_index(grid, expected)
    width = len(grid[header])
    rows = [row for row in grid[header:] if row]
    regular = sum(len(row) == width for row in rows) if width > 1 else 0
    names, _ = likeness(grid[header], expected)
    return regular > len(rows) / 2, names, regular, width


def _is_plain_tsv(source: Source, lines_above: int, tabs: int) -> bool:
    """Spreadsheets quote cells between tabs, and most programs do not.

    The quotes are text if one of them would leave its cell open, though each line is a whole row.
    """
    with closing(_blocks(source)) as blocks:
        if not any(_UNCLOSED.search(block) for block in blocks):
            return False
    with closing(_blocks(source)) as blocks:
        lines = (line for block in blocks for line in block.splitlines())
        body = (line for number, line in enumerate(lines) if number >= lines_above and line.strip())
        return all(line.count(b"\t") == tabs for line in body)


def _blocks(source: Source) -> Generator[bytes, None, None]:
    with closing(Stream(source)) as stream:
        for _, block in stream.line_blocks():
            yield block
