"""One comparison under one set of terms, from its pins to its report."""

import msgspec
from msgspec import Struct, structs

from evalgate.config.fingerprint import digest, run_part
from evalgate.evidence.cohort import Cohort, build_cohort
from evalgate.evidence.sources import Sources
from evalgate.evidence.table_cache import TableCache
from evalgate.gate.changes import describe_changes
from evalgate.gate.evaluate import evaluate
from evalgate.gate.figures import between_arms, describe_arm, describe_cohort
from evalgate.gate.measure import tidy
from evalgate.model.comparison import Arm
from evalgate.model.config import Record, Terms
from evalgate.model.findings import Finding, InvalidInputError, errors, finding, invalid, sealed
from evalgate.model.policy import Policy
from evalgate.model.report import ArmReport, ComparisonReport, FileReport, Looks
from evalgate.model.requirement import all_requirements
from evalgate.model.source import Source
from evalgate.model.task import Judge
from evalgate.model.text import quote


class Trial(Struct, frozen=True):
    terms: Terms
    record: Record
    # None if there is no evidence to read; `findings` or a waiver then tells why.
    sources: Sources | None
    findings: tuple[Finding, ...] = ()
    # The qualifications of this task in one change, which share alpha.
    rivals: int = 1
    looks: Looks | None = None
    # The model of the base's judge.
    replaced_model: str | None = None

    @property
    def alpha(self) -> float:
        return shared_alpha(self.terms.policy, self.rivals)


def shared_alpha(policy: Policy, rivals: int = 1) -> float:
    """Each look at the cases is another chance of a lucky pass, so the looks share the error rate."""
    return (1 - policy.confidence) / max(policy.holdout.max_looks if policy.holdout else 1, rivals)


def with_judge_defaults(record: Record, judge: Judge, fingerprints: list[str | None]) -> Record:
    """An arm with one of these fingerprints reads its results as the judge does, unless it says otherwise."""

    def filled(arm: Arm) -> Arm:
        if arm.fingerprint not in fingerprints:
            return arm
        return structs.replace(arm, thresholds=arm.thresholds or judge.thresholds, compose=arm.compose or judge.compose)

    arms = {str(role): filled(arm) for role, arm in record.comparison.arms.items()}
    return structs.replace(record, comparison=structs.replace(record.comparison, **arms))


def run_trial(tables: TableCache, trial: Trial) -> ComparisonReport:
    """What the evidence says. Waivers and approvals come later."""
    report = _unmeasured(trial)
    report.findings += _check_fixed_judge(trial.record)
    if trial.sources and not errors(report.findings):
        try:
            _measure(report, tables, trial, trial.sources)
        except InvalidInputError as error:
            report.findings += error.findings
    if trial.terms.is_sealed:
        seal(report)
    return report


def _measure(report: ComparisonReport, tables: TableCache, trial: Trial, sources: Sources) -> None:
    terms, record = trial.terms, trial.record
    cohort = build_cohort(tables, sources, terms, record)
    _refuse_replaced_model(trial, cohort.arms["candidate"].models)
    requirements = all_requirements(terms, record)
    exclusions_at = record.origin.at("exclusions")
    is_first = record.comparison.baseline is None
    evaluation = evaluate(requirements, cohort, terms.policy, trial.alpha, exclusions_at, is_first_judge=is_first)
    report.decision = report.measured = evaluation.decision
    report.findings += cohort.warnings + evaluation.findings
    report.requirements, report.metrics = evaluation.requirements, evaluation.metrics
    _add_displayed(report, cohort, sources)


def _refuse_replaced_model(trial: Trial, models: list[str]) -> None:
    """Providers spell a model in many ways, so only the plain case is refused: the old name, and no other."""
    judge = trial.terms.task.judge
    if judge and judge.model != trial.replaced_model and models == [trial.replaced_model]:
        message = f"The candidate's rows name {quote(trial.replaced_model)}, the model that this change replaces."
        raise invalid(
            "fingerprint-mismatch", message, "Run the new model, and pin again.", trial.record.origin.at("candidate")
        )


def is_holdout(partition: str | None) -> bool:
    """Without a partition column, every case is the holdout."""
    return partition in (None, "holdout")


def seal(report: ComparisonReport) -> None:
    """Removes all that names or quotes a holdout case, or would help to tune on them."""
    report.findings, report.exclusions = list(map(sealed, report.findings)), []
    report.sealed = report.cohort is None or is_holdout(report.cohort.partition)
    if report.sealed and report.changes:
        report.changes.cases = []
        for arm in (report.candidate, report.baseline):
            if arm and arm.figures:
                arm.figures.trade_off = []


def hides_cases(terms: Terms, cohort: Cohort) -> bool:
    return terms.is_sealed and is_holdout(cohort.partition)


def _add_displayed(report: ComparisonReport, cohort: Cohort, sources: Sources) -> None:
    report.cohort = describe_cohort(cohort)
    for arm, role in zip((report.candidate, report.baseline), cohort.arms, strict=False):
        if arm:
            arm.figures = describe_arm(cohort.arms[role], cohort)
    report.changes = describe_changes(cohort)
    report.kappa_between_arms, report.rank_correlation_between_arms = between_arms(cohort)
    # Two arms may be one run.
    spends = {(sources.arms[role].key, runs.spend) for role, runs in cohort.arms.items()}
    known = [spend for _, spend in spends if spend is not None]
    report.spend = tidy(sum(known)) if len(known) == len(spends) else None


def _check_fixed_judge(record: Record) -> list[Finding]:
    arms = record.comparison.arms.values()
    judges = {run_part(arm.fingerprint) for arm in arms if arm.fingerprint}
    is_fixed = len(judges) <= 1 and len({(arm.thresholds, arm.compose) for arm in arms}) == 1
    if record.comparison.purpose != "system_comparison" or is_fixed:
        return []
    message = "A comparison of systems needs one fixed judge, and these arms name two."
    return [finding("fingerprint-mismatch", message, "Judge both systems alike.", record.origin.at("baseline"))]


def _unmeasured(trial: Trial) -> ComparisonReport:
    terms, comparison, sources = trial.terms, trial.record.comparison, trial.sources
    arms = {role: _arm_report(arm, sources.arms[role] if sources else None) for role, arm in comparison.arms.items()}
    cases = FileReport(
        path=terms.task.cases,
        rev=comparison.cases.rev,
        blob=sources.cases.key if sources else comparison.cases.blob,
        pinned=comparison.cases.is_pinned,
    )
    inputs = [terms.task, terms.policy, comparison, cases.blob, [arm.blob for arm in arms.values()]]
    return ComparisonReport(
        name=trial.record.name,
        decision="invalid_input",
        measured="invalid_input",
        digest=digest(msgspec.to_builtins(inputs)),
        findings=list(trial.findings),
        file=trial.record.origin.file,
        task=terms.name,
        description=terms.task.description,
        proposal=comparison.decision,
        kind=terms.task.kind,
        scale=terms.task.scale,
        labelled_by=terms.task.labelled_by,
        purpose=comparison.purpose,
        phase=comparison.phase,
        confidence=tidy(1 - trial.alpha) or 0.0,
        weight=terms.policy.weight,
        max_unit_weight=terms.policy.max_unit_weight,
        sealed=False,
        looks=trial.looks,
        waiver=comparison.waiver,
        exclusions=comparison.exclusions,
        cases=cases,
        candidate=arms["candidate"],
        baseline=arms.get("baseline"),
    )


def _arm_report(arm: Arm, source: Source | None) -> ArmReport:
    return ArmReport(
        path=arm.path,
        rev=arm.rev,
        blob=source.key if source else arm.blob,
        pinned=arm.is_pinned,
        name=arm.name,
        model=arm.model,
        fingerprint=arm.fingerprint,
        thresholds=arm.thresholds,
        compose=arm.compose,
        reran=arm.reran,
    )
