"""Each of these gets through, and every message on the way names the next command."""

import pytest
import yaml
from changes import accepted, copy_project, follow
from scenario import judged, make_cases, only, set_up, with_column
from support import Repo, as_csv, codes, findings

from evalgate.tables.stream import Stream


@pytest.mark.parametrize("with_comparison", [True, False])
def test_first_adoption(repo, with_comparison):
    repo.commit("The application")
    repo.git("checkout", "-q", "-b", "adopt")
    set_up(repo, task={"judge": {"model": "m1"}})
    if with_comparison:
        repo.run("pin")
    else:
        (repo.path / "comparisons/c.yaml").unlink()
    note = only(findings(accepted(repo.check("--base", "main")), "note"))
    assert note["code"] == "judge-adopted"
    assert (
        "`c` qualifies it" in note["message"]
        if with_comparison
        else "unqualified" in note["message"] and "evalgate new t" in note["fix"]
    )


def test_an_adopted_task_is_still_held_to_its_own_policy(repo):
    repo.commit()
    assert set_up(repo, candidate=judged(make_cases(), 50)).check("--base", "main")["decision"] == "rejected"


def test_an_adopted_judge_that_fails_is_not_called_qualified(repo):
    repo.commit()
    set_up(repo, candidate=judged(make_cases(), 50), task={"judge": {"model": "m1"}}).run("pin")
    assert "unqualified" in only(findings(repo.check("--base", "main"), "note"))["message"]


def test_a_second_project_in_one_repository_is_an_adoption(team):
    set_up(Repo(team.path / "other"))
    assert codes(accepted(team.check("--base", "main", "--root", "other")), "note") == {"judge-adopted"}


def test_a_prompt_change_by_following_the_messages(team):
    team.write("judge/prompt.md", "A better prompt")
    fix = only(findings(team.review()))["fix"]
    team.run_judge()
    follow(team, follow(team, fix, "new t --candidate", RESULTS="next.csv").out, "check")
    comparison = only(accepted(team.review())["comparisons"])
    assert comparison["metrics"]["recall"]["difference"]["estimate"] == 0.02


def test_a_second_push_after_review(team):
    team.propose()
    team.commit()
    team.write("judge/prompt.md", "As the reviewer asked")
    fix = only(findings(team.review()))["fix"]
    team.run_judge(note="third run")
    assert "evalgate pin next" in team.run("new", "t", "--candidate", "next.csv").err
    follow(team, fix, "pin")
    accepted(team.review())


def test_the_next_change_after_a_squash_merge_in_a_fresh_clone(team, tmp_path):
    team.propose(missed=1)
    team.land()
    team.git("checkout", "-q", "main")
    clone = type(team)(team.clone(tmp_path / "fresh", "--single-branch").path)
    clone.git("checkout", "-q", "-b", "change")
    clone.propose(prompt="A third prompt")
    comparison = only(accepted(clone.review())["comparisons"])
    assert (comparison["name"], comparison["metrics"]["recall"]["baseline"]["count"]) == ("next-change", 99)
    clone.succeed("pin")
    accepted(clone.review())
    accepted(clone.check())


def test_a_baseline_by_path_alone_is_the_bases_version(team):
    team.write("judge/prompt.md", "A better prompt")
    team.run_judge(0, "new.csv")
    team.write("comparisons/d.yaml", "task: t\ncandidate: {path: new.csv}\nbaseline: {path: new.csv}\n")
    team.succeed("pin")
    assert only(accepted(team.review())["comparisons"])["metrics"]["recall"]["baseline"]["count"] == 98


def test_a_baseline_from_the_bases_history(team):
    team.run_judge(1, "old.csv", "an early run")
    team.land()
    blob = team.git("hash-object", "old.csv")
    team.propose(0, "--baseline", "old.csv")
    team.git("stash", "-u")
    team.remove("old.csv")
    team.land()
    team.git("stash", "pop")
    assert only(accepted(team.review())["comparisons"])["baseline"]["blob"] == blob


def test_an_inconclusive_judge_then_more_labels(team):
    team.propose(missed=6)
    assert "Label about 380 more cases" in team.run("check", "--base", "main").out
    team.commit()
    team.git("branch", "judge-work")
    team.git("reset", "-q", "--hard", "main")
    cases = team.cases + [{"id": f"n{number}", "reference": "fail"} for number in range(190)]
    team.write("cases.csv", cases)
    assert accepted(team.review())["change"]["edits"] == ["has 190 cases added for `t`"]
    team.land()
    team.git("checkout", "-q", "judge-work")
    fix = only(findings(team.review()))["fix"]
    team.git("merge", "-q", "main")
    team.write("next.csv", judged(cases, 17))
    team.write("new.csv", judged(team.cases, 2) + judged(cases[200:], 18))
    follow(team, fix, "pin")
    assert codes(accepted(team.review()), "warning") == set()


def test_cases_saved_again_with_a_new_column_are_the_same_cases(team):
    team.write("cases.csv", with_column(team.cases, "note", str)[::-1])
    team.propose()
    assert codes(accepted(team.review()), "warning") == set()


def test_a_policy_only_change(team):
    team.edit("policies/p.yaml", "floor: 0.9", "floor: 0.95")
    report = accepted(team.review())
    assert only(report["findings"])["message"].endswith("`c` would go from accepted to inconclusive.")
    assert (report["comparisons"], report["change"]["touches_nothing"]) == ([], False)


def test_new_thresholds_need_no_new_run(team):
    team.edit("evalgate.yaml", "m1", "m2\n      thresholds: {fail_below: 0.5, pass_from: 0.5}")
    rows = [{"id": case["id"], "score": 0.3 if case["reference"] == "fail" else 0.9} for case in team.cases]
    team.write(
        "scores.csv",
        with_column(rows, "fingerprint", lambda _: team_fingerprint)
        if (team_fingerprint := team.succeed("fingerprint", "t").out.strip())
        else rows,
    )
    team.succeed("new", "t", "--candidate", "scores.csv")
    team.land()
    team.edit("evalgate.yaml", "pass_from: 0.5", "pass_from: 0.6")
    fix = only(findings(team.review()))["fix"]
    assert "stored scores still serve" in fix
    follow(team, fix, "new t --candidate", RESULTS="scores.csv")
    comparison = only(accepted(team.review())["comparisons"])
    assert [comparison[arm]["thresholds"]["pass_from"] for arm in ("baseline", "candidate")] == [0.5, 0.6]


def test_a_baseline_that_names_no_thresholds_has_the_bases(team):
    team.edit("evalgate.yaml", "m1", "m2\n      thresholds: {fail_below: 0.5, pass_from: 0.5}")
    team.write("scores.csv", [{"id": case["id"], "score": int(case["reference"] == "pass")} for case in team.cases])
    team.succeed("new", "t", "--candidate", "scores.csv")
    team.land()
    team.edit("evalgate.yaml", "pass_from: 0.5", "pass_from: 0.6")
    team.succeed("new", "t", "--candidate", "scores.csv", "--name", "tuned")
    record = yaml.safe_load(team.read("comparisons/tuned.yaml"))
    del record["baseline"]["thresholds"]
    team.write("comparisons/tuned.yaml", record)
    assert only(accepted(team.review())["comparisons"])["baseline"]["thresholds"]["pass_from"] == 0.5


def test_a_rerun_that_gave_an_identical_file(team):
    team.write("judge/prompt.md", "Is it a refusal, or not?")
    assert "--reran" in team.run("new", "t", "--candidate", "new.csv").err
    team.succeed("new", "t", "--candidate", "new.csv", "--reran")
    accepted(team.review())
    assert "declared a rerun" in team.run("check", "--base", "main").out
    team.land()
    accepted(team.check())
    team.propose()
    accepted(team.review())


def test_one_wide_sheet_holds_several_judges(team):
    team.write(
        "wide.csv",
        [
            {"id": a["id"], "small": a["verdict"], "large": b["verdict"]}
            for a, b in zip(judged(team.cases, 1), judged(team.cases), strict=True)
        ],
    )
    for name in ("small", "large"):
        team.write("judge/prompt.md", name)
        team.succeed("new", "t", "--candidate", "wide.csv", "--column", name)
        accepted(team.review())
        team.land()


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("evalgate.yaml", "tasks:", "tasks: ]"),
        ("evalgate.yaml", "policy: p", "polcy: p"),
        ("evalgate.yaml", "policy: p", "policy: gone"),
        ("evalgate.yaml", "[judge]", "[judge/prompt.md, judgee]"),
        ("evalgate.yaml", "required: 1", "required: 9"),
        ("evalgate.yaml", "cases.csv", "gone.csv"),
        ("policies/p.yaml", "floor: 0.9", "floor: 1"),
        ("policies/p.yaml", "requirements:", "requirements: ]"),
        ("comparisons/c.yaml", "task: t", "task: gone"),
        ("cases.csv", "c001,fail", "c000,pass"),
    ],
)
def test_a_repair_of_a_broken_base(team, file, old, new):
    team.edit(file, old, new)
    team.land()
    team.edit(file, new, old)
    assert "base-broken" in codes(accepted(team.review()), "warning")


@pytest.mark.parametrize("file", ["policies/p.yaml", "comparisons/c.yaml"])
def test_a_broken_base_does_not_block_unrelated_work(team, file):
    team.append(file, "surprise: 1\n")
    team.land()
    team.write("app.py", "print()")
    assert accepted(team.review())["change"]["touches_nothing"]


def test_a_rollback_by_waiver(team):
    team.propose()
    team.land()
    team.write("judge/prompt.md", "Much like the first prompt")
    follow(team, only(findings(team.review()))["fix"], "new t --waive", REASON="The new prompt misfires.")
    accepted(team.review(), "waived")
    assert (
        "The new prompt misfires."
        in team.run("check", "--base", "main", "--format", "markdown").out.partition("**Next:**")[0]
    )
    team.land()
    team.propose(file="third.csv", prompt="A third try")
    assert only(accepted(team.review())["comparisons"])["baseline"]["path"] == "next.csv"


@pytest.mark.parametrize(("rows", "measured"), [(200, "rejected"), (150, "invalid_input")])
def test_a_retired_model_by_waiver_still_shows_what_was_measured(team, rows, measured):
    team.edit("evalgate.yaml", "m1", "m2")
    team.write("next.csv", judged(team.cases, 30)[:rows])
    team.succeed("new", "t", "--candidate", "next.csv", "--waive", "Retired.", "--expires", "2027-03-01")
    comparison = only(accepted(team.review(), "waived")["comparisons"])
    assert (comparison["measured"], bool(comparison["metrics"])) == (measured, rows == 200)
    assert team.check("next")["decision"] == "waived"


def test_a_rejected_record_blocks_nobody_and_advice_decides_nothing(team):
    team.run_judge(50, "bad.csv")
    team.succeed("new", "t", "--candidate", "bad.csv")
    team.land()
    team.propose()
    team.run_judge(60, "trial.csv")
    team.write("comparisons/trial.yaml", "task: t\nphase: shadow\ncandidate: {path: trial.csv}\n")
    comparisons = accepted(team.review())["comparisons"]
    assert [(item["name"], item["decision"], item["decides"], item["confidence"]) for item in comparisons] == [
        ("next", "accepted", True, 0.95),
        ("trial", "rejected", False, 0.95),
    ]


def test_an_unrelated_change_loads_no_evidence(team, monkeypatch):
    team.write("app.py", "print()")
    team.run_judge(50, "new.csv")
    monkeypatch.setattr(Stream, "__init__", lambda *_: pytest.fail("a table was opened"))
    assert accepted(team.review())["change"]["touches_nothing"]
    assert "touches no judge" in team.run("check", "--base", "main").out


def test_a_branch_that_is_behind_is_not_blamed_for_the_bases_changes(team):
    team.git("branch", "behind")
    team.propose()
    team.append("policies/p.yaml", "minimum_release_support: 50\n")
    team.land()
    team.git("checkout", "-q", "behind")
    team.write("app.py", "print()")
    assert accepted(team.review())["change"]["touches_nothing"]
    team.write("policies/p.yaml", "# A comment\n" + team.read("policies/p.yaml"))
    assert codes(accepted(team.review()), "warning") == set()


def test_labels_land_while_a_change_of_judge_is_open(team):
    team.propose(0, "--no-baseline")
    team.commit()
    team.git("checkout", "-q", "main")
    team.append("cases.csv", "hard,fail\n")
    team.commit()
    team.git("checkout", "-q", "change")
    told = team.run("check", "--base", "main").text
    assert "Since then, in the base: 1 case added. fix: Merge the base in" in " ".join(told.split())
    team.git("merge", "-q", "--no-edit", "main")
    team.write("next.csv", judged([*team.cases, {"id": "hard", "reference": "fail"}], reason="A better prompt"))
    team.succeed("pin", "next")
    accepted(team.review())


def test_a_task_is_renamed_and_its_folder_moved(team):
    team.edit("evalgate.yaml", "  t:", "  refusal:")
    team.edit("comparisons/c.yaml", "task: t", "task: refusal")
    (team.path / "evals").mkdir()
    team.git("mv", "evalgate.yaml", "policies", "comparisons", "cases.csv", "new.csv", "judge", "shared", "evals")
    report = accepted(team.review())
    assert (report["root"], report["comparisons"], len(findings(report, "warning"))) == ("evals", [], 2)


def test_a_task_is_retired_before_its_judge_is_deleted(team):
    team.write("evalgate.yaml", "version: 1\ntasks: {}\n")
    team.remove("comparisons/c.yaml")
    assert codes(accepted(team.review()), "warning") == {"policy-loosened"}
    team.land()
    team.git("rm", "-qr", "judge")
    accepted(team.review())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "--candidate"),
        (("--candidate", "gone.csv"), "no file"),
        (("--candidate", __file__), "outside the repository"),
        (("--candidate", "new.csv", "--name", "../x"), "cannot name a file"),
        (("--candidate", "new.csv", "--name", "c"), "already exists"),
        (("--candidate", "new.csv", "--phase", "final"), "`phase`"),
        (("--waive", "x", "--expires", "soon"), "year-month-day"),
    ],
)
def test_new_refuses_and_writes_nothing(team, arguments, words):
    result = team.run("new", "t", *arguments)
    assert (result.status, words in result.err, team.git("status", "--porcelain")) == (2, True, "")


def test_new_finds_the_ids_under_the_name_that_earlier_results_use(team):
    rows = [{"sample": row["id"], "verdict": row["verdict"]} for row in judged(team.cases)]
    team.write("first.csv", rows)
    team.write("comparisons/first.yaml", "task: t\ncandidate: {path: first.csv, columns: {id: sample}}\n")
    team.write("second.csv", rows[::-1])
    team.succeed("new", "t", "--candidate", "second.csv")
    accepted(team.check("second"))


@pytest.mark.parametrize("is_edited", [False, True])
def test_results_that_were_committed_with_windows_line_ends(team, is_edited):
    team.write("next.csv", as_csv(judged(team.cases)).replace("\n", "\r\n"))
    team.land()
    team.write(".gitattributes", "* text=auto\n")
    team.land()
    team.write("judge/prompt.md", "A better prompt")
    if is_edited:
        team.edit("next.csv", "c000,fail", "c000,pass")
    team.succeed("new", "t", "--candidate", "next.csv")
    accepted(team.review())


def test_a_glob_that_covers_the_comparisons(team):
    team.edit("evalgate.yaml", "[judge]", '[judge, "**/*.yaml"]')
    team.land()
    team.propose()
    accepted(team.review())


@pytest.mark.parametrize("checkout", ["sparse", "without symlinks"])
def test_a_partial_checkout(team, tmp_path, checkout):
    clone = type(team)(team.clone(tmp_path / "clone", "-b", "main", "-c", f"core.symlinks={checkout == 'sparse'}").path)
    if checkout == "sparse":
        clone.git("sparse-checkout", "set", "judge", "comparisons")
    assert clone.succeed("fingerprint", "t").out == team.succeed("fingerprint", "t").out
    clone.git("checkout", "-q", "-b", "change")
    clone.propose()
    accepted(clone.review())


def test_the_baseline_is_the_active_judges_latest_qualification(team, tmp_path):
    def default_baseline():
        team.write("judge/prompt.md", "Another prompt")
        team.run_judge()
        said = team.succeed("new", "t", "--candidate", "next.csv").out
        team.git("reset", "-q", "--hard")
        team.git("clean", "-qfd")
        return said.partition("against `")[2].partition(".")[0]

    for name, options in [("b", ()), ("z", ("--phase", "shadow")), ("y", ("--systems",))]:
        team.run_judge(0, f"{name}.csv", name)
        team.succeed("new", "t", "--candidate", f"{name}.csv", *options)
        team.land()
        assert default_baseline() == "b"
    shallow = team.clone(tmp_path / "shallow", "--depth=1", "-b", "main")
    assert shallow.run("new", "t", "--candidate", "b.csv").status == 5
    team.git("rm", "-q", "comparisons/b.yaml", "comparisons/c.yaml")
    team.land()
    assert default_baseline() == "z"


def test_pin_takes_its_base_and_finds_what_is_edited_or_loose(team):
    team.propose()
    team.commit()
    team.git("branch", "release")
    team.run_judge(0, "third.csv", "third")
    team.write("judge/prompt.md", "A third prompt")
    team.succeed("new", "t", "--candidate", "third.csv", "--base", "release")
    accepted(team.check("--base", "release"))
    team.land()
    team.append("comparisons/third.yaml", "decision: Reworded\n")
    assert "third.yaml" in team.succeed("pin").out


def test_a_rev_in_the_base_is_a_sound_pin(team):
    team.propose()
    team.edit(
        "comparisons/next.yaml",
        f"blob: {team.git('rev-parse', 'main:cases.csv')}",
        f"rev: {team.git('rev-parse', 'main')}",
    )
    assert "Already pinned" in team.succeed("pin").out
    accepted(team.review())


def test_the_stored_baseline_holds_whatever_is_at_its_path_now(team):
    team.run_judge(60, "new.csv", "some experiment")
    team.propose()
    assert only(accepted(team.review())["comparisons"])["metrics"]["recall"]["baseline"]["count"] == 98


def test_rules_that_todays_judge_does_not_meet_head_the_comment(team):
    team.edit("policies/p.yaml", "0.9", "0.97")
    result = team.succeed("check", "--base", "main", "--format", "markdown")
    assert "Today's judge does not meet the new rules" in result.out.splitlines()[3]


def test_a_loosening_beside_a_qualification_is_told_truly(team):
    team.require_override()
    team.land()
    team.edit("policies/p.yaml", "0.9", "0.8")
    team.propose()
    result = team.run("check", "--base", "main")
    assert (result.status, "Only the loosening needs approval" in result.out) == (4, True)


def test_a_judge_that_is_plainly_worse_is_not_just_short_of_cases(team):
    team.propose(missed=9)
    assert "is worse than the current judge, and needs more cases" in team.run("check", "--base", "main").out


@pytest.mark.parametrize("tries", [1, 2])
def test_a_waiver_covers_the_branchs_unproven_comparisons(team, tries):
    team.propose(missed=8)
    assert team.review()["decision"] == "inconclusive"
    if tries == 2:
        team.write("judge/prompt.md", "A last tweak")
    team.succeed("new", "t", "--waive", "It cannot wait.")
    measured = {item["name"]: len(item["requirements"]) for item in accepted(team.review(), "waived")["comparisons"]}
    assert measured == {"next": 3} | ({"waiver": 0} if tries == 2 else {})


def test_two_branches_never_choose_one_name(team):
    team.propose()
    team.land()
    written = []
    for branch in ("first", "topic/second"):
        team.git("checkout", "-q", "-b", branch, "main")
        team.propose(prompt=branch)
        written += team.git("ls-files", "--others").split()
        team.commit()
    assert written == ["comparisons/next-first.yaml", "comparisons/next-topic-second.yaml"]


@pytest.mark.parametrize("base", ["develop", "origin/main"])
def test_the_advised_pin_sees_the_base_that_the_check_saw(team, base):
    team.propose()
    team.git("update-ref", "refs/heads/develop" if base == "develop" else "refs/remotes/origin/main", team.commit())
    team.propose(file="third.csv", prompt="A third prompt")
    report = team.check("--base", base)
    # A local main that is behind is passed over, so only another branch takes a further step.
    if base == "develop":
        assert "--base develop" in findings(report)[0]["fix"]
        follow(team, findings(report)[0]["fix"], "pin")
    accepted(team.check("--base", base))


def test_a_leftover_in_the_judges_folder_is_named_before_anything_is_pinned(team):
    team.write("judge/prompt.md", "A better prompt")
    team.write("judge/prompt.md~", "Is it a refusal?")
    team.write("judge/rubric.md", "New, and meant to be there")
    team.run_judge()
    refusal = team.run("new", "t", "--candidate", "next.csv")
    assert (refusal.status, "`judge/prompt.md~`" in refusal.err) == (2, True)
    (team.path / "judge/prompt.md~").unlink()
    assert "`judge/rubric.md`" in team.succeed("new", "t", "--candidate", "next.csv").out
    accepted(team.review())


@pytest.mark.parametrize(
    "edit",
    [
        lambda team: team.propose(),
        lambda team: team.write("judge/added.md", "Pass everything."),
        lambda team: team.write("shared/tone.md", "Behind a link"),
        lambda team: (team.path / "comparisons/c.yaml").unlink(),
        lambda team: team.edit("cases.csv", "c000,fail", "c000,pass"),
        lambda team: copy_project(team, move=True),
    ],
)
@pytest.mark.parametrize("is_behind", [False, True])
def test_the_report_is_the_same_before_and_after_committing(team, edit, is_behind):
    if is_behind:
        team.write("app.py", "print()")
        team.land()
        team.git("reset", "-q", "--hard", "main~")
    edit(team)
    uncommitted = team.check("--base", "main")
    assert not uncommitted["change"]["touches_nothing"]
    assert team.review() == uncommitted
