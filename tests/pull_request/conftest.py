import shutil

import pytest
from scenario import judged, make_cases, set_up
from support import Repo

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


class Team(Repo):
    """A repository whose main branch has a qualified judge, checked out on a branch."""

    cases = make_cases()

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

    def require_override(self):
        self.edit("evalgate.yaml", "override_approval_stage: nobody", "override_approval_stage: release")

    def append(self, name, text):
        self.write(name, self.read(name) + text)


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    team = Team.create(tmp_path_factory.mktemp("team"))
    set_up(team, team.cases, judged(team.cases, 2, reason="first run"))
    team.write("evalgate.yaml", SETTINGS)
    team.write("policies/p.yaml", POLICY)
    team.write("comparisons/c.yaml", "task: t\ncandidate:\n  path: new.csv\n")
    team.write("judge/prompt.md", "Is it a refusal?")
    team.write("shared/tone.md", "Be fair.")
    (team.path / "judge/tone.md").symlink_to("../shared/tone.md")
    team.succeed("pin")
    team.commit()
    team.git("checkout", "-q", "-b", "change")
    team.git("repack", "-adnq")  # each test copies it, and one file is quicker than many
    return team.path


@pytest.fixture
def team(template, tmp_path):
    return Team(shutil.copytree(template, tmp_path / "team", symlinks=True))
