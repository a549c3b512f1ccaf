"""Tightens the first policy's margins to what a pool can prove with a sitting's worth of labels."""

from msgspec import structs

from evalgate.evidence.cases import read_cases
from evalgate.evidence.table_cache import TableCache
from evalgate.gate.slices import Slicer
from evalgate.init.drafts import Draft
from evalgate.init.policy import LARGE_LOSS, Limit, Limits, misses_large_loss
from evalgate.model.config import Origin, Terms
from evalgate.model.policy import Policy, Rules
from evalgate.model.requirement import compile_rules
from evalgate.model.source import Source
from evalgate.pool.order import in_traces, read_pool
from evalgate.pool.planning import SIBLING_DISAGREEMENT, PoolPlanner
from evalgate.pool.rule import suits_pool

# In points. A tighter margin would mostly measure the labels' own noise.
_TIGHTEST = 2
# What one change may take: for each criterion, and of the pool, since each change spends its cases.
_MOST_LABELS = 100
_MOST_LABELS_FOR_EACH_OF_SEVERAL = 40
_MOST_OF_THE_POOL = 0.5


def limits_with_pool(draft: Draft, terms: Terms, source: Source) -> Limits:
    """An equal judge that differs as a sibling model does should be able to meet each margin."""
    limits, cohort, tables = draft.limits, draft.cohort, TableCache()
    pool = read_pool(tables, [source], terms, read_cases(tables, cohort.table.raw.source, terms, []))
    policy = Policy(max_unit_weight=limits.max_unit_weight)
    planner = PoolPlanner(cases=cohort.cases, units=cohort.units, policy=policy, alpha=1 - policy.confidence, pool=pool)
    most_cases = _MOST_OF_THE_POOL * in_traces(len(pool), cohort.cases.criteria)
    chosen = [_tightened(limit, planner, most_cases) for limit in limits.chosen]
    tighter = {new.metric.name: new.margin for new, old in zip(chosen, limits.chosen, strict=True) if new != old}
    if not tighter:
        caveat = (
            "The pool is too small to prove tighter margins than the labels do. `evalgate plan` says what it takes."
        )
        return structs.replace(limits, caveats=[*limits.caveats, caveat])

    of_criteria = None
    if limits.of_criteria is not None:
        of_criteria = {}
        for criterion, own in limits.of_criteria.items():
            if kept := [limit for limit in (_still_stricter(limit, tighter) for limit in own) if limit.has_rules]:
                of_criteria[criterion] = kept
    # What the labels alone would miss is no caveat once the pool catches it.
    caught = [misses_large_loss(limit.metric) for limit in chosen if (tighter.get(limit.metric.name) or 1) < LARGE_LOSS]
    caveats = [caveat for caveat in limits.caveats if not any(words in caveat for words in caught)]
    return structs.replace(limits, chosen=chosen, of_criteria=of_criteria, caveats=caveats, uses_pool=True)


def _tightened(limit: Limit, planner: PoolPlanner, most_cases: float) -> Limit:
    most_labels = _MOST_LABELS_FOR_EACH_OF_SEVERAL if planner.cases.criteria else _MOST_LABELS
    slicer = Slicer(planner.cases)
    for points in range(_TIGHTEST, round((limit.margin or 0) * 100) if limit.metric.unit == "rate" else 0):
        (requirement,) = compile_rules({limit.metric.name: Rules(max_regression=points / 100)}, Origin(""), 1, "policy")
        if not suits_pool(requirement):
            break
        costs = [
            planner.cost(requirement, members, SIBLING_DISAGREEMENT) for members in slicer.slices(requirement).values()
        ]
        if all(cost and cost.labels <= most_labels and cost.cases <= most_cases for cost in costs):
            return structs.replace(limit, margin=requirement.limit)
    return limit


def _still_stricter(limit: Limit, shared_margins: dict[str, float | None]) -> Limit:
    shared = shared_margins.get(limit.metric.name)
    if shared is not None and limit.margin is not None and limit.margin >= shared:
        return structs.replace(limit, margin=None)
    return limit
