"""Prepares stored comparisons for measurement."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec import structs

from evalgate.change.active import active_fingerprint
from evalgate.change.holdout import count_looks, spent
from evalgate.config.workspace import Project
from evalgate.evidence.cohort import Cohort, announce, build_cohort
from evalgate.evidence.layout import Layout
from evalgate.evidence.sources import resolve_sources
from evalgate.evidence.table_cache import TableCache
from evalgate.gate.trial import Trial, with_judge_defaults
from evalgate.model.comparison import Arm
from evalgate.model.config import Record, Terms
from evalgate.model.findings import Finding, InvalidInputError, errors, finding
from evalgate.model.text import command


def as_run(project: Project, record: Record) -> Record:
    """The record with the active judge's thresholds and compose, where it leaves them out."""
    terms = project.config.terms(record.comparison.task)
    judge = terms.task.judge if terms else None
    if terms is None or judge is None or not (judge.thresholds or judge.compose):
        return record
    return with_judge_defaults(record, judge, [None, active_fingerprint(project, terms.name)])


def prepare(
    tables: TableCache, project: Project, record: Record, found: Iterable[Finding] = (), rivals: int = 1
) -> Trial:
    """Resolves the pins and announces the columns. It reads no table."""
    terms, record, findings = project.terms(record.comparison.task), as_run(project, record), list(found)
    sources = None
    if record.comparison.candidate.path and (record.comparison.waiver or not errors(findings)):
        try:
            sources = resolve_sources(project.folder, terms, record)
            announce(tables, sources, terms, record)
        except InvalidInputError as error:
            findings += error.findings
    return Trial(terms, record, sources, tuple(findings), rivals)


def with_looks(tables: TableCache, trial: Trial, sites: list[Project]) -> Trial:
    """Counts the looks at a sealed holdout, among the comparisons that any of the sites stores."""
    if not (trial.terms.policy.holdout and trial.sources and trial.record.comparison.phase == "qualification"):
        return trial
    stored = [
        (project, as_run(project, record)) for project in sites for record in _on_same_cases(project, trial.terms)
    ]
    with suppress(InvalidInputError):  # the trial itself reports cases that cannot be read
        looks = count_looks(tables, trial.terms, trial.sources.cases, stored)
        return structs.replace(trial, looks=looks, findings=(*trial.findings, *spent(looks, trial.record)))
    return trial


def _on_same_cases(project: Project, terms: Terms) -> list[Record]:
    tasks = project.config.settings.tasks.items()
    file = project.folder.file(terms.task.cases) or ""
    names = [name for name, task in tasks if name == terms.name or project.folder.file(task.cases) == file]
    return [record for name in names for record in project.config.records_of(name)]


def unnamed_waiver(project: Project, record: Record) -> list[Finding]:
    comparison = record.comparison
    if not comparison.waiver or comparison.candidate.fingerprint or not active_fingerprint(project, comparison.task):
        return []
    message = "A waiver covers one judge, and this candidate has no `fingerprint`."
    return [
        finding(
            "missing-key", message, f"Run {command('evalgate', 'pin', record.name)}.", record.origin.at("candidate")
        )
    ]


def load_cohort(
    project: Project,
    record: Record,
    extra: Layout | None = None,
    by_score: bool = False,
    tables: TableCache | None = None,
) -> Cohort:
    """For the commands that look into a comparison without judging it."""
    terms, record = project.terms(record.comparison.task), as_run(project, record)
    if record.comparison.candidate.path is None:
        message = "This waiver has no results to look into."
        raise InvalidInputError(
            finding("usage", message, "Give its candidate a `path`.", record.origin.at("candidate"))
        )
    sources = resolve_sources(project.folder, terms, record)
    return build_cohort(tables or TableCache(), sources, terms, record, extra=extra, by_score=by_score)


def load_arm(tables: TableCache, project: Project, record: Record, arm: Arm) -> Cohort | None:
    """One arm of a comparison, as the candidate of a cohort. None if its evidence is not sound."""
    alone = structs.replace(record, comparison=structs.replace(record.comparison, candidate=arm, baseline=None))
    with suppress(InvalidInputError):
        return load_cohort(project, alone, tables=tables)
    return None
