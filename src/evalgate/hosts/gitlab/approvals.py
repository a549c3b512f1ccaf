"""Whose approval stands. GitLab ties an approval to no commit, so only its time can show what it is about."""

from datetime import datetime

from msgspec import Struct

from evalgate.hosts.access import with_write_access
from evalgate.hosts.client import ApiClient
from evalgate.hosts.gitlab.api import GitLabUser, MergeRequest, connect, request_path
from evalgate.hosts.host import CheckedRequest
from evalgate.model.findings import SurroundingsError
from evalgate.model.reviews import Reviews

# The lowest role that can push.
_DEVELOPER = 30


class GivenApproval(Struct):
    user: GitLabUser
    approved_at: datetime | None = None


class ApprovalState(Struct):
    approved_by: list[GivenApproval]


class DiffVersion(Struct):
    id: int
    head_commit_sha: str | None
    created_at: datetime


class ProjectMember(Struct):
    access_level: int


def fetch_reviews(request: CheckedRequest) -> Reviews:
    with connect() as client:
        path = request_path(client, request.number)
        approvals = client.get(f"{path}/approvals", ApprovalState).approved_by
        # These are read after the approvals, so that a push in between is seen.
        now = client.get(path, MergeRequest)
        pushed_at = _last_push(client, request, now)
        # Any job can read the token, so an author could approve with it.
        barred = {now.author.id, client.get("/user", GitLabUser).id}

        user_ids = {}
        for approval in approvals:
            if approval.approved_at is None:
                raise SurroundingsError("This version of GitLab does not tell when an approval was given.")
            if approval.approved_at > pushed_at and approval.user.id not in barred:
                user_ids[approval.user.username.lower()] = approval.user.id
        return with_write_access(
            frozenset(user_ids), now.author.username, lambda login: _can_write(client, user_ids[login])
        )


def _last_push(client: ApiClient, request: CheckedRequest, now: MergeRequest) -> datetime:
    """A commit's own dates are its author's to choose. GitLab dates a version when it sees the push."""
    versions = client.pages(f"{request_path(client, request.number)}/versions", list[DiffVersion])
    latest = max(versions, key=lambda version: version.id, default=None)
    if latest is None or latest.head_commit_sha != request.head or now.sha != request.head:
        raise SurroundingsError("This pipeline is not about the merge request's latest push. Run a new pipeline.")
    return latest.created_at


def _can_write(client: ApiClient, user_id: int) -> bool:
    # `all` takes in those who are members through a group.
    return client.get(f"{client.project}/members/all/{user_id}", ProjectMember).access_level >= _DEVELOPER
