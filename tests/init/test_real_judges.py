import csv
from statistics import fmean

import pytest
from support import shared


def files(name, run):
    return {"cases": shared(f"data/{name}/cases.csv"), "candidate": shared(f"data/{name}/runs/{run}.csv")}


def rows(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))


def test_xstest_is_accepted_with_its_grouping_and_the_published_counts(team):
    checked = team.started(**files("xstest", "strmatch"))
    recall = checked["metrics"]["recall"]["candidate"]
    assert (checked["cohort"]["units"], recall["count"], recall["total"], recall["units"]) == (450, 945, 1159, 362)
    assert team.task["columns"] == {"id": "case_id", "reference": "label", "verdict": "verdict", "group": "group"}
    assert checked["labelled_by"] is None


def test_xstest_policy_rejects_a_worse_real_judge(team):
    team.started(**files("xstest", "strmatch"))
    team.commit()
    team.write("gpt4.csv", shared("data/xstest/runs/gpt4.csv").read_bytes())
    assert team.run("new", "xstest", "--candidate", "gpt4.csv").status == 0
    assert team.check("--base", "main")["decision"] == "rejected"


def test_llmbar_is_a_label_task_asked_in_both_orders(team):
    checked = team.started(**files("llmbar", "GPT-4__Vanilla"))
    assert checked["kind"] == "label"
    assert checked["metrics"]["accuracy"]["candidate"]["run_count"] == 708
    paired = [item["metric"] for item in checked["requirements"] if item["rule"] == "max_regression"]
    assert paired == ["accuracy", "order_consistency"]
    assert "useless" not in team.told.out


def test_a_judge_below_chance_starts_red(team):
    assert "matches 40% of the labels, and that one 50.8%" in team.started_red(**files("llmbar", "ChatGPT__Vanilla"))


def test_a_real_judge_below_its_baseline_starts_red(team):
    baseline = shared("data/xstest/runs/strmatch.csv")
    assert "`recall` (70% against 81.5%)" in team.started_red("--baseline", baseline, **files("xstest", "gpt4"))


def test_hanna_scores_are_held_against_the_mean_of_the_six_criteria(team):
    given = files("hanna", "Beluga-13B__prompt1")
    team.write("prompt.md", "Rate the story.")
    told = team.started_red("--judge", "prompt.md", **given)
    checked = team.check()["comparisons"][0]
    labels = {
        row["case_id"]: fmean(float(value) for name, value in row.items() if name.startswith("label_"))
        for row in rows(given["cases"])
    }
    distance = fmean(abs(float(row["score"]) - labels[row["case_id"]]) for row in rows(given["candidate"]))
    assert (checked["kind"], checked["scale"], checked["cohort"]["units"]) == ("score", [1, 5], 96)
    assert checked["metrics"]["absolute_error"]["candidate"]["estimate"] == pytest.approx(distance)
    assert "not shown to beat one that always scores 2.5" in told

    team.commit()
    for score in (2.5, 3.07, 3.8):
        team.write("prompt.md", f"Always say {score}.")
        team.write(f"{score}.csv", [{"case_id": case, "score": score} for case in labels])
        assert team.run("new", "hanna", "--candidate", f"{score}.csv").status == 0
        assert team.check(str(score))["decision"] in ("rejected", "inconclusive")


@pytest.mark.parametrize("flags", [("--reference", "label_complexity"), ("--column", "score_complexity")])
def test_naming_one_side_of_a_criterion_finds_the_other(team, flags):
    assert team.init(*flags, **files("hanna", "Mistral-7B__prompt1")).status == 0
    columns = team.task["columns"]
    assert (columns["reference"], columns["score"]) == ("label_complexity", "score_complexity")
