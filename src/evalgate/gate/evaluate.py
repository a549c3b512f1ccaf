"""Holds a cohort against the requirements. Pure: the same cohort gives the same result."""

from msgspec import Struct

from evalgate.evidence.cohort import Cohort
from evalgate.gate.admission import Claim, admit, unmeasurable
from evalgate.gate.gauge import Gauge
from evalgate.gate.measure import Measurement, tidy
from evalgate.gate.rules import Ruling, decide
from evalgate.gate.values import UnmeasurableError
from evalgate.model.decision import Decision
from evalgate.model.findings import NOWHERE, Finding, InvalidInputError, Place, errors, finding
from evalgate.model.metrics import METRICS, fits_systems
from evalgate.model.policy import Policy
from evalgate.model.report import MetricReport, RequirementReport
from evalgate.model.requirement import Requirement, slice_fields
from evalgate.model.text import listing


class Evaluation(Struct, frozen=True):
    requirements: list[RequirementReport]
    metrics: dict[str, MetricReport]
    findings: list[Finding]

    @property
    def decision(self) -> Decision:
        statuses = {requirement.status for requirement in self.requirements}
        return "rejected" if "failed" in statuses else "inconclusive" if "inconclusive" in statuses else "accepted"


class _Reading(Struct, frozen=True):
    claim: Claim
    measured: Measurement
    unanswered: int
    candidate: Measurement
    baseline: Measurement | None

    @property
    def is_skipped(self) -> bool:
        # Cases that the baseline left unanswered must not shrink a slice out of sight.
        return self.candidate.units < self.claim[0].skip_below and not (
            self.unanswered and self.claim[0].form == "level"
        )


def evaluate(
    requirements: list[Requirement],
    cohort: Cohort,
    policy: Policy,
    alpha: float,
    exclusions_at: Place = NOWHERE,
    with_metrics: bool = True,
) -> Evaluation:
    """Raises if a requirement cannot be measured: the gate never passes on less than was asked."""
    requirements, notes = _applicable(requirements, cohort)
    claims, findings = admit(requirements, cohort, policy, exclusions_at)
    readings: dict[int, _Reading] = {}
    metrics: dict[str, MetricReport] = {}
    for metric in METRICS.values():  # one at a time, since its per-case values are large
        gauge = Gauge(metric, cohort, by_unit=policy.weight == "unit")
        own = {index: claim for index, claim in enumerate(claims) if claim[0].metric is metric}
        for index, (requirement, part) in own.items():
            try:
                measured, unanswered = gauge.measure(requirement, part)
                levels = gauge.level("candidate", part, requirement.cap), gauge.baseline_level(part)
                readings[index] = _Reading(claims[index], measured, unanswered, *levels)
            except UnmeasurableError as error:
                findings.append(unmeasurable(requirement, error.lack, error.fix))
        cap = next((requirement.cap for requirement, part in own.values() if not part.where), None)
        if with_metrics and not errors(findings) and (report := gauge.report(alpha, bool(own), cap)):
            metrics[metric.name] = report

    judged = [reading.claim[0] for reading in readings.values() if not reading.is_skipped]
    if not judged and not errors(findings):
        fix = "Add a requirement that these cases can be held to."
        findings.append(
            finding(
                "unmeasurable", "No requirement is left to check.", fix, notes[0].place if notes else claims[0][0].place
            )
        )
    findings = list(dict.fromkeys(findings))
    if errors(findings):
        raise InvalidInputError(*findings)
    # A comparison's own claims must not make the policy's limits harder to fail.
    policy_limits = sum(item.sides for item in judged if item.source != "comparison")
    all_limits = sum(item.sides for item in judged)
    reports = [
        _report(reading, alpha, max(all_limits if reading.claim[0].source == "comparison" else policy_limits, 1))
        for _, reading in sorted(readings.items())
    ]
    return Evaluation(reports, metrics, findings + notes)


def _applicable(requirements: list[Requirement], cohort: Cohort) -> tuple[list[Requirement], list[Finding]]:
    unfit = [item for item in requirements if cohort.compares_systems and not fits_systems(item.metric)]
    if not unfit:
        return requirements, []
    names = listing(dict.fromkeys(item.metric.name for item in unfit), most=16)
    message = f"The policy's rules on {names} describe a judge, and do not apply to a comparison of systems."
    note = finding("unmeasurable", message, "", unfit[0].place, "note")
    return [item for item in requirements if item not in unfit], [note]


def _report(reading: _Reading, alpha: float, limits: int) -> RequirementReport:
    (requirement, part), measured = reading.claim, reading.measured
    ruling = decide(requirement, measured, alpha, limits, reading.unanswered)
    if reading.is_skipped:
        ruling = Ruling("skipped", *measured.tails.bounds(alpha))
    above, below = requirement.region
    return RequirementReport(
        metric=requirement.metric.name,
        slice=slice_fields(part.where),
        rule=requirement.rule,
        limit=requirement.limit,
        status=ruling.status,
        estimate=tidy(measured.estimate),
        lower=tidy(ruling.lower),
        upper=tidy(ruling.upper),
        more_units=ruling.more_units,
        form=requirement.form,
        basis=requirement.basis,
        above=tidy(above),
        below=tidy(below),
        units=measured.units,
        support=requirement.support,
        obstacle=ruling.obstacle,
        rerun_could_settle=ruling.rerun_could_settle,
        unanswered=reading.unanswered,
        candidate=reading.candidate.figure(alpha),
        baseline=reading.baseline.figure(alpha) if reading.baseline else None,
        source=requirement.source,
        file=requirement.place.file,
        line=requirement.place.line,
        column=requirement.place.column,
    )
