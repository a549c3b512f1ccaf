"""The cases that a judge is to be asked about."""

from contextlib import suppress

import numpy as np

from evalgate.evidence.cases import Cases, read_cases
from evalgate.evidence.cohort import in_phase
from evalgate.evidence.layout import cases_layout, wants
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.table_cache import TableCache
from evalgate.model.comparison import Phase
from evalgate.model.config import Terms
from evalgate.model.findings import Finding, InvalidInputError, errors, invalid
from evalgate.model.source import Source
from evalgate.running.judge import RunnableJudge
from evalgate.running.leaks import field_layout, refuse_leaks
from evalgate.running.questions import Questions
from evalgate.stats.arrays import Indexes
from evalgate.tables.ids import Ids
from evalgate.tables.table import read_table


def read_task_cases(tables: TableCache, source: Source, terms: Terms, judge: RunnableJudge) -> tuple[Cases, Questions]:
    """Faults in the cases are found before any call is paid for. The caller adds the rows to ask about."""
    questions = Questions(judge)
    layout = cases_layout(terms, field_layout(judge))
    tables.expect(source, wants(layout))
    if tables.read_ahead():
        # Another process reads the file for its faults, so this one has time to prepare the requests.
        with suppress(InvalidInputError, OSError):
            questions.guess_from(MappedTable(read_table(source, wants(layout), most_rows=1), layout, []))

    findings: list[Finding] = []
    cases = read_cases(tables, source, terms, findings, field_layout(judge))
    if errors(findings):
        raise InvalidInputError(*findings)
    refuse_leaks(judge, cases)
    return cases, questions


def rows_in_phase(cases: Cases, phase: Phase, excluded: list[str]) -> Indexes:
    wanted = in_phase(cases, phase) & (Ids.of(excluded).rows_of(cases.traces) < 0)
    if not wanted.any():
        raise invalid("unmeasurable", f"No case is read in the phase `{phase}`.", "Choose another `--phase`.")
    return np.asarray(cases.rows[wanted])
