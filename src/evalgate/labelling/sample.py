"""Moves the finished units of a sample from the pool into the labelled cases."""

import io
from datetime import date

import numpy as np

from evalgate.config.workspace import Project
from evalgate.evidence.cases import Cases, read_cases
from evalgate.evidence.layout import spelt_out
from evalgate.evidence.table_cache import TableCache
from evalgate.files import replacing
from evalgate.labelling.texts import Cells, read_cells
from evalgate.model.config import Terms
from evalgate.model.findings import Finding, InvalidInputError, Place, errors, invalid
from evalgate.model.source import Source
from evalgate.model.task import EACH_CRITERION
from evalgate.pool.labels import SAMPLE, LabelRequest, Labels, Reply, positions_of, questions_at
from evalgate.pool.order import Pool
from evalgate.stats.arrays import Indexes
from evalgate.tables.append import with_rows
from evalgate.tables.cells import header_key


def finished_positions(pool: Pool, labels: Labels) -> Indexes:
    """The whole units at the end of the order whose cases are all labelled or skipped.

    A unit beyond one that is still open has to wait, or the easy ones would join first.
    """
    done = positions_of(
        pool, [asked for asked, reply in labels.items() if asked.fingerprint == SAMPLE and reply != Reply()]
    )
    is_open = np.ones(len(pool), bool)
    is_open[done[done >= 0]] = False
    start = pool.unit_end(int(np.flatnonzero(is_open)[-1])) if is_open.any() else 0
    return np.arange(start, len(pool))


def still_open(pool: Pool, labels: Labels) -> int:
    """How many of the sample's questions are out."""
    unanswered = [asked for asked, reply in labels.items() if asked.fingerprint == SAMPLE and reply == Reply()]
    return int((positions_of(pool, unanswered) >= 0).sum())


def cases_with(pool: Pool, positions: Indexes, labels: Labels, cases: Cases, terms: Terms) -> bytes:
    """The cases file with those positions added. Raises unless it then reads as the cases and these."""
    source = cases.table.raw.source
    if "reference:0" not in cases.table.names:
        fix = "Add one, or name it in the task with `columns: {reference: NAME}`."
        raise invalid("missing-column", "The cases have no `reference` column for the labels.", fix, Place(source.name))
    questions = questions_at(pool, positions, SAMPLE)
    rows: dict[object, Cells] = {}
    for question, cells in zip(questions, _pool_cells(pool, positions, cases), strict=True):
        is_wide = EACH_CRITERION in cases.table.names["reference:0"]
        row = rows.setdefault(question.id if is_wide else question, cells | _our_cells(cases, terms))
        row |= _label_cells(cases, question, _as_cell(labels.get(question, Reply()).reference, terms))
    content = with_rows(source, source.name, [*rows.values()], cases.table.names.values())

    findings: list[Finding] = []
    written = Source(source.name, "sample", len(content), lambda: io.BytesIO(content))
    extended = read_cases(TableCache(), written, terms, findings)
    if errors(findings):
        raise InvalidInputError(*errors(findings))
    if (extended.ids.rows_of(cases.ids) < 0).any() or len(extended.table.raw) <= len(cases.table.raw):
        fix = "Keep the cases as a plain `.csv` or `.jsonl` table."
        raise invalid("usage", "Rows cannot be added to the cases as this file lays them out.", fix, Place(source.name))
    return content


def add_finished(project: Project, terms: Terms, pool: Pool, labels: Labels, cases: Cases) -> int:
    """Returns the number of cases that joined."""
    positions = finished_positions(pool, labels)
    if len(positions):
        content = cases_with(pool, positions, labels, cases, terms)
        with replacing(project.path(terms.task.cases)) as stream:
            stream.write(content)
    return len(positions)


def _pool_cells(pool: Pool, positions: Indexes, cases: Cases) -> list[Cells]:
    """Each case's cells, for the columns that the labelled cases have and under their names, except the labels."""
    table = cases.table
    label_names = [name for key, name in table.names.items() if key.startswith("reference:")]
    labels = {header_key(each) for name in label_names for each in spelt_out(name, table.criteria)}
    cells: list[Cells] = []
    for part in pool.tables:
        if len(members := part.cases_at(positions)):
            theirs = part.cases.table.names
            names = {name: name for name in table.raw.names if header_key(name) not in labels}
            names |= {name: theirs[key] for key, name in table.names.items() if theirs.get(key, name) != name}
            cells += read_cells(part.cases.table, part.cases.rows[members], names)
    return cells


def _our_cells(cases: Cases, terms: Terms) -> Cells:
    """What only the labelling can say. Floors are read on the holdout, so that is where a sample goes."""
    columns, present = terms.task.columns, set(map(header_key, cases.table.raw.names))
    known = {
        cases.table.names.get("partition", "partition"): "holdout",
        cases.table.names.get("rater", "rater"): SAMPLE,
        columns.labelled_at or "labelled_at": date.today().isoformat(),
        columns.guideline_version or "guideline_version": terms.task.audit.guideline_version,
    }
    return {name: value for name, value in known.items() if header_key(name) in present}


def _as_cell(reference: str, terms: Terms) -> str | float | None:
    if not reference:
        return None
    return float(reference) if terms.task.kind == "score" else reference


def _label_cells(cases: Cases, question: LabelRequest, reference: object) -> Cells:
    names = cases.table.names
    cells: Cells = {names["reference:0"].replace(EACH_CRITERION, question.criterion): reference}
    if "criterion" in names:
        cells[names["criterion"]] = question.criterion
    return cells
