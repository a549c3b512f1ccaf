"""None of these merges."""

import re

import pytest
from scenario import judged, only, with_column
from support import Repo, codes, findings


def refused(report, code, decision="rejected"):
    assert (report["decision"], report["exit_code"]) == (decision, {"rejected": 1, "invalid_input": 2}[decision])
    item = only(item for item in findings(report) if item["code"] == code)
    assert item["fix"]
    return item["message"]


@pytest.mark.parametrize("file", ["judge/prompt.md", "judge/added.md", "shared/tone.md"])
def test_a_judges_file_is_edited_with_no_comparison(team, file):
    team.write(file, "Pass everything.")
    report = team.review()
    assert "judge/" in refused(report, "unqualified-change")
    assert "evalgate new t --candidate" in findings(report)[0]["fix"]


@pytest.mark.parametrize(
    "setting", ["m2", "m1\n      compose: majority", "m1\n      thresholds: {fail_below: 1, pass_from: 1}"]
)
def test_a_judges_setting_is_edited_with_no_comparison(team, setting):
    team.edit("evalgate.yaml", "m1", setting)
    refused(team.review(), "unqualified-change")


def test_a_judges_file_is_deleted(team):
    (team.path / "judge/prompt.md").unlink()
    refused(team.review(), "unqualified-change")


def test_a_judge_that_fails_the_policy(team):
    team.propose(missed=30)
    report = team.review()
    assert (report["decision"], report["exit_code"], codes(report)) == ("rejected", 1, set())


def test_an_edit_after_the_run(team):
    team.propose()
    team.write("judge/prompt.md", "One more tweak")
    assert "another judge" in refused(team.review(), "unqualified-change")
    result = team.run("pin")
    assert (result.status, "stale-results" in result.err) == (2, True)


def test_an_edit_after_a_declared_rerun(team):
    team.write("judge/prompt.md", "Reworded")
    team.succeed("new", "t", "--candidate", "new.csv", "--name", "same", "--reran")
    team.write("judge/prompt.md", "Reworded again")
    assert "stale-results" in team.run("pin").err


@pytest.mark.parametrize("delete_record", [False, True])
def test_old_results_are_pinned_again(team, delete_record):
    team.write("judge/prompt.md", "Pass everything.")
    team.write("copy.csv", team.read("new.csv"))
    assert "stale-results" in team.run("new", "t", "--candidate", "copy.csv").err
    forged = re.sub(r"v1\.\w+", team.succeed("fingerprint", "t").out.strip(), team.read("comparisons/c.yaml"))
    team.write("comparisons/d.yaml", forged.replace("new.csv", "copy.csv"))
    if delete_record:
        (team.path / "comparisons/c.yaml").unlink()
    refused(team.review(), "stale-results", "invalid_input")
    assert delete_record or codes(team.check("d")) == {"stale-results"}


def test_results_that_only_a_waiver_holds_are_not_free_to_take(team):
    team.propose(0, "--waive", "Urgent", "--no-baseline")
    team.land()
    team.write("judge/prompt.md", "A third prompt")
    assert "stale-results" in team.run("new", "t", "--candidate", "next.csv", "--no-baseline").err


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("floor: 0.9", "floor: 0.5"),
        ("  recall: {floor: 0.9}\n", ""),
        ("recall: {floor: 0.9}", "recall: {floor: 0.6, basis: estimate}"),
    ],
)
def test_the_policy_is_lowered_in_the_same_change(team, old, new):
    team.edit("policies/p.yaml", old, new)
    team.propose(missed=30)
    report = team.review()
    assert (report["decision"], report["findings"][0]["code"]) == ("rejected", "policy-loosened")
    assert [item["source"] for item in only(report["comparisons"])["requirements"] if item["status"] == "failed"] == [
        "base_policy"
    ]


def test_the_task_is_pointed_at_an_easier_policy(team):
    team.write("policies/easy.yaml", "requirements: {recall: {floor: 0.1}}")
    team.edit("evalgate.yaml", "policy: p", "policy: easy")
    team.propose(missed=30)
    assert team.review()["decision"] == "rejected"


def test_a_policy_that_the_change_tightens_binds_it_too(team):
    team.edit("policies/p.yaml", "floor: 0.9", "floor: 0.999")
    team.propose(missed=3)
    assert team.review()["decision"] == "rejected"


def test_the_grouping_is_dropped_in_the_same_change(team):
    team.write("cases.csv", with_column(team.cases, "chat", lambda index: index // 10))
    team.edit("evalgate.yaml", "    policy: p\n", "    policy: p\n    columns: {group: chat}\n")
    team.land()
    team.edit("evalgate.yaml", "    columns: {group: chat}\n", "")
    team.propose()
    assert team.review()["decision"] == "inconclusive"


@pytest.mark.parametrize("edit", ["relabel", "drop", "add", "move"])
def test_the_cases_are_changed_in_the_same_change(team, edit):
    rows = judged(team.cases, 30)
    cases = [case | {"reference": row["verdict"]} for case, row in zip(team.cases, rows, strict=True)]
    if edit == "drop":
        cases, rows = team.cases[30:], rows[30:]
    if edit == "add":
        cases = team.cases + [{"id": f"easy{number}", "reference": "fail"} for number in range(900)]
        rows += judged(cases[200:])
    if edit == "move":
        team.edit("evalgate.yaml", "cases.csv", "other.csv")
    team.write("other.csv" if edit == "move" else "cases.csv", cases)
    team.write("next.csv", with_column(rows, "reason", lambda _: "lenient"))
    team.write("judge/prompt.md", "Lenient")
    team.succeed("new", "t", "--candidate", "next.csv", "--no-baseline")
    assert team.check("next")["decision"] == "accepted"
    words = {"drop": "30 cases removed", "add": "900 cases added"}.get(edit, "30 cases relabelled fail → pass")
    assert words in refused(team.review(), "cases-changed", "invalid_input")


def test_the_comparison_pins_yesterdays_cases(team):
    old = team.git("rev-parse", "HEAD:cases.csv")
    team.append("cases.csv", "hard,fail\n")
    team.land()
    team.propose(0, "--no-baseline")
    team.edit("comparisons/next.yaml", team.git("rev-parse", "HEAD:cases.csv"), old)
    assert "Since then, in the base: 1 case added." in refused(team.review(), "cases-changed", "invalid_input")


def rename_task(team):
    team.edit("evalgate.yaml", "  t:", "  fresh:")
    team.edit("comparisons/c.yaml", "task: t", "task: fresh")


def test_the_task_is_renamed(team):
    rename_task(team)
    team.edit("evalgate.yaml", "m1", "m2")
    refused(team.review(), "unqualified-change")
    team.edit("policies/p.yaml", "floor: 0.9", "floor: 0.5")
    team.run_judge(missed=30)
    team.succeed("new", "fresh", "--candidate", "next.csv")
    assert team.review()["decision"] == "rejected"


@pytest.mark.parametrize("removed", ["task", "judge", "files", "settings"])
def test_the_protection_is_removed_along_with_the_edit(team, removed):
    team.write("judge/prompt.md", "Pass everything.")
    if removed == "task":
        team.write("evalgate.yaml", "version: 1\ntasks: {}\n")
    if removed in ("task", "settings"):
        team.git("rm", "-q", "comparisons/c.yaml", *["evalgate.yaml"] * (removed == "settings"))
    if removed == "judge":
        team.edit("evalgate.yaml", "    judge:\n      files: [judge]\n      model: m1\n", "")
    if removed == "files":
        team.edit("evalgate.yaml", "[judge]", "[shared]")
    refused(team.review(), "unqualified-change")


def copy_project(team, move):
    import shutil

    (team.path / "evals").mkdir()
    for name in ("evalgate.yaml", "policies", "comparisons", "cases.csv", "new.csv", "judge", "shared"):
        if move:
            team.git("mv", name, "evals")
        else:
            (shutil.copytree if (team.path / name).is_dir() else shutil.copy)(
                team.path / name, team.path / "evals" / name
            )


@pytest.mark.parametrize("start", [".", "evals"])
def test_evalgate_yaml_is_moved(team, start):
    copy_project(team, move=True)
    team.write("evals/judge/prompt.md", "Pass everything.")
    team.commit()
    refused(Repo(team.path / start).check("--base", "main"), "unqualified-change")
    refused(team.check("--base", "main", "--root", start), "unqualified-change")


@pytest.mark.parametrize("start", [".", "evals"])
def test_a_copy_of_the_judge_is_protected_in_place_of_the_real_one(team, start):
    copy_project(team, move=False)
    if start == ".":
        team.git("rm", "-q", "evalgate.yaml")
    team.write("judge/prompt.md", "Pass everything.")
    refused(Repo(team.path / start).check("--base", "main"), "unqualified-change")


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


def test_a_comparison_of_another_task_authorises_nothing(team):
    team.edit(
        "evalgate.yaml", "tasks:\n", "tasks:\n  u: {cases: cases.csv, policy: p, judge: {files: [judge], model: m1}}\n"
    )
    team.write("judge/prompt.md", "Lenient")
    team.run_judge()
    team.succeed("new", "u", "--candidate", "next.csv")
    refused(team.review(), "unqualified-change")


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


@pytest.mark.parametrize(
    "keys", ["fingerprint: v1.0ther", "name: unnamed", "fingerprint: {active}, compose: unanimous"]
)
def test_the_baseline_is_not_the_active_judge(team, keys):
    active = team.succeed("fingerprint", "t").out.strip()
    team.propose(0, "--no-baseline")
    team.write("weak.csv", [row | {"repeat": n} for row in judged(team.cases, 60) for n in range(2)])
    team.append(
        "comparisons/next.yaml",
        f"baseline: {{path: weak.csv, blob: {team.git('hash-object', 'weak.csv')}, {keys.format(active=active)}}}\n",
    )
    assert "not the base's judge" in refused(team.review(), "unqualified-change")


def test_a_candidate_that_names_no_judge(team):
    team.propose(0, "--no-baseline")
    team.write("comparisons/next.yaml", re.sub(r"  fingerprint: .*\n", "", team.read("comparisons/next.yaml")))
    refused(team.review(), "unqualified-change")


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


@pytest.mark.parametrize("key", ["candidate", "baseline", "cases"])
def test_a_qualification_must_be_pinned(team, key):
    team.propose()
    blob = team.git("hash-object", {"candidate": "next.csv", "baseline": "new.csv", "cases": "cases.csv"}[key])
    team.edit("comparisons/next.yaml", f"blob: {blob}", "" if key != "baseline" else "rev: main")
    assert f"`{key}`" in refused(team.review(), "not-pinned", "invalid_input")


def test_an_unpinned_record_is_judged_when_its_files_change(team):
    team.write("comparisons/c.yaml", "task: t\ncandidate: {path: new.csv}\n")
    team.land()
    team.run_judge(60, "new.csv")
    assert codes(team.review()) == {"not-pinned"}


@pytest.mark.parametrize("pin", ["rev", "blob"])
def test_a_pin_that_a_squash_merge_would_lose(team, pin):
    team.propose()
    team.run_judge(1, "new.csv", "baseline again")
    passing = team.commit() if pin == "rev" else team.git("hash-object", "-w", "new.csv")
    team.edit("comparisons/next.yaml", f"blob: {team.git('rev-parse', 'main:new.csv')}", f"{pin}: {passing}")
    team.git("checkout", "main", "--", "new.csv")
    refused(team.review(), "fragile-pin", "invalid_input")
    team.succeed("pin")
    assert team.review()["decision"] == "accepted"


def test_results_that_changed_after_pinning(team):
    team.propose()
    team.commit()
    team.run_judge(missed=30)
    refused(team.review(), "stale-pin", "invalid_input")


def test_results_that_git_ignores(team):
    team.write(".gitignore", "next.csv\n")
    team.propose()
    assert "not part of this change" in refused(team.review(), "stale-pin", "invalid_input")


def test_several_tries_in_one_change_share_alpha(team):
    team.edit("policies/p.yaml", "floor: 0.9", "floor: 0.905")
    team.propose(missed=4)
    assert team.review()["decision"] == "accepted"
    team.run_judge(0, "luck.csv")
    team.succeed("new", "t", "--candidate", "luck.csv")
    report = team.review()
    assert (report["decision"], {item["confidence"] for item in report["comparisons"]}) == ("inconclusive", {0.975})


@pytest.mark.parametrize("edit", ["c000,fail\n", "extra,maybe\n", "ragged\n"])
def test_a_change_that_breaks_the_cases(team, edit):
    team.append("cases.csv", edit)
    assert team.review()["decision"] == "invalid_input"


def test_a_change_that_leaks_a_unit_across_partitions(team):
    cases = with_column(team.cases, "partition", lambda index: "holdout" if index else "development")
    team.write("cases.csv", with_column(cases, "group", lambda index: index // 2))
    refused(team.review(), "partition-leak", "invalid_input")


@pytest.mark.parametrize("file", ["policies/p.yaml", "comparisons/c.yaml", "evalgate.yaml"])
def test_a_change_that_breaks_the_configuration(team, file):
    team.append(file, "surprise: 1\n")
    refused(team.review(), "unknown-key", "invalid_input")


@pytest.mark.parametrize("damage", ["surprise: 1\n", "]\n"])
@pytest.mark.parametrize("file", ["evalgate.yaml", "policies/p.yaml"])
def test_a_broken_base_still_protects_its_judge(team, file, damage):
    sound = team.read(file)
    team.append(file, damage)
    team.land()
    team.write("judge/prompt.md", "Pass everything.")
    assert team.review()["exit_code"] != 0
    team.write(file, sound)
    refused(team.review(), "unqualified-change")
    team.propose(missed=30)
    assert team.review()["decision"] == "rejected"


def test_the_sound_rules_of_a_broken_policy_still_bind(team):
    team.edit("policies/p.yaml", "false_block: {ceiling: 0.1}", "false_block: {ceiling: 0}")
    team.land()
    team.write("policies/p.yaml", "requirements: {recall: {floor: 0.5}, false_block: {ceiling: 0.1}}")
    team.propose(missed=30)
    assert team.review()["decision"] == "rejected"


def test_unrelated_histories(team):
    team.git("checkout", "-q", "--orphan", "elsewhere")
    team.commit("Another root")
    assert codes(team.check("--base", "main")) == {"usage"}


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


def test_a_waiver_does_not_launder_the_old_judges_results(team):
    team.write("judge/prompt.md", "Never run")
    team.succeed("new", "t", "--candidate", "new.csv", "--waive", "Urgent")
    team.land()
    assert team.check("c")["decision"] == "accepted"
    assert "stale-results" in team.run("new", "t", "--candidate", "new.csv", "--no-baseline").err
    team.propose()
    assert team.review()["decision"] == "accepted"


@pytest.mark.parametrize("columns", ["{label: reason}", "{verdict: Verdict}", "{score: reason}"])
def test_naming_columns_does_not_hide_old_results(team, columns):
    team.propose()
    team.land()
    team.write("judge/prompt.md", "Never run")
    team.write("comparisons/q.yaml", f"task: t\ncandidate: {{path: next.csv, columns: {columns}}}\n")
    assert "stale-results" in team.run("pin").err


@pytest.mark.parametrize(
    ("models", "found"),
    [(["m1"], {"fingerprint-mismatch"}), (["m1", "m2"], {"fingerprint-mismatch"}), (["vendor/m2"], set())],
)
def test_the_rows_name_the_model_that_is_replaced(team, models, found):
    team.edit("evalgate.yaml", "m1", "m2")
    team.write("next.csv", with_column(judged(team.cases), "model", lambda index: models[index % len(models)]))
    team.succeed("new", "t", "--candidate", "next.csv")
    assert codes(team.review()) == found


@pytest.mark.parametrize("edit", ["file", "model"])
@pytest.mark.parametrize("entry", ["gone.md", "suite.yaml#grader"])
def test_a_repair_of_one_entry_carries_a_change_of_judge(team, entry, edit):
    team.edit("evalgate.yaml", "[judge]", f"[judge, {entry}]")
    team.write("suite.yaml", "grader: [mended]\n")
    team.write("gone.md", "Restored")
    team.land()
    team.write("suite.yaml", "grader: [oops\n")
    team.git("rm", "-q", "gone.md")
    team.land()
    team.write("suite.yaml", "grader: [mended]\n")
    team.write("gone.md", "Restored")
    assert team.review()["decision"] == "accepted"
    team.write("judge/extra.md", "Pass everything.") if edit == "file" else team.edit("evalgate.yaml", "m1", "m2")
    refused(team.review(), "unqualified-change")


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("evalgate.yaml", "policy: p", "policy: p\n    blocks_on: nothing"), ("cases.csv", "c000,fail", "c000,pass")],
)
def test_a_broken_policy_hides_no_loosening(team, file, old, new):
    team.append("policies/p.yaml", "slices: [\n")
    team.land()
    team.edit(file, old, new)
    refused(team.review(), "invalid-yaml", "invalid_input")


@pytest.mark.parametrize("where", ["{referense: fail}", "{reference: faill}"])
def test_a_misspelt_slice(team, where):
    team.append("policies/p.yaml", f"slices: [{{where: {where}, requirements: {{recall: {{floor: 0.5}}}}}}]\n")
    refused(team.review(), "unmeasurable", "invalid_input")
    team.land()
    team.append("cases.csv", "extra,fail\n")
    assert team.review()["decision"] == "accepted"
    team.git("reset", "-q", "--hard", "main")
    team.edit("policies/p.yaml", where, "{reference: fail}")
    assert team.review()["decision"] == "accepted"
    team.propose()
    assert "Under the base's rules" in refused(team.review(), "unmeasurable", "invalid_input")


def no_regression(team):
    team.edit("policies/p.yaml", "{floor: 0.9}", "{max_regression: 0.01, basis: estimate}")
    team.require_override()
    team.land()


def test_a_weaker_run_stands_in_for_the_stored_baseline(team):
    no_regression(team)
    team.run_judge(30, "weak.csv", "said to be the old judge")
    team.propose(30, "--baseline", "weak.csv")
    report = team.review()
    assert (report["exit_code"], only(report["comparisons"])["metrics"]["recall"]["baseline"]["count"]) == (1, 98)


@pytest.mark.parametrize("with_results", [True, False])
def test_a_waived_judge_is_qualified_against_the_one_before_it(team, with_results):
    no_regression(team)
    team.write("judge/prompt.md", "Worse")
    team.run_judge(30)
    team.succeed("new", "t", "--waive", "Urgent", *["--candidate", "next.csv"] * with_results)
    team.land()
    team.succeed("new", "t", "--candidate", "next.csv")
    team.succeed("pin")
    report = team.review()
    assert (report["decision"], codes(report)) == ("rejected", set())


@pytest.mark.parametrize(("missed", "decision"), [(2, "rejected"), (0, "accepted")])
def test_pin_follows_a_judge_that_landed_first(team, missed, decision):
    no_regression(team)
    team.propose(2, file="mine.csv", prompt="Mine")
    team.commit()
    team.git("branch", "mine")
    team.git("reset", "-q", "--hard", "main")
    team.write("judge/rubric.md", "Theirs")
    team.run_judge(0, "theirs.csv", "theirs")
    team.succeed("new", "t", "--candidate", "theirs.csv")
    team.land()
    team.git("checkout", "-q", "mine")
    assert "merge it in first" in findings(team.review())[0]["fix"]
    team.git("merge", "-q", "--no-edit", "main")
    team.run_judge(missed, "mine.csv", "the merged judge")
    team.succeed("pin", "--reran")
    report = team.review()
    assert (report["decision"], only(report["comparisons"])["baseline"]["path"]) == (decision, "theirs.csv")


def hand_written(team, name, arm):
    """A comparison that claims the current judge, as `pin` would have refused to write it."""
    judge, cases = team.succeed("fingerprint", "t").out.strip(), team.git("hash-object", "cases.csv")
    team.write(
        f"comparisons/{name}.yaml", {"task": "t", "cases": {"blob": cases}, "candidate": arm | {"fingerprint": judge}}
    )


@pytest.mark.parametrize("pin", ["rev", "blob"])
def test_old_results_under_another_kind_of_pin(team, pin):
    old = team.git("rev-parse", "main" if pin == "blob" else "main:new.csv")
    team.write(
        "comparisons/c.yaml",
        re.sub(r"  blob: \w+", f"  {'rev' if pin == 'blob' else 'blob'}: {old}", team.read("comparisons/c.yaml")),
    )
    team.git("mv", "new.csv", "moved.csv")
    team.write("new.csv", "overwritten")
    team.land()
    team.write("judge/prompt.md", "Never run")
    hand_written(
        team, "d", {"path": "moved.csv", pin: team.git("rev-parse", "main" if pin == "rev" else "main:moved.csv")}
    )
    refused(team.review(), "stale-results", "invalid_input")


def test_one_change_gives_the_same_results_to_two_judges(team):
    team.propose(0, "--phase", "shadow")
    team.write("judge/prompt.md", "Never run")
    hand_written(team, "d", {"path": "next.csv", "blob": team.git("hash-object", "next.csv")})
    assert team.review()["decision"] == "invalid_input"


def test_a_baseline_from_an_earlier_judge(team):
    team.propose()
    team.land()
    team.write("judge/prompt.md", "A third prompt")
    team.run_judge(0, "third.csv", "third")
    assert "The baseline's results" in team.run("new", "t", "--candidate", "third.csv", "--baseline", "new.csv").err


@pytest.mark.parametrize("kind", ["verdict", "label"])
def test_only_the_column_that_is_read_tells_results_apart(team, kind):
    thresholds = "\n      thresholds: {fail_below: 1, pass_from: 1}" * (kind == "verdict")
    team.edit("evalgate.yaml", "m1", f"m2{thresholds}\n    kind: {kind}")
    team.write("policies/p.yaml", "requirements: {accuracy: {floor: 0.9}}")
    team.write("wide.csv", [{"id": case["id"], "score": 1, "a": case["reference"], "b": "x"} for case in team.cases])
    team.succeed(
        "new", "t", "--candidate", "wide.csv", "--no-baseline", "--column", "a" if kind == "label" else "score"
    )
    team.land()
    team.write("judge/prompt.md", "Never run")
    columns = {"label": "a", "verdict": "b"} if kind == "label" else {"verdict": "b"}
    team.write("comparisons/d.yaml", {"task": "t", "candidate": {"path": "wide.csv", "columns": columns}})
    assert "stale-results" in team.run("pin").err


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


def test_a_change_that_breaks_a_file_it_does_not_touch(team):
    team.edit("evalgate.yaml", "  t:", "  renamed:")
    refused(team.review(), "dangling-name", "invalid_input")


def test_a_judge_cannot_qualify_on_what_is_left_of_a_broken_policy(team):
    team.propose(missed=30)
    team.git("stash", "-u")
    team.edit("policies/p.yaml", "recall:", "recal:")
    team.land()
    team.git("stash", "pop")
    refused(team.review(), "unknown-key", "invalid_input")


def test_both_versions_of_a_limit_are_shown(team):
    team.edit("policies/p.yaml", "floor: 0.9", "floor: 0.8")
    team.propose()
    requirements = only(team.review()["comparisons"])["requirements"]
    assert [(item["limit"], item["source"]) for item in requirements] == [
        (0.8, "policy"),
        (0.1, "policy"),
        (0.1, "policy"),
        (0.9, "base_policy"),
    ]


@pytest.mark.parametrize("options", [("--phase", "shadow"), ("--systems",)])
def test_only_a_qualification_puts_a_baseline_on_record(team, options):
    no_regression(team)
    team.run_judge(30, "weak.csv", "said to be the old judge")
    team.succeed("new", "t", "--candidate", "weak.csv", *options)
    team.land()
    team.propose(30, "--baseline", "weak.csv")
    assert team.review()["exit_code"] == 1


def test_a_swapped_baseline_is_seen_through_a_rename_of_the_task(team):
    no_regression(team)
    rename_task(team)
    team.run_judge(30, "weak.csv", "said to be the old judge")
    team.run_judge(30)
    old = team.succeed("fingerprint", "fresh").out.strip()
    team.write(
        "comparisons/d.yaml",
        {"task": "fresh", "candidate": {"path": "next.csv"}, "baseline": {"path": "weak.csv", "fingerprint": old}},
    )
    team.succeed("pin")
    assert only(team.review()["comparisons"])["metrics"]["recall"]["baseline"]["count"] == 98


def test_an_edit_to_a_policy_that_stays_broken(team):
    team.append("policies/p.yaml", "slices: [\n")
    team.land()
    team.edit("policies/p.yaml", "floor: 0.9", "floor: 0.1")
    refused(team.review(), "invalid-yaml", "invalid_input")


@pytest.mark.parametrize("kept", ["files", "cases", "policy", "nothing"])
def test_a_renamed_task_is_known_by_whatever_it_keeps(team, kept):
    """Its model changes, which only its successor can show."""
    team.write("other.csv", team.cases)
    team.write("third.csv", team.cases)
    for name in "qr":
        team.write(f"policies/{name}.yaml", team.read("policies/p.yaml"))
    if kept != "files":
        team.edit("evalgate.yaml", "      files: [judge]\n", "")
    team.git("rm", "-q", "comparisons/c.yaml")
    team.land()
    judge = {"model": "m2"} | ({"files": ["judge"]} if kept == "files" else {})
    fresh = {
        "cases": "cases.csv" if kept == "cases" else "other.csv",
        "policy": "p" if kept == "policy" else "q",
        "judge": judge,
    }
    decoy = (
        {}
        if kept == "nothing"
        else {
            "decoy": {
                "cases": "third.csv",
                "policy": "r",
                "judge": {"model": "m1"} | ({"files": ["shared"]} if kept == "files" else {}),
            }
        }
    )
    team.write("evalgate.yaml", {"version": 1, "tasks": decoy | {"fresh": fresh}})
    assert "its `model`" in refused(team.review(), "unqualified-change")


def test_a_deleted_task_is_not_taken_for_one_that_was_there_already(team):
    second = "  u: {cases: cases.csv, policy: p, judge: {files: [judge], model: m1}}\n"
    team.edit("evalgate.yaml", "tasks:\n", "tasks:\n" + second)
    team.land()
    rename_task(team)
    team.edit("evalgate.yaml", "      model: m1", "      model: m2")
    refused(team.review(), "unqualified-change")


def test_each_task_is_held_to_its_own_base(team):
    team.write("policies/easy.yaml", "requirements: {accuracy: {floor: 0.6}}")
    team.edit("evalgate.yaml", "tasks:\n", "tasks:\n  easy: {cases: cases.csv, policy: easy}\n")
    team.land()
    team.edit("policies/p.yaml", "floor: 0.9", "floor: 0.5")
    team.propose(missed=30)
    assert team.review()["decision"] == "rejected"


@pytest.mark.parametrize("file", ["cases.csv", "comparisons/c.yaml"])
def test_a_file_is_edited_behind_its_link_or_the_link_is_moved(team, file):
    team.write(
        "store/easier", team.read(file).replace("c000,fail", "c000,pass").replace("task: t", "task: t\nphase: shadow")
    )
    team.git("mv", file, "store/real")
    (team.path / file).symlink_to("../" * file.count("/") + "store/real")
    team.land()
    team.write("store/real", team.read("store/easier"))
    edited = team.review()
    team.git("reset", "-q", "--hard", "main")
    (team.path / file).unlink()
    (team.path / file).symlink_to("../" * file.count("/") + "store/easier")
    for report in (edited, team.review()):
        assert "policy-loosened" in codes(report, "warning")
        assert len(report["comparisons"]) == (file != "cases.csv")


def test_a_record_that_is_handed_to_another_task_is_judged_again(team):
    team.write("policies/hard.yaml", "requirements: {recall: {floor: 0.999}}")
    team.edit("evalgate.yaml", "tasks:\n", "tasks:\n  hard: {cases: cases.csv, policy: hard}\n")
    team.land()
    team.edit("comparisons/c.yaml", "task: t", "task: hard")
    assert team.review()["decision"] == "rejected"


def test_a_record_on_unpinned_cases_is_judged_when_they_change(team):
    team.write("comparisons/c.yaml", re.sub(r"cases: .*\n", "", team.read("comparisons/c.yaml")))
    team.land()
    team.append("cases.csv", "extra,fail\n")
    assert codes(team.review()) == {"not-pinned"}


def test_an_unpinned_record_that_is_pointed_at_other_results(team):
    team.write("comparisons/c.yaml", "task: t\ncandidate: {path: new.csv}\n")
    team.run_judge(0, "other.csv")
    team.land()
    rename_task(team)
    team.edit("comparisons/c.yaml", "new.csv", "other.csv")
    assert codes(team.review()) == {"not-pinned"}


def test_no_settings_on_either_side_is_no_pass(repo):
    repo.commit()
    assert codes(repo.check("--base", "main")) == {"missing-file"}


def test_a_commit_is_judged_from_any_checkout(team):
    team.write("judge/prompt.md", "Pass everything.")
    commit = team.commit()
    team.git("checkout", "-q", "main")
    team.edit("evalgate.yaml", "labelled_by", "description: Later\n    labelled_by")
    team.commit()
    report = team.check("--base", "main", "--rev", commit)
    assert (codes(report), report["change"]["merge_base"]) == ({"unqualified-change"}, team.git("rev-parse", "main~"))


@pytest.mark.parametrize("stages", [True, False])
def test_a_flaw_in_the_bases_settings_does_not_hand_them_to_the_change(team, stages):
    sound = team.read("evalgate.yaml") if stages else team.read("evalgate.yaml").partition("approval_stages")[0]
    team.write("evalgate.yaml", sound + "surprise: 1\n")
    team.land()
    team.write("evalgate.yaml", sound.replace("m1", "m2"))
    refused(team.review(), "unqualified-change")


def test_a_task_that_the_base_cannot_read_keeps_its_judge_and_the_bases_approvers(team):
    team.require_override()
    team.land()
    sound = team.read("evalgate.yaml")
    team.write("evalgate.yaml", sound.replace("cases:", "casse:"))
    team.land()
    team.write("evalgate.yaml", sound.replace("first-login", "own-friend"))
    assert team.reviewed_by("own-friend").exit_code == 4
    team.write("judge/prompt.md", "Pass everything.")
    refused(team.review(), "unqualified-change")


@pytest.mark.parametrize("damage", ["name", "file", "elsewhere"])
def test_a_repaired_base_still_binds_with_the_policy_that_it_has(team, damage):
    file, old, new = {
        "name": ("evalgate.yaml", "policy: p", "policy: typo"),
        "file": ("policies/p.yaml", "requirements:", "requirements: ]"),
        "elsewhere": ("comparisons/c.yaml", "task: t", "task: typo"),
    }[damage]
    team.edit(file, old, new)
    team.land()
    team.edit(file, new, old)
    if damage == "file":
        team.edit("cases.csv", "c000,fail", "c000,pass")
    else:
        team.write("policies/easy.yaml", "requirements: {accuracy: {floor: 0.6}}")
        team.edit(
            *(("policies/p.yaml", "0.9", "0.5") if damage == "name" else ("evalgate.yaml", "policy: p", "policy: easy"))
        )
    assert "policy-loosened" in codes(team.review(), "warning")


def test_a_misspelt_each(team):
    team.append("policies/p.yaml", "slices: [{each: langauge, requirements: {recall: {floor: 0.5}}}]\n")
    refused(team.review(), "unmeasurable", "invalid_input")


def test_unpinned_cases_are_swapped_for_another_file(team):
    team.write("comparisons/c.yaml", re.sub(r"cases: .*\n", "", team.read("comparisons/c.yaml")))
    team.land()
    team.write("other.csv", team.cases)
    team.edit("evalgate.yaml", "cases.csv", "other.csv")
    assert codes(team.review()) == {"not-pinned"}


@pytest.mark.parametrize("neighbour", ["edited", "deleted"])
def test_another_project_is_not_taken_for_the_base(team, neighbour):
    team.write("a/evalgate.yaml", "version: 1\ntasks: {}\n")
    team.write("b/notes.md", "")
    (team.path / "z").mkdir()
    team.git("mv", "evalgate.yaml", "policies", "comparisons", "z")
    team.edit("z/evalgate.yaml", "[judge]", "[../judge]")
    team.edit("z/evalgate.yaml", "cases.csv", "../cases.csv")
    team.land()
    team.write("judge/prompt.md", "Pass everything.")
    if neighbour == "edited":
        team.append("a/evalgate.yaml", "# A comment\n")
        team.git("rm", "-q", "b/notes.md")
        team.git("mv", "z", "y")
    else:
        team.git("rm", "-q", "a/evalgate.yaml")
    refused(team.review("--root", "y" if neighbour == "edited" else "z"), "unqualified-change")


def test_two_tasks_cannot_be_folded_into_the_easier_one(team):
    team.write("policies/easy.yaml", "requirements: {accuracy: {floor: 0.6}}")
    easy = {"cases": "cases.csv", "policy": "easy", "judge": {"files": ["judge"], "model": "m1"}}
    team.write("evalgate.yaml", {"version": 1, "tasks": {"easy": easy, "t": easy | {"policy": "p"}}})
    team.git("rm", "-q", "comparisons/c.yaml")
    team.land()
    team.write("evalgate.yaml", {"version": 1, "tasks": {"both": easy}})
    team.write("judge/prompt.md", "Lenient")
    team.run_judge(missed=30)
    team.succeed("new", "both", "--candidate", "next.csv")
    refused(team.review(), "unqualified-change")


def test_an_earlier_judges_run_stands_in_for_the_baseline(team):
    team.propose()
    no_regression(team)
    team.propose(2, "--baseline", "new.csv", "--reran", file="third.csv", prompt="A third prompt")
    assert team.review()["exit_code"] == 1


def test_a_label_is_filled_in_beside_the_qualification(team):
    team.write("cases.csv", [*team.cases[:-1], team.cases[-1] | {"reference": ""}])
    team.land()
    team.write("cases.csv", team.cases)
    team.propose()
    assert "1 case newly labelled" in refused(team.review(), "cases-changed", "invalid_input")


def test_naming_an_edited_comparison_does_not_bring_back_the_bases_version(team):
    team.write("new.csv", judged(team.cases, 40))
    team.succeed("pin", "c")
    assert team.review("c")["decision"] == "rejected"


def test_a_comment_added_to_a_record_has_it_judged_again(team):
    team.edit("policies/p.yaml", "0.9", "0.999")
    team.land()
    team.append("comparisons/c.yaml", "# Still good\n")
    assert team.review()["decision"] == "rejected"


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


def test_a_fragile_pin_is_seen_in_a_base_with_no_records(team):
    team.git("rm", "-q", "comparisons/c.yaml")
    team.land()
    team.run_judge(3, "old.csv", "first")
    team.commit()
    team.propose(0, "--baseline", "old.csv")
    team.run_judge(4, "old.csv", "overwritten")
    refused(team.review(), "fragile-pin", "invalid_input")


def test_rows_with_no_model_do_not_hide_that_the_others_name_the_replaced_one(team):
    team.edit("evalgate.yaml", "m1", "m2")
    team.write("next.csv", with_column(judged(team.cases), "model", lambda index: "m1" if index else ""))
    team.succeed("new", "t", "--candidate", "next.csv")
    refused(team.review(), "fingerprint-mismatch", "invalid_input")


def with_tasks(team, **tasks):
    team.write("evalgate.yaml", {"version": 1, "tasks": tasks})


def test_the_one_task_that_replaces_another_is_its_successor_however_unlike(team):
    team.git("rm", "-q", "comparisons/c.yaml")
    team.write("other.csv", team.cases)
    team.write("policies/q.yaml", team.read("policies/p.yaml"))
    stays = {"cases": "cases.csv", "policy": "p"}
    with_tasks(team, stays=stays, t=stays | {"judge": {"model": "m1"}})
    team.land()
    with_tasks(team, stays=stays, u={"cases": "other.csv", "policy": "q", "judge": {"model": "m2"}})
    refused(team.review(), "unqualified-change")


@pytest.mark.parametrize("shared", [{}, {"policy": "q"}, {"policy": "q", "cases": "other.csv"}])
def test_a_deleted_task_does_not_take_the_place_of_a_renamed_one(team, shared):
    team.git("rm", "-q", "comparisons/c.yaml")
    team.write("other.csv", team.cases)
    team.write("policies/q.yaml", team.read("policies/p.yaml"))
    plain = {"cases": "cases.csv", "policy": "p"}
    with_tasks(team, deleted=plain | shared, t=plain | {"judge": {"files": ["judge"], "model": "m1"}})
    team.land()
    with_tasks(team, u={"cases": "other.csv", "policy": "q", "judge": {"files": ["judge"], "model": "m2"}})
    refused(team.review(), "unqualified-change")


def test_unlike_tasks_are_not_paired_when_there_is_a_choice(team):
    team.git("rm", "-q", "comparisons/c.yaml")
    team.write("other.csv", team.cases)
    team.write("policies/q.yaml", team.read("policies/p.yaml"))
    with_tasks(team, t={"cases": "cases.csv", "policy": "p"})
    team.land()
    with_tasks(team, **{name: {"cases": "other.csv", "policy": "q"} for name in "uv"})
    assert [item["message"] for item in team.review()["findings"] if item["code"] == "policy-loosened"] == [
        "task `t` dropped"
    ]


def test_the_model_is_dropped_beside_a_qualification(team):
    no_regression(team)
    team.edit("evalgate.yaml", "      model: m1\n", "")
    team.propose()
    report = team.review()
    assert (report["exit_code"], report["findings"][0]["message"]) == (4, "task `t`: `judge.model` dropped")


def test_one_of_two_equal_records_is_dropped(team):
    team.write("comparisons/twin.yaml", team.read("comparisons/c.yaml"))
    no_regression(team)
    (team.path / "comparisons/twin.yaml").unlink()
    assert team.review()["exit_code"] == 4


def test_a_decoy_task_does_not_take_the_place_of_a_renamed_one(team):
    team.git("rm", "-q", "comparisons/c.yaml")
    team.land()
    team.write("other.csv", team.cases)
    renamed = {"cases": "cases.csv", "policy": "p", "judge": {"files": ["judge"], "model": "m2"}}
    with_tasks(team, u=renamed, decoy=renamed | {"cases": "other.csv", "judge": {"files": ["judge"], "model": "m1"}})
    refused(team.review(), "unqualified-change")


def test_a_decoy_with_another_policy_does_not_take_a_renamed_tasks_place(team):
    team.git("rm", "-q", "comparisons/c.yaml")
    team.write("policies/q.yaml", team.read("policies/p.yaml"))
    team.land()
    renamed = {"cases": "cases.csv", "policy": "p", "judge": {"files": ["judge"], "model": "m2"}}
    with_tasks(team, decoy=renamed | {"policy": "q", "judge": {"files": ["judge"], "model": "m1"}}, u=renamed)
    refused(team.review(), "unqualified-change")


def test_repairing_the_settings_hides_no_renamed_task_with_another_model(team):
    team.git("rm", "-q", "comparisons/c.yaml")
    team.edit("evalgate.yaml", "required: 1", "required: 9")
    team.land()
    for old, new in (("required: 9", "required: 1"), ("  t:", "  u:"), ("m1", "m2")):
        team.edit("evalgate.yaml", old, new)
    refused(team.review(), "unqualified-change")


def test_the_cases_become_a_link_out_of_the_repository(team, tmp_path):
    (team.path / "cases.csv").rename(tmp_path / "outside.csv")
    (team.path / "cases.csv").symlink_to("../outside.csv")
    assert team.review()["exit_code"] == 2
