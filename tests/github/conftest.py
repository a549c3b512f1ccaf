import shutil
import time
from types import SimpleNamespace

import pytest
from github.forge import Forge, create
from github.server import GitHub
from support import Repo

from evalgate.hosts import client


@pytest.fixture
def github():
    server = GitHub()
    yield server
    server.close()


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the client would have slept."""
    asked = []
    monkeypatch.setattr(client, "time", SimpleNamespace(sleep=asked.append, time=time.time))
    return asked


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    return create(tmp_path_factory.mktemp("template"))


@pytest.fixture
def forge(template, github, tmp_path):
    return Forge(Repo(shutil.copytree(template.path, tmp_path / "origin")), github, tmp_path)
