"""Precision, whose denominator the judge chooses, and F1."""

import numpy as np
import pytest
from scenario import judged, make_cases, measure, only, set_up, with_column
from scipy.stats import beta
from support import codes

from evalgate.gate.precision import measure_precision
from evalgate.gate.values import Values

CASES = make_cases()
ROWS = judged(CASES, missed=10, blocked=30)


def ruling(project, rows, floor, cases=CASES, **keys):
    return only(measure(project, cases, rows, rules={"precision": {"floor": floor}}, **keys)["requirements"])


@pytest.mark.parametrize(("floor", "status"), [(0.65, "met"), (0.72, "inconclusive"), (0.9, "failed")])
def test_single_cases_give_clopper_pearson(memory, floor, status):
    found = ruling(memory, ROWS, floor)
    assert (found["status"], found["candidate"]["count"], found["candidate"]["total"]) == (status, 90, 120)
    assert found["candidate"]["lower"] == pytest.approx(beta.ppf(0.05, 90, 31))


def test_an_error_is_a_false_block_at_worst_and_a_catch_at_best(memory):
    rows = with_column(ROWS, "error", lambda index: "timeout" if 95 <= index < 100 or index >= 190 else "")
    figure = ruling(memory, rows, 0.5)["candidate"]
    assert (figure["count"], figure["total"], figure["errors"]) == (85, 115, 15)
    assert figure["lower"] == pytest.approx(beta.ppf(0.05, 85, 41))
    assert figure["upper"] == pytest.approx(beta.ppf(0.95, 91, 30))


def test_a_judge_that_fails_nothing_does_not_meet_it(repo):
    assert ruling(repo, judged(CASES, missed=100), 0.5)["status"] == "inconclusive"
    assert repo.run("check").status == repo.run("check", "--format", "html").status == 3


def test_failing_few_cases_does_not_skip_a_slice(memory):
    policy = {"slices": [{"each": "kind", "skip_below": 50, "requirements": {"precision": {"floor": 0.5}}}]}
    cases = with_column(CASES, "kind", lambda _: "a")
    comparison = measure(memory, cases, judged(CASES, missed=100, blocked=20), rules={}, policy=policy)
    assert comparison["decision"] == "rejected"


def test_it_takes_only_a_floor_and_plan_counts_the_failures(repo):
    assert codes(set_up(repo, rules={"precision": {"max_regression": 0.1}}).check()) == {"unfit-rule"}
    set_up(repo, rules={"precision": {"floor": 0.9}})
    planned = only(repo.run("plan", "t", "--format", "json").json["requirements"])
    assert (planned["units"], planned["units_needed"]) == (100, 29)


def test_calibrate_finds_the_thresholds_between_too_few_fails_and_too_many(repo):
    cases = with_column(CASES, "partition", lambda _: "calibration")
    rows = [{"id": case["id"], "score": index / 200} for index, case in enumerate(cases)]
    found = (
        set_up(repo, cases, rows, rules={"precision": {"floor": 0.9}}).run("calibrate", "c", "--format", "json").json
    )
    assert found["meets_policy"]
    assert found["thresholds"]["fail_below"] == pytest.approx(0.5, abs=0.02)


def test_a_judge_on_the_limit_is_seldom_accepted_though_its_flags_come_in_units():
    random, accepted = np.random.default_rng(3), 0
    units = np.repeat(np.arange(120), np.tile([1, 1, 2, 6], 30))
    for _ in range(300):
        is_failure = (random.random(120) < 0.5)[units]
        flags = (random.random(120)[units] < np.where(is_failure, 0.8, 0.2)).astype(float)
        measured = measure_precision(Values.known(flags), is_failure, np.arange(len(units)), units, None)
        accepted += measured.tails.lower.is_below(-0.8, 0.05)
    assert accepted <= 15


def test_both_are_shown_without_a_rule(repo):
    comparison = measure(repo, CASES, ROWS)
    assert comparison["metrics"]["precision"]["candidate"]["estimate"] == 0.75
    assert comparison["candidate"]["figures"]["f1"] == pytest.approx(2 / (1 / 0.75 + 1 / 0.9))
    assert "| F1 | shown only | 0.82 |" in repo.run("check", "--format", "markdown").out
