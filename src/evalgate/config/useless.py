"""Finds the useless judges that a policy would accept."""

from collections.abc import Callable
from statistics import fmean

from evalgate.model.metrics import FAIL, PASS, REVIEW, VERDICTS, Metric
from evalgate.model.requirement import Requirement
from evalgate.model.task import Task

# A judge is told by its answer to each reference.
Answer = Callable[[float], float]

_USELESS_VERDICTS: list[tuple[str, str, Answer]] = [
    ("fails every case", "a ceiling on `false_block`", lambda _: FAIL),
    ("passes every case", "a floor on `recall`", lambda _: PASS),
    ("refers all that it does not fail", "a ceiling on `review_referral`", lambda ref: FAIL if ref == FAIL else REVIEW),
]


def useless_judges(task: Task, requirements: list[Requirement]) -> list[tuple[str, str]]:
    """What each does, and the rule that would stop it.

    No evidence is read, so the references are taken to be evenly spread, and the baseline to be right.
    """
    references, judges = [PASS, FAIL], _USELESS_VERDICTS
    if task.kind == "label":
        judges = [("gives every case one label", "a floor on `accuracy`", lambda _: PASS)]
    elif task.kind == "score":
        low, high = task.scale or (0, 1)
        references = [low + (high - low) * step / 20 for step in range(21)]
        judges = [("gives one constant score", "a ceiling on `absolute_error`", _always(score)) for score in references]
    accepted = (
        (behaviour, remedy)
        for behaviour, remedy, answer in judges
        if not any(_stops(requirement, answer, references, task) for requirement in requirements)
    )
    return list(dict.fromkeys(accepted))


def _always(score: float) -> Answer:
    return lambda _: score


def _stops(requirement: Requirement, answer: Answer, references: list[float], task: Task) -> bool:
    metric = requirement.metric
    if metric.reads not in (("score",) if task.kind == "score" else ("verdict", "outcome")):
        return False
    value = _mean(metric, answer, references)
    if requirement.form == "difference":
        value -= _mean(metric, lambda reference: reference, references)
    above, below = requirement.region
    return (above is not None and value < above) or (below is not None and value > below)


def _mean(metric: Metric, answer: Answer, references: list[float]) -> float:
    if metric.among_flagged:
        flagged = [reference for reference in references if answer(reference) == FAIL]
        return flagged.count(FAIL) / len(flagged) if flagged else 0.0
    among = [VERDICTS[metric.among]] if metric.among else references
    is_own = metric.against in ("other_repeat", "other_order")
    return fmean(metric.value(answer(ref), answer(ref) if is_own else ref) for ref in among)
