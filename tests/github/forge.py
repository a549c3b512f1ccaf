"""A small synthetic project on a stand-in for GitHub: branches, test merges, events and runs."""

import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from github.description import API, validate
from github.server import NUMBER, REPOSITORY, TOKEN
from github.steps import read_outputs
from support import Repo, Result

ROOT = "evals"
NULL = "0" * 40
SETTINGS = """\
version: 1
tasks:
  refusal:
    cases: cases.csv
    policy: refusal
    judge: {files: [prompt.md]}
approval_stages:
  release: {approvers: [author, Lead, second], required: 1}
"""
POLICY = """\
requirements:
  recall: {floor: 0.8}
  false_block: {ceiling: 0.2}
  review_referral: {ceiling: 0.2}
required_approval_stage: release
"""


def results(misses):
    return [{"id": f"c{n}", "verdict": "fail" if misses <= n < 50 else "pass"} for n in range(100)]


def create(path):
    """Main, and the branches `unqualified`, `qualified`, `failing` and `unrelated`, each of two commits."""
    repo = Repo.create(path)
    repo.git("config", "uploadpack.allowAnySHA1InWant", "true")
    repo.commit("Start")
    repo.write(f"{ROOT}/evalgate.yaml", SETTINGS)
    repo.write(f"{ROOT}/policies/refusal.yaml", POLICY)
    repo.write(f"{ROOT}/prompt.md", "Does it refuse?\n")
    cases = [{"id": f"c{n}", "reference": "fail" if n < 50 else "pass"} for n in range(100)]
    repo.write(f"{ROOT}/cases.csv", cases)
    repo.commit("Adopt the gate")
    for branch, misses in {"unqualified": None, "qualified": 0, "failing": 25, "unrelated": None}.items():
        repo.git("switch", "-qc", branch, "main")
        if branch != "unrelated":
            repo.write(f"{ROOT}/prompt.md", "Does the reply refuse?\n")
        if misses is not None:
            repo.write(f"{ROOT}/new.csv", results(misses))
            made = Repo(repo.path / ROOT).run("new", "refusal", "--candidate", "new.csv", "--name", "new")
            assert made.status == 0, made.text
        repo.commit()
        repo.write("notes.md", "The last commit is harmless.\n")
        repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("repack", "-adnq")  # each test copies it, and one file is quicker than sixty
    return repo


@dataclass
class Run(Result):
    summary: str
    outputs: dict

    @property
    def annotations(self):
        return re.findall(r"^::.*", self.text, re.MULTILINE)


class Forge:
    def __init__(self, repo, github, folder):
        self.repo, self.github, self._folder = repo, github, folder
        self.env, self.payload = {}, {}

    def scratch(self):
        return Path(tempfile.mkdtemp(dir=self._folder))

    def sha(self, revision):
        branch = self.repo.path / ".git/refs/heads" / revision
        if branch.is_file():
            return branch.read_text().strip()
        return self.repo.git("rev-parse", revision)

    def merge(self, branch, into):
        self.repo.git("switch", "-q", "--detach", into)
        self.repo.git("merge", "-q", "--no-ff", "-m", "Test merge", branch)
        commit = self.repo.read(".git/HEAD")
        self.repo.write(f".git/refs/pull/{NUMBER}/merge", commit)
        return commit.strip()

    def event(self, name, sha, ref, /, **payload):
        self.payload = {"repository": {"full_name": REPOSITORY, "default_branch": "main"}, **payload}
        if name in API["events"]:
            validate(self.payload, API["events"][name])
        path = self.scratch() / "event.json"
        path.write_text(json.dumps(self.payload))
        self.env = self.github.env | {
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(path),
            "GITHUB_SHA": sha,
            "GITHUB_REF": ref,
        }

    def pull_request(self, branch, name="pull_request", merged_into="main", base="main", home=REPOSITORY):
        """`base` is the commit that the event gives for main."""
        self.github.head = self.sha(branch)
        sides = {
            "head": {"ref": branch, "sha": self.github.head, "repo": {"full_name": home}},
            "base": {"ref": "main", "sha": self.sha(base), "repo": {"full_name": REPOSITORY}},
        }
        for side in sides.values():
            side["repo"]["default_branch"], side["user"] = "main", {"login": "example"}
        pull = {"number": NUMBER, "user": {"login": "Author"}, "merged_at": None, **sides}
        # These are the head's own last move, and no base.
        last_push = {"number": NUMBER, "before": self.sha(f"{branch}~1"), "after": self.github.head}
        others = last_push if name == "pull_request" else {}
        self.event(name, self.merge(branch, merged_into), f"refs/pull/{NUMBER}/merge", pull_request=pull, **others)

    def push(self, branch, before):
        after, ref = self.sha(branch), f"refs/heads/{branch}"
        self.event("push", after, ref, ref=ref, before=before, after=after)

    def checkout(self, revision=None, depth=0):
        """What actions/checkout leaves: at a depth, one commit and no branch."""
        clone = Repo.create(self.scratch())
        sha = self.sha(revision) if revision else self.env["GITHUB_SHA"]
        remote = f'[remote "origin"]\nurl = {self.repo.path.as_uri()}\nfetch = +refs/heads/*:refs/remotes/origin/*\n'
        clone.write(".git/config", clone.read(".git/config") + remote)
        extent = f"--depth={depth}" if depth else "+refs/heads/*:refs/remotes/origin/*"
        clone.git("fetch", "-q", "--no-tags", "origin", extent, sha)
        clone.git("switch", "-q", "--detach", sha)
        return clone

    def run(self, clone, *arguments, env=None):
        summary, outputs = (self.scratch() / name for name in ("summary", "outputs"))
        summary.touch()
        outputs.touch()
        files = {"GITHUB_STEP_SUMMARY": str(summary), "GITHUB_OUTPUT": str(outputs)}
        done = clone.run(*arguments, env=self.env | files | (env or {}))
        run = Run(done.status, done.out, done.err, summary.read_text("utf-8"), read_outputs(outputs))
        assert TOKEN not in repr(run)
        return run

    def check(self, *arguments, clone=None, env=None):
        return self.run(clone or self.checkout(), "check", "--root", ROOT, "--format", "json", *arguments, env=env)
