"""Chooses the cases that `cases` lists."""

import numpy as np

from evalgate.config.workspace import Project
from evalgate.evidence.layout import slice_column
from evalgate.evidence.table_cache import TableCache
from evalgate.gate.changes import classify, describe_cases
from evalgate.gate.slices import matching
from evalgate.model.config import Record
from evalgate.model.findings import InvalidInputError, invalid
from evalgate.model.report import CaseReport
from evalgate.model.text import listing, quote, suggestion
from evalgate.records.recorded_answers import with_recorded_answers
from evalgate.records.resolve import as_run, load_cohort
from evalgate.tables.cells import word_key

# The kinds in which the candidate's answer differs from the baseline's.
_DISAGREEMENTS = ("new_miss", "new_false_block", "broken", "fixed", "changed")


def list_cases(
    project: Project, record: Record, kinds: list[str], where: dict[str, list[str]], most: int | None
) -> tuple[list[CaseReport], int]:
    """The first `most` of the chosen cases, by kind and then by id, and how many there are."""
    terms = project.terms(record.comparison.task)
    cohort = load_cohort(project, record, {f"slice:{name}": slice_column(terms, name) for name in where})
    if cohort.is_sealed:
        fix = "Look at a comparison of phase `development` instead."
        raise invalid(
            "usage", "The holdout is sealed, so its cases are not listed.", fix, terms.policy_origin.at("holdout")
        )
    cohort = with_recorded_answers(TableCache(), project, as_run(project, record), cohort, project, terms.name).cohort
    inside = np.ones(len(cohort.cases), bool)
    for name, values in where.items():
        if name not in cohort.cases.columns:
            raise InvalidInputError(cohort.table.missing(name, "Correct `--where`."))
        if name == "criterion" and cohort.cases.criteria:
            _refuse_unknown_criteria(values, cohort.cases.criteria)
        inside &= matching(cohort.cases.columns[name], tuple(values))
    found = classify(cohort)
    masks = {str(kind): members for kind, members in found.items()} | {"all": inside}
    if "fixed" in found:
        masks["disagreement"] = np.any([masks[kind] for kind in _DISAGREEMENTS], axis=0)
    if lacking := [kind for kind in kinds if kind not in masks]:
        need = "references" if lacking[0] == "wrong" else "a baseline"
        raise invalid("usage", f"The kind {quote(lacking[0])} needs {need}.", f"Use {listing(masks, last='or')}.")
    chosen = inside & np.any([masks[kind] for kind in kinds or found], axis=0)
    rows = cohort.cases.ids.alphabetical(np.flatnonzero(chosen))
    rows = rows[np.argsort(np.argmax([*found.values(), inside], axis=0)[rows], kind="stable")]
    return describe_cases(cohort, found, rows[:most], None), len(rows)


def _refuse_unknown_criteria(names: list[str], criteria: tuple[str, ...]) -> None:
    for name in names:
        if word_key(name) not in map(word_key, criteria):
            raise invalid("usage", f"The task has no criterion {quote(name)}.", suggestion(name, criteria))
