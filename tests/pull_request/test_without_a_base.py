"""`check` on stored comparisons, in a repository whose judge has a history."""

import pytest
from changes import follow, hand_written
from scenario import only, set_up
from support import codes, findings


def names(report):
    return [item["name"] for item in report["comparisons"]]


def test_records_of_earlier_judges_are_not_held_to_todays_policy(team):
    team.propose()
    team.land()
    team.edit("policies/p.yaml", "{floor: 0.9}", "{floor: 0.9, max_regression: 0.05}")
    report = team.check()
    assert (report["decision"], names(report), codes(report, "note")) == ("accepted", ["next"], {"past-records"})
    first = team.check("c")["comparisons"][0]
    assert [item["rule"] for item in first["requirements"] if item["skip_reason"] == "first_judge"] == [
        "max_regression"
    ]


def test_a_failed_try_that_has_not_merged_still_decides(team):
    team.propose(30, file="first.csv", prompt="A first try")
    team.propose()
    report = team.check()
    assert (report["decision"], names(report)) == ("rejected", ["first", "next"])


def test_a_verdict_on_an_earlier_judge_says_so_first(team):
    assert codes(team.check("c"), "warning") == set()
    team.write("judge/prompt.md", "Pass everything.")
    assert codes(team.check("c"), "warning") == {"other-judge"}
    assert "says nothing of the judge as it is now" in team.run("check", "c").out.splitlines()[2]


def test_the_model_is_named_after_the_first_pin(repo):
    repo.commit("The application")
    repo.git("checkout", "-q", "-b", "adopt")
    repo.write("prompt.md", "Is it a refusal?")
    set_up(repo, task={"judge": {"files": ["prompt.md"]}}).run("pin")
    repo.edit("evalgate.yaml", '"files"', '"model": "m1", "files"')
    assert "evalgate pin c" in only(findings(repo.check("--base", "main"), "note"))["fix"]
    repo.write("prompt.md", "Edited as well")
    assert "stale-results" in repo.run("pin", "c").err
    repo.write("prompt.md", "Is it a refusal?")
    assert repo.run("pin", "c").status == 0
    assert "`c` qualifies it" in only(findings(repo.check("--base", "main"), "note"))["message"]


@pytest.mark.parametrize("keys", [{"phase": "shadow", "fingerprint": "another"}, {}])
def test_only_an_earlier_judges_qualification_is_left_out(team, keys):
    team.run_judge(40)
    candidate = {"path": "next.csv"} | ({"fingerprint": keys["fingerprint"]} if keys else {})
    team.write("comparisons/d.yaml", {"task": "t", "phase": keys.get("phase", "qualification"), "candidate": candidate})
    team.land()
    assert team.check()["decision"] == "rejected"


def test_a_red_record_is_pinned_again_only_until_it_has_merged(team):
    team.propose(30)
    assert "`evalgate pin next`" in team.run("check").out
    team.land()
    assert "`evalgate new t --candidate RESULTS`" in team.run("check").out


@pytest.mark.parametrize("deletes_record", [False, True])
def test_an_unqualified_edit_is_red_until_the_advice_is_followed(team, deletes_record):
    team.write("judge/prompt.md", "Reworded")
    if deletes_record:
        (team.path / "comparisons/c.yaml").unlink()
    report = team.check()
    assert (report["exit_code"], codes(report)) == (1, {"unqualified-change"})
    team.run_judge()
    follow(team, findings(report)[0]["fix"], "new", RESULTS="next.csv")
    assert team.check()["exit_code"] == 0


def test_approvals_that_have_merged_are_honoured(team):
    team.require_override()
    team.append("policies/p.yaml", "required_approval_stage: release\n")
    team.write("judge/prompt.md", "Urgent")
    team.succeed("new", "t", "--waive", "Urgent")
    assert team.check()["exit_code"] == 4
    team.land()
    assert (team.check()["decision"], team.check("c")["exit_code"]) == ("waived", 0)


def test_one_file_under_two_judges_is_seen_though_it_never_had_a_pull_request(team):
    team.write("judge/prompt.md", "Never run")
    hand_written(team, "d", {"path": "new.csv", "blob": team.git("hash-object", "new.csv")})
    team.land()
    assert codes(team.check()) == {"stale-results"}
