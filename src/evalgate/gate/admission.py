"""Whether the cases can bear each requirement. This comes before any metric."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct, structs

from evalgate.evidence.cohort import Cohort, Population
from evalgate.evidence.mapped_table import MappedTable
from evalgate.gate.slices import CaseSlice, Slicer, matching, too_many_slices
from evalgate.gate.values import denominator
from evalgate.model import limits
from evalgate.model.findings import Finding, InvalidInputError, Place, errors, finding
from evalgate.model.policy import Policy
from evalgate.model.requirement import EARLIER_CASES, Requirement, describe_slice
from evalgate.model.text import listing, percent, plural, quote
from evalgate.stats.arrays import Indexes


class SlicedRequirement(Struct, frozen=True):
    """A requirement with the cases that it is measured on. One with `each` gives one of these for every value."""

    requirement: Requirement
    cases: CaseSlice


def unmeasurable(requirement: Requirement, lack: str, fix: str) -> Finding:
    name = f"`{requirement.metric.name}`{describe_slice(requirement.where, requirement.each)}"
    return finding("unmeasurable", f"{name} cannot be measured: {lack}.", fix, requirement.place)


def admit(
    requirements: list[Requirement], cohort: Cohort, policy: Policy, exclusions_at: Place
) -> tuple[list[SlicedRequirement], list[Finding]]:
    """Each requirement with each of its slices, and what stands in their way."""
    slicer, excluded_slicer = Slicer(cohort.cases), Slicer(cohort.excluded)
    admitted: list[SlicedRequirement] = []
    findings: list[Finding] = []
    overruns: dict[str, Finding] = {}
    for requirement in requirements:
        try:
            slices = slicer.slices(requirement)
            excluded = excluded_slicer.slices(requirement)
        except InvalidInputError as error:
            findings += error.findings
            continue
        if requirement.metric.needs_reference and not cohort.has_references:
            # Measuring it names the cause.
            admitted += [SlicedRequirement(requirement, case_slice) for case_slice in slices.values()]
            continue
        admitted += _with_cases_to_count(requirement, slices, excluded, cohort)
        found = [
            *_too_many_excluded(requirement, slices, excluded, cohort, policy, exclusions_at),
            *_too_many_unresolved(requirement, slices, cohort.cases, policy, cohort.table, cohort.rows),
        ]
        for item in found:  # one of each is enough to act on
            overruns.setdefault(item.code, item)
        if not found:
            findings += _check_slices(requirement, slices, cohort.cases)
    # The earlier cases may well lack a criterion. That all have a rule is checked on today's.
    is_whole_policy = not any(EARLIER_CASES in requirement.where for requirement in requirements)
    if is_whole_policy and not errors(findings) and not cohort.compares_systems:
        findings += _unchecked_criteria(admitted, cohort)
        findings += _criteria_of_one_class(requirements, cohort.cases)
    distinct_slices = {item.cases.where for item in admitted if item.cases.where}
    if len(distinct_slices) > limits.SLICES:
        raise too_many_slices(admitted[-1].requirement.place)
    return admitted, [*overruns.values(), *findings]


def _unchecked_criteria(admitted: list[SlicedRequirement], cohort: Cohort) -> Iterator[Finding]:
    """A policy made of slices could forget a criterion, and any answer to it would then pass."""
    checked = {dict(item.cases.where).get("criterion") for item in admitted}
    present = cohort.cases.columns["criterion"].distinct() if cohort.cases.criteria else []
    unchecked = [name for name in cohort.cases.criteria if name in present and (name,) not in checked]
    if unchecked and admitted:
        message = f"No requirement covers {listing(unchecked)}."
        fix = "Add one for all criteria under `requirements`, or one in a slice."
        yield finding("unmeasurable", message, fix, admitted[0].requirement.place)


def _criteria_of_one_class(requirements: list[Requirement], cases: Population) -> Iterator[Finding]:
    """A criterion that nothing ever failed has no recall, and reviewers should not take it to be checked."""
    for label in ("fail", "pass") if cases.criteria else ():
        needing = [item for item in requirements if item.metric.among == label and not item.where]
        if not needing:
            continue
        labelled = cases.columns["criterion"].take(denominator(needing[0].metric, cases.references)).distinct()
        if lacking := [name for name in cases.criteria if name not in labelled]:
            metrics = listing(dict.fromkeys(item.metric.name for item in needing))
            message = f"{metrics} cannot be checked for {listing(lacking)}: no case is labelled `{label}`."
            yield finding("unmeasurable", message, "Add such cases.", needing[0].place, "warning")


def _with_cases_to_count(
    requirement: Requirement, slices: dict[str, CaseSlice], excluded: dict[str, CaseSlice], cohort: Cohort
) -> Iterator[SlicedRequirement]:
    counted = denominator(requirement.metric, cohort.cases.references)
    for key, case_slice in slices.items():
        if not counted[case_slice.rows].any():
            continue
        if key in excluded:
            # Exclusions must not take a slice under the size at which it is skipped.
            skip_below = requirement.skip_below - len(excluded[key].rows)
            yield SlicedRequirement(structs.replace(requirement, skip_below=skip_below), case_slice)
        else:
            yield SlicedRequirement(requirement, case_slice)


def check_cases(
    requirements: list[Requirement], cases: Population, policy: Policy, table: MappedTable, rows: Indexes
) -> list[Finding]:
    """What can be told before any judge has run. `rows` has each case's row in the table."""
    slicer, findings = Slicer(cases), []
    for requirement in requirements:
        try:
            slices = slicer.slices(requirement)
        except InvalidInputError as error:
            findings += error.findings
            continue
        unresolved = list(_too_many_unresolved(requirement, slices, cases, policy, table, rows))
        findings += unresolved[:1] or _check_slices(requirement, slices, cases)
    return list(dict.fromkeys(findings))


def _check_slices(requirement: Requirement, slices: dict[str, CaseSlice], cases: Population) -> list[Finding]:
    counted = denominator(requirement.metric, cases.references)
    if any(counted[case_slice.rows].any() for case_slice in slices.values()):
        return list(_idle_values(requirement, cases))
    return [_nothing_to_count(requirement, slices)]


def _nothing_to_count(requirement: Requirement, slices: dict[str, CaseSlice]) -> Finding:
    if not any(len(case_slice.rows) for case_slice in slices.values()):
        return unmeasurable(requirement, "the slice matches no case", "Correct the slice, or add such cases.")
    sort = f"labelled `{requirement.metric.among}`" if requirement.metric.among else "labelled"
    return unmeasurable(requirement, f"no case is {sort}", "Add such cases, or remove the requirement.")


def _idle_values(requirement: Requirement, cases: Population) -> Iterator[Finding]:
    """A misspelt value in a list would leave its population unprotected, unseen."""
    for name, values in requirement.where:
        for value in values if len(values) > 1 else ():
            if not matching(cases.columns[name], (value,)).any():
                message = f"No case has {quote(value)} as its {quote(name)}."
                yield finding(
                    "unmeasurable", message, "Correct the slice, or add such cases.", requirement.place, "warning"
                )


def _too_many_excluded(
    requirement: Requirement,
    slices: dict[str, CaseSlice],
    excluded: dict[str, CaseSlice],
    cohort: Cohort,
    policy: Policy,
    at: Place,
) -> Iterator[Finding]:
    metric = requirement.metric
    for key, case_slice in excluded.items():
        dropped = case_slice.rows[denominator(metric, cohort.excluded.references[case_slice.rows])]
        if not len(dropped):
            continue
        kept = int(denominator(metric, cohort.cases.references[slices[key].rows]).sum()) if key in slices else 0
        if len(dropped) / (kept + len(dropped)) > policy.max_excluded:
            message = (
                f"The comparison excludes {len(dropped):,} of the {plural(kept + len(dropped), 'case')} behind "
                f"`{metric.name}`{describe_slice(case_slice.where)}, "
                f"and the policy allows {percent(policy.max_excluded)}."
            )
            fix = "Exclude fewer, or remove the cases or raise `max_excluded` in a pull request of its own."
            rows = cohort.table.ids.rows_of(cohort.excluded.ids.take(dropped))
            yield _with_rows(finding("too-many-exclusions", message, fix, at), cohort.table, rows)


def _too_many_unresolved(
    requirement: Requirement,
    slices: dict[str, CaseSlice],
    cases: Population,
    policy: Policy,
    table: MappedTable,
    table_rows: Indexes,
) -> Iterator[Finding]:
    for case_slice in slices.values() if requirement.metric.needs_reference else ():
        if len(case_slice.rows) < requirement.skip_below:
            continue
        unresolved = case_slice.rows[np.isnan(cases.references[case_slice.rows])]
        if len(unresolved) and len(unresolved) / len(case_slice.rows) > policy.max_unresolved_references:
            message = (
                f"{len(unresolved):,} of {plural(len(case_slice.rows), 'case')}{describe_slice(case_slice.where)} "
                f"have an empty or tied reference, and the policy allows {percent(policy.max_unresolved_references)}."
            )
            rows = table_rows[unresolved]
            at = Place(table.file, int(table.raw.lines[rows.min()]))
            yield _with_rows(
                finding("too-many-unresolved", message, "Label them, or settle the ties.", at), table, rows
            )


def _with_rows(item: Finding, table: MappedTable, rows: Indexes) -> Finding:
    return structs.replace(item, count=len(rows), examples=table.examples(rows))
