"""Measures what docs/performance.md reports, and prints its tables.

    python benchmarks/run.py [SECTION...]

All sections take about half an hour and 20 GB of disk. The rival gates are installed into build/peers.
"""

import argparse
import compileall
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import interfaces
import peers
import phases
import refusals
from timing import Job, evalgate, race, table
from workload import ARMS, Workload, git, propose, write

CHECK = ("check", "--format", "markdown")
# A Typer command that does nothing but import the libraries.
IMPORTS = """
import gc; gc.disable()
import os, msgspec, numpy, scipy.special, typer, xxhash, yaml
typer.run(lambda format="text": os._exit(0))
"""


def rivals(scratch):
    rows = []
    for count, rounds in ((1_000, 11), (100_000, 11)):
        workload = Workload(count)
        folder = workload.project(scratch / str(count))
        others = scratch / f"peers-{count}"
        others.mkdir()
        jobs = {"evalgate": evalgate(folder, *CHECK), **peers.gates(others, workload)}
        times = race(jobs | {"importing the libraries": Job(folder, [sys.executable, "-c", IMPORTS])}, rounds)
        ours = times.pop("evalgate")
        rows.append([f"{count:,}", ours, *(f"{time} ({time.seconds / ours.seconds:.1f}×)" for time in times.values())])
    table(["Cases", "evalgate", *times], rows)


def cat_file(folder):
    return Job(folder, ["sh", "-c", "for f in cases candidate baseline; do git cat-file blob HEAD:$f.jsonl; done"])


def _against_reading(scratch, workloads, rounds):
    rows = []
    for name, workload in workloads.items():
        folder = workload.project(scratch / "repo")
        ours, reading = race({"check": evalgate(folder, *CHECK), "git": cat_file(folder)}, rounds).values()
        per_row = ours.seconds / (workload.count * (1 + 2 * workload.repeats)) * 1e6
        rows.append(
            [
                name,
                ours,
                f"{per_row:.1f} µs",
                f"{ours.megabytes:,.0f} MB",
                reading,
                f"{ours.seconds / reading.seconds:.1f}×",
            ]
        )
        shutil.rmtree(folder)
    table(["Cases", "`check`", "Per row", "Memory", "`git cat-file`", "Ratio"], rows)


def shapes(scratch):
    workloads = {
        "100,000": Workload(100_000),
        "100,000, 5 repeats, 50 slices": Workload(100_000, repeats=5, slices=50),
        "100,000, 2 KB of text each": Workload(100_000, text_bytes=2048),
        "100,000, one id of 10,000 characters": Workload(100_000, long_id=10_000),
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
    ours, peer = race({"ours": evalgate(folder, "validate"), "theirs": theirs}, 11).values()
    table(["Policies", "`validate`", "check-jsonschema"], [[200, ours, f"{peer} ({peer.seconds / ours.seconds:.1f}×)"]])


def history(scratch):
    """One change in a new repository and in an old one; then twenty comparisons on the same files."""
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
    young, aged = race({"new": propose(new, workload), "old": propose(old, workload)}, 11).values()
    rows = [
        ["A change, with 500 stored comparisons and 5,000 commits", young, aged, f"{aged.seconds / young.seconds:.1f}×"]
    ]

    folder = Workload(100_000).project(scratch / "shared")
    for number in range(19):
        shutil.copy(folder / "comparisons/c.yaml", folder / f"comparisons/c{number}.yaml")
    one, twenty = race({"one": evalgate(folder, *CHECK, "c"), "twenty": evalgate(folder, *CHECK)}, 3).values()
    rows.append(["Twenty comparisons that share 100,000 cases", one, twenty, f"{twenty.seconds / one.seconds:.1f}×"])
    table(["Job", "Simplest case", "This case", "Ratio"], rows)


def other_commands(_):
    for script in ("audit_speed.py", "score_speed.py", "time_importers.py"):
        subprocess.run([sys.executable, Path(__file__).with_name(script)], check=False)
        print(flush=True)


SECTIONS = [
    rivals,
    phases.profile,
    shapes,
    validation,
    history,
    interfaces.commands,
    interfaces.formats,
    other_commands,
    refusals.limits,
    ten_million,
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(s.__name__ for s in SECTIONS))
    # An installed package has its bytecode, as the rivals do.
    compileall.compile_dir(Path(__file__).parent.parent / "src", quiet=1)
    by_name = {section.__name__: section for section in SECTIONS}
    for name in parser.parse_args().sections or by_name:
        print(f"## {name}\n", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            by_name[name](Path(scratch))
