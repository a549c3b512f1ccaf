"""Finds the references under another name among the columns that a judge would see."""

import numpy as np

from evalgate.evidence.cases import Cases
from evalgate.evidence.layout import Column, Layout, field_columns
from evalgate.model.fields import as_list
from evalgate.model.findings import invalid
from evalgate.model.text import quote
from evalgate.running.judge import RunnableJudge
from evalgate.stats.arrays import Floats, Indexes, Mask

# With fewer labelled cases for each of its values, an honest column could match the references by chance.
_CASES_A_VALUE = 10


def field_layout(judge: RunnableJudge) -> Layout:
    """What `refuse_leaks` needs to have been read with the cases."""
    layout = field_columns(judge.state.judge)
    if judge.terms.task.kind == "score":
        for field in as_list(judge.state.judge.fields):
            layout[f"number:{field}"] = Column((field,), "numbers")
    return layout


def refuse_leaks(judge: RunnableJudge, cases: Cases) -> None:
    if cases.references is None:
        return
    for criterion in range(len(cases.table.criteria) or 1):
        _refuse_among(judge, cases, ~np.isnan(cases.references) & cases.table.is_criterion(criterion)[cases.rows])


def _refuse_among(judge: RunnableJudge, cases: Cases, labelled: Mask) -> None:
    assert cases.references is not None
    references, rows, raw = cases.references[labelled], cases.rows[labelled], cases.table.raw
    leaks = [key for key, digests in cases.identity.items() if _spells(digests.exact[labelled], references)]
    for field in as_list(judge.state.judge.fields):
        digests = raw.digests(field, "text_digests")
        numbers = raw.numbers(field) if judge.terms.task.kind == "score" else None
        is_copy = numbers and len(rows) >= _CASES_A_VALUE and np.allclose(numbers.values[rows], references)
        if is_copy or (digests and _spells(digests.exact[rows], references)):
            leaks.append(field)
    if leaks:
        message = f"The judge would be shown {quote(leaks[0])}, which gives away the reference of every labelled case."
        fix = "Take it out of `fields`, or out of the cases."
        raise invalid("invalid-value", message, fix, judge.terms.task_origin.at("judge", "fields"))


def _spells(values: Indexes, references: Floats) -> bool:
    """Whether the column is the references in other words: one value for each, and one of them for each value."""
    distinct, first, codes = np.unique(references, return_index=True, return_inverse=True)
    if not 2 <= len(distinct) <= len(references) / _CASES_A_VALUE:
        return False
    spellings = values[first]
    return len(set(spellings.tolist())) == len(distinct) and bool((spellings[codes] == values).all())
