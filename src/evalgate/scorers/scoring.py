"""From two files to a summary. Invalid input gets no score."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, TypeVar

from evalgate.model.findings import Finding, InvalidInputError, Place, finding, invalid
from evalgate.model.score import FailedCase, ScoreSummary
from evalgate.model.text import quote
from evalgate.scorers.contract import BadExpectationError, Fail
from evalgate.scorers.coverage import pair
from evalgate.scorers.envelope import MANIFEST, PREDICTIONS, Envelope, read_bytes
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
        if 0 <= minimum <= 1 and "_" not in text:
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
    scored = _judge(summary, installed, manifest, predictions) if installed and manifest and predictions else None
    if scored:
        summary.passed = scored.outcomes.count(True)
        summary.accepted = minimum <= Fraction(summary.passed, len(scored.outcomes))
        summary.decision = "accepted" if summary.accepted else "rejected"
        failed = (item for item in zip(scored.manifest.ids, scored.outcomes, strict=True) if item[1] is not True)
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


def _judge(summary: ScoreSummary, installed: Installed, manifest: Envelope, predictions: Envelope) -> Scored | None:
    if not manifest.ids:
        at = Place(manifest.file)
        summary.findings.append(finding("unreadable-table", "The manifest has no cases.", "Add some.", at))
    if predictions.revision:
        fix = "Give this candidate's predictions, or correct `--candidate-revision`."
        predictions.check_revision("candidate_revision", summary.candidate_revision, fix)
    predictions.check_revision("dataset_revision", manifest.revision, "Run the candidate on this manifest.")
    manifest.check_revision("evaluator_revision", installed.revision, "Score it with that evaluator.")
    order, summary.coverage = pair(manifest, predictions)
    evaluator, outcomes = installed.evaluator, list[bool | Fail]()
    bad_expected, bad_actual, senseless = dict[int, str](), dict[int, str](), dict[int, str]()
    batches = zip_longest(
        manifest.batches(evaluator.expected, range(len(manifest.ids)), bad_expected),
        predictions.batches(evaluator.actual, order or range(len(predictions.ids)), bad_actual),
    )
    with evaluator_code(installed.revision):
        # Once the input is known to be invalid, the rest is only read, so that all is reported at once.
        for expected, actual in batches:
            if not (summary.findings or bad_expected or bad_actual):
                _check_batch(evaluator.check, zip(expected, actual, strict=True), manifest.ids, outcomes, senseless)
    name, advice = quote(installed.revision), f"Write it as the package {quote(installed.package)} describes."
    for file, faults, problem, fix in (
        (manifest, bad_expected, f"no `expected` that {name} can read", evaluator.expected_help or advice),
        (manifest, senseless, f"an `expected` that {name} refuses", evaluator.expected_help or advice),
        (predictions, bad_actual, f"no `actual` that {name} can read", evaluator.actual_help or advice),
    ):
        file.flag("unreadable-value", sorted(filter(file.ids.__getitem__, faults)), problem, fix, faults.get)
    return None if summary.findings else Scored(manifest, predictions, order, outcomes)


def _check_batch(
    check: Callable[[Any, Any], bool | Fail],
    pairs: Iterable[tuple[Any, Any]],
    ids: list[str],
    outcomes: list[bool | Fail],
    senseless: dict[int, str],
) -> None:
    """Adds to the last two."""
    for expected, actual in pairs:
        try:
            outcome = check(expected, actual)
            if outcome is not True and not isinstance(outcome, (Fail, bool)):
                raise TypeError(f"check returned a {type(outcome).__name__}, not True, False or a Fail")
        except BadExpectationError as error:
            outcome, senseless[len(outcomes)] = False, str(error)
        except BaseException as error:
            error.add_note(f"on the case {quote(ids[len(outcomes)])}")
            raise
        outcomes.append(outcome)
