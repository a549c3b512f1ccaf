"""A judged record, as the report tells it."""

import msgspec
from msgspec import structs

from evalgate.config.fingerprint import digest
from evalgate.evidence.cohort import Cohort
from evalgate.evidence.sources import Sources
from evalgate.gate.changes import describe_changes
from evalgate.gate.figures import between_arms, describe_arm, describe_cohort
from evalgate.gate.measure import tidy
from evalgate.model.comparison import Role
from evalgate.model.config import Terms
from evalgate.model.decision import Decision
from evalgate.model.findings import Finding
from evalgate.model.pool import PoolNeed
from evalgate.model.report import ArmReport, ComparisonReport, FileReport
from evalgate.pool.files import can_use_pool
from evalgate.pool.needs import new_pool_need
from evalgate.records.evaluate import Judgement


def comparison_report(
    judgement: Judgement,
    decision: Decision,
    *,
    decides: bool = True,
    on_record: bool = False,
    base: str | None = None,
    quote_cases: bool = False,
    with_texts: bool = False,
) -> ComparisonReport:
    """`decision` has any waiver and approval in it. `base` is what the advised commands must give as `--base`.

    The listed cases get their texts if those may be quoted, or if `with_texts` asks for them.
    """
    record, terms, sources = judgement.record, judgement.terms, judgement.sources
    comparison, evaluation = record.comparison, judgement.evaluation
    # Invalid evidence gets no figures.
    cohort = judgement.cohort if evaluation else None
    cases = FileReport(
        path=terms.task.cases,
        rev=comparison.cases.rev,
        blob=sources.cases.key if sources else comparison.cases.blob,
        pinned=comparison.cases.is_pinned,
    )
    arms = {role: _arm_report(judgement, role, cohort) for role in comparison.arms}
    inputs = [terms.task, terms.policy, comparison, cases.blob, [arm.blob for arm in arms.values()]]
    kappa, correlation = between_arms(cohort) if cohort else (None, None)
    units = {"cost": terms.task.cost_unit, "latency": terms.task.latency_unit}
    metrics, requirements = (evaluation.metrics, evaluation.requirements) if evaluation else ({}, [])
    return ComparisonReport(
        name=record.name,
        decision=decision,
        measured=judgement.measured,
        digest=digest(msgspec.to_builtins(inputs)),
        findings=_findings(judgement),
        cohort=describe_cohort(cohort) if cohort else None,
        metrics={name: structs.replace(item, unit=units.get(name)) for name, item in metrics.items()},
        requirements=[structs.replace(item, unit=units.get(item.metric)) for item in requirements],
        decides=decides,
        on_record=on_record,
        can_run=terms.task.can_run and comparison.purpose == "evaluator_comparison",
        base=base,
        file=record.origin.file,
        task=terms.name,
        description=terms.task.description,
        proposal=comparison.decision,
        kind=terms.task.kind,
        scale=terms.task.scale,
        labelled_by=terms.task.labelled_by,
        purpose=comparison.purpose,
        phase=comparison.phase,
        confidence=tidy(1 - judgement.alpha) or 0.0,
        weight=terms.policy.weight,
        max_unit_weight=terms.policy.max_unit_weight,
        sealed=cohort.is_sealed if cohort else terms.is_sealed,
        quote_cases=quote_cases,
        looks=judgement.looks,
        waiver=comparison.waiver,
        exclusions=[] if terms.is_sealed else comparison.exclusions,
        cases=cases,
        candidate=arms["candidate"],
        baseline=arms.get("baseline"),
        changes=describe_changes(cohort, with_texts or quote_cases) if cohort else None,
        pool=judgement.pool.report if judgement.pool else None,
        pool_need=_pool_need(judgement),
        kappa_between_arms=kappa,
        rank_correlation_between_arms=correlation,
        spend=_spend(cohort, sources) if cohort and sources else None,
    )


def may_quote_cases(terms: Terms, base_terms: Terms | None) -> bool:
    """A comment cannot be recalled, so a change cannot allow this for itself. It can forbid it at once."""
    return terms.task.quote_cases and base_terms is not None and base_terms.task.quote_cases


def _pool_need(judgement: Judgement) -> PoolNeed | None:
    if judgement.pool:
        return judgement.pool.need
    terms, comparison = judgement.terms, judgement.record.comparison
    could_have_pool = terms.task.pool is None and can_use_pool(comparison) and comparison.candidate.fingerprint
    if could_have_pool and judgement.evaluation and judgement.cohort:
        return new_pool_need(judgement.evaluation, judgement.cohort, terms.policy)
    return None


def _findings(judgement: Judgement) -> list[Finding]:
    if judgement.record.comparison.waiver is None:
        return list(judgement.findings)
    # Under a waiver, whatever is wrong stays on show and stops nothing.
    return [
        structs.replace(item, severity="warning") if item.severity == "error" else item for item in judgement.findings
    ]


def _arm_report(judgement: Judgement, role: Role, cohort: Cohort | None) -> ArmReport:
    arm = judgement.record.comparison.arms[role]
    return ArmReport(
        path=arm.path,
        rev=arm.rev,
        blob=judgement.sources.arms[role].key if judgement.sources else arm.blob,
        pinned=arm.is_pinned,
        name=arm.name,
        model=arm.model,
        fingerprint=arm.fingerprint,
        thresholds=arm.thresholds,
        compose=arm.compose,
        reran=arm.reran,
        figures=describe_arm(cohort.arms[role], cohort, judgement.terms.policy.unit_weight_limit) if cohort else None,
    )


def _spend(cohort: Cohort, sources: Sources) -> float | None:
    # Two arms may be one run.
    spends = {(sources.arms[role].key, runs.spend) for role, runs in cohort.arms.items()}
    known = [spend for _, spend in spends if spend is not None]
    return tidy(sum(known)) if len(known) == len(spends) else None
