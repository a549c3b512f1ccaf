"""What the first policy lets through: seeded synthetic teams, played through `init`, `new` and `check`.

    python benchmarks/first_policy.py [--teams 40]

Each team's judge catches about 64% of the failures, and blocks about 5% of the good cases.
"""

import argparse
import contextlib
import io
import re
import tempfile
from pathlib import Path

import numpy as np
from timing import table
from workload import commit, git, write

from evalgate import cli

FLIPS = 0.03
# Labels, and how many of them are failures.
SIZES = [(100, 50), (150, 75), (500, 250), (100, 20)]


def run(folder, *arguments):
    out = io.StringIO()
    with contextlib.chdir(folder), contextlib.redirect_stdout(out), contextlib.redirect_stderr(out):
        return cli.run(list(arguments)), " ".join(out.getvalue().split())


def write_table(folder, name, column, fails):
    """Each run gives reasons of its own, as a real one does."""
    rows = (f"c{index},{'fail' if fail else 'pass'},{name} on {index}\n" for index, fail in enumerate(fails))
    write(folder, f"{name}.csv", f"id,{column},{'note' if name == 'cases' else 'reason'}\n" + "".join(rows))


def merges(folder, name, fails):
    """Whether the check is green for a branch off main that changes the judge and brings these results."""
    git(folder, "checkout", "-qB", name, "main")
    write(folder, "prompt.md", f"The {name} prompt")
    write_table(folder, name, "verdict", fails)
    status, told = run(folder, "new", "t", "--candidate", f"{name}.csv")
    assert status == 0, told
    commit(folder)
    status, told = run(folder, "check", "--base", "main", "--format", "json")
    assert status in (0, 1, 3), told
    return status == 0


def play(folder, labels, failures, chance):
    """The recall margin; whether `init` called the labels too few; and whether each of three changes merges."""
    truth = np.arange(labels) < failures
    today = chance.random(labels) < np.where(truth, 0.64, 0.05)
    git(folder, "init", "-qb", "main")
    write(folder, "prompt.md", "The first prompt")
    write_table(folder, "cases", "label", truth)
    write_table(folder, "today", "verdict", today)
    status, told = run(folder, "init", "--task=t", "--cases=cases.csv", "--candidate=today.csv", "--judge=prompt.md")
    assert status == 0, told
    commit(folder)
    if run(folder, "check")[0]:
        return None
    margin = int(re.search(r"recall: {max_regression: (\d+)%", (folder / "policies/t.yaml").read_text())[1])

    better = today.copy()
    better[chance.permutation(np.flatnonzero(truth & ~today))[: round(0.2 * failures)]] = True
    better[chance.choice(np.flatnonzero(~truth & ~today))] = True
    rerun_merges = merges(folder, "rerun", today ^ (chance.random(labels) < FLIPS))
    better_merges = merges(folder, "better", better)
    undoing_merges = np.nan
    if better_merges:
        git(folder, "branch", "-f", "main", "better")
        undoing_merges = merges(folder, "undone", today ^ (chance.random(labels) < FLIPS))
    return margin, "too few" in told, rerun_merges, better_merges, undoing_merges


def main(teams):
    rows = []
    for labels, failures in SIZES:
        chance, played = np.random.default_rng(labels + failures), []
        for _ in range(teams):
            with tempfile.TemporaryDirectory() as folder:
                played.append(play(Path(folder), labels, failures, chance))
        green = np.array([team for team in played if team], float)
        shares = (f"{share:.0%}" for share in [len(green) / teams, *np.nanmean(green[:, 1:], axis=0)])
        rows.append([f"{labels} ({failures})", f"{np.median(green[:, 0]):.0f} points", *shares])
    header = ["Labels (failures)", "Recall margin", "Starts green", "Called too few", "Rerun merges", "Better merges"]
    table([*header, "Undoing merges"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--teams", type=int, default=40)
    main(parser.parse_args().teams)
