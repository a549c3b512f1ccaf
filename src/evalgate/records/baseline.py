"""What a candidate is held against: the last qualified judge."""

from msgspec import structs

from evalgate.config.fingerprint import JudgeState
from evalgate.config.workspace import Project
from evalgate.model.comparison import Arm
from evalgate.model.config import Record
from evalgate.records.active import (
    active_fingerprint,
    active_record,
    earlier_fingerprints,
    latest,
    records_of_active_judge,
)


def judged_by(arm: Arm, state: JudgeState) -> Arm:
    """The arm with that judge's fingerprint, and its way of reading results."""
    judge = state.judge
    return structs.replace(arm, fingerprint=state.fingerprint, thresholds=judge.thresholds, compose=judge.compose)


def is_same_judge(first: Arm, second: Arm) -> bool:
    reads_alike = first.thresholds == second.thresholds and first.compose == second.compose
    return reads_alike and first.fingerprint == second.fingerprint


def qualification_before_waiver(base: Project, task: str) -> Record | None:
    """If the active judge has only a waiver, the last that was in use. Otherwise a waiver would lower the bar."""
    own = [record for record in records_of_active_judge(base, task) if record.comparison.can_qualify]
    if not own or any(record.comparison.is_qualification for record in own):
        return None
    qualifications = [record for record in base.config.records_of(task) if record.comparison.is_qualification]
    if len(qualifications) > 1:
        for fingerprint in earlier_fingerprints(base, task):
            if used := [record for record in qualifications if record.comparison.candidate.fingerprint == fingerprint]:
                return latest(base, used)
    return latest(base, qualifications)


def stored_baseline(project: Project, base: Project, task: str, candidate_blob: str | None = None) -> Arm | None:
    """The results that a new comparison takes as its baseline. `task` is its name in the base."""
    if qualification := qualification_before_waiver(base, task):
        return qualification.comparison.candidate
    record = active_record(base, task)
    if record is None:
        return None
    stored = record.comparison
    if active_fingerprint(project, task) == active_fingerprint(base, task):
        # Held against its own waiver or its own results, a judge would show nothing.
        if stored.waiver:
            return stored.baseline
        if candidate_blob and stored.candidate.blob == candidate_blob:
            return stored.baseline or stored.candidate
    return stored.candidate
