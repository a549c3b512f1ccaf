"""Sets a folder up, and keeps the files only if the gate can judge them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, structs

from evalgate.config.workspace import Workspace, open_workspace
from evalgate.evidence.table_cache import TableCache
from evalgate.importers.own_table import HEADER_WORDS
from evalgate.init import hosting, placing
from evalgate.init.columns import find_evidence
from evalgate.init.creation import Creation, all_or_nothing
from evalgate.init.drafts import Draft, draft_task, task_name
from evalgate.init.first_run import make_first_results
from evalgate.init.judge_files import JudgeFiles, find_judge_files
from evalgate.init.meaning import find_meaning
from evalgate.init.pooling import limits_with_pool
from evalgate.init.request import Ask, Request
from evalgate.init.settings import is_team_of_one, new_settings, with_task
from evalgate.init.survey import Survey
from evalgate.init.texts import render
from evalgate.model.comparison import Arm
from evalgate.model.config import SETTINGS_FILE, Origin, Terms
from evalgate.model.findings import Finding, InvalidInputError, errors, invalid
from evalgate.model.policy import Policy
from evalgate.model.report import ComparisonReport
from evalgate.model.reviews import Reviews
from evalgate.model.source import Source
from evalgate.model.task import Judge
from evalgate.pull_request.without_base import check_stored
from evalgate.records.draft import choose_name, draft
from evalgate.records.pin import Pinner
from evalgate.running.session import Display


class Started(Struct, frozen=True, kw_only=True):
    draft: Draft
    checked: ComparisonReport
    # Whether the task joined a project that was already there.
    is_added: bool
    judge_files: JudgeFiles
    written: list[Path]
    # How each of the tables that `init` wrote was made.
    origins: dict[Path, str]
    ignored: list[Path]
    root: Path
    is_repository: bool
    # None where the project, and so its check, was already there.
    ci: hosting.CiSetup | None


def start(request: Request, ask: Ask, schemas: Mapping[str, str], display: Display) -> Started:
    """`schemas` holds the text of each kind of file's JSON Schema."""
    name = task_name(request)
    hosting.check_action(request.action)
    with all_or_nothing() as creation:
        if request.root:
            creation.folder(request.root.resolve())
        with open_workspace(request.root) as workspace:
            folder = placing.home_of(workspace, name)
            repo, root = folder.tree.repo, placing.root_of(folder)
            home = Workspace(folder.tree, folder.root, searches_upward=False)
            is_added = (root / SETTINGS_FILE).exists()
            if is_added and request.team_of_one is not None:
                fix = "Leave it out, and edit `override_approval_stage` in `evalgate.yaml`."
                raise invalid("usage", "`--team-of-one` is for a new project, and this one exists.", fix)

            placer = placing.Placer(folder, name, creation)
            tables = placer.place(request, ask)
            pools = [pool] if (pool := placer.place_pool(request, ask)) else []
            judge_files = find_judge_files(folder, request.judge, [table.path for table in [*tables, *pools]])
            if request.run:
                request, tables[1] = make_first_results(placer, tables[0], judge_files.entries, request, ask, display)
            drafted, tables = _draft(placer, tables, request, ask)
            paths = [table.path for table in tables]
            judge = structs.replace(
                drafted.task.judge or Judge(),
                files=judge_files.entries or None,
                run=request.run,
                fields=list(request.fields) or None,
            )
            task = structs.replace(drafted.task, cases=paths[0], judge=judge)
            if pool:
                task = structs.replace(task, pool=pool.path)
                limits = limits_with_pool(drafted, Terms(name, task, Policy(), Origin(""), Origin("")), pool.source)
                drafted = structs.replace(drafted, limits=limits)
                paths.append(pool.path)

            if is_added:
                creation.extend(root / SETTINGS_FILE, with_task((root / SETTINGS_FILE).read_bytes(), name, task))
            else:
                creation.file(root / SETTINGS_FILE, new_settings(name, task, is_team_of_one(request, ask)))
            creation.file(root / f"policies/{name}.yaml", render("policy", limits=drafted.limits))
            for kind, schema in schemas.items():
                if not os.path.lexists(file := root / f".evalgate/{kind}.schema.json"):
                    creation.file(file, schema.encode())
            comparison = _write_comparison(creation, home, name, drafted, [table.path for table in tables[1:]])
            ci = None
            if not is_added:
                ci = hosting.plan_ci(folder, request.action, paths)
                for path, content in ci.files.items():
                    creation.file(path, content)
            needed = [*creation.files, *((root / path).resolve() for path in paths)]
            return Started(
                draft=structs.replace(drafted, task=task),
                checked=_checked(home, comparison),
                is_added=is_added,
                judge_files=judge_files,
                written=creation.files,
                origins={root / table.path: table.origin for table in [*tables, *pools] if table.origin},
                ignored=placing.ignored_by_git(folder, needed),
                root=root,
                is_repository=repo.exists,
                ci=ci,
            )


def _surveys(tables: list[placing.Placed], request: Request) -> tuple[Survey, Survey, Survey | None]:
    """One file has one survey."""
    cache, expected = TableCache(), [*HEADER_WORDS, *request.named_columns]
    sources = {table.path: table.source for table in tables}
    surveys = {path: Survey(source, cache, expected) for path, source in sources.items()}
    cases, candidate, *baseline = (surveys[table.path] for table in tables)
    return cases, candidate, baseline[0] if baseline else None


def _draft(
    placer: placing.Placer, tables: list[placing.Placed], request: Request, ask: Ask
) -> tuple[Draft, list[placing.Placed]]:
    """Also gives the tables again, since splitting the cases replaces theirs."""
    evidence, tables = find_evidence(request, *_surveys(tables, request), ask), list(tables)

    def partitioned(partitions: list[str]) -> Source:
        cases = tables[0]
        split = placer.with_partitions(cases, partitions, [*HEADER_WORDS, *evidence.used])
        tables[:] = [split if table is cases else table for table in tables]
        return split.source

    try:
        meaning = find_meaning(evidence, request, ask)
        drafted = draft_task(placer.task, evidence, meaning, request, ask, partitioned)
    except InvalidInputError as error:
        raise InvalidInputError(*map(_before_any_yaml, error.findings)) from None
    return drafted, tables


def _before_any_yaml(item: Finding) -> Finding:
    """The gate's remedies speak of files that do not exist yet."""
    fixes = {
        "missing-result": "Run the judge on them, or give `init` only the cases that it has answered.",
        "identity-mismatch": f"{item.fix} To leave a column out, add `--map input=` or `--map output=`.",
        "reference-as-outcome": (
            "Name the judge's own column with `--column`. If this one is the judge's, rename it to `judge_label`."
        ),
        "selected-labels": item.fix.replace("`chosen_blind: true` to the task", "`--chosen-blind`"),
        "duplicate-case": (
            "Remove the copy. If each rater has a row, add `--map rater=COLUMN`, and for criteria "
            "`--map criterion=COLUMN`. For an id of several columns, repeat `--id`. "
            "If the rows are repeated runs of the judge, give the labels in a file of their own."
        ),
    }
    item = structs.replace(item, fix=fixes.get(item.code, item.fix))
    if not item.file or item.file.startswith("comparisons/"):
        return structs.replace(item, file=None, line=None, column=None)
    return item


def _write_comparison(creation: Creation, home: Workspace, task: str, drafted: Draft, paths: list[str]) -> str:
    def keys(arm: Arm, path: str) -> dict[str, Any]:
        return {"path": path} | {key: value for key, value in msgspec.to_builtins(arm).items() if value}

    pinner = Pinner(home.anew().load().valid(), None, None)
    # Several tasks may well share one file of results.
    name = choose_name(pinner, None, f"{task}.yaml" if pinner.project.config.records else paths[0])
    comparison = {
        "task": task,
        "decision": "Put today's judge on record.",
        "candidate": keys(drafted.candidate, paths[0]),
        "baseline": drafted.baseline and keys(drafted.baseline, paths[1]),
    }
    creation.file(pinner.project.path(f"comparisons/{name}.yaml"), draft(pinner, name, comparison))
    return name


def _checked(home: Workspace, comparison: str) -> ComparisonReport:
    """The verdict of `evalgate check` on the files as they were written."""
    report = check_stored(home.anew().load(), [comparison], Reviews)
    (checked,) = report.comparisons
    if found := errors(checked.findings):
        raise InvalidInputError(*map(_before_any_yaml, found))
    return checked
