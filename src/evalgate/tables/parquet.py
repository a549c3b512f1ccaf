"""Parquet, through the `parquet` extra."""

import tempfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import pairwise
from typing import Any

from evalgate.model import limits
from evalgate.model.findings import missing_extra
from evalgate.tables.batch import Batch
from evalgate.tables.cells import as_text, header_key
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
            file = pyarrow.parquet.ParquetFile(seekable, page_checksum_verification=True)
            if file.metadata.num_rows > limits.TABLE_ROWS:
                raise too_large(stream.source, f"{limits.TABLE_ROWS:,} rows")
            names = file.schema_arrow.names
            parents = {key.rsplit(".", depth)[0] for key in expected for depth in range(key.count(".") + 1)}
            first = 1
            yield Batch([], names, lambda _: [])
            for rows in file.iter_batches(4096, columns=[name for name in names if header_key(name) in parents]):
                cells = list(map(_cells, rows.columns))
                yield Batch(range(first, first + rows.num_rows), rows.schema.names, cells.__getitem__)
                first += rows.num_rows
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
            message = "This is not a whole Parquet file."
            raise unreadable(stream.source, None, message, "Export it again.") from None


def _cells(array: Any) -> list[Any]:
    """A column's values, as they would be read from the same table saved as JSON."""
    import pyarrow
    from pyarrow import types

    kind = array.type
    if _is_plain(kind):
        return list(array.to_pylist())
    if types.is_dictionary(kind):
        return _cells(array.dictionary_decode())
    if types.is_fixed_size_list(kind):
        return _cells(array.cast(pyarrow.list_(kind.value_type)))
    if types.is_struct(kind) or types.is_map(kind) or types.is_list(kind) or types.is_large_list(kind):
        return [cell if known else None for cell, known in zip(_nested(array), _cells(array.is_valid()), strict=True)]
    if types.is_float32(kind):
        # Merely widened, 0.7 would be 0.699999988, and fall below a threshold of 0.7.
        array = array.cast(pyarrow.string()).cast(pyarrow.float64())
    elif types.is_float16(kind):
        return [float(str(number)) for number in array.to_numpy(zero_copy_only=False)]
    elif getattr(kind, "unit", None) == "ns":  # Python's times end at microseconds
        coarser = pyarrow.time64 if types.is_time(kind) else pyarrow.duration
        array = array.cast(pyarrow.timestamp("us", kind.tz) if types.is_timestamp(kind) else coarser("us"), safe=False)
    elif types.is_decimal(kind):
        return list(map(_number, array.to_pylist()))
    elif types.is_binary(kind) or types.is_large_binary(kind):  # some writers do not mark text as text
        return list(map(_text, array.to_pylist()))
    return list(array.to_pylist())


def _is_plain(kind: Any) -> bool:
    """Whether it holds only what JSON has. Arrow converts a nested column of that five times faster."""
    from pyarrow import types

    if types.is_struct(kind) or types.is_list(kind):
        return all(_is_plain(kind.field(index).type) for index in range(kind.num_fields))
    return any(test(kind) for test in (types.is_string, types.is_integer, types.is_float64, types.is_boolean))


def _nested(array: Any) -> list[Any]:
    from pyarrow import types

    if types.is_struct(array.type):
        names = [field.name for field in array.type]
        return [dict(zip(names, row, strict=True)) for row in zip(*map(_cells, array.flatten()), strict=True)]
    spans = pairwise(array.offsets.to_pylist())
    if types.is_map(array.type):
        pairs = list(zip(map(as_text, _cells(array.keys)), _cells(array.items), strict=True))
        return [dict(pairs[start:end]) for start, end in spans]
    items = _cells(array.values)
    return [items[start:end] for start, end in spans]


def _number(cell: Decimal | None) -> float | None:
    return None if cell is None else int(cell) if cell == int(cell) else float(cell)


def _text(cell: bytes | None) -> str | bytes | None:
    with suppress(UnicodeDecodeError):
        return None if cell is None else cell.decode()
    return cell
