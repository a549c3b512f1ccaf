"""The one threshold that best tells failures from passes."""

import numpy as np

from evalgate.evidence.cohort import Cohort
from evalgate.evidence.runs import flat
from evalgate.gate.figures import low_scores_fail
from evalgate.model.findings import invalid
from evalgate.model.metrics import FAIL, PASS
from evalgate.model.task import Thresholds


def single_threshold(cut: float, low_fails: bool) -> Thresholds:
    return Thresholds(fail_below=cut, pass_from=cut) if low_fails else Thresholds(pass_below=cut, fail_from=cut)


def fit_threshold(cohort: Cohort) -> Thresholds:
    """It maximises recall minus false blocks, so that rare failures weigh as much as the many passes."""
    runs, references = cohort.arms["candidate"].scores, cohort.cases.references
    scores = np.full((len(references), 1), np.nan) if runs is None else flat(runs)
    failing, passing = (np.sort(own[~np.isnan(own)]) for own in (scores[references == code] for code in (FAIL, PASS)))
    seen = np.union1d(failing, passing)
    if not (len(failing) and len(passing) and len(seen) > 1):
        message = "No threshold can be found: it takes failures and passes, and scores that differ."
        raise invalid("unmeasurable", message, "Give the judge's own with `--fail-below` or `--fail-from`.")
    low_fails = low_scores_fail(scores, references)
    gain = np.searchsorted(failing, seen[1:]) / len(failing) - np.searchsorted(passing, seen[1:]) / len(passing)
    best = int(np.argmax(gain if low_fails else -gain))
    low, high = float(seen[best]), float(seen[best + 1])
    rounded = (round((low + high) / 2, digits) for digits in range(16))
    return single_threshold(next((cut for cut in rounded if low < cut < high), high), low_fails)
