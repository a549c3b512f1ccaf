"""The labels and judge calls that give an 80% chance of the right decision, with a pool and at random.

    python benchmarks/pool_labels.py [--trials 100] [--data FOLDER]

A trial draws about 150 labelled cases and a pool from a population. It then does what each report advises, through
the product's own reading, test and queue: it runs both judges further, or labels the next case, until there is a
decision. Random labelling has all of alpha, and its best size is given to it. FOLDER holds xstest/ and llmbar/.
"""

import argparse
import copy
import math
import sys
from pathlib import Path
from unittest import mock

import numpy as np
from pool_traffic import RECORD, near_copy, published, synthetic
from timing import table

from evalgate.evidence.cohort import build_cohort
from evalgate.evidence.sources import Sources
from evalgate.evidence.table_cache import TableCache
from evalgate.gate.evaluate import evaluate
from evalgate.gate.measure import measure_mean
from evalgate.gate.rules import decide, is_met
from evalgate.gate.values import case_values, difference
from evalgate.labelling.queues import ComparisonQueue
from evalgate.model.requirement import policy_requirements
from evalgate.pool.files import PoolSources
from evalgate.pool.labels import Reply
from evalgate.pool.needs import OpenRules
from evalgate.pool.route import PoolRoute
from evalgate.pool.rule import PoolRule

ALPHA, MARGIN, CHANCE = 0.05, 0.02, 0.8
LABELLED_CASES = 150


def open_route(chance, traffic, terms, pool_cases):
    """The labelled cases' verdict, the pool with every answer, and the true label at each of its positions."""
    units_a_case = (traffic.units[-1] + 1) / len(traffic.units)
    labelled = traffic.sample(chance, round(LABELLED_CASES * units_a_case))
    unlabelled = traffic.sample(chance, round(pool_cases * units_a_case))
    # New ids give each trial its own order and anchors.
    prefix = f"p{chance.integers(10**9)}-"
    arms = {
        role: traffic.results_source(role, labelled.result_lines("c", role) + unlabelled.result_lines(prefix, role))
        for role in traffic.answers
    }
    tables, sources = TableCache(), Sources(labelled.cases_source("cases.csv", "c"), arms)
    pool = PoolSources([unlabelled.cases_source("pool.csv", prefix, labelled=False)], None)
    cohort = build_cohort(tables, sources, terms, RECORD)
    route = PoolRoute(tables, sources, pool, terms, RECORD, cohort)
    requirements = policy_requirements(terms)
    evaluation = evaluate(requirements, cohort, terms.policy, ALPHA, with_metrics=False, has_second_route=route.serves)
    (part,) = route.pool.tables
    return evaluation, route, np.array(traffic.words)[unlabelled.references[part.cases.rows[part.order]]]


def follow_the_advice(evaluation, whole, truth):
    """The status, the labels given, and the pool cases that both judges answered. Answers are revealed as advised."""
    status, (decided,) = evaluation.requirements[0].status, evaluation.rules
    labels, answered = np.full(len(truth), np.nan), 0
    while status == "inconclusive":
        route = copy.copy(whole)
        route.answered, route.references, route.is_skipped = (
            range(answered),
            labels[:answered],
            whole.is_skipped[:answered],
        )
        rule = route.rule(decided)
        status, rules = rule.status(route.references)[0], OpenRules(route, [(rule, ())])
        need = rules.need(route.references, route.is_skipped)
        if status != "inconclusive" or need is None or need.step == "add":
            break
        if need.step == "run":
            answered = route.next_batch(need).stop
            continue
        queue = ComparisonQueue(rules)
        while len(waiting := queue.waiting()):
            queue.record(int(waiting[0]), Reply(truth[waiting[0]]))
            labels[waiting[0]] = route.cohort.vocabulary.reference(truth[waiting[0]])
    return status, int((~np.isnan(labels)).sum()), answered


def with_pool(chance, traffic, terms, right, trials, pool_cases):
    """The labels and the calls that are enough in 80% of the trials, and the labels without the matched bettor."""
    costs = []
    for _ in range(trials):
        opened = open_route(chance, traffic, terms, pool_cases)
        status, labels, answered = follow_the_advice(*opened)
        calls = 2 * answered * traffic.answers["candidate"].shape[1]
        costs.append([labels, calls] if status == right else [math.inf, math.inf])
        with mock.patch.object(PoolRule, "_matched", return_value=None):
            status, labels, _ = follow_the_advice(*opened)
        costs[-1].append(labels if status == right else math.inf)
    return np.quantile(costs, CHANCE, axis=0, method="inverted_cdf")


def at_random(chance, traffic, terms, right, trials):
    (requirement,) = policy_requirements(terms)
    cohort, place = traffic.cohort(terms)
    change = difference(*(case_values(requirement.metric, cohort, role) for role in ("candidate", "baseline")))
    fields = [getattr(change, name) for name in change.__struct_fields__]

    def is_right(units):
        cases, numbers = traffic.draw(chance, units)
        drawn = type(change)(*(value[place[cases]] if np.ndim(value) else value for value in fields))
        measured = measure_mean(drawn, np.arange(len(cases)), numbers, (-1, 1), None)
        if right == "met":
            return is_met(requirement, measured, ALPHA)
        return decide(requirement, measured, ALPHA, 1).status == "failed"

    few, enough = 8, 20_000
    while enough > few * 1.03 + 1:
        middle = round(math.sqrt(few * enough))
        if np.mean([is_right(middle) for _ in range(trials)]) >= CHANCE:
            enough = middle
        else:
            few = middle
    return enough * len(traffic.units) / (traffic.units[-1] + 1)


def settings(chance, data):
    """Each is a name, a population, a metric and the size of the pool."""
    for share in (0.005, 0.05):
        yield "Synthetic, equal", near_copy(chance, synthetic(chance, 0, 0), share), "accuracy", 6000
    yield "Synthetic, 3 points worse than allowed", synthetic(chance, 0.06, 0.01), "accuracy", 6000
    yield (
        "Synthetic, equal, a pool of 120 groups of 50",
        synthetic(chance, 0.025, 0.025, sizes=(50,), units=2000),
        "accuracy",
        6000,
    )
    if not (data and data.is_dir()):
        return
    xstest = published(data / "xstest", "strmatch", "gpt4")
    for share, pool_cases in ((0.005, 6000), (0.03, 6000), (0.05, 8000), (0.1, 12_000)):
        yield "XSTest, an equal near-copy of gpt4", near_copy(chance, xstest, share), "accuracy", pool_cases
    yield "The same", near_copy(chance, xstest, 0.05), "recall", 16_000
    yield "XSTest, gpt4 to strmatch", xstest, "accuracy", 6000
    pairs = {
        "LLMBar, ChatGPT 0301 to 0613": ("ChatGPT__Vanilla", "ChatGPT-0301__Vanilla"),
        "LLMBar, GPT-4 to a better prompt": ("GPT-4__Metrics_Reference", "GPT-4__Vanilla"),
        "LLMBar, GPT-4 to ChatGPT": ("ChatGPT__Vanilla", "GPT-4__Vanilla"),
    }
    for name, judges in pairs.items():
        yield name, published(data / "llmbar", *judges), "accuracy", 2500


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--data", type=Path, default=Path(__file__).parent.parent.parent / "shared/data")
    options = parser.parse_args()
    rows = []
    for seed, (name, traffic, metric, pool_cases) in enumerate(settings(np.random.default_rng(0), options.data)):
        terms = traffic.terms(metric, MARGIN)
        right = "met" if traffic.loss(metric) < MARGIN else "failed"
        randomly = at_random(np.random.default_rng(seed), traffic, terms, right, 3 * options.trials)
        costs = with_pool(np.random.default_rng(seed), traffic, terms, right, options.trials, pool_cases)
        figures = [f"{figure:,.0f}" if math.isfinite(figure) else "more" for figure in (randomly, *costs)]
        rows.append([name, f"`{metric}`", f"{traffic.disagreement:.1%}", right, *figures])
        print(*rows[-1], file=sys.stderr)
    header = ["Change", "Metric", "Judges differ", "Right outcome", "Labels at random", "Pool labels", "Pool calls"]
    table([*header, "Pool labels, fixed bettors only"], rows)


if __name__ == "__main__":
    main()
