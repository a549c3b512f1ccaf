from typing import get_args

import pytest

from evalgate.model.audit import CheckCode


def test_a_healthy_judge_is_ok_in_every_check(judged):
    assert {code: check["status"] for code, check in judged.checks().items()} == dict.fromkeys(
        get_args(CheckCode), "ok"
    )


def test_a_bare_task_has_no_ok_check_and_each_names_what_it_needs(judge):
    del judge.task["audit"], judge.task["judge"]
    judge.cases, judge.comparison = [{"id": case["id"]} for case in judge.cases], None
    checks = judge.checks()
    assert checks.pop("judge-unqualified")["status"] == "finding"
    for check in checks.values():
        assert check["status"] == "not_measured"
        assert check["needs"][0] in check["message"]
    assert len(checks) == 9


@pytest.mark.parametrize(
    ("column", "code"),
    [
        ("feature", "coverage-gap"),
        ("labelled_at", "stale-labels"),
        ("guideline_version", "annotation-lag"),
        ("output_length", "verbosity-bias"),
    ],
)
def test_a_missing_column_is_named_and_can_be_mapped(judge, column, code):
    for case in judge.cases:
        case["ours"] = case.pop(column)
    assert {c["code"]: c["needs"] for c in judge.checks().values() if c["status"] != "ok"} == {code: [column]}
    judge.task["columns"] = {column: "ours"}
    judge.write_settings()
    assert judge.checks()[code]["status"] == "ok"


@pytest.mark.parametrize("model", ["gpt-4o", "gemini-1.5-pro-latest", "llama3:8b", "gpt-4-128k"])
def test_a_moving_alias(judged, model):
    judged.task["judge"]["model"] = model
    assert model in judged.only_finding("model-not-pinned", "high")["message"]


@pytest.mark.parametrize(
    "model", ["gpt-4-0613", "gemini-1.5-pro-002", "mistral-large-2407", "llama@8c22764a", "own-7b"]
)
def test_a_fixed_model(judge, model):
    judge.task["judge"]["model"], judge.settings["pinned_models"] = model, ["own-7b"]
    judge.results = [row | {"model": f"provider:{model}"} for row in judge.results]
    assert judge.checks()["model-not-pinned"]["status"] == "ok"


def test_rows_of_another_model_unless_it_is_a_listed_fallback(judge):
    judge.results = [row | {"model": judge.task["judge"]["model"]} for row in judge.results]
    judge.results[7]["model"] = "gpt-4o-2024-11-20"
    checks = judge.save().checks()
    assert "gpt-4o-2024-11-20" in checks["model-not-pinned"]["message"]
    assert (checks["model-not-pinned"]["severity"], checks["judge-unqualified"]["status"]) == ("high", "finding")
    judge.settings["pinned_models"] = ["gpt-4o-2024-11-20"]
    assert judge.save().checks()["model-not-pinned"]["status"] == "ok"


@pytest.mark.parametrize("score", [lambda case: 3, lambda case: 1 + int(case["id"][-3:]) // 5 % 5])
def test_scores_that_do_not_track_the_references(judge, score):
    judge.answer(score)
    assert abs(judge.only_finding("human-concordance", "high")["figure"]["estimate"]) < 0.01


def test_many_rows_of_few_units_show_no_concordance(judge):
    judge.settings["min_feature_units"] = 1
    judge.cases = [case | {"group": index // 50} for index, case in enumerate(judge.cases)]
    check = judge.only_finding("human-concordance", "high")
    assert check["figure"]["estimate"] > 0.9
    assert "more independent cases, and judge them:" in check["action"]
    judge.task["pool"] = "pool.csv"
    judge.task["judge"]["run"] = "true"
    action = judge.save().checks()["human-concordance"]["action"]
    assert "--sample 100`, and judge them with `evalgate run " in action


def test_a_judge_that_mostly_broke_is_not_concordant(judge):
    for row in judge.results[:100]:
        row["score"] = ""
    assert "Rerun the 100 cases" in judge.only_finding("human-concordance", "high")["action"]


def test_model_labels_never_make_concordance_ok(judge):
    judge.task["labelled_by"] = "model"
    assert judge.checks()["human-concordance"]["needs"] == ["labelled_by"]


@pytest.mark.parametrize(("kind", "words"), [("verdict", ["pass", "fail"]), ("label", ["a", "b"])])
def test_kappa_for_words(judge, kind, words):
    judge.as_words(kind, lambda index: words[index % 2], lambda index: words[(index + (index < 90)) % 2])
    assert judge.only_finding("human-concordance", "high")["figure"]["estimate"] == pytest.approx(0.4)


@pytest.mark.parametrize(("column", "step"), [("human_score", 0.7 / 90), ("eval_score", -1 / 90)])
def test_inflation_whichever_side_moves(judge, column, step):
    for week, row in enumerate(judge.history):
        row[column] += 7 * week * step
    figure = judge.only_finding("metric-inflation", "high")["figure"]
    assert (figure["estimate"], figure["limit"]) == (pytest.approx(90 * abs(step)), 0.2)
    judge.settings["inflation_margin"] = 1.5
    assert judge.save().checks()["metric-inflation"]["status"] == "ok"


def test_rising_together_is_no_inflation(judge):
    for week, row in enumerate(judge.history):
        row["eval_score"] -= week / 13
        row["human_score"] -= week / 13
    assert judge.checks()["metric-inflation"]["status"] == "ok"


def test_a_noisy_history_is_not_called_clear(judge):
    for week, row in enumerate(judge.history):
        row["human_score"] += week % 2
    check = judge.checks()["metric-inflation"]
    assert check["status"] == "not_measured"
    assert check["figure"]["lower"] < 0.2 < check["figure"]["upper"]


def test_a_judge_with_no_record(judged):
    judged.save().repo.write("prompt.md", "Rate the reply kindly.")
    assert "evalgate new quality" in judged.only_finding("judge-unqualified")["action"]
    assert judged.checks()["human-concordance"]["needs"] == ["--results"]
    assert judged.checks("--results", "results.csv")["human-concordance"]["status"] == "ok"


@pytest.mark.parametrize(
    ("rules", "state"),
    [({"absolute_error": {"ceiling": 0.01}}, "rejected"), ({"cost": {"ceiling": 1}}, "unmeasurable")],
)
def test_a_record_that_todays_policy_does_not_accept(judge, rules, state):
    judge.policy["requirements"] = rules
    assert state in judge.only_finding("judge-unqualified")["message"]


@pytest.mark.parametrize(("expires", "severity"), [("2027-01-01", "medium"), ("2026-12-31", "high")])
def test_a_waiver_is_reported_until_the_judge_qualifies(judge, expires, severity):
    judge.comparison = {"waiver": {"reason": "Retired.", "expires": expires}}
    judge.policy["requirements"]["absolute_error"]["ceiling"] = 0.01
    assert expires in judge.only_finding("judge-unqualified", severity)["message"]
    judge.policy["requirements"]["absolute_error"]["ceiling"] = 1
    assert judge.save().checks()["judge-unqualified"]["status"] == "ok"


def test_stale_labels_list_the_twenty_oldest(judge):
    for index, case in enumerate(judge.cases[:241]):
        case["labelled_at"] = f"{2020 - index}-03-01"
    check = judge.only_finding("stale-labels")
    assert check["cases"] == [f"case-{index}" for index in range(240, 220, -1)]
    assert "Review 1 more label," in check["action"]
    judge.cases[0]["labelled_at"] = "2026-10-03"  # 90 days before
    assert judge.save().checks()["stale-labels"]["status"] == "ok"


def test_a_review_in_the_future_is_not_fresh(judge):
    judge.cases = [case | {"labelled_at": "2062-12-01"} for case in judge.cases]
    assert "300 dates after 2027-01-01" in judge.only_finding("stale-labels")["message"]


def test_coverage_counts_units(judge):
    judge.settings["features"] += ["Search", "billing"]
    for index, case in enumerate(judge.cases[:10]):
        case |= {"feature": "search", "group": f"g{index % 2}"}
    assert "5 for `billing` and 3 for `Search`" in judge.only_finding("coverage-gap")["action"]


def test_scores_at_the_ceiling(judge):
    judge.answer(lambda case: 4.5 + case["reference"] / 10)
    for case in judge.cases:  # so that no case is favoured for its length
        case["output_length"] = int(case["id"][-3:]) // 5
    assert judge.only_finding("ceiling-bunching")["figure"]["estimate"] == 1


def test_nearly_everything_passes(judge):
    def verdict(index):
        return "pass" if index % 25 else "fail"

    judge.as_words("verdict", verdict, verdict)
    assert judge.only_finding("ceiling-bunching")["figure"]["estimate"] == 0.96


def test_labels_under_an_older_guideline(judge):
    for case, version in zip(judge.cases, [2, "", "v3", "3.0"], strict=False):
        case["guideline_version"] = version
    assert judge.only_finding("annotation-lag")["cases"] == ["case-001", "case-000"]


@pytest.mark.parametrize("application", ["openai/gpt-4.1-mini", "o3-mini", "ft:gpt-4o-mini:acme::7p4l"])
def test_one_family(judge, application):
    judge.settings["application_model"] = application
    judge.only_finding("self-preference")


def test_unknown_families_are_asked_for(judge):
    judge.settings["application_model"] = "prod-deployment"
    assert judge.checks()["self-preference"]["needs"] == ["audit.application_family"]
    judge.settings["application_family"] = "GPT-4"
    judge.save().only_finding("self-preference")


def test_unknown_models_of_one_maker(judge):
    judge.task["judge"]["model"], judge.settings["application_model"] = ("acme-s-2026-05-01", "host/acme-large")
    judge.only_finding("self-preference")


def test_a_judge_that_rewards_length(judge):
    judge.answer(lambda case: case["reference"] + case["output_length"] / 1000 - 0.5)
    for case in judge.cases:
        case["output"] = case["id"].ljust(case.pop("output_length"), "a")
    assert judge.only_finding("verbosity-bias")["figure"]["estimate"] > 0.8


def test_length_that_the_references_reward_too_is_no_bias(judge):
    for index, case in enumerate(judge.cases):
        case["output_length"] = 100 * case["reference"] + index % 7
    judge.answer(lambda case: case["reference"])
    assert judge.checks()["verbosity-bias"]["status"] == "ok"


def test_where_high_scores_fail_the_good_end_is_the_bottom(judge):
    judge.task["judge"]["thresholds"] = {"pass_below": 3, "fail_from": 3}
    judge.answer(lambda case: case["reference"] - case["output_length"] / 1000 + 0.5)
    assert "1.8 or less" in judge.checks()["ceiling-bunching"]["message"]
    judge.only_finding("verbosity-bias")
