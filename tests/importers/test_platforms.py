"""MLflow and Langfuse, whose one export holds the judge's answers and people's."""

import copy
import re
import shlex

import pytest


def verdicts(table):
    return {row["id"]: row["verdict"] or "error" for row in table.rows}


def test_mlflow_repeats_and_both_ways_of_breaking(exports):
    table = exports.imported("mlflow", "replay.jsonl")
    assert table.totals == {"yes": 3, "no": 3, "error": 4}
    assert {row["id"] for row in table.rows if row["error"]} == {"garbled", "down"}
    assert set(table.column("model")) == {"stub-judge", ""}


def test_mlflow_gives_the_judge_no_credit_for_peoples_corrections(exports):
    table = exports.imported("mlflow", "reviewed.jsonl")
    assert verdicts(table) == {"007": "yes", "wrong": "error", "garbled": "error", "down": "error"}
    assert "edited afterwards" in table.text


def test_mlflow_labels_are_each_persons_last_word_and_no_expectation(exports):
    table = exports.imported("mlflow", "reviewed.jsonl", "--labels")
    assert [(row["id"], row["rater_1"], row["rater_2"]) for row in table.rows] == [
        ("007", "no", ""),
        ("down", "no", "no"),
    ]
    assert "example.invalid" not in table.text and "no fair sample" in table.said
    assert "no answers from people" in exports.refused("mlflow", "replay.jsonl", "--labels")


def test_mlflow_runs_over_the_same_traces_are_not_blended(exports):
    traces = exports.load("mlflow", "reviewed.jsonl")[:1]
    assessments = traces[0]["info"]["assessments"]
    again = copy.deepcopy(assessments[0]) | {"assessment_id": "a", "valid": True, "feedback": {"value": "no"}}
    again["metadata"]["mlflow.assessment.sourceRunId"] = "later"
    assessments.append(again)
    assert "2 for `the run later`" in exports.refused("mlflow", traces, code="usage")
    assert verdicts(exports.imported("mlflow", traces, "--arm", 2)) == {"007": "no"}


def test_langfuse_keeps_the_judge_and_people_apart(exports):
    judged = verdicts(exports.imported("langfuse", "scores.jsonl"))
    assert judged == {"007": "true", "wrong": "false", "wavering": "true", "garbled": "error", "down": "error"}
    labels = exports.imported("langfuse", "scores.jsonl", "--labels")
    assert [row["id"] for row in labels.rows if row["reference"] == "true"] == ["007", "wavering"]
    assert len(labels.rows) == 5 and "rater-1" not in labels.text


@pytest.mark.parametrize("side", [(), ("--labels",)])
def test_langfuse_scores_of_unknown_origin_are_taken_only_by_name(exports, side):
    pages = exports.load("langfuse", "scores.jsonl")
    page = pages[1] | {"data": [score for score in pages[1]["data"] if score["source"] == "API"]}
    assert "`thumb [API]`" in exports.refused("langfuse", page, *side, code="usage")
    assert exports.imported("langfuse", page, *side, "--metric", "thumb [API]").column("id") == ["007"]


def test_langfuse_exports_that_would_mislead(exports):
    first, last = exports.load("langfuse", "scores.jsonl")
    assert "further pages" in exports.refused("langfuse", first)
    assert "several scores" in exports.refused("langfuse", [first, last | {"data": [first["data"][0] | {"id": "x"}]}])
    del first["data"][0]["subject"]
    assert "fields=subject" in exports.refused("langfuse", [first, last])


def test_langfuse_before_version_3(exports):
    score = {"id": "s", "name": "tone", "source": "EVAL", "traceId": "t", "value": 0}
    for data_type, word, expected in [("BOOLEAN", "False", "false"), ("CATEGORICAL", "rude", "rude")]:
        page = {"data": [score | {"dataType": data_type, "stringValue": word}], "meta": {"totalItems": 1}}
        assert verdicts(exports.imported("langfuse", page)) == {"t": expected}
    assert "counts 2 scores" in exports.refused("langfuse", page | {"meta": {"totalItems": 2}})


def test_from_one_langfuse_export_to_a_verdict(repo, exports):
    export = exports.path("langfuse", "scores.jsonl")
    told = repo.run("init", "--task", "t", "--cases", export, "--candidate", export)
    for line in re.findall(r"`evalgate (import [^`]+)`", told.err):
        assert repo.run(*shlex.split(line)).status == 0
    tables = ("--cases", "evidence/t/cases.csv", "--candidate", "evidence/t/results.csv")
    assert repo.run("init", "--task", "t", *tables, "--fail", "false").status == 0
    recall = repo.check()["comparisons"][0]["metrics"]["recall"]["candidate"]
    assert (recall["count"], recall["total"], recall["errors"]) == (1, 3, 2)


def test_several_metrics_become_criteria(exports):
    def case(name, *passed):
        metrics = [{"name": n, "success": p, "score": float(p)} for n, p in zip(("Safe", "Kind"), passed, strict=True)]
        return {"name": name, "input": name, "metricsData": metrics}

    file = {"testCases": [case("a", True, False), case("b", False, False)]}
    table = exports.imported("deepeval", file, "--metric", "Safe", "--metric", "Kind")
    assert [(row["id"], row["criterion"], row["verdict"]) for row in table.rows] == [
        ("a", "Safe", "pass"),
        ("a", "Kind", "fail"),
        ("b", "Safe", "fail"),
        ("b", "Kind", "fail"),
    ]
