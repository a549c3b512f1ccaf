"""Secrets, limits, and text that a spreadsheet would run."""

import subprocess
import sys

import pytest
from support import PROJECT

from evalgate.model import limits

# Every key here is made up. Each is joined at run time, so that secret scanners pass this file.
SECRETS = [
    ("Incorrect API key provided: {}.", "sk-proj-" + "Ab12" * 12),
    ("rejected {}", "sk-ant-api03-" + "xY-_9" * 9),
    ("rejected {}", "sk-ab12c" + "*" * 20 + "wxyz"),
    ("GET https://example.invalid/v1?key={}&alt=json", "plainletters"),
    ("GET https://{}@example.invalid/v1", "someone:letmein"),
    ("sent Authorization: Bearer {}", "abc.def1.ghi"),
    ('{{"x-api-key": "{}"}}', "plainletters"),
    ("OPENAI_API_KEY={}", "plainletters"),
    ("bad {}", "AIza" + "Sy-" * 12),
    ("bad {}", "AKIA" + "ABCDEFGH" * 2),
    ("bad {}", "hf_" + "aB" * 17),
    ("bad {}", "0123456789abcdef" * 2),
    ("bad {}", "qwertyuiopASDFGHJKL7zxcvbnm"),
    ("in /home/{}/project/judge.py", "someone"),
    ("at file:///Users/{}/judge.js:3", "someone"),
    ("in C:\\Users\\{}\\judge.py", "Some One"),
    ("in 'c:\\\\users\\\\{}\\\\judge.py'", "someone"),
    ("in /mnt/c/Users/{}/judge.py", "someone"),
    ("PATH=/bin:/root/{}", "project"),
]


def run_of(name="a", **metric):
    metric = {"name": "m", "success": False, "score": 0} | metric
    return {"testCases": [{"name": name, "input": "Q", "metricsData": [metric]}]}


@pytest.mark.parametrize("field", ["error", "reason"])
@pytest.mark.parametrize(("text", "secret"), SECRETS)
def test_secrets_are_cut(exports, field, text, secret):
    (cell,) = exports.imported("deepeval", run_of(**{field: text.format(secret)})).column(field)
    assert "[redacted]" in cell
    assert not any(secret[start : start + 5] in cell for start in range(len(secret) - 4))


@pytest.mark.parametrize(
    "text",
    [
        "The key point: it is task-oriented, and uses sk-learn.\nIt lacks basic understanding.",
        "See https://example.invalid/home/page and GET /users/42, which gpt-4o-mini-2024-07-18 invented.",
        "Used 12 tokens in Asia; internationalisation_settings is 123456789012345678901234.",
    ],
)
def test_ordinary_words_stay(exports, text):
    assert exports.imported("deepeval", run_of(reason=text)).column("reason") == [text]


def test_shortening_never_leaves_half_a_key(exports):
    for padding in ("x " * 995, "x " * 1245, "/home/" + "a" * 2483 + " "):
        table = exports.imported("deepeval", run_of(reason=padding + "sk-" + "Ab12" * 12 + " and more" * 99))
        assert "sk-" not in table.text and len(table.rows[0]["reason"]) <= 2001


def test_a_traceback_is_reduced_to_its_message(exports):
    error = 'Failed: Traceback (most recent call last):\n  File "/srv/j.py", line 1\n    go()\nKeyError: 3\n'
    assert exports.imported("deepeval", run_of(error=error)).column("error") == ["Failed: KeyError: 3"]


def test_models_and_ids_hold_no_home_folder(exports):
    assert "someone" not in exports.imported("deepeval", run_of(evaluationModel="hf//home/someone/m")).text
    said = exports.refused("deepeval", run_of("/home/someone/case.txt"), code="usage")
    assert "--id content" in said and "someone" not in said


def test_no_cell_starts_a_formula(exports):
    (row,) = exports.imported("deepeval", run_of("@a", reason="=1+1")).rows
    assert (row["id"], row["reason"]) == ("'@a", "'=1+1")


def test_half_a_surrogate_pair_is_read(exports):
    assert exports.imported("deepeval", run_of(reason="cut \ud83d")).totals == {"fail": 1}


def test_a_line_past_the_limit(exports):
    said = exports.refused("openai-evals", b"{}\n" + b" " * (limits.ROW_BYTES + 1), code="limit-exceeded")
    assert "export.json:2: " in said and "16 MiB" in said


@pytest.mark.parametrize(("limit", "value"), [("TABLE_ROWS", 3), ("TABLE_BYTES", 1000)])
@pytest.mark.parametrize(
    "source", [("promptfoo", "replay.jsonl"), ("inspect", "replay.eval"), ("deepeval", "replay.json")]
)
def test_a_file_past_a_limit(exports, monkeypatch, limit, value, source):
    monkeypatch.setattr(limits, limit, value)
    assert "limit" in exports.refused(*source, code="limit-exceeded")


@pytest.mark.skipif(sys.platform == "win32", reason="the fuzzer needs SIGALRM")
def test_a_second_of_fuzzing():
    fuzzer = [sys.executable, PROJECT / "benchmarks/fuzz_importers.py", "--seconds", "1"]
    done = subprocess.run(fuzzer, capture_output=True, text=True)
    assert done.returncode == 0 and " 0 faults" in done.stdout, done.stdout + done.stderr


def test_nesting_that_parses_and_cannot_be_written_back(exports):
    """The fuzzer found a few depths that the parser bears and the encoder does not."""
    row = '{"success": true, "vars": {"a": %s}, "gradingResult": {"componentResults": [%s]}}'
    grade = '{"pass": true, "assertion": {"type": "equals"}}'
    limit = sys.getrecursionlimit()
    for depth in range(limit - 150, limit):
        result = exports.run("promptfoo", (row % ("[" * depth + "]" * depth, grade)).encode())
        assert result.status == 0 or "nested too deeply" in result.err
