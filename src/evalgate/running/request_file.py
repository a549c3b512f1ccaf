"""The lines that a judge is sent, and the key that each answer is kept under."""

import json
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from itertools import accumulate, repeat
from json.encoder import encode_basestring_ascii
from typing import IO

import msgspec
from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from evalgate.model.task import IDENTITIES, Task
from evalgate.running.rows import ANSWER_COLUMNS
from evalgate.tables.batch import Cells
from evalgate.tables.cells import BLANKS
from evalgate.tables.words import cell_texts

TEXT_COLUMNS = (*IDENTITIES, *(f"{name}_sha256" for name in IDENTITIES))
_BLANKS = frozenset(map(str.encode, BLANKS))
# To look a long text up among them would hash all of it.
_LONGEST_BLANK = max(map(len, _BLANKS))
_CR = ord("\r")


class CaseQuestion(Struct, gc=False):
    id: str
    # A digest of all that the judge is sent. Results carry it as `request`.
    key: str
    json_id: bytes
    # Members of the JSON object of each row of results, each after a comma.
    digests: bytes
    # What a judge's own `output_sha256` is held to. Empty where nothing is known.
    output_digest: str
    # Where the line for the judge waits.
    offset: int
    size: int


class RequestFile:
    """The texts wait on the disk, so they take no memory."""

    def __init__(self, task: Task) -> None:
        self._reading = _reading(task).encode()
        # Unbuffered, since a judge that reads this file moves its position.
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (it lives as long as the questions)
        weakref.finalize(self, self._file.close)
        self.size = 0

    def append(self, ids: list[str], columns: dict[str, Cells]) -> list[CaseQuestion]:
        """Each step works on a whole column, which is several times quicker than a case at a time."""
        json_ids = _as_json(ids)
        lines = _lines({"id": json_ids} | {name: _as_json(cells) for name, cells in columns.items()})
        sizes = list(map(len, lines))
        offsets = accumulate(sizes, initial=self.size)
        self._write(b"".join(lines))

        texts = {name: _as_utf8(cell_texts(cells)) for name, cells in columns.items()}
        asked = self._asked(_as_utf8(ids), texts)
        digests = _digests(columns, texts)
        outputs = list(digests.get("output_sha256") or [""] * len(ids))
        for row in [row for row, text in enumerate(asked) if _CR in text]:
            # A checkout with Windows line ends holds the same case. A tool may rewrite them, and so the digest.
            asked[row], outputs[row] = asked[row].replace(b"\r\n", b"\n"), ""
        keys = map(xxh3_128_hexdigest, asked)
        return list(map(CaseQuestion, ids, keys, json_ids, _as_members(digests, len(ids)), outputs, offsets, sizes))

    def clear(self) -> None:
        self.size = self._file.truncate(0)

    def _write(self, data: bytes) -> None:
        while data:  # a disk that is nearly full takes only a part
            written = os.pwrite(self._file.fileno(), data, self.size)
            self.size += written
            data = data[written:]

    def _asked(self, ids: list[bytes], texts: dict[str, list[bytes]]) -> list[bytes]:
        """What each key is the digest of. Stored results hold the keys, so a change here would repeat every call."""
        parts = []
        for name, column in texts.items():
            mark = f"\0{name}\0".encode()
            parts.append([mark + text if text else b"" for text in column])
        return list(map(b"".join, zip(repeat(self._reading), ids, *parts)))

    @contextmanager
    def lines_of(self, questions: list[CaseQuestion]) -> Iterator[IO[bytes]]:
        """A file with just these questions' lines, in this order, for a judge's standard input."""
        if self._holds_only(questions):
            self._file.seek(0)
            yield self._file
            return
        own = self._file.fileno()
        with tempfile.TemporaryFile(buffering=1 << 20) as copy:
            copy.writelines(os.pread(own, question.size, question.offset) for question in questions)
            copy.seek(0)
            yield copy

    def _holds_only(self, questions: list[CaseQuestion]) -> bool:
        end = 0
        for question in questions:
            if question.offset != end:
                return False
            end += question.size
        return end == self.size


def _reading(task: Task) -> str:
    """Two tasks may share a judge and cases, and read different parts of its answer."""
    own_names = {key: name for key in ANSWER_COLUMNS if (name := getattr(task.columns, key))}
    return json.dumps([task.kind, sorted(task.criteria), own_names], sort_keys=True)


def _lines(values: dict[str, list[bytes]]) -> list[bytes]:
    members = [json.dumps(name).replace("%", "%%") + ":%s" for name in values]
    form = f"{{{','.join(members)}}}\n".encode()
    return [form % row for row in zip(*values.values(), strict=True)]


def _as_json(cells: Cells) -> list[bytes]:
    """ASCII only, since some readers of lines break them at Unicode's separators too."""
    if set(map(type, cells)) != {str}:
        return list(map(_cell_as_json, cells))
    # msgspec is six times as quick, but cannot escape what is not ASCII.
    encode = msgspec.json.encode
    return [encode(text) if text.isascii() else encode_basestring_ascii(text).encode() for text in cells]


def _cell_as_json(cell: object) -> bytes:
    is_nan = cell != cell
    return b"null" if is_nan else json.dumps(cell, default=str).encode()


def _as_utf8(texts: Iterable[str]) -> list[bytes]:
    return [text.encode("utf-8", "surrogatepass") for text in texts]


def _digests(columns: dict[str, Cells], texts: dict[str, list[bytes]]) -> dict[str, Cells]:
    """By the column of results that holds them. A table may give a digest in place of a text."""
    digests: dict[str, Cells] = {}
    for name, cells in columns.items():
        if name in IDENTITIES:
            digests[f"{name}_sha256"] = list(map(_sha256, texts[name]))
        elif name in TEXT_COLUMNS:
            digests.setdefault(name, cell_texts(cells))
    return digests


def _sha256(text: bytes) -> str:
    is_blank = len(text) <= _LONGEST_BLANK and text in _BLANKS
    return "" if is_blank else sha256(text).hexdigest()


def _as_members(digests: dict[str, Cells], cases: int) -> Iterator[bytes]:
    members = [[b""] * cases]
    for name, column in digests.items():
        start = f',"{name}":'.encode()
        members.append([start + digest if digest != b'""' else b"" for digest in _as_json(column)])
    return map(b"".join, zip(*members, strict=True))
