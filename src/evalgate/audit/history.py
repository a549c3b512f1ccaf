"""The history: one row a date, with the judge's and the humans' mean score."""

import math
from datetime import date

import numpy as np
from msgspec import Struct

from evalgate.config.workspace import Project
from evalgate.git.folder import OutsideError
from evalgate.model.audit import HistoryRow
from evalgate.model.config import Terms
from evalgate.model.faulty_rows import MOST_EXAMPLES, faulty_rows
from evalgate.model.findings import Finding, InvalidInputError, Place, invalid
from evalgate.model.source import Source
from evalgate.model.task import Task
from evalgate.model.text import listing, number, quote
from evalgate.stats.arrays import Floats, Mask
from evalgate.tables.dates import AMBIGUOUS, UNREADABLE_FIX, read_dates
from evalgate.tables.stream import Stream, unreadable
from evalgate.tables.table import Table, Want, read_table
from evalgate.tables.words import Words

SCORES = ("eval_score", "human_score")
_NEEDED: list[Want] = [("date", "words"), *((name, "numbers") for name in SCORES)]
_OPTIONAL = ("fingerprint", "stored_run")
_LARGEST = 1e12


class History(Struct, frozen=True):
    """The rows are in the order of their dates."""

    source: Source
    names: list[str]
    rows: list[HistoryRow]


def history_source(project: Project, terms: Terms) -> Source | None:
    """None until the file exists."""
    path = terms.task.audit.history
    try:
        resolved = path and project.folder.resolve(path)
    except OutsideError:
        resolved = path
    source = project.folder.source(path) if path else None
    if resolved is not None and source is None:
        message = f"{quote(path)} is not a file inside the repository."
        raise invalid("missing-file", message, "Correct the path.", terms.task_origin.at("audit", "history"))
    return source


def read_history(source: Source, task: Task) -> History:
    table = read_table(source, [*_NEEDED, *((name, "words") for name in _OPTIONAL)])
    if not len(table) and not Stream(source).peek().strip(b"\xef\xbb\xbf \t\r\n"):
        fix = "Restore it from Git. To start afresh, delete it: `evalgate record` creates it."
        raise unreadable(source, None, "The history is empty.", fix)
    if not len(table) and ".json" in source.name.lower():
        return History(source, [], [])
    if lacking := [name for name, column_type in _NEEDED if not table.has(name, column_type)]:
        message = f"The history has no {listing(lacking, last='or')}. It has {listing(table.names) or 'no columns'}."
        fix = "Name its columns `date`, `eval_score` and `human_score`."
        raise invalid("missing-column", message, fix, Place(source.name, 1))
    findings: list[Finding] = []
    days = _days(table, findings)
    judge, human = (_scores(table, name, task, findings) for name in SCORES)
    if findings:
        raise InvalidInputError(*findings)
    fingerprints, runs = (table.words(name) for name in _OPTIONAL)
    rows: dict[date, tuple[HistoryRow, int]] = {}
    for index, line in enumerate(table.lines.tolist()):
        day = date.fromordinal(int(days[index]))
        row = HistoryRow(
            day, _known(judge[index]), _known(human[index]), _text(fingerprints, index), _text(runs, index)
        )
        first, first_line = rows.setdefault(day, (row, line))
        if first != row:
            message = f"Line {first_line} already has a different row for {day}."
            raise invalid("duplicate-result", message, "Keep one row a date.", Place(source.name, line))
    return History(source, table.names, [rows[day][0] for day in sorted(rows)])


def _known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _text(words: Words | None, row: int) -> str | None:
    return None if words is None or words.take(np.array([row])).is_blank[0] else words.text(row)


def _flag(table: Table, rows: Mask, problem: str, fix: str, value: dict[int, str] | Words) -> list[Finding]:
    numbers = np.flatnonzero(rows).tolist()
    if not numbers:
        return []
    text = value.text if isinstance(value, Words) else value.get
    examples = tuple(table.example(row, None, text(row)) for row in numbers[:MOST_EXAMPLES])
    noun, nouns = "row of the history", "rows of the history"
    return [faulty_rows("unreadable-value", len(numbers), noun, problem, fix, examples, nouns)]


def _days(table: Table, findings: list[Finding]) -> Floats:
    words = table.words("date")
    assert words is not None
    dates = read_dates(words)
    findings += _flag(table, dates.unreadable | words.is_blank, "a `date` that is not a date", UNREADABLE_FIX, words)
    findings += _flag(table, dates.ambiguous, f"a `date` that {AMBIGUOUS}", UNREADABLE_FIX, words)
    return dates.days


def _scores(table: Table, name: str, task: Task, findings: list[Finding]) -> Floats:
    column = table.numbers(name)
    assert column is not None
    fix = "Write numbers as `4.25`. Leave the cell empty if the value is unknown."
    problem = f"a value in `{name}` that is not a number, or could be read two ways"
    findings += _flag(table, column.unreadable, problem, fix, column.samples)
    low, high = task.scale if task.scale and task.kind == "score" else (-_LARGEST, _LARGEST)
    outside = (column.values < low) | (column.values > high)
    values = {row: f"{column.values[row]:g}" for row in np.flatnonzero(outside)[:MOST_EXAMPLES].tolist()}
    problem = f"a value in `{name}` outside the scale {number(low)} to {number(high)}"
    findings += _flag(table, outside, problem, "Correct the value or the task's `scale`.", values)
    return column.values
