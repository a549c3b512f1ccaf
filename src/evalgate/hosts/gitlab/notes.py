"""A merge request's notes."""

import re

from msgspec import Struct

from evalgate.hosts.client import ApiClient
from evalgate.hosts.comments import PostedComment
from evalgate.hosts.gitlab.api import GitLabUser, MergeRequest, request_path
from evalgate.hosts.host import CheckedRequest


class RequestNote(Struct):
    id: int
    system: bool
    author: GitLabUser | None = None
    body: str | None = None


def without_quick_actions(text: str) -> str:
    """GitLab drops carriage returns, and then runs a line that starts with a slash, such as `/merge`."""
    return re.sub(r"^/", " /", text.replace("\r", ""), flags=re.MULTILINE)


class NoteThread:
    def __init__(self, client: ApiClient, number: int) -> None:
        self._client = client
        self._path = request_path(client, number)
        self._login: str | None = None

    def own_login(self) -> str:
        if self._login is None:
            self._login = self._client.get("/user", GitLabUser).username
        return self._login

    def request_now(self) -> CheckedRequest:
        now = self._client.get(self._path, MergeRequest)
        return CheckedRequest(now.iid, now.sha or "", now.target_branch, is_merged=now.state == "merged")

    def comments(self) -> list[PostedComment]:
        # Newest first, a note that arrives between two pages would repeat another, which would pass for a double.
        notes = self._client.pages(f"{self._path}/notes?sort=asc", list[RequestNote])
        return [
            PostedComment(note.id, note.author.username if note.author else None, note.body or "")
            for note in notes
            if not note.system
        ]

    def post(self, body: str) -> None:
        self._client.send("POST", f"{self._path}/notes", {"body": body})

    def edit(self, comment: PostedComment, body: str) -> None:
        self._client.send("PUT", f"{self._path}/notes/{comment.id}", {"body": body})

    def delete(self, comment: PostedComment) -> None:
        self._client.send("DELETE", f"{self._path}/notes/{comment.id}")
