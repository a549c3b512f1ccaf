"""What holds whichever tool wrote the export."""

import json
from hashlib import sha256

import pytest
from support import evalgate

from evalgate.importers.tools import TOOLS

REPLAYS = [
    ("promptfoo", "replay.json"),
    ("promptfoo", "replay.jsonl"),
    ("inspect", "replay.json"),
    ("inspect", "replay.eval"),
    ("deepeval", "replay.json"),
]
SAMPLES = {
    "promptfoo": "replay.json",
    "inspect": "replay.json",
    "deepeval": "replay.json",
    "openai-evals": "synthetic.jsonl",
    "label-studio": "synthetic.json",
    "mlflow": "replay.jsonl",
    "langfuse": "scores.jsonl",
}


@pytest.mark.parametrize(("tool", "name"), REPLAYS)
def test_passes_fails_repeats_and_broken_judges(exports, tool, name):
    rows = exports.imported(tool, name).rows
    outcomes = {"007": ["pass"] * 2, "wrong": ["fail"] * 2, "wavering": ["pass", "fail"]}
    outcomes |= {"garbled": ["", ""], "down": ["", ""]}
    assert {(row["id"], int(row["repeat"])): row["verdict"] for row in rows} == {
        (case, repeat): verdict for case, runs in outcomes.items() for repeat, verdict in enumerate(runs, 1)
    }
    assert all(bool(row["error"]) != bool(row["verdict"]) for row in rows)
    assert not any(row.get("score") for row in rows if row["error"])


@pytest.mark.parametrize(("tool", "name"), [*REPLAYS, ("label-studio", "synthetic.json"), ("mlflow", "replay.jsonl")])
def test_identity_is_that_of_the_cases_file(exports, stored_cases, tool, name):
    assert {(r["id"], r["input_sha256"], r["output_sha256"]) for r in exports.imported(tool, name).rows} == {
        (case["id"], sha256(case["input"].encode()).hexdigest(), sha256(case["output"].encode()).hexdigest())
        for case in stored_cases
    }
    assert "sha256" not in exports.imported(tool, name, "--no-identity").text


@pytest.mark.parametrize(("tool", "name"), [*REPLAYS, ("openai-evals", "synthetic.jsonl"), ("mlflow", "replay.jsonl")])
def test_an_error_loses_its_key_and_home_folder(exports, tool, name):
    table = exports.imported(tool, name)
    assert "401 for key [redacted], read from [redacted]" in table.text
    assert "sk-stub" not in table.text and "someone" not in table.text


def test_content_ids_are_the_same_in_each_tool(exports):
    tools = [("inspect", "replay.eval"), ("deepeval", "replay.json"), ("label-studio", "synthetic.json")]
    first, *others = (set(exports.imported(*tool, "--id", "content").column("id")) for tool in tools)
    assert len(first) == 5 and others == [first, first]


@pytest.mark.parametrize("tool", TOOLS)
def test_windows_line_ends_and_a_byte_order_mark_change_nothing(exports, tool):
    clean = exports.path(tool, SAMPLES[tool])
    saved = exports.folder / clean.name
    saved.write_bytes(b"\xef\xbb\xbf" + clean.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert exports.imported(tool, saved).text == exports.imported(tool, clean).text
    saved.write_bytes(clean.read_bytes().decode().encode("utf-16"))
    assert exports.imported(tool, saved).text == exports.imported(tool, clean).text


@pytest.mark.parametrize("tool", TOOLS)
def test_another_tools_file_is_refused_with_the_way_to_export(exports, tool):
    for other in TOOLS.keys() - {tool}:
        assert TOOLS[tool].how_to_export in exports.refused(tool, exports.path(other, SAMPLES[other]))


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(
    "data",
    [b"", b"null", b"[]", b"{}", b'{"a": ', b"\xff\xfe\xfa", b'{"a":' * 50_000, b"9" * 5000, b"PK\x03\x04"],
    ids=lambda data: repr(data[:6]),
)
def test_junk_is_refused(exports, tool, data):
    assert "export.json" in exports.refused(tool, data)


def test_usage(exports):
    assert "Did you mean `promptfoo`?" in exports.refused("promtfoo", "x.json", code="usage")
    assert "does not exist" in exports.refused("inspect", "absent.eval", code="missing-file")
    assert "is not a file" in exports.refused("inspect", exports.folder, code="missing-file")
    assert "only one arm" in exports.refused("inspect", "replay.eval", "--arm", 2, code="usage")
    assert "`model_graded_qa`" in exports.refused("inspect", "replay.eval", "--metric", "x", code="usage")
    assert "`output`" in exports.refused("inspect", "replay.eval", "--id", "outptu", code="usage")
    assert "No row has" in exports.refused("inspect", "replay.eval", "--keep", "x", code="usage")
    assert "a column of" in exports.refused("promptfoo", "replay.json", "--keep", "id", code="usage")


def test_the_export_is_never_overwritten(exports):
    path = exports.path("promptfoo", tuple(exports.load("promptfoo", "replay.jsonl")))
    before = path.read_bytes()
    result = evalgate("import", "promptfoo", path, "--output", path)
    assert (result.status, path.read_bytes()) == (2, before)
    assert "the export itself" in result.err


def test_json_lines_keep_ids_as_text(exports):
    table = exports.folder / "new" / "table.jsonl"
    evalgate("import", "deepeval", exports.path("deepeval", "replay.json"), "--output", table)
    first = json.loads(table.read_bytes().splitlines()[0])
    assert (first["id"], first["repeat"], first["score"], first["error"]) == ("007", 1, 1.0, None)


def test_no_fixture_names_a_local_folder(exports):
    for path in exports.path("", "").glob("*/*.json*"):
        text = path.read_text(encoding="utf-8").replace("/home/someone", "")
        assert not any(folder in text for folder in ("/tmp/", "/home/", "/root/", "/Users/")), path
