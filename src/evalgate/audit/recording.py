"""`record`: adds the day's scores to the history."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from msgspec import Struct

from evalgate.audit.answers import JudgedCases, fresh_answers
from evalgate.audit.facts import stored_answers
from evalgate.audit.history import SCORES, History, history_source, read_history
from evalgate.audit.labels import read_labels
from evalgate.audit.qualification import judge_active_records
from evalgate.config.fingerprint import digest
from evalgate.config.workspace import Project
from evalgate.evidence.table_cache import TableCache
from evalgate.files import replacing
from evalgate.model.audit import HistoryRow
from evalgate.model.config import Terms
from evalgate.model.findings import Place, invalid
from evalgate.model.source import Source
from evalgate.model.text import quote
from evalgate.records.active import active_fingerprint
from evalgate.tables.append import with_rows


class Recorded(Struct, frozen=True):
    file: str
    row: HistoryRow
    cases: int
    is_new: bool
    # An earlier date with the same stored results and references.
    repeats: date | None


def record(project: Project, task: str, day: date, results: Path | None) -> Recorded:
    if day > date.today() + timedelta(days=1):  # it may be tomorrow where the judge ran
        message = f"{day} is in the future, so no audit would count the row until then."
        raise invalid("usage", message, f"Give the day of the run as `--date`. Today is {date.today()}.")
    terms = project.terms(task)
    name = terms.task.audit.history
    if name is None:
        fix = f"Add {quote(f'audit: {{history: evidence/{task}/history.csv}}', 300)} to it."
        raise invalid("missing-key", f"The task {quote(task)} names no history.", fix, terms.task_origin.at("audit"))
    if terms.task.kind == "label":
        message = "Labels have no high or low, so there is no score to record."
        raise invalid(
            "unmeasurable", message, "Record a task of kind `verdict` or `score`.", terms.task_origin.at("kind")
        )
    row, cases = _measure(project, terms, day, _answers(project, terms, results))
    with _alone(project.path()):
        source = history_source(project, terms)
        history = read_history(source, terms.task) if source else None
        rows = history.rows if history else []
        same_day = next((old for old in rows if old.date == day), None)
        if same_day:
            _refuse_different(name, same_day, row)
        else:
            data = _extended(name, terms, history, row, cases)
            with replacing(project.path(name)) as file:
                file.write(data)
    repeated = (old.date for old in rows if row.stored_run and old.stored_run == row.stored_run and old.date != day)
    return Recorded(name, row, cases, same_day is None, next(repeated, None))


def _refuse_different(name: str, old: HistoryRow, new: HistoryRow) -> None:
    if _scores(old) != _scores(new) or old.fingerprint not in (None, new.fingerprint):
        message = (
            f"The history already has a different row for {new.date}: judge {old.eval_score}, humans "
            f"{old.human_score}. This one has {new.eval_score} and {new.human_score}"
            f"{', from another judge' if _scores(old) == _scores(new) else ''}."
        )
        raise invalid("duplicate-result", message, "Give another `--date`, or remove that row first.", Place(name))


def _extended(name: str, terms: Terms, history: History | None, row: HistoryRow, cases: int) -> bytes:
    """The new file, once it is seen to read as the old rows and the new."""
    cells = {"date": str(row.date), "eval_score": row.eval_score, "human_score": row.human_score, "cases": cases}
    cells |= {"fingerprint": row.fingerprint, "stored_run": row.stored_run}
    data = with_rows(history.source if history else None, name, [cells], ["date", *SCORES])
    written = read_history(Source(name, "", len(data), lambda: io.BytesIO(data)), terms.task).rows
    rows = history.rows if history else []
    if sorted(map(_scores, written)) != sorted(map(_scores, [*rows, row])):
        message = "The row cannot be added without changing how the file reads."
        raise invalid("unreadable-table", message, "Save the history as plain CSV.", Place(name))
    is_unmarked = row.stored_run and all(each.stored_run != row.stored_run for each in written)
    if is_unmarked and (twin := next((old for old in rows if _scores(old)[1:] == _scores(row)[1:]), None)):
        message = f"These stored results gave the row of {twin.date} too. Repeated, they would fake a steady judge."
        raise invalid("duplicate-result", message, "Run the judge again, and give `--results FILE`.", Place(name))
    return data


def _scores(row: HistoryRow) -> tuple[date, float | None, float | None]:
    return row.date, row.eval_score, row.human_score


def _answers(project: Project, terms: Terms, results: Path | None) -> JudgedCases:
    tables = TableCache()
    labels = read_labels(tables, project, terms)
    if results:
        return fresh_answers(tables, project, terms, labels, results)
    if answers := stored_answers(labels, judge_active_records(tables, project, terms.name)):
        return answers
    raise invalid("usage", "The active judge has no usable stored results.", "Run it, and give `--results FILE`.")


def _measure(project: Project, terms: Terms, day: date, answers: JudgedCases) -> tuple[HistoryRow, int]:
    """Both means are over the same cases, or a run with errors would move the gap."""
    judge, human = answers.levels(terms.task.kind)
    both = ~np.isnan(judge) & ~np.isnan(human)
    if not both.any():
        fix = "Label the cases, and rerun those on which the judge broke."
        raise invalid("unmeasurable", "No case has both an answer and a reference.", fix, Place(answers.source.name))
    low, high = terms.task.scale if terms.task.kind == "score" and terms.task.scale else (0, 1)
    eval_score, human_score = (min(max(round(float(scores[both].mean()), 6), low), high) for scores in (judge, human))
    run = "run-" + digest([answers.source.key, eval_score, human_score])[:12] if answers.comparison else None
    return HistoryRow(day, eval_score, human_score, active_fingerprint(project, terms.name), run), int(both.sum())


@contextmanager
def _alone(folder: Path) -> Iterator[None]:
    """Two runs at once would each add a row to the old file, and one row would be lost."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
