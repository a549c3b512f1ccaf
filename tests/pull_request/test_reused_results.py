"""One file cannot be the run of two judges, however long ago the first one was replaced."""

import pytest
from scenario import judged
from support import codes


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
