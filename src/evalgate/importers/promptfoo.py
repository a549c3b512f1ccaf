"""promptfoo's JSON and JSON Lines output, from the command line or the Node API."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalgate.importers.export import CaseRun, Export, Grade, Importer, numbered, skipped, verdict_of
from evalgate.importers.reading import WrongShapeError, read_json, read_lines
from evalgate.model.text import plural
from evalgate.tables.cells import as_text

_THREW = 2  # as `failureReason`
_ASKS_A_MODEL = re.compile(
    r"(not-)?(llm-rubric|g-eval|factuality|model-graded-|answer-relevance|context-|similar|classifier"
    r"|moderation|select-best|search-rubric|agent-rubric|conversation-relevance|trajectory:goal-success)"
)
_CALLS = {"similar": "embedding", "classifier": "classification", "moderation": "moderation"}  # others ask for text
# How the reason starts when a judge broke and promptfoo did not mark it.
_BROKE = re.compile(
    r"Custom function threw error|(Python|Ruby) code execution failed|Webhook error"
    r"|API (call |response )?error:|No output$|Error parsing output:|Could not (extract JSON|perform remote)"
    r"|(Model grader|[\w-]+) produced (a )?malformed response|Factuality checker output did not match"
    r"|Invalid (category value|select-best verdict)|LLM-proposed evaluation \w+ (is|are) not in JSON"
)


class _Provider(Struct):
    id: str | None = None
    label: str | None = None


class _Prompt(Struct):
    label: str | None = None


class _Response(Struct):
    output: Any = None


class _Test(Struct):
    description: Any = None
    vars: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None
    options: dict[str, Any] | None = None


class _Grading(Struct, rename="camel"):
    component_results: list[dict[str, Any] | None] | None = None


class _Row(Struct, rename="camel"):
    success: bool | None = None
    error: str | None = None
    failure_reason: int | None = None
    provider: _Provider | None = None
    prompt: _Prompt | None = None
    prompt_idx: int | None = None
    test_idx: int | None = None
    repeat_index: int | None = None
    vars: dict[str, Any] | None = None
    test_case: _Test | None = None
    response: _Response | None = None
    grading_result: _Grading | None = None


class _Stats(Struct):
    successes: int
    failures: int
    errors: int = 0


class _Summary(Struct):
    results: list[_Row]
    stats: _Stats | None = None


class _Config(Struct, rename="camel"):
    env: Any = None
    providers: Any = None
    default_test: Any = None


class _File(Struct):
    """The command line's file, or the Node API's summary."""

    results: _Summary | list[_Row] | None = None
    stats: _Stats | None = None
    config: _Config | None = None


def read(path: Path) -> Export:
    export = Export([], ("id", "case_id"))
    ending = path.suffix.lower()
    if ending == ".csv":
        raise WrongShapeError("promptfoo's CSV shows a judge that broke as a failing grade.")
    if ending == ".jsonl":
        rows, stats = list(read_lines(path, _Row)), None
    else:
        file = read_json(path, _File)
        if isinstance(file.results, _Summary):
            rows, stats = file.results.results, file.results.stats
        elif file.results is None:
            rows, stats = [read_json(path, _Row)], None
        else:
            rows, stats = file.results, file.stats
        if file.config:
            export.settings += file.config.env, file.config.providers, file.config.default_test
    if any(row.success is None for row in rows):
        raise WrongShapeError("This is not promptfoo's output: it has no `results` with `success` in each.")

    if stats is None:
        export.notes.append("This file has no totals, so a run that was cut short looks whole. Prefer JSON.")
    elif (total := stats.successes + stats.failures + stats.errors) != len(rows):
        export.gaps.append(f"The file counts {total:,} results and holds {len(rows):,}.")
    if absent := skipped(row.test_idx for row in rows):
        export.gaps.append(f"`testIdx` skips {absent:,} of the tests.")
    if ungraded := sum(row.success is True and not _components(row) for row in rows):
        export.notes.append(f"{plural(ungraded, 'result')} passed with no assertions, which is no verdict.")

    rows.sort(key=lambda row: (row.prompt_idx or 0, row.test_idx or 0))
    export.records = [_record(row, export.settings) for row in rows]
    return export


def _record(row: _Row, settings: list[object]) -> CaseRun:
    test = row.test_case or _Test()
    given = {
        name: value
        for name, value in (row.vars or test.vars or {}).items()
        if not name.startswith("_") and name != "sessionId"  # promptfoo adds these to each run
    }
    metadata = test.metadata or {}
    default_judge = (test.options or {}).get("provider")
    components = _components(row)
    for judge in (default_judge, *(_object(part.get("assertion")).get("provider") for part in components)):
        if isinstance(judge, dict) and judge not in settings[-8:]:
            settings.append(judge)

    answer = row.response.output if row.response else None
    stored = given.get("output")
    # promptfoo trims a stored answer on its way through the prompt.
    replayed = isinstance(stored, str) and isinstance(answer, str) and stored.strip() == answer.strip()
    answer = stored if replayed else answer
    output = None if answer is None else as_text(answer)
    threw = row.failure_reason == _THREW or (not row.success and not components)
    return CaseRun(
        [] if threw else numbered(_grades(components, default_judge)),
        {"description": test.description, **given, **metadata, "vars": given, "metadata": metadata},
        asked=given["input"] if given.keys() - {"output"} == {"input"} else given,
        answered=output,
        input=_as_given(given.get("input")),
        output=output,
        error=(row.error or "The test ended with no grade.") if threw else None,
        arm=_arm(row),
        repeat=row.repeat_index,
    )


def _as_given(variable: object) -> str | None:
    """None where the export may differ from the cases: it respaces JSON, and hides what looks like a key."""
    if isinstance(variable, str) and (variable.startswith(("{", "[", "file://")) or "[REDACTED]" in variable):
        return None
    return as_text(variable)


def _arm(row: _Row) -> str:
    provider = (row.provider.label or row.provider.id) if row.provider else None
    prompt = (row.prompt.label if row.prompt else None) or ""
    return f"{provider}: {prompt}" if row.prompt_idx is None else f"{provider} [{row.prompt_idx}]: {prompt}"


def _components(row: _Row) -> list[dict[str, Any]]:
    return [part for part in (row.grading_result and row.grading_result.component_results) or [] if part]


def _grades(components: list[dict[str, Any]], default_judge: object) -> Iterator[Grade]:
    for part in _without_steps(components):
        # An `assert-set` stands beside its children, and counts only if it has a name.
        group = _object(_object(part.get("metadata")).get("assertionSet"))
        assertion = group or _object(part.get("assertion"))
        kind = as_text(assertion.get("type"))
        if not (name := as_text(assertion.get("metric")) or ("" if group else kind)):
            continue
        grade = Grade(name, kind=kind, error=_breakage(part), reason=as_text(part.get("reason")))
        grade.zero_can_pass = kind.startswith("not-")  # some versions invert the verdict, and not the score
        # An assertion of weight 0 is stored as a pass whatever the judge said.
        if assertion.get("weight") != 0:
            if isinstance(passed := part.get("pass"), bool):
                grade.verdict = verdict_of(passed)
            else:
                grade.error = grade.error or "The assertion gave neither pass nor fail."
        if isinstance(score := part.get("score"), int | float):
            grade.score = score
        if _ASKS_A_MODEL.match(kind):
            grade.model = _model(assertion.get("provider") or default_judge, kind)
        yield grade


def _without_steps(components: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A custom assertion's own `componentResults` follow it, each with a copy of its `assertion`."""
    steps, owner = 0, None
    for part in components:
        if steps and part.get("assertion") == owner:
            steps -= 1
            continue
        if part.get("assertion") and isinstance(children := part.get("componentResults"), list):
            steps, owner = sum(not _object(child).get("assertion") for child in children), part["assertion"]
        yield part


def _model(judge: object, kind: str) -> str | None:
    """A judge is an id, an object with one, or one of those for each type of call."""
    call = _CALLS.get(kind.removeprefix("not-").partition(":")[0], "text")
    judge = _object(judge).get(call) or judge
    model = judge.get("id") if isinstance(judge, dict) else judge
    return model if isinstance(model, str) and not model.startswith("file://") else None


def _breakage(part: dict[str, Any]) -> str | None:
    """Why the judge behind this component, or behind one of its children, broke."""
    children = part.get("componentResults")
    for result in (*(children if isinstance(children, list) else ()), part):
        result = _object(result)
        reason = as_text(result.get("reason"))
        marks = _object(result.get("metadata"))
        parsed = "renderedGradingPrompt" in marks  # so the reason is the judge's own, whatever it says
        if marks.get("graderError") or (not parsed and (_BROKE.match(reason) or _unmarked(result))):
            return reason or "The grader failed."
    return None


def _unmarked(result: dict[str, Any]) -> bool:
    """Older versions store a provider's error, in the provider's own words, as a plain fail.

    Only the order of its keys differs from a grade's. `tokensUsed` shows whether they were sorted since.
    """
    return (
        _ASKS_A_MODEL.match(as_text(_object(result.get("assertion")).get("type"))) is not None
        and [key for key in result if key in ("reason", "score")] == ["reason", "score"]
        and result["score"] == 0
        and next(iter(_object(result.get("tokensUsed"))), None) == "total"
    )


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


IMPORTER = Importer(read, "Export JSON with `promptfoo eval --output results.json`.", (b'"gradingResult"',))
