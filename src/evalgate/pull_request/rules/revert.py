"""A return to an earlier judge brings that judge's own record, which is judged again by today's rules."""

from evalgate.model.comparison import Pin
from evalgate.model.config import Record
from evalgate.pull_request.change import Change
from evalgate.pull_request.rules.judge import JudgeEdit
from evalgate.records.active import (
    active_fingerprint,
    commit_of_record,
    latest,
    records_of_active_judge,
    records_of_judge,
)
from evalgate.records.baseline import stored_baseline


def restored_record(change: Change, edit: JudgeEdit) -> Record | None:
    """The restored judge's qualification, as a comparison with today's judge on today's cases."""
    if edit.new is None or edit.successor is None or edit.new.fingerprint == edit.old.fingerprint:
        return None
    base = change.base
    own = records_of_judge(base, edit.task, edit.new.fingerprint)
    record = latest(base, [item for item in own if item.comparison.is_qualification])
    if record is None or not _was_active(change, edit, record):
        return None
    return record.with_keys(
        task=edit.successor,
        decision=f"Return to the judge that {record.name} qualified.",
        baseline=stored_baseline(change.head, base, edit.task),
        cases=Pin(blob=base.folder.blob(base.terms(edit.task).task.cases)),
        pool=None,  # its labels were chosen against another baseline
        requirements={},  # what it once claimed over the judge before it is not claimed again
    )


def _was_active(change: Change, edit: JudgeEdit, record: Record) -> bool:
    """A comparison that merged without its judge was only an experiment, and authorises nothing later."""
    commit = commit_of_record(change.base, record)
    then = change.base.at_commit(commit) if commit else None
    if then is None or (stored := then.config.records.get(record.name)) is None:
        return False
    return active_fingerprint(then, stored.comparison.task) == stored.comparison.candidate.fingerprint


def reverted_records(change: Change, edit: JudgeEdit) -> set[str]:
    """Those of the judge that is undone, which `git revert` deletes along with it."""
    return {record.name for record in records_of_active_judge(change.base, edit.task)}
