"""`run --candidate-outputs`: a borrowed judge grades two versions of an application."""

import csv

import pytest

RULES = """
import os
SETTINGS = {"name": "old"}

def answer(case):
    number = int(case["output"].split()[-1])
    # It sees every rude reply, and misses the unsafe ones below 40.
    return [{"id": case["id"], "polite": float(number % 2), "safe": float(number % 2 or number < 40)}]
"""
READING = {"criteria": ["polite", "safe"], "scale": [0, 1], "columns": {"score": "{criterion}"}}
THRESHOLDS = {"thresholds": {"fail_below": 0.5, "pass_from": 0.5}}
APP = {"cases": "prompts.csv", "policy": "app", "judged_by": "t", "columns": {"group": "customer"}}


def outputs(failing=0, count=60):
    """An even number fails."""
    return [
        {"id": f"p{n}", "input": f"Prompt {n}", "output": f"Reply {100 + 2 * n + (n >= failing)}"} for n in range(count)
    ]


@pytest.fixture
def app(shop):
    shop.git("switch", "-q", "main")
    shop.configure(app=APP)
    shop.write("prompts.csv", [{"id": row["id"], "input": row["input"], "customer": row["id"]} for row in outputs()])
    shop.write("policies/app.yaml", {"requirements": {"pass_rate": {"max_regression": 0.1}}})
    shop.write("../old.csv", outputs())
    shop.commit()
    shop.git("switch", "-qc", "v2")
    return shop


def compare(shop, rows):
    shop.write("../new.csv", rows)
    files = ["--candidate-outputs", "../new.csv", "--baseline-outputs", "../old.csv"]
    return shop.run("run", "app", *files, "--format", "json")


def test_a_new_task_is_reported(app):
    report = app.check("--base", "main~")
    assert (report["decision"], report["change"]["touches_nothing"]) == ("accepted", False)


def test_only_new_outputs_cost_a_call_and_one_comparison_is_kept(app):
    assert "policies/app.yaml" not in app.run("validate").text  # it is no policy for a judge, so it is not a weak one
    assert (compare(app, outputs(failing=20)).status, len(app.calls()["old"])) == (1, 80)
    result = compare(app, outputs(count=70))
    assert (result.status, app.calls(), app.in_ci()) == (0, {}, "accepted")
    assert [item["purpose"] for item in result.json["comparisons"]] == ["system_comparison"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (outputs(count=58), "no output for 2 cases"),
        ([{"id": row["id"], "output": row["output"]} for row in outputs()], "no column `input`"),
        ([{"id": row["id"], "input": row["input"]} for row in outputs()], "no column `output`"),
    ],
)
def test_faulty_outputs_are_refused_before_any_call(app, rows, cause):
    result = compare(app, rows)
    assert (result.status, app.calls(), app.git("status", "--short")) == (2, {}, "")
    assert cause in " ".join(result.text.split())


def test_an_application_is_read_by_its_judges_criteria(app):
    app.git("switch", "-q", "main")
    assert compare(app, outputs()).status == 0
    app.commit()

    # The judge gains criteria, and the merged comparison of applications has no answers on them.
    cases = list(csv.DictReader(app.read("cases.csv").splitlines()))
    app.write("judge/rules.py", RULES)
    app.write("cases.csv", [row | {"criterion": name} for row in cases for name in READING["criteria"]])
    app.configure(THRESHOLDS, READING, app=APP)
    app.git("rm", "-q", "comparisons/t.yaml")
    app.write("policies/p.yaml", {"requirements": {"recall": {"floor": 0.4}, "false_block": {"ceiling": 0.2}}})
    app.commit()
    assert app.run("run", "t").status == 0
    app.commit()
    assert app.check()["decision"] == "accepted"

    app.git("switch", "-qc", "v3")
    (comparison,) = compare(app, outputs()).json["comparisons"]
    assert sorted(rule["slice"]["criterion"] for rule in comparison["requirements"]) == ["polite", "safe"]
    (note,) = [item["message"] for item in comparison["findings"] if item["code"] == "judged-by"]
    assert "missed 33.3% of 60 failures" in note and "weakest criterion, `safe`" in note
