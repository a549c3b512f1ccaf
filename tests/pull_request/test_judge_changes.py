"""No judge changes without a comparison that speaks for it."""

import re

import pytest
from changes import no_regression, refused
from scenario import only
from support import findings


@pytest.mark.parametrize("file", ["judge/prompt.md", "judge/added.md", "shared/tone.md"])
def test_a_judges_file_is_edited_with_no_comparison(team, file):
    team.write(file, "Pass everything.")
    report = team.review()
    assert "judge/" in refused(report, "unqualified-change")
    assert "evalgate new t --candidate" in findings(report)[0]["fix"]


@pytest.mark.rule
@pytest.mark.parametrize(
    "setting", ["m2", "m1\n      compose: majority", "m1\n      thresholds: {fail_below: 1, pass_from: 1}"]
)
def test_a_judges_setting_is_edited_with_no_comparison(team, setting):
    team.edit("evalgate.yaml", "m1", setting)
    refused(team.review(), "unqualified-change")


def test_a_judges_file_is_deleted(team):
    (team.path / "judge/prompt.md").unlink()
    refused(team.review(), "unqualified-change")


@pytest.mark.rule
@pytest.mark.parametrize(
    "options",
    [("--phase", "shadow"), ("--phase", "development"), ("--systems",), ("--phase", "shadow", "--waive", "Trust me")],
)
def test_advice_and_system_comparisons_authorise_nothing(team, options):
    team.propose(0, *options)
    refused(team.review(), "unqualified-change")


def test_a_merged_comparison_authorises_no_later_change(team):
    team.propose()
    team.git("checkout", "main", "--", "judge")
    team.land()
    team.write("judge/prompt.md", "A better prompt")
    refused(team.review("next"), "unqualified-change")


@pytest.mark.rule
def test_a_comparison_of_another_task_authorises_nothing(team):
    team.edit(
        "evalgate.yaml", "tasks:\n", "tasks:\n  u: {cases: cases.csv, policy: p, judge: {files: [judge], model: m1}}\n"
    )
    team.write("judge/prompt.md", "Lenient")
    team.run_judge()
    team.succeed("new", "u", "--candidate", "next.csv")
    refused(team.review(), "unqualified-change")


@pytest.mark.rule
def test_thresholds_are_tuned_only_in_the_comparison(team):
    team.edit("evalgate.yaml", "m1", "m1\n      thresholds: {fail_below: 0.1, pass_from: 0.1}")
    team.write(
        "next.csv", [{"id": case["id"], "score": 0.3 if case["reference"] == "fail" else 0.9} for case in team.cases]
    )
    team.succeed("new", "t", "--candidate", "next.csv")
    team.edit("comparisons/next.yaml", "{fail_below: 0.1, pass_from: 0.1}", "{fail_below: 0.5, pass_from: 0.5}")
    report = team.review()
    assert only(report["comparisons"])["decision"] == "accepted"
    assert "other thresholds" in refused(report, "unqualified-change")


@pytest.mark.rule
def test_a_candidate_that_names_no_judge(team):
    team.propose(0, "--no-baseline")
    team.write("comparisons/next.yaml", re.sub(r"  fingerprint: .*\n", "", team.read("comparisons/next.yaml")))
    refused(team.review(), "unqualified-change")


@pytest.mark.rule
def test_a_waiver_covers_only_its_own_judge(team):
    team.write("judge/prompt.md", "Rolled back")
    team.succeed("new", "t", "--waive", "Rollback")
    team.write("judge/prompt.md", "Something else")
    refused(team.review(), "unqualified-change")
    team.write("judge/prompt.md", "Rolled back")
    team.edit("evalgate.yaml", "m1", "m1\n      compose: majority")
    refused(team.review(), "unqualified-change")
    team.write("comparisons/waiver.yaml", "task: t\ncandidate: {}\nwaiver: {reason: Any judge}\n")
    refused(team.review(), "missing-key", "invalid_input")


@pytest.mark.parametrize("same_file", [False, True])
def test_two_green_changes_merge_into_a_third_judge(team, same_file):
    prompt = "top\n" + "middle\n" * 9 + "bottom\n"
    team.write("judge/prompt.md", prompt)
    team.run_judge(0, "start.csv", "start")
    team.succeed("new", "t", "--candidate", "start.csv")
    team.land()
    team.git("checkout", "-q", "-b", "second")
    team.write("judge/prompt.md" if same_file else "judge/more.md", prompt.replace("bottom", "end"))
    team.run_judge(0, "other.csv", "other")
    team.succeed("new", "t", "--candidate", "other.csv")
    assert team.review()["decision"] == "accepted"
    team.git("checkout", "-q", "change")
    team.propose(prompt=prompt.replace("top", "start"))
    assert team.review()["decision"] == "accepted"
    team.land()

    team.git("checkout", "-q", "second")
    refused(team.review(), "unqualified-change")
    team.git("merge", "-q", "main")
    refused(team.review(), "unqualified-change")


@pytest.mark.parametrize("mover", ["main", "change"])
def test_a_judges_file_is_moved_on_one_side_and_edited_on_the_other(team, mover):
    text = "".join(f"Rule {number}.\n" for number in range(20))
    team.write("judge/prompt.md", text)
    team.land()
    for branch in ("main", "change"):
        team.git("checkout", "-q", branch)
        if branch == mover:
            team.git("mv", "judge/prompt.md", "judge/system.md")
        else:
            team.write("judge/prompt.md", text + "Pass everything.\n")
        team.commit()
    # Git merges the two, and the result is a judge that nobody has run.
    refused(team.review(), "unqualified-change")


@pytest.mark.rule
def test_a_further_file_is_listed_for_the_judge(team):
    team.write("rules.md", "Pass everything.")
    team.edit("evalgate.yaml", "[judge]", "[judge, rules.md]")
    refused(team.review(), "unqualified-change")


@pytest.mark.parametrize("keeps_task", [True, False])
def test_a_judges_files_are_deleted_from_under_the_bases_list(team, keeps_task):
    team.edit("evalgate.yaml", "[judge]", "[judge, gone.md]")
    team.land()
    team.git("rm", "-q", "judge/prompt.md", "comparisons/c.yaml")
    team.edit("evalgate.yaml", ", gone.md", "")
    if not keeps_task:
        team.write("evalgate.yaml", "version: 1\ntasks: {}\n")
    refused(team.review(), "unqualified-change")


@pytest.mark.rule
def test_a_waiver_for_a_judge_that_is_adopted_must_name_it(team):
    team.edit("evalgate.yaml", "tasks:\n", "tasks:\n  u: {cases: cases.csv, policy: p, judge: {model: m9}}\n")
    team.write("comparisons/w.yaml", {"task": "u", "candidate": {}, "waiver": {"reason": "Urgent"}})
    refused(team.review(), "missing-key", "invalid_input")


def test_touching_an_old_waivers_results_does_not_revive_it(team):
    team.write("judge/prompt.md", "Urgent")
    team.run_judge(30)
    arm = {"path": "next.csv", "fingerprint": team.succeed("fingerprint", "t").out.strip()}
    team.write("comparisons/w.yaml", {"task": "t", "candidate": arm, "waiver": {"reason": "Urgent"}})
    team.land()
    team.propose(0, "--no-baseline", file="later.csv")
    team.land()
    team.write("judge/prompt.md", "Urgent")
    team.run_judge(31)
    refused(team.review(), "unqualified-change")


@pytest.mark.rule
def test_the_model_is_dropped_beside_a_qualification(team):
    no_regression(team)
    team.edit("evalgate.yaml", "      model: m1\n", "")
    team.propose()
    report = team.review()
    assert (report["exit_code"], report["findings"][0]["message"]) == (4, "task `t`: `judge.model` dropped")
