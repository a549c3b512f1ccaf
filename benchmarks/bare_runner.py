"""What a pull request waits for on a bare runner: the action's own steps, beside installing and starting judgegate.

python benchmarks/bare_runner.py [--rounds 5] [--python PATH]

Every run starts with empty caches and a new depth-1 clone. It needs a package index. Left out on both sides are
the checkout and `actions/setup-python`. Ours ends at the verdict, before the upload and the comment.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from timing import table
from workload import Workload, commit, git, propose, write

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from github.steps import run_steps

CASES = 1000


def commit_id(folder, revision):
    return subprocess.check_output(["git", "rev-parse", revision], cwd=folder, text=True).strip()


def make_origin(folder):
    """The branch `change` has a new judge, and `notes` touches nothing."""
    workload = Workload(CASES)
    propose(workload.project(folder), workload)
    git(folder, "checkout", "-qb", "notes", "main")
    write(folder, "notes.md", "No judge is touched.")
    commit(folder)
    git(folder, "config", "uploadpack.allowAnySHA1InWant", "true")
    return folder


def empty_caches(temp):
    caches = {"PIP_CACHE_DIR": str(temp / "pip"), "UV_CACHE_DIR": str(temp / "uv")}
    return {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")} | caches


def time_action(origin, branch, python, temp):
    clone = temp / "clone"
    git(temp, "clone", "-q", "--depth=1", "--branch", branch, origin.as_uri(), str(clone))
    head, base = commit_id(origin, branch), commit_id(origin, "main")
    event = {"pull_request": {"number": 1, "head": {"sha": head}, "base": {"sha": base, "ref": "main"}}}
    (temp / "event.json").write_text(json.dumps(event))
    env = empty_caches(temp) | {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": str(temp / "event.json")}
    inputs = {"python": python, "comment": "false", "attach": "false"}
    run = run_steps(clone, temp, env, {"event": event}, inputs, stand_ins={})
    assert run.outputs["decision"] in ("accepted", "inconclusive", "rejected"), run.text
    assert run.outputs["touches-nothing"] == str(branch == "notes").lower(), run.text
    assert "Trying pip" not in run.text, run.text
    return run.seconds["install"] + run.seconds["launcher"], run.seconds["check"]


def time_judgegate(python, temp):
    def seconds(*command):
        started = time.perf_counter()
        subprocess.run(command, env=empty_caches(temp), check=True, capture_output=True)
        return time.perf_counter() - started

    installing = seconds(python, "-m", "venv", temp / "venv")
    installing += seconds(temp / "venv/bin/pip", "install", "--quiet", "judgegate==0.1.0")
    return installing, seconds(temp / "venv/bin/judgegate", "--help")


def cpu_seconds():
    """Of all the processes that have ended. A busy machine changes this far less than the time on the clock."""
    used = os.times()
    return used.children_user + used.children_system


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--python", default=sys.executable, help="the runner's Python, which must have pip")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        origin = make_origin(Path(folder))
        jobs = {
            f"evalgate, a new judge on {CASES:,} cases": lambda temp: time_action(
                origin, "change", options.python, temp
            ),
            "evalgate, nothing touched": lambda temp: time_action(origin, "notes", options.python, temp),
            "judgegate 0.1.0, `--help`": lambda temp: time_judgegate(options.python, temp),
        }
        timings = {name: [] for name in jobs}
        cpu = {name: [] for name in jobs}
        for _ in range(options.rounds):  # in turns, so that a noisy machine slows all alike
            for name, job in jobs.items():
                with tempfile.TemporaryDirectory() as temp:
                    before = cpu_seconds()
                    timings[name].append(job(Path(temp)))
                    cpu[name].append(cpu_seconds() - before)

    rival = [sum(parts) for parts in list(timings.values())[-1]]
    rows = []
    for name, runs in timings.items():
        totals = [sum(parts) for parts in runs]
        ratios = [theirs / ours for theirs, ours in zip(rival, totals, strict=True)]
        times = [f"{median(seconds):.1f} s" for seconds in (*zip(*runs, strict=True), totals, cpu[name])]
        rows.append([name, *times, f"{median(ratios):.1f} ({min(ratios):.1f} to {max(ratios):.1f})"])
    table(["Job", "Install", "Run", "In all", "CPU", "Times as fast as judgegate"], rows)


if __name__ == "__main__":
    main()
