"""The cases behind the numbers: what the candidate fixed, broke, got wrong or wavered on."""

import math

import numpy as np

from evalgate.evidence.cohort import Cohort
from evalgate.evidence.runs import Runs, flat
from evalgate.model import limits
from evalgate.model.metrics import FAIL, PASS
from evalgate.model.report import CaseReport, ChangeKind, Changes
from evalgate.stats.arrays import Floats, Indexes, Mask, mean_of_known

_REASON_LENGTH = 500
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


def describe_changes(cohort: Cohort) -> Changes:
    kinds = classify(cohort)
    members = np.stack(list(kinds.values()))
    notable = cohort.cases.ids.alphabetical(np.flatnonzero(members.any(axis=0)))
    first_kind = members[:, notable].argmax(axis=0)
    rows = [notable[first_kind == index][: limits.LISTED_CASES] for index in range(len(kinds))]
    caught = kinds["fixed"] & (cohort.cases.references == FAIL) if "fixed" in kinds else members[:0]
    return Changes(
        counts={kind: int(members.sum()) for kind, members in kinds.items()},
        newly_caught=int(caught.sum()) if cohort.kind == "verdict" and cohort.has_references else 0,
        cases=describe_cases(cohort, kinds, np.concatenate(rows), _REASON_LENGTH),
    )


def describe_cases(
    cohort: Cohort, kinds: dict[ChangeKind, Mask], rows: Indexes, longest: int | None
) -> list[CaseReport]:
    if cohort.is_sealed:
        return []

    def word(value: float) -> str:
        return f"{value:.4g}" if cohort.kind == "score" and not math.isnan(value) else cohort.vocabulary.name(value)

    def told(runs: Runs) -> list[tuple[str, str | None]]:
        """Each case's answers, and the reasons of its runs."""
        lines = runs.rows.reshape(len(runs.rows), -1)[rows].tolist()
        found = runs.reasons.fetch(row for case in lines for row in case) if runs.reasons else {}
        reasons = [" / ".join(dict.fromkeys(found[row] for row in case if row in found))[:longest] for case in lines]
        answers = [list(map(word, case)) for case in _answers(runs, cohort)[rows].tolist()]
        joined = (words[0] if len(set(words)) == 1 else ", ".join(words) for words in answers)
        return [(answer, reason or None) for answer, reason in zip(joined, reasons, strict=True)]

    new = told(cohort.arms["candidate"])
    old = told(cohort.arms["baseline"]) if "baseline" in cohort.arms else None
    ids, references = cohort.cases.ids.texts(rows), cohort.cases.references[rows].tolist()
    return [
        CaseReport(
            id=ids[index][:longest],
            kind=next((kind for kind, members in kinds.items() if members[row]), "same"),
            reference=word(references[index]) if cohort.has_references and not math.isnan(references[index]) else None,
            baseline=old[index][0] if old else None,
            candidate=new[index][0],
            baseline_reason=old[index][1] if old else None,
            candidate_reason=new[index][1],
        )
        for index, row in enumerate(rows.tolist())
    ]
