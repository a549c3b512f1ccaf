from enum import StrEnum
from typing import Annotated

import typer

from evalgate.commands.shared import FORMAT, NameArgument, OutputOption, RootOption, emitter, page_renderers
from evalgate.model.findings import invalid
from evalgate.model.text import quote


class Kind(StrEnum):
    new_miss = "new_miss"
    new_false_block = "new_false_block"
    broken = "broken"
    fixed = "fixed"
    changed = "changed"
    disagreement = "disagreement"
    wrong = "wrong"
    error = "error"
    flip = "flip"
    all = "all"


class ListFormat(StrEnum):
    text = "text"
    markdown = "markdown"
    csv = "csv"
    json = "json"


def run(
    name: NameArgument,
    kinds: Annotated[list[Kind] | None, typer.Option("--kind", help="Only cases of this kind. Repeatable.")] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Only this slice. Repeatable.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="List at most this many.")] = None,
    root: RootOption = None,
    shown: Annotated[ListFormat, FORMAT] = ListFormat.text,
    outputs: OutputOption = None,
) -> None:
    """List the cases behind a number, with their texts and both judges' reasons.

    Example: evalgate cases smaller-model --kind new_miss --where language=de --format csv
    """
    from evalgate.advice.cases import list_cases
    from evalgate.config.workspace import open_workspace
    from evalgate.model.report import CaseReport
    from evalgate.render.blocks import Block
    from evalgate.render.cases import cases_page, spreadsheet_rows
    from evalgate.tables.write import csv_text

    def page(cases: list[CaseReport]) -> list[Block]:
        return cases_page(cases, total)

    def spreadsheet(cases: list[CaseReport]) -> str:
        return csv_text(*spreadsheet_rows(cases))

    emit = emitter({**page_renderers(page), "csv": spreadsheet}, shown, outputs, root)
    values: dict[str, list[str]] = {}
    for condition in where or []:
        column, equals, value = condition.partition("=")
        if not (column.strip() and equals):
            raise invalid("usage", f"{quote(condition)} names no slice.", "Write `--where COLUMN=VALUE`.")
        values.setdefault(column, []).append(value)
    with open_workspace(root) as workspace:
        project = workspace.load().valid()
        cases, total = list_cases(project, project.record(name), list(kinds or []), values, limit)
    emit(cases)
