"""The synthetic project on a stand-in for GitLab: forks, pipelines, and the clones that a runner makes."""

import shutil
import tempfile

from github.forge import NULL, ROOT
from gitlab.server import NUMBER, PROJECT_ID, TOKEN
from support import Repo

JOB_TOKEN = "synthetic-job-token"


class Instance:
    def __init__(self, template, gitlab, folder):
        self.gitlab, self.folder = gitlab, folder
        self.repo = Repo(shutil.copytree(template.path, folder / "example/evals.git"))
        self.env, self._home = {}, self.repo

    def fork(self):
        return Repo(shutil.copytree(self.repo.path, self.folder / "someone/evals.git"))

    def pipeline(self, revision, source, home=None, **variables):
        self._home = home or self.repo
        self.env = {
            "GITLAB_CI": "true",
            "GITLAB_TOKEN": TOKEN,
            "CI_JOB_TOKEN": JOB_TOKEN,
            "CI_JOB_URL": "https://gitlab.example/example/evals/-/jobs/3",
            "CI_API_V4_URL": f"{self.gitlab.url}/api/v4",
            "CI_SERVER_URL": self.folder.as_uri(),
            "CI_PROJECT_ID": "2" if home else str(PROJECT_ID),
            "CI_PROJECT_PATH": "someone/evals" if home else "example/evals",
            "CI_DEFAULT_BRANCH": "main",
            "CI_PIPELINE_SOURCE": source,
            "CI_COMMIT_SHA": self._home.git("rev-parse", revision),
            "CI_COMMIT_BEFORE_SHA": NULL,
            "no_proxy": "127.0.0.1",
            **variables,
        }

    def merge_request(self, branch, home=None, kind="detached", commit=None, onto=""):
        """`commit` is what GitLab made of the branch on top of `onto`. With `home`, the pipeline is a fork's own."""
        head = (home or self.repo).git("rev-parse", f"refs/heads/{branch}")
        self.gitlab.push(head)
        self.pipeline(commit or head, "merge_request_event", home)
        variables = {
            "IID": str(NUMBER),
            "EVENT_TYPE": kind,
            "PROJECT_ID": str(PROJECT_ID),
            "PROJECT_URL": f"{self.folder.as_uri()}/example/evals",
            "TARGET_BRANCH_NAME": "main",
            "SOURCE_BRANCH_SHA": head if commit else "",
            "TARGET_BRANCH_SHA": onto,
            "DIFF_BASE_SHA": self.repo.git("merge-base", "refs/heads/main", head),
        }
        self.env |= {f"CI_MERGE_REQUEST_{name}": value for name, value in variables.items()}

    def checkout(self, depth=1):
        """What a runner leaves: the pipeline's commit, and no target branch."""
        clone = Repo.create(tempfile.mkdtemp(dir=self.folder))
        clone.git("remote", "add", "origin", self._home.path.as_uri())
        clone.git("fetch", "-q", "--no-tags", f"--depth={depth}", "origin", self.env["CI_COMMIT_SHA"])
        clone.git("switch", "-q", "--detach", self.env["CI_COMMIT_SHA"])
        return clone

    def run(self, clone, *arguments, env=None):
        done = clone.run(*arguments, env=self.env | (env or {}))
        assert TOKEN not in done.text
        assert JOB_TOKEN not in done.text
        return done

    def check(self, *arguments, clone=None, env=None):
        return self.run(clone or self.checkout(), "check", "--root", ROOT, "--format", "json", *arguments, env=env)
