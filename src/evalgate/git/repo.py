"""Runs Git. A revision is resolved once, and after that only object ids are passed."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from subprocess import PIPE, Popen
from typing import IO, Any

from evalgate.model.comparison import OBJECT_ID
from evalgate.model.findings import SurroundingsError

_OPTIONS = (
    "--no-replace-objects",
    "--literal-pathspecs",
    "--no-optional-locks",
    # These keep Git's memory small while it streams a large blob.
    *("-c", "core.bigFileThreshold=1m", "-c", "core.packedGitLimit=32m", "-c", "core.packedGitWindowSize=8m"),
)
# Hooks export these, and they would point Git away from the folder that the user named.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


def _start(folder: Path, *arguments: str, index: str | None = None) -> Any:
    variables = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    # Git's messages are read, so they must not be translated.
    variables |= {"LANGUAGE": "C", "LC_ALL": "C"} | ({"GIT_INDEX_FILE": index} if index else {})
    if sys.platform == "win32":  # or a git.exe in the repository under review would run
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    try:
        return Popen(["git", *_OPTIONS, *arguments], cwd=folder, env=variables, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    except FileNotFoundError:
        raise SurroundingsError("Git was not found. Install it, and put it on the PATH.") from None


def _stop(process: Any) -> None:
    with suppress(BrokenPipeError), process:
        process.kill()


def _failure(arguments: tuple[str, ...], error: bytes) -> SurroundingsError:
    return SurroundingsError(f"`git {arguments[0]}` failed: {error.decode(errors='replace').strip()}")


class Repo:
    """A repository, or a plain folder that stands in for one until `git init` is run."""

    def __init__(self, folder: Path) -> None:
        self.top = folder
        self._servers: dict[str, Any] = {}
        status, out, error = self.attempt("rev-parse", "--show-toplevel")
        self.exists = status == 0
        if self.exists:
            self.top = Path(os.fsdecode(out.removesuffix(b"\n")))
        elif b"not a git repository (or any" not in error:
            raise _failure(("rev-parse",), error)

    def close(self) -> None:
        for server in self._servers.values():
            server.communicate()
        self._servers.clear()

    def attempt(self, *arguments: str, given: bytes = b"", index: str | None = None) -> tuple[int, bytes, bytes]:
        process = _start(self.top, *arguments, index=index)
        out, error = process.communicate(given)
        return process.returncode, out, error

    def run(self, *arguments: str, given: bytes = b"", index: str | None = None) -> str:
        status, out, error = self.attempt(*arguments, given=given, index=index)
        if status:
            raise _failure(arguments, error)
        return os.fsdecode(out)

    def paths(self, *arguments: str) -> list[str]:
        """The output of a command that was given `-z`."""
        return self.run(*arguments).split("\0")[:-1]

    @contextmanager
    def stream(self, *arguments: str, given: bytes = b"") -> Iterator[IO[bytes]]:
        process = _start(self.top, *arguments)
        try:
            process.stdin.write(given)
            process.stdin.close()
            if sys.platform == "linux":
                import fcntl

                with suppress(OSError):  # a larger pipe lets Git inflate while Python parses
                    fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, 1 << 20)
            yield process.stdout
            if not process.stdout.read(1) and process.wait():
                raise _failure(arguments, process.stderr.read())
        finally:
            _stop(process)

    def _ask(self, mode: str, name: str) -> tuple[str, int, IO[bytes]] | None:
        """One question to a long-lived `cat-file`: the object's type and size, and the stream of its bytes."""
        if not self.exists:
            return None
        if mode not in self._servers:
            self._servers[mode] = _start(self.top, "cat-file", mode)
        server = self._servers[mode]
        server.stdin.write(name.encode() + b"\n")
        server.stdin.flush()
        answer = server.stdout.readline().split()
        if not answer:
            raise _failure(("cat-file",), self._servers.pop(mode).communicate()[1])
        return (answer[1].decode(), int(answer[2]), server.stdout) if len(answer) == 3 else None

    def describe(self, object_id: str) -> tuple[str, int] | None:
        """An object's type and size, or None if this clone lacks it."""
        answer = self._ask("--batch-check", object_id)
        return answer and answer[:2]

    def read(self, object_id: str, most: int = sys.maxsize) -> bytes:
        """An object's bytes, cut after `most`."""
        answer = self._ask("--batch", object_id)
        if answer is None:
            raise SurroundingsError(f"This clone lacks the object {object_id}. Run `git fetch --refetch`.")
        _, size, stream = answer
        if size <= most:
            return stream.read(size + 1)[:-1]
        start = stream.read(most)
        _stop(self._servers.pop("--batch"))
        return start

    def commit(self, revision: str) -> str | None:
        """The commit that a revision names, or None."""
        if re.match(OBJECT_ID, revision) and (found := self.describe(revision)) and found[0] == "commit":
            return revision
        if not self.exists or revision.startswith("-") or "\0" in revision:
            return None
        status, out, _ = self.attempt("rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}")
        return out.decode().strip() if status == 0 and re.match(OBJECT_ID, out.decode()) else None

    @cached_property
    def is_shallow(self) -> bool:
        return self.exists and self.run("rev-parse", "--is-shallow-repository").strip() == "true"

    def refuse_if_shallow(self, lacking: str) -> None:
        """What a shallow clone lacks may well exist, so that is no verdict on the change."""
        if self.is_shallow:
            raise SurroundingsError(f"This shallow clone lacks {lacking}. Run `git fetch --unshallow origin`.")
