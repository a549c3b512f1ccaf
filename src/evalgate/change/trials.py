"""Prepares stored comparisons for measurement."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec import structs

from evalgate.change.active import active_fingerprint
from evalgate.change.holdout import count_looks, spent
from evalgate.config.workspace import Site
from evalgate.evidence.cohort import Cohort, announce, build_cohort
from evalgate.evidence.layout import Layout
from evalgate.evidence.library import Library
from evalgate.evidence.sources import resolve_sources
from evalgate.gate.trial import Trial, with_judge_defaults
from evalgate.model.comparison import Arm
from evalgate.model.findings import Finding, InvalidInputError, errors, finding
from evalgate.model.project import Record, Terms
from evalgate.model.text import command


def as_run(site: Site, record: Record) -> Record:
    """The record with the active judge's thresholds and compose, where it leaves them out."""
    terms = site.project.terms(record.comparison.task)
    judge = terms.task.judge if terms else None
    if terms is None or judge is None or not (judge.thresholds or judge.compose):
        return record
    return with_judge_defaults(record, judge, [None, active_fingerprint(site, terms.name)])


def prepare(library: Library, site: Site, record: Record, found: Iterable[Finding] = (), rivals: int = 1) -> Trial:
    """Resolves the pins and announces the columns. It reads no table."""
    terms, record, findings = site.terms(record.comparison.task), as_run(site, record), list(found)
    sources = None
    if record.comparison.candidate.path and (record.comparison.waiver or not errors(findings)):
        try:
            sources = resolve_sources(site.folder, terms, record)
            announce(library, sources, terms, record)
        except InvalidInputError as error:
            findings += error.findings
    return Trial(terms, record, sources, tuple(findings), rivals)


def with_looks(library: Library, trial: Trial, sites: list[Site]) -> Trial:
    """Counts the looks at a sealed holdout, among the comparisons that any of the sites stores."""
    if not (trial.terms.policy.holdout and trial.sources and trial.record.comparison.phase == "qualification"):
        return trial
    stored = [(site, as_run(site, record)) for site in sites for record in _on_same_cases(site, trial.terms)]
    with suppress(InvalidInputError):  # the trial itself reports cases that cannot be read
        looks = count_looks(library, trial.terms, trial.sources.cases, stored)
        return structs.replace(trial, looks=looks, findings=(*trial.findings, *spent(looks, trial.record)))
    return trial


def _on_same_cases(site: Site, terms: Terms) -> list[Record]:
    tasks = site.project.settings.tasks.items()
    file = site.folder.file(terms.task.cases) or ""
    names = [name for name, task in tasks if name == terms.name or site.folder.file(task.cases) == file]
    return [record for name in names for record in site.project.records_of(name)]


def unnamed_waiver(site: Site, record: Record) -> list[Finding]:
    comparison = record.comparison
    if not comparison.waiver or comparison.candidate.fingerprint or not active_fingerprint(site, comparison.task):
        return []
    message = "A waiver covers one judge, and this candidate has no `fingerprint`."
    return [
        finding(
            "missing-key", message, f"Run {command('evalgate', 'pin', record.name)}.", record.origin.at("candidate")
        )
    ]


def load_cohort(
    site: Site, record: Record, extra: Layout | None = None, by_score: bool = False, library: Library | None = None
) -> Cohort:
    """For the commands that look into a comparison without judging it."""
    terms, record = site.terms(record.comparison.task), as_run(site, record)
    if record.comparison.candidate.path is None:
        message = "This waiver has no results to look into."
        raise InvalidInputError(
            finding("usage", message, "Give its candidate a `path`.", record.origin.at("candidate"))
        )
    sources = resolve_sources(site.folder, terms, record)
    return build_cohort(library or Library(), sources, terms, record, extra=extra, by_score=by_score)


def load_arm(library: Library, site: Site, record: Record, arm: Arm) -> Cohort | None:
    """One arm of a comparison, as the candidate of a cohort. None if its evidence is not sound."""
    alone = structs.replace(record, comparison=structs.replace(record.comparison, candidate=arm, baseline=None))
    with suppress(InvalidInputError):
        return load_cohort(site, alone, library=library)
    return None
