import os

import pytest
from hypothesis import settings
from support import Repo

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Tests must not see the machine's Git settings, or the event of the workflow that runs them.
for name in [name for name in os.environ if name.startswith(("GIT_", "GITHUB_", "GH_", "RUNNER_", "GITLAB_", "CI_"))]:
    del os.environ[name]
os.environ.update(
    EVALGATE_DEBUG="1",
    GIT_CONFIG_GLOBAL=os.devnull,
    GIT_CONFIG_NOSYSTEM="1",
    GIT_AUTHOR_NAME="test",
    GIT_AUTHOR_EMAIL="test@example.invalid",
    GIT_AUTHOR_DATE="2027-01-01T00:00:00Z",
    GIT_COMMITTER_NAME="test",
    GIT_COMMITTER_EMAIL="test@example.invalid",
    GIT_COMMITTER_DATE="2027-01-01T00:00:00Z",
)


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "repo")
