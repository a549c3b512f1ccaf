"""A qualification is pinned, so that its record keeps its meaning."""

import re

import pytest
from changes import refused, rename_task
from support import codes


@pytest.mark.parametrize("key", ["candidate", "baseline", "cases"])
def test_a_qualification_must_be_pinned(team, key):
    team.propose()
    blob = team.git("hash-object", {"candidate": "next.csv", "baseline": "new.csv", "cases": "cases.csv"}[key])
    team.edit("comparisons/next.yaml", f"blob: {blob}", "" if key != "baseline" else "rev: main")
    assert f"`{key}`" in refused(team.review(), "not-pinned", "invalid_input")


@pytest.mark.rule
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


@pytest.mark.rule
def test_a_record_on_unpinned_cases_is_judged_when_they_change(team):
    team.write("comparisons/c.yaml", re.sub(r"cases: .*\n", "", team.read("comparisons/c.yaml")))
    team.land()
    team.append("cases.csv", "extra,fail\n")
    assert codes(team.review()) == {"not-pinned"}


@pytest.mark.rule
def test_an_unpinned_record_that_is_pointed_at_other_results(team):
    team.write("comparisons/c.yaml", "task: t\ncandidate: {path: new.csv}\n")
    team.run_judge(0, "other.csv")
    team.land()
    rename_task(team)
    team.edit("comparisons/c.yaml", "new.csv", "other.csv")
    assert codes(team.review()) == {"not-pinned"}


@pytest.mark.rule
def test_unpinned_cases_are_swapped_for_another_file(team):
    team.write("comparisons/c.yaml", re.sub(r"cases: .*\n", "", team.read("comparisons/c.yaml")))
    team.land()
    team.write("other.csv", team.cases)
    team.edit("evalgate.yaml", "cases.csv", "other.csv")
    assert codes(team.review()) == {"not-pinned"}


def test_a_fragile_pin_is_seen_in_a_base_with_no_records(team):
    team.remove("comparisons/c.yaml")
    team.land()
    team.run_judge(3, "old.csv", "first")
    team.commit()
    team.propose(0, "--baseline", "old.csv")
    team.run_judge(4, "old.csv", "overwritten")
    refused(team.review(), "fragile-pin", "invalid_input")
