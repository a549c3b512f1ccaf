import json
from hashlib import sha256

import pytest

JUDGED = ["pass", "fail", "", ""]


@pytest.fixture
def file(exports):
    return exports.load("promptfoo", "replay.json")


def rows_of(file):
    return file["results"]["results"]


@pytest.mark.parametrize("name", ["several.json", "several-0.121.json"])
@pytest.mark.parametrize(
    ("metric", "verdicts"),
    [
        ("correct", JUDGED),
        ("both", JUDGED),
        ("factuality", JUDGED),
        ("model-graded-closedqa", JUDGED),
        ("negated", ["fail", "pass", "", ""]),
        ("not-llm-rubric", ["fail", "pass", "", ""]),
        ("javascript", ["pass", "pass", "pass", ""]),
        ("contains", ["pass"] * 4),
    ],
)
def test_each_kind_of_assertion_breaks_as_an_error(exports, name, metric, verdicts):
    table = exports.imported("promptfoo", name, "--arm", 2, "--metric", metric, "--id", "metadata.case")
    assert table.column("verdict") == verdicts
    assert [bool(row.get("error")) for row in table.rows] == [not verdict for verdict in verdicts]
    assert "node_modules" not in table.text and "sk-stub" not in table.text


def test_a_weight_of_zero_is_not_a_pass(exports):
    table = exports.imported("promptfoo", "several.json", "--arm", 1, "--metric", "unweighted", "--id", "case")
    assert table.column("score") == ["1.0", "0.0", "", ""]
    assert "verdict" not in table.rows[0]


def test_arms_and_metrics_are_listed(exports):
    assert "2 for `echo [1]: Answer: {{output}}`" in exports.refused("promptfoo", "several.json", code="usage")
    said = exports.refused("promptfoo", "several.json", "--arm", 1, "--metric", "llm-rubric", code="usage")
    assert "`correct` or `unweighted`" in said


def test_sorted_keys_do_not_turn_fails_into_errors(exports):
    data = json.dumps(exports.load("promptfoo", "several.json"), sort_keys=True).encode()
    table = exports.imported("promptfoo", data, "--arm", 1, "--metric", "factuality", "--id", "case")
    assert table.column("verdict") == JUDGED


def test_a_judge_may_speak_of_errors(exports, file):
    rows_of(file)[2]["gradingResult"]["componentResults"][0]["reason"] = "API error: it is never handled."
    assert exports.imported("promptfoo", file).totals == {"pass": 3, "fail": 3, "error": 4}


def test_row_order_and_absent_repeat_numbers_change_nothing(exports, file):
    rows_of(file).reverse()
    for row in rows_of(file):
        del row["repeatIndex"]
    assert exports.imported("promptfoo", file).text == exports.imported("promptfoo", "replay.json").text


def test_vanished_rows(exports, file):
    del rows_of(file)[-2:]
    assert "counts 10 results and holds 8" in exports.refused("promptfoo", file)
    assert len(exports.imported("promptfoo", file, "--allow-incomplete").rows) == 8
    lines = exports.load("promptfoo", "replay.jsonl")
    lines.sort(key=lambda row: row["testIdx"])
    assert "`down` has 1 run" in exports.refused("promptfoo", tuple(lines[:-1]))
    assert "skips 2 of the tests" in exports.refused("promptfoo", (*lines[:2], *lines[4:]))
    assert "looks whole" in exports.imported("promptfoo", tuple(lines[:-2])).said


def test_two_cases_with_one_id_are_not_repeats(exports):
    assert "not repeats of one case" in exports.refused("promptfoo", "replay.json", "--id", "reference")


def test_identity_is_of_what_was_judged(exports, file):
    trimmed, regenerated = rows_of(file)[:2]
    trimmed["vars"]["output"] = "Paris.\n"
    regenerated["response"]["output"] = "Lyon."
    for row in (trimmed, regenerated):
        row["vars"] |= {"input": '{"country":"France"}', "output": "Paris.\n"}
    table = exports.imported("promptfoo", file)
    assert table.column("output_sha256")[:2] == [sha256(text).hexdigest() for text in (b"Paris.\n", b"Lyon.")]
    assert table.column("input_sha256")[:2] == ["", ""]
    assert "differs between the repeats of 1 case" in table.said


def test_the_model_is_the_judges_and_a_configured_key_is_cut(exports, file):
    for row in rows_of(file):
        row["testCase"]["options"]["provider"] = {"id": "vendor:small", "config": {"apiKey": "opensesame"}}
        row["error"] = "Nobody knows opensesame"
    table = exports.imported("promptfoo", file)
    assert table.rows[0]["model"] == "vendor:small"
    assert "Nobody knows [redacted]" in table.text
    assert "cost" not in table.rows[0] and "latency" not in table.rows[0]


def test_two_assertions_of_one_name_are_not_blended(exports, file):
    for row in rows_of(file)[:8]:
        parts = row["gradingResult"]["componentResults"]
        parts.append({"pass": False, "score": 0, "assertion": parts[0]["assertion"]})
    assert "`correct#1` or `correct#2`" in exports.refused("promptfoo", file, code="usage")
    assert exports.imported("promptfoo", file, "--metric", "correct#2").totals == {"fail": 8, "error": 2}


def test_a_judge_that_always_threw(exports):
    lines = tuple(row for row in exports.load("promptfoo", "replay.jsonl") if row["vars"]["id"] == "down")
    assert "The first error is `Error: 401 for key [redacted]" in exports.refused("promptfoo", lines)


def test_the_steps_of_a_custom_assertion_are_not_metrics(exports, file):
    assertion = {"type": "javascript", "metric": "custom"}
    for count, row in enumerate(rows_of(file)[:8]):
        steps = [{"pass": True, "score": 1}] * (count % 3)
        whole = {"pass": False, "score": 0, "assertion": assertion, "componentResults": steps}
        row["gradingResult"]["componentResults"] = [whole, *(step | {"assertion": assertion} for step in steps)]
    assert exports.imported("promptfoo", file).totals == {"fail": 8, "error": 2}


@pytest.mark.parametrize(
    ("kind", "model"), [("agent-rubric", "a:chat"), ("trajectory:goal-success", "a:chat"), ("similar:dot", "a:embed")]
)
def test_a_judge_may_have_a_provider_for_each_type_of_call(exports, file, kind, model):
    for row in rows_of(file)[:8]:
        row["testCase"]["options"]["provider"] = {"text": {"id": "a:chat"}, "embedding": "a:embed"}
        row["gradingResult"]["componentResults"][0]["assertion"]["type"] = kind
    assert exports.imported("promptfoo", file).rows[0]["model"] == model


def test_a_pass_with_the_score_zero_is_an_error(exports, file):
    rows_of(file)[0]["gradingResult"]["componentResults"][0] |= {"pass": True, "score": 0}
    table = exports.imported("promptfoo", file)
    assert table.totals == {"error": 5, "pass": 2, "fail": 3}
    assert "1 result passed with the score 0" in table.said
