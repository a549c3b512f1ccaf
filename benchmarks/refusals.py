"""Input past each stated limit, refused under a memory cap of 1 GB."""

import gzip
import json

from timing import evalgate, table
from workload import POLICY, TASK, Workload, write

GIGABYTE = 10**9
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 20))


def packed(path, first, members):
    """Gzip members may follow each other, so a bomb takes no time to make."""
    with path.open("wb") as file:
        file.writelines([gzip.compress(first), *members])


def _rows(start, count):
    return gzip.compress("".join(f"case-{number},fail\n" for number in range(start, start + count)).encode(), 1)


def limits(scratch, slow=False):
    """The slow ones must be read up to their limit."""
    folder = Workload(5_005, slices=1_001).project(scratch / "repo")
    write(
        folder,
        "comparisons/c.yaml",
        {"task": "t", "candidate": {"path": "candidate.jsonl"}, "baseline": {"path": "baseline.jsonl"}},
    )
    rows = []

    def refuse(name):
        report = folder / "report.json"
        timing = evalgate(folder, "check", "--output", report, statuses=(2,), memory_cap=GIGABYTE).run()
        assert "limit-exceeded" in report.read_text(), name
        rows.append([name, timing, f"{timing.megabytes:,.0f} MB"])

    refuse("1,001 slices")
    for name, text in {
        "YAML of 100 MiB": "#" * (100 << 20),
        "YAML nested 500,000 deep": "[" * 500_000,
        "YAML alias bomb": ALIASES,
    }.items():
        write(folder, "policies/p.yaml", text)
        refuse(name)
    write(folder, "policies/p.yaml", POLICY)
    header, wide_row = b"id,reference\n", (json.dumps({"id": "a", "note": "x" * (1 << 20)}) + "\n").encode()
    bombs = {
        "Gzip bomb: one row of 30 GiB": ("csv", header, [gzip.compress(b"x" * (32 << 20))] * 960),
        "Gzip bomb: a quote that never closes": ("csv", header + b'"', [gzip.compress(b"x\n" * (16 << 20))] * 960),
        "Gzip bomb: 30 GiB of empty lines": ("csv", header, [gzip.compress(b"\n" * (32 << 20))] * 960),
        "Gzip bomb: a JSON array that never ends": ("json", b'[{"id": [', [gzip.compress(b"0," * (16 << 20))] * 960),
    }
    slow_bombs = {
        "21 million rows": ("csv", header, (_rows(start, 10**6) for start in range(0, 21 * 10**6, 10**6))),
        "21 GiB unpacked": ("jsonl", b"", [gzip.compress(wide_row * 32)] * 672),
    }
    for name, (ending, first, members) in (bombs | slow_bombs if slow else bombs).items():
        write(folder, "evalgate.yaml", {"version": 1, "tasks": {"t": TASK | {"cases": f"bomb.{ending}.gz"}}})
        packed(folder / f"bomb.{ending}.gz", first, members)
        refuse(name)
    table(["Input", "Refused after", "Memory"], rows)
