"""Earlier versions of files. Arguments are object ids, and paths from the top of the repository."""

from evalgate.git.history import parents
from evalgate.git.repo import Repo


def _commits_and_paths(repo: Repo, *arguments: str) -> list[tuple[str, str]]:
    # The mark tells a commit from a path, which never starts with a slash.
    fields = repo.paths("log", "--format=/%H", "--name-only", "-z", "--no-renames", *arguments)
    found, commit = [], ""
    for field in fields:
        field = field.removeprefix("\n")
        if field.startswith("/"):
            commit = field[1:]
        elif field:
            found.append((commit, field))
    return found


def written_since(repo: Repo, base: str, head: str, folder: str) -> list[tuple[str, str]]:
    """Each commit of the branch with each file below the folder that it adds or edits."""
    return _commits_and_paths(repo, "--full-history", "-c", "--diff-filter=AM", f"{base}..{head}", "--", folder)


def deleted_before(repo: Repo, commit: str, folder: str) -> list[tuple[str, str]]:
    """Each file that was deleted below the folder, with the last commit that had it."""
    deletions = _commits_and_paths(repo, "--first-parent", "-m", "--diff-filter=D", commit, "--", folder)
    return [(parents(repo, deleting)[0], path) for deleting, path in deletions]


def is_branch_whole(repo: Repo, base: str, head: str) -> bool:
    """Whether this clone has every commit from the base to the head."""
    if not repo.is_shallow:
        return True
    # Git shows a commit at the edge of a shallow clone as having no parents.
    edges = repo.run("rev-list", "--max-parents=0", f"{base}..{head}", "--").split()
    return all(parent == base for edge in edges for parent in parents(repo, edge))


def last_added(repo: Repo, commit: str, paths: list[str]) -> list[tuple[str, str]]:
    """The latest commit to add any of the files, with each that it adds. For a merged branch, that is the merge."""
    return _commits_and_paths(repo, "-1", "--first-parent", "-m", "--diff-filter=A", commit, "--", *paths)


def deleted_by(repo: Repo, parent: str, commit: str) -> list[str]:
    return repo.paths("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=D", parent, commit, "--")


def own_line(repo: Repo, commit: str, most: int, paths: list[str] | None = None) -> list[str]:
    """The commit and its first parents, newest first. With paths, only those that touch one."""
    return repo.run("rev-list", "--first-parent", f"--max-count={most}", commit, "--", *(paths or [])).split()


def untracked(repo: Repo, paths: list[str]) -> list[str]:
    """Those of the files that Git neither tracks nor ignores."""
    if not (repo.exists and paths):
        return []
    return repo.paths("ls-files", "-z", "--others", "--exclude-standard", "--", *paths)


def current_branch(repo: Repo) -> str | None:
    status, out, _ = repo.attempt("symbolic-ref", "--quiet", "--short", "HEAD")
    return out.decode(errors="replace").strip() if status == 0 else None
