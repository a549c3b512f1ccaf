"""The active judge of a task, its records, and the judges that came before it."""

from collections.abc import Iterator

from evalgate.config.fingerprint import JudgeState, read_judge
from evalgate.config.links import split_link
from evalgate.config.workspace import Project
from evalgate.git.history import default_base, last_changed, parents
from evalgate.git.versions import last_added, own_line
from evalgate.model.config import SETTINGS_FILE, Record
from evalgate.records.arrival import arrivals, tip_of

_MOST_EDITS = 200


def active_judge(project: Project, task: str) -> JudgeState | None:
    """None for a task that protects nothing."""
    found = project.config.settings.tasks.get(task)
    if found is None or found.judge is None or found.judge.is_empty:
        return None
    return read_judge(project.folder, found.judge)


def active_fingerprint(project: Project, task: str) -> str | None:
    judge = active_judge(project, task)
    return judge.fingerprint if judge else None


def records_of_judge(project: Project, task: str, fingerprint: str | None) -> list[Record]:
    """The comparisons whose candidate it is, waivers included."""
    return [
        record
        for record in project.config.records_of(task)
        if record.comparison.purpose == "evaluator_comparison"
        and record.comparison.candidate.fingerprint == fingerprint
    ]


def records_of_active_judge(project: Project, task: str) -> list[Record]:
    """With no judge named, those that name none."""
    return records_of_judge(project, task, active_fingerprint(project, task))


def active_record(project: Project, task: str) -> Record | None:
    """The active judge's latest stored results: a qualification if there is one."""
    with_results = [record for record in records_of_active_judge(project, task) if record.comparison.candidate.path]
    deciding = [record for record in with_results if record.comparison.can_qualify]
    return latest(project, deciding or with_results)


def latest(project: Project, records: list[Record]) -> Record | None:
    """The one that came in last, or is not committed yet. Of those that came together, the one edited last."""
    if len(records) > 1 and (commit := tip_of(project)):
        committed = project.folder.at_commit(commit)
        newest = [record for record in records if committed.file(record.origin.file) is None]
        if not newest:
            newest = [arrival.record for arrival in next(arrivals(project, records), [])] or records
            if len(newest) > 1:
                by_path = {project.folder.locate(record.origin.file): record for record in newest}
                edited = last_changed(project.folder.tree.repo, commit, list(by_path))
                newest = [by_path[path] for path in edited if path in by_path] or newest
        records = newest
    return max(records, key=lambda record: record.name, default=None)


def earlier_fingerprints(project: Project, task: str) -> Iterator[str]:
    """Of the judges that the task has had, the latest first, since the project came to its folder."""
    repo, tip, judge = project.folder.tree.repo, tip_of(project), active_judge(project, task)
    if tip is None or judge is None:
        return
    repo.refuse_if_shallow("the history that tells which judge came last")
    files = [SETTINGS_FILE, "comparisons", *(split_link(name)[0] for name in judge.contents)]
    for edit in own_line(repo, tip, _MOST_EDITS, [project.folder.locate(file) for file in files]):
        before = parents(repo, edit)
        if not before or (then := project.at_commit(before[0])) is None:
            return
        tasks = then.config.settings.tasks
        # Before a rename, it was one of the tasks that are gone.
        names = [task] if task in tasks else tasks.keys() - project.config.settings.tasks.keys()
        yield from filter(None, (active_fingerprint(then, name) for name in sorted(names)))


def commit_of_record(project: Project, record: Record) -> str | None:
    """The commit that brought the record in. None until it is committed."""
    repo, tip = project.folder.tree.repo, tip_of(project)
    if tip is None or project.folder.at_commit(tip).file(record.origin.file) is None:
        return None
    repo.refuse_if_shallow("the history that tells which judge came first")
    added = last_added(repo, tip, [project.folder.locate(record.origin.file)])
    return added[0][0] if added else None


def follows_another_judge(project: Project, record: Record) -> bool:
    """Whether the task has a record of another judge that is not plainly younger than this one."""
    fingerprint = record.comparison.candidate.fingerprint
    others = []
    for other in project.config.records_of(record.comparison.task):
        candidate, baseline = other.comparison.candidate, other.comparison.baseline
        if other.name == record.name or not other.comparison.can_qualify:
            continue
        is_same_judge = fingerprint is not None and candidate.fingerprint == fingerprint
        is_successor = fingerprint is not None and baseline is not None and baseline.fingerprint == fingerprint
        if not (is_same_judge or is_successor):
            others.append(other)
    if not others:
        return False
    added = commit_of_record(project, record)
    if added is None:
        return True
    then = project.folder.at_commit(added)
    return any(then.file(other.origin.file) for other in others)


def merged_names(project: Project, records: list[Record]) -> set[str]:
    """Those that the default branch has just as they are."""
    if not records or (base := default_base(project.folder.tree.repo)) is None:
        return set()
    own, merged = project.folder, project.folder.at_commit(base)
    own.hash_together(record.origin.file for record in records)
    return {record.name for record in records if merged.blob(record.origin.file) == own.blob(record.origin.file)}
