"""Files that count as part of the judge here, and will be missing in CI unless they are committed."""

import re

from evalgate.config.workspace import Project
from evalgate.git.versions import untracked
from evalgate.model.findings import invalid
from evalgate.model.text import listing
from evalgate.records.active import active_judge

_LEFTOVER = re.compile(r".*(~|\.(bak|old|orig|rej|sw[a-p]|tmp|pyc))|(.*/)?(#.*#|\.DS_Store|Thumbs\.db)", re.IGNORECASE)


def _judge_files(project: Project, task: str) -> list[str]:
    """From the top of the repository."""
    judge = active_judge(project, task)
    if judge is None:
        return []
    folder = project.folder
    files = [folder.file(path) or folder.file(path.rpartition("#")[0]) for path in judge.contents]
    return [file for file in files if file]


def _untracked(project: Project, files: list[str]) -> list[str]:
    return [project.folder.relative(path) for path in untracked(project.folder.tree.repo, files)]


def refuse_leftovers(project: Project, task: str) -> None:
    """Before any results are bound to the fingerprint: deleting the file afterwards would make another judge."""
    suspects = [file for file in _judge_files(project, task) if _LEFTOVER.fullmatch(file)]
    if leftovers := _untracked(project, suspects):
        message = f"The judge's files include {listing(leftovers)}, which Git does not track and looks like a leftover."
        fix = "Delete it or add it to `.gitignore`, then repeat this command. If it belongs to the judge, `git add` it."
        raise invalid("usage", message, fix, project.config.origin.at("tasks", task, "judge", "files"))


def untracked_notice(base: Project | None, project: Project, task: str) -> list[str]:
    """Nothing for a judge that is only being adopted, since all its files may be new."""
    if base is None or task not in base.config.settings.tasks:
        return []
    files = _untracked(project, _judge_files(project, task))
    if not files:
        return []
    return [
        f"The judge includes {listing(files)}, which Git does not track yet. Commit that too, or CI sees another judge."
    ]
