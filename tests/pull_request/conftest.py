import shutil

import pytest
from in_memory import MemoryBranch
from scenario import judged, make_cases, set_up
from support import Files, Repo

from evalgate import api

SETTINGS = """\
version: 1
tasks:
  t:
    cases: cases.csv
    policy: p
    labelled_by: verifiable
    judge:
      files: [judge]
      model: m1
approval_stages:
  release: {approvers: [first-login, second-login], required: 1}
override_approval_stage: nobody
"""
POLICY = """\
requirements:
  recall: {floor: 0.9}
  false_block: {ceiling: 0.1}
  review_referral: {ceiling: 0.1}
"""


class Steps(Files):
    """What a team does, whose main branch has a qualified judge. It works on a branch."""

    cases = make_cases()

    def adopt(self):
        set_up(self, self.cases, judged(self.cases, 2, reason="first run"))
        self.write("evalgate.yaml", SETTINGS)
        self.write("policies/p.yaml", POLICY)
        self.write("comparisons/c.yaml", "task: t\ncandidate:\n  path: new.csv\n")
        self.write("judge/prompt.md", "Is it a refusal?")
        self.succeed("pin")

    def run_judge(self, missed=0, file="next.csv", note="second run"):
        self.write(file, judged(self.cases, missed, reason=note))

    def succeed(self, *arguments):
        result = self.run(*arguments)
        assert result.status == 0, result.text
        return result

    def propose(self, missed=0, *options, file="next.csv", prompt="A better prompt"):
        self.write("judge/prompt.md", prompt)
        self.run_judge(missed, file, prompt)
        self.succeed("new", "t", "--candidate", file, *options)

    def require_override(self):
        self.edit("evalgate.yaml", "override_approval_stage: nobody", "override_approval_stage: release")

    def append(self, name, text):
        self.write(name, self.read(name) + text)


class Team(Steps, Repo):
    def review(self, *options):
        """Commits the change, and gives the report that its pull request would get."""
        return self.check("--base", "main", "--rev", self.commit(), *options)

    def reviewed_by(self, *logins, **keys):
        return api.check(
            root=self.path, base="main", reviews=lambda: api.Reviews(approved_by=frozenset(logins), **keys)
        )

    def land(self):
        """Squash-merges the branch, which is up to date, and starts a new one."""
        self.git("add", "-A")
        commit = self.git("commit-tree", self.git("write-tree"), "-p", "main", "-m", "Squashed")
        for branch in ("main", "change"):
            (self.path / ".git/refs/heads" / branch).write_text(commit + "\n")
        (self.path / ".git/HEAD").write_text("ref: refs/heads/change\n")


class TeamInMemory(Steps, MemoryBranch):
    pass


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    team = Team.create(tmp_path_factory.mktemp("team"))
    team.write("shared/tone.md", "Be fair.")
    (team.path / "judge").mkdir()
    (team.path / "judge/tone.md").symlink_to("../shared/tone.md")
    team.adopt()
    team.commit()
    team.git("checkout", "-q", "-b", "change")
    team.git("repack", "-adnq")  # each test copies it, and one file is quicker than many
    return team.path


@pytest.fixture(scope="session")
def template_in_memory(no_repository):
    team = TeamInMemory(no_repository)
    team.adopt()
    team.land()
    return team


@pytest.fixture
def team(request):
    """In a real repository, unless the test is marked `rule`."""
    if request.node.get_closest_marker("rule") and not request.config.getoption("--rules-in-git"):
        return request.getfixturevalue("template_in_memory").copy()
    folder = request.getfixturevalue("tmp_path") / "team"
    return Team(shutil.copytree(request.getfixturevalue("template"), folder, symlinks=True))
