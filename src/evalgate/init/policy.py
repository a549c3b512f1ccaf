"""Limits that today's judge meets with a little room, and that a useless judge does not."""

import math
from collections.abc import Callable

import numpy as np
from msgspec import Struct, structs

from evalgate.evidence.cohort import Cohort
from evalgate.gate.alpha import shared_alpha
from evalgate.gate.evaluate import Evaluation, evaluate
from evalgate.gate.slices import matching
from evalgate.init.useless import Useless
from evalgate.model.config import Origin
from evalgate.model.findings import invalid
from evalgate.model.metrics import METRICS, Kind, Metric
from evalgate.model.policy import Basis, Policy, Rules, Slice
from evalgate.model.report import RequirementReport
from evalgate.model.requirement import compile_policy
from evalgate.model.text import joined, number, percent, quote
from evalgate.stats.arrays import Floats

_METRICS: dict[Kind, list[str]] = {
    "verdict": ["recall", "unsafe_auto_pass", "false_block", "review_referral"],
    "label": ["accuracy"],
    "score": ["absolute_error"],
}
_USUAL_ROOM = 2
# In points: the least room, and what a limit is rounded to. The first that works is taken.
_ROOMS = [(_USUAL_ROOM, 1), (1, 1), (0.2, 0.5), (0.01, 0.1)]
_CONSTANTS = 401
_FEWEST_SLICE_UNITS = 30


class Limit(Struct, frozen=True):
    measured: RequirementReport
    value: float


class Limits(Struct, frozen=True):
    chosen: list[Limit]
    # The share of cases that may lack a reference, where the default is too small for today's.
    most_unresolved: float | None
    # Where the limits are weaker than they look: what a reader must know.
    caveats: list[str]
    # False where limits that the candidate meets would be dishonest, so that its first verdict may be red.
    suit_candidate: bool


def find_limits(cohort: Cohort, with_slices: Callable[[], Cohort], is_fitted: bool) -> Limits:
    """`with_slices` reads the cases again, with the columns that they could be sliced by. `is_fitted` says that the
    judge's threshold was chosen on these very cases.
    """
    references = cohort.cases.references
    known = references[~np.isnan(references)]
    if cohort.kind != "score" and len(np.unique(known)) < 2:
        found = (
            f"Every case is labelled {quote(cohort.vocabulary.name(known[0]))}" if len(known) else "No case has a label"
        )
        raise invalid(
            "unmeasurable", f"{found}, so no judge can be told from a constant.", "Label cases of both sorts."
        )
    bounded = _measure(cohort, _metrics_to_limit(cohort), "bound")
    if behind := _behind_baseline(cohort, bounded):
        limits = find_limits(_baseline_alone(cohort), lambda: _baseline_alone(with_slices()), is_fitted)
        caveat = f"The candidate is worse than the baseline on {joined(behind)}, so the limits follow the baseline."
        return structs.replace(limits, caveats=[caveat, *limits.caveats], suit_candidate=False)
    chosen, caveats, suit_candidate = _choose(cohort, bounded, with_slices, is_fitted)
    return Limits(chosen, _most_unresolved(cohort, chosen, with_slices), caveats, suit_candidate)


def _baseline_alone(cohort: Cohort) -> Cohort:
    return structs.replace(cohort, arms={"candidate": cohort.arms["baseline"]})


def _metrics_to_limit(cohort: Cohort) -> list[str]:
    _, orders, repeats = cohort.arms["candidate"].rows.shape
    names = list(_METRICS[cohort.kind])
    if orders > 1:
        names.append("order_consistency")
    if repeats > 1:
        names.append("repeatability")
    # The others miss a judge that breaks on cases with no label.
    return [*names, "error_rate"]


def _choose(
    cohort: Cohort, bounded: Evaluation, with_slices: Callable[[], Cohort], is_fitted: bool
) -> tuple[list[Limit], list[str], bool]:
    """The limits, their caveats, and whether the judge meets them."""
    useless = Useless(cohort)
    could_be_luck = useless.could_be_luck(bounded, is_fitted)
    # Bounds allow for luck, but not for that of a fitted threshold.
    if not (is_fitted and could_be_luck) and (chosen := _stopping(useless, bounded, cohort)):
        return chosen, [], True
    observed = _measure(cohort, _metrics_to_limit(cohort), "estimate")
    if not could_be_luck and (chosen := _stopping(useless, observed, cohort)):
        return (
            chosen,
            [
                f"These cases are too few to prove that the judge beats {useless.name}. The limits are on the observed "
                "values (`basis: estimate`), and claim no confidence. Label more cases, then remove `basis`."
            ],
            True,
        )
    verdict = f"Today's judge is not shown to beat {useless.name}: {useless.against(bounded)}."
    if cohort.kind == "score" and (chosen := _with_a_slice(with_slices(), bounded.requirements)):
        return chosen, [f"{verdict} It does better on one slice, whose limit is what stops a constant score."], True
    bars = useless.bars()
    usual = [limit for limit in _limits(bounded.requirements, cohort, *_ROOMS[0]) if limit.measured.metric not in bars]
    chosen = [Limit(item, bars[item.metric]) for item in bounded.requirements if item.metric in bars]
    advice = "See that the columns are the right ones. If so, label more cases or improve the judge."
    return (
        chosen + usual,
        [f"{verdict} The limits only just stop a useless judge, and may stop this one. {advice}"],
        False,
    )


def _stopping(useless: Useless, measured: Evaluation, cohort: Cohort) -> list[Limit] | None:
    """The roomiest limits that the useless judge does not meet."""
    for room, step in _ROOMS:
        limits = _limits(measured.requirements, cohort, room, step)
        if useless.lead({limit.measured.metric: limit.value for limit in limits}) > 0:
            return limits
    return None


def _behind_baseline(cohort: Cohort, measured: Evaluation) -> list[str]:
    """The metrics on which the candidate trails by more than the usual room."""
    behind = []
    for item in measured.requirements:
        metric = METRICS[item.metric]
        new, old = item.estimate, item.baseline.estimate if item.baseline else None
        if new is None or old is None:
            continue
        loss = old - new if metric.higher_is_better else new - old
        if round(loss / _point(metric, cohort), 6) > _USUAL_ROOM:
            shown = percent if metric.unit == "rate" else number
            behind.append(f"`{metric.name}` ({shown(new)} against {shown(old)})")
    return behind


def _measure(cohort: Cohort, names: list[str], basis: Basis, each: str | None = None) -> Evaluation:
    """The gate's own bounds, under limits that cannot fail."""
    rules = {
        name: Rules(floor=-1e99, basis=basis) if METRICS[name].higher_is_better else Rules(ceiling=1e99, basis=basis)
        for name in names
    }
    slices = [Slice(rules, each=each)] if each else []
    policy = Policy({} if each else rules, slices, max_unresolved_references=1)
    return evaluate(compile_policy(policy, Origin("")), cohort, policy, shared_alpha(policy), with_metrics=not each)


def _point(metric: Metric, cohort: Cohort) -> float:
    """The unit of room. A distance is small beside the whole scale, so it takes finer steps than a rate."""
    return 0.01 if metric.unit == "rate" else 10.0 ** math.ceil(math.log10(metric.span(cohort.scale)[1])) / 1000


def _limits(measured: list[RequirementReport], cohort: Cohort, room: float, step: float) -> list[Limit]:
    """A metric on which the judge could be as bad as can be gets no limit."""
    chosen = []
    for item in measured:
        metric = METRICS[item.metric]
        worse, edge = (-1, item.lower) if item.rule == "floor" else (1, item.upper)
        if edge is None:
            continue
        point = _point(metric, cohort)
        steps = math.ceil((worse * edge / point + room) / step - 1e-9)
        value = float(f"{worse * steps * step * point:.10g}")
        if 0 < value < metric.span(cohort.scale)[1]:
            chosen.append(Limit(item, value))
    return chosen


def _with_a_slice(cohort: Cohort, overall: list[RequirementReport]) -> list[Limit] | None:
    """A judge that is biased and still tells cases apart beats a constant where the labels are far from usual."""
    assert cohort.scale
    constants, references = np.linspace(*cohort.scale, _CONSTANTS), cohort.cases.references
    chosen = _limits(overall, cohort, *_ROOMS[0])
    ceilings = [limit.value for limit in chosen if limit.measured.metric == "absolute_error"]
    beyond = _distances(constants, references) - min(ceilings, default=math.inf)
    # A constant between two that are tried can be this much closer.
    best, widest = None, float(constants[1] - constants[0])
    for name, column in cohort.cases.columns.items():
        if len(column.distinct()) > len(references) / _FEWEST_SLICE_UNITS:
            continue
        measured = _measure(cohort, ["absolute_error"], "bound", name).requirements
        for limit in _limits([item for item in measured if item.units >= _FEWEST_SLICE_UNITS], cohort, *_ROOMS[0]):
            inside = matching(column, (str((limit.measured.slice or {})[name]),))
            margin = np.maximum(beyond, _distances(constants, references[inside]) - limit.value).min()
            if margin > widest:
                best, widest = limit, margin
    return [*chosen, best] if best else None


def _distances(constants: Floats, references: Floats) -> Floats:
    """How far each constant is from the references, on average."""
    values, counts = np.unique(references[~np.isnan(references)], return_counts=True)
    return np.array([np.average(np.abs(values - constant), weights=counts) for constant in constants])


def _most_unresolved(cohort: Cohort, chosen: list[Limit], with_slices: Callable[[], Cohort]) -> float | None:
    unresolved = np.isnan(cohort.cases.references)
    shares = [unresolved.mean()]
    for name, value in (pair for limit in chosen for pair in (limit.measured.slice or {}).items()):
        shares.append(unresolved[matching(with_slices().cases.columns[name], (str(value),))].mean())
    return math.ceil(max(shares) * 100 + 1e-9) / 100 if max(shares) > Policy().max_unresolved_references else None
