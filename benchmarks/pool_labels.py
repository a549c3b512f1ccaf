"""The labels and judge calls that give an 80% chance of the right decision, with a pool and at random.

    python benchmarks/pool_labels.py [--trials 200] [--data FOLDER] [--fixed-bets]

A trial draws about 150 labelled cases and a pool from a population. It then does what each report advises, through
the product's own reading, test and queue: it runs both judges further, or labels the next case, until there is a
decision. Random labelling has all of alpha, and its best size is given to it. FOLDER holds xstest/ and llmbar/.
"""

import argparse
import math
from pathlib import Path
from unittest import mock

import numpy as np
from pool_traffic import RECORD, near_copy, published, source, synthetic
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
from evalgate.pool.route import PoolRoute
from evalgate.pool.rule import PoolRule
from evalgate.pool.settle import settle_on_pool

ALPHA, MARGIN, CHANCE = 0.05, 0.02, 0.8
LABELLED_CASES = 150


def follow_the_advice(chance, traffic, terms, pool_cases):
    """The decision, the labels given, and the calls that both judges made on the pool."""
    units_a_case = (traffic.units[-1] + 1) / len(traffic.units)
    labelled = traffic.sample(chance, round(LABELLED_CASES * units_a_case))
    unlabelled = traffic.sample(chance, round(pool_cases * units_a_case))
    # New ids give each trial its own order and anchors.
    prefix = f"p{chance.integers(10**9)}-"
    cases, pool = labelled.cases_source("cases.csv", "c"), unlabelled.cases_source("pool.csv", prefix, labelled=False)
    results = {role: labelled.result_lines("c", role) for role in labelled.answers}
    tables, labels, calls = TableCache(), "id,reference,fingerprint\n", 0
    while True:
        sources = Sources(cases, {role: traffic.results_source(role, lines) for role, lines in results.items()})
        cohort = build_cohort(tables, sources, terms, RECORD)
        route = PoolRoute(tables, sources, PoolSources([pool], source("labels.csv", labels)), terms, RECORD, cohort)
        requirements = policy_requirements(terms)
        evaluation = evaluate(
            requirements, cohort, terms.policy, ALPHA, with_metrics=False, has_second_route=route.serves
        )
        outcome = settle_on_pool(route, evaluation)
        if outcome.need is None or outcome.need.step == "add":
            return evaluation.decision, outcome.report.labels, calls
        rows = route.pool.tables[0].cases.rows[route.pool.tables[0].order]
        if outcome.need.step == "run":
            batch = route.next_batch(outcome.need)
            for role in results:
                results[role] += unlabelled.result_lines(prefix, role, rows[batch.start : batch.stop])
            calls += 2 * len(batch) * traffic.answers["candidate"].shape[1]
            continue
        queue = ComparisonQueue(outcome.open_rules)
        while len(waiting := queue.waiting()):
            row = rows[waiting[0]]
            reference = traffic.words[unlabelled.references[row]]
            queue.record(int(waiting[0]), Reply(reference))
            labels += f"{prefix}{row},{reference},{RECORD.comparison.candidate.fingerprint}\n"


def with_pool(chance, traffic, terms, right, trials, pool_cases):
    outcomes = [follow_the_advice(chance, traffic, terms, pool_cases) for _ in range(trials)]
    costs = [(labels, calls) if decision == right else (math.inf, math.inf) for decision, labels, calls in outcomes]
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
        if right == "accepted":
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
        "Synthetic, equal, in groups of 50",
        synthetic(chance, 0.025, 0.025, sizes=(50,), units=2000),
        "accuracy",
        60_000,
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
        yield name, published(data / "llmbar", *judges), "accuracy", 4000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--data", type=Path, default=Path(__file__).parent.parent.parent / "shared/data")
    parser.add_argument("--fixed-bets", action="store_true", help="also without the matched bettor, on the same draws")
    options = parser.parse_args()
    rows = []
    for seed, (name, traffic, metric, pool_cases) in enumerate(settings(np.random.default_rng(0), options.data)):
        terms = traffic.terms(metric, MARGIN)
        right = "accepted" if traffic.loss(metric) < MARGIN else "rejected"
        randomly = at_random(np.random.default_rng(seed), traffic, terms, right, 2 * options.trials)
        costs = [*with_pool(np.random.default_rng(seed), traffic, terms, right, options.trials, pool_cases)]
        if options.fixed_bets:
            with mock.patch.object(PoolRule, "_matched", return_value=None):
                costs.append(
                    with_pool(np.random.default_rng(seed), traffic, terms, right, options.trials, pool_cases)[0]
                )
        figures = [f"{figure:,.0f}" if math.isfinite(figure) else "more" for figure in (randomly, *costs)]
        rows.append([name, f"`{metric}`", f"{traffic.disagreement:.1%}", right, *figures])
    header = ["Change", "Metric", "Judges differ", "Right decision", "Labels at random", "Pool labels", "Pool calls"]
    table(header + ["Labels with fixed bets only"] * options.fixed_bets, rows)


if __name__ == "__main__":
    main()
