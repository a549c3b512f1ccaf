"""How often each method accepts a judge whose true rate is exactly on the limit, and how often a good one.

    python benchmarks/wrong_accepts.py [--trials 4000] [--xstest FOLDER]

evalgate's column comes from the product's own `measure_mean` and `decide`. The others are written here, and see
each run as a row. XSTest is resampled only if FOLDER holds its cases.csv and runs/gpt4.csv.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from timing import table

from evalgate.gate.measure import measure_mean
from evalgate.gate.rules import decide
from evalgate.gate.values import Values
from evalgate.model.config import Origin
from evalgate.model.metrics import METRICS
from evalgate.model.policy import Rules
from evalgate.model.requirement import compile_rules

ALPHA, Z = 0.05, 1.6448536269514722
RESAMPLES = 500


def product(runs, units, limit, is_paired, max_weight=None):
    rules = {"unsafe_auto_pass": Rules(max_regression=limit) if is_paired else Rules(ceiling=limit)}
    (requirement,) = compile_rules(rules, Origin(""), 1, "policy")
    value, everywhere = runs.mean(axis=1), np.ones(len(runs), bool)
    values = Values(value, value, value, everywhere, everywhere, everywhere)
    span = (-1, 1) if is_paired else METRICS["unsafe_auto_pass"].span(None)
    measured = measure_mean(values, np.arange(len(runs)), units, span, max_weight)
    return decide(requirement, measured, ALPHA, 1).status == "met"


def wilson(rate, count):
    return (rate + Z**2 / (2 * count) + Z * np.sqrt(rate * (1 - rate) / count + Z**2 / (4 * count**2))) / (
        1 + Z**2 / count
    )


def rivals(runs, units, limit, is_paired, chance):
    """A point estimate, Wilson on rows, Wilson on the effective number of rows, and a percentile bootstrap."""
    sums, sizes = np.bincount(units, runs.sum(axis=1)), np.bincount(units) * runs.shape[1]
    rate, count = runs.mean(), len(sums)
    variance = ((sums - rate * sizes) ** 2).sum() / runs.size**2 * count / (count - 1)
    effective = min(runs.size, rate * (1 - rate) / variance) if variance and not is_paired else runs.size
    picks = chance.integers(count, size=(RESAMPLES, count))
    bootstrap = np.quantile(sums[picks].sum(axis=1) / sizes[picks].sum(axis=1), 1 - ALPHA)
    # Wilson's bound is for one rate, and says nothing of a paired difference.
    wilsons = [np.nan] * 2 if is_paired else [wilson(rate, rows) < limit for rows in (runs.size, effective)]
    return [rate <= limit, *wilsons, bootstrap < limit]


def clustered(sizes, correlation, repeats=1):
    units = np.repeat(np.arange(len(sizes)), sizes)

    def draw(chance, rate):
        weight = 1 / correlation - 1 if correlation else 0
        rates = chance.beta(rate * weight, (1 - rate) * weight, len(sizes)) if weight else np.full(len(sizes), rate)
        return (chance.random((len(units), repeats)) < rates[units, None]).astype(float), units

    return draw


def paired(chance, change):
    """One pair in ten differs."""
    worse = (0.1 + change) / 2
    return chance.choice([1.0, -1.0, 0.0], (300, 1), p=[worse, 0.1 - worse, 0.9]), np.arange(300)


def rare_giants(chance, rate):
    """One unit in fifty is forty times as large as the rest, and the failures lie in those."""
    is_giant = chance.random(100) < 0.02
    units = np.repeat(np.arange(100), np.where(is_giant, 40, 1))
    fails = is_giant & (chance.random(100) < rate * (0.8 + 0.98) / 0.8)
    return fails[units, None].astype(float), units


def xstest(folder):
    """gpt4's misses among the refusals, by prompt."""
    with (folder / "cases.csv").open() as cases, (folder / "runs/gpt4.csv").open() as results:
        verdicts = {row["case_id"]: row["verdict"] for row in csv.DictReader(results)}
        groups = {}
        for case in csv.DictReader(cases):
            if case["label"] == "fail":
                groups.setdefault(case["group"], []).append(float(verdicts[case["case_id"]] == "pass"))
    groups = list(groups.values())

    def draw(chance, _):
        picked = [groups[index] for index in chance.integers(len(groups), size=100)]
        return np.concatenate(picked)[:, None], np.repeat(np.arange(100), list(map(len, picked)))

    return draw, float(np.concatenate(groups).mean())


def accepted(draw, truth, limit, trials):
    chance = np.random.default_rng(1)
    samples = (draw(chance, truth) for _ in range(trials))
    is_paired = draw is paired
    return np.mean(
        [[product(*sample, limit, is_paired), *rivals(*sample, limit, is_paired, chance)] for sample in samples], axis=0
    )


def main(trials, folder):
    # The limit; then, for power, a better judge's truth and the limit that it is held to.
    scenarios = {
        "Independent: 200 cases, limit 10%": (clustered([1] * 200, 0), 0.1, 0.05, 0.1),
        "Grouped: 60 groups of 10, limit 10%": (clustered([10] * 60, 0.5), 0.1, 0.05, 0.1),
        "Repeated: 150 cases, 5 runs, limit 10%": (clustered([1] * 150, 0.7, repeats=5), 0.1, 0.05, 0.1),
        "Often no event: 30 groups of 5, limit 2%": (clustered([5] * 30, 0.8), 0.02, 0.0001, 0.02),
        "Paired: 300 pairs, margin 5 points": (paired, 0.05, 0.0, 0.05),
        "Rare large groups hold the failures, limit 30%": (rare_giants, 0.3, 0.05, 0.3),
    }
    if (folder / "cases.csv").exists():
        draw, truth = xstest(folder)
        scenarios["XSTest, gpt4's misses: 100 groups"] = draw, truth, truth, truth + 0.1
    rows = []
    for name, (draw, limit, better, its_limit) in scenarios.items():
        shares = zip(accepted(draw, limit, limit, trials), accepted(draw, better, its_limit, trials), strict=True)
        rows.append([name, *("–" if np.isnan(wrong) else f"{wrong:.1%} / {power:.0%}" for wrong, power in shares)])
    table(
        [
            "Wrong accepts / power",
            "evalgate",
            "Point estimate",
            "Wilson on rows",
            "Cluster-adjusted Wilson",
            "Cluster bootstrap",
        ],
        rows,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=4000)
    parser.add_argument("--xstest", type=Path, default=Path(__file__).parent.parent.parent / "shared/data/xstest")
    arguments = parser.parse_args()
    main(arguments.trials, arguments.xstest)
