"""Checks that the pool's rows come from two judges. One judge, run twice, would meet any margin with no label."""

import scipy

from evalgate.evidence.runs import Runs
from evalgate.model.findings import invalid
from evalgate.model.metrics import METRICS
from evalgate.model.text import command, percent
from evalgate.pool.route import PoolRoute

# How rarely chance alone may explain the difference.
_UNLIKELY = 1e-3


def refuse_one_judge_twice(route: PoolRoute) -> None:
    """Rows that name their judge are believed: a pool may well be easier than cases that were chosen to be hard."""
    arms = [runs for table in route.answers.tables for runs in table.cohort.arms.values()]
    if all(map(_names_its_judge, arms)):
        return
    on_cases = route.labelled_losses.table(METRICS["accuracy"]).differs
    on_pool = route.losses(METRICS["accuracy"]).differs
    if on_pool.mean() >= on_cases.mean() / 2:
        return
    # At one rate for both, each disagreement would fall among the labelled cases with this chance.
    share = len(on_cases) / (len(on_cases) + len(on_pool))
    if scipy.special.betainc(on_cases.sum(), on_pool.sum() + 1, share) >= _UNLIKELY:
        return
    message = (
        f"The judges differ on {percent(float(on_cases.mean()))} of the labelled cases, and on only "
        f"{percent(float(on_pool.mean()))} of the pool. Did one judge write the pool's rows in both results?"
    )
    fix = (
        "Run each judge on the pool itself. If you did, give those rows a `fingerprint` column, from "
        f"{command('evalgate', 'fingerprint', route.terms.name)} on each judge's commit. Then pin again."
    )
    raise invalid("stale-results", message, fix, route.record.origin.at("pool"))


def _names_its_judge(runs: Runs) -> bool:
    fingerprints = runs.table.words("fingerprint")
    return fingerprints is not None and not fingerprints.is_blank[runs.rows].any()
