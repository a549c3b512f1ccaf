"""What the stored comparisons say of the active judge, under today's policy."""

from msgspec import Struct

from evalgate.change.active import latest, records_of_active_judge
from evalgate.change.claims import Ledger, claims_of
from evalgate.change.trials import prepare, with_looks
from evalgate.config.workspace import Project
from evalgate.evidence.cohort import Cohort, build_cohort
from evalgate.evidence.table_cache import TableCache
from evalgate.gate.evaluate import evaluate
from evalgate.model.config import Record
from evalgate.model.decision import Decision
from evalgate.model.findings import Finding, InvalidInputError, errors
from evalgate.model.requirement import all_requirements
from evalgate.model.source import Source

# These say that a record does not meet today's terms. Its results are still what the judge answered.
_NOT_ABOUT_EVIDENCE = ("unmeasurable", "holdout-spent")


class Stored(Struct, frozen=True):
    record: Record
    decision: Decision
    findings: list[Finding]
    # None where the evidence is invalid.
    results: tuple[Cohort, Source] | None = None


class Standing(Struct, frozen=True):
    latest: Stored | None
    accepted: Record | None
    waivers: list[Record]


def find_standing(tables: TableCache, project: Project, task: str) -> Standing:
    own = records_of_active_judge(project, task)
    with_results = [record for record in own if _has_results(project, record)]
    qualifications = [record for record in with_results if record.comparison.can_qualify]
    ledger = Ledger(claims_of(project) if with_results else ())
    newest = latest(project, qualifications or with_results)
    stored = _judge(tables, project, ledger, newest) if newest else None
    judged = (
        stored if stored and record is newest else _judge(tables, project, ledger, record)
        for record in sorted(qualifications, key=lambda record: record is not newest)
    )
    accepted = next((item.record for item in judged if item.decision == "accepted"), None)
    return Standing(stored, accepted, [record for record in own if record.comparison.waiver])


def _has_results(project: Project, record: Record) -> bool:
    """A canary names a file that exists only while it runs."""
    arm = record.comparison.candidate
    return bool(arm.path and (record.comparison.can_qualify or arm.rev or arm.blob or project.folder.file(arm.path)))


def _judge(tables: TableCache, project: Project, ledger: Ledger, record: Record) -> Stored:
    """As `check` decides, without the figures that only a report shows."""
    trial = with_looks(tables, prepare(tables, project, record, ledger.stale(project, record)), [project])
    terms, run, findings = trial.terms, trial.record, errors(trial.findings)
    decision: Decision = "invalid_input"
    results = None
    try:
        if trial.sources:
            cohort = build_cohort(tables, trial.sources, terms, run)
            results = cohort, trial.sources.arms["candidate"]
            at = run.origin.at("exclusions")
            decision = evaluate(
                all_requirements(terms, run), cohort, terms.policy, trial.alpha, at, with_metrics=False
            ).decision
    except InvalidInputError as error:
        findings += errors(error.findings)
    is_sound = all(item.code in _NOT_ABOUT_EVIDENCE for item in findings)
    return Stored(record, "invalid_input" if findings else decision, findings, results if is_sound else None)
