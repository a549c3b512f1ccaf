"""`init --run`: makes the first results from the labels and a judge."""

import tempfile
from pathlib import Path
from typing import Any

from msgspec import structs

from evalgate.config.fingerprint import read_judge
from evalgate.config.judges import check_command
from evalgate.config.workspace import Project
from evalgate.evidence.names import OUTPUTS, says_person
from evalgate.evidence.table_cache import TableCache
from evalgate.importers.own_table import HEADER_WORDS
from evalgate.init import names
from evalgate.init.criteria import named_in_rows
from evalgate.init.further_columns import text_columns
from evalgate.init.joining import find_case_key
from evalgate.init.placing import Placed, Placer, root_of
from evalgate.init.request import Ask, Request
from evalgate.init.survey import Survey
from evalgate.model.config import Config, Origin, Terms, runs_folder
from evalgate.model.findings import InvalidInputError, invalid
from evalgate.model.policy import Policy
from evalgate.model.source import file_source
from evalgate.model.task import EACH_CRITERION, IDENTITIES, Columns, Judge, Settings, Task
from evalgate.model.text import listing, quote
from evalgate.running.first import run_first
from evalgate.running.judge import RunnableJudge
from evalgate.running.results import ATTRIBUTES
from evalgate.running.session import Display, RunOptions, open_session


def make_first_results(
    placer: Placer, cases: Placed, judge_files: list[str], request: Request, ask: Ask, display: Display
) -> tuple[Request, Placed]:
    """Also returns the request with the columns that the judge was shown, so that the task names the same ones."""
    expected = [*HEADER_WORDS, *request.named_columns]
    survey = Survey(cases.source, TableCache(), expected)
    # The results will be a file of their own, so a row's number cannot serve as its id.
    key = find_case_key(request, survey, Survey(cases.source, TableCache(), expected), ask)
    request = _with_shown_columns(structs.replace(request, id=key.id), survey)

    columns: dict[str, Any] = {name: request.columns.get(name) or None for name in IDENTITIES}
    columns |= {"id": list(key.id), "rater": key.rater, "criterion": key.criterion}
    judge = Judge(files=judge_files or None, model=request.model, run=request.run, fields=list(request.fields) or None)
    # What the labels mean is worked out later. As a label task, any word will do.
    task = Task(
        cases=cases.path,
        policy=placer.task,
        kind="label",
        criteria=named_in_rows(survey, key.criterion) if key.criterion else [],
        judge=judge,
        columns=Columns(reference=_likely_references(request, survey) or None, **columns),
    )
    folder, origin = placer.folder, Origin("")
    if faults := list(check_command(folder, task, origin)):
        raise InvalidInputError(*(structs.replace(fault, file=None, line=None, column=None) for fault in faults))
    project = Project(folder, Config(Settings(1, {}), origin))
    runnable = RunnableJudge(project, Terms(placer.task, task, Policy(), origin, origin), read_judge(folder, judge))

    runs, root = runs_folder(placer.task), root_of(folder)
    path = f"{runs}/first.jsonl"
    with (
        open_session(project, RunOptions(jobs=request.jobs), display) as session,
        tempfile.TemporaryDirectory() as work,
    ):
        run_first(session, runnable, cases.source, Path(work, "first.jsonl"))
        placer.creation.file(root / path, Path(work, "first.jsonl"))
    if not (root / runs / ".gitattributes").exists():
        placer.creation.file(root / runs / ".gitattributes", ATTRIBUTES.encode())
    return structs.replace(request, candidate=root / path), Placed(path, file_source(root / path, path))


def _with_shown_columns(request: Request, cases: Survey) -> Request:
    given = {key: name and cases.named(name, "--map") for key, name in request.columns.items() if key in IDENTITIES}
    fields = [cases.named(name, "--field") for name in request.fields]
    found = text_columns(cases, given, [*request.reference, *given.values()])
    texts = [name for key in IDENTITIES if (name := given.get(key) or found.get(key) or cases.find(key))]
    # A reply with no input beside it is no identity column, and the judge needs it all the same.
    replies = cases.matching(OUTPUTS, [*texts, *fields, *request.reference])
    if not (texts or fields) and len(replies) == 1:
        fields = replies
    if not (texts or fields):
        message = f"No column of {quote(cases.source.name)} seems to hold a text for the judge: {listing(cases.names)}."
        fix = "Name them with `--map input=COLUMN --map output=COLUMN`, or with `--field COLUMN`."
        raise invalid("missing-column", message, fix)
    return structs.replace(request, columns=found | request.columns, fields=fields)


def _likely_references(request: Request, cases: Survey) -> list[str]:
    """Only so that they can be kept from the judge. Which of them the gate uses is settled with its answers."""
    given = [cases.named(name, "--reference") for name in request.reference if EACH_CRITERION not in name]
    taken = [*request.id, *request.columns.values()]
    found = cases.matching("|".join([*names.REFERENCES, names.RATERS]), taken)
    found += [name for name in cases.names if says_person(name) and name not in (*taken, *found)]
    return given or [name for name in found if cases.could_be_labels(name)]
