"""Runs the shell steps of action.yml as a runner would, on what actions/checkout leaves."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from github.forge import NULL, ROOT, read_outputs
from github.server import TOKEN
from support import PROJECT, Result

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="the action's steps need bash")

ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
SECRET = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()


def evaluate(expression, context):
    """As much of the expression language as the action uses."""

    def term(text):
        if compared := re.fullmatch(r"(\S+) ([=!])= (\S+)", text):
            return (term(compared[1]) == term(compared[3])) == (compared[2] == "=")
        if text.startswith("'"):
            return text.strip("'")
        assert re.fullmatch(r"[\w.-]+", text), text
        value = context
        for key in text.split("."):
            value = (value or {}).get(key, "")
        return value

    if " && " in expression:
        return all(map(term, expression.split(" && ")))
    return next(filter(None, map(term, expression.split(" || "))), "")


def expand(text, context):
    return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: evaluate(found[1], context), text)


def run_action(forge, clone, installs=False, env=None, **given):
    """The result of the last step that ran, with every step's output, and the action's outputs."""
    temp = forge.scratch()
    context = {"github": {"token": TOKEN, "event": forge.payload}, "runner": {"temp": str(temp)}, "steps": {}}
    defaults = {name: expand(each["default"], context) for name, each in ACTION["inputs"].items()}
    context["inputs"] = defaults | {"root": ROOT, "python": sys.executable} | given
    job = {**os.environ, **forge.env, "RUNNER_TEMP": str(temp), "GITHUB_ACTION_PATH": str(PROJECT)}
    job |= {"GITHUB_SERVER_URL": forge.github.url, "GITHUB_PATH": str(temp / "path"), **(env or {})}
    del job["GITHUB_TOKEN"]
    result = Result(0, "", "")
    for number, step in enumerate(ACTION["runs"]["steps"]):
        if result.status or not evaluate(step.get("if", "'always'"), context):
            continue
        if step.get("id") == "python":
            context["steps"]["python"] = {"outputs": {"python-path": job["SETUP_PYTHON"]}}
            continue
        if step.get("id") == "install" and not installs:
            context["steps"]["install"] = {"outputs": {"python": sys.executable}}
            continue
        outputs = temp / f"outputs-{number}"
        outputs.touch()
        own = {name: expand(value, context) for name, value in step["env"].items()}
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=expand(step.get("working-directory", str(clone.path)), context),
            env=job | own | {"GITHUB_OUTPUT": str(outputs)},
            capture_output=True,
            encoding="utf-8",
        )
        context["steps"][step.get("id")] = {"outputs": read_outputs(outputs)}
        result = Result(done.returncode, result.out + done.stdout, result.err + done.stderr)
    assert TOKEN not in result.text + clone.read(".git/config")
    assert clone.git("status", "--porcelain") == ""
    return result, {name: expand(each["value"], context) for name, each in ACTION["outputs"].items()}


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
    plant_modules(forge, "unqualified")
    forge.pull_request("unqualified")
    clone = forge.checkout(depth=1)
    result, outputs = run_action(forge, clone, installs, env={"PYTHONPATH": str(clone.path)})
    assert (result.status, outputs["decision"], outputs["exit-code"]) == (1, "rejected", "1"), result.text
    assert f"::error file={ROOT}/evalgate.yaml," in result.out
    assert "Rejected" in forge.github.bodies[0]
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
    clone = forge.checkout(depth=1)
    result, outputs = run_action(forge, clone)
    assert (result.status, outputs["decision"]) == (0, "accepted"), result.text
    assert "read-only token" in result.out
    assert not is_shallow(clone)


@pytest.mark.parametrize("checkout", ["unqualified", "main"])
def test_a_forks_change_is_judged_whole_from_a_checkout_of_either_side(forge, checkout):
    forge.pull_request("unqualified", home="someone/evals")
    clone = forge.checkout(checkout, depth=1)
    forge.repo.git("branch", "-D", "unqualified")
    result, _ = run_action(forge, clone, comment="false", check="flase")
    assert (result.status, forge.github.calls) == (1, []), result.text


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
          venv) mkdir "$4/bin" && cp "$0" "$4/bin" ;;
          evalgate) exec "{sys.executable}" "$@" ;;
        esac
        """
    )
    python.chmod(0o755)
    forge.pull_request("unqualified")
    env = {"SETUP_PYTHON": str(python), "RUNNER_OS": "Linux", "LD_LIBRARY_PATH": "/theirs"}
    result, outputs = run_action(forge, forge.checkout(), installs=True, env=env, python="", comment="false")
    assert (result.status, outputs["decision"]) == (1, "rejected"), result.text


@contextmanager
def absent_remote(clone, kept):
    """Its address, and the credentials of each request."""
    seen = []

    class Absent(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers.get_all("Authorization"))
            self.send_error(404)

        def do_POST(self):
            self.do_GET()

    with HTTPServer(("127.0.0.1", 0), Absent) as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        clone.git("remote", "set-url", "origin", f"{url}/example/evals")
        if kept:
            clone.git("config", f"http.{url}/.extraheader", f"AUTHORIZATION: {kept}")
        yield url, seen
        server.shutdown()


@pytest.mark.parametrize("kept", [None, "basic kept"])
def test_a_fetch_carries_one_credential_and_its_failure_is_no_decision(forge, kept):
    forge.pull_request("unrelated")
    clone = forge.checkout(depth=1)
    with absent_remote(clone, kept) as (url, seen):
        result, outputs = run_action(forge, clone, env={"GITHUB_SERVER_URL": url})
    assert seen[0] == [kept or f"Basic {SECRET}"]
    assert SECRET not in result.text
    assert (result.status, outputs["decision"], outputs["report"]) == (5, "", "")
    assert forge.github.calls == ["issues/list-comments"]


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
@pytest.mark.parametrize("kept", [None, "basic kept"])
def test_git_lfs_is_given_one_credential(forge, kept):
    forge.repo.write(
        f"{ROOT}/cases.csv", f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 9\n"
    )
    forge.repo.commit()
    forge.repo.git("switch", "-q", "qualified")
    forge.repo.write(f"{ROOT}/comparisons/new.yaml", "task: refusal\ncandidate: {path: new.csv}\nphase: shadow\n")
    forge.repo.commit()
    forge.pull_request("qualified")
    clone = forge.checkout()
    with absent_remote(clone, kept) as (url, seen):
        result, _ = run_action(forge, clone, env={"GITHUB_SERVER_URL": url}, comment="false")
    assert (result.status, seen[0]) == (5, [kept or f"Basic {SECRET}"]), result.text
