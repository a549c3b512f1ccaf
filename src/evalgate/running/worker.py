"""One process of a judge. It reads a file and writes a file, so no pipe can stall it, and no kill loses its output."""

import os
import signal
import threading
import time
from pathlib import Path
from subprocess import PIPE
from typing import IO

from evalgate.model import limits
from evalgate.model.findings import SurroundingsError
from evalgate.model.text import number, quote
from evalgate.running.answers import JudgeAnswer
from evalgate.running.guard import Guard
from evalgate.running.judge import Launch
from evalgate.running.replies import Replies

_LOG_BYTES = 4000
_LOG_LINES = 20
# A judge that has answered everything has this long to end.
_LINGER_SECONDS = 5.0


class JudgeFailedError(SurroundingsError):
    def __init__(self, message: str, log: list[str]) -> None:
        super().__init__(message)
        # The end of its standard error.
        self.log = log


class Worker:
    def __init__(self, guard: Guard, launch: Launch, requests: IO[bytes], output: Path, replies: Replies) -> None:
        self.replies = replies
        self.is_done = False
        # How it broke, as the end of a sentence.
        self.failure: str | None = None
        self._log = b""
        self._was_stopped = False
        with output.open("ab") as stdout:
            try:
                self._process = guard.start(
                    launch.words, stdin=requests, stdout=stdout, stderr=PIPE, cwd=launch.folder, env=launch.variables
                )
            except OSError as error:
                message = f"The judge's program {quote(launch.words[0])} cannot be started: {error.strerror}."
                raise JudgeFailedError(f"{message} Install it, or correct `run`.", []) from None
        self._answered_at = time.monotonic()
        self._logger = threading.Thread(target=self._keep_end_of_log, daemon=True)
        self._logger.start()

    def _keep_end_of_log(self) -> None:
        assert self._process.stderr
        with self._process.stderr as stream:
            while block := os.read(stream.fileno(), 1 << 16):
                self._log = (self._log + block)[-_LOG_BYTES:]

    def end_of_log(self) -> list[str]:
        self._logger.join(0.2)  # a child of the judge may hold the stream open
        lines = self._log.decode(errors="replace").splitlines()
        return [line for line in lines if line.strip()][-_LOG_LINES:]

    def poll(self, timeout: float) -> list[tuple[str, list[JudgeAnswer]]]:
        """The answers that have come since the last call."""
        # Asked before reading, so that all that an ended process wrote is there to read.
        status = self._process.poll()
        rows_before = self.replies.rows_read
        answered = self.replies.read(has_ended=status is not None)
        if self.replies.rows_read > rows_before:
            self._answered_at = time.monotonic()
        if status is None:
            self._stop_if_stuck(timeout)
        elif self.replies.is_caught_up:
            self.is_done = True
            if status and not self._was_stopped:
                self.failure = _describe_exit(status)
            answered += self.replies.unfinished_traces()
            if self.failure is None:
                answered += self.replies.give_up()
        return answered

    def _stop_if_stuck(self, timeout: float) -> None:
        silence = time.monotonic() - self._answered_at
        if not self.replies.waiting:
            if silence < min(_LINGER_SECONDS, timeout or _LINGER_SECONDS):
                return
        elif self.replies.bytes_since_answer > limits.ROW_BYTES:
            self.failure = f"wrote {limits.ROW_BYTES >> 20} MiB to standard output with no answer in it"
        elif timeout and silence > timeout:
            self.failure = f"gave no answer for {number(timeout)} s, and was stopped. `--timeout` allows longer"
        else:
            return
        self._was_stopped = True
        self._process.kill()


def _describe_exit(status: int) -> str:
    if status > 0:
        return f"ended with status {status}"
    return f"was ended by signal {-status} ({signal.strsignal(-status)})"
