"""`evalgate score`"""

from pathlib import Path
from typing import Annotated

import typer

from evalgate.commands.shared import (
    OutputOption,
    PageFormat,
    PageFormatOption,
    emitter,
    page_renderers,
    refuse_overwriting,
)
from evalgate.files import write_text
from evalgate.model.decision import EXIT_CODES
from evalgate.model.findings import invalid
from evalgate.model.text import listing, quote
from evalgate.scorers.isolation import repository_out_of_reach


def _file_option(description: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="FILE", help=description)
    return option


def run(
    evaluator: Annotated[
        str | None, typer.Argument(metavar="NAME@VERSION", help="An evaluator that --list shows.")
    ] = None,
    manifest: Annotated[Path | None, _file_option("JSON: {dataset_revision, cases: [{id, expected}]}")] = None,
    predictions: Annotated[Path | None, _file_option("JSON: {candidate_revision, records: [{id, actual}]}")] = None,
    candidate_revision: Annotated[
        str,
        typer.Option(metavar="TEXT", help="The candidate_revision that the predictions must have.", show_default=False),
    ] = "",
    minimum_score: Annotated[
        str, typer.Option(metavar="SHARE", help="The share that must pass: 0.9 or 90%.", show_default=False)
    ] = "",
    results: Annotated[Path | None, _file_option("Also write a results table for check: .csv or .jsonl.")] = None,
    cases: Annotated[Path | None, _file_option("Also write the manifest as a cases table for check.")] = None,
    no_identity: Annotated[bool, typer.Option("--no-identity", help="Leave input_sha256 out of those tables.")] = False,
    exit_zero: Annotated[
        bool,
        typer.Option(
            "--exit-zero-on-rejection/--fail-on-rejection",
            help="Exit 0 even if rejected, for pipelines that read the summary.",
        ),
    ] = False,
    list_all: Annotated[bool, typer.Option("--list", help="List the evaluators, with their digests.")] = False,
    shown: PageFormatOption = PageFormat.text,
    outputs: OutputOption = None,
) -> None:
    """Score predictions with a deterministic evaluator. It needs no Git and no configuration.

    \b
    Example:
      evalgate score exact_match@1 --manifest manifest.json --predictions v12.json \\
        --candidate-revision agent-v12 --minimum-score 0.9 --output summary.json
    """
    inputs = [path for path in (manifest, predictions) if path]
    tables = [path for path in (results, cases) if path]
    with repository_out_of_reach(inputs):
        from evalgate.render.score import evaluators_page, score_json, score_markdown, score_text
        from evalgate.scorers.registry import list_evaluators
        from evalgate.scorers.scoring import read_minimum, score

        if list_all:
            if evaluator or inputs or tables:
                raise invalid("usage", "`--list` scores nothing.", "Give it alone, or leave it out.")
            emitter(page_renderers(evaluators_page), shown, outputs)(list_evaluators())
            return
        needed = {
            "NAME@VERSION": evaluator,
            "--manifest": manifest,
            "--predictions": predictions,
            "--candidate-revision": candidate_revision.strip(),
            "--minimum-score": minimum_score,
        }
        if missing := [name for name, value in needed.items() if not value]:
            fix = "`evalgate score --help` has an example, and `evalgate score --list` the evaluators."
            raise invalid("usage", f"Scoring needs {listing(missing)}.", fix)
        assert evaluator and manifest and predictions
        emit = emitter({"text": score_text, "markdown": score_markdown, "json": score_json}, shown, outputs)
        _check_targets(inputs, tables, outputs or [])
        if results:
            refuse_overwriting(results, may_replace=["results"])
        if cases:
            refuse_overwriting(cases, may_replace=["cases"])
        # If this run breaks, a pipeline must not read an earlier run's `accepted`.
        for path in filter(Path.is_file, outputs or []):
            write_text(path, "")
        summary, scored = score(
            evaluator, manifest, predictions, candidate_revision.strip(), read_minimum(minimum_score)
        )
        if scored and tables:
            from evalgate.scorers.writing import write_tables

            write_tables(summary, scored, results, cases, with_identity=not no_identity)
        emit(summary)
    raise typer.Exit(0 if exit_zero and summary.decision == "rejected" else EXIT_CODES[summary.decision])


def _check_targets(inputs: list[Path], tables: list[Path], outputs: list[Path]) -> None:
    """Before any work, so that a slip costs neither an input nor half of the outputs."""
    for path in tables:
        if path.is_dir() or not path.name.lower().removesuffix(".gz").endswith((".csv", ".jsonl")):
            fix = "Name a file that ends in `.csv` or `.jsonl`."
            raise invalid("usage", f"A table cannot be written as {quote(path)}.", fix)
    taken = list(inputs)
    for path in [*tables, *outputs]:
        for other in taken:
            if path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other)):
                fix = "Give each output a name of its own."
                raise invalid("usage", f"Writing {quote(path)} would overwrite another file of this run.", fix)
        taken.append(path)
