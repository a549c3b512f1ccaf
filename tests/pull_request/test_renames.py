"""The base's tasks stay in force through a rename, a deletion or a move."""

import pytest
from changes import copy_project, refused, rename_task, with_tasks
from support import Repo


@pytest.mark.rule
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
        team.remove("evalgate.yaml")
    team.write("judge/prompt.md", "Pass everything.")
    refused(Repo(team.path / start).check("--base", "main"), "unqualified-change")


@pytest.mark.parametrize("kept", ["files", "cases", "policy", "nothing"])
def test_a_renamed_task_is_known_by_whatever_it_keeps(team, kept):
    """Its model changes, which only its successor can show."""
    team.write("other.csv", team.cases)
    team.write("third.csv", team.cases)
    for name in "qr":
        team.write(f"policies/{name}.yaml", team.read("policies/p.yaml"))
    if kept != "files":
        team.edit("evalgate.yaml", "      files: [judge]\n", "")
    team.remove("comparisons/c.yaml")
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


@pytest.mark.rule
def test_a_deleted_task_is_not_taken_for_one_that_was_there_already(team):
    second = "  u: {cases: cases.csv, policy: p, judge: {files: [judge], model: m1}}\n"
    team.edit("evalgate.yaml", "tasks:\n", "tasks:\n" + second)
    team.land()
    rename_task(team)
    team.edit("evalgate.yaml", "      model: m1", "      model: m2")
    refused(team.review(), "unqualified-change")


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
        team.remove("b/notes.md")
        team.git("mv", "z", "y")
    else:
        team.remove("a/evalgate.yaml")
    refused(team.review("--root", "y" if neighbour == "edited" else "z"), "unqualified-change")


@pytest.mark.rule
def test_two_tasks_cannot_be_folded_into_the_easier_one(team):
    team.write("policies/easy.yaml", "requirements: {accuracy: {floor: 0.6}}")
    easy = {"cases": "cases.csv", "policy": "easy", "judge": {"files": ["judge"], "model": "m1"}}
    team.write("evalgate.yaml", {"version": 1, "tasks": {"easy": easy, "t": easy | {"policy": "p"}}})
    team.remove("comparisons/c.yaml")
    team.land()
    team.write("evalgate.yaml", {"version": 1, "tasks": {"both": easy}})
    team.write("judge/prompt.md", "Lenient")
    team.run_judge(missed=30)
    team.succeed("new", "both", "--candidate", "next.csv")
    refused(team.review(), "unqualified-change")


@pytest.mark.rule
def test_the_one_task_that_replaces_another_is_its_successor_however_unlike(team):
    team.remove("comparisons/c.yaml")
    team.write("other.csv", team.cases)
    team.write("policies/q.yaml", team.read("policies/p.yaml"))
    stays = {"cases": "cases.csv", "policy": "p"}
    with_tasks(team, stays=stays, t=stays | {"judge": {"model": "m1"}})
    team.land()
    with_tasks(team, stays=stays, u={"cases": "other.csv", "policy": "q", "judge": {"model": "m2"}})
    refused(team.review(), "unqualified-change")


@pytest.mark.rule
@pytest.mark.parametrize("shared", [{}, {"policy": "q"}, {"policy": "q", "cases": "other.csv"}])
def test_a_deleted_task_does_not_take_the_place_of_a_renamed_one(team, shared):
    team.remove("comparisons/c.yaml")
    team.write("other.csv", team.cases)
    team.write("policies/q.yaml", team.read("policies/p.yaml"))
    plain = {"cases": "cases.csv", "policy": "p"}
    with_tasks(team, deleted=plain | shared, t=plain | {"judge": {"files": ["judge"], "model": "m1"}})
    team.land()
    with_tasks(team, u={"cases": "other.csv", "policy": "q", "judge": {"files": ["judge"], "model": "m2"}})
    refused(team.review(), "unqualified-change")


@pytest.mark.rule
def test_unlike_tasks_are_not_paired_when_there_is_a_choice(team):
    team.remove("comparisons/c.yaml")
    team.write("other.csv", team.cases)
    team.write("policies/q.yaml", team.read("policies/p.yaml"))
    with_tasks(team, t={"cases": "cases.csv", "policy": "p"})
    team.land()
    with_tasks(team, **{name: {"cases": "other.csv", "policy": "q"} for name in "uv"})
    assert [item["message"] for item in team.review()["findings"] if item["code"] == "policy-loosened"] == [
        "task `t` dropped"
    ]


@pytest.mark.rule
def test_a_decoy_task_does_not_take_the_place_of_a_renamed_one(team):
    team.remove("comparisons/c.yaml")
    team.land()
    team.write("other.csv", team.cases)
    renamed = {"cases": "cases.csv", "policy": "p", "judge": {"files": ["judge"], "model": "m2"}}
    with_tasks(team, u=renamed, decoy=renamed | {"cases": "other.csv", "judge": {"files": ["judge"], "model": "m1"}})
    refused(team.review(), "unqualified-change")


@pytest.mark.rule
def test_a_decoy_with_another_policy_does_not_take_a_renamed_tasks_place(team):
    team.remove("comparisons/c.yaml")
    team.write("policies/q.yaml", team.read("policies/p.yaml"))
    team.land()
    renamed = {"cases": "cases.csv", "policy": "p", "judge": {"files": ["judge"], "model": "m2"}}
    with_tasks(team, decoy=renamed | {"policy": "q", "judge": {"files": ["judge"], "model": "m1"}}, u=renamed)
    refused(team.review(), "unqualified-change")
