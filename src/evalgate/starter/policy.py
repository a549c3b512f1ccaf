"""Limits that today's judge meets with a little room, and that a useless judge does not."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evalgate.evidence.cohort import Cohort
from evalgate.gate.evaluate import Evaluation, evaluate
from evalgate.gate.slices import matching
from evalgate.gate.trial import shared_alpha
from evalgate.model.findings import invalid
from evalgate.model.metrics import METRICS, Kind, Metric
from evalgate.model.policy import Basis, Policy, Rules, Slice
from evalgate.model.project import Origin
from evalgate.model.report import MetricReport, RequirementReport
from evalgate.model.requirement import compile_policy
from evalgate.model.text import listing, number, percent, quote
from evalgate.stats.arrays import Floats

_METRICS: dict[Kind, list[str]] = {
    "verdict": ["recall", "unsafe_auto_pass", "false_block", "review_referral"],
    "label": ["accuracy"],
    "score": ["absolute_error"],
}
# In hundredths of a metric's range: the least room, and what a limit is rounded to. The first that works is taken.
_ROOMS = [(2, 1), (1, 1), (0.2, 0.5), (0.01, 0.1)]
_CONSTANTS = 401
_FEWEST_SLICE_UNITS = 30


@dataclass(frozen=True)
class Limit:
    measured: RequirementReport
    value: float


@dataclass(frozen=True)
class Limits:
    chosen: list[Limit]
    # The share of cases that may lack a reference, where the default is too small for today's.
    most_unresolved: float | None
    # Where the limits are weaker than they look: what a reader must know.
    caveats: list[str]


def find_limits(cohort: Cohort, with_slices: Callable[[], Cohort]) -> Limits:
    """`with_slices` reads the cases again, with the columns that they could be sliced by."""
    references = cohort.cases.references
    known = references[~np.isnan(references)]
    if cohort.kind != "score" and len(np.unique(known)) < 2:
        found = (
            f"Every case is labelled {quote(cohort.lexicon.name(known[0]))}" if len(known) else "No case has a label"
        )
        raise invalid(
            "unmeasurable", f"{found}, so no judge can be told from a constant.", "Label cases of both sorts."
        )
    shape = cohort.arms["candidate"].rows.shape
    names = _METRICS[cohort.kind] + ["order_consistency"] * (shape[1] > 1) + ["repeatability"] * (shape[2] > 1)
    bounded = _measure(cohort, names, "bound")
    chosen, caveats = _choose(cohort, bounded, names, with_slices)
    if not chosen:
        raise invalid(
            "unmeasurable", "These results support no limit at all.", "Check `--column`, or label more cases."
        )
    unresolved = _most_unresolved(cohort, chosen, with_slices)
    if worse := [name for name in names if _is_worse(METRICS[name], bounded.metrics[name])]:
        caveats.append(
            f"The candidate is worse than the baseline on {listing(worse)}, and the limits follow the candidate. "
            "If the baseline is the judge in use, set up with that alone, and try the other with `evalgate new`."
        )
    return Limits(chosen, unresolved, caveats)


def _choose(
    cohort: Cohort, bounded: Evaluation, names: list[str], with_slices: Callable[[], Cohort]
) -> tuple[list[Limit], list[str]]:
    useless = _Useless(cohort)
    if chosen := useless.tightened(bounded.requirements):
        return chosen, []
    if chosen := useless.tightened(_measure(cohort, names, "estimate").requirements):
        return chosen, [
            f"These cases are too few to prove that the judge beats {useless.name}. The limits are on the observed "
            "values (`basis: estimate`), and claim no confidence. Label more cases, then remove `basis`."
        ]
    verdict = f"Today's judge is not shown to beat {useless.name}: {useless.against(bounded)}."
    if cohort.kind == "score" and (chosen := _with_a_slice(with_slices(), bounded.requirements)):
        return chosen, [f"{verdict} It does better on one slice, whose limit is what stops a constant score."]
    return _limits(bounded.requirements, cohort, *_ROOMS[0]), [
        f"{verdict} A useless judge could meet these limits too: they only keep the judge from getting worse."
    ]


def _measure(cohort: Cohort, names: list[str], basis: Basis, each: str | None = None) -> Evaluation:
    """The gate's own bounds, under limits that cannot fail."""
    rules = {
        name: Rules(floor=-1e99, basis=basis) if METRICS[name].higher_is_better else Rules(ceiling=1e99, basis=basis)
        for name in names
    }
    slices = [Slice(rules, each=each)] if each else []
    policy = Policy({} if each else rules, slices, max_unresolved_references=1)
    return evaluate(compile_policy(policy, Origin("")), cohort, policy, shared_alpha(policy), with_metrics=not each)


def _limits(measured: list[RequirementReport], cohort: Cohort, room: float, step: float) -> list[Limit]:
    """A metric on which the judge could be as bad as can be gets no limit."""
    chosen = []
    for item in measured:
        widest = METRICS[item.metric].span(cohort.scale)[1]
        # A distance is small beside the whole scale, so it takes finer steps.
        unit = 0.01 if METRICS[item.metric].unit == "rate" else 10 ** math.ceil(math.log10(widest)) / 1000
        sign, edge = (-1, item.lower) if item.rule == "floor" else (1, item.upper)
        if edge is not None:
            value = float(f"{sign * math.ceil((sign * edge / unit + room) / step - 1e-9) * step * unit:.10g}")
            chosen += [Limit(item, value)] * (0 < value < widest)
    return chosen


class _Useless:
    """The judges that never look at a case, and what they would score."""

    def __init__(self, cohort: Cohort) -> None:
        self._cohort = cohort
        known = cohort.cases.references[~np.isnan(cohort.cases.references)]
        if cohort.kind == "label":
            counts = np.bincount(known.astype(np.intp))
            self._best = float(counts.max() / len(known))
            self.name = f"one that always answers {quote(cohort.lexicon.name(float(counts.argmax())))}"
        elif cohort.kind == "score":
            self._best = float(np.abs(known - np.median(known)).mean())
            self.name = f"one that always scores {number(float(np.median(known)))}"
        else:
            self.name = "one that fails cases at random"

    def tightened(self, measured: list[RequirementReport]) -> list[Limit] | None:
        tried = (_limits(measured, self._cohort, *room) for room in _ROOMS)
        return next(filter(self._is_stopped_by, tried), None)

    def _is_stopped_by(self, limits: list[Limit]) -> bool:
        values = {limit.measured.metric: limit.value for limit in limits}
        if self._cohort.kind == "label":
            return values.get("accuracy", 0) > self._best
        if self._cohort.kind == "score":
            return values.get("absolute_error", math.inf) < self._best
        # Whatever share of cases it fails, that share is both its recall and its false blocks.
        return values.get("recall", 0) > values.get("false_block", 1)

    def against(self, measured: Evaluation) -> str:
        own = {item.metric: item.estimate or 0.0 for item in measured.requirements}
        if self._cohort.kind == "label":
            return f"it matches {percent(own['accuracy'])} of the labels, and that one {percent(self._best)}"
        if self._cohort.kind == "score":
            distance = number(own["absolute_error"])
            return f"it is {distance} from the labels on average, and that one {number(self._best)}"
        caught, blocked = own["recall"], own["false_block"]
        doubt = " (do its words mean the opposite of the labels'?)" * (caught + 0.2 < blocked)
        return f"it fails {percent(caught)} of the failures and {percent(blocked)} of the good cases{doubt}"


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


def _is_worse(metric: Metric, report: MetricReport) -> bool:
    change = report.difference
    if change is None or change.lower is None or change.upper is None:
        return False
    return change.upper < 0 if metric.higher_is_better else change.lower > 0
