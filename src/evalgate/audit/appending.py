"""The history's bytes with one more row, written the way that the file already is."""

import re
from contextlib import closing

from evalgate.audit.history import SCORES, History
from evalgate.tables.append import with_rows
from evalgate.tables.stream import Stream
from evalgate.tables.table import batches
from evalgate.tables.write import Row


def with_row(name: str, history: History | None, row: Row) -> bytes:
    if history and _has_decimal_commas(history):
        row = {key: str(value).replace(".", ",") if key in SCORES else value for key, value in row.items()}
    return with_rows(history.source if history else None, name, [row], ["date", *SCORES])


def _has_decimal_commas(history: History) -> bool:
    with closing(batches(Stream(history.source), ["date", *SCORES])) as parts:
        cells = (cell for part in parts if part.separator for name in SCORES for cell in part.column(name) or ())
        return any(re.search(r",\d+\s*$", cell) for cell in cells)
