"""Edits that change no judge today, and would let a later change through with less checked."""

import pooled
import pytest
from scenario import judged
from support import findings

LINKED = "thresholds: {fail_below: app.yaml#cut, pass_from: app.yaml#cut}"
WEAK = "requirements: {recall: {floor: 0.1}, false_block: {ceiling: 0.1}, review_referral: {ceiling: 0.1}}"


def loosenings(report):
    return " ".join(item["message"] for item in findings(report, "warning") if item["code"] == "policy-loosened")


@pytest.mark.rule
def test_a_task_hands_its_judge_to_another(team):
    team.write("policies/weak.yaml", WEAK)
    team.edit(
        "evalgate.yaml", "    judge:\n", "    judged_by: u\n  u:\n    cases: cases.csv\n    policy: weak\n    judge:\n"
    )
    assert "no longer qualifies its own judge" in loosenings(team.review())


@pytest.mark.rule
@pytest.mark.parametrize("unlinked", ["thresholds: {fail_below: 0.5, pass_from: 0.5}", LINKED.replace("cut", "copy")])
def test_a_threshold_is_no_longer_read_from_production(team, unlinked):
    team.write("app.yaml", "cut: 0.5\ncopy: 0.5\n")
    team.edit("evalgate.yaml", "model: m1", f"model: m1\n      {LINKED}")
    team.land()
    team.write("app.yaml", "cut: 0.1\ncopy: 0.5\n")
    team.edit("evalgate.yaml", LINKED, unlinked)
    assert "`app.yaml#cut`" in loosenings(team.review())


@pytest.mark.rule
def test_linking_a_threshold_loosens_nothing(team):
    team.write("app.yaml", "cut: 0.5\n")
    team.edit("evalgate.yaml", "model: m1", "model: m1\n      thresholds: {fail_below: 0.5, pass_from: 0.5}")
    team.land()
    team.edit("evalgate.yaml", "thresholds: {fail_below: 0.5, pass_from: 0.5}", LINKED)
    report = team.review()
    assert (report["exit_code"], loosenings(report)) == (0, "")


@pytest.mark.rule
@pytest.mark.parametrize(
    ("command", "is_kept", "is_loosened"),
    [("python -m grade", True, True), ("python grade.py -v", True, False), ("grade", False, False)],
)
def test_a_script_that_only_the_command_named(team, command, is_kept, is_loosened):
    team.write("grade.py", "pass")
    team.edit("evalgate.yaml", "model: m1", "model: m1\n      run: python grade.py")
    team.land()
    team.edit("evalgate.yaml", "python grade.py", command)
    if not is_kept:
        team.remove("grade.py")
    team.propose()
    assert ("`grade.py`" in loosenings(team.review())) == is_loosened


@pytest.mark.parametrize("damage", ["]\n", "slices: [{where: {id: c000}, requirments: {}}]\n"])
def test_a_task_leaves_its_broken_policy_for_a_weaker_one(team, damage):
    team.write("policies/p.yaml", team.read("policies/p.yaml").replace("recall:", "recal:") + damage)
    team.land()
    team.write("policies/q.yaml", WEAK)
    team.edit("evalgate.yaml", "policy: p", "policy: q")
    assert "recall floor 90% → 10%" in loosenings(team.review())


def test_looks_at_a_holdout_are_tidied_away(team):
    team.append("policies/p.yaml", "holdout: {max_looks: 3}\n")
    team.write("evidence/t/runs/looks/try.v1.abc.jsonl", judged(team.cases, 9))
    team.land()
    team.git("rm", "-rq", "evidence/t/runs/looks")
    assert "try.v1.abc.jsonl" in loosenings(team.review())


@pytest.fixture
def pool_team(tmp_path):
    team = pooled.create(tmp_path / "team")
    rows = [{"id": name, "reference": "pass", "fingerprint": "v1.abc"} for name in pooled.ORDER[:3]]
    team.write("pool.labels.csv", rows)
    team.land()
    return team


def test_a_repair_of_the_label_file_keeps_its_labels(pool_team):
    sound = pool_team.read("pool.labels.csv")
    pool_team.write("pool.labels.csv", sound + "=======\n")
    pool_team.land()
    pool_team.write("pool.labels.csv", sound)
    assert pool_team.review()["exit_code"] == 0
    pool_team.git("rm", "-qf", "pool.labels.csv")
    assert "3 merged labels" in loosenings(pool_team.review())


def test_a_broken_policy_hides_no_edit_of_the_pool(pool_team):
    pool_team.write("policies/p.yaml", "]\n")
    pool_team.land()
    assert pool_team.review()["exit_code"] == 0
    pool_team.remove("pool.labels.csv")
    assert pool_team.review()["decision"] == "invalid_input"
    pool_team.git("reset", "-q", "--hard")
    pool_team.write("pool/01.csv", [pooled.texts(name) for name in pooled.POOL[:100]])
    assert pool_team.review()["decision"] == "invalid_input"


@pytest.mark.parametrize("damage", ["]\n", "surprise: 1\n"])
def test_a_broken_record_is_mended_freely_but_not_dropped(team, damage):
    sound = team.read("comparisons/c.yaml")
    team.append("comparisons/c.yaml", damage)
    team.land()
    team.write("comparisons/c.yaml", sound)
    report = team.review()
    assert (report["exit_code"], loosenings(report)) == (0, "")
    team.remove("comparisons/c.yaml")
    assert "`c` dropped" in loosenings(team.review())


@pytest.mark.rule
def test_a_task_is_pointed_at_easier_cases_that_merged_earlier(team):
    team.write("easier.csv", team.cases[5:])
    team.land()
    team.edit("evalgate.yaml", "cases: cases.csv", "cases: easier.csv")
    assert "5 cases removed" in loosenings(team.review())


@pytest.mark.parametrize(("prompt", "decision"), [("Is it a refusal?", "accepted"), ("Another", "invalid_input")])
def test_only_the_first_judge_goes_without_a_baseline_in_a_bare_check(team, prompt, decision):
    team.edit("policies/p.yaml", "{floor: 0.9}", "{floor: 0.9, max_regression: 0.1}")
    team.land()
    team.write("judge/prompt.md", prompt)
    team.run_judge()
    team.write("comparisons/next.yaml", "task: t\ncandidate: {path: next.csv}\n")
    team.succeed("pin", "next")
    assert team.check("next")["decision"] == decision
