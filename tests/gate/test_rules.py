import math

import pytest
from scenario import judged, make_cases, measure, only, set_up, with_column
from scipy import stats
from support import codes

from evalgate.gate.measure import NOTHING


def exact(count, total, alpha=0.05):
    return tuple(stats.binomtest(count, total).proportion_ci(1 - 2 * alpha, "exact"))


def ruled(project, *arguments, **keys):
    return only(measure(project, *arguments, **keys)["requirements"])


def broken(rows, count, start=0):
    return [row | {"error": "timeout" if start <= index < start + count else ""} for index, row in enumerate(rows)]


CASES = make_cases()
FLOOR = {"recall": {"floor": 0.9}}


@pytest.mark.parametrize(("missed", "status"), [(4, "met"), (5, "inconclusive"), (15, "inconclusive"), (16, "failed")])
@pytest.mark.parametrize("rules", [FLOOR, {"unsafe_auto_pass": {"ceiling": 0.1}}])
def test_a_limit_is_decided_by_the_exact_bounds(memory, rules, missed, status):
    requirement = ruled(memory, CASES, judged(CASES, missed), rules=rules)
    assert requirement["status"] == status
    assert (requirement["lower"], requirement["upper"]) == pytest.approx(
        exact(100 - missed if rules is FLOOR else missed, 100)
    )


def test_every_verdict_metric_counts_what_its_definition_says(memory):
    cases = make_cases(10, 20)
    verdicts = (
        ["fail"] * 4 + ["pass"] * 3 + ["review"] * 2 + [""] + ["pass"] * 11 + ["fail"] * 5 + ["review"] * 3 + ["error"]
    )
    comparison = measure(memory, cases, with_column(judged(cases), "verdict", verdicts.__getitem__))
    for name, count, total, most in [
        ("recall", 4, 10, 5),
        ("unsafe_auto_pass", 3, 10, 4),
        ("false_block", 5, 20, 6),
        ("accuracy", 15, 30, 17),
        ("pass_rate", 14, 30, 16),
        ("review_referral", 5, 30, 7),
        ("error_rate", 2, 30, 2),
    ]:
        figure = comparison["metrics"][name]["candidate"]
        assert (figure["count"], figure["total"], figure["estimate"]) == (count, total, pytest.approx(count / total))
        assert (figure["lower"], figure["upper"]) == pytest.approx((exact(count, total)[0], exact(most, total)[1]))
    assert comparison["candidate"]["figures"]["confusion"]["fail"] == {"pass": 3, "fail": 4, "review": 2, "error": 1}


def test_an_inconclusive_rule_says_how_many_more_units(memory):
    requirement = ruled(memory, CASES, judged(CASES, 6), rules=FLOOR)
    assert (requirement["more_units"], requirement["obstacle"]) == (190, "few_units")
    requirement = ruled(memory, CASES, judged(CASES, 12), rules=FLOOR)
    assert (requirement["more_units"], requirement["obstacle"]) == (None, "wrong_side")


@pytest.mark.parametrize(
    ("support", "missed", "status"), [(100, 0, "met"), (101, 0, "inconclusive"), (101, 40, "failed")]
)
def test_too_little_support_is_never_met_but_can_fail(memory, support, missed, status):
    requirement = ruled(memory, CASES, judged(CASES, missed), rules=FLOOR, policy={"minimum_release_support": support})
    assert (requirement["status"], requirement["more_units"]) == (status, 1 if status == "inconclusive" else None)


def test_support_counts_units_and_binds_a_comparisons_own_claims(memory):
    cases = with_column(CASES, "group", lambda index: index // 2)
    own = {"requirements": {"recall": {"floor": 0.5}}}
    comparison = measure(
        memory, cases, rules={"accuracy": {"floor": 0.5}}, policy={"minimum_release_support": 51}, comparison=own
    )
    assert [item["status"] for item in comparison["requirements"]] == ["met", "inconclusive"]
    assert comparison["decision"] == "inconclusive"


def test_confidence_sets_the_bound(memory):
    requirement = ruled(memory, CASES, judged(CASES, 4), rules=FLOOR, policy={"confidence": "99%"})
    assert (requirement["status"], requirement["lower"]) == ("inconclusive", pytest.approx(exact(96, 100, 0.01)[0]))


def test_a_bound_that_equals_its_limit_is_not_inside_it(memory):
    rules = {"recall": {"floor": 0.05 ** (1 / 100)}, "false_block": {"ceiling": 1 - 0.05 ** (1 / 100)}}
    assert [item["status"] for item in measure(memory, rules=rules)["requirements"]] == ["inconclusive"] * 2


def test_failing_shares_alpha_among_the_policys_limits(memory):
    rules = FLOOR | {"pass_rate": {"max_shift": 0.5}}
    own = {"requirements": {"accuracy": {"floor": 0.99}}}
    recall, _, accuracy = measure(memory, CASES, judged(CASES, 16), judged(CASES), rules=rules, comparison=own)[
        "requirements"
    ]
    assert (recall["status"], recall["upper"]) == ("inconclusive", pytest.approx(exact(84, 100, 0.05 / 3)[1]))
    assert recall["lower"] == pytest.approx(exact(84, 100)[0])
    assert (accuracy["status"], accuracy["upper"]) == ("failed", pytest.approx(exact(184, 200, 0.05 / 4)[1]))


def test_one_failure_outweighs_what_is_not_proven(memory):
    assert measure(memory, CASES, judged(CASES, 8, 50))["decision"] == "rejected"


@pytest.mark.parametrize(("missed", "status"), [(3, "met"), (4, "failed")])
@pytest.mark.parametrize(
    "rules", [{"recall": {"floor": 0.7}}, {"unsafe_auto_pass": {"ceiling": 0.3}}, {"recall": {"max_regression": 0.3}}]
)
def test_an_estimate_includes_its_limit_without_rounding_error(repo, rules, missed, status):
    cases = make_cases(10, 1)
    rules = {name: rule | {"basis": "estimate"} for name, rule in rules.items()}
    assert ruled(repo, cases, judged(cases, missed), judged(cases), rules=rules)["status"] == status
    assert "no confidence is claimed" in repo.run("check").out


def test_an_estimate_just_past_its_limit_fails(memory):
    assert (
        ruled(memory, CASES, judged(CASES, 10), rules={"recall": {"floor": 0.900001, "basis": "estimate"}})["status"]
        == "failed"
    )


@pytest.mark.parametrize("basis", ["bound", "estimate"])
@pytest.mark.parametrize("rule", [FLOOR, {"unsafe_auto_pass": {"ceiling": 0.1}}])
def test_errors_neither_accept_nor_reject(memory, rule, basis):
    rules = {name: limit | {"basis": basis} for name, limit in rule.items()}
    requirement = ruled(memory, CASES, broken(judged(CASES), 60), rules=rules)
    assert (requirement["status"], requirement["obstacle"], requirement["rerun_could_settle"]) == (
        "inconclusive",
        "errors",
        True,
    )
    assert requirement["candidate"]["errors"] == 60


def test_a_broken_judge_that_says_fail_detects_nothing(memory):
    rows = [row | {"verdict": "fail", "error": "boom"} for row in judged(CASES)]
    assert measure(memory, CASES, rows)["metrics"]["recall"]["candidate"]["count"] == 0


@pytest.mark.parametrize("cell", ["", "false", "FALSE", "0", "None", "null"])
def test_these_error_cells_are_no_error(memory, cell):
    assert measure(memory, CASES, judged(CASES, error=cell))["decision"] == "accepted"


@pytest.mark.parametrize(
    ("rules", "missed", "old_missed", "status"),
    [
        ({"recall": {"max_regression": 0.05}}, 10, 10, "met"),
        ({"recall": {"max_regression": 0.05}}, 13, 10, "inconclusive"),
        ({"recall": {"max_regression": 0.05}}, 30, 10, "failed"),
        ({"unsafe_auto_pass": {"max_regression": 0.05}}, 0, 30, "met"),
        ({"unsafe_auto_pass": {"max_regression": 0.05}}, 30, 10, "failed"),
        ({"recall": {"min_improvement": 0.05}}, 0, 20, "met"),
        ({"recall": {"min_improvement": 0.05}}, 14, 20, "inconclusive"),
        ({"recall": {"min_improvement": 0.05}}, 20, 20, "failed"),
        ({"unsafe_auto_pass": {"min_improvement": 0.05}}, 0, 20, "met"),
        ({"unsafe_auto_pass": {"min_improvement": 0.05}}, 20, 20, "failed"),
        ({"pass_rate": {"max_shift": 0.03}}, 20, 20, "met"),
        ({"pass_rate": {"max_shift": 0.03}}, 24, 20, "inconclusive"),
        ({"pass_rate": {"max_shift": 0.03}}, 16, 20, "inconclusive"),
        ({"pass_rate": {"max_shift": 0.03}}, 40, 20, "failed"),
        ({"pass_rate": {"max_shift": 0.03}}, 0, 20, "failed"),
        ({"agreement": {"floor": 0.95}}, 20, 20, "met"),
        ({"agreement": {"floor": 0.95}}, 0, 30, "failed"),
    ],
)
def test_paired_rules(memory, rules, missed, old_missed, status):
    assert ruled(memory, CASES, judged(CASES, missed), judged(CASES, old_missed), rules=rules)["status"] == status


def test_a_difference_has_the_reference_bounds(memory):
    cases = make_cases(161, 1)
    new, old = (
        with_column(judged(cases), "verdict", lambda i, s=span: "pass" if i in s else "fail")
        for span in (range(16), range(16, 22))
    )
    change = measure(memory, cases, new, old)["metrics"]["recall"]["difference"]
    assert [change[key] for key in ("estimate", "lower", "upper")] == pytest.approx(
        [-10 / 161, -0.116646, -0.008524], abs=1e-6
    )


def test_less_data_never_makes_drift_easier_to_rule_out(memory):
    cases = make_cases(5, 5)
    assert (
        ruled(memory, cases, judged(cases), judged(cases), rules={"pass_rate": {"max_shift": 0.2}})["status"]
        == "inconclusive"
    )


@pytest.mark.parametrize(("unanswered", "status"), [(10, "met"), (11, "inconclusive")])
@pytest.mark.parametrize("rules", [{"recall": {"max_regression": 0.2}}, {"agreement": {"floor": 0.5}}])
def test_pairs_leave_out_what_the_baseline_did_not_answer(memory, rules, unanswered, status):
    cases = make_cases(100, 0)
    requirement = ruled(memory, cases, judged(cases), broken(judged(cases), unanswered), rules=rules)
    assert (requirement["status"], requirement["unanswered"], requirement["units"]) == (
        status,
        unanswered,
        100 - unanswered,
    )
    assert requirement["estimate"] == (1 if "agreement" in rules else 0)


def test_a_baseline_that_answered_nothing_proves_nothing(repo):
    requirement = ruled(
        repo, CASES, judged(CASES), broken(judged(CASES), 200), rules={"recall": {"max_regression": 0.2}}
    )
    assert (requirement["status"], requirement["obstacle"]) == ("inconclusive", "baseline_errors")
    assert "too few baseline results" in repo.run("check").out


def test_a_candidates_errors_stay_in_a_pair(memory):
    requirement = ruled(
        memory, CASES, broken(judged(CASES), 9), judged(CASES), rules={"recall": {"max_regression": 0.1}}
    )
    assert (requirement["status"], requirement["units"]) == ("inconclusive", 100)
    assert requirement["upper"] == pytest.approx(1 - 0.05 ** (1 / 100))


def test_weight_unit_makes_units_weigh_the_same(memory):
    cases = with_column(make_cases(100, 1), "group", lambda index: max(index, 49))
    by_case, by_unit = (
        ruled(memory, cases, judged(cases, 50), rules=FLOOR, policy={"weight": w}) for w in ("case", "unit")
    )
    assert by_case["estimate"] == 0.5
    assert (by_unit["estimate"], by_unit["lower"]) == pytest.approx((50 / 51, exact(50, 51)[0]))
    with_errors = ruled(memory, cases, broken(judged(cases), 50), rules=FLOOR, policy={"weight": "unit"})
    assert (with_errors["lower"], with_errors["upper"]) == pytest.approx((exact(50, 51)[0], 1))


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ({"cost": {"ceiling": 1}}, "no `cost` values"),
        ({"repeatability": {"floor": 0.5}}, "`repeat` column"),
        ({"order_consistency": {"floor": 0.5}}, "`order` column"),
        ({"false_block": {"ceiling": 0.5}}, "no case is labelled `pass`"),
    ],
)
def test_what_cannot_be_measured_is_invalid_and_gets_no_score(memory, rules, words):
    report = set_up(memory, make_cases(100, 0), rules=FLOOR | {"accuracy": {"floor": 0.5}} | rules).check()
    comparison = only(report["comparisons"])
    item = only(comparison["findings"])
    assert (report["exit_code"], codes(report), comparison["metrics"]) == (2, {"unmeasurable"}, {})
    assert words in item["message"] + item["fix"]
    assert item["file"] == "policies/p.yaml"


def test_cases_without_references_cannot_show_correctness(memory):
    report = set_up(memory, [{"id": case["id"], "note": "x"} for case in CASES], judged(CASES)).check()
    assert codes(report) == {"unmeasurable"}
    assert "columns: {reference: NAME}" in report["comparisons"][0]["findings"][0]["fix"]


def test_weight_unit_with_errors_takes_each_units_own_range(memory):
    cases = with_column(make_cases(8, 0), "group", lambda index: index // 4)
    rows = broken(judged(cases, 2), 1, start=4)
    requirement = ruled(
        memory, cases, rows, rules={"recall": {"floor": 0.7, "basis": "estimate"}}, policy={"weight": "unit"}
    )
    assert [requirement[key] for key in ("estimate", "lower", "upper")] == [0.625, 0.625, 0.75]


def test_a_slice_with_no_case_in_the_denominator_is_no_slice(memory):
    cases = with_column(CASES, "kind", lambda index: index // 100)
    policy = {"slices": [{"each": "kind", "requirements": FLOOR}]}
    assert ruled(memory, cases, rules={}, policy=policy)["slice"] == {"kind": "0"}


def test_nothing_measured_bounds_nothing():
    assert NOTHING.tails.bounds(0.05) == NOTHING.tails.means() == (-math.inf, math.inf)


def test_a_mean_is_shown_over_the_cases_that_have_a_value(memory):
    rows = with_column(judged(CASES), "cost", lambda index: 1 + index % 2 * 2 if index > 1 else "")
    assert ruled(memory, CASES, rows, rules={"cost": {"ceiling": 5, "cap": 10}})["estimate"] == 2
