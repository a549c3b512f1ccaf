"""DeepEval's test run."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalgate.importers.export import CaseRun, Export, Grade, Importer, numbered, skipped, verdict_of
from evalgate.importers.reading import WrongShapeError, read_json

_POSITIONAL = re.compile(r"(conversational_)?test_case_\d+")
# In strict mode their threshold is 0, which for any other metric lets everything pass.
_COUNTING_FAULTS = ("Bias", "Toxicity", "Hallucination", "Misuse")


class _Metric(Struct, rename="camel"):
    name: str
    success: bool | None = None
    score: float | None = None
    threshold: float | None = None
    reason: str | None = None
    error: str | None = None
    evaluation_model: str | None = None
    evaluation_cost: float | None = None


class _Turn(Struct):
    role: Any = None
    content: Any = None


class _TestCase(Struct, rename="camel"):
    name: str | None = None
    order: int | None = None
    success: bool | None = None
    input: str | None = None
    actual_output: str | None = None
    turns: list[_Turn] | None = None
    metadata: dict[str, Any] | None = None
    additional_metadata: dict[str, Any] | None = None
    metrics_data: list[_Metric] | None = None


class _Run(Struct, rename="camel"):
    test_cases: list[_TestCase] | None = None
    conversational_test_cases: list[_TestCase] | None = None
    test_passed: int | None = None
    test_failed: int | None = None
    hyperparameters: Any = None


class _RunFile(_Run, rename="camel"):
    test_run_data: _Run | None = None


def read(path: Path) -> Export:
    file = read_json(path, _RunFile)
    run = file.test_run_data or file
    if run.test_cases is None and run.conversational_test_cases is None:
        raise WrongShapeError("This is not a DeepEval test run: it has no `testCases`.")
    cases = [*(run.test_cases or []), *(run.conversational_test_cases or [])]
    cases.sort(key=lambda case: case.order or 0)
    rising = {metric.name for case in cases for metric in case.metrics_data or [] if _rises(metric)}
    export = Export([_record(case, rising) for case in cases], ("id", "case_id", "name"))
    export.settings.append(run.hyperparameters)
    decided = sum(case.success is not None for case in cases)
    if run.test_passed is not None and (total := run.test_passed + (run.test_failed or 0)) != decided:
        export.gaps.append(f"The file counts {total:,} test cases and holds {decided:,}.")
    if absent := skipped([-1, *(case.order for case in cases)]):
        export.gaps.append(f"`order` shows that DeepEval skipped {absent:,} of the test cases.")
    return export


def _rises(metric: _Metric) -> bool:
    """Whether this result shows that the metric's higher scores are the better ones."""
    if metric.error or metric.score is None or metric.threshold is None:
        return False
    if metric.success:
        return metric.score > metric.threshold
    return metric.score < metric.threshold


def _record(case: _TestCase, rising: set[str]) -> CaseRun:
    metadata = case.metadata or case.additional_metadata or {}
    name = None if _POSITIONAL.fullmatch(case.name or "") else case.name
    return CaseRun(
        numbered(_grade(metric, rising) for metric in case.metrics_data or []),
        {**metadata, "name": name, "input": case.input, "metadata": metadata},
        asked=[[turn.role, turn.content] for turn in case.turns] if case.turns else case.input,
        answered=case.actual_output,
        input=case.input,
        output=case.actual_output,
    )


def _grade(metric: _Metric, rising: set[str]) -> Grade:
    # `success` is never recomputed: for some metrics the direction of the score differs between versions.
    unscored = metric.score is None or metric.score != metric.score
    may_count_faults = bool(metric.threshold) or metric.name in _COUNTING_FAULTS
    return Grade(
        metric.name,
        verdict=None if metric.success is None else verdict_of(metric.success),
        score=metric.score,
        error=metric.error or ("The metric gave no score." if unscored else None),
        reason=metric.reason,
        model=metric.evaluation_model,
        cost=metric.evaluation_cost,
        kind=metric.name.partition(" [")[0],  # `Correct [GEval]` was named `Correct`
        zero_can_pass=may_count_faults and metric.name not in rising,
    )


IMPORTER = Importer(
    read,
    "Set `DEEPEVAL_RESULTS_FOLDER`, run the tests, and give the JSON file saved there.",
    (b'"testCases"', b'"metricsData"'),
)
