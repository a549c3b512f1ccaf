"""Sets up and ends the command's own process: its streams, its collector and its exit."""

import atexit
import gc
import io
import os
import sys
from typing import NoReturn, TextIO

_statuses: list[int] = []


def prepare_streams() -> None:
    sys.stdout, sys.stderr = _prepared(sys.stdout), _prepared(sys.stderr)


def skip_clean_up() -> None:
    """Plug-ins rule this out, since they may count on Python to collect their cycles and close their files."""
    # The process is short and makes few cycles. Collecting them costs a third of a small run.
    gc.disable()
    # Registered first, so it runs last. Taking the libraries apart would cost a twentieth of a small run.
    atexit.register(lambda: _statuses and os._exit(_statuses[0]))


def end(status: int) -> NoReturn:
    _statuses.append(status)
    try:
        sys.stderr.flush()
    except OSError:  # Python would try again, and exit with 120
        sys.stderr = _nowhere()
    sys.stdout = sys.stderr  # what a plug-in prints at exit is no part of the summary
    sys.exit(status)


def _nowhere() -> TextIO:
    return open(os.devnull, "w", encoding="utf-8", errors="replace")  # noqa: PTH123 (pathlib is not loaded yet)


def _prepared(stream: TextIO | None) -> TextIO:
    if stream is None:  # closed by the caller
        return _nowhere()
    if isinstance(stream, io.TextIOWrapper):
        # Under PYTHONUNBUFFERED, Python silently drops the rest of a write that fills the disk.
        if isinstance(stream.buffer, io.RawIOBase):
            stream = io.TextIOWrapper(io.BufferedWriter(stream.buffer), "utf-8", line_buffering=True)
        stream.reconfigure(encoding="utf-8", errors="replace")
    return stream
