"""How the judge's answers are spread, beside the references."""

from itertools import pairwise

import numpy as np

from evalgate.audit.answers import JudgedCases
from evalgate.gate.measure import tidy
from evalgate.model.audit import Bin
from evalgate.model.task import Task
from evalgate.model.text import number
from evalgate.stats.arrays import Floats

_MOST_BINS = 12


def distribution(task: Task, answers: JudgedCases, is_sealed: bool) -> list[Bin]:
    if task.kind == "label" and is_sealed:  # a rare label may be one case's own text
        return []
    if task.kind == "score":
        assert answers.scores is not None and task.scale is not None
        labels, cuts = _ranges(task.scale)
        judge, references = (np.digitize(_known(values), cuts) for values in (answers.scores, answers.references))
    else:
        assert answers.outcomes is not None
        labels = answers.names
        judge, references = (_known(values).astype(np.intp) for values in (answers.outcomes, answers.references))
    own, theirs = (np.bincount(codes, minlength=len(labels)) / max(len(codes), 1) for codes in (judge, references))
    shown = np.arange(len(labels))
    if task.kind == "label":
        shown = np.sort(np.argsort(-own - theirs, kind="stable")[: min(np.count_nonzero(own + theirs), _MOST_BINS)])
    return [Bin(labels[at], tidy(own[at]) or 0.0, tidy(theirs[at]) if len(references) else None) for at in shown]


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _ranges(scale: tuple[float, float]) -> tuple[list[str], Floats]:
    """On a short scale of whole numbers, each score goes to the nearest."""
    low, high = scale
    if low % 1 == high % 1 == 0 and 2 <= high - low < _MOST_BINS:
        marks = np.arange(low, high + 1, dtype=np.float64)
        return list(map(number, marks.tolist())), marks[1:] - 0.5
    edges = np.round(np.linspace(low, high, 11), 9)
    return [f"{number(left)}–{number(right)}" for left, right in pairwise(edges.tolist())], edges[1:-1]
