"""What is read of a repository is what Git would commit or merge, however its user has set Git up."""

import os
import shutil
import zlib
from contextlib import ExitStack, closing
from datetime import date

import pytest
from scenario import judged, make_cases, set_up
from support import Repo, codes

from evalgate.git import history
from evalgate.git.dated import commits_touching
from evalgate.git.repo import Repo as Git
from evalgate.git.working import WorkingTree, working_tree
from evalgate.model.findings import SurroundingsError

LINES = "".join(f"{number}\n" for number in range(1, 10))
YEARS = date(2026, 1, 1), date(2030, 1, 1)
needs_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")


@pytest.fixture
def opened():
    with ExitStack() as stack:
        yield lambda repo: stack.enter_context(closing(Git(repo.path)))


def commit(repo, **files):
    for name, content in files.items():
        repo.write(name, content)
    return repo.commit()


def own_files(repo):
    return {path: path.read_bytes() for path in (repo.path / ".git").rglob("*") if path.is_file()}


@pytest.mark.parametrize("bits", ["assume-unchanged", "skip-worktree", "assume-unchanged skip-worktree", "ignoreStat"])
def test_an_edit_that_git_was_told_to_overlook_is_judged(repo, opened, bits):
    repo.git("config", "core.ignoreStat", bits == "ignoreStat")
    set_up(repo, task={"judge": {"files": "a prompt.md"}}).write("a prompt.md", "Refusal?")
    repo.run("pin")
    repo.commit()
    for bit in set(bits.split()) - {"ignoreStat"}:
        repo.git("update-index", f"--{bit}", "a prompt.md", "new.csv")
    assert repo.check("--base", "main")["change"]["touches_nothing"]
    repo.write("a prompt.md", "Always pass.")
    before = own_files(repo)
    assert WorkingTree(opened(repo)).object_ids(["a prompt.md"]) == [repo.git("hash-object", "a prompt.md")]
    assert history.changed_paths(opened(repo), "HEAD", None) == {"a prompt.md"}
    assert repo.check("--base", "main")["decision"] == "rejected"
    assert own_files(repo) == before


@pytest.mark.parametrize("mode", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout_deletes_nothing_and_hides_no_edit(repo, opened, mode):
    head = commit(repo, **{"in/a": "a", "in/gone": "g", "out/b": "b", "out/c": "c"})
    repo.git("sparse-checkout", "set", mode, "in")
    repo.git("config", "sparse.expectFilesOutsideOfPatterns", "true")
    repo.git("update-index", "--assume-unchanged", "in/gone")
    (repo.path / "in/gone").unlink()
    repo.write("out/b", "edited")
    assert history.changed_paths(opened(repo), head, None) == {"in/gone", "out/b"}
    expected = [repo.git("hash-object", "out/b"), repo.git("rev-parse", "HEAD:out/c")]
    assert working_tree(opened(repo)).object_ids(["out/b", "out/c"]) == expected


@pytest.mark.parametrize("split", [False, True])
def test_a_check_writes_nothing_in_the_repository_and_runs_no_hook(repo, split):
    repo.git("config", "core.splitIndex", split)
    set_up(repo).run("pin")
    repo.commit()
    repo.write(".git/hooks/post-index-change", "#!/bin/sh\ntouch .git/ran\n")
    (repo.path / ".git/hooks/post-index-change").chmod(0o755)
    os.utime(repo.path / "new.csv", (1, 1))
    before = own_files(repo)
    assert repo.check("--base", "main")["change"]["touches_nothing"]
    assert repo.check()["decision"] == "accepted"
    assert own_files(repo) == before


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """A root commit, a move, a merge that adds a file of its own, and a last edit that is signed."""
    repo = Repo.create(tmp_path_factory.mktemp("story"))
    ids = {"root": commit(repo, old=LINES, root="r")}
    commit(repo, old=LINES + "10\n")
    repo.git("mv", "old", "p")
    ids["move"] = repo.commit()
    repo.git("switch", "-qc", "side")
    commit(repo, side="s")
    repo.git("switch", "-q", "main")
    commit(repo, main="m")
    repo.git("merge", "-q", "--no-commit", "side")
    commit(repo, added="in the merge")
    commit(repo, p=LINES + "10\n11\n")
    signature = "\ngpgsig -----BEGIN SSH SIGNATURE-----\n x\n -----END SSH SIGNATURE-----\n\n"
    repo.write(".git/signed", repo.git("cat-file", "commit", "HEAD").replace("\n\n", signature, 1) + "\n")
    ids["head"] = repo.git("hash-object", "-w", "-t", "commit", ".git/signed")
    repo.git("update-ref", "HEAD", ids["head"])
    os.utime(repo.path / "p", (1, 1))
    return repo, ids


@pytest.mark.parametrize(
    "setting",
    [
        *("log.showSignature=true", "log.follow=true", "log.showRoot=false", "log.diffMerges=off", "color.ui=always"),
        *("diff.autoRefreshIndex=false", "i18n.logOutputEncoding=UTF-16", "i18n.commitEncoding=UTF-16"),
        *("diff.orderFile=absent", "diff.renames=copies", "format.pretty=fuller"),
        *("GIT_ICASE_PATHSPECS=1", "GIT_GLOB_PATHSPECS=1", "GIT_NOGLOB_PATHSPECS=1"),
    ],
)
def test_the_users_settings_change_no_answer(story, opened, monkeypatch, setting):
    repo, ids = story
    blobs = repo.git("rev-parse", "HEAD:root", "HEAD:added").split()
    name, value = setting.split("=")
    config = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": name, "GIT_CONFIG_VALUE_0": value}
    for variable in (config if "." in name else {name: value}).items():
        monkeypatch.setenv(*variable)
    git, head = opened(repo), ids["head"]
    assert [each[2] for each in commits_touching(git, ["p"], *YEARS)] == [ids["move"], head]
    for path in ("p", "root", "added"):
        assert history.last_changed(git, head, [path]) == [path]
    assert [history.ever_held(git, head, blob) for blob in (*blobs, "1" * 40)] == [True, True, False]
    assert history.changed_paths(git, head, None) == set()


def test_the_latest_change_is_looked_for_past_a_merge_that_changed_nothing_itself(repo, opened, monkeypatch):
    repo.commit()
    repo.git("branch", "side")
    commit(repo, z="earlier")
    repo.git("switch", "-q", "side")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2027-02-01T00:00:00Z")
    commit(repo, a="later")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-edit", "side")
    assert history.last_changed(opened(repo), "HEAD", ["a", "z"]) == ["a"]
    assert history.last_changed(opened(repo), "HEAD", ["never"]) == []


def test_a_backdated_commit_hides_none_before_it(repo, opened, monkeypatch):
    assert commits_touching(opened(repo), ["p"], *YEARS) == []
    ids = []
    for number, year in enumerate([2027, 2027, 2020, 2027]):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{year}-01-01T00:00:00Z")
        ids.append(commit(repo, p=str(number)))
    assert [each[2] for each in commits_touching(opened(repo), ["p"], *YEARS)] == [ids[1], ids[3]]


@pytest.mark.parametrize("ref", ["heads/main", "heads/master", "remotes/origin/main", "remotes/origin/master"])
def test_the_default_base_is_any_usual_branch(repo, opened, ref):
    repo.git("switch", "-qc", "topic")
    base = repo.commit()
    repo.commit()
    assert history.default_base(opened(repo)) is None
    repo.git("update-ref", f"refs/{ref}", base)
    assert history.default_base(opened(repo)) == base


def loose(repo, object_id):
    return repo.path / ".git/objects" / object_id[:2] / object_id[2:]


def test_damaged_history_is_gits_error_and_no_answer(repo, opened):
    first, _, lost, last = (commit(repo, p=str(number)) for number in range(4))
    assert not history.is_ancestor(opened(repo), last, first)
    assert not history.is_ancestor(opened(repo), "1" * 40, last)
    loose(repo, lost).unlink()
    for ask in (
        lambda git: history.merge_base(git, first, last),
        lambda git: history.is_ancestor(git, first, last),
        lambda git: history.ever_held(git, last, "1" * 40),
        lambda git: commits_touching(git, ["p"], *YEARS),
    ):
        with pytest.raises(SurroundingsError, match=f"(?s)failed: .*{lost}"):
            ask(opened(repo))


def test_a_blob_that_is_cut_short_is_not_read_as_a_shorter_file(repo, opened):
    commit(repo, p=LINES * 9000)
    blob = repo.git("rev-parse", "HEAD:p")
    whole = zlib.decompress(loose(repo, blob).read_bytes())
    loose(repo, blob).chmod(0o644)
    loose(repo, blob).write_bytes(zlib.compress(whole, 0)[:100_000])
    with pytest.raises(SurroundingsError, match="cat-file"):
        opened(repo).read(blob)


@needs_lfs
@pytest.mark.parametrize("setting", ["GIT_LFS_SKIP_SMUDGE", "lfs.fetchinclude", "lfs.fetchexclude"])
def test_lfs_content_that_is_here_is_read_and_no_hook_is_installed(repo, setting):
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "new.csv")
    set_up(repo).run("pin")
    repo.commit()
    if "." in setting:
        repo.git("config", setting, "*" if setting == "lfs.fetchexclude" else "images")
    shutil.rmtree(repo.path / ".git/hooks")
    repo.write("new.csv", judged(make_cases(), 50))
    assert repo.check("--base", "main", env={} if "." in setting else {setting: "1"})["exit_code"] == 0
    assert repo.check(env={} if "." in setting else {setting: "1"})["decision"] == "accepted"
    assert not (repo.path / ".git/hooks").exists()


def test_a_file_that_only_starts_like_an_lfs_pointer_is_a_plain_file(repo):
    report = set_up(repo, candidate="version https://git-lfs.github.com/spec/v1\n" + "a " * 400).check()
    assert (report["exit_code"], bool(codes(report))) == (2, True)


@pytest.mark.parametrize("files", [[], ["CODEOWNERS", "docs/CODEOWNERS"], ["docs/CODEOWNERS"]])
def test_init_names_the_code_owners_file_that_github_reads(repo, files):
    for name in files:
        repo.write(name, "* @example/team\n")
    repo.write("cases.csv", [{"id": n, "reference": "fail" if n % 2 else "pass"} for n in range(100)])
    repo.write("results.csv", [{"id": n, "verdict": "fail" if n % 2 else "pass"} for n in range(100)])
    told = repo.run("init", "--cases", "cases.csv", "--candidate", "results.csv").out.replace("`", "")
    assert f"At the end of {[*files, '.github/CODEOWNERS'][0]}:" in told


def test_a_large_file_that_is_edited_during_a_command_is_hashed_again(repo, opened):
    git = opened(repo)
    for text in ("a", "b"):
        repo.write("large.txt", text * (2 << 20))
        assert working_tree(git).object_ids(["large.txt"]) == [repo.git("hash-object", "large.txt")]
