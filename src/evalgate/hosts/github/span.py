"""Which commits an event asks about. In doubt there is no decision, for a wrong base can hide a change."""

from evalgate.hosts.github.event import GitHubPull, WorkflowEvent
from evalgate.hosts.host import Clone, CommitSpan
from evalgate.hosts.spans import default_branch_push, is_null, present
from evalgate.model.findings import SurroundingsError
from evalgate.model.text import quote


def find_span(event: WorkflowEvent, clone: Clone) -> CommitSpan | None:
    """None for an event that brings no change."""
    if event.pull_request:
        return _pull_request(event.pull_request, event.sha, clone)
    if group := event.merge_group:
        head = present(clone, group.head_sha, "the merge group's commit")
        return CommitSpan(present(clone, group.base_sha, "the merge group's base"), head)
    if event.before and event.after:
        return _push(event, event.before, event.after, clone)
    if event.ref.startswith("refs/heads/") and not event.is_on_default_branch:
        # The status of any run on a branch shows on that branch's pull request.
        return _whole_branch(event, present(clone, event.sha, "the event's commit"), clone)
    return None


def _pull_request(pull: GitHubPull, own_merge: str, clone: Clone) -> CommitSpan:
    _refuse_clone_of_fork(pull, clone)
    tip = None
    # A merged pull request is judged against the base that it had, and never by today's policy.
    if pull.base.ref and not pull.merged_at:
        tip = clone.commit(f"refs/remotes/origin/{pull.base.ref}")

    checkout = clone.commit("HEAD")
    parents = clone.parents(checkout) if checkout else []
    # A branch's own last commit may be a merge too, and its first parent is then no base.
    if checkout and parents[1:] == [pull.head.sha]:
        # Just after a pull request is given another base, the test merge can still be into the old one.
        is_on_base = clone.is_ancestor(parents[0], tip) if tip else checkout == own_merge
        if is_on_base or parents[0] == pull.base.sha:
            return CommitSpan(present(clone, parents[0], "the base of the test merge"), checkout)

    head = present(clone, pull.head.sha, "the pull request's head")
    # Either of the two can lag behind the other.
    if tip and not clone.is_ancestor(tip, pull.base.sha):
        return CommitSpan(tip, head)
    return CommitSpan(present(clone, pull.base.sha, "the pull request's base"), head)


def _refuse_clone_of_fork(pull: GitHubPull, clone: Clone) -> None:
    fork = pull.head.repo.full_name.lower() if pull.head.repo else ""
    home = pull.base.repo.full_name.lower() if pull.base.repo else ""
    if fork and fork != home and clone.origin().lower().endswith((f"/{fork}", f":{fork}")):
        raise SurroundingsError(
            "This is a clone of the fork, whose branches say nothing of the base. "
            "Remove `repository:` and `ref:` from the checkout step."
        )


def _push(event: WorkflowEvent, before: str, after: str, clone: Clone) -> CommitSpan | None:
    if is_null(after):
        return None
    head = present(clone, after, "the pushed commit")
    if not event.is_on_default_branch:
        # Since `before`, a second push would look harmless whatever the first had changed.
        return _whole_branch(event, head, clone)
    return default_branch_push(clone, event.repository.default_branch, before, head)


def _whole_branch(event: WorkflowEvent, head: str, clone: Clone) -> CommitSpan:
    default = event.repository.default_branch
    if not default:
        raise SurroundingsError("The event does not name the default branch. Give the base with `--base`.")
    return CommitSpan(present(clone, f"refs/remotes/origin/{default}", f"the default branch {quote(default)}"), head)


def fetch_nearby(event: WorkflowEvent, clone: Clone) -> None:
    """The parents of the checkout, and the tips of the two sides."""
    checkout = present(clone, "HEAD", "a checkout")
    clone.fetch("--no-tags", "--deepen=1", "origin", checkout)

    pull = event.pull_request
    branch = pull.base.ref if pull else event.repository.default_branch
    tips = [pull.head.sha] if pull else []
    # The base of a merged pull request may have been deleted since.
    if pull and pull.merged_at:
        tips.append(pull.base.sha)
    elif branch:
        tips.append(f"+refs/heads/{branch}:refs/remotes/origin/{branch}")
    clone.fetch("--no-tags", "origin", checkout, *tips)
