"""A return to an earlier judge brings that judge's own record, which is judged again by today's rules."""

from evalgate.evidence.cohort import Cohort
from evalgate.evidence.table_cache import TableCache
from evalgate.model.comparison import Pin
from evalgate.model.config import Record
from evalgate.model.findings import Finding, finding, skipped_check
from evalgate.model.text import quote
from evalgate.pull_request.change import Change
from evalgate.pull_request.rules.judge import JudgeEdit
from evalgate.records.active import latest, records_of_active_judge, records_of_judge
from evalgate.records.baseline import stored_baseline
from evalgate.records.own_day import cases_of, is_on_another_scale, was_active
from evalgate.records.recorded_answers import has_same_texts


def earlier_qualification(change: Change, edit: JudgeEdit) -> Record | None:
    """The record of the judge that the change restores."""
    if edit.new is None or edit.successor is None or edit.new.fingerprint == edit.old.fingerprint:
        return None
    own = records_of_judge(change.base, edit.task, edit.new.fingerprint)
    record = latest(change.base, [item for item in own if item.comparison.is_qualification])
    return record if record and was_active(change.base, record) else None


def as_of_today(change: Change, edit: JudgeEdit, record: Record) -> Record:
    """That qualification, as a comparison with today's judge on today's cases."""
    base = change.base
    return record.with_keys(
        task=edit.successor,
        decision=f"Return to the judge that {record.name} qualified.",
        baseline=stored_baseline(change.head, base, edit.task),
        cases=Pin(blob=base.folder.blob(base.terms(edit.task).task.cases)),
        pool=None,  # its labels were chosen against another baseline
        requirements={},  # what it once claimed over the judge before it is not claimed again
    )


def about_its_answers(tables: TableCache, change: Change, record: Record, cohort: Cohort) -> Finding | None:
    """An error unless they are about today's texts and on today's scale. A warning if nothing can tell."""
    if is_on_another_scale(tables, change.base, record, cohort):
        return _outdated(record)
    if record.comparison.cases.blob == cohort.table.raw.source.key:
        return None
    then = cases_of(tables, change.base, record)
    if then is None:
        return skipped_check(
            f"whether the answers of {quote(record.name)} are about today's texts",
            "that version of the cases cannot be read",
            "If cases have been rewritten since, run the restored judge again.",
            record.origin.at("cases"),
        )
    rows = then.ids.rows_of(cohort.cases.ids)
    is_same = has_same_texts(cohort, then.table, then.rows[rows])
    return None if is_same[rows >= 0].all() else _outdated(record)


def _outdated(record: Record) -> Finding:
    message = f"Since {quote(record.name)}, cases have been rewritten, or the task's answers have another meaning."
    fix = "To qualify the restored judge, run it again."
    return finding("cases-changed", message, fix, record.origin.at("cases"))


def reverted_records(change: Change, edit: JudgeEdit) -> set[str]:
    """Those of the judge that is undone, which `git revert` deletes along with it."""
    return {record.name for record in records_of_active_judge(change.base, edit.task)}
