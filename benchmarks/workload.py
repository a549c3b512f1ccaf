"""Seeded synthetic projects for the benchmarks."""

import hashlib
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
from timing import EVALGATE, evalgate

POLICY = {"requirements": {"recall": {"floor": 0.8}, "false_block": {"max_regression": 0.05}}}
TASK = {"cases": "cases.jsonl", "policy": "p", "judge": {"files": ["prompt.md"]}}
ARMS = ("candidate", "baseline")
# Making a project takes far longer than checking it, so each is kept. Delete them after a change to `Workload`.
KEPT = Path(__file__).parent.parent / "build/workloads"


def git(folder, *arguments, given=None):
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "gc.auto=0"]
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, input=given, check=True, capture_output=True)
    return done.stdout.decode().strip()


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Change")


def write(folder, name, value):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(value if isinstance(value, str) else json.dumps(value, indent=1))


def write_lines(path, rows):
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def _sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


class Workload:
    """Cases in groups of five and two judges, as shuffled rows of about 250 bytes with identity hashes."""

    def __init__(self, count, repeats=1, slices=0, text_bytes=0, long_id=0):
        self.count, self.repeats, self.slices, self.text_bytes, self.long_id = (
            count,
            repeats,
            slices,
            text_bytes,
            long_id,
        )
        self._chance = np.random.default_rng(count)
        self.fails = self._chance.random(count) < 0.4
        self.judged = {arm: self.fails[:, None] ^ (self._chance.random((count, repeats)) < 0.06) for arm in ARMS}

    def id(self, index):
        return f"case-{index:08}".ljust(0 if index else self.long_id, "x")

    def _identity(self, index, as_text=False):
        question, answer = f"question {index // 5}", f"answer {index} " + "word " * (self.text_bytes // 5)
        if as_text:
            return {"input": question, "output": answer}
        return {"input_sha256": _sha(question), "output_sha256": _sha(answer)}

    def cases(self):
        for index in map(int, self._chance.permutation(self.count)):
            yield {
                "id": self.id(index),
                "group": f"group-{index // 5:07}",
                "reference": "fail" if self.fails[index] else "pass",
                **({"product": f"product-{index // 5 % self.slices}"} if self.slices else {}),
                **self._identity(index, as_text=bool(self.text_bytes)),
            }

    def results(self, arm):
        for position in map(int, self._chance.permutation(self.count * self.repeats)):
            index, repeat = divmod(position, self.repeats)
            yield {
                "id": self.id(index),
                "verdict": "fail" if self.judged[arm][index, repeat] else "pass",
                "cost": (position * 7919 % 997 + 1) / 10**6,
                **({"repeat": repeat} if self.repeats > 1 else {}),
                **({"reason": f"reason {index} " + "word " * (self.text_bytes // 5)} if self.text_bytes else {}),
                **self._identity(index),
            }

    def project(self, folder):
        """A repository with one pinned and committed comparison, `c`."""
        shutil.copytree(self.kept(), folder, dirs_exist_ok=True)
        git(folder, "update-index", "--refresh")
        return folder

    def kept(self):
        shape = type(self).__name__, self.count, self.repeats, self.slices, self.text_bytes, self.long_id
        folder = KEPT / "-".join(map(str, shape))
        if not folder.exists():
            unfinished = folder.with_suffix(".unfinished")
            shutil.rmtree(unfinished, ignore_errors=True)
            self._build(unfinished).rename(folder)
        return folder

    def _build(self, folder):
        sliced = {"slices": [{"each": "product", "requirements": {"recall": {"floor": 0.5}}}]} if self.slices else {}
        write(folder, "evalgate.yaml", {"version": 1, "tasks": {"t": TASK}})
        write(folder, "policies/p.yaml", POLICY | sliced)
        write(folder, "comparisons/c.yaml", {"task": "t", **{arm: {"path": f"{arm}.jsonl"} for arm in ARMS}})
        write(folder, "prompt.md", "Is it a refusal?")
        write_lines(folder / "cases.jsonl", self.cases())
        for arm in ARMS:
            write_lines(folder / f"{arm}.jsonl", self.results(arm))
        git(folder, "init", "-qb", "main")
        subprocess.run([EVALGATE, "pin"], cwd=folder, check=True, capture_output=True)
        commit(folder)
        return folder


def propose(folder, workload):
    """Commits a new judge with its comparison on a branch, and returns the job that checks it."""
    git(folder, "checkout", "-qb", "change")
    write(folder, "prompt.md", "A better prompt")
    write_lines(folder / "next.jsonl", (row | {"cost": row["cost"] / 2} for row in workload.results("baseline")))
    subprocess.run([EVALGATE, "new", "t", "--candidate", "next.jsonl"], cwd=folder, check=True, capture_output=True)
    commit(folder)
    return evalgate(folder, "check", "--format", "markdown", "--base", "main")
