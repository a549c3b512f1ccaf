"""A check against history uses whatever can still be read, and says so where nothing can."""

import pytest
from changes import accepted, hand_written, refused
from scenario import judged, only, with_column
from support import as_csv, findings

NO_SUCH_BLOB = "1" * 40


def skipped(report):
    return [item["message"] for item in findings(report, "warning") if item["code"] == "check-skipped"]


def lose_from_history(team, file):
    """As after a rewrite of the history, which took the pinned version along."""
    team.edit("comparisons/c.yaml", team.git("hash-object", file), NO_SUCH_BLOB)


def add_a_case(team):
    team.cases = [*team.cases, {"id": "newer", "reference": "fail"}]
    team.write("cases.csv", team.cases)


def test_sound_history_leaves_nothing_out(team):
    add_a_case(team)
    team.land()
    team.run_judge(2, "rerun.csv", "the old judge again")
    team.propose(0, "--baseline", "rerun.csv")
    assert skipped(accepted(team.review())) == []


def test_the_cases_that_qualified_the_active_judge_are_gone(team):
    lose_from_history(team, "cases.csv")
    add_a_case(team)
    team.land()
    team.run_judge(2, "rerun.csv", "the old judge again")
    team.propose(0, "--baseline", "rerun.csv")
    about_the_baseline, about_the_cases = skipped(accepted(team.review()))
    assert "the answers that `c` has on record" in about_the_baseline
    assert "hide a failure on those of `c`" in about_the_cases
    assert "It was not checked" in team.run("check", "--base", "main", "--format", "markdown").out


def test_an_earlier_run_is_gone(team):
    lose_from_history(team, "new.csv")
    team.land()
    team.propose(0, "--no-baseline")
    assert "a copy of earlier ones, of `c`" in only(skipped(accepted(team.review())))

    judge = team.succeed("fingerprint", "t").out.strip()
    team.write("next.csv", judged(team.cases, fingerprint=judge))
    team.succeed("pin")
    assert skipped(accepted(team.review())) == []


@pytest.mark.parametrize("column", ["id", "verdict"])
def test_an_earlier_run_is_read_under_the_names_of_its_day(team, column):
    naming = f"    columns: {{{column}: their_own}}\n"
    run = judged(team.cases, 1, reason="second run")
    team.edit("evalgate.yaml", "    policy: p\n", "    policy: p\n" + naming)
    team.write("judge/prompt.md", "The second prompt")
    team.write("second.csv", as_csv(run).replace(column, "their_own", 1))
    team.succeed("new", "t", "--candidate", "second.csv", "--no-baseline")
    team.land()
    team.edit("evalgate.yaml", naming, "")
    team.land()

    team.write("judge/prompt.md", "Pass everything.")
    team.write("copy.csv", run)
    hand_written(team, "copy", {"path": "copy.csv", "blob": team.git("hash-object", "copy.csv")})
    assert "`second.csv`" in refused(team.review(), "stale-results", "invalid_input")


def test_a_column_that_cannot_be_read_clears_no_copy(team):
    run = with_column(judged(team.cases, 1, reason="second run"), "note", str)
    team.write("judge/prompt.md", "The second prompt")
    team.write("second.csv", as_csv([row | {"Note": "again"} for row in run]))
    team.succeed("new", "t", "--candidate", "second.csv", "--no-baseline")
    team.land()

    team.write("judge/prompt.md", "Pass everything.")
    team.write("copy.csv", run)
    hand_written(team, "copy", {"path": "copy.csv", "blob": team.git("hash-object", "copy.csv")})
    assert "`second.csv`" in refused(team.review(), "stale-results", "invalid_input")


def test_none_of_the_cases_that_qualified_the_active_judge_is_left(team):
    team.cases = [case | {"id": f"new-{case['id']}"} for case in team.cases]
    team.write("cases.csv", team.cases)
    team.land()
    team.propose(0, "--no-baseline")
    assert "none of them is among today's" in only(skipped(accepted(team.review())))


def test_the_cases_of_a_restored_judge_are_gone(team):
    lose_from_history(team, "cases.csv")
    team.land()
    team.propose(1, "--no-baseline")
    team.land()
    team.write("judge/prompt.md", "Is it a refusal?")
    assert "the answers of `c` are about today's texts" in only(skipped(accepted(team.review())))
