"""`evalgate import`"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalgate.commands.shared import refuse_overwriting
from evalgate.model.findings import invalid
from evalgate.model.text import listing, plural, quote

if TYPE_CHECKING:
    from evalgate.tables.write import Row


def run(
    tool: Annotated[
        str, typer.Argument(metavar="TOOL", help="The tool, as docs/importing.md lists them, or `table` for your own.")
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
        list[str] | None,
        typer.Option(metavar="NAME", help="Which judge to import, if there are several. Repeat it to import criteria."),
    ] = None,
    labels: Annotated[
        bool, typer.Option("--labels", help="From MLflow or Langfuse, take people's answers and not the judge's.")
    ] = False,
    arm: Annotated[
        int | None,
        typer.Option(metavar="NUMBER", help="Which run, or provider and prompt, to import if there are several."),
    ] = None,
    keep: Annotated[list[str] | None, typer.Option(metavar="FIELD", help="Copy this field too. Repeatable.")] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="With `table`: take only the rows that have this value."),
    ] = None,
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

    if output.is_dir() or (output.exists() and file.exists() and output.samefile(file)):
        what = "a folder" if output.is_dir() else "the export itself"
        raise invalid("usage", f"{quote(output)} is {what}.", "Give `--output` a new `.csv` or `.jsonl` file.")
    if tool.casefold() == "table":
        if id_field or metric or labels or arm or no_identity or allow_incomplete:
            raise invalid("usage", "`import table` takes only `--keep` and `--where`.", "Leave out the other options.")
        _import_own_table(file, output, keep or [], where or [])
        return
    if where:
        raise invalid("usage", "`--where` is for `import table`.", "Choose with `--metric` or `--arm`.")
    options = Options(id_field, tuple(metric or ()), labels, arm, tuple(keep or ()), not no_identity, allow_incomplete)
    table = import_table(tool, file, options)
    _write(output, table.columns, table.rows)

    complain(table.warnings)
    totals = ", ".join(f"{count:,} {quote(word, 40)}" for word, count in table.totals.most_common(12))
    size = f"{plural(len(table.rows), 'row')} for {plural(table.cases, 'case')}"
    say(f"Wrote {size} to {quote(output, 400)}: {totals}.")
    chosen = "The criteria are" if len(table.metrics) > 1 else "The metric is"
    say(f"{chosen} {listing(table.metrics, most=40)}, and ids come from {quote(table.id_field)}.")


def _write(output: Path, columns: Sequence[str], rows: "Iterable[Row]") -> None:
    from evalgate.tables.write import write_table

    # New labels may replace the cases, and a new run may replace the results. Nothing else may be replaced.
    is_labels = {"reference", "rater_1"} & set(columns) and not {"verdict", "label", "score"} & set(columns)
    refuse_overwriting(output, may_replace=["cases"] if is_labels else ["results"])
    write_table(output, columns, rows)


def _import_own_table(file: Path, output: Path, keep: list[str], where: list[str]) -> None:
    from evalgate.importers.own_table import without_texts
    from evalgate.model.source import file_source
    from evalgate.render.console import say

    wanted = {}
    for condition in where:
        column, equals, value = condition.partition("=")
        if not equals:
            raise invalid("usage", f"{quote(condition)} names no value.", "Write `--where COLUMN=VALUE`.")
        wanted[column] = value
    table = without_texts(file_source(file), keep, wanted)
    _write(output, table.columns, table.rows)
    say(f"Wrote {plural(len(table.rows), 'row')} to {quote(output, 400)}, with {listing(table.columns, most=40)}.")
    if table.texts:
        say(f"The texts in {listing(table.texts, most=40)} are hashed or left out. `--keep COLUMN` keeps one.")
