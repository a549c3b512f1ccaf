"""A commit's files in a folder of their own. Unlike a worktree, it leaves nothing in the repository."""

from contextlib import closing
from pathlib import Path

from evalgate.git.command import settings
from evalgate.git.repo import Repo

_WHOLE = settings("core.sparseCheckout=false", "core.splitIndex=false", "core.fsmonitor=false")
# Made from the working copy's sources, so they would pass an edited program off as the commit's.
_BUILT = frozenset({"__pycache__", "bin", "build", "dist", "lib", "out", "target"})


def git_path(repo: Repo, option: str) -> Path:
    """`--git-dir`, or `--git-common-dir` for the one that all worktrees share."""
    return repo.top / repo.run("rev-parse", option).removesuffix("\n")


def check_out(repo: Repo, commit: str, folder: Path) -> None:
    """Submodules come along where the working copy has them."""
    folder.mkdir(exist_ok=True)
    index = folder / ".evalgate-index"
    place = ("-C", str(folder), f"--git-dir={git_path(repo, '--git-dir')}", "--work-tree=.")
    reading = ("read-tree", "--reset", "-u", "--no-recurse-submodules", commit)
    repo.output(*place, *_WHOLE, *reading, variables={"GIT_INDEX_FILE": str(index)})
    index.unlink()
    for entry in repo.paths("ls-tree", "-r", "-d", "-z", commit):
        description, _, path = entry.partition("\t")
        _, kind, object_id = description.split()
        if kind == "commit" and (repo.top / path / ".git").exists():
            with closing(Repo(repo.top / path)) as submodule:
                if submodule.commit(object_id):
                    check_out(submodule, object_id, folder / path)


def link_ignored(repo: Repo, folder: Path) -> None:
    """Lends a checkout what a program needs and Git ignores, such as `.env`, `.venv` and `node_modules`."""
    for path in repo.paths("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"):
        link = folder / path
        is_built = not _BUILT.isdisjoint(path.split("/"))
        is_inside = link.parent.is_dir() and link.parent.resolve().is_relative_to(folder)
        if is_inside and not (is_built or link.exists() or link.is_symlink()):
            link.symlink_to(repo.top / path)
