"""What the commands ask of a host, and the values that pass between them."""

import hashlib
from typing import Literal, Protocol, TextIO

from msgspec import Struct

from evalgate.hosts.annotations import Annotation
from evalgate.model.report import Report
from evalgate.model.reviews import Reviews

CommentOutcome = Literal["posted", "updated", "unchanged", "silent", "outdated", "retargeted", "merged", "read_only"]


class Clone(Protocol):
    """The job's checkout."""

    @property
    def is_shallow(self) -> bool: ...

    def origin(self) -> str: ...

    def commit(self, revision: str) -> str | None: ...

    def parents(self, commit: str) -> list[str]: ...

    def is_ancestor(self, commit: str, of: str) -> bool: ...

    def fetch(self, *arguments: str) -> None: ...


class CommitSpan(Struct, frozen=True):
    """The change to judge is what `head` would do to `base`."""

    base: str
    head: str


class CheckedRequest(Struct, frozen=True):
    """A pull request as it was when the check began."""

    number: int
    head: str
    # Empty where the job does not tell it.
    base_branch: str
    is_merged: bool = False


class CommentDraft(Struct, frozen=True):
    request: CheckedRequest
    root: str
    text: str
    # Stands in when the host refuses the text, so that no earlier decision stays on show.
    brief: str
    only_corrects: bool

    @property
    def marker(self) -> str:
        """A folder's name could end the HTML comment, and its digest cannot."""
        digest = hashlib.sha256(self.root.encode(errors="replace")).hexdigest()
        return f"<!-- evalgate {digest[:16]} -->"


class Host(Protocol):
    """A service, as seen from inside one of its CI jobs."""

    name: str
    # What to do once an awaited approval has been given.
    after_approval: str
    # Where the whole verdict can be read when there is no comment.
    verdict_page: str
    # Whether `check` may fetch without `--fetch`.
    fetches_unasked: bool

    def request(self) -> CheckedRequest | None:
        """The pull request that this job is about, if any."""

    def fetch_nearby(self, clone: Clone) -> None:
        """Brings a shallow clone the few commits that most changes need."""

    def find_span(self, clone: Clone) -> CommitSpan | None:
        """None for a job that brings no change. In doubt it raises, for a wrong base can hide a change."""

    def refuse_foreign_base(self, base: str, clone: Clone) -> None:
        """Raises if a revision that was given as `--base` is known not to be the pull request's base."""

    def read_reviews(self) -> Reviews:
        """Never raises: what cannot be read is not an approval."""

    def announce(self, report: Report, annotations: list[Annotation], markdown: str, log: TextIO) -> None:
        """Shows the verdict in the job's own pages."""

    def refuse_foreign_report(self, head: str) -> None:
        """Raises if this job may not comment with a report about that commit."""

    def publish(self, draft: CommentDraft, author: str | None) -> CommentOutcome:
        """Keeps the pull request's one comment for the draft's root up to date."""


def approval_advice(host: Host, report: Report) -> str:
    """Empty unless an approval is all that a pull request lacks."""
    is_awaited = any(approval.status == "awaited" for approval in report.approvals)
    if is_awaited and report.gets_through and report.change and report.change.pull_request:
        return host.after_approval
    return ""
