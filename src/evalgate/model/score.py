"""What `score` reports. The summary's JSON Schema is generated from it."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from evalgate.model.findings import Finding


class CaseCounts(Struct, kw_only=True):
    """`covered` counts the cases with exactly one record, and `duplicate` the records that repeat an id."""

    cases: int
    records: int
    covered: int
    missing: int
    duplicate: int
    unexpected: int


class FailedCase(Struct):
    id: str
    reason: str


class ScoreSummary(Struct, kw_only=True):
    """One candidate under one evaluator. What invalid input left unknown is null.

    The score, `passed` over `coverage.cases`, is one more property, under the name that `benchmark` holds:
    `exact_match`, for example. Invalid input has no such property. `failures` has the first few failed cases.
    """

    schema_version: Literal[1] = 1
    decision: Literal["accepted", "rejected", "invalid_input"] = "invalid_input"
    accepted: bool = False
    benchmark: str
    minimum_score: float
    passed: int | None = None
    coverage: CaseCounts | None = None
    candidate_revision: str
    dataset_revision: str | None = None
    evaluator_revision: str
    evaluator_sha256: str | None = None
    evaluator_package: str | None = None
    evaluator_package_version: str | None = None
    manifest_sha256: str | None = None
    predictions_sha256: str | None = None
    failures: list[FailedCase] = []
    findings: list[Finding] = []

    @property
    def score(self) -> float | None:
        return None if self.passed is None or self.coverage is None else self.passed / self.coverage.cases

    def as_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = msgspec.to_builtins(self)
        head = {key: fields[key] for key in ("schema_version", "decision", "accepted", "benchmark")}
        return fields if self.score is None else head | {self.benchmark: self.score} | fields


class ListedEvaluator(Struct, kw_only=True):
    """`problem` says why an installed one cannot be used."""

    revision: str
    package: str
    package_version: str
    sha256: str | None = None
    passes_when: str | None = None
    problem: str | None = None
