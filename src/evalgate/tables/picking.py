"""Goes back to a table's file for a few of its cells, so that long texts need not be kept when it is first read."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import closing

from evalgate.tables.cells import BLANKS, as_text, header_key, unguard_formula
from evalgate.tables.stream import Stream
from evalgate.tables.table import Table, batches


def picked_cells(table: Table, names: list[str], rows: Iterable[int]) -> Iterator[tuple[int, str, str]]:
    """The row, column name and text of each such cell that is not empty. Reading stops after the last row."""
    wanted = sorted(set(rows))
    if not (wanted and names):
        return
    # The same names as on the first read, so that the same line is taken for the header.
    expected = dict.fromkeys(key for key, _ in table.columns)
    start = 0
    with closing(batches(Stream(table.source), expected)) as parts:
        for batch in parts:
            end = start + len(batch.lines)
            inside = wanted[bisect_left(wanted, start) : bisect_left(wanted, end)]
            for name in names:
                if not inside or (cells := batch.column(header_key(name))) is None:
                    continue
                for row in inside:
                    text = as_text(cells[row - start])
                    if text.strip() not in BLANKS:
                        yield row, name, unguard_formula(text) if batch.separator else text
            if end > wanted[-1]:
                return
            start = end
