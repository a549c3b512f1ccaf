from typing import Annotated

import typer

from evalgate.commands.shared import PinBaseOption, ReranOption, RootOption, say
from evalgate.files import replacing
from evalgate.model.text import quote


def run(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="By default, the new, edited and unpinned ones.")
    ] = None,
    base: PinBaseOption = None,
    reran: ReranOption = False,
    root: RootOption = None,
) -> None:
    """Write the pins and fingerprints of comparisons. Comments and layout stay.

    Example: evalgate pin smaller-model
    """
    from evalgate.config.pins import with_pins
    from evalgate.config.workspace import open_workspace
    from evalgate.records.pin import Pinner
    from evalgate.records.untracked import untracked_notice

    with open_workspace(root) as workspace:
        project = workspace.load().valid()
        pinner = Pinner.against(project, base)
        records = list(map(project.record, names) if names else pinner.open_records())
        # Nothing is written until every file has worked out.
        stored = {record.origin.file: project.path(record.origin.file).read_bytes() for record in records}
        edited = {r.origin.file: with_pins(stored[r.origin.file], r, pinner.pin(r, reran)) for r in records}
        tasks = dict.fromkeys(record.comparison.task for record in records)
        notices = [notice for task in tasks for notice in untracked_notice(pinner.base, project, task)]
    for file, content in edited.items():
        if content != stored[file]:
            with replacing(project.path(file)) as stream:
                stream.write(content)
        say(f"{'Pinned' if content != stored[file] else 'Already pinned:'} {quote(file)}")
    for notice in notices:
        say(notice)
    if not records:
        say("No comparison is new, edited or unpinned. To pin a merged one again, name it.")
