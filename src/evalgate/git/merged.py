"""The tree that merging a change would give, without touching the repository."""

import posixpath
from collections.abc import Collection

from evalgate.git.history import changed_paths, merge_bases
from evalgate.git.scratch import commit_edits, merge, open_scratch
from evalgate.git.tree import CommitTree, EntryKind, Tree
from evalgate.model.source import Source


class MergedTree(Tree):
    """The base's tip, overlaid with the paths that the merge changes. Those are in `changed`."""

    def __init__(self, base: CommitTree, head: Tree, merge_base: str) -> None:
        self.repo = base.repo
        self._base = base
        self._sides = _changes(base, head, merge_base)
        self.changed = set(self._sides)
        self._children: dict[str, set[str]] = {}
        self._changed_children: dict[str, set[str]] = {}
        for path in self.changed:
            while path:
                path, name = posixpath.split(path)
                self._changed_children.setdefault(path, set()).add(name)

    def _side(self, path: str) -> Tree:
        return self._sides.get(path, self._base)

    def kind(self, path: str) -> EntryKind | None:
        if path in self._changed_children and self.children(path):
            return "folder"
        return self._side(path).kind(path)

    def children(self, folder: str) -> Collection[str]:
        if folder not in self._children:
            changed = self._changed_children.get(folder, set())
            left = {name for name in changed if self.kind(posixpath.join(folder, name))}
            self._children[folder] = (set(self._base.children(folder)) - changed) | left
        return self._children[folder]

    def object_ids(self, paths: list[str]) -> list[str]:
        # Each side is asked once, so that one process hashes all the working files.
        found: dict[str, str] = {}
        for side in {self._side(path) for path in paths}:
            own = [path for path in paths if self._side(path) is side]
            found.update(zip(own, side.object_ids(own), strict=True))
        return [found[path] for path in paths]

    def read(self, path: str, most: int) -> bytes:
        return self._side(path).read(path, most)

    def source(self, path: str, name: str) -> Source:
        return self._side(path).source(path, name)


def _changes(base: CommitTree, head: Tree, merge_base: str) -> dict[str, Tree]:
    """Each path that the merge changes in the base, and the tree that holds its new version."""
    if not isinstance(head, CommitTree):
        return _working_changes(base, head, merge_base)
    if merge_base == base.commit:
        return dict.fromkeys(changed_paths(base.repo, base.commit, head.commit), head)
    scratch = open_scratch(base.repo)
    merged = merge(scratch, base.commit, head.commit)
    return dict.fromkeys(changed_paths(scratch, base.commit, merged), CommitTree(scratch, merged))


def _working_changes(base: CommitTree, working: Tree, merge_base: str) -> dict[str, Tree]:
    repo = base.repo
    edited = changed_paths(repo, merge_base, None)
    tip = repo.commit("HEAD")
    if merge_base == base.commit or tip is None:
        return dict.fromkeys(edited, working)

    contested = edited & changed_paths(repo, merge_base, base.commit)
    is_criss_cross = len(merge_bases(repo, base.commit, tip)) > 1
    if not contested and not is_criss_cross:
        return dict.fromkeys(edited, working)

    # Git merges only commits, so the edits become one.
    uncommitted = changed_paths(repo, tip, None)
    deleted = {path for path in uncommitted | contested if working.kind(path) in (None, "folder")}
    # A new file may be huge, and takes no part in the merge unless a deleted one may have moved there.
    unrelated: set[str] = set()
    if not deleted:
        committed = CommitTree(repo, tip)
        unrelated = {path for path in uncommitted if not committed.kind(path) and not base.kind(path)}
    scratch = open_scratch(repo)
    if uncommitted - unrelated:
        tip = commit_edits(scratch, tip, sorted(uncommitted - unrelated - deleted), sorted(deleted))
    merged = merge(scratch, base.commit, tip)

    changed = changed_paths(scratch, base.commit, merged)
    blended = changed & changed_paths(scratch, tip, merged)
    # Every other file is read from the disk, as it is when the branch is up to date.
    return dict.fromkeys(changed | unrelated, working) | dict.fromkeys(blended, CommitTree(scratch, merged))
