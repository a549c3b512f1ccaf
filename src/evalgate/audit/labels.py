"""Today's cases, with the columns that only an audit reads."""

import numpy as np
from msgspec import Struct

from evalgate.config.workspace import Project
from evalgate.evidence.cases import Cases, read_cases
from evalgate.evidence.cohort import in_phase
from evalgate.evidence.layout import Column, Layout
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.sources import tree_source
from evalgate.evidence.table_cache import TableCache
from evalgate.evidence.units import find_units, flag_partition_leaks
from evalgate.model.config import Terms
from evalgate.model.findings import Finding, InvalidInputError
from evalgate.model.text import quote
from evalgate.stats.arrays import Floats, Indexes, Mask
from evalgate.tables.dates import AMBIGUOUS, UNREADABLE_FIX, read_dates
from evalgate.tables.table import ColumnType

_COLUMNS: dict[str, ColumnType] = {
    "feature": "words",
    "guideline_version": "words",
    "labelled_at": "words",
    "output_length": "numbers",
}


class Labels(Struct, frozen=True):
    """Every partition. The arrays are aligned with `cases`, and None stands for a missing column."""

    cases: Cases
    units: Indexes
    # Those of a sealed holdout, which no output may name.
    hidden: Mask
    reviewed_on: Floats | None
    lengths: Floats | None

    @property
    def is_labelled(self) -> Mask:
        references = self.cases.references
        return np.zeros(len(self.cases), bool) if references is None else ~np.isnan(references)


def _sealing_tasks(project: Project, terms: Terms) -> list[Terms]:
    """The tasks that seal these cases' holdout, by whatever path or link they name the file."""
    file = project.folder.file(terms.task.cases)
    tasks = map(project.terms, project.config.settings.tasks)
    return [other for other in tasks if other.policy.holdout and project.folder.file(other.task.cases) == file]


def audit_columns(terms: Terms) -> Layout:
    names, origin = terms.task.columns, terms.task_origin.within("columns")
    layout: Layout = {}
    for key, column_type in _COLUMNS.items():
        name = getattr(names, key)
        layout[key] = Column((name or key,), column_type, origin.at(key) if name else None)
    return layout | {"output_text": Column((names.output or "output", "output"), "lengths")}


def read_labels(tables: TableCache, project: Project, terms: Terms) -> Labels:
    findings: list[Finding] = []
    source = tree_source(project.folder, terms.task.cases, terms.task_origin.at("cases"))
    cases = read_cases(tables, source, terms, findings, audit_columns(terms))
    units = find_units(cases, cases.identity)[0]
    flag_partition_leaks(cases, units)
    days, lengths = _review_days(cases.table), _lengths(cases.table)
    if findings:
        raise InvalidInputError(*findings)
    # Another task may make other cases of the same rows, so this goes by the rows of the file.
    hidden = np.zeros(len(cases), bool)
    for other in _sealing_tasks(project, terms):
        theirs = cases if other.name == terms.name else read_cases(tables, source, other, [])
        is_held_out = theirs.traces.take(in_phase(theirs, "qualification")).rows_of(theirs.table.traces) >= 0
        hidden |= np.isin(cases.table.file_rows(cases.rows), theirs.table.file_rows(np.flatnonzero(is_held_out)))
    days, lengths = (None if values is None else values[cases.rows] for values in (days, lengths))
    return Labels(cases, units, hidden, days, lengths)


def _review_days(table: MappedTable) -> Floats | None:
    words = table.words("labelled_at")
    if words is None or words.is_blank.all():
        return None
    dates, name = read_dates(words), quote(table.names["labelled_at"])
    for rows, problem in ((dates.unreadable, "is not a date"), (dates.ambiguous, AMBIGUOUS)):
        table.flag("unreadable-value", rows, f"a {name} that {problem}", UNREADABLE_FIX, words.text)
    return dates.days


def _lengths(table: MappedTable) -> Floats | None:
    lengths = table.numbers("output_length")
    if lengths is None and "output_text" in table.names:
        return table.raw.lengths(table.names["output_text"])
    return lengths
