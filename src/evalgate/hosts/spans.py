"""What every host needs to find a job's two commits."""

from evalgate.hosts.host import Clone, CommitSpan
from evalgate.model.findings import SurroundingsError
from evalgate.model.text import command, quote

ALL_BRANCHES = "+refs/heads/*:refs/remotes/origin/*"


def is_null(commit: str) -> bool:
    """A push gives zeros for the side on which its branch does not exist."""
    return not commit.strip("0")


def default_branch_push(clone: Clone, branch: str, before: str, head: str) -> CommitSpan | None:
    if is_null(before):
        return None
    if clone.is_ancestor(before, head):
        return CommitSpan(before, head)
    if clone.is_shallow:
        raise _lacking(clone, "the history of this push")
    raise SurroundingsError(
        f"This push rewrote the history of {quote(branch)}, so what it changed is not known. "
        "Run `evalgate audit` to see whether each active judge is qualified."
    )


def present(clone: Clone, revision: str, role: str) -> str:
    if commit := clone.commit(revision):
        return commit
    raise _lacking(clone, role)


def _lacking(clone: Clone, role: str) -> SurroundingsError:
    deepen = ["--unshallow"] if clone.is_shallow else []
    fetch = command("git", "fetch", *deepen, "origin", ALL_BRANCHES)
    return SurroundingsError(
        f"This clone lacks {role}. Check out the job's own commit with its whole history, or run {fetch}. "
        "To judge another change, give `--base`."
    )
