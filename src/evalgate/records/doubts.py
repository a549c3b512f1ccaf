"""Doubts that are only warnings until a comparison would merge on the strength of them."""

from collections.abc import Callable, Iterator

import numpy as np
from msgspec import structs

from evalgate.config.useless import useless_judges
from evalgate.evidence.cohort import Cohort
from evalgate.evidence.runs import flat
from evalgate.evidence.table_cache import TableCache
from evalgate.evidence.units import joined_by, possible_groups
from evalgate.model.config import Record, Terms
from evalgate.model.decision import Decision
from evalgate.model.findings import Finding, InvalidInputError, finding
from evalgate.model.requirement import policy_requirements
from evalgate.model.task import IDENTITIES
from evalgate.model.text import joined, number, quote
from evalgate.stats.arrays import mean_of_known
from evalgate.stats.association import cohen_kappa, rank_correlation, with_error_class

# Below this kappa or rank correlation, the answers say next to nothing about the labels.
_LEAST_SKILL = 0.1
# With fewer cases outside the commonest label, a useful judge could score that low by bad luck.
_FEWEST_OTHER_LABELS = 10


def decisive_doubts(
    tables: TableCache,
    terms: Terms,
    record: Record,
    cohort: Cohort,
    decision: Decision,
    decide: Callable[[Cohort], Decision],
) -> list[Finding]:
    """`decide` judges the comparison again, on the labelled cases alone."""
    may_merge = decision == "accepted" or (decision == "inconclusive" and terms.task.blocks_on == "failure")
    if not may_merge or record.comparison.phase != "qualification":
        return []
    findings = [*_missing_columns(terms, record, cohort), *_no_skill(terms, cohort)]
    if decision == "accepted":  # wider bounds never reject a judge
        findings += _undeclared_group(tables, terms, cohort, decide)
    return findings


def _missing_columns(terms: Terms, record: Record, cohort: Cohort) -> Iterator[Finding]:
    """Without its error column a failure reads as a verdict. Without its texts, nothing pairs or groups the rows."""
    columns, results = terms.task.columns, cohort.arms["candidate"].table
    if columns.error and "error" not in results.names:
        fix = (
            "The task names it for the judge's errors. If it has another name, correct `columns`. "
            "If nothing broke, add the column and leave it empty."
        )
        yield results.missing(columns.error, fix, record.origin.at("candidate"))
    present = cohort.table.names.keys() | results.names.keys()
    for text in IDENTITIES:
        forms = (text, f"{text}_sha256")
        named = [form for form in forms if getattr(columns, form)]
        if named and present.isdisjoint(forms):
            fix = f"The task names it for `{named[0]}`. Correct that name, or remove it."
            yield cohort.table.missing(getattr(columns, named[0]), fix, terms.task_origin.at("columns", named[0]))


def _no_skill(terms: Terms, cohort: Cohort) -> Iterator[Finding]:
    """A policy may leave room for a useless judge, but such a judge does not get through it."""
    if cohort.compares_systems or not cohort.has_references:
        return
    useless = useless_judges(terms.task, policy_requirements(terms))
    if not useless:
        return
    for criterion, part in (cohort.by_criterion() or {"": cohort}).items():
        skill = _skill(part)
        if skill is None or skill >= _LEAST_SKILL:
            continue
        measure = "rank correlation" if cohort.kind == "score" else "kappa"
        labels = f"the labels of {quote(criterion)}" if criterion else "the labels"
        message = (
            f"The candidate agrees with {labels} hardly better than chance (a {measure} of {number(skill, 2)}), "
            "and the policy has no rule that stops such a judge."
        )
        fix = f"Mend the judge, and add or tighten {joined([remedy for _, remedy in useless])}."
        yield finding("weak-policy", message, fix, terms.policy_origin.at("requirements"))


def _skill(cohort: Cohort) -> float | None:
    """None where the labels are too much alike to tell."""
    references, runs = cohort.cases.references, cohort.arms["candidate"]
    _, counts = np.unique(references[~np.isnan(references)], return_counts=True)
    if counts.sum() - counts.max(initial=0) < _FEWEST_OTHER_LABELS:
        return None
    if cohort.kind == "score":
        assert runs.scores is not None
        return rank_correlation(mean_of_known(flat(runs.scores)), references) or 0.0
    assert runs.decided is not None
    return cohen_kappa(with_error_class(flat(runs.decided), references), references[:, None])


def _undeclared_group(
    tables: TableCache, terms: Terms, cohort: Cohort, decide: Callable[[Cohort], Decision]
) -> Iterator[Finding]:
    for name in possible_groups(cohort.table, terms.task):
        column = tables.table(cohort.table.as_read.source, [(name, "ids")]).ids(name)
        assert column is not None
        units = joined_by(cohort.units, column.without_na().take(cohort.table.file_rows(cohort.rows)))
        # A column with one value describes the whole file.
        if units.max() in (0, cohort.units.max()):
            continue
        try:
            is_as_good = decide(structs.replace(cohort, units=units)) == "accepted"
        except InvalidInputError:  # no slice is left that is large enough to check
            is_as_good = False
        if not is_as_good:
            message = (
                f"The policy is met only if cases that share a {quote(name)} are independent. "
                f"Grouped by it, {cohort.units.max() + 1:,} units become {units.max() + 1:,}."
            )
            fix = (
                f"If they belong together, add {quote(f'columns: {{group: {name}}}')} to the task. "
                'If they do not, add `columns: {group: "#row"}`.'
            )
            yield finding("possible-grouping", message, fix, terms.task_origin.at("columns"))
            return
