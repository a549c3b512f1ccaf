"""Everything that is known of one task's judge. The checks read this, and no file."""

from datetime import date
from pathlib import Path

from msgspec import Struct

from evalgate.audit.answers import JudgedCases, beside_labels, fresh_answers
from evalgate.audit.history import history_source, read_history
from evalgate.audit.labels import Labels, read_labels
from evalgate.audit.qualification import ActiveRecords, judge_active_records
from evalgate.audit.window import read_window
from evalgate.config.workspace import Project
from evalgate.evidence.table_cache import TableCache
from evalgate.model.audit import Trend
from evalgate.model.audit_settings import AuditSettings
from evalgate.model.config import Terms
from evalgate.model.findings import InvalidInputError, errors
from evalgate.model.task import Judge, Task
from evalgate.records.active import active_fingerprint


class Facts(Struct, frozen=True, kw_only=True):
    terms: Terms
    as_of: date
    fingerprint: str | None
    labels: Labels
    answers: JudgedCases | None
    records: ActiveRecords
    trend: Trend | None

    @property
    def task(self) -> Task:
        return self.terms.task

    @property
    def settings(self) -> AuditSettings:
        return self.task.audit

    @property
    def judge(self) -> Judge:
        return self.task.judge or Judge()

    @property
    def alpha(self) -> float:
        return 1 - self.terms.policy.confidence

    @property
    def high_scores_fail(self) -> bool:
        return self.judge.thresholds is not None and self.judge.thresholds.fail_from is not None

    @property
    def leniency(self) -> int:
        """The sign of a change towards the good end, in the terms of `JudgedCases.levels`."""
        return -1 if self.task.kind == "score" and self.high_scores_fail else 1

    @property
    def references(self) -> str:
        """What a message calls them."""
        return {"human": "human labels", "model": "model labels"}.get(self.task.labelled_by or "", "references")


def stored_answers(labels: Labels, records: ActiveRecords) -> JudgedCases | None:
    stored = records.latest
    if stored is None:
        return None
    faults = errors(stored.findings)
    # A record may not meet today's terms, and its results still be what the judge answered.
    if stored.cohort is None or stored.sources is None:
        if stored.record.comparison.waiver:  # it was let through with this evidence, on the record
            return None
        raise InvalidInputError(*faults)
    answers = beside_labels(labels, stored.cohort, stored.sources.arms["candidate"], stored.record.name)
    return answers if len(answers.cases) else None


def load_facts(project: Project, terms: Terms, as_of: date, results: Path | None) -> Facts:
    tables, source = TableCache(), history_source(project, terms)
    trend = read_window(project, terms, read_history(source, terms.task), as_of) if source else None
    labels = read_labels(tables, project, terms)
    records = judge_active_records(tables, project, terms.name)
    answers = fresh_answers(tables, project, terms, labels, results) if results else stored_answers(labels, records)
    fingerprint = active_fingerprint(project, terms.name)
    return Facts(
        terms=terms, as_of=as_of, fingerprint=fingerprint, labels=labels, answers=answers, records=records, trend=trend
    )
