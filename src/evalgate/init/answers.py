"""Finds a judge's column by its values and its name, and never takes a copy of the labels for it."""

import re

import numpy as np
from msgspec import Struct

from evalgate.config.checks import OUTCOME_WORDS
from evalgate.evidence.layout import ROW_NUMBER, spelt_out
from evalgate.evidence.names import (
    ANSWER,
    is_failure_flag,
    plain_name,
    says_answer,
    says_earlier_judge,
    says_machine,
    says_person,
)
from evalgate.init import names
from evalgate.init.criteria import criterion_in, families, shared_criteria
from evalgate.init.joining import RowKey, keys_of
from evalgate.init.request import Ask, Request, which_column
from evalgate.init.survey import Survey
from evalgate.init.words import plain_outcome
from evalgate.model.findings import Place, invalid
from evalgate.model.task import EACH_CRITERION
from evalgate.model.text import quote
from evalgate.tables.cells import header_key, word_key

# Labels get corrected after a copy of them was made.
_NEAR_COPY = 0.95
# Pass, fail, review and error, in the judge's own words.
_MOST_VERDICTS = 4
_OTHER_JOBS = "|".join(["repeat|attempt|order|model|fingerprint|partition", names.REPEATS, *names.AMOUNTS.values()])


class Answers(Struct, frozen=True):
    """One judge's column, and what its rows are about."""

    survey: Survey
    key: RowKey
    column: str


def possible_answers(results: Survey, key: RowKey) -> list[str]:
    taken = [*key.columns, *results.matching(_OTHER_JOBS), *results.matching(names.RATERS)]
    taken += results.matching(f"(.+_)?{names.REASON}(_.+)?", without=results.matching(f".*{ANSWER}"))
    free = [name for name in results.names if name not in taken and not (says_person(name) or is_failure_flag(name))]
    return [name for name in free if results.could_be_labels(name) and results.words(name)]


def _is_named(name: str) -> bool:
    return (
        says_answer(name)
        or says_machine(name)
        or bool(re.fullmatch("success|value|(scores|feedback)_.+", plain_name(name)))
    )


class AnswerFinder(Struct, frozen=True):
    request: Request
    cases: Survey
    key: RowKey
    references: list[str]
    ask: Ask

    def find(self, results: Survey, key: RowKey, is_baseline: bool, taken: str | None) -> str:
        whose, flag = "the judge's answers", "--column"
        if is_baseline:
            whose, flag = "the baseline's answers", "--baseline-column"
        possible = [name for name in possible_answers(results, key) if name != taken]
        if results is self.cases:
            labels = [each for name in self.references for each in spelt_out(name, results.criteria)]
            possible = [name for name in possible if name not in labels]
        if results.criteria and not key.criterion:
            whole = [
                name for name, own in families(possible).items() if len(shared_criteria(own, results.criteria)) > 1
            ]
            return which_column(
                [name for name in whole if name != taken], [], results.source.name, whose, flag, self.ask
            )
        possible = self._without_copies(results, key, possible)
        if is_baseline:
            by_role = [name for name in possible if says_earlier_judge(name)]
        else:
            by_role = [name for name in possible if re.fullmatch(names.NEW, plain_name(name))]
        current = [name for name in possible if not says_earlier_judge(name)]
        judged = criterion_in(self.references[0])
        by_criterion = [name for name in current if judged and criterion_in(name) == judged]
        found = by_role or by_criterion
        if len(found) != 1:
            found = self._likeliest(results, found or current)
        if not possible:  # the judge may have broken on every case
            found = results.matching("verdict|score", [taken, *self.references])[:1]
        return which_column(found, possible, results.source.name, whose, flag, self.ask)

    def _likeliest(self, results: Survey, possible: list[str]) -> list[str]:
        if results is not self.cases:  # what the cases have too describes the case
            possible = [name for name in possible if _is_named(name) or not self.cases.find(name)]
        fitting = [name for name in possible if self._fits(results, name)]
        named = list(filter(_is_named, possible))
        found = [name for name in named if name in fitting]
        if not found:
            # Against two labels, a judge may answer in its own words, or with a score.
            is_binary = len(self._labels) <= 2 or {"pass", "fail"} <= self._labels
            scores = [name for name in named if results.is_numeric(name) and (is_binary or self._are_scores)]
            words = [name for name in named if not results.is_numeric(name) and is_binary]
            words = [name for name in words if 2 <= len(results.words(name)) <= _MOST_VERDICTS]
            found = fitting + (words or scores)
        standard = [name for name in found if header_key(name) in ("verdict", "score")]
        return standard[:1] or list(filter(says_machine, found)) or found

    @property
    def _labels(self) -> set[str]:
        return {plain_outcome(word) or word for name in self.references for word in self.cases.words(name)}

    @property
    def _are_scores(self) -> bool:
        is_numeric = self.cases.numbers(self.references[0]) is not None
        return self.request.kind == "score" or (is_numeric and len(self._labels) > 2)

    def _fits(self, results: Survey, name: str) -> bool:
        """Whether the column's values are answers of the sort that the labels are."""
        if self.request.thresholds:
            return results.is_numeric(name) or results.is_boolean(name)
        known = {*self._labels, *OUTCOME_WORDS}
        words = [plain_outcome(word) or word for word in map(word_key, results.samples[name] or results.words(name))]
        if not results.is_numeric(name):
            return sum(word in known for word in words) > len(words) / 2
        labels = self.cases.numbers(self.references[0]) if self._are_scores else None
        scores = None if labels is None else results.numbers(name)
        if labels is None or scores is None:
            return known.issuperset(words)
        return bool(labels.min() <= np.median(scores) <= labels.max())

    def _without_copies(self, results: Survey, key: RowKey, possible: list[str]) -> list[str]:
        """A judge may be right on every case, so equal values count only with the name, or beside a rival."""
        doubtful = [name for name in possible if self._fits(results, name) and not says_machine(name)]
        equal = {name: self.share_equal(results, key, name) for name in doubtful}
        namesakes = [name for name in doubtful if header_key(name) in map(header_key, self.references)]
        copies = [name for name in doubtful if equal[name] == 1 and (name in namesakes or not _is_named(name))]
        alike = [name for name in doubtful if equal[name] >= (_NEAR_COPY if name in namesakes else 1)]
        others = [name for name in possible if name not in alike and not says_earlier_judge(name)]
        if any(says_machine(name) or self._fits(results, name) for name in others):
            copies = alike
        if copies and len(copies) == len(possible):
            message = f"{quote(copies[0])} is a copy of the labels, and no other column holds a judge's answers."
            fix = "Give the judge's results. If it really is right on every case, call its column `judge_label`."
            raise invalid("reference-as-outcome", message, fix, Place(results.source.name))
        return [name for name in possible if name not in copies]

    def share_equal(self, results: Survey, key: RowKey, name: str) -> float:
        """Among the labelled cases. It is 0 for tables that do not pair row by row, which the gate checks."""
        cases, reference = self.cases, self.references[0]
        if EACH_CRITERION in reference or bool(key.criterion) != bool(self.key.criterion):
            return 0
        codes: dict[str, int] = {}
        answers = results.cells(name).mapped(lambda text: codes.setdefault(word_key(text), len(codes)))
        labels = cases.cells(reference).mapped(lambda text: codes.setdefault(word_key(text), len(codes)))
        is_labelled = ~cases.cells(reference).is_blank
        if results is not cases:
            if ROW_NUMBER in key.id:
                return 0
            own, theirs = (
                keys_of(results, key.columns),
                keys_of(cases, [*self.key.id, *filter(None, [self.key.criterion])]),
            )
            _, rows, their_rows = np.intersect1d(own, theirs, return_indices=True)
            answers, labels, is_labelled = answers[rows], labels[their_rows], is_labelled[their_rows]
        return float(np.mean(answers[is_labelled] == labels[is_labelled])) if is_labelled.any() else 0
