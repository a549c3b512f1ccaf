"""The cases file, checked, and in an order that owes nothing to the order of its rows."""

import math

import numpy as np
from msgspec import Struct

from evalgate.evidence.layout import Layout, cases_layout, wants
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.table_cache import TableCache
from evalgate.evidence.vocabulary import UNKNOWN, Vocabulary
from evalgate.model.config import Terms
from evalgate.model.findings import Finding, InvalidInputError
from evalgate.model.source import Source
from evalgate.model.task import IDENTITIES
from evalgate.model.text import number, quote
from evalgate.stats.arrays import Floats, Indexes, mean_of_known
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
    groups: Ids | None
    # Positions in PARTITIONS.
    partitions: Floats | None
    identity: dict[str, Digests]

    def __len__(self) -> int:
        return len(self.rows)

    def words(self, key: str) -> Words | None:
        column = self.table.words(key)
        return column and column.take(self.rows)


def read_cases(
    tables: TableCache, source: Source, terms: Terms, findings: list[Finding], extra: Layout | None = None
) -> Cases:
    """Adds to `findings`, and raises only where nothing more could be checked."""
    layout = cases_layout(terms, extra)
    table = MappedTable(tables.table(source, wants(layout)), layout, findings, terms.is_sealed)
    table.flag_blank_ids()
    twice = table.ids.is_repeat
    table.flag("duplicate-case", twice, "the id of an earlier case", "Give each case its own id, or remove the copy.")
    raters = [key for key in table.names if key.startswith("reference:")]
    labelled = [column for key in raters if terms.task.kind == "label" and (column := table.words(key))]
    vocabulary = Vocabulary(terms.task, labelled)
    references = _references(table, raters, terms, vocabulary)
    partitions = _partitions(table)
    identity = {name: digests for name in IDENTITIES if (digests := table.identity(name))}
    if twice.any() or table.ids.is_blank.any():
        raise InvalidInputError(*findings)
    rows = table.ids.by_key
    groups = table.raw.ids(table.names["group"]) if "group" in table.names else None
    groups = groups and groups.without_na()
    return Cases(
        table,
        rows,
        table.ids.take(rows),
        vocabulary,
        None if references is None else references[rows],
        groups.take(rows) if groups and not groups.is_blank.all() else None,
        None if partitions is None else partitions[rows],
        {name: digests.take(rows) for name, digests in identity.items()},
    )


def _references(table: MappedTable, raters: list[str], terms: Terms, vocabulary: Vocabulary) -> Floats | None:
    if not raters:
        return None
    if terms.task.kind == "score":
        return mean_of_known(np.stack([_reference_scores(table, key, terms) for key in raters], axis=1))
    votes = []
    for key in raters:
        if words := table.words(key):
            codes = words.mapped(vocabulary.reference)
            problem = f"a word in {quote(table.names[key])} that is not known"
            table.flag("unreadable-value", codes == UNKNOWN, problem, vocabulary.remedy(True), words.text)
            votes.append(np.where(codes == UNKNOWN, np.nan, codes))
    return votes[0] if len(votes) == 1 else plurality(np.stack(votes, axis=1))[0]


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


def plurality(votes: Floats) -> tuple[Floats, Indexes]:
    """Each row's most common value, or NaN on a tie, and how many votes that is. NaN is no vote."""
    support = np.stack([(votes == votes[:, [index]]).sum(axis=1) for index in range(votes.shape[1])], axis=1)
    most = support.max(axis=1)
    winner = votes[np.arange(len(votes)), support.argmax(axis=1)]
    is_alone = (support == most[:, None]).sum(axis=1) == most
    return np.where(is_alone, winner, np.nan), most


def _partitions(table: MappedTable) -> Floats | None:
    words = table.words("partition")
    if words is None:
        return None
    codes = words.mapped(lambda text: PARTITIONS.index(key) if (key := word_key(text)) in PARTITIONS else UNKNOWN)
    fix = "Write `development`, `calibration` or `holdout` in every row, or rename the column."
    table.flag("unreadable-value", codes == UNKNOWN, "no known partition", fix, words.text)
    return codes
