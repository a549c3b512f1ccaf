"""A judge that can be started: where it runs, and whether its files are still those of its fingerprint."""

import os
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from evalgate.config.fingerprint import JudgeState, read_judge
from evalgate.config.judges import command_words
from evalgate.config.links import split_link
from evalgate.config.workspace import Project
from evalgate.git.checkout import check_out, link_ignored
from evalgate.git.folder import Folder
from evalgate.git.repo import Repo
from evalgate.git.working import file_mark, working_tree
from evalgate.model.config import Terms
from evalgate.model.findings import SurroundingsError
from evalgate.model.text import listing

# Python would hold answers back in a buffer, where a kill loses them, and write bytecode among the judge's files.
_VARIABLES = {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}


class Launch(Struct, frozen=True):
    words: list[str]
    folder: Path
    variables: dict[str, str]


class RunnableJudge(Struct, frozen=True):
    project: Project
    terms: Terms
    state: JudgeState
    # The commit to check out. None for the judge of the working copy.
    commit: str | None = None

    @property
    def title(self) -> str:
        return "the base's judge" if self.commit else "the judge"

    def launch(self, scratch: Path) -> Launch:
        """For the judge of a commit, this makes a checkout in `scratch`."""
        words = command_words(self.state.judge)
        variables = dict(os.environ) | _VARIABLES
        variables.pop("EVALGATE_MODEL", None)
        if self.state.judge.model:
            variables["EVALGATE_MODEL"] = self.state.judge.model
        if self.commit is None:
            return Launch(words, self.project.path(), variables)

        repo = self.project.folder.tree.repo
        top = scratch / "checkout"
        check_out(repo, self.commit, top)
        link_ignored(repo, top)
        folder = top / self.project.folder.root
        # An absolute path, or a package that is installed in editable mode, would lead back to the edited judge.
        words = [word.replace(f"{repo.top}/", f"{top}/") for word in words]
        search_path = [*_package_roots(folder, self.state), variables.get("PYTHONPATH", "")]
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, search_path))
        variables["PWD"] = str(folder)
        return Launch(words, folder, variables)


def _package_roots(folder: Path, state: JudgeState) -> list[str]:
    """The folders from which Python would import the judge's modules."""
    roots = set()
    for name in state.contents:
        if name.endswith(".py"):
            root = (folder / name).parent
            while (root / "__init__.py").exists():
                root = root.parent
            roots.add(str(root))
    return sorted(roots)


class JudgeEditedError(SurroundingsError):
    pass


class EditWatch:
    """Notices an edit to the working copy's judge. Git is asked only when a file or folder has been touched."""

    def __init__(self, judge: RunnableJudge) -> None:
        self._judge = judge
        files = {judge.project.path(split_link(name)[0]) for name in judge.state.contents}
        top = judge.project.folder.tree.repo.top
        # A folder is touched when a file is added to it.
        folders = {folder for file in files for folder in file.parents if folder.is_relative_to(top)}
        self._paths = [*files, *folders]
        self._marks: list[object] | None = None

    def check(self) -> None:
        if self._judge.commit:
            return
        marks = list(map(file_mark, self._paths))
        if marks == self._marks:
            return
        self._marks = marks
        folder, state = self._judge.project.folder, self._judge.state
        with closing(Repo(folder.tree.repo.top)) as repo:
            contents = read_judge(Folder(working_tree(repo), folder.root), state.judge).contents
        if changed := sorted({name for name, _ in contents.items() ^ state.contents.items()}):
            raise JudgeEditedError(
                f"The judge's files changed while it ran: {listing(changed)}. Answers since then are not kept. "
                "If the judge writes them itself, list them in `.gitignore`. Then run again."
            )
