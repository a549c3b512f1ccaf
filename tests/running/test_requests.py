"""What a judge is sent, and the keys that its answers are kept under."""

import hashlib
import json

import pytest
from support import evalgate_process

from evalgate.evidence.layout import cases_layout, wants
from evalgate.evidence.mapped_table import MappedTable
from evalgate.running.questions import Questions
from evalgate.running.workplace import working_judge
from evalgate.tables.table import read_table

AWKWARD = [
    {"id": "plain", "input": "Request", "output": "Reply", "share %s": "en"},
    {"id": "é 1", "input": 'Größe\u2028"😀"\x7f', "output": "Half \ud83d", "share %s": 0.5},
    {"id": 7, "input": [{"role": "user"}], "output": "One\r\nTwo", "share %s": None},
    {"id": "blank", "input": "NA", "output": "", "share %s": True},
]


def project_with(memory, rows, columns=(), fields=None):
    judge = {"files": ["judge.py"], "run": "python judge.py"} | ({"fields": fields} if fields else {})
    task = {"cases": "cases.jsonl", "policy": "p", "judge": judge, "columns": dict(columns)}
    memory.write("evalgate.yaml", {"version": 1, "tasks": {"t": task}})
    memory.write("policies/p.yaml", {"requirements": {"recall": {"floor": 0.5}}})
    memory.write("judge.py", "")
    memory.write("cases.jsonl", rows)
    return memory.load().valid()


def table_of(project, most_rows=None):
    layout = cases_layout(project.terms("t"))
    return MappedTable(read_table(project.folder.source("cases.jsonl"), wants(layout), most_rows), layout, [])


def sent(project, rows=None, guesses=False):
    """The questions, and the lines that a judge would read."""
    questions, table = Questions(working_judge(project, "t")), table_of(project)
    if guesses:
        questions.guess_from(table_of(project, most_rows=1))
    questions.add(table, range(len(table.raw)) if rows is None else rows)
    with questions.requests.lines_of(list(questions)) as file:
        return list(questions), file.read().decode("ascii").splitlines()


def test_the_lines_hold_each_cell_as_it_was(memory):
    _, lines = sent(project_with(memory, AWKWARD, fields=["share %s"]))
    assert list(map(json.loads, lines)) == [row | {"id": str(row["id"])} for row in AWKWARD]


def test_the_keys_are_those_in_released_results(memory):
    """Other keys would make every team pay again for the answers that it has stored."""
    questions, _ = sent(project_with(memory, AWKWARD, fields=["share %s"]))
    assert [question.key for question in questions] == [
        "b2e15ee24f2ce9a9c4439fe88b0200fc",
        "8d96d6e0cecc2472cad5dcb15a71ac8f",
        "e32fe7d68649f5a27cd8cb202cfa9051",
        "09aa8daa42c3260cf82bc4f796553f91",
    ]


def test_each_text_has_its_digest_and_a_blank_has_none(memory):
    plain, *_, blank = sent(project_with(memory, AWKWARD))[0]
    assert json.loads(b"{%s}" % plain.digests[1:]) == {
        "input_sha256": hashlib.sha256(b"Request").hexdigest(),
        "output_sha256": hashlib.sha256(b"Reply").hexdigest(),
    }
    assert blank.digests == b""


def long_rows(**last):
    """More than the first block of a file holds."""
    rows = [{"id": f"c{number}", "chat": number // 2, "output": "Reply " * 50} for number in range(100)]
    return [*rows[:-1], rows[-1] | last]


@pytest.mark.parametrize("rows", [None, [3, 4, 99]])
@pytest.mark.parametrize(
    ("cases", "columns"),
    [
        (long_rows(), {}),
        (long_rows(input="A column that only the last row has"), {}),
        (long_rows(reply="The task's name goes before the standard one"), {"output": "reply"}),
        (long_rows(ticket="So it does for the id"), {"id": "ticket"}),
        (long_rows(), {"id": ["chat", "id"]}),
    ],
)
def test_a_guess_from_the_first_rows_changes_nothing(memory, cases, columns, rows):
    project = project_with(memory, cases, columns)
    guessed, guessed_lines = sent(project, rows, guesses=True)
    read, read_lines = sent(project, rows)
    assert guessed_lines == read_lines
    assert [(each.id, each.key, each.digests) for each in guessed] == [
        (each.id, each.key, each.digests) for each in read
    ]


def test_a_large_file_is_read_side_by_side_and_its_holdout_is_not_sent(new_shop):
    """In a process of its own, since one with threads does not fork."""
    cases = [
        {
            "id": f"c{number:03}",
            "reference": "pass" if number % 2 else "fail",
            "partition": "holdout" if number < 40 else "development",
            "output": f"{'Words ' * 4000}{number}",
        }
        for number in range(120)
    ]
    new_shop.write("cases.csv", cases)
    result = evalgate_process("run", "--phase", "development", cwd=new_shop.path, env={"CALLS": str(new_shop.log)})
    assert result.status == 0, result.text
    assert [entry["case"] for entry in new_shop.logged()] == [
        {"id": case["id"], "output": case["output"]} for case in cases[40:]
    ]


def test_a_wrong_guess_keeps_no_room_on_the_disk(memory):
    project = project_with(memory, long_rows(input="A column that only the last row has"))
    questions = Questions(working_judge(project, "t"))
    questions.guess_from(table_of(project, most_rows=1))
    questions.add(table_of(project), [3, 4])
    assert questions.requests.size == sum(question.size for question in questions)
