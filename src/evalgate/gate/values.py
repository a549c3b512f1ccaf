"""A metric's value for each case, with the least and the most that it could be had the judge not broken."""

from collections.abc import Iterator
from functools import reduce

import numpy as np
from msgspec import Struct

from evalgate.evidence.cohort import Cohort
from evalgate.evidence.runs import Runs, flat
from evalgate.model.comparison import Role
from evalgate.model.metrics import VERDICTS, Metric, fits_systems
from evalgate.stats.arrays import Floats, Mask, mean_of_known


class Values(Struct, frozen=True):
    """`value` is NaN for a case with no score or amount. In a rate, an error is simply no event."""

    value: Floats
    lowest: Floats
    highest: Floats
    included: Mask
    # Some run of the case is known; all of them are.
    is_answered: Mask
    is_complete: Mask
    # How many runs, or pairs of runs, each value averages.
    runs: int = 1

    @classmethod
    def known(cls, values: Floats) -> "Values":
        """Every case counts, and none has an error."""
        everywhere = np.ones(len(values), bool)
        return cls(values, values, values, everywhere, everywhere, everywhere)


class UnmeasurableError(Exception):
    def __init__(self, lack: str, fix: str) -> None:
        self.lack, self.fix = lack, fix


def denominator(metric: Metric, references: Floats) -> Mask:
    if metric.among:
        return np.equal(references, VERDICTS[metric.among])
    return ~np.isnan(references) if metric.needs_reference else np.ones(len(references), bool)


def case_values(metric: Metric, cohort: Cohort, role: Role) -> Values:
    if cohort.kind not in metric.kinds or (cohort.compares_systems and not fits_systems(metric)):
        raise UnmeasurableError("it does not fit this task", "Remove the requirement.")
    if metric.needs_reference and not cohort.has_references:
        fix = "Add one, or name it in the task with `columns: {reference: NAME}`."
        raise UnmeasurableError("the cases have no `reference` column", fix)
    runs = _arm(cohort, role)
    own = _reading(metric, runs, role, cohort)
    included = denominator(metric, cohort.cases.references)
    if metric.against in ("nothing", "reference"):
        return _per_run(metric, flat(own), cohort, included)
    if metric.against == "baseline":
        other = _reading(metric, _arm(cohort, "baseline"), "baseline", cohort)
        included = included & ~np.isnan(flat(other)).all(axis=1)
        if runs.orders != cohort.arms["baseline"].orders:
            own, other = flat(own)[:, None], flat(other)[:, None]
        return _per_pair(metric, ((own[:, :, [index]], other) for index in range(own.shape[2])), included)
    _, orders, repeats = own.shape
    if metric.against == "other_order":
        if orders < 2:
            fix = "Ask the judge in both orders, and name them in an `order` column."
            raise UnmeasurableError(f"the {role} has one order of each case", fix)
        return _per_pair(metric, ((own[:, :1, [index]], own[:, 1:]) for index in range(repeats)), included)
    if repeats < 2:
        fix = "Run the judge at least twice, and number the runs in a `repeat` column."
        raise UnmeasurableError(f"the {role} has one run of each case", fix)
    return _per_pair(metric, ((own[:, :, [index]], own[:, :, :index]) for index in range(1, repeats)), included)


def _arm(cohort: Cohort, role: Role) -> Runs:
    if role not in cohort.arms:
        raise UnmeasurableError("there is no baseline", "Add `baseline: {path: FILE}` with the active judge's results.")
    return cohort.arms[role]


def _reading(metric: Metric, runs: Runs, role: Role, cohort: Cohort) -> Floats:
    if metric.reads == "error":
        return runs.broke.astype(np.float64)
    if metric.reads in ("verdict", "outcome"):
        outcomes = runs.outcomes if metric.claim == "repeatability" else runs.decided
        if outcomes is None and metric.claim == "repeatability":
            outcomes = runs.scores
        if outcomes is None:
            fix = "Add `thresholds: {fail_below: X, pass_from: Y}` to the judge, and pin again."
            raise UnmeasurableError(f"the {role} has scores and no verdicts", fix)
        return outcomes
    found = (runs.scores if cohort.scale else None) if metric.reads == "score" else runs.amount(metric.reads)
    if found is None:
        fix = f"Add that column to its results, or name it with `columns: {{{metric.reads}: NAME}}`."
        if role == "baseline":  # its pin may be to an earlier version of the file
            fix = "Add that column to a copy of its results, set `baseline: {path: COPY}`, and pin again."
        raise UnmeasurableError(f"the {role} has no `{metric.reads}` values", fix)
    return found


def _per_run(metric: Metric, own: Floats, cohort: Cohort, included: Mask) -> Values:
    other = cohort.cases.references[:, None]
    unknown = np.isnan(own)
    measured = np.asarray(metric.value(own, other), np.float64)
    value = mean_of_known(np.where(unknown, 0.0, measured) if metric.unit == "rate" else measured)
    if not unknown.any():
        everywhere = np.ones(len(own), bool)
        return Values(value, value, value, included, everywhere, everywhere, own.shape[1])
    # Every metric takes its extremes at the ends of the range, or at the reference.
    possible: list[float | Floats] = [*VERDICTS.values()] if metric.unit == "rate" else [0.0, np.inf]
    if metric.reads == "score" and cohort.scale:
        possible = [*cohort.scale]
    if metric.needs_reference:
        possible.append(other)
    alternatives = [np.asarray(metric.value(answer, other), np.float64) for answer in possible]
    lowest = np.where(unknown, reduce(np.fmin, alternatives), measured).mean(axis=1)
    highest = np.where(unknown, reduce(np.fmax, alternatives), measured).mean(axis=1)
    runs, lost = own.shape[1], unknown.sum(axis=1)
    return Values(value, lowest, highest, included, lost < runs, lost == 0, runs)


def _per_pair(metric: Metric, pairs: Iterator[tuple[Floats, Floats]], included: Mask) -> Values:
    """The share of a case's pairs of runs that agree. A pair with an error could go either way."""
    agreeing, unknown, count = np.zeros(len(included)), np.zeros(len(included)), 0
    for first, second in pairs:
        agrees = metric.value(first, second)
        agreeing += agrees.sum(axis=(1, 2))
        unknown += (np.isnan(first) | np.isnan(second)).sum(axis=(1, 2))
        count += agrees[0].size
    share = agreeing / count
    return Values(share, share, (agreeing + unknown) / count, included, unknown < count, unknown == 0, count)


def difference(candidate: Values, baseline: Values) -> Values:
    """Candidate minus baseline, on the cases that the baseline answered."""
    value = candidate.value - baseline.value
    is_complete = candidate.is_complete & baseline.is_complete
    included = candidate.included & baseline.is_answered
    if is_complete.all():
        return Values(value, value, value, included, candidate.is_answered, is_complete)
    lowest, highest = candidate.lowest - baseline.highest, candidate.highest - baseline.lowest
    return Values(value, lowest, highest, included, candidate.is_answered, is_complete)
