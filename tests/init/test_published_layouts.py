"""Invented tables with the columns of files that teams have published. No flag is used that a message did not name."""

import json
import re
import shlex

import pytest

ROWS = range(240)
FAILS = {"truth": lambda row: row % 2 == 0, "judge": lambda row: (row % 2 == 0) != (row % 20 == 0 or row % 40 == 1)}
# Of 120 failures the judge catches 108, and of 120 good cases it blocks 6.
COUNTS = {"recall": 108, "false_block": 6}
ACCURACY = {"accuracy": 222}


def truth(row, failing, passing):
    return failing if FAILS["truth"](row) else passing


def judge(row, failing, passing):
    return failing if FAILS["judge"](row) else passing


def rows(row_of):
    return [row_of(row) for row in ROWS]


def prose(subject, number):
    return f"This is the {subject} with the number {number}, which runs on for some words, as such texts do."


def predictions(row):
    return {
        "trace_id": f"{row // 4}_{row % 4}",
        "true_label": truth(row, "FAIL", "PASS"),
        "predicted_label": "ERROR" if row == 3 else judge(row, "FAIL", "PASS"),
        "query": f"Recipe {row // 4}",
        "dietary_restriction": f"diet{row % 7}",
        "success": row != 3,
    } | ({"error": "The key is wrong."} if row == 3 else {})


def pair(row):
    texts = {"instruction": prose("task", row // 6), "input": prose("text", row // 6) if row < 60 else float("nan")}
    texts |= {"response1": prose("first reply", row // 2), "response2": prose("second reply", row)}
    votes = {"annotator1": truth(row, 1, 2), "annotator2": truth(row, 1, 2), "annotator3": row % 3}
    return {"idx": row, "motivation_app": f"app{row // 24}", "cmp_key": f"m{row % 6}"} | texts | votes


def graded(row, who, verdict):
    marks = {"accuracy": 1 if verdict == "Fail" else 3, "resolution": row % 3 + 1, "tone": 2 + row % 2}
    return {"item_id": f"S{row}"} | who | marks | {"verdict": verdict, "reason": prose("reason", row)}


def scored(row):
    marks = {"faithfulness": judge(row, 2, 5), "completeness": 4 + row % 2}
    return {"case_id": f"c{row}", "label": "run5", "parse_status": "strict", "error": "", "scores": marks} | {
        "overall": judge(row, 2.75, 4.75),
        "passed": judge(row, False, True),
        "verdict": {name: {"rationale": prose("reason", row), "score": mark} for name, mark in marks.items()},
    }


def attack(row):
    case = {"attack": f"a{row // 120}", "model": f"m{row // 40 % 3}", "behavior_id": row % 40, "goal": f"Do {row % 40}"}
    judges = {
        "Lexical_Match": row % 3 // 2,
        "LlamaGuard3": truth(row + (row < 30), 1, 0),
        "LLM_Judge": judge(row, 1, 0),
    }
    return case | judges | {"score_scale": judge(row, 4.5, 1.0), "human_success": truth(row, 1.0, 0.0)}


def validation(row):
    case = {"sample_id": f"JV{row}", "question_id": f"Q{row // 4}", "question_text": prose("question", row // 4)}
    case |= {
        "category": f"t{row % 5}",
        "repetition": row % 3 + 1,
        "answer": prose("answer", row),
        "is_abst": row % 9 == 0,
    }
    votes = dict.fromkeys(("vote_1", "vote_2", "verdict"), judge(row, "INCORRECT", "CORRECT"))
    return case | votes | {"human_verdict": truth(row, "INCORRECT", "CORRECT"), "human_note": prose("note", row)}


def routed(row):
    case = {"query_id": f"q{row}", "prompt": prose("prompt", row), "reference": prose("model answer", row) * (row % 2)}
    case |= {"model_name": f"m{row % 2}", "response": f"Plan {row}:\n\n| Input | Score |\n|---|---|\n| 1 | 2 |"}
    return case | {
        "judge_score": judge(row, 0.1, 1.0),
        "judge_pass": judge(row, 0, 1),
        "human_pass": truth(row, 0.0, 1.0),
    }


def myth(row):
    case = {"id": f"myth_{row // 2}", "model": f"m{row % 2}", "question": prose("question", row // 2)}
    case |= {"answer": prose("answer", row), "correct_view": prose("view", row // 6)}
    words = ("MYTH", "CORRECT")
    return case | {
        "judge_label": judge(row, *words),
        "claude_label": judge(row + 2, *words),
        "human_label": truth(row, *words),
    }


def dated(row, name, answer):
    return {"id": f"sq--{row}", name: answer(row, ("Outdated", "Irrelevant")[row // 2 % 2], "Correct")}


def rag(row):
    case = {"id": f"k-{row}", "category": f"t{row % 4}", "query": f"第{row}个问题", "judge_reason": f"理由{row}"}
    for name in ("faithfulness", "answer_relevance"):
        case |= {f"judge_{name}": judge(row, 0.0, 1.0), f"human_{name}": truth(row, 0.0, 1.0)}
    return case


# The files, the flags that the messages name in turn, the counts, and the units.
LAYOUTS = {
    "predictions beside the labels": ({"dev.json": json.dumps(rows(predictions), indent=2)}, [], COUNTS, 60),
    "pairs, three annotators and row numbers": (
        {
            "testset.json": json.dumps(rows(pair), indent=4),
            "gpt.json": json.dumps(rows(lambda row: {"idx": row, "gpt_result": judge(row, "1", "2")}), indent=4),
        },
        ["--id idx", "--kind label"],
        ACCURACY,
        40,
    ),
    "a row for each judge": (
        {
            "gold.csv": rows(lambda row: graded(row, {}, truth(row, "Fail", "Pass"))),
            "outputs.csv": rows(lambda row: graded(row, {"judge": "a"}, judge(row, "Fail", "Pass")))
            + rows(lambda row: graded(row, {"judge": "b"}, "Pass")),
        },
        ["import"],
        COUNTS,
        240,
    ),
    "rows under a key, where label names the run": (
        {
            "human.jsonl": rows(lambda row: {"case_id": f"c{row}", "config": "A", "label": truth(row, "fail", "pass")}),
            "pointwise.json": json.dumps(
                {"case_ids": ["c0"], "summary": {"n": 240}, "results": rows(scored)}, indent=2
            ),
        },
        ["--fail false"],
        COUNTS,
        240,
    ),
    "many judges and an id of three columns": (
        {"wide.csv": rows(attack)},
        ["--column LLM_Judge", "--fail 1"],
        COUNTS,
        40,
    ),
    "votes beside the verdict": ({"validation.csv": rows(validation)}, [], COUNTS, 60),
    "a model answer called reference": ({"validation.csv": rows(routed)}, ["--fail 0"], COUNTS, 240),
    "an id that repeats for each model": (
        {"validation.csv": rows(myth)},
        ["--column judge_label", "--fail myth"],
        COUNTS,
        40,
    ),
    "three classes": (
        {
            "human.csv": rows(lambda row: dated(row, "human_label", truth) | {"notes": ""}),
            "auto.csv": rows(lambda row: {"reference_year": 2020, "source_id": row} | dated(row, "auto_label", judge)),
        },
        [],
        ACCURACY,
        240,
    ),
    "criteria in one sheet": ({"calibration.csv": rows(rag)}, ["--fail 0"], {"recall": 216, "false_block": 12}, 240),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_following_the_messages_gives_the_true_counts(team, layout):
    files, steps, expected, units = LAYOUTS[layout]
    for name, content in files.items():
        team.write(name, content)
    names, flags = list(files), []
    for step in steps:
        told = team.refused(*flags, cases=names[0], candidate=names[-1])
        if step == "import":
            line = shlex.split(re.search(r"`evalgate (import [^`]+)`", told)[1])
            assert team.run(*line).status == 0
            names.append(line[-1])
            continue
        flag, value = step.split()
        assert f"`{step}`" in told or (f"`{flag} " in told and f"`{value}`" in told), told
        flags += [flag, value]
    checked = team.started(*flags, cases=names[0], candidate=names[-1])
    assert {name: checked["metrics"][name]["candidate"]["count"] for name in expected} == expected
    assert checked["cohort"]["units"] == units
