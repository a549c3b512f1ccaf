import csv
from statistics import fmean

import numpy as np
import pytest
from scipy import stats
from support import shared

from evalgate.stats.association import cohen_kappa
from evalgate.stats.concordance import bounded_kappa, bounded_rank_correlation
from evalgate.stats.trend import change_over

RATINGS = [f"label_{name}" for name in ("relevance", "coherence", "empathy", "surprise", "engagement", "complexity")]


def test_the_trend_is_scipys_regression_on_uneven_dates():
    days = np.array([0.0, 1, 2, 30, 31, 70, 88]) + 739_000
    values = np.random.default_rng(1).normal(days / 100, 0.1)
    fit = stats.linregress(days, values)
    reach = stats.t.ppf(0.95, 5) * fit.stderr
    assert change_over(90, days, values, 0.05) == pytest.approx(90 * (fit.slope + np.array([0, -reach, reach])))


def test_kappas_bound_is_clopper_pearsons_for_independent_cases():
    references, answers = np.repeat([0.0, 1, 0, 1], [55, 35, 4, 6]), np.repeat([0.0, 1, 1, 0], [55, 35, 4, 6])
    kappa, lower, _ = bounded_kappa(answers[:, None], references, np.arange(100), 0.05)
    assert kappa == pytest.approx(cohen_kappa(answers, references))
    assert lower == pytest.approx(1 - stats.beta.ppf(0.95, 11, 90) / (0.59 * 0.39 + 0.41 * 0.61))


def test_copied_rows_do_not_narrow_the_bounds_of_their_units():
    first, noise = np.random.default_rng(2).normal(size=(2, 200))
    alone = bounded_rank_correlation(first, first + noise, np.arange(200), 0.05)
    copied = bounded_rank_correlation(*(np.tile(a, 20) for a in (first, first + noise, np.arange(200))), 0.05)
    assert copied == pytest.approx(alone, abs=0.01)


def jackknife(first, second, groups):
    """SciPy's rho, with bounds from leaving out each unit in turn."""
    rho = stats.spearmanr(first, second).statistic
    parts = np.arctanh([stats.spearmanr(first[groups != g], second[groups != g]).statistic for g in set(groups)])
    error = max(np.sqrt((len(parts) - 1) * parts.var()), (len(first) - 3) ** -0.5)
    reach = stats.t.ppf(0.95, len(parts) - 1) * error
    return rho, np.tanh(np.arctanh(rho) - reach), np.tanh(np.arctanh(rho) + reach)


@pytest.mark.parametrize("run", ["Beluga-13B__prompt1", "Mistral-7B__prompt1", "ChatGPT__prompt1"])
def test_hanna_matches_scipy(judged, run):
    cases, results = shared("data/hanna/cases.csv"), shared(f"data/hanna/runs/{run}.csv")
    judged.task["columns"], judged.comparison = {"id": "case_id", "reference": RATINGS}, None
    judged.cases = cases.read_text()
    checks = judged.checks("--results", results)

    scores = {row["case_id"]: float(row["score"]) for row in csv.DictReader(results.read_text().splitlines())}
    rows = [row for row in csv.DictReader(judged.cases.splitlines()) if 1 <= scores[row["case_id"]] <= 5]
    judge = np.array([scores[row["case_id"]] for row in rows])
    # Eighteen whole ratings a story, so a mean is a whole number of eighteenths.
    people = np.array([round(18 * fmean(float(row[name]) for name in RATINGS)) / 18 for row in rows])
    lengths, groups = (
        np.array([float(row["output_length"]) for row in rows]),
        np.array([row["group"] for row in rows]),
    )
    lost = 1 - len(rows) / len(scores)

    rho, lower, _ = jackknife(judge.round(6), people, groups)
    figure = checks["human-concordance"]["figure"]
    assert figure["estimate"] == pytest.approx(rho * (1 - lost), abs=1e-9)
    assert figure["lower"] == pytest.approx(lower * (1 - lost) - lost, abs=0.002)
    rho, lower, upper = jackknife(lengths, (judge - people).round(6), groups)
    figure = checks["verbosity-bias"]["figure"]
    assert figure["estimate"] == pytest.approx(rho, abs=1e-9)
    assert (figure["lower"], figure["upper"]) == pytest.approx((lower, upper), abs=0.002)
