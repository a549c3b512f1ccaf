"""What can be wrong, and the two ways in which a command stops."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

Code = Literal[
    # Configuration
    "invalid-yaml",
    "duplicate-key",
    "unknown-key",
    "missing-key",
    "invalid-value",
    "dangling-name",
    "unfit-rule",
    "empty-policy",
    "missing-file",
    "limit-exceeded",
    "no-comparison",
    "usage",
    "unprotected-judge",
    "single-approver",
    "weak-policy",
    # Evidence
    "unresolved-pin",
    "unreadable-table",
    "unreadable-export",
    "missing-column",
    "unreadable-value",
    "reference-as-outcome",
    "duplicate-case",
    "duplicate-result",
    "missing-result",
    "unplanned-case",
    "identity-mismatch",
    "fingerprint-mismatch",
    "revision-mismatch",
    "incomplete-execution",
    "outcome-mismatch",
    "too-many-exclusions",
    "too-many-unresolved",
    "partition-leak",
    "unmeasurable",
    "possible-grouping",
    "unused-column",
    "pool-gap",
    "failure-flag",
    "selected-labels",
    "other-criteria",
    # Changes
    "not-pinned",
    "fragile-pin",
    "stale-pin",
    "stale-results",
    "cases-changed",
    "unqualified-change",
    "policy-loosened",
    "record-rechecked",
    "judge-adopted",
    "judged-by",
    "other-judge",
    "past-records",
    "base-broken",
    "check-skipped",
    "holdout-leak",
    "holdout-spent",
    "pool-changed",
    "pool-leak",
]
Severity = Literal["error", "warning", "note"]


class Place(Struct, frozen=True):
    """A spot in a file. The path is relative to the folder of `evalgate.yaml`."""

    file: str | None = None
    line: int | None = None
    column: int | None = None


NOWHERE = Place()


class Example(Struct, frozen=True):
    """One of the rows behind a finding. A sealed holdout leaves out `id` and `value`."""

    file: str
    line: int | None
    id: str | None = None
    value: str | None = None


class Finding(Struct, frozen=True, kw_only=True):
    """Where, what and how to fix it. Text from files stands in code spans."""

    code: Code
    severity: Severity
    message: str
    fix: str = ""
    file: str | None = None
    line: int | None = None
    column: int | None = None
    count: int | None = None
    examples: tuple[Example, ...] = ()

    @property
    def place(self) -> Place:
        return Place(self.file, self.line, self.column)


def finding(code: Code, message: str, fix: str = "", at: Place = NOWHERE, severity: Severity = "error") -> Finding:
    return Finding(code=code, severity=severity, message=message, fix=fix, file=at.file, line=at.line, column=at.column)


def skipped_check(question: str, cause: str, fix: str, at: Place) -> Finding:
    """For a check against history that the change did not break and cannot mend. So it does not block."""
    return finding("check-skipped", f"It was not checked {question}: {cause}.", fix, at, "warning")


def errors(findings: Iterable[Finding]) -> list[Finding]:
    return [item for item in findings if item.severity == "error"]


class InvalidInputError(Exception):
    """Bad configuration, evidence or usage: exit 2."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(" ".join(item.message for item in findings))
        self.findings = list(findings)


class SurroundingsError(Exception):
    """Git, the disk or a service failed, so there is no decision: exit 5. The message holds the remedy."""


def invalid(code: Code, message: str, fix: str = "", at: Place = NOWHERE) -> InvalidInputError:
    return InvalidInputError(finding(code, message, fix, at))


def missing_extra(purpose: str, extra: str, package: str) -> SurroundingsError:
    return SurroundingsError(
        f"{purpose} needs the `{extra}` extra. Run `pip install {package}` where evalgate is installed."
    )
