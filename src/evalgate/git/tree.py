"""The interface of every tree, and the tree of a commit. Paths start at the top of the repository."""

import io
import os
import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Collection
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
    def children(self, folder: str) -> Collection[str]:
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

    def children(self, folder: str) -> Collection[str]:
        return self._listing(folder)

    def object_ids(self, paths: list[str]) -> list[str]:
        return [self._listing(folder)[name][1] for folder, name in map(posixpath.split, paths)]

    def read(self, path: str, most: int) -> bytes:
        return self.repo.read(self.object_ids([path])[0], most)

    def source(self, path: str, name: str) -> Source:
        blob = self.object_ids([path])[0]
        return blob_source(self.repo, blob, name) or Source(name, blob, 0, lambda: io.BytesIO(self.repo.read(blob)))
