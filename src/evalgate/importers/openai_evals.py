"""The event log of `oaieval`."""

from collections import Counter
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalgate.importers.export import CaseRun, Export, Grade, Importer, numbered, verdict_of
from evalgate.importers.reading import WrongShapeError, read_lines
from evalgate.model.text import quote
from evalgate.tables.cells import as_text

_INVALID = "__invalid__"


class _Line(Struct):
    spec: dict[str, Any] | None = None
    final_report: dict[str, Any] | None = None
    sample_id: str | None = None
    type: str | None = None
    data: Any = None


def read(path: Path) -> Export:
    records: dict[str, CaseRun] = {}
    calls: dict[str, list[Any]] = {}  # the model of each of a sample's requests
    specs: list[object] = []
    report = None
    for line in read_lines(path, _Line):
        if line.spec is not None:
            specs.append(line.spec)
        elif line.final_report is not None:
            report = line.final_report
        elif line.sample_id is not None and isinstance(line.data, dict):
            if line.sample_id not in records:
                # A sample whose request was refused leaves events and no grade.
                records[line.sample_id] = CaseRun([], {"sample_id": line.sample_id}, error="No grade was logged.")
            _add_event(records[line.sample_id], line.type, line.data, calls.setdefault(line.sample_id, []))
    if not specs and not records:
        raise WrongShapeError("This is not an `oaieval` log: it has no `spec`, and no event with a `sample_id`.")
    if len(specs) > 1:
        raise WrongShapeError(f"The file holds {len(specs):,} runs, one after another.")
    grades = [grade for record in records.values() for grade in record.grades]
    gaps = _gaps(report, grades)
    for record in records.values():
        record.grades = numbered(record.grades)
    return Export(list(records.values()), ("sample_id",), gaps, settings=specs)


def _add_event(record: CaseRun, kind: str | None, data: dict[str, Any], calls: list[Any]) -> None:
    if kind == "sampling":
        if not calls:
            record.asked, record.answered = data.get("prompt"), data.get("sampled")
        calls.append(data.get("model"))
    elif kind == "error":
        record.error = as_text(data.get("message")) or "The sample raised an error."
    elif kind == "match":
        grade = Grade("match")
        if isinstance(correct := data.get("correct"), bool):
            grade.verdict = verdict_of(correct)
        else:
            grade.unusable = f"`correct` set to {quote(correct)}, which is neither true nor false"
        record.grades.append(grade)
    elif kind == "metrics" and "choice" in data:
        grade = Grade("choice", label=as_text(data["choice"]))
        if calls:  # the last request is the judge's
            grade.model = as_text(calls[-1])
        if len(calls) == 1:  # the answer was stored, so the log holds only the judge's prompt and reply
            record.asked = record.answered = None
        if grade.label == _INVALID:  # it carries the lowest score
            grade.error = "The judge's reply held none of the choices."
        elif isinstance(score := data.get("score"), int | float):
            grade.score = score
        record.grades.append(grade)


def _gaps(report: dict[str, Any] | None, grades: list[Grade]) -> list[str]:
    if report is None:
        return ["The log has no `final_report`, so the run did not finish."]
    matches = [grade.verdict == "pass" for grade in grades if grade.metric == "match"]
    claimed = report.get("accuracy")
    if matches and isinstance(claimed, float) and abs(claimed - sum(matches) / len(matches)) > 1e-9:
        return [f"The log claims an accuracy of {claimed:g}, and holds {sum(matches):,} of {len(matches):,}."]
    held = Counter(grade.label for grade in grades)
    for name, count in report.items():
        choice = name.removeprefix("counts/").removeprefix("choice/")
        if name.startswith("counts/") and held.keys() - {None} and count != held[choice]:
            return [f"The log counts {quote(count)} of the choice {quote(choice)}, and holds {held[choice]:,}."]
    return []


IMPORTER = Importer(
    read, "Give the JSON Lines file that `oaieval --record_path FILE` wrote for one run.", (b'"spec"', b'"sample_id"')
)
