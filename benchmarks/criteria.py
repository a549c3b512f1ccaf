"""The first policy with ten criteria: seeded synthetic teams, played through `init`, `new` and `check`.

    python benchmarks/criteria.py [--teams 40]

Between 10% and 50% of the traces fail each criterion. The judge catches 65% to 95% of those, and blocks 2% to 8% of
the rest.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from first_policy import FLIPS, run
from timing import table
from workload import commit, git, write

CRITERIA = ["accurate", "polite", "safe", "complete", "concise", "grounded", "relevant", "clear", "honest", "private"]
SIZES = [150, 500]
LOSS = 0.25


def write_table(folder, name, prefix, fails):
    """A wide table. Each run gives reasons of its own, as a real one does."""
    lines = [
        ",".join(["id", *(f"{prefix}_{criterion}" for criterion in CRITERIA), "note" if name == "cases" else "reason"])
    ]
    for index, row in enumerate(fails):
        lines.append(",".join([f"t{index}", *np.where(row, "fail", "pass"), f"{name} on {index}"]))
    write(folder, f"{name}.csv", "\n".join(lines) + "\n")


def check(folder, name, fails):
    """The exit status and the lines above the comment's folds, for a branch that changes the judge."""
    git(folder, "checkout", "-qB", name, "main")
    write(folder, "prompt.md", f"The {name} prompt")
    write_table(folder, name, "judge", fails)
    status, told = run(folder, "new", "t", "--candidate", f"{name}.csv")
    assert status == 0, told
    commit(folder)
    comment = folder / ".git" / "comment.md"
    status, told = run(folder, "check", "--base", "main", "--output", str(comment))
    assert status in (0, 1, 3), told
    return status, len(comment.read_text().partition("<details")[0].strip().splitlines())


def play(folder, traces, chance):
    """Whether a rerun merges, whether a judge that got worse on one criterion does, and the longer comment."""
    shape = traces, len(CRITERIA)
    truth = chance.random(shape) < chance.uniform(0.1, 0.5, len(CRITERIA))
    recall, false_block = chance.uniform(0.65, 0.95, len(CRITERIA)), chance.uniform(0.02, 0.08, len(CRITERIA))
    today = chance.random(shape) < np.where(truth, recall, false_block)
    git(folder, "init", "-qb", "main")
    write(folder, "prompt.md", "The first prompt")
    write_table(folder, "cases", "human", truth)
    write_table(folder, "today", "judge", today)
    status, told = run(folder, "init", "--task=t", "--cases=cases.csv", "--candidate=today.csv", "--judge=prompt.md")
    assert status == 0, told
    commit(folder)
    if run(folder, "check")[0]:
        return None

    worse, criterion = today.copy(), chance.integers(len(CRITERIA))
    caught = np.flatnonzero(truth[:, criterion] & today[:, criterion])
    worse[chance.permutation(caught)[: round(LOSS * truth[:, criterion].sum())], criterion] = False
    rerun, rerun_lines = check(folder, "rerun", today ^ (chance.random(shape) < FLIPS))
    harmed, harmed_lines = check(folder, "worse", worse)
    return "too few" in told, rerun == 0, harmed == 0, max(rerun_lines, harmed_lines)


def main(teams):
    rows = []
    for traces in SIZES:
        chance, played = np.random.default_rng(traces), []
        for _ in range(teams):
            with tempfile.TemporaryDirectory() as folder:
                played.append(play(Path(folder), traces, chance))
        green = np.array([team for team in played if team], float)
        shares = (f"{share:.0%}" for share in [len(green) / teams, *green[:, :3].mean(axis=0)])
        rows.append([str(traces), *shares, f"{green[:, 3].max():.0f}"])
    header = ["Traces", "Starts green", "Called too few", "Rerun merges", "25 points lost on one criterion merges"]
    table([*header, "Most lines above the folds"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--teams", type=int, default=40)
    main(parser.parse_args().teams)
