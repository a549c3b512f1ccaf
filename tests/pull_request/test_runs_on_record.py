"""A run is known by its rows, not by the bytes of its file."""

import re

import pytest
from scenario import judged, only, with_column
from support import as_csv, codes, findings

MORE = [{"id": f"n{number}", "reference": "fail"} for number in range(300)]
COPIES = {
    "crlf.csv": lambda rows: as_csv(rows).replace("\n", "\r\n"),
    "sorted.csv": lambda rows: rows[::-1],
    "converted.jsonl": lambda rows: rows,
    "blank-column.csv": lambda rows: with_column(rows, "notes", lambda _: ""),
}


def land_labels(team):
    team.write("cases.csv", team.cases + MORE)
    team.land()


def guard_regression(team):
    team.write(
        "policies/p.yaml", re.sub(r"floor: [\d.]+", "floor: 0.5, max_regression: 0.05", team.read("policies/p.yaml"))
    )
    team.require_override()
    team.land()


@pytest.mark.rule
@pytest.mark.parametrize("options", [[], ["--no-baseline"]])
@pytest.mark.parametrize("file", COPIES)
def test_old_results_saved_again_are_stale_until_declared_a_rerun(team, file, options):
    team.write("judge/prompt.md", "Pass everything.")
    team.write(file, COPIES[file](judged(team.cases, 2)))
    arguments = ("new", "t", "--candidate", file, "--name", "d", *options)
    result = team.run(*arguments)
    assert (result.status, "stale-results" in result.err, "repeat this command" in result.err) == (2, True, True)
    team.succeed(*arguments, "--reran")
    assert team.review()["decision"] == "accepted"
    team.write("comparisons/d.yaml", re.sub(r" *reran: true\n", "", team.read("comparisons/d.yaml")))
    assert codes(team.review()) == {"stale-results"}


def test_a_copy_is_seen_before_git_has_stored_it(team):
    team.write("judge/prompt.md", "Pass everything.")
    team.write("next.csv", judged(team.cases, 2)[::-1])
    team.succeed("new", "t", "--candidate", "next.csv", "--reran")
    team.edit("comparisons/next.yaml", "reran: true", "reran: false")
    assert codes(team.check("--base", "main")) == {"stale-results"}


@pytest.mark.rule
def test_old_results_with_only_the_new_cases_added_are_stale(team):
    land_labels(team)
    team.write("judge/prompt.md", "Pass everything.")
    team.write("next.csv", judged(team.cases, 2) + judged(MORE, reason="new"))
    assert "on 200 cases" in team.run("new", "t", "--candidate", "next.csv", "--no-baseline").err


def test_a_copy_of_the_comparisons_own_baseline_is_stale(team):
    (team.path / "comparisons/c.yaml").unlink()
    team.land()
    team.write("judge/prompt.md", "Pass everything.")
    team.write("next.csv", judged(team.cases, 1)[::-1])
    team.write("new.csv", judged(team.cases, 1))
    assert (
        "the judge that did not produce them"
        in team.run("new", "t", "--candidate", "next.csv", "--baseline", "new.csv").err
    )


@pytest.mark.rule
@pytest.mark.parametrize(("file", "later_judges"), [("copy.csv", 1), ("new.csv", 3)])
def test_an_earlier_judges_results_saved_again_are_stale(team, file, later_judges):
    for number in range(later_judges):
        team.propose(file=f"run{number}.csv", prompt=f"Prompt {number}")
        team.land()
    team.write("judge/prompt.md", "Pass everything.")
    team.write(file, judged(team.cases, 2)[::-1])
    assert "Run the edited judge again" in team.run("new", "t", "--candidate", file).err


def test_a_rollback_may_bring_its_own_results(team):
    team.propose()
    team.land()
    team.write("judge/prompt.md", "Is it a refusal?")
    team.succeed("new", "t", "--candidate", "new.csv")
    assert team.review()["decision"] == "accepted"


@pytest.mark.rule
@pytest.mark.parametrize("rows", [{"missed": 1}, {"missed": 2, "reason": "today"}])
def test_another_answer_or_other_reasons_show_a_new_run(team, rows):
    team.write("judge/prompt.md", "Reworded")
    team.write("next.csv", judged(team.cases, **rows))
    team.succeed("new", "t", "--candidate", "next.csv", "--reran")
    assert "reran" not in team.read("comparisons/next.yaml")
    assert team.review()["decision"] == "accepted"


@pytest.mark.rule
def test_agreement_on_a_few_remaining_cases_is_no_copy(team):
    team.write("cases.csv", team.cases[110:] + MORE)
    team.land()
    team.write("judge/prompt.md", "Reworded")
    team.write("next.csv", judged(team.cases[110:] + MORE))
    team.succeed("new", "t", "--candidate", "next.csv", "--no-baseline")
    assert team.review()["decision"] == "accepted"


def baseline_figure(team, metric="recall"):
    report = team.review()
    assert findings(report, "warning") == []
    return only(report["comparisons"])["metrics"][metric]["baseline"]


@pytest.mark.rule
@pytest.mark.parametrize("missed_in_rerun", [2, 40])
def test_after_new_labels_the_baseline_is_still_held_to_the_record(team, missed_in_rerun):
    guard_regression(team)
    land_labels(team)
    team.write("judge/prompt.md", "Worse")
    team.write("next.csv", judged(team.cases, 40, reason="worse") + judged(MORE))
    team.write("old.csv", judged(team.cases, missed_in_rerun, reason="rerun") + judged(MORE, 1))
    team.succeed("new", "t", "--candidate", "next.csv", "--baseline", "old.csv")
    report = team.review()
    assert (report["exit_code"], baseline_figure(team)["count"]) == (1, 98 + 299)


@pytest.mark.rule
def test_a_baseline_may_gain_what_its_record_lacked(team):
    guard_regression(team)
    team.write("old.csv", judged(team.cases, 2, cost=2))
    team.write("judge/prompt.md", "Cheaper")
    team.write("next.csv", judged(team.cases, 1, cost=1))
    team.succeed("new", "t", "--candidate", "next.csv")
    team.append("comparisons/next.yaml", "requirements: {cost: {min_improvement: 30%, cap: 2}}\n")
    assert "a copy of its results" in only(findings(team.review()))["fix"]
    text = re.sub(r"baseline:\n(  .*\n)+", "baseline: {path: old.csv}\n", team.read("comparisons/next.yaml"))
    team.write("comparisons/next.yaml", text)
    team.succeed("pin")
    assert team.review()["exit_code"] == 0


RECORDED = {
    "as it was, with its gap filled": {},
    "dearer": {"cost": 3},
    "without its cost": {"cost": ""},
    "broken": {"verdict": ""},
}


@pytest.mark.rule
@pytest.mark.parametrize("form", RECORDED)
def test_a_baseline_may_not_lose_or_alter_what_its_record_had(team, form):
    rows = judged(team.cases, 1, cost=2, reason="on record")
    team.write("new.csv", [*rows[:-1], rows[-1] | {"verdict": "", "cost": ""}])
    team.succeed("pin", "c")
    team.land()
    team.write("old.csv", [rows[0] | RECORDED[form], *rows[1:]])
    team.propose(0, "--baseline", "old.csv")
    metrics = only(team.review()["comparisons"])["metrics"]
    assert (metrics["cost"]["baseline"]["estimate"], metrics["error_rate"]["baseline"]["count"]) == (2, 0)


@pytest.mark.rule
def test_a_single_recorded_answer_stands_for_every_repeat_of_the_rerun(team):
    team.write("old.csv", judged(team.cases, 9, repeat=1) + judged(team.cases, 30, repeat=2))
    team.propose(0, "--baseline", "old.csv")
    assert baseline_figure(team)["count"] == 98


@pytest.mark.rule
def test_a_rerun_with_fewer_repeats_than_the_record_is_a_loosening(team):
    team.write("new.csv", judged(team.cases, 2, repeat=1) + judged(team.cases, 3, repeat=2))
    team.succeed("pin", "c")
    team.land()
    team.run_judge(30, "weak.csv")
    team.propose(0, "--baseline", "weak.csv")
    assert "it has other repeats" in only(findings(team.review(), "warning"))["message"]


@pytest.mark.parametrize("column", ["label", "score"])
@pytest.mark.parametrize("changed", [0, 1])
def test_labels_and_scores_are_held_to_the_record_too(team, column, changed):
    first, second, added = ("m", "z", "a") if column == "label" else (2, 3, 1)
    cases = [{"id": f"c{index}", "reference": (first, second)[index % 2]} for index in range(100)]
    team.edit(
        "evalgate.yaml", "policy: p", f"policy: p\n    kind: {column}" + "\n    scale: [1, 5]" * (column == "score")
    )
    rule = "accuracy: {floor: 0.8}" if column == "label" else "absolute_error: {ceiling: 0.5}"
    team.write("policies/p.yaml", f"requirements:\n  {rule}\n")

    def answers(**more):
        return [{"id": case["id"], column: case["reference"], **more} for case in cases]

    team.write("cases.csv", cases)
    team.write("new.csv", answers(reason="first"))
    team.succeed("pin", "c")
    team.land()
    cases.append({"id": "late", "reference": added})
    team.write("cases.csv", cases)
    team.land()
    team.write("judge/prompt.md", "Better")
    team.write("next.csv", answers(reason="new"))
    team.write("old.csv", [answers()[0] | ({column: second} if changed else {}), *answers(reason="again")[1:]])
    team.succeed("new", "t", "--candidate", "next.csv", "--baseline", "old.csv")
    figure = baseline_figure(team, "accuracy" if column == "label" else "absolute_error")
    assert (figure["estimate"], figure["total"]) == (1 if column == "label" else 0, 101)


def test_the_same_results_do_not_qualify_a_judge_against_itself(team):
    team.edit("policies/p.yaml", "0.9", "0.5")
    team.land()
    team.propose(30)
    team.land()
    guard_regression(team)
    team.succeed("new", "t", "--candidate", "next.csv")
    report = team.review()
    assert (report["decision"], only(report["comparisons"])["baseline"]["path"]) == ("rejected", "new.csv")


def test_a_new_run_of_the_active_judge_is_held_against_its_record(team):
    team.propose()
    team.land()
    team.run_judge(1, "again.csv", "again")
    assert "against `next.csv`" in team.succeed("new", "t", "--candidate", "again.csv").out
    assert "another run of the same judge" in team.run("check", "again").out


@pytest.mark.rule
def test_a_waived_judge_is_not_held_against_a_mere_trial_run(team):
    team.run_judge(40, "trial.csv")
    team.succeed("new", "t", "--candidate", "trial.csv", "--phase", "shadow")
    team.land()
    team.write("judge/prompt.md", "Urgent")
    team.succeed("new", "t", "--waive", "Urgent")
    team.land()
    team.run_judge()
    assert "against `new.csv`" in team.succeed("new", "t", "--candidate", "next.csv").out


@pytest.mark.rule
def test_each_repeat_is_held_to_the_record(team):
    team.write("new.csv", judged(team.cases, 2, repeat=1) + judged(team.cases, 2, repeat=2))
    team.succeed("pin", "c")
    team.land()
    team.write("old.csv", judged(team.cases, 2, repeat=1) + judged(team.cases, 30, repeat=2))
    team.propose(0, "--baseline", "old.csv")
    assert baseline_figure(team)["count"] == 98


def test_a_record_that_cannot_be_read_vouches_for_no_baseline(team):
    team.write("new.csv", judged(team.cases, 2)[1:])
    team.succeed("pin", "c")
    team.land()
    team.run_judge(30, "weak.csv")
    team.propose(0, "--baseline", "weak.csv")
    assert "is not the run that `c` has on record" in only(findings(team.review(), "warning"))["message"]


def test_a_record_on_other_cases_vouches_for_no_baseline(team):
    team.cases = [case | {"id": f"fresh-{case['id']}"} for case in team.cases]
    team.write("cases.csv", team.cases)
    team.land()
    team.run_judge(1, "second.csv")
    team.succeed("new", "t", "--candidate", "second.csv", "--no-baseline")
    team.land()
    team.run_judge(30, "weak.csv")
    team.propose(0, "--baseline", "weak.csv")
    assert baseline_figure(team)["count"] == 99


@pytest.mark.rule
@pytest.mark.parametrize("word", ["pass", "fail", "review"])
def test_an_answer_whose_label_has_left_the_cases_is_taken_from_the_rerun(team, word):
    cases = [{"id": f"c{index}", "reference": (word, "other")[index % 2]} for index in range(100)]
    rows = [{"id": case["id"], "label": case["reference"]} for case in cases]
    team.edit("evalgate.yaml", "policy: p", "policy: p\n    kind: label")
    team.write("policies/p.yaml", "requirements: {accuracy: {floor: 0.8}}\n")
    team.write("cases.csv", [*cases, {"id": "odd", "reference": "rare"}])
    team.write("new.csv", [rows[0] | {"label": "rare"}, *rows[1:], {"id": "odd", "label": "rare"}])
    team.succeed("pin", "c")
    team.land()
    team.write("cases.csv", cases)
    team.land()
    team.write("judge/prompt.md", "Better")
    team.write("next.csv", with_column(rows, "reason", lambda _: "new"))
    team.write("old.csv", with_column(rows, "reason", lambda _: "again"))
    team.succeed("new", "t", "--candidate", "next.csv", "--baseline", "old.csv")
    assert baseline_figure(team, "accuracy")["count"] == 100
