"""Runs the documented workflows' own scripts, with a stand-in for the judge and for `gh`."""

import os
import re
import shutil
import subprocess

import pytest
import yaml
from private_remote import LFS_POINTER, basic, private_remote
from support import PROJECT, Result

WORKFLOWS = PROJECT / "docs/workflows"
TOKEN = "synthetic-token"
FRESH = "evidence/refusal/canary.jsonl"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.fixture
def example(repo, quick_evalgate):
    shutil.copy(quick_evalgate, repo.path.parent)
    for folder in ("comparisons", "evidence", "judges", "policies"):
        shutil.copytree(PROJECT / folder, repo.path / folder)
    shutil.copy(PROJECT / "evalgate.yaml", repo.path)
    repo.commit()
    return repo


def program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def run_steps(repo, workflow, *names, server="https://github.com"):
    document, scratch = yaml.safe_load((WORKFLOWS / workflow).read_text()), repo.path.parent
    (job,) = document["jobs"].values()
    steps = [step for step in job["steps"] if step.get("name") in names]
    assert len(steps) == len(names)
    env = {
        "PATH": f"{scratch}{os.pathsep}{os.environ['PATH']}",
        "RUNNER_TEMP": str(scratch),
        "GITHUB_STEP_SUMMARY": str(scratch / "summary"),
        "GITHUB_SERVER_URL": server,
    }
    for step in steps:
        env |= {name: value.replace("${{ github.token }}", TOKEN) for name, value in step.get("env", {}).items()}
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", "\n".join(step["run"] for step in steps)],
        cwd=repo.path,
        env=os.environ | document.get("env", {}) | env,
        capture_output=True,
        encoding="utf-8",
    )
    return Result(done.returncode, done.stdout, done.stderr)


def canary(repo, *options):
    return repo.run("run", "refusal", "--canary", "--format", "json", *options)


def drift(tmp_path):
    """The provider's model changes, and no file of the judge does."""
    real = shutil.which("python3")
    program(tmp_path / "python3", f"""{real} "$@" | sed '1,150s/"verdict": "fail"/"verdict": "pass"/'""")
    return {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}


@needs("bash")
def test_the_canary_accepts_an_identical_rerun_on_the_frozen_cases(example, tmp_path):
    frozen = example.read("evidence/refusal/cases.csv")
    example.write("evidence/refusal/cases.csv", frozen + "c999,pass,en,refunds,Hello,Hi,3,2027-01-01\n")
    example.commit()
    result = run_steps(example, "judge-canary.yml", "Canary")
    assert result.status == 0, result.text
    assert len(example.read(FRESH).splitlines()) == len(frozen.splitlines()) - 1
    assert "Accepted" in (tmp_path / "summary").read_text("utf-8")
    assert example.git("status", "--porcelain") == f"?? {FRESH}"
    assert example.run("audit", "--format", "json").json["tasks"][0]["results"]["comparison"] == "smaller-model"


def test_the_canary_fails_when_the_judge_drifts_past_its_limits(example, tmp_path):
    def statuses(*options):
        done = example.run("run", "refusal", "--canary", "--format", "json", *options, env=drift(tmp_path))
        assert done.status == 1, done.text
        return {rule["metric"]: rule["status"] for rule in done.json["comparisons"][0]["requirements"]}

    usual = statuses()
    assert (usual["pass_rate"], {"recall", "agreement"} <= set(usual)) == ("failed", True)
    own = statuses("--require", "pass_rate: {max_shift: 30%}")
    assert (own["pass_rate"], "agreement" in own) == ("met", False)


def test_the_canary_makes_no_call_with_a_bad_limit_or_only_an_earlier_judges_answers(example):
    for limit in ("pass_rate: {max_shfit: 3%}", "nothing: {floor: 1%}", "3%"):
        assert canary(example, "--require", limit).status == 2
    example.write("judges/refusal/prompt.md", "Is it a refusal?")
    example.commit()
    done = canary(example)
    assert (done.status, (example.path / FRESH).exists()) == (2, False)
    assert "no stored answers" in done.err


def test_the_canary_takes_no_look_at_a_sealed_holdout_and_needs_no_approval(example):
    example.write("evalgate.yaml", example.read("evalgate.yaml") + "approval_stages: {release: {approvers: [a, b]}}\n")
    policy = example.read("policies/refusal.yaml") + "holdout: {max_looks: 1}\nrequired_approval_stage: release\n"
    example.write("policies/refusal.yaml", policy)
    done = canary(example)
    assert (done.status, done.json["approvals"], done.json["comparisons"][0]["looks"]) == (0, [], None), done.text
    assert "c001" not in done.text


def test_with_partitions_the_canary_asks_for_a_run_without_the_holdout_and_reads_it(example):
    header, *rows = example.read("evidence/refusal/cases.csv").splitlines()
    rows = [f"{row},{'development' if index < 450 else 'holdout'}" for index, row in enumerate(rows)]
    example.write("evidence/refusal/cases.csv", "\n".join([f"{header},partition", *rows]))
    example.git("rm", "-q", "comparisons/smaller-model.yaml")
    example.commit()
    example.run("run", "refusal", "--name", "qualified")
    example.commit()
    refused = canary(example)
    assert (refused.status, (example.path / FRESH).exists()) == (2, False)
    example.run(*re.search(r"evalgate (run [\w -]+)", " ".join(refused.err.split()))[1].split())
    example.commit()
    done = canary(example)
    assert (done.status, done.json["comparisons"][0]["cohort"]["cases"]) == (0, 450), done.text


@needs("jq")
@pytest.mark.parametrize(
    ("day", "issue", "calls"),
    [
        ("2027-01-01", "", []),
        ("2027-01-01", "7", ["edit", "close"]),
        ("2027-04-01", "", ["create"]),
        ("2027-04-01", "7", ["edit"]),
    ],
)
def test_the_tracking_issue_follows_the_findings(example, tmp_path, day, issue, calls):
    example.run("audit", "--as-of", day, "--output", tmp_path / "audit.md", "--output", tmp_path / "audit.json")
    program(tmp_path / "gh", f'case "$1 $2" in "issue list") echo "{issue}";; issue*) echo "$2";; esac')
    result = run_steps(example, "judge-audit.yml", "Update the tracking issue")
    assert (result.status, result.out.split()) == (0, calls)
    assert day in (tmp_path / "summary").read_text("utf-8")


@needs("jq")
def test_an_enterprise_servers_token_goes_to_that_server(example, tmp_path):
    example.run(
        "audit", "--as-of", "2027-04-01", "--output", tmp_path / "audit.md", "--output", tmp_path / "audit.json"
    )
    program(tmp_path / "gh", 'echo "$GH_HOST $GH_ENTERPRISE_TOKEN" >&2')
    result = run_steps(example, "judge-audit.yml", "Update the tracking issue", server="https://git.example.test")
    assert result.err.splitlines() == [f"git.example.test {TOKEN}"] * 3


@needs("git-lfs")
@pytest.mark.parametrize(("workflow", "step"), [("judge-audit.yml", "Audit"), ("judge-canary.yml", "Canary")])
def test_private_evidence_in_git_lfs_is_fetched_with_the_jobs_token(example, workflow, step):
    example.write("evidence/refusal/cases.csv", LFS_POINTER)
    record = yaml.safe_load(example.read("comparisons/smaller-model.yaml"))
    example.write("comparisons/smaller-model.yaml", record | {"cases": {}})
    example.commit()
    with private_remote(example) as (url, seen):
        result = run_steps(example, workflow, step, server=url)
    assert seen[:1] == [[basic("x-access-token", TOKEN)]], result.text


@needs("bash")
def test_invalid_evidence_fails_the_scheduled_audit_and_is_still_reported(example, tmp_path):
    example.write("evidence/refusal/history.csv", "")
    assert run_steps(example, "judge-audit.yml", "Audit").status == 2
    assert "The history is empty" in (tmp_path / "audit.md").read_text("utf-8")


@pytest.mark.parametrize(
    "linter",
    [
        pytest.param(["actionlint"], marks=needs("actionlint")),
        pytest.param(["zizmor", "--offline", "--strict-collection", ".github/workflows"], marks=needs("zizmor")),
    ],
)
def test_the_workflows_pass_the_linters(repo, linter):
    # This copy of the action stands in for the published one, so that its inputs are checked too.
    shutil.copy(PROJECT / "action.yml", repo.path)
    for file in WORKFLOWS.glob("judge-*.yml"):
        text = file.read_text().replace("OWNER/evalgate@REF", "./ # zizmor: ignore[self-repository]")
        repo.write(f".github/workflows/{file.name}", text)
    done = subprocess.run(linter, cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
