"""Which comparisons, and which faults of the configuration, concern a change."""

from msgspec import structs

from evalgate.model.comparison import Comparison
from evalgate.model.config import SETTINGS_FILE, Record
from evalgate.model.findings import Finding, finding
from evalgate.model.task import Task, labels_path
from evalgate.model.text import listing
from evalgate.pool.files import table_blobs
from evalgate.pull_request.change import Change
from evalgate.records.resolve import pinned_files


def touched_records(change: Change) -> list[Record]:
    """Those that the change adds or edits, or whose unpinned files it edits."""
    records = change.head.config.records.values()
    return [record for record in records if is_edited(change, record) or _has_edited_files(change, record)]


def is_edited(change: Change, record: Record) -> bool:
    """A record that only follows its task's new name or folder is still the same record."""
    old = change.base.config.records.get(record.name)
    if old is None or not is_same_record(change, old, record):
        return True
    is_carried = change.is_moved or old.comparison.task != record.comparison.task
    return not is_carried and change.head.folder.locate(record.origin.file) in change.changed


def is_same_record(change: Change, old: Record, new: Record) -> bool:
    if old.comparison == new.comparison and not change.is_moved:
        return True
    if change.successors.get(old.comparison.task) != new.comparison.task:
        return False
    return _portable(old) == _portable(new)


def _portable(record: Record) -> Comparison:
    """Without the task's name, and the paths that a blob pin makes irrelevant."""
    for role, arm in record.comparison.arms.items():
        if arm.blob:
            record = record.with_keys(**{role: structs.replace(arm, path=None)})
    return record.with_keys(task="").comparison


def _has_edited_files(change: Change, record: Record) -> bool:
    if record.comparison.candidate.path is None:  # a waiver with no results reads nothing
        return False
    task = change.head.config.settings.tasks.get(record.comparison.task)
    files = pinned_files(record, task.cases if task else "").values()
    return any(path and not (pin.rev or pin.blob) and change.touches(path) for path, pin in files)


def configuration_findings(change: Change, records: list[Record]) -> list[Finding]:
    """A fault that the base already has blocks only what needs that file."""
    inherited = set(change.base.config.findings)
    needed = {record.origin.file for record in records} | _needed_policies(change, records)
    relevant = []
    for item in change.head.config.findings:
        file = item.file or SETTINGS_FILE
        # Without sound settings, nobody can tell whether a judge was touched.
        breaks_settings = item.severity == "error" and not file.startswith(("policies/", "comparisons/"))
        if item not in inherited or file in needed or breaks_settings or change.touches(file):
            relevant.append(_with_way_out(change, item))
    if change.repaired:
        message = (
            f"The base is broken in {listing(change.repaired)}. "
            "This change repairs it, and is compared with the last version that worked."
        )
        relevant.append(finding("base-broken", message, severity="warning"))
    return relevant


def _with_way_out(change: Change, item: Finding) -> Finding:
    """To correct a merged record would have it judged again, under terms that it was never meant for."""
    is_merged = any(record.origin.file == item.file for record in change.base.config.records.values())
    if item.severity != "error" or not (item.file and is_merged) or change.touches(item.file):
        return item
    fix = f"{item.fix} If this merged comparison no longer fits its task, delete it, which needs an approval."
    return structs.replace(item, fix=fix)


def _needed_policies(change: Change, records: list[Record]) -> set[str]:
    """The policy files of the tasks that are judged, edited, or given other cases or another pool."""
    old_tasks, head = change.base.config.settings.tasks, change.head.config
    judged = {record.comparison.task for record in records}
    broken = {item.file for item in head.findings}
    needed = set()
    for name, task in head.settings.tasks.items():
        file = head.policy_files.get(task.policy)
        if file is None or file not in broken:
            continue
        if name in judged or task != old_tasks.get(name) or change.touches(task.cases) or _edits_pool(change, task):
            needed.add(file)
    return needed


def _edits_pool(change: Change, task: Task) -> bool:
    if task.pool is None:
        return False
    has_other_tables = table_blobs(change.base.folder, task.pool) != table_blobs(change.head.folder, task.pool)
    return has_other_tables or change.touches(labels_path(task.pool))
