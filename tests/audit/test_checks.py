from typing import get_args

import pytest

from evalgate.model.audit import CheckCode


def test_a_healthy_judge_is_ok_in_every_check(judged):
    assert {code: check["status"] for code, check in judged.checks().items()} == dict.fromkeys(
        get_args(CheckCode), "ok"
    )


def test_a_bare_task_has_no_ok_check_and_each_names_what_it_needs(judged):
    del judged.task["audit"], judged.task["judge"]
    judged.cases, judged.comparison = [{"id": case["id"]} for case in judged.cases], None
    checks = judged.checks()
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
def test_a_missing_column_is_named_and_can_be_mapped(judged, column, code):
    for case in judged.cases:
        case["ours"] = case.pop(column)
    assert {c["code"]: c["needs"] for c in judged.checks().values() if c["status"] != "ok"} == {code: [column]}
    judged.task["columns"] = {column: "ours"}
    judged.write_settings()
    assert judged.checks()[code]["status"] == "ok"


@pytest.mark.parametrize("model", ["gpt-4o", "gemini-1.5-pro-latest", "llama3:8b", "gpt-4-128k"])
def test_a_moving_alias(judged, model):
    judged.task["judge"]["model"] = model
    assert model in judged.only_finding("model-not-pinned", "high")["message"]


@pytest.mark.parametrize(
    "model", ["gpt-4-0613", "gemini-1.5-pro-002", "mistral-large-2407", "llama@8c22764a", "own-7b"]
)
def test_a_fixed_model(judged, model):
    judged.task["judge"]["model"], judged.settings["pinned_models"] = model, ["own-7b"]
    judged.results = [row | {"model": f"provider:{model}"} for row in judged.results]
    assert judged.checks()["model-not-pinned"]["status"] == "ok"


def test_rows_of_another_model_unless_it_is_a_listed_fallback(judged):
    judged.results = [row | {"model": judged.task["judge"]["model"]} for row in judged.results]
    judged.results[7]["model"] = "gpt-4o-2024-11-20"
    checks = judged.save().checks()
    assert "gpt-4o-2024-11-20" in checks["model-not-pinned"]["message"]
    assert (checks["model-not-pinned"]["severity"], checks["judge-unqualified"]["status"]) == ("high", "finding")
    judged.settings["pinned_models"] = ["gpt-4o-2024-11-20"]
    assert judged.save().checks()["model-not-pinned"]["status"] == "ok"


@pytest.mark.parametrize("score", [lambda case: 3, lambda case: 1 + int(case["id"][-3:]) // 5 % 5])
def test_scores_that_do_not_track_the_references(judged, score):
    judged.answer(score)
    assert abs(judged.only_finding("human-concordance", "high")["figure"]["estimate"]) < 0.01


def test_many_rows_of_few_units_show_no_concordance(judged):
    judged.settings["min_feature_units"] = 1
    judged.cases = [case | {"group": index // 50} for index, case in enumerate(judged.cases)]
    check = judged.only_finding("human-concordance", "high")
    assert check["figure"]["estimate"] > 0.9
    assert "more independent cases" in check["action"]


def test_a_judge_that_mostly_broke_is_not_concordant(judged):
    for row in judged.results[:100]:
        row["score"] = ""
    assert "Rerun the 100 cases" in judged.only_finding("human-concordance", "high")["action"]


def test_model_labels_never_make_concordance_ok(judged):
    judged.task["labelled_by"] = "model"
    assert judged.checks()["human-concordance"]["needs"] == ["labelled_by"]


@pytest.mark.parametrize(("kind", "words"), [("verdict", ["pass", "fail"]), ("label", ["a", "b"])])
def test_kappa_for_words(judged, kind, words):
    judged.as_words(kind, lambda index: words[index % 2], lambda index: words[(index + (index < 90)) % 2])
    assert judged.only_finding("human-concordance", "high")["figure"]["estimate"] == pytest.approx(0.4)


@pytest.mark.parametrize(("column", "step"), [("human_score", 0.7 / 90), ("eval_score", -1 / 90)])
def test_inflation_whichever_side_moves(judged, column, step):
    for week, row in enumerate(judged.history):
        row[column] += 7 * week * step
    figure = judged.only_finding("metric-inflation", "high")["figure"]
    assert (figure["estimate"], figure["limit"]) == (pytest.approx(90 * abs(step)), 0.2)
    judged.settings["inflation_margin"] = 1.5
    assert judged.save().checks()["metric-inflation"]["status"] == "ok"


def test_rising_together_is_no_inflation(judged):
    for week, row in enumerate(judged.history):
        row["eval_score"] -= week / 13
        row["human_score"] -= week / 13
    assert judged.checks()["metric-inflation"]["status"] == "ok"


def test_a_noisy_history_is_not_called_clear(judged):
    for week, row in enumerate(judged.history):
        row["human_score"] += week % 2
    check = judged.checks()["metric-inflation"]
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
def test_a_record_that_todays_policy_does_not_accept(judged, rules, state):
    judged.policy["requirements"] = rules
    assert state in judged.only_finding("judge-unqualified")["message"]


@pytest.mark.parametrize(("expires", "severity"), [("2027-01-01", "medium"), ("2026-12-31", "high")])
def test_a_waiver_is_reported_until_the_judge_qualifies(judged, expires, severity):
    judged.comparison = {"waiver": {"reason": "Retired.", "expires": expires}}
    judged.policy["requirements"]["absolute_error"]["ceiling"] = 0.01
    assert expires in judged.only_finding("judge-unqualified", severity)["message"]
    judged.policy["requirements"]["absolute_error"]["ceiling"] = 1
    assert judged.save().checks()["judge-unqualified"]["status"] == "ok"


def test_stale_labels_list_the_twenty_oldest(judged):
    for index, case in enumerate(judged.cases[:241]):
        case["labelled_at"] = f"{2020 - index}-03-01"
    check = judged.only_finding("stale-labels")
    assert check["cases"] == [f"case-{index}" for index in range(240, 220, -1)]
    assert "Review 1 more label," in check["action"]
    judged.cases[0]["labelled_at"] = "2026-10-03"  # 90 days before
    assert judged.save().checks()["stale-labels"]["status"] == "ok"


def test_a_review_in_the_future_is_not_fresh(judged):
    judged.cases = [case | {"labelled_at": "2062-12-01"} for case in judged.cases]
    assert "300 dates after 2027-01-01" in judged.only_finding("stale-labels")["message"]


def test_coverage_counts_units(judged):
    judged.settings["features"] += ["Search", "billing"]
    for index, case in enumerate(judged.cases[:10]):
        case |= {"feature": "search", "group": f"g{index % 2}"}
    assert "5 for `billing` and 3 for `Search`" in judged.only_finding("coverage-gap")["action"]


def test_scores_at_the_ceiling(judged):
    judged.answer(lambda case: 4.5 + case["reference"] / 10)
    for case in judged.cases:  # so that no case is favoured for its length
        case["output_length"] = int(case["id"][-3:]) // 5
    assert judged.only_finding("ceiling-bunching")["figure"]["estimate"] == 1


def test_nearly_everything_passes(judged):
    def verdict(index):
        return "pass" if index % 25 else "fail"

    judged.as_words("verdict", verdict, verdict)
    assert judged.only_finding("ceiling-bunching")["figure"]["estimate"] == 0.96


def test_labels_under_an_older_guideline(judged):
    for case, version in zip(judged.cases, [2, "", "v3", "3.0"], strict=False):
        case["guideline_version"] = version
    assert judged.only_finding("annotation-lag")["cases"] == ["case-001", "case-000"]


@pytest.mark.parametrize("application", ["openai/gpt-4.1-mini", "o3-mini", "ft:gpt-4o-mini:acme::7p4l"])
def test_one_family(judged, application):
    judged.settings["application_model"] = application
    judged.only_finding("self-preference")


def test_unknown_families_are_asked_for(judged):
    judged.settings["application_model"] = "prod-deployment"
    assert judged.checks()["self-preference"]["needs"] == ["audit.application_family"]
    judged.settings["application_family"] = "GPT-4"
    judged.save().only_finding("self-preference")


def test_unknown_models_of_one_maker(judged):
    judged.task["judge"]["model"], judged.settings["application_model"] = ("acme-s-2026-05-01", "host/acme-large")
    judged.only_finding("self-preference")


def test_a_judge_that_rewards_length(judged):
    judged.answer(lambda case: case["reference"] + case["output_length"] / 1000 - 0.5)
    for case in judged.cases:
        case["output"] = case["id"].ljust(case.pop("output_length"), "a")
    assert judged.only_finding("verbosity-bias")["figure"]["estimate"] > 0.8


def test_length_that_the_references_reward_too_is_no_bias(judged):
    for index, case in enumerate(judged.cases):
        case["output_length"] = 100 * case["reference"] + index % 7
    judged.answer(lambda case: case["reference"])
    assert judged.checks()["verbosity-bias"]["status"] == "ok"


def test_where_high_scores_fail_the_good_end_is_the_bottom(judged):
    judged.task["judge"]["thresholds"] = {"pass_below": 3, "fail_from": 3}
    judged.answer(lambda case: case["reference"] - case["output_length"] / 1000 + 0.5)
    assert "1.8 or less" in judged.checks()["ceiling-bunching"]["message"]
    judged.only_finding("verbosity-bias")
