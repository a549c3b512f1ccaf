import json

import pytest
from support import evalgate


@pytest.fixture
def score(tmp_path):
    """Scores in a scratch folder. Each file is its bytes, its whole value, or a list of (id, value)."""

    def write(name, content, revision, rows, key):
        if isinstance(content, list):
            content = revision | {rows: [{"id": id_, key: value} for id_, value in content]}
        data = content if isinstance(content, bytes) else json.dumps(content, indent=1).encode()
        (tmp_path / name).write_bytes(data)

    def run(cases, records, *options, evaluator="exact_match@1", minimum="1", shown="json"):
        write("manifest.json", cases, {"dataset_revision": "d1"}, "cases", "expected")
        write("run.json", records, {"candidate_revision": "v1"}, "records", "actual")
        files = ("--manifest", "manifest.json", "--predictions", "run.json")
        terms = ("--candidate-revision", "v1", "--minimum-score", minimum)
        return evalgate("score", evaluator, *files, *terms, "--format", shown, *options, cwd=tmp_path)

    return run
