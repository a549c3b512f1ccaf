"""Ids of several columns, sheets with no id, and a row for each rater."""

import random

import pytest
from scenario import judged, make_cases, measure, only, set_up, with_column
from support import codes, findings

CASES = make_cases()
ROWS = judged(CASES, missed=10)


def caught(comparison):
    recall = comparison["metrics"]["recall"]["candidate"]
    return recall["count"], recall["total"]


def without_id(rows):
    return [{key: cell for key, cell in row.items() if key != "id"} for row in rows]


def by_turn(rows):
    return with_column(with_column(without_id(rows), "chat", lambda i: f"chat{i // 4}"), "turn", lambda i: i % 4)


TWO = {"columns": {"id": ["chat", "turn"]}}


def test_an_id_of_two_columns(memory):
    comparison = measure(memory, by_turn(CASES), by_turn(ROWS)[::-1], task=TWO)
    assert caught(comparison) == (90, 100)
    assert comparison["changes"]["cases"][1]["id"] == "chat0/1"
    assert "`chat`" in only([item for item in comparison["findings"] if item["code"] == "possible-grouping"])["message"]


def test_results_and_exclusions_may_give_the_id_joined(memory):
    rows = with_column(ROWS, "id", lambda index: f"chat{index // 4}/{index % 4}")
    keys = {"policy": {"max_excluded": 0.1}, "comparison": {"exclusions": [{"id": "chat0/1", "reason": "Gone."}]}}
    assert caught(measure(memory, by_turn(CASES), rows, task=TWO, **keys)) == (90, 99)


def test_a_missing_part_of_the_id_is_named(memory):
    rows = [{"chat": row["chat"], "verdict": row["verdict"]} for row in by_turn(ROWS)]
    assert "`turn`" in only(findings(set_up(memory, by_turn(CASES), rows, task=TWO).check()))["message"]


@pytest.mark.parametrize("respelt", ["{}.0", "00{}"])
def test_ids_that_a_tool_rewrote_are_explained(memory, respelt):
    cases, rows = with_column(CASES, "id", lambda i: i + 1), with_column(ROWS, "id", lambda i: respelt.format(i + 1))
    found = {item["code"]: item for item in findings(set_up(memory, cases, rows).check())}
    assert "`1.0` is not `1`" in found["unplanned-case"]["fix"]


SHEET = without_id([case | row for case, row in zip(CASES, ROWS, strict=True)])
NUMBERED = {"columns": {"id": "#row"}}


def test_one_sheet_with_no_id(memory):
    keys = {"comparison": {"candidate": {"path": "cases.csv"}}}
    assert "#row" in only(findings(set_up(memory, SHEET, ROWS, **keys).check()))["fix"]
    comparison = measure(memory, SHEET, ROWS, task=NUMBERED, **keys)
    assert (caught(comparison), comparison["changes"]["cases"][0]["id"]) == ((90, 100), "1")


def test_another_file_pairs_by_position_only_with_a_witness(memory):
    assert codes(set_up(memory, SHEET, without_id(ROWS), task=NUMBERED).check()) == {"identity-mismatch"}
    rerun = with_column(SHEET, "reason", lambda _: "Again.")
    assert caught(measure(memory, SHEET, rerun, task=NUMBERED)) == (90, 100)
    assert codes(set_up(memory, SHEET, rerun[1:] + rerun[:1], task=NUMBERED).check()) == {"identity-mismatch"}
    cases, rows = (with_column(table, "text", str) for table in (SHEET, without_id(ROWS)))
    assert caught(measure(memory, cases, rows, task=NUMBERED)) == (90, 100)
    assert codes(set_up(memory, cases, rows[::-1], task=NUMBERED).check()) == {"identity-mismatch"}


def rated(rows):
    """Three raters, of whom the first is always wrong and the third skips a case."""
    other = {"pass": "fail", "fail": "pass"}
    table = [row | {"annotator": "a", "reference": other[row["reference"]]} for row in rows]
    table += [row | {"annotator": "b"} for row in rows] + [row | {"annotator": "c"} for row in rows[:-1]]
    random.Random(1).shuffle(table)
    return table


RATERS = {"columns": {"rater": "annotator"}}


def test_raters_rows_vote_and_add_no_support(memory):
    assert "rater: NAME" in only(findings(set_up(memory, rated(CASES), ROWS).check()))["fix"]
    comparison = measure(memory, rated(CASES), ROWS, task=RATERS)
    assert caught(comparison) == (90, 100)
    assert (comparison["cohort"]["units"], comparison["cohort"]["unresolved_references"]) == (200, 1)


def test_raters_scores_are_averaged(memory):
    cases = [{"id": "x", "rater": "a", "reference": 1}, {"id": "x", "rater": "b", "reference": 4}]
    keys = {"task": {"kind": "score", "scale": [1, 5]}, "rules": {"absolute_error": {"ceiling": 1}}}
    comparison = measure(memory, cases, [{"id": "x", "score": 3}], **keys)
    assert comparison["metrics"]["absolute_error"]["candidate"]["estimate"] == 0.5


def test_one_sheet_may_repeat_the_answer_on_each_raters_row(memory):
    sheet = rated([case | row | {"cost": 1} for case, row in zip(CASES, ROWS, strict=True)])
    keys = {"task": RATERS, "comparison": {"candidate": {"path": "cases.csv"}}}
    comparison = measure(memory, sheet, ROWS, **keys)
    assert (caught(comparison), comparison["spend"]) == ((90, 100), 200)
    sheet[0]["verdict"] = "review"
    assert codes(set_up(memory, sheet, ROWS, **keys).check()) == {"duplicate-result"}


def test_a_rater_votes_once_and_only_the_label_may_differ(memory):
    cases = rated(with_column(CASES, "group", str))
    assert codes(set_up(memory, [*cases, cases[0]], ROWS, task=RATERS).check()) == {"duplicate-case"}
    cases[0]["group"] = "other"
    assert codes(set_up(memory, cases, ROWS, task=RATERS).check()) == {"identity-mismatch"}
