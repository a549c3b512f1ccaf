"""A record whose files today's task cannot read, as after it gained a criterion or a column, is read as it was then."""

from evalgate.config.workspace import Project
from evalgate.model.config import Record
from evalgate.records.active import commit_of_record


def on_its_own_day(project: Project, record: Record) -> tuple[Project, Record] | None:
    """The project and the record in the commit that brought it in. None if its answers meant something else then."""
    commit = commit_of_record(project, record)
    then = project.at_commit(commit) if commit else None
    if then is None or (stored := then.config.records.get(record.name)) is None:
        return None
    old, new = then.config.terms(stored.comparison.task), project.config.terms(record.comparison.task)
    if old is None or new is None or (old.task.kind, old.task.scale) != (new.task.kind, new.task.scale):
        return None
    # The record may have been pinned again since.
    return then, record.with_keys(task=stored.comparison.task)
