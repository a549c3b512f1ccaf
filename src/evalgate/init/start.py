"""Sets a folder up, and keeps the files only if the gate can judge them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, structs

from evalgate.change.drafting import choose_name, draft
from evalgate.change.pinning import Pinner
from evalgate.change.stored import check_stored
from evalgate.config.workspace import open_workspace
from evalgate.evidence.table_cache import TableCache
from evalgate.git.folder import Folder
from evalgate.init import hosting, names, placing
from evalgate.init.columns import Evidence, find_evidence
from evalgate.init.drafts import Draft, draft_task, task_name
from evalgate.init.meaning import find_meaning
from evalgate.init.request import Ask, Request
from evalgate.init.survey import Survey
from evalgate.init.texts import render
from evalgate.model.comparison import Arm
from evalgate.model.config import SETTINGS_FILE
from evalgate.model.findings import Finding, InvalidInputError, errors, invalid
from evalgate.model.report import ComparisonReport
from evalgate.model.reviews import Reviews
from evalgate.model.source import file_source
from evalgate.model.task import Judge
from evalgate.model.text import quote


class Started(Struct, frozen=True, kw_only=True):
    draft: Draft
    checked: ComparisonReport
    written: list[Path]
    # Each copy, and the file outside the repository that it was made from.
    copies: dict[Path, Path]
    ignored: list[Path]
    root: Path
    is_repository: bool
    workflow: Path
    # The line of the workflow that must be filled in, if any.
    action_line: int | None
    check_name: str
    code_owners: list[str]


def start(request: Request, ask: Ask, schemas: Mapping[str, str]) -> Started:
    """`schemas` holds the text of each kind of file's JSON Schema."""
    name, action = task_name(request), hosting.find_action(request.action)
    with placing.all_or_nothing() as creation:
        if request.root:
            creation.folder(request.root.resolve())
        with open_workspace(request.root) as workspace:
            placing.refuse_if_taken(workspace)
            folder, repo = workspace.start_folder, workspace.tree.repo
            root, surveys = placing.root_of(folder), _surveys(request)
            paths, copies = placing.place_tables(folder, name, [Path(each.source.name) for each in surveys if each])
            tables = list(paths.values())
            judge_files = [placing.judge_entry(folder, given, tables) for given in request.judge]
            evidence = find_evidence(request, *surveys, ask)
            drafted = _draft(name, evidence, request, ask)
            stored = [paths[Path(each.source.name)] for each in surveys if each]
            judge = structs.replace(drafted.task.judge or Judge(), files=judge_files or None)
            task = structs.replace(drafted.task, cases=stored[0], judge=judge)

            for path, original in copies.items():
                creation.file(root / path, original)
            creation.file(root / SETTINGS_FILE, render("evalgate", name=name, task=task))
            creation.file(root / f"policies/{name}.yaml", render("policy", limits=drafted.limits))
            for kind, schema in schemas.items():
                if not os.path.lexists(file := root / f".evalgate/{kind}.schema.json"):
                    creation.file(file, schema.encode())
            _write_comparison(creation, root, name, drafted, stored[1:])
            workflow = repo.top.resolve() / hosting.workflow_file(folder)
            text = _workflow(folder, action, tables)
            action_line = None
            if not os.path.lexists(workflow):
                creation.file(workflow, text)
                if not action:
                    action_line = text.partition(hosting.UNKNOWN_ACTION.encode())[0].count(b"\n") + 1
            needed = [*creation.files, *((root / path).resolve() for path in tables)]
            return Started(
                draft=structs.replace(drafted, task=task),
                checked=_checked(root, drafted.limits.suit_candidate),
                written=creation.files,
                copies={root / path: original for path, original in copies.items()},
                ignored=placing.ignored_by_git(folder, needed),
                root=root,
                is_repository=repo.exists,
                workflow=workflow,
                action_line=action_line,
                check_name=hosting.check_name(folder),
                code_owners=hosting.code_owners(folder),
            )


def _surveys(request: Request) -> tuple[Survey, Survey, Survey | None]:
    """One file has one survey, however it was named."""
    tables, known = TableCache(), dict[str, Survey]()
    given = [*request.reference, request.column, request.baseline_column, *request.columns.values()]

    def survey(file: Path) -> Survey:
        source = file_source(file)
        if source.key not in known:
            known[source.key] = Survey(source, tables, [*names.HEADER_WORDS, *filter(None, given)])
        return known[source.key]

    baseline = request.baseline or (request.candidate if request.baseline_column else None)
    return survey(request.cases), survey(request.candidate), survey(baseline) if baseline else None


def _draft(name: str, evidence: Evidence, request: Request, ask: Ask) -> Draft:
    try:
        return draft_task(name, evidence, find_meaning(evidence, request, ask), request, ask)
    except InvalidInputError as error:
        raise InvalidInputError(*map(_before_any_yaml, error.findings)) from None


def _before_any_yaml(item: Finding) -> Finding:
    """The gate's remedies speak of files that do not exist yet."""
    fixes = {
        "missing-result": "Run the judge on them, or give `init` only the cases that it has answered.",
        "identity-mismatch": f"{item.fix} To leave a column out, add `--map input=` or `--map output=`.",
        "reference-as-outcome": "Name the judge's own column with `--column`.",
    }
    item = structs.replace(item, fix=fixes.get(item.code, item.fix))
    return item if item.file else structs.replace(item, file=None, line=None, column=None)


def _write_comparison(creation: placing.Creation, root: Path, task: str, drafted: Draft, paths: list[str]) -> None:
    def keys(arm: Arm, path: str) -> dict[str, Any]:
        return {"path": path} | {key: value for key, value in msgspec.to_builtins(arm).items() if value}

    with open_workspace(root) as workspace:
        pinner = Pinner(workspace.load().valid(), None, None)
        name = choose_name(pinner, None, paths[0])
        comparison = {
            "task": task,
            "decision": "Put today's judge on record.",
            "candidate": keys(drafted.candidate, paths[0]),
            "baseline": drafted.baseline and keys(drafted.baseline, paths[1]),
        }
        creation.file(root / f"comparisons/{name}.yaml", draft(pinner, name, comparison))


def _workflow(folder: Folder, action: str | None, tables: list[str]) -> bytes:
    return render(
        "workflow",
        name=hosting.check_name(folder),
        branch=hosting.default_branch(folder.tree.repo),
        action=action,
        unknown_action=hosting.UNKNOWN_ACTION,
        root=folder.root,
        extras=hosting.extras_for(tables),
    )


def _checked(root: Path, must_pass: bool) -> ComparisonReport:
    """The verdict of `evalgate check` on the files as they were written."""
    with open_workspace(root) as workspace:
        report = check_stored(workspace.load(), (), Reviews)
    (checked,) = report.comparisons
    if found := errors(checked.findings):
        raise InvalidInputError(*found)
    if must_pass and checked.decision != "accepted":
        unmet = next(item.metric for item in checked.requirements if item.status != "met")
        raise invalid("unmeasurable", f"No limit on {quote(unmet)} can be met by these results.", "Label more cases.")
    return checked
