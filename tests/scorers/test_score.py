import codecs
import csv
import hashlib
import json
import random

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support import evalgate, shared

from evalgate.config.schemas import output_schema
from evalgate.model import limits
from evalgate.model.score import ScoreSummary
from evalgate.scorers.coverage import pair
from evalgate.scorers.envelope import MANIFEST, Envelope

TWO = [("a", "x"), ("b", "y")]


def refusal(result):
    """The findings' codes, once it is sure that there was no score."""
    assert (result.status, result.json["decision"], result.json["accepted"]) == (2, "invalid_input", False)
    assert result.json["benchmark"] not in result.json
    assert result.json["passed"] is None
    return sorted(item["code"] for item in result.json["findings"])


@pytest.mark.parametrize(
    ("name", "candidate", "status", "decision", "value"),
    [
        ("accepted", "agent-v12", 0, "accepted", 1.0),
        ("rejected", "agent-v12", 1, "rejected", 0.5),
        ("incomplete", "agent-v12", 2, "invalid_input", "absent"),
        ("duplicate", "agent-v12", 2, "invalid_input", "absent"),
        ("accepted", "agent-v13", 2, "invalid_input", "absent"),
    ],
)
def test_polyaxons_published_example(name, candidate, status, decision, value):
    manifest, predictions = shared("data/polyaxon/manifest.json"), shared(f"data/polyaxon/{name}.json")
    files = ("--manifest", manifest, "--predictions", predictions)
    terms = ("--candidate-revision", candidate, "--minimum-score", "0.90")
    result = evalgate("score", "exact_match@1", *files, *terms, "--format", "json")
    summary = result.json
    assert (result.status, summary["decision"], summary.get("exact_match", "absent")) == (status, decision, value)
    assert summary["accepted"] is (status == 0)
    assert summary["dataset_revision"] == "ticket-routing-v1"
    assert summary["manifest_sha256"] == hashlib.sha256(manifest.read_bytes()).hexdigest()
    assert summary["predictions_sha256"] == hashlib.sha256(predictions.read_bytes()).hexdigest()
    jsonschema.validate(summary, output_schema(ScoreSummary))


def test_expected_values_in_the_predictions_are_ignored(score):
    wrong = [{"id": "a", "actual": "z", "expected": "z"}]
    result = score([("a", "x")], {"candidate_revision": "v1", "records": wrong, "cases": wrong})
    assert (result.status, result.json["exact_match"]) == (1, 0)


@pytest.mark.parametrize(
    ("cases", "records", "codes"),
    [
        (TWO, [*TWO, ("c", "z")], ["unplanned-case"]),
        (TWO, [], ["missing-result"]),
        ([], [], ["unreadable-table"]),
        ([("007", "x")], [(7, "x")], ["missing-result", "unplanned-case"]),
        (TWO[:1] * 2, TWO[:1] * 2, ["duplicate-case", "duplicate-result"]),
        (TWO[:1] * 2, TWO, ["duplicate-case", "unplanned-case"]),
        ([("", "x")], [(" ", "x")], ["unreadable-value"] * 2),
        ([(True, "x")], [(None, "x")], ["unreadable-value"] * 2),
        (TWO, {"candidate_revision": "v1", "records": ["a", None]}, ["missing-result", "unreadable-value"]),
        (TWO[:1], {"candidate_revision": "v1", "records": [{"id": "a"}]}, ["unreadable-value"]),
        (TWO[:1], {"records": [{"id": "a", "actual": "x"}]}, ["missing-key"]),
        (TWO, {"candidate_revision": "v2", "records": []}, ["missing-result", "revision-mismatch"]),
        (
            TWO[:1],
            {"candidate_revision": "v1", "dataset_revision": "d0", "records": [{"id": "a", "actual": "x"}]},
            ["revision-mismatch"],
        ),
        (
            {"dataset_revision": "d", "evaluator_revision": "other@1", "cases": [{"id": "a", "expected": "x"}]},
            TWO[:1],
            ["revision-mismatch"],
        ),
        (b"", b"[1]", ["missing-key", "unreadable-table"]),
        (b'{"cases": [', b"\x1f\x8b\x08\xff\xfe", ["unreadable-table"] * 2),
        pytest.param(b"[" * 100_000, b"1" * 5000, ["unreadable-table"] * 2, id="deep-and-long"),
        (TWO[:1], b'{"candidate_revision":"v1","records":[{"id":"a","actual":"z","actual":"x"}]}', ["duplicate-key"]),
    ],
)
def test_invalid_input_gets_no_score_and_no_results(score, tmp_path, cases, records, codes):
    assert refusal(score(cases, records, "--results", "results.csv", minimum="0")) == codes
    assert not (tmp_path / "results.csv").exists()


def test_a_finding_has_a_count_and_the_first_ids_with_their_lines(score, tmp_path):
    result = score([(f"c{n}", 'a "quoted" ] text') for n in range(9)], [("c1", "x"), ("c1", "x"), ("d", "x")])
    missing = next(item for item in result.json["findings"] if item["code"] == "missing-result")
    lines = (tmp_path / "manifest.json").read_text().splitlines()
    assert missing["count"] == 8
    assert [lines[item["line"]].strip() for item in missing["examples"]] == [f'"id": "c{n}",' for n in (0, 2, 3, 4, 5)]
    assert result.json["coverage"] == {
        "cases": 9,
        "records": 3,
        "covered": 0,
        "missing": 8,
        "duplicate": 1,
        "unexpected": 1,
    }


@given(st.lists(st.sampled_from("abcd"), max_size=4), st.lists(st.sampled_from("abcd"), max_size=4))
def test_cases_are_paired_exactly_when_each_id_appears_once_on_both_sides(planned, answered):
    findings = []
    files = [{"dataset_revision": "d", "cases": [{"id": id_} for id_ in ids]} for ids in (planned, answered)]
    order, _ = pair(*(Envelope("f", json.dumps(file).encode(), MANIFEST, findings) for file in files))
    assert bool(findings) != (sorted(planned) == sorted(answered) == sorted(set(planned)))
    assert findings or [answered[row] for row in order] == planned


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace('"7"', "7").encode(),
        lambda text: text.replace('"7"', "7.0").encode(),
        lambda text: text.replace('"7"', '" 7 ", "latency": NaN, "note": "\\ud83d \\u003a"').encode(),
    ],
)
def test_a_file_as_tools_really_save_it_scores_the_same(score, saved):
    text = '{"candidate_revision": "v1",\n"records": [{"id": "b", "actual": "z"},\n{"id": "7", "actual": "É"}]}'
    result = score([("7", "é"), ("b", "y")], saved(text), "--results", "results.csv")
    assert (result.json["exact_match"], result.json["failures"][0]["id"]) == (0.5, "b")


@pytest.mark.parametrize(
    ("minimum", "status"), [("0.7", 0), ("70%", 0), ("0", 0), ("0.70000000000000001", 1), ("1", 1)]
)
def test_a_score_at_the_minimum_is_accepted(score, minimum, status):
    cases = [(n, "x") for n in range(10)]
    assert score(cases, [(n, "xy"[n >= 7]) for n in range(10)], minimum=minimum).status == status


@pytest.mark.parametrize("minimum", ["nan", "-0.1", "90", "0,9", "inf", "%", "1e999999999", "1_0%"])
def test_a_minimum_that_is_no_share_is_refused(score, minimum):
    result = score(TWO, TWO, minimum=minimum)
    assert result.status == 2
    assert "not a score from 0 to 1" in result.err


def test_a_near_miss_does_not_read_as_the_minimum(score):
    cases = [(n, "x") for n in range(3)]
    text = score(cases, [(0, "x"), (1, "x"), (2, "y")], minimum="0.667", shown="text").out
    assert "scores 66.67% " in text
    assert "minimum is 66.7%" in text


def test_only_a_rejection_can_be_made_to_exit_zero(score):
    rejected = score(TWO, [("a", "x"), ("b", "z")], "--exit-zero-on-rejection")
    assert (rejected.status, rejected.json["decision"], rejected.json["accepted"]) == (0, "rejected", False)
    assert refusal(score(TWO, TWO[:1], "--exit-zero-on-rejection")) == ["missing-result"]
    assert score(TWO, TWO, "--exit-zero-on-rejection", "--output", "run.json/summary.json").status == 5


def test_invalid_input_replaces_an_earlier_summary(score, tmp_path):
    assert score(TWO, TWO, "--output", "summary.json").status == 0
    result = score(TWO, TWO, "--output", "summary.json", "--manifest", "gone.json", evaluator="exact_match")
    assert refusal(result) == ["missing-file", "usage"]
    assert "Did you mean `exact_match@1`?" in result.out
    assert json.loads((tmp_path / "summary.json").read_text()) == result.json


@pytest.mark.parametrize(
    "options",
    [
        ("--output", "./run.json"),
        ("--results", "t.csv", "--cases", "t.csv"),
        ("--cases", "t.csv", "--results", "t.xlsx"),
        ("--list",),
        ("--candidate-revision", " "),
    ],
)
def test_bad_usage_writes_nothing(score, tmp_path, options):
    assert score(TWO, TWO, *options).status == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["manifest.json", "run.json"]
    assert "records" in json.loads((tmp_path / "run.json").read_text())


def test_a_file_past_the_limit_is_refused_unread(score, tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(limits.SCORED_FILE_BYTES + 1)
    assert refusal(score(TWO, TWO, "--predictions", "huge.json")) == ["limit-exceeded"]


@pytest.mark.parametrize("is_complete", [True, False])
def test_text_from_files_stays_text(score, tmp_path, is_complete):
    hostile = "=`|\n::error::<img src=x> [a](b) ##[group]"
    files = [(hostile, {})], [(hostile, [hostile])] if is_complete else []
    result = score(*files, "--output", "s.md", "--results", "r.csv", evaluator="citations@1", shown="text")
    page = MarkdownIt("commonmark").enable("table").render((tmp_path / "s.md").read_text())
    assert "&lt;img" in page
    assert not any(markup in page for markup in ("<img", "<a "))
    assert not any(line.lstrip().startswith("::") or "##[" in line for line in result.out.splitlines())
    if is_complete:
        with (tmp_path / "r.csv").open(newline="") as file:
            assert next(csv.DictReader(file))["id"] == "'" + hostile


@pytest.mark.parametrize(
    "value",
    [b'{"required": ["a"], "required": []}', b'{"required": ["\xff"]}', b'{"required": [%b]}' % (b"1" * 5000)],
    ids=["repeated-key", "not-utf-8", "long-number"],
)
def test_a_fault_inside_a_value_is_found_on_its_line(score, value):
    manifest = b'{"dataset_revision": "d", "cases": [\n{"id": "a", "expected": %b},\n{"id": "b", "expected": %b}]}'
    result = score(manifest % (value, value), [("a", []), ("b", [])], evaluator="citations@1")
    assert refusal(result) == ["unreadable-value"]
    assert [item["line"] for item in result.json["findings"][0]["examples"]] == [2, 3]


def test_shuffled_records_meet_their_own_cases_across_batches(score):
    cases = [(n, f"answer {n}") for n in range(1234)]
    records = [(n, "wrong" if n % 500 == 499 else text) for n, text in cases]
    random.Random(1).shuffle(records)
    assert [item["id"] for item in score(cases, records).json["failures"]] == ["499", "999"]
    records[-1] = (records[-1][0], None)
    assert refusal(score(cases, records)) == ["unreadable-value"]


@pytest.mark.parametrize("further", [b"", b'"latency": 1,', b'"trace": {"id": 1},'])
@pytest.mark.parametrize(
    ("in_file", "in_record"),
    [
        (b"", b""),
        (b'"records": [],', b""),
        (b'"candidate_revision": "v0",', b""),
        (b"", b'"id": "b",'),
        (b"", b'"\\u0061ctual": "z",'),
    ],
)
def test_no_repeated_key_wins_silently(score, further, in_file, in_record):
    text = b'{%b "candidate_revision": "v1", "records": [{%b %b "id": "a", "actual": "x"}]}'
    findings = score(TWO[:1], text % (in_file, further, in_record)).json["findings"]
    assert [item["code"] for item in findings] == (["duplicate-key"] if in_file or in_record else [])


def test_a_run_with_no_decision_leaves_no_earlier_summary(score, tmp_path):
    both = [("a", "x")]
    assert score(both, both, "--output", "summary.json").status == 0
    assert score(both, both, "--output", "summary.json", "--results", "manifest.json/results.csv").status == 5
    assert (tmp_path / "summary.json").read_text() == ""
