"""Questions about commits. Arguments are object ids unless they are called a revision."""

from evalgate.git.repo import Repo
from evalgate.model.findings import SurroundingsError, invalid
from evalgate.model.text import command, quote


def named_commit(repo: Repo, revision: str, option: str) -> str:
    """The commit that the user named with an option."""
    if commit := repo.commit(revision):
        return commit
    if repo.is_shallow and not revision.startswith("-"):
        fetch = command("git", "fetch", "--unshallow", "origin", "+refs/heads/*:refs/remotes/origin/*")
        raise SurroundingsError(f"This shallow clone lacks {quote(revision)}. Run {fetch}.")
    fix = "Name a branch, a tag or a commit, such as `origin/main`." if repo.exists else "Run `git init` and commit."
    raise invalid("usage", f"{quote(revision)}, given as `{option}`, is not a commit here.", fix)


def default_base(repo: Repo) -> str | None:
    """The remote's default branch, else main."""
    names = ("refs/remotes/origin/HEAD", "refs/heads/main", "refs/remotes/origin/main", "refs/heads/master")
    return next(filter(None, map(repo.commit, names)), None)


def parents(repo: Repo, commit: str) -> list[str]:
    """Read from the object itself, since a shallow clone hides the parents from every other command."""
    header = repo.read(commit).partition(b"\n\n")[0]
    return [line[7:].decode() for line in header.splitlines() if line.startswith(b"parent ")]


def merge_base(repo: Repo, base: str, head: str) -> str | None:
    if base == head or base in parents(repo, head):
        return base
    status, out, _ = repo.attempt("merge-base", base, head)
    if status:
        repo.refuse_if_shallow("the commit where this change left its base")
    return None if status else out.decode().strip()


def is_ancestor(repo: Repo, commit: str, of: str) -> bool:
    return repo.attempt("merge-base", "--is-ancestor", commit, of)[0] == 0


def ever_held(repo: Repo, commit: str, blob: str) -> bool:
    """Whether the commit or one of its ancestors has the blob."""
    return bool(repo.attempt("log", "-1", "--format=%H", "-s", "-m", f"--find-object={blob}", commit)[1])


def changed_paths(repo: Repo, since: str, head: str | None) -> set[str]:
    """What differs in a commit or, with None, in the working tree and its new files."""
    options = ("--name-only", "-z", "--no-renames", "--no-ext-diff", "--ignore-submodules=dirty")
    changed = set(repo.paths("diff", *options, since, *filter(None, [head]), "--"))
    if head is None:
        changed.update(path.rstrip("/") for path in repo.paths("ls-files", "-z", "--others", "--exclude-standard"))
    return changed


def last_changed(repo: Repo, commit: str, paths: list[str]) -> list[str]:
    """Those of the paths that the latest commit to touch any of them changed."""
    return repo.paths("log", "-1", "--format=", "--name-only", "-z", "--no-renames", commit, "--", *paths)


def renames(repo: Repo, since: str, head: str | None) -> dict[str, str]:
    """Each new path, with its old one."""
    fields = repo.paths(
        "diff", "--name-status", "-z", "-M", "-l0", "--diff-filter=R", since, *filter(None, [head]), "--"
    )
    return dict(zip(fields[2::3], fields[1::3], strict=True))
