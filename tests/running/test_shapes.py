"""Answers of more than one row: criteria, both orders, and votes."""

import pytest

CRITERIA = {
    "criteria": ["polite", "safe"],
    "columns": {"reference": "human_{criterion}", "verdict": "judge_{criterion}"},
}
HEAD = """
import os
SETTINGS = {"name": "old"}

def answer(case):
    number = int(case["output"].split()[-1])
    even, third = ("pass" if number % step else "fail" for step in (2, 3))
    if number == 40 and "flaky" in os.environ["MISCHIEF"]:
        third = None
    elif number == 40 and "moody" in os.environ["MISCHIEF"]:
        even = "pass"
    row = {"id": case["id"], "cost": 1}
"""
WIDE = 'return [row | {"judge_polite": even, "judge_safe": third}]'
LONG = 'return [row | {"criterion": name, "verdict": word} for name, word in (("Safe", third), ("polite", even))]'


def traces(is_long):
    for number in range(120):
        row = {"id": f"c{number:03}", "output": f"Reply {number}"}
        labels = {name: "pass" if number % step else "fail" for name, step in (("polite", 2), ("safe", 3))}
        if is_long:
            yield from (row | {"criterion": name, "reference": label} for name, label in labels.items())
        else:
            yield row | {f"human_{name}": label for name, label in labels.items()}


@pytest.mark.parametrize(("answer", "has_long_cases", "spend"), [(WIDE, True, 120), (LONG, False, 240)])
def test_a_trace_is_sent_once_and_only_its_broken_criterion_is_replaced(new_shop, answer, has_long_cases, spend):
    shop = new_shop
    shop.write("cases.csv", list(traces(has_long_cases)))
    shop.write("judge/rules.py", f"{HEAD}    {answer}")
    shop.configure(task=CRITERIA)
    shop.run("run", mischief="flaky")
    assert set(shop.logged()[0]["case"]) == {"id", "output"}
    assert shop.calls() == {"old": shop.ids(120)}
    assert [row["id"] for row in shop.rows("t") if row["error_safe"]] == ["c040"]

    report = shop.run("run", "--format", "json", mischief="moody").json
    (comparison,) = report["comparisons"]
    assert (report["decision"], comparison["spend"], shop.calls()) == ("accepted", spend, {"old": ["c040"]})
    assert comparison["metrics"]["recall"]["candidate"]["estimate"] == 1

    shop.commit()
    shop.write(
        "cases.csv",
        [*traces(has_long_cases), *(row | {"id": "new"} for row in list(traces(has_long_cases))[: 1 + has_long_cases])],
    )
    shop.commit()
    clone = shop.fresh_clone()
    clone.edit("judge/rules.py", '"old"', '"new"')
    assert (clone.run("run").status, shop.calls()["old"]) == (0, ["new"])


def test_one_criterions_labels_are_no_field(new_shop):
    new_shop.configure({"fields": ["human_safe"]}, CRITERIA)
    assert "holds the reference" in new_shop.run("validate").text


@pytest.mark.parametrize("answer", [WIDE, LONG], ids=["wide", "long"])
def test_init_finds_the_criteria_in_the_first_answers(new_shop, answer):
    shop = new_shop
    command = shop.without_evalgate()
    shop.write("cases.csv", list(traces(is_long=False)))
    shop.write("judge/rules.py", f"{HEAD}    {answer}")
    result = shop.run("init", "--task", "t", "--cases", "cases.csv", "--judge", "judge", "--run", command)
    assert result.status == 0, result.text
    assert "criteria: [polite, safe]" in shop.read("evalgate.yaml")
    assert (shop.run("run").status, shop.calls()) == (0, {"old": shop.ids(120)})


@pytest.mark.parametrize(
    ("rows", "judge"),
    [
        ('[{"order": "ab", "verdict": even}, {"order": "ba", "verdict": even}]', {}),
        ('[{"attempt": 2, "verdict": even}, {"attempt": 1, "error": "timeout"}]', {}),
        ('[{"repeat": n, "verdict": word} for n, word in enumerate([even, "pass", even])]', {"compose": "majority"}),
    ],
)
def test_a_list_holds_all_the_rows_of_one_case(new_shop, rows, judge):
    new_shop.write("judge/rules.py", f"{HEAD}    return [[row | own for own in {rows}]]")
    new_shop.configure(judge)
    result = new_shop.run("run", "--format", "json")
    assert result.json["comparisons"][0]["metrics"]["recall"]["candidate"]["estimate"] == 1
    assert "with 0 errors" in result.err and new_shop.calls() == {"old": new_shop.ids(120)}


def test_one_bare_error_stands_for_both_orders(new_shop):
    rows = '[{"error": "timeout"}] if number == 0 else [{"order": name, "verdict": even} for name in ("ab", "ba")]'
    new_shop.write("judge/rules.py", f"{HEAD}    return [[row | own for own in ({rows})]]")
    report = new_shop.run("run", "--format", "json").json
    assert (report["decision"], report["comparisons"][0]["candidate"]["figures"]["errors"]) == ("accepted", 2)
