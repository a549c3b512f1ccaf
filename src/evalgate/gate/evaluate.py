"""Holds a cohort against the requirements. Pure: the same cohort gives the same result."""

import math
from collections.abc import Callable

from msgspec import Struct, structs

from evalgate.evidence.cohort import Cohort
from evalgate.gate.admission import SlicedRequirement, admit, unmeasurable
from evalgate.gate.measure import NOTHING, Measurement, tidy, usual_unit_size
from evalgate.gate.measurer import Measurer
from evalgate.gate.rules import Ruling, decide, is_met
from evalgate.gate.values import UnmeasurableError
from evalgate.model.decision import Decision
from evalgate.model.findings import NOWHERE, Finding, InvalidInputError, Place, errors, finding
from evalgate.model.metrics import METRICS, fits_systems
from evalgate.model.policy import Policy
from evalgate.model.report import MetricReport, RequirementReport, SkipReason
from evalgate.model.requirement import Requirement, Where, slice_fields
from evalgate.model.text import listing
from evalgate.stats.arrays import Indexes


class DecidedRule(Struct, frozen=True):
    """One requirement on one slice. It is met at `alpha`, and fails at `alpha` shared among `limits`."""

    requirement: Requirement
    where: Where
    alpha: float
    limits: int
    # The slice's cases in the cohort.
    rows: Indexes


class Evaluation(Struct, frozen=True):
    requirements: list[RequirementReport]
    metrics: dict[str, MetricReport]
    findings: list[Finding]
    # What each of `requirements` was decided on.
    rules: list[DecidedRule] = []

    @property
    def decision(self) -> Decision:
        statuses = {requirement.status for requirement in self.requirements}
        if "failed" in statuses:
            return "rejected"
        if "inconclusive" in statuses:
            return "inconclusive"
        return "accepted"


class _MeasuredRequirement(Struct, frozen=True, kw_only=True):
    requirement: Requirement
    where: Where
    rows: Indexes
    # The level, difference or ratio that the requirement limits.
    measured: Measurement
    candidate: Measurement
    baseline: Measurement | None = None
    # The cases that a paired rule leaves out because the baseline broke on them.
    unanswered: int = 0
    skip_reason: SkipReason | None = None
    # A `max_unit_weight` under which the requirement is met, where a few units are far larger than the rest.
    helpful_weight: int | None = None


def evaluate(
    requirements: list[Requirement],
    cohort: Cohort,
    policy: Policy,
    alpha: float,
    exclusions_at: Place = NOWHERE,
    with_metrics: bool = True,
    is_first_judge: bool = False,
    has_second_route: Callable[[Requirement, Where], bool] = lambda *_: False,
) -> Evaluation:
    """Raises if a requirement cannot be measured: the gate never passes on less than was asked.

    The one exception is a task's first judge, which has nothing to be paired with. Its paired rules are skipped.
    A rule that a pool could also settle leaves half of alpha to the pool.
    """
    requirements, notes = _applicable(requirements, cohort)
    admitted, findings = admit(requirements, cohort, policy, exclusions_at)
    skips_paired = is_first_judge and "baseline" not in cohort.arms

    def alpha_of(requirement: Requirement, where: Where) -> float:
        return alpha / 2 if has_second_route(requirement, where) else alpha

    by_position: dict[int, _MeasuredRequirement] = {}
    metrics: dict[str, MetricReport] = {}
    for metric in METRICS.values():  # one at a time, since its per-case values are large
        measurer = Measurer(metric, cohort, policy.unit_weight_limit)
        own = {position: item for position, item in enumerate(admitted) if item.requirement.metric is metric}
        for position, item in own.items():
            try:
                own_alpha = alpha_of(item.requirement, item.cases.where)
                by_position[position] = _measure(measurer, item, skips_paired, own_alpha)
            except UnmeasurableError as error:
                findings.append(unmeasurable(item.requirement, error.lack, error.fix))
        if with_metrics and not errors(findings):
            report = measurer.report(alpha, is_required=bool(own), cap=_overall_cap(list(own.values())))
            if report:
                metrics[metric.name] = report
    measured = [by_position[position] for position in sorted(by_position)]

    findings = list(dict.fromkeys(findings))
    if errors(findings):
        raise InvalidInputError(*findings)
    if all(item.skip_reason for item in measured):
        raise InvalidInputError(*findings, _nothing_left(measured, notes))
    rules = [
        DecidedRule(item.requirement, item.where, alpha_of(item.requirement, item.where), limits, item.rows)
        for item, limits in zip(measured, _count_limits(measured), strict=True)
    ]
    reports = [_report(item, _ruling(item, rule), alpha, cohort) for item, rule in zip(measured, rules, strict=True)]
    return Evaluation(reports, metrics, findings + notes, rules)


def _applicable(requirements: list[Requirement], cohort: Cohort) -> tuple[list[Requirement], list[Finding]]:
    unfit = [item for item in requirements if cohort.compares_systems and not fits_systems(item.metric)]
    if not unfit:
        return requirements, []
    names = listing(dict.fromkeys(item.metric.name for item in unfit), most=16)
    message = f"The policy's rules on {names} describe a judge, and do not apply to a comparison of systems."
    note = finding("unmeasurable", message, "", unfit[0].place, "note")
    return [item for item in requirements if item not in unfit], [note]


def _measure(measurer: Measurer, item: SlicedRequirement, skips_paired: bool, alpha: float) -> _MeasuredRequirement:
    requirement, cases = item.requirement, item.cases
    # A comparison that itself claims a gain must bring the baseline that shows it.
    if skips_paired and requirement.is_paired and requirement.source != "comparison":
        # The judge's own level is still measured: its results are the next judge's baseline.
        level = NOTHING
        if requirement.metric.against != "baseline":
            level = measurer.level("candidate", cases, requirement.cap)
        return _MeasuredRequirement(
            requirement=requirement,
            where=cases.where,
            rows=cases.rows,
            measured=NOTHING,
            candidate=level,
            skip_reason="first_judge",
        )
    measured, unanswered = measurer.measure(requirement, cases)
    candidate = measurer.level("candidate", cases, requirement.cap)
    # Cases that the baseline left unanswered must not shrink a slice out of sight.
    is_shrunk = unanswered > 0 and requirement.form == "level"
    is_small = measurer.units_of(cases, candidate) < requirement.skip_below and not is_shrunk
    return _MeasuredRequirement(
        requirement=requirement,
        where=cases.where,
        rows=cases.rows,
        measured=measured,
        candidate=candidate,
        baseline=measurer.baseline_level(cases),
        unanswered=unanswered,
        skip_reason="small_slice" if is_small else None,
        helpful_weight=_helpful_weight(measurer, item, measured, alpha),
    )


def _helpful_weight(measurer: Measurer, item: SlicedRequirement, measured: Measurement, alpha: float) -> int | None:
    weight = usual_unit_size(measured.unit_sizes)
    if weight is None or is_met(item.requirement, measured, alpha):
        return None
    reweighted, unanswered = measurer.reweighted(weight).measure(item.requirement, item.cases)
    return weight if is_met(item.requirement, reweighted, alpha, unanswered) else None


def _overall_cap(admitted: list[SlicedRequirement]) -> float | None:
    """The `cap` of the first rule that covers all cases."""
    for item in admitted:
        if not item.cases.where:
            return item.requirement.cap
    return None


def _nothing_left(skipped: list[_MeasuredRequirement], notes: list[Finding]) -> Finding:
    message = "No requirement is left to check."
    fix = "Add a requirement that these cases can be held to."
    if any(item.skip_reason == "first_judge" for item in skipped):
        message = "No requirement is left to check: there is no baseline, so the paired rules are skipped."
        fix = "Add a `floor` or a `ceiling` for the first judge to meet, or name a `baseline` in the comparison."
    place = notes[0].place if notes else skipped[0].requirement.place
    return finding("unmeasurable", message, fix, place)


def _count_limits(measured: list[_MeasuredRequirement]) -> list[int]:
    """For each requirement, the one-sided limits that share the chance of a wrong failure."""
    judged = [item.requirement for item in measured if not item.skip_reason]
    all_limits = sum(requirement.sides for requirement in judged)
    # A comparison's own rules must not make the policy's limits harder to fail.
    policy_limits = sum(requirement.sides for requirement in judged if requirement.source != "comparison")
    return [all_limits if item.requirement.source == "comparison" else policy_limits for item in measured]


def _ruling(item: _MeasuredRequirement, rule: DecidedRule) -> Ruling:
    if item.skip_reason:
        return Ruling("skipped", *item.measured.tails.bounds(rule.alpha))
    ruling = decide(item.requirement, item.measured, rule.alpha, rule.limits, item.unanswered)
    # Only where the judge looks good as it is weighted now: a weight must not hide a large unit's failures.
    if ruling.obstacle == "few_units" and item.helpful_weight:
        return structs.replace(ruling, obstacle="largest_unit", suggested_unit_weight=item.helpful_weight)
    return ruling


def _report(item: _MeasuredRequirement, ruling: Ruling, alpha: float, cohort: Cohort) -> RequirementReport:
    requirement = item.requirement
    above, below = requirement.region
    more_cases = None
    if ruling.more_units and item.measured.units:
        # Nobody knows a case's label beforehand, so new cases fall in the denominator as often as today's do.
        more_cases = math.ceil(ruling.more_units * len(cohort.cases) / item.measured.units)
    return RequirementReport(
        metric=requirement.metric.name,
        slice=slice_fields(item.where),
        rule=requirement.rule,
        limit=requirement.limit,
        status=ruling.status,
        estimate=tidy(item.measured.estimate),
        lower=tidy(ruling.lower),
        upper=tidy(ruling.upper),
        more_units=ruling.more_units,
        more_cases=more_cases,
        form=requirement.form,
        basis=requirement.basis,
        above=tidy(above),
        below=tidy(below),
        units=item.measured.units,
        largest_unit=int(item.measured.unit_sizes.max(initial=0)),
        suggested_unit_weight=ruling.suggested_unit_weight,
        support=requirement.support,
        obstacle=ruling.obstacle,
        skip_reason=item.skip_reason,
        rerun_could_settle=ruling.rerun_could_settle,
        unanswered=item.unanswered,
        candidate=item.candidate.figure(alpha),
        baseline=item.baseline.figure(alpha) if item.baseline else None,
        source=requirement.source,
        file=requirement.place.file,
        line=requirement.place.line,
        column=requirement.place.column,
    )
