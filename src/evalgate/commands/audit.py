from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalgate.commands.shared import FORMAT, OutputOption, RootOption, emitter
from evalgate.model.findings import invalid

if TYPE_CHECKING:
    from evalgate.model.audit import Audit

ResultsOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A new run of the active judge. By default, its latest stored results."),
]


class AuditFormat(StrEnum):
    text = "text"
    markdown = "markdown"
    json = "json"
    html = "html"


def _html(report: "Audit") -> str:
    from evalgate.render.audit_html import audit_html

    return audit_html(report)


def run(
    tasks: Annotated[list[str] | None, typer.Argument(metavar="[TASK]...", help="Tasks. By default, all.")] = None,
    as_of: Annotated[str | None, typer.Option(metavar="DATE", help="The day of the audit. By default, today.")] = None,
    results: ResultsOption = None,
    root: RootOption = None,
    shown: Annotated[AuditFormat, FORMAT] = AuditFormat.text,
    outputs: OutputOption = None,
) -> None:
    """Look for drift, inflation and stale cases. Exit status 1 means a high finding.

    Example: evalgate audit refusal --as-of 2027-01-01 --output audit.html
    """
    from evalgate.audit.run import audit
    from evalgate.render.audit import audit_markdown, audit_text
    from evalgate.render.json import render_json
    from evalgate.tables.dates import option_date

    renderers = {"text": audit_text, "markdown": audit_markdown, "json": render_json, "html": _html}
    emit = emitter(renderers, shown, outputs, root)
    if results and results.is_file() and any(path.exists() and path.samefile(results) for path in outputs or []):
        raise invalid("usage", "`--output` would overwrite the results.", "Give the output another name.")
    day = date.today() if as_of is None else option_date(as_of, "--as-of")
    report = audit(root, tasks or (), day, results)
    emit(report)
    raise typer.Exit(report.exit_code)
