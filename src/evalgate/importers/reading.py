"""JSON to typed values. Fields that a type does not name are skipped unread."""

import codecs
import io
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TypeVar

import msgspec

from evalgate.model import limits
from evalgate.model.findings import InvalidInputError, Place, invalid
from evalgate.model.text import quote
from evalgate.tables.json_text import NotJsonError, decode_json

Shape = TypeVar("Shape")


class WrongShapeError(Exception):
    """The file is not what the tool writes. The fix is always to export it again."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.message, self.line = message, line


def too_large(what: str, limit: int, path: Path, line: int | None = None) -> InvalidInputError:
    size = f"{limit >> 30} GiB" if limit >> 30 else f"{limit >> 20} MiB"
    fix = "Export a smaller run, or one without images and long transcripts."
    return invalid("limit-exceeded", f"{what} is over the limit of {size}.", fix, Place(str(path), line))


def check_row_count(rows: int, path: Path) -> None:
    if rows > limits.TABLE_ROWS:
        message = f"The export has over {limits.TABLE_ROWS:,} rows, which is the limit."
        raise invalid("limit-exceeded", message, "Export a smaller run.", Place(str(path)))


def decode(data: bytes, shape: type[Shape], what: str = "The file", line: int | None = None) -> Shape:
    """`line` is where the data stands in the file: 0 for a member of an archive."""
    try:
        decoded: Shape = decode_json(data, shape)
        return decoded
    except msgspec.ValidationError as error:
        problem = f"is not laid out as this tool writes it: {quote(str(error).replace('`', ''), 200)}"
    except NotJsonError as error:
        problem = str(error)
        line = error.line if line is None else line
    except UnicodeError:
        problem = "is not UTF-8 text"
    except OverflowError:
        problem = "holds a number that is too long"
    raise WrongShapeError(f"{what} {problem}.", line or None)


def read_json(path: Path, shape: type[Shape]) -> Shape:
    _check_size(path)
    return decode(path.read_bytes(), shape)


def read_lines(path: Path, shape: type[Shape]) -> Iterator[Shape]:
    _check_size(path)
    with _opened(path) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(limits.ROW_BYTES + 1), b""), 1):
            if len(line) > limits.ROW_BYTES:
                raise too_large("This line", limits.ROW_BYTES, path, number)
            check_row_count(number, path)
            if not line.isspace():
                yield decode(line, shape, "This line", number)


def read_items(path: Path, shape: type[Shape]) -> list[Shape]:
    """Values that a script has saved: one a line, as an array, or a single one."""
    with _opened(path) as stream:
        start = stream.read(4096).lstrip(codecs.BOM_UTF8 + b" \t\r\n")
    if start.startswith(b"["):
        return read_json(path, list[shape])  # type: ignore[valid-type]
    if start.startswith((b"{\n", b"{\r")):
        return [read_json(path, shape)]
    return list(read_lines(path, shape))


def _opened(path: Path) -> IO[bytes]:
    """PowerShell saves a tool's output as UTF-16, in which a line does not end with one byte."""
    with path.open("rb") as stream:
        is_utf16 = stream.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    if not is_utf16:
        return path.open("rb")
    try:
        return io.BytesIO(path.read_bytes().decode("utf-16").encode())
    except UnicodeError:
        raise WrongShapeError("The UTF-16 text is damaged or cut short.") from None


def _check_size(path: Path) -> None:
    if path.stat().st_size > limits.TABLE_BYTES:
        raise too_large("The file", limits.TABLE_BYTES, path)
