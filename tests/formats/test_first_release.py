"""What a user stored with the first release opens whole."""

import json
from pathlib import Path

import pytest
from github.server import NUMBER, GitHub
from scenario import only
from support import Repo, evalgate

STORED = Path(__file__).with_name("v1")


def stored(name):
    return json.loads((STORED / name).read_text("utf-8"))


def assert_holds(now, then, path=()):
    """Every stored field is still there, with its value. Wording and bounds by another method may differ."""
    if isinstance(then, dict):
        for key in then.keys() - {"message", "action", "fix", "digest"}:
            assert_holds(now[key], then[key], (*path, key))
    elif isinstance(then, list):
        assert len(now) == len(then), path
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, (*path, index))
    else:
        assert now == pytest.approx(then, abs=1e-6), path


@pytest.fixture
def project(tmp_path):
    Repo(tmp_path).git("clone", "-q", STORED / "project.bundle", "project")
    return Repo(tmp_path / "project")


def test_the_project_validates_and_its_judge_is_still_qualified(project):
    assert project.run("validate").status == 0
    assert project.run("fingerprint", "refusal").out.strip() == "v1.0455ce313906214e8437"
    for report in (project.check(), project.check("--base", "waived")):
        comparison = only(report["comparisons"])
        recall = comparison["metrics"]["recall"]["candidate"]
        assert (report["decision"], comparison["name"]) == ("accepted", "smaller")
        assert (recall["count"], recall["total"]) == (202, 209)
        assert_holds(comparison["requirements"], only(stored("report.json")["comparisons"])["requirements"])


def test_the_audit_keeps_its_fields_and_its_history_grows(project):
    def audit():
        return project.run("audit", "--as-of", "2027-01-01", "--format", "json").json

    assert_holds(audit(), stored("audit.json"))
    before = project.read("evidence/history.csv")
    rows = [json.loads(line) | {"reason": "Asked again"} for line in project.read("evidence/small.jsonl").splitlines()]
    project.write("rerun.jsonl", rows)
    assert project.run("record", "refusal", "--date", "2026-12-15", "--results", "rerun.jsonl").status == 0
    assert project.read("evidence/history.csv").startswith(before + "2026-12-15,")
    assert "2026-12-15" in json.dumps(audit())


def test_the_report_becomes_a_comment(tmp_path):
    report = stored("report.json")
    report["change"] |= {"pull_request": NUMBER, "pull_request_head": "a" * 40}
    (tmp_path / "report.json").write_text(json.dumps(report))
    github = GitHub()
    try:
        assert evalgate("comment", "report.json", cwd=tmp_path, env=github.env).status == 0
    finally:
        github.close()
    assert "**202 of 209**" in only(github.bodies)
