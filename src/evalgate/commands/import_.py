"""`evalgate import`"""

from pathlib import Path
from typing import Annotated

import typer

from evalgate.model.findings import invalid
from evalgate.model.text import plural, quote


def run(
    tool: Annotated[
        str, typer.Argument(metavar="TOOL", help="promptfoo, inspect, deepeval, openai-evals or label-studio.")
    ],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The tool's export.")],
    output: Annotated[Path, typer.Option("--output", metavar="TABLE", help="The table to write: .csv or .jsonl.")],
    id_field: Annotated[
        str | None,
        typer.Option(
            "--id",
            metavar="FIELD",
            help="The field with your case id, or `content` to make ids from each input and output.",
        ),
    ] = None,
    metric: Annotated[
        str | None, typer.Option(metavar="NAME", help="The judge to import, where the export has several.")
    ] = None,
    arm: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="The provider and prompt to import, where there are several.")
    ] = None,
    keep: Annotated[list[str] | None, typer.Option(metavar="FIELD", help="Copy this field too. Repeatable.")] = None,
    no_identity: Annotated[
        bool,
        typer.Option(
            "--no-identity", help="Leave out the digests of input and output, if the tool rewrote the cases' text."
        ),
    ] = False,
    allow_incomplete: Annotated[
        bool, typer.Option("--allow-incomplete", help="Import a run that lacks some of its rows.")
    ] = False,
) -> None:
    """Turn another tool's export into a table that `check` reads.

    A judge that broke becomes an error, never a fail. API keys and home folders are left out.

    \b
    Example:
      evalgate import promptfoo results.json --metric correct --output evidence/new.csv
    """
    from evalgate.importers.table import Options
    from evalgate.importers.tools import import_table
    from evalgate.render.console import complain, say
    from evalgate.tables.write import write_table

    if output.is_dir() or (output.exists() and file.exists() and output.samefile(file)):
        what = "a folder" if output.is_dir() else "the export itself"
        raise invalid("usage", f"{quote(output)} is {what}.", "Give `--output` a new `.csv` or `.jsonl` file.")
    options = Options(id_field, metric, arm, tuple(keep or ()), not no_identity, allow_incomplete)
    table = import_table(tool, file, options)
    write_table(output, table.columns, table.rows)

    complain(table.warnings)
    totals = ", ".join(f"{count:,} {quote(word, 40)}" for word, count in table.totals.most_common(12))
    size = f"{plural(len(table.rows), 'row')} for {plural(table.cases, 'case')}"
    say(f"Wrote {size} to {quote(output, 400)}: {totals}.")
    say(f"The metric is {quote(table.metric)}, and ids come from {quote(table.id_field)}.")
