"""Measures what docs/performance.md reports, and prints its tables.

    python benchmarks/run.py [SECTION...] [--release PATH]

The usual sections take about ten minutes on Linux. The rival gates are installed into build/peers, and the larger
projects are kept in build/workloads. `slow_refusals` and `ten_million` run only when named, and need 20 GB of disk.
"""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from functools import partial
from pathlib import Path

import features
import interfaces
import peers
import phases
import refusals
from timing import Job, evalgate, race, table
from workload import ARMS, Workload, git, propose, write

CHECK = ("check", "--format", "markdown")
# A Typer command that does nothing but import the libraries.
IMPORTS = """
import gc, os; gc.disable(); os.environ["OPENBLAS_NUM_THREADS"] = "1"
import git, jinja2, msgspec, numpy, rich.console, scipy.special, typer, xxhash, yaml
typer.run(lambda format="text": os._exit(0))
"""


def rivals(scratch):
    rows = []
    names = ["judgegate", "judgekeeper", "llm-evalgate", "importing the libraries"]
    for count in (1_000, 100_000):
        workload = Workload(count)
        folder = workload.project(scratch / str(count))
        others = scratch / f"peers-{count}"
        others.mkdir()
        jobs = {"evalgate": evalgate(folder, *CHECK), **peers.gates(others, workload)}
        jobs["importing the libraries"] = Job(folder, [sys.executable, "-c", IMPORTS])
        if count > 1_000:  # it would take minutes
            del jobs["llm-evalgate"]
        times = race(jobs, 7)
        ours = times.pop("evalgate")
        cells = {name: f"{theirs} ({theirs.seconds / ours.seconds:.2f}×)" for name, theirs in times.items()}
        rows.append([f"{count:,}", ours, *(cells.get(name, "not run") for name in names)])
    table(["Cases", "evalgate", *names], rows)


def release(scratch, program=None):
    """Beside an earlier release, whose `evalgate` program `--release` names."""
    if program is None:
        print("Left out, for want of --release.\n")
        return
    workloads = {
        "1,000": Workload(1_000),
        "100,000": Workload(100_000),
        "100,000 in 1,000 slices": Workload(100_000, slices=1_000),
        "10,000 in 1,000 slices": Workload(10_000, slices=1_000),
    }
    rows = []
    for number, (name, workload) in enumerate(workloads.items()):
        folder = workload.project(scratch / str(number))
        jobs = {"then": Job(folder, [program, *CHECK], (0, 3)), "now": evalgate(folder, *CHECK, statuses=(0, 3))}
        jobs |= {f"{when}, one core": on_one_core(job) for when, job in jobs.items()}
        then, now, then_alone, now_alone = race(jobs, 5).values()
        ratios = now.seconds / then.seconds, now_alone.seconds / then_alone.seconds
        rows.append([name, then, now, *(f"{ratio:.2f}" for ratio in ratios)])
    table(["Cases", "The earlier release", "Now", "Ratio", "Ratio on one core"], rows)


def on_one_core(job):
    return Job(job.folder, ["taskset", "--cpu-list", min(os.sched_getaffinity(0)), *job.command], job.statuses)


def cat_file(folder):
    return Job(folder, ["sh", "-c", "for f in cases candidate baseline; do git cat-file blob HEAD:$f.jsonl; done"])


def _against_reading(scratch, workloads, rounds):
    rows = []
    for name, workload in workloads.items():
        folder = workload.project(scratch / "repo")
        check = evalgate(folder, *CHECK)
        ours, reading = race({"check": check, "git": cat_file(folder)}, rounds).values()
        memory = max(check.total_megabytes(), ours.megabytes)
        rows.append([name, ours, f"{memory:,.0f} MB", reading, f"{ours.seconds / reading.seconds:.1f}×"])
        shutil.rmtree(folder)
    table(["Cases", "`check`", "Memory", "`git cat-file`", "Ratio"], rows)


def shapes(scratch):
    workloads = {
        "100,000": Workload(100_000),
        "100,000, 5 repeats, 50 slices": Workload(100_000, repeats=5, slices=50),
        "100,000, 2 KB of text each": Workload(100_000, text_bytes=2048),
        "1,000,000": Workload(1_000_000),
    }
    _against_reading(scratch, workloads, 3)


def ten_million(scratch):
    _against_reading(scratch, {"10,000,000": Workload(10_000_000)}, 1)


def validation(scratch):
    folder = Workload(10).project(scratch / "repo")
    policy = (Path(__file__).parent.parent / "policies/refusal.yaml").read_text()
    for number in range(199):
        write(folder, f"policies/p{number}.yaml", policy.replace("support: 50", f"support: {number + 1}"))
    schema = Path(__file__).parent.parent / "schemas/policy.schema.json"
    theirs = Job(
        folder, [peers.program("check-jsonschema"), "--schemafile", schema, *sorted((folder / "policies").iterdir())]
    )
    ours, peer = race({"ours": evalgate(folder, "validate"), "theirs": theirs}, 5).values()
    table(["Policies", "`validate`", "check-jsonschema"], [[200, ours, f"{peer} ({peer.seconds / ours.seconds:.1f}×)"]])


def history(scratch):
    """Projects that have grown, each beside the same job in a new one."""
    workload = Workload(1_000)
    new, old = workload.project(scratch / "new"), workload.project(scratch / "old")
    commits = []
    for number in range(5_000):
        path, text = f"app/{number % 97}.py", f"# {number}\n"
        if number % 10 == 0:
            arms = (
                (
                    f"{arm}:\n  path: runs/{number}.jsonl\n  blob: "
                    f"{number + shift:040x}\n  fingerprint: v1.{number + shift:020x}\n"
                )
                for shift, arm in enumerate(ARMS)
            )
            path, text = (f"comparisons/old-{number}.yaml", f"task: t\n{''.join(arms)}cases: {{blob: {1:040x}}}\n")
        parent = "from refs/heads/main^0\n" * (not number)
        commits.append(
            f"commit refs/heads/main\ncommitter b <b@example.invalid> {1_700_000_000 + number} "
            f"+0000\ndata 1\nx\n{parent}M 644 inline {path}\ndata {len(text)}\n{text}\n"
        )
    git(old, "fast-import", "--quiet", given="".join(commits).encode())
    git(old, "reset", "-q", "--hard")
    young, aged = race({"new": propose(new, workload), "old": propose(old, workload)}, 5).values()
    pairs = {"A new judge on 1,000 cases, in a repository with 500 comparisons and 5,000 commits": (young, aged)}

    workload = Workload(10_000)
    first, later = workload.project(scratch / "first"), workload.project(scratch / "later")
    features.store_earlier_judges(later, workload, 200)
    jobs = {"first": propose(first, workload), "later": propose(later, workload)}
    pairs["A new judge on 10,000 cases, after 200 judges whose results are stored"] = race(jobs, 3).values()

    jobs = {count: features.unrelated_change(scratch / f"tasks-{count}", count) for count in (1, 200, 600)}
    one, *many = race(jobs, 3).values()
    pairs["An unrelated change, with 200 tasks"] = one, many[0]
    pairs["An unrelated change, with 600 tasks"] = one, many[1]

    folder = Workload(100_000).project(scratch / "shared")
    for number in range(19):
        shutil.copy(folder / "comparisons/c.yaml", folder / f"comparisons/c{number}.yaml")
    jobs = {"one": evalgate(folder, *CHECK, "c"), "twenty": evalgate(folder, *CHECK)}
    pairs["Twenty comparisons that share 100,000 cases"] = race(jobs, 3).values()
    rows = [[name, plain, hard, f"{hard.seconds / plain.seconds:.1f}×"] for name, (plain, hard) in pairs.items()]
    table(["Job", "Simplest case", "This case", "Ratio"], rows)


def script(name, *arguments):
    """A section that is a program of its own."""

    def section(_):
        subprocess.run([sys.executable, Path(__file__).with_name(name), *arguments], check=True)
        print(flush=True)

    return section


SECTIONS = {
    "rivals": rivals,
    "release": release,
    "shapes": shapes,
    "phases": phases.profile,
    "history": history,
    "commands": interfaces.commands,
    "run": script("run_speed.py", "--rounds=3"),
    "bare_runner": script("bare_runner.py", "--rounds=2"),
    "formats": interfaces.formats,
    "validation": validation,
    "scoring": script("score_speed.py", "--repeats=1", "--loads", "exact_match", "tool_policy", "own_schemas"),
    "importers": script("time_importers.py", "--megabytes=20"),
    "pool": script("pool_speed.py", "--cases=100000"),
    "page": script("page.py"),
    "refusals": refusals.limits,
}
ON_REQUEST = {"slow_refusals": partial(refusals.limits, slow=True), "ten_million": ten_million}


def main():
    known = SECTIONS | ON_REQUEST
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(known))
    parser.add_argument("--release", metavar="PATH", help="the `evalgate` program of an earlier release")
    options = parser.parse_args()
    known["release"] = partial(release, program=options.release)
    # An installed package has its bytecode, as the rivals do.
    compileall.compile_dir(Path(__file__).parent.parent / "src", quiet=1)
    has_failed = False
    for name in options.sections or SECTIONS:
        print(f"## {name}\n", flush=True)
        started = time.perf_counter()
        try:
            with tempfile.TemporaryDirectory() as scratch:
                known[name](Path(scratch))
        except Exception:  # the other sections are still worth having
            traceback.print_exc()
            has_failed = True
        print(f"{name} took {time.perf_counter() - started:.0f} s.\n", file=sys.stderr, flush=True)
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
