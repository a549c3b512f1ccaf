"""Keeps one comment for each root on a pull request."""

import hashlib
from contextlib import suppress
from typing import Literal

from msgspec import Struct

from evalgate.github.client import ATTEMPTS, Client, RefusedError, UnansweredError, back_off
from evalgate.github.event import User
from evalgate.model.findings import SurroundingsError
from evalgate.model.text import quote

Outcome = Literal["posted", "updated", "unchanged", "silent", "outdated", "retargeted"]

_ACTIONS_LOGIN = "github-actions[bot]"


class Target(Struct, frozen=True):
    """The pull request as it was checked."""

    number: int
    head: str
    # Empty where no event tells it.
    base_branch: str


class Message(Struct, frozen=True):
    target: Target
    root: str
    text: str
    # Stands in when GitHub refuses the text, so that no earlier decision stays on show.
    brief: str
    only_corrects: bool

    @property
    def marker(self) -> str:
        """A folder's name could end the HTML comment, and its digest cannot."""
        return f"<!-- evalgate {hashlib.sha256(self.root.encode(errors='replace')).hexdigest()[:16]} -->"


class Comment(Struct):
    id: int
    user: User | None = None
    body: str | None = None


def publish(client: Client, message: Message, author: str | None) -> Outcome:
    thread = _Thread(client, message, author)
    try:
        return thread.show(message.text)
    except RefusedError as error:
        if error.status != 422:
            raise
        return thread.show(message.brief)


class _Thread:
    def __init__(self, client: Client, message: Message, author: str | None) -> None:
        self._client, self._message, self._given_author = client, message, author
        self._path = f"{client.repository}/issues/{message.target.number}/comments"

    def show(self, text: str) -> Outcome:
        body = f"{self._message.marker}\n{text}"
        for attempt in range(1, ATTEMPTS + 1):
            own = self._own_comments()
            if self._message.only_corrects and not own:
                return "silent"
            if moved_on := self._moved_on():
                return moved_on
            if own:
                outcome = self._update(own, body)
                return "posted" if attempt > 1 and outcome == "unchanged" else outcome
            try:
                self._post(body)
                break
            except UnansweredError:
                if attempt == ATTEMPTS:
                    raise
                back_off(attempt)
        return "posted"

    def _author(self) -> str:
        if self._given_author is None:
            try:
                self._given_author = self._client.get("/user", User).login
            except RefusedError as error:
                if error.status != 403:
                    raise
                self._given_author = _ACTIONS_LOGIN  # an app's token may not ask who it is
        return self._given_author

    def _is_own(self, comment: Comment) -> bool:
        return comment.user is not None and comment.user.login.lower() == self._author().lower()

    def _own_comments(self) -> list[Comment]:
        """Anyone can paste a marker, so the author must match too."""
        return [
            comment
            for comment in self._client.pages(self._path, list[Comment])
            if (comment.body or "").startswith(self._message.marker) and self._is_own(comment)
        ]

    def _moved_on(self) -> Outcome | None:
        checked = self._message.target
        pull = self._client.pull_request(checked.number)
        if pull.head.sha != checked.head:
            return "outdated"
        return "retargeted" if checked.base_branch and pull.base.ref != checked.base_branch else None

    def _post(self, body: str) -> None:
        self._author()
        posted = self._client.post(self._path, {"body": body}, Comment)
        if posted.user and not self._is_own(posted):
            raise SurroundingsError(
                f"The comment was posted, but as {quote(posted.user.login)}, so the next run would not find it. "
                "Give that login as `--author`, or as the action's `comment-author`."
            )

    def _update(self, own: list[Comment], body: str) -> Outcome:
        first, *doubles = (f"{self._client.repository}/issues/comments/{comment.id}" for comment in own)
        is_current = (own[0].body or "").strip() == body.strip()
        if not is_current:
            self._client.patch(first, {"body": body})
        # Two runs at once can each have posted, and each may now be tidying up.
        for path in doubles:
            with suppress(SurroundingsError):
                self._client.delete(path)
        return "unchanged" if is_current else "updated"
