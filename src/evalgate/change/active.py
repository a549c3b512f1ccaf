"""The active judge of a task, and its stored record."""

from evalgate.config.fingerprint import JudgeState, read_judge
from evalgate.config.workspace import Project
from evalgate.git.history import last_changed
from evalgate.git.tree import CommitTree
from evalgate.model.config import Record


def active_judge(project: Project, task: str) -> JudgeState | None:
    """None for a task that protects nothing."""
    found = project.config.settings.tasks.get(task)
    if found is None or found.judge is None or found.judge.is_empty:
        return None
    return read_judge(project.folder, found.judge)


def active_fingerprint(project: Project, task: str) -> str | None:
    judge = active_judge(project, task)
    return judge.fingerprint if judge else None


def records_of_active_judge(project: Project, task: str) -> list[Record]:
    """The comparisons whose candidate it is, waivers included. With no judge named, those that name none."""
    fingerprint = active_fingerprint(project, task)
    return [
        record
        for record in project.config.records_of(task)
        if record.comparison.purpose == "evaluator_comparison"
        and record.comparison.candidate.fingerprint == fingerprint
    ]


def active_record(project: Project, task: str) -> Record | None:
    """The active judge's latest stored results: a qualification if there is one."""
    records = [record for record in records_of_active_judge(project, task) if record.comparison.candidate.path]
    return latest(project, [record for record in records if record.comparison.can_qualify] or records)


def latest(project: Project, records: list[Record]) -> Record | None:
    """The one that was committed last, or not yet. Of those in one commit, the last by name."""
    tree = project.folder.tree
    commit = tree.commit if isinstance(tree, CommitTree) else tree.repo.commit("HEAD")
    if len(records) > 1 and commit:
        tree.repo.refuse_if_shallow("the history that tells which record is the latest")
        committed = project.folder.at_commit(commit)
        paths = {project.folder.locate(record.origin.file): record for record in records}
        newest = [record for record in records if committed.file(record.origin.file) is None]
        records = (
            newest or [paths[path] for path in last_changed(tree.repo, commit, list(paths)) if path in paths] or records
        )
    return max(records, key=lambda record: record.name, default=None)
