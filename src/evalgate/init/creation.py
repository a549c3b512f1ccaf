"""Writing all of a set-up, or none of it."""

import os
import shutil
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import NoReturn

from evalgate.files import replacing
from evalgate.model.findings import invalid
from evalgate.model.text import quote

# Windows has no SIGHUP.
_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Creation:
    """New and extended files, which can all be taken back. Each is noted first, since a signal can come at any step."""

    def __init__(self) -> None:
        self.files: list[Path] = []
        self._folders: list[Path] = []
        self._before: dict[Path, bytes] = {}

    def folder(self, path: Path) -> None:
        for folder in reversed([path, *path.parents]):
            if not os.path.lexists(folder):
                self._folders.append(folder)
                folder.mkdir()
            elif not folder.is_dir():
                fix = "Move it, or choose another `--root`."
                raise invalid("usage", f"{quote(folder)} is in the way of a folder.", fix)

    def file(self, path: Path, content: bytes | Path) -> None:
        self.folder(path.parent)
        if os.path.lexists(path):
            message = f"{quote(os.path.relpath(path))} already exists, and `init` overwrites nothing."
            raise invalid("usage", message, "Move it, or choose another `--task`.")
        self.files.append(path)
        _write(path, content)

    def extend(self, path: Path, content: bytes) -> None:
        self._before.setdefault(path, path.read_bytes())
        self.files.append(path)
        _write(path, content)

    def discard(self, path: Path) -> None:
        """Takes back one new file."""
        path.unlink()
        self.files.remove(path)

    def undo(self) -> None:
        for file in self.files:
            if file in self._before:
                _write(file, self._before[file])
            else:
                file.unlink(missing_ok=True)
        for folder in reversed(self._folders):
            with suppress(OSError):
                folder.rmdir()


def _write(path: Path, content: bytes | Path) -> None:
    with replacing(path) as stream:
        if isinstance(content, bytes):
            stream.write(content)
        else:
            with content.open("rb") as original:
                shutil.copyfileobj(original, stream)


def _end(number: int, _: FrameType | None) -> NoReturn:
    raise SystemExit(128 + number)


@contextmanager
def all_or_nothing() -> Iterator[Creation]:
    creation = Creation()
    with ExitStack() as handlers:
        for number in _ENDINGS:
            # By default these end the process on the spot. Under `nohup`, one is ignored and stays so.
            if signal.getsignal(number) == signal.SIG_DFL:
                handlers.callback(signal.signal, number, signal.signal(number, _end))
        try:
            yield creation
        except BaseException:
            for number in (signal.SIGINT, *_ENDINGS):
                handlers.callback(signal.signal, number, signal.signal(number, signal.SIG_IGN))
            creation.undo()
            raise
