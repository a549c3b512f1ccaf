"""Runs Git. A revision is resolved once, and after that only object ids are passed."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE, Popen
from typing import IO, Any

from evalgate.model.comparison import OBJECT_ID
from evalgate.model.findings import SurroundingsError

Variables = dict[str, str] | None


def settings(*pairs: str) -> tuple[str, ...]:
    return tuple(word for pair in pairs for word in ("-c", pair))


_OPTIONS = (
    "--no-replace-objects",
    "--literal-pathspecs",
    "--no-optional-locks",
    # These keep Git's memory small while it streams a large blob.
    *settings("core.bigFileThreshold=1m", "core.packedGitLimit=32m", "core.packedGitWindowSize=8m"),
    # Git's defaults, where a user's own choice would change the output that is read.
    *settings("log.showSignature=false", "log.follow=false", "log.showRoot=true", "log.diffMerges=separate"),
    *settings("i18n.logOutputEncoding=UTF-8", "diff.autoRefreshIndex=true", "diff.orderFile=/dev/null"),
    # A file is no folder, so Git finds no hook to run there, and Git LFS cannot install its own.
    *settings(f"core.hooksPath={__file__}"),
)
_DROPPED_VARIABLES = {
    # Hooks export these, and they would point Git away from the folder that the user named.
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"),
    # Git refuses to mix these with literal paths.
    *("GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
    # With it, `git config` reads other settings than every other command does.
    "GIT_CONFIG",
    "GIT_LFS_SKIP_SMUDGE",
}


def _start(folder: Path, *arguments: str, variables: Variables = None) -> Any:
    kept = {name: value for name, value in os.environ.items() if name not in _DROPPED_VARIABLES}
    # Git's messages are read, so they must not be translated.
    variables = kept | {"LANGUAGE": "C", "LC_ALL": "C"} | (variables or {})
    if sys.platform == "win32":  # or a git.exe in the repository under review would run
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    try:
        return Popen(["git", *_OPTIONS, *arguments], cwd=folder, env=variables, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    except FileNotFoundError:
        raise SurroundingsError("Git was not found. Install it, and put it on the PATH.") from None


def _stop(process: Any) -> None:
    with suppress(BrokenPipeError), process:
        process.kill()


def failure(arguments: tuple[str, ...], error: bytes) -> SurroundingsError:
    while arguments[0] == "-c":
        arguments = arguments[2:]
    return SurroundingsError(f"`git {arguments[0]}` failed: {error.decode(errors='replace').strip()}")


class Repo:
    """A repository, or a plain folder that stands in for one until `git init` is run."""

    def __init__(self, folder: Path) -> None:
        self.top, self.index, self.is_shallow = folder, folder / ".git/index", False
        self._servers: dict[str, Any] = {}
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

    def attempt(self, *arguments: str, given: bytes = b"", variables: Variables = None) -> tuple[int, bytes, bytes]:
        process = _start(self.top, *arguments, variables=variables)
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
                raise failure(arguments, process.stderr.read())
        finally:
            _stop(process)

    def _ask(self, mode: str, name: str) -> tuple[str, str, int, IO[bytes]] | None:
        """One question to a long-lived `cat-file`: the object's id, type and size, and the stream of its bytes."""
        if not self.exists:
            return None
        if mode not in self._servers:
            self._servers[mode] = _start(self.top, "cat-file", mode)
        server = self._servers[mode]
        server.stdin.write(name.encode() + b"\n")
        server.stdin.flush()
        answer = server.stdout.readline().split()
        if not answer:
            raise failure(("cat-file",), self._servers.pop(mode).communicate()[1])
        return (answer[0].decode(), answer[1].decode(), int(answer[2]), server.stdout) if len(answer) == 3 else None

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
            raise failure(("cat-file",), self._servers.pop("--batch").communicate()[1])
        if size > most:
            _stop(self._servers.pop("--batch"))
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
