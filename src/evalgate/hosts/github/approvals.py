"""Whose approval stands. One that cannot be read is never taken as given."""

from collections.abc import Iterable
from datetime import UTC, datetime
from urllib.parse import quote as url_quote

from msgspec import Struct

from evalgate.hosts.access import with_write_access
from evalgate.hosts.client import ApiClient, RefusedError
from evalgate.hosts.github.api import connect
from evalgate.hosts.github.event import GitHubPull, GitHubUser
from evalgate.model.findings import SurroundingsError
from evalgate.model.reviews import Reviews

_LONG_AGO = datetime.min.replace(tzinfo=UTC)


class PullReview(Struct):
    id: int
    state: str
    user: GitHubUser | None = None
    commit_id: str | None = None
    submitted_at: datetime | None = None


class IssueEvent(Struct):
    event: str
    created_at: datetime


class CollaboratorAccess(Struct):
    # GitHub gives the role `maintain` as `write`, and `triage` as `read`.
    permission: str


def fetch_reviews(pull: GitHubPull) -> Reviews:
    if pull.user is None:
        raise SurroundingsError("The event does not say who the pull request's author is.")
    author = pull.user.login
    with connect() as client:
        try:
            approved_by = _approvers(client, pull, author)
        except RefusedError as error:
            raise SurroundingsError(f"{error} The job needs the permission `pull-requests: read`.") from None
        return with_write_access(approved_by, author, lambda login: _can_write(client, login))


def _approvers(client: ApiClient, pull: GitHubPull, author: str) -> frozenset[str]:
    reviews = client.pages(f"{client.project}/pulls/{pull.number}/reviews", list[PullReview])
    approved_at = {}
    for login, review in _latest_by_login(reviews).items():
        if review.state == "APPROVED" and review.commit_id == pull.head.sha and login != author.lower():
            approved_at[login] = _submitted(review)
    if not approved_at:
        return frozenset()

    # After a rebase, GitHub can point an earlier approval at the new head.
    rewritten_at = _last_force_push(client, pull.number)
    return frozenset(login for login, moment in approved_at.items() if moment > rewritten_at)


def _submitted(review: PullReview) -> datetime:
    return review.submitted_at or _LONG_AGO


def _latest_by_login(reviews: Iterable[PullReview]) -> dict[str, PullReview]:
    latest = {}
    # A review gets its id when it is drafted, which can be long before it is submitted.
    for review in sorted(reviews, key=lambda each: (_submitted(each), each.id)):
        if review.user and review.state not in ("COMMENTED", "PENDING"):
            latest[review.user.login.lower()] = review
    return latest


def _last_force_push(client: ApiClient, number: int) -> datetime:
    events = client.pages(f"{client.project}/issues/{number}/events", list[IssueEvent])
    return max((each.created_at for each in events if each.event == "head_ref_force_pushed"), default=_LONG_AGO)


def _can_write(client: ApiClient, login: str) -> bool:
    path = f"{client.project}/collaborators/{url_quote(login, safe='')}/permission"
    return client.get(path, CollaboratorAccess).permission in ("write", "admin")
