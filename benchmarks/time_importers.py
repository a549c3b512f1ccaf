"""Times `evalgate import` on each tool's fixture, grown to several sizes, beside Python's `json` alone.

python benchmarks/time_importers.py --megabytes 0 20 200
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

FIXTURES = Path(__file__).parent.parent / "tests/importers/fixtures"
REASON = "The answer names the right city, though it gives no source and leaves out the country. " * 4
# What reading the bytes costs: every value parsed, and nothing done with it.
PARSE = """
import gc, json, sys, zipfile
gc.disable()
name = sys.argv[1]
if name.endswith(".eval"):
    archive = zipfile.ZipFile(name)
    for member in archive.namelist(): json.loads(archive.read(member))
elif name.endswith(".jsonl"):
    for line in open(name, "rb"): json.loads(line)
else:
    json.load(open(name, "rb"))
"""


def copies(rows, size, rename):
    """The rows over and over, under new ids, until they fill `size` bytes."""
    text = json.dumps(rows).replace("It is right.", REASON).replace("GRADE: C", REASON)
    grown = []
    for copy in range(max(size // len(text), 1)):
        for row in json.loads(text):
            rename(row, f"-{copy}", len(grown))
            grown.append(row)
    return grown


def load(name):
    return json.loads((FIXTURES / name).read_bytes())


def promptfoo(path, size):
    def rename(row, suffix, position):
        row["vars"]["id"] += suffix
        row["testIdx"] = position

    file = load("promptfoo/replay.json")
    rows = copies(file["results"]["results"], size, rename)
    file["results"] |= {"results": rows, "stats": {"successes": len(rows), "failures": 0}}
    path.write_text(json.dumps(file))


def inspect(path, size):
    log = load("inspect/replay.json")
    samples = copies(log.pop("samples"), size, lambda row, suffix, _: row.update(id=row["id"] + suffix))
    log["results"]["total_samples"] = len(samples)
    if path.suffix == ".json":
        path.write_text(json.dumps(log | {"samples": samples}))
        return
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", json.dumps(log))
        for sample in samples:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))


def deepeval(path, size):
    def rename(row, suffix, position):
        row.update(name=row["name"] + suffix, order=position)

    cases = copies(load("deepeval/replay.json")["testCases"], size, rename)
    path.write_text(json.dumps({"testCases": cases, "testPassed": len(cases)}))


def openai_evals(path, size):
    spec, _, *events = map(json.loads, (FIXTURES / "openai-evals/synthetic.jsonl").read_bytes().splitlines())
    events = copies(events, size, lambda row, suffix, _: row.update(sample_id=row["sample_id"] + suffix))
    path.write_text("\n".join(map(json.dumps, [spec, {"final_report": {}}, *events])))


def label_studio(path, size):
    def rename(row, suffix, _):
        row["data"]["id"] += suffix

    path.write_text(json.dumps(copies(load("label-studio/synthetic.json"), size, rename)))


def mlflow(path, size):
    def rename(row, suffix, _):
        row["info"]["tags"]["id"] += suffix

    traces = list(map(json.loads, (FIXTURES / "mlflow/replay.jsonl").read_bytes().splitlines()))
    path.write_text("\n".join(map(json.dumps, copies(traces, size, rename))))


def langfuse(path, size):
    def rename(row, suffix, _):
        row["id"] += suffix
        row["subject"]["id"] += suffix

    pages = map(json.loads, (FIXTURES / "langfuse/scores.jsonl").read_bytes().splitlines())
    scores = copies([score for page in pages for score in page["data"]], size, rename)
    lines = (json.dumps({"data": scores[start : start + 100], "meta": {}}) for start in range(0, len(scores), 100))
    path.write_text("\n".join(lines))


EXPORTS = [
    ("promptfoo", ".json", promptfoo),
    ("inspect", ".json", inspect),
    ("inspect", ".eval", inspect),
    ("deepeval", ".json", deepeval),
    ("openai-evals", ".jsonl", openai_evals),
    ("label-studio", ".json", label_studio),
    ("mlflow", ".jsonl", mlflow),
    ("langfuse", ".jsonl", langfuse),
]


def measure(*arguments):
    """Seconds, peak megabytes and the output of one Python process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    said = process.stdout.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(said)
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), said


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=int, nargs="+", default=[0, 20, 200], help="unpacked")
    parser.add_argument("--tools", nargs="+", help="by default, all")
    arguments = parser.parse_args()
    sizes = arguments.megabytes
    print("| Export | MB | Rows | Seconds | Peak MB | `json` alone, seconds | `json` alone, peak MB |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for tool, ending, write in EXPORTS:
            for size in sizes if tool in (arguments.tools or [tool]) else []:
                path = Path(folder, f"export{ending}")
                # Apart from this process, whose own peak its children would inherit.
                writer = multiprocessing.Process(target=write, args=(path, size * 10**6))
                writer.start()
                writer.join()
                ours = measure("-m", "evalgate", "import", tool, path, "--output", Path(folder, "table.csv"))
                bare = measure("-c", PARSE, path)
                rows = ours[2].partition("Wrote ")[2].split()[0]
                figures = " | ".join(f"{seconds:.2f} | {peak:,.0f}" for seconds, peak, _ in (ours, bare))
                print(f"| {tool} `{ending}` | {size} | {rows} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
