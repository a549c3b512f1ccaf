"""Drafts the comparison for a proposed judge."""

import re
from contextlib import closing
from itertools import chain, count
from pathlib import Path, PurePosixPath
from typing import Any

from msgspec import structs

from evalgate.config.checks import check_record
from evalgate.config.document import read_document
from evalgate.config.edit import block, rewrite
from evalgate.config.pins import pin_keys, with_pins
from evalgate.config.workspace import Project
from evalgate.git.versions import current_branch
from evalgate.model.comparison import Comparison
from evalgate.model.config import Record
from evalgate.model.fields import as_list
from evalgate.model.findings import InvalidInputError, errors, invalid
from evalgate.model.text import command, quote
from evalgate.records.baseline import stored_baseline
from evalgate.records.pin import Pinner
from evalgate.tables.cells import header_key

_SCHEMA_FILE = ".evalgate/comparison.schema.json"


def stored_path(project: Project, file: Path) -> str:
    """A file named on the command line, as a path from the folder of evalgate.yaml."""
    top = project.folder.tree.repo.top.resolve()
    if not file.is_file() and project.folder.file(file.as_posix()):
        return file.as_posix()
    if not file.is_file():
        raise invalid("missing-file", f"There is no file {quote(file)}.", "Check the path.")
    located = file.parent.resolve() / file.name
    if not located.is_relative_to(top):
        raise invalid(
            "usage", f"{quote(file)} is outside the repository.", "Copy it inside, so that it can be committed."
        )
    return project.folder.relative(located.relative_to(top).as_posix())


def choose_name(pinner: Pinner, given: str | None, candidate: str | None) -> str:
    """The given name, or else the name of the candidate's file."""
    if given is not None and not re.fullmatch(r"\w[\w.-]{0,99}", given):
        raise invalid("usage", f"{quote(given)} cannot name a file.", "Use letters, digits, `-` and `_`.")
    stem = re.sub(r"\.\w+(\.gz)?$", "", PurePosixPath(candidate or "waiver").name, flags=re.IGNORECASE)
    name = given or unmerged_name(pinner, stem)
    if name in pinner.project.config.records or pinner.project.path(f"comparisons/{name}.yaml").exists():
        fix = f"To update it after a new run, use {command('evalgate', 'pin', name)}. Or choose another `--name`."
        raise invalid("usage", f"The comparison {quote(name)} already exists.", fix)
    return name


def unmerged_name(pinner: Pinner, stem: str) -> str:
    """A name that the base does not have. The branch's name keeps two open changes from choosing the same one."""
    merged = pinner.base.config.records if pinner.base else {}
    name = _file_name(stem) or "comparison"
    if name not in merged:
        return name
    branch = _file_name(current_branch(pinner.project.folder.tree.repo) or "")
    if branch and not name.endswith(branch):
        name = f"{name}-{branch}"
    numbered = (f"{name}-{number}" for number in count(2))
    return next(choice for choice in chain([name], numbered) if choice not in merged)


def _file_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text).strip("-.")[:45]


def default_baseline(pinner: Pinner, task: str, qualifying: str | None) -> dict[str, Any] | None:
    """`qualifying` is the path of the results that are to qualify the judge, if any."""
    blob = pinner.project.folder.blob(qualifying) if qualifying else None
    arm = stored_baseline(pinner.project, pinner.base, task, blob) if pinner.base else None
    return pin_keys(structs.replace(arm, reran=False)) if arm else None


def inherited_columns(project: Project, task: str, path: str) -> dict[str, str | list[str]]:
    """The name that the task's earlier results have for their ids, if this file has it too."""
    names = [name for record in project.config.records_of(task) if (name := record.comparison.candidate.columns.id)]
    if names and (source := project.folder.source(path)):
        from evalgate.tables.stream import Stream
        from evalgate.tables.table import batches

        wanted = set(map(header_key, as_list(names[-1])))
        with closing(batches(Stream(source), wanted)) as parts:
            first = next(parts, None)
        if first and wanted <= set(map(header_key, first.names)):
            return {"id": names[-1]}
    return {}


def draft(pinner: Pinner, name: str, keys: dict[str, Any], reran: bool = False) -> bytes:
    """The pinned YAML of a new comparison with these keys."""
    project, file = pinner.project, f"comparisons/{name}.yaml"
    schema = f"# yaml-language-server: $schema=../{_SCHEMA_FILE}\n" if project.path(_SCHEMA_FILE).exists() else ""
    text = (schema + block({key: value for key, value in keys.items() if value is not None})).encode()
    document = read_document(text, file, Comparison)
    if document.value is None or document.findings:
        raise InvalidInputError(*document.findings)
    record = Record(name, document.value, document.origin, is_draft=True)
    if found := errors(check_record(project.folder, project.config, record, is_whole=True)):
        raise InvalidInputError(*found)
    return with_pins(text, record, pinner.pin(record, reran))


def with_waiver(project: Project, record: Record, waiver: dict[str, str]) -> bytes:
    """The record's YAML with the waiver added."""
    stored = project.read_yaml(record.origin.file).decode("utf-8-sig")
    edited = rewrite(stored, {}, {"waiver": waiver}).encode()
    if findings := read_document(edited, record.origin.file, Comparison).findings:
        raise InvalidInputError(*findings)
    return edited


def open_qualifications(pinner: Pinner, task: str) -> list[Record]:
    """Those that the branch has added. A merged one is history."""
    if pinner.base is None:
        return []
    records = pinner.project.config.records_of(task)
    return [
        item for item in records if item.comparison.is_qualification and item.name not in pinner.base.config.records
    ]
