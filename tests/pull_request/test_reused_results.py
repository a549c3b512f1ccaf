"""One file cannot be the run of two judges, however long ago the first one was replaced."""

import re

import pytest
from changes import accepted, follow, hand_written, refused
from scenario import judged, only
from support import codes, findings


def claim(team, name, path, pinned=True, task="t", **keys):
    """A comparison that `new` would have refused to write."""
    arm = {"path": path, "fingerprint": team.succeed("fingerprint", "t").out.strip(), **keys}
    arm |= {"blob": team.git("hash-object", path)} if pinned else {}
    cases = {"blob": team.git("hash-object", "cases.csv")}
    team.write(f"comparisons/{name}.yaml", {"task": task, "cases": cases, "candidate": arm})


def replace_judge_twice(team):
    team.propose(0, "--no-baseline", file="later.csv", prompt="A later prompt")
    team.land()
    team.write("judge/prompt.md", "Pass everything.")


def test_their_record_is_deleted(team):
    replace_judge_twice(team)
    (team.path / "comparisons/c.yaml").unlink()
    claim(team, "d", "new.csv")
    assert codes(team.review()) == {"stale-results"}


def test_their_record_is_a_development_run_that_the_change_deletes(team):
    team.run_judge(file="trial.csv")
    claim(team, "trial", "trial.csv")
    team.edit("comparisons/trial.yaml", '"task"', '"phase": "development", "task"')
    team.land()
    replace_judge_twice(team)
    (team.path / "comparisons/trial.yaml").unlink()
    team.git("mv", "trial.csv", "moved.csv")
    claim(team, "d", "moved.csv")
    assert codes(team.review()) == {"stale-results"}


def test_their_record_pins_a_commit(team):
    blob, commit = team.git("hash-object", "new.csv"), team.git("rev-parse", "HEAD")
    team.edit("comparisons/c.yaml", f"blob: {blob}", f"rev: {commit}")
    team.git("mv", "new.csv", "kept.csv")
    replace_judge_twice(team)
    claim(team, "d", "kept.csv")
    assert codes(team.review()) == {"stale-results"}


def test_their_record_is_a_waiver(team):
    team.propose(0, "--waive", "Urgent", "--no-baseline")
    team.land()
    replace_judge_twice(team)
    claim(team, "d", "next.csv")
    assert codes(team.review()) == {"stale-results"}


def test_their_records_task_is_gone(team):
    replace_judge_twice(team)
    claim(team, "d", "new.csv")
    team.git("stash", "-qu")
    team.edit("comparisons/c.yaml", "task: t", "task: gone")
    team.land()
    team.git("stash", "pop")
    assert "stale-results" in codes(team.review())


def test_a_new_task_takes_them_unpinned(team):
    team.edit("evalgate.yaml", "tasks:\n", "tasks:\n  u: {cases: cases.csv, policy: p}\n")
    team.write("copy.csv", team.read("new.csv"))
    claim(team, "d", "copy.csv", pinned=False, task="u", fingerprint="another")
    assert codes(team.review()) == {"stale-results"}


def test_two_new_comparisons_share_them(team):
    team.edit("evalgate.yaml", "tasks:\n", "tasks:\n  u: {cases: cases.csv, policy: p}\n")
    team.run_judge()
    for name in "de":
        claim(team, name, "next.csv", pinned=False, task="u", fingerprint=name)
    assert codes(team.review()) == {"stale-results"}


@pytest.mark.parametrize("key", ["label", "verdict"])
def test_a_labels_column_is_the_same_under_either_key(team, key):
    team.edit("evalgate.yaml", "policy: p", "policy: p\n    kind: label")
    team.write("policies/p.yaml", "requirements: {accuracy: {floor: 0.9}}\n")
    team.write("new.csv", [{"id": row["id"], "said": row["verdict"]} for row in judged(team.cases)])
    claim(team, "c", "new.csv", columns={"label": "said"})
    team.land()
    team.write("judge/prompt.md", "Pass everything.")
    claim(team, "d", "new.csv", columns={key: "said"})
    assert codes(team.review()) == {"stale-results"}


@pytest.mark.rule
def test_an_edit_after_the_run(team):
    team.propose()
    team.write("judge/prompt.md", "One more tweak")
    assert "another judge" in refused(team.review(), "unqualified-change")
    result = team.run("pin")
    assert (result.status, "stale-results" in result.err) == (2, True)


@pytest.mark.rule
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


def test_a_waiver_does_not_launder_the_old_judges_results(team):
    team.write("judge/prompt.md", "Never run")
    team.succeed("new", "t", "--candidate", "new.csv", "--waive", "Urgent")
    team.land()
    assert team.check("c")["decision"] == "accepted"
    assert "stale-results" in team.run("new", "t", "--candidate", "new.csv", "--no-baseline").err
    team.propose()
    assert team.review()["decision"] == "accepted"


@pytest.mark.rule
@pytest.mark.parametrize("columns", ["{label: reason}", "{verdict: Verdict}", "{score: reason}"])
def test_naming_columns_does_not_hide_old_results(team, columns):
    team.propose()
    team.land()
    team.write("judge/prompt.md", "Never run")
    team.write("comparisons/q.yaml", f"task: t\ncandidate: {{path: next.csv, columns: {columns}}}\n")
    assert "stale-results" in team.run("pin").err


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


@pytest.mark.rule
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


@pytest.mark.parametrize("deleted_in", ["the branch", "the base"])
def test_their_comparison_is_deleted_and_made_again(team, deleted_in):
    team.propose()
    team.commit()
    if deleted_in == "the base":
        team.land()
        team.git("revert", "--no-edit", "HEAD")
        team.land()
        team.run_judge(0, "next.csv", "A better prompt")
    (team.path / "comparisons/next.yaml").unlink(missing_ok=True)
    team.write("judge/prompt.md", "One more tweak")
    refusal = team.run("new", "t", "--candidate", "next.csv")
    assert (refusal.status, "stale-results" in refusal.err) == (2, True)
    claim(team, "d", "next.csv")
    refusal = only(findings(team.review()))
    assert refusal["code"] == "stale-results"
    team.run_judge(note="One more tweak")
    follow(team, refusal["fix"], "pin")
    accepted(team.review())


def test_a_shallow_clone_that_lacks_the_branchs_commits_gives_no_verdict(team, tmp_path):
    team.propose()
    team.commit()
    team.commit("Later")
    team.git("checkout", "-q", "-b", "merge", "main")
    team.git("merge", "-q", "--no-ff", "--no-edit", "change")
    clone = team.clone(tmp_path / "shallow", "--depth=2")
    assert clone.run("check", "--base", "HEAD^1", "--rev", "HEAD").status == 5


def test_rows_that_carry_the_candidates_fingerprint_are_its_run(team):
    team.write("judge/prompt.md", "Reworded")
    fingerprint = team.succeed("fingerprint", "t").out.strip()
    team.write("next.csv", judged(team.cases, 2, reason="first run", fingerprint=fingerprint))
    team.succeed("new", "t", "--candidate", "next.csv")
    accepted(team.review())
    team.land()
    accepted(team.check())
