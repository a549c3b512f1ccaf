"""Which comparisons and files a change is judged on."""

import pytest
from changes import no_regression, refused
from scenario import judged
from support import codes


@pytest.mark.rule
@pytest.mark.parametrize("file", ["policies/p.yaml", "comparisons/c.yaml", "evalgate.yaml"])
def test_a_change_that_breaks_the_configuration(team, file):
    team.append(file, "surprise: 1\n")
    refused(team.review(), "unknown-key", "invalid_input")


def test_unrelated_histories(team):
    team.git("checkout", "-q", "--orphan", "elsewhere")
    team.commit("Another root")
    assert codes(team.check("--base", "main")) == {"usage"}


@pytest.mark.rule
def test_a_change_that_breaks_a_file_it_does_not_touch(team):
    team.edit("evalgate.yaml", "  t:", "  renamed:")
    refused(team.review(), "dangling-name", "invalid_input")


@pytest.mark.parametrize("file", ["cases.csv", "comparisons/c.yaml"])
def test_a_file_is_edited_behind_its_link_or_the_link_is_moved(team, file):
    team.write(
        "store/easier", team.read(file).replace("c000,fail", "c000,pass").replace("task: t", "task: t\nphase: shadow")
    )
    team.git("mv", file, "store/real")
    (team.path / file).symlink_to("../" * file.count("/") + "store/real")
    team.land()
    team.write("store/real", team.read("store/easier"))
    edited = team.review()
    team.git("reset", "-q", "--hard", "main")
    (team.path / file).unlink()
    (team.path / file).symlink_to("../" * file.count("/") + "store/easier")
    for report in (edited, team.review()):
        assert "policy-loosened" in codes(report, "warning")
        assert len(report["comparisons"]) == (file != "cases.csv")


@pytest.mark.rule
def test_a_record_that_is_handed_to_another_task_is_judged_again(team):
    team.write("policies/hard.yaml", "requirements: {recall: {floor: 0.999}}")
    team.edit("evalgate.yaml", "tasks:\n", "tasks:\n  hard: {cases: cases.csv, policy: hard}\n")
    team.land()
    team.edit("comparisons/c.yaml", "task: t", "task: hard")
    assert team.review()["decision"] == "rejected"


def test_no_settings_on_either_side_is_no_pass(repo):
    repo.commit()
    assert codes(repo.check("--base", "main")) == {"missing-file"}


def test_a_commit_is_judged_from_any_checkout(team):
    team.write("judge/prompt.md", "Pass everything.")
    commit = team.commit()
    team.git("checkout", "-q", "main")
    team.edit("evalgate.yaml", "labelled_by", "description: Later\n    labelled_by")
    team.commit()
    report = team.check("--base", "main", "--rev", commit)
    assert (codes(report), report["change"]["merge_base"]) == ({"unqualified-change"}, team.git("rev-parse", "main~"))


def test_naming_an_edited_comparison_does_not_bring_back_the_bases_version(team):
    team.write("new.csv", judged(team.cases, 40))
    team.succeed("pin", "c")
    assert team.review("c")["decision"] == "rejected"


@pytest.mark.rule
def test_a_comment_added_to_a_record_has_it_judged_again(team):
    team.edit("policies/p.yaml", "0.9", "0.999")
    team.land()
    team.append("comparisons/c.yaml", "# Still good\n")
    assert team.review()["decision"] == "rejected"


def test_one_of_two_equal_records_is_dropped(team):
    team.write("comparisons/twin.yaml", team.read("comparisons/c.yaml"))
    no_regression(team)
    (team.path / "comparisons/twin.yaml").unlink()
    assert team.review()["exit_code"] == 4
