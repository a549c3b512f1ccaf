"""Whether a measurement meets a requirement."""

from msgspec import Struct

from evalgate.gate.measure import Measurement, Tails
from evalgate.model.report import Obstacle, Status
from evalgate.model.requirement import Requirement

# A paired rule cannot be met if the baseline broke on a larger share of its cases.
MOST_UNANSWERED = 0.10
_ROUNDING = 1e-12


class Ruling(Struct, frozen=True):
    status: Status
    lower: float
    upper: float
    obstacle: Obstacle | None = None
    more_units: int | None = None
    rerun_could_settle: bool = False


def _exceeds(larger: float, smaller: float) -> bool:
    """By more than rounding error."""
    return larger - smaller > _ROUNDING * min(max(abs(larger), abs(smaller), 1e-3), 1e100)


def _interval(requirement: Requirement, tails: Tails, alpha: float) -> tuple[float, float]:
    return tails.means() if requirement.basis == "estimate" else tails.bounds(alpha)


def _is_inside(requirement: Requirement, lower: float, upper: float) -> bool:
    above, below = requirement.region
    if requirement.basis == "estimate":
        return (above is None or not _exceeds(above, lower)) and (below is None or not _exceeds(upper, below))
    return (above is None or _exceeds(lower, above)) and (below is None or _exceeds(below, upper))


def decide(requirement: Requirement, measured: Measurement, alpha: float, limits: int, unanswered: int = 0) -> Ruling:
    """Meeting takes the bound at alpha. Failing takes the opposite one at alpha shared among all the limits."""
    above, below = requirement.region
    lower, upper = _interval(requirement, measured.tails, alpha)
    far_lower, far_upper = _interval(requirement, measured.tails, alpha / limits)
    if (above is not None and _exceeds(above, far_upper)) or (below is not None and _exceeds(far_lower, below)):
        return Ruling("failed", far_lower, far_upper)
    shown = (far_lower if above is None else lower), (far_upper if below is None else upper)
    if unanswered > MOST_UNANSWERED * (measured.total + unanswered):
        return Ruling("inconclusive", *shown, "baseline_errors")
    lacking = requirement.support - measured.units
    if _is_inside(requirement, lower, upper):
        return Ruling("inconclusive", *shown, "support", lacking) if lacking > 0 else Ruling("met", *shown)
    needed = units_needed(requirement, measured.tails, alpha)
    more = None if needed is None else max(needed - measured.units, lacking, 1)
    if measured.errors and lacking <= 0 and _is_inside(requirement, *_interval(requirement, measured.if_rerun, alpha)):
        return Ruling("inconclusive", *shown, "errors", more, rerun_could_settle=True)
    if more is not None:
        return Ruling("inconclusive", *shown, "few_units", more)
    estimate = measured.estimate
    looks_good = estimate is None or _is_inside(requirement, estimate, estimate)
    return Ruling("inconclusive", *shown, "errors" if measured.errors and looks_good else "wrong_side")


def units_needed(requirement: Requirement, tails: Tails, alpha: float) -> int | None:
    if requirement.basis == "estimate":
        return None
    above, below = requirement.region
    needs = []
    if above is not None:
        needs.append(tails.lower.units_needed(-above, alpha) if tails.lower else None)
    if below is not None:
        needs.append(tails.upper.units_needed(below, alpha) if tails.upper else None)
    return None if None in needs else max(filter(None, needs))
