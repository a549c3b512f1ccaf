"""What a report says of a task's pool. Nothing here names a case."""

from typing import Literal

from msgspec import Struct

# Why a rule that a pool could serve stays on the labelled cases.
OffPool = Literal["no_fingerprint", "no_slice_column", "weighted_units"]
PoolStep = Literal["run", "label", "add"]


class PoolRuling(Struct, frozen=True, kw_only=True):
    """One requirement on the pool. The figures are candidate minus baseline.

    The range from `lower` to `upper` holds the limits that are neither met nor failed. `cases` and `labels` count
    what the test read until it was settled, or else all that both judges have answered. `estimate` is null while
    a label among those is missing.
    """

    status: Literal["met", "failed", "inconclusive"]
    estimate: float | None
    lower: float | None
    upper: float | None
    cases: int
    labels: int


class PoolNeed(Struct, frozen=True, kw_only=True):
    """What would probably settle the open rules, and which step comes first.

    `labels` is the number still to give, of which `waiting` can be given now. `cases_to_run` counts pool cases that
    the judges have yet to answer, and `cases_to_add` those that the pool lacks, or that a new pool should have.
    """

    step: PoolStep
    labels: int
    waiting: int = 0
    cases_to_run: int = 0
    cases_to_add: int = 0


class PoolReport(Struct, kw_only=True):
    """`cases` leaves out those that are also labelled cases. `spent` went to earlier candidates.

    Both judges answered the next `answered` cases, and differ on `disagreements` of them, which include the
    `errors` where a judge broke. `labels` counts this candidate's labels, and `new_labels` all that the change
    brings, for any candidate. `has_runner` says that `evalgate run` can start the judge.
    """

    path: str
    cases: int
    spent: int
    answered: int
    disagreements: int
    labels: int
    skipped: int
    errors: int = 0
    new_labels: int | None = None
    has_runner: bool = False
