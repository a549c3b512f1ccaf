"""What a pool will cost, before any candidate has run."""

import math

import numpy as np
from msgspec import Struct

from evalgate.evidence.cohort import Population
from evalgate.gate.slices import CaseSlice, Slicer
from evalgate.gate.values import denominator
from evalgate.model.advice import PlannedPoolRule, PoolCost
from evalgate.model.policy import Policy
from evalgate.model.requirement import Requirement, slice_fields
from evalgate.pool.forecast import Outlook, spares_labels, supposed_rates
from evalgate.pool.order import Pool, in_traces
from evalgate.pool.rule import margin_of, suits_pool, unit_weight
from evalgate.stats.arrays import Indexes

# About what a change of wording, a sibling model and another model bring.
SIBLING_DISAGREEMENT = 0.05
DISAGREEMENTS = (0.005, SIBLING_DISAGREEMENT, 0.15)


class PoolPlanner(Struct, frozen=True, kw_only=True):
    cases: Population
    units: Indexes
    policy: Policy
    # The whole of it.
    alpha: float
    # Without one, the pool is taken to be like the labelled cases.
    pool: Pool | None

    def plan(self, requirements: list[Requirement]) -> list[PlannedPoolRule]:
        """For each rule and slice that the pool can serve."""
        slicer, planned = Slicer(self.cases), []
        for requirement in filter(suits_pool, requirements):
            for members in slicer.slices(requirement).values():
                costs = [cost for share in DISAGREEMENTS if (cost := self.cost(requirement, members, share))]
                if costs:
                    planned.append(
                        PlannedPoolRule(
                            metric=requirement.metric.name,
                            slice=slice_fields(members.where),
                            rule=requirement.rule,
                            limit=requirement.limit,
                            form=requirement.form,
                            basis=requirement.basis,
                            costs=costs,
                        )
                    )
        return planned

    def cost(self, requirement: Requirement, members: CaseSlice, disagreement: float) -> PoolCost | None:
        """For an equal judge or, for an improvement, one that gains twice the margin. None if that cannot be shown."""
        references = self.cases.references[members.rows]
        counted = int(denominator(requirement.metric, references).sum())
        if not counted or (self.pool is not None and not self.pool.has_columns(members.where)):
            return None
        has_anchors, largest = requirement.metric.among is not None, self._largest_unit(members)
        counted_share = counted / int((~np.isnan(references)).sum())
        margin = margin_of(requirement)
        gain = -2 * min(margin, 0) * counted_share
        if margin == 0 or gain > disagreement or (has_anchors and largest > unit_weight(self.policy)):
            return None
        outlook = Outlook(
            rates=supposed_rates(disagreement, gain, counted_share, has_anchors),
            margin=margin,
            has_anchors=has_anchors,
            largest_unit=min(largest, unit_weight(self.policy)),
        )
        growth = 2 / self.alpha
        cases = outlook.cases_with_labels(growth, growth) or 0.0
        labels = math.ceil(cases * outlook.labels_per_case)
        unlabelled = outlook.cases_without_labels(growth)
        if unlabelled is not None and spares_labels(unlabelled - cases, labels):
            cases, labels = unlabelled, 0
        traces = in_traces(math.ceil(cases * len(self.cases) / len(members.rows)), self.cases.criteria)
        return PoolCost(disagreement=disagreement, cases=traces, calls=2 * traces, labels=labels)

    def _largest_unit(self, members: CaseSlice) -> int:
        units = self.units[members.rows] if self.pool is None else self.pool.units[self.pool.in_slice(members.where)]
        return int(np.bincount(units).max(initial=1))
