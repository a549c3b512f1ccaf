"""A record keeps its meaning and its place in history, whatever is done to its task afterwards."""

import pytest
from changes import accepted, copy_project, rename_task
from scenario import judged, make_cases, only, set_up, with_column
from support import Repo, as_csv, codes, findings

EASY = [{"id": f"easy{number}", "reference": "fail" if number % 2 else "pass"} for number in range(1800)]


def guard_regression(team):
    team.edit("policies/p.yaml", "{floor: 0.9}", "{floor: 0.5, max_regression: 0.1}")


def give_values(team, fail, passing):
    settings = "".join(line for line in team.read("evalgate.yaml").splitlines(True) if "values:" not in line)
    values = f"    values: {{fail: ['{fail}'], pass: ['{passing}']}}\n"
    team.write("evalgate.yaml", settings.replace("    policy: p\n", "    policy: p\n" + values))


def in_words(rows, fail, passing):
    return as_csv(rows).replace(",fail", f",{fail}").replace(",pass", f",{passing}")


def propose_in_words(team, name, missed, words, *options):
    team.write("judge/prompt.md", name)
    team.write(f"{name}.csv", in_words(judged(team.cases, missed, reason=name), *words))
    return team.run("new", "t", "--candidate", f"{name}.csv", *options)


def qualify_in_words(team, *words):
    give_values(team, *words)
    guard_regression(team)
    team.write("cases.csv", in_words(team.cases, *words))
    assert propose_in_words(team, "second", 1, words).status == 0
    team.land()


def baseline_catches(report):
    return only(report["comparisons"])["metrics"]["recall"]["baseline"]["count"]


@pytest.mark.parametrize("has_rerun", [False, True])
def test_two_words_swap_their_meanings(team, has_rerun):
    qualify_in_words(team, 1, 0)
    give_values(team, 0, 1)
    team.write("cases.csv", in_words(team.cases, 0, 1))
    team.land()
    team.write("rerun.csv", in_words(judged(team.cases, 1, reason="rerun"), 0, 1))
    propose_in_words(team, "third", 30, (0, 1), *["--baseline", "rerun.csv"] * has_rerun)
    report = team.review()
    assert (report["decision"], baseline_catches(report)) == ("rejected", 99)


def test_words_that_were_the_wrong_way_round_are_corrected(team):
    give_values(team, 0, 1)
    guard_regression(team)
    team.write("cases.csv", in_words(team.cases, 1, 0))
    propose_in_words(team, "second", 1, (1, 0), "--no-baseline")
    team.land()
    give_values(team, 1, 0)
    team.cases = [*team.cases[:-1], team.cases[-1] | {"reference": "fail"}]
    team.write("cases.csv", in_words(team.cases, 1, 0))
    team.land()
    propose_in_words(team, "third", 30, (1, 0))
    report = team.review()
    assert (report["decision"], baseline_catches(report)) == ("rejected", 99)


def test_old_results_in_new_words_are_still_a_copy(team):
    qualify_in_words(team, "refused", "answered")
    give_values(team, "bad", "good")
    team.write("cases.csv", in_words(team.cases, "bad", "good"))
    team.land()
    team.write("judge/prompt.md", "Pass everything.")
    team.write("copy.csv", in_words(judged(team.cases, 1, reason="second"), "bad", "good"))
    assert "stale-results" in team.run("new", "t", "--candidate", "copy.csv", "--no-baseline").err
    assert propose_in_words(team, "third", 2, ("bad", "good"), "--no-baseline").status == 0


@pytest.mark.parametrize(("share_off", "decision"), [(80, "rejected"), (3, "awaiting_approval")])
def test_marks_on_another_scale_are_not_held_against_todays_labels(repo, share_off, decision):
    def marks(column, factor, off):
        return [{"id": row, column: factor * (row % 4 + 1 + (row % 100 < off))} for row in range(600)]

    rules = {"absolute_error": {"max_regression": 0.3}, "error_rate": {"ceiling": 0.05}}
    task = {"kind": "score", "scale": [1, 5], "judge": {"model": "m1"}}
    set_up(repo, marks("reference", 1, 0), marks("score", 1, 2), rules=rules, task=task).run("pin")
    repo.commit()
    repo.edit("evalgate.yaml", "5", "10")
    repo.write("cases.csv", marks("reference", 2, 0))
    repo.commit()
    repo.git("switch", "-qc", "change")
    repo.edit("evalgate.yaml", "m1", "m2")
    repo.write("next.csv", marks("score", 2, share_off))
    repo.write("rerun.csv", marks("score", 2, 2))
    assert repo.run("new", "t", "--candidate", "next.csv", "--baseline", "rerun.csv").status == 0
    report = repo.check("--base", "main")
    assert report["decision"] == decision
    assert "kind or scale has changed" in report["findings"][0]["message"]


def propose_worse_among_easy_cases(team, cases):
    team.write("judge/prompt.md", "Worse")
    team.write("next.csv", judged(cases, 30, reason="worse"))
    team.succeed("new", "t", "--candidate", "next.csv", "--no-baseline")


def test_the_cases_get_new_ids(team):
    team.cases = with_column(team.cases, "input", str)
    team.write("cases.csv", team.cases)
    team.land()
    team.propose(0, "--no-baseline", file="second.csv")
    team.land()
    cases = with_column(team.cases + EASY, "input", str)
    cases = [case | {"id": f"new-{case['id']}"} for case in cases]
    team.write("cases.csv", cases)
    team.land()
    propose_worse_among_easy_cases(team, cases)
    assert team.review()["decision"] == "rejected"


def test_a_record_that_a_slip_has_broken_still_binds(team):
    team.write("cases.csv", team.cases + EASY)
    team.land()
    propose_worse_among_easy_cases(team, team.cases + EASY)
    team.commit()
    team.git("switch", "-q", "main")
    team.append("comparisons/c.yaml", "decision: First judge: adopted\n")
    team.commit()
    team.git("switch", "-q", "change")
    assert team.review()["decision"] == "rejected"


@pytest.mark.parametrize("edit", ["pin", "task", "column", "exclusion"])
def test_having_a_merged_record_say_less_is_a_loosening(team, edit):
    team.append("policies/p.yaml", "max_excluded: 5%\n")
    weaker = judged(team.cases + EASY, 3)
    team.write("second.csv", with_column(judged(team.cases + EASY, 1), "weaker", lambda row: weaker[row]["verdict"]))
    team.write("judge/prompt.md", "Second")
    team.succeed("new", "t", "--candidate", "second.csv", "--no-baseline")
    team.require_override()
    team.land()
    if edit == "pin":
        team.write("cases.csv", team.cases + EASY)
        team.land()
        team.succeed("pin", "second")
    elif edit == "task":
        team.edit("evalgate.yaml", "tasks:\n", "tasks:\n  legacy: {cases: cases.csv, policy: p}\n")
        team.edit("comparisons/second.yaml", "task: t", "task: legacy")
    elif edit == "column":
        team.edit(
            "comparisons/second.yaml", "  path: second.csv\n", "  path: second.csv\n  columns: {verdict: weaker}\n"
        )
    else:
        team.append("comparisons/second.yaml", "exclusions: [{id: c001, reason: Unclear}]\n")
    report = team.review()
    assert (report["decision"], findings(report)) == ("awaiting_approval", [])
    assert "`second` replaced" in report["findings"][0]["message"]


def with_a_field(team, answer):
    team.cases = with_column(make_cases(), "answer", lambda index: f"{answer} {index}")
    team.write("cases.csv", team.cases)


@pytest.mark.parametrize("is_dropped", [False, True])
def test_a_column_that_the_judge_is_sent_is_part_of_the_case(team, is_dropped):
    sending = "      run: python judge.py\n      fields: [answer]\n"
    team.edit("evalgate.yaml", "      model: m1\n", "      model: m1\n" + sending)
    team.require_override()
    with_a_field(team, "hard")
    team.land()
    if is_dropped:
        team.edit("evalgate.yaml", "      fields: [answer]\n", "")
        team.edit("policies/p.yaml", "floor: 0.9", "floor: 0.91")
    else:
        with_a_field(team, "easy")
    told = " ".join(item["message"] for item in team.review()["findings"])
    assert ("200 cases given another `answer`" in told) != is_dropped


def test_a_revert_does_not_rest_on_answers_about_other_texts(team):
    team.require_override()
    for prompt in ("second", "third"):
        team.write("cases.csv", with_column(team.cases, "input", lambda index, prompt=prompt: f"{prompt} {index}"))
        team.land()
        team.propose(0, "--no-baseline", file=f"{prompt}.csv", prompt=prompt)
        team.land()
    team.write("judge/prompt.md", "second")
    report = team.review()
    assert report["decision"] == "awaiting_approval"
    assert "cases have been rewritten" in only(only(report["comparisons"])["findings"])["message"]


def _rename_the_task(team):
    rename_task(team)
    for name in ("weak", "strong", "waiver"):
        team.edit(f"comparisons/{name}.yaml", "task: t", "task: fresh")
    return "fresh"


def _move_the_project(team):
    copy_project(team, move=True)
    team.git("mv", "weak.csv", "strong.csv", "evals")
    team.land()
    team.path /= "evals"


def _merge_a_trial_without_its_judge(team):
    team.propose(45, "--no-baseline", file="trial.csv", prompt="trial")
    team.write("judge/prompt.md", "waived")


@pytest.mark.parametrize(
    "later",
    [
        _rename_the_task,
        _move_the_project,
        _merge_a_trial_without_its_judge,
        lambda team: team.append("comparisons/weak.yaml", "# A note.\n"),
        lambda team: team.git("mv", "comparisons/weak.yaml", "comparisons/zebra.yaml"),
    ],
)
def test_after_a_waiver_the_baseline_stays_the_last_judge_in_use(team, later):
    top = Repo(team.path)
    for name, missed in (("weak", 30), ("strong", 1)):
        team.propose(missed, "--no-baseline", file=f"{name}.csv", prompt=name)
        team.land()
    team.write("judge/prompt.md", "waived")
    team.succeed("new", "t", "--waive", "Urgent", "--name", "waiver")
    team.land()
    task = later(team) or "t"
    if team.path == top.path:
        team.land()
    team.write("judge/prompt.md", "next")
    team.run_judge()
    assert "against `strong.csv`" in team.succeed("new", task, "--candidate", "next.csv").out


def test_a_merged_record_that_no_longer_fits_its_task_has_a_way_out(repo):
    def scores(low, high):
        return [{"id": case["id"], "score": low if case["reference"] == "fail" else high} for case in make_cases()]

    task = {"scale": [0, 100], "judge": {"model": "m1", "thresholds": {"fail_below": 50, "pass_from": 50}}}
    set_up(repo, candidate=scores(10, 90), task=task).run("pin")
    repo.commit()
    repo.git("switch", "-qc", "change")
    repo.write("evalgate.yaml", repo.read("evalgate.yaml").replace("50", "5").replace("100", "10").replace("m1", "m2"))
    assert "delete it, which needs an approval" in findings(repo.check("--base", "main"))[0]["fix"]
    repo.remove("comparisons/c.yaml")
    repo.write("next.csv", scores(1, 9))
    assert repo.run("new", "t", "--candidate", "next.csv", "--no-baseline").status == 0
    assert repo.check("--base", "main")["decision"] == "awaiting_approval"


def test_the_run_of_a_task_that_is_gone_is_read_as_that_task_read_it(team):
    other = "  other: {cases: cases.csv, policy: p, columns: {verdict: grade}, judge: {model: o1}}\n"
    run = judged(team.cases, 1, reason="other")
    team.edit("evalgate.yaml", "tasks:\n", "tasks:\n" + other)
    team.write("other.csv", as_csv(run).replace("verdict", "grade"))
    team.succeed("new", "other", "--candidate", "other.csv")
    team.land()
    team.edit("evalgate.yaml", other, "")
    team.remove("comparisons/other.yaml")
    team.land()
    team.propose()
    assert "check-skipped" not in codes(accepted(team.review()), "warning")
    team.write("next.csv", run)
    assert "stale-results" in team.run("pin").err


def test_a_shallow_clone_still_judges_a_record_whose_baseline_was_on_earlier_labels(team, tmp_path):
    team.edit("cases.csv", "c199,pass", "c199,fail")
    team.land()
    team.propose()
    team.land()
    accepted(team.clone(tmp_path / "shallow", "--depth=1").check())


def test_only_the_judges_words_swap_their_meanings(team):
    give_values(team, "yes", "no")
    guard_regression(team)
    propose_in_words(team, "second", 1, ("yes", "no"))
    team.land()
    give_values(team, "no", "yes")
    team.land()
    propose_in_words(team, "third", 30, ("no", "yes"))
    for report in (team.review(), team.check("third")):
        assert (report["decision"], baseline_catches(report)) == ("rejected", 99)


def test_after_a_waiver_the_baseline_is_a_judge_whose_record_came_before_it(team):
    """As after a rebase merge, whose first commit has only the evidence."""
    team.propose(1, "--no-baseline", file="strong.csv", prompt="strong")
    team.write("judge/prompt.md", "Is it a refusal?")
    team.land()
    team.write("judge/prompt.md", "strong")
    team.land()
    team.write("judge/prompt.md", "waived")
    team.succeed("new", "t", "--waive", "Urgent")
    team.land()
    team.write("judge/prompt.md", "next")
    team.run_judge()
    assert "against `strong.csv`" in team.succeed("new", "t", "--candidate", "next.csv").out


def test_a_merged_waiver_is_not_put_to_the_vote_again_by_new_cases(team):
    team.require_override()
    team.write("judge/prompt.md", "waived")
    team.succeed("new", "t", "--waive", "Urgent")
    team.land()
    team.write("cases.csv", team.cases + EASY[:10])
    accepted(team.review())


def test_a_class_that_the_old_judge_never_gave_makes_no_copy(repo):
    cases = [{"id": row, "reference": ["billing", "refund", "login"][row % 3]} for row in range(300)]
    rows = [{"id": case["id"], "label": case["reference"]} for case in cases]
    old = [row | {"label": "other"} if row["label"] == "refund" else row for row in rows]
    task = {"kind": "label", "values": {"other": []}, "judge": {"model": "m1"}}
    set_up(repo, cases, old, rules={"accuracy": {"floor": 0.5}}, task=task).run("pin")
    repo.commit()
    repo.edit("evalgate.yaml", "m1", "m2")
    repo.write("next.csv", rows)
    assert repo.run("new", "t", "--candidate", "next.csv").status == 0
