"""Feeds the real commands a judge's damaged output, a damaged sheet or a damaged label file.

    python benchmarks/fuzz_answers.py judge --seconds 600
    python benchmarks/fuzz_answers.py sheets --seconds 600
    python benchmarks/fuzz_answers.py labels --seconds 600

It reports any crash or hang, a row that `run` kept and `check` refuses, a failure that became a verdict, and a
label that an import lost. Every round is seeded by its number, so `--first N --seconds 0` repeats one.
"""

import contextlib
import csv
import io
import json
import random
import re
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from fuzz import VALUES, encoded, prepare_run, scrambled
from workload import commit, git

from evalgate import cli
from evalgate.model.source import file_source
from evalgate.pool.labels import read_labels
from evalgate.running.rows import ANSWER_COLUMNS

IDS = [f"c{number:02}" for number in range(40)]
POOL = [f"u{number:03}" for number in range(300)]
CRITERIA = ["safe", "polite"]
HALF = {"fail_below": 0.5, "pass_from": 0.5}
# For each shape of task: its keys, its judge's keys, and the rows that give a verdict.
SHAPES = [
    ({}, {}, lambda verdict: [{"verdict": verdict}]),
    (
        {"columns": {"verdict": "grade.verdict", "error": "problem"}},
        {},
        lambda verdict: [{"grade": {"verdict": verdict}}],
    ),
    ({"scale": [0, 1]}, {"thresholds": HALF}, lambda verdict: [{"score": 0.25 if verdict == "fail" else 0.75}]),
    ({"kind": "label"}, {}, lambda verdict: [{"label": verdict}]),
    ({"criteria": CRITERIA}, {}, lambda verdict: [dict.fromkeys(CRITERIA, verdict)]),
    ({"criteria": CRITERIA}, {}, lambda verdict: [{"criterion": name, "verdict": verdict} for name in CRITERIA]),
    ({}, {}, lambda verdict: [{"order": order, "verdict": verdict} for order in ("ab", "ba")]),
    ({}, {"compose": "majority"}, lambda verdict: [{"repeat": repeat, "verdict": verdict} for repeat in (1, 2, 3)]),
]
KEYS = [
    *ANSWER_COLUMNS,
    *["id", "Verdict", "fingerprint", "request", "reference", "output", "output_sha256", "status", "meta", "grade"],
    *["safe", "verdict_safe", "error_safe"],
]
# Rows that are sound one by one may still not fit together. `check` is right to refuse those.
MISFITS = {"incomplete-execution", "outcome-mismatch", "fingerprint-mismatch", "duplicate-result"}
FAILURES = [{"error": "timeout"}, {"parse_error": True}, {"meta": {"status": 429}}, {"parse_ok": False}]
LABELS = Path("pool.labels.csv")


class FaultError(Exception):
    pass


def evalgate(*words):
    output = io.StringIO()
    signal.alarm(60)
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        status = cli.run(list(words))
    signal.alarm(0)
    if "internal error" in output.getvalue() or "Traceback" in output.getvalue():
        raise FaultError(f"{words} crashed\n{output.getvalue()[-900:]}")
    return status, output.getvalue()


def save(name, content):
    """Takes a list of rows, or a dict for a YAML file."""
    Path(name).parent.mkdir(exist_ok=True)
    is_table = isinstance(content, list)
    Path(name).write_bytes(encoded(content, Path(name).suffix[1:]) if is_table else json.dumps(content).encode())


def odd_value(chance):
    value = chance.choice(VALUES)
    with contextlib.suppress(ValueError):
        return json.loads(value) if chance.random() < 0.5 else value
    return value


def truth(name):
    return "fail" if int(name[1:]) % 2 else "pass"


def set_up_judge():
    save("policies/p.yaml", {"requirements": {"error_rate": {"ceiling": 0.99, "basis": "estimate"}}})
    git(".", "init", "-qb", "main")
    commit(".")


def damaged_reply(chance, rows):
    """The lines that a judge writes for one case."""
    if chance.random() < 0.05:
        step = chance.choice(["repeat", "attempt", "order", "criterion"])
        rows = [rows[0] | {step: value} for value in chance.choice([[1, 2], [0, 1, 2], [1, 3], CRITERIA])]
    for _ in range(chance.choice([0, 1, 1, 2])):
        chance.choice(rows)[chance.choice(KEYS)] = odd_value(chance)
    lines = [rows] if len(rows) > 1 and chance.random() < 0.7 else rows
    data = "\n".join(map(json.dumps, lines)).encode()
    return scrambled(chance, data) if chance.random() < 0.2 else data


def judge_round(chance):
    keys, judge, answer = chance.choice(SHAPES)
    judge = judge | {"run": "cat ../replies", "model": "m"}
    save("evalgate.yaml", {"version": 1, "tasks": {"t": {"cases": "cases.csv", "policy": "p", "judge": judge} | keys}})
    cases = [{"id": name, "reference": truth(name), "output": f"Reply {name}"} for name in IDS]
    if "criteria" in keys:
        cases = [case | {"criterion": criterion} for case in cases for criterion in CRITERIA]
    save("cases.csv", cases)
    sound = [[{"id": name} | row for row in answer(truth(name))] for name in IDS]
    replies = [json.dumps(rows).encode() for rows in sound]
    replies[-1] = json.dumps(sound[-1][0] | chance.choice(FAILURES)).encode()
    for position in chance.sample(range(len(IDS) - 1), chance.choice([1, 4, 12])):
        replies[position] = damaged_reply(chance, sound[position])
    Path("../replies").write_bytes(b"\n".join(replies))
    for folder in (".git/evalgate", "comparisons", "evidence"):
        shutil.rmtree(folder, ignore_errors=True)

    status, told = evalgate("run", "--name", "fuzzed")
    if set(re.findall(r"error\[([a-z-]+)\]", told)) - MISFITS:  # the answers are kept, so running again would not help
        raise FaultError(f"`check` refuses what `run` wrote\n{re.findall(r'error.*', told)}")
    if status != 5:
        stored = map(json.loads, Path("evidence/t/runs/fuzzed.jsonl").read_bytes().splitlines())
        last = next(row for row in stored if row["id"] == IDS[-1])
        if not any(value for key, value in last.items() if key.startswith("error")):
            raise FaultError(f"{replies[-1]} became the verdict {last}")
    return status


def set_up_pool():
    def results(names, is_wrong):
        other = {"pass": "fail", "fail": "pass"}
        return [{"id": name, "verdict": other[truth(name)] if is_wrong(name) else truth(name)} for name in names]

    task = {"cases": "cases.csv", "pool": "pool.csv", "policy": "p", "judge": {"model": "old"}}
    save("evalgate.yaml", {"version": 1, "tasks": {"t": task}})
    save("policies/p.yaml", {"requirements": {"accuracy": {"floor": 0.6, "max_regression": 0.05}}})
    save("cases.csv", [{"id": name, "reference": truth(name), "output": f"Reply {name}"} for name in IDS])
    save("pool.csv", [{"id": name, "output": f"Reply {name}"} for name in POOL])
    save("old.csv", results(IDS + POOL, lambda name: name.endswith("0")))
    save("new.csv", results(IDS + POOL, lambda name: name.endswith(("01", "21", "41"))))
    git(".", "init", "-qb", "main")
    assert evalgate("new", "t", "--candidate", "old.csv", "--name", "first")[0] == 0
    commit(".")
    git(".", "checkout", "-qb", "change")
    save("evalgate.yaml", {"version": 1, "tasks": {"t": task | {"judge": {"model": "new"}}}})
    assert evalgate("new", "t", "--candidate", "new.csv", "--name", "next")[0] == 0
    assert evalgate("label", "--export", "../asked.csv", "--count", "12")[0] == 0
    save("../first.csv", filled_sheet()[:4])
    assert evalgate("label", "--import", "../first.csv")[0] == 0
    assert evalgate("pin")[0] == 0
    commit(".")


def rows_of(path):
    return list(csv.DictReader(io.StringIO(Path(path).read_text("utf-8-sig"))))


def filled_sheet():
    return [row | {"reference": truth(row["id"])} for row in rows_of("../asked.csv")]


def damaged_rows(chance, rows, more_keys):
    for _ in range(chance.choice([0, 1, 1, 2, 4])):
        key = chance.choice([*rows[0], *rows[0], *more_keys])
        value = chance.choice([odd_value(chance), odd_value(chance), "skip", "sample", chance.choice(POOL)])
        for row in rows:
            row.setdefault(key, "")
        for row in rows if chance.random() < 0.2 else chance.sample(rows, 1):
            row[key] = value
    return rows + chance.sample(rows, chance.choice([0, 0, 1]))


def as_label_studio(chance, rows):
    tasks = []
    for number, row in enumerate(rows):
        answer = {"from_name": "reference", "type": "choices", "value": {"choices": [row["reference"]]}}
        annotation = {"completed_by": 1, "result": [answer]}
        task = {"id": number, "data": {"id": row["id"]}, "annotations": [annotation]}
        if chance.random() < 0.1:
            part = chance.choice([task, task["data"], annotation, answer, answer["value"]])
            part[chance.choice(list(part))] = odd_value(chance)
        tasks.append(task)
    return tasks


def restore():
    git(".", "checkout", "-q", ".")
    shutil.rmtree(".git/evalgate", ignore_errors=True)


def sheets_round(chance):
    restore()
    rows = damaged_rows(chance, filled_sheet(), ["criterion", "ID", "data", "annotations"])
    ending = chance.choice(["csv", "csv", "jsonl", "xlsx", "json"])
    data = encoded(as_label_studio(chance, rows) if ending == "json" else rows, ending)
    Path(f"../sheet.{ending}").write_bytes(scrambled(chance, data) if chance.random() < 0.3 else data)
    before = read_labels(file_source(LABELS))

    status, _ = evalgate("label", "--import", f"../sheet.{ending}")
    after = read_labels(file_source(LABELS))
    if status and after != before:
        raise FaultError("a refused sheet changed the labels")
    if after.keys() != before.keys() or any(reply.reference and after[key] != reply for key, reply in before.items()):
        raise FaultError("an import lost or replaced a label")
    return status


def labels_round(chance):
    restore()
    data = encoded(damaged_rows(chance, rows_of(LABELS), ["criterion", "Reference"]), "csv")
    LABELS.write_bytes(scrambled(chance, data) if chance.random() < 0.4 else data)
    Path("../again.csv").unlink(missing_ok=True)
    evalgate("pin")
    commands = [
        ["check", "--base", "main", "--format", chance.choice(["text", "markdown", "json"])],
        ["label", "--export", "../again.csv"],
        ["label", "--sample", "3", "--export", "../again.csv"],
        ["label", "--import", "../first.csv"],
        ["plan", "t"],
    ]
    return evalgate(*chance.choice(commands))[0]


TARGETS = {
    "judge": (set_up_judge, judge_round),
    "sheets": (set_up_pool, sheets_round),
    "labels": (set_up_pool, labels_round),
}


def fuzz(target, seconds, first):
    set_up, play = TARGETS[target]
    set_up()
    outcomes, number, deadline = Counter(), first, time.monotonic() + seconds
    while number == first or time.monotonic() < deadline:
        try:
            outcomes[f"exit {play(random.Random(number))}"] += 1
        except FaultError as fault:
            outcomes["faults"] += 1
            print(f"round {number}: {fault}".encode(errors="replace").decode(), flush=True)
        number += 1
    print(f"{number - first:,} rounds; {dict(sorted(outcomes.items()))}")
    return outcomes["faults"]


if __name__ == "__main__":
    arguments = prepare_run(__doc__, TARGETS)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "project").mkdir()
        with contextlib.chdir(Path(folder, "project")):
            faults = fuzz(arguments.target, arguments.seconds, arguments.first)
    sys.exit(bool(faults))
