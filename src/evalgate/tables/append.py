"""A table's bytes with further rows, written the way that the file already is."""

import csv
import gzip
import io
import json
import re
from collections.abc import Iterable
from contextlib import closing
from pathlib import PurePosixPath

from evalgate.model.findings import Place, invalid
from evalgate.model.source import Source
from evalgate.tables.cells import as_text, guard_formula, header_key
from evalgate.tables.stream import Stream
from evalgate.tables.table import batches
from evalgate.tables.write import Row

_DECIMAL_COMMA = re.compile(r",\d+\s*$")


def with_rows(source: Source | None, name: str, rows: list[Row], expected: Iterable[str]) -> bytes:
    """The bytes that are there stay. A delimited file takes only the columns that it has.

    `expected` holds column names, which tell the header from a title.
    """
    is_packed = name.lower().endswith(".gz")
    ending = PurePosixPath(name.lower().removesuffix(".gz")).suffix
    if ending not in (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson"):
        fix = "Keep it as `.csv`, `.tsv`, `.jsonl` or `.json`."
        raise invalid("usage", "A row cannot be added to a file of this format.", fix, Place(name))

    names: list[str] = []
    text, count = "", 0
    separator = "\t" if ending == ".tsv" else ","
    number_keys = {header_key(key) for row in rows for key, cell in row.items() if isinstance(cell, float)}
    point = "."
    if source:
        text = b"".join(Stream(source).blocks()).decode()
        with closing(batches(Stream(source), list(map(header_key, expected)))) as parts:
            for batch in parts:
                names, separator = names or batch.names, batch.separator or separator
                count += len(batch.lines)
                numbers = (cell for key in number_keys for cell in batch.column(key) or ())
                if batch.separator and any(map(_DECIMAL_COMMA.search, numbers)):
                    point = ","
    newline = found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\n"
    if "json" not in ending:
        text = _ended(text, newline) + _delimited(names, rows, separator, point, newline)
    elif text.lstrip("\ufeff \t\r\n").startswith("[") or (ending == ".json" and not text):
        text = _into_array(text or "[]\n", _objects(names, rows), newline)
    elif count == len(re.findall(r"\S[^\r\n]*", text.lstrip("\ufeff"))):
        text = _ended(text, newline) + "".join(entry + newline for entry in _objects(names, rows))
    else:
        fix = "Keep it as an array of objects, or as one object a line."
        raise invalid("usage", "A row cannot be added to a table that is one JSON object.", fix, Place(name))
    content = text.encode("utf-8", "replace")
    return gzip.compress(content, mtime=0) if is_packed else content


def _ended(text: str, newline: str) -> str:
    return text + newline if text and not text.endswith(("\n", "\r")) else text


def _objects(names: list[str], rows: list[Row]) -> list[str]:
    """Each key is spelt as the file spells it."""
    spellings = {header_key(name): name for name in names}
    entries = []
    for row in rows:
        filled = {spellings.get(header_key(key), key): value for key, value in row.items() if value is not None}
        entries.append(json.dumps(filled, default=str))
    return entries


def _into_array(text: str, entries: list[str], newline: str) -> str:
    before, _, after = text.rpartition("]")
    before = before.rstrip()
    added = ",".join(f"{newline}  {entry}" for entry in entries)
    return f"{before}{'' if before.endswith('[') else ','}{added}{newline}]{after}"


def _delimited(names: list[str], rows: list[Row], separator: str, point: str, newline: str) -> str:
    """A file with no names yet gets a header."""
    lines = [] if names else [list(rows[0])]
    for row in rows:
        by_key = {header_key(key): value for key, value in row.items()}
        cells = [by_key.get(header_key(name)) for name in names or rows[0]]
        lines.append([_spelt(cell, point) for cell in cells])
    return "".join(_line(cells, separator) + newline for cells in lines)


def _spelt(cell: object, point: str) -> str:
    if isinstance(cell, float):
        return str(cell).replace(".", point)
    return as_text(guard_formula(cell))


def _line(cells: list[str], separator: str) -> str:
    line = io.StringIO()
    # With this terminator the writer quotes a cell that holds either of its characters.
    csv.writer(line, delimiter=separator, lineterminator="\r\n").writerow(cells)
    return line.getvalue().removesuffix("\r\n")
