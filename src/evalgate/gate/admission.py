"""Whether the cases can bear each requirement. This comes before any metric."""

from collections.abc import Iterator

import numpy as np
from msgspec import structs

from evalgate.evidence.cohort import Cohort, Population
from evalgate.gate.slices import Part, Slicer, matching, too_many_slices
from evalgate.gate.values import denominator
from evalgate.model import limits
from evalgate.model.findings import Finding, InvalidInputError, Place, finding
from evalgate.model.policy import Policy
from evalgate.model.requirement import Requirement, describe_slice
from evalgate.model.text import percent, plural, quote
from evalgate.stats.arrays import Indexes

Claim = tuple[Requirement, Part]


def unmeasurable(requirement: Requirement, lack: str, fix: str) -> Finding:
    name = f"`{requirement.metric.name}`{describe_slice(requirement.where, requirement.each)}"
    return finding("unmeasurable", f"{name} cannot be measured: {lack}.", fix, requirement.place)


def admit(
    requirements: list[Requirement], cohort: Cohort, policy: Policy, exclusions_at: Place
) -> tuple[list[Claim], list[Finding]]:
    """Each requirement with each of its slices, and what stands in their way."""
    slicer, excluded_slicer = Slicer(cohort.cases), Slicer(cohort.excluded)
    claims: list[Claim] = []
    findings: list[Finding] = []
    overruns: dict[str, Finding] = {}
    for requirement in requirements:
        try:
            parts, excluded = slicer.parts(requirement), excluded_slicer.parts(requirement)
        except InvalidInputError as error:
            findings += error.findings
            continue
        if requirement.metric.needs_reference and not cohort.has_references:
            claims += ((requirement, part) for part in parts.values())  # measuring it names the cause
            continue
        counted = denominator(requirement.metric, cohort.cases.references)
        # Exclusions must not take a slice under the size at which it is skipped.
        claims += (
            (
                structs.replace(requirement, skip_below=requirement.skip_below - len(excluded[key].rows))
                if key in excluded
                else requirement,
                part,
            )
            for key, part in parts.items()
            if counted[part.rows].any()
        )
        found = [
            *_too_many_excluded(requirement, parts, excluded, cohort, policy, exclusions_at),
            *_too_many_unresolved(requirement, parts, cohort, policy),
        ]
        for item in found:  # one of each is enough to act on
            overruns.setdefault(item.code, item)
        findings += [] if found else _check_parts(requirement, parts, cohort.cases)
    if len({part.where for _, part in claims if part.where}) > limits.SLICES:
        raise too_many_slices(claims[-1][0].place)
    return claims, [*overruns.values(), *findings]


def check_slices(requirements: list[Requirement], cases: Population) -> list[Finding]:
    """What can be told of the slices before any judge has run."""
    slicer, findings = Slicer(cases), []
    for requirement in requirements:
        try:
            findings += _check_parts(requirement, slicer.parts(requirement), cases)
        except InvalidInputError as error:
            findings += error.findings
    return findings


def _check_parts(requirement: Requirement, parts: dict[str, Part], cases: Population) -> list[Finding]:
    counted = denominator(requirement.metric, cases.references)
    if any(counted[part.rows].any() for part in parts.values()):
        return list(_idle_values(requirement, cases))
    return [_nothing_to_count(requirement, parts)]


def _nothing_to_count(requirement: Requirement, parts: dict[str, Part]) -> Finding:
    if not any(len(part.rows) for part in parts.values()):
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
    parts: dict[str, Part],
    excluded: dict[str, Part],
    cohort: Cohort,
    policy: Policy,
    at: Place,
) -> Iterator[Finding]:
    metric = requirement.metric
    for key, part in excluded.items():
        dropped = part.rows[denominator(metric, cohort.excluded.references[part.rows])]
        if not len(dropped):
            continue
        kept = int(denominator(metric, cohort.cases.references[parts[key].rows]).sum()) if key in parts else 0
        if len(dropped) / (kept + len(dropped)) > policy.max_excluded:
            message = (
                f"The comparison excludes {len(dropped):,} of the {plural(kept + len(dropped), 'case')} behind "
                f"`{metric.name}`{describe_slice(part.where)}, and the policy allows {percent(policy.max_excluded)}."
            )
            fix = "Exclude fewer, or remove the cases or raise `max_excluded` in a pull request of its own."
            rows = cohort.table.ids.rows_of(cohort.excluded.ids.take(dropped))
            yield _with_rows(finding("too-many-exclusions", message, fix, at), cohort, rows)


def _too_many_unresolved(
    requirement: Requirement, parts: dict[str, Part], cohort: Cohort, policy: Policy
) -> Iterator[Finding]:
    for part in parts.values() if requirement.metric.needs_reference else ():
        if len(part.rows) < requirement.skip_below:
            continue
        unresolved = part.rows[np.isnan(cohort.cases.references[part.rows])]
        if len(unresolved) and len(unresolved) / len(part.rows) > policy.max_unresolved_references:
            message = (
                f"{len(unresolved):,} of {plural(len(part.rows), 'case')}{describe_slice(part.where)} have an empty "
                f"or tied reference, and the policy allows {percent(policy.max_unresolved_references)}."
            )
            rows = cohort.rows[unresolved]
            at = Place(cohort.table.file, int(cohort.table.raw.lines[rows.min()]))
            yield _with_rows(
                finding("too-many-unresolved", message, "Label them, or settle the ties.", at), cohort, rows
            )


def _with_rows(item: Finding, cohort: Cohort, rows: Indexes) -> Finding:
    return structs.replace(item, count=len(rows), examples=cohort.table.examples(rows))
