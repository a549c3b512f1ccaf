"""MLflow's traces, whose assessments hold both a judge's grades and people's."""

import json
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalgate.importers.export import CaseRun, Export, Grade, Importer, graded, numbered
from evalgate.importers.reading import read_items
from evalgate.model.text import plural
from evalgate.tables.cells import as_text

_RUN = "mlflow.assessment.sourceRunId"


class _Assessor(Struct):
    source_type: str = ""
    source_id: str | None = None


class _ScorerError(Struct):
    error_code: str | None = None
    error_message: str | None = None


class _Feedback(Struct):
    value: Any = None
    error: _ScorerError | None = None


class _Assessment(Struct):
    assessment_name: str
    source: _Assessor
    assessment_id: str | None = None
    # An expectation has none. It is stamped `HUMAN` whoever wrote it, and is no grade.
    feedback: _Feedback | None = None
    rationale: str | None = None
    metadata: dict[str, Any] | None = None
    create_time: str = ""
    last_update_time: str = ""
    valid: bool | None = None
    overrides: str | None = None

    @property
    def is_human(self) -> bool:
        return self.source.source_type == "HUMAN"

    @property
    def run(self) -> str:
        return as_text((self.metadata or {}).get(_RUN))


class _TraceInfo(Struct):
    trace_id: str
    request_time: str = ""
    tags: dict[str, Any] = {}
    assessments: list[_Assessment] = []


class _Span(Struct):
    parent_span_id: str | None = None
    attributes: dict[str, Any] = {}


class _TraceData(Struct):
    spans: list[_Span] = []


class _Trace(Struct):
    info: _TraceInfo
    data: _TraceData | None = None


def read(path: Path) -> Export:
    traces = sorted(read_items(path, _Trace), key=lambda trace: trace.info.request_time)
    # The same traces can be evaluated again, with another judge of the same name.
    runs = dict.fromkeys(each.run for trace in traces for each in _scorers_own(trace)) or [""]
    records = []
    for run in runs:
        holds_run = [any(each.run == run for each in _scorers_own(trace)) for trace in traces]
        for trace, is_held in zip(traces, holds_run, strict=True):
            if is_held or not _scorers_own(trace):
                grades = [_judges_grade(each, trace) for each in _scorers_own(trace) if each.run == run]
                records.append(_record(trace, numbered(grades), f"the run {run}" if run else "no run"))
    return Export(records, ("id", "case_id", "trace_id"))


def read_labels(path: Path) -> Export:
    records, overrides = [], 0
    for trace in read_items(path, _Trace):
        standing = [each for each in trace.info.assessments if each.is_human and each.valid is not False]
        # A person who answers again has changed their mind, and gets no second vote.
        latest = {
            (each.assessment_name, each.source.source_id): each
            for each in sorted(standing, key=lambda each: each.last_update_time)
            if each.feedback and each.feedback.value is not None
        }
        grades = [graded(name, each.feedback and each.feedback.value) for (name, _), each in latest.items()]
        overrides += sum(bool(each.overrides) for each in latest.values())
        if grades:
            records.append(_record(trace, grades, ""))
    export = Export(records, ("id", "case_id", "trace_id"), references=True)
    if overrides:
        export.notes.append(
            f"{plural(overrides, 'label overrides', 'labels override')} the judge. "
            "If people answer only where they disagree, the labels are no fair sample."
        )
    return export


def _scorers_own(trace: _Trace) -> list[_Assessment]:
    """A scorer that raised is filed under `CODE`, and a grade that was overridden is marked as not valid."""
    return [each for each in trace.info.assessments if each.feedback and not (each.is_human or each.overrides)]


def _judges_grade(assessment: _Assessment, trace: _Trace) -> Grade:
    assert assessment.feedback
    grade = graded(assessment.assessment_name, assessment.feedback.value)
    grade.reason = assessment.rationale
    if assessment.source.source_type == "LLM_JUDGE":
        grade.model = assessment.source.source_id
    is_overridden = any(
        each.overrides and each.overrides == assessment.assessment_id for each in trace.info.assessments
    )
    if error := assessment.feedback.error:
        grade.error = error.error_message or error.error_code or "The scorer raised an error."
    elif assessment.last_update_time > assessment.create_time and not is_overridden:
        grade.error = "The grade was edited afterwards, and MLflow does not keep the judge's own."
    return grade


def _record(trace: _Trace, grades: list[Grade], arm: str) -> CaseRun:
    spans = trace.data.spans if trace.data else []
    attributes = next((span.attributes for span in spans if not span.parent_span_id), {})
    asked, answered = _decoded(attributes.get("mlflow.spanInputs")), _decoded(attributes.get("mlflow.spanOutputs"))
    if isinstance(asked, dict) and len(asked) == 1:  # MLflow wants inputs by name, even where there is one
        (asked,) = asked.values()
    tags = {name: value for name, value in trace.info.tags.items() if not name.startswith("mlflow.")}
    return CaseRun(
        grades,
        {**tags, "trace_id": trace.info.trace_id, "tags": tags},
        asked=asked,
        answered=answered,
        input=asked if isinstance(asked, str) else None,
        output=answered if isinstance(answered, str) else None,
        arm=arm,
    )


def _decoded(attribute: object) -> object:
    """A span holds each attribute as a string of JSON."""
    try:
        return json.loads(attribute) if isinstance(attribute, str) else attribute
    except ValueError:
        return attribute


IMPORTER = Importer(
    read,
    'Write a line of `trace.to_json()` for each of `mlflow.search_traces(return_type="list")`.',
    (b'"assessment_name"', b'"source_type"'),
    read_labels,
)
