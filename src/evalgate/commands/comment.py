import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalgate.commands.shared import RootOption, say
from evalgate.model.findings import Place, invalid
from evalgate.model.text import quote

if TYPE_CHECKING:
    from evalgate.hosts.host import CheckedRequest, CommentDraft, Host
    from evalgate.model.report import Report

_OUTCOMES = {
    "posted": "Posted the comment on pull request {}.",
    "updated": "Updated the comment on pull request {}.",
    "unchanged": "The comment on pull request {} is up to date.",
    "silent": "No comment: there is nothing to tell pull request {}.",
    "outdated": "No comment: pull request {} has a newer commit than the one that was checked.",
    "merged": "No comment: pull request {} is merged, so its comment stays as it was.",
    "retargeted": "No comment: pull request {} has another base than the one that was checked.",
}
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
    report_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Where the HTML report is. The comment links to it.")
    ] = None,
    root: RootOption = None,
) -> None:
    """Post or update the pull request's comment from a saved JSON report.

    It reads GITHUB_TOKEN, GITHUB_API_URL and GITHUB_REPOSITORY, or in GitLab's CI, GITLAB_TOKEN.
    Its exit status is not the gate's.

    Example: evalgate comment report.json
    """
    from evalgate.hosts.detect import default_host, running_host

    if no_decision == (path is not None):
        fix = "Run `evalgate check --output report.json`, then `evalgate comment report.json`."
        raise invalid("usage", "Give either a report or `--no-decision`.", fix)
    host = running_host() or default_host()
    draft = _verdict(host, _read_report(path), path, _link(report_url)) if path else _withdrawal(host, root)
    if draft is None:
        say("No comment: this check belongs to no pull request.")
        return
    outcome = host.publish(draft, author)
    if outcome != "read_only":  # the host has told of that itself
        say(_OUTCOMES[outcome].format(draft.request.number))


def _link(report_url: str | None) -> str:
    if not report_url:
        return ""
    if not re.fullmatch(r"https?://[\w.:/%~+@?=&#-]+", report_url, re.ASCII):
        fix = "Give an address that starts with `https://`, with spaces and brackets percent-encoded."
        raise invalid("usage", f"{quote(report_url)}, given as `--report-url`, cannot be linked to.", fix)
    return f"\n[The full report, with charts and cases]({report_url})\n"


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


def _checked_request(host: "Host", report: "Report") -> "CheckedRequest | None":
    from evalgate.hosts.host import CheckedRequest

    of_job = host.request()
    change = report.change
    if not (change and change.pull_request and change.pull_request_head):
        return of_job
    host.refuse_foreign_report(change.pull_request_head)
    base_branch = of_job.base_branch if of_job and of_job.number == change.pull_request else ""
    return CheckedRequest(change.pull_request, change.pull_request_head, base_branch)


def _verdict(host: "Host", report: "Report", path: Path, link: str) -> "CommentDraft | None":
    from evalgate.hosts.host import CommentDraft, approval_advice
    from evalgate.render.blocks import Heading
    from evalgate.render.headline import report_headline
    from evalgate.render.markdown import markdown_blocks, render_markdown

    if (request := _checked_request(host, report)) is None:
        return None
    where = "" if report.root == "." else f" in {quote(report.root, 50)}"
    footer = f"Checked {quote(request.head[:12])}{where}. {approval_advice(host, report)}"
    try:
        text = f"{render_markdown(report)}\n{markdown_blocks([footer])}{link}"
    except (LookupError, AssertionError, TypeError, ValueError):
        fix = "Write it again with `evalgate check --output report.json`."
        raise invalid("invalid-value", "This report's parts do not fit together.", fix, Place(str(path))) from None
    refused = f"{host.name} refused the full verdict. See {host.verdict_page}."
    brief = markdown_blocks([Heading(2, report_headline(report).title), refused, footer]) + link
    return CommentDraft(request, report.root, text, brief, bool(report.change and report.change.touches_nothing))


def _withdrawal(host: "Host", root: Path | None) -> "CommentDraft | None":
    from evalgate.config.workspace import open_workspace
    from evalgate.hosts.host import CommentDraft

    if (request := host.request()) is None:
        return None
    with open_workspace(root) as workspace:
        folder = (workspace.find() or workspace.start_folder).root or "."
    return CommentDraft(request, folder, _UNDECIDED, _UNDECIDED, only_corrects=True)
