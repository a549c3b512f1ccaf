"""The event that started a workflow, as far as the gate needs it."""

import json
import os
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from evalgate.hosts.host import CheckedRequest
from evalgate.model.findings import SurroundingsError
from evalgate.model.text import quote

CommitId = Annotated[str, Meta(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?\Z")]


class GitHubUser(Struct):
    login: str


class GitHubRepository(Struct):
    full_name: str = ""
    default_branch: str = ""


class GitHubBranch(Struct):
    sha: CommitId
    ref: str = ""
    repo: GitHubRepository | None = None


class GitHubPull(Struct):
    number: int
    head: GitHubBranch
    base: GitHubBranch
    user: GitHubUser | None = None
    merged_at: str | None = None

    def as_checked(self) -> CheckedRequest:
        return CheckedRequest(self.number, self.head.sha, self.base.ref, is_merged=self.merged_at is not None)


class MergeGroup(Struct):
    base_sha: CommitId
    head_sha: CommitId


class WorkflowRun(Struct):
    head_sha: CommitId


class WorkflowEvent(Struct, kw_only=True):
    """Of the optional parts, only the one that belongs to this kind of event is set."""

    name: str
    ref: str
    sha: str
    repository: GitHubRepository
    pull_request: GitHubPull | None = None
    merge_group: MergeGroup | None = None
    workflow_run: WorkflowRun | None = None
    before: CommitId | None = None
    after: CommitId | None = None

    @property
    def is_on_default_branch(self) -> bool:
        default = self.repository.default_branch
        return self.name == "schedule" or bool(default and self.ref == f"refs/heads/{default}")

    @property
    def follows_review(self) -> bool:
        """Whether what is judged has been through a pull request.

        Any other branch may be an open pull request's own, and its status lands on that pull request. That
        a branch is protected proves nothing, since one rule may cover every branch.
        """
        if self.name in ("push", "schedule", "workflow_dispatch"):
            return self.is_on_default_branch
        return self.name == "merge_group"


_PARTS = {
    "pull_request": ["pull_request"],
    "pull_request_review": ["pull_request"],
    "pull_request_review_comment": ["pull_request"],
    "pull_request_target": ["pull_request"],
    "merge_group": ["merge_group"],
    "workflow_run": ["workflow_run"],
    "push": ["before", "after"],
}


def read_event() -> WorkflowEvent:
    name, path = os.environ.get("GITHUB_EVENT_NAME"), os.environ.get("GITHUB_EVENT_PATH")
    if not (name and path):
        raise _unreadable("`GITHUB_EVENT_NAME` or `GITHUB_EVENT_PATH` is not set")
    try:
        payload = msgspec.convert(json.loads(Path(path).read_bytes()), dict[str, object])
        parts = {key: payload.get(key) for key in _PARTS.get(name, [])}
        if lacking := [key for key, part in parts.items() if part is None]:
            raise _unreadable(f"this {quote(name)} event has no `{lacking[0]}`")
        context = {
            "name": name,
            "ref": os.environ.get("GITHUB_REF") or payload.get("ref") or "",
            "sha": os.environ.get("GITHUB_SHA", ""),
            "repository": payload.get("repository") or {},
        }
        return msgspec.convert(context | parts, WorkflowEvent)
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        raise _unreadable(f"{quote(path)} gives {quote(error)}") from None


def _unreadable(reason: str) -> SurroundingsError:
    return SurroundingsError(f"The workflow's event cannot be read: {reason}.")
