"""A copy of the index to work on, since even `git diff` rewrites the one that it reads."""

import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from evalgate.git.command import settings
from evalgate.git.repo import Repo

# Git compresses a file that it thinks big, even when it only hashes it.
HASHING = settings("core.bigFileThreshold=3g", "core.safecrlf=false")
ON_A_COPY = settings("core.splitIndex=false", "index.sparse=false", "core.ignoreStat=false")
# `ls-files -v` tags skip-worktree with S, and assume-unchanged with a small letter.
_FLAGGED = re.compile(r"\0([hsS]) (?:\d+ \w+ \d\t)?([^\0]+)")


class IndexCopy:
    def __init__(self, repo: Repo, folder: Path) -> None:
        self._repo = repo
        self._variables = {"GIT_INDEX_FILE": str(folder / "index")}
        with suppress(FileNotFoundError):
            shutil.copy2(repo.index, folder / "index")  # with its time, by which Git spots an edit in the same instant

    def run(self, *arguments: str, given: bytes = b"") -> str:
        return self._repo.run(*HASHING, *ON_A_COPY, *arguments, given=given, variables=self._variables)

    def diff(self, *arguments: str) -> list[str]:
        """The fields of a `git diff -z` against the working tree."""
        return self._repo.paths(*ON_A_COPY, "diff", *arguments, variables=self._variables)

    def reveal(self, listing: str) -> bool:
        """Clears the bits that hide edits, for the entries of an `ls-files -z -v`. Tells whether there were any."""
        flagged = _FLAGGED.findall("\0" + listing)
        top, is_folder = f"{self._repo.top}/", cache(os.path.isdir)
        assumed = [path for tag, path in flagged if tag != "S"]
        # A skipped file that is absent is not deleted: that is how a sparse checkout leaves it.
        skipped = [
            path
            for tag, path in flagged
            if tag != "h" and is_folder(top + posixpath.dirname(path)) and os.path.lexists(top + path)
        ]
        # Given both options, Git obeys only one.
        for option, paths in (("--no-assume-unchanged", assumed), ("--no-skip-worktree", skipped)):
            if paths:
                self.run("update-index", option, "-z", "--stdin", given=os.fsencode("\0".join([*paths, ""])))
        return bool(assumed or skipped)

    def untracked(self) -> list[str]:
        """The new files. The same listing serves to reveal every hidden edit."""
        listing = self.run("ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard")
        self.reveal(listing)
        return [path.rstrip("/") for path in re.findall(r"\0\? ([^\0]+)", "\0" + listing)]

    def add(self, paths: list[str]) -> dict[str, str]:
        """The ids that `git add` would give. Their line ends depend on what the index holds."""

        def staged() -> str:
            self.run("update-index", "--add", "--replace", "--info-only", "--", *paths)
            return self.run("ls-files", "-z", "-v", "--stage", "--", *paths)

        listing = staged()
        if self.reveal(listing):
            listing = staged()
        entries = (entry.partition("\t") for entry in listing.split("\0")[:-1])
        found = {path: description.split()[2] for description, _, path in entries}
        # Git may know a file under another letter case or Unicode form.
        return {path: found.get(path) or self.run("hash-object", "--", path).strip() for path in paths}


@contextmanager
def index_copy(repo: Repo) -> Iterator[IndexCopy]:
    with tempfile.TemporaryDirectory() as folder:
        yield IndexCopy(repo, Path(folder))
