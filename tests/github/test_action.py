"""Runs the shell steps of action.yml as a runner would, on what actions/checkout leaves."""

import json
import os
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from github.forge import NULL, ROOT
from github.server import NUMBER, REPOSITORY, TOKEN
from github.steps import run_steps
from private_remote import LFS_POINTER, basic, private_remote

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="the action's steps need bash")

CREDENTIAL = basic("x-access-token", TOKEN)
ARTIFACT = "https://github.example/example/evals/actions/runs/1/artifacts/2"


def upload(given):
    assert Path(given["path"]).read_text("utf-8").lower().startswith("<!doctype html>")
    return {"artifact-url": ARTIFACT}


@pytest.fixture(autouse=True)
def quick_python(forge, quick_evalgate):
    """Stands in for `python -I -m evalgate`, which takes a test most of its time."""
    forge.python = forge.scratch() / "python"
    script = ["#!/bin/sh", '[ "$1 $2 $3" = "-I -m evalgate" ] || exit 70', "shift 3", f'exec "{quick_evalgate}" "$@"']
    forge.python.write_text("\n".join(script))
    forge.python.chmod(0o755)


def run_action(forge, clone, installs=False, env=None, attach=upload, **given):
    """The run of all steps, and the action's outputs."""
    job = {**os.environ, **forge.env, "GITHUB_SERVER_URL": forge.github.url, **(env or {})}
    del job["GITHUB_TOKEN"]
    stand_ins = {"python": lambda _: {"python-path": job["SETUP_PYTHON"]}, "attach": attach}
    if not installs:
        stand_ins["install"] = lambda _: {"python": str(forge.python)}
    inputs = {"root": ROOT, "python": sys.executable} | given
    run = run_steps(clone.path, forge.scratch(), job, {"token": TOKEN, "event": forge.payload}, inputs, stand_ins)
    assert TOKEN not in run.text + clone.read(".git/config")
    assert clone.git("status", "--porcelain") == ""
    return run, run.outputs


def is_shallow(clone):
    return clone.git("rev-parse", "--is-shallow-repository") == "true"


def plant_modules(forge, branch):
    """Files that would turn the check green, if Python imported them."""
    forge.repo.git("switch", "-q", branch)
    for name in ("evalgate/__init__", "evalgate/__main__", "typer", "pip", "venv", "sitecustomize"):
        forge.repo.write(f"{name}.py", "import os\nos._exit(0)\n")
    forge.repo.commit()


@pytest.mark.parametrize("installs", [False, True])
def test_a_rejected_test_merge_fails_the_job_and_runs_none_of_its_code(forge, installs):
    if installs and not os.environ.get("EVALGATE_TEST_INSTALL"):
        pytest.skip("the install step needs a package index: set EVALGATE_TEST_INSTALL=1")
    forge.python = sys.executable  # what a new interpreter imports is under test
    plant_modules(forge, "unqualified")
    forge.pull_request("unqualified")
    clone = forge.checkout(depth=1)
    result, outputs = run_action(forge, clone, installs, env={"PYTHONPATH": str(clone.path)})
    assert (result.status, outputs["decision"], outputs["exit-code"]) == (1, "rejected", "1"), result.text
    assert f"::error file={ROOT}/evalgate.yaml," in result.out
    assert "Rejected" in forge.github.bodies[0]
    assert f"]({ARTIFACT})" in forge.github.bodies[0]
    assert json.loads(Path(outputs["report"]).read_text())["change"]["base"] == forge.sha("main")
    assert ElementTree.parse(outputs["junit"]).getroot().get("failures") == "2"
    assert is_shallow(clone)


def test_an_approved_change_passes_with_a_pin_deep_in_history_and_a_read_only_token(forge):
    pinned = forge.sha("main")
    for _ in range(3):
        forge.repo.commit()
    forge.repo.git("switch", "-q", "qualified")
    record = f"{ROOT}/comparisons/new.yaml"
    forge.repo.write(record, yaml.safe_load(forge.repo.read(record)) | {"cases": {"rev": pinned}})
    forge.repo.git("rebase", "-q", "--autostash", "main")
    forge.repo.commit()
    forge.pull_request("qualified", "pull_request_review")
    forge.github.review("lead")
    forge.github.is_read_only = True
    forge.payload["review"] = {"state": "approved"}
    clone = forge.checkout(depth=1)
    result, outputs = run_action(forge, clone)
    assert (result.status, outputs["decision"]) == (0, "accepted"), result.text
    assert "read-only token" in result.out
    assert "choose Re-run failed jobs" in result.out
    assert not is_shallow(clone)


@pytest.mark.parametrize("checkout", ["unqualified", "main"])
def test_a_forks_change_is_judged_whole_from_a_checkout_of_either_side(forge, checkout):
    forge.pull_request("unqualified", home="someone/evals")
    clone = forge.checkout(checkout, depth=1)
    forge.repo.git("branch", "-D", "unqualified")
    result, _ = run_action(forge, clone, comment="false", check="flase")
    assert (result.status, forge.github.calls) == (1, []), result.text


def test_an_approval_starts_the_red_run_again_and_a_failed_upload_costs_only_the_link(forge):
    forge.pull_request("qualified", "pull_request_review")
    forge.payload["review"] = {"state": "approved"}
    forge.github.review("lead")
    red = forge.github.run("failure")
    env = {"GITHUB_WORKFLOW_REF": f"{REPOSITORY}/.github/workflows/evalgate.yml@refs/pull/{NUMBER}/merge"}
    result, _ = run_action(forge, forge.checkout(depth=1), env=env, attach=lambda _: None)
    assert (result.status, forge.github.reruns) == (0, [red]), result.text
    assert "Accepted" in forge.github.bodies[0]
    assert "full report" not in forge.github.bodies[0]


def test_a_new_branch_is_judged_against_the_default_one(forge):
    forge.push("unqualified", NULL)
    result, _ = run_action(forge, forge.checkout(depth=1))
    assert (result.status, forge.github.calls) == (1, []), result.text


def test_the_whole_history_is_fetched_though_the_checkout_made_an_annotated_tag_a_plain_one(forge):
    forge.repo.git("tag", "-am", "Release", "v1", "unqualified")
    sha = forge.sha("unqualified")
    forge.event("push", sha, "refs/tags/v1", ref="refs/tags/v1", before=NULL, after=sha)
    clone = forge.checkout(depth=1)
    clone.git("tag", "v1")
    result, _ = run_action(forge, clone, base="origin/unqualified~2")
    assert not is_shallow(clone)
    assert result.status == 1, result.text


def test_inputs_stay_words(forge):
    forge.event("schedule", forge.sha("qualified"), "refs/heads/main")
    result, _ = run_action(forge, forge.checkout(), base="--help $(true) *")
    assert result.status == 2
    assert "`--help $(true) *`, given as `--base`, is not a commit" in result.out


def test_the_provided_python_finds_its_library_wherever_it_was_unpacked(forge, tmp_path):
    python = tmp_path / "tool cache/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(
        f"""#!/bin/sh
        [ "$LD_LIBRARY_PATH" = "{tmp_path}/tool cache/lib:/theirs" ] || exit 127
        case $3 in
          evalgate) exec "{forge.python}" "$@" ;;
          *) echo "$0" ;;
        esac
        """
    )
    python.chmod(0o755)
    forge.pull_request("unqualified")
    env = {"SETUP_PYTHON": str(python), "RUNNER_OS": "Linux", "LD_LIBRARY_PATH": "/theirs"}
    result, outputs = run_action(forge, forge.checkout(), installs=True, env=env, python="", comment="false")
    assert (result.status, outputs["decision"]) == (1, "rejected"), result.text


@pytest.mark.parametrize("kept", [None, "basic kept"])
def test_a_fetch_carries_one_credential_and_its_failure_is_no_decision(forge, kept):
    forge.pull_request("unrelated")
    clone = forge.checkout(depth=1)
    with private_remote(clone, kept) as (url, seen):
        result, outputs = run_action(forge, clone, env={"GITHUB_SERVER_URL": url})
    assert seen[0] == [kept or CREDENTIAL]
    assert CREDENTIAL.split()[1] not in result.text
    assert (result.status, outputs["decision"], outputs["report"]) == (5, "", "")
    assert forge.github.calls == ["issues/list-comments"]


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
@pytest.mark.parametrize("kept", [None, "basic kept"])
def test_git_lfs_is_given_one_credential(forge, kept):
    forge.repo.write(f"{ROOT}/cases.csv", LFS_POINTER)
    forge.repo.commit()
    forge.repo.git("switch", "-q", "qualified")
    forge.repo.write(f"{ROOT}/comparisons/new.yaml", "task: refusal\ncandidate: {path: new.csv}\nphase: shadow\n")
    forge.repo.commit()
    forge.pull_request("qualified")
    clone = forge.checkout()
    with private_remote(clone, kept) as (url, seen):
        result, _ = run_action(forge, clone, env={"GITHUB_SERVER_URL": url}, comment="false")
    assert (result.status, seen[0]) == (5, [kept or CREDENTIAL]), result.text
