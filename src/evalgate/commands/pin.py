from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalgate.commands.shared import PinBaseOption, ReranOption, RootOption, say
from evalgate.files import replacing

if TYPE_CHECKING:
    from evalgate.records.pin import Pinner
    from evalgate.records.writing import Writing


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
    from evalgate.records.writing import pin_comparisons

    write_comparisons(root, base, lambda pinner: pin_comparisons(pinner, names or [], reran))


def write_comparisons(root: Path | None, base: str | None, work_out: Callable[["Pinner"], "Writing"]) -> None:
    from evalgate.config.workspace import open_workspace
    from evalgate.records.pin import Pinner

    with open_workspace(root) as workspace:
        project = workspace.load().valid()
        writing = work_out(Pinner.against(project, base))
    for file, content in writing.files.items():
        with replacing(project.path(file)) as stream:
            stream.write(content)
    for sentence in writing.sentences:
        say(sentence)
