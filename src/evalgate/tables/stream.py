"""A source's bytes in blocks: unpacked, within the limits, with a progress bar on a terminal."""

import codecs
import gzip
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from itertools import chain
from typing import IO, cast

import numpy as np

from evalgate.model import limits
from evalgate.model.findings import InvalidInputError, Place, invalid
from evalgate.model.source import Source
from evalgate.model.text import one_line

BLOCK_BYTES = 1 << 18
_START_BYTES = 1 << 13
_PROGRESS_FROM_BYTES = 30 << 20


def unreadable(source: Source, line: int | None, message: str, fix: str) -> InvalidInputError:
    return invalid("unreadable-table", message, fix, Place(source.name, line))


def long_row(source: Source, line: int) -> InvalidInputError:
    message = f"A row is longer than {limits.ROW_BYTES >> 20} MiB."
    fix = "Look for a quote that is never closed, or store long text as its SHA-256 (`output_sha256`)."
    return invalid("limit-exceeded", message, fix, Place(source.name, line))


def too_large(source: Source, limit: str) -> InvalidInputError:
    return invalid("limit-exceeded", f"The table is over {limit}.", "Use a sample of it.", Place(source.name))


def not_utf8(source: Source, line: int) -> InvalidInputError:
    return unreadable(source, line, "This is not UTF-8 text.", 'Save it as UTF-8 ("CSV UTF-8" in Excel).')


def shows_progress(source: Source) -> bool:
    return source.size > _PROGRESS_FROM_BYTES and sys.stderr.isatty()


class Stream:
    def __init__(self, source: Source, only_start: bool = False) -> None:
        """A reader that wants `only_start` gets smaller blocks, since it decodes a whole block at once."""
        self.source = source
        self._block_bytes = min(BLOCK_BYTES, _START_BYTES) if only_start else BLOCK_BYTES
        self._stored_bytes = 0
        self._peeked = b""
        self._blocks = self._unpacked()

    @property
    def share_read(self) -> float:
        return self._stored_bytes / max(self.source.size, 1)

    def read(self, size: int) -> bytes:
        """Stored bytes, counted on their way to the decompressor."""
        data = self._file.read(size)
        self._stored_bytes += len(data)
        return data

    def peek(self) -> bytes:
        """The first block, which `blocks` still yields."""
        self._peeked = self._peeked or next(self._blocks, b"")
        return self._peeked

    def blocks(self) -> Iterator[bytes]:
        return chain([self._peeked] if self._peeked else [], self._blocks)

    def close(self) -> None:
        self._blocks.close()

    def _unpacked(self) -> Generator[bytes, None, None]:
        with ExitStack() as stack:
            self._file = stack.enter_context(self.source.open())
            if shows_progress(self.source):
                self._file = self._with_progress(stack)
            packed = self.source.name.lower().endswith(".gz")
            read = gzip.GzipFile(mode="rb", fileobj=cast(IO[bytes], self)).read if packed else self.read
            total = 0
            try:
                for block in _as_utf8(iter(lambda: read(self._block_bytes), b"")):
                    total += len(block)
                    if total > limits.TABLE_BYTES:
                        raise too_large(self.source, f"{limits.TABLE_BYTES >> 30} GiB unpacked")
                    yield block
            except (gzip.BadGzipFile, EOFError, zlib.error):
                message = "The gzip data is damaged or cut short."
                raise unreadable(self.source, None, message, "Compress the table again.") from None
            except UnicodeError:
                raise unreadable(
                    self.source, None, "The UTF-16 text is damaged or cut short.", "Save it again."
                ) from None

    def line_blocks(self) -> Iterator[tuple[range, bytes]]:
        """Blocks of whole lines, each with the numbers of the lines that end in it."""
        pending: list[bytes] = []
        line, pending_bytes = 1, 0
        for block in self.blocks():
            # A final CR may be the first half of a CRLF.
            end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
            if pending_bytes + (max(block.find(b"\n"), 0) if end else len(block)) > limits.ROW_BYTES + 1:
                raise long_row(self.source, line)
            if end:
                whole = b"".join([*pending, memoryview(block)[:end]])
                numbers = range(line, line + count_lines(whole))
                yield numbers, whole
                line, pending, pending_bytes = numbers.stop, [], 0
            pending.append(block[end:])
            pending_bytes += len(block) - end
        if pending_bytes:
            yield range(line, line), b"".join(pending)

    def _with_progress(self, stack: ExitStack) -> IO[bytes]:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        progress = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
        label = f"Reading {escape(one_line(self.source.name))}"
        return progress.wrap_file(self._file, self.source.size, description=label)  # type: ignore[arg-type]


def _as_utf8(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """PowerShell and Excel's "Unicode Text" write UTF-16, with a byte order mark."""
    first = next(blocks, b"")
    whole = filter(None, chain([first], blocks))
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return map(str.encode, codecs.iterdecode(whole, "utf-16"))
    return whole


def count_lines(data: bytes) -> int:
    """Line ends of any system."""
    codes = np.frombuffer(data, np.uint8)  # far quicker than bytes.count
    ends = codes == ord("\n")
    if b"\r" in data:
        ends |= (codes == ord("\r")) & np.append(~ends[1:], True)
    return int(np.count_nonzero(ends))
