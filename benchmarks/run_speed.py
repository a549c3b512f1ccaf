"""What `evalgate run` adds to a judge's own time, and how well `--jobs` scales.

python benchmarks/run_speed.py [--rounds N]
"""

import argparse
import csv
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

from timing import Job, evalgate, table

JUDGE = """
import json, sys, time
pause = float(sys.argv[1])
for line in sys.stdin:
    case = json.loads(line)
    if pause:
        time.sleep(pause)
    verdict = "fail" if case["output"].startswith("No") else "pass"
    print(json.dumps({"id": case["id"], "verdict": verdict, "reason": "It says so.", "cost": 0.001}), flush=True)
"""
# Prose has quotes, line ends and characters beyond ASCII, all of which a CSV file and a JSON line must escape.
FILLINGS = {"plain": "x", "prose": 'It’s said, "the café shuts at nine", and so we left early.\nThen it rained. '}


def make_project(folder, cases, text_bytes, pause, filling="x"):
    """Returns the job of the judge alone, reading a file of the same requests."""
    folder.mkdir()
    words = [sys.executable, "-S", "judge.py", str(pause)]
    task = {"cases": "cases.csv", "policy": "p", "judge": {"run": shlex.join(words)}}
    (folder / "policies").mkdir()
    (folder / "policies/p.yaml").write_text("requirements: {recall: {floor: 90%}, false_block: {ceiling: 5%}}")
    (folder / "evalgate.yaml").write_text(json.dumps({"version": 1, "tasks": {"t": task}}))
    (folder / "judge.py").write_text(JUDGE)
    requests = folder.with_suffix(".jsonl")
    padding = filling * (text_bytes // len(filling) + 1)
    with (folder / "cases.csv").open("w", encoding="utf-8", newline="") as file, requests.open("w") as lines:
        writer = csv.writer(file)
        writer.writerow(["id", "input", "output", "reference"])
        for number in range(cases):
            output = f"{'No' if number % 3 else 'Yes'}, {number}: {padding}"[:text_bytes]
            case = {"id": f"c{number}", "input": f"Request {number}", "output": output}
            writer.writerow([*case.values(), "fail" if number % 3 else "pass"])
            print(json.dumps(case), file=lines)
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=folder, check=True)
    return Job(folder, ["sh", "-c", f"exec {shlex.join(words)} < {requests} > {requests}.out"])


def first_run(folder, *options):
    for made in (".git/evalgate", "evidence", "comparisons"):
        shutil.rmtree(folder / made, ignore_errors=True)
    return evalgate(folder, "run", *options).run()


def measured(job):
    """The wall time, the processor time of all its processes, and the peak memory."""
    before = sum(os.times()[2:4])
    timing = job()
    return timing.seconds, sum(os.times()[2:4]) - before, timing.megabytes


def medians(measurements):
    return [median(column) for column in zip(*measurements, strict=True)]


def overhead(work, rounds):
    rows = []
    for kind, text_bytes in product(FILLINGS, (200, 2000)):
        folder = work / f"{kind}-{text_bytes}"
        jobs = [
            make_project(folder, 100_000, text_bytes, 0, FILLINGS[kind]).run,
            partial(first_run, folder),
            evalgate(folder, "check").run,
        ]
        turns = [list(map(measured, jobs)) for _ in range(rounds)]
        judge, run, check = map(medians, zip(*turns, strict=True))
        for clock, name in enumerate(("wall", "processor")):
            times = [f"{each[clock]:.1f} s" for each in (judge, check, run)]
            ratio = run[clock] / (2 * judge[clock] + check[clock])
            rows.append([f"{text_bytes:,}, {kind}", name, *times, f"{ratio:.2f}", f"{run[2]:.0f} MB"])
    header = [
        "Characters a text",
        "Time",
        "Judge alone",
        "`check`",
        "`run`",
        "`run` ÷ (2 × judge + `check`)",
        "Peak memory",
    ]
    table(header, rows)


def speed_up(work, rounds):
    rows = []
    for cases in (2_000, 20_000):
        folder = work / f"sleeping-{cases}"
        make_project(folder, cases, 200, 0.05)
        seconds = median(first_run(folder, "--jobs", "32").seconds for _ in range(rounds))
        ideal = cases * 0.05 / 32
        rows.append([f"{cases:,}", f"{ideal:.2f} s", f"{seconds:.2f} s", f"{ideal / seconds:.0%}"])
    table(["Cases at 50 ms", "Ideal at 32 jobs", "`run --jobs 32`", "Share of the ideal speed-up"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as work:
        overhead(Path(work), rounds)
        speed_up(Path(work), rounds)
