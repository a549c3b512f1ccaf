"""Turns several people's labels into one reference, whether each has a column or a row."""

import numpy as np
from msgspec import Struct

from evalgate.evidence.mapped_table import MappedTable
from evalgate.model.text import quote
from evalgate.stats.arrays import Floats, Indexes, Mask
from evalgate.tables.cells import BLANKS, word_key
from evalgate.tables.words import Words


class CaseRows(Struct, frozen=True):
    """Cases are in the order of their ids' keys, which owes nothing to the order of the file."""

    # For each case, the row that stands for it.
    rows: Indexes
    # For each row, its case.
    case_of_row: Indexes


def find_case_rows(table: MappedTable) -> CaseRows:
    """Flags rows that repeat a case, unless each is another rater's."""
    raters = table.raters
    if raters is None:
        order = table.ids.by_key
        is_first = np.ones(len(order), bool)
        is_copy = table.ids.is_repeat
        problem = "the id of an earlier case"
        fix = (
            "Give each case its own id, or remove the copy. If each rater has a row, add `columns: {rater: NAME}`. "
            "If it takes several columns to tell a case, list them: `columns: {id: [FIRST, SECOND]}`."
        )
    else:
        order = np.lexsort((raters.keys, table.ids.keys))
        is_first = _starts(table.ids.keys[order])
        is_copy = np.zeros(len(order), bool)
        is_copy[order] = ~is_first & ~_starts(raters.keys[order])
        problem = f"the id and the {quote(table.names['rater'])} of an earlier row"
        fix = "Keep one label from each rater."
    table.flag("duplicate-case", is_copy & ~table.ids.is_blank, problem, fix)
    case_of_row = np.empty(len(order), np.intp)
    case_of_row[order] = np.cumsum(is_first) - 1
    return CaseRows(order[is_first], case_of_row)


def _starts(keys: Indexes) -> Mask:
    return np.concatenate([[True], keys[1:] != keys[:-1]])


def flag_disagreeing_rows(table: MappedTable, cases: CaseRows) -> None:
    """Only the label may differ between a case's rows. Otherwise the order of the raters would matter."""
    if len(cases.rows) == len(cases.case_of_row):
        return
    standing = cases.rows[cases.case_of_row]
    for key, name in table.names.items():
        column_type = table.layout[key].column_type
        if key == "group" and (groups := table.raw.ids(name)):
            differs = groups.keys != groups.keys[standing]
        elif (key == "partition" or key.startswith("slice:")) and (words := table.words(key)):
            meanings = _meanings(words)
            differs = meanings != meanings[standing]
        elif column_type in ("text_digests", "hex_digests") and (digests := table.raw.digests(name, column_type)):
            differs = digests.with_lf != digests.with_lf[standing]
        else:
            continue
        problem = f"another {quote(name)} than another rater's row for the same case"
        table.flag("identity-mismatch", differs, problem, "Give all the rows of one case the same value.")


def _meanings(words: Words) -> Floats:
    codes = {"": 0}
    return words.mapped(lambda text: 0 if text in BLANKS else codes.setdefault(word_key(text), len(codes)))


def mean_score(labels: list[Floats], cases: CaseRows) -> Floats:
    """Each of `labels` is a column of the table. NaN is no label."""
    if len(labels) == 1 and len(cases.rows) == len(cases.case_of_row):
        return labels[0][cases.rows]
    case, scores = _given(labels, cases)
    with np.errstate(invalid="ignore"):
        means: Floats = np.bincount(case, scores, len(cases.rows)) / np.bincount(case, minlength=len(cases.rows))
    return means


def most_voted(labels: list[Floats], cases: CaseRows) -> Floats:
    """Each case's most common label, or NaN on a tie."""
    if len(labels) == 1 and len(cases.rows) == len(cases.case_of_row):
        return labels[0][cases.rows]
    case, votes = _given(labels, cases)
    classes = int(votes.max(initial=0)) + 1
    pairs, counts = np.unique(case * classes + votes.astype(np.intp), return_counts=True)
    case, label = np.divmod(pairs, classes)
    most = np.zeros(len(cases.rows), np.intp)
    np.maximum.at(most, case, counts)
    leads = counts == most[case]
    winners = np.full(len(cases.rows), np.nan)
    winners[case[leads]] = label[leads]
    winners[np.bincount(case[leads], minlength=len(cases.rows)) > 1] = np.nan
    return winners


def has_any_label(labels: list[Floats], cases: CaseRows) -> Mask:
    labelled = np.zeros(len(cases.rows), bool)
    for column in labels:
        labelled[cases.case_of_row[~np.isnan(column)]] = True
    return labelled


def _given(labels: list[Floats], cases: CaseRows) -> tuple[Indexes, Floats]:
    """Every label with its case, sorted so that sums ignore the order of rows."""
    case, values = np.tile(cases.case_of_row, len(labels)), np.concatenate(labels)
    given = np.flatnonzero(~np.isnan(values))
    given = given[np.argsort(values[given], kind="stable")]
    return case[given], values[given]
