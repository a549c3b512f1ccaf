import sys
from typing import TYPE_CHECKING, Annotated

import typer

from evalgate.commands.shared import Format, FormatOption, OutputOption, RootOption, emitter

if TYPE_CHECKING:
    from evalgate.model.report import Report


def _render_html(report: "Report") -> str:
    from evalgate.render.html import render_html

    return render_html(report)


def _render_junit(report: "Report") -> str:
    from evalgate.render.junit import render_junit

    return render_junit(report)


def run(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Comparisons. By default, all but earlier judges'.")
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(
            metavar="REV", help="Judge the change since this revision. In GitHub Actions it is found from the event."
        ),
    ] = None,
    rev: Annotated[str | None, typer.Option(metavar="REV", help="Read this commit, not the working tree.")] = None,
    details: Annotated[bool, typer.Option("--details", help="In text, show the folded sections too.")] = False,
    root: RootOption = None,
    shown: FormatOption = Format.text,
    outputs: OutputOption = None,
) -> None:
    """Judge stored comparisons, or a whole change.

    Example: evalgate check --base origin/main --format markdown --output report.json
    """
    from evalgate import api
    from evalgate.hosts.detect import running_host
    from evalgate.render.json import render_json
    from evalgate.render.markdown import render_markdown
    from evalgate.render.text import render_text

    emit = emitter(
        {
            "text": lambda report: render_text(report, details),
            "markdown": render_markdown,
            "json": render_json,
            "junit": _render_junit,
            "html": _render_html,
        },
        shown,
        outputs,
    )
    if host := running_host():
        from evalgate.commands import workflow

        report = workflow.check(host, names or (), root, base, rev)
        emit(report)
        # The runner reads both streams, and standard output may be meant for a parser.
        workflow.announce(host, report, sys.stdout if shown == Format.text else sys.stderr)
    else:
        report = api.check(names or (), root=root, base=base, rev=rev)
        emit(report)
    raise typer.Exit(report.exit_code)
