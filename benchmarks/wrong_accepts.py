"""How often each method accepts a judge whose true rate is exactly on the limit, and how often a good one.

    python benchmarks/wrong_accepts.py [--trials 4000] [--xstest FOLDER]

evalgate's column comes from the product's own measurement and `decide`. The others are written here, and see
each run as a row. XSTest is resampled only if FOLDER holds its cases.csv and runs/gpt4.csv.
"""

import argparse
import csv
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from timing import table

from evalgate.gate.measure import measure_mean, measure_ratio
from evalgate.gate.rules import decide
from evalgate.gate.values import Values
from evalgate.model.config import Origin
from evalgate.model.policy import Rules
from evalgate.model.requirement import compile_rules

ALPHA, Z = 0.05, 1.6448536269514722
RESAMPLES = 500


class Setting(NamedTuple):
    """A judge on the limit; then, for power, a better judge's truth and the limit that it is held to."""

    draw: Callable
    limit: float
    better: float
    its_limit: float
    # `rate`, `paired`, `cost`, or `ratio` of a cost to a baseline that costs 1 a case.
    kind: str = "rate"
    cap: float | None = None
    max_weight: int | None = None
    # The truth that a sample's unit sizes imply, where the sizes are random and tell something.
    truth_at: Callable | None = None


def product(runs, units, limit, setting):
    rules = {
        "rate": {"unsafe_auto_pass": Rules(ceiling=limit)},
        "paired": {"unsafe_auto_pass": Rules(max_regression=limit)},
        "cost": {"cost": Rules(ceiling=limit, cap=setting.cap)},
        "ratio": {"cost": Rules(max_regression=limit - 1, cap=setting.cap)},
    }
    (requirement,) = compile_rules(rules[setting.kind], Origin(""), 1, "policy")
    values, rows = Values.known(runs.mean(axis=1)), np.arange(len(runs))
    if setting.kind == "ratio":
        measured = measure_ratio(values, Values.known(np.ones(len(runs))), rows, units, setting.cap, setting.max_weight)
    else:
        span = {"rate": (0, 1), "paired": (-1, 1), "cost": (0, setting.cap or np.inf)}[setting.kind]
        measured = measure_mean(values, rows, units, span, setting.max_weight)
    return decide(requirement, measured, ALPHA, 1).status == "met"


def wilson(rate, count):
    return (rate + Z**2 / (2 * count) + Z * np.sqrt(rate * (1 - rate) / count + Z**2 / (4 * count**2))) / (
        1 + Z**2 / count
    )


def rivals(runs, units, limit, is_rate, chance):
    """A point estimate, Wilson on rows, Wilson on the effective number of rows, and a percentile bootstrap."""
    sums, sizes = np.bincount(units, runs.sum(axis=1)), np.bincount(units) * runs.shape[1]
    rate, count = runs.mean(), len(sums)
    variance = ((sums - rate * sizes) ** 2).sum() / runs.size**2 * count / (count - 1)
    effective = min(runs.size, rate * (1 - rate) / variance) if variance and is_rate else runs.size
    picks = chance.integers(count, size=(RESAMPLES, count))
    bootstrap = np.quantile(sums[picks].sum(axis=1) / sizes[picks].sum(axis=1), 1 - ALPHA)
    # Wilson's bound is for one rate, and says nothing of a paired difference or a cost.
    wilsons = [wilson(rate, rows) < limit for rows in (runs.size, effective)] if is_rate else [np.nan] * 2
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


def one_large_unit(weight):
    """200 single cases that never fail, and one unit of 10 that fails whole. It counts as `weight` cases."""
    units = np.minimum(np.arange(210), 200)

    def draw(chance, rate):
        fails = chance.random() < rate * (200 + weight) / weight
        return ((units == 200) & fails)[:, None].astype(float), units

    return draw


def giants_fail(rate):
    """How often a large unit must fail for the population to have this rate."""
    return rate * (0.8 + 0.98) / 0.8


def rare_giants(chance, rate):
    """One unit in fifty is forty times as large as the rest, and the failures lie in those."""
    is_giant = chance.random(100) < 0.02
    units = np.repeat(np.arange(100), np.where(is_giant, 40, 1))
    fails = is_giant & (chance.random(100) < giants_fail(rate))
    return fails[units, None].astype(float), units


def rate_at_these_sizes(units, rate):
    return giants_fail(rate) * np.mean(np.bincount(units)[units] > 1)


def dear_path(count):
    """One case in fifty costs thirty times as much as the rest."""

    def draw(chance, mean):
        costs = np.where(chance.random((count, 1)) < 0.02, 30, 1) * mean / 1.58
        return costs, np.arange(count)

    return draw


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


def accepted(setting, truth, limit, trials, only_wrongly=False):
    chance = np.random.default_rng(1)
    decisions = []
    for _ in range(trials):
        runs, units = setting.draw(chance, truth)
        others = rivals(runs, units, limit, setting.kind == "rate", chance)
        counts = not (only_wrongly and setting.truth_at and setting.truth_at(units, truth) < limit)
        decisions.append(np.array([product(runs, units, limit, setting), *others], float) * counts)
    shares = np.mean(decisions, axis=0)
    if setting.max_weight:  # the others do not weight, so they answer another question
        shares[1:] = np.nan
    return shares


def main(trials, folder):
    settings = {
        "Independent: 200 cases, limit 10%": Setting(clustered([1] * 200, 0), 0.1, 0.05, 0.1),
        "Grouped: 60 groups of 10, limit 10%": Setting(clustered([10] * 60, 0.5), 0.1, 0.05, 0.1),
        "Repeated: 150 cases, 5 runs, limit 10%": Setting(clustered([1] * 150, 0.7, repeats=5), 0.1, 0.05, 0.1),
        "Often no event: 30 groups of 5, limit 2%": Setting(clustered([5] * 30, 0.8), 0.02, 0.0001, 0.02),
        "Paired: 300 pairs, margin 5 points": Setting(paired, 0.05, 0.0, 0.05, "paired"),
        "One unit of 10 among 200 single cases, limit 2.1%": Setting(one_large_unit(10), 0.021, 0.0001, 0.021),
        "The same with `max_unit_weight: 2`, limit 0.9%; for power 3%": Setting(
            one_large_unit(2), 0.009, 0.0001, 0.03, max_weight=2
        ),
        "Rare large groups hold the failures, limit 30%": Setting(
            rare_giants, 0.3, 0.05, 0.3, truth_at=rate_at_these_sizes
        ),
        "The same, scored against the population": Setting(rare_giants, 0.3, 0.05, 0.3),
        "Cost with a rare dear path: 30 cases, no `cap`": Setting(dear_path(30), 1.58, 1.58, 6, "cost"),
        "The same with `cap`": Setting(dear_path(30), 1.58, 1.58, 6, "cost", cap=30),
        "The same on 1,000 cases, against a baseline": Setting(dear_path(1000), 1.58, 1.58, 2, "ratio", cap=30),
    }
    if (folder / "cases.csv").exists():
        draw, truth = xstest(folder)
        settings["XSTest, gpt4's misses: 100 groups"] = Setting(draw, truth, truth, truth + 0.1)
    rows = []
    for name, setting in settings.items():
        wrongly = accepted(setting, setting.limit, setting.limit, trials, only_wrongly=True)
        rightly = accepted(setting, setting.better, setting.its_limit, trials)
        shares = zip(wrongly, rightly, strict=True)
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
