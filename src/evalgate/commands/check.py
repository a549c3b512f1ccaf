import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from evalgate.commands.shared import Format, FormatOption, OutputOption, RootOption, emitter, refuse_overwriting

if TYPE_CHECKING:
    from evalgate.config.workspace import Workspace
    from evalgate.evidence.table_cache import TableCache
    from evalgate.hosts.host import Host
    from evalgate.model.report import Report


def _render_html(report: "Report") -> str:
    from evalgate.render.html import render_html

    return render_html(report)


def _render_junit(report: "Report") -> str:
    from evalgate.render.junit import render_junit

    return render_junit(report)


def _write_code_quality(path: Path, host: "Host | None", report: "Report") -> None:
    from evalgate.commands import workflow
    from evalgate.files import write_text
    from evalgate.hosts.gitlab.code_quality import render_code_quality

    write_text(path, render_code_quality(workflow.annotations(host, report), report.root))


def run(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...", help="Comparisons. By default, all except the merged records of earlier judges."
        ),
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(
            metavar="REV", help="Judge the change since this revision. On GitHub and GitLab, a job finds it itself."
        ),
    ] = None,
    rev: Annotated[str | None, typer.Option(metavar="REV", help="Read this commit, not the working tree.")] = None,
    details: Annotated[bool, typer.Option("--details", help="In text, show the folded sections too.")] = False,
    fetch: Annotated[
        bool, typer.Option("--fetch", help="In GitHub Actions, fetch the history that a shallow checkout lacks.")
    ] = False,
    code_quality: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write GitLab's code quality report to this file.")
    ] = None,
    root: RootOption = None,
    shown: FormatOption = Format.text,
    outputs: OutputOption = None,
) -> None:
    """Judge stored comparisons, or a whole change.

    Example: evalgate check --base origin/main --format markdown --output report.json
    """
    emit = report_emitter(shown, outputs, root, details)
    if code_quality:
        refuse_overwriting(code_quality, root)
    judge(names or [], root, base, emit, shown, outputs, rev=rev, fetch=fetch, code_quality=code_quality)


def report_emitter(
    shown: Format, outputs: list[Path] | None, root: Path | None, details: bool = False
) -> Callable[["Report"], None]:
    from evalgate.render.cases import without_private_texts
    from evalgate.render.json import render_json
    from evalgate.render.markdown import render_markdown
    from evalgate.render.text import render_text

    return emitter(
        {
            "text": lambda report: render_text(report, details),
            "markdown": render_markdown,
            "json": lambda report: render_json(without_private_texts(report)),
            "junit": _render_junit,
            "html": _render_html,
        },
        shown,
        outputs,
        root,
    )


def judge(
    names: list[str],
    root: Path | None,
    base: str | None,
    emit: Callable[["Report"], None],
    shown: Format,
    outputs: list[Path] | None,
    *,
    rev: str | None = None,
    fetch: bool = False,
    code_quality: Path | None = None,
    opened: "tuple[Workspace, TableCache] | None" = None,
) -> NoReturn:
    """Prints the verdict, and ends with its exit status. `opened` spares reading again what the caller has read."""
    from evalgate import api
    from evalgate.hosts.detect import running_host
    from evalgate.pull_request.start import check_workspace

    # Only the page shows the texts of cases that may not be quoted, and they take a further read.
    with_texts = shown == Format.html or any(path.suffix.lower() == ".html" for path in outputs or [])
    if host := running_host():
        from evalgate.commands import workflow

        report = workflow.check(host, names, root, base, rev, fetch, with_texts)
        emit(report)
        # The runner reads both streams, and standard output may be meant for a parser.
        workflow.announce(host, report, sys.stdout if shown == Format.text else sys.stderr)
    elif opened:
        workspace, tables = opened
        report = check_workspace(workspace, names, base, with_texts=with_texts, tables=tables)
        emit(report)
    else:
        report = api.check(names, root=root, base=base, rev=rev, with_texts=with_texts)
        emit(report)
    if code_quality:
        _write_code_quality(code_quality, host, report)
    raise typer.Exit(report.exit_code)
