"""Where the files go, and writing all of them or none."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from evalgate.config.fingerprint import entry_contents
from evalgate.config.workspace import Workspace
from evalgate.files import replacing
from evalgate.git.folder import Folder, OutsideError
from evalgate.model.config import SETTINGS_FILE
from evalgate.model.findings import invalid
from evalgate.model.text import quote

_OWN_FOLDERS = ("policies", "comparisons")
_OTHER_ROOT = "Give evalgate a folder of its own, such as `--root evals`."


class Creation:
    """New files and folders, which can all be taken back."""

    def __init__(self) -> None:
        self.files: list[Path] = []
        self._folders: list[Path] = []

    def folder(self, path: Path) -> None:
        for folder in reversed([path, *path.parents]):
            if not os.path.lexists(folder):
                folder.mkdir()
                self._folders.append(folder)
            elif not folder.is_dir():
                raise invalid(
                    "usage", f"{quote(folder)} is in the way of a folder.", "Move it, or choose another `--root`."
                )

    def file(self, path: Path, content: bytes | Path) -> None:
        self.folder(path.parent)
        path.touch(exist_ok=False)  # claims the name, so that nothing is ever overwritten
        self.files.append(path)
        with replacing(path) as stream:
            if isinstance(content, bytes):
                stream.write(content)
            else:
                with content.open("rb") as original:
                    shutil.copyfileobj(original, stream)

    def undo(self) -> None:
        for file in self.files:
            file.unlink(missing_ok=True)
        for folder in reversed(self._folders):
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def all_or_nothing() -> Iterator[Creation]:
    creation = Creation()
    try:
        yield creation
    except BaseException:
        creation.undo()
        raise


def root_of(folder: Folder) -> Path:
    return folder.tree.repo.top.resolve() / folder.root


def refuse_if_taken(workspace: Workspace) -> None:
    if found := workspace.find():
        fix = "Add a comparison with `evalgate new`, or a task by hand. For a second set-up, add `--root FOLDER`."
        shown = os.path.relpath(root_of(found) / SETTINGS_FILE)
        raise invalid("usage", f"{quote(shown)} already exists, and `init` overwrites nothing.", fix)
    root = root_of(workspace.start_folder)
    for name in _OWN_FOLDERS:
        if (root / name).is_symlink() or any(
            re.search(r"\.ya?ml$", file.name, re.I) for file in (root / name).rglob("*")
        ):
            raise invalid("usage", f"evalgate would read what is in `{name}/` as its own.", _OTHER_ROOT)


def _from_root(folder: Folder, path: Path) -> str | None:
    """None for a path outside the repository."""
    top = folder.tree.repo.top.resolve()
    return folder.relative(path.relative_to(top).as_posix()) if path.is_relative_to(top) else None


def place_tables(folder: Folder, task: str, files: list[Path]) -> tuple[dict[Path, str], dict[str, Path]]:
    """Each file's path from the root, and the copies to make of those that the repository cannot hold."""
    paths: dict[Path, str] = {}
    copies: dict[str, Path] = {}
    for file in dict.fromkeys(files):
        path = _from_root(folder, file.parent.resolve() / file.name)
        if path is None or not folder.file(path):
            prefixes = chain([""], (f"{number}-" for number in count(2)))
            tried = (f"evidence/{task}/{prefix}{file.name}" for prefix in prefixes)
            path = next(free for free in tried if free not in copies and not os.path.lexists(root_of(folder) / free))
            copies[path] = file
        paths[file] = path
    return paths, copies


def judge_entry(folder: Folder, given: str, tables: list[str]) -> str:
    """A path, glob or FILE#KEY from the command line, as evalgate.yaml needs it."""
    path = Path(os.path.normpath(Path.cwd() / given))
    entry, files = _from_root(folder, path.parent.resolve() / path.name), {}
    if entry is None:
        message = f"The judge {quote(given)} is outside the repository, where no pull request can change it."
        raise invalid("usage", message, "Move it inside, or name only its model with `--model NAME`.")
    with suppress(OutsideError):
        files = entry_contents(folder, entry)
    if not files:
        fix = "Name the judge's prompt or settings. Files that Git ignores do not count."
        raise invalid("missing-file", f"{quote(given)}, given as `--judge`, matches nothing.", fix)
    held = [root_of(folder) / name for name in (SETTINGS_FILE, *_OWN_FOLDERS, *tables)]
    if any(table in files for table in tables) or any(Path(os.path.normpath(own)).is_relative_to(path) for own in held):
        message = f"{quote(given)} holds the evidence or evalgate's own files, so every result would be a new judge."
        raise invalid("usage", message, "Name only the judge's prompt and settings. `--judge` can be repeated.")
    return entry


def ignored_by_git(folder: Folder, files: list[Path]) -> list[Path]:
    repo = folder.tree.repo
    if not repo.exists:
        return []
    listed = repo.paths("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", *map(str, files))
    return [repo.top.resolve() / path for path in listed]
