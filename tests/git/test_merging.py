"""A branch that is behind is read as `git merge` would leave it, whether its edits are committed or not."""

import shutil
import subprocess
from contextlib import closing

import pytest
from scenario import set_up
from support import Repo, evalgate_process

from evalgate.git import history
from evalgate.git.merged import MergedTree
from evalgate.git.repo import Repo as Git
from evalgate.git.tree import CommitTree
from evalgate.git.working import working_tree

LINES = "".join(f"Line {number}\n" for number in range(1, 10))
TWO, EIGHT = LINES.replace("2", "two"), LINES.replace("8", "eight")
every_head = pytest.mark.parametrize("head", ["commit", "working", "uncommitted"])


def edit(repo, files):
    for name, content in files.items():
        if content is None:
            (repo.path / name).unlink()
        else:
            repo.write(name, content)


def diverge(repo, ancestor, on_base, on_head):
    """Leaves the head's edits uncommitted, on the branch `side`."""
    edit(repo, ancestor)
    repo.commit()
    edit(repo, on_base)
    repo.commit()
    repo.git("switch", "-qc", "side", "HEAD~")
    edit(repo, on_head)


def files_of(tree, folder=""):
    for name in tree.children(folder):
        path = f"{folder}/{name}".lstrip("/")
        yield from files_of(tree, path) if tree.kind(path) == "folder" else [path]


def own_files(repo):
    return {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()}


def merged(repo, head):
    """The changed paths, and each file's id and text. Finding them must leave the repository as it was."""
    if head != "uncommitted":
        repo.commit()
    before = own_files(repo)
    with closing(Git(repo.path)) as git:
        base, tip = git.commit("main"), git.commit("HEAD")
        side = CommitTree(git, tip) if head == "commit" else working_tree(git)
        tree = MergedTree(CommitTree(git, base), side, history.merge_base(git, base, tip))
        paths = list(files_of(tree))
        ids = dict(zip(paths, tree.object_ids(paths), strict=True))
        texts = {path: tree.read(path, 1000).decode() for path in paths}
    assert own_files(repo) == before
    return tree.changed, ids, texts


def assert_merged_as_git_does(repo, head):
    changed, ids, texts = merged(repo, head)
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-edit", "side")
    assert ids == {line.split()[3]: line.split()[2] for line in repo.git("ls-tree", "-r", "HEAD").splitlines()}
    assert changed == set(repo.git("diff", "--name-only", "--no-renames", "HEAD~", "HEAD").split())
    return texts


@every_head
@pytest.mark.parametrize("kind", ["plain", "CRLF file", "CRLF blob", "union", "ident"])
def test_a_file_that_both_sides_edited_is_merged_as_git_does(repo, kind, head):
    text = LINES.replace("\n", "\r\n") if kind == "CRLF blob" else f"$Id$\n{LINES}"
    sides = (text + "a\n", text + "b\n") if kind == "union" else (text.replace("2", "two"), text.replace("8", "eight"))
    attributes = {"union": "p merge=union", "ident": "p ident"}.get(kind, "")
    saved = sides[1].replace("\n", "\r\n") if kind == "CRLF file" else sides[1]
    saved = saved.replace("$Id$", "$Id: 12 $") if kind == "ident" else saved
    diverge(repo, {".gitattributes": attributes, "p": text}, {"p": sides[0]}, {"p": saved, "new": "n"})
    repo.git("config", "core.autocrlf", {"CRLF file": "true", "CRLF blob": "input"}.get(kind, "false"))
    assert_merged_as_git_does(repo, head)


@every_head
@pytest.mark.parametrize("mover", ["base", "head"])
def test_an_edit_follows_a_file_that_the_other_side_moved(repo, mover, head):
    moved, edited = {"old": None, "in/new": TWO}, {"old": EIGHT}
    diverge(repo, {"old": LINES}, *((moved, edited) if mover == "base" else (edited, moved)))
    assert assert_merged_as_git_does(repo, head) == {"in/new": TWO.replace("8", "eight")}


@every_head
@pytest.mark.parametrize("undone", ["a", "b"])
def test_no_one_of_two_merge_bases_can_hide_a_change(repo, undone, head):
    diverge(repo, {"a": "old", "b": "old"}, {"a": "new"}, {"b": "new"})
    second = repo.commit()
    repo.git("merge", "-q", "--no-edit", "main")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-edit", second)
    repo.git("switch", "-q", "side")
    repo.write(undone, "old")
    assert assert_merged_as_git_does(repo, head) == {"a": "new", "b": "new", undone: "old"}


@pytest.mark.parametrize("head", ["commit", "uncommitted"])
def test_in_a_conflict_the_heads_version_stands(repo, head):
    ancestor = {"both": "0", "kept": "1", "dropped": "2", "moved": LINES}
    on_base = {"both": "base", "kept": None, "dropped": "base", "added": "base", "moved": None, "there": TWO}
    on_head = {"both": "head", "kept": "head", "dropped": None, "added": "head", "moved": LINES.replace("2", "II")}
    diverge(repo, ancestor, on_base, on_head)
    changed, _, texts = merged(repo, head)
    assert texts == {"both": "head", "kept": "head", "added": "head", "there": on_head["moved"]}
    assert changed == {*texts, "dropped"}


@pytest.mark.parametrize("setting", ["merge.renames=false", "diff.renames=false", "merge.default=binary"])
def test_the_users_settings_change_no_merge(repo, setting):
    diverge(repo, {"old": LINES}, {"old": None, "new": TWO}, {"old": EIGHT})
    repo.git("config", *setting.split("="))
    assert merged(repo, "uncommitted")[2] == {"new": TWO.replace("8", "eight")}


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_a_merge_in_each_format_of_repository(tmp_path, option):
    if subprocess.run(["git", "init", "-q", "-b", "main", option, tmp_path], capture_output=True).returncode:
        pytest.skip(f"this Git has no {option}")
    repo = Repo(tmp_path)
    diverge(repo, {"old": LINES, "both": "0"}, {"old": None, "new": TWO, "both": "1"}, {"old": EIGHT, "both": "2"})
    for head in ("uncommitted", "commit"):
        assert merged(repo, head)[2] == {"new": TWO.replace("8", "eight"), "both": "2"}


def test_a_merge_in_a_shallow_clone(repo, tmp_path):
    repo.commit()
    diverge(repo, {"p": LINES}, {"p": TWO}, {"p": EIGHT})
    repo.commit()
    clone = repo.clone(tmp_path / "clone", "--depth=2", "--no-single-branch")
    clone.git("branch", "main", "origin/main")
    assert clone.git("rev-parse", "--is-shallow-repository") == "true"
    assert assert_merged_as_git_does(clone, "commit") == {"p": TWO.replace("8", "eight")}


def test_a_git_that_cannot_merge_is_no_decision(repo, tmp_path, monkeypatch):
    set_up(repo)
    diverge(repo, {"p": LINES}, {"p": TWO}, {"p": EIGHT})
    old_git = tmp_path / "bin/git"
    old_git.parent.mkdir()
    old_git.write_text(
        '#!/bin/sh\ncase "$*" in version) echo git version 2.34.1; exit;; *merge-tree*) exit 129;; esac\n'
        f'exec "{shutil.which("git")}" "$@"\n'
    )
    old_git.chmod(0o755)
    monkeypatch.setattr("git.Git.GIT_PYTHON_GIT_EXECUTABLE", str(old_git))
    done = repo.run("check", "--base", "main")
    assert done.status == 5
    assert "Git 2.34 cannot work out their merge. Install Git 2.38" in done.err


def test_without_git_a_new_process_says_so(tmp_path):
    done = evalgate_process("validate", cwd=tmp_path, env={"PATH": str(tmp_path)})
    assert (done.status, done.err) == (5, "evalgate: Git was not found. Install it, and put it on the PATH.\n")


def test_a_merge_in_a_clone_without_blobs(repo, tmp_path):
    repo.git("config", "uploadpack.allowFilter", "true")
    diverge(repo, {"old": LINES}, {"old": None, "new": TWO}, {"old": EIGHT})
    repo.commit()
    clone = repo.clone(tmp_path / "clone", "--filter=blob:none")
    clone.git("branch", "main", "origin/main")
    assert assert_merged_as_git_does(clone, "commit") == {"new": TWO.replace("8", "eight")}


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_lfs_content_is_read_from_either_side_of_a_merge(repo):
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.csv")
    diverge(repo, {"p": LINES, "a.csv": "0", "b.csv": "0"}, {"p": TWO, "a.csv": "base"}, {"p": EIGHT, "b.csv": "head"})
    repo.commit()
    with closing(Git(repo.path)) as git:
        for head in (CommitTree(git, git.commit("HEAD")), working_tree(git)):
            tree = MergedTree(CommitTree(git, git.commit("main")), head, git.commit("HEAD~"))
            for path, content in {"a.csv": b"base", "b.csv": b"head"}.items():
                with tree.source(path, path).open() as stream:
                    assert stream.read() == content


@pytest.mark.parametrize("head", ["commit", "uncommitted"])
def test_a_file_and_a_folder_may_trade_places(repo, head):
    diverge(repo, {"p": LINES, "x": "file", "y/in": "deep"}, {"p": TWO}, {"p": EIGHT, "x": None, "y/in": None})
    (repo.path / "y").rmdir()
    edit(repo, {"x/in": "now deep", "y": "now a file"})
    assert assert_merged_as_git_does(repo, head).keys() == {"p", "x/in", "y"}
