"""Finds evalgate.yaml, in the working copy or in a commit."""

import posixpath
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import Struct

from evalgate.config.load import load_config
from evalgate.git.folder import Folder
from evalgate.git.history import named_commit
from evalgate.git.repo import Repo
from evalgate.git.tree import CommitTree, Tree
from evalgate.git.working import working_tree
from evalgate.model import limits
from evalgate.model.config import SETTINGS_FILE, Config, Record, Terms
from evalgate.model.findings import InvalidInputError, errors, invalid
from evalgate.model.text import quote, suggestion


class Workspace(Struct, frozen=True):
    """Where a command was started."""

    tree: Tree
    # From the top of the repository.
    start: str
    searches_upward: bool

    @property
    def start_folder(self) -> Folder:
        return Folder(self.tree, self.start)

    def anew(self) -> "Workspace":
        """The working copy as it is now. A tree remembers the files that it has seen, and so misses later writes."""
        return Workspace(working_tree(self.tree.repo), self.start, self.searches_upward)

    def find(self, tree: Tree | None = None) -> Folder | None:
        tree, root = tree or self.tree, self.start
        while tree.kind(posixpath.join(root, SETTINGS_FILE)) is None:
            if not root or not self.searches_upward:
                return None
            root = posixpath.dirname(root)
        return Folder(tree, root)

    def not_found(self) -> InvalidInputError:
        where = "here or in a folder above" if self.searches_upward else f"in {quote(self.start or '.')}"
        fix = "Give its folder with `--root`, or run `evalgate init --cases FILE --candidate FILE`."
        return invalid("missing-file", f"There is no `evalgate.yaml` {where}.", fix)

    def load(self) -> "Project":
        if (folder := self.find()) is None:
            raise self.not_found()
        return Project(folder, load_config(folder))


class Project(Struct, frozen=True):
    """A project, and the folder that it was read from."""

    folder: Folder
    config: Config

    def valid(self) -> "Project":
        if found := errors(self.config.findings):
            raise InvalidInputError(*found)
        return self

    def at_commit(self, commit: str, root: str | None = None) -> "Project | None":
        """The project in a commit, by default in the same folder. None if that has no evalgate.yaml."""
        folder = Folder(CommitTree(self.folder.tree.repo, commit), self.folder.root if root is None else root)
        return Project(folder, load_config(folder)) if folder.file(SETTINGS_FILE) else None

    def path(self, file: str = ".") -> Path:
        """Where a file is on the disk."""
        return self.folder.tree.repo.top / self.folder.locate(file)

    def read_yaml(self, file: str) -> bytes:
        """The bytes of one of the files that were loaded."""
        return self.folder.tree.read(self.folder.file(file) or file, limits.YAML_BYTES)

    def terms(self, task: str) -> Terms:
        if terms := self.config.terms(task):
            return terms
        raise invalid("usage", f"There is no task {quote(task)}.", suggestion(task, self.config.settings.tasks))

    def record(self, name: str) -> Record:
        """Takes a comparison's name, or the path of its file."""
        records = self.config.records
        bare = posixpath.splitext(name.replace("\\", "/").rpartition("comparisons/")[2])[0]
        if found := records.get(name) or (records.get(bare) if name.lower().endswith((".yaml", ".yml")) else None):
            return found
        fix = suggestion(name, records) or "Run `evalgate new TASK --candidate FILE`."
        raise invalid("usage", f"There is no comparison {quote(name)}.", fix)


@contextmanager
def open_workspace(root: Path | None = None, rev: str | None = None) -> Iterator[Workspace]:
    start = (root or Path()).resolve()
    if start.name == SETTINGS_FILE:
        start = start.parent
    # The folder itself may be missing from the working copy, and present in a commit.
    with closing(Repo(next(folder for folder in (start, *start.parents) if folder.is_dir()))) as repo:
        if not repo.exists and root is None:
            repo.top = next((folder for folder in (start, *start.parents) if (folder / SETTINGS_FILE).exists()), start)
        tree = CommitTree(repo, named_commit(repo, rev, "--rev")) if rev is not None else working_tree(repo)
        yield Workspace(tree, "/".join(start.relative_to(repo.top.resolve()).parts), root is None)
