"""`check` inside GitHub Actions: joins the event to Git, and the report to the runner."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from evalgate import api
from evalgate.config.workspace import open_workspace
from evalgate.git import history
from evalgate.git.repo import Repo
from evalgate.github import runner
from evalgate.github.annotations import Words, annotations
from evalgate.github.approvals import read_reviews
from evalgate.github.base import Span, find_span, require_head
from evalgate.github.event import PullRequest, read_event
from evalgate.github.reruns import refuse_former_base
from evalgate.model.findings import Finding, SurroundingsError, finding
from evalgate.model.report import Report, invalid_report
from evalgate.render.diagnostics import describe_example
from evalgate.render.headline import approval_step
from evalgate.render.inline import plain
from evalgate.render.markdown import render_markdown
from evalgate.render.reasons import next_step, reason


class _Clone:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    @property
    def is_shallow(self) -> bool:
        return self._repo.is_shallow

    def origin(self) -> str:
        url = self._repo.attempt("config", "remote.origin.url")[1].decode(errors="replace")
        return url.strip().rstrip("/").removesuffix(".git")

    def commit(self, revision: str) -> str | None:
        return self._repo.commit(revision)

    def parents(self, commit: str) -> list[str]:
        return history.parents(self._repo, commit)

    def is_ancestor(self, commit: str, of: str) -> bool:
        return commit == of or history.is_ancestor(self._repo, commit, of)


def check(names: Sequence[str], root: Path | None, base: str | None, rev: str | None) -> Report:
    if base is None and not names and (span := _span(root)):
        if rev is not None:
            message = "`--rev` names a commit, and so does the workflow's event."
            return invalid_report([finding("usage", message, "Add `--base` or a NAME, or remove `--rev`.")])
        # The commit is what will merge. What earlier steps left in the working tree is not.
        base, rev = span.base, span.head
    report = api.check(names, root=root, base=base, rev=rev, reviews=read_reviews)
    if report.change and (pull := _pull_request()):
        if report.change.touches_nothing:
            with open_workspace(root) as workspace:
                require_head(pull, rev or "HEAD", _Clone(workspace.tree.repo))
        report.change.pull_request, report.change.pull_request_head = pull.number, pull.head.sha
    return report


def _pull_request() -> PullRequest | None:
    with suppress(SurroundingsError):  # with `--base`, the event is not needed
        return read_event().pull_request
    return None


def _span(root: Path | None) -> Span | None:
    try:
        event = read_event()
    except SurroundingsError as error:
        raise SurroundingsError(f"{error} Give the base with `--base`, or name the comparisons.") from None
    if event.pull_request:
        refuse_former_base(event.pull_request)
    with open_workspace(root) as workspace:
        return find_span(event, _Clone(workspace.tree.repo))


def _finding_lines(item: Finding) -> list[str]:
    examples = (f"At {describe_example(example)}" for example in item.examples)
    return [plain(line) for line in (item.message, *examples, item.fix)]


def announce(report: Report, log: TextIO) -> None:
    words = Words(
        _finding_lines,
        lambda item, rule: [plain(reason(item, rule)), plain(next_step(item, rule))],
        plain(approval_step(report)),
    )
    for annotation in annotations(report, words):
        print(annotation, file=log)
    runner.add_summary(render_markdown(report))
    runner.set_outputs(
        {
            "decision": report.decision,
            "exit-code": report.exit_code,
            "touches-nothing": "true" if report.change and report.change.touches_nothing else "false",
        }
    )
