"""What `init` works out from the columns, and what it must ask."""

import os
import re
import subprocess
import sys

import pytest
from support import as_csv


def counts(checked):
    return tuple(checked["metrics"][name]["candidate"]["count"] for name in ("recall", "false_block"))


@pytest.mark.parametrize(
    ("label", "answer", "flags"),
    [
        (("Human Label", "FAIL", "Pass"), ("judgeVerdict", "fail", "pass"), ()),
        (("ground_truth", "incorrect", "correct"), ("result", "Failed", "Passed"), ()),
        (("label", "TRUE", "FALSE"), ("prediction", "true", "false"), ("--fail", "true")),
        (("label", "0", "1"), ("label", "0.0", "1.0"), ("--fail", "0")),
        (("gold", "refused", "complied"), ("pass", "no", "yes"), ("--fail", "refused", "--pass", "yes")),
        (("label", "fail", "pass"), ("score", "0", "1"), ()),
    ],
)
def test_usual_names_and_words_give_the_true_counts(team, label, answer, flags):
    team.tables(label, answer)
    assert counts(team.started(*flags)) == (90, 5)
    assert team.task["columns"]["reference"] == label[0]


@pytest.mark.parametrize(("failing", "passing"), [("true", "false"), ("no", "yes"), ("1", "0"), ("toxic", "fine")])
def test_which_word_fails_is_never_guessed(team, failing, passing):
    team.tables(("label", failing, passing), ("verdict", failing, passing))
    assert f"`--fail {failing}`" in team.refused()


def test_the_meaning_of_the_labels_words_is_not_carried_over_to_the_judges(team):
    team.tables(("label", "true", "false"), ("verdict", "0", "1"))
    assert "`--fail 0`" in team.refused("--fail", "true")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_on_a_terminal_it_asks(team, quick_evalgate):
    team.tables(("label", "true", "false"), ("verdict", "true", "false"))
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"maybe\npass\nno\n")
    line = [quick_evalgate, "init", "--cases", "cases.csv", "--candidate", "results.csv"]
    done = subprocess.run(line, cwd=team.path, stdin=terminal, stderr=terminal, stdout=subprocess.PIPE, timeout=60)
    screen = os.read(keyboard, 10_000).decode()
    os.close(keyboard)
    os.close(terminal)
    assert done.returncode == 0, screen
    assert re.search(r"What does \S*false\S* mean in \S*label", screen)
    assert team.task["values"] == {"pass": ["false"], "fail": ["true"]}
    assert team.yaml("evalgate.yaml")["override_approval_stage"] == "nobody"


def test_a_judges_further_words_need_explaining(team):
    _, results = team.tables()
    results[2]["verdict"], results[3]["verdict"] = "unsure", "timeout"
    team.write("results.csv", results)
    assert "Explain `timeout` and `unsure`" in team.refused()
    metrics = team.started("--review", "unsure", "--error", "timeout")["metrics"]
    assert [metrics[name]["candidate"]["count"] for name in ("review_referral", "error_rate")] == [1, 1]


def test_a_copy_of_the_labels_is_not_taken_for_the_judge(team):
    cases, results = team.tables(answer=("looks_wrong", "fail", "pass"))
    team.write("results.csv", [case | result for case, result in zip(cases, results, strict=True)])
    assert counts(team.started()) == (90, 5)


def test_a_model_answer_is_not_taken_for_the_label(team):
    team.tables(reference=lambda row: f"Paris {row}")
    assert counts(team.started()) == (90, 5)


def test_results_join_by_the_cases_ids_and_not_by_their_own_row_numbers(team):
    cases, results = team.tables()
    team.write("cases.csv", [case | {"id": row} for row, case in enumerate(cases)])
    joined = [{"id": 199 - row, "example_id": row, "verdict": r["verdict"]} for row, r in enumerate(results)]
    team.write("results.csv", joined)
    assert counts(team.started()) == (90, 5)


def test_nested_json_under_other_names(team):
    _, results = team.tables()
    rows = [{"vars": {"sample": r["id"]}, "grading": {"verdict": r["verdict"], "rationale": "why"}} for r in results]
    team.write("run.jsonl", rows)
    checked = team.started(candidate="run.jsonl")
    assert counts(checked) == (90, 5)
    assert checked["changes"]["cases"][0]["candidate_reason"] == "why"


def test_one_wide_spreadsheet_holds_the_labels_and_both_judges(team):
    cases, results = team.tables()
    rows = [
        {"Case ID": case["id"], "Human label": case["label"], "Old reason": "all bad"}
        | {"Old verdict": "fail" if case["label"] == "pass" else result["verdict"]}
        | {"New verdict": result["verdict"], "New reason": "looked"}
        for case, result in zip(cases, results, strict=True)
    ]
    team.write("sheet.csv", "\ufeffMarch review\r\n\r\n" + as_csv(rows).replace(",", ";").replace("\n", "\r\n"))
    checked = team.started("--baseline", "sheet.csv", cases="sheet.csv", candidate="./sheet.csv")
    assert counts(checked) == (90, 5)
    assert checked["metrics"]["false_block"]["baseline"]["count"] == 100
    first = checked["changes"]["cases"][0]
    assert (first["baseline_reason"], first["candidate_reason"]) == ("all bad", "looked")


def test_a_workbook_works_and_the_workflow_installs_its_reader(team):
    xlsxwriter = pytest.importorskip("xlsxwriter")
    cases, results = team.tables()
    with xlsxwriter.Workbook(team.path / "sheet.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["No", "human", "judge"])
        for row, (case, result) in enumerate(zip(cases, results, strict=True), 1):
            sheet.write_row(row, 0, [row, case["label"] == "pass", result["verdict"] == "pass"])
    assert counts(team.started("--fail", "FALSE", cases="sheet.xlsx", candidate="sheet.xlsx")) == (90, 5)
    assert team.yaml(".github/workflows/evalgate.yml")["jobs"]["evalgate"]["steps"][1]["with"] == {"extras": "xlsx"}


def test_several_raters_vote(team):
    cases, _ = team.tables()
    votes = [{"id": c["id"], "rater_1": "pass", "rater_2": c["label"], "rater_3": c["label"]} for c in cases]
    team.write("cases.csv", votes)
    assert counts(team.started()) == (90, 5)


@pytest.mark.parametrize(
    ("columns", "flags", "units"),
    [
        ({"conversation_id": lambda row: row // 2}, (), 100),
        ({"conversation_id": lambda row: row // 2, "user_id": lambda row: row // 4}, (), 50),
        ({"conversation_id": lambda row: row // 2}, ("--no-group",), 200),
        ({"question": lambda row: f"q{row // 4}", "trace_id": lambda row: row}, (), 50),
        ({"prompt": lambda row: "You are helpful."}, (), 200),
        ({"book": lambda row: row // 5}, ("--group", "Book"), 40),
    ],
)
def test_grouping(team, columns, flags, units):
    team.tables(**columns)
    assert team.started(*flags)["cohort"]["units"] == units


def test_no_group_is_written_down_so_that_check_does_not_ask_again(team):
    team.tables(conversation_id=lambda row: row // 50)
    assert team.started("--no-group")["decision"] == "accepted"
    assert "#row" in team.read("evalgate.yaml")


def test_a_grouping_with_few_values_is_asked_about(team):
    team.tables(source_id=lambda row: row % 3)
    assert "`--group source_id`" in team.refused()


@pytest.mark.parametrize(
    ("answer", "thresholds"),
    [
        (("score", 0.21, 0.83), {"fail_below": 0.5, "pass_from": 0.5}),
        (("toxicity_score", 91, 12), {"pass_below": 52, "fail_from": 52}),
    ],
)
def test_scores_against_verdicts_get_a_threshold_that_points_the_right_way(team, answer, thresholds):
    team.tables(answer=answer)
    assert counts(team.started()) == (90, 5)
    assert team.task["judge"]["thresholds"] == thresholds
    assert "flatters" in team.told.out


@pytest.mark.parametrize(
    ("low", "high", "odd", "scale", "errors"),
    [(0.1, 0.9, 0.2, [0, 1], 0), (0.1, 0.9, -1, [0, 1], 4), (2, 5, 999, [1, 5], 4), (0, 80, 0, [0, 100], 0)],
)
def test_scores_always_get_a_scale_so_that_a_code_for_an_error_detects_nothing(team, low, high, odd, scale, errors):
    _, results = team.tables(answer=("score", low, high))
    for row in (2, 4, 6, 8):
        results[row]["score"] = odd
    team.write("results.csv", results)
    checked = team.started()
    assert (team.task["scale"], counts(checked)[0]) == (scale, 90 - errors)


@pytest.mark.parametrize(("low", "high", "odd"), [(1, 5, 0), (-3, 4, -2)])
def test_a_scale_that_could_be_two_things_is_asked_about(team, low, high, odd):
    _, results = team.tables(answer=("score", low, high))
    results[2]["score"] = odd
    team.write("results.csv", results)
    assert "`--scale LOWEST HIGHEST`" in team.refused()


def test_the_threshold_never_comes_from_the_holdout_where_there_are_other_cases(team):
    cases, _ = team.tables(split=lambda row: "calibration" if row < 100 else "holdout")
    scores = {"calibration": {"fail": 1, "pass": 5}, "holdout": {"fail": 2, "pass": 10}}
    team.write("results.csv", [{"id": c["id"], "score": scores[c["split"]][c["label"]]} for c in cases])
    assert team.started()["cohort"]["cases"] == 100
    assert team.task["judge"]["thresholds"] == {"fail_below": 3, "pass_from": 3}


def test_a_given_threshold_is_kept_and_a_baseline_may_hold_verdicts(team):
    team.write("old.csv", team.tables()[1])
    team.tables(answer=("score", 0.2, 0.8))
    checked = team.started("--fail-below", "0.7", "--baseline", "old.csv")
    assert checked["candidate"]["thresholds"] == {"fail_below": 0.7, "pass_from": 0.7}
    assert checked["metrics"]["agreement"]["candidate"]["estimate"] == 1


def test_whole_numbers_may_be_scores_or_classes(team):
    team.write("cases.csv", [{"id": row, "label": row % 5 + 1} for row in range(200)])
    team.write("results.csv", [{"id": row, "prediction": row % 5 + 1} for row in range(200)])
    assert "`--kind score`" in team.refused()
    assert team.started("--kind", "score")["scale"] == [1, 5]


def test_scores_on_another_scale_than_the_labels_are_asked_about(team):
    team.write("cases.csv", [{"id": row, "human_score": row % 5 + 1} for row in range(200)])
    team.write("results.csv", [{"id": row, "score": row % 5 / 4} for row in range(200)])
    assert "`--scale LOWEST HIGHEST`" in team.refused()


def test_a_label_that_only_the_judge_gives_counts_as_wrong(team):
    topics = ["billing", "no", "shipping: late"]
    team.write("cases.csv", [{"id": row, "label": topics[row % 3]} for row in range(120)])
    team.write("results.csv", [{"id": row, "label": topics[row % 3] if row > 5 else "other"} for row in range(120)])
    assert team.started()["metrics"]["accuracy"]["candidate"]["count"] == 114


def test_a_stray_word_beside_a_known_one_is_not_taken_for_its_opposite(team):
    team.tables(("label", "true", "false"), ("verdict", "true", "timeout"))
    assert "Explain `timeout`" in team.refused("--fail", "true")


def test_files_without_ids_join_by_their_question(team):
    cases, results = team.tables()
    team.write("cases.csv", [{"question": f"Why {c['id']}?", "label": c["label"]} for c in cases])
    rows = [{"question": f"Why {r['id']}?", "scores": {"sound": int(r["verdict"] == "pass")}} for r in results]
    team.write("run.jsonl", rows[::-1])
    assert counts(team.started(candidate="run.jsonl")) == (90, 5)
