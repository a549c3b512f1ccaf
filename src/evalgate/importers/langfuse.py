"""Langfuse's scores, which hold both a judge's grades and people's."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalgate.importers.export import CaseRun, Export, Grade, Importer, graded
from evalgate.importers.reading import WrongShapeError, read_items

_ID_FIELDS = ("id",)


class _Scored(Struct, rename="camel", frozen=True):
    """What a score is about."""

    kind: str
    id: str
    trace_id: str | None = None


class _ApiScore(Struct, rename="camel"):
    id: str
    name: str
    source: str
    data_type: str
    value: Any = None
    comment: str | None = None
    metadata: Any = None
    author_user_id: str | None = None
    timestamp: str = ""
    subject: _Scored | None = None
    # Before version 3 of the API.
    string_value: str | None = None
    trace_id: str | None = None
    observation_id: str | None = None
    session_id: str | None = None
    dataset_run_id: str | None = None


class _Paging(Struct, rename="camel"):
    cursor: str | None = None
    total_items: int | None = None


class _ScorePage(Struct):
    data: list[_ApiScore]
    meta: _Paging


def read(path: Path) -> Export:
    subjects, gaps = _by_subject(path)
    records = []
    for subject, scores in subjects.items():
        own = [score for score in scores if score.source != "ANNOTATION"]
        grades = list(map(_grade, own))
        times = Counter(grade.metric for grade in grades)
        for grade in grades:
            if times[grade.metric] > 1:
                grade.unusable = "several scores, perhaps of different judges: export one run, with `from_timestamp`"
        record = _record(subject, own, grades)
        record.error = "Langfuse holds no score, which is all that an evaluator leaves when it breaks."
        records.append(record)
    return Export(records, _ID_FIELDS, gaps)


def read_labels(path: Path) -> Export:
    subjects, gaps = _by_subject(path)
    records = []
    for subject, scores in subjects.items():
        own = sorted((score for score in scores if score.source != "EVAL"), key=lambda score: score.timestamp)
        # A person who answers again has changed their mind, and gets no second vote.
        latest = {(score.name, score.source, score.author_user_id or score.id): score for score in own}
        if latest:
            records.append(_record(subject, own, list(map(_grade, latest.values()))))
    return Export(records, _ID_FIELDS, gaps, references=True)


def _by_subject(path: Path) -> tuple[dict[_Scored, list[_ApiScore]], list[str]]:
    """Also gives the signs that pages are missing."""
    pages = read_items(path, _ScorePage)
    scores = {score.id: score for page in pages for score in page.data}
    gaps = []
    if pages and pages[-1].meta.cursor:
        gaps.append("The last page has a `cursor`, so further pages were not fetched.")
    if pages and (total := pages[-1].meta.total_items) is not None and total != len(scores):
        gaps.append(f"The file counts {total:,} scores and holds {len(scores):,}.")
    subjects = defaultdict(list)
    for score in scores.values():
        subject = score.subject or _older_subject(score)
        if subject.kind != "experiment" and score.data_type not in ("TEXT", "CORRECTION"):
            subjects[subject].append(score)
    return subjects, gaps


def _older_subject(score: _ApiScore) -> _Scored:
    if score.observation_id:
        return _Scored("observation", score.observation_id, score.trace_id)
    names = {"trace": score.trace_id, "session": score.session_id, "experiment": score.dataset_run_id}
    for kind, name in names.items():
        if name:
            return _Scored(kind, name)
    raise WrongShapeError("A score has no `subject`, so nothing says which trace it is about.")


def _grade(score: _ApiScore) -> Grade:
    value = score.value
    if score.data_type == "BOOLEAN" and value is not None:
        value = bool(value)
    elif score.data_type == "CATEGORICAL" and not isinstance(value, str):
        value = score.string_value
    grade = graded(score.name, value)
    grade.reason = score.comment
    if score.source not in ("EVAL", "ANNOTATION"):  # a script may send a judge's grade or a user's thumb
        grade.metric += " [API]"
        grade.only_by_name = True
    return grade


def _record(subject: _Scored, scores: list[_ApiScore], grades: list[Grade]) -> CaseRun:
    metadata = {
        key: value for score in scores if isinstance(score.metadata, dict) for key, value in score.metadata.items()
    }
    return CaseRun(grades, {"id": subject.id, "trace_id": subject.trace_id, "metadata": metadata})


IMPORTER = Importer(
    read,
    "Save each page of `GET /api/public/v3/scores?fields=subject,details,annotation` as a line of JSON.",
    (b'"dataType"', b'"source"'),
    read_labels,
)
