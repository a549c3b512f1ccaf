"""Gives a table one row for each trace and criterion, whether the file is wide or long."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec import Struct, structs

from evalgate.evidence.gathering import CellChoice, gather
from evalgate.evidence.layout import Layout, criteria_of, spelt_out
from evalgate.model.faulty_rows import MOST_EXAMPLES, faulty_rows
from evalgate.model.findings import Finding, Place, Severity, finding
from evalgate.model.text import listing, plural
from evalgate.stats.arrays import Indexes
from evalgate.tables.cells import header_key, word_key
from evalgate.tables.ids import Ids
from evalgate.tables.table import Table, Want
from evalgate.tables.words import Words, WordsBuilder

_OTHER = -1
# A name with less than this share of a usual criterion's rows is taken for a slip.
_RARE = 0.05


class Unfolded(Struct, frozen=True):
    """In `table`, a name with `{criterion}` is one column, and `criterion` spells each as the task does."""

    table: Table
    # For each row: its row in the file, and its position among the task's criteria.
    file_rows: Indexes
    criteria: Indexes
    # The file's own `criterion` column, if it is a long table, and the rows that name none of the task's.
    named: Words | None
    other_rows: Indexes


def unfold(file: Table, layout: Layout) -> Unfolded:
    criteria = criteria_of(layout)
    named = next((words for name in layout["criterion"].names if (words := file.words(name))), None)
    if named:
        positions = {header_key(word_key(criterion)): index for index, criterion in enumerate(criteria)}
        of_row = named.mapped(lambda text: positions.get(header_key(word_key(text)), _OTHER)).astype(np.intp)
        file_rows, other_rows = np.flatnonzero(of_row != _OTHER), np.flatnonzero(of_row == _OTHER)
        codes = of_row[file_rows]
    else:
        file_rows, codes = np.divmod(np.arange(len(file) * len(criteria)), len(criteria))
        other_rows = file_rows[:0]

    # A name with `{criterion}` has a column for each criterion. Any other column is shared by all.
    own, shared = CellChoice(codes, file_rows), CellChoice(np.zeros_like(codes), file_rows)
    columns: dict[Want, Any] = {}
    for column in layout.values():
        for name in (*column.parts, *column.names):
            sources = [file.columns[header_key(each), column.column_type] for each in spelt_out(name, criteria)]
            columns[header_key(name), column.column_type] = gather(sources, own if len(sources) > 1 else shared)
    spellings = WordsBuilder()
    spellings.add(criteria, None)
    for name in (*layout["criterion"].names, "criterion"):
        columns[header_key(name), "words"] = spellings.finish().take(codes)
    table = Table(file.source, file.names, file.lines[file_rows], columns)
    return Unfolded(table, file_rows, codes, named, other_rows)


def check_other_criteria(
    file: Table, unfolded: Unfolded, criteria: tuple[str, ...], is_sealed: bool
) -> Iterator[Finding]:
    """A long table may serve several tasks. But a slip in a criterion's name must not drop a label unseen."""
    if unfolded.named is None or not len(unfolded.other_rows):
        return
    others = unfolded.named.take(unfolded.other_rows)
    counts = np.bincount(others.codes, minlength=len(others.texts))
    is_rare = counts < _RARE * len(unfolded.file_rows) / len(criteria)
    is_slip = others.is_blank | is_rare[others.codes]
    if is_slip.any():
        rows = unfolded.other_rows[is_slip]
        examples = tuple(
            file.example(row, None, None if is_sealed else unfolded.named.text(row))
            for row in rows[:MOST_EXAMPLES].tolist()
        )
        problem = "no criterion, or one that the task does not list and that few rows have"
        fix = f"Write {listing(criteria, most=16, last='or')}, or remove the row."
        yield faulty_rows("unreadable-value", len(rows), "row", problem, fix, examples)
        return
    found = "" if is_sealed else f": {listing(others.distinct())}"
    message = (
        f"{plural(len(others.codes), 'row is', 'rows are')} left out, as the task does not list their criteria{found}."
    )
    severity: Severity = "note" if len(unfolded.file_rows) else "error"
    fix = "Correct the name, or add it to `criteria`."
    yield finding("other-criteria", message, fix, Place(file.source.name), severity)


def per_criterion(traces: Ids, codes: Indexes, criteria: tuple[str, ...]) -> Ids:
    """Ids that tell a trace's criteria apart. Their text stays the trace's."""
    salts = Ids.of([f"criterion {word_key(criterion)}" for criterion in criteria]).keys
    return structs.replace(traces, keys=np.where(traces.is_blank, traces.keys, traces.keys ^ salts[codes]))
