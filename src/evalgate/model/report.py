"""The one value that feeds every output format. Its JSON Schema is generated from it."""

from typing import Literal

from msgspec import Struct

from evalgate.model.comparison import Exclusion, Phase, Purpose, Waiver
from evalgate.model.decision import EXIT_CODES, Decision
from evalgate.model.findings import Finding
from evalgate.model.metrics import Claim, Kind, Rule
from evalgate.model.policy import Basis
from evalgate.model.pool import OffPool, PoolNeed, PoolReport, PoolRuling
from evalgate.model.requirement import Form, Owner
from evalgate.model.task import Thresholds

Status = Literal["met", "failed", "inconclusive", "skipped"]
# Why a requirement is inconclusive.
Obstacle = Literal["few_units", "largest_unit", "no_cap", "support", "wrong_side", "errors", "baseline_errors"]
# Why a requirement is skipped: its slice is under `skip_below`, or it is paired and no earlier judge exists.
SkipReason = Literal["small_slice", "first_judge"]
ChangeKind = Literal["new_miss", "new_false_block", "broken", "fixed", "changed", "wrong", "error", "flip"]
UnitRule = Literal["group", "input", "case"]


class Figure(Struct, kw_only=True):
    """A mean with its one-sided bounds; null where there is none.

    `count`, `total` and `units` are events, cases and independent units. With several runs of a case, `count`
    adds up the cases' means, and `run_count` of `run_total` counts the runs. `errors` counts cases with an
    unknown value.
    """

    estimate: float | None
    lower: float | None
    upper: float | None
    count: int | float | None
    total: int
    units: int
    errors: int = 0
    run_count: int | None = None
    run_total: int | None = None


class MetricReport(Struct, kw_only=True):
    """`difference` is candidate minus baseline. Cost and latency also have candidate over baseline."""

    claim: Claim
    required: bool
    candidate: Figure | None
    baseline: Figure | None = None
    difference: Figure | None = None
    ratio: Figure | None = None
    # Of a cost or a latency, where the task names it.
    unit: str | None = None


class RequirementReport(Struct, kw_only=True):
    """`estimate`, `lower`, `upper`, `above` and `below` are a level, a difference or a ratio, as `form` says.

    `lower` and `upper` are the bounds that decided it. `unanswered` counts the cases that a paired rule
    leaves out because the baseline broke on them. `more_cases` is `more_units` in cases to label at random.
    `largest_unit` counts the cases of the largest unit. Where that is the obstacle, the requirement would be met
    with `suggested_unit_weight` as the policy's `max_unit_weight`.

    A rule with a `pool` has two ways to be settled, and `settled_by` names the one that did. The other figures
    are always those of the labelled cases.
    """

    metric: str
    slice: dict[str, str | list[str]] | None
    rule: Rule
    limit: float
    status: Status
    estimate: float | None
    lower: float | None
    upper: float | None
    more_units: int | None = None
    more_cases: int | None = None
    form: Form
    basis: Basis
    unit: str | None = None
    above: float | None
    below: float | None
    units: int
    largest_unit: int | None = None
    suggested_unit_weight: int | None = None
    support: int
    obstacle: Obstacle | None = None
    skip_reason: SkipReason | None = None
    rerun_could_settle: bool = False
    unanswered: int = 0
    settled_by: Literal["cases", "pool"] | None = None
    pool: PoolRuling | None = None
    off_pool: OffPool | None = None
    candidate: Figure
    baseline: Figure | None = None
    source: Owner
    file: str | None
    line: int | None
    column: int | None


class CohortReport(Struct, kw_only=True):
    """The cases that were measured. `identity` lists the identity columns that could be compared."""

    cases: int
    units: int
    excluded: int
    unresolved_references: int
    unit_rule: UnitRule
    largest_unit_share: float
    references: dict[str, int]
    identity: list[str]
    partition: str | None
    criteria: list[str] = []


class FileReport(Struct, kw_only=True):
    """`blob` is the Git object id of what was read."""

    path: str | None
    rev: str | None = None
    blob: str | None = None
    pinned: bool = False


class Percentiles(Struct):
    p50: float
    p95: float


class Histogram(Struct):
    """`counts[i]` scores lie from `edges[i]` to just under `edges[i + 1]`. The last bin has its upper edge too."""

    edges: list[float]
    counts: list[int]


class TradeOff(Struct):
    """What a single threshold, with no review band, would give."""

    threshold: float
    recall: float
    false_block: float


class ArmFigures(Struct, kw_only=True):
    """Displayed, never required. `confusion` counts runs by reference, then by outcome."""

    repeats: int
    orders: int
    errors: int
    # Those that its rows name, if they are few.
    models: list[str] = []
    confusion: dict[str, dict[str, int]] | None = None
    kappa: float | None = None
    f1: float | None = None
    rank_correlation: float | None = None
    latency: Percentiles | None = None
    workflow_latency: Percentiles | None = None
    spend: float | None = None
    scores: Histogram | None = None
    trade_off: list[TradeOff] = []


class ArmReport(FileReport, kw_only=True):
    name: str | None = None
    model: str | None = None
    fingerprint: str | None = None
    thresholds: Thresholds | None = None
    compose: str | None = None
    reran: bool = False
    figures: ArmFigures | None = None


class CaseTexts(Struct, kw_only=True):
    """What was judged, and each judge's message where it broke. Only a comparison of systems has two outputs."""

    input: str | None = None
    context: str | None = None
    output: str | None = None
    baseline_output: str | None = None
    baseline_error: str | None = None
    candidate_error: str | None = None


class CaseReport(Struct, kw_only=True):
    """`also` holds its kinds after the first, and the scores are those of its runs.

    A JSON report has `texts` only where the base's task sets `quote_cases`.
    """

    id: str
    kind: ChangeKind | Literal["same"]
    reference: str | None
    baseline: str | None
    candidate: str
    baseline_reason: str | None
    candidate_reason: str | None
    also: list[ChangeKind] = []
    slices: dict[str, str] = {}
    baseline_scores: list[float] = []
    candidate_scores: list[float] = []
    texts: CaseTexts | None = None


class Changes(Struct, kw_only=True):
    """`counts` is whole. `cases` lists the first of each kind by id, and none of a sealed holdout."""

    counts: dict[ChangeKind, int]
    newly_caught: int
    cases: list[CaseReport]


class Looks(Struct):
    at_least: int
    allowed: int
    comparisons: list[str]


class ComparisonReport(Struct, kw_only=True):
    """`measured` is what the evidence alone says; `decision` adds any waiver and approval.

    `digest` covers the evidence and the terms. `confidence` is after the division among looks. A comparison
    that does not decide is advice. `on_record` marks a red one that has merged, and is not to be pinned again.
    `base` is what `new` and `pin` must be given as `--base`, where that is not the default branch. `can_run` tells
    that `evalgate run` can start its judge and update it. `is_outdated` marks a qualification of another version of
    the judge than the one that would merge.
    """

    name: str
    decision: Decision
    measured: Decision
    digest: str
    findings: list[Finding]
    cohort: CohortReport | None = None
    metrics: dict[str, MetricReport] = {}
    requirements: list[RequirementReport] = []
    decides: bool = True
    on_record: bool = False
    can_run: bool = False
    is_outdated: bool = False
    base: str | None = None
    file: str
    task: str
    description: str | None
    proposal: str | None
    kind: Kind
    scale: tuple[float, float] | None
    labelled_by: str | None
    purpose: Purpose
    phase: Phase
    confidence: float
    weight: str
    max_unit_weight: int | None = None
    sealed: bool
    quote_cases: bool = False
    looks: Looks | None = None
    waiver: Waiver | None
    exclusions: list[Exclusion]
    cases: FileReport
    candidate: ArmReport
    baseline: ArmReport | None
    changes: Changes | None = None
    pool: PoolReport | None = None
    pool_need: PoolNeed | None = None
    kappa_between_arms: float | None = None
    rank_correlation_between_arms: float | None = None
    spend: float | None = None


class ApprovalReport(Struct, kw_only=True):
    """`approvers` leaves out the pull request's author. `unreadable` says why the reviews could not be read.

    With `any_writer` no stage is set, and anyone else with write access may approve.
    """

    stage: str
    needed_for: list[str]
    approvers: list[str]
    any_writer: bool = False
    required: int
    approved_by: list[str]
    status: Literal["given", "awaited", "not_rechecked"]
    unreadable: str | None = None


class JudgeDifference(Struct, kw_only=True):
    """What a change does to one task's judge: the files that differ, and the keys of `judge` that do."""

    task: str
    old_model: str | None
    new_model: str | None
    files: list[str]
    settings: list[str]


class ChangeReport(Struct, kw_only=True):
    """The change that was judged. `edits` tells what it does to the gate, apart from any loosening.

    `pull_request` and `pull_request_head` come from a GitHub event.
    """

    base: str
    merge_base: str
    touches_nothing: bool
    edits: list[str] = []
    judges: list[JudgeDifference] = []
    pull_request: int | None = None
    pull_request_head: str | None = None


class Report(Struct, kw_only=True):
    """`root` is the folder of evalgate.yaml within the repository, and every `file` is relative to it.

    `exit_code` differs from the decision's own only through `blocks_on`.
    """

    schema_version: Literal[1] = 1
    decision: Decision
    exit_code: int
    root: str = "."
    findings: list[Finding] = []
    comparisons: list[ComparisonReport] = []
    approvals: list[ApprovalReport] = []
    change: ChangeReport | None = None

    @property
    def gets_through(self) -> bool:
        """Whether the change may merge, at the latest once it is approved."""
        return self.exit_code in (EXIT_CODES["accepted"], EXIT_CODES["awaiting_approval"])


def invalid_report(findings: list[Finding]) -> Report:
    return Report(decision="invalid_input", exit_code=EXIT_CODES["invalid_input"], findings=findings)
