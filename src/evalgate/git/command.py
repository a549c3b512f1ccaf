"""Starts Git through GitPython's command layer. Its objects are not used: they fail with SHA-256 and reftable."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE
from typing import Any

from evalgate.model.findings import SurroundingsError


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
_DROPPED_VARIABLES = (
    # Hooks export these, and they would point Git away from the folder that the user named.
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"),
    # Git refuses to mix these with literal paths.
    *("GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
    # With it, `git config` reads other settings than every other command does.
    "GIT_CONFIG",
    "GIT_LFS_SKIP_SMUDGE",
)
_NO_GIT = "Git was not found. Install it, and put it on the PATH."
_environment_lock = threading.Lock()


@contextmanager
def _without_dropped_variables() -> Iterator[None]:
    """GitPython passes on the whole environment, and can add a variable but not remove one."""
    with _environment_lock:
        dropped = {name: os.environ.pop(name) for name in _DROPPED_VARIABLES if name in os.environ}
        try:
            yield
        finally:
            os.environ.update(dropped)


def start(folder: Path, arguments: tuple[str, ...], variables: dict[str, str]) -> Any:
    """A running Git, with a pipe for each stream. Its messages are in English."""
    try:
        import git  # here, since the import itself runs Git, and fails without it
    except ImportError as error:
        if error.name:  # a Python package is missing, and not the program
            raise
        raise SurroundingsError(_NO_GIT) from None

    # Given a folder that it cannot enter, GitPython would run Git in the current one. With `-C`, that is an error.
    command = [git.Git.GIT_PYTHON_GIT_EXECUTABLE, "-C", str(folder), *_OPTIONS, *arguments]
    try:
        with _without_dropped_variables():
            return git.Git().execute(command, as_process=True, istream=PIPE, env=variables, shell=False)
    except git.GitCommandNotFound:
        raise SurroundingsError(_NO_GIT) from None


def stop(process: Any) -> None:
    with suppress(BrokenPipeError), process.proc:
        process.kill()


def version() -> tuple[int, ...]:
    import git

    return git.Git().version_info


def failure(arguments: tuple[str, ...], error: bytes) -> SurroundingsError:
    while arguments[0] == "-c":
        arguments = arguments[2:]
    return SurroundingsError(f"`git {arguments[0]}` failed: {error.decode(errors='replace').strip()}")
