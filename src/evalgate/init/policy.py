"""The first policy: each candidate is held to the active judge, and fixed limits further out stop a slow slide."""

import math

import numpy as np
from msgspec import Struct, structs

from evalgate.evidence.cohort import Cohort
from evalgate.gate.measure import Measurement, usual_unit_size
from evalgate.gate.measurer import Measurer
from evalgate.gate.noise import FLIPS, HeldLimits, Rerun
from evalgate.gate.rules import MOST_UNANSWERED
from evalgate.gate.slices import CaseSlice
from evalgate.gate.values import denominator
from evalgate.init.useless import Useless
from evalgate.model.findings import invalid
from evalgate.model.metrics import METRICS, REVIEW, Kind, Metric
from evalgate.model.policy import Policy
from evalgate.model.text import joined, listing, number, percent, plural, quote

_METRICS: dict[Kind, list[str]] = {
    "verdict": ["recall", "unsafe_auto_pass", "false_block", "review_referral"],
    "label": ["accuracy"],
    "score": ["absolute_error"],
}
_ALPHA = 1 - Policy().confidence
# Labels that cannot catch a loss of this share of a metric's range are called too few.
LARGE_LOSS = 0.20
# A criterion gets rules of its own where they would be stricter than the shared ones by more than this.
_MARGIN_SLACK, _LEVEL_SLACK = 0.02, 0.10
_MOST_CAVEATS = 3


class Limit(Struct, frozen=True):
    """One metric's rules. `margin` is its `max_regression`, and `level` its floor or ceiling."""

    metric: Metric
    today: float
    margin: float | None
    level: float | None

    @property
    def has_rules(self) -> bool:
        return self.margin is not None or self.level is not None

    @property
    def level_rule(self) -> str:
        return "floor" if self.metric.higher_is_better else "ceiling"

    def written(self, value: float) -> str:
        return percent(value, 2) if self.metric.unit == "rate" else number(value, 7)

    @property
    def loss(self) -> str:
        """The margin, as "a drop of 9 points in `recall`"."""
        assert self.margin is not None
        size = plural(round(self.margin * 100), "point") if self.metric.unit == "rate" else self.written(self.margin)
        return f"a {'drop' if self.metric.higher_is_better else 'rise'} of {size} in `{self.metric.name}`"


class Limits(Struct, frozen=True):
    chosen: list[Limit]
    max_unit_weight: int | None
    # The share of cases that may lack a reference, where the default is too small for today's.
    most_unresolved: float | None
    # Where the limits are weaker than they look, or today's judge misses them: what a reader must know.
    caveats: list[str]
    # With criteria: the further, stricter limits of those that can hold them. None without criteria.
    of_criteria: dict[str, list[Limit]] | None = None
    # Some margins are tighter than the labels alone could prove.
    uses_pool: bool = False

    @property
    def promise(self) -> str:
        """How large a loss these labels can catch."""
        losses = [limit.loss for limit in self.chosen if limit.margin is not None]
        if self.of_criteria is not None and losses:
            losses[-1] += " on any one criterion"
        if not losses and self.of_criteria:
            return "Some criteria have too few labels to hold a change to the active judge. The others have slices."
        if not losses:
            return "These labels are too few to hold a change to the active judge."
        if self.uses_pool:
            return (
                f"Each change is held to the active judge. With the pool, the gate catches {joined(losses)}, 19 times "
                "in 20. A close call takes some labels on the pool, and `evalgate plan` says how many."
            )
        return (
            f"Each change is held to the active judge. These labels catch {joined(losses)}, 19 times in 20. "
            f"A smaller loss can get through. That room lets a rerun pass when {percent(FLIPS)} of its answers change."
            + (" Slices hold some criteria more tightly." if self.of_criteria else "")
        )


class _Today(Struct, frozen=True):
    """Today's judge on one metric."""

    metric: Metric
    measured: Measurement
    rerun: HeldLimits

    def worst(self, alpha: float = _ALPHA) -> float:
        tails = self.measured.tails
        return tails.lower_bound(alpha) if self.metric.higher_is_better else tails.upper_bound(alpha)

    def is_better(self, value: float, than: float) -> bool:
        return value > than if self.metric.higher_is_better else value < than


def find_limits(cohort: Cohort, is_fitted: bool) -> Limits:
    """`is_fitted` says that the judge's threshold was chosen on these very cases."""
    _refuse_what_shows_nothing(cohort)
    if not cohort.cases.criteria:
        limits = _limits_of_one(cohort, is_fitted, _unit_weight(cohort), criteria=1)
        return structs.replace(limits, chosen=[limit for limit in limits.chosen if limit.has_rules])
    cohorts = cohort.by_criterion()
    weight = _unit_weight(max(cohorts.values(), key=lambda own: len(own.cases)))
    return _for_all_criteria(
        {name: _limits_of_one(own, is_fitted, weight, len(cohorts)) for name, own in cohorts.items()}
    )


def _unit_weight(cohort: Cohort) -> int | None:
    sizes = np.bincount(cohort.units).astype(np.float64)
    return usual_unit_size(sizes[sizes > 0])


def _limits_of_one(cohort: Cohort, is_fitted: bool, weight: int | None, criteria: int) -> Limits:
    """`criteria` counts the cohorts, this one included, whose rules a rerun must meet together."""
    every_name = _metrics_to_limit(cohort)
    names = [name for name in every_name if denominator(METRICS[name], cohort.cases.references).any()]
    paired = [name for name in names if _is_paired(name, cohort)]
    today = {name: _measure(METRICS[name], cohort, weight, max(len(paired), 1) * criteria) for name in names}
    if names == every_name:
        lines, caveats = _lines(cohort, today, is_fitted)
    else:  # one of several criteria may never have failed
        lacking = next(METRICS[name].among for name in every_name if name not in names)
        lines, caveats = {}, [f"No case is labelled `{lacking}`, so nothing shows how the judge does on such cases."]
    chosen = [_limit(item, cohort, name in paired, lines.get(name)) for name, item in today.items()]
    if not caveats:
        caveats = _too_few_labels(cohort, today, paired, lines)
    return Limits(chosen, weight, _most_unresolved(cohort), caveats)


def _for_all_criteria(of_criteria: dict[str, Limits]) -> Limits:
    """The policy's own rules are those that every criterion can hold. One that can hold clearly more gets a slice."""
    of_metric: dict[str, list[Limit]] = {}
    for limits in of_criteria.values():
        for limit in limits.chosen:
            of_metric.setdefault(limit.metric.name, []).append(limit)
    shared = {name: _loosest(of_metric[name]) for name in METRICS if name in of_metric}
    stricter = {}
    for criterion, limits in of_criteria.items():
        own = [_beyond(limit, shared[limit.metric.name]) for limit in limits.chosen]
        if kept := [limit for limit in own if limit.has_rules]:
            stricter[criterion] = kept
    every = list(of_criteria.values())
    return Limits(
        chosen=[limit for limit in shared.values() if limit.has_rules],
        max_unit_weight=every[0].max_unit_weight,
        most_unresolved=max(limits.most_unresolved or 0 for limits in every) or None,
        caveats=_caveats_of_criteria(of_criteria),
        of_criteria=stricter,
    )


def _loosest(limits: list[Limit]) -> Limit:
    metric = limits[0].metric
    worst = min if metric.higher_is_better else max
    margins = [limit.margin for limit in limits if limit.margin is not None]
    levels = [limit.level for limit in limits if limit.level is not None]
    return Limit(
        metric,
        worst(limit.today for limit in limits),
        margin=max(margins) if len(margins) == len(limits) else None,
        level=worst(levels) if len(levels) == len(limits) else None,
    )


def _beyond(own: Limit, shared: Limit) -> Limit:
    """The rules of one criterion that are clearly stricter than the shared ones."""

    def if_stricter(value: float | None, loosest: float | None, slack: float) -> float | None:
        if value is None or loosest is None:
            return value
        # In rates the slack is points. A distance has no natural size, so there it is a share of the limit.
        gap = abs(value - loosest) if own.metric.unit == "rate" else abs(value - loosest) / loosest
        return value if gap > slack + 1e-9 else None

    margin = if_stricter(own.margin, shared.margin, _MARGIN_SLACK)
    return Limit(own.metric, own.today, margin, if_stricter(own.level, shared.level, _LEVEL_SLACK))


def _caveats_of_criteria(of_criteria: dict[str, Limits]) -> list[str]:
    affected = [name for name, limits in of_criteria.items() if limits.caveats]
    caveats = [f"For {quote(name)}: {of_criteria[name].caveats[0]}" for name in affected[:_MOST_CAVEATS]]
    if others := affected[_MOST_CAVEATS:]:
        caveats.append(f"The labels or the judge are weak for {listing(others, most=20)} too. Run `evalgate plan`.")
    return caveats


def _refuse_what_shows_nothing(cohort: Cohort) -> None:
    references = cohort.cases.references
    known = references[~np.isnan(references)]
    if not len(known) or (cohort.kind != "score" and len(np.unique(known)) < 2):
        found = "No case has a label"
        if len(known):
            found = f"Every case is labelled {quote(cohort.vocabulary.name(known[0]))}"
        message = f"{found}, so no judge can be told from a constant."
        raise invalid("unmeasurable", message, "Label cases of both sorts.")
    if cohort.arms["candidate"].broke.all():
        message = f"The judge broke on every case: none of the {len(references):,} has a usable answer."
        fix = "Read the errors in its results. Mend the cause, such as a missing key, and run it again."
        raise invalid("unmeasurable", message, fix)


def _metrics_to_limit(cohort: Cohort) -> list[str]:
    _, orders, repeats = cohort.arms["candidate"].rows.shape
    names = list(_METRICS[cohort.kind])
    if orders > 1:
        names.append("order_consistency")
    if repeats > 1:
        names.append("repeatability")
    # The others miss a judge that breaks on cases with no label.
    return [*names, "error_rate"]


def _is_paired(name: str, cohort: Cohort) -> bool:
    """Each paired rule widens the others' margins, so one that adds nothing is left out."""
    if name in ("unsafe_auto_pass", "review_referral"):  # without referrals, `recall` says it all
        return any(runs.decided is not None and (runs.decided == REVIEW).any() for runs in cohort.arms.values())
    if name == "order_consistency":
        return all(runs.rows.shape[1] > 1 for runs in cohort.arms.values())
    if name == "repeatability":
        return all(runs.rows.shape[2] > 1 for runs in cohort.arms.values())
    return name != "error_rate"


def _measure(metric: Metric, cohort: Cohort, weight: int | None, rules: int) -> _Today:
    rows = np.arange(len(cohort.cases))
    measured = Measurer(metric, cohort, weight).level("candidate", CaseSlice((), rows))
    rerun = Rerun(metric, cohort, weight, _ALPHA, rules).held_limits(rows, rises=not metric.higher_is_better)
    lowest, highest = metric.span(cohort.scale)
    nothing_held = HeldLimits(highest - lowest, lowest if metric.higher_is_better else highest)
    return _Today(metric, measured, rerun or nothing_held)


def _lines(cohort: Cohort, today: dict[str, _Today], is_fitted: bool) -> tuple[dict[str, float], list[str]]:
    """The values that no fixed limit may lie beyond; and, if today's judge is not inside them, why."""
    useless = Useless(cohort)
    estimates = {name: item.measured.estimate or 0.0 for name, item in today.items()}
    # The best of all thresholds flatters noise. Half of alpha is about Kolmogorov and Smirnov's allowance for that.
    bounds = {name: item.worst(_ALPHA / 2 if is_fitted else _ALPHA) for name, item in today.items()}
    lines = useless.lines(bounds, {name: item.rerun.margin for name, item in today.items()})
    is_useful = all(today[name].is_better(bounds[name], than=line) for name, line in lines.items())
    if not is_useful:
        lines = useless.bars()
    if estimates["error_rate"] > MOST_UNANSWERED:
        caveat = (
            f"Today's judge broke on {percent(estimates['error_rate'])} of the cases, too many for a later judge to "
            "be compared with it. Mend the cause, and run it again on those cases."
        )
        return lines | {"error_rate": MOST_UNANSWERED}, [caveat]
    if not is_useful:
        caveat = (
            f"Today's judge is not shown to beat {useless.name}: {useless.against(estimates)}. "
            "The limits only just stop a useless judge, and may stop this one. "
            "See that the columns are the right ones. If so, label more cases or improve the judge."
        )
        return lines, [caveat]
    return lines, []


def _limit(today: _Today, cohort: Cohort, is_paired: bool, line: float | None) -> Limit:
    """A rule that any judge would meet is left out."""
    metric = today.metric
    highest = metric.span(cohort.scale)[1]
    # A distance is small beside the whole scale, so it takes finer steps than a rate.
    step = 0.01 if metric.unit == "rate" else 10.0 ** math.ceil(math.log10(highest)) / 1000
    margin = _round_up(today.rerun.margin, step)
    if metric.higher_is_better:
        level = -_round_up(margin - today.worst(), step)
    else:
        level = _round_up(today.worst() + margin, step)
    if line is not None and today.is_better(line, than=level):
        level = line
    return Limit(
        metric,
        today.measured.estimate or 0.0,
        margin=margin if is_paired and margin < highest else None,
        level=level if 0 < level < highest else None,
    )


def _round_up(value: float, step: float) -> float:
    return float(f"{(math.floor(value / step + 1e-9) + 1) * step:.10g}")


def misses_large_loss(metric: Metric) -> str:
    loss = "20 points" if metric.unit == "rate" else "a fifth of the scale"
    return f"The labels are too few to be sure of catching a loss of {loss} in `{metric.name}`"


def _too_few_labels(cohort: Cohort, today: dict[str, _Today], paired: list[str], lines: dict[str, float]) -> list[str]:
    caveats = []
    for name in paired:
        item = today[name]
        if item.metric.needs_reference and item.rerun.margin >= LARGE_LOSS * item.metric.span(cohort.scale)[1]:
            sort = f" with a case labelled `{item.metric.among}`" if item.metric.among else ""
            units = plural(item.measured.units, "independent unit")
            advice = "Label more, then run `evalgate plan`."
            caveats.append(f"{misses_large_loss(item.metric)}: it rests on {units}{sort}. {advice}")
    if not all(today[name].is_better(today[name].rerun.level, than=line) for name, line in lines.items()):
        caveats.append(
            f"The labels are too few to show with room that the judge beats {Useless(cohort).name}, "
            "so an unlucky rerun may not pass. Label more cases."
        )
    return caveats


def _most_unresolved(cohort: Cohort) -> float | None:
    share = float(np.isnan(cohort.cases.references).mean())
    return _round_up(share, 0.01) if share > Policy().max_unresolved_references else None
