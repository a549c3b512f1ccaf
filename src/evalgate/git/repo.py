"""Runs Git. A revision is resolved once, and after that only object ids are passed."""

import copy
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from evalgate.git.command import failure, start, stop
from evalgate.model.comparison import OBJECT_ID
from evalgate.model.findings import SurroundingsError

Variables = dict[str, str] | None


class Repo:
    """A repository, or a plain folder that stands in for one until `git init` is run."""

    def __init__(self, folder: Path) -> None:
        self.top, self.index, self.is_shallow = folder, folder / ".git/index", False
        self._servers: dict[str, Any] = {}
        self._variables: dict[str, str] = {}
        self.on_close = ExitStack()
        # Of two commits, which never change.
        self.merge_bases: dict[tuple[str, str], list[str]] = {}
        asked = ("--show-toplevel", "--is-shallow-repository", "--git-path", "index")
        status, out, error = self.attempt("rev-parse", *asked)
        self.exists = status == 0
        if self.exists:
            top, shallow, index = re.split(r"\n(true|false)\n", os.fsdecode(out[:-1]), maxsplit=1)
            self.top, self.index, self.is_shallow = Path(top), folder / index, shallow == "true"
        elif b"not a git repository (or any" not in error:
            raise failure(("rev-parse",), error)

    def close(self) -> None:
        for server in self._servers.values():
            server.communicate()
        self._servers.clear()
        self.on_close.close()

    def with_variables(self, variables: dict[str, str]) -> "Repo":
        """This repository, as Git sees it with more environment variables. It is closed with this one."""
        other = copy.copy(self)
        other._variables = self._variables | variables
        other._servers = {}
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

    def _ask(self, mode: str, name: str) -> tuple[str, str, int, IO[bytes]] | None:
        """One question to a long-lived `cat-file`: the object's id, type and size, and the stream of its bytes."""
        if not self.exists:
            return None
        if mode not in self._servers:
            self._servers[mode] = self._start("cat-file", mode)
        server = self._servers[mode]
        server.stdin.write(name.encode() + b"\n")
        server.stdin.flush()
        answer = server.stdout.readline().split()
        if not answer:
            raise self._server_failure(mode)
        return (answer[0].decode(), answer[1].decode(), int(answer[2]), server.stdout) if len(answer) == 3 else None

    def _server_failure(self, mode: str) -> SurroundingsError:
        server = self._servers.pop(mode)  # named, since GitPython closes the pipes of a process that nobody holds
        return failure(("cat-file",), server.communicate()[1])

    def describe(self, object_id: str) -> tuple[str, int] | None:
        """An object's type and size, or None if this clone lacks it."""
        answer = self._ask("--batch-check", object_id)
        return answer and answer[1:3]

    def read(self, object_id: str, most: int = sys.maxsize) -> bytes:
        """An object's bytes, cut after `most`."""
        answer = self._ask("--batch", object_id)
        if answer is None:
            raise SurroundingsError(f"This clone lacks the object {object_id}. Run `git fetch --refetch`.")
        _, _, size, stream = answer
        wanted = size + 1 if size <= most else most
        content = stream.read(wanted)
        if len(content) < wanted:  # Git finds a damaged object only part of the way through it
            raise self._server_failure("--batch")
        if size > most:
            stop(self._servers.pop("--batch"))
        return content[:size]

    def commit(self, revision: str) -> str | None:
        """The commit that a revision names, or None."""
        if not self.exists or revision.startswith("-") or "\0" in revision:
            return None
        if re.fullmatch(r"[\w./-]+", revision, re.ASCII):  # a plain name needs no process of its own
            answer = self._ask("--batch-check", f"{revision}^{{commit}}")
            return answer[0] if answer else None
        status, out, _ = self.attempt("rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}")
        return out.decode().strip() if status == 0 and re.match(OBJECT_ID, out.decode()) else None

    def refuse_if_shallow(self, lacking: str) -> None:
        """What a shallow clone lacks may well exist, so that is no verdict on the change."""
        if self.is_shallow:
            raise SurroundingsError(f"This shallow clone lacks {lacking}. Run `git fetch --unshallow origin`.")
