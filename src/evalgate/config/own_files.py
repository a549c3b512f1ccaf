"""Keeps a command's output from replacing the files that a project is made of."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from evalgate.config.workspace import Project, open_workspace
from evalgate.git.folder import OutsideError
from evalgate.model.config import SETTINGS_FILE
from evalgate.model.fields import as_list
from evalgate.model.findings import InvalidInputError, SurroundingsError, invalid
from evalgate.model.task import labels_path
from evalgate.model.text import quote

Purpose = Literal["cases", "results", "other"]


def refuse_overwriting(target: Path, root: Path | None = None, may_replace: Collection[Purpose] = ()) -> None:
    """Looks at the project that the command works in, and at any project that the file lies in."""
    start = (root or Path()).resolve()
    for folder in dict.fromkeys([start, *start.parents, *target.resolve().parents]):
        if not (folder / SETTINGS_FILE).is_file():
            continue
        for path, purpose, description in _own_files(folder):
            if purpose not in may_replace and path.exists() and path.samefile(target):
                message = f"Writing {quote(target)} would overwrite {description}."
                raise invalid("usage", message, "Give the output another name.")


def _own_files(root: Path) -> list[tuple[Path, Purpose, str]]:
    files = []
    # `score` and `import` must work without Git, and beside a project that cannot be read.
    with suppress(InvalidInputError, SurroundingsError), open_workspace(root) as workspace:
        project = workspace.load()
        for pattern, purpose, description in _named_files(project):
            with suppress(OutsideError):
                # Git may ignore the file, and then only its plain path finds it.
                matches = [pattern, *project.folder.match(pattern)]
                files += [(project.path(file), purpose, description) for file in matches]
    return files


def _named_files(project: Project) -> Iterator[tuple[str, Purpose, str]]:
    yield SETTINGS_FILE, "other", "the project's settings"
    for file in project.config.policy_files.values():
        yield file, "other", "a policy"
    for name, task in project.config.settings.tasks.items():
        yield task.cases, "cases", f"the cases of the task {quote(name)}"
        if task.pool:
            yield task.pool, "other", f"the pool of the task {quote(name)}"
            yield labels_path(task.pool), "other", f"the pool's labels of the task {quote(name)}"
        if task.audit.history:
            yield task.audit.history, "other", f"the history of the task {quote(name)}"
        entries = [*as_list(task.judge.files), *task.judge.links] if task.judge else []
        for entry in entries:
            for pattern in {entry, entry.partition("#")[0]}:
                yield pattern, "other", f"a file of the judge of {quote(name)}"
    for record in project.config.records.values():
        yield record.origin.file, "other", "a comparison"
        for arm in record.comparison.arms.values():
            if arm.path:
                yield arm.path, "results", f"the results of the comparison {quote(record.name)}"
