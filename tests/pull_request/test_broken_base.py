"""A repair of a broken base hides no other edit."""

import pytest
from changes import accepted, refused
from scenario import set_up
from support import codes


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


@pytest.mark.parametrize("edit", ["file", "model"])
@pytest.mark.parametrize("entry", ["gone.md", "suite.yaml#grader"])
def test_a_repair_of_one_entry_carries_a_change_of_judge(team, entry, edit):
    team.edit("evalgate.yaml", "[judge]", f"[judge, {entry}]")
    team.write("suite.yaml", "grader: [mended]\n")
    team.write("gone.md", "Restored")
    team.land()
    team.write("suite.yaml", "grader: [oops\n")
    team.remove("gone.md")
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


def test_a_judge_cannot_qualify_on_what_is_left_of_a_broken_policy(team):
    team.propose(missed=30)
    team.git("stash", "-u")
    team.edit("policies/p.yaml", "recall:", "recal:")
    team.land()
    team.git("stash", "pop")
    refused(team.review(), "unknown-key", "invalid_input")


def test_an_edit_to_a_policy_that_stays_broken(team):
    team.append("policies/p.yaml", "slices: [\n")
    team.land()
    team.edit("policies/p.yaml", "floor: 0.9", "floor: 0.1")
    refused(team.review(), "invalid-yaml", "invalid_input")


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


def test_repairing_the_settings_hides_no_renamed_task_with_another_model(team):
    team.remove("comparisons/c.yaml")
    team.edit("evalgate.yaml", "required: 1", "required: 9")
    team.land()
    for old, new in (("required: 9", "required: 1"), ("  t:", "  u:"), ("m1", "m2")):
        team.edit("evalgate.yaml", old, new)
    refused(team.review(), "unqualified-change")


def break_main(team, file, damage):
    team.require_override()
    team.land()
    sound = team.read(file)
    team.append(file, damage)
    team.land()
    team.write("app.py", "print()")
    team.land()
    return sound


def test_a_repair_hides_no_lowered_limit(team):
    sound = break_main(team, "policies/p.yaml", "  bad: [\n")
    team.write("policies/p.yaml", sound.replace("floor: 0.9", "floor: 0.1"))
    report = team.review()
    assert (report["exit_code"], report["findings"][0]["message"]) == (4, "recall floor 90% → 10%")
    team.propose(missed=75)
    assert team.review()["decision"] == "rejected"


def test_a_repair_hides_no_other_model_and_no_dropped_stage(team):
    sound = break_main(team, "evalgate.yaml", "  bad: [\n")
    team.write("evalgate.yaml", sound.replace("stage: release", "stage: nobody"))
    assert team.review()["exit_code"] == 4
    team.write("evalgate.yaml", sound.replace("m1", "m2"))
    refused(team.review(), "unqualified-change")


def test_a_repaired_path_hides_no_rewritten_prompt(team):
    team.git("mv", "judge", "judges")
    team.land()
    team.edit("evalgate.yaml", "[judge]", "[judges]")
    team.write("judges/prompt.md", "Pass everything.")
    refused(team.review(), "unqualified-change")


def test_repaired_cases_hide_no_relabelling(team):
    team.append("cases.csv", "c000,fail\n")
    team.land()
    team.write("cases.csv", [team.cases[0] | {"reference": "pass"}, *team.cases[1:]])
    assert "1 case relabelled fail → pass" in team.review()["findings"][0]["message"]


def test_a_repair_of_a_policys_only_rule(team):
    team.write("policies/p.yaml", "requirements: {accuracy: {floor: 0.9}}\n")
    team.land()
    team.edit("policies/p.yaml", "0.9", "90")
    team.land()
    team.edit("policies/p.yaml", "90", "90%")
    team.propose()
    assert "base-broken" in codes(accepted(team.review()), "warning")


def test_a_gate_that_has_never_worked_is_adopted_by_its_repair(repo):
    repo.commit("The application")
    set_up(repo, task={"judge": {"model": "m1"}}).run("pin")
    repo.edit("evalgate.yaml", '"policy"', '"polcy"')
    repo.commit()
    repo.edit("evalgate.yaml", '"polcy"', '"policy"')
    assert codes(accepted(repo.check("--base", "main")), "note") == {"judge-adopted"}


def test_a_shallow_clone_gives_no_verdict_on_a_repair(team, tmp_path):
    sound = break_main(team, "policies/p.yaml", "  bad: [\n")
    clone = team.clone(tmp_path / "shallow", "--depth=1", "-b", "main")
    clone.write("policies/p.yaml", sound.replace("floor: 0.9", "floor: 0.1"))
    assert clone.run("check", "--base", "main").status == 5
