"""What `plan` and `calibrate` report."""

from msgspec import Struct

from evalgate.model.metrics import Rule
from evalgate.model.policy import Basis
from evalgate.model.report import RequirementReport
from evalgate.model.requirement import Form
from evalgate.model.task import Thresholds


class PlannedRequirement(Struct, kw_only=True):
    """`units_needed` is for the best judge there could be; null for cost and latency.

    That is a flawless one for a floor or ceiling, one that answers as the baseline does for a regression or a
    shift, and one that gains twice the margin and loses nothing for an improvement. `active` is how the active
    judge's stored results fare. `tightest_limit` is what that judge would still meet in a slightly noisy rerun.
    """

    metric: str
    slice: dict[str, str | list[str]] | None
    rule: Rule
    limit: float
    form: Form
    basis: Basis
    units: int
    units_needed: int | None
    tightest_limit: float | None
    active: RequirementReport | None = None


class PoolCost(Struct, kw_only=True):
    """What gives about an 80% chance of meeting a rule, if the judges differ on that share of the cases."""

    disagreement: float
    cases: int
    calls: int
    labels: int


class PlannedPoolRule(Struct, kw_only=True):
    """`costs` is for an equal judge or, for an improvement, one that gains twice the margin."""

    metric: str
    slice: dict[str, str | list[str]] | None
    rule: Rule
    limit: float
    form: Form
    basis: Basis
    costs: list[PoolCost]


class Plan(Struct, kw_only=True):
    """`pool_cases` counts the unspent cases of the task's pool. `on_pool` is filled even if it has none."""

    task: str
    cases: int
    units: int
    confidence: float
    requirements: list[PlannedRequirement]
    pool_cases: int | None = None
    on_pool: list[PlannedPoolRule] = []


class Calibration(Struct, kw_only=True):
    """If no thresholds meet the policy, these are the nearest that were tried."""

    comparison: str
    task: str
    cases: int
    meets_policy: bool
    thresholds: Thresholds
    review_referral: float
    requirements: list[RequirementReport]
