"""A table's bytes with one more row, written the way that the file already is."""

import csv
import gzip
import io
import json
import re
from contextlib import closing
from pathlib import PurePosixPath

from evalgate.audit.history import SCORES, History
from evalgate.model.findings import Place, invalid
from evalgate.tables.cells import header_key
from evalgate.tables.stream import Stream
from evalgate.tables.table import batches
from evalgate.tables.write import Row


def with_row(name: str, history: History | None, row: Row) -> bytes:
    """The bytes that are there stay. A delimited file takes only the columns that it has."""
    is_packed = name.lower().endswith(".gz")
    ending = PurePosixPath(name.lower().removesuffix(".gz")).suffix
    if ending not in (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson"):
        fix = "Keep the history as `.csv`, `.tsv`, `.jsonl` or `.json`."
        raise invalid("usage", "A row cannot be added to a file of this format.", fix, Place(name))
    text = b"".join(Stream(history.source).blocks()).decode() if history else ""
    newline = found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\n"
    if "json" not in ending:
        text = _ended(text, newline) + _delimited(history, row, "\t" if ending == ".tsv" else ",", newline)
    else:
        spellings = {header_key(column): column for column in history.names} if history else {}
        entry = json.dumps({spellings.get(key, key): value for key, value in row.items() if value is not None})
        text = text or ("[]\n" if ending == ".json" else "")
        is_array = text.lstrip("\ufeff \t\r\n").startswith("[")
        if history and not is_array and len(history.rows) != len(re.findall(r"\S[^\r\n]*", text.lstrip("\ufeff"))):
            fix = "Keep the history as an array of objects, or as one object a line."
            raise invalid("usage", "A row cannot be added to a table that is one JSON object.", fix, Place(name))
        text = _into_array(text, entry, newline) if is_array else _ended(text, newline) + entry + newline
    return gzip.compress(text.encode(), mtime=0) if is_packed else text.encode()


def _ended(text: str, newline: str) -> str:
    return text + newline if text and not text.endswith(("\n", "\r")) else text


def _into_array(text: str, entry: str, newline: str) -> str:
    entries, _, after = text.rpartition("]")
    entries = entries.rstrip()
    return f"{entries}{'' if entries.endswith('[') else ','}{newline}  {entry}{newline}]{after}"


def _delimited(history: History | None, row: Row, separator: str, newline: str) -> str:
    names = list(row)
    if history:
        with closing(batches(Stream(history.source), ["date", *SCORES])) as parts:
            first = next(parts)
        names, separator = first.names, first.separator or separator
    if history and _has_decimal_commas(history):
        row = {key: str(value).replace(".", ",") if key in SCORES else value for key, value in row.items()}
    lines = io.StringIO()
    writer = csv.writer(lines, delimiter=separator, lineterminator=newline)
    writer.writerows([*([] if history else [names]), [row.get(header_key(name)) for name in names]])
    return lines.getvalue()


def _has_decimal_commas(history: History) -> bool:
    with closing(batches(Stream(history.source), ["date", *SCORES])) as parts:
        cells = (cell for part in parts for name in SCORES for cell in part.column(name) or ())
        return any(re.search(r",\d+\s*$", cell) for cell in cells)
