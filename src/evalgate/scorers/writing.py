"""A scored run as the two tables that `check` reads."""

import hashlib
import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from evalgate.model.score import ScoreSummary
from evalgate.model.task import IDENTITIES
from evalgate.scorers.scoring import Scored, reason_of
from evalgate.tables.cells import header_key
from evalgate.tables.write import write_table

_AMOUNTS = ("cost", "latency")
_NOT_COPIED = {"id", "expected", *IDENTITIES, *(f"{name}_sha256" for name in IDENTITIES)}
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def write_tables(
    summary: ScoreSummary, scored: Scored, results: Path | None, cases: Path | None, with_identity: bool
) -> None:
    # This reads the cases' further fields, whose faults must show before anything is written.
    digests = _case_digests(summary, scored) if scored.manifest.whole_rows and with_identity else []
    if results:
        _write_results(results, summary, scored, digests)
    if cases:
        _write_cases(cases, scored, digests)


def _case_digests(summary: ScoreSummary, scored: Scored) -> list[str]:
    """What was asked of each case. They differ for another evaluator or expected value, so `check` notices.

    `check` counts equal digests as one unit, so the id stands in only for a case that has no input.
    """
    questions = (
        [summary.evaluator_revision, case.get("input") or {"id": name}, case["expected"]]
        for name, case in zip(scored.manifest.ids, scored.manifest.whole_rows, strict=True)
    )
    return [hashlib.sha256(_canonical(question).encode()).hexdigest() for question in questions]


def _identity_column(digests: list[str]) -> list[str]:
    return ["input_sha256"] if digests else []


def _write_results(path: Path, summary: ScoreSummary, scored: Scored, digests: list[str]) -> None:
    records = scored.predictions.whole_rows
    amounts = [key for key in _AMOUNTS if any(key in record for record in records)]

    def rows() -> Iterator[dict[str, Any]]:
        for case, (record, outcome) in enumerate(zip(scored.order, scored.outcomes, strict=True)):
            row: dict[str, Any] = {
                "id": scored.manifest.ids[case],
                "verdict": "pass" if outcome is True else "fail",
                "reason": reason_of(outcome),
                "candidate_revision": summary.candidate_revision,
                "input_sha256": digests and digests[case],
            }
            for key in amounts:
                row[key] = records[record].get(key)
            yield row

    columns = ["id", "verdict", "reason", *amounts, "candidate_revision", *_identity_column(digests)]
    write_table(path, columns, rows())


def _write_cases(path: Path, scored: Scored, digests: list[str]) -> None:
    """The cases' further fields come along, for groups, partitions and slices."""
    manifest = scored.manifest
    keys = dict.fromkeys(chain.from_iterable(manifest.whole_rows))
    further = [key for key in keys if header_key(key) not in _NOT_COPIED]
    rows = (
        case | {"id": manifest.ids[row], "input_sha256": digests and digests[row]}
        for row, case in enumerate(manifest.whole_rows)
    )
    write_table(path, ["id", *further, *_identity_column(digests)], rows)
