"""Whose approval stands. One that cannot be read is never taken as given."""

from collections.abc import Iterable

from msgspec import Struct

from evalgate.github.event import PullRequest, User, read_event
from evalgate.model.findings import SurroundingsError
from evalgate.model.report import Report
from evalgate.model.reviews import Reviews


class Review(Struct):
    id: int
    state: str
    user: User | None = None
    commit_id: str | None = None
    submitted_at: str | None = None


def approvers(reviews: Iterable[Review], head: str, author: str) -> frozenset[str]:
    # A review gets its id when it is drafted, which can be long before it is submitted.
    in_order = sorted(reviews, key=lambda review: (review.submitted_at or "", review.id))
    latest = {
        review.user.login.lower(): review
        for review in in_order
        if review.user and review.state not in ("COMMENTED", "PENDING")
    }
    return frozenset(
        login
        for login, review in latest.items()
        if review.state == "APPROVED" and review.commit_id == head and login != author.lower()
    )


def read_reviews() -> Reviews:
    try:
        event = read_event()
        if event.pull_request:
            return _fetch(event.pull_request)
    except SurroundingsError as error:
        return Reviews(unreadable=f"The reviews could not be read, so none counts. {error}")
    if event.follows_review:
        return Reviews(rechecked=False)
    advice = " Run the workflow on pushes to the default branch only." if event.name == "push" else ""
    return Reviews(unreadable=f"This run belongs to no pull request, so it has no reviews.{advice}")


def rerun_advice(report: Report) -> str:
    """GitHub keeps the run that a review starts apart from the run that the push started."""
    is_awaited = any(approval.status == "awaited" for approval in report.approvals)
    if is_awaited and report.gets_through and report.change and report.change.pull_request:
        return "Once it is approved, re-run this check if it stays red: open it, and choose Re-run failed jobs."
    return ""


def _fetch(pull: PullRequest) -> Reviews:
    from evalgate.github.client import RefusedError, connect

    if pull.user is None:
        raise SurroundingsError("The event does not say who the pull request's author is.")
    try:
        with connect() as client:
            reviews = client.pages(f"{client.repository}/pulls/{pull.number}/reviews", list[Review])
    except RefusedError as error:
        raise SurroundingsError(f"{error} The job needs the permission `pull-requests: read`.") from None
    return Reviews(approved_by=approvers(reviews, pull.head.sha, pull.user.login), author=pull.user.login)
