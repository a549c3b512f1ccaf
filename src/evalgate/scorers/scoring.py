"""From two files to a summary. Invalid input gets no score."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from evalgate.model.findings import Finding, InvalidInputError, Place, finding, invalid
from evalgate.model.score import FailedCase, ScoreSummary
from evalgate.model.text import quote
from evalgate.scorers.contract import BadExpectationError, Fail
from evalgate.scorers.coverage import pair
from evalgate.scorers.envelope import MANIFEST, PREDICTIONS, Envelope
from evalgate.scorers.parsing import read_bytes
from evalgate.scorers.registry import Installed, evaluator_code, load, name_of

Value = TypeVar("Value")
_LISTED_FAILURES = 10


@dataclass(frozen=True)
class Scored:
    """`order` and `outcomes` have each case's record and result, in the manifest's order."""

    manifest: Envelope
    predictions: Envelope
    order: Sequence[int]
    outcomes: list[bool | Fail]


def reason_of(outcome: bool | Fail) -> str:
    return str(outcome.reason)[:500] if isinstance(outcome, Fail) else ""


def read_minimum(text: str) -> Decimal:
    """Exactly as typed, so that no rounding decides a score that is at the minimum."""
    with suppress(ArithmeticError):
        minimum = Decimal(text.strip().removesuffix("%") + ("e-2" if "%" in text else ""))
        if 0 <= minimum <= 1:
            return minimum
    raise invalid("usage", f"{quote(text)} is not a score from 0 to 1.", "Write it as `0.9` or `90%`.")


def score(
    revision: str, manifest_path: Path, predictions_path: Path, candidate: str, minimum: Decimal
) -> tuple[ScoreSummary, Scored | None]:
    summary = ScoreSummary(
        benchmark=name_of(revision),
        evaluator_revision=revision,
        candidate_revision=candidate,
        minimum_score=float(minimum),
    )
    findings = summary.findings
    installed = _gather(findings, partial(load, revision))
    manifest = predictions = None
    if (data := _gather(findings, partial(read_bytes, manifest_path))) is not None:
        summary.manifest_sha256 = hashlib.sha256(data).hexdigest()
        manifest = _gather(findings, partial(Envelope, str(manifest_path), data, MANIFEST, findings))
    if (data := _gather(findings, partial(read_bytes, predictions_path))) is not None:
        summary.predictions_sha256 = hashlib.sha256(data).hexdigest()
        predictions = _gather(findings, partial(Envelope, str(predictions_path), data, PREDICTIONS, findings))
    if installed:
        summary.evaluator_sha256 = installed.sha256
        summary.evaluator_package = installed.package
        summary.evaluator_package_version = installed.package_version
    if manifest:
        summary.dataset_revision = manifest.revision or None
    scored = (
        _judge(summary, installed, manifest, predictions) if installed and manifest and predictions else None
    )
    if scored:
        summary.passed = scored.outcomes.count(True)
        summary.accepted = minimum <= Fraction(summary.passed, len(scored.outcomes))
        summary.decision = "accepted" if summary.accepted else "rejected"
        failed = (
            item for item in zip(scored.manifest.ids, scored.outcomes, strict=True) if item[1] is not True
        )
        summary.failures = [
            FailedCase(name[:200], reason_of(outcome)) for name, outcome in islice(failed, _LISTED_FAILURES)
        ]
    return summary, scored


def _gather(findings: list[Finding], step: Callable[[], Value]) -> Value | None:
    try:
        return step()
    except InvalidInputError as error:
        findings.extend(error.findings)
        return None


def _judge(
    summary: ScoreSummary, installed: Installed, manifest: Envelope, predictions: Envelope
) -> Scored | None:
    evaluator = installed.evaluator
    if not manifest.ids:
        at = Place(manifest.file)
        summary.findings.append(finding("unreadable-table", "The manifest has no cases.", "Add some.", at))
    if predictions.revision:
        fix = "Give this candidate's predictions, or correct `--candidate-revision`."
        predictions.check_revision("candidate_revision", summary.candidate_revision, fix)
    predictions.check_revision("dataset_revision", manifest.revision, "Run the candidate on this manifest.")
    manifest.check_revision("evaluator_revision", installed.revision, "Score it with that evaluator.")
    order, summary.coverage = pair(manifest, predictions)
    expected = manifest.values(installed, evaluator.expected, evaluator.expected_help)
    actual = predictions.values(installed, evaluator.actual, evaluator.actual_help)
    if summary.findings:
        return None
    outcomes = _outcomes(installed, manifest, expected, map(actual.__getitem__, order))
    return None if summary.findings else Scored(manifest, predictions, order, outcomes)


def _outcomes(
    installed: Installed, manifest: Envelope, expected: list[Any], actual: Iterable[Any]
) -> list[bool | Fail]:
    check = installed.evaluator.check
    outcomes: list[bool | Fail] = []
    senseless: dict[int, str] = {}
    with evaluator_code(installed.revision):
        for wanted, given in zip(expected, actual, strict=True):
            try:
                outcome = check(wanted, given)
                if outcome is not True and not isinstance(outcome, (Fail, bool)):
                    raise TypeError(f"check returned a {type(outcome).__name__}, not True, False or a Fail")
            except BadExpectationError as error:
                outcome, senseless[len(outcomes)] = False, str(error)
            except BaseException as error:
                error.add_note(f"on the case {quote(manifest.ids[len(outcomes)])}")
                raise
            outcomes.append(outcome)
    problem = f"an `expected` that {quote(installed.revision)} refuses"
    fix = f"Correct the manifest. {installed.evaluator.expected_help}".strip()
    manifest.flag("unreadable-value", senseless, problem, fix, senseless.get)
    return outcomes
