"""What was judged in some cases, and what a judge said where it broke."""

from evalgate.evidence.cohort import Cohort
from evalgate.evidence.failures import names_error
from evalgate.evidence.layout import spelt_out
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.runs import Runs
from evalgate.model.report import CaseTexts
from evalgate.model.task import EACH_CRITERION
from evalgate.model.text import shortened
from evalgate.stats.arrays import Indexes
from evalgate.tables.picking import picked_cells

_KEYS = ("input", "context", "output")


def read_case_texts(cohort: Cohort, cases: Indexes, longest: int | None) -> list[CaseTexts]:
    """A text comes from the cases file or, where that lacks it, from the results."""
    if cohort.is_sealed:
        return [CaseTexts() for _ in cases]
    # Two systems each have their own output, and the one in the cases file may be neither's.
    shared = ("input",) if cohort.compares_systems else _KEYS
    texts: list[dict[str, str]] = [{} for _ in cases]
    _fill(texts, cohort.table, cohort.rows[cases], {key: key for key in shared}, longest)
    for role in sorted(cohort.arms, key=lambda role: role != "candidate"):
        runs = cohort.arms[role]
        fields = {key: key for key in _KEYS}
        if cohort.compares_systems and role == "baseline":
            fields = {"input": "input", "output": "baseline_output"}
        _fill(texts, runs.table, runs.rows[cases, 0, 0], fields, longest)
        for own, case in zip(texts, cases.tolist(), strict=True):
            if message := _error_message(runs, case):
                own[f"{role}_error"] = shortened(message, longest)
    return [CaseTexts(**own) for own in texts]


def _fill(
    texts: list[dict[str, str]], table: MappedTable, rows: Indexes, fields: dict[str, str], longest: int | None
) -> None:
    """`fields` leads from a column to its field of `CaseTexts`. The file is read only for what is still lacking."""
    lacking = {}
    for key, field in fields.items():
        if key in table.names and any(field not in own for own in texts):
            lacking[field] = table.names[key]
    columns = [column for name in lacking.values() for column in spelt_out(name, table.criteria)]
    file_rows = table.file_rows(rows).tolist()
    found = {(row, column): text for row, column, text in picked_cells(table.as_read, columns, file_rows)}
    for own, row, criterion in zip(texts, file_rows, table.criteria_at(rows), strict=True):
        for field, name in lacking.items():
            if text := found.get((row, name.replace(EACH_CRITERION, criterion or ""))):
                own.setdefault(field, shortened(text, longest))


def _error_message(runs: Runs, case: int) -> str:
    words = runs.table.words("error")
    if words is None:
        return ""
    messages = dict.fromkeys(words.text(row) for row in runs.rows[case].ravel().tolist())
    return " / ".join(filter(names_error, messages))
