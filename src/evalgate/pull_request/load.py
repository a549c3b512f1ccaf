"""Finds the project in the base and in the merge, also when the change moves it."""

import posixpath

from evalgate.config.load import load_config
from evalgate.config.workspace import Project, Workspace
from evalgate.git.folder import Folder
from evalgate.git.history import merge_base, named_commit
from evalgate.git.merged import MergedTree
from evalgate.git.tree import CommitTree, Tree
from evalgate.model.config import SETTINGS_FILE, Config, Origin
from evalgate.model.findings import invalid
from evalgate.model.task import Settings
from evalgate.model.text import quote
from evalgate.pull_request.change import Change
from evalgate.pull_request.repair import with_sound_base


def load_change(workspace: Workspace, revision: str) -> Change:
    tree, repo = workspace.tree, workspace.tree.repo
    base_commit = named_commit(repo, revision, "--base")
    head_commit = tree.commit if isinstance(tree, CommitTree) else repo.commit("HEAD")
    ancestor = merge_base(repo, base_commit, head_commit) if head_commit else None
    if head_commit is None or ancestor is None:
        message = f"This change shares no history with {quote(revision)}."
        raise invalid("usage", message, "Name the branch that it will merge into.")

    base_tree = CommitTree(repo, base_commit)
    merged = MergedTree(base_tree, tree, ancestor)
    base_folder, head_folder = _find_folders(workspace, base_tree, merged)
    root = next(folder.root for folder in (head_folder, base_folder) if folder)
    change = Change(
        base=_load(base_folder, Folder(base_tree, root)),
        head=_load(head_folder, Folder(merged, root)),
        base_revision=revision,
        base_commit=base_commit,
        head_commit=head_commit,
        merge_base=ancestor,
        changed=merged.changed,
    )
    return with_sound_base(change)


def _find_folders(workspace: Workspace, base: Tree, merged: MergedTree) -> tuple[Folder | None, Folder | None]:
    edited_settings = sorted(path for path in merged.changed if posixpath.basename(path) == SETTINGS_FILE)
    base_folder, head_folder = workspace.find(base), workspace.find(merged)
    if base_folder and not merged.kind(base_folder.locate(SETTINGS_FILE)):
        # It left this place, so the file found instead, further up, may be another project's.
        return base_folder, _only_in(merged, base, edited_settings)
    if head_folder is None:
        raise workspace.not_found()
    if not base.kind(head_folder.locate(SETTINGS_FILE)):
        return _only_in(base, merged, edited_settings) or base_folder, head_folder
    return base_folder, head_folder


def _only_in(tree: Tree, other: Tree, paths: list[str]) -> Folder | None:
    for path in paths:
        if tree.kind(path) and not other.kind(path):
            return Folder(tree, posixpath.dirname(path))
    return None


def _load(folder: Folder | None, otherwise: Folder) -> Project:
    if folder is None:
        return Project(otherwise, Config(Settings(1, {}), Origin(SETTINGS_FILE)))
    return Project(folder, load_config(folder))
