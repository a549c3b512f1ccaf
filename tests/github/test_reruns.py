"""Re-runs: the job that starts one after an approval, and what one may judge."""

import os
import re
import shutil
import subprocess

import pytest
import yaml
from github.forge import ROOT
from github.server import NUMBER, REPOSITORY, TOKEN, Fault
from support import PROJECT

WORKFLOW = ".github/workflows/evalgate.yml"
JOB = yaml.safe_load((PROJECT / WORKFLOW).read_text())["jobs"]["rerun"]


@pytest.fixture
def rerun(github):
    if not all(map(shutil.which, ("bash", "curl", "jq"))):
        pytest.skip("the job needs bash, curl and jq")
    (step,) = JOB["steps"]
    values = {"${{ github.token }}": TOKEN, "${{ github.event.pull_request.head.sha }}": github.head}
    env = {**os.environ, **github.env, **{name: values[value] for name, value in step["env"].items()}}
    env["GITHUB_WORKFLOW_REF"] = f"{REPOSITORY}/{WORKFLOW}@refs/pull/{NUMBER}/merge"
    return lambda: subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], env=env, check=False).returncode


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
def test_a_refusal_fails_the_job(github, rerun, call):
    github.run("failure")
    github.fail(call, Fault(403))
    assert rerun() != 0


def test_init_and_the_docs_give_that_job_and_a_filter_for_the_very_branch(repo):
    repo.git("switch", "-qc", "c++")
    repo.write("cases.csv", [{"id": n, "reference": "fail" if n % 2 else "pass"} for n in range(100)])
    repo.write("results.csv", [{"id": n, "verdict": "fail" if n % 2 else "pass"} for n in range(100)])
    repo.commit()
    repo.git("tag", "c++")
    repo.run("init", "--cases", "cases.csv", "--candidate", "results.csv")
    written = yaml.safe_load(repo.read(WORKFLOW))
    shown = re.search(r"```yaml\n(# \.github/.*?)```", (PROJECT / "docs/ci.md").read_text("utf-8"), re.DOTALL)[1]
    for workflow in (written, yaml.safe_load(shown)):
        assert workflow["jobs"]["evalgate-rerun"] == JOB | {"needs": "evalgate"}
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
