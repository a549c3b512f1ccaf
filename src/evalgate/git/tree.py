"""The working copy and a commit, behind one interface. Paths start at the top of the repository."""

import io
import os
import posixpath
import re
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Literal

from evalgate.git.lfs import through_lfs
from evalgate.git.repo import Repo
from evalgate.model.source import Source

EntryKind = Literal["file", "link", "folder", "submodule"]
_KINDS: dict[bytes, EntryKind] = {b"40000": "folder", b"120000": "link", b"160000": "submodule"}
_READ_WHOLE_BYTES = 1 << 20


class Tree(ABC):
    """No method follows a link: `Folder` does that."""

    repo: Repo

    @abstractmethod
    def kind(self, path: str) -> EntryKind | None: ...

    @abstractmethod
    def children(self, folder: str) -> Iterable[str]:
        """The names in a folder, without those that Git ignores."""

    @abstractmethod
    def object_ids(self, paths: list[str]) -> list[str]:
        """The blob id of each file, and the commit id of each submodule."""

    @abstractmethod
    def read(self, path: str, most: int) -> bytes:
        """The start of a file, or a link's target."""

    @abstractmethod
    def source(self, path: str, name: str) -> Source:
        """A file to stream. Its key is its blob id."""


def blob_source(repo: Repo, blob: str, name: str) -> Source | None:
    found = repo.describe(blob)
    if found is None or found[0] != "blob":
        return None
    if found[1] <= _READ_WHOLE_BYTES:  # not worth a process of its own
        return through_lfs(repo, Source(name, blob, found[1], lambda: io.BytesIO(repo.read(blob))))
    return Source(name, blob, found[1], lambda: repo.stream("cat-file", "blob", blob))


class CommitTree(Tree):
    """Reads only the folders that it is asked about, so the size of the repository does not matter."""

    def __init__(self, repo: Repo, commit: str) -> None:
        self.repo = repo
        self.commit = commit
        self._entry_pattern = re.compile(rb"(\d+) ([^\0]+)\0(.{%d})" % (len(commit) // 2), re.DOTALL)
        self._folders: dict[str, dict[str, tuple[EntryKind, str]]] = {}

    def _entry(self, path: str) -> tuple[EntryKind, str] | None:
        folder, name = posixpath.split(path)
        return self._listing(folder).get(name) if path else ("folder", f"{self.commit}^{{tree}}")

    def _listing(self, folder: str) -> dict[str, tuple[EntryKind, str]]:
        if folder not in self._folders:
            entry = self._entry(folder)
            stored = self.repo.read(entry[1]) if entry and entry[0] == "folder" else b""
            self._folders[folder] = {
                os.fsdecode(name): (_KINDS.get(mode.lstrip(b"0"), "file"), raw_id.hex())
                for mode, name, raw_id in self._entry_pattern.findall(stored)
            }
        return self._folders[folder]

    def kind(self, path: str) -> EntryKind | None:
        entry = self._entry(path)
        return entry and entry[0]

    def children(self, folder: str) -> Iterable[str]:
        return self._listing(folder)

    def object_ids(self, paths: list[str]) -> list[str]:
        return [self._listing(folder)[name][1] for folder, name in map(posixpath.split, paths)]

    def read(self, path: str, most: int) -> bytes:
        return self.repo.read(self.object_ids([path])[0], most)

    def source(self, path: str, name: str) -> Source:
        blob = self.object_ids([path])[0]
        return blob_source(self.repo, blob, name) or Source(
            name, blob, 0, lambda: io.BytesIO(self.repo.read(blob))
        )


class WorkingTree(Tree):
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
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
                commit = self.repo.attempt("-C", str(folder), "rev-parse", "-q", "--verify", "HEAD")[
                    1
                ].decode()
            elif self.repo.exists and not any(folder.iterdir()):  # one that was never checked out is empty
                staged = self.repo.run("ls-files", "-z", "--stage", "--", path)
                commit = staged.split()[1] if staged.startswith("160000 ") else ""
            self._ids[path] = commit.strip()
        return self._ids[path]

    def children(self, folder: str) -> Iterable[str]:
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
        # Git does the hashing, since it alone knows the line ends and filters that a commit would apply.
        new = [path for path in dict.fromkeys(paths) if path not in self._ids and self.kind(path) == "file"]
        for start in range(0, len(new), 200):
            some = new[start : start + 200]
            self._ids.update(zip(some, self.repo.run("hash-object", "--", *some).split(), strict=True))
        return [self._ids[path] for path in paths]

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
