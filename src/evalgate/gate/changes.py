"""The cases behind the numbers: what the candidate fixed, broke, got wrong or wavered on."""

import math
from typing import NamedTuple

import numpy as np

from evalgate.evidence.case_texts import read_case_texts
from evalgate.evidence.cohort import Cohort
from evalgate.evidence.runs import Runs, flat
from evalgate.model import limits
from evalgate.model.metrics import FAIL, PASS
from evalgate.model.report import CaseReport, ChangeKind, Changes
from evalgate.model.text import shortened
from evalgate.stats.arrays import Floats, Indexes, Mask, mean_of_known

# A score is wrong when it is further from the reference than this share of the scale.
_WRONG_SCORE = 0.25


def _answers(runs: Runs, cohort: Cohort) -> Floats:
    answers = runs.scores if cohort.kind == "score" else runs.decided
    assert answers is not None
    return flat(answers)


def _merit(answers: Floats, cohort: Cohort) -> Floats:
    """Higher is better; NaN where the judge broke or nothing says what is right."""
    references = cohort.cases.references[:, None]
    if cohort.compares_systems:
        merit = answers if cohort.kind == "score" else np.where(np.isnan(answers), np.nan, answers == PASS)
    elif cohort.kind == "score":
        merit = -np.abs(answers - references)
    else:
        merit = np.where(np.isnan(answers + references), np.nan, answers == references)
    return mean_of_known(merit).round(9)


def classify(cohort: Cohort) -> dict[ChangeKind, Mask]:
    """The first five kinds compare the arms, and exclude each other. The last three are the candidate's own."""
    candidate, references = cohort.arms["candidate"], cohort.cases.references
    new = _answers(candidate, cohort)
    merit = _merit(new, cohort)
    kinds: dict[ChangeKind, Mask] = {}
    if "baseline" in cohort.arms:
        old = _answers(cohort.arms["baseline"], cohort)
        old_merit = _merit(old, cohort)
        worse, better = merit < old_merit, merit > old_merit
        has_verdicts = cohort.kind == "verdict" and cohort.has_references
        missed = worse & (references == FAIL) & has_verdicts
        blocked = worse & (references == PASS) & (new == FAIL).any(axis=1) & has_verdicts
        differs = np.abs(mean_of_known(new) - mean_of_known(old)) > 1e-9
        kinds = {"new_miss": missed, "new_false_block": blocked, "broken": worse & ~missed & ~blocked}
        kinds |= {"fixed": better, "changed": differs & ~worse & ~better}
    if cohort.has_references:
        least = -_WRONG_SCORE * (cohort.scale[1] - cohort.scale[0]) if cohort.kind == "score" and cohort.scale else 1
        kinds["wrong"] = merit < least
    kinds["error"] = np.isnan(new.sum(axis=1))
    runs = new if candidate.outcomes is None else flat(candidate.outcomes)
    kinds["flip"] = np.fmax.reduce(runs, axis=1) > np.fmin.reduce(runs, axis=1)
    return kinds


def describe_changes(cohort: Cohort, with_texts: bool = False) -> Changes:
    kinds = classify(cohort)
    members = np.stack(list(kinds.values()))
    notable = cohort.cases.ids.alphabetical(np.flatnonzero(members.any(axis=0)))
    first_kind = members[:, notable].argmax(axis=0)
    listed = [notable[first_kind == index][: limits.LISTED_CASES] for index in range(len(kinds))]
    newly_caught = 0
    if "fixed" in kinds and cohort.kind == "verdict" and cohort.has_references:
        newly_caught = int((kinds["fixed"] & (cohort.cases.references == FAIL)).sum())
    return Changes(
        counts={kind: int(members.sum()) for kind, members in kinds.items()},
        newly_caught=newly_caught,
        cases=describe_cases(cohort, kinds, np.concatenate(listed), limits.LISTED_TEXT, with_texts),
    )


def describe_cases(
    cohort: Cohort, kinds: dict[ChangeKind, Mask], rows: Indexes, longest: int | None, with_texts: bool = True
) -> list[CaseReport]:
    """The texts take another read of the files, as far as the last of these cases."""
    if cohort.is_sealed:
        return []
    new = _answers_told(cohort.arms["candidate"], cohort, rows, longest)
    old = _answers_told(cohort.arms["baseline"], cohort, rows, longest) if "baseline" in cohort.arms else None
    texts = read_case_texts(cohort, rows, longest) if with_texts else None
    cases = []
    for index, (row, name) in enumerate(zip(rows.tolist(), cohort.cases.ids.texts(rows), strict=True)):
        own_kinds = [kind for kind, members in kinds.items() if members[row]]
        reference = float(cohort.cases.references[row])
        is_labelled = cohort.has_references and not math.isnan(reference)
        case = CaseReport(
            id=shortened(name, longest),
            kind=own_kinds[0] if own_kinds else "same",
            also=own_kinds[1:],
            reference=_word(reference, cohort) if is_labelled else None,
            slices={column: shortened(words.text(row), longest) for column, words in cohort.cases.columns.items()},
            baseline=None,
            baseline_reason=None,
            candidate=new[index].words,
            candidate_reason=new[index].reason,
            candidate_scores=new[index].scores,
            texts=texts[index] if texts else None,
        )
        if old:
            case.baseline, case.baseline_reason, case.baseline_scores = old[index]
        cases.append(case)
    return cases


class _ToldAnswer(NamedTuple):
    """What one judge said of one case, over all its runs."""

    words: str
    reason: str | None
    scores: list[float]


def _answers_told(runs: Runs, cohort: Cohort, rows: Indexes, longest: int | None) -> list[_ToldAnswer]:
    result_rows = runs.rows.reshape(len(runs.rows), -1)[rows]
    reasons = runs.reasons.fetch(result_rows.ravel().tolist()) if runs.reasons else {}
    answers = _answers(runs, cohort)
    told = []
    for row, own_rows in zip(rows.tolist(), result_rows.tolist(), strict=True):
        words = [_word(answer, cohort) for answer in answers[row].tolist()]
        if len(set(words)) == 1:
            words = words[:1]
        distinct_reasons = dict.fromkeys(reasons[own] for own in own_rows if own in reasons)
        reason = shortened(" / ".join(distinct_reasons), longest)
        scores = [] if runs.scores is None else runs.scores[row].ravel().tolist()
        told.append(_ToldAnswer(", ".join(words), reason or None, list(filter(math.isfinite, scores))))
    return told


def _word(answer: float, cohort: Cohort) -> str:
    if cohort.kind == "score" and not math.isnan(answer):
        return f"{answer:.4g}"
    return cohort.vocabulary.name(answer)
