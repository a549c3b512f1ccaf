"""Merges with Git itself. What that writes goes to a temporary folder, and never into the user's repository."""

import os
import tempfile
from pathlib import Path

from evalgate.git import command
from evalgate.git.command import failure, settings
from evalgate.git.index import ON_A_COPY
from evalgate.git.repo import Repo
from evalgate.model.findings import SurroundingsError

_LEAST_GIT = (2, 38)
# The result must not depend on who asks. A new file stays where it was put, even if the other side moved its folder.
_MERGING = settings(
    "merge.renames=true",
    "merge.renameLimit=7000",
    "merge.directoryRenames=false",
    "merge.renormalize=false",
    "merge.default=text",
)
# Nothing here is kept, so compressing it would only cost time.
_STORING = (*ON_A_COPY, *settings("core.compression=0", "core.looseCompression=0", "core.safecrlf=false"))
_AUTHOR = {f"GIT_{role}_{part}": "evalgate" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
_ANCESTOR_STAGE, _HEAD_STAGE = "1", "3"


def open_scratch(repo: Repo) -> Repo:
    """The same repository, with an index and a place for new objects of its own. It is closed with `repo`."""
    folder = Path(repo.on_close.enter_context(tempfile.TemporaryDirectory()))
    own_objects = repo.top / repo.run("rev-parse", "--git-path", "objects").removesuffix("\n")
    objects = folder / "objects"
    (objects / "info").mkdir(parents=True)
    (objects / "info/alternates").write_bytes(os.fsencode(own_objects) + b"\n")
    return repo.with_variables({"GIT_OBJECT_DIRECTORY": str(objects), "GIT_INDEX_FILE": str(folder / "index")})


def _update_index(scratch: Repo, lines: list[str], *options: str) -> None:
    if lines:
        given = os.fsencode("\0".join(lines) + "\0")
        scratch.run(*_STORING, "update-index", "-z", *options, given=given)


def commit_edits(scratch: Repo, parent: str, written: list[str], deleted: list[str]) -> str:
    """The commit that the user would make of these paths of the working copy."""
    scratch.run(*_STORING, "read-tree", parent)
    _update_index(scratch, deleted, "--force-remove", "--stdin")
    _update_index(scratch, written, "--add", "--replace", "--stdin")
    tree = scratch.run(*_STORING, "write-tree").strip()
    return scratch.run("commit-tree", "--no-gpg-sign", "-p", parent, "-m", "Edits", tree, variables=_AUTHOR).strip()


def merge(scratch: Repo, base: str, head: str) -> str:
    """The id of the merged tree. Where the two commits conflict, the head's version stands."""
    status, out, error = scratch.attempt(*_MERGING, "merge-tree", "--write-tree", "-z", "--no-messages", base, head)
    # Status 1 means a conflict, but also some failures, which print no tree.
    if status > 1 or not out or b"error: " in error:
        _refuse_old_git()
        raise failure(("merge-tree",), error)
    tree, *conflicts = os.fsdecode(out).rstrip("\0").split("\0")
    if not conflicts:
        return tree
    return _take_the_heads_side(scratch, tree, conflicts)


def _refuse_old_git() -> None:
    installed = command.version()[:2]
    if installed < _LEAST_GIT:
        raise SurroundingsError(
            f"This branch is behind its base, and Git {installed[0]}.{installed[1]} cannot work out their merge. "
            "Install Git 2.38 or later, or merge the base into this branch."
        )


def _take_the_heads_side(scratch: Repo, tree: str, conflicts: list[str]) -> str:
    """Each conflict is one version of a path: `MODE ID STAGE<tab>PATH`. A path's ancestor comes before its head."""
    entries = {}
    for conflict in conflicts:
        description, _, path = conflict.partition("\t")
        mode, object_id, stage = description.split()
        if stage == _ANCESTOR_STAGE:
            # Mode 0 deletes the path. That stands if no version of the head's follows.
            entries[path] = f"0 {object_id}\t{path}"
        elif stage == _HEAD_STAGE:
            entries[path] = f"{mode} {object_id}\t{path}"
    scratch.run(*_STORING, "read-tree", tree)
    _update_index(scratch, list(entries.values()), "--index-info")
    return scratch.run(*_STORING, "write-tree").strip()
