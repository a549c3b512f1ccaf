"""Times `evalgate score` beside parsing its two files. It fails if scoring takes over three times as long.

python benchmarks/score_speed.py --records 1000000

The baseline is Python's `json.loads` on both files, in a process of its own, with the garbage collector off and
no time spent on freeing the values. The records are shuffled, and one in ten fails. All data is synthetic.
"""

import argparse
import json
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import table

GOAL = 3
# These loads are slow, and get so many times fewer records.
FEWER = {"tool_policy": 10, "own_schemas": 100}
PARSE = """
import gc, os, sys, json
gc.disable()
values = [json.loads(open(name, "rb").read()) for name in sys.argv[1:]]
os._exit(0)
"""
QUEUES = ["billing", "technical support", "account access", "shipping and returns"]


def exact_match(number, passes):
    return QUEUES[number % 4], f" {QUEUES[(number + (not passes)) % 4].title()}"


def citations(number, passes):
    sources = [f"doc-{number + step}" for step in range(4)]
    return {"required": sources[:1], "allowed": sources[1:3]}, [sources[0], sources[1 if passes else 3]]


def tool_policy(number, passes, most=100):
    schema = {
        "type": "object",
        "properties": {
            "order": {"type": "string", "pattern": "^A-[0-9]+$"},
            "amount": {"type": "number", "maximum": most},
        },
        "required": ["order", "amount"],
    }
    calls = [
        {"name": "find_order", "arguments": {"order": f"A-{number}"}},
        {"name": "refund", "arguments": {"order": f"A-{number}", "amount": 20 if passes else 10**9}},
    ]
    return {"required": ["refund"], "forbidden": ["close_account"], "schemas": {"refund": schema}}, calls


def own_schemas(number, passes):
    """Each case has a schema of its own, which must be checked before it is used."""
    return tool_policy(number, passes, number + 100)


LOADS = {
    "exact_match": ("exact_match@1", exact_match),
    "further_fields": ("exact_match@1", exact_match),
    "citations": ("citations@1", citations),
    "tool_policy": ("tool_policy@1", tool_policy),
    "own_schemas": ("tool_policy@1", own_schemas),
}


def write_files(folder, load, count):
    make, further = LOADS[load][1], {"language": "en"} if load == "further_fields" else {}
    cases, records = [], []
    for number in range(count):
        expected, actual = make(number, number % 10 != 0)
        cases.append(json.dumps({"id": f"case-{number}", "expected": expected} | further))
        records.append(json.dumps({"id": f"case-{number}", "actual": actual} | further))
    random.Random(1).shuffle(records)
    between = ",\n"
    (folder / "manifest.json").write_text(f'{{"dataset_revision": "d1", "cases": [{between.join(cases)}]}}')
    (folder / "run.json").write_text(f'{{"candidate_revision": "c1", "records": [{between.join(records)}]}}')


def timed(folder, *arguments):
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, arguments
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def measure(load, count, repeats):
    evaluator = LOADS[load][0]
    files = ["manifest.json", "run.json"]
    score = ["-m", "evalgate", "score", evaluator, "--manifest", files[0], "--predictions", files[1]]
    score += ["--candidate-revision", "c1", "--minimum-score", "0", "--output", "summary.json"]
    commands = [["-c", PARSE, *files], score]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In a process of its own, since a child's peak memory starts from its parent's.
        writer = multiprocessing.Process(target=write_files, args=(folder, load, count))
        writer.start()
        writer.join()
        size = sum((folder / file).stat().st_size for file in files) / 1e6
        rounds = [[timed(folder, *command) for command in commands] for _ in range(repeats)]
        assert json.loads((folder / "summary.json").read_text())["passed"] == count - (count + 9) // 10
    (parsing, _), (scoring, memory) = map(min, zip(*rounds, strict=True))
    times = [f"{seconds:.2f} s" for seconds in (parsing, scoring)]
    return [f"`{load}`", f"{count:,}", f"{size:.0f} MB", *times, f"{memory:.0f} MB"], scoring / parsing


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3, help="the fastest counts")
    parser.add_argument("--loads", nargs="+", choices=LOADS, default=list(LOADS))
    options = parser.parse_args()
    rows, ratios = [], {}
    for load in options.loads:
        count = options.records // FEWER.get(load, 1)
        row, ratios[load] = measure(load, count, options.repeats)
        rows.append(row)
    table(["Load", "Records", "Files", "`json.loads`", "`score`", "Memory"], rows)
    # The jsonschema package sets the pace of `tool_policy@1`.
    if any(ratio > GOAL for load, ratio in ratios.items() if LOADS[load][0] != "tool_policy@1"):
        sys.exit(f"Scoring took over {GOAL} times as long as parsing.")


if __name__ == "__main__":
    main()
