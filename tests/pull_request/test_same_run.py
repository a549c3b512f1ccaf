"""The rule of provenance, on two tables."""

import io
import json

import numpy as np
import pytest
from scenario import judged, make_cases, with_column
from support import as_csv

from evalgate.evidence.layout import results_layout
from evalgate.evidence.table_cache import TableCache
from evalgate.model.comparison import Arm, Comparison
from evalgate.model.config import Origin, Record, Terms
from evalgate.model.policy import Policy
from evalgate.model.source import Source
from evalgate.model.task import ResultColumns, Task
from evalgate.records.same_run import ResultsFile, copied_cases

TASK = Task("cases.csv", "p", values={"fail": ["refused"]})
CASES = make_cases()
OLD = with_column(
    with_column(judged(CASES, 2), "reason", "because {}".format), "latency", lambda row: f"{row / 200:.3f}"
)


def copied(new, old=OLD, old_name="old.csv", columns=ResultColumns()):  # noqa: B008
    terms = Terms("t", TASK, Policy(), Origin(""), Origin(""))
    layout = results_layout(terms, Record("c", Comparison("t", Arm(columns=columns)), Origin("")), "candidate")

    def file(name, rows):
        content = (rows if isinstance(rows, str) else as_csv(rows)).encode()
        return ResultsFile(Source(name, name, len(content), lambda: io.BytesIO(content)), layout)

    count = len(new.splitlines()) - 1 if isinstance(new, str) else len(new)
    return copied_cases(TableCache(), TASK, file("new.csv", new), np.ones(count, bool), file(old_name, old))


def edited(column, edit, rows=200):
    return [row | {column: edit(row[column])} if index < rows else row for index, row in enumerate(OLD)]


COPIES = {
    "sorted": OLD[::-1],
    "numbers saved again": edited("latency", float),
    "decimal commas": as_csv(OLD).replace(",", ";").replace(".", ","),
    "capitals": edited("verdict", str.upper),
    "another spelling": edited("verdict", lambda word: word.replace("fail", "refused")),
    "a header renamed": as_csv(OLD).replace("reason", "explanation"),
    "a column added": with_column(OLD, "run_at", str),
    "a column dropped": judged(CASES, 2),
    "a column emptied": edited("reason", lambda _: ""),
    "1% of a column edited": edited("reason", lambda _: "edited", rows=2),
    "rows added": OLD + [{"id": f"n{number}", "verdict": "pass"} for number in range(900)],
    "each row repeated": [row | {"repeat": repeat} for row in OLD for repeat in (1, 2)],
}
NEW_RUNS = {
    "one other answer": edited("verdict", lambda _: "review", rows=1),
    "over 1% of other reasons": edited("reason", lambda _: "edited", rows=3),
    "other times": edited("latency", lambda text: float(text) + 0.001),
    "errors only": edited("verdict", lambda _: ""),
    "a few cases in common": OLD[:20],
}


@pytest.mark.parametrize("form", COPIES)
def test_a_copy(form):
    assert copied(COPIES[form]) == 200


def test_a_copy_without_a_removed_case():
    assert copied(OLD[:-1]) == 199


@pytest.mark.parametrize("form", NEW_RUNS)
def test_a_new_run(form):
    assert copied(NEW_RUNS[form]) == 0


@pytest.mark.parametrize(("digits", "cases"), [(15, 200), (3, 0)])
def test_scores_that_a_spreadsheet_has_rounded(digits, cases):
    scores = [{"id": case["id"], "score": 1 / (index + 3)} for index, case in enumerate(CASES)]
    assert copied([row | {"score": f"{row['score']:.{digits}g}"} for row in scores], scores) == cases


@pytest.mark.parametrize(("edited_row", "cases"), [(None, 12_000), (5, 0), (11_999, 0)])
def test_a_large_run_is_told_by_any_of_its_rows(edited_row, cases):
    old = [{"id": number, "verdict": "pass", "reason": "long " * 20} for number in range(12_000)]
    new = [row | {"verdict": "fail"} if row["id"] == edited_row else row for row in old]
    assert copied(new[::-1], old) == cases


LONG = [{"id": f"case-{row}", "verdict": "pass" if row % 3 else "fail"} for row in range(4000)]


@pytest.mark.parametrize("row", [0, 3999])
def test_one_other_answer_anywhere_in_a_long_file_makes_another_run(row):
    assert copied(LONG[::-1], LONG) == 4000
    assert copied([*LONG[:row], LONG[row] | {"verdict": "review"}, *LONG[row + 1 :]], LONG) == 0


def test_a_copy_is_found_though_a_named_column_starts_far_down():
    rows = [row | {"why": "No."} if index > 3900 else row for index, row in enumerate(LONG)]
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    new = [{"why": ""} | row for row in rows]
    assert copied(new, lines, "old.jsonl", ResultColumns(reason="why")) == 4000
