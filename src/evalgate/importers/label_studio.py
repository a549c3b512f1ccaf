"""Label Studio's JSON export, which gives cases and their references."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalgate.importers.export import Export, Grade, Importer, Record
from evalgate.importers.reading import WrongShapeError, read_json
from evalgate.model.text import listing
from evalgate.tables.cells import as_text


class _Value(Struct):
    choices: list[Any] | None = None
    rating: float | None = None
    number: float | None = None


class _Result(Struct):
    type: str = ""
    from_name: str = ""
    value: _Value | None = None


class _Annotation(Struct):
    result: list[_Result] | None = None
    was_cancelled: bool | None = None
    ground_truth: bool | None = None


class _Task(Struct):
    data: dict[str, Any]
    annotations: list[_Annotation] = []


def read(path: Path) -> Export:
    tasks = read_json(path, list[_Task])
    records = [_record(task) for task in tasks]
    kinds = {part.type for task in tasks for annotation in _counted(task) for part in annotation.result or []}
    if records and not any(record.grades for record in records):
        found = f"only {listing(sorted(kinds))}" if kinds else "no submitted annotation"
        raise WrongShapeError(f"The export holds no choice, rating or number to import: it has {found}.")
    return Export(records, ("id", "case_id"), references=True)


def _counted(task: _Task) -> list[_Annotation]:
    submitted = [annotation for annotation in task.annotations if not annotation.was_cancelled]
    return [annotation for annotation in submitted if annotation.ground_truth] or submitted


def _record(task: _Task) -> Record:
    data = task.data
    texts = {name: as_text(data[name]) for name in ("input", "output") if name in data}
    return Record(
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
            answers.setdefault(part.from_name, []).extend(map(as_text, given))
    for name, words in answers.items():
        if len(words) > 1:
            yield Grade(name, unusable=f"{listing(words)} in one annotation, where a reference is one answer")
        elif words:
            yield Grade(name, label=words[0])


IMPORTER = Importer(read, "Export a project that has a `Choices` or `Rating` tag as JSON, not as JSON-MIN.")
