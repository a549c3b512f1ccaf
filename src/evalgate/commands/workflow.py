"""`check` inside a host's CI job: joins the job to Git, and the report to the job's pages."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from evalgate import api
from evalgate.config.workspace import open_workspace
from evalgate.git import history
from evalgate.git.repo import Repo
from evalgate.hosts.annotations import Annotation, FaultWording, annotate
from evalgate.hosts.host import CheckedRequest, Clone, Host, approval_advice
from evalgate.hosts.spans import ALL_BRANCHES, present
from evalgate.model.findings import Finding, SurroundingsError, finding
from evalgate.model.report import Report, invalid_report
from evalgate.render.diagnostics import describe_example
from evalgate.render.headline import approval_step
from evalgate.render.inline import plain
from evalgate.render.markdown import render_markdown
from evalgate.render.next_step import next_step
from evalgate.render.reasons import reason


class JobClone:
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

    def fetch(self, *arguments: str) -> None:
        # The user may have given FETCH_HEAD as the base.
        self._repo.run(
            "fetch", "--quiet", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules", *arguments
        )


@contextmanager
def _open_clone(root: Path | None) -> Iterator[JobClone]:
    with open_workspace(root) as workspace:
        yield JobClone(workspace.tree.repo)


def check(
    host: Host,
    names: Sequence[str],
    root: Path | None,
    base: str | None,
    rev: str | None,
    fetch: bool = False,
    with_texts: bool = False,
) -> Report:
    if not (fetch or host.fetches_unasked):
        return _check_once(host, names, root, base, rev, with_texts)

    with _open_clone(root) as clone:
        if not clone.is_shallow:
            return _check_once(host, names, root, base, rev, with_texts)
        host.fetch_nearby(clone)
    with suppress(SurroundingsError):  # it may be history that is lacking
        report = _check_once(host, names, root, base, rev, with_texts)
        # History can only add objections, such as an earlier run that these results copy.
        touches_something = report.change is not None and not report.change.touches_nothing
        if not (touches_something and report.gets_through):
            return report

    print("Fetching the whole history, to check again.", file=sys.stderr)
    with _open_clone(root) as clone:
        # A checkout can leave the job's tag as a plain ref, which Git replaces only by force.
        clone.fetch("--force", "--tags", "--unshallow", "origin", ALL_BRANCHES, present(clone, "HEAD", "a checkout"))
    return _check_once(host, names, root, base, rev, with_texts)


def _check_once(
    host: Host, names: Sequence[str], root: Path | None, base: str | None, rev: str | None, with_texts: bool
) -> Report:
    is_base_given = base is not None
    if base is not None:
        with _open_clone(root) as clone:
            host.refuse_foreign_base(base, clone)
    elif not names:
        with _open_clone(root) as clone:
            span = host.find_span(clone)
        if span and rev is not None:
            message = "`--rev` names a commit, and so does the workflow's event."
            return invalid_report([finding("usage", message, "Add `--base` or a NAME, or remove `--rev`.")])
        if span:
            # The commit is what will merge. What earlier steps left in the working tree is not.
            base, rev = span.base, span.head

    report = api.check(names, root=root, base=base, rev=rev, reviews=host.read_reviews, with_texts=with_texts)
    if report.change and (request := _request(host)):
        if is_base_given and report.change.touches_nothing:
            with _open_clone(root) as clone:
                _require_head(request, rev or "HEAD", clone)
        report.change.pull_request = request.number
        report.change.pull_request_head = request.head
    return report


def _request(host: Host) -> CheckedRequest | None:
    with suppress(SurroundingsError):  # with `--base`, the event is not needed
        return host.request()
    return None


def _require_head(request: CheckedRequest, judged: str, clone: Clone) -> None:
    """With a given base, the event does not choose what is judged, and that may be the base itself."""
    commit = clone.commit(judged)
    if commit and (request.head in clone.parents(commit) or clone.is_ancestor(request.head, commit)):
        return
    raise SurroundingsError(
        "What was checked does not hold the pull request's head, so its change was not judged. "
        "Remove `--base` (the action's `base`), or check out the pull request."
    )


def _finding_lines(item: Finding) -> list[str]:
    examples = (f"At {describe_example(example)}" for example in item.examples)
    return [plain(line) for line in (item.message, *examples, item.fix)]


def annotations(host: Host | None, report: Report) -> list[Annotation]:
    approval = []
    if step := plain(approval_step(report)):
        approval = [step, approval_advice(host, report) if host else ""]
    wording = FaultWording(
        finding=_finding_lines,
        requirement=lambda item, rule: [plain(reason(item, rule)), plain(next_step(item, rule))],
        approval=approval,
    )
    return annotate(report, wording)


def announce(host: Host, report: Report, log: TextIO) -> None:
    host.announce(report, annotations(host, report), render_markdown(report), log)
