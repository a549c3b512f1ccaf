"""The task and its first comparison as values, measured before any file is written."""

import re
from collections.abc import Callable
from typing import Any

from msgspec import Struct, structs

from evalgate.evidence.cohort import Cohort, build_cohort
from evalgate.evidence.sources import Sources
from evalgate.evidence.table_cache import TableCache
from evalgate.init.answers import Answers
from evalgate.init.columns import Evidence
from evalgate.init.criteria import left_out
from evalgate.init.further_columns import beside_answers, further_columns
from evalgate.init.meaning import Meaning
from evalgate.init.policy import Limits, find_limits
from evalgate.init.request import Ask, Request
from evalgate.init.splitting import partitions_by_row
from evalgate.init.thresholds import fit_threshold
from evalgate.model.comparison import Arm, Comparison, Phase
from evalgate.model.config import Origin, Record, Terms
from evalgate.model.findings import invalid
from evalgate.model.policy import Policy
from evalgate.model.source import Source
from evalgate.model.task import Columns, Judge, ResultColumns, Task, Thresholds
from evalgate.model.text import quote
from evalgate.tables.cells import header_key

_BLAND_NAMES = re.compile(r"(cases?|labels?|data(set)?|evidence|evals?|sheet|book|tmp|downloads|desktop)\d*|")
# Keeps a baseline of verdicts from being read with the thresholds of today's judge.
_EARLIER_JUDGE = "before-evalgate"


def task_name(request: Request) -> str:
    if request.task is not None:
        if not re.fullmatch(r"\w[\w-]{0,59}", request.task):
            raise invalid("usage", f"{quote(request.task)} cannot name a task.", "Use letters, digits, `-` and `_`.")
        return request.task
    words = (request.cases.name.partition(".")[0], request.cases.parent.name)
    names = (re.sub(r"[\W_]+", "-", word.lower())[:40].strip("-") for word in words)
    return next((name for name in names if not _BLAND_NAMES.fullmatch(name)), "quality")


class Draft(Struct, frozen=True):
    """Its arms have no paths yet."""

    task: Task
    candidate: Arm
    baseline: Arm | None
    cohort: Cohort
    limits: Limits
    # The cases on which the threshold was chosen, if it was.
    fitted_on: str | None
    # Criteria that only the labels or only the results have.
    unmatched: list[str]


def draft_task(
    name: str,
    evidence: Evidence,
    meaning: Meaning,
    request: Request,
    ask: Ask,
    partitioned: Callable[[list[str]], Source],
) -> Draft:
    """`partitioned` stores the cases with each row's partition."""
    new, old = evidence.candidate, evidence.baseline
    id_columns = evidence.key.id
    # A file that lacks the task's name for a column may use the standard one, so the other name is the task's.
    if list(map(header_key, id_columns)) == ["id"] and not evidence.cases.find(new.key.id[0]):
        id_columns = new.key.id
    columns: dict[str, Any] = {"id": _written(id_columns), "reference": _written(evidence.references)}
    columns[_answer_key(new, meaning)] = new.column
    if new.key.criterion:
        columns["criterion"] = new.key.criterion
    columns |= further_columns(evidence, request, ask)
    task = Task(
        cases=evidence.cases.source.name,
        policy=name,
        kind=meaning.kind,
        criteria=list(evidence.cases.criteria),
        chosen_blind=request.chosen_blind,
        labelled_by=request.labelled_by,
        columns=Columns(**columns),
        values=dict(meaning.values),
        scale=meaning.scale,
    )
    bench = _Bench(Terms(name, task, Policy(), Origin(""), Origin("")), evidence, TableCache())
    if request.holdout:
        # A threshold is chosen on calibration cases. Without one, the other cases serve to develop the prompt.
        bench = _split(bench, request.holdout, "calibration" if new in meaning.scored else "development", partitioned)
        task = bench.terms.task
    candidate = _arm(new, evidence, meaning, columns)
    baseline = _arm(old, evidence, meaning, columns) if old else None
    thresholds, fitted_on = request.thresholds, None
    if new in meaning.scored and not thresholds:
        thresholds, fitted_on = bench.fit(new, candidate)
    candidate = structs.replace(candidate, thresholds=thresholds)
    if old and baseline and old in meaning.scored:
        is_given = request.thresholds and old.column == new.column
        baseline = structs.replace(baseline, thresholds=thresholds if is_given else bench.fit(old, baseline)[0])
    elif baseline and thresholds:
        baseline = structs.replace(baseline, fingerprint=_EARLIER_JUDGE)
    arms = [(new, candidate), *([(old, baseline)] if old and baseline else [])]
    cohort = bench.cohort(arms)
    limits = find_limits(cohort, is_fitted=fitted_on == "qualification")
    judge = Judge(model=request.model).with_thresholds(thresholds)
    unmatched = []
    if not (request.reference or request.column or request.criteria or evidence.references[1:]):
        unmatched = sorted({*left_out(evidence.cases, evidence.references[0]), *left_out(new.survey, new.column)})
    return Draft(structs.replace(task, judge=judge), candidate, baseline, cohort, limits, fitted_on, unmatched)


def _answer_key(arm: Answers, meaning: Meaning) -> str:
    return "score" if arm in meaning.scored else meaning.kind


def _written(names: list[str]) -> str | list[str]:
    return names[0] if len(names) == 1 else names


def _split(bench: "_Bench", holdout: float, rest: str, partitioned: Callable[[list[str]], Source]) -> "_Bench":
    cases, task = bench.evidence.cases, bench.terms.task
    if task.columns.partition or cases.find("partition"):
        raise invalid("usage", "The cases already have partitions.", "Leave out `--holdout`.")
    cases.source = partitioned(partitions_by_row(bench.tables, cases.source, bench.terms, holdout, rest))
    task = structs.replace(task, columns=structs.replace(task.columns, partition="partition"))
    return structs.replace(bench, terms=structs.replace(bench.terms, task=task))


def _arm(arm: Answers, evidence: Evidence, meaning: Meaning, shared: dict[str, Any]) -> Arm:
    """It names only the columns that the task's names would not find."""
    own = {_answer_key(arm, meaning): arm.column}
    if len(arm.key.id) == 1:
        own["id"] = arm.key.id[0]
    if arm.key.criterion:
        own["criterion"] = arm.key.criterion
    if arm is not evidence.candidate:
        own |= beside_answers(arm, evidence)
    needed = {}
    for key, name in own.items():
        tasks_name = shared.get(key, key)
        found = arm.survey.find(str(tasks_name)) or arm.survey.find(key)
        if name not in (tasks_name, found):
            needed[key] = name
    return Arm(columns=ResultColumns(**needed))


class _Bench(Struct, frozen=True):
    terms: Terms
    evidence: Evidence
    tables: TableCache

    def cohort(self, arms: list[tuple[Answers, Arm]], phase: Phase = "qualification") -> Cohort:
        comparison = Comparison(self.terms.name, arms[0][1], arms[1][1] if arms[1:] else None, phase=phase)
        files = dict(zip(comparison.arms, (answers.survey.source for answers, _ in arms), strict=True))
        return build_cohort(
            self.tables,
            Sources(self.evidence.cases.source, files),
            self.terms,
            Record(self.terms.name, comparison, Origin("")),
        )

    def fit(self, answers: Answers, arm: Arm) -> tuple[Thresholds, str]:
        """On cases other than the holdout, where there are any."""
        partition = self.terms.task.columns.partition
        present = self.evidence.cases.words(partition) if partition else []
        phases: tuple[Phase, ...] = ("calibration", "development")
        phase: Phase = next((phase for phase in phases if phase in present), "qualification")
        any_threshold = structs.replace(arm, thresholds=Thresholds(fail_below=0, pass_from=0))
        return fit_threshold(self.cohort([(answers, any_threshold)], phase)), phase
