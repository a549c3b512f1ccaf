"""Tables as teams keep them. Every judge here catches 90 of 100 failures, and blocks 5 of 100 good cases."""

import csv
import json
import random
import re
import shlex

import pytest

ROWS = range(200)
CRITERIA = ["accurate", "polite", "on_topic"]


def human(row, words=("fail", "pass")):
    return words[row % 2]


def judge(row, words=("fail", "pass")):
    return words[(row + (row % 20 == 0 or row % 40 == 1)) % 2]


def counts(checked):
    return tuple(checked["metrics"][name]["candidate"]["count"] for name in ("recall", "false_block"))


def sheet(row_of):
    return {"sheet.csv": [row_of(row) for row in ROWS]}


def two(case_of, result_of, name="results.csv"):
    return {"cases.csv": [case_of(row) for row in ROWS], name: [result_of(row) for row in reversed(ROWS)]}


def raters(row_of):
    """The first rater is always wrong, and is outvoted."""
    return [row_of(row) | {"Annotator": who, "label": human(row + (who == "a"))} for row in ROWS for who in "abc"]


RESULTS = [{"id": f"c{row}", "verdict": judge(row)} for row in ROWS]
LABELS = [{"id": f"c{row}", "label": human(row)} for row in ROWS]
# The files, and the units that they hold.
SHAPES = {
    "an id of two columns": (
        two(
            lambda row: {"chat": f"h{row // 4}", "turn": row % 4, "lang": "en", "human_label": human(row)},
            lambda row: {"turn": row % 4, "chat": f"h{row // 4}", "lang": "en", "verdict": judge(row)},
        ),
        50,
    ),
    "one sheet with no id": (sheet(lambda row: {"text": f"t{row}", "human": human(row), "gpt4": judge(row)}), 200),
    "a good and a bad reply to each question": (
        sheet(lambda row: {"question_id": row // 2, "human": human(row), "says": judge(row), "ok": row % 2 == 1}),
        100,
    ),
    "a row for each rater": ({"cases.csv": raters(lambda row: {"id": f"c{row}"}), "results.csv": RESULTS}, 200),
    "raters and the judge in one sheet": (
        {"sheet.csv": raters(lambda row: {"trace_id": f"c{row}", "judge": judge(row)})},
        200,
    ),
    "more results than labels": (
        {"cases.csv": LABELS, "results.csv": RESULTS + [{"id": f"x{row}", "verdict": judge(row)} for row in ROWS]},
        200,
    ),
    "ids under unrelated names": (
        two(
            lambda row: {"id": row, "Ticket": f"T{row}", "Expert": human(row)},
            lambda row: {"id": 199 - row, "ref": f"T{row}", "says": judge(row)},
        ),
        200,
    ),
    "a topic called category": (
        two(lambda row: LABELS[row], lambda row: {"id": f"c{row}", "category": f"t{row % 7}", "rating": judge(row)}),
        200,
    ),
    "a nested answer beside the labels": (
        two(lambda row: LABELS[row], lambda row: LABELS[row] | {"rounds": [{"decision": judge(row)}]}, "run.jsonl"),
        200,
    ),
    "a copy of the labels before a few corrections": (
        two(lambda row: LABELS[row], lambda row: {"id": f"c{row}", "label": human(row + (row < 4)), "x": judge(row)}),
        200,
    ),
    "an instruction with an optional input": (
        two(
            lambda row: LABELS[row] | {"instruction": f"Do {row // 5}", "input": f"Text {row // 5}" * (row < 50)},
            lambda row: RESULTS[row],
        ),
        40,
    ),
    "an article under any name, and a reply that recurs": (
        two(
            lambda row: LABELS[row] | {"story": f"{'Once ' * 20}{row // 4}", "reply": f"{'No. ' * 20}{row % 11}"},
            lambda row: RESULTS[row],
        ),
        50,
    ),
    "labels and verdicts as maps": (
        {
            "cases.json": json.dumps({row["id"]: row["label"] for row in LABELS}),
            "results.json": json.dumps({row["id"]: row["verdict"] for row in RESULTS}),
        },
        200,
    ),
    "two files that share only the judged text": (
        two(
            lambda row: {"text": f"{'Words ' * 20}{row}", "label": human(row)},
            lambda row: {"text": f"{'Words ' * 20}{row}", "verdict": judge(row)},
        ),
        200,
    ),
    "labels by id": ({"cases.json": json.dumps({row["id"]: row for row in LABELS}), "results.csv": RESULTS}, 200),
}


def write(team, files):
    for name, content in files.items():
        team.write(name, content)
    names = list(files)
    return {"cases": names[0], "candidate": names[-1]}


@pytest.mark.parametrize("shape", SHAPES)
def test_no_flag_is_needed(team, shape):
    files, units = SHAPES[shape]
    checked = team.started(**write(team, files))
    assert (counts(checked), checked["cohort"]["units"]) == ((90, 5), units)
    assert "leaves out" not in team.told.out and "ok" not in team.task["columns"]["id"]


def test_a_copy_of_the_labels_is_never_offered(team):
    files = write(team, {"cases.csv": LABELS, "results.csv": [row | {"y": row["label"]} for row in LABELS]})
    assert "is a copy of the labels" in team.refused(**files)
    team.write("results.csv", [LABELS[row] | {"a": judge(row), "b": judge(row + 2)} for row in ROWS])
    assert "`--column COLUMN`: `a` or `b`." in team.refused()
    assert "copy of the labels" in team.refused("--column", "label")


def test_a_judge_that_is_always_right_is_taken(team):
    files = {"cases.csv": LABELS, "results.csv": [{"id": row["id"], "verdict": row["label"]} for row in LABELS]}
    assert counts(team.started(**write(team, files))) == (100, 0)


def test_row_numbers_join_two_files_only_when_asked(team):
    files = two(lambda row: {"idx": row, "label": human(row)}, lambda row: {"idx": row, "verdict": judge(row)})
    assert "`--id COLUMN`, which can be repeated: `idx`" in team.refused(**write(team, files))
    assert counts(team.started("--id", "idx")) == (90, 5)


def test_one_repeated_id_is_a_mistake_and_no_part_of_a_longer_id(team):
    files = {"cases.csv": [*LABELS, LABELS[0]], "results.csv": RESULTS}
    assert "cases.csv:202: error[duplicate-case]" in team.refused(**write(team, files))


def test_a_failure_flag_is_no_answer_and_no_detection(team):
    broke = [row % 10 == 2 for row in ROWS]
    rows = [
        {"id": f"c{row}", "score": 0 if broke[row] else judge(row, (1, 5)), "parse_error": broke[row]} for row in ROWS
    ]
    team.init(**write(team, {"cases.csv": LABELS, "results.jsonl": rows}))
    assert counts(team.check()["comparisons"][0]) == (70, 5)


def test_several_judges_in_one_table_get_the_command_that_takes_one(team):
    rows = [RESULTS[row] | {"judge": "a"} for row in ROWS] + [
        row | {"judge": "b", "verdict": "pass"} for row in RESULTS
    ]
    told = team.refused(**write(team, {"cases.csv": LABELS, "results.csv": rows}))
    assert team.run(*shlex.split(re.search(r"`evalgate (import [^`]+)`", told)[1])).status == 0
    assert counts(team.started(candidate="judge.csv")) == (90, 5)


def wide(pattern, answer):
    return [{"id": f"c{row}"} | {pattern.format(n): answer(row + i) for i, n in enumerate(CRITERIA)} for row in ROWS]


def long(criterion, column, answer):
    return [{"id": f"c{row}", criterion: n, column: answer(row + i)} for row in ROWS for i, n in enumerate(CRITERIA)]


def test_wide_and_long_tables_of_criteria_give_one_report(team):
    nested = [{"id": row.pop("id"), "grades": row} for row in wide("{}", judge)]
    layouts = [
        {"s.csv": [a | b for a, b in zip(wide("human_{}", human), wide("judge_{}", judge), strict=True)]},
        {"a.csv": long("criterion", "label", human), "b.csv": long("Metric", "verdict", judge)},
        {"c.csv": wide("{} (human)", human), "d.csv": long("dimension", "verdict", judge)},
        {"e.csv": long("aspect", "gold", human), "f.jsonl": nested},
        {"g.csv": [row | {"lang": "en"} for row in wide("{}", human)], "h.csv": wide("{}", judge)},
    ]
    for number, files in enumerate(layouts):
        told = team.init("--task", f"t{number}", **write(team, files))
        assert told.status == 0, told.text
    reports = team.check()["comparisons"]
    assert {(report["decision"], report["cohort"]["units"]) for report in reports} == {("accepted", 200)}
    measured = [
        sorted(
            (item["slice"]["criterion"], item["metric"], item["rule"], item["lower"]) for item in each["requirements"]
        )
        for each in reports
    ]
    assert measured[1:] == measured[:1] * 4
    assert {name for name, *_ in measured[0]} == set(CRITERIA)


def test_criteria_beside_an_overall_label_are_asked_about(team):
    rows = zip(wide("human_{}", human), wide("judge_{}", judge), RESULTS, LABELS, strict=True)
    files = write(team, {"s.csv": [a | b | c | d for a, b, c, d in rows]})
    assert "'human_{criterion}'` for each criterion" in team.refused(**files)
    team.started("--criterion", "polite", "--criterion", "accurate", **files)
    assert team.task["criteria"] == ["accurate", "polite"]


def test_a_holdout_takes_whole_units_whatever_the_order_of_the_rows(team):
    rows = [LABELS[row] | {"session_id": row // 2, "note": "-1 + x"} for row in ROWS]
    team.write("results.csv", [{"id": f"c{row}", "score": judge(row, (0.2, 0.8))} for row in ROWS])
    splits = []
    for task in "ab":
        random.Random(task).shuffle(rows)
        team.write("cases.csv", rows)
        assert "the calibration cases" in team.init("--task", task, "--holdout", "70%").out
        split = list(csv.DictReader(team.read(f"evidence/{task}/cases.csv").splitlines()))
        splits.append({(row["session_id"], row["partition"], row["note"]) for row in split})
    assert splits[0] == splits[1] and len(splits[0]) == 100 and {note for *_, note in splits[0]} == {"-1 + x"}
    assert [each["cohort"]["units"] for each in team.check()["comparisons"]] == [70, 70]
    assert team.run("calibrate", "b").status == 0


def test_one_criterion_can_be_picked_and_its_reasons_are_found(team):
    reasons = wide("judge_reason_{}", lambda row: "It is short.")
    rows = zip(wide("human_{}", human), wide("judge_{}", judge), reasons, strict=True)
    checked = team.started("--criterion", "Accurate", **write(team, {"s.csv": [a | b | c for a, b, c in rows]}))
    assert (team.task["criteria"], counts(checked)) == (["accurate"], (90, 5))
    assert team.task["columns"]["reason"] == "judge_reason_{criterion}"


def test_a_criterion_that_only_the_judge_answers_is_named(team):
    rows = [
        a | b | {"judge_brief": "pass"} for a, b in zip(wide("human_{}", human), wide("judge_{}", judge), strict=True)
    ]
    assert "leaves out `brief`" in team.init(**write(team, {"s.csv": rows})).out


def test_a_pattern_of_columns_does_not_suit_a_long_table(team):
    files = write(team, {"a.csv": long("criterion", "label", human), "b.csv": wide("judge_{}", judge)})
    assert "has no column `human_accurate`" in team.refused("--reference", "human_{criterion}", **files)


def test_a_boolean_score_takes_a_threshold(team):
    files = two(lambda row: LABELS[row], lambda row: {"id": f"c{row}", "score": judge(row, (False, True))}, "run.jsonl")
    assert counts(team.started("--fail-below", "0.5", **write(team, files))) == (90, 5)


def test_labels_that_the_judge_chose_are_refused_with_the_flag_for_a_curated_set(team):
    labels = [LABELS[row] for row in ROWS if judge(row) == "fail" or row % 3 == 0]
    assert "add `--chosen-blind`" in team.refused(**write(team, {"cases.csv": labels, "results.csv": RESULTS}))
    assert team.init("--chosen-blind").status == 0


def test_a_negative_score_survives_the_hashing_of_texts(team):
    files = two(
        lambda row: {"question": f"Why {row}?", "label": human(row)},
        lambda row: {"question": f"Why {row}?", "score": judge(row, (-1, 1))},
    )
    assert counts(team.started("--texts", "hash", "--scale", "-1", "1", **write(team, files))) == (90, 5)
