"""What a judge is sent about each case, and the key that its answer is kept under."""

import json
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from hashlib import sha256
from json.encoder import encode_basestring_ascii

import numpy as np
from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from evalgate.evidence.mapped_table import MappedTable
from evalgate.model.fields import as_list
from evalgate.model.findings import InvalidInputError
from evalgate.model.task import IDENTITIES, Task
from evalgate.running.judge import RunnableJudge
from evalgate.running.rows import ANSWER_COLUMNS
from evalgate.stats.arrays import Indexes
from evalgate.tables.batch import Cells
from evalgate.tables.cells import BLANKS, header_key
from evalgate.tables.stream import Stream
from evalgate.tables.table import batches
from evalgate.tables.words import cell_texts

_TEXT_COLUMNS = (*IDENTITIES, *(f"{name}_sha256" for name in IDENTITIES))


class CaseQuestion(Struct, gc=False):
    id: str
    # A digest of all that the judge is sent. Results carry it as `request`.
    key: str
    # Members of the JSON object of each row of results. The digests start with a comma.
    id_member: bytes
    digests: bytes
    # Where the line for the judge waits.
    offset: int
    size: int
    # A tool may rewrite such line ends, and its digests then differ for no bad reason.
    has_cr: bool


class Questions:
    """The questions for one judge. Their texts wait in a temporary file, so they take no memory."""

    def __init__(self, judge: RunnableJudge) -> None:
        self._judge = judge
        self._items: list[CaseQuestion] = []
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the questions)
        weakref.finalize(self, self._file.close)

    def __iter__(self) -> Iterator[CaseQuestion]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def line(self, question: CaseQuestion) -> bytes:
        self._file.seek(question.offset)
        return self._file.read(question.size)

    def add(self, table: MappedTable, rows: Indexes) -> None:
        """Adds those rows of a table of cases, or of a pool, in the order of the file. A trace is sent once."""
        rows = np.sort(rows)
        rows = rows[np.sort(np.unique(table.traces.keys[rows], return_index=True)[1])]
        file_rows = table.file_rows(rows)
        names = shown_columns(self._judge, table)
        expected = expected_names(table)
        first = 0
        with closing(batches(Stream(table.raw.source), expected)) as parts:
            for batch in parts:
                end = first + len(batch.lines)
                chosen = slice(*np.searchsorted(file_rows, [first, end]))
                positions = (file_rows[chosen] - first).tolist()
                columns = {key: _take(batch.column(header_key(name)), positions) for key, name in names.items()}
                if positions:
                    self._add_columns(table.ids.texts(rows[chosen]), columns)
                first = end
        self._file.flush()

    def _add_columns(self, ids: list[str], columns: dict[str, Cells]) -> None:
        # Each step works on a whole column, which is several times quicker than a case at a time.
        id_members = ['"id":' + encode_basestring_ascii(case) for case in ids]
        sent, digests = [id_members], [[""] * len(ids)]
        keyed = [[_reading(self._judge.terms.task)] * len(ids), ids]
        for name, cells in columns.items():
            texts = cell_texts(cells)
            member = f",{json.dumps(name)}:"
            encode = encode_basestring_ascii if texts is cells else _as_json
            sent.append([member + cell for cell in map(encode, cells)])
            keyed.append([f"\0{name}\0{text}" if text else "" for text in texts])
            is_beside_its_text = name.endswith("_sha256") and name.removesuffix("_sha256") in columns
            if name in _TEXT_COLUMNS and not is_beside_its_text:
                digests.append(_digest_members(name, texts))

        lines = [f"{{{members}}}\n".encode() for members in map("".join, zip(*sent, strict=True))]
        key_texts = map("".join, zip(*keyed, strict=True))
        joined_digests = map("".join, zip(*digests, strict=True))
        offset = self._file.seek(0, os.SEEK_END)
        for case, text, id_member, hashes, line in zip(ids, key_texts, id_members, joined_digests, lines, strict=True):
            has_cr = "\r" in text
            if has_cr:  # a checkout with Windows line ends holds the same case
                text = text.replace("\r\n", "\n")
            key = xxh3_128_hexdigest(text.encode("utf-8", "surrogatepass"))
            self._items.append(CaseQuestion(case, key, id_member.encode(), hashes.encode(), offset, len(line), has_cr))
            offset += len(line)
        self._file.writelines(lines)


def expected_names(table: MappedTable) -> list[str]:
    """With these, a second reading of the file finds the header that the first one found."""
    return [name for name, _ in table.raw.columns]


def shown_columns(judge: RunnableJudge, table: MappedTable) -> dict[str, str]:
    """Each name that the judge sees, with the file's own name for that column."""
    names = {key: table.names[key] for key in _TEXT_COLUMNS if key in table.names}
    present = set(map(header_key, table.raw.names))
    for field in sorted(as_list(judge.state.judge.fields)):
        if not {header_key(field), header_key(field).partition(".")[0]} & present:
            fix = "Correct the name in `fields`."
            raise InvalidInputError(table.missing(field, fix, judge.terms.task_origin.at("judge", "fields")))
        if field != "id":
            names.setdefault(field, field)
    return names


def _reading(task: Task) -> str:
    """Two tasks may share a judge and cases, and read different parts of its answer."""
    own_names = {key: name for key in ANSWER_COLUMNS if (name := getattr(task.columns, key))}
    return json.dumps([task.kind, sorted(task.criteria), own_names], sort_keys=True)


def _take(cells: Cells | None, positions: Sequence[int]) -> Cells:
    if cells is None:
        return [None] * len(positions)
    if len(cells) == len(positions):
        return cells
    return [cells[position] for position in positions]


def _as_json(cell: object) -> str:
    """ASCII only, since some readers of lines break them at Unicode's separators too."""
    is_nan = cell != cell
    return "null" if is_nan else json.dumps(cell, default=str)


def _digest_members(name: str, texts: Iterable[str]) -> list[str]:
    if name.endswith("_sha256"):
        return [f',"{name}":{encode_basestring_ascii(text)}' for text in texts]
    return [
        "" if text in BLANKS else f',"{name}_sha256":"{sha256(text.encode("utf-8", "surrogatepass")).hexdigest()}"'
        for text in texts
    ]
