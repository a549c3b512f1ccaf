"""A return to an earlier judge is judged on that judge's own record."""

import pytest
from changes import accepted, no_regression, refused
from scenario import only
from support import codes


def revert(team):
    team.git("revert", "--no-edit", "main")


@pytest.mark.parametrize("file", ["next.csv", "new.csv"])
def test_a_revert_that_meets_todays_rules_needs_nothing_else(team, file):
    no_regression(team)
    team.propose(2, file=file)
    team.land()
    revert(team)
    report = accepted(team.review())
    comparison = only(report["comparisons"])
    assert (comparison["name"], report["approvals"], codes(report, "warning")) == ("c", [], set())
    assert comparison["baseline"]["fingerprint"] == team.succeed("fingerprint", "t", "--rev", "main").out.strip()
    team.land()
    accepted(team.check())


def test_undoing_an_improvement_counts_as_a_waiver(team):
    no_regression(team)
    team.propose(0)
    team.land()
    revert(team)
    report = team.review()
    assert (report["exit_code"], only(report["comparisons"])["measured"]) == (4, "rejected")
    assert team.reviewed_by("first-login").decision == "waived"


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("policies/p.yaml", "floor: 0.9", "floor: 0.96"), ("cases.csv", "c000,fail", "later,fail\nc000,fail")],
)
def test_a_record_that_todays_rules_or_cases_have_outgrown_counts_as_a_waiver(team, file, old, new):
    team.require_override()
    team.propose(0)
    team.edit(file, old, new)
    team.land()
    team.write("judge/prompt.md", "Is it a refusal?")
    assert team.review()["exit_code"] == 4
    team.land()
    assert team.check()["exit_code"] == 0


def test_a_return_to_a_judge_that_was_only_waived_needs_a_new_waiver(team):
    team.propose(30, "--waive", "Urgent")
    team.land()
    team.propose(file="third.csv", prompt="A third prompt")
    team.land()
    revert(team)
    refused(team.review(), "unqualified-change")


def test_a_revert_gives_back_no_look_at_a_sealed_holdout(team):
    team.append("policies/p.yaml", "holdout: {max_looks: 2}\n")
    no_regression(team)
    team.propose(2)
    team.land()
    revert(team)
    report = team.review()
    assert (report["exit_code"], report["findings"][0]["message"]) == (4, "stored comparison `next` dropped")
