"""A runner may write a failure flag only on the rows that broke, however far down those are."""

import pytest
from scenario import judged, make_cases, measure

CASES = make_cases(passes=200)[::-1]


@pytest.mark.parametrize(
    ("usual", "broken", "errors"),
    [
        ({"meta": {"tokens": 9}}, {"meta": {"parse_error": True}}, 30),
        ({}, {"metadata": {"status": "timeout"}}, 30),
        ({"judge": None}, {"judge": {"call": {"exception": "Boom"}}}, 30),
        ({}, {"grade": {"verdict": "fail", "parse_ok": False}}, 30),
        ({}, {"application": {"status": "error"}}, 0),
    ],
)
def test_a_nested_flag_that_the_first_rows_lack(repo, usual, broken, errors):
    rows = [{"id": row["id"], "grade": {"verdict": row["verdict"]}} for row in judged(CASES)]
    repo.write("new.jsonl", [row | usual for row in rows[:270]] + [row | broken for row in rows[270:]])
    candidate = {"path": "new.jsonl", "columns": {"verdict": "grade.verdict"}}
    comparison = measure(repo, CASES, comparison={"candidate": candidate})
    assert comparison["candidate"]["figures"]["errors"] == errors
    assert comparison["decision"] == ("inconclusive" if errors else "accepted")
