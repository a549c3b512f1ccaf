"""A tree as seen from the folder of evalgate.yaml: relative paths, links and globs, within the repository."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from msgspec import Struct

from evalgate.git.tree import CommitTree, Tree
from evalgate.model.source import Source

_MOST_LINKS = 40
_OUTSIDE = re.compile(r"/|[A-Za-z]:/|\.\.(/|$)|(.*/)?\.git(/|$)", re.IGNORECASE)


class OutsideError(Exception):
    """A path or a link leads out of the repository."""


class Folder(Struct, frozen=True):
    tree: Tree
    # From the top of the repository; empty for the top itself.
    root: str

    def at_commit(self, commit: str) -> "Folder":
        return Folder(CommitTree(self.tree.repo, commit), self.root)

    def locate(self, path: str) -> str:
        """The path from the top of the repository, with no link followed."""
        located = posixpath.normpath(posixpath.join(self.root, path.replace("\\", "/")))
        if _OUTSIDE.match(located):
            raise OutsideError(path)
        return "" if located == "." else located

    def relative(self, located: str) -> str:
        return posixpath.relpath("/" + located, "/" + self.root)

    def resolve(self, path: str) -> str | None:
        """Where the path's links lead. A path into a submodule stops at the submodule."""
        return self._follow("", self.locate(path))

    def _follow(self, start: str, path: str) -> str | None:
        reached, ahead, links = start, path.split("/"), 0
        while ahead:
            name = ahead.pop(0)
            if name in ("", "."):
                continue
            if (name == ".." and not reached) or name.lower() == ".git":
                raise OutsideError(path)
            step = posixpath.dirname(reached) if name == ".." else f"{reached}/{name}".lstrip("/")
            kind = self.tree.kind(step)
            if kind is None or links > _MOST_LINKS:
                return None
            if kind == "submodule":
                return step
            if kind != "link":
                reached = step
                continue
            target = os.fsdecode(self.tree.read(step, 4096))
            if target.startswith("/"):
                raise OutsideError(path)
            ahead[:0] = target.split("/")
            links += 1
        return reached

    def file(self, path: str) -> str | None:
        """The resolved path, if a file is there."""
        with suppress(OutsideError):
            resolved = self.resolve(path)
            return resolved if resolved and self.tree.kind(resolved) == "file" else None
        return None

    def blob(self, path: str) -> str | None:
        resolved = self.file(path)
        return resolved and self.tree.object_ids([resolved])[0]

    def hash_together(self, paths: Iterable[str]) -> None:
        """Asked one by one, a working tree would start a process for each file's id."""
        self.tree.object_ids([resolved for path in paths if (resolved := self.file(path))])

    def source(self, path: str) -> Source | None:
        resolved = self.file(path)
        return self.tree.source(resolved, path) if resolved else None

    def match(self, pattern: str) -> dict[str, str]:
        """The files and submodules under a path or glob: each one's relative path, and where it resolves to."""
        located = self.locate(pattern)
        # The folder's own name may hold brackets, and its ancestors need not be listed.
        inside = not self.root or f"{located}/".startswith(f"{self.root}/")
        start, rest = (self.root, located[len(self.root) :]) if inside else ("", located)
        found = self._matches(start, start, [part for part in rest.split("/") if part], frozenset())
        return {self.relative(path): resolved for path, resolved in found}

    def _matches(self, path: str, resolved: str, parts: list[str], above: frozenset[str]) -> Iterator[tuple[str, str]]:
        kind = self.tree.kind(resolved)
        if kind != "folder":
            if kind == "submodule" or (kind == "file" and parts in ([], ["**"])):
                yield path, resolved
            return
        if resolved in above:  # a link back to a parent
            return
        part, *rest = parts or ["**"]
        if part == "**" and rest:
            yield from self._matches(path, resolved, rest, above)
        names = self.tree.children(resolved)
        for name in [part] if part in names else [name for name in names if fnmatchcase(name, part)]:
            try:
                child = self._follow(resolved, name)
            except OutsideError:
                if part == "**" and rest:  # only passing through
                    continue
                raise
            if child is not None:
                onward = ["**", *rest] if part == "**" else rest
                yield from self._matches(posixpath.join(path, name), child, onward, above | {resolved})
