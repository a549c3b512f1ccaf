"""How often `metric-inflation` fires on simulated histories, through the real reader and the real check.

python benchmarks/inflation.py --trials 2000
"""

import argparse
import io
import json
import tempfile
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from msgspec import structs

from evalgate.audit.facts import load_facts
from evalgate.audit.history import read_history
from evalgate.audit.run import run_checks
from evalgate.audit.window import read_window
from evalgate.config.workspace import open_workspace
from evalgate.model.source import Source

AS_OF, DAYS = date(2027, 1, 1), 90
JUDGE_NOISE, HUMAN_NOISE = 0.05, 0.10
# The judge's and the humans' change in 90 days, and the range that the share of findings must lie in.
SCENARIOS = {
    "flat judge, humans fall 0.7": (0.0, -0.7, (0.95, 1)),
    "judge rises 1.0": (1.0, 0.0, (0.95, 1)),
    "both rise 1.0": (1.0, 1.0, (0, 0.05)),
    "gap grows by just the margin": (0.2, 0.0, None),
}
TASK = {"kind": "score", "scale": [1, 5], "cases": "cases.csv", "policy": "any", "audit": {"history": "h.json"}}


def history(chance, step, judge, human):
    rows = [
        {
            "date": str(AS_OF - timedelta(ago)),
            "eval_score": 3.3 + judge * (1 - ago / DAYS) + chance.normal(0, JUDGE_NOISE),
            "human_score": 3.2 + human * (1 - ago / DAYS) + chance.normal(0, HUMAN_NOISE),
        }
        for ago in range(0, DAYS + 1, step)
    ]
    data = json.dumps(rows).encode()
    return Source("h.json", "", len(data), lambda: io.BytesIO(data))


def simulate(project, trials):
    terms, chance, holds = project.terms("any"), np.random.default_rng(6), True
    facts = load_facts(project, terms, AS_OF, None)
    print("| Scenario | Logged | Finding | Ok | Not measured |\n|---|---|---|---|---|")
    for name, (judge, human, wanted) in SCENARIOS.items():
        for logged, step in {"weekly": 7, "daily": 1}.items():
            statuses = Counter()
            for _ in range(trials):
                rows = read_history(history(chance, step, judge, human), terms.task)
                trend = read_window(project, terms, rows, AS_OF)
                checks = run_checks(structs.replace(facts, trend=trend))
                statuses[next(check.status for check in checks if check.code == "metric-inflation")] += 1
            shares = [statuses[status] / trials for status in ("finding", "ok", "not_measured")]
            print(f"| {name} | {logged} | " + " | ".join(f"{share:.1%}" for share in shares) + " |")
            holds &= wanted is None or wanted[0] <= shares[0] <= wanted[1]
    return holds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "policies").mkdir()
        (folder / "policies/any.yaml").write_text("requirements: {absolute_error: {ceiling: 0.5}}")
        (folder / "evalgate.yaml").write_text(json.dumps({"version": 1, "tasks": {"any": TASK}}))
        (folder / "cases.csv").write_text("id,reference\na,3\n")
        with open_workspace(folder) as workspace:
            raise SystemExit(0 if simulate(workspace.load().valid(), trials) else "A rate is out of its range.")


if __name__ == "__main__":
    main()
