"""The baseline is the last qualified judge, with the answers that it has on record."""

import pytest
import yaml
from changes import no_regression, refused, rename_task
from scenario import judged, only
from support import codes, findings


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


@pytest.mark.rule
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
    assert "Merge the base into this branch first" in findings(team.review())[0]["fix"]
    team.git("merge", "-q", "--no-edit", "main")
    team.run_judge(missed, "mine.csv", "the merged judge")
    team.succeed("pin", "--reran")
    report = team.review()
    assert (report["decision"], only(report["comparisons"])["baseline"]["path"]) == (decision, "theirs.csv")


@pytest.mark.rule
def test_a_baseline_from_an_earlier_judge(team):
    team.propose()
    team.land()
    team.write("judge/prompt.md", "A third prompt")
    team.run_judge(0, "third.csv", "third")
    assert "The baseline's results" in team.run("new", "t", "--candidate", "third.csv", "--baseline", "new.csv").err


@pytest.mark.rule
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


@pytest.mark.rule
def test_an_earlier_judges_run_stands_in_for_the_baseline(team):
    team.propose()
    no_regression(team)
    team.propose(2, "--baseline", "new.csv", "--reran", file="third.csv", prompt="A third prompt")
    assert team.review()["exit_code"] == 1


@pytest.mark.rule
def test_after_a_waiver_the_next_judge_is_held_to_the_last_qualified_one(team):
    no_regression(team)
    team.propose(30, "--waive", "Urgent")
    team.land()
    team.propose(29, file="third.csv", prompt="Barely better")
    report = team.review()
    assert (report["decision"], only(report["comparisons"])["baseline"]["path"]) == ("rejected", "new.csv")

    record = yaml.safe_load(team.read("comparisons/third.yaml"))
    record["baseline"] = yaml.safe_load(team.read("comparisons/next.yaml"))["candidate"]
    team.write("comparisons/third.yaml", record)
    report = team.review()
    assert (report["exit_code"], "not the last qualified judge" in report["findings"][0]["message"]) == (4, True)


@pytest.mark.rule
@pytest.mark.parametrize("has_record", [True, False])
def test_a_paired_rule_is_not_skipped_where_an_earlier_judge_exists(team, has_record):
    if not has_record:
        team.remove("comparisons/c.yaml")
    no_regression(team)
    team.propose(30, "--no-baseline")
    assert "no baseline" in refused(team.review(), "unmeasurable", "invalid_input")
