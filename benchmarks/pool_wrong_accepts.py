"""How often a rule with a pool is met, by either route, when the candidate is exactly on its limit.

    python benchmarks/pool_wrong_accepts.py [--trials 2000]

Each population is read by the product, and the margin is set to its true loss. A trial draws 300 labelled units and
a pool of about 5,000 cases from it. The pool's wealth is looked at after every unit, and so after every label.
"""

import argparse
import math

import numpy as np
from pool_traffic import synthetic
from timing import table

from evalgate.gate.measure import measure_mean
from evalgate.gate.rules import is_met
from evalgate.gate.values import case_values, difference
from evalgate.model.requirement import policy_requirements
from evalgate.pool.losses import LabelledLosses
from evalgate.pool.rule import PoolRule
from evalgate.stats.betting import ANCHOR_SHARE

HALF_ALPHA = 0.025
LABELLED_UNITS = 300
POOL_CASES = 5000


def with_slice(chance, traffic):
    traffic.in_slice = chance.random(len(traffic.units)) < 0.4
    return traffic


def with_errors(chance, traffic):
    """The candidate's errors hide a third of its new mistakes. The baseline breaks on 1% of cases."""
    answers = traffic.answers
    is_new_mistake = (answers["candidate"] != answers["baseline"]) & (
        answers["baseline"] == traffic.references[:, None]
    )
    luck = chance.random((2, *is_new_mistake.shape))
    traffic.broke = {"candidate": is_new_mistake & (luck[0] < 1 / 3), "baseline": luck[1] < 0.01}
    return traffic


def settings(chance):
    """Each is a name, a population, a metric and further options."""
    single, grouped = synthetic(chance, 0.035, 0.015), synthetic(chance, 0.05, 0.01, sizes=(1, 2, 4, 8), units=10_000)
    better = synthetic(chance, 0.02, 0.06)
    for metric in ("accuracy", "recall", "false_block"):
        yield "Single cases", single, metric, {}
    yield "The candidate fixes nothing", synthetic(chance, 0.02, 0), "accuracy", {}
    for metric in ("accuracy", "recall"):
        yield "`min_improvement`", better, metric, {}
    for metric in ("accuracy", "recall", "false_block"):
        yield "Groups of 1 to 8", grouped, metric, {}
    yield "The same, `max_unit_weight: 2`", grouped, "accuracy", {"unit_weight": 2}
    for metric in ("accuracy", "recall"):
        yield "Three repeats", synthetic(chance, 0.04, 0.02, runs=3), metric, {}
    yield "Five classes", synthetic(chance, 0.04, 0.02, classes=5), "accuracy", {}
    for metric in ("accuracy", "recall"):
        yield "A slice of groups", with_slice(chance, synthetic(chance, 0.05, 0.01, sizes=(1, 3))), metric, {}
    for metric in ("accuracy", "recall"):
        yield "Judge errors", with_errors(chance, synthetic(chance, 0.035, 0.015)), metric, {}
    for metric in ("accuracy", "recall", "false_block"):
        yield "The labeller skips unwelcome cases", single, metric, {"skips": True}


def wrong_rates(chance, traffic, metric, trials, unit_weight=None, skips=False):
    margin = traffic.loss(metric, unit_weight)
    terms = traffic.terms(metric, margin, unit_weight)
    (requirement,) = policy_requirements(terms)
    cohort, place = traffic.cohort(terms)
    change = difference(*(case_values(requirement.metric, cohort, role) for role in ("candidate", "baseline")))
    losses = LabelledLosses(cohort)
    labels = cohort.cases.references
    if skips:  # every label that would count against the candidate, and every anchor outside the denominator
        highest, _, counts = losses.table(requirement.metric).at(labels)
        labels = np.where((highest > 0) | ~counts, np.nan, labels)
    inside = np.ones(len(place), bool) if traffic.in_slice is None else traffic.in_slice

    def draw(units):
        cases, numbers = traffic.draw(chance, units)
        return place[cases[inside[cases]]], np.unique(numbers[inside[cases]], return_inverse=True)[1]

    outcomes = []
    for _ in range(trials):
        rows, units = draw(LABELLED_UNITS)
        drawn = type(change)(*(value[rows] if np.ndim(value) else value for value in _fields(change)))
        measured = measure_mean(drawn, np.arange(len(rows)), units, (-1, 1), unit_weight)
        by_cases = is_met(requirement, measured, HALF_ALPHA)

        rows, units = draw(POOL_CASES * (traffic.units[-1] + 1) // len(place))
        rule = PoolRule(
            requirement=requirement,
            alpha=HALF_ALPHA,
            failing_alpha=HALF_ALPHA,
            cases=np.arange(len(rows)),
            units=units,
            table=losses.table(requirement.metric).take(rows),
            is_anchor=chance.random(len(rows)) < ANCHOR_SHARE,
            largest_unit=np.bincount(units).max(),
            unit_weight=unit_weight or math.inf,
            counted_share=losses.counted_share(requirement.metric, ()),
        )
        # Labels only ever add wealth, so whatever any look could show, all the labels show.
        meeting, failing = rule.wealth(np.where(rule.matters, labels[rows], np.nan))
        by_pool = meeting.max() >= 1 / HALF_ALPHA
        outcomes.append((by_cases, by_pool, by_cases or by_pool, failing.max() >= 1 / HALF_ALPHA))
    return margin, np.mean(outcomes, axis=0)


def _fields(values):
    return [getattr(values, name) for name in values.__struct_fields__]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    chance = np.random.default_rng(0)
    rows = []
    for name, traffic, metric, options in settings(chance):
        margin, rates = wrong_rates(chance, traffic, metric, trials, **options)
        rows.append([name, f"`{metric}`", f"{abs(margin) * 100:.1f}", *(f"{rate:.1%}" for rate in rates)])
    header = ["Shape", "Metric", "Limit, in points", "Met by the cases", "Met by the pool", "Met by either"]
    table([*header, "Failed by the pool"], rows)


if __name__ == "__main__":
    main()
