"""What `new` and `pin` write. Nothing here touches a file, so a command writes only once every file has worked out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalgate.config.pins import with_pins
from evalgate.model.findings import invalid
from evalgate.model.text import command, quote
from evalgate.records.active import active_fingerprint
from evalgate.records.draft import (
    choose_name,
    default_baseline,
    draft,
    inherited_columns,
    open_qualifications,
    stored_path,
    with_waiver,
)
from evalgate.records.pin import Pinner
from evalgate.records.untracked import untracked_notice


class Writing(Struct, frozen=True):
    # By their path from the folder of evalgate.yaml.
    files: dict[str, bytes]
    sentences: list[str]


class NewRequest(Struct, frozen=True, kw_only=True):
    """The options of `evalgate new`."""

    task: str
    candidate: Path | None
    name: str | None
    baseline: Path | None
    no_baseline: bool
    column: str | None
    decision: str | None
    phase: str | None
    systems: bool
    waive: str | None
    expires: str | None
    reran: bool

    def __post_init__(self) -> None:
        if self.candidate is None and self.waive is None:
            raise invalid("usage", "A comparison needs results.", "Give `--candidate FILE`, or `--waive REASON`.")
        if self.expires and self.waive is None:
            raise invalid("usage", "Only a waiver expires.", "Add `--waive REASON`, or remove `--expires`.")

    @property
    def waiver(self) -> dict[str, str] | None:
        if self.waive is None:
            return None
        return {"reason": self.waive} | ({"expires": self.expires} if self.expires else {})

    @property
    def is_qualification(self) -> bool:
        return self.phase in (None, "qualification")


def new_comparison(pinner: Pinner, request: NewRequest) -> Writing:
    project, task, waiver = pinner.project, request.task, request.waiver
    project.terms(task)  # refuses a task that does not exist
    files: dict[str, bytes] = {}
    sentences: list[str] = []

    # Left as they are, the branch's own qualifications would each still have to pass.
    tried = open_qualifications(pinner, task) if waiver and request.is_qualification else []
    for record in tried:
        files[record.origin.file] = with_waiver(project, record, waiver or {})
        sentences.append(f"Added the waiver to {quote(record.origin.file)}.")
    fingerprint = active_fingerprint(project, task)
    covering = [record for record in tried if record.comparison.candidate.fingerprint == fingerprint]

    if covering and request.candidate is None:
        name = covering[0].name
    else:
        keys = _keys(pinner, request)
        name = choose_name(pinner, request.name, keys["candidate"].get("path"))
        file = f"comparisons/{name}.yaml"
        files[file] = draft(pinner, name, keys, request.reran)
        sentences.append(f"Wrote {quote(file)}{_against(keys)}.")
    sentences += untracked_notice(pinner.base, project, task)
    results = " with the results" if request.candidate else ""
    sentences.append(f"Next: run {command('evalgate', 'check', name)}, and commit it{results}.")
    return Writing(files, sentences)


def _keys(pinner: Pinner, request: NewRequest) -> dict[str, Any]:
    project = pinner.project
    baseline = {"path": stored_path(project, request.baseline)} if request.baseline else None
    candidate = _candidate_keys(pinner, request, request.candidate) if request.candidate else {}
    if candidate and not (baseline or request.no_baseline or request.systems):
        baseline = default_baseline(pinner, request.task, candidate["path"] if request.is_qualification else None)
    return {
        "task": request.task,
        "decision": request.decision,
        "purpose": "system_comparison" if request.systems else None,
        "phase": request.phase,
        "waiver": request.waiver,
        "candidate": candidate,
        "baseline": baseline,
    }


def _candidate_keys(pinner: Pinner, request: NewRequest, results: Path) -> dict[str, Any]:
    project = pinner.project
    task, path = project.terms(request.task).task, stored_path(project, results)
    project.folder.hash_together([path, task.cases])
    columns = inherited_columns(project, request.task, path)
    if request.column:
        columns["score" if task.judge and task.judge.thresholds else task.kind] = request.column
    return {"path": path, "columns": columns} if columns else {"path": path}


def _against(keys: dict[str, Any]) -> str:
    if keys["baseline"]:
        return f", against {quote(keys['baseline']['path'])}"
    return ", with no baseline" if keys["candidate"] else ""


def pin_comparisons(pinner: Pinner, names: Sequence[str], reran: bool) -> Writing:
    """With no names, those that are new, edited or unpinned."""
    project = pinner.project
    records = list(map(project.record, names) if names else pinner.open_records())
    if not records:
        return Writing({}, ["No comparison is new, edited or unpinned. To pin a merged one again, name it."])
    files, sentences = {}, []
    for file, record in {record.origin.file: record for record in records}.items():
        stored = project.read_yaml(file)
        pinned = with_pins(stored, record, pinner.pin(record, reran))
        if pinned != stored:
            files[file] = pinned
        sentences.append(f"{'Pinned' if pinned != stored else 'Already pinned:'} {quote(file)}")
    for task in dict.fromkeys(record.comparison.task for record in records):
        sentences += untracked_notice(pinner.base, project, task)
    return Writing(files, sentences)
