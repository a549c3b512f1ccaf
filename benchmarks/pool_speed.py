"""What a large pool adds to `check`, and how long a labeller waits for the next case.

    python benchmarks/pool_speed.py [--cases 1000000]

Reading is one pass of the product's reader over the pool, for the columns that a table of cases needs. Both judges
have answered 3,000 pool cases or, as a team with its own runner may do, all of them. Times are CPU time.
"""

import argparse
import os
import pty
import resource
import subprocess
import tempfile
import time
from hashlib import sha256
from pathlib import Path
from statistics import median

from timing import EVALGATE, table

from evalgate.model.source import file_source
from evalgate.tables.table import read_table

SETTINGS = "version: 1\ntasks:\n  t: {cases: cases.csv, policy: p, judge: {model: m}%s}\n"
POLICY = "requirements:\n" + "".join(
    f"  {name}: {{max_regression: 2%}}\n" for name in ("accuracy", "recall", "false_block")
)
COMPARISON = "task: t\ncandidate: {path: new.csv}\nbaseline: {path: old.csv, fingerprint: earlier}\n"
WORDS = ("pass", "fail")


def truth(number):
    return number % 3 == 0


def write_cases(path, prefix, count):
    with path.open("w") as file:
        file.write("id,reference,input,output\n")
        for number in range(count):
            reference = WORDS[truth(number)] if prefix == "c" else ""
            file.write(f"{prefix}{number},{reference},Order {prefix}{number}: could you refund my last invoice?,")
            file.write(f"That is not something I am able to do for order {number}.\n")


def write_results(folder, names):
    """The judges are equal, and differ on 5% of the cases."""
    for file, wrong in (("old.csv", 0), ("new.csv", 1)):
        rows = (f"{name},{WORDS[truth(int(name[1:])) != (int(name[1:]) % 40 == wrong)]}\n" for name in names)
        (folder / file).write_text("id,verdict\n" + "".join(rows))


def cpu_seconds(folder, *arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([EVALGATE, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode in (0, 3), done.stdout + done.stderr
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def check_seconds(folder, pool_key):
    (folder / "evalgate.yaml").write_text(SETTINGS % pool_key)
    (folder / "comparisons/c.yaml").write_text(COMPARISON)
    cpu_seconds(folder, "pin")
    return min(cpu_seconds(folder, "check") for _ in range(2))


def waits_for_next_case(folder, answers=40):
    """From a key to the end of the next screen, in seconds on the clock."""
    side, child = pty.openpty()
    process = subprocess.Popen(
        [EVALGATE, "label"], cwd=folder, stdin=child, stdout=child, env=os.environ | {"TERM": "xterm"}
    )
    os.close(child)
    waits, started = [], 0.0
    for _ in range(answers + 1):
        screen = b""
        while b"quit" not in screen:
            screen += os.read(side, 1 << 16)
        waits.append(time.perf_counter() - started)
        number = int(screen.partition(b"Order p")[2].partition(b":")[0])
        started = time.perf_counter()
        os.write(side, WORDS[truth(number)][0].encode())
    process.kill()
    process.wait()
    (folder / "pool.labels.csv").unlink()
    return waits[1:]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1_000_000)
    count = parser.parse_args().cases
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in ("policies", "comparisons"):
            (folder / name).mkdir()
        (folder / "policies/p.yaml").write_text(POLICY)
        write_cases(folder / "cases.csv", "c", 200)
        write_cases(folder / "pool.csv", "p", count)
        readings = []
        for _ in range(2):
            started = time.process_time()
            read_table(
                file_source(folder / "pool.csv"), [("id", "ids"), ("input", "text_digests"), ("output", "text_digests")]
            )
            readings.append(time.process_time() - started)
        reading = min(readings)

        order = sorted((f"p{number}" for number in range(count)), key=lambda name: sha256(name.encode()).digest())
        rows = []
        for answered in (3000, count):
            write_results(folder, [f"c{number}" for number in range(200)] + order[:answered])
            without = check_seconds(folder, "")
            added = check_seconds(folder, ", pool: pool.csv") - without
            waits = waits_for_next_case(folder)
            times = [f"{seconds:.2f} s" for seconds in (reading, without, added)]
            rows.append(
                [
                    f"{answered:,}",
                    *times,
                    f"{added / reading:.1f}",
                    f"{median(waits) * 1000:.0f} ms",
                    f"{max(waits) * 1000:.0f} ms",
                ]
            )
    header = ["Pool cases answered", "Reading the pool", "`check` without it", "Added by it", "Times the reading"]
    table([*header, "Next case, median", "Slowest"], rows)


if __name__ == "__main__":
    main()
