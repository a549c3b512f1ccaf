"""From a record to its evidence. No other module reads a pin."""

from contextlib import suppress

from msgspec import structs

from evalgate.config.workspace import Project
from evalgate.evidence.cohort import Cohort, build_cohort
from evalgate.evidence.layout import Layout
from evalgate.evidence.sources import Sources, tree_source
from evalgate.evidence.table_cache import TableCache
from evalgate.git.folder import Folder
from evalgate.git.tree import blob_source
from evalgate.model.comparison import Arm, Pin
from evalgate.model.config import Record, Terms
from evalgate.model.findings import Finding, InvalidInputError, Place, invalid
from evalgate.model.source import Source
from evalgate.model.task import Judge, labels_path
from evalgate.model.text import command, quote
from evalgate.pool.files import PoolSources, can_use_pool, current_sources
from evalgate.records.active import active_fingerprint


def pinned_source(folder: Folder, path: str, pin: Pin, at: Place, comparison: str) -> Source:
    repo = folder.tree.repo
    if pin.blob:
        if source := blob_source(repo, pin.blob, path):
            return source
        if (source := folder.source(path)) and source.key == pin.blob:
            return source
        repo.refuse_if_shallow(f"the pinned version of {quote(path)}")
        problem = f"No version of {quote(path)} here has the pinned id {quote(pin.blob[:12])}."
    elif pin.rev:
        if (commit := repo.commit(pin.rev)) is None:
            repo.refuse_if_shallow(f"the pinned commit {quote(pin.rev)}")
            problem = f"The pinned revision {quote(pin.rev)} is not a commit here."
        elif source := folder.at_commit(commit).source(path):
            return source
        else:
            problem = f"The pinned revision {quote(pin.rev)} has no file {quote(path)}."
    else:
        return tree_source(folder, path, at)
    fix = f"Fetch or restore it, or run {command('evalgate', 'pin', comparison)} to pin today's file."
    raise invalid("unresolved-pin", problem, fix, at)


def pinned_blob(folder: Folder, path: str, pin: Pin) -> str | None:
    """The id of the file that a pin names, without reading it. None if this clone cannot tell."""
    if pin.rev:
        commit = folder.tree.repo.commit(pin.rev)
        return commit and folder.at_commit(commit).blob(path)
    return pin.blob or folder.blob(path)


def pinned_files(record: Record, cases: str) -> dict[str, tuple[str, Pin]]:
    """The path and the pin of the cases and of each arm that has results, by their key in the comparison."""
    files: dict[str, tuple[str, Pin]] = {"cases": (cases, record.comparison.cases)}
    for role, arm in record.comparison.arms.items():
        if arm.path:
            files[role] = arm.path, arm
    return files


def resolve_sources(folder: Folder, terms: Terms, record: Record) -> Sources:
    found: dict[str, Source] = {}
    findings: list[Finding] = []
    files = pinned_files(record, terms.task.cases)
    repo = folder.tree.repo
    is_stored = {key: bool(pin.rev or (pin.blob and repo.describe(pin.blob))) for key, (_, pin) in files.items()}
    folder.hash_together(path for key, (path, _) in files.items() if not is_stored[key])
    for key, (path, pin) in files.items():
        try:
            found[key] = pinned_source(folder, path, pin, _place_of_pin(terms, record, key, pin), record.name)
        except InvalidInputError as error:
            findings += error.findings
    if findings:
        raise InvalidInputError(*findings)
    return Sources(found["cases"], {role: found[role] for role in record.comparison.arms})


def _place_of_pin(terms: Terms, record: Record, key: str, pin: Pin) -> Place:
    if pin.blob:
        return record.origin.at(key, "blob")
    if pin.rev:
        return record.origin.at(key, "rev")
    if key == "cases":
        return terms.task_origin.at("cases")
    return record.origin.at(key, "path")


def is_on_cases(project: Project, record: Record, cases: Pin) -> bool:
    """Whether the record is on that version of its task's cases."""
    task = project.config.settings.tasks.get(record.comparison.task)
    if task is None:
        return False
    own = pinned_blob(project.folder, task.cases, record.comparison.cases)
    return own == pinned_blob(project.folder, task.cases, cases)


def as_run(project: Project, record: Record) -> Record:
    """The record with the active judge's thresholds and compose, where it leaves them out."""
    task = project.config.settings.tasks.get(record.comparison.task)
    judge = task.judge if task else None
    if judge is None or not (judge.thresholds or judge.compose):
        return record
    return with_judge_defaults(record, judge, [None, active_fingerprint(project, record.comparison.task)])


def with_judge_defaults(record: Record, judge: Judge, fingerprints: list[str | None]) -> Record:
    """An arm with one of these fingerprints reads its results as the judge does, unless it says otherwise."""
    for role, arm in record.comparison.arms.items():
        if arm.fingerprint in fingerprints:
            thresholds = arm.thresholds or judge.thresholds
            filled = structs.replace(arm, thresholds=thresholds, compose=arm.compose or judge.compose)
            record = record.with_keys(**{role: filled})
    return record


def load_cohort(
    project: Project,
    record: Record,
    extra: Layout | None = None,
    by_score: bool = False,
    tables: TableCache | None = None,
) -> Cohort:
    """For the commands that look into a comparison without judging it."""
    terms = project.terms(record.comparison.task)
    record = as_run(project, record)
    if record.comparison.candidate.path is None:
        at = record.origin.at("candidate")
        raise invalid("usage", "This waiver has no results to look into.", "Give its candidate a `path`.", at)
    sources = resolve_sources(project.folder, terms, record)
    return build_cohort(tables or TableCache(), sources, terms, record, extra=extra, by_score=by_score)


def load_arm(tables: TableCache, project: Project, record: Record, arm: Arm) -> Cohort | None:
    """One arm of a comparison, as the candidate of a cohort. None if its evidence is not sound."""
    with suppress(InvalidInputError):
        return load_cohort(project, record.with_keys(candidate=arm, baseline=None), tables=tables)
    return None


def resolve_pool(folder: Folder, terms: Terms, record: Record) -> PoolSources | None:
    """None if the comparison is judged on its labelled cases alone, as one that was pinned before the pool came is."""
    comparison = record.comparison
    if terms.task.pool is None or not can_use_pool(comparison):
        return None
    if comparison.pool is None or not comparison.pool.tables:
        return None if comparison.cases.is_pinned else current_sources(folder, terms)

    def pinned(path: str, blob: str) -> Source:
        return pinned_source(folder, path, Pin(blob=blob), record.origin.at("pool"), record.name)

    tables = [pinned(path, blob) for path, blob in sorted(comparison.pool.tables.items())]
    labels = pinned(labels_path(terms.task.pool), comparison.pool.labels) if comparison.pool.labels else None
    return PoolSources(tables, labels)
