"""Rules on tasks: the base's stay in force, and an edit of one is told."""

from collections.abc import Iterator

from msgspec import Struct

from evalgate.evidence.table_cache import TableCache
from evalgate.model.config import SETTINGS_FILE, Terms
from evalgate.model.findings import Finding, errors, finding
from evalgate.model.text import quote
from evalgate.pull_request.change import Change
from evalgate.pull_request.loosening import loosened, terms_loosenings
from evalgate.pull_request.rules.cases import review_cases
from evalgate.pull_request.rules.pool import review_pool
from evalgate.pull_request.rules.protection import protection_stays
from evalgate.records.active import active_record
from evalgate.records.evaluate import RecordRules, evaluate, judges_alike


class TasksReview(Struct, frozen=True):
    findings: list[Finding]
    # The edits that loosen nothing.
    edits: list[str]


def tasks_stay(change: Change) -> Iterator[Finding]:
    origin = change.head.config.origin
    if change.is_moved:
        old, new = change.base.folder.locate(SETTINGS_FILE), change.head.folder.locate(SETTINGS_FILE)
        yield loosened(f"the gate's settings move: {quote(old)} → {quote(new)}", origin.at())
    for name in change.base.config.settings.tasks:
        successor = change.successors.get(name)
        if successor is None:
            yield loosened(f"task {quote(name)} dropped", origin.at("tasks", name))
        elif successor != name:
            yield loosened(f"task {quote(name)} renamed to {quote(successor)}", origin.at("tasks", successor))


def review_tasks(tables: TableCache, change: Change) -> TasksReview:
    findings: list[Finding] = []
    edits: list[str] = []
    for name in change.head.config.settings.tasks:
        old, new = change.base_terms(name), change.head.config.terms(name)
        if new is None:  # its policy is broken, and this change has no need of it
            continue
        has_new_rules = old is None or not judges_alike(old, new)
        if old:
            findings += terms_loosenings(old, new)
            findings += protection_stays(change, old, new)
        if old and has_new_rules:
            edits.append(f"edits the policy or the settings of {quote(name)}")
            findings += _recheck_record(tables, change, old, new)
        # Other rules can read the same file differently, or ask for cases that it lacks.
        has_new_path = change.is_moved or (old is not None and old.task.cases != new.task.cases)
        if has_new_rules or has_new_path or change.touches(new.task.cases):
            cases = review_cases(tables, change, old, new)
            findings += cases.findings
            edits += cases.edits
        pool_findings, pool_edits = review_pool(tables, change, old, new)
        findings += pool_findings
        edits += pool_edits
    return TasksReview(findings, edits)


def _recheck_record(tables: TableCache, change: Change, old: Terms, new: Terms) -> Iterator[Finding]:
    """Tells reviewers whether the new terms were cut to fit the judge that is running."""
    record = active_record(change.base, old.name)
    if record is None:
        return
    before = evaluate(record, RecordRules(tables=tables, project=change.base, terms=old, with_metrics=False))
    after = evaluate(record, RecordRules(tables=tables, project=change.base, terms=new, with_metrics=False))
    was, now = before.measured.replace("_", " "), after.measured.replace("_", " ")
    fate = f"stay {was}" if was == now else f"go from {was} to {now}"
    message = f"Under the edited rules, the active judge's record {quote(record.name)} would {fate}."
    if faults := errors(after.findings):
        message += f" {faults[0].message}"
    if was == "accepted" and now != "accepted":
        fix = "That judge keeps running, and `evalgate audit` will report it until it meets the new rules."
        yield finding("record-rechecked", message, fix, new.policy_origin.at(), "warning")
    else:
        yield finding("record-rechecked", message, "", new.policy_origin.at(), "note")
