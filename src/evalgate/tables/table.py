"""Reads the wanted columns of a table in one pass, whatever its format."""

from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import PurePosixPath
from typing import Any, Literal, Protocol, cast

import numpy as np
from msgspec import Struct

from evalgate.model import limits
from evalgate.model.findings import Example
from evalgate.model.source import Source
from evalgate.stats.arrays import Floats, Indexes
from evalgate.tables.batch import AmbiguousColumnError, Batch, Cells
from evalgate.tables.cells import header_key
from evalgate.tables.delimited import read_delimited
from evalgate.tables.digests import Digests, HexDigestsBuilder, TextDigestsBuilder
from evalgate.tables.ids import Ids, IdsBuilder
from evalgate.tables.json_rows import read_json
from evalgate.tables.nesting import PathsBuilder
from evalgate.tables.numbers import Numbers, NumbersBuilder
from evalgate.tables.stream import Stream, too_large, unreadable
from evalgate.tables.texts import LengthsBuilder, Texts
from evalgate.tables.words import Words, WordsBuilder

# How a column is held.
ColumnType = Literal["ids", "words", "numbers", "text_digests", "hex_digests", "texts", "lengths", "paths"]
Want = tuple[str, ColumnType]

_LISTED_NAMES = 1000
_TRUSTED_ROWS = 500_000


class _Builder(Protocol):
    def add(self, cells: Cells, separator: str | None) -> None: ...
    def finish(self) -> object: ...


_BUILDERS: dict[ColumnType, type[_Builder]] = {
    "ids": IdsBuilder,
    "words": WordsBuilder,
    "numbers": NumbersBuilder,
    "text_digests": TextDigestsBuilder,
    "hex_digests": HexDigestsBuilder,
    "texts": Texts,
    "lengths": LengthsBuilder,
    "paths": PathsBuilder,
}


class Table(Struct, frozen=True):
    """Each accessor gives None for a column that the file lacks."""

    source: Source
    names: list[str]
    lines: Indexes
    columns: dict[Want, Any]

    def __len__(self) -> int:
        return len(self.lines)

    def has(self, name: str, column_type: ColumnType) -> bool:
        return self.columns[header_key(name), column_type] is not None

    def ids(self, name: str) -> Ids | None:
        return cast(Ids | None, self.columns[header_key(name), "ids"])

    def words(self, name: str) -> Words | None:
        return cast(Words | None, self.columns[header_key(name), "words"])

    def numbers(self, name: str) -> Numbers | None:
        return cast(Numbers | None, self.columns[header_key(name), "numbers"])

    def digests(self, name: str, column_type: Literal["text_digests", "hex_digests"]) -> Digests | None:
        return cast(Digests | None, self.columns[header_key(name), column_type])

    def texts(self, name: str) -> Texts | None:
        return cast(Texts | None, self.columns[header_key(name), "texts"])

    def lengths(self, name: str) -> Floats | None:
        return cast(Floats | None, self.columns[header_key(name), "lengths"])

    @property
    def inner_names(self) -> list[str]:
        """The dotted paths below each column that was read as `paths`."""
        parents = [name for name, column_type in self.columns if column_type == "paths"]
        return [f"{parent}.{path}" for parent in parents for path in self.columns[parent, "paths"] or ()]

    def example(self, row: int, case: str | None = None, value: str | None = None) -> Example:
        return Example(self.source.name, int(self.lines[row]), case and case[:200], value and value[:200])


def batches(stream: Stream, expected: Collection[str]) -> Generator[Batch, None, None]:
    """`expected` holds column names, which tell the header from a title."""
    with closing(stream):
        rows = 0
        for batch in _format_batches(stream, expected):
            rows += len(batch.lines) + batch.skipped
            if rows > limits.TABLE_ROWS:
                raise too_large(stream.source, f"{limits.TABLE_ROWS:,} rows")
            yield batch


def _format_batches(stream: Stream, expected: Collection[str]) -> Iterator[Batch]:
    ending = PurePosixPath(stream.source.name.lower().removesuffix(".gz")).suffix
    if ending in (".csv", ".tsv", ".txt"):
        return read_delimited(stream, expected)
    if ending in (".jsonl", ".ndjson", ".json"):
        return read_json(stream, expected, is_named_lines=ending != ".json")
    if ending == ".parquet":
        from evalgate.tables.parquet import read_parquet

        return read_parquet(stream, expected)
    if ending == ".xlsx":
        from evalgate.tables.workbook import read_workbook

        return read_workbook(stream, expected)
    fix = "Name it `.csv`, `.tsv`, `.jsonl`, `.json` (each may add `.gz`), `.parquet` or `.xlsx`."
    raise unreadable(stream.source, None, "The file's ending names no table format.", fix)


def read_table(source: Source, wanted: Iterable[Want], most_rows: int | None = None) -> Table:
    """With `most_rows`, it stops after the batch that reaches so many."""
    wants = list(dict.fromkeys((header_key(name), column_type) for name, column_type in wanted))
    keys = dict.fromkeys(key for key, _ in wants)
    builders: dict[Want, _Builder] = {}
    names: dict[str, None] = {}
    lines: list[Indexes] = [np.empty(0, np.uint32)]
    rows, is_counted = 0, False
    stream = Stream(source, only_start=most_rows is not None)
    with closing(batches(stream, keys)) as parts:
        for batch in parts:
            if len(names) < _LISTED_NAMES:
                names |= dict.fromkeys(batch.names[:_LISTED_NAMES])
            found = find_columns(source, batch, keys)
            for want in wants:
                if (cells := found[want[0]]) is not None and want not in builders:
                    builders[want] = _BUILDERS[want[1]]()
                    builders[want].add([None] * rows, None)
                if want in builders:
                    builders[want].add([None] * len(batch.lines) if cells is None else cells, batch.separator)
            lines.append(_line_numbers(batch.lines))
            rows += len(batch.lines)
            if most_rows is not None and rows >= most_rows:
                break
            if not is_counted and rows > _TRUSTED_ROWS and rows > limits.TABLE_ROWS * stream.share_read:
                # It is heading past the row limit. Find out without keeping anything.
                is_counted = all(batches(Stream(source), keys))
    columns = {want: builders.pop(want).finish() if want in builders else None for want in wants}
    return Table(source, [name for name in names if name.strip()], np.concatenate(lines), columns)


def _line_numbers(lines: Sequence[int]) -> Indexes:
    if isinstance(lines, range):
        return np.arange(lines.start, lines.stop, dtype=np.uint32)
    return np.array(lines, np.uint32)


def find_columns(source: Source, batch: Batch, keys: Iterable[str]) -> dict[str, Cells | None]:
    try:
        return {key: batch.column(key) for key in keys}
    except AmbiguousColumnError as error:
        message = f"The columns {error} have the same name."
        raise unreadable(source, None, message, "Rename or remove one of them.") from None
