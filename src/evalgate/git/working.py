"""The working copy as a tree."""

import os
import stat
from collections.abc import Collection
from pathlib import Path

from evalgate.git.index import HASHING, index_copy
from evalgate.git.lfs import through_lfs
from evalgate.git.merged import MergedTree
from evalgate.git.repo import Repo
from evalgate.git.tree import CommitTree, EntryKind, Tree
from evalgate.model.source import Source

_SMALL_BYTES = 1 << 20


def working_tree(repo: Repo) -> Tree:
    """The commit fills in what is not checked out."""
    if repo.is_partly_checked_out and (head := repo.commit("HEAD")):
        return MergedTree(CommitTree(repo, head), WorkingTree(repo, is_partial=True), head)
    return WorkingTree(repo)


def file_mark(path: Path) -> object:
    """It changes whenever the file or folder is touched."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class WorkingTree(Tree):
    def __init__(self, repo: Repo, is_partial: bool = False) -> None:
        self.repo = repo
        self._is_partial = is_partial
        self._ids: dict[str, str] = {}
        self._children: dict[str, set[str]] = {}

    def kind(self, path: str) -> EntryKind | None:
        file = os.path.join(self.repo.top, path)  # noqa: PTH118 (pathlib takes longer than the lstat)
        try:
            mode = os.lstat(file).st_mode
        except (OSError, ValueError):
            return None
        if not stat.S_ISDIR(mode):
            return "link" if stat.S_ISLNK(mode) else "file" if stat.S_ISREG(mode) else None
        return "submodule" if path and self._submodule_commit(path) else "folder"

    def _submodule_commit(self, path: str) -> str:
        if path not in self._ids:
            folder, commit = self.repo.top / path, ""
            if (folder / ".git").exists():
                commit = self.repo.attempt("-C", str(folder), "rev-parse", "-q", "--verify", "HEAD")[1].decode()
            elif self.repo.exists and not any(folder.iterdir()):  # one that was never checked out is empty
                staged = self.repo.run("ls-files", "-z", "--stage", "--", path)
                commit = staged.split()[1] if staged.startswith("160000 ") else ""
            self._ids[path] = commit.strip()
        return self._ids[path]

    def children(self, folder: str) -> Collection[str]:
        if not self.repo.exists:
            return [path.name for path in (self.repo.top / folder).iterdir()]
        if folder not in self._children:
            self._children[folder] = set()
            listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", folder or ".")
            for path in self.repo.paths(*listing):
                path = path.rstrip("/")
                while len(path) > len(folder):
                    path, _, name = path.rpartition("/")
                    self._children.setdefault(path, set()).add(name)
        return self._children[folder]

    def object_ids(self, paths: list[str]) -> list[str]:
        new = [path for path in dict.fromkeys(paths) if path not in self._ids and self.kind(path) == "file"]
        # A command that writes looks at the working copy several times, and hashes a large file only once.
        known = self.repo.large_file_ids
        marks = {path: (path, file_mark(self.repo.top / path)) for path in new if self._is_large(path)}
        self._ids.update({path: known[mark] for path, mark in marks.items() if mark in known})
        new = [path for path in new if path not in self._ids]
        for start in range(0, len(new), 200):
            self._ids.update(self._hashed(new[start : start + 200]))
        known.update({mark: self._ids[path] for path, mark in marks.items()})
        return [self._ids[path] for path in paths]

    def _is_large(self, path: str) -> bool:
        return (self.repo.top / path).stat().st_size > _SMALL_BYTES

    def _hashed(self, paths: list[str]) -> dict[str, str]:
        if self.repo.exists and any(map(self._needs_the_index, paths)):
            with index_copy(self.repo) as index:
                return index.add(paths)
        return dict(zip(paths, self.repo.run(*HASHING, "hash-object", "--", *paths).split(), strict=True))

    def _needs_the_index(self, path: str) -> bool:
        """Copying the index is slow in a large repository, so that is done only where it matters."""
        if self._is_partial:  # it holds the `.gitattributes` files that are not checked out
            return True
        if self._is_large(path):  # it spares Git from hashing an unchanged file
            return True
        # It decides whether Git converts line ends.
        return b"\r" in self.read(path, _SMALL_BYTES)

    def read(self, path: str, most: int) -> bytes:
        file = self.repo.top / path
        if file.is_symlink():
            return os.fsencode(file.readlink().as_posix())
        with file.open("rb") as stream:
            return stream.read(min(most, os.fstat(stream.fileno()).st_size))

    def source(self, path: str, name: str) -> Source:
        file = self.repo.top / path
        stored = Source(name, self.object_ids([path])[0], file.stat().st_size, lambda: file.open("rb"))
        return through_lfs(self.repo, stored)
