"""Loads a project from any tree."""

import posixpath
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from msgspec import structs

from evalgate.config import checks
from evalgate.config.document import Document, read_document
from evalgate.config.judges import with_borrowed_judges, with_borrowed_reading, with_linked_thresholds
from evalgate.config.rule_checks import check_policy
from evalgate.git.folder import Folder, OutsideError
from evalgate.model import limits
from evalgate.model.comparison import Comparison
from evalgate.model.config import SETTINGS_FILE, Config, Origin, Record
from evalgate.model.findings import Finding, Place, errors, finding
from evalgate.model.policy import Policy
from evalgate.model.task import Settings
from evalgate.model.text import quote

Shape = TypeVar("Shape")

# A change and its base share nearly all their files.
_read_once: Callable[..., Document[Any]] = lru_cache(maxsize=4096)(read_document)


def _read(folder: Folder, file: str, resolved: str | None, shape: type[Shape]) -> Document[Shape]:
    if resolved is None:
        missing = finding(
            "missing-file", "This is not a file inside the repository.", "Restore or remove it.", Place(file)
        )
        return Document(None, Origin(file), [missing])
    return _read_once(folder.tree.read(resolved, limits.YAML_BYTES + 1), file, shape)


def _read_all(
    folder: Folder, subfolder: str, shape: type[Shape], findings: list[Finding]
) -> dict[str, Document[Shape]]:
    """Every YAML file below a folder, by its path there without the ending."""
    documents: dict[str, Document[Shape]] = {}
    try:
        files = folder.match(subfolder)
    except OutsideError as error:
        message = f"The link {quote(error)} leads out of the repository."
        findings.append(finding("missing-file", message, "Replace it with the file.", Place(subfolder)))
        return documents
    for file, resolved in sorted(files.items()):
        name, ending = posixpath.splitext(file.removeprefix(f"{subfolder}/"))
        if ending.lower() not in (".yaml", ".yml"):
            continue
        if name in documents:
            message = f"{quote(documents[name].origin.file)} has the same name."
            findings.append(finding("duplicate-key", message, "Keep one of them.", Place(file, 1, 1)))
        documents[name] = _read(folder, file, resolved if folder.tree.kind(resolved) == "file" else None, shape)
        findings += documents[name].findings
    return documents


def load_config(folder: Folder) -> Config:
    """Reads all that can be read, and gathers every finding instead of stopping at the first."""
    settings = _read(folder, SETTINGS_FILE, folder.file(SETTINGS_FILE), Settings)
    config = Config(settings.value or Settings(1, {}), settings.origin)
    findings = list(settings.findings)
    tasks = {}
    for name, task in config.settings.tasks.items():
        origin = config.origin.within("tasks", name)
        task = with_borrowed_reading(config.settings, task, origin)
        tasks[name] = with_linked_thresholds(folder, task, origin, findings)
    config.settings = structs.replace(config.settings, tasks=tasks)

    policies = _read_all(folder, "policies", Policy, findings)
    for name, policy in policies.items():
        config.policy_files[name] = policy.origin.file
        if policy.value is not None:
            config.policies[name] = policy.value, policy.origin
            findings += check_policy(policy.value, policy.origin, is_whole=not policy.findings)
    findings += checks.check_stages(config)
    config.sealed_tasks = _sealed_tasks(folder, config)

    for name, stored in _read_all(folder, "comparisons", Comparison, findings).items():
        if stored.value is not None:
            config.records[name] = Record(name, stored.value, stored.origin)
            findings += checks.check_record(folder, config, config.records[name], is_whole=not stored.findings)

    findings += checks.check_pools(config)
    flawed = {item.file for item in errors(findings)}
    for name, task in config.settings.tasks.items():
        origin = config.origin.within("tasks", name)
        findings += checks.check_task(folder, name, task, origin)
        findings += checks.check_judged_by(config, task, origin)
        creating = f"create {quote(f'policies/{task.policy}.yaml')}"
        findings += checks.dangling("policy", task.policy, list(policies), origin.at("policy"), creating)
        if terms := config.terms(name):
            findings += checks.check_terms(terms)
            if terms.policy_origin.file not in flawed:
                findings += checks.check_strength(terms, config.records_of(name))

    config.settings = with_borrowed_judges(config.settings)
    config.findings = sorted(dict.fromkeys(findings), key=_reading_order)
    return config


def _sealed_tasks(folder: Folder, config: Config) -> set[str]:
    """Those whose cases any task seals, under whatever path or link."""
    tasks = config.settings.tasks
    sealing = [name for name in tasks if (terms := config.terms(name)) and terms.policy.holdout]
    files = {name: folder.file(task.cases) or task.cases for name, task in tasks.items()} if sealing else {}
    sealed_files = {files[name] for name in sealing}
    return {name for name, file in files.items() if file in sealed_files}


def _reading_order(item: Finding) -> tuple[bool, str, int, int]:
    return item.file != SETTINGS_FILE, item.file or "", item.line or 0, item.column or 0
