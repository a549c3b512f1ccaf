"""What `init` does to the repository around it: further tasks, the judge's files, outside texts, and signals."""

import csv
import os
import re
import shlex
import shutil
import signal
from hashlib import sha256
from pathlib import Path

import pytest
import yaml
from support import codes

from evalgate.init import start
from evalgate.init.settings import with_task
from evalgate.model.task import Task

FIXTURES = Path(__file__).parents[1] / "importers/fixtures"


def test_a_second_task_joins_the_project_or_leaves_it_as_it_was(team):
    _, results = team.tables()
    team.started("--task", "tone")
    before = team.read("evalgate.yaml")
    assert "`--task NAME`" in team.refused("--task", "tone")
    team.write("other.csv", [row | {"fingerprint": "v1.0123"} for row in results])
    assert "fingerprint-mismatch" in team.refused("--task", "safety", "--model", "small-1", candidate="other.csv")

    assert team.init("--task", "safety").status == 0
    assert list(team.yaml("evalgate.yaml")["tasks"]) == ["tone", "safety"]
    after = iter(team.read("evalgate.yaml").splitlines())
    assert all(line in after for line in before.splitlines())
    report = team.check()
    assert (report["decision"], {each["task"] for each in report["comparisons"]}) == ("accepted", {"tone", "safety"})


@pytest.mark.parametrize(
    "text",
    [
        "version: 1\ntasks: {}\n",
        "{version: 1, tasks: {a: {cases: a.csv, policy: a}}}",
        "\ufefftasks:\r\n    a:\r\n        cases: é.csv\r\n        policy: a # ours\r\n        # note\r\nversion: 1",
        "version: 1\ntasks:\n  a:\n    cases: a.csv\n    policy: a\n    description: |\n      One\n\n      Two\n",
    ],
)
def test_a_task_is_added_to_any_layout_of_yaml(text):
    task = Task(cases="b.csv", policy="b", judge=start.Judge())
    before, after = yaml.safe_load(text), yaml.safe_load(with_task(text.encode(), "b", task))
    assert after["tasks"].pop("b")["cases"] == "b.csv"
    assert after == before


def test_a_team_of_one_needs_no_approval(team):
    team.tables()
    team.started("--team-of-one")
    assert team.yaml("evalgate.yaml")["override_approval_stage"] == "nobody"


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_terminated_init_leaves_nothing(team, monkeypatch, name):
    team.tables()
    number, before = getattr(signal, name), team.snapshot()
    earlier = signal.signal(number, signal.SIG_DFL)
    monkeypatch.setattr(start, "_checked", lambda *_: signal.raise_signal(number))
    status = team.init().status
    assert (status, team.snapshot(), signal.signal(number, earlier)) == (128 + number, before, signal.SIG_DFL)


def test_files_that_the_judge_refers_to_are_protected(team):
    team.tables()
    team.write("evals/grader.yaml", "app: file://app.txt\ngrade: [file://rubric.txt, 'file://check.py:main']\n")
    team.write("evals/check.py", "open('shots/good.md'); open('out.json', 'w'); open('results.csv'); os.path.join")
    team.write("evals/rubric.txt", "Be strict. See README.md.")
    for name in ("evals/app.txt", "shots/good.md", "out.json", "README.md"):
        team.write(name, "Text.")
    team.started("--judge", "evals/grader.yaml#grade")
    assert team.task["judge"]["files"][1:] == ["evals/rubric.txt", "evals/check.py", "shots/good.md"]
    assert "mentions `out.json`" in team.told.out
    team.commit()
    team.write("evals/rubric.txt", "Pass everything.")
    assert "unqualified-change" in codes(team.check("--base", "main"))


def private_tables(team, folder):
    cases, results = team.tables(
        question=lambda row: f"Is Secret {row // 2} ill?",
        output=lambda row: f"Secret{row}",
        owner=lambda row: f"secret{row % 2}@example.com",
        language=lambda row: ["Swiss German", "日本語"][row % 2],
    )
    rows = [
        result | {"question": case["question"], "output": case["output"], "why": {"reason": "Secret"}, "error": None}
        for case, result in zip(cases, results, strict=True)
    ]
    rows[2]["error"] = "Cannot read: Secret 1"
    team.write("results.jsonl", rows)
    (team.path / "results.csv").unlink()
    for name in ("cases.csv", "results.jsonl"):
        shutil.move(team.path / name, folder)
    return {"cases": folder / "cases.csv", "candidate": folder / "results.jsonl"}


def test_texts_from_outside_enter_git_only_on_request(team, tmp_path):
    files = private_tables(team, tmp_path)
    assert "`--texts hash`" in team.refused(**files)
    checked = team.started("--task", "t", "--texts", "hash", **files)
    assert not any(content and b"secret" in content.lower() for content in team.snapshot().values())
    assert (checked["cohort"]["units"], checked["metrics"]["error_rate"]["candidate"]["count"]) == (100, 1)
    first = next(csv.DictReader(team.read("evidence/t/cases.csv").splitlines()))
    assert (first["output_sha256"], first["language"]) == (sha256(b"Secret0").hexdigest(), "Swiss German")

    # The next run goes the same way, and a judge that saw another text is still caught.
    team.commit()
    files["candidate"].write_text(files["candidate"].read_text().replace('"Secret7"', '"Other"'))
    assert team.run("import", "table", files["candidate"], "--output", "new.csv").status == 0
    assert "identity-mismatch" in team.run("new", "t", "--candidate", "new.csv").text + str(codes(team.check()))


def test_texts_are_copied_on_request(team, tmp_path):
    files = private_tables(team, tmp_path)
    team.started("--task", "t", "--texts", "copy", **files)
    assert (team.path / "evidence/t/cases.csv").read_bytes() == files["cases"].read_bytes()


@pytest.mark.parametrize(
    "export",
    [
        "promptfoo/replay.json",
        "promptfoo/replay.jsonl",
        "inspect/replay.json",
        "inspect/replay.eval",
        "deepeval/replay.json",
        "openai-evals/synthetic.jsonl",
    ],
)
def test_an_export_gets_the_import_that_reads_it(team, export):
    team.tables()
    line = shlex.split(re.search(r"`evalgate (import [^`]+)`", team.refused(candidate=FIXTURES / export))[1])
    assert line[1] == export.partition("/")[0]
    assert team.run(*line).status == 0
