"""The results that a new comparison is held against."""

from collections.abc import Iterator

from evalgate.change.active import active_fingerprint, active_record, latest, records_of_active_judge
from evalgate.change.claims import results_of
from evalgate.change.loosening import loosened
from evalgate.change.proposal import Proposal
from evalgate.change.trials import load_arm
from evalgate.config.workspace import Project
from evalgate.evidence.reruns import Overlap
from evalgate.evidence.sources import pinned_blob
from evalgate.evidence.table_cache import TableCache
from evalgate.model.comparison import Arm, Pin
from evalgate.model.config import Record
from evalgate.model.findings import Finding
from evalgate.model.text import quote


def stored_baseline(project: Project, base: Project, task: str, candidate_blob: str | None = None) -> Arm | None:
    """The base's results for its judge. Against a waiver or the very same results, those of the judge before it."""
    own = records_of_active_judge(base, task)
    is_unchanged = active_fingerprint(project, task) == active_fingerprint(base, task)
    if is_unchanged and own and all(record.comparison.waiver for record in own):
        if waived_against := next(filter(None, (record.comparison.baseline for record in own)), None):
            return waived_against
        record = latest(
            base, [r for r in base.config.records_of(task) if r.comparison.can_qualify and not r.comparison.waiver]
        )
    else:
        record = active_record(base, task)
        if is_unchanged and record and candidate_blob and record.comparison.candidate.blob == candidate_blob:
            return record.comparison.baseline or record.comparison.candidate
    return record.comparison.candidate if record else None


def covers(project: Project, record: Record, cases: Pin) -> bool:
    """Whether the record is on that version of its task's cases."""
    task = project.config.settings.tasks.get(record.comparison.task)
    versions = (
        (pinned_blob(project.folder, task.cases, pin) for pin in (record.comparison.cases, cases)) if task else ()
    )
    return len(set(versions)) == 1


def swapped_baseline(tables: TableCache, proposal: Proposal, record: Record) -> Iterator[Finding]:
    """A weaker stand-in for the stored results would make any candidate look good."""
    comparison, base, arm = record.comparison, proposal.base, record.comparison.baseline
    task = proposal.predecessor(comparison.task)
    if not (task and comparison.can_qualify and arm and arm.fingerprint):
        return
    stored = {
        results_of(base, old, old.comparison.candidate): old
        for old in base.config.records_of(task)
        if old.comparison.can_qualify
        and old.comparison.candidate.path
        and old.comparison.candidate.fingerprint == arm.fingerprint
    }
    if not stored or results_of(proposal.head, record, arm) in stored:
        return
    new = load_arm(tables, proposal.head, record, arm)
    clashes = []
    for old in stored.values():
        run = new and load_arm(tables, base, old, old.comparison.candidate)
        overlap = Overlap(new, run) if new and run else None
        words = f"the baseline of {quote(record.name)} is not the run that {quote(old.name)} has on record"
        if overlap and overlap.changed:
            clashes.append(f"{words}: it differs on {overlap.changed:,} of their {overlap.cases:,} shared cases")
        elif overlap and overlap.cases:
            return
        elif covers(base, old, comparison.cases):
            clashes.append(words)
    yield from (loosened(words, record.origin.at("baseline")) for words in clashes[-1:])
