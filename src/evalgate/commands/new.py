from pathlib import Path
from typing import Annotated, Any

import typer

from evalgate.commands.shared import PinBaseOption, ReranOption, RootOption, TaskArgument, say
from evalgate.files import replacing
from evalgate.model.findings import invalid
from evalgate.model.text import command, quote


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
    waive: Annotated[str | None, typer.Option(metavar="REASON", help="Let the judge through unqualified.")] = None,
    expires: Annotated[str | None, typer.Option(metavar="DATE", help="When the waiver expires.")] = None,
    base: PinBaseOption = None,
    reran: ReranOption = False,
    root: RootOption = None,
) -> None:
    """Write and pin a comparison for the judge as it is now.

    Example: evalgate new refusal --candidate evidence/refusal/small.jsonl
    """
    from evalgate.change.drafting import choose_name, default_baseline, draft, inherited_columns, stored_path
    from evalgate.change.pinning import Pinner
    from evalgate.config.workspace import open_workspace

    if candidate is None and waive is None:
        raise invalid("usage", "A comparison needs results.", "Give `--candidate FILE`, or `--waive REASON`.")
    if expires and waive is None:
        raise invalid("usage", "Only a waiver expires.", "Add `--waive REASON`, or remove `--expires`.")
    with open_workspace(root) as workspace:
        project = workspace.load().valid()
        settings = project.terms(task).task
        pinner = Pinner.against(project, base)
        new: dict[str, Any] = {"path": stored_path(project, candidate)} if candidate else {}
        columns = inherited_columns(project, task, new["path"]) if candidate else {}
        if column:
            columns["score" if settings.judge and settings.judge.thresholds else settings.kind] = column
        new |= {"columns": columns} if columns else {}
        old = {"path": stored_path(project, baseline)} if baseline else None
        if candidate and not (baseline or no_baseline or systems):
            old = default_baseline(pinner, task, new["path"] if phase in (None, "qualification") else None)
        name = choose_name(pinner, name, new.get("path"))
        keys = {
            "task": task,
            "decision": decision,
            "purpose": "system_comparison" if systems else None,
            "phase": phase,
            "waiver": None if waive is None else {"reason": waive} | ({"expires": expires} if expires else {}),
            "candidate": new,
            "baseline": old,
        }
        content = draft(pinner, name, keys, reran)
    file = f"comparisons/{name}.yaml"
    with replacing(project.path(file)) as stream:
        stream.write(content)
    against = f", against {quote(old['path'])}" if old else ", with no baseline" if candidate else ""
    say(f"Wrote {quote(file)}{against}.")
    say(f"Next: run {command('evalgate', 'check', name)}, and commit it{' with the results' if candidate else ''}.")
