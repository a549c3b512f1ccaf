"""How many cases each requirement takes, before any judge has run."""

import math

import numpy as np

from evalgate.evidence.cohort import Population
from evalgate.gate.measure import Tails, measure_mean, tidy
from evalgate.gate.rules import units_needed
from evalgate.gate.slices import CaseSlice, Slicer
from evalgate.gate.values import Values, denominator
from evalgate.model.advice import PlannedRequirement
from evalgate.model.config import Terms
from evalgate.model.requirement import Requirement, policy_requirements, slice_fields
from evalgate.stats.arrays import Floats, Indexes

# Enough imagined cases to hold any gain to three digits.
_IMAGINED_CASES = 10_000


def plan_requirements(terms: Terms, cases: Population, units: Indexes, alpha: float) -> list[PlannedRequirement]:
    slicer = Slicer(cases)
    return [
        _plan(requirement, case_slice, terms, cases, units, alpha)
        for requirement in policy_requirements(terms)
        for case_slice in slicer.slices(requirement).values()
    ]


def _tails(values: Floats, units: Indexes, span: tuple[float, float], max_weight: int | None) -> Tails:
    everywhere = np.ones(len(values), bool)
    known = Values(values, values, values, everywhere, everywhere, everywhere)
    return measure_mean(known, np.arange(len(values)), units, span, max_weight).tails


def _plan(
    requirement: Requirement, case_slice: CaseSlice, terms: Terms, cases: Population, units: Indexes, alpha: float
) -> PlannedRequirement:
    metric, max_weight = requirement.metric, terms.policy.unit_weight_limit
    units = units[case_slice.rows[denominator(metric, cases.references[case_slice.rows])]]
    needed: int | None = None
    tightest = None
    if requirement.basis == "estimate":
        needed = 1
    elif metric.unit != "amount":
        low, high = span = metric.span(terms.task.scale)
        best = high if requirement.rule == "floor" else low
        if requirement.form != "level":
            span, best = (low - high, high - low), 0.0
        if requirement.rule == "min_improvement":
            gains = np.arange(_IMAGINED_CASES) < math.ceil(2 * requirement.limit / span[1] * _IMAGINED_CASES)
            values = np.where(gains, span[1] if metric.higher_is_better else span[0], 0.0)
            needed = units_needed(requirement, _tails(values, np.arange(_IMAGINED_CASES), span, max_weight), alpha)
        else:
            like_today = units if len(units) else np.arange(1)
            tails = _tails(np.full(len(like_today), best), like_today, span, max_weight)
            needed, (lower, upper) = units_needed(requirement, tails, alpha), tails.bounds(alpha)
            tightest = tidy(lower if requirement.rule == "floor" else upper) if len(units) else None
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
