"""A pull request's comments."""

from msgspec import Struct

from evalgate.hosts.client import ApiClient, RefusedError
from evalgate.hosts.comments import PostedComment
from evalgate.hosts.github.api import pull_now
from evalgate.hosts.github.event import GitHubUser
from evalgate.hosts.host import CheckedRequest
from evalgate.model.findings import SurroundingsError
from evalgate.model.text import quote

_ACTIONS_LOGIN = "github-actions[bot]"


class IssueComment(Struct):
    id: int
    user: GitHubUser | None = None
    body: str | None = None


class IssueThread:
    def __init__(self, client: ApiClient, number: int, login: str | None) -> None:
        self._client = client
        self._number = number
        self._login = login
        self._path = f"{client.project}/issues/{number}/comments"

    def own_login(self) -> str:
        if self._login is None:
            try:
                self._login = self._client.get("/user", GitHubUser).login
            except RefusedError as error:
                if error.status != 403:
                    raise
                self._login = _ACTIONS_LOGIN  # an app's token may not ask who it is
        return self._login

    def request_now(self) -> CheckedRequest:
        return pull_now(self._client, self._number).as_checked()

    def comments(self) -> list[PostedComment]:
        return [
            PostedComment(comment.id, comment.user.login if comment.user else None, comment.body or "")
            for comment in self._client.pages(self._path, list[IssueComment])
        ]

    def post(self, body: str) -> None:
        expected = self.own_login()
        posted = self._client.post(self._path, {"body": body}, IssueComment)
        if posted.user and posted.user.login.lower() != expected.lower():
            raise SurroundingsError(
                f"The comment was posted, but as {quote(posted.user.login)}, so the next run would not find it. "
                "Give that login as `--author`, or as the action's `comment-author`."
            )

    def edit(self, comment: PostedComment, body: str) -> None:
        self._client.send("PATCH", f"{self._client.project}/issues/comments/{comment.id}", {"body": body})

    def delete(self, comment: PostedComment) -> None:
        self._client.send("DELETE", f"{self._client.project}/issues/comments/{comment.id}")
