"""Which columns hold the labels, and for which criteria."""

import re

import numpy as np
from msgspec import Struct

from evalgate.evidence.layout import spelt_out
from evalgate.evidence.names import ANSWER, says_answer, says_earlier_judge, says_machine, says_person
from evalgate.init import names
from evalgate.init.answers import AnswerFinder, possible_answers
from evalgate.init.criteria import criterion_in, families, named_in_rows, shared_criteria
from evalgate.init.joining import RowKey
from evalgate.init.request import Ask, OpenChoice, Request, which_column
from evalgate.init.survey import Survey
from evalgate.model.findings import invalid
from evalgate.model.task import EACH_CRITERION
from evalgate.model.text import command, listing, quote

# In place of a pattern of columns, for a table that has a row for each criterion.
_LONG = ""


class LabelColumns(Struct, frozen=True):
    references: list[str]
    criteria: list[str] = []
    # The judge's column, where finding the labels has shown it.
    column: str | None = None


class _Overlap(Struct, frozen=True):
    """The criteria that a pattern of labels shares with a pattern of answers."""

    reference: str
    column: str
    criteria: list[str]

    @property
    def likelihood(self) -> tuple[bool, int, bool, bool]:
        is_called_label = "label" in self.reference.lower()
        return says_person(self.reference), len(self.criteria), is_called_label, says_answer(self.column)


class LabelFinder(Struct, frozen=True):
    request: Request
    cases: Survey
    key: RowKey
    results: Survey
    results_key: RowKey
    ask: Ask

    def find(self) -> LabelColumns:
        given = list(self.request.reference)
        patterns = [name for name in given if EACH_CRITERION in name]
        several = None
        if self.key.criterion or given == patterns:
            several = self._with_criteria()
        if several is None:
            if self.request.criteria or patterns:
                message = "The labels and the results do not share these criteria, with labels of one kind."
                fix = "A wide table has columns such as `human_tone` and `judge_tone`, a long one a column `criterion`."
                raise invalid("missing-column", message, fix)
            return LabelColumns(self._references())
        if given or self.request.criteria or self.key.criterion:
            return several
        if self._scores_their_mean(several):
            return LabelColumns(spelt_out(several.references[0], tuple(several.criteria)), column="score")
        if overall := self._plainly_named():
            # Beside a label, columns with bare names are more likely the reasons for it.
            is_bare = several.references == [EACH_CRITERION]
            if is_bare or self.ask(_about_overall(overall[0], several)) == 1:
                return LabelColumns(self._references())
        return several

    @property
    def _possible(self) -> list[str]:
        cases, taken = self.cases, self.key.columns
        if cases is self.results:
            taken += filter(None, [self.request.column, self.request.baseline_column])
        taken = [cases.find(name) or name for name in taken]
        return [name for name in cases.names if name not in taken and cases.could_be_labels(name) and cases.words(name)]

    def _plainly_named(self) -> list[str]:
        patterns = [*names.REFERENCES, names.RATERS]
        if self.cases is not self.results:
            patterns.append(f"{ANSWER}|value")
        others = set(self.cases.names) - set(self._possible)
        for pattern in patterns:
            if found := self.cases.matching(pattern, others):
                return found
        return []

    def _references(self) -> list[str]:
        if self.request.reference:
            return list(self.request.reference)
        possible = [name for name in self._possible if not says_machine(name)]
        peoples = [name for name in possible if says_person(name) or (criterion_in(name) and "label" in name.lower())]
        judged = criterion_in(self.request.column or "")
        found = [name for name in peoples if judged and criterion_in(name) == judged]
        found = found or self._plainly_named() or peoples
        if found and found == self.cases.matching(names.RATERS):
            return found
        # A column that nobody has filled in yet is better told as empty than passed over.
        found = found or [name for name in self.cases.matching(names.REFERENCES[0]) if not self.cases.samples[name]]
        return [self._which_reference(found, possible)]

    def _which_reference(self, found: list[str], possible: list[str]) -> str:
        return which_column(found, possible, self.cases.source.name, "the right answers", "--reference", self.ask)

    def _with_criteria(self) -> LabelColumns | None:
        overlaps = self._overlaps()
        if not overlaps and self.key.criterion:  # the gate will say which criteria lack results
            return LabelColumns(self._references(), named_in_rows(self.cases, self.key.criterion))
        if not overlaps:
            return None
        likeliest = max(overlap.likelihood for overlap in overlaps)
        overlaps = [overlap for overlap in overlaps if overlap.likelihood == likeliest]
        criteria = self._wanted(overlaps[0].criteria)

        references = list(dict.fromkeys(overlap.reference for overlap in overlaps))
        if references == [_LONG]:
            references = self._references()
        elif len({re.sub(r"\d+", "", name) for name in references}) > 1:  # raters differ only by their number
            references = [self._which_reference(references, [])]
        # A task has one kind, so marks beside yes and no are two tasks.
        if len({self.cases.numbers(name) is None for name in spelt_out(references[0], tuple(criteria))}) > 1:
            return None

        columns = list(dict.fromkeys(overlap.column for overlap in overlaps))
        if self.cases is self.results:
            columns = [name for name in columns if name not in references]
        if columns in ([], [_LONG]):
            return LabelColumns(references, criteria)
        column = which_column(columns, [], self.results.source.name, "the judge's answers", "--column", self.ask)
        return LabelColumns(references, criteria, column)

    def _wanted(self, criteria: list[str]) -> list[str]:
        if unknown := [name for name in self.request.criteria if not shared_criteria([name], criteria)]:
            message = f"{quote(unknown[0])} is not a criterion of both the labels and the results."
            raise invalid("usage", message, f"Choose among {listing(criteria, most=30)}.")
        return shared_criteria(criteria, self.request.criteria or criteria)

    def _overlaps(self) -> list[_Overlap]:
        overlaps, judged = [], self._judged_criteria()
        for reference, labelled in self._labelled_criteria().items():
            for column, answered in judged.items():
                if self.cases is self.results and reference == column != _LONG:
                    continue
                criteria = shared_criteria(labelled, answered)
                if reference == column == EACH_CRITERION:  # both files may also describe the case
                    criteria = [name for name in criteria if not self._is_equal_in_both(name)]
                if len(criteria) > 1:
                    overlaps.append(_Overlap(reference, column, criteria))
        return overlaps

    def _labelled_criteria(self) -> dict[str, list[str]]:
        """By the pattern of their columns."""
        if self.key.criterion:
            return {_LONG: named_in_rows(self.cases, self.key.criterion)}
        found = families(name for name in self._possible if not says_machine(name))
        return {pattern: own for pattern, own in found.items() if pattern in (self.request.reference or found)}

    def _judged_criteria(self) -> dict[str, list[str]]:
        if self.results_key.criterion:
            return {_LONG: named_in_rows(self.results, self.results_key.criterion)}
        found = families(possible_answers(self.results, self.results_key))
        if self.request.column:
            return {pattern: own for pattern, own in found.items() if pattern == self.request.column}
        return {pattern: own for pattern, own in found.items() if not says_earlier_judge(pattern)}

    def _is_equal_in_both(self, name: str) -> bool:
        finder = AnswerFinder(self.request, self.cases, self.key, [name], self.ask)
        return finder.share_equal(self.results, self.results_key, name) == 1

    def _scores_their_mean(self, several: LabelColumns) -> bool:
        """Whether `score` is the mean of the judge's scores on just these criteria."""
        if not (several.column and self.results.find("score")):
            return False
        parts = spelt_out(several.column, tuple(several.criteria))
        self.results.expect(["score", *parts], "numbers")
        gaps = np.abs(np.mean([self.results.values(part) for part in parts], axis=0) - self.results.values("score"))
        return bool(np.mean(gaps < 0.01) > 0.9)


def _about_overall(overall: str, several: LabelColumns) -> OpenChoice:
    each, one = command("--reference", several.references[0]), command("--reference", overall)
    return OpenChoice(
        f"The labels hold {listing(several.criteria)}, and also {quote(overall)}. Which should the gate protect?",
        ["Criteria: each of them", f"Overall: only {overall}"],
        f"Add {each} for each criterion, or {one}.",
    )
