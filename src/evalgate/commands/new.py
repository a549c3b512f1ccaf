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
    from evalgate.config.workspace import open_workspace
    from evalgate.records.active import active_fingerprint
    from evalgate.records.draft import (
        choose_name,
        default_baseline,
        draft,
        inherited_columns,
        open_qualifications,
        stored_path,
        with_waiver,
    )
    from evalgate.records.pin import Pinner
    from evalgate.records.untracked import untracked_notice

    if candidate is None and waive is None:
        raise invalid("usage", "A comparison needs results.", "Give `--candidate FILE`, or `--waive REASON`.")
    if expires and waive is None:
        raise invalid("usage", "Only a waiver expires.", "Add `--waive REASON`, or remove `--expires`.")
    waiver = None if waive is None else {"reason": waive} | ({"expires": expires} if expires else {})

    with open_workspace(root) as workspace:
        project = workspace.load().valid()
        settings = project.terms(task).task
        pinner = Pinner.against(project, base)
        files: dict[str, bytes] = {}
        told: list[str] = []

        # Left as they are, the branch's own qualifications would each still have to pass.
        tried = open_qualifications(pinner, task) if waiver and phase in (None, "qualification") else []
        for record in tried:
            files[record.origin.file] = with_waiver(project, record, waiver or {})
            told.append(f"Added the waiver to {quote(record.origin.file)}.")
        fingerprint = active_fingerprint(project, task)
        covering = [record for record in tried if record.comparison.candidate.fingerprint == fingerprint]

        if covering and candidate is None:
            name = covering[0].name
        else:
            new: dict[str, Any] = {}
            old = {"path": stored_path(project, baseline)} if baseline else None
            if candidate:
                new["path"] = stored_path(project, candidate)
                project.folder.hash_together([new["path"], settings.cases])
                columns = inherited_columns(project, task, new["path"])
                if column:
                    columns["score" if settings.judge and settings.judge.thresholds else settings.kind] = column
                if columns:
                    new["columns"] = columns
                if not (baseline or no_baseline or systems):
                    old = default_baseline(pinner, task, new["path"] if phase in (None, "qualification") else None)
            name = choose_name(pinner, name, new.get("path"))
            keys = {
                "task": task,
                "decision": decision,
                "purpose": "system_comparison" if systems else None,
                "phase": phase,
                "waiver": waiver,
                "candidate": new,
                "baseline": old,
            }
            file = f"comparisons/{name}.yaml"
            files[file] = draft(pinner, name, keys, reran)
            against = f", against {quote(old['path'])}" if old else ", with no baseline" if candidate else ""
            told.append(f"Wrote {quote(file)}{against}.")
        told += untracked_notice(pinner.base, project, task)

    # Nothing is written until every file has worked out.
    for file, content in files.items():
        with replacing(project.path(file)) as stream:
            stream.write(content)
    for sentence in told:
        say(sentence)
    say(f"Next: run {command('evalgate', 'check', name)}, and commit it{' with the results' if candidate else ''}.")
