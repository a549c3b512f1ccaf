"""From a pin to the bytes that it names."""

from msgspec import Struct

from evalgate.git.folder import Folder
from evalgate.git.tree import blob_source
from evalgate.model.comparison import Pin, Role
from evalgate.model.config import Record, Terms
from evalgate.model.findings import Finding, InvalidInputError, Place, invalid
from evalgate.model.source import Source
from evalgate.model.text import command, quote


class Sources(Struct, frozen=True):
    cases: Source
    arms: dict[Role, Source]


def tree_source(folder: Folder, path: str, at: Place) -> Source:
    if source := folder.source(path):
        return source
    fix = "Correct the path, which starts at the folder of `evalgate.yaml`, or commit the file."
    raise invalid("missing-file", f"There is no file {quote(path)} in the repository.", fix, at)


def pinned_source(folder: Folder, path: str, pin: Pin, at: Place, comparison: str) -> Source:
    repo = folder.tree.repo
    if pin.blob:
        if source := blob_source(repo, pin.blob, path):
            return source
        if (source := folder.source(path)) and source.key == pin.blob:
            return source
        repo.refuse_if_shallow(f"the pinned version of {quote(path)}")
        problem = f"No version of {quote(path)} here has the pinned id {quote(pin.blob[:12])}."
    elif pin.rev:
        if (commit := repo.commit(pin.rev)) is None:
            repo.refuse_if_shallow(f"the pinned commit {quote(pin.rev)}")
            problem = f"The pinned revision {quote(pin.rev)} is not a commit here."
        elif source := folder.at_commit(commit).source(path):
            return source
        else:
            problem = f"The pinned revision {quote(pin.rev)} has no file {quote(path)}."
    else:
        return tree_source(folder, path, at)
    fix = f"Fetch or restore it, or run {command('evalgate', 'pin', comparison)} to pin today's file."
    raise invalid("unresolved-pin", problem, fix, at)


def pinned_blob(folder: Folder, path: str, pin: Pin) -> str | None:
    """The id of the file that a pin names, without reading it. None if this clone cannot tell."""
    if pin.rev:
        commit = folder.tree.repo.commit(pin.rev)
        return commit and folder.at_commit(commit).blob(path)
    return pin.blob or folder.blob(path)


def resolve_sources(folder: Folder, terms: Terms, record: Record) -> Sources:
    comparison = record.comparison
    files: dict[str, tuple[str | None, Pin]] = {"cases": (terms.task.cases, comparison.cases)}
    files |= {role: (arm.path, arm) for role, arm in comparison.arms.items()}
    found: dict[str, Source] = {}
    findings: list[Finding] = []
    for key, (path, pin) in files.items():
        at = record.origin.at(key, "blob" if pin.blob else "rev" if pin.rev else "path")
        if key == "cases" and pin == Pin():
            at = terms.task_origin.at("cases")
        try:
            found[key] = pinned_source(folder, path or "", pin, at, record.name)
        except InvalidInputError as error:
            findings += error.findings
    if findings:
        raise InvalidInputError(*findings)
    return Sources(found["cases"], {role: found[role] for role in comparison.arms})
