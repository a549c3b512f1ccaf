"""A program that outlives evalgate by a moment, to end the judges and remove the scratch folder.

It leads the process group that the judges join, and waits for its input to end. That happens however evalgate ends,
even by SIGKILL. It is run as a script, and imports nothing of evalgate.
"""

import os
import shutil
import signal
import sys
import time
from pathlib import Path

_GRACE_SECONDS = 1.0
_PAUSE_SECONDS = 0.005


def _signal_group(group: int, number: int) -> bool:
    """Whether anything was left in it."""
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _end_group(group: int) -> None:
    # SIGTERM comes first, since a wrapper such as `docker run` needs it to stop what it started.
    deadline = time.monotonic() + _GRACE_SECONDS
    _signal_group(group, signal.SIGTERM)
    while _signal_group(group, 0) and time.monotonic() < deadline:
        time.sleep(_PAUSE_SECONDS)
    _signal_group(group, signal.SIGKILL)


def _remove(folder: Path) -> None:
    # A Git that is still writing the checkout stops only once its folder has gone.
    for _ in range(200):
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            return
        time.sleep(_PAUSE_SECONDS)


def main(folder: Path) -> None:
    # A judge that signals its whole group, or touches the terminal, must not stop this process.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGTTIN, signal.SIGTTOU):
        signal.signal(number, signal.SIG_IGN)
    group = os.getpid()
    os.write(1, b"\n")
    sys.stdin.buffer.read()
    # A leader cannot leave its group, so a child does the work from outside it.
    if os.fork() == 0:
        os.setsid()
        _end_group(group)
        _remove(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    os._exit(0)
