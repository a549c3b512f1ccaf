"""Pairs each case with its one record."""

from collections.abc import Sequence
from contextlib import suppress

from evalgate.model.score import CaseCounts
from evalgate.model.text import quote
from evalgate.scorers.envelope import Envelope


def pair(manifest: Envelope, predictions: Envelope) -> tuple[Sequence[int], CaseCounts]:
    """Each case's row among the records. Where there is no such pairing, findings say why."""
    count = len(manifest.ids)
    order = _pairing(manifest.ids, predictions.ids)
    if order is None:
        return [], _flag_gaps(manifest, predictions)
    return order, CaseCounts(cases=count, records=count, covered=count, missing=0, duplicate=0, unexpected=0)


def _pairing(cases: list[str], records: list[str]) -> Sequence[int] | None:
    if cases == records:
        return range(len(cases)) if len(set(cases)) == len(cases) else None
    if len(cases) == len(records):
        rows = dict(zip(records, range(len(records)), strict=True))
        # Each id can be taken once, so a repeat on either side leaves some case without.
        with suppress(KeyError):
            return list(map(rows.pop, cases))
    return None


def _repeats(ids: list[str]) -> list[int]:
    first: dict[str, int] = {}
    return [row for row, name in enumerate(ids) if name and first.setdefault(name, row) != row]


def _flag_gaps(manifest: Envelope, predictions: Envelope) -> CaseCounts:
    planned, answered = set(manifest.ids) - {""}, set(predictions.ids)
    manifest.flag(
        "duplicate-case",
        _repeats(manifest.ids),
        "the id of an earlier case",
        "Give each case its own id, or remove the copy.",
    )
    repeats = _repeats(predictions.ids)
    predictions.flag("duplicate-result", repeats, "the id of an earlier record", "Keep one record for each case.")
    unexpected = predictions.flag(
        "unplanned-case",
        (row for row, name in enumerate(predictions.ids) if name and name not in planned),
        "an id that is not among the cases",
        "Remove the record, or add the case first. Ids are text: `007` is not `7`.",
    )
    missing = manifest.flag(
        "missing-result",
        (row for row, name in enumerate(manifest.ids) if name and name not in answered),
        f"no record in {quote(predictions.file)}",
        "Run the candidate on every case. Where it gave no answer, add a record with an empty one.",
    )
    return CaseCounts(
        cases=len(manifest.ids),
        records=len(predictions.ids),
        covered=len((planned & answered) - {predictions.ids[row] for row in repeats}),
        missing=missing,
        duplicate=len(repeats),
        unexpected=unexpected,
    )
