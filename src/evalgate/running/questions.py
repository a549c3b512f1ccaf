"""Which of a table's rows and columns a judge is asked about."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

import numpy as np
from msgspec import Struct

from evalgate.evidence.mapped_table import MappedTable
from evalgate.model.fields import as_list
from evalgate.model.findings import InvalidInputError
from evalgate.running.judge import RunnableJudge
from evalgate.running.request_file import TEXT_COLUMNS, CaseQuestion, RequestFile
from evalgate.stats.arrays import Indexes
from evalgate.tables.batch import Batch, Cells
from evalgate.tables.cells import header_key
from evalgate.tables.stream import Stream
from evalgate.tables.table import batches, find_columns
from evalgate.tables.words import trimmed_texts

# A file may turn out to be past a limit, and its refusal must not wait for its requests.
_MOST_GUESSED_ROWS = 500_000
_MOST_GUESSED_BYTES = 1 << 30


class _Guess(Struct, frozen=True):
    """A question for each row of a file, made before the file was known to be sound."""

    source_key: str
    names: dict[str, str]
    questions: list[CaseQuestion]


class Questions:
    """The questions for one judge."""

    def __init__(self, judge: RunnableJudge) -> None:
        self._judge = judge
        self._items: list[CaseQuestion] = []
        self._guess: _Guess | None = None
        self.requests = RequestFile(judge.terms.task)

    def __iter__(self) -> Iterator[CaseQuestion]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def guess_from(self, top: MappedTable) -> None:
        """Reads a whole file on the strength of its first rows. `add` uses the outcome if they were a true guide."""
        if "id" not in top.names:
            return
        names, questions = shown_columns(self._judge, top), []
        with closing(batches_again(top)) as parts:
            for batch in parts:
                everything = range(len(batch.lines))
                ids = _columns(top, batch, {"id": top.names["id"]}, everything)["id"]
                columns = _columns(top, batch, names, everything)
                questions += self.requests.append(trimmed_texts(ids, batch.separator), columns)
                if len(questions) > _MOST_GUESSED_ROWS or self.requests.size > _MOST_GUESSED_BYTES:
                    return
        self._guess = _Guess(top.raw.source.key, names, questions)

    def add(self, table: MappedTable, rows: Indexes) -> None:
        """Adds those rows of a table of cases, or of a pool, in the order of the file. A trace is sent once."""
        rows = np.sort(rows)
        rows = rows[np.sort(np.unique(table.traces.keys[rows], return_index=True)[1])]
        names = shown_columns(self._judge, table)
        guessed = self._guessed(table, rows, names)
        if guessed is None and not self._items:
            self.requests.clear()  # a guess that came to nothing may have filled the disk
        self._items += guessed or self._read(table, rows, names)

    def _guessed(self, table: MappedTable, rows: Indexes, names: dict[str, str]) -> list[CaseQuestion] | None:
        guess, self._guess = self._guess, None
        if guess is None or guess.source_key != table.raw.source.key:
            return None
        if guess.names != names or len(guess.questions) != len(table.as_read):
            return None
        chosen = [guess.questions[row] for row in table.file_rows(rows).tolist()]
        return chosen if [question.id for question in chosen] == table.ids.texts(rows) else None

    def _read(self, table: MappedTable, rows: Indexes, names: dict[str, str]) -> list[CaseQuestion]:
        file_rows = table.file_rows(rows)
        questions, first = [], 0
        with closing(batches_again(table)) as parts:
            for batch in parts:
                end = first + len(batch.lines)
                chosen = slice(*np.searchsorted(file_rows, [first, end]))
                if positions := (file_rows[chosen] - first).tolist():
                    columns = _columns(table, batch, names, positions)
                    questions += self.requests.append(table.ids.texts(rows[chosen]), columns)
                first = end
        return questions


def batches_again(table: MappedTable) -> Generator[Batch, None, None]:
    """With the same expected names, a second reading of the file finds the header that the first one found."""
    return batches(Stream(table.raw.source), [name for name, _ in table.raw.columns])


def shown_columns(judge: RunnableJudge, table: MappedTable) -> dict[str, str]:
    """Each name that the judge sees, with the file's own name for that column."""
    names = {key: table.names[key] for key in TEXT_COLUMNS if key in table.names}
    present = set(map(header_key, table.raw.names))
    for field in sorted(as_list(judge.state.judge.fields)):
        if not {header_key(field), header_key(field).partition(".")[0]} & present:
            fix = "Correct the name in `fields`."
            raise InvalidInputError(table.missing(field, fix, judge.terms.task_origin.at("judge", "fields")))
        if field != "id":
            names.setdefault(field, field)
    return names


def _columns(table: MappedTable, batch: Batch, names: dict[str, str], positions: Sequence[int]) -> dict[str, Cells]:
    found = find_columns(table.raw.source, batch, map(header_key, names.values()))
    return {key: _take(found[header_key(name)], positions) for key, name in names.items()}


def _take(cells: Cells | None, positions: Sequence[int]) -> Cells:
    if cells is None:
        return [None] * len(positions)
    if len(cells) == len(positions):
        return cells
    return [cells[position] for position in positions]
