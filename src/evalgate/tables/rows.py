"""A table with all its columns, for commands that explore it or write it anew."""

from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from typing import Any

from evalgate.model.source import Source
from evalgate.tables.batch import Batch
from evalgate.tables.cells import header_key
from evalgate.tables.stream import Stream, unreadable
from evalgate.tables.table import batches


def whole_batches(source: Source, expected: Collection[str]) -> Generator[Batch, None, None]:
    """With every column. `expected` holds names that tell the header from a title above it."""
    keys = set(map(header_key, expected))
    if source.name.lower().removesuffix(".gz").endswith(".parquet"):
        # Parquet gives its names first, and then only the columns that were asked for.
        with closing(batches(Stream(source), keys)) as parts:
            keys = set(map(header_key, next(parts).names))
    return batches(Stream(source), keys)


def read_rows(source: Source, expected: Collection[str]) -> Iterator[dict[str, Any]]:
    with closing(whole_batches(source, expected)) as parts:
        for batch in parts:
            # pandas and R leave the column of row numbers unnamed.
            positions = [index for index, name in enumerate(batch.names) if name.strip()]
            names = [batch.names[index].strip() for index in positions]
            if len(set(names)) < len(names):
                raise unreadable(source, None, "Two columns have the same name.", "Rename or remove one of them.")
            for cells in zip(*map(batch.cells_at, positions), strict=True):
                yield dict(zip(names, cells, strict=True))
