"""The tables of one run. Each file is read once, however many comparisons share it."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing, suppress
from typing import Any

from msgspec import structs

from evalgate.model.findings import InvalidInputError
from evalgate.model.source import Source
from evalgate.tables.ahead import TableAhead, is_worth_reading_ahead
from evalgate.tables.cells import as_text, header_key
from evalgate.tables.nesting import as_object
from evalgate.tables.stream import Stream
from evalgate.tables.table import Table, Want, batches, read_table

_SAMPLED_ROWS = 200
_DEEPEST = 4
_MOST_COLUMNS = 1000
# The cases and two arms.
_MOST_AHEAD = 3


class TableCache:
    def __init__(self) -> None:
        self._wanted: dict[str, dict[Want, None]] = defaultdict(dict)
        self._tables: dict[str, Table] = {}
        self._samples: dict[str, dict[str, list[Any]]] = {}
        # The files that are announced, and that nobody has begun to read.
        self._unread: dict[str, Source] = {}
        self._ahead: dict[str, TableAhead] = {}
        self._past_a_limit: dict[tuple[str, str], InvalidInputError] = {}

    def expect(self, source: Source, wanted: Iterable[Want]) -> None:
        """Announces columns, so that the first read of the file takes them along."""
        if source.key not in self._wanted:
            self._unread[source.key] = source
        self._wanted[source.key].update(((header_key(name), column_type), None) for name, column_type in wanted)

    def read_ahead(self) -> bool:
        """Begins to read the large files that are announced. Tells whether any is under way."""
        while self._unread and len(self._ahead) < _MOST_AHEAD:
            source = self._unread.pop(next(iter(self._unread)))
            if is_worth_reading_ahead(source):
                with suppress(OSError):  # without room for a process, the file is read in its turn
                    self._ahead[source.key] = TableAhead(source, self._wanted[source.key])
        return bool(self._ahead)

    def table(self, source: Source, wanted: Iterable[Want]) -> Table:
        self.expect(source, wanted)
        known = self._tables.get(source.key)
        if known is None or any(want not in known.columns for want in self._wanted[source.key]):
            known = self._tables[source.key] = self._read(source)
        return structs.replace(known, source=source)

    def _read(self, source: Source) -> Table:
        if refusal := self._past_a_limit.get((source.key, source.name)):
            raise refusal
        wanted = list(self._wanted[source.key])
        self._unread.pop(source.key, None)
        ahead = self._ahead.pop(source.key, None)
        # The name decides the format, and stands in the messages.
        if ahead and (ahead.wanted != wanted or ahead.source.name != source.name):
            ahead = None
        if is_worth_reading_ahead(source):
            self.read_ahead()
        return ahead.wait() if ahead else read_table(source, wanted)

    def columns(self, source: Source, expected: Iterable[Want]) -> list[str]:
        """The names at the top of the file, with paths into nested JSON, and all others once it has been read."""
        if source.key not in self._samples:
            self._samples[source.key] = self._sampled(source, {header_key(name) for name, _ in expected})
        names = list(self._samples[source.key])
        if read := self._tables.get(source.key):
            known = set(map(header_key, names))
            names += read.names + [name for name in read.inner_names if header_key(name) not in known]
        return list(dict.fromkeys(names))

    def _sampled(self, source: Source, expected: set[str]) -> dict[str, list[Any]]:
        """What is wrong with the file is told when it is read in full."""
        try:
            return _top_rows(source, expected)
        except InvalidInputError as error:
            # It may have taken a long read to get that far, as when all rows are empty.
            if any(item.code == "limit-exceeded" for item in error.findings):
                self._past_a_limit[source.key, source.name] = error
                self._unread.pop(source.key, None)
            return {}

    def may_nest(self, source: Source, column: str) -> bool:
        """Whether one of `columns` could hold objects, for all that its first cells show."""
        cells = self._samples[source.key].get(column, [])
        return all(cell is None for cell in cells) or any(isinstance(cell, dict | list) for cell in cells)

    def sample(self, source: Source, column: str) -> list[str]:
        """The first cells of one of `columns`."""
        return [as_text(cell).strip() for cell in self._samples[source.key].get(column, [])]


def _top_rows(source: Source, expected: set[str]) -> dict[str, list[Any]]:
    samples: dict[str, list[Any]] = {}
    with closing(batches(Stream(source), expected)) as parts:
        if batch := next((batch for batch in parts if batch.lines), None):
            for index, name in enumerate(batch.names[:_MOST_COLUMNS]):
                if name.strip():
                    _add_column(samples, name, list(batch.cells_at(index)[:_SAMPLED_ROWS]), 1)
    return samples


def _add_column(samples: dict[str, list[Any]], name: str, cells: list[Any], depth: int) -> None:
    samples[name] = cells
    if depth == _DEEPEST or not any(isinstance(cell, dict | list) for cell in cells):
        return
    objects = [as_object(cell) for cell in cells]
    for key in dict.fromkeys(key for each in objects for key in each):
        if len(samples) < _MOST_COLUMNS:
            _add_column(samples, f"{name}.{key}", [each.get(key) for each in objects], depth + 1)
