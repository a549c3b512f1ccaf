"""Repeats, votes, fallbacks, scores, labels and costs."""

import numpy as np
import pytest
from scenario import judged, make_cases, measure, only, set_up, with_column
from support import codes, findings

ANY = {"error_rate": {"ceiling": "100%", "basis": "estimate"}}


def runs(column, *cases, **more):
    """Each case is a list of verdicts, numbered in the column."""
    return [
        {"id": f"c{index:03}", column: number, "verdict": verdict, **more}
        for index, verdicts in enumerate(cases)
        for number, verdict in enumerate(verdicts.split(","))
    ]


def estimate(comparison, metric, arm="candidate"):
    return comparison["metrics"][metric][arm]["estimate"]


def answers(repo):
    return {case["id"]: case["candidate"] for case in repo.run("cases", "c", "--kind", "all", "--format", "json").json}


def test_repeats_are_averaged_within_the_case_and_add_no_cases(memory):
    comparison = measure(memory, make_cases(2, 0), runs("repeat", "fail,fail,pass", "fail,fail,fail"), rules=ANY)
    recall = comparison["metrics"]["recall"]["candidate"]
    assert (recall["total"], recall["units"], recall["run_count"], recall["run_total"]) == (2, 2, 5, 6)
    assert estimate(comparison, "repeatability") == pytest.approx((1 / 3 + 1) / 2)


def test_a_broken_repeat_could_have_gone_either_way(memory):
    rules = {name: {"floor": 0.9, "basis": "estimate"} for name in ("recall", "repeatability")}
    comparison = measure(memory, make_cases(1, 0), runs("repeat", "fail,fail,error,fail"), rules=rules)
    assert [(item["lower"], item["upper"]) for item in comparison["requirements"]] == [(0.75, 1), (0.5, 1)]


def test_a_partly_broken_baseline_is_taken_at_its_best_against_the_candidate(memory):
    rules = {"recall": {"min_improvement": 0.1, "basis": "estimate"}}
    requirement = only(
        measure(memory, make_cases(1, 0), runs("repeat", "fail,fail"), runs("repeat", "fail,error"), rules=rules)[
            "requirements"
        ]
    )
    assert (requirement["status"], requirement["lower"], requirement["upper"]) == ("inconclusive", 0, 0.5)


def test_orders_and_repeats_are_kept_apart(memory):
    rows = runs("repeat", "fail,fail", order="ab") + runs("repeat", "pass,fail", order="BA")
    comparison = measure(memory, make_cases(1, 0), rows, rows, rules=ANY)
    assert [estimate(comparison, name) for name in ("repeatability", "order_consistency", "agreement", "recall")] == [
        0.5,
        0.5,
        0.75,
        0.75,
    ]


def test_agreement_between_arms_of_different_shapes(memory):
    rows = runs("repeat", "fail,fail", order="ab") + runs("repeat", "pass,fail", order="ba")
    assert estimate(measure(memory, make_cases(1, 0), rows, runs("repeat", "pass"), rules=ANY), "agreement") == 0.25


VOTES = [
    "fail,fail,fail",
    "fail,pass,fail",
    "fail,pass,review",
    "fail,error,fail",
    "fail,error,pass",
    "error,error,error",
]


@pytest.mark.parametrize(
    ("compose", "expected"),
    [
        ("majority", ["fail", "fail", "review", "fail", "error", "error"]),
        ("unanimous", ["fail", "review", "review", "error", "review", "error"]),
    ],
)
def test_votes(repo, compose, expected):
    rows = runs("repeat", *VOTES, cost=2, latency=3)
    comparison = measure(repo, make_cases(6, 0), rows, rules=ANY, comparison={"candidate": {"compose": compose}})
    assert [answer for _, answer in sorted(answers(repo).items())] == expected
    assert (estimate(comparison, "cost"), estimate(comparison, "latency")) == (6, 3)
    assert estimate(comparison, "recall") == pytest.approx(expected.count("fail") / 6)
    assert estimate(comparison, "repeatability") == pytest.approx((1 + 1 / 3 + 1 / 3) / 6)


def test_an_even_split_is_no_majority(repo):
    set_up(
        repo,
        make_cases(1, 0),
        runs("repeat", "fail,pass,fail,pass"),
        rules=ANY,
        task={"judge": {"compose": "majority"}},
    )
    assert answers(repo) == {"c000": "review"}


def test_the_last_attempt_decides_and_costs_add_up(repo):
    rows = runs("attempt", "pass,fail", "fail,escalate", "error,pass", "fail", cost=1, latency=2, workflow_latency=9)
    comparison = measure(repo, make_cases(4, 0), rows[::-1], rules=ANY)
    assert answers(repo) == {"c000": "fail", "c001": "review", "c002": "pass", "c003": "fail"}
    assert (estimate(comparison, "cost"), estimate(comparison, "latency"), comparison["spend"]) == (1.75, 3.5, 7)
    assert comparison["candidate"]["figures"]["workflow_latency"] == {"p50": 9, "p95": 9}


@pytest.mark.parametrize(
    ("final", "found"),
    [
        ("review", set()),
        ("", set()),
        ("fail", {"outcome-mismatch"}),
        ("error", {"outcome-mismatch"}),
        ("huh", {"unreadable-value"}),
    ],
)
def test_a_stored_final_must_follow_from_the_chain(repo, final, found):
    assert (
        codes(set_up(repo, make_cases(1, 0), runs("attempt", "fail,escalate", final=final), rules=ANY).check()) == found
    )


@pytest.mark.parametrize(
    ("column", "numbers"),
    [
        ("attempt", [[0, 2], [0]]),
        ("attempt", [[1, 2], [2]]),
        ("attempt", [[2, 3], [2]]),
        ("repeat", [[0, 1], [0]]),
        ("repeat", [[0, 2], [0, 2]]),
        ("repeat", [[2, 3], [2, 3]]),
        ("order", [["ab", "ba"], ["ab"]]),
        ("order", [["a", "b", "c"], ["a", "b", "c"]]),
    ],
)
def test_gaps_are_incomplete_execution(memory, column, numbers):
    rows = [{"id": f"c{index:03}", column: n, "verdict": "fail"} for index, own in enumerate(numbers) for n in own]
    item = only(findings(set_up(memory, make_cases(2, 0), rows, rules=ANY).check()))
    assert (item["code"], item["file"]) == ("incomplete-execution", "new.csv")
    assert item["line"] and item["fix"]


@pytest.mark.parametrize("numbers", [[1, 2], [0, 1], ["", 2]])
@pytest.mark.parametrize("column", ["attempt", "repeat"])
def test_counting_starts_at_0_or_1(memory, column, numbers):
    rows = [{"id": "c000", column: n, "verdict": "fail"} for n in numbers]
    assert codes(set_up(memory, make_cases(1, 0), rows, rules=ANY).check()) == set()


@pytest.mark.parametrize("number", [-1, 0.5, "first", 1e9])
def test_a_repeat_must_count(memory, number):
    assert codes(
        set_up(memory, make_cases(1, 0), [{"id": "c000", "repeat": number, "verdict": "fail"}], rules=ANY).check()
    ) == {"unreadable-value"}


SCORES = [0.9, 1, 2.49, 2.5, 3.49, 3.5, 5, 5.1, "", "NaN"]


@pytest.mark.parametrize(
    ("thresholds", "low", "high"),
    [({"fail_below": 2.5, "pass_from": 3.5}, "fail", "pass"), ({"pass_below": 2.5, "fail_from": 3.5}, "pass", "fail")],
)
def test_thresholds(repo, thresholds, low, high):
    cases = make_cases(10, 0)
    rows = with_column(judged(cases), "score", SCORES.__getitem__)
    comparison = measure(repo, cases, rows, rules=ANY, task={"scale": [1, 5], "judge": {"thresholds": thresholds}})
    expected = ["error", low, low, "review", "review", high, high, "error", "error", "error"]
    assert [answer for _, answer in sorted(answers(repo).items())] == expected
    assert estimate(comparison, "mean_score") == pytest.approx(sum(SCORES[1:7]) / 6)


def test_an_infinite_score_is_an_error_even_without_a_scale(repo):
    task = {"judge": {"thresholds": {"fail_below": 1, "pass_from": 1}}}
    set_up(repo, make_cases(1, 0), [{"id": "c000", "score": "-inf"}], rules=ANY, task=task)
    assert answers(repo) == {"c000": "error"}


def test_scores_without_thresholds_say_what_to_add(memory):
    item = only(findings(set_up(memory, make_cases(1, 0), [{"id": "c000", "score": 3}]).check()))
    assert (item["code"], "thresholds" in item["fix"]) == ("missing-column", True)


def test_absolute_error_against_the_mean_of_raters(memory):
    cases = [{"id": "a", "r1": 1, "r2": 3}, {"id": "b", "r1": 4, "r2": ""}, {"id": "c", "r1": 2, "r2": 2}]
    rows = [{"id": "a", "score": 3}, {"id": "b", "score": 1}, {"id": "c", "score": ""}]
    task = {"kind": "score", "scale": [1, 5], "columns": {"reference": ["r1", "r2"]}}
    rules = {"absolute_error": {"ceiling": 2, "basis": "estimate"}, "mean_score": {"floor": 2, "basis": "estimate"}}
    distance, mean = measure(memory, cases, rows, rules=rules, task=task)["requirements"]
    assert [distance[key] for key in ("estimate", "lower", "upper")] == pytest.approx([2, 4 / 3, 7 / 3])
    assert [mean[key] for key in ("estimate", "lower", "upper")] == pytest.approx([2, 5 / 3, 3])
    assert (distance["status"], mean["status"]) == ("inconclusive", "inconclusive")


def test_a_score_bound_uses_the_whole_scale(memory):
    cases = [{"id": index, "reference": 3} for index in range(200)]
    rows = [{"id": index, "score": 4 if index < 30 else 2 if index < 50 else 3} for index in range(200)]
    flat = [{"id": index, "score": 3} for index in range(200)]
    metrics = measure(memory, cases, rows, flat, rules=ANY, task={"kind": "score", "scale": [1, 5]})["metrics"]
    # The definition, simulated: 30 cases rose by 1, 20 fell by 1, and an unseen one could move by 4.
    shares = np.random.default_rng(1).dirichlet([30, 20, 150, 1], 200_000)
    expected = np.quantile(shares @ [1, -1, 0, -4], 0.05), np.quantile(shares @ [1, -1, 0, 4], 0.95)
    assert [metrics["mean_score"]["difference"][key] for key in ("lower", "upper")] == pytest.approx(expected, abs=7e-4)
    unseen = 1 - 0.05 ** (1 / 200)
    assert [metrics["mean_score"]["baseline"][key] for key in ("lower", "upper")] == pytest.approx(
        [3 - 2 * unseen, 3 + 2 * unseen]
    )
    assert metrics["absolute_error"]["baseline"]["upper"] == pytest.approx(4 * unseen)


@pytest.mark.parametrize("reference", [0.5, 7, "good"])
def test_a_reference_score_must_be_on_the_scale(memory, reference):
    set_up(
        memory,
        [{"id": "a", "reference": reference}],
        [{"id": "a", "score": 3}],
        rules=ANY,
        task={"kind": "score", "scale": [1, 5]},
    )
    assert codes(memory.check()) == {"unreadable-value"}


def test_raters_vote_and_a_tie_is_unresolved(memory):
    votes = ["fail,fail,pass", "fail,pass,", ",,pass", ",,"]
    cases = [{"id": f"c{i:03}", **dict(zip("xyz", vote.split(","), strict=True))} for i, vote in enumerate(votes)]
    comparison = measure(
        memory, cases, runs("repeat", *["fail"] * 4), rules=ANY, task={"columns": {"reference": list("xyz")}}
    )
    assert comparison["cohort"]["references"] == {"fail": 1, "pass": 1}
    assert comparison["cohort"]["unresolved_references"] == 2
    assert [comparison["metrics"][name]["candidate"]["total"] for name in ("accuracy", "pass_rate")] == [2, 4]


def test_labels(memory):
    cases = [
        {"id": i, "reference": label} for i, label in enumerate(["Billing", "tech", "none", "error", "tech", "tech"])
    ]
    rows = [{"id": i, "label": label} for i, label in enumerate(["billing ", "technical", "none", "error", "tie", ""])]
    task = {"kind": "label", "values": {"tech": ["technical"], "tie": []}}
    accuracy = measure(memory, cases, rows, rules=ANY, task=task)["metrics"]["accuracy"]["candidate"]
    assert (accuracy["count"], accuracy["total"], accuracy["errors"]) == (4, 6, 1)
    assert codes(set_up(memory, cases, rows, rules=ANY, task={"kind": "label"}).check()) == {"unreadable-value"}


def test_a_broken_label_could_have_been_right(memory):
    rules = {"accuracy": {"floor": 1, "basis": "estimate"}}
    assert (
        measure(memory, [{"id": 1, "reference": "a"}], [{"id": 1, "label": ""}], rules=rules, task={"kind": "label"})[
            "decision"
        ]
        == "inconclusive"
    )


def test_labels_without_references_can_still_agree(memory):
    new, old = ([{"id": i, "label": label} for i, label in enumerate(labels)] for labels in ("ab", "ac"))
    comparison = measure(memory, [{"id": 0}, {"id": 1}], new, old, rules=ANY, task={"kind": "label"})
    assert estimate(comparison, "agreement") == 0.5


FORTY = make_cases(40, 0)
OLD_COSTS = with_column(judged(FORTY), "cost", lambda index: index + 1)
NEW_COSTS = with_column(judged(FORTY), "cost", lambda index: (index + 1) / 2 + index % 4)


@pytest.mark.parametrize(
    ("rule", "status", "upper"),
    [
        ({"min_improvement": 0.23, "cap": 50}, "met", 0.767431),
        ({"min_improvement": 0.24, "cap": 50}, "inconclusive", 0.767431),
        ({"min_improvement": 0.51, "cap": 50}, "failed", 0.767431),
        ({"max_regression": 0, "cap": 50}, "met", 0.767431),
        ({"max_regression": 0}, "inconclusive", None),
        ({"min_improvement": 0.51}, "failed", None),
    ],
)
@pytest.mark.parametrize("weight", ["case", "unit"])
def test_cost_is_held_as_a_share_of_the_baseline(memory, rule, status, upper, weight):
    comparison = measure(memory, FORTY, NEW_COSTS, OLD_COSTS, rules={"cost": rule}, policy={"weight": weight})
    requirement = only(comparison["requirements"])
    assert (requirement["status"], requirement["lower"], requirement["upper"]) == (
        status,
        pytest.approx(0.496407, abs=1e-6),
        pytest.approx(upper, abs=1e-6),
    )
    assert comparison["metrics"]["cost"]["difference"]["estimate"] == pytest.approx(11.75 - 20.5)
    assert comparison["spend"] == 470 + 820


def test_cost_by_unit(memory):
    cases = with_column(make_cases(4, 0), "group", lambda index: min(index, 1))
    new, old = (with_column(judged(cases), "cost", costs.__getitem__) for costs in ([4, 1, 1, 1], [2, 2, 2, 2]))
    rules = {"cost": {"max_regression": 0, "basis": "estimate"}}
    by_case, by_unit = (
        only(measure(memory, cases, new, old, rules=rules, policy={"weight": w})["requirements"])
        for w in ("case", "unit")
    )
    assert (by_case["status"], by_case["upper"], by_unit["status"], by_unit["upper"]) == ("met", 0.875, "failed", 1.25)


def test_a_dearer_judge_fails(memory):
    assert (
        measure(memory, FORTY, OLD_COSTS, NEW_COSTS, rules={"cost": {"max_regression": 0.5}})["decision"] == "rejected"
    )


def test_a_cost_ceiling_ranges_up_to_the_cap(memory):
    rows = with_column(judged(FORTY), "cost", lambda index: 10 * (index < 3))
    from scipy import stats

    requirement = only(measure(memory, FORTY, rows, rules={"cost": {"ceiling": 2, "cap": 10}})["requirements"])
    assert (requirement["status"], requirement["upper"]) == ("met", pytest.approx(10 * stats.beta.ppf(0.95, 4, 37)))
    assert measure(memory, FORTY, rows, rules={"cost": {"ceiling": 2, "cap": 100}})["decision"] == "inconclusive"


@pytest.mark.parametrize(("metric", "advice"), [("cost", "token limit times the price"), ("latency", "the timeout")])
@pytest.mark.parametrize("rule", [{"ceiling": 900}, {"max_regression": 0.5}, {"max_shift": 0.9}])
def test_without_a_cap_a_bounded_amount_is_never_met_and_the_report_says_how_to_choose_one(repo, metric, advice, rule):
    new, old = judged(FORTY, **{metric: 1}), judged(FORTY, **{metric: 2})
    requirement = only(measure(repo, FORTY, new, old, rules={metric: rule})["requirements"])
    assert (requirement["status"], requirement["obstacle"]) == ("inconclusive", "no_cap")
    assert advice in repo.run("check", "--format", "markdown").out
    for advised in ({"cap": 2}, {"basis": "estimate"}):
        assert measure(repo, FORTY, new, old, rules={metric: rule | advised})["decision"] == "accepted"


@pytest.mark.parametrize("rule", [{"ceiling": 30}, {"max_regression": 0.5}])
def test_an_empty_cost_is_unknown_and_never_free(repo, rule):
    rows = [NEW_COSTS[0] | {"cost": ""}, *NEW_COSTS[1:]]
    comparison = measure(repo, FORTY, rows, OLD_COSTS, rules={"cost": rule | {"basis": "estimate"}})
    assert (comparison["decision"], only(comparison["requirements"])["upper"], comparison["spend"]) == (
        "inconclusive",
        None,
        None,
    )
    assert "Fill in the missing `cost`" in repo.run("check", "--format", "markdown").out
    assert measure(repo, FORTY, rows, OLD_COSTS, rules={"cost": rule | {"cap": 30}})["decision"] == "accepted"
    assert measure(repo, FORTY, rows, OLD_COSTS, rules={"cost": rule | {"cap": 3000}})["decision"] == "inconclusive"


def test_unknown_baseline_costs_are_left_out_of_the_pairs(memory):
    old = [row | {"cost": ""} for row in OLD_COSTS[:5]] + OLD_COSTS[5:]
    requirement = only(measure(memory, FORTY, NEW_COSTS, old, rules={"cost": {"max_regression": 0.5}})["requirements"])
    assert (requirement["status"], requirement["unanswered"]) == ("inconclusive", 5)


@pytest.mark.parametrize(
    ("new", "old", "rule"),
    [
        (NEW_COSTS, OLD_COSTS, {"ceiling": 20, "cap": 22.9}),
        (NEW_COSTS, judged(FORTY, cost=0), {"max_regression": "100%"}),
        (judged(FORTY, cost=""), OLD_COSTS, {"ceiling": 20}),
    ],
    ids=["a false cap", "a free baseline", "an empty column"],
)
def test_costs_that_prove_nothing(memory, new, old, rule):
    assert codes(set_up(memory, FORTY, new, old, rules={"cost": rule}).check()) == {"unmeasurable"}


@pytest.mark.parametrize("cost", [-0.5, "inf", "$3"])
def test_a_cost_must_be_an_amount(memory, cost):
    assert codes(set_up(memory, FORTY, judged(FORTY, cost=cost), rules=ANY).check()) == {"unreadable-value"}


def test_what_was_not_measured_says_so(repo):
    comparison = measure(repo)
    assert ("cost" in comparison["metrics"], comparison["spend"]) == (False, None)
    assert "| Cost per case (`cost`) | shown only | not measured |" in repo.run("check", "--format", "markdown").out


SYSTEMS = {"purpose": "system_comparison", "requirements": {"pass_rate": {"min_improvement": 0.05}}}


def test_systems_differ_in_output_and_need_no_references(memory):
    cases = [{"id": case["id"], "input": f"question {case['id']}"} for case in make_cases()]
    new, old = (
        with_column(judged(make_cases(), missed), "output", lambda i, m=missed: f"{m} {i}") for missed in (60, 0)
    )
    comparison = measure(memory, cases, new, old, comparison=SYSTEMS)
    assert comparison["decision"] == "accepted"
    assert set(comparison["metrics"]) == {"pass_rate", "review_referral", "error_rate"}
    assert [item["metric"] for item in comparison["requirements"]] == ["review_referral", "pass_rate"]
    assert "do not apply to a comparison of systems" in only(comparison["findings"])["message"]
    assert codes(set_up(memory, cases, judged(make_cases(), input="other"), old, comparison=SYSTEMS).check()) == {
        "identity-mismatch"
    }


@pytest.mark.parametrize("other", [{"fingerprint": "b"}, {"fingerprint": "a", "compose": "majority"}])
def test_systems_are_compared_under_one_judge(memory, other):
    arms = {"candidate": {"fingerprint": "a"}, "baseline": other}
    assert codes(set_up(memory, None, None, judged(make_cases(), 50), comparison=SYSTEMS | arms).check()) == {
        "fingerprint-mismatch"
    }


def test_a_system_comparison_with_no_rule_that_applies_is_not_accepted(memory):
    set_up(memory, rules={"recall": {"floor": 0.5}}, comparison={"purpose": "system_comparison"})
    assert codes(memory.check()) == {"unmeasurable"}


def test_a_vote_needs_its_runs(repo):
    assert codes(set_up(repo, task={"judge": {"compose": "unanimous"}}).check()) == {"incomplete-execution"}


def test_errors_that_are_shown_as_reasons_are_still_errors(memory):
    rows = judged(make_cases(), error="timeout")
    comparison = measure(memory, None, rows, comparison={"candidate": {"columns": {"reason": "error"}}})
    assert estimate(comparison, "error_rate") == 1


@pytest.mark.parametrize(("arm", "cost", "latency"), [({}, 2, 3), ({"compose": "majority"}, 4, 5)])
def test_repeats_are_averaged_and_votes_wait_for_the_slowest(memory, arm, cost, latency):
    rows = [{"id": "c000", "repeat": n, "verdict": "fail", "cost": 1 + 2 * n, "latency": 1 + 4 * n} for n in range(2)]
    comparison = measure(memory, make_cases(1, 0), rows, rules=ANY, comparison={"candidate": arm})
    assert (estimate(comparison, "cost"), estimate(comparison, "latency")) == (cost, latency)


def test_a_score_beside_a_verdict_is_measured_and_held_to_the_scale(memory):
    rows = [
        {"id": f"c00{n}", "verdict": verdict, "score": score}
        for n, (verdict, score) in enumerate([("fail", 2), ("fail", 9), ("", 5)])
    ]
    comparison = measure(memory, make_cases(3, 0), rows, rules=ANY, task={"scale": [1, 5]})
    assert [estimate(comparison, name) for name in ("mean_score", "recall")] == pytest.approx([2, 1 / 3])
    assert codes(
        set_up(memory, make_cases(1, 0), [rows[0] | {"score": "high"}], rules=ANY, task={"scale": [1, 5]}).check()
    ) == {"unreadable-value"}


def test_a_label_goes_before_a_verdict(memory):
    cases, rows = (
        [{"id": 1, "reference": "a"}, {"id": 2, "reference": "b"}],
        [{"id": 1, "label": "b", "verdict": "a"}, {"id": 2, "label": "b", "verdict": "b"}],
    )
    assert estimate(measure(memory, cases, rows, rules=ANY, task={"kind": "label"}), "accuracy") == 0.5


@pytest.mark.parametrize("rule", [{"ceiling": 30}, {"max_regression": 0.5}, {"max_shift": 0.9}])
def test_an_unknown_cost_meets_no_estimate_either(memory, rule):
    rows = [NEW_COSTS[0] | {"cost": ""}, *NEW_COSTS[1:]]
    requirement = only(
        measure(memory, FORTY, rows, OLD_COSTS, rules={"cost": rule | {"basis": "estimate"}})["requirements"]
    )
    assert (requirement["status"], requirement["upper"], requirement["estimate"] > 0) == ("inconclusive", None, True)


@pytest.mark.parametrize("rule", [{"cap": 23}, {"basis": "estimate"}])
def test_a_fallback_chain_is_measured_under_a_cap_or_as_an_estimate(memory, rule):
    rows = with_column(NEW_COSTS, "attempt", lambda _: 1)
    assert measure(memory, FORTY, rows, rules={"cost": {"ceiling": 20} | rule})["decision"] == "accepted"


def test_tiny_amounts_are_compared_at_their_own_scale(memory):
    rules = {"cost": {"ceiling": 1e-9, "basis": "estimate"}}
    assert measure(memory, FORTY, judged(FORTY, cost=1.0005e-9), rules=rules)["decision"] == "rejected"


def test_an_unknown_cost_could_be_nothing(memory):
    rows = [row | {"cost": "" if index % 2 else 1} for index, row in enumerate(judged(FORTY))]
    rules = {"cost": {"max_shift": 0.1, "cap": 1, "basis": "estimate"}}
    requirement = only(measure(memory, FORTY, rows, judged(FORTY, cost=1), rules=rules)["requirements"])
    assert (requirement["status"], requirement["lower"]) == ("inconclusive", 0.5)


def test_a_scale_does_not_limit_what_a_broken_verdict_could_have_been(memory):
    rules = {"pass_rate": {"ceiling": 0.5, "basis": "estimate"}}
    assert (
        measure(memory, FORTY, judged(FORTY, error="x"), rules=rules, task={"scale": [1, 5]})["decision"]
        == "inconclusive"
    )


def test_a_broken_run_leaves_the_other_pairs_as_they_are(memory):
    rules = {name: {"floor": 0.9, "basis": "estimate"} for name in ("repeatability", "agreement")}
    new, old = runs("repeat", "fail,pass,error"), runs("repeat", "fail,error")
    repeatability, agreement = measure(memory, make_cases(1, 0), new, old, rules=rules)["requirements"]
    assert [(item["status"], item["upper"]) for item in (repeatability, agreement)] == [
        ("failed", pytest.approx(2 / 3)),
        ("failed", pytest.approx(5 / 6)),
    ]
    assert (repeatability["candidate"]["errors"], agreement["unanswered"]) == (1, 0)


def test_orders_are_paired_only_where_both_arms_name_them_alike(memory):
    new, old = (
        runs("repeat", "fail", order=first) + runs("repeat", "pass", order=second) for first, second in ("ab", "xy")
    )
    assert estimate(measure(memory, make_cases(1, 0), new, old, rules=ANY), "agreement") == 0.5


def test_scores_without_thresholds_repeat_but_give_no_verdicts(memory):
    rows, task = [{"id": 1, "repeat": n, "score": 1} for n in range(2)], {"kind": "score", "scale": [0, 5]}
    assert estimate(measure(memory, [{"id": 1}], rows, rules=ANY, task=task), "repeatability") == 1
    assert codes(
        set_up(memory, [{"id": 1}], rows, rules={"review_referral": {"ceiling": 0.99}}, task=task).check()
    ) == {"unmeasurable"}


def twice(cases, broken=0):
    return [
        row | {"repeat": repeat, "error": "timeout" if index < broken else ""}
        for repeat in (1, 2)
        for index, row in enumerate(judged(cases))
    ]


def test_repeatability_is_not_compared_with_a_baseline_that_mostly_broke(memory):
    cases = make_cases()
    report = measure(memory, cases, twice(cases), twice(cases, 30), {"repeatability": {"max_regression": 0.5}})
    assert (report["decision"], only(report["requirements"])["unanswered"]) == ("inconclusive", 30)


def test_a_broken_run_is_no_sign_of_repeatability(memory):
    cases = make_cases()
    report = measure(memory, cases, twice(cases, 30), rules={"repeatability": {"floor": 0.9}})
    assert (report["decision"], report["metrics"]["repeatability"]["candidate"]["errors"]) == ("inconclusive", 30)


def test_a_large_amount_on_its_limit_is_not_inside_it_by_rounding(memory):
    cases = make_cases()
    rows = with_column(judged(cases), "latency", lambda _: 300000.1)
    for rule, decision in (({"basis": "estimate"}, "accepted"), ({}, "inconclusive")):
        assert measure(memory, cases, rows, rules={"latency": {"ceiling": 300000.1} | rule})["decision"] == decision
