"""Starts processes and lends a scratch folder, none of which outlasts evalgate."""

import os
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

from evalgate.model.findings import SurroundingsError


class Guard:
    def __init__(self, held: Sequence[int] = ()) -> None:
        """The descriptors in `held` stay open until the last process is gone, and so do their locks."""
        self.folder = Path(tempfile.gettempdir()).resolve() / f"evalgate-run-{os.urandom(8).hex()}"
        reaper = [sys.executable, "-I", "-S", str(Path(__file__).with_name("reaper.py")), str(self.folder)]
        self._reaper = Popen(reaper, stdin=PIPE, stdout=PIPE, process_group=0, pass_fds=held, cwd="/")
        self._processes: list[Popen[bytes]] = []
        assert self._reaper.stdout
        if not self._reaper.stdout.readline():
            raise SurroundingsError("The process that cleans up after the judge could not be started.")
        # Only now, when someone is there to remove it.
        self.folder.mkdir(mode=0o700)

    def start(self, words: list[str], **options: Any) -> "Popen[bytes]":
        process = Popen(words, process_group=self._reaper.pid, **options)
        self._processes.append(process)
        return process

    def close(self) -> None:
        assert self._reaper.stdin and self._reaper.stdout
        self._reaper.stdin.close()
        # A process counts as a member of its group until its parent has waited for it.
        for process in self._processes:
            if process.poll() is None:
                threading.Thread(target=process.wait, daemon=True).start()
        self._reaper.wait()
        with self._reaper.stdout:
            self._reaper.stdout.read()
