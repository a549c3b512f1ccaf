"""Imported tables, and the tables of docs/importing.md's recipes, go through `check`."""

import re

import pytest
from support import PROJECT, codes, shared


def checked(repo, comparison, cases="cases.csv", **task):
    repo.write("evalgate.yaml", {"version": 1, "tasks": {"t": {"cases": cases, "policy": "p", **task}}})
    policy = {"requirements": {"recall": {"floor": 0.9}}, "max_unresolved_references": 0.5}
    repo.write("policies/p.yaml", policy)
    repo.write("comparisons/new.yaml", f"task: t\n{comparison}")
    repo.commit()
    return repo.check()


def estimates(report, *metrics):
    assert not codes(report), report
    return [report["comparisons"][0]["metrics"][name]["candidate"]["estimate"] for name in metrics]


def bring(repo, exports, tool, name, table):
    assert repo.run("import", tool, exports.path(tool, name), "--output", table).status == 0


def recipe(path):
    text = (PROJECT / "docs/importing.md").read_text(encoding="utf-8")
    return re.search(rf"```yaml\n(candidate:\n  path: {path}\n.*?)```", text, re.DOTALL)[1]


@pytest.mark.parametrize("table", ["new.csv", "new.jsonl.gz"])
@pytest.mark.parametrize(
    "source", [("promptfoo", "replay.json"), ("inspect", "replay.eval"), ("deepeval", "replay.json")]
)
def test_a_broken_judge_detects_nothing(repo, exports, stored_cases, source, table):
    repo.write("cases.csv", stored_cases)
    bring(repo, exports, *source, table)
    report = checked(repo, f"candidate: {{path: {table}}}")
    # Of three failures, the judge caught one and broke on two. It blocked one of four runs of good answers.
    assert estimates(report, "recall", "error_rate", "false_block") == pytest.approx([1 / 3, 2 / 5, 1 / 4])
    assert report["decision"] != "accepted"


def test_a_judge_that_saw_other_answers_is_caught(repo, exports, stored_cases):
    stored_cases[0]["output"] = "Lyon."
    repo.write("cases.csv", stored_cases)
    bring(repo, exports, "promptfoo", "replay.json", "new.csv")
    assert codes(checked(repo, "candidate: {path: new.csv}")) == {"identity-mismatch"}


def test_label_studio_gives_the_cases(repo, exports):
    bring(repo, exports, "label-studio", "synthetic.json", "cases.csv")
    bring(repo, exports, "inspect", "replay.eval", "new.csv")
    raters = {"reference": ["rater_1", "rater_2", "rater_3"]}
    report = checked(repo, "candidate: {path: new.csv}", columns=raters)
    assert estimates(report, "recall") == [1 / 2]
    cohort = report["comparisons"][0]["cohort"]
    assert (cohort["units"], cohort["unresolved_references"]) == (3, 1)


def test_model_graded_choices_take_thresholds(repo, exports):
    references = ["pass", "fail", "fail", "pass"]
    repo.write("cases.csv", [{"id": f"capitals.dev.{n}", "reference": r} for n, r in enumerate(references)])
    bring(repo, exports, "openai-evals", "synthetic.jsonl", "new.csv")
    report = checked(repo, "candidate: {path: new.csv, thresholds: {fail_below: 0.5, pass_from: 0.5}}")
    assert estimates(report, "recall", "error_rate") == [1 / 2, 1 / 2]


def test_choices_without_scores_take_values(repo, exports):
    references = ["pass", "fail", "fail", "pass"]
    repo.write("cases.csv", [{"id": f"capitals.dev.{n}", "reference": r} for n, r in enumerate(references)])
    events = exports.load("openai-evals", "synthetic.jsonl")
    for event in events:
        if event.get("type") == "metrics":
            event["data"]["score"] = None
    bring(repo, exports, "openai-evals", tuple(events), "new.csv")
    comparison = "candidate: {path: new.csv, columns: {verdict: label}}"
    report = checked(repo, comparison, values={"pass": ["Y"], "fail": ["N"]})
    assert estimates(report, "recall", "error_rate") == [1 / 2, 1 / 2]


def test_inspects_partial_credit_needs_a_meaning(repo, exports):
    repo.write("cases.csv", [{"id": 1, "reference": "fail"}])
    log = {"status": "success", "eval": {}, "samples": [{"id": 1, "epoch": 1, "scores": {"j": {"value": "P"}}}]}
    bring(repo, exports, "inspect", log, "new.csv")
    assert codes(checked(repo, "candidate: {path: new.csv}")) == {"unreadable-value"}
    report = checked(repo, "candidate: {path: new.csv}", values={"fail": ["partial", "no_answer"]})
    assert estimates(report, "recall") == [1]


JUDGED = [("a", "Paris.", 1.0, "pass"), ("b", "Lisbon", 0.0, "fail"), ("c", "Lima", None, "fail")]
# The columns that each tool writes. An evaluator raised on the last case.
LAYOUTS = {
    "ragas.csv": lambda case, answer, score: (
        {"user_input": case, "retrieved_contexts": "['x']", "response": answer, "faithfulness": score, "id": case}
    ),
    "langsmith.csv": lambda case, answer, score: (
        {"inputs.question": case, "outputs.answer": answer, "error": None, "feedback.correct": score}
        | {"execution_time": 0.1, "example_id": case, "id": f"run-{case}"}
    ),
    "braintrust.jsonl": lambda case, answer, score: (
        {"output": answer, "scores": {} if score is None else {"correct": score}, "metadata": {"id": case}}
    ),
}


@pytest.mark.parametrize("path", LAYOUTS)
def test_columns_recipes(repo, path):
    repo.write("cases.csv", [{"id": c, "input": c, "output": a, "reference": r} for c, a, _, r in JUDGED])
    repo.write(path, [LAYOUTS[path](*row[:3]) for row in JUDGED])
    report = checked(repo, recipe(path))
    assert estimates(report, "recall", "error_rate", "false_block") == pytest.approx([1 / 2, 1 / 3, 0])


@pytest.mark.parametrize(("tool", "name"), [("pydantic-evals", "replay.json"), ("phoenix", "replay.jsonl")])
def test_recipes_on_the_tools_own_output(repo, exports, stored_cases, tool, name):
    path = f"{tool}.{name.partition('.')[2]}"
    repo.write("cases.csv", stored_cases)
    repo.write(path, exports.path(tool, name).read_bytes())
    report = checked(repo, recipe(path))
    assert estimates(report, "recall", "error_rate", "false_block") == pytest.approx([1 / 3, 2 / 5, 0])
    stored_cases[0]["output"] = "Lyon."
    repo.write("cases.csv", stored_cases)
    assert codes(repo.check()) == {"identity-mismatch"}


def test_the_ragas_recipe_on_a_real_table(repo):
    header, row = shared("exports/ragas/one-row.csv").read_text(encoding="utf-8").strip().split("\n")
    repo.write("ragas.csv", f"{header},id\n{row},a\n")
    repo.write("cases.csv", [{"id": "a", "reference": "fail"}])
    assert estimates(checked(repo, recipe("ragas.csv")), "recall", "unsafe_auto_pass") == [0, 1]
