"""Stored comparisons whose candidate is not the judge as it is now."""

from collections.abc import Iterator

from evalgate.change.active import active_fingerprint
from evalgate.config.workspace import Project
from evalgate.git.history import default_base
from evalgate.model.config import Record
from evalgate.model.findings import Finding, finding
from evalgate.model.text import command, listing, quote


def _split(project: Project, task: str, records: list[Record]) -> tuple[list[Record], list[Record]]:
    """The task's qualifications of the active judge, and those that name another."""
    named = [r for r in records if r.comparison.task == task and r.comparison.can_qualify]
    named = [record for record in named if record.comparison.candidate.fingerprint]
    if not (named and (active := active_fingerprint(project, task))):
        return [], []
    own = [record for record in named if record.comparison.candidate.fingerprint == active]
    return own, [record for record in named if record not in own]


def past_records(project: Project) -> list[str]:
    """The merged records of replaced judges. Today's policy was never meant for them."""
    splits = (_split(project, task, project.config.records_of(task)) for task in project.config.settings.tasks)
    replaced = [record for own, others in splits if own for record in others]
    return merged_names(project, replaced)


def merged_names(project: Project, records: list[Record]) -> list[str]:
    """Those that the default branch has just as they are."""
    if not (records and (base := default_base(project.folder.tree.repo))):
        return []
    merged = project.folder.at_commit(base)
    # Hashing them together takes one process.
    project.folder.tree.object_ids([file for record in records if (file := project.folder.file(record.origin.file))])
    return [
        record.name for record in records if merged.blob(record.origin.file) == project.folder.blob(record.origin.file)
    ]


def left_out(names: list[str]) -> Iterator[Finding]:
    if names:
        message = f"The merged records of earlier judges are left out: {listing(names)}."
        yield finding("past-records", message, "To judge one, name it.", severity="note")


def uncovered_judges(project: Project, records: list[Record]) -> Iterator[Finding]:
    """Otherwise a verdict on an earlier judge would pass for one on the edit just made."""
    for task in project.config.settings.tasks:
        own, others = _split(project, task, records)
        if others and not own:
            names = listing(record.name for record in others)
            message = f"The judge of {quote(task)} is not the one that was measured in {names}."
            fix = f"To judge a change to it, run {command('evalgate', 'check', '--base', 'origin/main')}."
            yield finding("other-judge", message, fix, project.config.origin.at("tasks", task, "judge"), "warning")
