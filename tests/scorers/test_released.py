"""What a released evaluator decides never changes. For other behaviour, add a new version."""

import json
from pathlib import Path

import pytest
from support import evalgate

from evalgate.scorers.released import MODULES

FIXTURES = Path(__file__).parent / "fixtures"
KINDS = ["valid", "malformed", "incomplete", "duplicate", "limits", "senseless"]


def frozen(revision):
    return json.loads((FIXTURES / MODULES[revision] / "frozen.json").read_bytes())


def output(revision, kind, results):
    folder = FIXTURES / MODULES[revision]
    manifest = f"{kind}.manifest.json" if kind in ("limits", "senseless") else "manifest.json"
    files = ("--manifest", manifest, "--predictions", f"{kind}.json", "--results", results)
    terms = ("--candidate-revision", "v1", "--minimum-score", "0.5")
    done = evalgate("score", revision, *files, *terms, "--format", "json", cwd=folder)
    rows = map(json.loads, results.read_text().splitlines() if results.exists() else [])
    return {
        "exit": done.status,
        "decision": done.json["decision"],
        "score": done.json.get(revision.partition("@")[0]),
        "cases": {row["id"]: f"{row['verdict']} {row['reason']}".strip() for row in rows},
        "findings": {
            f"{item['code']} in {item['file']}": " ".join(example["id"] for example in item["examples"])
            for item in done.json["findings"]
        },
    }


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("revision", MODULES)
def test_output_is_as_released(revision, kind, tmp_path):
    assert output(revision, kind, tmp_path / "results.jsonl") == frozen(revision)[kind]


def test_the_list_has_every_released_version_with_its_released_digest():
    """Summaries carry the digest. After an edit that keeps the behaviour, update it, and say so in the changelog."""
    listed = evalgate("score", "--list", "--format", "json").json
    built_in = {item["revision"]: item["sha256"] for item in listed if item["package"] == "git-evalgate"}
    assert built_in == {revision: frozen(revision)["sha256"] for revision in MODULES}
    assert sorted(MODULES.values()) == sorted(folder.name for folder in FIXTURES.iterdir())
