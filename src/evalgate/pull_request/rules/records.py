"""Rules on comparisons: how a new one is pinned and paired, and what may happen to the stored ones."""

from collections.abc import Iterator

from evalgate.config.workspace import Project
from evalgate.git.history import ever_held, is_ancestor
from evalgate.model.comparison import Comparison, Pin
from evalgate.model.config import Record
from evalgate.model.findings import Finding, Place, finding
from evalgate.model.text import command, quote
from evalgate.pull_request.change import Change
from evalgate.pull_request.loosening import loosened
from evalgate.pull_request.scope import is_edited, is_same_record
from evalgate.records.active import active_fingerprint
from evalgate.records.baseline import is_same_judge, qualification_before_waiver
from evalgate.records.evaluate import Judgement
from evalgate.records.resolve import as_run, pinned_blob, pinned_files


def waiver_names_its_judge(project: Project, record: Record) -> list[Finding]:
    comparison = record.comparison
    if not comparison.waiver or comparison.candidate.fingerprint or not active_fingerprint(project, comparison.task):
        return []
    message = "A waiver covers one judge, and this candidate has no `fingerprint`."
    fix = f"Run {command('evalgate', 'pin', record.name)}."
    return [finding("missing-key", message, fix, record.origin.at("candidate"))]


def qualification_is_pinned(change: Change, record: Record) -> list[Finding]:
    """So that the record keeps its meaning after the pull request has merged, even by a squash."""
    comparison = record.comparison
    if comparison.phase != "qualification" or comparison.waiver or comparison.task not in change.predecessors:
        return []
    files = pinned_files(record, change.head.terms(comparison.task).task.cases)
    return [item for key, (path, pin) in files.items() if (item := _check_pin(change, record, key, path, pin))]


def _check_pin(change: Change, record: Record, key: str, path: str, pin: Pin) -> Finding | None:
    repo = change.head.folder.tree.repo
    if not pin.is_pinned:
        when = "" if is_edited(change, record) else " in a pull request of its own first"
        message = f"`{key}` is not pinned, so this record could change later."
        return finding("not-pinned", message, f"Run {change.command('pin', record.name)}{when}.", record.origin.at(key))

    if pin.rev and repo.commit(pin.rev) and not is_ancestor(repo, pin.rev, change.base_commit):
        repo.refuse_if_shallow(f"the history between the base and {quote(pin.rev)}")
        message = f"The commit {quote(pin.rev[:12])} is not in the base, and a squash merge would lose it."
        fix = f"Run {change.command('pin', record.name)}, which pins the file itself."
        return finding("fragile-pin", message, fix, record.origin.at(key, "rev"))

    if pin.blob is None or (todays_blob := change.head.folder.blob(path)) == pin.blob:
        return None
    at = record.origin.at(key, "blob")
    if key == "candidate" and todays_blob:
        message = f"{quote(path)} has changed since it was pinned."
        return finding("stale-pin", message, f"Run {change.command('pin', record.name)}.", at)
    if key == "candidate":
        message = f"{quote(path)} is not part of this change."
        return finding("stale-pin", message, "Commit it. If Git ignores it, use `git add --force`.", at)
    if repo.describe(pin.blob) and not _outlives_merge(change, path, pin.blob):
        repo.refuse_if_shallow(f"the history of {quote(path)}")
        message = f"The pinned version of {quote(path)} is not in the base, and a squash merge would lose it."
        return finding("fragile-pin", message, f"Run {change.command('pin', record.name)}.", at)
    return None


def _outlives_merge(change: Change, path: str, blob: str) -> bool:
    base = change.base
    # Asking the base's files and records first saves a walk through its history.
    if base.folder.blob(path) == blob:
        return True
    for record in base.config.records.values():
        if any(pin.blob == blob for _, pin in pinned_files(record, "").values()):
            return True
    return ever_held(base.folder.tree.repo, change.base_commit, blob)


def baseline_is_on_record(change: Change, judgement: Judgement) -> Iterator[Finding]:
    """Any other baseline than the last qualified judge's own answers is a loosening."""
    record = judgement.record
    comparison, at = record.comparison, record.origin.at("baseline")
    if judgement.baseline_objection:
        yield loosened(judgement.baseline_objection, at)
    task = change.predecessors.get(comparison.task)
    if task is None or comparison.baseline is None or not comparison.is_qualification:
        return
    qualification = qualification_before_waiver(change.base, task)
    if qualification and not is_same_judge(comparison.baseline, qualification.comparison.candidate):
        words = (
            f"the baseline of {quote(record.name)} is not the last qualified judge, from {quote(qualification.name)}"
        )
        yield loosened(words, at)


def stored_records_stay(change: Change, reverted: set[str]) -> Iterator[Finding]:
    """They are the memory of spent looks and waivers. A revert may take the `reverted` ones along."""
    base, head = change.base.config, change.head.config
    added = [record for record in head.records.values() if record.name not in base.records]
    broken = {item.file for item in base.findings}
    for name, old in base.records.items():
        new = head.records.get(name)
        if (new and is_same_record(change, old, new)) or old.origin.file in broken:
            continue
        is_sealed = old.comparison.task in base.sealed_tasks
        if not is_sealed and (old.comparison.phase != "qualification" or (new is None and name in reverted)):
            continue
        if new is None and not any(is_same_record(change, old, renamed) for renamed in added):
            yield loosened(f"stored comparison {quote(name)} dropped", Place(old.origin.file))
        elif new and (_says_something_else(old.comparison, new.comparison) or _is_read_otherwise(change, old, new)):
            yield loosened(f"stored comparison {quote(name)} replaced", new.origin.at())


def _says_something_else(old: Comparison, new: Comparison) -> bool:
    was, now = old.candidate, new.candidate
    has_other_candidate = was.is_pinned and (was.rev, was.blob, was.fingerprint) != (now.rev, now.blob, now.fingerprint)
    has_other_waiver = old.waiver is not None and old.waiver != new.waiver
    return has_other_candidate or has_other_waiver or old.phase != new.phase or old.purpose != new.purpose


def _is_read_otherwise(change: Change, old: Record, new: Record) -> bool:
    """Later judges of its task are held to a record's cases, and to its answers as it reads them."""
    base, task = change.base, old.comparison.task
    if change.successors.get(task) != new.comparison.task:
        return True
    if not old.comparison.candidate.is_pinned:
        return False
    was, now = as_run(base, old).comparison, as_run(base, new.with_keys(task=task)).comparison
    if _reading(was) != _reading(now):
        return True
    old_cases = pinned_blob(base.folder, base.config.settings.tasks[task].cases, was.cases)
    new_cases = pinned_blob(change.head.folder, change.head.config.settings.tasks[new.comparison.task].cases, now.cases)
    return was.cases.is_pinned and old_cases is not None and old_cases != new_cases


def _reading(comparison: Comparison) -> object:
    arm = comparison.candidate
    return arm.columns, arm.thresholds, arm.compose, {exclusion.id for exclusion in comparison.exclusions}
