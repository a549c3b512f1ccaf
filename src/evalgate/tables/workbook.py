"""Excel workbooks, through the `xlsx` extra."""

import io
import zipfile
import zlib
from collections.abc import Collection, Iterator
from operator import itemgetter
from typing import Any

from msgspec import Struct
from xxhash import xxh3_128_digest

from evalgate.model import limits
from evalgate.model.findings import missing_extra
from evalgate.model.source import Source
from evalgate.model.text import listing
from evalgate.tables.batch import Batch
from evalgate.tables.cells import as_text
from evalgate.tables.header import SEARCHED_ROWS, header_index, likeness, refuse_data_above
from evalgate.tables.stream import Stream, too_large, unreadable
from evalgate.tables.workbook_size import refuse_oversized

_BATCH_ROWS = 8192
# The cases and two judges' results.
_MOST_KEPT = 3


class _Worksheet(Struct, frozen=True):
    rows: list[list[Any]]
    merged: list[tuple[tuple[int, int], tuple[int, int]]]
    is_shown: bool


# A look at the top of a workbook parses all of it, so that is kept for the reading that follows.
_parsed: dict[bytes, dict[str, _Worksheet]] = {}


def read_workbook(stream: Stream, expected: Collection[str]) -> Iterator[Batch]:
    source, sheets = stream.source, _sheets(stream)
    tops = {name: [_texts(row) for row in sheet.rows[:SEARCHED_ROWS]] for name, sheet in sheets.items() if sheet.rows}
    headers = {name: header_index(top, expected) for name, top in tops.items()}
    scores = {name: likeness(tops[name][header], expected) for name, header in headers.items()}
    best = [name for name, score in scores.items() if score == max(scores.values())]
    best = [name for name in best if sheets[name].is_shown] or best
    if len(best) > 1:
        message = f"The sheets {listing(best)} could each be the table."
        raise unreadable(source, None, message, "Keep one of them, or save it as CSV.")
    for name in best:
        header, rows = headers[name], list(sheets[name].rows)
        refuse_data_above(source, tops[name], header, header)
        for (top, left), (bottom, _) in sheets[name].merged:
            # A cell that spans rows, such as a group's name, belongs to each of them.
            for index in range(top + 1, min(bottom + 1, len(rows))) if top > header else []:
                rows[index] = [*rows[index][:left], *rows[top][left : left + 1], *rows[index][left + 1 :]]
        for start in range(header + 1, max(len(rows), header + 2), _BATCH_ROWS):
            numbered = enumerate(rows[start : start + _BATCH_ROWS], start + 1)
            filled = {line: row for line, row in numbered if str(row[0]).strip() or "".join(map(str, row)).strip()}
            yield _batch(tops[name][header], filled)


def _sheets(stream: Stream) -> dict[str, _Worksheet]:
    data = bytearray()
    for block in stream.blocks():
        data += block
        if len(data) > limits.WORKBOOK_BYTES:
            raise too_large(stream.source, f"{limits.WORKBOOK_BYTES >> 20} MiB, the limit for xlsx")
    key = xxh3_128_digest(data)
    if key not in _parsed:
        if len(_parsed) == _MOST_KEPT:
            del _parsed[next(iter(_parsed))]
        _parsed[key] = _parse(stream.source, bytes(data))
    return _parsed[key]


def _parse(source: Source, data: bytes) -> dict[str, _Worksheet]:
    try:
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
    except ImportError:
        raise missing_extra("Reading xlsx", "xlsx", "python-calamine") from None

    sheets = {}
    try:
        refuse_oversized(source, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = {sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible}
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            # By default `#N/A` would be an empty cell, which it is not in the same sheet saved as CSV.
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            sheets[name] = _Worksheet(rows, sheet.merged_cell_ranges or [], name in shown)
    except BaseException as error:
        # The reader is written in Rust, whose panics are no Exception.
        damaged = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)
        if not isinstance(error, damaged) and type(error).__name__ != "PanicException":
            raise
        raise unreadable(source, None, "This is not a whole xlsx workbook.", "Save it again.") from None
    return sheets


def _plain(cells: list[Any]) -> list[Any]:
    """With an error such as `#N/A` as its text."""
    from python_calamine import CellError

    if CellError in set(map(type, cells)):
        return [cell.value if isinstance(cell, CellError) else cell for cell in cells]
    return cells


def _texts(row: list[Any]) -> list[str]:
    return list(map(as_text, _plain(row)))


def _batch(names: list[str], rows: dict[int, list[Any]]) -> Batch:
    return Batch(list(rows), names, lambda index: _plain(list(map(itemgetter(index), rows.values()))))
