"""GitLab, from inside a job of its CI. The HTTP client is loaded only for a call."""

import os
from typing import TextIO

from msgspec.structs import replace

from evalgate.hosts.annotations import Annotation
from evalgate.hosts.gitlab import span
from evalgate.hosts.gitlab.pipeline import RequestPipeline, read_pipeline
from evalgate.hosts.host import CheckedRequest, Clone, CommentDraft, CommentOutcome, CommitSpan
from evalgate.model.findings import SurroundingsError, invalid
from evalgate.model.report import Report
from evalgate.model.reviews import Reviews

_READ_ONLY = (
    "The check stands, and its verdict is in this log. To get the note, set the CI/CD variable GITLAB_TOKEN to an "
    "access token with the scope api, masked and not protected. A fork's own pipeline is not given it."
)


class GitLab:
    name = "GitLab"
    verdict_page = "the job's log"
    after_approval = (
        "Once it is approved, retry this job, since approving starts no pipeline. "
        "An approval from before the last push must be revoked and given again."
    )
    fetches_unasked = True

    def request(self) -> CheckedRequest | None:
        if not os.environ.get("CI_MERGE_REQUEST_IID"):
            return None
        pipeline = read_pipeline()
        return pipeline.request if isinstance(pipeline, RequestPipeline) else None

    def fetch_nearby(self, clone: Clone) -> None:
        """A runner brings 20 commits unless it is told otherwise, and `find_span` fetches the target."""

    def find_span(self, clone: Clone) -> CommitSpan | None:
        return span.find_span(read_pipeline(), clone)

    def refuse_foreign_base(self, base: str, clone: Clone) -> None:
        if self.request() and isinstance(pipeline := read_pipeline(), RequestPipeline):
            span.refuse_foreign_base(pipeline, base, clone)

    def read_reviews(self) -> Reviews:
        from evalgate.hosts.gitlab.approvals import fetch_reviews

        try:
            pipeline = read_pipeline()
            if isinstance(pipeline, RequestPipeline):
                return fetch_reviews(pipeline.request)
        except SurroundingsError as error:
            return Reviews(unreadable=f"The approvals could not be read, so none counts. {error}", writers=frozenset())
        if pipeline.is_on_default_branch:
            return Reviews(rechecked=False, writers=frozenset())
        reason = "This pipeline belongs to no merge request. Run the job in merge request pipelines."
        return Reviews(unreadable=reason, writers=frozenset())

    def announce(self, report: Report, annotations: list[Annotation], markdown: str, log: TextIO) -> None:
        """A job has no page but its log. The reports that GitLab shows are files."""

    def refuse_foreign_report(self, head: str) -> None:
        request = self.request()
        if request is None or request.head != head:
            fix = "Use the report of a check in this pipeline."
            raise invalid("revision-mismatch", "The report is about another commit than this pipeline.", fix)

    def publish(self, draft: CommentDraft, author: str | None) -> CommentOutcome:
        from evalgate.hosts.client import RefusedError
        from evalgate.hosts.comments import keep_up_to_date
        from evalgate.hosts.gitlab.api import connect
        from evalgate.hosts.gitlab.notes import NoteThread, without_quick_actions

        if not os.environ.get("GITLAB_TOKEN"):
            print(f"The note was not written, since a job token cannot write one. {_READ_ONLY}")
            return "read_only"
        draft = replace(draft, text=without_quick_actions(draft.text), brief=without_quick_actions(draft.brief))
        try:
            with connect() as client:
                return keep_up_to_date(NoteThread(client, draft.request.number), draft)
        except RefusedError as error:
            if error.status != 403:
                raise
            print(f"The note was not written. {error} {_READ_ONLY}")
            return "read_only"
