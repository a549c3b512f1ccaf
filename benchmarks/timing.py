"""Whole processes, timed in turns so that a noisy machine slows all of them alike."""

import json
import subprocess
import sys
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


def evalgate(folder, *arguments, **options):
    return Job(folder, [EVALGATE, *arguments], **options)


def race(jobs, rounds):
    """Each job's median time and peak memory. One that takes over 20 seconds runs once."""
    timings = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            if not timings[name] or timings[name][0].seconds < 20:
                timings[name].append(job.run())
    return {
        name: Timing(median(run.seconds for run in runs), max(run.megabytes for run in runs))
        for name, runs in timings.items()
    }


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    print("\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines) + "\n", flush=True)
