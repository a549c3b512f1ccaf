"""The rival gates, each in its own environment, given the same cases already joined."""

import json
import subprocess
import venv
from pathlib import Path

from timing import Job
from workload import ARMS, write, write_lines

HOME = Path(__file__).parent.parent / "build/peers"
PACKAGES = ["judgegate==0.1.0", "judgekeeper==0.1.3", "llm-evalgate==0.6.0", "check-jsonschema"]
# The judge's verdicts are stored, so nothing is asked. The default endpoint is remote all the same.
JUDGEGATE = {
    "judge": {"endpoint": "http://127.0.0.1:9/v1", "model": "stored", "prompt": "{input} {output}"},
    "labels": {"values": ["pass", "fail"]},
    "cache": {"enabled": False},
}


def program(package, name=None):
    folder = HOME / package
    if not (folder / "installed").exists():
        venv.create(folder, with_pip=True, clear=True)
        wanted = next(item for item in PACKAGES if item.partition("==")[0] == package)
        subprocess.run([folder / "bin/pip", "install", "-q", wanted], check=True, capture_output=True)
        (folder / "installed").touch()
    return folder / "bin" / (name or package)


def gates(folder, workload):
    def word(fails):
        return "fail" if fails else "pass"

    cases = list(workload.cases())
    verdicts = [word(workload.judged["candidate"][int(case["id"][5:]), 0]) for case in cases]
    joined = [{"id": case["id"], "input": case["input_sha256"], "output": case["output_sha256"]} for case in cases]
    for file, label, verdict in (("judgegate", "human_label", "judge_label"), ("judgekeeper", "label", "verdict")):
        rows = zip(joined, cases, verdicts, strict=True)
        write_lines(
            folder / f"{file}.jsonl", (row | {label: case["reference"], verdict: said} for row, case, said in rows)
        )
    write(folder, "judge.yaml", JUDGEGATE)
    labels = (~workload.fails).tolist()
    for arm in ARMS:
        passes = ~workload.judged[arm][:, 0]
        metrics = {
            "accuracy": float((passes == labels).mean()),
            "regression_catch_rate": float((~passes[workload.fails]).mean()),
        }
        result = {"n": workload.count, "predicted": passes.tolist(), "labels": labels, "metrics": metrics}
        (folder / f"{arm}.json").write_text(json.dumps(result | {"dataset_fingerprint": "same", "created_at": None}))
    return {
        "judgegate": Job(
            folder,
            [
                program("judgegate"),
                "verify",
                "judgegate.jsonl",
                "--config=judge.yaml",
                "--no-probes",
                "--format=markdown",
            ],
        ),
        "judgekeeper": Job(folder, [program("judgekeeper"), "check", "judgekeeper.jsonl"]),
        "llm-evalgate": Job(
            folder,
            [program("llm-evalgate", "python"), "-m", "llm_evalgate.gate", "candidate.json", "baseline.json"],
            (0, 1),
        ),
    }
