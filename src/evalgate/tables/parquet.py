"""Parquet, through the `parquet` extra."""

import tempfile
from collections.abc import Collection, Iterator

from evalgate.model import limits
from evalgate.model.findings import missing_extra
from evalgate.tables.batch import Batch
from evalgate.tables.cells import header_key
from evalgate.tables.stream import Stream, too_large, unreadable


def read_parquet(stream: Stream, expected: Collection[str]) -> Iterator[Batch]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise missing_extra("Reading Parquet", "parquet", "pyarrow") from None

    with tempfile.TemporaryFile() as seekable:
        seekable.writelines(stream.blocks())
        try:
            file = pyarrow.parquet.ParquetFile(seekable)
            if file.metadata.num_rows > limits.TABLE_ROWS:
                raise too_large(stream.source, f"{limits.TABLE_ROWS:,} rows")
            names = file.schema_arrow.names
            parents = {key.rsplit(".", depth)[0] for key in expected for depth in range(key.count(".") + 1)}
            first = 1
            yield Batch([], names, lambda _: [])
            for rows in file.iter_batches(4096, columns=[name for name in names if header_key(name) in parents]):
                cells = [column.to_pylist() for column in rows.columns]
                yield Batch(range(first, first + rows.num_rows), rows.schema.names, cells.__getitem__)
                first += rows.num_rows
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
            message = "This is not a whole Parquet file."
            raise unreadable(stream.source, None, message, "Export it again.") from None
