"""Excel workbooks, through the `xlsx` extra."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from functools import reduce
from itertools import chain
from operator import itemgetter
from typing import Any

from evalgate.model import limits
from evalgate.model.findings import missing_extra
from evalgate.model.source import Source
from evalgate.model.text import listing
from evalgate.tables.batch import Batch
from evalgate.tables.cells import as_text
from evalgate.tables.header import SEARCHED_ROWS, header_index, likeness, refuse_data_above
from evalgate.tables.stream import Stream, too_large, unreadable

_FILLED_CELL = re.compile(rb"""c\s[^<>]{0,200}?\br=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>/]{0,200}>""")


def read_workbook(stream: Stream, expected: Collection[str]) -> Iterator[Batch]:
    try:
        from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum
    except ImportError:
        raise missing_extra("Reading xlsx", "xlsx", "python-calamine") from None

    source, data = stream.source, io.BytesIO()
    for block in stream.blocks():
        data.write(block)
        if data.tell() > limits.WORKBOOK_BYTES:
            raise too_large(source, f"{limits.WORKBOOK_BYTES >> 20} MiB, the limit for xlsx")
    try:
        _refuse_oversized(source, data)
        data.seek(0)
        book = CalamineWorkbook.from_filelike(data)
        opened = {name: book.get_sheet_by_name(name, load_merged_cells=True) for name in book.sheet_names}
        # By default `#N/A` would be an empty cell, which it is not in the same sheet saved as CSV.
        sheets: dict[str, list[list[Any]]] = {
            name: sheet.to_python(skip_empty_area=False, preserve_errors=True) for name, sheet in opened.items()
        }
        shown = {sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible}
    except BaseException as error:
        # The reader is written in Rust, whose panics are no Exception.
        damaged = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)
        if not isinstance(error, damaged) and type(error).__name__ != "PanicException":
            raise
        raise unreadable(source, None, "This is not a whole xlsx workbook.", "Save it again.") from None

    for row in chain.from_iterable(sheets.values()):
        if CellError in map(type, row):
            row[:] = (cell.value if isinstance(cell, CellError) else cell for cell in row)
    tops = {name: [list(map(as_text, row)) for row in rows[:SEARCHED_ROWS]] for name, rows in sheets.items() if rows}
    headers = {name: header_index(top, expected) for name, top in tops.items()}
    scores = {name: likeness(tops[name][header], expected) for name, header in headers.items()}
    best = [name for name, score in scores.items() if score == max(scores.values())]
    best = [name for name in best if name in shown] or best
    if len(best) > 1:
        message = f"The sheets {listing(best)} could each be the table."
        raise unreadable(source, None, message, "Keep one of them, or save it as CSV.")
    for name in best:
        header = headers[name]
        refuse_data_above(source, tops[name], header, header)
        for (top, left), (bottom, _) in opened[name].merged_cell_ranges or []:
            # A cell that spans rows, such as a group's name, belongs to each of them.
            for row in sheets[name][top + 1 : bottom + 1] if top > header else []:
                row[left : left + 1] = sheets[name][top][left : left + 1]
        numbered = enumerate(sheets[name][header + 1 :], header + 2)
        filled = {number: row for number, row in numbered if any(str(cell).strip() for cell in row)}
        yield _batch(tops[name][header], filled)


def _batch(names: list[str], rows: dict[int, list[Any]]) -> Batch:
    return Batch(list(rows), names, lambda index: list(map(itemgetter(index), rows.values())))


def _refuse_oversized(source: Source, data: io.BytesIO) -> None:
    """The reader holds whole sheets as dense grids, so one far-off cell could exhaust the memory."""
    with zipfile.ZipFile(data) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise too_large(source, f"{limits.WORKBOOK_BYTES >> 20} MiB unpacked, the limit for xlsx")
        cells = 0
        for member in archive.infolist():
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile  # xlsx has no other method, and `zipfile` unpacks the others without bound
            columns, last_row = {b"A"}, 0
            for cell in _FILLED_CELL.finditer(archive.read(member)):
                columns.add(cell[1])
                last_row = max(last_row, int(cell[2]))
            cells += last_row * max(reduce(lambda n, c: n * 26 + c - 64, name.upper(), 0) for name in columns)
        if cells > limits.WORKBOOK_CELLS:
            raise too_large(source, f"{limits.WORKBOOK_CELLS:,} cells up to the last filled one, the limit for xlsx")
