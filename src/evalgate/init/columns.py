"""Which columns hold the labels, and which the judges' answers."""

import re

import numpy as np
from msgspec import Struct

from evalgate.evidence.layout import spelt_out
from evalgate.evidence.names import ANSWER, says_answer, says_earlier_judge, says_machine, says_person
from evalgate.init import names
from evalgate.init.answers import AnswerFinder, Answers, possible_answers
from evalgate.init.criteria import criterion_in, families, shared_criteria
from evalgate.init.joining import RowKey, find_case_key, find_result_key, possible_ids
from evalgate.init.request import Ask, Question, Request, which_column
from evalgate.init.survey import Survey
from evalgate.model.findings import invalid
from evalgate.model.task import EACH_CRITERION
from evalgate.model.text import command, listing, quote
from evalgate.tables.cells import BLANKS


class Evidence(Struct, frozen=True):
    cases: Survey
    key: RowKey
    references: list[str]
    candidate: Answers
    baseline: Answers | None

    @property
    def arms(self) -> list[Answers]:
        return [self.candidate, *filter(None, [self.baseline])]

    @property
    def used(self) -> list[str]:
        """The columns that have a job."""
        named = [*self.references, *(arm.column for arm in self.arms)]
        for key in (self.key, *(arm.key for arm in self.arms)):
            named += key.columns
        return [each for name in named for each in spelt_out(name, self.cases.criteria)]


class _Labels(Struct, frozen=True):
    references: list[str]
    criteria: list[str] = []
    # The judge's column, where finding the labels has shown it.
    column: str | None = None


def find_evidence(request: Request, cases: Survey, candidate: Survey, baseline: Survey | None, ask: Ask) -> Evidence:
    surveys = list(filter(None, (cases, candidate, baseline)))
    for survey in surveys:
        survey.expect([*possible_ids(survey), *survey.matching(f"{names.RATER}|{names.JUDGE}")], "ids")
        survey.expect(filter(survey.could_be_labels, survey.names), "words")
    key = find_case_key(request, cases, candidate, ask)
    new_key = find_result_key(request, candidate, cases, key)
    labels = _LabelFinder(request, cases, key, candidate, new_key, ask).find()
    for survey in surveys:
        survey.criteria = tuple(labels.criteria)
    references = [cases.named(name, "--reference") for name in labels.references]
    finder = AnswerFinder(request, cases, key, references, ask)

    old_column = None
    if baseline and request.baseline_column:
        old_column = baseline.named(request.baseline_column, "--baseline-column")
    if column := request.column or labels.column:
        column = candidate.named(column, "--column")
    else:
        column = finder.find(candidate, new_key, is_baseline=False, taken=old_column if baseline is candidate else None)
    new = Answers(candidate, new_key, column)
    if baseline is None:
        return Evidence(cases, key, references, new, None)
    old_key = find_result_key(request, baseline, cases, key)
    if not old_column and baseline is not candidate and all(map(baseline.find, spelt_out(column, baseline.criteria))):
        old_column = baseline.find(column) or column
    if not old_column:
        old_column = finder.find(baseline, old_key, is_baseline=True, taken=column if baseline is candidate else None)
    return Evidence(cases, key, references, new, Answers(baseline, old_key, old_column))


class _LabelFinder(Struct, frozen=True):
    request: Request
    cases: Survey
    key: RowKey
    results: Survey
    results_key: RowKey
    ask: Ask

    @property
    def _possible(self) -> list[str]:
        cases, taken = self.cases, self.key.columns
        if cases is self.results:
            taken += filter(None, [self.request.column, self.request.baseline_column])
        taken = [cases.find(name) or name for name in taken]
        return [name for name in cases.names if name not in taken and cases.could_be_labels(name) and cases.words(name)]

    def find(self) -> _Labels:
        given = list(self.request.reference)
        is_one_criterion = any(EACH_CRITERION not in name for name in given) and not self.key.criterion
        several = None if is_one_criterion else self._with_criteria()
        if several is None and (self.request.criteria or any(EACH_CRITERION in name for name in given)):
            message = "The labels and the results do not share several criteria."
            fix = "A wide table has columns such as `human_tone` and `judge_tone`, and a long one a column `criterion`."
            raise invalid("missing-column", message, fix)
        if several is None:
            return _Labels(given or self._references())
        if given or self.request.criteria or self.key.criterion:
            return several
        parts = spelt_out(several.references[0], tuple(several.criteria))
        if self._scores_their_mean(several):
            return _Labels(parts, column="score")
        overall = self._plainly_named()
        if overall and (several.references == [EACH_CRITERION] or self.ask(_about_overall(overall[0], several)) == 1):
            return _Labels(self._references())
        return several

    def _plainly_named(self) -> list[str]:
        patterns = [*names.REFERENCES, names.RATERS]
        if self.cases is not self.results:
            patterns.append(ANSWER)
        for pattern in patterns:
            if found := self.cases.matching(pattern, set(self.cases.names) - set(self._possible)):
                return found
        return []

    def _references(self) -> list[str]:
        possible, found = self._possible, self._plainly_named()
        peoples = [name for name in possible if says_person(name) or (criterion_in(name) and "label" in name.lower())]
        peoples = [name for name in peoples if not says_machine(name)]
        judged = criterion_in(self.request.column or "")
        if own := [name for name in peoples if judged and criterion_in(name) == judged]:
            found = own
        if found and found == self.cases.matching(names.RATERS):
            return found
        return [
            which_column(
                found or peoples, possible, self.cases.source.name, "the right answers", "--reference", self.ask
            )
        ]

    def _with_criteria(self) -> _Labels | None:
        """The largest set of criteria that the labels and the results share."""
        request = self.request
        labelled = self._labelled_criteria()
        judged: dict[str | None, list[str]] = {}
        if self.results_key.criterion:
            judged[None] = named_in_rows(self.results, self.results_key.criterion)
        else:
            for name, found in families(possible_answers(self.results, self.results_key)).items():
                if name == request.column or not (request.column or says_earlier_judge(name)):
                    judged[name] = found
        pairs = []
        for reference, own in labelled.items():
            for column, theirs in judged.items():
                criteria = shared_criteria(shared_criteria(own, theirs), request.criteria or own)
                if reference == column == EACH_CRITERION:  # both files may also describe the case
                    criteria = [name for name in criteria if not self._is_in_both(name)]
                if len(criteria) > 1 and not (self.cases is self.results and reference and reference == column):
                    pairs.append((reference, column, criteria))
        if not pairs and self.key.criterion:
            return _Labels(list(request.reference) or self._references(), labelled[None], request.column)
        if not pairs:
            return None

        def plainness(pair: tuple[str | None, str | None, list[str]]) -> tuple[bool, int, bool, bool]:
            reference, column = pair[0] or "", pair[1] or ""
            return says_person(reference), len(pair[2]), "label" in reference.lower(), says_answer(column)

        best = [pair for pair in pairs if plainness(pair) == max(map(plainness, pairs))]
        references = list(dict.fromkeys(pair[0] for pair in best if pair[0]))
        columns = list(dict.fromkeys(pair[1] for pair in best if pair[1]))
        criteria = best[0][2]
        if unknown := [name for name in request.criteria if not shared_criteria([name], criteria)]:
            message = f"{listing(unknown)} is not a criterion of both the labels and the results."
            raise invalid("usage", message, f"Choose among {listing(labelled[best[0][0]])}.")
        if len({re.sub(r"\d+", "", name) for name in references}) > 1:  # raters differ only by their number
            references = [
                which_column(references, [], self.cases.source.name, "the right answers", "--reference", self.ask)
            ]
        if references and not _are_of_one_kind(self.cases, spelt_out(references[0], tuple(criteria))):
            return None
        columns = [name for name in columns if self.cases is not self.results or name not in references]
        column = (
            which_column(columns, [], self.results.source.name, "the judge's answers", "--column", self.ask)
            if columns
            else None
        )
        return _Labels(list(request.reference) or references or self._references(), criteria, column)

    def _labelled_criteria(self) -> dict[str | None, list[str]]:
        """By the pattern of their columns. A long table has none."""
        if self.key.criterion:
            return {None: named_in_rows(self.cases, self.key.criterion)}
        found = families(name for name in self._possible if not says_machine(name))
        return {name: own for name, own in found.items() if name in (self.request.reference or found)}

    def _is_in_both(self, name: str) -> bool:
        finder = AnswerFinder(self.request, self.cases, self.key, [name], self.ask)
        return finder.share_equal(self.results, self.results_key, name) == 1

    def _scores_their_mean(self, several: _Labels) -> bool:
        """Whether `score` is the mean of the judge's scores on just these criteria."""
        if not (several.column and self.results.find("score")):
            return False
        parts = spelt_out(several.column, tuple(several.criteria))
        self.results.expect(["score", *parts], "numbers")
        gaps = np.abs(np.mean([self.results.values(part) for part in parts], axis=0) - self.results.values("score"))
        return bool(np.mean(gaps < 0.01) > 0.9)


def named_in_rows(survey: Survey, column: str) -> list[str]:
    spellings = {name.casefold(): name for name in survey.cells(column).distinct() if name not in BLANKS}
    return list(spellings.values())


def _are_of_one_kind(cases: Survey, columns: list[str]) -> bool:
    """A task has one kind, so that scores beside yes and no are two tasks."""
    return len({cases.numbers(name) is None for name in columns}) == 1


def _about_overall(overall: str, several: _Labels) -> Question:
    return Question(
        f"The labels hold {listing(several.criteria)}, and also {quote(overall)}. Which should the gate protect?",
        ["Criteria: each of them", f"Overall: only {overall}"],
        f"Add {command('--reference', several.references[0])} for each criterion, "
        f"or {command('--reference', overall)}.",
    )
