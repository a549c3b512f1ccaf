"""What a labeller is shown of a case: what the judge saw, and nothing that a judge said."""

from contextlib import closing

import numpy as np

from evalgate.evidence.mapped_table import MappedTable
from evalgate.model.config import Terms
from evalgate.model.fields import as_list
from evalgate.pool.order import Pool
from evalgate.stats.arrays import Indexes
from evalgate.tables.cells import header_key, unguard_formula
from evalgate.tables.stream import Stream
from evalgate.tables.table import batches

# Cells by column name, as the file has them: a JSON cell may be a list of turns.
Cells = dict[str, object]

# The judged output comes last, as it does in a conversation.
_READING_ORDER = ("environment", "context", "input", "output")


def shown_columns(table: MappedTable, terms: Terms) -> dict[str, str]:
    """Each heading, with the file's own name for that column."""
    fields = as_list(terms.task.judge.fields) if terms.task.judge else []
    texts = {key: table.names[key] for key in _READING_ORDER if key in table.names}
    return {name: name for name in fields if name != "id" and name not in texts} | texts


def read_cells(table: MappedTable, rows: Indexes, names: dict[str, str]) -> list[Cells]:
    """In one pass over the file, the cells of those rows. Each key of `names` gets the column that it names."""
    file_rows = table.file_rows(rows)
    wanted = np.unique(file_rows)
    found: dict[int, Cells] = {row: {} for row in wanted.tolist()}
    first = 0
    with closing(batches(Stream(table.raw.source), [header_key(name) for name in table.names.values()])) as parts:
        for batch in parts:
            end = first + len(batch.lines)
            inside = wanted[np.searchsorted(wanted, first) : np.searchsorted(wanted, end)].tolist()
            for key, name in names.items() if inside else ():
                if (cells := batch.column(header_key(name))) is not None:
                    for row in inside:
                        found[row][key] = unguard_formula(cells[row - first]) if batch.separator else cells[row - first]
            first = end
    return [found[row] for row in file_rows.tolist()]


def texts_at(pool: Pool, positions: Indexes, terms: Terms) -> dict[int, Cells]:
    """By position."""
    positions = np.sort(positions)
    texts: list[Cells] = []
    for part in pool.tables:
        if len(cases := part.cases_at(positions)):
            table = part.cases.table
            texts += read_cells(table, part.cases.rows[cases], shown_columns(table, terms))
    return dict(zip(positions.tolist(), texts, strict=True))
