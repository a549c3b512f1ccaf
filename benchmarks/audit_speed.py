"""Times `evalgate audit` beside `evalgate check` of the same synthetic cases, with all ten checks measured.

python benchmarks/audit_speed.py --cases 100000
"""

import argparse
import csv
import json
import random
import resource
import subprocess
import sys
import tempfile
from datetime import date, datetime, timedelta
from pathlib import Path

AS_OF, MOST = date(2027, 1, 1), 1.5
# The kind of task, and whether the cases hold their texts and a distinct time for each label.
SHAPES = {"verdicts, with texts": ("verdict", True), "scores, no texts": ("score", False)}


def evalgate(folder, *arguments):
    """The output, and the processor time of the command and of Git, which other load disturbs least."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([sys.executable, "-m", "evalgate", *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def build(folder, count, kind, has_texts):
    chance, cases, results = random.Random(6), [], []
    for index in range(count):
        mark, length = chance.randint(1, 5), chance.randint(5, 60)
        score = round(min(max(mark + chance.gauss(0, 0.4), 1), 5), 2)
        reference, answer = (mark, score) if kind == "score" else ("pass" if x > 2.5 else "fail" for x in (mark, score))
        reviewed = datetime(2026, 12, 31) - timedelta(seconds=chance.randrange(700 * 86_400))
        texts = {"input": f"Question {index}?", "output": "word " * length}
        cases.append(
            {"id": f"c{index}", "reference": reference, "feature": f"f{index % 12}", "guideline_version": 3}
            | (
                {"labelled_at": reviewed.isoformat()} | texts
                if has_texts
                else {"labelled_at": reviewed.date(), "output_length": length}
            )
        )
        results.append({"id": f"c{index}", kind: answer, "model": "gpt-4o-2024-08-06"})
    write_csv(folder / "cases.csv", cases)
    write_csv(folder / "results.csv", results)
    level = 3 if kind == "score" else 0.6
    write_csv(
        folder / "history.csv",
        [{"date": AS_OF - timedelta(ago), "eval_score": level, "human_score": level} for ago in range(365)],
    )
    audit = {
        "application_model": "claude-3-haiku-20240307",
        "features": ["f1", "f2"],
        "guideline_version": 3,
        "history": "history.csv",
    }
    task = {
        "kind": kind,
        "cases": "cases.csv",
        "policy": "any",
        "judge": {"model": "gpt-4o-2024-08-06"},
        "audit": audit,
    }
    rules = {"recall": {"floor": 0.8}, "false_block": {"ceiling": 0.2}}
    if kind == "score":
        task["scale"], rules = [1, 5], {"absolute_error": {"ceiling": 0.6}}
    (folder / "policies").mkdir()
    (folder / "policies/any.yaml").write_text(json.dumps({"requirements": rules}))
    (folder / "evalgate.yaml").write_text(json.dumps({"version": 1, "tasks": {"any": task}}))
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for step in (["init", "-qb", "main"], ["add", "."], [*identity, "commit", "-qm", "Add evidence"]):
        subprocess.run(["git", *step], cwd=folder, check=True)
    evalgate(folder, "new", "any", "--candidate", "results.csv")


def compare(name, folder, runs):
    """The quickest of some alternating runs."""
    audit = ["audit", "--as-of", str(AS_OF)]
    assert " 0 not measured" in evalgate(folder, *audit)[0]
    pairs = [(evalgate(folder, "check")[1], evalgate(folder, *audit)[1]) for _ in range(runs)]
    checked, audited = map(min, zip(*pairs, strict=True))
    print(f"| {name} | {checked:.2f} s | {audited:.2f} s | {audited / checked:.2f} |")
    return audited / checked


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=7)
    options, ratios = parser.parse_args(), []
    print("| Cases | `check` | `audit` | Ratio |\n|---|---|---|---|")
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            build(Path(folder), options.cases, *shape)
            ratios.append(compare(f"{options.cases:,} {name}", folder, options.runs))
            # The audit now reads two versions of the cases, and the check still one.
            cases = Path(folder, "cases.csv")
            cases.write_bytes(cases.read_bytes().replace(b",f0,", b",f1,", 1))
            compare("The same, edited since they were pinned", folder, options.runs)
    raise SystemExit(0 if max(ratios) <= MOST else f"An audit takes over {MOST} times a check.")


if __name__ == "__main__":
    main()
