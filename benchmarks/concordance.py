"""How often the audit's 95% lower bounds on kappa and rank correlation lie above the truth.

python benchmarks/concordance.py --trials 2000
"""

import argparse
from itertools import product

import numpy as np

from evalgate.stats.concordance import bounded_kappa, bounded_rank_correlation


def latent(chance, units, size, correlation):
    """A judge's and a rater's view of each case. Cases of one unit share half of their variance."""
    first, noise = (chance.normal(size=(2, units, 1)) + chance.normal(size=(2, units, size))).reshape(2, -1) / 2**0.5
    return first, correlation * first + (1 - correlation**2) ** 0.5 * noise, np.repeat(np.arange(units), size)


def kappa(cut):
    def measure(judge, rater, units):
        labels = (rater > cut) * 1.0
        return bounded_kappa((judge[:, None] > cut) * 1.0, labels, units, 0.05) if np.ptp(labels) else (0, -1, 1)

    return measure


def rank(step):
    return lambda judge, rater, units: bounded_rank_correlation(
        (judge / step).round(), (rater / step).round(), units, 0.05
    )


MEASURES = {
    "kappa, 50% fail": kappa(0),
    "kappa, 10% fail": kappa(1.28),
    "rank, fine scores": rank(0.001),
    "rank, whole scores": rank(1),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials, chance = parser.parse_args().trials, np.random.default_rng(6)
    for name, measure in MEASURES.items():
        rates = {}
        for correlation in (0.2, 0.7, 0.9):
            truth = measure(*latent(chance, 1_000_000, 1, correlation))[0]
            for units, size in product((15, 100), (1, 10)):
                above = sum(measure(*latent(chance, units, size, correlation))[1] > truth for _ in range(trials))
                rates[f"truth {truth:.2f}, {units} units of {size}"] = above / trials
        worst = max(rates, key=rates.get)
        print(f"{name}: mean {np.mean(list(rates.values())):.1%}, worst {rates[worst]:.1%} ({worst})")


if __name__ == "__main__":
    main()
