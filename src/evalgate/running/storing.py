"""Writes the comparison of a run, or updates the one that an earlier run on the branch wrote."""

import shutil
from typing import Any

from msgspec import structs

from evalgate.config.document import read_document
from evalgate.config.edit import rewrite
from evalgate.config.fingerprint import run_part
from evalgate.config.pins import pin_keys, with_pins
from evalgate.config.workspace import Project
from evalgate.files import replacing
from evalgate.model.comparison import Arm, Comparison, Pin
from evalgate.model.config import Record, runs_folder
from evalgate.model.findings import InvalidInputError, invalid
from evalgate.model.text import quote
from evalgate.records.active import active_fingerprint
from evalgate.records.draft import draft
from evalgate.records.holdout import look_path
from evalgate.records.pin import Pinner
from evalgate.running.judge import RunnableJudge
from evalgate.running.workplace import RunRequest, current_workplace

Arms = dict[str, Arm | None]


def write_comparison(request: RunRequest, judge: RunnableJudge, name: str, arms: Arms) -> None:
    task = judge.terms.name
    pinner = structs.replace(current_workplace(request).pinner, trusts_results=True)
    project = pinner.project
    if run_part(active_fingerprint(project, task) or "") != run_part(judge.state.fingerprint):
        fix = f"If they include {quote(runs_folder(task))}, list them without it. Then run again."
        raise invalid("usage", "The judge's files are no longer those that ran.", fix)
    old = project.config.records.get(name)
    content = _updated(pinner, old, request, arms) if old else _drafted(pinner, task, name, request, arms)
    with replacing(project.path(old.origin.file if old else f"comparisons/{name}.yaml")) as file:
        file.write(content)


def _drafted(pinner: Pinner, task: str, name: str, request: RunRequest, arms: Arms) -> bytes:
    keys: dict[str, Any] = {"task": task, "decision": request.decision}
    if request.purpose != "evaluator_comparison":
        keys["purpose"] = request.purpose
    if request.phase != "qualification":
        keys["phase"] = request.phase
    for role in ("candidate", "baseline"):
        if arm := arms[role]:
            keys[role] = pin_keys(arm)
    return draft(pinner, name, keys)


def _updated(pinner: Pinner, old: Record, request: RunRequest, arms: Arms) -> bytes:
    """What its author has added stays: requirements, exclusions, comments, and what the arms are called."""
    stored = pinner.project.path(old.origin.file).read_bytes()
    if request.decision is not None:
        stored = rewrite(stored.decode("utf-8-sig"), {}, {"decision": request.decision}).encode()
        document = read_document(stored, old.origin.file, Comparison)
        if document.value is None:
            raise InvalidInputError(*document.findings)
        old = Record(old.name, document.value, document.origin)
    named = dict(arms)
    for role, earlier in old.comparison.arms.items():
        if arm := arms[role]:
            named[role] = structs.replace(arm, name=earlier.name)
    return with_pins(stored, old, pinner.pin(old.with_keys(cases=Pin(), **named), reran=False))


def keep_look(project: Project, record: Record, results: str, fingerprint: str) -> None:
    """An edited judge takes over the comparison, but the one before it has still seen a sealed holdout."""
    task = record.comparison.task
    earlier, own = run_part(record.comparison.candidate.fingerprint or ""), run_part(fingerprint)
    look = project.path(look_path(task, record.name, earlier))
    if earlier and earlier != own and project.path(results).exists() and not look.exists():
        look.parent.mkdir(exist_ok=True)
        shutil.copy(project.path(results), look)
    # A return to an earlier judge is no further look.
    project.path(look_path(task, record.name, own)).unlink(missing_ok=True)
