"""The action, the workflows and the pre-commit hook, under their linters."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from github.forge import ROOT
from support import PROJECT, Repo


def lint(folder, name, *arguments):
    program = shutil.which(name, path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    if program is None:
        pytest.skip(f"{name} is not installed")
    done = subprocess.run([program, *arguments], cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def copy(repo):
    """The definitions, with the workflows that docs/ci.md shows."""
    shutil.copytree(PROJECT / ".github", repo.path / ".github")
    shutil.copy(PROJECT / "action.yml", repo.path)
    shown = re.findall(r"```yaml\n(# \.github/.*?)```", (PROJECT / "docs/ci.md").read_text("utf-8"), re.DOTALL)
    assert shown
    for number, text in enumerate(shown):
        repo.write(
            f".github/workflows/docs-{number}.yml",
            text.replace("OWNER/evalgate@REF", "./ # zizmor: ignore[self-repository]"),
        )
    return repo


def test_zizmor_finds_nothing(copy):
    lint(copy.path, "zizmor", "--offline", "--strict-collection", ".")


def test_actionlint_finds_nothing(copy):
    # It reads no step of a composite action, so they are given to it as a reusable workflow's.
    action = yaml.safe_load(copy.read("action.yml"))
    job = {
        "runs-on": "ubuntu-latest",
        "outputs": {name: each["value"] for name, each in action["outputs"].items()},
        "steps": action["runs"]["steps"],
    }
    call = {"inputs": {name: {"type": "string"} for name in action["inputs"]}}
    copy.write(".github/workflows/steps.yml", yaml.safe_dump({"on": {"workflow_call": call}, "jobs": {"steps": job}}))
    lint(copy.path, "actionlint")


def test_the_docs_list_every_input_and_output():
    action, page = (yaml.safe_load((PROJECT / "action.yml").read_text()), (PROJECT / "docs/ci.md").read_text("utf-8"))
    assert [name for name in (*action["inputs"], *action["outputs"]) if f"| `{name}` |" not in page] == []


def test_the_hook_fails_when_a_policy_is_deleted(forge):
    (hook,) = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    program, *arguments = shlex.split(hook["entry"])
    inside = Repo(forge.repo.path / ROOT)
    assert (program, inside.run(*arguments).status) == ("evalgate", 0)
    inside.git("rm", "policies/refusal.yaml")
    assert inside.run(*arguments).status == 2
