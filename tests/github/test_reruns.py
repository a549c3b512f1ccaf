"""Re-runs: starting one after an approval, and what one may judge."""

import re

import pytest
import yaml
from github.forge import ROOT
from github.server import NUMBER, REPOSITORY
from loopback import Fault
from support import PROJECT

WORKFLOW = ".github/workflows/evalgate.yml"


@pytest.fixture
def rerun(forge):
    forge.pull_request("qualified", "pull_request_review")
    env = {"GITHUB_WORKFLOW_REF": f"{REPOSITORY}/{WORKFLOW}@refs/pull/{NUMBER}/merge"}
    return lambda: forge.run(forge.repo, "recheck", env=env).status


def test_only_the_latest_red_run_of_this_push_and_workflow_is_started_again(github, rerun):
    github.run("failure")
    latest = github.run("failure")
    for other in ({"head_sha": "c" * 40}, {"event": "pull_request_review"}, {"path": ".github/workflows/test.yml"}):
        github.run("failure", **other)
    assert (rerun(), github.reruns) == (0, [latest])


@pytest.mark.parametrize("conclusions", [[], ["failure", "success"], ["failure", None]])
def test_nothing_is_started_unless_the_latest_run_is_red(github, rerun, conclusions):
    for conclusion in conclusions:
        github.run(conclusion)
    assert (rerun(), github.reruns) == (0, [])


@pytest.mark.parametrize("call", ["actions/list-workflow-runs", "actions/re-run-workflow-failed-jobs"])
def test_a_refusal_fails_the_command(github, rerun, call):
    github.run("failure")
    github.fail(call, Fault(403))
    assert rerun() != 0


def test_a_run_that_no_review_started_starts_none(forge, rerun):
    forge.pull_request("qualified")
    forge.github.run("failure")
    assert (rerun(), forge.github.calls) == (0, [])


def test_init_gives_the_documented_workflow_with_a_filter_for_the_very_branch(repo):
    repo.git("switch", "-qc", "c++")
    repo.write("cases.csv", [{"id": n, "reference": "fail" if n % 2 else "pass"} for n in range(100)])
    repo.write("results.csv", [{"id": n, "verdict": "fail" if n % 2 else "pass"} for n in range(100)])
    repo.commit()
    repo.git("tag", "c++")
    repo.run("init", "--cases", "cases.csv", "--candidate", "results.csv")
    written = yaml.safe_load(repo.read(WORKFLOW))
    shown = re.search(r"```yaml\n(# \.github/.*?)```", (PROJECT / "docs/ci.md").read_text("utf-8"), re.DOTALL)[1]
    assert written["jobs"] == yaml.safe_load(shown)["jobs"]
    assert written["jobs"]["evalgate"]["permissions"]["actions"] == "write"
    assert written[True]["push"] == {"branches": [r"c\+\+"]}


def test_a_rerun_from_before_a_change_of_base_has_no_decision(forge):
    forge.pull_request("unrelated")
    again = {"GITHUB_RUN_ATTEMPT": "2"}
    assert forge.check(env=again).status == 0
    forge.github.base = "release"
    run = forge.check(env=again)
    assert (run.status, run.outputs) == (5, {})
    assert "former base `main`" in run.err
    assert forge.check(env=again | {"GITHUB_TOKEN": ""}).status == 0


def test_a_run_for_a_former_base_leaves_the_comment_alone(forge, tmp_path):
    forge.pull_request("unqualified")
    forge.check("--output", tmp_path / "report.json")
    forge.run(forge.repo, "comment", tmp_path / "report.json")
    forge.github.comments[0]["body"] += "The new base's verdict."
    before, forge.github.base = forge.github.bodies, "release"
    for arguments in ([tmp_path / "report.json"], ["--no-decision", "--root", ROOT]):
        assert "another base" in forge.run(forge.repo, "comment", *arguments).out
    assert forge.github.bodies == before
