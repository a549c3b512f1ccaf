"""Old results that were sorted or saved again, and so got past the ledger of files."""

from collections.abc import Iterator
from contextlib import suppress

from evalgate.change.active import active_fingerprint, records_of_active_judge
from evalgate.change.claims import results_of, stale_results
from evalgate.change.trials import load_arm
from evalgate.config.fingerprint import run_part
from evalgate.config.workspace import Project
from evalgate.evidence.reruns import Overlap
from evalgate.evidence.table_cache import TableCache
from evalgate.model.comparison import Arm
from evalgate.model.config import Record
from evalgate.model.findings import Finding, InvalidInputError
from evalgate.model.text import quote


def copied_results(tables: TableCache, head: Project, base: Project, task: str, record: Record) -> Iterator[Finding]:
    """A new judge whose rows are those of an earlier one. `task` is its name in the base."""
    comparison, replaced = record.comparison, active_fingerprint(base, task)
    candidate, baseline = comparison.candidate, comparison.baseline
    if not (comparison.can_qualify and replaced and candidate.fingerprint) or comparison.waiver or candidate.reran:
        return
    if run_part(candidate.fingerprint) == run_part(replaced):
        return
    runs = [(base, old, arm) for old, arm in _runs_at_hand(base, task, candidate)]
    runs += [(head, record, baseline)] if baseline else []
    new, own = load_arm(tables, head, record, candidate), results_of(head, record, candidate)
    for results, (project, owner, arm) in {results_of(*run): run for run in reversed(runs)}.items():
        # Another column of a wide sheet is another run.
        old = load_arm(tables, project, owner, arm) if new and own and results and own[1] == results[1] else None
        with suppress(InvalidInputError):  # two unused columns of one name cannot be compared
            if new and old and (overlap := Overlap(new, old)).is_copy(tables):
                cause = f"on {overlap.cases:,} cases they are just what another judge said in {quote(arm.path)}"
                yield stale_results(record, "candidate", cause, is_unsure=owner is record)
                return


def _runs_at_hand(base: Project, task: str, candidate: Arm) -> Iterator[tuple[Record, Arm]]:
    """The last two judges' runs, and the one that the candidate overwrote. Reading every run would take too long."""
    active = records_of_active_judge(base, task)
    overwritten = base.folder.blob(candidate.path or "")
    for record in base.config.records_of(task):
        for arm in record.comparison.arms.values():
            is_near = record in active or (overwritten and arm.blob == overwritten)
            if is_near and run_part(arm.fingerprint or "") != run_part(candidate.fingerprint or ""):
                yield record, arm
