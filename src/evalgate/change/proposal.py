"""A change as two versions of the project: the base's, and what merging would make of it."""

import posixpath
from contextlib import suppress
from functools import cached_property
from itertools import product

from msgspec import Struct, structs

from evalgate.config.load import load_config
from evalgate.config.workspace import Project, Workspace
from evalgate.git.folder import Folder, OutsideError
from evalgate.git.history import merge_base, named_commit
from evalgate.git.merged import MergedTree
from evalgate.git.tree import CommitTree, Tree
from evalgate.model.comparison import Arm, Comparison, Pin
from evalgate.model.config import SETTINGS_FILE, Config, Origin, Record
from evalgate.model.fields import as_list
from evalgate.model.findings import errors, invalid
from evalgate.model.task import Settings, Task
from evalgate.model.text import quote


class Proposal(Struct, frozen=True, dict=True):
    base: Project
    head: Project
    base_commit: str
    merge_base: str
    # From the top of the repository.
    changed: set[str]

    @property
    def is_moved(self) -> bool:
        return self.base.folder.root != self.head.folder.root

    @cached_property
    def successors(self) -> dict[str, str]:
        """What each of the base's tasks is called after the change. A deleted task has no entry."""
        old, new = self.base.config.settings.tasks, self.head.config.settings.tasks
        successors = {name: name for name in old if name in new}
        gone, added = [name for name in old if name not in new], [name for name in new if name not in old]
        # The likest pairs first, so that a deleted task cannot take the place of a renamed one.
        for name, other in sorted(product(gone, added), key=lambda pair: -_likeness(old[pair[0]], new[pair[1]])):
            is_free = name not in successors and other not in successors.values()
            if is_free and (_likeness(old[name], new[other]) or len(gone) == len(added) == 1):
                successors[name] = other
        return successors

    def predecessor(self, task: str) -> str | None:
        return next((old for old, new in self.successors.items() if new == task), None)

    def touches(self, path: str) -> bool:
        """Whether the change edits what the head reads at this path, or a link on the way there."""
        with suppress(OutsideError):
            folder = self.head.folder
            resolved = folder.resolve(path)
            before = Folder(self.base.folder.tree, folder.root).resolve(path)
            return resolved != before or resolved in self.changed
        return True

    def is_edited(self, record: Record) -> bool:
        """A record that only follows its task's new name or folder is still the same record."""
        old = self.base.config.records.get(record.name)
        if old is None or not self.is_same(old, record):
            return True
        is_carried = self.is_moved or old.comparison.task != record.comparison.task
        return not is_carried and self.head.folder.locate(record.origin.file) in self.changed

    def is_same(self, old: Record, new: Record) -> bool:
        if old.comparison == new.comparison and not self.is_moved:
            return True
        if self.successors.get(old.comparison.task) != new.comparison.task:
            return False
        return _portable(old.comparison) == _portable(new.comparison)

    def in_scope(self, record: Record) -> bool:
        if self.is_edited(record):
            return True
        task = self.head.config.settings.tasks.get(record.comparison.task)
        files: list[tuple[str | None, Pin]] = [(arm.path, arm) for arm in record.comparison.arms.values()]
        files.append((task.cases if task else None, record.comparison.cases))
        return any(path and not (pin.rev or pin.blob) and self.touches(path) for path, pin in files)


def _likeness(old: Task, new: Task) -> int:
    old_files, new_files = (set(as_list(task.judge.files if task.judge else None)) for task in (old, new))
    return 4 * bool(old_files & new_files) + 2 * (old.cases == new.cases) + (old.policy == new.policy)


def _portable(comparison: Comparison) -> Comparison:
    """Without the task's name, and the paths that a blob pin makes irrelevant."""

    def portable(arm: Arm) -> Arm:
        return structs.replace(arm, path=None) if arm.blob else arm

    return structs.replace(comparison, task="", **{str(role): portable(arm) for role, arm in comparison.arms.items()})


def open_proposal(workspace: Workspace, revision: str) -> Proposal:
    tree, repo = workspace.tree, workspace.tree.repo
    base_commit = named_commit(repo, revision, "--base")
    head_commit = tree.commit if isinstance(tree, CommitTree) else repo.commit("HEAD")
    ancestor = head_commit and merge_base(repo, base_commit, head_commit)
    if ancestor is None:
        message = f"This change shares no history with {quote(revision)}."
        raise invalid("usage", message, "Name the branch that it will merge into.")
    base_tree = CommitTree(repo, base_commit)
    merged = MergedTree(base_tree, tree, ancestor)
    settings_files = sorted(path for path in merged.changed if posixpath.basename(path) == SETTINGS_FILE)
    base_folder, head_folder = workspace.find(base_tree), workspace.find(merged)
    if base_folder and not merged.kind(base_folder.locate(SETTINGS_FILE)):
        # It left this place, so the file found instead, further up, may be another project's.
        head_folder = _only_in(merged, base_tree, settings_files)
    elif head_folder and not base_tree.kind(head_folder.locate(SETTINGS_FILE)):
        base_folder = _only_in(base_tree, merged, settings_files) or base_folder
    elif head_folder is None:
        raise workspace.not_found()
    root = next(folder.root for folder in (head_folder, base_folder) if folder)
    head, base = _load(head_folder, Folder(merged, root)), _load(base_folder, Folder(base_tree, root))
    return Proposal(_mended(base, head), head, base_commit, ancestor, merged.changed)


def _only_in(tree: Tree, other: Tree, paths: list[str]) -> Folder | None:
    return next(
        (Folder(tree, posixpath.dirname(path)) for path in paths if tree.kind(path) and not other.kind(path)), None
    )


def _load(folder: Folder | None, otherwise: Folder) -> Project:
    return (
        Project(folder, load_config(folder))
        if folder
        else Project(otherwise, Config(Settings(1, {}), Origin(SETTINGS_FILE)))
    )


def _mended(base: Project, head: Project) -> Project:
    """What the base cannot say, the change says for it. Its judges' files stay protected that way."""
    old, new = base.config, head.config
    flawed = {item.file for item in errors(old.findings)}
    if not flawed:
        return base
    settings = old.settings
    if SETTINGS_FILE in flawed:
        is_lost = not settings.tasks and not settings.approval_stages
        declared = {name: task for name, task in new.settings.tasks.items() if ("tasks", name) in old.origin.positions}
        settings = new.settings if is_lost else structs.replace(settings, tasks=declared | settings.tasks)
    policies = dict(old.policies)
    for name, task in settings.tasks.items():
        repaired = new.settings.tasks.get(name, task).policy
        if task.policy not in policies and (policy := old.policies.get(repaired) or new.policies.get(repaired)):
            policies[task.policy] = policy
    return Project(base.folder, structs.replace(old, settings=settings, policies=policies))
