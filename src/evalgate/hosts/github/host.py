"""GitHub, from inside a job of GitHub Actions. The HTTP client is loaded only for a call."""

import os
from typing import TextIO

from evalgate.hosts.annotations import Annotation
from evalgate.hosts.github import runner, span
from evalgate.hosts.github.event import read_event
from evalgate.hosts.host import CheckedRequest, Clone, CommentDraft, CommentOutcome, CommitSpan
from evalgate.model.findings import SurroundingsError, invalid
from evalgate.model.report import Report
from evalgate.model.reviews import Reviews

_READ_ONLY = (
    "The check stands, and its verdict is in the job's summary. A fork's run gets a read-only token; "
    "any other job needs the permission `pull-requests: write`."
)


class GitHub:
    name = "GitHub"
    # GitHub keeps the run that a review starts apart from the run that the push started.
    after_approval = "Once it is approved, re-run this check if it stays red: open it, and choose Re-run failed jobs."
    verdict_page = "the job's summary"
    fetches_unasked = False

    def request(self) -> CheckedRequest | None:
        if not os.environ.get("GITHUB_EVENT_NAME"):
            return None
        pull = read_event().pull_request
        return pull.as_checked() if pull else None

    def fetch_nearby(self, clone: Clone) -> None:
        span.fetch_nearby(read_event(), clone)

    def find_span(self, clone: Clone) -> CommitSpan | None:
        try:
            event = read_event()
        except SurroundingsError as error:
            raise SurroundingsError(f"{error} Give the base with `--base`, or name the comparisons.") from None
        if event.pull_request and os.environ.get("GITHUB_RUN_ATTEMPT", "1") != "1":
            from evalgate.hosts.github.reruns import refuse_former_base

            refuse_former_base(event.pull_request)
        return span.find_span(event, clone)

    def refuse_foreign_base(self, base: str, clone: Clone) -> None:
        """A pull request's workflow runs in the repository of its base, so any base is the workflow's own choice."""

    def read_reviews(self) -> Reviews:
        from evalgate.hosts.github.approvals import fetch_reviews

        try:
            event = read_event()
            if event.pull_request:
                return fetch_reviews(event.pull_request)
        except SurroundingsError as error:
            return Reviews(unreadable=f"The reviews could not be read, so none counts. {error}", writers=frozenset())
        if event.follows_review:
            return Reviews(rechecked=False, writers=frozenset())
        reason = "This run belongs to no pull request, so it has no reviews."
        if event.name == "push":
            reason += " Run the workflow on pushes to the default branch only."
        return Reviews(unreadable=reason, writers=frozenset())

    def announce(self, report: Report, annotations: list[Annotation], markdown: str, log: TextIO) -> None:
        for annotation in runner.those_shown(annotations):
            print(runner.workflow_command(annotation), file=log)
        runner.add_summary(markdown)
        touches_nothing = bool(report.change and report.change.touches_nothing)
        runner.set_outputs(
            {
                "decision": report.decision,
                "exit-code": report.exit_code,
                "touches-nothing": "true" if touches_nothing else "false",
            }
        )

    def refuse_foreign_report(self, head: str) -> None:
        if not os.environ.get("GITHUB_EVENT_NAME"):
            return
        # A report that a fork's run hands on must not speak for another pull request.
        run = read_event().workflow_run
        if run and run.head_sha != head:
            fix = "Use the report of the run that started this workflow."
            raise invalid("revision-mismatch", "The report is about another commit than that run.", fix)

    def publish(self, draft: CommentDraft, author: str | None) -> CommentOutcome:
        from evalgate.hosts.client import RefusedError
        from evalgate.hosts.comments import keep_up_to_date
        from evalgate.hosts.github.api import connect
        from evalgate.hosts.github.comments import IssueThread

        try:
            with connect() as client:
                return keep_up_to_date(IssueThread(client, draft.request.number, author), draft)
        except RefusedError as error:
            if error.status != 403:
                raise
            runner.notify(f"The comment was not written. {error} {_READ_ONLY}")
            return "read_only"
