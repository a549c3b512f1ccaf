"""Which rows of results belong to which cases."""

import numpy as np
from msgspec import Struct

from evalgate.evidence.cases import Cases
from evalgate.evidence.mapped_table import MappedTable
from evalgate.model.comparison import Role
from evalgate.model.findings import Finding, Place, finding
from evalgate.model.text import plural, quote
from evalgate.stats.arrays import Indexes, Mask, distinct
from evalgate.tables.cells import word_key


class Coverage(Struct, frozen=True):
    """Each array goes by the rows of the results."""

    # -1 for a row about no case. A judge often runs on more than people have labelled.
    case: Indexes
    # The rows that belong to measured cases.
    used: Mask
    # The row whose answer this one repeats, where a sheet has a row for each rater. Otherwise the row itself.
    original: Indexes

    @property
    def is_original(self) -> Mask:
        return np.equal(self.original, np.arange(len(self.original)))


def cover(table: MappedTable, cases: Cases, measured: Mask, role: Role) -> Coverage:
    """Flags the measured cases that have no result."""
    table.flag_blank_ids()
    case = cases.ids.rows_of(table.ids)
    original = _original_rows(table, cases)
    used = (case >= 0) & measured[case] & (original == np.arange(len(case)))
    lacking = measured.copy()
    lacking[case[used]] = False
    if lacking.any():
        _flag_lacking(table, cases, lacking, role)
    return Coverage(case, used, original)


def _original_rows(table: MappedTable, cases: Cases) -> Indexes:
    rows = np.arange(len(table.raw))
    raters = table.raters
    if raters is None or cases.table.raters is None or {"repeat", "order", "attempt"} & set(table.names):
        return rows
    order = np.lexsort((raters.keys, table.ids.keys))
    _, first, case = np.unique(table.ids.keys[order], return_index=True, return_inverse=True)
    rows[order] = order[first][case]
    return rows


def _flag_lacking(table: MappedTable, cases: Cases, lacking: Mask, role: Role) -> None:
    fix = "Run the judge on them, and pin again. Where it broke, add a row with its `error`."
    if role == "baseline":
        fix = (
            "Run the old judge on these cases, and add the rows to a copy of its results. "
            "Set `baseline: {path: COPY}`, and pin again. "
            "Where it cannot run, add a row with an `error`. Without paired rules, you can drop the baseline."
        )
    unknown = np.flatnonzero((cases.table.traces.rows_of(table.traces) < 0) & ~table.ids.is_blank)
    wanted = set(map(_loosely, cases.ids.texts(np.flatnonzero(lacking)))) if len(unknown) else set()
    is_respelt = np.array([_loosely(text) in wanted for text in table.ids.texts(unknown)], bool)
    if is_respelt.any():
        fix = "Write the ids alike in both files."
        problem = "an id that the cases spell differently"
        cause = (
            "Ids are text: `1.0` is not `1`, `007` is not `7`, and case matters. "
            "pandas and spreadsheets rewrite ids unless they are told that the column is text."
        )
        table.flag("unplanned-case", unknown[is_respelt], problem, cause)
    else:
        problem = "an id that is not among the cases, while some cases have no result"
        table.flag("unplanned-case", unknown, problem, "If these are the missing results, correct their ids.")
    problem = f"no result in the {role}'s version of {quote(table.file)}"
    cases.table.flag("missing-result", cases.rows[lacking], problem, fix, noun="case")
    table.findings += table.notes  # the results may be there, under another criterion's name


def unlabelled_note(table: MappedTable, cases: Cases) -> list[Finding]:
    others = distinct(table.traces.keys[cases.table.traces.rows_of(table.traces) < 0])
    if not len(others):
        return []
    message = f"The results also cover {plural(len(others), 'id')} that the cases lack, which no figure counts."
    return [finding("unplanned-case", message, "", Place(table.file), "note")]


def _loosely(text: str) -> str:
    return "/".join(word_key(part).lstrip("0") for part in text.split("/"))
