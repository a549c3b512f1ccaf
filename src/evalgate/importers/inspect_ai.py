"""Inspect's `.json` and `.eval` logs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalgate.importers.archive import members
from evalgate.importers.export import CaseRun, Export, Grade, Importer, verdict_of
from evalgate.importers.reading import WrongShapeError, decode, read_json
from evalgate.model.text import plural, quote

# What the last two mean differs between scorers, so the task's `values` must say.
_LETTERS = {"C": "pass", "I": "fail", "P": "partial", "N": "no_answer"}
_WITHOUT_MODEL = frozenset({"match", "includes", "pattern", "answer", "exact", "f1", "choice", "math"})
_HEADERS = ("header.json", "_journal/start.json")  # a run that died has only the second
_NO_GRADE = ("grader_failed", "scoring_failed", "zeroed")  # the last is the grade of an empty answer


class _Score(Struct):
    value: Any = None
    explanation: str | None = None
    reason: Any = None
    provenance: Any = None  # who made an edit
    history: list["_Score"] = []  # of an edited score: the scorer's own, then each edit


class _Message(Struct):
    content: Any = None


class _Choice(Struct):
    message: _Message | None = None


class _Output(Struct):
    completion: str | None = None
    choices: list[_Choice] = []


class _Error(Struct):
    message: str = ""


class _Sample(Struct):
    id: int | str
    epoch: int
    input: Any = None
    output: _Output | None = None
    scores: dict[str, _Score] | None = None
    metadata: dict[str, Any] | None = None
    error: _Error | None = None
    invalidation: Any = None


class _Scorer(Struct):
    name: str
    options: dict[str, Any] | None = None


class _Dataset(Struct):
    sample_ids: list[Any] | None = None


class _EvalConfig(Struct):
    epochs: int | None = None


class _Eval(Struct):
    dataset: _Dataset | None = None
    config: _EvalConfig | None = None
    scorers: list[_Scorer] | None = None
    model_roles: dict[str, Any] | None = None
    model_args: Any = None
    task_args: Any = None


class _ScorerResult(Struct):
    name: str = ""
    scorer: str = ""
    params: dict[str, Any] | None = None


class _Results(Struct):
    total_samples: int | None = None
    scores: list[_ScorerResult] = []


class _Log(Struct):
    eval: _Eval
    status: str = "started"
    results: _Results | None = None
    samples: list[_Sample] | None = None


def read(path: Path) -> Export:
    with path.open("rb") as stream:
        zipped = stream.read(2) == b"PK"
    log = _read_archive(path) if zipped else read_json(path, _Log)
    samples, planned = log.samples or [], _planned(log)
    if not samples:
        claim = f"counts {planned:,} samples and holds none" if planned else "holds no samples"
        raise WrongShapeError(f"The log {claim}: it is only a header.")

    options = {scorer.name: scorer.options or {} for scorer in log.eval.scorers or []}
    # Results name each scorer as the samples do, also where one is used twice.
    options |= {one.scorer: one.params for one in (log.results.scores if log.results else []) if one.params}
    roles = log.eval.model_roles or {}
    names = {name for sample in samples for name in sample.scores or {}}
    models = {name: _judge(name, options.get(name, {}), roles) for name in names}
    samples.sort(key=lambda sample: sample.epoch)
    export = Export([_record(sample, models) for sample in samples], ("id",))
    export.settings += options, roles, log.eval.model_args, log.eval.task_args
    if log.status != "success":
        export.gaps.append(f"The run's status is {quote(log.status)}.")
    if planned is not None and planned != len(samples):
        export.gaps.append(f"The log counts {planned:,} samples and holds {len(samples):,}.")
    if edited := sum(bool(score.history) for sample in samples for score in (sample.scores or {}).values()):
        export.notes.append(f"The table has the scorer's own grades, not the edits to {plural(edited, 'score')}.")
    return export


def _read_archive(path: Path) -> _Log:
    headers, samples = {}, []
    for name, data in members(path, (*_HEADERS, "samples/")):
        if name in _HEADERS:
            headers[name] = decode(data, _Log, quote(name), line=0)
        elif name.endswith(".json") and name.startswith("samples/"):
            samples.append(decode(data, _Sample, quote(name), line=0))
    for name in _HEADERS:
        if name in headers:
            headers[name].samples = samples
            return headers[name]
    raise WrongShapeError("The archive has no `header.json`, so it is not an Inspect log.")


def _planned(log: _Log) -> int | None:
    if log.results and log.results.total_samples:
        return log.results.total_samples
    if log.eval.dataset and log.eval.dataset.sample_ids:
        return len(log.eval.dataset.sample_ids) * ((log.eval.config and log.eval.config.epochs) or 1)
    return None


def _judge(scorer: str, options: dict[str, Any], roles: dict[str, Any]) -> str | None:
    if scorer in _WITHOUT_MODEL:
        return None
    role = options.get("model_role", "grader")
    role = role.get("name") if isinstance(role, dict) else role
    model = options.get("model") or options.get("grader_model") or roles.get(str(role))
    panel = model if isinstance(model, list) else [model]
    names = (member.get("model") if isinstance(member, dict) else member for member in panel)
    return ", ".join(name for name in names if isinstance(name, str)) or None


def _record(sample: _Sample, models: dict[str, str | None]) -> CaseRun:
    metadata = sample.metadata or {}
    answer = _completion(sample.output)
    record = CaseRun(
        [],
        {**metadata, "id": sample.id, "metadata": metadata},
        asked=_question(sample.input),
        answered=answer,
        input=sample.input if isinstance(sample.input, str) else None,
        output=answer,
        error=(sample.error.message or "The sample raised an error.") if sample.error else None,
        repeat=sample.epoch,
    )
    if sample.invalidation:
        record.error = "The sample was invalidated."
        return record
    for name, score in (sample.scores or {}).items():
        record.grades += _grades(name, _unedited(score), models[name])
    return record


def _unedited(score: _Score) -> _Score:
    """A person's correction says nothing of the judge."""
    if len(score.history) == 1 or (score.history and score.history[0].provenance):
        return _Score(explanation="The score was added by an edit, and the scorer gave none.")
    return score.history[0] if score.history else score


def _question(given: object) -> object:
    """Messages get new ids on every run."""
    if isinstance(given, list):
        return [[part.get("role"), part.get("content")] for part in given if isinstance(part, dict)]
    return given


def _completion(output: _Output | None) -> str | None:
    if output is None:
        return None
    if output.completion:
        return output.completion
    message = output.choices[0].message if output.choices else None
    content = message.content if message else None
    if isinstance(content, list):
        texts = (part.get("text") for part in content if isinstance(part, dict))
        return "\n".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else None


def _grades(scorer: str, score: _Score, model: str | None) -> Iterator[Grade]:
    explanation = score.explanation or ""
    parts = score.value.items() if isinstance(score.value, dict) and score.value else [("", score.value)]
    for key, value in parts:
        grade = Grade(f"{scorer}.{key}" if key else scorer, reason=explanation, model=model)
        # Before 0.3.245, a reply that held no grade was stored as `I`.
        unparsed = explanation.startswith("Grade not found") or score.reason in _NO_GRADE
        if unparsed or value is None or value != value:
            grade.error = explanation or "The scorer gave no grade."
        elif isinstance(value, bool):
            grade.verdict = verdict_of(value)
        elif isinstance(value, int | float):
            grade.score = value
        elif isinstance(value, str) and value in _LETTERS:
            grade.verdict = _LETTERS[value]
        else:
            grade.unusable = f"the value {quote(value)}, which is not C, I, P, N, a number or a boolean"
        yield grade


IMPORTER = Importer(
    read, "Give the whole `.eval` or `.json` log that `inspect eval` wrote under `logs/`.", (b'"eval"', b'"task_id"')
)
