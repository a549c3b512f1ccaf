"""Refuses results whose answers are a copy of the labels.

A judge may be right on every case, so equal values alone prove nothing. The column's name, and what else the file
holds, tell the two apart.
"""

import numpy as np

from evalgate.evidence import names
from evalgate.evidence.arm_table import ArmTable
from evalgate.evidence.cases import Cases
from evalgate.evidence.layout import Column, is_reference_name, reference_names, spelt_out, wants
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.table_cache import TableCache
from evalgate.evidence.vocabulary import UNKNOWN
from evalgate.model.config import Terms
from evalgate.model.findings import finding
from evalgate.model.text import quote
from evalgate.stats.arrays import Floats, Indexes
from evalgate.tables.cells import header_key

# Labels get corrected after a copy of them was made.
_MOST_CORRECTED = 0.05
_FEW = 3
# A column that is named for people gets less benefit of the doubt.
_MOST_CORRECTED_IF_NAMED = 0.20
_MOST_RIVALS = 200


def check_not_labels(
    tables: TableCache, arm: ArmTable, terms: Terms, cases: Cases, answers: Floats, rows: Indexes, references: Floats
) -> None:
    """`references` are those of the table's `rows`, and none is unresolved."""
    table = arm.table
    name = table.names[arm.answer_key]
    equal = int(np.isclose(answers[rows], references).sum())
    differing, naming = len(rows) - equal, "NAME"
    if names.says_person(name) and (
        is_reference_name(terms, name) or differing <= _MOST_CORRECTED_IF_NAMED * len(rows)
    ):
        clue = "its name says that it holds labels"
    elif differing >= equal or differing > max(_FEW, _MOST_CORRECTED * len(rows)):
        return
    elif is_reference_name(terms, name) and _has_only_columns_of_cases(table, cases):
        clue = "the file has all the columns of the cases and none of its own"
    elif _may_be_labels(arm, terms, name) and (rival := _rival(tables, arm, terms, cases, rows, references, equal)):
        clue = f"{quote(rival)} looks like the judge's own answer"
        naming = rival
    else:
        return
    message = (
        f"In {quote(table.file)}, {quote(name)} seems to be a copy of the labels: "
        f"it equals them in {equal:,} of {len(rows):,} rows, and {clue}."
    )
    fix = (
        f"Name the judge's column with {quote(f'columns: {{{arm.answer_key}: {naming}}}')}. "
        f"If this one really is the judge's, rename it to `judge_{arm.answer_key}` and name that."
    )
    table.findings.append(finding("reference-as-outcome", message, fix, arm.at))


def _has_only_columns_of_cases(table: MappedTable, cases: Cases) -> bool:
    """A judge may well write just an id, its texts and its answer. It would hardly copy the cases' other columns."""
    columns = set(map(header_key, table.raw.names))
    with_a_job = {header_key(name) for name, _ in wants(table.layout)}
    return columns == set(map(header_key, cases.table.raw.names)) and bool(columns - with_a_job)


def _may_be_labels(arm: ArmTable, terms: Terms, name: str) -> bool:
    if is_reference_name(terms, name):
        return True
    if names.says_machine(name):
        return False
    # A file that has the labels under their own name has no reason to hold them twice.
    columns = set(map(header_key, arm.table.raw.names))
    labels = [each for named in reference_names(terms) for each in spelt_out(named, arm.table.criteria)]
    return not columns.intersection(map(header_key, labels))


def _rival(
    tables: TableCache, arm: ArmTable, terms: Terms, cases: Cases, rows: Indexes, references: Floats, equal: int
) -> str | None:
    """Another column that could be the judge's answer."""
    table = arm.table
    name = table.names[arm.answer_key]
    spare = [each for each in arm.spare if not names.says_person(each) and not names.says_earlier_judge(each)]
    spare += [table.names[key] for key in ("verdict", "label") if key in table.names and key != arm.answer_key]
    has_labels_name = is_reference_name(terms, name)
    named = [each for each in spare if names.says_machine(each) and names.says_answer(each)]
    if terms.task.kind == "score":
        return next(iter(named), None)
    # Under a judge's standard name, a few differences speak for a good judge and against a copy.
    if header_key(name) in ("verdict", "score") and not has_labels_name and equal < len(rows):
        spare = named
    spare = sorted(spare, key=lambda each: (each not in named, not names.says_answer(each)))[:_MOST_RIVALS]
    fitting = [each for each in spare if _fits(tables.sample(table.raw.source, each), cases)]

    layout = table.layout | {f"rival:{each}": Column((each,), "words") for each in fitting}
    wider = MappedTable(tables.table(table.raw.source, wants(layout)), layout, [])
    for each in fitting:
        words = wider.words(f"rival:{each}")
        # A column that is at least as close to the labels is a copy of them, or of this answer.
        if words and (words.take(rows).mapped(cases.vocabulary.outcome) == references).sum() < equal:
            return each
    # A judge may answer in other words than the labels, or with a score.
    others = [each for each in named if each not in fitting]
    return others[0] if others and has_labels_name else None


def _fits(sample: list[str], cases: Cases) -> bool:
    """Whether most cells are answers to the task's question."""
    answers = np.array([cases.vocabulary.outcome(text) for text in sample])
    is_answer = ~np.isnan(answers) & (answers != UNKNOWN)
    return bool(is_answer.sum() > len(sample) / 2)
