"""Label Studio's JSON export, which gives cases and their references."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalgate.importers.export import CaseRun, Export, Grade, Importer
from evalgate.importers.reading import WrongShapeError, read_json
from evalgate.model.text import listing, plural
from evalgate.tables.cells import as_text


class _Value(Struct):
    choices: list[Any] | None = None
    rating: float | None = None
    number: float | None = None


class _Result(Struct):
    type: str = ""
    from_name: str = ""
    value: _Value | None = None


class _AnnotationReview(Struct):
    id: int = 0
    accepted: bool | None = None


class _Annotation(Struct):
    result: list[_Result] | None = None
    was_cancelled: bool | None = None
    ground_truth: bool | None = None
    lead_time: float | None = None
    parent_prediction: Any = None
    last_action: str | None = None  # these two only in the Enterprise edition
    reviews: list[_AnnotationReview | int] | None = None

    @property
    def is_rejected(self) -> bool:
        if self.last_action:
            return self.last_action == "rejected"
        reviews = [review for review in self.reviews or [] if isinstance(review, _AnnotationReview)]
        return bool(reviews) and max(reviews, key=lambda review: review.id).accepted is False

    @property
    def is_prediction(self) -> bool:
        """Copied by "Create Annotations From Predictions". One that a person submitted has a `lead_time`."""
        if self.ground_truth:  # a person has vouched for it since
            return False
        if self.last_action:
            return self.last_action == "prediction"
        return self.parent_prediction is not None and self.lead_time is None


class _Task(Struct):
    data: dict[str, Any]
    annotations: list[_Annotation] = []


def read(path: Path) -> Export:
    tasks = read_json(path, list[_Task])
    records = [_record(task) for task in tasks]
    kinds = {part.type for task in tasks for annotation in _counted(task) for part in annotation.result or []}
    notes = list(_left_out([annotation for task in tasks for annotation in task.annotations]))
    if records and not any(record.grades for record in records):
        found = f"only {listing(sorted(kinds))}" if kinds else "no submitted annotation"
        problem = f"The export holds no choice, rating or number to import: it has {found}."
        raise WrongShapeError(" ".join([problem, *notes]))
    return Export(records, ("id", "case_id"), notes=notes, references=True)


def _left_out(annotations: list[_Annotation]) -> Iterator[str]:
    if rejected := sum(annotation.is_rejected for annotation in annotations):
        yield f"Left out: {plural(rejected, 'annotation')} that a reviewer rejected."
    if copied := sum(annotation.is_prediction for annotation in annotations):
        yield f"Left out: {plural(copied, 'annotation')} that nobody submitted, copied from a model's predictions."


def _counted(task: _Task) -> list[_Annotation]:
    submitted = [one for one in task.annotations if not (one.was_cancelled or one.is_rejected or one.is_prediction)]
    return [annotation for annotation in submitted if annotation.ground_truth] or submitted


def _record(task: _Task) -> CaseRun:
    data = task.data
    texts = {name: as_text(data[name]) for name in ("input", "output") if name in data}
    return CaseRun(
        [grade for annotation in _counted(task) for grade in _grades(annotation)],
        {**data, "data": data},
        asked=texts.get("input", data),
        answered=texts.get("output"),
        input=texts.get("input"),
        output=texts.get("output"),
    )


def _grades(annotation: _Annotation) -> Iterator[Grade]:
    answers: dict[str, list[str]] = {}
    for part in annotation.result or []:
        if value := part.value:
            given = value.choices or [one for one in (value.rating, value.number) if one is not None]
            answers.setdefault(part.from_name, []).extend(map(_word, given))
    for name, words in answers.items():
        if len(words) > 1:
            yield Grade(name, unusable=f"{listing(words)} in one annotation, where a reference is one answer")
        elif words:
            yield Grade(name, label=words[0])


def _word(answer: object) -> str:
    """A nested choice is the path down to it."""
    return "/".join(map(as_text, answer)) if isinstance(answer, list) else as_text(answer)


IMPORTER = Importer(
    read,
    "Export a project that has a `Choices` or `Rating` tag as JSON, not as JSON-MIN.",
    (b'"annotations"', b'"from_name"'),
)
