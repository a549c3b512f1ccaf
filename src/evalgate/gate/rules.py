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
    # The `max_unit_weight` under which the requirement would be met.
    suggested_unit_weight: int | None = None


def _exceeds(larger: float, smaller: float) -> bool:
    """By more than rounding error."""
    return larger - smaller > _ROUNDING * min(max(abs(larger), abs(smaller), 1e-3), 1e100)


def _is_inside(requirement: Requirement, lower: float, upper: float) -> bool:
    above, below = requirement.region
    if requirement.basis == "estimate":  # the limit itself is allowed
        return (above is None or not _exceeds(above, lower)) and (below is None or not _exceeds(upper, below))
    return (above is None or _exceeds(lower, above)) and (below is None or _exceeds(below, upper))


def _is_beyond(requirement: Requirement, lower: float, upper: float) -> bool:
    above, below = requirement.region
    return (above is not None and _exceeds(above, upper)) or (below is not None and _exceeds(lower, below))


def _deciding_interval(requirement: Requirement, tails: Tails, alpha: float, far_alpha: float) -> tuple[float, float]:
    """At `alpha` on each side that has a limit, and at `far_alpha` on a side that has none."""
    if requirement.basis == "estimate":
        return tails.means()
    above, below = requirement.region
    lower = tails.lower_bound(far_alpha if above is None else alpha)
    upper = tails.upper_bound(far_alpha if below is None else alpha)
    return lower, upper


def _lacks_baseline(measured: Measurement, unanswered: int) -> bool:
    return unanswered > MOST_UNANSWERED * (measured.total + unanswered)


def is_met(requirement: Requirement, measured: Measurement, alpha: float, unanswered: int = 0) -> bool:
    """What `decide` would say, for a search: one p-value at each limit is far quicker than finding the bounds."""
    if measured.units < requirement.support or _lacks_baseline(measured, unanswered):
        return False
    return _would_clear(requirement, measured.tails, alpha)


def _would_clear(requirement: Requirement, tails: Tails, alpha: float) -> bool:
    if requirement.basis == "estimate":
        return _is_inside(requirement, *tails.means())
    above, below = requirement.region
    if above is not None and not (tails.lower and tails.lower.is_below(-above, alpha)):
        return False
    return below is None or bool(tails.upper and tails.upper.is_below(below, alpha))


def decide(requirement: Requirement, measured: Measurement, alpha: float, limits: int, unanswered: int = 0) -> Ruling:
    """Meeting takes the bound at alpha. Failing takes the opposite one at alpha shared among all the limits."""
    tails, far_alpha = measured.tails, alpha / limits
    if _is_beyond(requirement, *tails.means()):
        far_lower, far_upper = _deciding_interval(requirement, tails, far_alpha, far_alpha)
        if _is_beyond(requirement, far_lower, far_upper):
            return Ruling("failed", far_lower, far_upper)

    lower, upper = _deciding_interval(requirement, tails, alpha, far_alpha)
    if _lacks_baseline(measured, unanswered):
        return Ruling("inconclusive", lower, upper, "baseline_errors")
    lacking = requirement.support - measured.units
    if _is_inside(requirement, lower, upper):
        if lacking > 0:
            return Ruling("inconclusive", lower, upper, "support", lacking)
        return Ruling("met", lower, upper)

    needed = units_needed(requirement, tails, alpha)
    more = None if needed is None else max(needed - measured.units, lacking, 1)
    if measured.errors and lacking <= 0 and _would_clear(requirement, measured.if_rerun, alpha):
        return Ruling("inconclusive", lower, upper, "errors", more, rerun_could_settle=True)
    if more is not None:
        return Ruling("inconclusive", lower, upper, "few_units", more)
    return Ruling("inconclusive", lower, upper, _what_more_units_cannot_mend(requirement, measured))


def _what_more_units_cannot_mend(requirement: Requirement, measured: Measurement) -> Obstacle:
    # The mean with each error at its best, on each side.
    best_lower, best_upper = measured.if_rerun.means()
    estimate = measured.estimate
    looks_good = estimate is None or _is_inside(requirement, estimate, estimate)
    if requirement.lacks_cap and looks_good:
        return "no_cap"
    # In a rate an error is no event, so errors alone can put the estimate on the wrong side.
    errors_explain_it = requirement.metric.unit == "rate" and _is_inside(requirement, best_lower, best_upper)
    if measured.errors and (looks_good or errors_explain_it):
        return "errors"
    return "wrong_side"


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
