"""Which commits an event asks about. In doubt there is no decision, for a wrong base can hide a change."""

from evalgate.hosts.github.event import GitHubPull, WorkflowEvent
from evalgate.hosts.host import Clone, CommitSpan
from evalgate.model.findings import SurroundingsError
from evalgate.model.text import command, quote


def find_span(event: WorkflowEvent, clone: Clone) -> CommitSpan | None:
    """None for an event that brings no change."""
    if event.pull_request:
        return _pull_request(event.pull_request, event.sha, clone)
    if group := event.merge_group:
        head = _present(clone, group.head_sha, "the merge group's commit")
        return CommitSpan(_present(clone, group.base_sha, "the merge group's base"), head)
    if event.before and event.after:
        return _push(event, event.before, event.after, clone)
    if event.ref.startswith("refs/heads/") and not event.is_on_default_branch:
        # The status of any run on a branch shows on that branch's pull request.
        return _whole_branch(event, _present(clone, event.sha, "the event's commit"), clone)
    return None


def _pull_request(pull: GitHubPull, own_merge: str, clone: Clone) -> CommitSpan:
    fork, home = (side.repo.full_name.lower() if side.repo else "" for side in (pull.head, pull.base))
    if fork and fork != home and clone.origin().lower().endswith((f"/{fork}", f":{fork}")):
        raise SurroundingsError(
            "This is a clone of the fork, whose branches say nothing of the base. "
            "Remove `repository:` and `ref:` from the checkout step."
        )
    tip = clone.commit(f"refs/remotes/origin/{pull.base.ref}") if pull.base.ref else None
    checkout = clone.commit("HEAD")
    parents = clone.parents(checkout) if checkout else []
    # A branch's own last commit may be a merge too, and its first parent is then no base.
    if checkout and parents[1:] == [pull.head.sha]:
        # Just after a pull request is given another base, the test merge can still be into the old one.
        is_on_base = clone.is_ancestor(parents[0], tip) if tip else checkout == own_merge
        if is_on_base or parents[0] == pull.base.sha:
            return CommitSpan(_present(clone, parents[0], "the base of the test merge"), checkout)

    head = _present(clone, pull.head.sha, "the pull request's head")
    # Either of the two can lag behind the other.
    if tip and not clone.is_ancestor(tip, pull.base.sha):
        return CommitSpan(tip, head)
    return CommitSpan(_present(clone, pull.base.sha, "the pull request's base"), head)


def _push(event: WorkflowEvent, before: str, after: str, clone: Clone) -> CommitSpan | None:
    if _is_null(after):
        return None
    head = _present(clone, after, "the pushed commit")
    default = _default_branch(event)
    if not event.is_on_default_branch:
        # Since `before`, a second push would look harmless whatever the first had changed.
        return _whole_branch(event, head, clone)
    if _is_null(before):
        return None
    if clone.is_ancestor(before, head):
        return CommitSpan(before, head)
    if clone.is_shallow:
        raise _lacking(clone, "the history of this push")
    raise SurroundingsError(
        f"This push rewrote the history of {quote(default)}, so what it changed is not known. "
        "Run `evalgate audit` to see whether each active judge is qualified."
    )


def _default_branch(event: WorkflowEvent) -> str:
    if default := event.repository.default_branch:
        return default
    raise SurroundingsError("The event does not name the default branch. Give the base with `--base`.")


def _whole_branch(event: WorkflowEvent, head: str, clone: Clone) -> CommitSpan:
    default = _default_branch(event)
    return CommitSpan(_present(clone, f"refs/remotes/origin/{default}", f"the default branch {quote(default)}"), head)


def _is_null(commit: str) -> bool:
    return not commit.strip("0")


def _present(clone: Clone, revision: str, role: str) -> str:
    if commit := clone.commit(revision):
        return commit
    raise _lacking(clone, role)


def _lacking(clone: Clone, role: str) -> SurroundingsError:
    deepen = ["--unshallow"] if clone.is_shallow else []
    fetch = command("git", "fetch", *deepen, "origin", "+refs/heads/*:refs/remotes/origin/*")
    return SurroundingsError(
        f"This clone lacks {role}. Check out the event's own commit with `fetch-depth: 0`, or run {fetch}. "
        "To judge another change, give `--base`."
    )
