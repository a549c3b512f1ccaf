"""Which columns hold the ids, the references and the judges' answers."""

import re
from collections.abc import Iterable
from itertools import chain

import numpy as np
from msgspec import Struct

from evalgate.init import names
from evalgate.init.request import Ask, Question, Request
from evalgate.init.survey import Survey, plain_name
from evalgate.model.findings import invalid
from evalgate.model.text import listing, quote
from evalgate.tables.cells import header_key, word_key

_MOST_LABELS = 200
_LONGEST_LABEL = 60


class Answers(Struct, frozen=True):
    """One judge's column, and the ids beside it."""

    survey: Survey
    id: str
    column: str


class Evidence(Struct, frozen=True):
    cases: Survey
    id: str
    references: list[str]
    candidate: Answers
    baseline: Answers | None

    @property
    def arms(self) -> list[Answers]:
        return [self.candidate, *filter(None, [self.baseline])]

    @property
    def used(self) -> list[str]:
        return [self.id, *self.references, *(name for arm in self.arms for name in (arm.id, arm.column))]


def find_evidence(request: Request, cases: Survey, candidate: Survey, baseline: Survey | None, ask: Ask) -> Evidence:
    for survey in filter(None, (cases, candidate, baseline)):
        _announce(survey, request)
    case_id = _case_id(request, cases, candidate, ask)
    own_id = _result_id(candidate, cases, case_id, ask)
    column = request.column and candidate.named(request.column, "--column")
    references = [cases.named(name, "--reference") for name in request.reference] or _references(
        cases, candidate, column, [case_id, *_if(cases is candidate, column, request.baseline_column)], ask
    )
    finder = _AnswerFinder(cases, case_id, references, request, ask)
    old = request.baseline_column
    old = baseline.named(old, "--baseline-column") if baseline and old else None
    not_new = _if(baseline is candidate, old) + candidate.matching(names.OLD)
    new = Answers(candidate, own_id, column or finder.find(candidate, own_id, names.NEW, not_new, "--column"))
    if baseline is None:
        return Evidence(cases, case_id, references, new, None)
    old_id, not_old = _result_id(baseline, cases, case_id, ask), _if(baseline is candidate, new.column)
    old = old or (baseline is not candidate and baseline.find(new.column)) or None
    old = old or finder.find(baseline, old_id, names.OLD, not_old, "--baseline-column")
    return Evidence(cases, case_id, references, new, Answers(baseline, old_id, old))


def _if(holds: bool, *columns: str | None) -> list[str]:
    return [name for name in columns if name and holds]


def _announce(survey: Survey, request: Request) -> None:
    patterns = [*names.REFERENCES, names.RATERS, names.OLD, names.NEW, *names.WORD_ANSWERS, *names.SCORE_ANSWERS]
    likely = survey.matching("|".join([*patterns, names.CRITERIA, names.LAST_ANSWERS, *names.AMOUNTS.values()]))
    given = filter(None, [*request.reference, request.column, request.baseline_column])
    short = [*(name for name in likely if _is_short(survey, name)), *given]
    survey.expect([*short, *survey.matching(names.PARTITIONS)], "words")
    survey.expect(short, "numbers")
    survey.expect(survey.matching("|".join(names.IDS)), "ids")
    survey.expect(survey.matching(f"input|input_sha256|{names.INPUTS}|{names.GROUPS}"), "text_digests")


def _is_short(survey: Survey, name: str) -> bool:
    """`reference` and `expected` often hold a model answer, and `result` a whole reply."""
    sample = survey.samples[name]
    return sum(map(len, sample)) <= _LONGEST_LABEL * len(sample)


def _one_of(found: list[str], survey: Survey, what: str, flag: str, ask: Ask, but: Iterable[str] = ()) -> str:
    if len(found) == 1:
        return found[0]
    options = found or [name for name in survey.names if name not in but]
    text = f"Which column of {quote(survey.source.name)} holds {what}?"
    if not options:
        raise invalid("missing-column", f"{text} It has only {listing(survey.names)}.", "Add that column.")
    flags = f"Name it with `{flag} COLUMN`: {listing(options, most=20, last='or')}. If none does, add one."
    return options[ask(Question(text, options, flags))]


def _case_id(request: Request, cases: Survey, candidate: Survey, ask: Ask) -> str:
    if given := request.columns.get("id"):
        return cases.named(given, "--id")
    # Two files may number their rows differently, so a row's number serves only within one.
    unsafe = [] if cases is candidate else cases.matching(names.ROW_NUMBERS)
    likely = [name for pattern in [*names.IDS, names.ROW_NUMBERS] for name in cases.matching(pattern, unsafe)]
    plain = cases.matching("|".join(names.IDS[:3]))  # where these repeat, the gate says which rows
    unique = (name for name in likely if len(np.unique(keys := cases.ids(name).keys)) == len(keys))
    inputs = (name for name in cases.matching(f"input|{names.INPUTS}") if candidate.find(name))
    unique_inputs = (name for name in inputs if len(set(cases.variety(name))) == 1)
    found = next(chain(unique, plain, unique_inputs), None)
    return _one_of([found] if found else [], cases, "each case's id", "--id", ask)


def _result_id(results: Survey, cases: Survey, case_id: str, ask: Ask) -> str:
    if results is cases:
        return case_id
    same = results.find(case_id)
    if same and header_key(same) != "id":
        return same
    known = cases.ids(case_id)
    unsafe = results.matching(names.ROW_NUMBERS)
    likely = [name for pattern in names.IDS for name in results.matching(pattern, unsafe)]
    if len(set(likely)) != 1:  # any column may hold them, whatever its name
        ids = set(known.texts(np.arange(len(known.keys))))
        likely += [
            name
            for name, sample in results.samples.items()
            if name not in unsafe and ids.issuperset(sample) and len(set(sample)) > len(sample) / 10
        ]
    if not likely:
        message = f"No column of {quote(results.source.name)} holds the ids that the cases have in {quote(case_id)}."
        fix = "Give both files a column of that name, or name one that they share with `--id COLUMN`."
        raise invalid("missing-column", message, fix)
    results.expect(likely, "ids")
    return max(likely, key=lambda name: np.count_nonzero(results.ids(name).rows_of(known) >= 0))


def _could_be_labels(survey: Survey, name: str) -> bool:
    if not _is_short(survey, name) or not (count := len(survey.words(name))):
        return False
    filled = np.count_nonzero(~survey.cells(name).is_blank)
    return count <= min(max(filled / 2, 3), _MOST_LABELS) or survey.numbers(name) is not None


def _references(cases: Survey, candidate: Survey, column: str | None, taken: list[str], ask: Ask) -> list[str]:
    def matching(pattern: str) -> list[str]:
        return [name for name in cases.matching(pattern, taken) if _could_be_labels(cases, name)]

    criteria = matching(names.CRITERIA)
    if own := [name for name in criteria if column and _counterpart(candidate, name) == column]:
        return own[:1]
    found = next(filter(None, map(matching, names.REFERENCES)), [])
    if not found and (raters := matching(names.RATERS)):
        return raters
    if not found and _scores_their_mean(candidate, criteria):
        return criteria
    found = found or criteria or ([] if cases is candidate else matching(names.LAST_REFERENCES))
    return [_one_of(found, cases, "the right answers", "--reference", ask, taken)]


def _counterpart(results: Survey, reference: str) -> str | None:
    """`score_coherence`, for `label_coherence`."""
    criterion = re.fullmatch(names.CRITERIA, plain_name(reference))
    name = re.escape(criterion[2]) if criterion else None
    found = results.matching(f"(score|verdict|judge)_{name}|{name}_(score|verdict)") if name else []
    return found[0] if len(found) == 1 else None


def _scores_their_mean(results: Survey, criteria: list[str]) -> bool:
    """Whether `score` is the mean of the judge's scores on just these criteria."""
    parts = [part for name in criteria if (part := _counterpart(results, name))]
    total = results.find("score")
    if not total or len(parts) < max(len(criteria), 2):
        return False
    gaps = np.abs(np.mean([results.values(part) for part in parts], axis=0) - results.values(total))
    return bool(np.mean(gaps < 0.01) > 0.9)


class _AnswerFinder(Struct, frozen=True):
    cases: Survey
    case_id: str
    references: list[str]
    request: Request
    ask: Ask

    def find(self, results: Survey, own_id: str, role: str, taken: list[str], flag: str) -> str:
        cases, reference = self.cases, self.references[0]
        human = results.matching(f"{names.REFERENCES[0]}|{names.RATERS}")
        taken = [own_id, *taken, *_if(results is cases, *self.references)]
        # A results file often carries a copy of the labels, under the name that they have in the cases.
        namesakes = [own for name in self.references if (own := results.find(name)) and own not in taken + human]
        doubtful = [name for name in namesakes if re.fullmatch("label", plain_name(name))]
        copies = [name for name in namesakes if self._is_copy(results, own_id, name)]

        def matching(pattern: str) -> list[str]:
            found = results.matching(pattern, [*taken, *human, *doubtful, *copies])
            return [name for name in found if _is_short(results, name) and results.words(name)]

        is_scored = self.request.thresholds or (
            self.request.kind == "score" or (cases.numbers(reference) is not None and len(cases.words(reference)) > 2)
        )
        words, scores = (
            next(filter(None, map(matching, tiers)), []) for tiers in (names.WORD_ANSWERS, names.SCORE_ANSWERS)
        )
        paired = _if(len(self.references) == 1, _counterpart(results, reference))
        unsure = [name for name in doubtful if name not in copies]
        found = (
            matching(role)
            or [name for name in paired if name not in taken]
            or (scores if is_scored and scores else words)
            or [*scores, *unsure]
            or matching(names.LAST_ANSWERS)
        )
        whose = "the judge's answers" if flag == "--column" else "the baseline's answers"
        return _one_of(found, results, whose, flag, self.ask, taken)

    def _is_copy(self, results: Survey, own_id: str, name: str) -> bool:
        rows = self.cases.ids(self.case_id).rows_of(results.ids(own_id))
        codes: dict[str, int] = {}
        own, theirs = (
            survey.cells(name).mapped(lambda text: codes.setdefault(word_key(text), len(codes)))
            for survey in (results, self.cases)
        )
        return bool((rows >= 0).any() and (own == theirs[rows])[rows >= 0].all())
