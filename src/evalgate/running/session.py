"""What all the calls of one `run` share: the options, the lock, the call budget and the progress."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Protocol

from msgspec import Struct, field

from evalgate.config.workspace import Project
from evalgate.evidence.table_cache import TableCache
from evalgate.git.checkout import git_path
from evalgate.model.findings import SurroundingsError


class RunOptions(Struct, frozen=True):
    jobs: int = 1
    max_calls: int | None = None
    # Seconds without an answer. 0 waits for ever.
    timeout: float = 600
    # Which shard of how many, counted from 1.
    shard: tuple[int, int] | None = None

    @property
    def writer(self) -> str:
        return f"shard-{self.shard[0]}-of-{self.shard[1]}" if self.shard else "all"


class Count(Struct):
    planned: int = 0
    done: int = 0
    errors: int = 0
    cost: float = 0


class Display(Protocol):
    def say(self, sentence: str) -> None: ...
    def advance(self, count: Count) -> None: ...
    def pause(self) -> None: ...


class Session(Struct):
    options: RunOptions
    display: Display
    # Holds the journals.
    folder: Path
    lock: int
    on_close: ExitStack
    calls: int = 0
    # The verdict at the end takes these over, and so does not read the cases again.
    tables: TableCache = field(default_factory=TableCache)

    @property
    def calls_left(self) -> int:
        return sys.maxsize if self.options.max_calls is None else self.options.max_calls - self.calls


@contextmanager
def open_session(project: Project, options: RunOptions, display: Display) -> Iterator[Session]:
    if sys.platform == "win32":
        raise SurroundingsError("`run` needs process groups, which Windows lacks. Run it under WSL.")
    import fcntl

    folder = _answers_folder(project)
    with ExitStack() as stack:
        lock = stack.enter_context(closing((folder / f"{options.writer}.lock").open("ab"))).fileno()
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            display.say("Another `evalgate run` is at work in this repository. Waiting for it to end.")
            fcntl.flock(lock, fcntl.LOCK_EX)
        stack.callback(display.pause)
        yield Session(options, display, folder, lock, stack)


def _answers_folder(project: Project) -> Path:
    """Inside `.git`, where answers outlast a change of branch and `git clean`."""
    repo = project.folder.tree.repo
    folder = git_path(repo, "--git-common-dir") / "evalgate" if repo.exists else project.path(".evalgate/answers")
    folder.mkdir(parents=True, exist_ok=True)
    if not repo.exists:
        (folder / ".gitignore").write_text(f"*{os.linesep}")
    return folder
