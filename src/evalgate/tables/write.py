"""Rows to CSV or JSON Lines."""

import csv
import gzip
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

import msgspec

from evalgate.files import replacing
from evalgate.model.findings import invalid
from evalgate.model.text import quote
from evalgate.tables.cells import guard_formula

Row = Mapping[str, object]


def csv_text(columns: Sequence[str], rows: Iterable[Row]) -> str:
    """CSV that is safe to open in a spreadsheet: no cell starts a formula."""
    text = io.StringIO()
    # With this terminator the writer quotes a cell that holds either of its characters.
    writer = csv.writer(text, lineterminator="\r\n")
    writer.writerow(map(guard_formula, columns))
    writer.writerows([guard_formula(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Writes a table that `check` reads, in the format of the file's ending."""
    content = table_bytes(path, columns, rows)
    with replacing(path) as file:
        file.write(content)


def table_bytes(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> bytes:
    """What `write_table` would write."""
    file = io.BytesIO()
    name = path.name.lower()
    ending = Path(name.removesuffix(".gz")).suffix
    if ending not in (".csv", ".jsonl"):
        raise invalid("usage", f"A table cannot be written as {quote(path)}.", "End it in `.csv` or `.jsonl`.")
    with gzip.GzipFile("", "wb", 6, file, mtime=0) if name.endswith(".gz") else nullcontext(file) as stream:
        if ending == ".csv":
            stream.write(csv_text(columns, rows).encode("utf-8", "replace"))
        else:
            stream.writelines(_json_line({column: row.get(column) for column in columns}) for row in rows)
    return file.getvalue()


def _json_line(row: Row) -> bytes:
    try:
        return msgspec.json.encode(row) + b"\n"
    except UnicodeEncodeError:  # half an emoji can be written only as an escape
        return json.dumps(row, separators=(",", ":")).encode() + b"\n"
