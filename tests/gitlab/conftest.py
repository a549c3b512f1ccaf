import pytest
from github.conftest import template, waits  # noqa: F401
from gitlab.instance import Instance
from gitlab.server import GitLab


@pytest.fixture
def gitlab():
    server = GitLab()
    yield server
    server.close()


@pytest.fixture
def instance(template, gitlab, tmp_path):  # noqa: F811
    return Instance(template, gitlab, tmp_path)
