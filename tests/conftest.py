import gc
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import certifi
import git
import pytest
from finding_codes import FindingCodes
from hypothesis import settings
from in_memory import MemoryProject
from support import GIT, PROJECT, Repo

from evalgate.git.repo import Repo as GitRepo

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Tests must not see the machine's Git settings, or the event of the workflow that runs them.
for name in [name for name in os.environ if name.startswith(("GIT_", "GITHUB_", "GH_", "RUNNER_", "GITLAB_", "CI_"))]:
    del os.environ[name]
# A worker of xdist inherits a size of terminal, which the readline of pytest's first process exports.
for name in ("COLUMNS", "LINES"):
    os.environ.pop(name, None)
os.environ.update(
    EVALGATE_DEBUG="1",
    GIT_CONFIG_GLOBAL=str(PROJECT / "tests/gitconfig"),
    GIT_CONFIG_NOSYSTEM="1",
    GIT_AUTHOR_NAME="test",
    GIT_AUTHOR_EMAIL="test@example.invalid",
    GIT_AUTHOR_DATE="2027-01-01T00:00:00Z",
    GIT_COMMITTER_NAME="test",
    GIT_COMMITTER_EMAIL="test@example.invalid",
    GIT_COMMITTER_DATE="2027-01-01T00:00:00Z",
)
# Where this is set, each of the many processes that the tests start would compile evalgate afresh.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


def pytest_addoption(parser):
    parser.addoption("--rules-in-git", action="store_true", help="Run the tests marked `rule` in real repositories.")


def pytest_configure(config):
    config.addinivalue_line("markers", "rule: a pull-request rule that needs no history, and is called as a function")
    config.pluginmanager.register(FindingCodes())


def pytest_collection_finish():
    # The real command runs with the collector off. Here it would walk every loaded module again and again.
    gc.freeze()
    gc.set_threshold(50_000)
    git.refresh(GIT)


@pytest.fixture(scope="session", autouse=True)
def one_certificate_authority(tmp_path_factory):
    """Every HTTP client loads all authorities, which takes longer than its requests to a server on the loopback."""
    if not os.environ.get("EVALGATE_TEST_INSTALL"):  # only those tests reach a real server
        first, end, _ = certifi.contents().partition("-----END CERTIFICATE-----\n")
        file = tmp_path_factory.mktemp("trust") / "authority.pem"
        file.write_text(first + end)
        os.environ["SSL_CERT_FILE"] = str(file)


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "repo")


@pytest.fixture(scope="session")
def no_repository(tmp_path_factory):
    return GitRepo(tmp_path_factory.mktemp("empty"))


@pytest.fixture
def memory(no_repository):
    return MemoryProject(no_repository)


@pytest.fixture(scope="session")
def quick_evalgate():
    """A program named `evalgate` that starts at once, for scripts in which the process is not what is tested."""
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    with tempfile.TemporaryDirectory() as folder:  # pytest's own paths are too long for a socket
        program, address = Path(folder, "evalgate"), f"{folder}/socket"
        client = shlex.join([sys.executable, "-I", "-S", str(PROJECT / "tests/warm_client.py"), address])
        program.write_text(f'#!/bin/sh\nexec {client} "$@"\n')
        program.chmod(0o755)
        serve = [sys.executable, "-I", PROJECT / "tests/warm_server.py", address]
        with subprocess.Popen(serve, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout.readline() == b"Listening\n"
                yield program
            finally:
                server.terminate()


@pytest.fixture
def kill_during_write(quick_evalgate):
    """Runs a command line, and kills it once it has written its first file but before that is in place."""

    def run(repo, *arguments):
        done = subprocess.run([quick_evalgate, *arguments], cwd=repo.path, env=os.environ | {"KILL_AT_FSYNC": "1"})
        assert (done.returncode, len(list(repo.path.rglob(".evalgate-*.tmp")))) == (70, 1)

    return run
