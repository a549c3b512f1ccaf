"""The tree that merging a change would give, without touching the repository."""

import io
import posixpath
import tempfile
from collections.abc import Iterable
from pathlib import Path

from evalgate.git.history import changed_paths, merge_bases, renames
from evalgate.git.lfs import through_lfs
from evalgate.git.tree import CommitTree, EntryKind, Tree
from evalgate.model.findings import invalid
from evalgate.model.source import Source
from evalgate.model.text import quote

_MERGED_BYTES = 64 << 20


class MergedTree(Tree):
    """The base's tip, overlaid with what the head changed since the merge base."""

    def __init__(self, base: CommitTree, head: Tree, merge_base: str) -> None:
        self.repo, self._base, self._head = base.repo, base, head
        self._ancestor = CommitTree(self.repo, merge_base)
        head_commit = head.commit if isinstance(head, CommitTree) else None
        self.changed = changed_paths(self.repo, merge_base, head_commit)
        is_behind = merge_base != base.commit
        self._contested = self.changed & changed_paths(self.repo, merge_base, base.commit) if is_behind else set()
        # One side moved these files and the other edited them. Only a real merge can tell what they will hold.
        self.entangled: set[str] = set()
        if any(not (base.kind(path) and head.kind(path)) for path in self._contested):
            moves = renames(self.repo, merge_base, base.commit) | renames(self.repo, merge_base, head_commit)
            self.entangled = {new for new, old in moves.items() if old in self._contested}
        # With several merge bases, Git first merges those. Where they differ, no one of them tells the result.
        self._crossed: set[str] = set()
        if is_behind and (tip := head_commit or self.repo.commit("HEAD")):
            for other in set(merge_bases(self.repo, base.commit, tip)) - {merge_base}:
                self._crossed |= changed_paths(self.repo, merge_base, other)
        if self._crossed:
            self._crossed &= changed_paths(self.repo, base.commit, head_commit)
            self.changed |= self._crossed
        self._merges: dict[str, tuple[str, bytes] | None] = {}
        self._changed_children: dict[str, set[str]] = {}
        for path in self.changed:
            while path:
                path, name = posixpath.split(path)
                self._changed_children.setdefault(path, set()).add(name)

    def _side(self, path: str) -> Tree:
        return self._head if path in self.changed else self._base

    def _merge(self, path: str) -> tuple[str, bytes] | None:
        """The id and bytes of a file that both sides edited. After a conflict, the head's version stands."""
        if path in self.entangled or path in self._crossed:
            reason = (
                "was moved on one side of this change, and edited on the other"
                if path in self.entangled
                else "differs between two branches that have each merged the other"
            )
            raise invalid("usage", f"{quote(path)} {reason}.", "Merge the base into this branch, and check again.")
        if path in self._contested and path not in self._merges:
            self._merges[path] = None
            if (merged := self._merged_blob(path)) is not None:
                self._merges[path] = (
                    self.repo.run("hash-object", "--stdin", "--no-filters", given=merged).strip(),
                    merged,
                )
        return self._merges.get(path)

    def _merged_blob(self, path: str) -> bytes | None:
        trees = (self._base, self._ancestor, self._head)  # the base is "ours", whose lines a union puts first
        if any(tree.kind(path) != "file" for tree in trees):
            return None
        driver = self.repo.paths("check-attr", "-z", "merge", "--", path)[2]
        if driver in ("unset", "binary"):
            return None
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, str(index)) for index in range(3)]
            for file, tree in zip(files, trees, strict=True):
                if file.write_bytes(tree.stored(path, _MERGED_BYTES)) == _MERGED_BYTES:
                    return None
            options = ["--union"] if driver == "union" else []
            conflicts, merged, _ = self.repo.attempt("merge-file", "-p", *options, *map(str, files))
        return None if conflicts else merged

    def kind(self, path: str) -> EntryKind | None:
        if path in self._changed_children and any(self.children(path)):
            return "folder"
        return self._side(path).kind(path)

    def children(self, folder: str) -> Iterable[str]:
        names = {*self._base.children(folder), *self._changed_children.get(folder, ())}
        return (name for name in names if self.kind(posixpath.join(folder, name)))

    def object_ids(self, paths: list[str]) -> list[str]:
        self._head.object_ids([path for path in paths if path in self.changed])  # one process hashes them all
        return [merge[0] if (merge := self._merge(path)) else self._side(path).object_ids([path])[0] for path in paths]

    def read(self, path: str, most: int) -> bytes:
        return merge[1][:most] if (merge := self._merge(path)) else self._side(path).read(path, most)

    def stored(self, path: str, most: int) -> bytes:
        return merge[1][:most] if (merge := self._merge(path)) else self._side(path).stored(path, most)

    def source(self, path: str, name: str) -> Source:
        if merge := self._merge(path):
            blob, merged = merge
            return through_lfs(self.repo, Source(name, blob, len(merged), lambda: io.BytesIO(merged)))
        return self._side(path).source(path, name)
