from pathlib import Path
from typing import Annotated

import typer

from evalgate.commands.pin import write_comparisons
from evalgate.commands.shared import PinBaseOption, ReranOption, RootOption, TaskArgument


def run(
    task: TaskArgument,
    candidate: Annotated[Path | None, typer.Option(metavar="FILE", help="The new judge's results.")] = None,
    name: Annotated[str | None, typer.Option(help="The comparison's name. By default, the candidate file's.")] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The active judge's results. By default, its stored ones.")
    ] = None,
    no_baseline: Annotated[bool, typer.Option("--no-baseline", help="Compare with nothing.")] = False,
    column: Annotated[str | None, typer.Option(help="The candidate file's column with the judge's answer.")] = None,
    decision: Annotated[str | None, typer.Option(help="What is being decided, for reviewers.")] = None,
    phase: Annotated[str | None, typer.Option(help="development, calibration or shadow, for advice only.")] = None,
    systems: Annotated[bool, typer.Option("--systems", help="Compare two applications under one judge.")] = False,
    waive: Annotated[
        str | None, typer.Option(metavar="REASON", help="Ask to merge the judge without proof, for this reason.")
    ] = None,
    expires: Annotated[str | None, typer.Option(metavar="DATE", help="When the waiver expires.")] = None,
    base: PinBaseOption = None,
    reran: ReranOption = False,
    root: RootOption = None,
) -> None:
    """Write and pin a comparison for the judge as it is now.

    Example: evalgate new refusal --candidate evidence/refusal/small.jsonl
    """
    from evalgate.records.writing import NewRequest, new_comparison

    request = NewRequest(
        task=task,
        candidate=candidate,
        name=name,
        baseline=baseline,
        no_baseline=no_baseline,
        column=column,
        decision=decision,
        phase=phase,
        systems=systems,
        waive=waive,
        expires=expires,
        reran=reran,
    )
    write_comparisons(root, base, lambda pinner: new_comparison(pinner, request))
