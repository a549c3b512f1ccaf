"""Runs Git. A revision is resolved once, and after that only object ids are passed."""

import copy
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Any, NamedTuple

from evalgate.git.command import failure, start, stop
from evalgate.model.comparison import OBJECT_ID
from evalgate.model.findings import SurroundingsError

Variables = dict[str, str] | None
# Past this size, a new `cat-file` costs less than reading bytes that nobody wants.
_WORTH_SKIPPING_BYTES = 256 << 10


class StoredObject(NamedTuple):
    id: str
    kind: str
    size: int
    content: bytes


class Repo:
    """A repository, or a plain folder that stands in for one until `git init` is run."""

    def __init__(self, folder: Path) -> None:
        self.top, self.index, self.is_shallow = folder, folder / ".git/index", False
        self._reader: Any = None
        self._variables: dict[str, str] = {}
        self._described: dict[str, tuple[str, int]] = {}
        self.on_close = ExitStack()
        # Of two commits, which never change.
        self.merge_bases: dict[tuple[str, str], list[str]] = {}
        # Of large working files, by their path and what `stat` said of them.
        self.large_file_ids: dict[tuple[str, object], str] = {}
        asked = ("--show-toplevel", "--is-shallow-repository", "--git-path", "index")
        status, out, error = self.attempt("rev-parse", *asked)
        self.exists = status == 0
        if self.exists:
            top, shallow, index = re.split(r"\n(true|false)\n", os.fsdecode(out[:-1]), maxsplit=1)
            self.top, self.index, self.is_shallow = Path(top), folder / index, shallow == "true"
        elif b"not a git repository (or any" not in error:
            raise failure(("rev-parse",), error)

    def close(self) -> None:
        self._end_reader()
        self.on_close.close()

    @cached_property
    def is_partly_checked_out(self) -> bool:
        """A sparse checkout lacks files, and one without symlinks has plain files in their place."""
        settings = self.attempt("config", "--type=bool", "--get-regexp", r"^core\.(sparsecheckout|symlinks)$")[1]
        return b"sparsecheckout true" in settings or b"symlinks false" in settings

    def with_variables(self, variables: dict[str, str]) -> "Repo":
        """This repository, as Git sees it with more environment variables. It is closed with this one."""
        other = copy.copy(self)
        other._variables = self._variables | variables
        other._reader = None
        other._described = {}
        other.on_close = ExitStack()
        self.on_close.callback(other.close)
        return other

    def _start(self, *arguments: str, variables: Variables = None) -> Any:
        return start(self.top, arguments, self._variables | (variables or {}))

    def attempt(self, *arguments: str, given: bytes = b"", variables: Variables = None) -> tuple[int, bytes, bytes]:
        process = self._start(*arguments, variables=variables)
        out, error = process.communicate(given)
        return process.returncode, out, error

    def output(self, *arguments: str, given: bytes = b"", variables: Variables = None) -> bytes:
        status, out, error = self.attempt(*arguments, given=given, variables=variables)
        if status:
            raise failure(arguments, error)
        return out

    def run(self, *arguments: str, given: bytes = b"", variables: Variables = None) -> str:
        return os.fsdecode(self.output(*arguments, given=given, variables=variables))

    def paths(self, *arguments: str, variables: Variables = None) -> list[str]:
        """The output of a command that was given `-z`."""
        return self.run(*arguments, variables=variables).split("\0")[:-1]

    @contextmanager
    def stream(self, *arguments: str, given: bytes = b"") -> Iterator[IO[bytes]]:
        process = self._start(*arguments)
        try:
            process.stdin.write(given)
            process.stdin.close()
            if sys.platform == "linux":
                import fcntl

                with suppress(OSError):  # a larger pipe lets Git inflate while Python parses
                    fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, 1 << 20)
            yield process.stdout
            if not process.stdout.read(1) and process.proc.wait():
                raise failure(arguments, process.stderr.read())
        finally:
            stop(process)

    def _end_reader(self) -> bytes:
        """What the long-lived `cat-file` had to complain of."""
        reader, self._reader = self._reader, None
        return reader.communicate()[1] if reader else b""

    def _object(self, name: str, most: int) -> StoredObject | None:
        """Asks the long-lived `cat-file` for an object, with its bytes cut after `most`."""
        if not self.exists:
            return None
        if self._reader is None:
            self._reader = self._start("cat-file", "--batch")
        self._reader.stdin.write(name.encode() + b"\n")
        self._reader.stdin.flush()
        header = self._reader.stdout.readline().decode().split()
        if not header:
            raise failure(("cat-file",), self._end_reader())
        if len(header) != 3:  # the name, and `missing` or `ambiguous`
            return None

        object_id, kind, size = header[0], header[1], int(header[2])
        # The process can answer again only once this object, and the line end after it, are read.
        is_read_whole = size <= max(most, _WORTH_SKIPPING_BYTES)
        wanted = size + 1 if is_read_whole else most
        content = self._reader.stdout.read(wanted)
        if len(content) < wanted:  # Git finds a damaged object only part of the way through it
            raise failure(("cat-file",), self._end_reader())
        if not is_read_whole:
            stop(self._reader)
            self._reader = None
        return StoredObject(object_id, kind, size, content[: min(size, most)])

    def describe(self, object_id: str) -> tuple[str, int] | None:
        """An object's type and size, or None if this clone lacks it."""
        # Asking about a large object costs a new `cat-file`.
        if object_id not in self._described and (found := self._object(object_id, 0)):
            self._described[object_id] = found.kind, found.size
        return self._described.get(object_id)

    def read(self, object_id: str, most: int = sys.maxsize) -> bytes:
        """An object's bytes, cut after `most`."""
        found = self._object(object_id, most)
        if found is None:
            raise SurroundingsError(f"This clone lacks the object {object_id}. Run `git fetch --refetch`.")
        return found.content

    def commit(self, revision: str) -> str | None:
        """The commit that a revision names, or None."""
        if not self.exists or revision.startswith("-") or "\0" in revision:
            return None
        if re.fullmatch(r"[\w./-]+", revision, re.ASCII):  # a plain name needs no process of its own
            found = self._object(f"{revision}^{{commit}}", 0)
            return found.id if found else None
        status, out, _ = self.attempt("rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}")
        return out.decode().strip() if status == 0 and re.match(OBJECT_ID, out.decode()) else None

    def refuse_if_shallow(self, lacking: str) -> None:
        """What a shallow clone lacks may well exist, so that is no verdict on the change."""
        if self.is_shallow:
            raise SurroundingsError(f"This shallow clone lacks {lacking}. Run `git fetch --unshallow origin`.")
