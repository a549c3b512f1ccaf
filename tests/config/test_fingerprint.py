import pytest
from scenario import set_up
from support import Repo

CONFIG = "# The suite\ntests: [one]\ndefaultTest:\n  rubric: Is it rude?\n  weight: 1\n"


@pytest.fixture
def judge(repo):
    repo.write("judge/prompt.md", "Is it a refusal?\n")
    repo.write("judge/deep/examples.txt", "one\n")
    repo.write("shared/tone.md", "Be fair.\n")
    repo.write("rubrics/a/b.txt", "b\n")
    repo.write("config.yaml", CONFIG)
    repo.write("suite.json", {"grader": {"prompt": "Fine? 🙂"}, "tests": []})
    repo.write(".gitignore", "*.pyc\n")
    (repo.path / "judge/tone.md").symlink_to("../shared/tone.md")
    (repo.path / "judge/deep/loop").symlink_to("..")
    files = ["judge", "rubrics/**/*.txt", "config.yaml#defaultTest", "suite.json#grader.prompt"]
    set_up(repo, task={"judge": {"files": files, "model": "m1"}})
    repo.commit()
    return repo


def fingerprint(repo, *arguments):
    result = repo.run("fingerprint", "t", *arguments)
    assert result.status == 0, result.err
    (line,) = result.out.splitlines()
    return line


@pytest.mark.parametrize(
    ("file", "content", "changes"),
    [
        ("judge/prompt.md", "Is it?\n", True),
        ("judge/deep/.hidden", "", True),
        ("shared/tone.md", "Be harsh.\n", True),
        ("rubrics/top.txt", "", True),
        ("rubrics/a/b/c/d.txt", "", True),
        ("config.yaml", CONFIG.replace("rude", "kind"), True),
        ("config.yaml", CONFIG.replace("weight: 1", "weight: '1'"), True),
        ("suite.json", {"grader": {"prompt": "Fine? 🙁"}}, True),
        ("config.yaml", "tests: [two]\ndefaultTest: {rubric: 'Is it rude?', weight: 1}\n", False),
        ("suite.json", '{"grader": {"prompt": "Fine? 🙂", "other": 1}}', False),
        ("rubrics/a/notes.md", "", False),
        ("judge/cache.pyc", "", False),
    ],
)
def test_what_a_fingerprint_covers(judge, file, content, changes):
    before = fingerprint(judge)
    judge.write(file, content)
    after = fingerprint(judge)
    assert (after != before) == changes
    assert fingerprint(judge, "--rev", judge.commit()) == after


def test_a_renamed_file_or_another_model_is_another_judge(judge):
    seen = {fingerprint(judge)}
    judge.git("mv", "judge/prompt.md", "judge/system.md")
    seen.add(fingerprint(judge))
    judge.edit("evalgate.yaml", "m1", "m2")
    assert len({*seen, fingerprint(judge)}) == 3


def test_thresholds_and_compose_are_a_suffix(judge):
    before = fingerprint(judge)
    judge.edit("evalgate.yaml", '"m1"', '"m1", "compose": "majority"')
    voting = fingerprint(judge)
    judge.edit("evalgate.yaml", '"m1"', '"m1", "thresholds": {"fail_below": 1, "pass_from": 2}')
    assert fingerprint(judge).rpartition(".")[0] == voting.rpartition(".")[0] == before
    assert fingerprint(judge) != voting


def test_stored_fingerprints_keep_their_value(judge):
    judge.edit("evalgate.yaml", '"m1"', '"m1", "thresholds": {"fail_below": 1, "pass_from": 2}')
    assert fingerprint(judge) == "v1.377bcfa118a131e6df1b.30e6482a"


def test_windows_line_ends_in_a_checkout_change_nothing(judge, tmp_path):
    clone = judge.clone(tmp_path / "windows", "-c", "core.autocrlf=true")
    assert "\r\n" in clone.read("judge/prompt.md")
    assert fingerprint(clone) == fingerprint(judge)


@pytest.mark.parametrize("target", ["../../outside", "/etc/hostname", "../.git/config"])
def test_a_link_cannot_leave_the_repository(judge, target):
    (judge.path / "judge/leak").symlink_to(target)
    result = judge.run("fingerprint", "t")
    assert (result.status, "leads out of the repository" in result.err) == (2, True)


def test_a_submodule_counts_by_its_commit(repo, tmp_path):
    prompts = Repo.create(tmp_path / "prompts")
    prompts.write("prompt.md", "one")
    prompts.commit()
    set_up(repo, task={"judge": {"files": "vendor/prompt.md"}})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", prompts.path, "vendor")
    repo.commit()
    before = fingerprint(repo)
    assert fingerprint(repo, "--rev", "HEAD") == fingerprint(repo.clone(tmp_path / "bare-bones")) == before
    Repo(repo.path / "vendor").commit("Move on")
    assert fingerprint(repo) != before


def test_a_task_with_no_judge_has_no_fingerprint(repo):
    assert set_up(repo).run("fingerprint", "t").status == 2
    assert "Did you mean `t`?" in repo.run("fingerprint", "tt").err
