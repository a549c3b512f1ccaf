"""Refuses a workbook before it is read. Sheets are held as dense grids, so one far-off cell could fill the memory."""

import io
import re
import zipfile

from evalgate.model import limits
from evalgate.model.source import Source
from evalgate.tables.stream import too_large

_FILLED_CELL = re.compile(rb"""c\s[^<>]{0,200}?\br=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>/]{0,200}>""")
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,2})([1-9]\d{0,6})"')


def refuse_oversized(source: Source, data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise too_large(source, f"{limits.WORKBOOK_BYTES >> 20} MiB unpacked, the limit for xlsx")
        for member in archive.infolist():
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile  # xlsx has no other method, and `zipfile` unpacks the others without bound
        # Counting costs as much as reading, so it is left for workbooks that come near the limit.
        for measure in (_most_cells, _cells):
            if sum(measure(archive.read(member)) for member in archive.infolist()) <= limits.WORKBOOK_CELLS:
                return
    raise too_large(source, f"{limits.WORKBOOK_CELLS:,} cells up to the last filled one, the limit for xlsx")


def _cells(xml: bytes) -> int:
    """Up to the last filled one."""
    columns, last_row = {b"A"}, 0
    for cell in _FILLED_CELL.finditer(xml):
        columns.add(cell[1])
        last_row = max(last_row, int(cell[2]))
    return last_row * max(map(_column_number, columns))


def _most_cells(xml: bytes) -> int:
    """The size that the sheet declares, rounded up, if no cell lies outside it."""
    declared = _DIMENSION.search(xml, 0, 4096)
    if declared is None:
        return _cells(xml) if re.search(rb"""r=["'][A-Za-z]+\d""", xml) else 0
    letters, row = declared[1], declared[2]
    columns = rb"[A-%b]" % letters if len(letters) == 1 else rb"[A-%b]?[A-Z]" % letters[:1]
    rows = rb"[1-%b]?\d{0,%d}" % (row[:1], len(row) - 1)
    if re.search(rb"""r=["'](?!%b%b")[A-Za-z]+\d""" % (columns, rows), xml):
        return _cells(xml)
    last_column = letters if len(letters) == 1 else letters[:1] + b"Z"
    return _column_number(last_column) * int(row[:1] + b"9" * (len(row) - 1))


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + letter - ord("A") + 1
    return number
