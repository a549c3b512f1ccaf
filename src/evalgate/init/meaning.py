"""What kind of task the columns describe, what their words mean, and on what scale their scores lie."""

import math
import re

import numpy as np
from msgspec import Struct

from evalgate.config.checks import OUTCOME_WORDS
from evalgate.evidence.names import NUMBER, plain_name
from evalgate.init.answers import Answers
from evalgate.init.columns import Evidence
from evalgate.init.request import Ask, OpenChoice, Request
from evalgate.init.survey import Survey
from evalgate.init.words import plain_outcome
from evalgate.model.findings import Place, invalid
from evalgate.model.metrics import Kind
from evalgate.model.text import command, listing, number, quote
from evalgate.tables.cells import word_key

_CHOICES = re.compile(r"(response|answer|output|model)?[ _]?[12ab]|first|second|left|right")
_USUAL_SCALES = [(0, 1), (1, 5), (0, 5), (1, 10), (0, 10), (0, 100)]
# A judge's scores outside the scale are its errors. More than this share suggests another scale.
_MOST_OUTSIDE = 0.1
_MOST_UNKNOWN_WORDS = 12


class Meaning(Struct, frozen=True):
    kind: Kind
    values: dict[str, list[str]]
    scale: tuple[float, float] | None
    # The arms whose scores need thresholds to become verdicts.
    scored: list[Answers]


def find_meaning(evidence: Evidence, request: Request, ask: Ask) -> Meaning:
    _refuse_empty_columns(evidence)
    said = _said(request)
    kind = request.kind or _kind(evidence, request, said, ask)
    if kind != "verdict" and (request.thresholds or {"pass", "fail"} & set(said.values())):
        message = f"Only a task of kind `verdict` has passes and failures, and this one is of kind `{kind}`."
        raise invalid("usage", message, "Add `--kind verdict`, or leave out what says which answers fail.")
    if kind == "score":
        return Meaning(kind, {}, request.scale or _scale(evidence, ask), [])
    scored = [arm for arm in evidence.arms if kind == "verdict" and _holds_scores(arm, evidence, request, said)]
    worded = [(arm.survey, arm.column) for arm in evidence.arms if arm not in scored]
    if kind == "label":
        meanings = _labels(evidence, said)
    else:
        meanings = _verdicts([*_reference_columns(evidence), *worded], len(evidence.references), said, ask)
    values: dict[str, list[str]] = {}
    for word, outcome in meanings.items():
        values.setdefault(outcome, []).extend([] if word == outcome else [word])
    scale = request.scale
    if scored and not scale:
        # The task has one scale, which must hold an earlier judge's scores too.
        lows, highs = zip(*(_judges_scale(arm, request, ask) for arm in scored), strict=True)
        scale = min(lows), max(highs)
    return Meaning(kind, values, scale, scored)


def _refuse_empty_columns(evidence: Evidence) -> None:
    cases, new = evidence.cases, evidence.candidate
    for name in evidence.references:
        if not cases.words(name):
            message = f"The column {quote(name)} is empty."
            raise invalid("unreadable-value", message, "Fill it, or name another.", Place(cases.source.name))
    if not new.survey.words(new.column):
        message = f"The column {quote(new.column)} is empty, so the judge answered no case."
        fix = "If it broke, mend it and run it again. Otherwise name its column with `--column`."
        raise invalid("unreadable-value", message, fix, Place(new.survey.source.name))


def _said(request: Request) -> dict[str, str]:
    said: dict[str, str] = {}
    for outcome, words in request.words.items():
        for word in map(word_key, words):
            if said.setdefault(word, word if word in OUTCOME_WORDS else outcome) != outcome:
                raise invalid("usage", f"{quote(word)} already means `{said[word]}`.", "Give each word one meaning.")
    return said


def _reference_columns(evidence: Evidence) -> list[tuple[Survey, str]]:
    return [(evidence.cases, name) for name in evidence.references]


def _reference_words(evidence: Evidence) -> list[str]:
    return sorted({word for name in evidence.references for word in evidence.cases.words(name)})


def _kind(evidence: Evidence, request: Request, said: dict[str, str], ask: Ask) -> Kind:
    new, reference = evidence.candidate, evidence.references[0]
    labels, answers = _reference_words(evidence), new.survey.words(new.column)
    plain = set(map(plain_outcome, labels))
    is_told = request.thresholds or {"pass", "fail"} & set(said.values())
    if is_told or plain <= {"pass", "fail"} or {"pass", "fail"} <= set(labels) or {"pass", "fail"} <= set(answers):
        return "verdict"
    numbers = evidence.cases.numbers(reference)
    if len(labels) <= 2 and not (numbers is not None and request.scale):
        is_choice = all(map(_CHOICES.fullmatch, labels)) and set(labels) != {"1"} and set(labels) <= set(answers)
        if is_choice or (set(labels) == {"1", "2"} and set(answers) < set(labels)):
            return "label"
        return "verdict"  # the question about its words offers `--kind label`
    if numbers is None:
        return "label"
    called = plain_name(f"{reference} {new.column}")
    scores = new.survey.numbers(new.column)
    has_fractions = bool((numbers % 1).any() or (scores is not None and (scores % 1).any()))
    if request.scale or has_fractions or re.search(NUMBER, called):
        return "score"
    text = f"Are the numbers in {quote(reference)} scores, where a near miss is better than a far one?"
    flags = "If so, add `--kind score`. If they name classes, add `--kind label`."
    return "label" if ask(OpenChoice(text, ["Yes: scores", "No: they name classes"], flags)) else "score"


def _holds_scores(arm: Answers, evidence: Evidence, request: Request, said: dict[str, str]) -> bool:
    if request.thresholds and arm.column == evidence.candidate.column and arm.survey.is_boolean(arm.column):
        return True
    if arm.survey.numbers(arm.column) is None:
        if request.thresholds and arm is evidence.candidate:
            message = f"A threshold needs scores, and {quote(arm.column)} holds words."
            raise invalid("usage", message, "Name the scores with `--column`, or leave out the threshold.")
        return False
    words = set(arm.survey.words(arm.column))
    if request.thresholds and arm.column == evidence.candidate.column:
        return True
    if words <= {*_reference_words(evidence), *said} or (words <= {"0", "1"} and words & set(said)):
        return False
    return not words <= {"0", "1"} or bool(re.search(NUMBER, plain_name(arm.column)))


def _verdicts(columns: list[tuple[Survey, str]], references: int, said: dict[str, str], ask: Ask) -> dict[str, str]:
    """Each word's outcome. The first columns hold references, which can only pass or fail."""
    meanings, earlier = dict(said), set[str]()
    for index, (survey, name) in enumerate(columns):
        words = survey.words(name)
        for word in words:
            if word not in meanings and word not in OUTCOME_WORDS and (plain := plain_outcome(word)):
                meanings[word] = plain
        where = f"{quote(name)} of {quote(survey.source.name)}"
        outcomes = ["fail", "pass"] if index < references else ["fail", "pass", "review", "error"]
        while unknown := [word for word in words if word not in meanings and word not in OUTCOME_WORDS]:
            if len(unknown) > _MOST_UNKNOWN_WORDS:
                message = f"{where} has {len(words):,} different answers, such as {listing(unknown, most=3)}."
                flag = "--reference" if index < references else "--column"
                raise invalid("unreadable-value", message, f"Name a column of verdicts with `{flag} COLUMN`.")
            sides = [word for word in words if meanings.get(word, word) not in ("review", "error", "escalate")]
            told = [meanings[word] for word in sides if word in meanings and not plain_outcome(word)]
            # Of two new words, one was explained, so the other is its opposite.
            if len(sides) == 2 and told and earlier.isdisjoint(sides):
                meanings[unknown[0]] = "pass" if told == ["fail"] else "fail"
            else:
                meanings[unknown[0]] = outcomes[ask(_about(unknown, sides, where, outcomes))]
        earlier.update(words)
    return meanings


def _about(unknown: list[str], sides: list[str], where: str, outcomes: list[str]) -> OpenChoice:
    if len(unknown) == len(sides) == 2:
        flags = f"Say which word fails: {command('--fail', unknown[0])} or {command('--fail', unknown[1])}."
    else:
        options = listing((f"--{outcome} WORD" for outcome in outcomes), last="or")
        flags = f"Explain {listing(unknown, most=_MOST_UNKNOWN_WORDS)} with {options}."
        if "review" not in outcomes:
            flags += " A label that is neither is an empty cell."
    if len(unknown) == len(sides):
        flags += " If no answer is a failure, add `--kind label`."
    return OpenChoice(f"What does {quote(unknown[0])} mean in {where}?", outcomes, flags)


def _labels(evidence: Evidence, said: dict[str, str]) -> dict[str, str]:
    """A label that only a judge gives is declared, so that it counts as wrong."""
    labels, meanings = set(_reference_words(evidence)), dict(said)
    for arm in evidence.arms:
        answers = set(arm.survey.words(arm.column))
        own = sorted(answers - labels - set(said) - {"review", "escalate", "error"})
        if own and (len(own) > _MOST_UNKNOWN_WORDS or not answers & labels):
            message = f"{quote(arm.column)} has {listing(own, most=4)}, and the labels are {listing(sorted(labels))}."
            fix = "Name another column with `--column`, or spell the labels alike in both."
            raise invalid("unreadable-value", message, fix, Place(arm.survey.source.name))
        meanings |= {word: word for word in own}
    return meanings


def _judges_scale(arm: Answers, request: Request, ask: Ask) -> tuple[float, float]:
    """Without one, the -1 that a judge writes when it breaks would be a failing score."""
    scores = arm.survey.scores(arm.column)
    if scores is None:  # true and false
        return 0, 1
    cuts = request.thresholds.cuts if request.thresholds else []
    # Each scale that could be meant, with the scores that it leaves out.
    outside = {
        (low, high): scores[(scores < low) | (scores > high)]
        for low, high in _USUAL_SCALES
        if all(low <= cut <= high for cut in cuts)
    }
    nearly = [scale for scale, others in outside.items() if len(others) <= _MOST_OUTSIDE * len(scores)]
    wholly = [scale for scale in nearly if not len(outside[scale])]
    if wholly and wholly[0] == nearly[0]:
        return wholly[0]
    if nearly and not wholly and len(np.unique(outside[nearly[0]])) <= 2:  # a code for an error, such as -1
        return nearly[0]
    seen = math.floor(min([scores.min(), *cuts])), math.ceil(max([scores.max(), *cuts]))
    options = list(dict.fromkeys([*sorted(outside, key=lambda scale: len(outside[scale]))[:1], *nearly[:1], seen]))
    text = (
        f"{quote(arm.column)} runs from {number(scores.min())} to {number(scores.max())}. "
        "What is the judge's scale? A score outside it counts as an error."
    )
    flags = "Give it with `--scale LOWEST HIGHEST`."
    return options[ask(OpenChoice(text, [f"{low} to {high}" for low, high in options], flags))]


def _scale(evidence: Evidence, ask: Ask) -> tuple[float, float]:
    columns = [*_reference_columns(evidence), (evidence.candidate.survey, evidence.candidate.column)]
    found = []
    for survey, name in columns:
        if (numbers := survey.numbers(name)) is None:
            message = f"Scores are numbers, and {quote(name)} has {listing(survey.words(name), most=3)}."
            fix = "Name other columns with `--reference` and `--column`, or choose another `--kind`."
            raise invalid("unreadable-value", message, fix, Place(survey.source.name))
        found.append(numbers)
    labels, scores = np.concatenate(found[:-1]), evidence.candidate.survey.scores(evidence.candidate.column)
    assert scores is not None
    least, most = labels.min(), labels.max()
    column_type = [(low, high) for low, high in _USUAL_SCALES if low <= least and most <= high]
    for low, high in column_type[:1]:
        # Labels that stay in the lower part of a scale, or scores below 1, suggest a different one.
        is_used = most > (low + high) * 0.7 and (high == 1 or scores.max() > 1)
        if is_used and np.mean((scores < low) | (scores > high)) <= _MOST_OUTSIDE:
            return low, high
    seen = math.floor(min(least, scores.min())), math.ceil(max(most, scores.max()))
    options = [*column_type, seen] if seen[0] < seen[1] and seen not in column_type else column_type
    text = (
        f"The labels run from {number(least)} to {number(most)}, and the judge's scores from "
        f"{number(scores.min())} to {number(scores.max())}. What scale do they share?"
    )
    flags = "Give it with `--scale LOWEST HIGHEST`. If they have two scales, convert one of them first."
    return options[ask(OpenChoice(text, [f"{low} to {high}" for low, high in options], flags))]
