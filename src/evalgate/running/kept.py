"""The answers that one judge has given. They are appended to a journal as they come, and never asked for again."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from msgspec import Struct

from evalgate.running.answers import JudgeAnswer
from evalgate.running.request_file import CaseQuestion


class _Entry(Struct, gc=False):
    """Where an answer's rows are, so that long reasons take no memory."""

    file: IO[bytes]
    offset: int
    size: int
    is_error: bool


class KeptAnswers:
    """A line of a journal is `KEY REPEAT ok|error ROWS`. Each shard writes its own journal, and reads them all."""

    def __init__(self, folder: Path, writer: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.unread_folder = folder / f"{writer}.unread"
        self._files = ExitStack()
        # For each repeat, by a question's key.
        self._repeats: list[dict[str, _Entry]] = []
        # The questions that a merged record has, and the runs among them on which the judge broke.
        self.on_record: set[str] = set()
        self.broken_on_record: set[tuple[str, int]] = set()
        own = folder / f"{writer}.journal"
        self._journal = self._files.enter_context(own.open("a+b"))
        self._borrowed = self._files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        # A kill may have cut the last line short.
        self._journal.truncate(self._load(self._journal, is_own=True))
        for path in sorted(set(folder.glob("*.journal")) - {own}):
            self._load(self._files.enter_context(path.open("rb")), is_own=False)

    def close(self) -> None:
        self._files.close()

    def _load(self, file: IO[bytes], is_own: bool) -> int:
        """Returns the length of the sound lines."""
        file.seek(0)
        end = 0
        for line in file:
            parts = line.split(b" ", 3)
            if len(parts) < 4 or not parts[1].isdigit() or not line.endswith(b"}\n") or b"\0" in line:
                break
            key, repeat, state, rows = parts
            end += len(line)
            if is_own or not self.has(key.decode(), int(repeat)):
                self._entries(int(repeat))[key.decode()] = _Entry(file, end - len(rows), len(rows) - 1, state != b"ok")
        return end

    def _entries(self, repeat: int) -> dict[str, _Entry]:
        while len(self._repeats) <= repeat:
            self._repeats.append({})
        return self._repeats[repeat]

    def has(self, key: str, repeat: int) -> bool:
        """Whether there is an answer that is no error."""
        entry = self._entries(repeat).get(key)
        return entry is not None and not entry.is_error

    def lacking(self, questions: list[CaseQuestion], repeat: int) -> tuple[list[CaseQuestion], list[CaseQuestion]]:
        """Those that were never asked, and those on which the judge broke."""
        entries = self._entries(repeat)
        new = [question for question in questions if question.key not in entries]
        errors = {key for key, entry in entries.items() if entry.is_error}
        return new, [question for question in questions if question.key in errors] if errors else []

    def has_error(self, key: str, repeat: int) -> bool:
        entry = self._entries(repeat).get(key)
        return entry is not None and entry.is_error

    @property
    def has_any(self) -> bool:
        return any(not entry.is_error for entries in self._repeats for entry in entries.values())

    @property
    def has_mended_record(self) -> bool:
        return any(self.has(key, repeat) for key, repeat in self.broken_on_record)

    def count_repeats(self, keys: set[str]) -> tuple[int, int]:
        """How many repeats any of the questions has, and how many all of those have that were ever asked."""
        asked = [keys & entries.keys() for entries in self._repeats]
        begun = max((repeat + 1 for repeat, found in enumerate(asked) if found), default=0)
        finished = sum(len(found) == len(asked[0]) for found in asked[:begun])
        return begun, finished

    def rows(self, key: str, repeat: int) -> list[bytes]:
        entry = self._repeats[repeat][key]
        entry.file.seek(entry.offset)
        return entry.file.read(entry.size).split(b"\t")

    def keep(self, answers: Iterable[tuple[str, int, JudgeAnswer]]) -> None:
        self._append(self._journal, answers)

    def borrow(self, answers: Iterable[tuple[str, int, JudgeAnswer]]) -> None:
        """For the answers in stored results. They go before the journal's, since others have seen them."""
        news = [
            (key, repeat, answer) for key, repeat, answer in answers if not (answer.error and self.has(key, repeat))
        ]
        self._append(self._borrowed, news)

    def _append(self, file: IO[bytes], answers: Iterable[tuple[str, int, JudgeAnswer]]) -> None:
        end = file.seek(0, os.SEEK_END)
        for key, repeat, answer in answers:
            end += file.write(
                b"%s %d %s %s\n" % (key.encode(), repeat, b"error" if answer.error else b"ok", answer.rows)
            )
            size = len(answer.rows)
            self._entries(repeat)[key] = _Entry(file, end - size - 1, size, answer.error is not None)
        file.flush()
