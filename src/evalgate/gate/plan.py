"""How many cases each requirement takes, and the tightest limits that the active judge can hold."""

import math
from contextlib import suppress

import numpy as np

from evalgate.evidence.cohort import Cohort, Population
from evalgate.gate.measure import Tails, measure_mean, tidy
from evalgate.gate.noise import Rerun
from evalgate.gate.rules import units_needed
from evalgate.gate.slices import CaseSlice, Slicer
from evalgate.gate.values import UnmeasurableError, Values, denominator
from evalgate.model.advice import PlannedRequirement
from evalgate.model.config import Terms
from evalgate.model.findings import InvalidInputError
from evalgate.model.metrics import FAIL
from evalgate.model.requirement import Requirement, policy_requirements, slice_fields
from evalgate.stats.arrays import Floats, Indexes

# Enough imagined cases to hold any gain to three digits.
_IMAGINED_CASES = 10_000


def plan_requirements(
    terms: Terms, cases: Population, units: Indexes, alpha: float, active: Cohort | None
) -> list[PlannedRequirement]:
    """`active` holds the active judge's results as its candidate, on the cases that it was measured on."""
    slicer = Slicer(cases)
    sliced = [(requirement, slicer.slices(requirement)) for requirement in policy_requirements(terms)]
    # As in the first policy, the paired rules share the bad luck. Fixed limits share theirs.
    paired = sum(len(slices) for requirement, slices in sliced if requirement.form != "level")
    fixed = sum(len(slices) for _, slices in sliced) - paired
    planned = []
    for requirement, slices in sliced:
        tightest: dict[str, float | None] = {}
        if active:
            with suppress(UnmeasurableError, InvalidInputError):  # `check` says what its results lack
                rules = fixed if requirement.form == "level" else paired
                tightest = _tightest_limits(requirement, active, terms.policy.unit_weight_limit, alpha, rules)
        for key, case_slice in slices.items():
            planned.append(_plan(requirement, case_slice, terms, cases, units, alpha, tightest.get(key)))
    return planned


def _tightest_limits(
    requirement: Requirement, active: Cohort, max_weight: int | None, alpha: float, rules: int
) -> dict[str, float | None]:
    """For each slice, the limit that a rerun of the active judge would still meet."""
    metric, rule = requirement.metric, requirement.rule
    has_noise_model = metric.unit != "amount" and metric.against != "baseline" and not metric.among_flagged
    if not has_noise_model or rule == "min_improvement" or requirement.basis == "estimate":
        return {}
    above, below = requirement.region
    sides = [rises for rises, edge in ((False, above), (True, below)) if edge is not None]
    rerun = Rerun(metric, active, max_weight, alpha, max(rules, 1) * len(sides))
    limits = {}
    for key, case_slice in Slicer(active.cases).slices(requirement).items():
        held = [found for rises in sides if (found := rerun.held_limits(case_slice.rows, rises))]
        if held:
            limits[key] = tidy(held[0].level if requirement.form == "level" else max(side.margin for side in held))
    return limits


def _tails(values: Floats, units: Indexes, span: tuple[float, float], max_weight: int | None) -> Tails:
    return measure_mean(Values.known(values), np.arange(len(values)), units, span, max_weight).tails


def _units_needed_at_best(requirement: Requirement, terms: Terms, units: Indexes, alpha: float) -> int | None:
    metric = requirement.metric
    if requirement.basis == "estimate":
        return 1
    if metric.unit == "amount":
        return None
    low, high = metric.span(terms.task.scale)
    width = high - low
    like_today = units if len(units) else np.arange(1)
    if requirement.form == "level":
        flawless = np.full(len(like_today), high if requirement.rule == "floor" else low, float)
        tails = _tails(flawless, like_today, (low, high), terms.policy.unit_weight_limit)
    elif requirement.rule == "min_improvement":
        gains = np.arange(_IMAGINED_CASES) < math.ceil(2 * requirement.limit / width * _IMAGINED_CASES)
        changes = np.where(gains, width if metric.higher_is_better else -width, 0.0)
        tails = _tails(changes, np.arange(_IMAGINED_CASES), (-width, width), terms.policy.unit_weight_limit)
    else:
        tails = _tails(np.zeros(len(like_today)), like_today, (-width, width), terms.policy.unit_weight_limit)
    return units_needed(requirement, tails, alpha)


def _plan(
    requirement: Requirement,
    case_slice: CaseSlice,
    terms: Terms,
    cases: Population,
    units: Indexes,
    alpha: float,
    tightest: float | None,
) -> PlannedRequirement:
    metric = requirement.metric
    counted = denominator(metric, cases.references[case_slice.rows])
    if metric.among_flagged:  # a flawless judge fails just the failures
        counted = cases.references[case_slice.rows] == FAIL
    units = units[case_slice.rows[counted]]
    needed = _units_needed_at_best(requirement, terms, units, alpha)
    return PlannedRequirement(
        metric=metric.name,
        slice=slice_fields(case_slice.where),
        rule=requirement.rule,
        limit=requirement.limit,
        form=requirement.form,
        basis=requirement.basis,
        units=len(np.unique(units)),
        units_needed=needed and max(needed, requirement.support),
        tightest_limit=tightest,
    )
