"""`run --candidate-outputs`: one judge grades the outputs of two versions of an application."""

from pathlib import Path

import numpy as np
from msgspec import structs

from evalgate.evidence.cases import Cases, read_cases
from evalgate.evidence.sources import tree_source
from evalgate.model.comparison import Arm, Role
from evalgate.model.config import Terms, runs_folder
from evalgate.model.findings import Finding, InvalidInputError, Place, errors, invalid
from evalgate.model.source import file_source
from evalgate.model.task import ResultColumns
from evalgate.model.text import command, listing, plural, quote
from evalgate.running.answers import AnswerReader
from evalgate.running.asking import Asker
from evalgate.running.cases import read_task_cases, rows_in_phase
from evalgate.running.judge import RunnableJudge
from evalgate.running.questions import Questions
from evalgate.running.results import mark_generated, write_results
from evalgate.running.session import Session
from evalgate.running.stored import borrow_runs
from evalgate.running.storing import Arms, write_comparison
from evalgate.running.workplace import RunRequest, Workplace, judge_as_merged, new_name, open_comparison
from evalgate.tables.ids import Ids

_ENDINGS: dict[Role, str] = {"candidate": ".jsonl", "baseline": ".baseline.jsonl"}


def compare_outputs(
    session: Session, place: Workplace, task: str, request: RunRequest, outputs: dict[Role, Path]
) -> str:
    """Writes the results and the comparison, and returns its name."""
    pinner, project = place.pinner, place.pinner.project
    terms = project.terms(task)
    if terms.is_sealed:
        fix = f"Judge the outputs your own way, and use {command('evalgate', 'new', task, '--systems')}."
        raise invalid("usage", "`--candidate-outputs` does not count the looks at a sealed holdout.", fix)
    judge = judge_as_merged(place, task)
    earlier = open_comparison(pinner, task, request)
    name = earlier.name if earlier else new_name(pinner, task, request)

    findings: list[Finding] = []
    source = tree_source(project.folder, terms.task.cases, terms.task_origin.at("cases"))
    cases = read_cases(session.tables, source, terms, findings)
    if errors(findings):
        raise InvalidInputError(*findings)
    excluded = [exclusion.id for exclusion in earlier.comparison.exclusions] if earlier else []
    wanted = cases.table.traces.take(rows_in_phase(cases, request.phase, excluded))
    questions = {role: _questions(session, judge, cases, wanted, file) for role, file in outputs.items()}

    # One asker for both, so that an output which the two versions share is judged once, and adds no noise.
    asker = Asker(session, judge, AnswerReader(judge.terms.task, cases.vocabulary))
    borrow_runs(asker, pinner, task)
    for own in questions.values():
        asker.plan(own, request.again)
    for role, own in questions.items():
        calls = plural(asker.plan(own), "call")
        session.display.say(f"{quote(outputs[role])} has {plural(len(own), 'output')}, and needs {calls} to the judge.")
        asker.ask(own)

    mark_generated(project, task)
    arms: Arms = {"baseline": None}
    for role, own in questions.items():
        path = f"{runs_folder(task)}/{name}{_ENDINGS[role]}"
        columns = write_results(project.path(path), asker, own, asker.repeats)
        arms[role] = Arm(path=path, columns=ResultColumns(**columns))
    write_comparison(request, judge, name, arms)
    return name


def _questions(session: Session, judge: RunnableJudge, cases: Cases, wanted: Ids, file: Path) -> Questions:
    """About the file's rows for the wanted cases. Its faults are found before any call is paid for."""
    if not file.is_file():
        raise invalid("missing-file", f"There is no file {quote(file)}.", "Check the path.")
    source = file_source(file, str(file))
    outputs, questions = read_task_cases(session.tables, source, _for_outputs(judge.terms), judge)
    for text in ("output", *cases.identity):
        if text not in outputs.identity:
            fix = "Add it, since the judge is sent only this file's texts."
            raise InvalidInputError(outputs.table.missing(text, fix))
    lacking = np.flatnonzero(outputs.traces.rows_of(wanted) < 0)
    if len(lacking):
        names = list(dict.fromkeys(wanted.texts(lacking)))
        message = f"{quote(file)} has no output for {plural(len(names), 'case')}: {listing(names, most=5)}."
        raise invalid("missing-result", message, "Run the application on every case.", Place(str(file)))
    questions.add(outputs.table, outputs.rows[wanted.rows_of(outputs.traces) >= 0])
    return questions


def _for_outputs(terms: Terms) -> Terms:
    """A file of outputs has the ids and the texts, and need not repeat what else the cases say."""
    columns = structs.replace(terms.task.columns, reference=None, rater=None, group=None, partition=None)
    return structs.replace(terms, task=structs.replace(terms.task, columns=columns))
