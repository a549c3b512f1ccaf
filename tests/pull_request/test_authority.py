"""Approvals, and what `blocks_on` lets through."""

import pytest
from scenario import judged, only


def require_release(team, required=1):
    team.append("policies/p.yaml", "required_approval_stage: release\n")
    team.edit("evalgate.yaml", "required: 1", f"required: {required}")
    team.land()


def outcome(report):
    return report.decision, report.exit_code


def test_a_qualified_change_awaits_listed_approvers(team):
    require_release(team, required=2)
    team.propose()
    report = team.review()
    assert (report["exit_code"], only(report["comparisons"])["decision"], only(report["comparisons"])["measured"]) == (
        4,
        "awaiting_approval",
        "accepted",
    )
    assert outcome(team.reviewed_by("first-login", "someone-else")) == ("awaiting_approval", 4)
    assert outcome(team.reviewed_by("First-Login", "second-login")) == ("accepted", 0)
    assert outcome(team.reviewed_by(rechecked=False)) == ("accepted", 0)
    assert team.check("next")["decision"] == "awaiting_approval"


@pytest.mark.rule
@pytest.mark.parametrize(("missed", "expected"), [(30, ("rejected", 1)), (8, ("inconclusive", 3))])
def test_approval_never_alters_what_was_measured(team, missed, expected):
    require_release(team)
    team.propose(missed)
    assert outcome(team.reviewed_by("first-login")) == expected


@pytest.mark.rule
def test_approvers_come_from_the_base_and_from_the_change(team):
    require_release(team)
    team.propose()
    team.edit("evalgate.yaml", "first-login", "own-friend")
    assert (
        outcome(team.reviewed_by("own-friend")) == outcome(team.reviewed_by("first-login")) == ("awaiting_approval", 4)
    )
    assert outcome(team.reviewed_by("second-login")) == ("accepted", 0)


@pytest.mark.rule
def test_dropping_the_stage_in_the_same_change_does_not_skip_it(team):
    require_release(team)
    team.edit("policies/p.yaml", "required_approval_stage: release\n", "")
    team.propose()
    assert outcome(team.reviewed_by()) == ("awaiting_approval", 4)


@pytest.mark.parametrize(
    ("file", "key"), [("evalgate.yaml", "override_approval_stage"), ("policies/p.yaml", "required_approval_stage")]
)
def test_a_waiver_is_no_way_around_an_approval(team, file, key):
    team.require_override() if file == "evalgate.yaml" else team.append(file, f"{key}: release\n")
    team.land()
    team.edit("evalgate.yaml", "m1", "m2")
    team.succeed("new", "t", "--waive", "Retired.")
    assert outcome(team.reviewed_by()) == ("awaiting_approval", 4)
    assert outcome(team.reviewed_by("first-login")) == ("waived", 0)
    assert team.check("waiver")["decision"] == "awaiting_approval"


@pytest.mark.rule
def test_an_approved_loosening_gets_through_and_a_plain_qualification_needs_no_override(team):
    team.require_override()
    team.land()
    team.propose()
    assert outcome(team.reviewed_by()) == ("accepted", 0)
    team.edit("policies/p.yaml", "floor: 0.9", "floor: 0.8")
    assert outcome(team.reviewed_by()) == ("awaiting_approval", 4)
    assert outcome(team.reviewed_by("second-login")) == ("accepted", 0)


def set_blocks_on(team, value):
    team.edit("evalgate.yaml", "policy: p\n", f"policy: p\n    blocks_on: {value}\n")


@pytest.mark.parametrize(
    ("blocks_on", "statuses"), [("unproven", [3, 1, 1, 2]), ("failure", [0, 1, 1, 2]), ("nothing", [0, 0, 0, 2])]
)
def test_blocks_on_changes_only_the_exit_status(team, blocks_on, statuses):
    set_blocks_on(team, blocks_on)
    team.land()
    team.write("judge/prompt.md", "A better prompt")
    unqualified = team.review()
    team.propose(8)
    unproven = team.review()
    assert team.check("next")["exit_code"] == 3
    team.run_judge(30)
    invalid = team.review()
    team.succeed("pin")
    reports = [unproven, team.review(), unqualified, invalid]
    assert [report["decision"] for report in reports] == ["inconclusive", "rejected", "rejected", "invalid_input"]
    assert [report["exit_code"] for report in reports] == statuses


@pytest.mark.rule
def test_blocks_on_is_the_stricter_of_the_two_versions(team):
    set_blocks_on(team, "nothing")
    team.propose(30)
    assert team.review()["exit_code"] == 1
    team.land()
    team.edit("evalgate.yaml", "nothing", "failure")
    team.write("judge/prompt.md", "Again")
    assert team.review()["exit_code"] == 1


@pytest.mark.rule
@pytest.mark.parametrize("with_comparison", [True, False])
def test_what_is_let_through_still_needs_its_approval(team, with_comparison):
    set_blocks_on(team, "nothing")
    require_release(team)
    team.write("judge/prompt.md", "Worse")
    if with_comparison:
        team.propose(30)
    assert outcome(team.reviewed_by()) == ("rejected", 4)
    assert outcome(team.reviewed_by("first-login")) == ("rejected", 0)


@pytest.mark.rule
@pytest.mark.parametrize(("file", "broken", "status"), [("next.csv", 10, 0), ("next.csv", 11, 3), ("new.csv", 11, 3)])
def test_blocks_on_failure_forgives_few_labels_but_not_a_judge_that_gives_no_answers(team, file, broken, status):
    set_blocks_on(team, "failure")
    team.edit("policies/p.yaml", "floor: 0.9", "max_regression: 0.01")
    rows = judged(team.cases, reason=file)
    rows[:broken] = [row | {"verdict": ""} for row in rows[:broken]]
    if file == "new.csv":
        team.write(file, rows)
        team.succeed("pin", "c")
    team.land()
    team.propose(0, "--no-baseline")
    team.write(file, rows)
    team.append("comparisons/next.yaml", "baseline: {path: new.csv}\n")
    team.succeed("pin")
    report = team.review()
    assert (report["decision"], report["exit_code"]) == ("inconclusive", status)


@pytest.mark.rule
def test_the_author_is_neither_counted_nor_asked(team):
    require_release(team)
    team.propose()
    report = team.reviewed_by("first-login", author="First-Login")
    assert (report.exit_code, report.approvals[0].approvers) == (4, ["second-login"])


def test_a_stored_waiver_must_name_its_judge(team):
    team.write("comparisons/w.yaml", "task: t\ncandidate: {}\nwaiver: {reason: Any judge}\n")
    assert team.check("w")["exit_code"] == 2


@pytest.mark.rule
def test_a_change_cannot_drop_the_override_that_it_needs(team):
    team.require_override()
    team.land()
    team.edit("evalgate.yaml", "override_approval_stage: release\n", "")
    assert outcome(team.reviewed_by()) == ("awaiting_approval", 4)


def with_no_override_stage(team):
    team.edit("evalgate.yaml", "override_approval_stage: nobody\n", "")
    team.land()


@pytest.mark.parametrize("shortcut", ["loosening", "waiver", "reran", "nobody"])
def test_nobody_loosens_or_waives_alone(team, shortcut):
    with_no_override_stage(team)
    if shortcut == "loosening":
        team.edit("policies/p.yaml", "floor: 0.9", "floor: 0.1")
    elif shortcut == "nobody":
        team.append("evalgate.yaml", "override_approval_stage: nobody\n")
    else:
        team.write("judge/prompt.md", "Never run")
        options = ["--waive", "Urgent"] if shortcut == "waiver" else ["--candidate", "new.csv", "--reran"]
        team.succeed("new", "t", *options)
    alone = team.run("check", "--base", "main")
    assert (alone.status, "`override_approval_stage: nobody`" in alone.out) == (4, True)
    assert team.reviewed_by("the-author", author="The-Author").exit_code == 4
    assert team.reviewed_by("a-reader", writers=frozenset()).exit_code == 4
    assert team.reviewed_by("a-writer", writers=frozenset(["a-writer"])).exit_code == 0


def test_a_team_of_one_says_so_when_it_adopts_the_gate_and_may_tighten_later(team):
    team.remove("evalgate.yaml")
    team.land()
    team.git("checkout", "main~", "--", "evalgate.yaml")
    team.succeed("new", "t", "--waive", "Not good enough yet")
    assert outcome(team.reviewed_by()) == ("waived", 0)
    team.land()
    team.require_override()
    assert team.review()["findings"] == []
