"""Refuses labels that were chosen by the judge's answer.

Label every flagged case and a twentieth of the rest, and most of the judge's misses are never seen: a judge that
catches 64% of failures then appears to catch 97%.
"""

import numpy as np
import scipy
from msgspec import Struct

from evalgate.evidence.cases import Cases
from evalgate.evidence.coverage import Coverage
from evalgate.evidence.mapped_table import MappedTable
from evalgate.evidence.units import find_units
from evalgate.model.findings import Place, finding
from evalgate.model.task import Task
from evalgate.model.text import percent, quote
from evalgate.stats.arrays import Floats, Indexes, Mask

# The chance of refusing one file whose labels were drawn at random.
_FALSE_ALARM = 0.001
# Below this ratio between the labelled shares of two answers, the odds of a miss are off by less than a tenth.
_HARMLESS_RATIO = 1.1


class Answered(Struct, frozen=True):
    """One entry for each row of results that has an answer."""

    answers: Indexes
    is_labelled: Mask
    # A case that was run several times still counts once.
    weights: Floats
    # The independent unit of a labelled row.
    units: Indexes


class Imbalance(Struct, frozen=True):
    answer: int
    # The share that is labelled, of the cases with this answer and of all others.
    share: float
    others_share: float


def check_selection(
    table: MappedTable, task: Task, cases: Cases, measured: Mask, coverage: Coverage, answers: Floats
) -> None:
    """Compares the answers on labelled and on unlabelled cases. `answers` goes by the rows of the table."""
    labelled = coverage.used & cases.is_labelled[coverage.case]
    unlabelled = (coverage.used & ~labelled) | _beyond_cases(table, task, cases, measured, coverage)
    if not unlabelled.any():
        return
    names = list(map(quote, cases.vocabulary.names))
    if task.kind == "score":
        answers, names = _score_bands(answers, labelled | unlabelled)
    units = find_units(cases, cases.identity)[0][coverage.case]
    has_answer = answers >= 0
    criteria = table.criteria or ("",)
    for code, criterion in enumerate(criteria):
        rows = np.flatnonzero((labelled | unlabelled) & has_answer & table.is_criterion(code))
        _, case, runs = np.unique(table.ids.keys[rows], return_inverse=True, return_counts=True)
        answered = Answered(answers[rows].astype(np.intp), labelled[rows], 1 / runs[case], units[rows])
        found = find_imbalance(answered, _FALSE_ALARM / len(criteria))
        if found is None:
            continue
        # A rare class of a sealed holdout may be one case's own text.
        is_secret = table.is_sealed and not cases.vocabulary.is_verdict
        answer = "one of its answers" if is_secret else names[found.answer]
        about = f" for {quote(criterion)}" if criterion else ""
        message = (
            f"Being labelled depends on the judge's answer{about}: {percent(found.share)} of the cases with "
            f"{answer} have a label, and {percent(found.others_share)} of the others. "
            "Such labels hide its mistakes, so no limit can be met on them."
        )
        fix = (
            "Draw the cases to label at random from all that were judged, whatever the judge said. "
            "If they were chosen without any judge, as a curated set is, add `chosen_blind: true` to the task."
        )
        table.findings.append(finding("selected-labels", message, fix, Place(table.file)))
        return


def _beyond_cases(table: MappedTable, task: Task, cases: Cases, measured: Mask, coverage: Coverage) -> Mask:
    """The rows about no case that could have been labelled in place of the measured ones."""
    beyond = (coverage.case < 0) & coverage.is_original
    if not beyond.any():
        return beyond
    # With criteria, a row about no case may still be about a trace that has other labels.
    if task.pool:  # all other rows are the pool's, which is drawn apart from the cases
        return beyond & (cases.traces.take(measured).rows_of(table.traces) >= 0)
    return beyond & (cases.traces.take(~measured).rows_of(table.traces) < 0)


def find_imbalance(answered: Answered, false_alarm: float) -> Imbalance | None:
    """The answer that is labelled most out of proportion, if chance does not explain it."""
    if answered.is_labelled.all() or not answered.is_labelled.any():
        return None
    judged = np.bincount(answered.answers, answered.weights)
    labelled = np.bincount(answered.answers, answered.weights * answered.is_labelled)
    given = np.flatnonzero(judged)
    if len(given) < 2:
        return None
    overall = labelled.sum() / judged.sum()
    found = []
    for answer in given.tolist():
        share = labelled[answer] / judged[answer]
        others_share = (labelled.sum() - labelled[answer]) / (judged.sum() - judged[answer])
        if max(share, others_share) <= _HARMLESS_RATIO * min(share, others_share):
            continue
        scale = _design_effect(answered, answer)
        chance = _binomial_tail(labelled[answer] / scale, judged[answer] / scale, overall)
        if chance < false_alarm / (2 * len(given)):
            found.append(Imbalance(answer, share, others_share))
    return max(found, key=lambda imbalance: imbalance.share, default=None)


def _design_effect(answered: Answered, answer: int) -> float:
    """How many cases tell as much as one independent case. People often label whole conversations."""
    weights = answered.weights[answered.is_labelled]
    has_answer = answered.answers[answered.is_labelled] == answer
    rate = np.average(has_answer, weights=weights)
    units = answered.units[answered.is_labelled]
    if rate in (0, 1):  # nothing shows how alike a unit's cases are, so take them to be the same
        return float((np.bincount(units, weights) ** 2).sum() / weights.sum())
    residuals = np.bincount(units, weights * (has_answer - rate))
    return max(float((residuals**2).sum() / (weights.sum() * rate * (1 - rate))), 1.0)


def _binomial_tail(events: float, trials: float, rate: float) -> float:
    """The smaller tail. The incomplete beta function allows counts that are not whole."""
    misses = max(trials - events, 0.0)
    at_least = scipy.special.betainc(events, misses + 1, rate) if events else 1.0
    at_most = scipy.special.betainc(misses, events + 1, 1 - rate) if misses else 1.0
    return float(min(at_least, at_most))


def _score_bands(scores: Floats, among: Mask) -> tuple[Floats, list[str]]:
    """Scores as three answers, for a judge that gives no verdicts."""
    known = scores[among & ~np.isnan(scores)]
    if not len(known):
        return scores, []
    low, high = np.quantile(known, [0.2, 0.8], method="nearest")
    middle = np.median(known)
    # With many ties at one end, that end's band is whatever lies off the median.
    is_low = (scores <= low) if low < middle else (scores < middle)
    is_high = (scores >= high) if high > middle else (scores > middle)
    bands = np.select([np.isnan(scores), is_low, is_high], [np.nan, 0, 2], 1)
    return bands, ["a low score", "a middling score", "a high score"]
