"""The cases file, checked, and in an order that owes nothing to the order of its rows."""

import math

import numpy as np
from msgspec import Struct

from evalgate.evidence.layout import Layout, cases_layout, wants
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.raters import find_case_rows, flag_disagreeing_rows, has_any_label, mean_score, most_voted
from evalgate.evidence.table_cache import TableCache
from evalgate.evidence.vocabulary import UNKNOWN, Vocabulary
from evalgate.model.config import Terms
from evalgate.model.findings import Finding, InvalidInputError, finding
from evalgate.model.source import Source
from evalgate.model.task import IDENTITIES
from evalgate.model.text import listing, number, quote
from evalgate.stats.arrays import Floats, Indexes, Mask
from evalgate.tables.cells import word_key
from evalgate.tables.digests import Digests
from evalgate.tables.ids import Ids
from evalgate.tables.words import Words

PARTITIONS = ("development", "calibration", "holdout")
HOLDOUT = PARTITIONS.index("holdout")


class Cases(Struct, frozen=True):
    """All partitions. `rows` leads from a case back to its row in the sheet."""

    table: MappedTable
    rows: Indexes
    ids: Ids
    vocabulary: Vocabulary
    # NaN where unresolved; None if the file has no such column.
    references: Floats | None
    # Somebody gave a label, though the raters may be tied.
    is_labelled: Mask
    groups: Ids | None
    # Positions in PARTITIONS.
    partitions: Floats | None
    identity: dict[str, Digests]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def traces(self) -> Ids:
        """The ids as the file gives them, which the criteria of one trace share."""
        return self.table.traces.take(self.rows)

    def words(self, key: str) -> Words | None:
        column = self.table.words(key)
        return column and column.take(self.rows)

    def take(self, members: Indexes) -> "Cases":
        return Cases(
            self.table,
            self.rows[members],
            self.ids.take(members),
            self.vocabulary,
            None if self.references is None else self.references[members],
            self.is_labelled[members],
            self.groups and self.groups.take(members),
            None if self.partitions is None else self.partitions[members],
            {name: digests.take(members) for name, digests in self.identity.items()},
        )


def read_cases(
    tables: TableCache, source: Source, terms: Terms, findings: list[Finding], extra: Layout | None = None
) -> Cases:
    """Adds errors to `findings`, and raises only where nothing more could be checked."""
    layout = cases_layout(terms, extra)
    table = MappedTable(tables.table(source, wants(layout)), layout, findings, terms.is_sealed)
    table.flag_blank_ids()
    before = len(findings)
    case_rows = find_case_rows(table)
    has_copies = len(findings) > before
    flag_disagreeing_rows(table, case_rows)

    label_keys = [key for key in table.names if key.startswith("reference:")]
    for key in label_keys:
        table.demand_for_each_criterion(key, terms.task_origin.at("columns", "reference"))
    classes = [column for key in label_keys if terms.task.kind == "label" and (column := table.words(key))]
    vocabulary = Vocabulary(terms.task, classes)
    labels = [_labels(table, key, terms, vocabulary) for key in label_keys]
    partitions = _partitions(table)
    identity = {name: digests for name in IDENTITIES if (digests := table.identity(name))}
    if has_copies or table.ids.is_blank.any():
        raise InvalidInputError(*findings)

    rows, references = case_rows.rows, None
    is_labelled = has_any_label(labels, case_rows)
    if labels:
        references = mean_score(labels, case_rows) if terms.task.kind == "score" else most_voted(labels, case_rows)
    if references is not None and table.criteria:
        # A criterion may be labelled on only some traces. A wide table's empty cell is a long table's missing row.
        rows, references, is_labelled = rows[is_labelled], references[is_labelled], is_labelled[is_labelled]
        _refuse_unlabelled_criteria(table, rows, partitions, terms)
    groups = table.raw.ids(table.names["group"]) if "group" in table.names else None
    groups = groups and groups.without_na()
    return Cases(
        table,
        rows,
        table.ids.take(rows),
        vocabulary,
        references,
        is_labelled,
        groups.take(rows) if groups and not groups.is_blank.all() else None,
        None if partitions is None else partitions[rows],
        {name: digests.take(rows) for name, digests in identity.items()},
    )


def _refuse_unlabelled_criteria(table: MappedTable, rows: Indexes, partitions: Floats | None, terms: Terms) -> None:
    """Nothing would hold the judge to such a criterion."""
    where = ""
    if partitions is not None and (partitions[rows] == HOLDOUT).any():
        rows, where = rows[partitions[rows] == HOLDOUT], " in the holdout"
    lacking = [name for position, name in enumerate(table.criteria) if not table.is_criterion(position)[rows].any()]
    if lacking:
        message = f"No case{where} has a label for {listing(lacking, last='or')}."
        item = finding("unmeasurable", message, "Label some, or correct `criteria`.", terms.task_origin.at("criteria"))
        raise InvalidInputError(*table.findings, item, *table.notes)


def _labels(table: MappedTable, key: str, terms: Terms, vocabulary: Vocabulary) -> Floats:
    """One column of labels, by row. NaN is no label."""
    if terms.task.kind == "score":
        return _reference_scores(table, key, terms)
    words = table.words(key)
    assert words is not None
    codes = words.mapped(vocabulary.reference)
    problem = f"a word in {quote(table.names[key])} that is not known"
    table.flag("unreadable-value", codes == UNKNOWN, problem, vocabulary.remedy(True), words.text)
    return np.where(codes == UNKNOWN, np.nan, codes)


def _reference_scores(table: MappedTable, key: str, terms: Terms) -> Floats:
    scores = table.numbers(key)
    if scores is None:
        return np.full(len(table.raw), np.nan)
    low, high = terms.task.scale or (-math.inf, math.inf)
    outside = (scores < low) | (scores > high)
    if outside.any():
        problem = f"a {quote(table.names[key])} outside the scale {number(low)} to {number(high)}"
        fix = "Correct the value or the task's `scale`, or leave the cell empty."
        table.flag("unreadable-value", outside, problem, fix, lambda row: f"{scores[row]:g}")
    return scores


def _partitions(table: MappedTable) -> Floats | None:
    words = table.words("partition")
    if words is None:
        return None
    codes = words.mapped(lambda text: PARTITIONS.index(key) if (key := word_key(text)) in PARTITIONS else UNKNOWN)
    fix = "Write `development`, `calibration` or `holdout` in every row, or rename the column."
    table.flag("unreadable-value", codes == UNKNOWN, "no known partition", fix, words.text)
    return codes
