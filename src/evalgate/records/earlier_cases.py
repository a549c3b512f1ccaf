"""Easy cases that were added since must not hide a failure on the cases that qualified the active judge."""

import numpy as np
from msgspec import Struct, structs

from evalgate.config.workspace import Project
from evalgate.evidence.cohort import Cohort, Population
from evalgate.evidence.table_cache import TableCache
from evalgate.gate.evaluate import evaluate
from evalgate.model.config import Record, Terms
from evalgate.model.findings import Finding, InvalidInputError, errors, skipped_check
from evalgate.model.report import RequirementReport
from evalgate.model.requirement import EARLIER_CASES, Requirement, policy_requirements
from evalgate.model.text import quote
from evalgate.records.active import records_of_active_judge
from evalgate.records.baseline import qualification_before_waiver
from evalgate.records.own_day import cases_of
from evalgate.stats.arrays import Indexes, is_among
from evalgate.tables.digests import Digests
from evalgate.tables.ids import Ids
from evalgate.tables.words import WordsBuilder


class EarlierCases(Struct, frozen=True):
    # The base's requirements that the candidate is shown to fail there. None has to be met there.
    failures: list[RequirementReport]
    warnings: list[Finding]


def check_earlier_cases(
    tables: TableCache, base: Project, base_terms: Terms, cohort: Cohort, alpha: float
) -> EarlierCases:
    requirements = [
        structs.replace(item, where=(*item.where, EARLIER_CASES)) for item in policy_requirements(base_terms)
    ]
    records = _qualifications(base, base_terms)
    warnings, without_overlap = [], []
    for record in records:
        if record.comparison.cases.blob == cohort.table.raw.source.key:
            continue
        ids = _ids_of_its_cases(tables, base, record, cohort)
        if ids is None:
            warnings.append(_skipped(record, "that version of the cases cannot be read"))
            continue
        is_earlier = ids.rows_of(cohort.cases.ids) >= 0
        if not is_earlier.any():
            without_overlap.append(record)
        if is_earlier.all() or not is_earlier.any():
            continue
        marked = structs.replace(cohort, cases=_marked(cohort.cases, ids), excluded=_marked(cohort.excluded, ids))
        failures = _failures(requirements, marked, base_terms, alpha)
        if failures is None:
            warnings.append(_skipped(record, "the policy cannot be measured on them"))
        elif failures:
            return EarlierCases(failures, warnings)
    # A fresh holdout is meant to share no case with the last one.
    if without_overlap == records and cohort.partition is None:
        warnings += [_skipped(record, "none of them is among today's") for record in records]
    return EarlierCases([], warnings)


def _qualifications(base: Project, terms: Terms) -> list[Record]:
    """One of the active judge's for each version of the cases."""
    before_waiver = qualification_before_waiver(base, terms.name)
    records = [before_waiver] if before_waiver else records_of_active_judge(base, terms.name)
    by_version = {record.comparison.cases: record for record in records if record.comparison.is_qualification}
    return list(by_version.values())


def _ids_of_its_cases(tables: TableCache, base: Project, record: Record, cohort: Cohort) -> Ids | None:
    """Today's ids of the record's cases. The task may have had other criteria then, or other ids for the same texts."""
    cases = cases_of(tables, base, record)
    if cases is None:
        return None
    table = cohort.table
    if cases.table.criteria == table.criteria:
        is_earlier = cases.ids.rows_of(table.ids) >= 0
    else:
        is_earlier = cases.traces.rows_of(table.traces) >= 0
    if not is_earlier.any() and (names := [name for name in cases.identity if table.identity(name)]):
        then = _text_keys([cases.identity[name] for name in names])
        now = _text_keys([texts for name in names if (texts := table.identity(name))])
        is_earlier = is_among(now, then) & (now != 0)
    return table.ids.take(is_earlier)


def _text_keys(columns: list[Digests]) -> Indexes:
    """One for each row, and 0 where it has no text."""
    keys = np.zeros(len(columns[0].with_lf), np.uint64)
    for column in columns:
        keys = keys * np.uint64(31) + column.with_lf
    return keys


def _skipped(record: Record, cause: str) -> Finding:
    return skipped_check(
        f"whether newer cases hide a failure on those of {quote(record.name)}, which qualified the active judge",
        cause,
        "Before you merge, look at the errors on the older cases with `evalgate cases`.",
        record.origin.at("cases"),
    )


def _marked(cases: Population, earlier: Ids) -> Population:
    column, (value,) = EARLIER_CASES
    builder = WordsBuilder()
    builder.add(np.where(earlier.rows_of(cases.ids) >= 0, value, "").tolist(), None)
    return structs.replace(cases, columns=cases.columns | {column: builder.finish()})


def _failures(
    requirements: list[Requirement], cohort: Cohort, terms: Terms, alpha: float
) -> list[RequirementReport] | None:
    """None if no rule can be measured there."""
    # Gaps in the labels were held to the policy's limits on all the cases.
    policy = structs.replace(terms.policy, max_excluded=1.0, max_unresolved_references=1.0)
    while requirements:
        try:
            evaluation = evaluate(requirements, cohort, policy, alpha, with_metrics=False)
            return [item for item in evaluation.requirements if item.status == "failed"]
        except InvalidInputError as error:
            # A rule may be about cases that only came later.
            unmeasurable = {item.place for item in errors(error.findings)}
            measurable = [item for item in requirements if item.place not in unmeasurable]
            if len(measurable) == len(requirements):
                return None
            requirements = measurable
    return None
