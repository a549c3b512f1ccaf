"""Finds the rows on which the judge broke, however its runner chose to say so."""

import re

import numpy as np

from evalgate.evidence import names
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.runs import Runs
from evalgate.model.failure_words import says_failure
from evalgate.model.findings import Place, finding
from evalgate.model.text import number, plural, quote
from evalgate.stats.arrays import Floats, Indexes, Mask
from evalgate.tables.cells import BLANKS, word_key
from evalgate.tables.words import Words

_FALSE = frozenset({"false", "0", "no"})
_DONE = frozenset({"ok", "success", "succeeded", "successful", "completed", "complete", "done", "200"})
_NO_ERROR = frozenset({"", "none", "null", "nan", "na", "<na>", "n/a", "{}", "[]"}) | _FALSE | _DONE
_HTTP_ERROR = re.compile(r"[45]\d\d")
# What runners write in place of a score that they did not get.
_PLACEHOLDERS = (-1, -9, -99, -100, -999, -9999, 99, 999, 9999)


def find_broken(table: MappedTable, used: Mask) -> Mask:
    """By the `error` column and by every failure flag. A flag that matters gets a note, since nobody named it."""
    broke = np.zeros(len(used), bool)
    if error := table.words("error"):
        broke |= error.mapped(names_error) > 0
    for key, name in table.names.items():
        if key.startswith("flag:") and (words := table.words(key)):
            flagged = flagged_rows(name, words)
            if count := int((flagged & used & ~broke).sum()):
                message = f"{quote(name)} says that the judge broke on {plural(count, 'row')}, which count as errors."
                fix = "If that column is about something else, rename it."
                table.notes.append(finding("failure-flag", message, fix, Place(table.file), "note"))
            broke |= flagged
    return broke


def names_error(text: str) -> bool:
    """Whether a cell of the `error` column says that the judge broke."""
    return text not in BLANKS and word_key(text) not in _NO_ERROR


def flagged_rows(name: str, words: Words) -> Mask:
    if names.is_success_flag(name):
        return words.mapped(lambda text: word_key(text) in _FALSE) > 0
    if not names.is_status(name):
        return words.mapped(names_error) > 0
    # Beside `passed`, `failed` is a verdict. Otherwise it is the call that failed.
    holds_verdicts = any(word_key(text) in ("pass", "passed") for text in words.distinct())

    def is_broken(text: str) -> bool:
        word = word_key(text)
        if word in ("fail", "failed", "failure"):
            return not holds_verdicts
        return says_failure(text) or "error" in word or _HTTP_ERROR.fullmatch(word) is not None

    return words.mapped(is_broken) > 0


def flag_placeholders(table: MappedTable, scores: Floats, used: Mask) -> None:
    """For a task with no scale: a lone -1 or 999 may stand for a failure, and must not be taken for a verdict."""
    values = np.unique(scores[used & ~np.isnan(scores)])
    if np.count_nonzero(values < 0) == 1 and values[0] in _PLACEHOLDERS:
        suspect = values[0]
    elif len(values) > 1 and values[-1] > 9 * abs(values[-2]) and values[-1] in _PLACEHOLDERS:
        suspect = values[-1]
    else:
        return
    _flag_unscaled(table, np.flatnonzero(used & (scores == suspect)), float(suspect))


def flag_new_zeros(candidate: Runs, baseline: Runs) -> None:
    """For a task with no scale: the baseline's marks run from 1, so a 0 may stand for a failure."""
    if candidate.scores is None or baseline.scores is None:
        return
    marks = np.unique(baseline.scores[~np.isnan(baseline.scores)])
    if len(marks) > 1 and marks[0] == 1 and (marks % 1 == 0).all():
        _flag_unscaled(candidate.table, candidate.rows[candidate.scores == 0], 0)


def _flag_unscaled(table: MappedTable, rows: Indexes, score: float) -> None:
    problem = f"the score {number(score)}, which may be a real score or may stand for a failure"
    fix = "Add `scale: [LOWEST, HIGHEST]` to the task. A score outside it then counts as an error."
    table.flag("unreadable-value", rows, problem, fix)
