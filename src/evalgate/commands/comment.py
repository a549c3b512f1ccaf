import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalgate.commands.shared import RootOption, say
from evalgate.model.findings import Place, invalid
from evalgate.model.text import quote

if TYPE_CHECKING:
    from evalgate.github.comments import Message, Target
    from evalgate.model.report import Report

_OUTCOMES = {
    "posted": "Posted the comment on pull request {}.",
    "updated": "Updated the comment on pull request {}.",
    "unchanged": "The comment on pull request {} is up to date.",
    "silent": "No comment: there is nothing to tell pull request {}.",
    "outdated": "No comment: pull request {} has a newer commit than the one that was checked.",
    "retargeted": "No comment: pull request {} has another base than the one that was checked.",
}
_READ_ONLY = (
    "The check stands, and its verdict is in the job's summary. A fork's run gets a read-only token; "
    "any other job needs the permission `pull-requests: write`."
)
_UNDECIDED = (
    "## ⚠️ No decision\n\nThe check could not finish, so its earlier verdict no longer stands.\n\n"
    "**Next:** See the job's log for the cause, then run the job again.\n"
)


def run(
    path: Annotated[
        Path | None, typer.Argument(metavar="REPORT", help="The JSON report that `check --output` wrote.")
    ] = None,
    author: Annotated[
        str | None, typer.Option(metavar="LOGIN", help="Who a GitHub App's token comments as, such as my-app[bot].")
    ] = None,
    no_decision: Annotated[
        bool, typer.Option("--no-decision", help="The check broke, and left no report: withdraw the earlier verdict.")
    ] = False,
    root: RootOption = None,
) -> None:
    """Post or update the pull request's comment from a saved JSON report.

    It reads GITHUB_TOKEN, GITHUB_API_URL and GITHUB_REPOSITORY. Its exit status is not the gate's.

    Example: evalgate comment report.json
    """
    from evalgate.github import runner
    from evalgate.github.client import RefusedError, connect
    from evalgate.github.comments import publish

    if no_decision == (path is not None):
        fix = "Run `evalgate check --output report.json`, then `evalgate comment report.json`."
        raise invalid("usage", "Give either a report or `--no-decision`.", fix)
    message = _verdict(_read_report(path), path) if path else _withdrawal(root)
    if message is None:
        say("No comment: this check belongs to no pull request.")
        return
    try:
        with connect() as client:
            say(_OUTCOMES[publish(client, message, author)].format(message.target.number))
    except RefusedError as error:
        if error.status != 403:
            raise
        told = f"The comment was not written. {error} {_READ_ONLY}"
        print(runner.Annotation("notice", "evalgate", (told,)))
        runner.add_summary(told)


def _read_report(path: Path) -> "Report":
    import msgspec

    from evalgate.model.report import Report

    fix = "Write it with `evalgate check --output report.json`, from this version of evalgate."
    try:
        return msgspec.convert(json.loads(path.read_bytes()), Report)
    except (FileNotFoundError, IsADirectoryError):
        raise invalid("missing-file", f"There is no file {quote(path)}.", fix) from None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        message = f"This is not the JSON report of a check: {quote(error)}."
        raise invalid("invalid-value", message, fix, Place(str(path))) from None


def _target(report: "Report | None") -> "Target | None":
    from evalgate.github.comments import Target
    from evalgate.github.event import read_event

    event = read_event() if os.environ.get("GITHUB_EVENT_NAME") else None
    change = report.change if report else None
    pull = event.pull_request if event else None
    if not (change and change.pull_request and change.pull_request_head):
        return Target(pull.number, pull.head.sha, pull.base.ref) if pull else None
    # A report that a fork's run hands on must not speak for another pull request.
    if event and event.workflow_run and event.workflow_run.head_sha != change.pull_request_head:
        fix = "Use the report of the run that started this workflow."
        raise invalid("revision-mismatch", "The report is about another commit than that run.", fix)
    base_branch = pull.base.ref if pull and pull.number == change.pull_request else ""
    return Target(change.pull_request, change.pull_request_head, base_branch)


def _verdict(report: "Report", path: Path) -> "Message | None":
    from evalgate.github.approvals import rerun_advice
    from evalgate.github.comments import Message
    from evalgate.render.blocks import Heading
    from evalgate.render.headline import report_headline
    from evalgate.render.markdown import markdown_blocks, render_markdown

    if (target := _target(report)) is None:
        return None
    where = "" if report.root == "." else f" in {quote(report.root, 50)}"
    footer = f"Checked {quote(target.head[:12])}{where}. {rerun_advice(report)}"
    try:
        text = f"{render_markdown(report)}\n{markdown_blocks([footer])}"
    except (LookupError, AssertionError, TypeError, ValueError):
        fix = "Write it again with `evalgate check --output report.json`."
        raise invalid("invalid-value", "This report's parts do not fit together.", fix, Place(str(path))) from None
    brief = markdown_blocks(
        [Heading(2, report_headline(report).title), "GitHub refused the full verdict. See the job's summary.", footer]
    )
    return Message(target, report.root, text, brief, bool(report.change and report.change.touches_nothing))


def _withdrawal(root: Path | None) -> "Message | None":
    from evalgate.config.workspace import open_workspace
    from evalgate.github.comments import Message

    if (target := _target(None)) is None:
        return None
    with open_workspace(root) as workspace:
        folder = (workspace.find() or workspace.start_folder).root or "."
    return Message(target, folder, _UNDECIDED, _UNDECIDED, only_corrects=True)
