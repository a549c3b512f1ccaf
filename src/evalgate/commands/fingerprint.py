from typing import Annotated

import typer

from evalgate.commands.shared import RootOption, TaskArgument
from evalgate.model.findings import invalid
from evalgate.model.text import quote


def run(
    task: TaskArgument,
    rev: Annotated[str | None, typer.Option(metavar="REV", help="Read this commit, not the working tree.")] = None,
    root: RootOption = None,
) -> None:
    """Print the fingerprint of a task's judge, to store with its results.

    Example: evalgate fingerprint refusal
    """
    from evalgate.config.workspace import open_workspace
    from evalgate.records.active import active_fingerprint

    with open_workspace(root, rev) as workspace:
        project = workspace.load().valid()
        terms = project.terms(task)
        if (fingerprint := active_fingerprint(project, task)) is None:
            fix = "Add `judge: {files: [PATH]}` to it."
            raise invalid("missing-key", f"The task {quote(task)} names no judge.", fix, terms.task_origin.at())
    print(fingerprint)
