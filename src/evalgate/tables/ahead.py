"""Reads a large table in a process of its own, so that the tables of a comparison need not wait for one another.

Threads would not help, since decoding rows holds Python's global lock.
"""

import gc
import os
import pickle
import signal
import sys
import tempfile
import weakref
from collections.abc import Iterable
from contextlib import suppress
from typing import IO, Any, NoReturn

from evalgate.model.findings import InvalidInputError
from evalgate.model.source import Source
from evalgate.tables.stream import shows_progress
from evalgate.tables.table import Table, Want, read_table
from evalgate.tables.texts import Texts

# Below this size, a process costs more than it saves. Git streams such a file through a process of its own too.
_LARGE_BYTES = 2 << 20


def is_worth_reading_ahead(source: Source) -> bool:
    return source.size > _LARGE_BYTES and not shows_progress(source) and _can_fork()


def _can_fork() -> bool:
    """A fork is safe only without other threads, those of libraries included, and useful only with a second core."""
    if sys.platform != "linux":
        return False
    with suppress(OSError):
        return len(os.sched_getaffinity(0)) > 1 and len(os.listdir("/proc/self/task")) == 1  # noqa: PTH208
    return False


class TableAhead:
    """A table that a child process is reading. The child is stopped if nobody asks for it."""

    def __init__(self, source: Source, wanted: Iterable[Want]) -> None:
        self.source, self.wanted = source, list(wanted)
        # The child leaves the columns in one file. Free text stays in the other, and so out of memory.
        self._columns = tempfile.TemporaryFile()  # noqa: SIM115
        self._texts = tempfile.TemporaryFile()  # noqa: SIM115
        self._child = os.fork()
        if self._child == 0:
            self._read_and_exit()
        self._abandon = weakref.finalize(self, _stop, self._child, self._columns, self._texts)

    def _read_and_exit(self) -> NoReturn:
        try:
            # What the parent opened is the parent's to close: Git waits until every copy of its pipe is closed.
            gc.disable()
            _close_all_but(self._columns.fileno(), self._texts.fileno())
            outcome: tuple[Any, ...] | list[Any]
            try:
                table = read_table(self.source, self.wanted)
                outcome = table.names, table.lines, table.columns
            except InvalidInputError as error:
                outcome = error.findings
            _Packer(self._columns, self._texts).dump(outcome)
            self._columns.flush()
            self._texts.flush()
            os._exit(0)
        finally:
            os._exit(1)

    def wait(self) -> Table:
        status = None
        with suppress(ChildProcessError):  # where SIGCHLD is ignored, the system keeps no status
            _, status = os.waitpid(self._child, 0)
        self._abandon.detach()
        with self._columns, self._texts:
            if status != 0:  # Git or the disk failed. Reading it here tells why.
                return read_table(self.source, self.wanted)
            self._columns.seek(0)
            outcome = _Unpacker(self._columns, self._texts).load()
        if isinstance(outcome, list):
            raise InvalidInputError(*outcome)
        return Table(self.source, *outcome)


class _Packer(pickle.Pickler):
    def __init__(self, columns: IO[bytes], texts: IO[bytes]) -> None:
        super().__init__(columns, pickle.HIGHEST_PROTOCOL)
        self._texts = texts

    def persistent_id(self, value: object) -> object:
        return value.copy_to(self._texts) if isinstance(value, Texts) else None


class _Unpacker(pickle.Unpickler):
    def __init__(self, columns: IO[bytes], texts: IO[bytes]) -> None:
        super().__init__(columns)
        self._texts = texts

    def persistent_load(self, contents: Any) -> Texts:
        return Texts.copied(self._texts, contents)


def _close_all_but(*kept: int) -> None:
    for descriptor in map(int, os.listdir("/proc/self/fd")):  # noqa: PTH208
        if descriptor not in (0, 1, 2, *kept):
            with suppress(OSError):  # the listing's own is closed already
                os.close(descriptor)


def _stop(child: int, *files: IO[bytes]) -> None:
    with suppress(ProcessLookupError, ChildProcessError):
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    for file in files:
        file.close()
