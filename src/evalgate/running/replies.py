"""Reads what one judge process has written, and tells answers from everything else."""

import json
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from evalgate.model import limits
from evalgate.running.answers import AnswerReader, JudgeAnswer
from evalgate.running.rows import Row
from evalgate.tables.cells import as_text
from evalgate.tables.words import cell_texts

Fault = Literal["stray", "unknown", "repeated", "missing"]
_READ_BYTES = 1 << 20


class Tally(Struct):
    count: int
    first: str


class Replies:
    def __init__(
        self,
        path: Path,
        asked: dict[str, str],
        digests: dict[str, str],
        reader: AnswerReader,
        faults: dict[Fault, Tally],
    ) -> None:
        """`asked` has the key of each id that the process was sent."""
        self._file = path.open("rb", buffering=0)
        self._asked = asked
        self._digests = digests
        self._reader = reader
        self._faults = faults
        self._unfinished_line = b""
        # The rows so far, where a judge writes a row for each criterion.
        self._parts: dict[str, list[Row]] = {}
        self.waiting = dict(asked)
        self.is_caught_up = False
        self.bytes_since_answer = 0
        self.rows_read = 0

    def close(self) -> None:
        self._file.close()

    def read(self, has_ended: bool) -> list[tuple[str, list[JudgeAnswer]]]:
        """The next questions to be answered, each with its key and its runs."""
        block = self._file.read(_READ_BYTES)
        self.is_caught_up = len(block) < _READ_BYTES
        self.bytes_since_answer += len(block)
        lines = (self._unfinished_line + block).split(b"\n")
        self._unfinished_line = b"" if has_ended and self.is_caught_up else lines.pop()[: limits.ROW_BYTES]

        replies = [reply for line in lines if (reply := self._parse(line))]
        rows = self._reader.standard_rows(list(chain.from_iterable(replies)))
        ids = map(str.strip, cell_texts([reply[0]["id"] for reply in replies]))
        rows_before = self.rows_read
        answered, end = [], 0
        for case, reply in zip(ids, replies, strict=True):
            size = len(reply)
            own_rows = rows[end : end + size]
            end += size
            if case not in self.waiting:
                answered += self._unwanted(case, own_rows[0])
                continue
            self.rows_read += 1
            if "output_sha256" in reply[0] and self._judged_another_output(case, reply[0]):
                own_rows = [{"error": "the row's `output_sha256` is not that of the case's output"}]
            if size == 1 and "criterion" in own_rows[0]:
                self._parts.setdefault(case, []).extend(own_rows)
                if not self._reader.is_whole(self._parts[case]):
                    continue
                own_rows = self._parts.pop(case)
            answered.append((self.waiting.pop(case), self._reader.answers(own_rows)))
        if self.rows_read > rows_before:
            self.bytes_since_answer = 0
        return answered

    def _judged_another_output(self, case: str, row: Row) -> bool:
        """A wrapped tool may have generated a new answer, in place of judging the stored one."""
        claimed = as_text(row["output_sha256"]).lower().removeprefix("sha256:")
        return case in self._digests and claimed not in self._digests[case].lower()

    def _unwanted(self, case: str, row: Row) -> list[tuple[str, list[JudgeAnswer]]]:
        if self._reader.is_other_criterion(row):
            return []
        if case not in self._asked:
            self._note("unknown", case)
            return []
        # Nothing says which of the two is meant, so neither counts.
        self._note("repeated", case)
        return [(self._asked[case], [self._reader.broken("the judge answered more than once")])]

    def unfinished_traces(self) -> list[tuple[str, list[JudgeAnswer]]]:
        """Once the process has ended: what it said of some criteria, with errors for the others."""
        parts, self._parts = self._parts, {}
        return [
            (self.waiting.pop(case), self._reader.answers(rows)) for case, rows in parts.items() if case in self.waiting
        ]

    def give_up(self) -> list[tuple[str, list[JudgeAnswer]]]:
        """Errors for the questions that a process left unanswered, though it ended well."""
        for case in self.waiting:
            self._note("missing", case)
        missing = [(key, [self._reader.broken("the judge gave no answer")]) for key in self.waiting.values()]
        self.waiting = {}
        return missing

    def _parse(self, line: bytes) -> list[Row] | None:
        """A line is one row, or a list with all the rows of one case."""
        value = _decode(line)
        if isinstance(value, dict) and "id" in value:
            return [value]
        is_rows = isinstance(value, list) and all(isinstance(row, dict) and "id" in row for row in value)
        if is_rows and len({as_text(row["id"]) for row in value}) == 1:
            return list(value)
        if line.strip():
            self._note("stray", line[:400].decode(errors="replace"))
        return None

    def _note(self, fault: Fault, example: str) -> None:
        self._faults.setdefault(fault, Tally(0, example)).count += 1


def _decode(line: bytes) -> Any:
    try:
        return msgspec.json.decode(line)
    except (ValueError, RecursionError):
        # Python's own writer emits NaN and lone surrogates, which only its own parser reads.
        with suppress(ValueError, RecursionError):
            return json.loads(line)
    return None
