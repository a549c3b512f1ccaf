import math
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from evalgate.commands.run import JobsOption
from evalgate.commands.validate import SchemaKind, schema_text
from evalgate.model.findings import invalid
from evalgate.model.metrics import Kind
from evalgate.model.text import one_line, quote
from evalgate.render.blocks import Bullets, Heading
from evalgate.render.console import say, show

if TYPE_CHECKING:
    from evalgate.init.request import OpenChoice


def _option(flag: str, metavar: str, about: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=about)


def run(
    cases: Annotated[Path, _option("--cases", "FILE", "The cases, with the right answers.")],
    candidate: Annotated[
        Path | None, _option("--candidate", "FILE", "The results of today's judge. It may be the same file.")
    ] = None,
    command: Annotated[
        str | None, _option("--run", "COMMAND", "In place of --candidate: a command that starts the judge.")
    ] = None,
    fields: Annotated[
        list[str] | None, _option("--field", "COLUMN", "With --run, a further column for the judge. Repeatable.")
    ] = None,
    jobs: JobsOption = 1,
    baseline: Annotated[Path | None, _option("--baseline", "FILE", "The results of an earlier judge.")] = None,
    pool: Annotated[
        Path | None, _option("--pool", "FILE", "Unlabelled cases, with which tighter margins can be proven.")
    ] = None,
    judge: Annotated[
        list[str] | None, _option("--judge", "PATH", "What defines the judge: a path, glob or FILE#KEY. Repeatable.")
    ] = None,
    model: Annotated[str | None, _option("--model", "NAME", "The judge's model, with its version.")] = None,
    labelled_by: Annotated[
        Literal["human", "verifiable", "model"] | None, typer.Option(help="Where the right answers come from.")
    ] = None,
    task: Annotated[str | None, _option("--task", "NAME", "By default, from the path of the cases.")] = None,
    kind: Annotated[Kind | None, typer.Option(help="What the judge answers.")] = None,
    id_columns: Annotated[
        list[str] | None, _option("--id", "COLUMN", "The cases' ids. Repeat it for an id of several columns.")
    ] = None,
    criteria: Annotated[
        list[str] | None, _option("--criterion", "NAME", "Repeat it to take only some of the files' criteria.")
    ] = None,
    reference: Annotated[
        list[str] | None, _option("--reference", "COLUMN", "The right answers. Repeat it for several raters.")
    ] = None,
    column: Annotated[str | None, _option("--column", "COLUMN", "The candidate's answers.")] = None,
    baseline_column: Annotated[str | None, _option("--baseline-column", "COLUMN", "The baseline's answers.")] = None,
    group: Annotated[
        str | None, _option("--group", "COLUMN", "Cases with the same value in it belong together.")
    ] = None,
    no_group: Annotated[
        bool, typer.Option("--no-group", help="Do not look for a column that groups the cases.")
    ] = False,
    mapped: Annotated[
        list[str] | None, _option("--map", "KEY=COLUMN", "Any other column, such as reason=notes. Repeatable.")
    ] = None,
    fail: Annotated[list[str] | None, _option("--fail", "WORD", "A word that means fail. Repeatable.")] = None,
    passing: Annotated[list[str] | None, _option("--pass", "WORD", "A word that means pass.")] = None,
    review: Annotated[list[str] | None, _option("--review", "WORD", "A word for a case sent to a person.")] = None,
    error: Annotated[list[str] | None, _option("--error", "WORD", "A word that means the judge broke.")] = None,
    scale: Annotated[
        tuple[float, float] | None, _option("--scale", "LOWEST HIGHEST", "The range of the scores.")
    ] = None,
    fail_below: Annotated[float | None, _option("--fail-below", "SCORE", "A lower score fails.")] = None,
    fail_from: Annotated[float | None, _option("--fail-from", "SCORE", "This score or a higher one fails.")] = None,
    holdout: Annotated[
        str | None, _option("--holdout", "SHARE", "Split the cases, and judge on this share of them, such as 60%.")
    ] = None,
    chosen_blind: Annotated[
        bool, typer.Option("--chosen-blind", help="No judge's answer decided which cases were labelled.")
    ] = False,
    texts: Annotated[
        Literal["copy", "hash"] | None,
        typer.Option(help="Copy tables from outside the repository whole, or store only ids, labels and hashes."),
    ] = None,
    team_of_one: Annotated[
        bool | None, typer.Option(help="Nobody else can approve a waiver or a looser policy.", show_default=False)
    ] = None,
    action: Annotated[
        str | None, _option("--action", "OWNER/evalgate@REF", "The copy of evalgate that GitHub or GitLab runs.")
    ] = None,
    root: Annotated[Path | None, _option("--root", "DIR", "Where evalgate.yaml goes. By default, here.")] = None,
) -> None:
    """Set up a task, a policy, a first comparison and a workflow from your own files.

    It works out the rest, asks where it cannot know, and overwrites nothing. In a project, it adds a task.

    Example: evalgate init --cases labels.csv --candidate results.jsonl --judge prompts/judge.md
    """
    from evalgate.commands.progress import RunDisplay
    from evalgate.init.request import Request, name_the_flags
    from evalgate.init.start import start
    from evalgate.init.summary import summary
    from evalgate.init.thresholds import single_threshold

    _check_results(candidate, command, fields, texts)
    cuts = [cut for cut in (fail_below, fail_from) if cut is not None]
    _check_numbers(cuts, scale)
    if group and no_group:
        raise invalid("usage", "`--group` and `--no-group` contradict each other.", "Keep one.")
    columns = dict(map(_pair, mapped or ()))
    if group or no_group:
        columns["group"] = group or ""
    if mapped_id := columns.pop("id", None):
        id_columns = id_columns or [mapped_id]
    request = Request(
        cases=cases,
        candidate=candidate or cases,
        run=command,
        fields=fields or (),
        jobs=jobs,
        baseline=baseline,
        pool=pool,
        judge=judge or (),
        model=model or None,
        task=task,
        kind=kind,
        labelled_by=labelled_by,
        reference=reference or (),
        column=column,
        baseline_column=baseline_column,
        columns=columns,
        id=id_columns or (),
        criteria=criteria or (),
        holdout=None if holdout is None else _share(holdout),
        chosen_blind=chosen_blind,
        words={"fail": fail or (), "pass": passing or (), "review": review or (), "error": error or ()},
        scale=scale,
        thresholds=single_threshold(cuts[0], low_fails=fail_from is None) if cuts else None,
        action=action,
        root=root,
        texts=texts,
        team_of_one=team_of_one,
    )
    schemas = {str(each): schema_text(each) for each in (SchemaKind.evalgate, SchemaKind.policy, SchemaKind.comparison)}
    has_terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
    started = start(request, _ask if has_terminal else name_the_flags, schemas, RunDisplay())
    for heading, sentences in summary(started).items():
        show([Heading(3, heading)])
        show([Bullets(list(sentences))])
        print()
    if started.ci:
        print(*(f"    {one_line(line)}" for line in started.ci.code_owners), sep="\n")


def _check_results(candidate: Path | None, command: str | None, fields: list[str] | None, texts: str | None) -> None:
    if bool(candidate) == bool(command):
        fix = "Give `--candidate FILE` for results that you have, or `--run COMMAND` to start the judge. Not both."
        raise invalid("usage", "`init` needs the results of today's judge.", fix)
    if fields and not command:
        raise invalid("usage", "`--field` is for a judge that evalgate starts.", "Add `--run COMMAND`, or remove it.")
    if command and texts == "hash":
        raise invalid("usage", "A judge cannot read hashes.", "With `--run`, leave out `--texts hash`.")


def _check_numbers(cuts: list[float], scale: tuple[float, float] | None) -> None:
    if len(cuts) > 1:
        raise invalid("usage", "`--fail-below` and `--fail-from` contradict each other.", "Keep one.")
    if not all(map(math.isfinite, [*cuts, *(scale or ())])):
        raise invalid("usage", "A threshold or a scale is not a number.", "Write numbers such as `2.5`.")
    if scale and (scale[0] >= scale[1] or any(not scale[0] <= cut <= scale[1] for cut in cuts)):
        raise invalid("usage", "`--scale` must run upward, and hold any threshold.", "Write the lowest score first.")


def _share(text: str) -> float:
    with suppress(ValueError):
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if 0 < share < 1:
            return share
    raise invalid("usage", f"{quote(text)} is not a share between 0% and 100%.", "Write it as `--holdout 60%`.")


def _pair(text: str) -> tuple[str, str]:
    key, equals, name = text.partition("=")
    if not equals:
        raise invalid(
            "usage", f"{quote(text)} is not a mapping.", "Write `--map KEY=COLUMN`, or `--map KEY=` for none."
        )
    return key.strip(), name.strip()


def _ask(question: "OpenChoice") -> int:
    options = {str(position): one_line(option) for position, option in enumerate(question.options, 1)}
    listed = (f"  {position}) {option}" for position, option in options.items())
    say(question.text, sys.stderr)
    print(*listed, "  q) stop. ", sep="\n", end="", file=sys.stderr)
    say(question.flags, sys.stderr)
    while (answer := str(typer.prompt("Choose", err=True)).strip().casefold()) != "q":
        for position, option in options.items():
            if answer in (position, option.casefold().partition(":")[0]):
                return int(position) - 1
    raise invalid("usage", question.text, question.flags)
