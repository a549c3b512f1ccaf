"""What each shape of task and of results loses on a case, and where the pool's order puts it."""

import io
import math
from hashlib import sha256

import numpy as np
import pytest
from support import as_csv

from evalgate.evidence.cohort import build_cohort
from evalgate.evidence.sources import Sources
from evalgate.evidence.table_cache import TableCache
from evalgate.gate.evaluate import evaluate
from evalgate.model.comparison import Arm, Comparison
from evalgate.model.config import Origin, Record, Terms
from evalgate.model.findings import InvalidInputError
from evalgate.model.metrics import FAIL, METRICS, PASS
from evalgate.model.policy import Policy, Rules, Slice
from evalgate.model.requirement import policy_requirements
from evalgate.model.source import Source
from evalgate.model.task import Columns, Task, Thresholds
from evalgate.pool.files import PoolSources
from evalgate.pool.losses import loss_table
from evalgate.pool.route import PoolRoute
from evalgate.pool.rule import PoolRule
from evalgate.pool.settle import settle_on_pool
from evalgate.stats import betting

CASES = [{"id": f"c{number}", "reference": ("pass", "fail")[number % 2]} for number in range(20)]
AGREEING = [{"id": case["id"], "verdict": case["reference"]} for case in CASES]


def source(name, rows):
    content = as_csv(rows).encode()
    return Source(name, sha256(content).hexdigest(), len(content), lambda: io.BytesIO(content))


class Bench:
    """One comparison, read from memory."""

    def __init__(self, cases, new, old, rules=None, task=(), policy=(), arm=()):
        policy = Policy(rules or {"accuracy": Rules(max_regression=0.02)}, **dict(policy))
        self.terms = Terms("t", Task("cases.csv", "p", pool="pool", **dict(task)), policy, Origin("e"), Origin("p"))
        arms = Arm(path="new.csv", fingerprint="v1.ab", **dict(arm)), Arm(path="old.csv", **dict(arm))
        self.record, self.tables = Record("c", Comparison("t", *arms), Origin("c")), TableCache()
        results = {"candidate": source("new.csv", new), "baseline": source("old.csv", old)}
        self.sources = Sources(source("cases.csv", cases), results)
        self.cohort = build_cohort(self.tables, self.sources, self.terms, self.record)

    def losses(self, metric):
        """In the order of the file."""
        return loss_table(METRICS[metric], self.cohort).take(np.argsort(self.cohort.rows))

    def route(self, *tables, labels=()):
        pool = [source(f"pool/{number}.csv", rows) for number, rows in enumerate(tables)]
        labels = source("labels.csv", [label | {"fingerprint": "v1.ab"} for label in labels]) if labels else None
        return PoolRoute(self.tables, self.sources, PoolSources(pool, labels), self.terms, self.record, self.cohort)

    def settle(self, *tables, labels=()):
        route, terms = self.route(*tables, labels=labels), self.terms
        evaluation = evaluate(
            policy_requirements(terms), self.cohort, terms.policy, 0.05, has_second_route=route.serves
        )
        return evaluation.requirements, settle_on_pool(route, evaluation)


@pytest.mark.parametrize(
    ("metric", "margin", "is_labelled", "largest"),
    [("accuracy", 0.02, True, 19.862604), ("accuracy", 0.02, False, 1.133373), ("recall", 0.05, True, 56.911379)],
)
def test_the_fixed_bettors_wealth_on_a_worked_example(metric, margin, is_labelled, largest):
    numbers = np.arange(1000)
    cases = [{"id": number, "reference": "pass" if number % 40 == 19 else "fail"} for number in numbers]
    new = [{"id": number, "verdict": "pass" if number % 20 == 19 else "fail"} for number in numbers]
    bench = Bench(
        cases, new, [{"id": number, "verdict": "fail"} for number in numbers], {metric: Rules(max_regression=margin)}
    )
    rule = PoolRule(
        requirement=policy_requirements(bench.terms)[0],
        alpha=0.05,
        failing_alpha=0.05,
        cases=numbers,
        units=numbers,
        table=bench.losses(metric),
        is_anchor=numbers % 20 == 0,
        largest_unit=1,
        unit_weight=math.inf,
        counted_share=1,
    )
    labels = np.where(rule.matters & is_labelled, np.where(numbers % 40 == 19, PASS, FAIL), np.nan)
    assert betting.wealth(rule.losses(labels), margin).max() == pytest.approx(largest, abs=1e-6)


def runs(*answers, column="verdict"):
    """The same runs for each of two cases."""
    return [{"id": case, "repeat": run, column: answer} for case in ("c0", "c1") for run, answer in enumerate(answers)]


@pytest.mark.parametrize(
    ("metric", "new", "old", "arm", "highest", "lowest"),
    [
        # The loss if the label is pass, and if it is fail.
        ("accuracy", runs("pass"), runs("fail"), {}, [-1, 1], None),
        ("accuracy", runs("review"), runs("fail"), {}, [0, 1], None),
        ("accuracy", runs("pass", "pass", "fail"), runs("pass"), {}, [1 / 3, -1 / 3], None),
        ("accuracy", runs("pass", "pass", "fail"), runs(*["pass"] * 3), {"compose": "majority"}, [0, 0], None),
        ("accuracy", runs("error"), runs("pass"), {}, [1, 0], [0, -1]),
        ("accuracy", runs("pass"), runs("error"), {}, [0, 1], [-1, 0]),
        # Only one label counts for these.
        ("recall", runs("review"), runs("pass"), {}, [0], None),
        ("unsafe_auto_pass", runs("review"), runs("pass"), {}, [-1], None),
        (
            "false_block",
            runs(0.1, column="score"),
            runs(0.9, column="score"),
            {"thresholds": Thresholds(0.5, 0.5)},
            [1],
            None,
        ),
    ],
)
def test_the_loss_for_each_label(metric, new, old, arm, highest, lowest):
    table = Bench(CASES[:2], new, old, arm=arm, task={"chosen_blind": True}).losses(metric)
    assert table.highest[:, 0] == pytest.approx(highest)
    assert table.lowest[:, 0] == pytest.approx(lowest or highest)


def test_with_several_classes_a_third_label_costs_neither_judge():
    cases = [{"id": f"c{number}", "reference": label} for number, label in enumerate("abc")]
    new, old = ([{"id": case["id"], "label": label} for case in cases] for label in "ab")
    assert Bench(cases, new, old, task={"kind": "label"}).losses("accuracy").highest[:, 0].tolist() == [-1, 1, 0]


def test_units_stand_together_in_the_order_of_their_hashed_ids():
    def case(name, group="", text=None):
        return {"id": name, "group": group, "input": text or f"input {name}", "output": f"output {name}"}

    cases = [case(row["id"], "known") | row for row in CASES]
    first = [case(f"g{number}-{part}", f"g{number}") for number in range(6) for part in range(2)]
    first += [case("b", text="shared"), case("a", text="shared"), case("alone")]
    taken = [case("c3"), case("x1", "known"), case("x2", text="input c4"), case("c5", "y"), case("x3", "y")]
    second = [case("late"), case("alone"), case("x4", "g1"), case("x5", text="shared")]
    pool = Bench(cases, AGREEING, AGREEING).route(first + taken, second).pool

    units = {f"g{number}": {f"g{number}-0", f"g{number}-1"} for number in range(6)} | {
        "a": {"a", "b"},
        "alone": {"alone"},
    }
    expected = [units[name] for name in sorted(units, key=lambda name: sha256(name.encode()).digest())] + [{"late"}]
    names = np.array(pool.ids_at(np.arange(len(pool))))
    assert [set(names[pool.units == unit]) for unit in range(pool.units[-1] + 1)] == expected

    with pytest.raises(InvalidInputError, match="no column `group`"):
        Bench(cases, AGREEING, AGREEING).route([{"id": "u", "input": "text"}])


def grouped_pool(groups, size):
    pool = [
        {"id": f"u{group}-{part}", "group": group, "tier": part % 2} for group in range(groups) for part in range(size)
    ]
    return pool, AGREEING + [{"id": row["id"], "verdict": "fail"} for row in pool]


@pytest.mark.parametrize(("weight", "is_met"), [(None, False), (2, True)])
def test_the_largest_unit_sets_the_stakes_unless_the_policy_scales_it_down(weight, is_met):
    pool, results = grouped_pool(400, 2)
    pool += [{"id": f"large-{part}", "group": "large", "tier": 0} for part in range(30)]
    results += [{"id": row["id"], "verdict": "fail"} for row in pool[-30:]]
    rules = {name: Rules(max_regression=0.02) for name in ("accuracy", "recall")}
    (accuracy, recall), _ = Bench(CASES, results, results, rules, policy={"max_unit_weight": weight}).settle(pool)
    assert (accuracy.status == "met") == is_met
    assert (recall.off_pool, recall.pool is None) == (("weighted_units", True) if weight else (None, False))


def test_a_slice_is_tested_on_its_own_cases_if_the_pool_can_tell_them():
    pool, old = grouped_pool(400, 2)
    new = [row | {"verdict": "pass"} if row["id"].endswith("0-1") else row for row in old]
    cases = [case | {"tier": number // 10, "language": "de"} for number, case in enumerate(CASES)]
    rules = {"accuracy": Rules(max_regression=0.02)}
    policy = {"slices": [Slice(rules, each="tier"), Slice(rules, where={"language": "de"})]}
    labels = [{"id": row["id"], "reference": "fail"} for row in new if row["id"].endswith("0-1")]
    (_, first, second, german), _ = Bench(cases, new, old, policy=policy).settle(pool, labels=labels)
    assert (first.status, second.status, german.off_pool) == ("met", "failed", "no_slice_column")


def test_the_pool_cannot_stand_in_for_the_minimum_support():
    pool, results = grouped_pool(400, 1)
    (rule,), outcome = Bench(CASES, results, results, policy={"minimum_release_support": 30}).settle(pool)
    assert (rule.pool.status, rule.status, rule.obstacle, rule.more_units) == ("met", "inconclusive", "support", 10)
    assert outcome.need is None


def test_each_criterion_has_its_own_test_and_labels():
    def wide(name, tone, safe):
        return {"id": name, "judge_tone": tone, "judge_safe": safe}

    cases = [{"id": case["id"], "human_tone": case["reference"], "human_safe": case["reference"]} for case in CASES]
    known = [wide(row["id"], row["verdict"], row["verdict"]) for row in AGREEING]
    old = known + [wide(f"u{number}", "pass", "fail") for number in range(400)]
    new = known + [wide(f"u{number}", "pass", "fail" if number % 8 else "pass") for number in range(400)]
    task = {
        "criteria": ["tone", "safe"],
        "columns": Columns(reference="human_{criterion}", verdict="judge_{criterion}"),
    }
    bench, pool = Bench(cases, new, old, task=task), [{"id": f"u{number}"} for number in range(400)]

    (tone, safe), outcome = bench.settle(pool)
    assert (tone.status, safe.status, outcome.report.answered, outcome.need.waiting) == ("met", "inconclusive", 400, 50)
    for criterion, status in (("tone", "inconclusive"), ("safe", "failed")):
        labels = [{"id": f"u{number}", "criterion": criterion, "reference": "fail"} for number in range(0, 400, 8)]
        assert bench.settle(pool, labels=labels)[0][1].status == status


def test_results_must_reach_as_far_as_the_labels():
    pool, results = grouped_pool(50, 1)
    labels = [{"id": row["id"], "reference": "fail"} for row in pool]
    assert Bench(CASES, results, results).route(pool, labels=labels).answered == range(50)
    with pytest.raises(InvalidInputError, match="end before pool cases that were labelled"):
        Bench(CASES, AGREEING, results).route(pool, labels=labels)


def test_no_label_is_asked_for_where_errors_alone_exceed_the_margin():
    pool, old = grouped_pool(400, 1)
    new = [row | {"verdict": "error"} if row["id"].endswith("0-0") else row for row in old]
    (rule,), outcome = Bench(CASES, new, old).settle(pool)
    assert (rule.status, outcome.report.errors, outcome.need) == ("inconclusive", 40, None)


FIXED = np.array([0.8, 0.4, 0.2, 0.1, 0.05])


def test_the_pool_meets_a_rule_at_half_of_alpha():
    fixed, matched, count = np.ones(5), 1.0, 0
    while (fixed.mean() + matched) / 2 < 2 / 0.05:
        fixed *= 1 + FIXED * 0.02 / 0.98
        # It starts as if it had seen one disagreement in 25 cases.
        matched *= 1 + min(0.98 * 0.02 * (25 + count), 0.8) * 0.02 / 0.98
        count += 1
    pool, results = grouped_pool(400, 1)
    (rule,), _ = Bench(CASES, results, results).settle(pool)
    assert (rule.pool.status, rule.pool.cases) == ("met", count)


def test_the_pool_fails_a_rule_at_half_of_alpha_shared_among_the_limits():
    count = next(count for count in range(99) if ((1 + FIXED * 0.98 / 1.02) ** count).mean() >= 2 * 3 / 0.05)
    pool, old = grouped_pool(30, 1)
    new = AGREEING + [{"id": row["id"], "verdict": "pass"} for row in pool]
    rules = {"accuracy": Rules(max_regression=0.02, floor=0.5), "recall": Rules(floor=0.5)}
    labels = [{"id": row["id"], "reference": "fail"} for row in pool]
    (_, rule, _), _ = Bench(CASES, new, old, rules).settle(pool, labels=labels)
    assert (rule.status, rule.pool.cases) == ("failed", count)


def test_where_the_judges_agree_only_anchors_are_labelled_and_each_stands_for_twenty():
    pool, results = grouped_pool(400, 1)
    names = [row["id"] for row in pool]
    anchors = {name for name in names if int(sha256(f"anchor:{name}".encode()).hexdigest(), 16) < 2**256 / 20}
    bench = Bench(CASES, results, results, {"recall": Rules(max_regression=0.02)})
    _, outcome = bench.settle(pool)
    route, ((rule, _),) = outcome.open_rules.route, outcome.open_rules.rules
    assert set(route.pool.ids_at(outcome.open_rules.unlabelled(route.references))) == anchors
    assert rule.losses(route.references).excess(0.02).tolist() == [0] * 400
    assert rule.losses(np.full(400, FAIL)).excess(0.02).sum() == pytest.approx(-len(anchors) * 20 * 0.02 / 0.98)


def test_a_case_on_which_a_judge_broke_keeps_its_whole_range_of_losses():
    table = Bench(CASES[:2], runs("error"), runs("pass"), task={"chosen_blind": True}).losses("accuracy")
    highest, lowest, _ = table.at(np.array([np.nan, PASS]))
    assert (highest.tolist(), lowest.tolist()) == ([1, 1], [-1, 0])
