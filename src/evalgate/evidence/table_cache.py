"""The tables of one run. Each file is read once, however many comparisons share it."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import structs

from evalgate.model.source import Source
from evalgate.tables.cells import header_key
from evalgate.tables.table import Table, Want, read_table


class TableCache:
    def __init__(self) -> None:
        self._wanted: dict[str, dict[Want, None]] = defaultdict(dict)
        self._tables: dict[str, Table] = {}

    def expect(self, source: Source, wanted: Iterable[Want]) -> None:
        """Announces columns, so that the first read of the file takes them along."""
        self._wanted[source.key].update(((header_key(name), column_type), None) for name, column_type in wanted)

    def table(self, source: Source, wanted: Iterable[Want]) -> Table:
        self.expect(source, wanted)
        known = self._tables.get(source.key)
        if known is None or any(want not in known.columns for want in self._wanted[source.key]):
            known = self._tables[source.key] = read_table(source, self._wanted[source.key])
        return structs.replace(known, source=source)
