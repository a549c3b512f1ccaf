"""Whole processes, timed in turns so that a noisy machine slows all of them alike."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

EVALGATE = str(Path(sys.executable).with_name("evalgate"))
# A child starts as a copy of its parent, whose memory would count as its own. So a small process launches it.
_LAUNCHER = """
import json, os, resource, subprocess, sys, time
if cap := int(sys.argv[1]):
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
started = time.perf_counter()
child = subprocess.Popen(sys.argv[2:], stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(json.dumps([time.perf_counter() - started, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status)]))
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s"


@dataclass(frozen=True)
class Job:
    folder: Path
    command: list
    statuses: tuple = (0,)
    memory_cap: int = 0

    def run(self):
        launcher = [sys.executable, "-S", "-c", _LAUNCHER, str(self.memory_cap), *map(str, self.command)]
        done = subprocess.run(launcher, cwd=self.folder, capture_output=True, text=True, check=True)
        seconds, megabytes, status = json.loads(done.stdout)
        assert status in self.statuses and "Traceback" not in done.stderr, (self.command, status, done.stderr)
        return Timing(seconds, megabytes)

    def total_megabytes(self):
        """The most memory that it and its children hold at once. Watching slows it, so this is untimed."""
        process = subprocess.Popen(self.command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        most = 0
        while process.poll() is None:
            most = max(most, _kilobytes_with_children(process.pid))
            time.sleep(0.005)
        assert process.returncode in self.statuses
        return most / 1024


def _kilobytes_with_children(pid):
    """On Linux. A page that several processes share counts once."""
    with suppress(OSError, IndexError):  # it has just ended
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2].split()[0])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return own + sum(map(_kilobytes_with_children, children))
    return 0


def evalgate(folder, *arguments, **options):
    return Job(folder, [EVALGATE, *arguments], **options)


def race(jobs, rounds):
    """Each job's median time, and the peak memory of its largest process. One that takes over 8 seconds runs once."""
    timings = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            if not timings[name] or timings[name][0].seconds < 8:
                timings[name].append(job.run())
    return {
        name: Timing(median(run.seconds for run in runs), max(run.megabytes for run in runs))
        for name, runs in timings.items()
    }


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    print("\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines) + "\n", flush=True)
