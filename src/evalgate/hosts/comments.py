"""Keeps one comment for each root on a pull request."""

from contextlib import suppress
from typing import Protocol

from msgspec import Struct

from evalgate.hosts.client import ATTEMPTS, RefusedError, UnansweredError, back_off
from evalgate.hosts.host import CheckedRequest, CommentDraft, CommentOutcome
from evalgate.model.findings import SurroundingsError


class PostedComment(Struct, frozen=True):
    id: int
    author: str | None
    body: str


class CommentThread(Protocol):
    """One pull request's comments, through a host's API."""

    def own_login(self) -> str: ...

    def request_now(self) -> CheckedRequest: ...

    def comments(self) -> list[PostedComment]:
        """Oldest first."""

    def post(self, body: str) -> None: ...

    def edit(self, comment: PostedComment, body: str) -> None: ...

    def delete(self, comment: PostedComment) -> None: ...


def keep_up_to_date(thread: CommentThread, draft: CommentDraft) -> CommentOutcome:
    try:
        return _show(thread, draft, draft.text)
    except RefusedError as error:
        is_about_the_text = error.status in (400, 422)
        if not is_about_the_text:
            raise
        return _show(thread, draft, draft.brief)


def _show(thread: CommentThread, draft: CommentDraft, text: str) -> CommentOutcome:
    body = f"{draft.marker}\n{text}"
    for attempt in range(1, ATTEMPTS + 1):
        own = _own_comments(thread, draft.marker)
        if draft.only_corrects and not own:
            return "silent"
        if moved_on := _moved_on(draft.request, thread.request_now()):
            return moved_on
        if own:
            outcome = _update(thread, own, body)
            # A post that was not answered has taken effect after all.
            return "posted" if attempt > 1 and outcome == "unchanged" else outcome
        try:
            thread.post(body)
            break
        except UnansweredError:
            if attempt == ATTEMPTS:
                raise
            back_off(attempt)
    return "posted"


def _own_comments(thread: CommentThread, marker: str) -> list[PostedComment]:
    """Anyone can paste a marker, so the author must match too."""
    marked = [comment for comment in thread.comments() if comment.body.startswith(marker)]
    return [comment for comment in marked if comment.author and comment.author.lower() == thread.own_login().lower()]


def _moved_on(checked: CheckedRequest, now: CheckedRequest) -> CommentOutcome | None:
    # The comment that it was merged on is a record, and an edit of its title starts a run too.
    if now.is_merged:
        return "merged"
    if now.head != checked.head:
        return "outdated"
    if checked.base_branch and now.base_branch != checked.base_branch:
        return "retargeted"
    return None


def _update(thread: CommentThread, own: list[PostedComment], body: str) -> CommentOutcome:
    first, *doubles = own
    is_current = first.body.strip() == body.strip()
    if not is_current:
        thread.edit(first, body)
    # Two runs at once can each have posted, and each may now be tidying up.
    for double in doubles:
        with suppress(SurroundingsError):
            thread.delete(double)
    return "unchanged" if is_current else "updated"
