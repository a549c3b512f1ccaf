import shutil

import pytest
from scenario import judged, make_cases, only, set_up
from support import Repo, codes, evalgate

CASES = make_cases()
BAD = judged(CASES, 50)


def pin_then_overwrite(repo, key):
    set_up(repo)
    commit = repo.commit()
    pin = commit if key == "rev" else repo.git("rev-parse", "HEAD:new.csv")
    set_up(repo, candidate=BAD, comparison={"candidate": {key: pin}})
    repo.commit()
    return repo


@pytest.mark.parametrize("options", [(), ("--object-format=sha256",)])
@pytest.mark.parametrize("key", ["rev", "blob"])
def test_a_pin_reads_the_old_file(tmp_path, key, options):
    repo = pin_then_overwrite(Repo.create(tmp_path / "repo", *options), key)
    assert repo.check()["decision"] == "accepted"
    repo.git("worktree", "add", "-q", tmp_path / "second")
    assert Repo(tmp_path / "second").check()["decision"] == "accepted"


@pytest.mark.parametrize("key", ["rev", "blob"])
def test_a_shallow_clone_gives_no_decision_and_a_command_that_helps(repo, tmp_path, key):
    clone = pin_then_overwrite(repo, key).clone(tmp_path / "shallow", "--depth=1")
    result = clone.run("check")
    assert (result.status, result.out) == (5, "")
    clone.git(*result.err.split("`git ")[1].partition("`")[0].split())
    assert clone.check()["decision"] == "accepted"


def test_a_blobless_clone_fetches_what_it_needs(repo, tmp_path):
    pin_then_overwrite(repo, "rev").git("config", "uploadpack.allowFilter", "true")
    assert repo.clone(tmp_path / "partial", "--filter=blob:none").check()["decision"] == "accepted"


@pytest.mark.parametrize("pin", [{"rev": "1" * 40}, {"rev": "no-such-branch"}, {"blob": "1" * 40}, {"rev": "HEAD"}])
def test_a_pin_that_does_not_exist(repo, pin):
    repo.commit("Before the file")
    report = set_up(repo, comparison={"candidate": pin}).check()
    assert (report["exit_code"], codes(report)) == (2, {"unresolved-pin"})


def test_a_blob_pin_must_name_a_file(repo):
    assert codes(set_up(repo, comparison={"candidate": {"blob": repo.commit()}}).check()) == {"unresolved-pin"}


def test_a_file_that_is_not_committed_yet_serves_its_blob_pin(repo):
    assert set_up(repo).run("pin").status == 0
    assert repo.check()["decision"] == "accepted"
    repo.write("new.csv", BAD)
    assert codes(repo.check()) == {"unresolved-pin"}


def test_a_branch_works_but_is_not_a_pin(repo):
    set_up(repo, comparison={"candidate": {"rev": "main"}})
    commit = repo.commit()
    assert only(repo.check()["comparisons"])["candidate"]["pinned"] is False
    repo.run("pin")
    candidate = only(repo.check()["comparisons"])["candidate"]
    assert (candidate["rev"], candidate["pinned"]) == (commit, True)


def test_git_replace_does_not_change_what_a_pin_reads(repo):
    pin_then_overwrite(repo, "blob").git(
        "replace", repo.git("rev-parse", "HEAD~:new.csv"), repo.git("rev-parse", "HEAD:new.csv")
    )
    assert repo.check()["decision"] == "accepted"


def test_rev_reads_a_commit_and_not_the_working_tree(repo):
    set_up(repo).commit()
    repo.write("new.csv", BAD)
    (repo.path / "policies/p.yaml").write_text("requirements: {recall: {floor: 0.8}}")
    assert (repo.check()["decision"], repo.check("--rev", "HEAD")["decision"]) == ("rejected", "accepted")


@pytest.mark.parametrize("option", ["--rev", "--base"])
def test_a_revision_cannot_be_an_option(repo, option):
    set_up(repo).commit()
    assert codes(repo.check(f"{option}=--output=written")) == {"usage"}
    assert not (repo.path / "written").exists()


def test_a_subfolder_is_found_upward_or_by_root_also_in_a_hook(repo, tmp_path):
    inner = set_up(Repo(repo.path / "services/[a] é"), task={"judge": {"files": ["../shared/*.md", "policies"]}})
    repo.write("services/shared/prompt.md", "Refusal?")
    assert inner.run("pin").status == 0
    repo.commit()
    hook = {"GIT_DIR": ".git", "GIT_INDEX_FILE": ".git/index"}
    for result in (
        evalgate("check", "--format", "json", cwd=inner.path / "policies", env=hook),
        evalgate("check", "--format", "json", "--root", inner.path, "--rev", "HEAD", cwd=tmp_path),
    ):
        assert (result.status, result.json["root"]) == (0, "services/[a] é")
    assert repo.run("check").status == 2


def test_a_plain_folder_works_until_git_init(tmp_path):
    folder = set_up(Repo(tmp_path / "plain"), task={"judge": {"files": "policies"}})
    assert folder.run("pin").status == 0
    assert evalgate("check", cwd=folder.path / "policies").status == 0
    Repo.create(folder.path).commit()
    assert "Already pinned" in folder.run("pin", "c").out


def test_a_linked_file_is_followed_inside_the_repository_only(repo, tmp_path):
    set_up(repo, comparison={"candidate": {"path": "link.csv"}})
    (repo.path / "link.csv").symlink_to("new.csv")
    assert repo.check("--rev", repo.commit())["decision"] == "accepted"
    shutil.move(repo.path / "new.csv", tmp_path)
    (repo.path / "new.csv").symlink_to("../new.csv")
    assert codes(repo.check()) == {"missing-file"}


def test_a_large_blob_is_streamed(repo):
    set_up(repo, candidate=judged(CASES, reason="long " * 3000)).run("pin")
    assert repo.check("--rev", repo.commit())["decision"] == "accepted"


def test_an_lfs_pointer_without_its_content_gives_no_decision(repo):
    set_up(repo, candidate=f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 2000\n")
    result = repo.run("check")
    assert (result.status, "git lfs fetch" in result.err) == (5, True)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_lfs_content_is_read_through_its_pointer(repo):
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.csv")
    set_up(repo).run("pin")
    repo.commit()
    assert repo.git("show", "HEAD:new.csv").startswith("version https://git-lfs")
    repo.write("new.csv", BAD)
    assert repo.check()["decision"] == "accepted"


LAYOUTS = {
    "block": (
        "# Größe 🙂\ntask: t  # why\ncandidate:\n    # above\n    path: "
        "new.csv # beside\n\n# below\ndecision: |\n  Go.\n"
    ),
    "flow": "task: t\ncandidate: { path: new.csv }  # beside\ncases: {}",
    "windows": "\ufefftask: t\r\ncandidate:\r\n  path: new.csv # beside\r\n  name: >\r\n    Small\r\n",
    "stale": (
        f"task: t\ncandidate:\n  rev: {'1' * 40}\n  path: "
        "new.csv # beside\n  thresholds:\n    fail_below: 9 # low\n    pass_from: 9\n"
    ),
    "json": '{"task": "t", "candidate": {"reran": true, "path": "new.csv", "compose": "majority"}} # beside',
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_pin_keeps_comments_and_layout(repo, layout):
    rows = [{"id": case["id"], "score": int(case["reference"] == "pass")} for case in CASES]
    set_up(repo, candidate=rows, task={"judge": {"model": "m", "thresholds": {"fail_below": 0.5, "pass_from": 0.5}}})
    repo.write("comparisons/c.yaml", LAYOUTS[layout])
    repo.commit()
    assert repo.run("pin", "comparisons/c.yaml").status == 0
    pinned = repo.read("comparisons/c.yaml")
    for line in LAYOUTS[layout].splitlines():
        assert line[line.find("#") :] in pinned or "#" not in line
    assert layout not in ("block", "windows") or set(LAYOUTS[layout].splitlines(True)) <= set(pinned.splitlines(True))
    assert pinned.count("\r\n") in (0, pinned.count("\n"))
    comparison = only(repo.check()["comparisons"])
    assert comparison["decision"] == "accepted"
    assert comparison["candidate"]["blob"] == repo.git("rev-parse", "HEAD:new.csv")
    assert comparison["candidate"]["fingerprint"] == repo.run("fingerprint", "t").out.strip()
    assert comparison["cases"]["pinned"]
    repo.run("pin", "c")
    assert repo.read("comparisons/c.yaml") == pinned


def test_pin_writes_nothing_if_one_file_cannot_be_pinned(repo):
    set_up(repo).write("comparisons/z.yaml", "task: t\ncandidate: {path: gone.csv}\n")
    before = repo.read("comparisons/c.yaml")
    assert (repo.run("pin").status, repo.read("comparisons/c.yaml")) == (2, before)
