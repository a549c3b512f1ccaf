"""`run` keeps a row in a form of its own, so it must first find in it all that `check` would."""

import json

import pytest

from evalgate.evidence.vocabulary import Vocabulary
from evalgate.model.task import Columns, Task
from evalgate.running.answers import AnswerReader


@pytest.mark.parametrize(
    ("more", "is_error"),
    [
        ({"meta": {"parse_error": True}}, True),
        ({"grade": {"verdict": "fail", "status": "timeout"}}, True),
        ({"meta": {"parse_error": False}}, False),
        ({"application": {"status": "error"}}, False),
    ],
)
def test_a_nested_failure_flag_is_never_a_verdict(more, is_error):
    task = Task("cases.csv", "p", columns=Columns(verdict="grade.verdict"))
    reader = AnswerReader(task, Vocabulary(task, []))
    sound = {"id": "c1", "grade": {"verdict": "fail"}}
    rows = reader.standard_rows([sound, sound | more])
    assert [reader.answer([row]).error is not None for row in rows] == [False, is_error]


@pytest.mark.parametrize("more", [{"final": "maybe"}, {"attempt": "second"}, {"attempt": 1.5}, {"attempt": -1}])
def test_a_cell_that_check_would_refuse_becomes_an_error(more):
    task = Task("cases.csv", "p")
    reader = AnswerReader(task, Vocabulary(task, []))
    answer = reader.answer(reader.standard_rows([{"verdict": "fail"} | more]))
    assert answer.error
    assert json.loads(answer.rows).keys() == {"verdict", "error"}
