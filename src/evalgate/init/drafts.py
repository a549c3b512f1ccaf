"""The task and its first comparison as values, measured before any file is written."""

import re
from typing import Any

from msgspec import Struct, structs

from evalgate.evidence.cohort import Cohort, build_cohort
from evalgate.evidence.sources import Sources
from evalgate.evidence.table_cache import TableCache
from evalgate.init.columns import Answers, Evidence
from evalgate.init.further_columns import beside_answers, further_columns
from evalgate.init.meaning import Meaning
from evalgate.init.policy import Limits, find_limits
from evalgate.init.request import Ask, Request
from evalgate.init.thresholds import fit_threshold
from evalgate.model.comparison import Arm, Comparison, Phase
from evalgate.model.config import Origin, Record, Terms
from evalgate.model.findings import invalid
from evalgate.model.policy import Policy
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
    limits: Limits
    # The cases on which the threshold was chosen, if it was.
    fitted_on: str | None


def draft_task(name: str, evidence: Evidence, meaning: Meaning, request: Request, ask: Ask) -> Draft:
    new, old = evidence.candidate, evidence.baseline
    # A file that lacks the task's name for a column may use the standard one, so the other name is the task's.
    shared_id = new.id if header_key(evidence.id) == "id" and not evidence.cases.find(new.id) else evidence.id
    references = evidence.references if evidence.references[1:] else evidence.references[0]
    columns: dict[str, Any] = {"id": shared_id, "reference": references, _answer_key(new, meaning): new.column}
    columns |= further_columns(evidence, request, ask)
    task = Task(
        cases=evidence.cases.source.name,
        policy=name,
        kind=meaning.kind,
        labelled_by=request.labelled_by,
        columns=Columns(**columns),
        values=dict(meaning.values),
        scale=meaning.scale,
    )
    bench = _Bench(Terms(name, task, Policy(), Origin(""), Origin("")), evidence, TableCache())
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
    limits = find_limits(bench.cohort(arms), is_fitted=fitted_on == "qualification")
    judge = Judge(model=request.model).with_thresholds(thresholds)
    return Draft(structs.replace(task, judge=judge), candidate, baseline, limits, fitted_on)


def _answer_key(arm: Answers, meaning: Meaning) -> str:
    return "score" if arm in meaning.scored else meaning.kind


def _arm(arm: Answers, evidence: Evidence, meaning: Meaning, shared: dict[str, Any]) -> Arm:
    """It names only the columns that the task's names would not find."""
    own = {"id": arm.id, _answer_key(arm, meaning): arm.column}
    own |= {} if arm is evidence.candidate else beside_answers(arm, evidence)
    found = {key: arm.survey.find(shared.get(key, key)) or arm.survey.find(key) for key in own}
    return Arm(columns=ResultColumns(**{key: name for key, name in own.items() if found[key] != name}))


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
