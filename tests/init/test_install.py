"""`init` and `check` from an installed copy, away from the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import PROJECT, Repo

pytestmark = pytest.mark.skipif(not find_spec("hatchling"), reason="building needs hatchling, from the dev extra")


def run(*line, cwd=None):
    done = subprocess.run(list(map(str, line)), cwd=cwd, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(python, *arguments):
    run(python, "-m", "pip", *arguments, "-q", "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("source"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(PROJECT / name, repo.path)
    shutil.copytree(PROJECT / "src", repo.path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    repo.commit()
    return repo.path


def install(wanted, home):
    """Returns the new environment's folders."""
    venv.create(home, symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    # The dependencies come from this environment. Its own .pth files, which lead to the checkout, are not read.
    Path(paths["purelib"], "dependencies.pth").write_text(
        "\n".join(path for path in sys.path if path.endswith("-packages"))
    )
    pip(Path(paths["scripts"], "python"), "install", "--ignore-installed", "--no-compile", wanted)
    return paths


def installed_files(paths):
    package = Path(paths["purelib"], "evalgate")
    files = {path.relative_to(package): path.read_bytes() for path in package.rglob("*") if path.is_file()}
    return files, {path.name for path in Path(paths["scripts"]).iterdir()}


def test_an_installed_copy_starts_and_checks(source, team, tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=source)
    (wheel,) = tmp_path.glob("*.whl")
    home = tmp_path / "from-wheel"
    paths = install(wheel, home)
    assert installed_files(install(f"git+{source.as_uri()}", tmp_path / "from-git")) == installed_files(paths)
    python, program = (Path(paths["scripts"], name) for name in ("python", "evalgate"))
    assert run(python, "-c", "import evalgate; print(evalgate.__file__)", cwd=team.path).startswith(str(home))

    team.tables()
    run(program, "init", "--cases", "cases.csv", "--candidate", "results.csv", cwd=team.path)
    assert "Accepted" in run(program, "check", "--output", "report.html", cwd=team.path)
    assert "<svg" in team.read("report.html")
