import sys
from pathlib import Path
from typing import Annotated

import typer

from evalgate.commands.shared import PinBaseOption, RootOption, refuse_overwriting
from evalgate.model.findings import invalid


def run(
    task: Annotated[
        str | None, typer.Argument(metavar="[TASK]", help="By default, the one that has a pool and needs labels.")
    ] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the next cases for a colleague: .csv, .xlsx or .jsonl.")
    ] = None,
    count: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many to export. By default, those probably needed.")
    ] = None,
    returned: Annotated[
        Path | None,
        typer.Option(
            "--import", metavar="FILE", help="Read the labels from such a sheet, or from a Label Studio export."
        ),
    ] = None,
    sample: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Label N units of the pool that no judge chose. They join the cases."),
    ] = None,
    base: PinBaseOption = None,
    root: RootOption = None,
) -> None:
    """Label the pool cases that would settle a comparison. It never shows a judge's answer.

    Example: evalgate label refusal --export sheet.xlsx
    """
    from evalgate.commands import labelling
    from evalgate.config.workspace import open_workspace
    from evalgate.labelling.sheets import check_sheet_path

    if returned and (export or sample or count):
        raise invalid(
            "usage", "`--import` goes with no other way to label.", "Give it alone. It knows a sample's sheet."
        )
    if count and not export:
        raise invalid("usage", "`--count` is the size of a sheet.", "Add `--export FILE`, or leave it out.")
    if export:
        refuse_overwriting(export, root)
        check_sheet_path(export)
    elif not returned and not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        fix = "Run it in one, or write a sheet with `--export FILE` and read it back with `--import FILE`."
        raise invalid("usage", "Labelling needs a terminal.", fix)

    with open_workspace(root) as workspace:
        if returned:
            labelling.import_sheet(workspace, task, returned, base)
        elif sample:
            labelling.label_sample(workspace, task, sample, export, count)
        else:
            labelling.label_comparison(workspace, task, base, export, count)
