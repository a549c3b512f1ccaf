"""Which columns hold the labels, and which the judges' answers."""

from msgspec import Struct

from evalgate.evidence.layout import spelt_out
from evalgate.init import names
from evalgate.init.answers import AnswerFinder, Answers
from evalgate.init.joining import RowKey, find_case_key, find_result_key, possible_ids
from evalgate.init.labels import LabelFinder
from evalgate.init.request import Ask, Request
from evalgate.init.survey import Survey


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


def find_evidence(request: Request, cases: Survey, candidate: Survey, baseline: Survey | None, ask: Ask) -> Evidence:
    surveys = list(filter(None, (cases, candidate, baseline)))
    for survey in surveys:
        survey.expect([*possible_ids(survey), *survey.matching(f"{names.RATER}|{names.JUDGE}")], "ids")
        survey.expect(filter(survey.could_be_labels, survey.names), "words")
    key = find_case_key(request, cases, candidate, ask)
    new_key = find_result_key(request, candidate, cases, key)
    labels = LabelFinder(request, cases, key, candidate, new_key, ask).find()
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
