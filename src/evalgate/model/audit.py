"""What `evalgate audit` reports."""

from datetime import date
from typing import Literal

from msgspec import Struct

from evalgate.model.findings import Finding

CheckCode = Literal[
    "model-not-pinned",
    "human-concordance",
    "metric-inflation",
    "judge-unqualified",
    "stale-labels",
    "coverage-gap",
    "ceiling-bunching",
    "annotation-lag",
    "self-preference",
    "verbosity-bias",
]
CheckStatus = Literal["ok", "finding", "not_measured"]
CheckSeverity = Literal["high", "medium"]


class CheckFigure(Struct, kw_only=True):
    """What was measured, and the limit that the task's `audit` section sets under `key`."""

    name: str
    estimate: float | None
    lower: float | None = None
    upper: float | None = None
    limit: float
    key: str


class Check(Struct, kw_only=True):
    """`severity` is what a finding weighs. `needs` has the columns and keys that would allow a measurement.

    `cases` are the ones to relabel, and never those of a sealed holdout.
    """

    task: str
    code: CheckCode
    status: CheckStatus
    severity: CheckSeverity
    message: str
    action: str | None = None
    needs: list[str] = []
    figure: CheckFigure | None = None
    cases: list[str] = []


class HistoryRow(Struct, frozen=True, omit_defaults=True):
    """`stored_run` is the same in rows that were computed from the same stored files."""

    date: date
    eval_score: float | None
    human_score: float | None
    fingerprint: str | None = None
    stored_run: str | None = None


class FingerprintChange(Struct, frozen=True):
    """The judge's fingerprint before and from that date."""

    date: date
    before: str
    after: str


class Trend(Struct, kw_only=True):
    """The history from `start` to the audit's date."""

    file: str
    start: date
    rows: list[HistoryRow]
    judge_changes: list[FingerprintChange]


class Bin(Struct):
    """The shares of the judge's answers, and of the references, in one range of scores or one outcome."""

    label: str
    judge: float
    references: float | None


class AuditedResults(Struct, kw_only=True):
    """`comparison` is null for `--results`. The cases are those that the task still has."""

    comparison: str | None
    path: str
    cases: int
    units: int
    distribution: list[Bin]


class TaskAudit(Struct, kw_only=True):
    name: str
    description: str | None
    model: str | None
    fingerprint: str | None
    labelled_by: str | None
    results: AuditedResults | None
    trend: Trend | None


class Audit(Struct, kw_only=True):
    """A task with invalid evidence has `findings`, and no checks."""

    schema_version: Literal[1] = 1
    as_of: date
    exit_code: int
    findings: list[Finding]
    checks: list[Check]
    tasks: list[TaskAudit]
