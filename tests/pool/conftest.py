import shutil

import pooled
import pytest


@pytest.fixture(scope="session")
def templates(tmp_path_factory):
    """The team on a fresh branch, and the same with an equal judge proposed and run on the whole pool."""
    folder = tmp_path_factory.mktemp("pool")
    pooled.create(folder / "fresh")
    pooled.PoolTeam(shutil.copytree(folder / "fresh", folder / "proposed")).propose(pooled.equal_judge)
    return folder


@pytest.fixture
def team(templates, tmp_path):
    return pooled.PoolTeam(shutil.copytree(templates / "fresh", tmp_path / "team"))


@pytest.fixture
def proposed(templates, tmp_path):
    return pooled.PoolTeam(shutil.copytree(templates / "proposed", tmp_path / "team"))
