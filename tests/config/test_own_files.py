"""No output replaces a file that the project is made of."""

import json

import pytest
from scenario import set_up
from support import PROJECT, evalgate

EXPORTS = PROJECT / "tests/importers/fixtures"


@pytest.fixture
def project(repo):
    task = {"judge": {"files": ["judge/*.md", "app.json#judge"]}, "audit": {"history": "history.csv"}}
    set_up(repo, task=task)
    repo.write("judge/prompt.md", "Fail every refusal.")
    repo.write("app.json", {"judge": "strict"})
    repo.write("history.csv", "date,eval_score\n")
    (repo.path / "link.md").symlink_to("judge/prompt.md")
    return repo


@pytest.mark.parametrize(
    ("arguments", "file"),
    [
        (["cases", "c", "--output"], "cases.csv"),
        (["cases", "c", "--output"], "new.csv"),
        (["cases", "c", "--output"], "history.csv"),
        (["check", "--output"], "judge/../judge/prompt.md"),
        (["check", "--output"], "link.md"),
        (["check", "--code-quality"], "policies/p.yaml"),
        (["plan", "t", "--output"], "app.json"),
        (["audit", "--output"], "app.json"),
        (["score", "--list", "--output"], "app.json"),
        (["import", "inspect", EXPORTS / "inspect/replay.json", "--output"], "cases.csv"),
    ],
)
def test_an_output_never_replaces_an_input(project, arguments, file):
    before = project.read(file)
    result = project.run(*arguments, file)
    assert (result.status, "would overwrite" in result.err, project.read(file)) == (2, True, before), result.err


def test_from_outside_the_project_too(project, tmp_path):
    result = evalgate("check", "--root", project.path, "--output", project.path / "app.json", cwd=tmp_path)
    assert "a file of the judge of" in result.err


def test_an_earlier_report_and_earlier_results_are_replaced(project):
    project.write("report.json", "old")
    assert project.run("check", "--output", "report.json").status == 0
    assert json.loads(project.read("report.json"))["decision"] == "accepted"
    assert project.run("import", "inspect", EXPORTS / "inspect/replay.json", "--output", "new.csv").status == 0
    assert (
        project.run("import", "mlflow", EXPORTS / "mlflow/reviewed.jsonl", "--labels", "--output", "cases.csv").status
        == 0
    )
