"""When each record came into the project. Renaming it, its task or the project's folder does not make it younger."""

import re
from collections.abc import Iterator

from msgspec import Struct

from evalgate.config.document import read_document
from evalgate.config.workspace import Project
from evalgate.git.folder import Folder
from evalgate.git.history import parents
from evalgate.git.repo import Repo
from evalgate.git.tree import CommitTree
from evalgate.git.versions import deleted_by, last_added
from evalgate.model import limits
from evalgate.model.comparison import Comparison
from evalgate.model.config import Record

_COMPARISON = re.compile(r"(?:(?P<root>.*)/)?comparisons/(?P<name>.+)\.ya?ml", re.IGNORECASE | re.DOTALL)


class Arrival(Struct, frozen=True):
    # As it is today.
    record: Record
    # The commit that brought it in, and the project's folder and the record's name in that commit.
    commit: str
    root: str
    name: str


def tip_of(project: Project) -> str | None:
    """The commit that the project was read from, or that its working copy stands on."""
    tree = project.folder.tree
    return tree.commit if isinstance(tree, CommitTree) else tree.repo.commit("HEAD")


def arrivals(project: Project, records: list[Record]) -> Iterator[list[Arrival]]:
    """Commit by commit, the newest first. Records that are not committed are left out."""
    repo, commit = project.folder.tree.repo, tip_of(project)
    if commit is None:
        return
    committed = project.folder.at_commit(commit)
    sought = {
        project.folder.locate(record.origin.file): (record, project.folder.root, record.name)
        for record in records
        if committed.file(record.origin.file)
    }
    if sought:
        repo.refuse_if_shallow("the history of the stored comparisons")
    while commit and sought and (added := last_added(repo, commit, list(sought))):
        adding = added[0][0]
        commit = next(iter(parents(repo, adding)), None)
        gone = _deleted_candidates(repo, commit, adding) if commit else {}
        arrived = []
        for _, path in added:
            record, root, name = sought.pop(path)
            if earlier := gone.get(_identity(record.comparison)):
                sought[earlier[0]] = record, earlier["root"] or "", earlier["name"]
            else:
                arrived.append(Arrival(record, adding, root, name))
        if arrived:
            yield arrived


def _identity(comparison: Comparison) -> object:
    """A renamed record is known by its phase, its judge and its results."""
    candidate = comparison.candidate
    return comparison.phase, candidate.fingerprint, candidate.blob or candidate.rev or candidate.path


def _deleted_candidates(repo: Repo, parent: str, commit: str) -> dict[object, re.Match[str]]:
    """The paths of the comparisons that a commit deletes."""
    before, found = Folder(CommitTree(repo, parent), ""), {}
    for path in deleted_by(repo, parent, commit):
        if (parts := _COMPARISON.fullmatch(path)) and (file := before.file(path)):
            document = read_document(before.tree.read(file, limits.YAML_BYTES + 1), path, Comparison)
            if document.value:
                found[_identity(document.value)] = parts
    return found
