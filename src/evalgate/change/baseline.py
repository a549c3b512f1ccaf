"""The results that a new comparison is held against."""

from collections.abc import Iterator

from evalgate.change.active import active_fingerprint, active_record, latest, records_of_active_judge
from evalgate.change.claims import results_of
from evalgate.change.loosening import loosened
from evalgate.change.proposal import Proposal
from evalgate.config.workspace import Site
from evalgate.evidence.sources import pinned_blob
from evalgate.model.comparison import Arm, Pin
from evalgate.model.findings import Finding
from evalgate.model.project import Record
from evalgate.model.text import quote


def stored_baseline(site: Site, base: Site, task: str) -> Arm | None:
    """The base's results for its judge. A waived judge that is to be qualified gets those of the one before it."""
    own = records_of_active_judge(base, task)
    is_unchanged = active_fingerprint(site, task) == active_fingerprint(base, task)
    if is_unchanged and own and all(record.comparison.waiver for record in own):
        if waived_against := next(filter(None, (record.comparison.baseline for record in own)), None):
            return waived_against
        record = latest(
            base, [r for r in base.project.records_of(task) if r.comparison.can_qualify and not r.comparison.waiver]
        )
    else:
        record = active_record(base, task)
    return record.comparison.candidate if record else None


def covers(site: Site, record: Record, cases: Pin) -> bool:
    """Whether the record is on that version of its task's cases."""
    task = site.project.settings.tasks.get(record.comparison.task)
    versions = (pinned_blob(site.folder, task.cases, pin) for pin in (record.comparison.cases, cases)) if task else ()
    return len(set(versions)) == 1


def swapped_baseline(proposal: Proposal, record: Record) -> Iterator[Finding]:
    """A weaker stand-in for the stored results would make any candidate look good."""
    comparison, base = record.comparison, proposal.base
    task = proposal.predecessor(comparison.task)
    if not (task and comparison.can_qualify and comparison.baseline and comparison.baseline.fingerprint):
        return
    stored = {
        results_of(base, old, old.comparison.candidate): old.name
        for old in base.project.records_of(task)
        if old.comparison.can_qualify
        and old.comparison.candidate.path
        and old.comparison.candidate.fingerprint == comparison.baseline.fingerprint
        and covers(base, old, comparison.cases)
    }
    if stored and results_of(proposal.head, record, comparison.baseline) not in stored:
        words = f"the baseline of {quote(record.name)} is not the run that {quote(max(stored.values()))} has on record"
        yield loosened(words, record.origin.at("baseline"))
