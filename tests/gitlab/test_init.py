"""`init` in a repository whose remote is on GitLab."""

import pytest
import yaml
from gitlab.test_component import HEADER


def init(repo, remote, *options):
    repo.git("remote", "add", "origin", remote)
    repo.write("cases.csv", [{"id": n, "reference": "fail" if n % 2 else "pass"} for n in range(100)])
    repo.write("results.csv", [{"id": n, "verdict": "fail" if n % 2 else "pass"} for n in range(100)])
    return repo.run("init", "--cases", "cases.csv", "--candidate", "results.csv", *options)


@pytest.mark.parametrize("remote", ["git@gitlab.com:a/b/c.git", "ssh://git@GitLab.example.test:2222/a/b"])
def test_a_gitlab_remote_gets_the_component_and_no_workflow(repo, remote):
    done = init(repo, remote, "--root", "evals", "--action", "tools/ml/evalgate@v1")
    assert done.status == 0, done.text
    (local,) = yaml.safe_load(repo.read(".gitlab-ci.yml"))["include"]
    (included,) = yaml.safe_load(repo.read(local["local"]))["include"]
    assert included["component"] == "$CI_SERVER_FQDN/tools/ml/evalgate/check@v1"
    assert included["inputs"] == {"project": "tools/ml/evalgate", "name": "evalgate-evals", "root": "evals"}
    assert set(included["inputs"]) <= set(HEADER["spec"]["inputs"])
    assert not (repo.path / ".github").exists()
    assert "/.gitlab-ci.yml @" in done.out


def test_a_pipeline_that_is_there_is_kept_and_shows_that_the_server_is_gitlab(repo):
    repo.write(".gitlab-ci.yml", "test: {script: make}\n")
    told = " ".join(init(repo, "https://code.example.test/a/b.git").out.split())
    assert repo.read(".gitlab-ci.yml") == "test: {script: make}\n"
    assert "- local: .gitlab/evalgate.yml" in told
    assert "GROUP/evalgate" in told
    assert "GROUP/evalgate/check@REF" in repo.read(".gitlab/evalgate.yml")


def test_a_github_repository_that_is_named_after_gitlab_gets_the_workflow(repo):
    repo.write(".gitlab-ci.yml", "test: {script: make}\n")
    init(repo, "https://github.com/gitlab/gitlab.git")
    assert (repo.path / ".github/workflows/evalgate.yml").exists()
    assert not (repo.path / ".gitlab").exists()
