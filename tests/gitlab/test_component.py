"""Runs the script of templates/check.yml as a runner would, on shallow clones."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from github.forge import ROOT
from github.test_action import plant_modules
from support import PROJECT, Repo, Result

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="a runner's shell is bash")

COMPONENT = (PROJECT / "templates/check.yml").read_text()
HEADER, JOBS = yaml.safe_load_all(COMPONENT)


def run_job(instance, clone, installs=False, **given):
    tool = Repo.create(instance.folder / "tools/evalgate.git")
    if installs:
        for folder in ("ci", "src"):
            shutil.copytree(PROJECT / folder, tool.path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    else:
        tool.write("ci/install.py", f"print({sys.executable!r})\n")
    values = {"component.sha": tool.commit()}
    tool.write("ci/install.py", "raise SystemExit('This commit is not the one that was included.')\n")
    tool.commit()

    inputs = {name: each.get("default") for name, each in HEADER["spec"]["inputs"].items()}
    inputs |= {"project": "tools/evalgate", "root": ROOT} | given
    values |= {f"inputs.{name}": value for name, value in inputs.items()}
    (job,) = JOBS.values()
    variables = {name: values[re.fullmatch(r"\$\[\[ (\S+) \]\]", text)[1]] for name, text in job["variables"].items()}
    env = os.environ | instance.env | {name: str(value) for name, value in variables.items()}
    env |= {"TMPDIR": str(instance.folder), "PYTHONPATH": str(clone.path)}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", "\n".join(job["script"])],
        cwd=clone.path,
        env=env,
        capture_output=True,
        encoding="utf-8",
    )
    return Result(done.returncode, done.stdout, done.stderr)


@pytest.mark.parametrize("installs", [False, True])
def test_a_tag_named_main_hides_nothing_and_no_code_of_the_change_runs(instance, installs):
    if installs and not os.environ.get("EVALGATE_TEST_INSTALL"):
        pytest.skip("the install step needs a package index: set EVALGATE_TEST_INSTALL=1")
    plant_modules(instance, "unqualified")
    instance.repo.git("tag", "main", "unqualified")
    instance.merge_request("unqualified")
    clone = instance.checkout()
    result = run_job(instance, clone, installs)
    assert result.status == 1, result.text
    (note,) = instance.gitlab.bodies
    assert "Rejected" in note
    linked = re.search(r"/jobs/3/artifacts/file/(\S+)\)", note)[1]
    (job,) = JOBS.values()
    for path in (linked, *job["artifacts"]["reports"].values()):
        assert "qualif" in clone.read(path)


def test_a_forks_own_main_is_judged_against_the_parents(instance):
    fork = instance.fork()
    fork.git("merge", "-q", "--ff-only", "unqualified")
    instance.merge_request("main", home=fork)
    del instance.env["GITLAB_TOKEN"]
    clone = instance.checkout()
    result = run_job(instance, clone)
    assert (result.status, instance.gitlab.calls) == (1, []), result.text
    report = json.loads(clone.read("evalgate-report/report.json"))
    assert report["change"]["base"] == instance.repo.git("rev-parse", "main")
    assert "a job token cannot write" in result.out


def test_a_report_that_the_change_brings_is_not_posted_when_there_is_no_decision(instance):
    instance.merge_request("qualified")
    instance.gitlab.approve("Lead")
    clone = instance.checkout(depth=20)
    report = clone.path / "evalgate-report/report.json"
    assert instance.check("--output", report, clone=clone).status == 0
    instance.run(clone, "comment", report)
    instance.repo.git("branch", "-m", "main", "renamed")
    assert run_job(instance, clone).status == 5
    assert "No decision" in instance.gitlab.bodies[0]


def test_the_docs_list_every_input():
    page = (PROJECT / "docs/gitlab.md").read_text("utf-8")
    assert [name for name in HEADER["spec"]["inputs"] if f"| `{name}` |" not in page] == []
