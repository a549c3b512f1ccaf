"""Questions about commits. Arguments are object ids unless they are called a revision."""

from itertools import count, takewhile

from evalgate.git.command import failure
from evalgate.git.index import index_copy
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
    """The remote's default branch, else main, else master. The remote's main wins over a local one that is behind."""
    if commit := repo.commit("refs/remotes/origin/HEAD"):
        return commit
    for name in ("main", "master"):
        local, remote = repo.commit(f"refs/heads/{name}"), repo.commit(f"refs/remotes/origin/{name}")
        if local and remote and local != remote and is_ancestor(repo, local, remote):
            return remote
        if local or remote:
            return local or remote
    return None


def parents(repo: Repo, commit: str) -> list[str]:
    """Read from the object itself, since a shallow clone hides the parents from every other command."""
    header = repo.read(commit).partition(b"\n\n")[0]
    return [line[7:].decode() for line in header.splitlines() if line.startswith(b"parent ")]


def _ask_merge_base(repo: Repo, option: str, *commits: str) -> list[str] | None:
    """None for a plain no. Some versions of Git give the same status when they cannot read the history."""
    status, out, error = repo.attempt("merge-base", option, *commits)
    if (status > 1 or (status and b"error: " in error)) and all(map(repo.commit, commits)):
        raise failure(("merge-base",), error)
    return None if status else out.decode().split()


def merge_bases(repo: Repo, base: str, head: str) -> list[str]:
    """There are several after two branches have each merged the other."""
    if base == head or base in parents(repo, head):
        return [base]
    if (base, head) not in repo.merge_bases:
        repo.merge_bases[base, head] = _ask_merge_base(repo, "--all", base, head) or []
    return repo.merge_bases[base, head]


def merge_base(repo: Repo, base: str, head: str) -> str | None:
    if found := merge_bases(repo, base, head):
        return found[0]
    repo.refuse_if_shallow("the commit where this change left its base")
    return None


def is_ancestor(repo: Repo, commit: str, of: str) -> bool:
    """False also if this clone lacks one of the two."""
    return _ask_merge_base(repo, "--is-ancestor", commit, of) is not None


def ever_held(repo: Repo, commit: str, blob: str) -> bool:
    """Whether the commit or one of its ancestors has the blob."""
    return bool(repo.run("log", "-1", "--format=%H", "-s", "-m", "--no-renames", f"--find-object={blob}", commit, "--"))


def changed_paths(repo: Repo, since: str, head: str | None) -> set[str]:
    """What differs in a commit or, with None, in the working tree and its new files."""
    options = ("--name-only", "--no-renames", "-z", "--no-ext-diff", "--ignore-submodules=dirty", since)
    if head:
        return set(repo.paths("diff-tree", "-r", *options, head, "--"))
    with index_copy(repo) as index:
        untracked = index.untracked()
        return {*index.diff(*options, "--"), *untracked}


def last_changed(repo: Repo, commit: str, paths: list[str]) -> list[str]:
    """Those of the paths that the latest commit to touch any of them changed."""
    options = ("-1", "-c", "--format=%H", "--name-only", "-z", "--no-renames")
    logs = (repo.paths("log", f"--skip={skipped}", *options, commit, "--", *paths) for skipped in count())
    # A merge that only brings together what its parents changed lists no path, so the search goes on past it.
    for log in takewhile(bool, logs):
        if changed := [path for field in log[1:] if (path := field.removeprefix("\n"))]:
            return changed
    return []
